//! Conversions to and from `fp128` and integers of more than 64 bits. The run-time library has those up to 128 bits.

use super::build::Build;
use super::floats::{Family, exponent_bias, family_member, fraction_width, power_of_two, promote_half};
use lemmac_ir::{ApInt, Builder, FloatPredicate, Function, IntPredicate, Op, Type, Value};

/// By the integer's width of 32, 64 and 128 bits.
macro_rules! families {
    (from $prefix:literal) => {
        [families!($prefix, "si" ""), families!($prefix, "di" ""), families!($prefix, "ti" "")]
    };
    (to $prefix:literal) => {
        [families!($prefix, "" "si"), families!($prefix, "" "di"), families!($prefix, "" "ti")]
    };
    ($prefix:literal, $before:literal $after:literal) => {
        [concat!($prefix, $before, "sf", $after), concat!($prefix, $before, "df", $after), concat!($prefix, $before, "tf", $after)]
    };
}

/// The family for the narrowest integer that holds `ty`, and that integer.
fn choose(families: [Family; 3], ty: Type) -> (Family, Type) {
    let width = ty.width().next_power_of_two().max(32);
    (families[width.ilog2() as usize - 5], Type::int(width))
}

/// `widest` is the widest integer that the target or its library converts.
pub(super) fn lower(function: &mut Function, value: Value, widest: u32) {
    let (op, to, operand) = (function.op(value), function.ty(value), function.operand(value, 0));
    let from = function.ty(operand);
    if to.width() <= 64 && from.width() <= 64 {
        return;
    }
    let builder = &mut function.before(value);
    let result = match op {
        _ if to.is_vector() => builder.scalarize(value),
        Op::FPExt | Op::FPTrunc => {
            let [extend, truncate] = match from.width().min(to.width()) {
                16 => ["__extendhftf2", "__trunctfhf2"],
                32 => ["__extendsftf2", "__trunctfsf2"],
                _ => ["__extenddftf2", "__trunctfdf2"],
            };
            builder.call_library(if op == Op::FPExt { extend } else { truncate }, to, &[operand])
        }
        Op::SIToFP | Op::UIToFP if to == Type::HALF => {
            // Every integer that `float` rounds is too large for `half`.
            let single = builder.cast(op, operand, Type::FLOAT);
            builder.cast(Op::FPTrunc, single, to)
        }
        Op::SIToFP | Op::UIToFP if from.width() > widest => {
            from_huge(builder, operand, to, Type::int(widest), op == Op::SIToFP)
        }
        Op::SIToFP | Op::UIToFP => {
            let (families, extension) = if op == Op::SIToFP {
                (families!(from "__float"), Op::SExt)
            } else {
                (families!(from "__floatun"), Op::ZExt)
            };
            let (family, ty) = choose(families, from);
            let extended = builder.cast(extension, operand, ty);
            builder.call_library(family_member(family, to), to, &[extended])
        }
        Op::FPToSISat | Op::FPToUISat => saturate(builder, operand, to, op == Op::FPToSISat),
        _ if to.width() > widest => to_huge(builder, operand, to),
        _ => {
            let (family, ty) =
                choose(if op == Op::FPToSI { families!(to "__fix") } else { families!(to "__fixuns") }, to);
            let operand = promote_half(builder, operand);
            let converted = builder.call_library(family_member(family, builder.ty(operand)), ty, &[operand]);
            builder.cast(Op::Trunc, converted, to)
        }
    };
    function.replace(value, result);
}

fn saturate(builder: &mut Builder, value: Value, to: Type, is_signed: bool) -> Value {
    let (from, width) = (builder.ty(value), to.width());
    let (zero, limit) = (builder.zero(to), power_of_two(from, width - u32::from(is_signed)));
    let mut result = builder.cast(if is_signed { Op::FPToSI } else { Op::FPToUI }, value, to);
    let mut clamp = |builder: &mut Builder, predicate, bound: ApInt, clamped| {
        let bound = builder.number(from, &bound);
        let is_outside = builder.fcmp(predicate, value, bound);
        result = builder.select(is_outside, clamped, result);
    };
    let greatest = builder.number(to, &ApInt::all_ones(width).lshr(is_signed.into()));
    clamp(builder, FloatPredicate::Oge, limit.clone(), greatest);
    if is_signed {
        let least = builder.number(to, &ApInt::signed_min(width));
        clamp(builder, FloatPredicate::Ole, limit.or(&ApInt::signed_min(from.width())), least);
        clamp(builder, FloatPredicate::Uno, limit, zero);
    } else {
        clamp(builder, FloatPredicate::Ult, power_of_two(from, 0), zero);
    }
    result
}

/// Converts the significant bits that `head` holds, with one that stands for the rest so that they round alike, and scales.
fn from_huge(builder: &mut Builder, value: Value, to: Type, head: Type, is_signed: bool) -> Value {
    let (from, defined) = (builder.ty(value), builder.bool(false));
    let magnitude = if is_signed { builder.node(Op::Abs, from, &[value, defined]) } else { value };
    let zeros = builder.node(Op::Ctlz, from, &[magnitude, defined]);
    let zeros = builder.cast(Op::Trunc, zeros, Type::I32);
    let excess = builder.int(Type::I32, (from.width() - head.width()).into());
    let scale = builder.binary(Op::USubSat, excess, zeros);
    let shift = builder.cast(Op::ZExt, scale, from);
    let top = builder.binary(Op::LShr, magnitude, shift);
    let kept = builder.binary(Op::Shl, top, shift);
    let is_inexact = builder.icmp(IntPredicate::Ne, kept, magnitude);
    let (top, sticky) = (builder.cast(Op::Trunc, top, head), builder.cast(Op::ZExt, is_inexact, head));
    let top = builder.binary(Op::Or, top, sticky);
    let rounded = builder.cast(Op::UIToFP, top, to);
    // The largest power of two is enough to overflow.
    let scale = builder.binary_with(Op::UMin, scale, exponent_bias(to).into());
    let biased = builder.binary_with(Op::Add, scale, exponent_bias(to).into());
    let biased = builder.resize(Op::ZExt, biased, Type::int(to.width()));
    let factor = builder.binary_with(Op::Shl, biased, fraction_width(to).into());
    let factor = builder.cast(Op::BitCast, factor, to);
    let scaled = builder.binary(Op::FMul, rounded, factor);
    if !is_signed {
        return scaled;
    }
    let (is_negative, negated) =
        (builder.compare_with(IntPredicate::Slt, value, 0), builder.node(Op::FNeg, to, &[scaled]));
    builder.select(is_negative, negated, scaled)
}

/// Shifts the significand by the exponent. One formula serves both signednesses, as they agree wherever defined.
fn to_huge(builder: &mut Builder, value: Value, to: Type) -> Value {
    let from = builder.ty(value);
    let (fraction, bias) = (fraction_width(from), i64::from(exponent_bias(from)));
    let bits = builder.cast(Op::BitCast, value, Type::int(from.width()));
    let is_negative = builder.compare_with(IntPredicate::Slt, bits, 0);
    let biased = builder.binary_with(Op::LShr, bits, fraction.into());
    let biased = builder.resize(Op::ZExt, biased, Type::I32);
    let biased = builder.binary_with(Op::And, biased, 2 * bias + 1);
    let significand = builder.cast(Op::Trunc, bits, Type::int(fraction));
    let significand = builder.cast(Op::ZExt, significand, to);
    let implicit = builder.number(to, &ApInt::new(to.width(), 1 << fraction));
    let significand = builder.binary(Op::Or, significand, implicit);
    let point = builder.int(Type::I32, bias as u64 + u64::from(fraction));
    let left = builder.binary(Op::USubSat, biased, point);
    let right = builder.binary(Op::USubSat, point, biased);
    let right = builder.binary_with(Op::UMin, right, (to.width() - 1).into());
    let (left, right) = (builder.cast(Op::ZExt, left, to), builder.cast(Op::ZExt, right, to));
    let magnitude = builder.binary(Op::LShr, significand, right);
    let magnitude = builder.binary(Op::Shl, magnitude, left);
    let zero = builder.zero(to);
    let negated = builder.binary(Op::Sub, zero, magnitude);
    builder.select(is_negative, negated, magnitude)
}
