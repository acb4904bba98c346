//! Turns the index paths of `extractvalue` and `insertvalue` into chains of instructions with one index each.

use lemmac_ir::{Builder, Error, Inst, Op, Result, Type, Types, Value};
use smallvec::SmallVec;

fn member_type(types: &Types, ty: Type, index: u32) -> Result<Type> {
    let exists = ty.is_aggregate() && u64::from(index) < types.member_count(ty);
    let member = types.member(ty, index.into()).filter(|_| exists);
    member.ok_or_else(|| Error::new(format!("the index {index} names no member of the {ty}")))
}

fn missing_index() -> Error {
    Error::new("extractvalue and insertvalue need at least one index")
}

/// Returns the last instruction of the chain.
pub fn extract_path(builder: &mut Builder, types: &Types, aggregate: Value, path: &[u32]) -> Result<Value> {
    if path.is_empty() {
        return Err(missing_index());
    }
    path.iter().try_fold(aggregate, |outer, &index| {
        let ty = member_type(types, builder.ty(outer), index)?;
        Ok(builder.build(Inst::new(Op::ExtractValue, ty).with_extra(index), &[outer]))
    })
}

/// Returns the last instruction of the chain.
pub fn insert_path(
    builder: &mut Builder,
    types: &Types,
    aggregate: Value,
    member: Value,
    path: &[u32],
) -> Result<Value> {
    let (&last, leading) = path.split_last().ok_or_else(missing_index)?;
    let mut levels: SmallVec<[Value; 4]> = SmallVec::from_slice(&[aggregate]);
    for &index in leading {
        levels.push(extract_path(builder, types, levels[levels.len() - 1], &[index])?);
    }
    if member_type(types, builder.ty(levels[leading.len()]), last)? != builder.ty(member) {
        return Err(Error::new("the inserted value does not have the member's type"));
    }
    Ok(levels.iter().zip(path).rfold(member, |inner, (&outer, &index)| {
        builder.build(Inst::new(Op::InsertValue, builder.ty(outer)).with_extra(index), &[outer, inner])
    }))
}
