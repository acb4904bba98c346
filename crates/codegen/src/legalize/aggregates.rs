//! Structs and arrays as their leaves, in the order of memory.

use super::pass::{Outcome, Pass};
use super::{PartTypes, simplify};
use crate::prepare::build::{Build, Place, Values, without_pointers};
use crate::prepare::lower_constant;
use lemmac_ir::{IntPredicate, Kind, Op, Result, Type, Types, Value, overflow_check};

/// Calls `visit` with each leaf's type and offset. The readers bound how deep types nest.
pub(super) fn for_each_leaf(types: &Types, ty: Type, offset: u64, visit: &mut impl FnMut(Type, u64)) {
    if !ty.is_aggregate() {
        if ty != Type::VOID {
            visit(without_pointers(ty), offset);
        }
    } else if types.store_size(ty) != 0 {
        for index in 0..types.member_count(ty) {
            for_each_leaf(types, member(types, ty, index), offset + types.member_offset(ty, index), visit);
        }
    }
}

fn member(types: &Types, ty: Type, index: u64) -> Type {
    types.member(ty, index).expect("the member exists")
}

pub(super) fn leaf_types(types: &Types, ty: Type) -> PartTypes {
    let mut leaves = PartTypes::new();
    for_each_leaf(types, ty, 0, &mut |leaf, _| leaves.push(leaf));
    leaves
}

/// Where a member's leaves are among its aggregate's.
fn leaf_range(types: &Types, ty: Type, index: u32) -> std::ops::Range<usize> {
    let count = |index: u32| leaf_types(types, member(types, ty, index.into())).len();
    let length = count(index);
    let start = if ty.kind() == Kind::Array { length * index as usize } else { (0..index).map(count).sum() };
    start..start + length
}

impl Pass<'_> {
    pub(super) fn constant_leaves(&mut self, constant: Value) -> Values {
        let (types, ty) = (&self.module.types, self.ty(constant));
        if !ty.is_aggregate() {
            return Values::from_slice(&[lower_constant(self.module, self.function, constant)]);
        }
        let count = if types.store_size(ty) == 0 { 0 } else { types.member_count(ty) };
        let leaves = |index| {
            let member = self.function.constant_member(types, constant, index).expect("no expression is left");
            self.constant_leaves(member)
        };
        (0..count).flat_map(leaves).collect()
    }

    pub(super) fn split_aggregate(&mut self, value: Value) -> Result<Outcome> {
        let (types, mut inst) = (&self.module.types, self.function[value]);
        let operands = self.function.operand_list(value);
        let mut leaves = Values::new();
        match inst.op {
            Op::Select | Op::Freeze => return Ok(self.for_each_part(value)),
            Op::ExtractValue => {
                let range = leaf_range(types, self.ty(operands[0]), inst.extra());
                leaves.extend_from_slice(&self.parts(operands[0])[range]);
            }
            Op::InsertValue => {
                leaves = self.parts(operands[0]);
                leaves[leaf_range(types, inst.ty, inst.extra())].copy_from_slice(&self.parts(operands[1]));
            }
            Op::Load => {
                let (place, mut builder) = (Place::of(self.function, value), self.builder());
                for_each_leaf(types, inst.ty, 0, &mut |ty, offset| {
                    leaves.push(builder.load_from(ty, place.plus(offset)))
                });
            }
            Op::Store => {
                let (place, mut stored) = (Place::of(self.function, value), self.parts(operands[0]).into_iter());
                for_each_leaf(types, self.ty(operands[0]), 0, &mut |_, offset| {
                    let leaf = stored.next().expect("a part for each leaf");
                    self.builder().store_to(leaf, place.plus(offset));
                });
            }
            Op::CmpXchg => {
                inst.ty = self.ty(operands[1]);
                let old = self.builder().build(inst.with_access(inst.access().with_weak(false)), &operands);
                leaves.extend([old, self.icmp(IntPredicate::Eq, old, operands[1])]);
            }
            op if overflow_check(op).is_some() => {
                let both = simplify::with_overflow(&mut self.builder(), op, operands[0], operands[1]);
                leaves.extend(both.ok_or_else(|| self.refuse_operation(value, self.ty(operands[0])))?);
            }
            op => return Err(self.refuse(value, format_args!("'{}' of a struct or an array", op.name()))),
        }
        Ok(Outcome::Parts(leaves))
    }
}
