//! The instructions that compute addresses and access memory.

use super::{Decoder, wrong_types};
use crate::bitcode::operations::{alignment, flags};
use crate::bitcode::stream::{Fields, invalid, lookup};
use crate::common::{self, unsupported};
use lemmac_ir::{Access, Compound, Inst, Op, Ordering, Result, RmwOp, Type, gep_type, is_sized};

/// Adds an alignment, which writers of these versions always state.
#[inline(always)]
fn aligned(inst: Inst, field: u64) -> Result<Inst> {
    Ok(inst.with_align(alignment(field)?.ok_or_else(|| invalid("a memory operation has no alignment"))?))
}

#[inline(always)]
fn volatility(fields: &mut Fields) -> Result<Access> {
    Ok(Access::PLAIN.with_volatile(fields.next()? != 0))
}

fn ordering(fields: &mut Fields) -> Result<Ordering> {
    lookup(&Ordering::ALL[1..], fields.next()?.wrapping_sub(1), "atomic ordering").copied()
}

impl Decoder<'_> {
    /// Adds an ordering and a scope.
    fn atomic(&self, access: Access, fields: &mut Fields) -> Result<Access> {
        let access = access.with_ordering(ordering(fields)?);
        Ok(access.with_scope(*lookup(&self.tables.sync_scopes, fields.next()?, "sync scope")?))
    }

    /// Completes a load or a store of `stored` through a value of type `address`.
    #[inline(always)]
    fn access(&self, inst: Inst, stored: Type, address: Type, fields: &mut Fields, is_atomic: bool) -> Result<Inst> {
        let is_scalar = stored.is_int() || stored.is_ptr();
        if !address.is_ptr() || address.is_vector() || !(is_scalar || is_sized(&self.module.types, stored)) {
            return Err(wrong_types(inst.op));
        }
        let (inst, access) = (aligned(inst, fields.next()?)?, volatility(fields)?);
        Ok(inst.with_access(if is_atomic { self.atomic(access, fields)? } else { access }))
    }

    #[inline(always)]
    pub(super) fn load(&mut self, fields: &mut Fields, is_atomic: bool) -> Result<()> {
        let (address, ty) = (self.operand(fields)?, self.tables.ty(fields.next()?)?);
        let inst = self.access(Inst::new(Op::Load, ty), ty, self.ty(address), fields, is_atomic)?;
        if is_atomic { self.emit_unchecked(inst, &[address]) } else { self.emit(inst, &[address]) }
    }

    #[inline(always)]
    pub(super) fn store(&mut self, fields: &mut Fields, is_atomic: bool) -> Result<()> {
        let (address, value) = (self.operand(fields)?, self.operand(fields)?);
        let inst =
            self.access(Inst::new(Op::Store, Type::VOID), self.ty(value), self.ty(address), fields, is_atomic)?;
        if is_atomic { self.emit_unchecked(inst, &[value, address]) } else { self.emit(inst, &[value, address]) }
    }

    #[inline(always)]
    pub(super) fn gep(&mut self, fields: &mut Fields) -> Result<()> {
        let (flags, source) = (flags(Op::Gep, fields.next()?), self.tables.ty(fields.next()?)?);
        self.lists.operands.clear();
        while !fields.is_empty() {
            let operand = self.operand(fields)?;
            self.lists.operands.push(operand);
        }
        let ty = gep_type(&self.values.function, &self.module.types, source, &self.lists.operands)?;
        self.emit_gathered(Inst::new(Op::Gep, ty).with_flags(flags).with_extra(source.0))
    }

    #[inline(always)]
    pub(super) fn alloca(&mut self, fields: &mut Fields) -> Result<()> {
        const IN_ALLOCA: u64 = 1 << 5;
        const SWIFT_ERROR: u64 = 1 << 7;
        let (allocated, count_type) = (self.tables.ty(fields.next()?)?, self.tables.ty(fields.next()?)?);
        // Unlike other operands, the count is an absolute number.
        let distance = self.values.count().wrapping_sub(fields.next()? as u32);
        let (count, bits) = (self.operand_of(&mut Fields(&[distance.into()]), count_type)?, fields.next()?);
        if bits & (IN_ALLOCA | SWIFT_ERROR) != 0 {
            return Err(unsupported(if bits & IN_ALLOCA != 0 { "inalloca" } else { "swifterror" }));
        }
        if !count_type.is_scalar_int() || !is_sized(&self.module.types, allocated) {
            return Err(wrong_types(Op::Alloca));
        }
        let ty = common::pointer_type(fields.0.first().copied().unwrap_or(self.tables.alloca_address_space.into()))?;
        let inst = aligned(Inst::new(Op::Alloca, ty).with_extra(allocated.0), bits & 31 | (bits >> 8 & 7) << 5)?;
        self.emit(inst, &[count])
    }

    pub(super) fn cmpxchg(&mut self, fields: &mut Fields) -> Result<()> {
        let (address, expected) = (self.operand(fields)?, self.operand(fields)?);
        let new = self.operand_of(fields, self.ty(expected))?;
        let access = self.atomic(volatility(fields)?, fields)?;
        let access = access.with_failure_ordering(ordering(fields)?).with_weak(fields.next()? != 0);
        // The file's table has the type of every instruction.
        let pair = Compound::Struct { fields: [self.ty(new), Type::I1].into(), packed: false };
        let ty = self.module.types.find(&pair).ok_or_else(|| wrong_types(Op::CmpXchg))?;
        let inst = aligned(Inst::new(Op::CmpXchg, ty).with_access(access), fields.next()?)?;
        self.emit_unchecked(inst, &[address, expected, new])
    }

    pub(super) fn atomic_rmw(&mut self, fields: &mut Fields) -> Result<()> {
        let (address, value) = (self.operand(fields)?, self.operand(fields)?);
        let operation = *lookup(RmwOp::ALL, fields.next()?, "atomicrmw operation")?;
        let access = self.atomic(volatility(fields)?, fields)?.with_rmw_op(operation);
        let inst = aligned(Inst::new(Op::AtomicRmw, self.ty(value)).with_access(access), fields.next()?)?;
        self.emit_unchecked(inst, &[address, value])
    }

    pub(super) fn fence(&mut self, fields: &mut Fields) -> Result<()> {
        self.emit_unchecked(Inst::new(Op::Fence, Type::VOID).with_access(self.atomic(Access::PLAIN, fields)?), &[])
    }
}
