//! A cursor for building instructions at one place.

use super::Function;
use crate::{Block, FloatPredicate, Inst, IntPredicate, Loc, Op, Type, Value};

/// Builds plain instructions with no flags, and folds nothing. It dereferences to its function.
pub struct Builder<'a> {
    pub function: &'a mut Function,
    block: Block,
    /// `NONE` for the end of the block.
    anchor: Value,
    pub loc: Loc,
}

impl Function {
    /// Builds before `anchor`, with its location.
    #[inline]
    pub fn before(&mut self, anchor: Value) -> Builder<'_> {
        Builder { block: self[anchor].block, anchor, loc: self[anchor].loc, function: self }
    }

    #[inline]
    pub fn at_end(&mut self, block: Block, loc: Loc) -> Builder<'_> {
        Builder { block, anchor: Value::NONE, loc, function: self }
    }
}

impl std::ops::Deref for Builder<'_> {
    type Target = Function;
    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl std::ops::DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl Builder<'_> {
    #[inline]
    pub fn build(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let value = self.function.create(inst.with_loc(self.loc), operands);
        match self.anchor {
            Value::NONE => self.function.place_at_end(value, self.block),
            anchor => self.function.place_before(value, anchor),
        }
        value
    }

    pub fn node(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.build(Inst::new(op, ty), operands)
    }

    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.node(op, self.ty(left), &[left, right])
    }

    /// A binary operation with a constant, which is sign-extended to the type.
    pub fn binary_with(&mut self, op: Op, left: Value, right: i64) -> Value {
        let right = self.function.signed_int(self.function.ty(left), right);
        self.binary(op, left, right)
    }

    /// A cast, or the value itself if it has the type already.
    pub fn cast(&mut self, op: Op, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.node(op, ty, &[value]) }
    }

    /// Truncates an integer, or extends it with `extension`.
    pub fn resize(&mut self, extension: Op, value: Value, ty: Type) -> Value {
        self.cast(if self.ty(value).width() > ty.width() { Op::Trunc } else { extension }, value, ty)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.build(Inst::new(Op::ICmp, self.ty(left).with_element(Type::I1)).with_aux(predicate as u8), &[left, right])
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.build(Inst::new(Op::FCmp, self.ty(left).with_element(Type::I1)).with_aux(predicate as u8), &[left, right])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.node(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn load(&mut self, ty: Type, address: Value, align: u64) -> Value {
        self.build(Inst::new(Op::Load, ty).with_align(align), &[address])
    }

    pub fn store(&mut self, value: Value, address: Value, align: u64) -> Value {
        self.build(Inst::new(Op::Store, Type::VOID).with_align(align), &[value, address])
    }

    /// Ends the block with a branch. The caller fills the phis of `to`.
    pub fn jump(&mut self, to: Block) {
        self.node(Op::Br, Type::VOID, &[]);
        self.function.add_edge(self.block, to);
    }

    /// Ends the block with a conditional branch. The caller fills the phis of both targets.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.node(Op::CondBr, Type::VOID, &[condition]);
        self.function.add_edge(self.block, if_true);
        self.function.add_edge(self.block, if_false);
    }
}
