//! Gives each constant its one form.

use lemmac_ir::{Error, Flags, Function, Kind, Op, Result, Type, Types, Value, fits_signature, gep_type, sign_extend};
use smallvec::SmallVec;

/// Whether an array of numbers of this type is an [`Op::Data`].
pub fn is_data_element(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::HALF | Type::FLOAT | Type::DOUBLE)
}

/// An array from the little-endian bytes of its elements, for which [`is_data_element`] holds.
pub fn data_constant(function: &mut Function, ty: Type, bytes: &[u8]) -> Value {
    if bytes.iter().all(|&byte| byte == 0) { function.zero(ty) } else { function.data(ty, bytes) }
}

/// A struct, an array or a vector. It checks the members' number and types.
pub fn aggregate_constant(function: &mut Function, types: &Types, ty: Type, members: &[Value]) -> Result<Value> {
    let count = types.member_count(ty);
    if !(ty.is_aggregate() || ty.is_vector()) || count != members.len() as u64 {
        return Err(Error::new(format!("the constant has {} members, but its type has {count}", members.len())));
    }
    for (index, &member) in members.iter().enumerate() {
        if types.member(ty, index as u64) != Some(function.ty(member)) || !function.is_constant(member) {
            return Err(Error::new(format!("member {index} of the constant has the wrong type")));
        }
    }
    let is_number = |&member: &Value| matches!(function.op(member), Op::Int | Op::Float);
    if ty.kind() == Kind::Array && types.member(ty, 0).is_some_and(is_data_element) && members.iter().all(is_number) {
        let bytes: Vec<u8> = members.iter().flat_map(|&member| function.bits_of(member).to_bytes()).collect();
        return Ok(data_constant(function, ty, &bytes));
    }
    Ok(function.aggregate(ty, members))
}

/// A constant `getelementptr`; the operands are the base and the indices. It checks their types.
pub fn gep_constant(
    function: &mut Function,
    types: &Types,
    source: Type,
    flags: Flags,
    operands: &[Value],
) -> Result<Value> {
    let ty = gep_type(function, types, source, operands)?;
    if function.op(operands[0]) == Op::Global
        && let Some(offset) = function.constant_offset(types, source, &operands[1..])
        && let index_bits @ ..=64 = types.index_type(ty).width()
    {
        let (global, base) = function.global_of(operands[0]);
        return Ok(function.global(ty, global, sign_extend(base.wrapping_add(offset) as u64, index_bits)));
    }
    Ok(function.expression(Op::Gep, ty, flags, source.0, operands))
}

/// Any other constant expression; `extra` is a compare's predicate, or zero. It checks the operands' types.
pub fn expression_constant(
    function: &mut Function,
    types: &Types,
    op: Op,
    ty: Type,
    flags: Flags,
    extra: u32,
    operands: &[Value],
) -> Result<Value> {
    let operand_types: SmallVec<[Type; 3]> = operands.iter().map(|&operand| function.ty(operand)).collect();
    if !op.is_pure() || !fits_signature(types, op, ty, &operand_types) {
        return Err(Error::new(format!("invalid types in a constant '{}'", op.name())));
    }
    if op == Op::BitCast && operand_types[0] == ty {
        return Ok(operands[0]);
    }
    Ok(function.expression(op, ty, flags, extra, operands))
}
