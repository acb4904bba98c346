//! A `bfloat` is the upper half of a `float`. It is kept as an `i16`, and computed with as a `float`.

use super::{all_values, is_placed, refuse};
use lemmac_ir::{Builder, FloatPredicate, Function, Module, Op, Result, Type, Value};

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
        // Through a float these would round twice.
        if is_bfloat(value)
            && (inst.op.is_cast() && source.scalar() != Type::FLOAT && source.width() > 24 || inst.op == Op::Fma)
            || !inst.op.is_lanewise()
        {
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
                let computed = if is_identity { wide[0] } else { builder.build(inst, &wide) };
                if is_bfloat(value) { narrow(builder, computed) } else { computed }
            }
        };
        function.replace(value, result);
    }
    Ok(())
}
