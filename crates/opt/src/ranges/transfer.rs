//! The bounds of an operation's result, given those of its operands. They hold whenever the result is not poison.

use super::Bounds;
use super::bounds::limits;
use super::monotone::{Monotone, defined};
use lemmac_ir::{Flags, Inst, KnownBits, Op, evaluate_word};

/// Whether [`bounds_of`] can learn anything from this operation.
#[inline]
pub fn has_bounds(op: Op) -> bool {
    use Op::*;
    (Add..=Or).contains(&op)
        || matches!(op, Xor | Trunc | ZExt | SExt | Abs | SMin | SMax | UMin | UMax | SCmp | UCmp)
        || matches!(op, CtPop | Ctlz | Cttz | BSwap | BitReverse)
        || matches!(op, SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat)
}

fn by_corners(operation: Monotone, left: Bounds, right: Bounds, width: u32) -> Bounds {
    let (least, greatest) = if operation.must_fit { limits(width, operation.signed) } else { (i128::MIN, i128::MAX) };
    let mut result = Bounds::empty(width);
    for (left, right) in left.spans().flat_map(|left| right.spans().map(move |right| (left, right))) {
        let corners = [(left.0, right.0), (left.0, right.1), (left.1, right.0), (left.1, right.1)];
        let corners = corners.map(|(left, right)| operation.apply(left, right));
        let (low, high) = corners.iter().fold((i128::MAX, i128::MIN), |(low, high), &at| (low.min(at), high.max(at)));
        result = result.either(Bounds::between(low.max(least), high.min(greatest), width));
    }
    result
}

/// `right` is ignored if there is only one operand.
pub fn bounds_of(inst: &Inst, left: Bounds, right: Bounds) -> Bounds {
    use Op::*;
    let (width, source) = (inst.ty.width(), left.width);
    let is_unary = inst.op.arity() == Some(1) || matches!(inst.op, Abs | Ctlz | Cttz);
    let left = left.both(defined(inst, 0, is_unary && !right.contains(0), source));
    let right = if is_unary { Bounds::constant(0, source) } else { right.both(defined(inst, 1, false, source)) };
    let between = |low: i128, high: i128| Bounds::between(low, high, width);
    let ((left_low, left_high), (right_low, right_high)) = (left.range(false), right.range(false));
    let length = |number: i128| i128::from(128 - number.leading_zeros());
    let mut result = match inst.op {
        And | Or | Xor | URem | SRem if left_low == left_high && right_low == right_high => {
            let exact = evaluate_word(inst, source, left_low as u64, right_low as u64).ok().flatten();
            exact.map_or(Bounds::full(width), |bits| Bounds::constant(bits, width))
        }
        And => between(0, left_high.min(right_high)),
        Or => between(left_low.max(right_low), (left_high + right_high).min(limits(width, false).1)),
        URem => between(0, left_high.min(right_high - 1)),
        SRem => {
            let ((low, high), divisor) = (left.range(true), right.range(true));
            let limit = divisor.0.abs().max(divisor.1.abs()) - 1;
            between(low.min(0).max(-limit), high.max(0).min(limit))
        }
        CtPop => between(0, length(left_high) - i128::from(left_high & (left_high + 1) != 0)),
        Cttz => between(0, if left.contains(0) { source.into() } else { length(left_high) - 1 }),
        Xor if right_low == right_high => Monotone::bitwise(Xor, right_low as u64, width)
            .map_or(Bounds::full(width), |operation| by_corners(operation, left, right, width)),
        _ => Monotone::readings(inst, source)
            .map(|operation| by_corners(operation, left, right, width))
            .fold(Bounds::full(width), Bounds::both),
    };
    let keeps_a_bit = matches!(inst.op, CtPop | BSwap | BitReverse) || inst.flags.has(Flags::EXACT);
    if keeps_a_bit && !left.contains(0) {
        result = result.both(Bounds::non_zero(width));
    }
    result
}

/// What holds of an operand, given what holds of a result that is not poison.
pub fn operand_facts(inst: &Inst, position: usize, bounds: Bounds, known: KnownBits) -> Option<(Bounds, KnownBits)> {
    use Op::*;
    let (width, (low, high), is_first) = (bounds.width, bounds.range(false), position == 0);
    let (at_least, at_most) = (Bounds::between(low, limits(width, false).1, width), Bounds::between(0, high, width));
    let ((signed_low, signed_high), (least, greatest)) = (bounds.range(true), limits(width, true));
    let (known, cannot_wrap) = (known.both(bounds.known_bits()), inst.flags.has(Flags::NUW));
    let bounds = match inst.op {
        And => return Some((at_least, KnownBits { zero: 0, one: known.one })),
        Or => return Some((at_most, KnownBits { zero: known.zero, one: 0 })),
        UMin => at_least,
        UMax | UAddSat => at_most,
        SMin => Bounds::between(signed_low, greatest, width),
        SMax => Bounds::between(least, signed_high, width),
        Add if cannot_wrap => at_most,
        Sub if cannot_wrap && is_first => at_least,
        LShr | UDiv | URem | USubSat | CtPop if is_first => at_least,
        Mul if low != 0 => Bounds::non_zero(width),
        Shl | AShr | SDiv | SRem | Abs | BSwap | BitReverse if low != 0 && is_first => Bounds::non_zero(width),
        _ => return None,
    };
    Some((bounds, KnownBits::UNKNOWN))
}
