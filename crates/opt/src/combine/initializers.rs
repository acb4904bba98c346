//! Loads from constant globals. The readers bound how deep constants nest.

use lemmac_ir::{ApInt, Function, GlobalId, GlobalKind, Kind, Module, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

/// The initializer of a global that never changes, if `size` bytes at `offset` lie within it.
fn fixed_initializer(module: &Module, id: GlobalId, offset: i64, size: u64) -> Option<Value> {
    let GlobalKind::Variable { initializer, constant: true, externally_initialized: false, .. } = module[id].kind
    else {
        return None;
    };
    let is_within = u64::try_from(offset).ok()?.checked_add(size)? <= module.types.size_of(module[id].value_type);
    (initializer.is_some() && is_within && !module[id].linkage.is_interposable())
        .then(|| module.constants.resolve(initializer))
}

pub(super) fn read_byte(module: &Module, id: GlobalId, offset: i64) -> Option<u8> {
    byte_at(module, fixed_initializer(module, id, offset, 1)?, offset as u64)
}

/// What a load of type `ty` from `address`, an [`Op::Global`], always gives.
pub(super) fn read(module: &Module, function: &mut Function, address: Value, ty: Type) -> Option<Value> {
    let ((id, offset), size) = (function.global_of(address), module.types.store_size(ty));
    let (mut constant, mut offset) = (fixed_initializer(module, id, offset, size)?, offset as u64);
    while module.constants.op(constant) == Op::Aggregate && (offset != 0 || module.constants.ty(constant) != ty) {
        match member_at(module, constant, offset) {
            Some((member, start)) if offset - start + size <= module.types.store_size(module.constants.ty(member)) => {
                (constant, offset) = (member, offset - start);
            }
            _ => break,
        }
    }
    match module.constants.op(constant) {
        Op::Zero => return Some(function.zero(ty)),
        // Code generation would have to take these apart again.
        Op::Expr | Op::Aggregate | Op::Data | Op::BlockAddress if module.constants.ty(constant) == ty => return None,
        _ if offset == 0 && module.constants.ty(constant) == ty => {
            return Some(function.import_constant(&module.constants, constant));
        }
        _ => {}
    }
    if !is_whole_bytes(ty) {
        return None;
    }
    let mut bytes: SmallVec<[u8; 16]> = smallvec![0; size as usize];
    for (byte, at) in bytes.iter_mut().zip(offset..) {
        *byte = byte_at(module, constant, at)?;
    }
    Some(function.number(ty, &ApInt::from_bytes(ty.width(), &bytes)))
}

fn is_whole_bytes(ty: Type) -> bool {
    (ty.is_int() || ty.is_float()) && !ty.is_vector() && ty.width().is_multiple_of(8) && ty != Type::PPC_FP128
}

/// The last member of a struct or an array that starts at or before `offset`, and where it starts.
fn member_at(module: &Module, aggregate: Value, offset: u64) -> Option<(Value, u64)> {
    let (types, ty) = (&module.types, module.constants.ty(aggregate));
    let index = match ty.kind() {
        Kind::Struct => (0..types.member_count(ty)).take_while(|&at| types.member_offset(ty, at) <= offset).last()?,
        Kind::Array => offset.checked_div(types.member_offset(ty, 1)).filter(|&at| at < types.member_count(ty))?,
        _ => return None,
    };
    Some((module.constants.operand(aggregate, index as usize), types.member_offset(ty, index)))
}

/// Padding and `undef` read as zero.
fn byte_at(module: &Module, constant: Value, offset: u64) -> Option<u8> {
    let constants = &module.constants;
    match constants.op(constant) {
        Op::Zero | Op::Undef | Op::Poison => Some(0),
        _ if module.types.layout().big_endian => None,
        Op::Data => Some(constants.data_of(constant).get(offset as usize).copied().unwrap_or(0)),
        Op::Int | Op::Float if is_whole_bytes(constants.ty(constant)) => {
            Some(constants.bits_of(constant).to_bytes().get(offset as usize).copied().unwrap_or(0))
        }
        Op::Aggregate => {
            let (member, start) = member_at(module, constant, offset)?;
            byte_at(module, member, offset - start)
        }
        _ => None,
    }
}
