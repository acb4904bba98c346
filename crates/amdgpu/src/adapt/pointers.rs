//! Makes each pointer into LDS or private memory an `i32` offset, whatever its declared space. Where a generic pointer
//! is needed, the offset goes under the base of that memory's aperture.

use super::inputs::{Input, Inputs};
use super::spaces::{Spaces, address_position, declared_space, inherits};
use super::{all_values, is_placed, place_of_use, refuse};
use crate::frame::Space;
use lemmac_ir::{Builder, Function, Inst, IntPredicate, Kind, Module, Op, Result, Type, Types, Value};

/// What a null generic pointer becomes, since offset zero is in use.
const NOWHERE: i64 = -1;

fn is_short(space: Space) -> bool {
    matches!(space, Space::Local | Space::Private)
}

/// The readers bound how deep types nest.
fn holds_short_pointer(types: &Types, ty: Type) -> bool {
    if !ty.is_aggregate() {
        return ty.is_ptr() && types.bits_of(ty.scalar()) != 64;
    }
    let distinct = if ty.kind() == Kind::Array { 1 } else { types.member_count(ty) };
    (0..distinct).filter_map(|index| types.member(ty, index)).any(|member| holds_short_pointer(types, member))
}

fn widen(builder: &mut Builder, inputs: &mut Inputs, offset: Value, space: Space) -> Value {
    let aperture =
        inputs.get(builder, if space == Space::Local { Input::LocalAperture } else { Input::PrivateAperture });
    let (low, nowhere, null) =
        (builder.cast(Op::ZExt, offset, Type::I64), builder.signed_int(Type::I32, NOWHERE), builder.int(Type::I64, 0));
    let (address, is_null) = (builder.binary(Op::Or, aperture, low), builder.icmp(IntPredicate::Eq, offset, nowhere));
    let bits = builder.select(is_null, null, address);
    builder.cast(Op::IntToPtr, bits, Type::PTR)
}

fn shorten(builder: &mut Builder, pointer: Value) -> Value {
    let (bits, null, nowhere) = (
        builder.cast(Op::PtrToInt, pointer, Type::I64),
        builder.int(Type::I64, 0),
        builder.signed_int(Type::I32, NOWHERE),
    );
    let (is_null, low) = (builder.icmp(IntPredicate::Eq, bits, null), builder.cast(Op::Trunc, bits, Type::I32));
    builder.select(is_null, nowhere, low)
}

pub(super) fn narrow(module: &Module, function: &mut Function, spaces: &Spaces, inputs: &mut Inputs) -> Result<()> {
    let declared: Vec<Type> = all_values(function).map(|value| function.ty(value)).collect();
    let is_refused = |ty: Type| (ty.is_aggregate() || ty.is_vector()) && holds_short_pointer(&module.types, ty);
    let placed = || all_values(function).filter(|&value| is_placed(function, value));
    let has_refused = |user: Value| function.operands(user).chain([user]).any(|value| is_refused(function.ty(value)));
    if declared.iter().any(|&ty| is_refused(ty))
        && let Some(user) = placed().find(|&user| has_refused(user))
    {
        return Err(refuse(module, function, user, "a 32-bit pointer in a vector or an aggregate"));
    }
    let offsets: Vec<bool> =
        all_values(function).zip(&declared).map(|(value, ty)| ty.is_ptr() && is_short(spaces.of(value))).collect();
    let (is_offset, has_offsets) = (|value: Value| offsets.get(value.index()) == Some(&true), offsets.contains(&true));
    let is_affected = |&user: &Value| {
        matches!(function.op(user), Op::LifetimeStart | Op::LifetimeEnd)
            || has_offsets && (is_offset(user) || function.operands(user).any(is_offset))
    };
    let instructions: Vec<Value> = placed().filter(is_affected).collect();
    for value in all_values(function).filter(|&value| is_offset(value)) {
        function[value].ty = Type::I32;
        if matches!(function.op(value), Op::Zero | Op::Undef | Op::Poison) {
            let zero = function.int(Type::I32, 0);
            function.replace(value, zero);
        }
    }
    for &user in &instructions {
        let op = function.op(user);
        for index in 0..function.operand_count(user) {
            let operand = function.operand(user, index);
            let is_handed_on = is_offset(user) && inherits(op, index);
            let is_generic =
                declared.get(operand.index()).is_some_and(|&ty| ty.is_ptr() && declared_space(ty) == Some(Space::Flat));
            let builder = &mut function.before(place_of_use(function, user, index));
            let converted = if address_position(op) == Some(index) && builder.ty(operand) == Type::I32 {
                builder.cast(Op::ZExt, operand, Type::I64)
            } else if is_handed_on && matches!(builder.op(operand), Op::Undef | Op::Poison) {
                builder.poison(Type::I32)
            } else if is_handed_on && builder.ty(operand).is_ptr() {
                shorten(builder, operand)
            } else if is_generic
                && is_offset(operand)
                && !is_handed_on
                && !matches!(op, Op::LifetimeStart | Op::LifetimeEnd)
            {
                widen(builder, inputs, operand, spaces.of(operand))
            } else {
                continue;
            };
            function.set_operand(user, index, converted);
        }
    }
    for value in instructions {
        if function.is_live(value) && function.operands(value).next().is_some() {
            compute_in_integers(function, value, is_offset(value));
        }
    }
    Ok(())
}

fn compute_in_integers(function: &mut Function, value: Value, is_offset: bool) {
    let (inst, first) = (function[value], function.operand(value, 0));
    let builder = &mut function.before(value);
    let result = match inst.op {
        Op::LifetimeStart | Op::LifetimeEnd => return function.remove(value),
        Op::PtrToInt | Op::PtrToAddr if builder.ty(first) == Type::I32 => builder.resize(Op::ZExt, first, inst.ty),
        _ if !is_offset => return,
        Op::AddrSpaceCast | Op::BitCast | Op::IntToPtr => builder.resize(Op::ZExt, first, Type::I32),
        Op::PtrMask => builder.binary(Op::And, first, builder.operand(value, 1)),
        Op::PtrAdd => {
            let (index, stride) = (builder.operand(value, 1), inst.extra());
            let distance = match builder.as_i64(index) {
                Some(steps) => builder.signed_int(Type::I32, steps.wrapping_mul(stride.into())),
                None => {
                    let steps = builder.resize(Op::SExt, index, Type::I32);
                    let (op, factor) =
                        if stride.is_power_of_two() { (Op::Shl, stride.ilog2()) } else { (Op::Mul, stride) };
                    if stride == 1 { steps } else { builder.binary_with(op, steps, factor.into()) }
                }
            };
            return function.rewrite(value, Inst::new(Op::Add, Type::I32), &[first, distance]);
        }
        _ => return,
    };
    function.replace(value, result);
}
