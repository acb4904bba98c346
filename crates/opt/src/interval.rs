//! Sets of integers of at most 64 bits that are one run, which may wrap: what a compare with a constant accepts.

use lemmac_ir::{Function, IntPredicate, Op, Value, low_mask};

/// The numbers from `low` to `low + span`, both included.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Interval {
    pub low: u64,
    pub span: u64,
    mask: u64,
}

impl Interval {
    pub fn point(width: u32, number: u64) -> Self {
        Self { low: number, span: 0, mask: low_mask(width) }
    }

    /// An integer, or a null pointer, for which every pointer counts as 64 bits wide.
    pub fn of_constant(function: &Function, value: Value) -> Option<Self> {
        let ty = function.ty(value);
        match function.op(value) {
            _ if ty.is_vector() => None,
            Op::Zero if ty.is_ptr() => Some(Self::point(64, 0)),
            _ => Some(Self::point(ty.width(), function.as_u64(value)?)),
        }
    }

    /// For a compare with a constant: its other operand, and the values of it that make the compare true.
    pub fn of_compare(function: &Function, compare: Value) -> Option<(Value, Self)> {
        if function.op(compare) != Op::ICmp {
            return None;
        }
        let (tested, predicate) = (function.operand(compare, 0), function[compare].int_predicate());
        let bound = Self::of_constant(function, function.operand(compare, 1))?;
        if function.ty(tested).is_ptr() && !predicate.is_equality() {
            return None;
        }
        Some((tested, bound.accepted_by(predicate)?))
    }

    /// The numbers for which `number PREDICATE self` holds, unless that is all or none.
    fn accepted_by(self, predicate: IntPredicate) -> Option<Self> {
        use IntPredicate::*;
        let minimum = if predicate.is_signed() { self.mask / 2 + 1 } else { 0 };
        let rank = self.low.wrapping_sub(minimum) & self.mask;
        match predicate {
            Eq => Some(self),
            Ult | Slt => Some(Self { low: minimum, span: rank.checked_sub(1)?, ..self }),
            Ule | Sle => (rank != self.mask).then_some(Self { low: minimum, span: rank, ..self }),
            Ne | Uge | Sge | Ugt | Sgt => Some(self.accepted_by(predicate.inverse())?.complement()),
        }
    }

    /// No interval holds every number, so this is never empty.
    pub fn complement(self) -> Self {
        Self { low: self.low.wrapping_add(self.span + 1) & self.mask, span: self.mask - self.span - 1, ..self }
    }

    pub fn complement_unless(self, keep: bool) -> Self {
        if keep { self } else { self.complement() }
    }

    /// Each member less `distance`.
    pub fn lowered_by(self, distance: u64) -> Self {
        Self { low: self.low.wrapping_sub(distance) & self.mask, ..self }
    }

    pub fn as_point(self) -> Option<u64> {
        (self.span == 0).then_some(self.low)
    }

    fn distance_to(self, number: u64) -> u64 {
        number.wrapping_sub(self.low) & self.mask
    }

    pub fn contains(self, other: Self) -> bool {
        other.span <= self.span && self.distance_to(other.low) <= self.span - other.span
    }

    /// Whether the members of `other` are all inside, or all outside.
    pub fn decides(self, other: Self) -> Option<bool> {
        if self.contains(other) { Some(true) } else { self.complement().contains(other).then_some(false) }
    }

    /// The union, if it is an interval.
    pub fn union(self, other: Self) -> Option<Self> {
        let extended = |first: Self, second: Self| {
            let start = first.distance_to(second.low);
            let end = start.checked_add(second.span).filter(|&end| start <= first.span + 1 && end < self.mask)?;
            Some(Self { span: first.span.max(end), ..first })
        };
        extended(self, other).or_else(|| extended(other, self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use lemmac_ir::sign_extend;

    const WIDTH: u32 = 3;

    fn members(interval: Interval) -> u32 {
        (0..=interval.span).map(|step| 1 << ((interval.low + step) % 8)).sum()
    }

    #[test]
    fn compares_accept_their_intervals() {
        for (&predicate, bound) in IntPredicate::ALL.iter().flat_map(|predicate| (0..8).map(move |at| (predicate, at)))
        {
            let read = |number| if predicate.is_signed() { sign_extend(number, WIDTH) } else { number as i64 };
            let holds = |number: &u64| predicate.holds(read(*number).cmp(&read(bound)));
            let expected: u32 = (0..8).filter(holds).map(|number| 1 << number).sum();
            let found = Interval::point(WIDTH, bound).accepted_by(predicate).map(members);
            assert_eq!(found, Some(expected).filter(|&set| set != 0 && set != 255), "{predicate:?} {bound}");
        }
    }

    #[test]
    fn operations_agree_with_sets() {
        let all: Vec<_> = (0..8).flat_map(|low| (0..7).map(move |span| Interval { low, span, mask: 7 })).collect();
        for (&left, &right) in all.iter().flat_map(|left| all.iter().map(move |right| (left, right))) {
            assert_eq!(left.contains(right), members(right) & !members(left) == 0);
            let union = all.iter().copied().find(|&union| members(union) == members(left) | members(right));
            assert_eq!(left.union(right), union);
        }
    }
}
