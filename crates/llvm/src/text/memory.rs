//! Instructions that allocate or access memory.

use super::{Parser, Placed};
use crate::common::{alignment, struct_type, sync_scope};
use lemmac_ir::{Access, Inst, Kind, Op, Ordering, Result, RmwOp, Type, Value};

impl Parser<'_> {
    #[inline]
    fn align_value(&mut self) -> Result<u64> {
        let start = self.lexer.start;
        self.lexer.expect_word("align")?;
        self.lexer.unsigned().and_then(alignment).at(start)
    }

    /// `, align N`, or else the type's own alignment. An atomic's is its size.
    #[inline]
    fn access_align(&mut self, ty: Type, access: Access) -> Result<u64> {
        if self.has_more() {
            return self.align_value();
        }
        Ok(match access.ordering() {
            Ordering::NotAtomic => self.module.types.align_of(ty),
            _ => self.module.types.store_size(ty).min(1 << 32).next_power_of_two(),
        })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.lexer.expect_named("an atomic ordering", Ordering::from_name)
    }

    fn scope_and_ordering(&mut self, mut access: Access) -> Result<Access> {
        if self.lexer.eat_word("syncscope") {
            self.lexer.expect(b'(')?;
            access = access.with_scope(sync_scope(&mut self.module, &self.lexer.string()?)?);
            self.lexer.expect(b')')?;
        }
        Ok(access.with_ordering(self.ordering()?))
    }

    #[inline]
    fn volatility(&mut self) -> Access {
        Access::PLAIN.with_volatile(self.lexer.eat_word("volatile"))
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let (is_atomic, mut access) = (self.lexer.eat_word("atomic"), self.volatility());
        let (ty, address) = (self.ty()?, self.next_operand()?);
        if is_atomic {
            access = self.scope_and_ordering(access)?;
        }
        let align = self.access_align(ty, access)?;
        self.emit(Inst::new(Op::Load, ty).with_access(access).with_align(align), &[address])
    }

    pub(super) fn store(&mut self) -> Result<Value> {
        let (is_atomic, mut access) = (self.lexer.eat_word("atomic"), self.volatility());
        let (value, address) = (self.typed_value()?, self.next_operand()?);
        if is_atomic {
            access = self.scope_and_ordering(access)?;
        }
        let align = self.access_align(self.function.ty(value), access)?;
        self.emit(Inst::new(Op::Store, Type::VOID).with_access(access).with_align(align), &[value, address])
    }

    pub(super) fn atomic_rmw(&mut self) -> Result<Value> {
        let access = self.volatility().with_rmw_op(self.lexer.expect_named("an atomic operation", RmwOp::from_name)?);
        let (address, value) = (self.typed_value()?, self.next_operand()?);
        let (access, ty) = (self.scope_and_ordering(access)?, self.function.ty(value));
        let align = self.access_align(ty, access)?;
        self.emit(Inst::new(Op::AtomicRmw, ty).with_access(access).with_align(align), &[address, value])
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        let (is_weak, access) = (self.lexer.eat_word("weak"), self.volatility());
        let operands = [self.typed_value()?, self.next_operand()?, self.next_operand()?];
        let access = self.scope_and_ordering(access)?.with_failure_ordering(self.ordering()?).with_weak(is_weak);
        let ty = self.function.ty(operands[1]);
        let align = self.access_align(ty, access)?;
        let result = struct_type(&mut self.module.types, &[ty, Type::I1], false)?;
        self.emit(Inst::new(Op::CmpXchg, result).with_access(access).with_align(align), &operands)
    }

    pub(super) fn fence(&mut self) -> Result<Value> {
        let access = self.scope_and_ordering(Access::PLAIN)?;
        self.emit(Inst::new(Op::Fence, Type::VOID).with_access(access), &[])
    }

    /// At least the alignment that LLVM prefers for a stack slot in its default layout.
    fn slot_align(&self, mut ty: Type) -> u64 {
        let types = &self.module.types;
        while ty.kind() == Kind::Array {
            ty = types.member(ty, 0).unwrap_or_default();
        }
        let preferred = if ty.is_aggregate() { 8 } else { types.store_size(ty).next_power_of_two().min(8) };
        types.align_of(ty).max(preferred)
    }

    pub(super) fn alloca(&mut self) -> Result<Value> {
        if let b"inalloca" | b"swifterror" = self.lexer.word() {
            return self.refuse(format_args!("an alloca with {}", self.lexer.word_str()));
        }
        let ty = self.ty()?;
        let (mut count, mut align, mut pointer) = (None, None, Type::PTR);
        while self.has_more() {
            if self.lexer.word() == b"align" {
                align = Some(self.align_value()?);
            } else if let Some(stated) = self.address_space()? {
                pointer = stated;
            } else {
                count = Some(self.typed_value()?);
            }
        }
        let count = count.unwrap_or_else(|| self.function.int(Type::I32, 1));
        let align = align.unwrap_or_else(|| self.slot_align(ty));
        self.emit(Inst::new(Op::Alloca, pointer).with_extra(ty.0).with_align(align), &[count])
    }
}
