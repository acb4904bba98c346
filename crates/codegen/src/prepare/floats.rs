//! Float operations that take the run-time library or integer arithmetic: `frem`, class tests, and all of `fp128`.

use super::build::{Build, Values};
use lemmac_ir::{ApInt, Builder, FloatPredicate, Function, IntPredicate, Op, Type, Value};

/// A function of the run-time library for `float`, `double` and `fp128`.
pub(super) type Family = [&'static str; 3];

macro_rules! libm {
    ($name:literal) => {
        [concat!($name, "f"), $name, concat!($name, "l")]
    };
}
pub(super) use libm;

pub(super) fn family_member(family: Family, ty: Type) -> &'static str {
    family[usize::from(ty == Type::DOUBLE) + 2 * usize::from(ty == Type::FP128)]
}

/// The bits of a float's fraction, without the implicit one.
pub(super) fn fraction_width(ty: Type) -> u32 {
    match ty.width() {
        16 => 10,
        32 => 23,
        64 => 52,
        _ => 112,
    }
}

pub(super) fn exponent_bias(ty: Type) -> u32 {
    (1 << (ty.width() - fraction_width(ty) - 2)) - 1
}

/// Two to the power of `exponent`, or infinity.
pub(super) fn power_of_two(ty: Type, exponent: u32) -> ApInt {
    let bias = exponent_bias(ty);
    ApInt::new(ty.width(), (bias + exponent.min(bias + 1)).into()).shl(fraction_width(ty))
}

/// The library has no functions of `half`.
pub(super) fn promote_half(builder: &mut Builder, value: Value) -> Value {
    if builder.ty(value) == Type::HALF { builder.cast(Op::FPExt, value, Type::FLOAT) } else { value }
}

/// Calls the member of a family that suits the first argument, for each lane if it is a vector.
pub(super) fn call_family(builder: &mut Builder, family: Family, result: Type, arguments: &[Value]) -> Value {
    if result.is_vector() {
        return builder
            .map_lanes(result, arguments, |builder, lanes| call_family(builder, family, result.scalar(), lanes));
    }
    let arguments: Values = arguments.iter().map(|&argument| promote_half(builder, argument)).collect();
    let ty = builder.ty(arguments[0]);
    let (returned, narrowing) = if result.is_float() { (ty, Op::FPTrunc) } else { (Type::I64, Op::SExt) };
    let value = builder.call_library(family_member(family, ty), returned, &arguments);
    if result.is_float() { builder.cast(narrowing, value, result) } else { builder.resize(narrowing, value, result) }
}

pub(super) fn lower(function: &mut Function, value: Value) {
    let (inst, ty) = (function[value], function.ty(function.operand(value, 0)));
    if ty.scalar() != Type::FP128 && !matches!(inst.op, Op::FRem | Op::IsFpClass) {
        return;
    }
    let operands = function.operand_list(value);
    let builder = &mut function.before(value);
    let result = match inst.op {
        Op::IsFpClass => {
            let classes = builder.as_u64(operands[1]).unwrap_or(0);
            test_class(builder, operands[0], classes)
        }
        Op::FRem => call_family(builder, libm!("fmod"), ty, &operands),
        _ if ty.is_vector() => builder.scalarize(value),
        Op::FNeg | Op::FAbs | Op::CopySign => change_sign(builder, inst.op, &operands),
        Op::FCmp => compare(builder, inst.float_predicate(), &operands),
        Op::FMulAdd => {
            let product = builder.binary(Op::FMul, operands[0], operands[1]);
            builder.binary(Op::FAdd, product, operands[2])
        }
        op => builder.call_library(quad_function(op), ty, &operands),
    };
    function.replace(value, result);
}

/// A `double` holds the exact sum whenever that could lie beside a tie between two halves. A `float` does not.
pub(super) fn fuse_in_double(function: &mut Function, fma: Value) {
    let (ty, operands) = (function.ty(fma), function.operand_list(fma));
    let (wide, mut builder) = (ty.with_element(Type::DOUBLE), function.before(fma));
    let operands: Values = operands.iter().map(|&operand| builder.cast(Op::FPExt, operand, wide)).collect();
    let exact = builder.node(Op::Fma, wide, &operands);
    let rounded = builder.cast(Op::FPTrunc, exact, ty);
    function.replace(fma, rounded);
}

fn quad_function(op: Op) -> &'static str {
    match op {
        Op::FAdd => "__addtf3",
        Op::FSub => "__subtf3",
        Op::FMul => "__multf3",
        Op::FDiv => "__divtf3",
        Op::Sqrt => "sqrtl",
        Op::Fma => "fmal",
        Op::MinNum => "fminl",
        Op::MaxNum => "fmaxl",
        Op::Minimum => "fminimuml",
        Op::Maximum => "fmaximuml",
        Op::Floor => "floorl",
        Op::Ceil => "ceill",
        Op::FTrunc => "truncl",
        Op::Rint => "rintl",
        Op::NearbyInt => "nearbyintl",
        Op::Round => "roundl",
        Op::RoundEven => "roundevenl",
        _ => unreachable!("{op:?} is no float arithmetic"),
    }
}

fn change_sign(builder: &mut Builder, op: Op, operands: &[Value]) -> Value {
    let [sign, magnitude] = [1 << 127, u128::MAX >> 1].map(|bits| builder.number(Type::I128, &ApInt::new(128, bits)));
    let bits = builder.cast(Op::BitCast, operands[0], Type::I128);
    let mut bits =
        if op == Op::FNeg { builder.binary(Op::Xor, bits, sign) } else { builder.binary(Op::And, bits, magnitude) };
    if op == Op::CopySign {
        let model = builder.cast(Op::BitCast, operands[1], Type::I128);
        let sign = builder.binary(Op::And, model, sign);
        bits = builder.binary(Op::Or, bits, sign);
    }
    builder.cast(Op::BitCast, bits, Type::FP128)
}

fn compare(builder: &mut Builder, predicate: FloatPredicate, operands: &[Value]) -> Value {
    use FloatPredicate::*;
    // Each function's result fails its ordered test when an operand is NaN.
    let (name, test) = match predicate {
        False | True => return builder.bool(predicate == True),
        One | Ueq => {
            let (join, halves) = if predicate == One { (Op::And, [Ord, Une]) } else { (Op::Or, [Uno, Oeq]) };
            let [left, right] = halves.map(|half| compare(builder, half, operands));
            return builder.binary(join, left, right);
        }
        Oeq | Une => ("__eqtf2", IntPredicate::Eq),
        Ogt | Ule => ("__gttf2", IntPredicate::Sgt),
        Oge | Ult => ("__getf2", IntPredicate::Sge),
        Olt | Uge => ("__lttf2", IntPredicate::Slt),
        Ole | Ugt => ("__letf2", IntPredicate::Sle),
        Ord | Uno => ("__unordtf2", IntPredicate::Eq),
    };
    let order = builder.call_library(name, Type::I32, operands);
    builder.compare_with(if predicate >= Uno { test.inverse() } else { test }, order, 0)
}

/// Each class is a range of bit patterns, so each run of wanted classes is one range check: of the magnitude if the
/// sign does not matter, else of all the bits.
fn test_class(builder: &mut Builder, value: Value, classes: u64) -> Value {
    const NANS: u64 = 3;
    let ty = builder.ty(value);
    if classes == NANS && ty.scalar() != Type::FP128 {
        return builder.fcmp(FloatPredicate::Uno, value, value);
    }
    let (width, bits_type) = (ty.width(), ty.with_element(Type::int(ty.width())));
    let (sign, least_normal) = (1u128 << (width - 1), 1u128 << fraction_width(ty));
    let infinity = sign - least_normal;
    // Where zero, subnormals, normals, infinity, signalling and quiet NaNs start, and their bits in `classes`.
    let starts = [0, 1, least_normal, infinity, infinity + 1, infinity + least_normal / 2, sign];
    let [positive, negative] =
        [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|bits| bits.map(|bit| classes >> bit & 1 == 1));
    let mut bits = builder.cast(Op::BitCast, value, bits_type);
    let number = |builder: &mut Builder, bits: u128| builder.number(bits_type, &ApInt::new(width, bits));
    let halves = [(0, positive), (sign, negative)];
    let halves = if positive == negative {
        let magnitude = number(builder, sign - 1);
        bits = builder.binary(Op::And, bits, magnitude);
        &halves[..1]
    } else {
        &halves[..]
    };
    let mut result = None;
    for (base, wanted) in halves {
        let mut end = 0;
        for run in wanted.chunk_by(|left, right| left == right) {
            let low = starts[end];
            end += run.len();
            if run[0] {
                let (start, count) = (base + low, starts[end] - low);
                let (predicate, shift, bound) =
                    if count == 1 { (IntPredicate::Eq, 0, start) } else { (IntPredicate::Ult, start, count) };
                let (negated, bound) = (number(builder, shift.wrapping_neg()), number(builder, bound));
                let distance = if shift == 0 { bits } else { builder.binary(Op::Add, bits, negated) };
                let within = builder.icmp(predicate, distance, bound);
                result = Some(result.map_or(within, |earlier| builder.binary(Op::Or, earlier, within)));
            }
        }
    }
    result.unwrap_or_else(|| builder.zero(ty.with_element(Type::I1)))
}
