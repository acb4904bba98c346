//! Intrinsics that are pure functions of one lane's operands. They become `Machine` nodes, which name a row.

use super::{Selector, using};
use crate::rows::*;
use lemmac_codegen::machine::Opcode;
use lemmac_ir::{Builder, FloatPredicate, Inst, Op, Result, Type, Value};
use smallvec::SmallVec;

pub(super) fn select(selector: &mut Selector, node: Value) -> Result<()> {
    let operands = selector.function.operand_list(node).into_iter();
    let inputs: SmallVec<[_; 3]> = operands.map(|input| selector.register(input).map(using)).collect::<Result<_>>()?;
    let (row, result) = (Opcode(selector.function[node].extra() as u16), selector.result(node));
    selector.emit(row, result, &inputs, [0; 3]);
    Ok(())
}

/// What a call of `llvm.NAME` gives, if this module knows it. The types in the name are not read.
pub fn lower_intrinsic(builder: &mut Builder, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
    let (is_native, name) = name.strip_prefix("amdgcn.").map_or((false, name), |name| (true, name));
    let stem = name.split('.').next()?;
    let lower = if is_native { native } else { portable };
    if !result.is_vector() {
        return lower(builder, stem, result, arguments);
    }
    // Other intrinsics must not be left with unused lanes.
    if is_native || !matches!(stem, "exp2" | "log2" | "ldexp" | "minimumnum" | "maximumnum") {
        return None;
    }
    (0..result.lanes()).try_fold(builder.poison(result), |vector, lane| {
        let index = builder.int(Type::I64, lane.into());
        let mut lane_of = |&argument: &Value| match builder.ty(argument) {
            ty if ty.is_vector() => builder.node(Op::ExtractElement, ty.scalar(), &[argument, index]),
            _ => argument,
        };
        let lanes: SmallVec<[Value; 2]> = arguments.iter().map(&mut lane_of).collect();
        let element = lower(builder, stem, result.scalar(), &lanes)?;
        Some(builder.node(Op::InsertElement, result, &[vector, element, index]))
    })
}

fn machine(builder: &mut Builder, row: Opcode, ty: Type, operands: &[Value]) -> Value {
    builder.build(Inst::new(Op::Machine, ty).with_extra(row.0.into()), operands)
}

fn float(builder: &mut Builder, number: f32) -> Value {
    builder.number(Type::FLOAT, &lemmac_ir::ApInt::new(32, number.to_bits().into()))
}

/// The intrinsics that stand for one instruction each.
fn native(builder: &mut Builder, stem: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
    let row = match (stem, ty, arguments.len()) {
        ("ubfe", Type::I32, 3) => V_UBFE,
        ("sbfe", Type::I32, 3) => V_SBFE,
        ("alignbit", Type::I32, 3) => V_ALIGN,
        ("rcp", Type::HALF, 1) => V_RCP_F16,
        ("rcp", Type::FLOAT, 1) => V_RCP_F32,
        ("rcp", Type::DOUBLE, 1) => V_RCP_F64,
        ("rsq", Type::HALF, 1) => V_RSQ_F16,
        ("rsq", Type::FLOAT, 1) => V_RSQ_F32,
        ("rsq", Type::DOUBLE, 1) => V_RSQ_F64,
        ("sqrt", Type::HALF, 1) => V_SQRT_F16,
        ("sqrt", Type::FLOAT, 1) => V_SQRT_F32,
        ("exp2", Type::HALF, 1) => V_EXP_F16,
        ("exp2", Type::FLOAT, 1) => V_EXP_F32,
        ("log", Type::HALF, 1) => V_LOG_F16,
        ("log", Type::FLOAT, 1) => V_LOG_F32,
        ("sin", Type::FLOAT, 1) => V_SIN_F32,
        ("cos", Type::FLOAT, 1) => V_COS_F32,
        ("fract", Type::HALF, 1) => V_FRACT_F16,
        ("fract", Type::FLOAT, 1) => V_FRACT_F32,
        ("fract", Type::DOUBLE, 1) => V_FRACT_F64,
        _ => return None,
    };
    arguments.iter().all(|&argument| builder.ty(argument) == ty).then(|| machine(builder, row, ty, arguments))
}

fn portable(builder: &mut Builder, stem: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
    let first = *arguments.first().filter(|&&first| builder.ty(first) == ty)?;
    Some(match (stem, ty, &arguments[1..]) {
        ("exp2", Type::HALF, []) => machine(builder, V_EXP_F16, ty, arguments),
        ("log2", Type::HALF, []) => machine(builder, V_LOG_F16, ty, arguments),
        // The instructions of `float` know no subnormals, so these are scaled out of the way.
        ("exp2", Type::FLOAT, []) => {
            let [shift, factor] = if_below(builder, first, -126.0, [[64.0, 0.0], [0.5f32.powi(64), 1.0]]);
            let shifted = builder.binary(Op::FAdd, first, shift);
            let power = machine(builder, V_EXP_F32, ty, &[shifted]);
            builder.binary(Op::FMul, power, factor)
        }
        ("log2", Type::FLOAT, []) => {
            let [factor, shift] = if_below(builder, first, f32::MIN_POSITIVE, [[4294967296.0, 1.0], [32.0, 0.0]]);
            let scaled = builder.binary(Op::FMul, first, factor);
            let logarithm = machine(builder, V_LOG_F32, ty, &[scaled]);
            builder.binary(Op::FSub, logarithm, shift)
        }
        ("sin" | "cos", Type::FLOAT, []) => {
            let per_radian = float(builder, std::f32::consts::TAU.recip());
            let turns = builder.binary(Op::FMul, first, per_radian);
            machine(builder, if stem == "sin" { V_SIN_F32 } else { V_COS_F32 }, ty, &[turns])
        }
        ("ldexp", Type::HALF | Type::FLOAT | Type::DOUBLE, &[exponent])
            if builder.ty(exponent).is_scalar_int() && builder.ty(exponent).width() <= 32 =>
        {
            let (row, wide) = if ty == Type::DOUBLE { (V_LDEXP_F64, ty) } else { (V_LDEXP_F32, Type::FLOAT) };
            let operands = [builder.cast(Op::FPExt, first, wide), builder.cast(Op::SExt, exponent, Type::I32)];
            let scaled = machine(builder, row, wide, &operands);
            builder.cast(Op::FPTrunc, scaled, ty)
        }
        // The instructions order zeros, and pass over a NaN once it is quiet.
        ("minimumnum" | "maximumnum", Type::HALF | Type::FLOAT | Type::DOUBLE, &[second])
            if builder.ty(second) == ty =>
        {
            let [least, greatest] = match ty {
                Type::HALF => [V_MINNUM_F16, V_MAXNUM_F16],
                Type::FLOAT => [V_MINNUM_F32, V_MAXNUM_F32],
                _ => [V_MINNUM_F64, V_MAXNUM_F64],
            };
            let quiet = [first, second].map(|operand| machine(builder, greatest, ty, &[operand, operand]));
            machine(builder, if stem == "minimumnum" { least } else { greatest }, ty, &quiet)
        }
        _ => return None,
    })
}

/// The first number of each pair where `value` is below `limit`, and else the second.
fn if_below(builder: &mut Builder, value: Value, limit: f32, choices: [[f32; 2]; 2]) -> [Value; 2] {
    let limit = float(builder, limit);
    let is_below = builder.fcmp(FloatPredicate::Olt, value, limit);
    choices.map(|pair| {
        let [below, otherwise] = pair.map(|number| float(builder, number));
        builder.select(is_below, below, otherwise)
    })
}
