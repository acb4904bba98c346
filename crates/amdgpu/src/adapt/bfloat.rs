//! A `bfloat` is the upper half of a `float`. It is kept as an `i16`, and computed with as a `float`.

use super::{all_values, is_placed, refuse};
use lemmac_codegen::prepare::build::Build;
use lemmac_ir::{Builder, FloatPredicate, Function, IntPredicate, Module, Op, Result, Type, Value};

fn widen(builder: &mut Builder, bits: Value) -> Value {
    let shape = builder.ty(bits);
    let word = builder.cast(Op::ZExt, bits, shape.with_element(Type::I32));
    let high = builder.binary_with(Op::Shl, word, 16);
    builder.cast(Op::BitCast, high, shape.with_element(Type::FLOAT))
}

/// Rounds to nearest, with ties to even. A NaN stays one.
fn narrow(builder: &mut Builder, float: Value) -> Value {
    let shape = builder.ty(float);
    let word = builder.cast(Op::BitCast, float, shape.with_element(Type::I32));
    let kept = builder.binary_with(Op::LShr, word, 16);
    let (is_odd, biased) = (builder.binary_with(Op::And, kept, 1), builder.binary_with(Op::Add, word, 0x7fff));
    let (rounded, quiet) = (builder.binary(Op::Add, biased, is_odd), builder.binary_with(Op::Or, word, 0x40_0000));
    let is_nan = builder.fcmp(FloatPredicate::Uno, float, float);
    let chosen = builder.select(is_nan, quiet, rounded);
    let high = builder.binary_with(Op::LShr, chosen, 16);
    builder.cast(Op::Trunc, high, shape.with_element(Type::I16))
}

/// Moves a rounded number whose last digit is even to its odd neighbour, if the `error` that it lacks is on that side
/// of it. The last digit then stands for all that was lost, so that a second rounding is right.
fn with_odd_last_digit(builder: &mut Builder, rounded: Value, error: Value) -> Value {
    let (ty, error_type) = (builder.ty(rounded), builder.ty(error));
    let (bits_type, zero) = (ty.with_element(Type::int(ty.width())), builder.zero(error_type));
    let (bits, is_inexact) =
        (builder.cast(Op::BitCast, rounded, bits_type), builder.fcmp(FloatPredicate::One, error, zero));
    let (is_negative, is_too_high) =
        (builder.compare_with(IntPredicate::Slt, bits, 0), builder.fcmp(FloatPredicate::Olt, error, zero));
    let is_outwards = builder.binary(Op::Xor, is_negative, is_too_high);
    let is_outwards = builder.binary(Op::And, is_outwards, is_inexact);
    let [step, last] = [is_outwards, is_inexact].map(|bit| builder.cast(Op::ZExt, bit, bits_type));
    let inwards = builder.binary(Op::Sub, bits, step);
    let odd = builder.binary(Op::Or, inwards, last);
    builder.cast(Op::BitCast, odd, ty)
}

/// A `float` that rounds to the same `bfloat` as a `double` does.
fn from_double(builder: &mut Builder, double: Value) -> Value {
    let ty = builder.ty(double);
    let float = builder.cast(Op::FPTrunc, double, ty.with_element(Type::FLOAT));
    let back = builder.cast(Op::FPExt, float, ty);
    let error = builder.binary(Op::FSub, double, back);
    with_odd_last_digit(builder, float, error)
}

/// The sum of two `double`s, with an odd last digit if it is not exact. This is Knuth's error-free sum.
fn odd_sum(builder: &mut Builder, [left, right]: [Value; 2]) -> Value {
    let sum = builder.binary(Op::FAdd, left, right);
    let right_share = builder.binary(Op::FSub, sum, left);
    let left_share = builder.binary(Op::FSub, sum, right_share);
    let errors = [(left, left_share), (right, right_share)].map(|(term, share)| builder.binary(Op::FSub, term, share));
    let error = builder.binary(Op::FAdd, errors[0], errors[1]);
    with_odd_last_digit(builder, sum, error)
}

/// The result of an operation that would round twice by way of the nearest `float`.
fn rounded_once(builder: &mut Builder, op: Op, operands: &[Value]) -> Value {
    let (first, source) = (operands[0], builder.ty(operands[0]));
    let ty = source.with_element(Type::DOUBLE);
    let double = match op {
        Op::FPTrunc => first,
        Op::Fma => {
            let [left, right, addend] = [0, 1, 2].map(|index| builder.cast(Op::FPExt, operands[index], ty));
            let product = builder.binary(Op::FMul, left, right);
            odd_sum(builder, [product, addend])
        }
        _ if source.width() <= 53 => builder.cast(op, first, ty),
        _ => {
            let parts = [-1 << 12, (1 << 12) - 1].map(|mask| builder.binary_with(Op::And, first, mask));
            let terms = parts.map(|part| builder.cast(op, part, ty));
            odd_sum(builder, terms)
        }
    };
    from_double(builder, double)
}

pub(super) fn lower(module: &Module, function: &mut Function) -> Result<()> {
    let was_bfloat: Vec<bool> = all_values(function).map(|value| function.ty(value).scalar() == Type::BFLOAT).collect();
    if !was_bfloat.contains(&true) {
        return Ok(());
    }
    for value in all_values(function).filter(|value| was_bfloat[value.index()]) {
        let inst = &mut function[value];
        (inst.ty, inst.op) = (inst.ty.with_element(Type::I16), if inst.op == Op::Float { Op::Int } else { inst.op });
    }
    let is_bfloat = |value: Value| was_bfloat.get(value.index()) == Some(&true);
    let computes = |&value: &Value| {
        let op = function.op(value);
        let touches = is_bfloat(value) || function.operands(value).any(is_bfloat);
        is_placed(function, value)
            && touches
            && (op.is_lanewise() && !matches!(op, Op::Select | Op::Freeze)
                || (Op::ReduceFAdd..=Op::ReduceFMax).contains(&op))
    };
    let work: Vec<(Value, Vec<bool>)> = all_values(function)
        .filter(|value| function.is_live(*value))
        .filter(computes)
        .map(|value| (value, function.operands(value).map(is_bfloat).collect()))
        .collect();
    for (value, are_bfloats) in work {
        if !function.is_live(value) {
            continue;
        }
        let (mut inst, operands) = (function[value], function.operand_list(value));
        let source = function.ty(operands[0]);
        let rounds_twice = is_bfloat(value)
            && (inst.op.is_cast() && source.scalar() != Type::FLOAT && source.width() > 24 || inst.op == Op::Fma);
        if rounds_twice && source.width() > 64 || !inst.op.is_lanewise() {
            return Err(refuse(module, function, value, format_args!("'{}' from {source} to bfloat", inst.op.name())));
        }
        let builder = &mut function.before(value);
        let result = match inst.op {
            Op::FNeg => builder.binary_with(Op::Xor, operands[0], 0x8000),
            Op::FAbs => builder.binary_with(Op::And, operands[0], 0x7fff),
            _ => {
                let wide: Vec<Value> = operands
                    .iter()
                    .zip(are_bfloats)
                    .map(|(&operand, is_bfloat)| if is_bfloat { widen(builder, operand) } else { operand })
                    .collect();
                inst.ty = if is_bfloat(value) { inst.ty.with_element(Type::FLOAT) } else { inst.ty };
                let is_identity = matches!(inst.op, Op::FPExt | Op::FPTrunc) && builder.ty(wide[0]) == inst.ty;
                let computed = match () {
                    _ if is_identity => wide[0],
                    _ if rounds_twice => rounded_once(builder, inst.op, &wide),
                    _ => builder.build(inst, &wide),
                };
                if is_bfloat(value) { narrow(builder, computed) } else { computed }
            }
        };
        function.replace(value, result);
    }
    Ok(())
}
