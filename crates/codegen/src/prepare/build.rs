//! Building blocks that preparation, type legalization and targets share.

use lemmac_ir::{
    Access, Block, Builder, CallSite, Error, Function, Inst, IntPredicate, Module, Op, Type, Value, reduction_step,
    round_up,
};
use smallvec::SmallVec;

pub(crate) type Values = SmallVec<[Value; 4]>;

#[inline]
pub(crate) fn without_pointers(ty: Type) -> Type {
    if ty.is_ptr() { ty.with_element(Type::I64) } else { ty }
}

/// Whether it is a legal integer that no one load or store moves.
#[inline]
pub(crate) fn is_odd_int(ty: Type) -> bool {
    ty.is_scalar_int() && ty.width() < 64 && !matches!(ty.width(), 8 | 16 | 32)
}

/// The error for something that cannot be compiled. A constant or an argument takes the place of a user.
#[cold]
pub(crate) fn refuse(module: &Module, function: &Function, value: Value, what: impl std::fmt::Display) -> Error {
    let mut instructions = function.blocks().flat_map(|block| function.instructions(block));
    let placed = match function[value].block() {
        Block::NONE => instructions.find(|&user| function.operands(user).any(|operand| operand == value)),
        _ => Some(value),
    };
    let global = &module[function.id];
    let offset = placed.and_then(|placed| function.input_offset(placed)).or(global.offset);
    Error::at(offset, format!("{what} is not supported (in function '{}')", global.display_name()))
}

/// Moves `start` and what follows it to a new block, and returns both blocks. The first has no terminator.
pub fn split_before(function: &mut Function, start: Value) -> (Block, Block) {
    let head = function[start].block();
    let tail = function.split_block(start);
    if head == Block::ENTRY {
        // Anywhere else they would be dynamic.
        let is_static =
            |&value: &Value| function.op(value) == Op::Alloca && function.is_constant(function.operand(value, 0));
        for alloca in function.instructions(tail).filter(is_static).collect::<Values>() {
            function.unlink(alloca);
            function.place_at_end(alloca, head);
        }
    }
    (head, tail)
}

/// Some bytes past an address, and how to access them.
#[derive(Clone, Copy)]
pub struct Place {
    address: Value,
    offset: u64,
    /// Of the address alone.
    align: u64,
    access: Access,
}

impl Place {
    pub fn new(address: Value, align: u64, access: Access) -> Self {
        Self { address, offset: 0, align, access }
    }

    /// What a load or a store accesses.
    pub fn of(function: &Function, value: Value) -> Self {
        let inst = &function[value];
        Self::new(function.operand(value, usize::from(inst.op == Op::Store)), inst.align(), inst.access())
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }

    fn inst(self, op: Op, ty: Type) -> Inst {
        Inst::new(op, ty).with_align(self.align | self.offset).with_access(self.access)
    }
}

/// The offsets and types of the accesses that move an integer of at most 64 bits.
fn pieces(ty: Type) -> impl Iterator<Item = (u64, Type)> {
    let bytes = ty.width().div_ceil(8);
    let sizes = [8, 4, 2, 1].into_iter().filter(move |size| bytes & size != 0);
    sizes.map(move |size| (u64::from(bytes & !(2 * size - 1)), Type::int(8 * size)))
}

pub trait Build {
    fn offset(&mut self, address: Value, bytes: u64) -> Value;
    /// A load, or several for an odd integer.
    fn load_from(&mut self, ty: Type, place: Place) -> Value;
    fn store_to(&mut self, value: Value, place: Place);
    /// The address of new room in the frame.
    fn stack_slot(&mut self, bytes: u64, align: u64) -> Value;
    fn call_library(&mut self, name: &'static str, result: Type, arguments: &[Value]) -> Value;
    fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value;
    fn not(&mut self, value: Value) -> Value;
    fn extract_lane(&mut self, vector: Value, lane: u32) -> Value;
    fn insert_lane(&mut self, vector: Value, scalar: Value, lane: u32) -> Value;
    /// A vector made of what `scalar` builds from each lane of the operands. Scalar operands go to every lane.
    fn map_lanes(&mut self, ty: Type, operands: &[Value], scalar: impl FnMut(&mut Self, &[Value]) -> Value) -> Value;
    /// A lane-wise instruction's result, computed a lane at a time.
    fn scalarize(&mut self, value: Value) -> Value;
    /// A reduction's result, computed from the first lane to the last.
    fn reduce_by_lanes(&mut self, reduction: Value) -> Value;
}

impl Build for Builder<'_> {
    fn offset(&mut self, mut address: Value, mut bytes: u64) -> Value {
        if bytes == 0 {
            return address;
        }
        if self.op(address) == Op::Add
            && let Some(known) = self.as_u64(self.operand(address, 1))
        {
            (address, bytes) = (self.operand(address, 0), bytes.wrapping_add(known));
        }
        if bytes == 0 { address } else { self.binary_with(Op::Add, address, bytes as i64) }
    }

    fn load_from(&mut self, ty: Type, place: Place) -> Value {
        if !is_odd_int(ty) {
            let address = self.offset(place.address, place.offset);
            return self.build(place.inst(Op::Load, ty), &[address]);
        }
        let whole = Type::int(ty.width().next_power_of_two().max(8));
        let mut bits = Value::NONE;
        for (offset, piece) in pieces(ty) {
            let loaded = self.load_from(piece, place.plus(offset));
            let loaded = self.cast(Op::ZExt, loaded, whole);
            bits = if offset == 0 {
                loaded
            } else {
                let shifted = self.binary_with(Op::Shl, loaded, 8 * offset as i64);
                self.binary(Op::Or, bits, shifted)
            };
        }
        self.cast(Op::Trunc, bits, ty)
    }

    fn store_to(&mut self, value: Value, place: Place) {
        let ty = self.ty(value);
        if !is_odd_int(ty) {
            let address = self.offset(place.address, place.offset);
            self.build(place.inst(Op::Store, Type::VOID), &[value, address]);
            return;
        }
        let (whole, constant) = (Type::int(ty.width().next_power_of_two().max(8)), self.as_u64(value));
        let bits = if constant.is_some() { value } else { self.cast(Op::ZExt, value, whole) };
        for (offset, piece) in pieces(ty) {
            let stored = if let Some(constant) = constant {
                self.int(piece, constant >> (8 * offset))
            } else {
                let shifted = if offset == 0 { bits } else { self.binary_with(Op::LShr, bits, 8 * offset as i64) };
                self.cast(Op::Trunc, shifted, piece)
            };
            self.store_to(stored, place.plus(offset));
        }
    }

    fn stack_slot(&mut self, bytes: u64, align: u64) -> Value {
        let count = self.int(Type::I64, round_up(bytes, align));
        let inst = Inst::new(Op::Alloca, Type::I64).with_extra(Type::I8.0).with_align(align).with_loc(self.loc);
        let slot = self.create(inst, &[count]);
        self.place_at_start(slot, Block::ENTRY);
        slot
    }

    fn call_library(&mut self, name: &'static str, result: Type, arguments: &[Value]) -> Value {
        let mut operands = Values::from_slice(&[self.symbol(Type::I64, name)]);
        operands.extend_from_slice(arguments);
        let call = self.call_inst(Op::Call, result, CallSite::default());
        self.build(call, &operands)
    }

    fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value {
        let right = self.function.signed_int(self.function.ty(left), right);
        self.icmp(predicate, left, right)
    }

    fn not(&mut self, value: Value) -> Value {
        self.binary_with(Op::Xor, value, -1)
    }

    fn extract_lane(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.int(Type::I64, lane.into());
        self.node(Op::ExtractElement, self.ty(vector).scalar(), &[vector, index])
    }

    fn insert_lane(&mut self, vector: Value, scalar: Value, lane: u32) -> Value {
        let index = self.int(Type::I64, lane.into());
        self.node(Op::InsertElement, self.ty(vector), &[vector, scalar, index])
    }

    fn map_lanes(
        &mut self,
        ty: Type,
        operands: &[Value],
        mut scalar: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let mut vector = self.poison(ty);
        for lane in 0..ty.lanes() {
            let pick = |&operand: &Value| {
                if self.ty(operand).is_vector() { self.extract_lane(operand, lane) } else { operand }
            };
            let lanes: Values = operands.iter().map(pick).collect();
            let result = scalar(self, &lanes);
            vector = self.insert_lane(vector, result, lane);
        }
        vector
    }

    fn scalarize(&mut self, value: Value) -> Value {
        let (mut inst, operands) = (self.function[value], self.operand_list(value));
        let ty = inst.ty;
        inst.ty = ty.scalar();
        self.map_lanes(ty, &operands, |builder, lanes| builder.build(inst, lanes))
    }

    fn reduce_by_lanes(&mut self, reduction: Value) -> Value {
        let step = reduction_step(self.op(reduction)).expect("a reduction");
        let (mut result, vector) = match self.operand_list(reduction)[..] {
            [start, vector] => (start, vector),
            _ => (Value::NONE, self.operand(reduction, 0)),
        };
        for lane in 0..self.ty(vector).lanes() {
            let next = self.extract_lane(vector, lane);
            result = if result.is_none() { next } else { self.binary(step, result, next) };
        }
        result
    }
}
