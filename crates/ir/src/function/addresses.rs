//! Turns `getelementptr` into byte arithmetic, which is all that the optimizer and code generation look at.

use super::Function;
use crate::{Flags, Inst, Kind, Op, Type, Types, Value, sign_extend};
use smallvec::SmallVec;

impl Function {
    /// The byte offset of constant indices into `source`, if they are all scalar constants.
    pub fn constant_offset(&self, types: &Types, source: Type, indices: &[Value]) -> Option<i64> {
        let (mut ty, mut offset) = (source, 0u64);
        for (position, &index) in indices.iter().enumerate() {
            let number = self.as_i64(index).filter(|_| !self.ty(index).is_vector())? as u64;
            if position == 0 {
                offset = types.size_of(source).wrapping_mul(number);
            } else {
                let member = types.member(ty, number)?;
                offset = offset.wrapping_add(types.member_offset(ty, number));
                ty = member;
            }
        }
        Some(offset as i64)
    }

    /// Replaces every [`Op::Gep`] by [`Op::PtrAdd`]s.
    pub fn flatten_addresses(&mut self, types: &Types) {
        for value in (0..self.value_count()).map(Value::new) {
            if self[value].op == Op::Gep {
                self.flatten_address(types, value);
            }
        }
    }

    /// Replaces one [`Op::Gep`]. The steps keep their order, so each keeps the flags.
    pub fn flatten_address(&mut self, types: &Types, gep: Value) {
        let inst = self[gep];
        let index_type = types.index_type(inst.ty);
        let mut steps: SmallVec<[(Value, u32); 4]> = SmallVec::new();
        let (mut ty, mut offset, mut flags) = (inst.extra_type(), 0i64, inst.flags);
        for position in 1..self.operand_count(gep) {
            let index = self.operand(gep, position);
            let constant = self.as_i64(index);
            let distance = if position > 1 && ty.kind() == Kind::Struct {
                let (outer, field) = (ty, constant.expect("a field's index is constant") as u64);
                ty = types.member(outer, field).expect("the field exists");
                types.member_offset(outer, field) as i64
            } else {
                if position > 1 {
                    ty = types.member(ty, 0).expect("only arrays and vectors are indexed");
                }
                let stride = types.size_of(ty);
                let Some(constant) = constant else {
                    if offset != 0 {
                        steps.push((self.signed_int(index_type, std::mem::take(&mut offset)), 1));
                    }
                    if stride != 0 {
                        steps.push(self.scaled_index(gep, index, stride, index_type));
                    }
                    continue;
                };
                constant.wrapping_mul(stride as i64)
            };
            let sum = offset.wrapping_add(distance);
            if offset != 0 && (sum ^ offset) & (sum ^ distance) < 0 {
                flags = Flags::NONE;
            }
            offset = sign_extend(sum as u64, index_type.width().min(64));
        }
        if offset != 0 {
            steps.push((self.signed_int(index_type, offset), 1));
        }
        let mut address = self.operand(gep, 0);
        if self.ty(address) != inst.ty {
            address = self.broadcast(gep, address, inst.ty);
        }
        let step = |stride| Inst::new(Op::PtrAdd, inst.ty).with_flags(flags).with_extra(stride);
        let Some((last_index, last_stride)) = steps.pop() else {
            // Only unreachable code can be its own base.
            let address = if address == gep { self.poison(inst.ty) } else { address };
            return self.replace(gep, address);
        };
        for (index, stride) in steps {
            address = self.insert_before(gep, step(stride), &[address, index]);
        }
        self.rewrite(gep, step(last_stride), &[address, last_index]);
    }

    fn scaled_index(&mut self, gep: Value, index: Value, stride: u64, index_type: Type) -> (Value, u32) {
        let own_shape = self.ty(index).with_element(index_type.scalar());
        let mut index = self.before(gep).resize(Op::SExt, index, own_shape);
        if own_shape != index_type {
            index = self.broadcast(gep, index, index_type);
        }
        match u32::try_from(stride) {
            Ok(stride) => (index, stride),
            Err(_) => (self.before(gep).binary_with(Op::Mul, index, stride as i64), 1),
        }
    }

    fn broadcast(&mut self, anchor: Value, scalar: Value, vector: Type) -> Value {
        let (empty, first) = (self.poison(vector), self.int(Type::I64, 0));
        let mask = self.zero(vector.with_element(Type::I32));
        let one_lane = self.before(anchor).node(Op::InsertElement, vector, &[empty, scalar, first]);
        self.before(anchor).node(Op::ShuffleVector, vector, &[one_lane, empty, mask])
    }
}
