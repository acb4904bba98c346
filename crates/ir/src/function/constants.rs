//! Constants. Each function has its own, each once, so equal constants are equal values.

use super::Function;
use crate::{ApInt, Block, Flags, GlobalId, Inst, Op, Type, Types, Value, low_mask, sign_extend};
use smallvec::SmallVec;
use std::hash::BuildHasher;

fn split(bits: u64, extra: u32) -> [Value; 3] {
    [Value(bits as u32), Value((bits >> 32) as u32), Value(extra)]
}

impl Function {
    #[inline]
    pub(super) fn simple_constant(&mut self, op: Op, ty: Type, slots: [Value; 3]) -> Value {
        let fresh = Value::new(self.insts.len());
        let value = *self.simple_constants.entry((op, ty, slots)).or_insert(fresh);
        if value == fresh {
            self.push(Inst { slots, ..Inst::new(op, ty) });
        }
        value
    }

    /// Finds the constant with this hash that `is_same`, or makes it.
    fn compound_constant(
        &mut self,
        mut hash: u64,
        is_same: impl Fn(&Self, Value) -> bool,
        make: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        while let Some(&known) = self.compound_constants.get(&hash) {
            if is_same(self, known) {
                return known;
            }
            hash = hash.wrapping_add(1);
        }
        let value = make(self);
        self.compound_constants.insert(hash, value);
        value
    }

    fn byte_constant(&mut self, op: Op, ty: Type, bytes: &[u8]) -> Value {
        self.compound_constant(
            rustc_hash::FxBuildHasher.hash_one((op, ty, bytes)),
            |function, known| (function.op(known), function.ty(known)) == (op, ty) && function.data_of(known) == bytes,
            |function| {
                let slots = [Value::new(function.bytes.len()), Value::new(bytes.len()), Value(0)];
                function.bytes.extend_from_slice(bytes);
                function.push(Inst { slots, ..Inst::new(op, ty) })
            },
        )
    }

    fn operand_constant(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let key = |inst: &Inst| (inst.op, inst.ty, inst.aux, inst.flags, inst.extra());
        self.compound_constant(
            rustc_hash::FxBuildHasher.hash_one((key(&inst), operands)),
            |function, known| key(&function[known]) == key(&inst) && function.raw_operands(known) == operands,
            |function| function.create(inst, operands),
        )
    }

    /// An integer or a splat, from a value that is truncated or zero-extended.
    #[inline]
    pub fn int(&mut self, ty: Type, value: u64) -> Value {
        debug_assert!(ty.is_int());
        if ty.width() > 64 {
            return self.number(ty, &ApInt::new(ty.width(), value.into()));
        }
        self.simple_constant(Op::Int, ty, split(value & low_mask(ty.width()), 0))
    }

    /// An integer or a splat, from a value that is truncated or sign-extended.
    #[inline]
    pub fn signed_int(&mut self, ty: Type, value: i64) -> Value {
        if ty.width() > 64 {
            self.number(ty, &ApInt::from_signed(ty.width(), value.into()))
        } else {
            self.int(ty, value as u64)
        }
    }

    #[inline]
    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::I1, value.into())
    }

    /// An integer or a float with these bits, or its splat.
    #[inline]
    pub fn number(&mut self, ty: Type, bits: &ApInt) -> Value {
        debug_assert_eq!(ty.width(), bits.width());
        let op = if ty.is_int() { Op::Int } else { Op::Float };
        if ty.width() > 64 {
            self.byte_constant(op, ty, &bits.to_bytes())
        } else {
            self.simple_constant(op, ty, split(bits.low_u64(), 0))
        }
    }

    /// Zero, null or `zeroinitializer`.
    pub fn zero(&mut self, ty: Type) -> Value {
        if ty.is_int() || ty.is_float() {
            return self.number(ty, &ApInt::new(ty.width(), 0));
        }
        self.simple_constant(Op::Zero, ty, split(0, 0))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.simple_constant(Op::Undef, ty, split(0, 0))
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.simple_constant(Op::Poison, ty, split(0, 0))
    }

    /// The address `offset` bytes from a global's.
    #[inline]
    pub fn global(&mut self, ty: Type, global: GlobalId, offset: i64) -> Value {
        self.simple_constant(Op::Global, ty, split(offset as u64, global.0))
    }

    /// A block keeps its id while an `indirectbr` leads to it. Any other may go, and then only has to be not null.
    pub fn block_address(&mut self, ty: Type, function: GlobalId, block: Block) -> Value {
        self.simple_constant(Op::BlockAddress, ty, split(block.0.into(), function.0))
    }

    pub fn metadata(&mut self, node: crate::MdId) -> Value {
        self.simple_constant(Op::Metadata, Type::METADATA, split(0, node.0))
    }

    /// See [`Op::Data`].
    pub fn data(&mut self, ty: Type, bytes: &[u8]) -> Value {
        self.byte_constant(Op::Data, ty, bytes)
    }

    /// A struct, array or vector of constants, in its simplest form.
    pub fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        let members: SmallVec<[Value; 16]> = members.iter().map(|&member| self.resolve(member)).collect();
        if members.iter().all(|&member| self.is_zero(member)) {
            return self.zero(ty);
        }
        if members.iter().all(|&member| self.op(member) == Op::Poison) {
            return self.poison(ty);
        }
        if members.iter().all(|&member| self.op(member) == Op::Undef) {
            return self.undef(ty);
        }
        if ty.is_vector()
            && matches!(self.op(members[0]), Op::Int | Op::Float)
            && members.iter().all(|m| *m == members[0])
        {
            return self.number(ty, &self.bits_of(members[0]));
        }
        self.operand_constant(Inst::new(Op::Aggregate, ty), &members)
    }

    /// See [`Op::Expr`].
    pub fn expression(&mut self, op: Op, ty: Type, flags: Flags, extra: u32, operands: &[Value]) -> Value {
        self.operand_constant(Inst::new(Op::Expr, ty).with_aux(op as u8).with_flags(flags).with_extra(extra), operands)
    }

    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        self[value].op.is_constant()
    }

    /// Whether it is a constant with no bit set.
    #[inline]
    pub fn is_zero(&self, value: Value) -> bool {
        match self[value].op {
            Op::Int | Op::Float if self[value].ty.width() <= 64 => self.payload(value) == 0,
            Op::Int | Op::Float | Op::Data => self.data_of(value).iter().all(|&byte| byte == 0),
            op => op == Op::Zero,
        }
    }

    #[inline]
    fn payload(&self, value: Value) -> u64 {
        let slots = self[value].slots;
        u64::from(slots[0].0) | u64::from(slots[1].0) << 32
    }

    /// The unsigned reading of an integer or a splat of at most 64 bits.
    #[inline]
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        (self[value].op == Op::Int && self[value].ty.width() <= 64).then(|| self.payload(value))
    }

    /// The signed reading of an integer or a splat of at most 64 bits.
    #[inline]
    pub fn as_i64(&self, value: Value) -> Option<i64> {
        self.as_u64(value).map(|bits| sign_extend(bits, self[value].ty.width()))
    }

    /// The bits of an [`Op::Int`] or an [`Op::Float`], or of one lane of it.
    #[inline]
    pub fn bits_of(&self, value: Value) -> ApInt {
        let width = self[value].ty.width();
        if width > 64 {
            ApInt::from_bytes(width, self.data_of(value))
        } else {
            ApInt::new(width, self.payload(value).into())
        }
    }

    /// The bytes of an [`Op::Data`].
    pub fn data_of(&self, value: Value) -> &[u8] {
        let slots = self[value].slots;
        &self.bytes[slots[0].index()..][..slots[1].index()]
    }

    /// The global and the offset of an [`Op::Global`].
    #[inline]
    pub fn global_of(&self, value: Value) -> (GlobalId, i64) {
        (GlobalId(self[value].extra()), self.payload(value) as i64)
    }

    pub fn block_address_of(&self, value: Value) -> (GlobalId, Block) {
        (GlobalId(self[value].extra()), Block(self.payload(value) as u32))
    }

    /// A field, element or lane of a constant that is no expression. The index must be in range.
    pub fn constant_member(&mut self, types: &Types, value: Value, index: u64) -> Option<Value> {
        let ty = types.member(self.ty(value), index)?;
        Some(match self.op(value) {
            Op::Int | Op::Float => self.number(ty, &self.bits_of(value)),
            Op::Zero => self.zero(ty),
            Op::Undef => self.undef(ty),
            Op::Poison => self.poison(ty),
            Op::Aggregate => self.operand(value, index as usize),
            Op::Data => {
                let size = ty.width() as usize / 8;
                self.number(ty, &ApInt::from_bytes(ty.width(), &self.data_of(value)[index as usize * size..][..size]))
            }
            _ => return None,
        })
    }

    /// The lanes that a `shufflevector` picks, with `None` for poison.
    pub fn shuffle_mask(&self, shuffle: Value) -> SmallVec<[Option<u32>; 16]> {
        let mask = self.operand(shuffle, 2);
        let lane = |value| self.as_u64(value).map(|index| index as u32);
        match self.op(mask) {
            Op::Aggregate => self.operands(mask).map(lane).collect(),
            _ => SmallVec::from_elem(lane(mask), self.ty(mask).lanes() as usize),
        }
    }

    /// This function's copy of another's constant. The readers bound how deep constants nest.
    pub fn import_constant(&mut self, source: &Function, value: Value) -> Value {
        let value = source.resolve(value);
        let inst = source[value];
        match inst.op {
            Op::Int | Op::Float if inst.ty.width() > 64 => self.byte_constant(inst.op, inst.ty, source.data_of(value)),
            Op::Data => self.data(inst.ty, source.data_of(value)),
            Op::Asm => self.inline_asm(source.asm_of(value).clone()),
            Op::Symbol => self.symbol(inst.ty, source.symbol_of(value)),
            Op::Aggregate | Op::Expr => {
                let operands: SmallVec<[Value; 16]> =
                    source.operands(value).map(|operand| self.import_constant(source, operand)).collect();
                self.operand_constant(inst, &operands)
            }
            _ => self.simple_constant(inst.op, inst.ty, inst.slots),
        }
    }
}
