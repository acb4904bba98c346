//! Does in a narrow format what was done in a wide one on narrow operands, and then truncated.
//!
//! Some operations give a result that the operands' format holds. A sum, a product, a quotient or a root is rounded
//! twice, which equals rounding once if the wide precision is at least twice the narrow one plus two.

use crate::combine::Walk;
use lemmac_ir::{Flags, FloatFormat, Inst, Op, Type, Value, fold};

impl Walk<'_> {
    pub(super) fn narrow_float_operation(&mut self, truncation: Value) -> Option<Value> {
        use Op::*;
        let (ty, operation) = (self.function.ty(truncation), self.function.operand(truncation, 0));
        let inst = self.function[operation];
        let (narrow, wide) = (FloatFormat::of(ty)?, FloatFormat::of(inst.ty)?);
        let rounds_alike = match inst.op {
            FAdd | FSub | FMul | FDiv | Sqrt => wide.precision >= 2 * narrow.precision + 2,
            FNeg | FAbs | CopySign | FRem | MinNum | MaxNum | Minimum | Maximum => true,
            op => op.rounds_to_integer(),
        };
        if !rounds_alike || inst.uses() != 1 || !self.keeps_subnormals(truncation) || !self.keeps_subnormals(operation)
        {
            return None;
        }
        let mut operands = self.function.operand_list(operation);
        let share = |operand| operands.iter().filter(|&&other| other == operand).count() as u32;
        if !operands.iter().all(|&operand| self.narrows_freely(operand, share(operand), ty, narrow)) {
            return None;
        }
        for operand in &mut operands {
            *operand = self.build(truncation, Inst::new(FPTrunc, ty), &[*operand]);
        }
        // The narrow result may overflow where the wide one did not.
        let flags = inst.flags.without(Flags::NINF.without(self.function[truncation].flags));
        Some(self.build(truncation, Inst::new(inst.op, ty).with_flags(flags), &operands))
    }

    /// Whether the narrow type holds the value, and has it without one more instruction once `uses` uses are gone.
    fn narrows_freely(&mut self, value: Value, uses: u32, ty: Type, format: FloatFormat) -> bool {
        let (inst, types) = (self.function[value], &self.module.types);
        match inst.op {
            Op::FPExt => {
                let source = self.function.ty(self.function.operand(value, 0));
                source == ty
                    || inst.uses() == uses && FloatFormat::of(source).is_some_and(|source| format.includes(source))
            }
            Op::SIToFP | Op::UIToFP => inst.uses() == uses && self.converts_exactly(value, format),
            _ => fold(self.function, types, Inst::new(Op::FPTrunc, ty), &[value]).is_some_and(|narrow| {
                fold(self.function, types, Inst::new(Op::FPExt, inst.ty), &[narrow]) == Some(value)
            }),
        }
    }
}
