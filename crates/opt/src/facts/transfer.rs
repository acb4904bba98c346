//! Transfer functions: what is known of an operation's result, given what is known of its operands.
//! They hold whenever the result is not poison. All widths are at most 64.

use lemmac_ir::{Flags, Inst, IntPredicate, KnownBits, Op, low_mask, sign_extend};

fn at_most(high: u64, width: u32) -> KnownBits {
    KnownBits::in_range(0, high & low_mask(width), width)
}

fn low_zeros(count: u32, width: u32) -> KnownBits {
    KnownBits { zero: low_mask(count.min(width)), one: 0 }
}

/// A bit of the sum is known where both operands' are, and the least and the greatest sum carry into it alike.
fn sum(left: KnownBits, right: KnownBits, carry: u64, width: u32) -> KnownBits {
    let greatest = (!left.zero).wrapping_add(!right.zero).wrapping_add(carry);
    let least = left.one.wrapping_add(right.one).wrapping_add(carry);
    let carries = !(greatest ^ left.zero ^ right.zero) | (least ^ left.one ^ right.one);
    let known = (left.zero | left.one) & (right.zero | right.one) & carries & low_mask(width);
    KnownBits { zero: !least & known, one: least & known }
}

/// Without signed overflow, operands of one sign give that sign.
fn with_common_sign(result: KnownBits, flags: Flags, operands: KnownBits, width: u32) -> KnownBits {
    let sign = if flags.has(Flags::NSW) { 1 << (width - 1) & !(result.zero | result.one) } else { 0 };
    result.both(KnownBits { zero: operands.zero & sign, one: operands.one & sign })
}

fn product(left: KnownBits, right: KnownBits, width: u32) -> KnownBits {
    // Each factor's trailing zeros move the other's known low bits up.
    let known_low =
        |factor: KnownBits, other: KnownBits| (factor.zero | factor.one).trailing_ones() + other.trailing_zeros();
    let low = low_mask(known_low(left, right).min(known_low(right, left)).min(width));
    let bits = left.one.wrapping_mul(right.one);
    let greatest = left.unsigned_range(width).1.checked_mul(right.unsigned_range(width).1);
    KnownBits { zero: !bits & low, one: bits & low }
        .both(low_zeros(left.trailing_zeros() + right.trailing_zeros(), width))
        .both(at_most(greatest.filter(|&high| high <= low_mask(width)).unwrap_or(u64::MAX), width))
}

/// What the shifts by all possible amounts have in common.
fn any_shift(op: Op, value: KnownBits, amount: KnownBits, width: u32) -> KnownBits {
    let in_range = u64::from(width.next_power_of_two() - 1);
    let open = in_range & !(amount.zero | amount.one);
    if open == 0 || open == in_range || value == KnownBits::UNKNOWN {
        return shift(op, value, amount, width);
    }
    let choices = std::iter::successors(Some(open), |&choice| choice.checked_sub(1).map(|less| less & open));
    let amounts = choices.map(|choice| choice | amount.one).filter(|&amount| amount < width.into());
    amounts
        .map(|amount| shift(op, value, KnownBits::constant(amount, width), width))
        .reduce(KnownBits::either)
        .unwrap_or_default()
}

/// The lowest `count` bits of `known`.
fn lowest(known: KnownBits, count: u32) -> KnownBits {
    KnownBits { zero: known.zero & low_mask(count.min(64)), one: known.one & low_mask(count.min(64)) }
}

/// Of `fshl` by a constant.
pub(super) fn funnel(high: KnownBits, low: KnownBits, amount: u32, width: u32) -> KnownBits {
    let join = |high: u64, low: u64| (high << amount | low.checked_shr(width - amount).unwrap_or(0)) & low_mask(width);
    KnownBits { zero: join(high.zero, low.zero), one: join(high.one, low.one) }
}

/// Of `x OP (x + step)`, for a step of one or minus one: the two differ up to the first bit that stops the carry.
pub(super) fn with_neighbour(op: Op, value: KnownBits, step: i64, width: u32) -> KnownBits {
    let carrying = if step < 0 { value } else { value.inverted() };
    let differ = low_mask((carrying.trailing_zeros() + 1).min(width));
    let agree = low_mask(width) & !low_mask((carrying.one.trailing_zeros() + 1).min(width));
    match op {
        Op::And => KnownBits { zero: differ, one: 0 },
        Op::Or => KnownBits { zero: 0, one: differ },
        _ => KnownBits { zero: agree, one: differ },
    }
}

/// Of `x OP -x`: the two agree up to the lowest set bit, and differ above it.
pub(super) fn with_negation(op: Op, value: KnownBits, width: u32) -> KnownBits {
    let above = low_mask(width) & !low_mask((value.one.trailing_zeros() + 1).min(width));
    if op == Op::And {
        KnownBits { zero: above, one: 0 }
    } else {
        KnownBits { zero: u64::from(op == Op::Xor), one: above }
    }
}

fn shift(op: Op, value: KnownBits, amount: KnownBits, width: u32) -> KnownBits {
    if amount.one >= width.into() {
        return KnownBits::UNKNOWN;
    }
    // Of an amount that varies only its least value counts, and only the run of equal bits that the shift extends.
    let (least, mask) = (amount.one as u32, low_mask(width));
    let leading = |bits: u64| mask & !low_mask(width - (bits << (64 - width)).leading_ones());
    let value = match op {
        _ if amount.as_constant(width).is_some() => value,
        Op::Shl => low_zeros(value.trailing_zeros(), width),
        Op::LShr => KnownBits { zero: leading(value.zero), one: 0 },
        _ => KnownBits { zero: leading(value.zero), one: leading(value.one) },
    };
    let arithmetic = |bits| (sign_extend(bits, width) >> least) as u64 & mask;
    match op {
        Op::Shl => KnownBits { zero: (value.zero << least | low_mask(least)) & mask, one: value.one << least & mask },
        Op::LShr => KnownBits { zero: value.zero >> least | mask & !(mask >> least), one: value.one >> least },
        _ => KnownBits { zero: arithmetic(value.zero), one: arithmetic(value.one) },
    }
}

/// The outcome of a comparison, if the known bits decide it.
pub fn decide_compare(predicate: IntPredicate, left: KnownBits, right: KnownBits, width: u32) -> Option<bool> {
    if predicate.is_equality() {
        let differ = left.zero & right.one | left.one & right.zero != 0;
        let both_constant = left.either(right).as_constant(width).is_some();
        return (differ || both_constant).then_some(differ == (predicate == IntPredicate::Ne));
    }
    let range = |known: KnownBits| -> (i128, i128) {
        let (signed, unsigned) = (known.signed_range(width), known.unsigned_range(width));
        if predicate.is_signed() { (signed.0.into(), signed.1.into()) } else { (unsigned.0.into(), unsigned.1.into()) }
    };
    let (left, right) = (range(left), range(right));
    let at_one_end = predicate.holds(left.0.cmp(&right.1));
    (at_one_end == predicate.holds(left.1.cmp(&right.0))).then_some(at_one_end)
}

/// Whether [`known_bits`] can learn anything from this operation.
pub(crate) fn is_understood(op: Op) -> bool {
    use Op::*;
    (Add..=ICmp).contains(&op)
        || matches!(op, Trunc | ZExt | SExt | SMin | SMax | UMin | UMax | UMulHigh)
        || matches!(op, UAddSat | USubSat | SAddSat | SSubSat)
        || matches!(op, CtPop | Ctlz | Cttz | BSwap | BitReverse | Abs)
}

/// `width` is that of the first operand. `right` is ignored if there is only one.
pub(crate) fn known_bits(inst: &Inst, width: u32, left: KnownBits, right: KnownBits) -> KnownBits {
    let mask = low_mask(inst.ty.width());
    let map = |apply: &dyn Fn(u64) -> u64| KnownBits { zero: apply(left.zero) & mask, one: apply(left.one) & mask };
    let ((left_low, left_high), (right_low, right_high)) = (left.unsigned_range(width), right.unsigned_range(width));
    let at_least = |low: u64| KnownBits::in_range(low.min(mask), mask, inst.ty.width());
    let natural = left.either(right).is_non_negative(width);
    match inst.op {
        Op::Add => {
            let result = with_common_sign(sum(left, right, 0, width), inst.flags, left.either(right), width);
            if inst.flags.has(Flags::NUW) { result.both(at_least(left_low.saturating_add(right_low))) } else { result }
        }
        Op::Sub => {
            let negated = right.inverted();
            let result = with_common_sign(sum(left, negated, 1, width), inst.flags, left.either(negated), width);
            if inst.flags.has(Flags::NUW) { result.both(at_most(left_high, width)) } else { result }
        }
        Op::Mul => {
            let sign = KnownBits { zero: left.zero & right.zero, one: 0 };
            with_common_sign(product(left, right, width), inst.flags, sign, width)
        }
        Op::UDiv | Op::SDiv if natural || inst.op == Op::UDiv => at_most(left_high / right_low.max(1), width),
        Op::URem | Op::SRem => {
            let greatest = match inst.op {
                _ if natural || inst.op == Op::URem => left_high.min(right_high.saturating_sub(1)),
                _ if left.is_non_negative(width) => left_high,
                _ => mask,
            };
            at_most(greatest, width).both(lowest(left, right.trailing_zeros()))
        }
        Op::Shl => {
            let result = with_common_sign(any_shift(Op::Shl, left, right, width), inst.flags, left, width);
            if inst.flags.has(Flags::NUW) { result.both(at_least(left_low)) } else { result }
        }
        Op::LShr | Op::AShr => any_shift(inst.op, left, right, width),
        Op::And => KnownBits { zero: left.zero | right.zero, one: left.one & right.one },
        Op::Or => KnownBits { zero: left.zero & right.zero, one: left.one | right.one },
        Op::Xor => {
            let (same, different) = (left.either(right), left.either(right.inverted()));
            KnownBits { zero: same.zero | same.one, one: different.zero | different.one }
        }
        Op::ICmp => decide_compare(inst.int_predicate(), left, right, width)
            .map_or(KnownBits::UNKNOWN, |outcome| KnownBits::constant(outcome.into(), 1)),
        Op::Trunc => map(&|bits| bits),
        Op::ZExt => {
            let sign = u64::from(inst.flags.has(Flags::NNEG)) << (width - 1);
            KnownBits { zero: left.zero | sign | mask & !low_mask(width), one: left.one }
        }
        Op::SExt => map(&|bits| sign_extend(bits, width) as u64),
        Op::UMin => left.either(right).both(at_most(left_high.min(right_high), width)),
        Op::UMax => left.either(right).both(KnownBits::in_range(left_low.max(right_low), mask, width)),
        Op::SMax => left.either(right).both(KnownBits { zero: (left.zero | right.zero) & !(mask >> 1), one: 0 }),
        Op::SMin => left.either(right).both(KnownBits { zero: 0, one: (left.one | right.one) & !(mask >> 1) }),
        Op::UMulHigh => at_most(((u128::from(left_high) * u128::from(right_high)) >> width) as u64, width),
        Op::UAddSat => KnownBits::in_range(
            left_low.saturating_add(right_low).min(mask),
            left_high.saturating_add(right_high).min(mask),
            width,
        ),
        Op::USubSat => {
            KnownBits::in_range(left_low.saturating_sub(right_high), left_high.saturating_sub(right_low), width)
        }
        Op::SAddSat | Op::SSubSat => {
            let second = if inst.op == Op::SAddSat { right } else { right.inverted() };
            with_common_sign(KnownBits::UNKNOWN, Flags::NSW, left.either(second), width)
        }
        Op::CtPop => KnownBits::in_range(left_low.count_ones().into(), left_high.count_ones().into(), width),
        Op::Ctlz | Op::Cttz => {
            let count = |bits: u64| {
                if inst.op == Op::Ctlz { bits.leading_zeros() - (64 - width) } else { bits.trailing_zeros() }
            };
            let limit = width - u32::from(right.one != 0);
            KnownBits::in_range(count(left_high).min(limit).into(), count(left_low).min(limit).into(), width)
        }
        Op::BSwap => map(&|bits| bits.swap_bytes() >> (64 - width)),
        Op::BitReverse => map(&|bits| bits.reverse_bits() >> (64 - width)),
        Op::Abs => {
            let negated = sum(KnownBits::constant(0, width), left.inverted(), 1, width);
            let result = if left.is_negative(width) { negated } else { left.either(negated) };
            let may_overflow = right.one == 0 && left.one & mask >> 1 == 0;
            if may_overflow { result } else { result.both(at_most(mask >> 1, width)) }
        }
        _ => KnownBits::UNKNOWN,
    }
}

/// Whether [`sign_bits`] can learn anything from this operation.
pub(super) fn keeps_sign_bits(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Sub | Mul | SDiv | SRem | Shl | AShr | And | Or | Xor | Trunc | SExt | SMin | SMax | UMin | UMax)
}

/// How many of the result's highest bits are equal, from the operands' counts and the second one's constant value.
pub(super) fn sign_bits(inst: &Inst, width: u32, left: u32, right: u32, constant: Option<u64>) -> u32 {
    let amount = constant.filter(|&amount| amount < width.into()).map(|amount| amount as u32);
    let divisor = constant.map(|bits| sign_extend(bits, width)).filter(|&divisor| divisor > 0);
    let count = match inst.op {
        Op::Add | Op::Sub => left.min(right) - 1,
        Op::Mul => (left + right).saturating_sub(width + 1),
        Op::SDiv => divisor.map_or(left - 1, |divisor| left + divisor.ilog2()),
        Op::SRem => left.max(right),
        Op::Shl => amount.map_or(1, |amount| left.saturating_sub(amount)),
        Op::AShr => left + amount.unwrap_or(0),
        Op::Trunc | Op::SExt => (left + inst.ty.width()).saturating_sub(width),
        _ => left.min(right),
    };
    count.clamp(1, inst.ty.width())
}
