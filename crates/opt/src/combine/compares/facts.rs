//! The bounds of a value at the walk's current place.
//!
//! They come from its operands, to a bounded depth, and at each step from known bits, from promises in attributes and
//! metadata, and from dominating conditions. They are not cached, since the conditions change from place to place.

use crate::combine::Walk;
use crate::combine::conditions::Claim;
use crate::facts::{is_understood, known_bits_of};
use crate::ranges::{Bounds, Orders, bounds_of, has_bounds};
use lemmac_ir::{AttrSet, Flags, IntPredicate, KnownBits, MdKind, Op, Value, low_mask};

const MAX_DEPTH: u32 = 4;
/// Nothing is learnt from the operands of a phi or a constant vector with more.
const MAX_OPERANDS: usize = 8;

/// From `low` up to before `end`, wrapping round.
fn half_open(low: u64, end: u64, width: u32) -> Bounds {
    let length = end.wrapping_sub(low).wrapping_sub(1) & low_mask(width);
    Bounds::between(low.into(), i128::from(low) + i128::from(length), width)
}

/// From the text of `range(i8 -4, 4)`.
fn attribute_bounds(attributes: &AttrSet, width: u32) -> Option<Bounds> {
    let (low, end) = attributes.text("range")?.split_once(' ')?.1.split_once(',')?;
    let number = |text: &str| text.trim().parse::<i128>().ok().map(|number| number as u64);
    Some(half_open(number(low)?, number(end)?, width))
}

impl Walk<'_> {
    /// Of an integer of at most 64 bits.
    pub(in crate::combine) fn bounds(&mut self, value: Value) -> Option<Bounds> {
        let ty = self.function.ty(value);
        (ty.is_int() && ty.width() <= 64)
            .then(|| self.bounds_at(value, if self.state.is_thorough { 0 } else { MAX_DEPTH - 1 }, true))
    }

    /// Without a look at how the value stands to others, so that those questions can use it.
    pub(super) fn shallow_bounds(&mut self, value: Value) -> Option<Bounds> {
        let width = Some(self.function.ty(value).width()).filter(|&width| width <= 64)?;
        let bounds = self.bounds_at(value, MAX_DEPTH - 2, false);
        let bounds = bounds.both(Bounds::of_bits(self.known_bits(value), width));
        Some(if self.state.conditions.knows(value) { self.tested_bounds(value, bounds, MAX_DEPTH) } else { bounds })
    }

    /// Of an integer or a pointer, in every lane that is not poison.
    pub(in crate::combine) fn is_non_zero(&mut self, value: Value) -> bool {
        if let Some(bounds) = self.bounds(value) {
            return !bounds.contains(0) || self.known_bits(value).one != 0;
        }
        let ty = self.function.ty(value);
        if ty.is_ptr() && !ty.is_vector() {
            return self.is_non_null(value, 0);
        }
        self.function.op(value) == Op::Int && !self.function.is_zero(value) || self.is_tested_non_zero(value)
    }

    pub(super) fn is_tested_non_zero(&self, value: Value) -> bool {
        let function = &*self.function;
        let excludes_zero = |claim| match claim {
            Claim::Compares(IntPredicate::Ugt, _) => true,
            Claim::Compares(predicate, other) => function.is_zero(other) && !predicate.holds(std::cmp::Ordering::Equal),
            _ => false,
        };
        self.state.conditions.claims(value).any(excludes_zero)
    }

    /// With what conditions say of its count of bits, and of whether it is zero.
    pub(in crate::combine) fn is_single_bit(&mut self, value: Value, or_zero: bool) -> bool {
        if !self.state.conditions.knows(value) {
            return self.state.facts.is_power_of_two(self.function, value, or_zero);
        }
        let has_at_most_one = self.state.conditions.claims(value).any(|claim| matches!(claim, Claim::SingleBitOrZero))
            || self.state.facts.is_power_of_two(self.function, value, true);
        has_at_most_one
            && (or_zero || self.is_non_zero(value) || self.state.facts.is_power_of_two(self.function, value, false))
    }

    /// The constant that an operation is here, by what conditions say of its operands.
    #[inline]
    pub(in crate::combine) fn fold_tested(&mut self, value: Value) -> Option<Value> {
        let (inst, conditions) = (self.function[value], &self.state.conditions);
        if !has_bounds(inst.op) || !self.function.operands(value).any(|operand| conditions.knows(operand)) {
            return None;
        }
        let (known, width) = (self.bounds(value)?.known_bits(), inst.ty.width());
        known.both(self.known_bits(value)).as_constant(width).map(|bits| self.function.int(inst.ty, bits))
    }

    /// What follows for an operation from what conditions say of its operands.
    #[inline]
    pub(in crate::combine) fn bits_from_tested(&mut self, value: Value) -> Option<KnownBits> {
        let (inst, conditions) = (self.function[value], &self.state.conditions);
        if !is_understood(inst.op) || !self.function.operands(value).any(|operand| conditions.knows(operand)) {
            return None;
        }
        let operands = [0, self.function.operand_count(value) - 1].map(|index| self.function.operand(value, index));
        let source = Some(self.function.ty(operands[0])).filter(|ty| ty.is_int() && ty.width() <= 64)?;
        let [left, right] = operands.map(|operand| {
            let known = self.state.facts.known_bits(self.function, operand);
            if self.state.conditions.knows(operand) { self.tested_bits(operand, known) } else { known }
        });
        Some(known_bits_of(&inst, source.width(), left, right))
    }

    /// Adds to what is `known` everywhere of a value that conditions speak of.
    pub(in crate::combine) fn tested_bits(&mut self, value: Value, mut known: KnownBits) -> KnownBits {
        let bounds = self.tested_bounds(value, Bounds::of_bits(known, self.function.ty(value).width()), MAX_DEPTH - 1);
        for claim in self.state.conditions.claims(value) {
            if let Claim::Within(_, bits) = claim {
                known = known.both(bits);
            }
        }
        known = known.both(bounds.known_bits());
        KnownBits { zero: known.zero, one: known.one & !known.zero }
    }

    /// Conditions say nothing beyond a phi, whose operands may be those of an earlier turn of a loop.
    fn bounds_at(&mut self, value: Value, depth: u32, is_here: bool) -> Bounds {
        let width = self.function.ty(value).width();
        if let Some(bits) = self.function.as_u64(value) {
            return Bounds::constant(bits, width);
        }
        let mut bounds = Bounds::of_bits(self.state.facts.known_bits(self.function, value), width);
        let derived = match self.function.op(value) {
            Op::Argument | Op::Load | Op::Call | Op::Invoke => self.promised_bounds(value, width),
            _ if depth >= MAX_DEPTH => None,
            _ => self.derived_bounds(value, depth + 1, is_here),
        };
        if let Some(derived) = derived {
            bounds = bounds.both(derived);
        }
        if is_here && self.state.conditions.knows(value) { self.tested_bounds(value, bounds, depth) } else { bounds }
    }

    fn tested_bounds(&mut self, value: Value, mut bounds: Bounds, depth: u32) -> Bounds {
        let claims: smallvec::SmallVec<[Claim; 4]> = self.state.conditions.claims(value).collect();
        for claim in claims.into_iter().rev() {
            let (orders, other) = match claim {
                Claim::Is(constant) => (Orders::EQUAL, constant),
                Claim::Compares(predicate, other) => (Orders::of(predicate), other),
                Claim::SingleBitOrZero => continue,
                Claim::Within(within, _) => {
                    bounds = bounds.both(within);
                    continue;
                }
            };
            let other = self.bounds_at(other, MAX_DEPTH, depth == 0);
            bounds = bounds.standing(orders, other);
        }
        bounds
    }

    fn promised_bounds(&self, value: Value, width: u32) -> Option<Bounds> {
        let (module, function) = (self.module, &*self.function);
        if let Some(node) = function.attachment(value, MdKind::RANGE) {
            let number = |node| module.constants.as_u64(module.metadata.constant(node)?);
            let mut pairs = module.metadata.operands(node).chunks(2);
            return pairs.try_fold(Bounds::empty(width), |all, pair| {
                Some(all.either(half_open(number(pair[0])?, number(*pair.get(1)?)?, width)))
            });
        }
        match function.op(value) {
            Op::Argument => {
                attribute_bounds(module.attributes(function.id).parameter(function[value].extra() as usize), width)
            }
            Op::Load => None,
            _ => {
                let lists = module.call_attributes(function, value);
                lists.iter().filter_map(|list| attribute_bounds(&list.result, width)).reduce(Bounds::both)
            }
        }
    }

    fn derived_bounds(&mut self, value: Value, depth: u32, is_here: bool) -> Option<Bounds> {
        let (inst, count) = (self.function[value], self.function.operand_count(value));
        let width = inst.ty.width();
        match inst.op {
            op if has_bounds(op) => {
                let (left, right) = (self.function.operand(value, 0), self.function.operand(value, count - 1));
                if self.function.ty(left).width() > 64 {
                    return None;
                }
                let first = self.bounds_at(left, depth, is_here);
                let second = if left == right { first } else { self.bounds_at(right, depth, is_here) };
                let bounds = bounds_of(&inst, first, second);
                let is_non_zero = bounds.contains(0) && is_here && self.cannot_cancel(value, [first, second]);
                Some(if is_non_zero { bounds.both(Bounds::non_zero(width)) } else { bounds })
            }
            Op::FShl | Op::FShr if self.function.operand(value, 0) == self.function.operand(value, 1) => {
                let turned = self.bounds_at(self.function.operand(value, 0), depth, is_here);
                (!turned.contains(0)).then(|| Bounds::non_zero(width))
            }
            Op::Select => {
                Some(self.arm_bounds(value, true, depth, is_here).either(self.arm_bounds(value, false, depth, is_here)))
            }
            Op::Phi | Op::Aggregate if (1..=MAX_OPERANDS).contains(&count) => Some(self.incoming_bounds(value)),
            _ => None,
        }
    }

    /// Whether the result is never zero for a reason that the bounds of its operands do not show by themselves.
    fn cannot_cancel(&mut self, value: Value, [first, second]: [Bounds; 2]) -> bool {
        let op = self.function.op(value);
        if !matches!(op, Op::Sub | Op::Xor | Op::Mul | Op::Shl | Op::USubSat | Op::UDiv) {
            return false;
        }
        let (left, right) = (self.function.operand(value, 0), self.function.operand(value, 1));
        let (left_bits, right_bits) = (self.known_bits(left), self.known_bits(right));
        match op {
            Op::Mul => left_bits.one & 1 != 0 && !second.contains(0) || right_bits.one & 1 != 0 && !first.contains(0),
            Op::Shl => {
                let farthest = second.range(false).1.min(i128::from(first.width) - 1);
                i128::from(left_bits.one.trailing_zeros()) + farthest < first.width.into()
            }
            Op::USubSat => self.related_orders(left, right).is_within(Orders::ABOVE),
            Op::UDiv => self.related_orders(left, right).is_within(Orders::of(IntPredicate::Uge)),
            _ => self.related_orders(left, right).is_within(Orders::UNEQUAL),
        }
    }

    /// An arm that the condition compares has the values that lead to it.
    fn arm_bounds(&mut self, select: Value, outcome: bool, depth: u32, is_here: bool) -> Bounds {
        let (condition, arm) =
            (self.function.operand(select, 0), self.function.operand(select, 2 - usize::from(outcome)));
        let bounds = self.bounds_at(arm, depth, is_here);
        if self.function.op(condition) != Op::ICmp {
            return bounds;
        }
        let Some(side) = self.function.operands(condition).position(|operand| operand == arm) else { return bounds };
        let orders = Orders::of(self.function[condition].int_predicate());
        let orders = if outcome { orders } else { orders.complement() };
        let other = self.bounds_at(self.function.operand(condition, 1 - side), MAX_DEPTH, is_here);
        bounds.standing(if side == 0 { orders } else { orders.swapped() }, other)
    }

    /// A step that cannot wrap leads only one way from where the phi starts.
    fn incoming_bounds(&mut self, phi: Value) -> Bounds {
        let width = self.function.ty(phi).width();
        let (mut start, mut onwards) = (Bounds::empty(width), Orders::EQUAL);
        for index in 0..self.function.operand_count(phi) {
            let incoming = self.function.operand(phi, index);
            let (function, flags) = (&*self.function, self.function[incoming].flags);
            let is_step = function.op(incoming) == Op::Add && function.operand(incoming, 0) == phi;
            match is_step.then(|| function.as_i64(function.operand(incoming, 1))).flatten() {
                Some(step) if flags.has(Flags::NSW) && step < 0 => onwards = onwards | Orders::LESS,
                Some(_) if flags.has(Flags::NSW | Flags::NUW) => onwards = onwards | Orders::GREATER & Orders::ABOVE,
                Some(_) if flags.has(Flags::NSW) => onwards = onwards | Orders::GREATER,
                Some(_) if flags.has(Flags::NUW) => onwards = onwards | Orders::ABOVE,
                _ => start = start.either(self.bounds_at(incoming, MAX_DEPTH, false)),
            }
        }
        let is_one_way = (onwards.then(onwards)).is_within(onwards);
        if is_one_way { Bounds::full(width).standing(onwards, start) } else { Bounds::full(width) }
    }
}
