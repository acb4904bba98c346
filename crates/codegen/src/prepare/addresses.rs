//! Pointer arithmetic as integer arithmetic: `add base, (shl index, C)`, with any constant offset outermost.

use lemmac_ir::{Builder, Function, Inst, Kind, Op, Type, Types, Value};

pub(super) fn lower_gep(types: &Types, function: &mut Function, gep: Value) {
    let inst = function[gep];
    let mut builder = function.before(gep);
    let base = builder.operand(gep, 0);
    let mut address = broadcast(&mut builder, base, inst.ty);
    // The last step waits, so that it can take the instruction's own record.
    let mut step = Value::NONE;
    let (mut ty, mut offset) = (inst.extra_type(), 0u64);
    for position in 1..builder.operand_count(gep) {
        let index = builder.operand(gep, position);
        let constant = builder.as_i64(index);
        if position > 1 && ty.kind() == Kind::Struct {
            let field = constant.expect("a field's index is constant") as u64;
            offset = offset.wrapping_add(types.member_offset(ty, field));
            ty = types.member(ty, field).expect("the field exists");
            continue;
        }
        if position > 1 {
            ty = types.member(ty, 0).expect("only arrays and vectors are indexed");
        }
        let stride = types.size_of(ty);
        if let Some(constant) = constant {
            offset = offset.wrapping_add(stride.wrapping_mul(constant as u64));
        } else if stride != 0 {
            if step.is_some() {
                address = builder.binary(Op::Add, address, step);
            }
            step = scale(&mut builder, index, stride, inst.ty);
        }
    }
    if offset != 0 {
        if step.is_some() {
            address = builder.binary(Op::Add, address, step);
        }
        step = builder.int(inst.ty, offset);
    }
    finish(function, gep, address, step);
}

pub(super) fn lower_ptradd(function: &mut Function, value: Value) {
    let (ty, stride) = (function.ty(value), u64::from(function[value].extra()));
    let (base, index) = (function.operand(value, 0), function.operand(value, 1));
    let step = match function.as_i64(index) {
        Some(0) => Value::NONE,
        Some(constant) if stride != 1 => function.int(ty, stride.wrapping_mul(constant as u64)),
        _ => scale(&mut function.before(value), index, stride, ty),
    };
    let base = broadcast(&mut function.before(value), base, ty);
    finish(function, value, base, step);
}

/// Makes `value` the sum of `address` and `step`, if there is one.
fn finish(function: &mut Function, value: Value, address: Value, step: Value) {
    if step.is_none() {
        return function.replace(value, address);
    }
    let ty = function.ty(value);
    match (function.as_u64(address), function.as_u64(step)) {
        (Some(left), Some(right)) => {
            let sum = function.int(ty, left.wrapping_add(right));
            function.replace(value, sum);
        }
        (Some(0), None) => function.replace(value, step),
        (Some(_), None) => function.rewrite(value, Inst::new(Op::Add, ty), &[step, address]),
        (None, _) => function.rewrite(value, Inst::new(Op::Add, ty), &[address, step]),
    }
}

fn scale(builder: &mut Builder, index: Value, stride: u64, ty: Type) -> Value {
    let index = builder.resize(Op::SExt, index, builder.ty(index).with_element(Type::I64));
    let scaled = match stride {
        1 => index,
        _ if stride.is_power_of_two() => builder.binary_with(Op::Shl, index, stride.ilog2().into()),
        _ => builder.binary_with(Op::Mul, index, stride as i64),
    };
    broadcast(builder, scaled, ty)
}

#[inline]
fn broadcast(builder: &mut Builder, value: Value, ty: Type) -> Value {
    if ty.is_vector() { builder.cast(Op::Splat, value, ty) } else { value }
}

/// Lowers a cast to or from a pointer, or a `ptrmask`.
pub(super) fn lower_conversion(function: &mut Function, value: Value) {
    let (ty, operand) = (function.ty(value), function.operand(value, 0));
    let mut builder = function.before(value);
    let result = if builder.op(value) == Op::PtrMask {
        let mask = builder.operand(value, 1);
        let mask = builder.resize(Op::ZExt, mask, ty);
        builder.binary(Op::And, operand, mask)
    } else if let Some(constant) = builder.as_u64(operand) {
        builder.int(ty, constant)
    } else {
        builder.resize(Op::ZExt, operand, ty)
    };
    function.replace(value, result);
}
