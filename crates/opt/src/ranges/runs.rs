//! A condition on one integer, as runs of values with one outcome, and the cheapest way to compute it.

use super::Bounds;
use super::bounds::read;
use super::cube::Cube;
use lemmac_ir::{IntPredicate, low_mask};
use smallvec::SmallVec;

/// `None` where the condition is poison or the value cannot occur, so that either outcome will do.
pub(super) type Outcome = Option<bool>;

#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) struct Runs {
    pub width: u32,
    /// Where each run starts, from zero up.
    starts: SmallVec<[(u64, Outcome); 8]>,
}

/// Neighbouring runs of one outcome, with the free values between them. It may wrap round.
#[derive(Clone, Copy)]
struct Group {
    first: u64,
    last: u64,
    outcome: bool,
}

/// Instructions that compute a condition.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    Constant(bool),
    /// `icmp predicate (add (and subject, mask), offset), constant`, without the operations that do nothing.
    Compare {
        mask: Option<u64>,
        offset: u64,
        predicate: IntPredicate,
        constant: u64,
    },
}

impl Form {
    pub fn cost(self) -> u32 {
        match self {
            Self::Constant(_) => 0,
            Self::Compare { mask, offset, .. } => 1 + u32::from(mask.is_some()) + u32::from(offset != 0),
        }
    }
}

impl Runs {
    pub fn uniform(outcome: Outcome, width: u32) -> Self {
        let mut starts = SmallVec::new();
        starts.push((0, outcome));
        Self { width, starts }
    }

    /// `inside` from `first` to `last`, which may wrap round, and `outside` elsewhere.
    pub fn interval(first: u64, last: u64, inside: Outcome, outside: Outcome, width: u32) -> Self {
        let mut runs = Self::uniform(if first <= last { outside } else { inside }, width);
        if first <= last {
            runs.set_span(first, last, inside, outside);
        } else if last + 1 < first {
            runs.set_span(last + 1, first - 1, outside, inside);
        }
        runs
    }

    /// Sets all values from `start` on. No run may start later.
    pub fn set_from(&mut self, start: u64, outcome: Outcome) {
        if self.starts.last().is_some_and(|run| run.0 == start) {
            self.starts.pop();
        }
        if self.starts.last().is_none_or(|run| run.1 != outcome) {
            self.starts.push((start, outcome));
        }
    }

    /// Sets a span, and all values after it. No run may start later than the span.
    pub fn set_span(&mut self, first: u64, last: u64, inside: Outcome, after: Outcome) {
        self.set_from(first, inside);
        if last < low_mask(self.width) {
            self.set_from(last + 1, after);
        }
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// The number of the run that holds a value, and its outcome.
    #[inline]
    pub fn locate(&self, bits: u64) -> (usize, Outcome) {
        let index = self.starts[1..].iter().take_while(|run| run.0 <= bits).count();
        (index, self.starts[index].1)
    }

    /// The first value, the last value and the outcome of each run.
    fn spans(&self) -> impl Iterator<Item = (u64, u64, Outcome)> {
        self.starts.iter().enumerate().map(|(index, &(first, outcome))| {
            (first, self.starts.get(index + 1).map_or(low_mask(self.width), |next| next.0 - 1), outcome)
        })
    }

    fn decided(&self) -> impl Iterator<Item = Group> {
        self.spans().filter_map(|(first, last, outcome)| Some(Group { first, last, outcome: outcome? }))
    }

    /// The first and the last value of each run that may have another outcome.
    pub fn spans_but(&self, outcome: bool) -> impl Iterator<Item = (u64, u64)> {
        self.spans().filter(move |run| run.2 != Some(outcome)).map(|run| (run.0, run.1))
    }

    pub fn combine(&self, other: &Self, apply: impl Fn(Outcome, Outcome) -> Outcome) -> Self {
        let mut starts: SmallVec<[u64; 16]> = self.starts.iter().chain(&other.starts).map(|run| run.0).collect();
        starts.sort_unstable();
        let mut result = Self::uniform(None, self.width);
        starts.into_iter().for_each(|start| result.set_from(start, apply(self.locate(start).1, other.locate(start).1)));
        result
    }

    /// Frees the values out of bounds, and those at the ends of a run that are no multiples of `stride`.
    pub fn restricted(&self, bounds: Bounds, stride: u64, signed: bool) -> Self {
        let (mut result, stride) = (Self::uniform(None, self.width), i128::from(stride));
        let number = |bits| read(bits, self.width, signed);
        for (low, high) in bounds.spans() {
            for run in self.decided() {
                let (first, last) = (run.first.max(low), run.last.min(high));
                let first = i128::from(first) + (-number(first)).rem_euclid(stride);
                let last = i128::from(last) - number(last).rem_euclid(stride);
                if first <= last {
                    result.set_span(first as u64, last as u64, Some(run.outcome), None);
                }
            }
        }
        result
    }

    /// Of the values that have this outcome.
    pub fn bounds(&self, outcome: bool) -> Bounds {
        let chosen = self.decided().filter(|run| run.outcome == outcome);
        let bounds = chosen.map(|run| Bounds::between(run.first.into(), run.last.into(), self.width));
        bounds.fold(Bounds::empty(self.width), Bounds::either)
    }

    fn groups(&self) -> SmallVec<[Group; 4]> {
        let mut groups = SmallVec::<[Group; 4]>::new();
        for run in self.decided() {
            match groups.last_mut() {
                Some(group) if group.outcome == run.outcome => group.last = run.last,
                _ => groups.push(run),
            }
        }
        if groups.len() > 1 && groups.len() % 2 == 1 {
            groups[0].first = groups.pop().map_or(0, |group| group.first);
        }
        groups
    }

    /// Whether `group` can be made to start at `point`, given the group before it.
    fn can_start(&self, group: Group, before: Group, point: u64) -> bool {
        let distance = |to: u64| to.wrapping_sub(before.last).wrapping_sub(1) & low_mask(self.width);
        distance(point) <= distance(group.first)
    }

    /// The same condition as a test of high bits, if it is one.
    pub fn as_cube(&self) -> Option<Cube> {
        let [one, other] = *self.groups() else { return None };
        [(one, other), (other, one)].into_iter().find_map(|(group, rest)| {
            let free = low_mask(64 - (group.first ^ group.last).leading_zeros());
            let mask = low_mask(self.width) & !free;
            let fits = self.can_start(group, rest, group.first & mask)
                && self.can_start(rest, group, (group.last | free).wrapping_add(1));
            (group.first <= group.last && mask != 0 && fits).then(|| Cube::new(mask, group.first & mask, group.outcome))
        })
    }

    /// Where an unsigned and a signed compare would both do, `signed` chooses.
    pub fn form(&self, signed: bool) -> Option<Form> {
        match *self.groups() {
            [] => Some(Form::Constant(false)),
            [only] => Some(Form::Constant(only.outcome)),
            [one, other] if one.outcome => Some(self.interval_form(one, other, signed)),
            [one, other] => Some(self.interval_form(other, one, signed)),
            [first, second, third, fourth] => self.twin_form(first, third).or_else(|| self.twin_form(second, fourth)),
            _ => None,
        }
    }

    fn interval_form(&self, accepted: Group, rejected: Group, signed: bool) -> Form {
        use IntPredicate::*;
        let (mask, sign) = (low_mask(self.width), 1 << (self.width - 1));
        let compare = |offset: u64, predicate, constant: u64| Form::Compare {
            mask: None,
            offset: offset & mask,
            predicate,
            constant: constant & mask,
        };
        let starts_at = |point| self.can_start(accepted, rejected, point);
        let ends_before = |point| self.can_start(rejected, accepted, point);
        let is_point = |group: Group| group.first == group.last;
        let against_limit = |signed: bool| {
            let (least, less, greater) = if signed { (sign, Slt, Sgt) } else { (0, Ult, Ugt) };
            let below = starts_at(least).then(|| compare(0, less, accepted.last.wrapping_add(1)));
            below.or_else(|| ends_before(least).then(|| compare(0, greater, rejected.last)))
        };
        match () {
            () if is_point(accepted) && !(is_point(rejected) && rejected.first == 0) => compare(0, Eq, accepted.first),
            () if is_point(rejected) => compare(0, Ne, rejected.first),
            () if starts_at(sign) && ends_before(0) => compare(0, Slt, 0),
            () if starts_at(0) && ends_before(sign) => compare(0, Sgt, mask),
            () => against_limit(signed).or_else(|| against_limit(!signed)).unwrap_or_else(|| {
                compare(accepted.first.wrapping_neg(), Ult, accepted.last.wrapping_sub(accepted.first).wrapping_add(1))
            }),
        }
    }

    /// Two groups that differ in one bit are one once it is cleared.
    fn twin_form(&self, lower: Group, upper: Group) -> Option<Form> {
        let bit = lower.first ^ upper.first;
        let is_twin = bit.is_power_of_two() && lower.last ^ upper.last == bit && (lower.first | lower.last) & bit == 0;
        if !is_twin || lower.first > lower.last || lower.last - lower.first >= bit {
            return None;
        }
        let one = Self::interval(lower.first, lower.last, Some(lower.outcome), Some(!lower.outcome), self.width);
        let Form::Compare { offset, predicate, constant, .. } = one.form(false)? else { return None };
        Some(Form::Compare { mask: Some(low_mask(self.width) & !bit), offset, predicate, constant })
    }
}
