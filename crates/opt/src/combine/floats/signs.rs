//! A negation disappears into a tree of operations that pass it on, if it ends at constants and other negations.

use crate::combine::Walk;
use crate::floats::Math;
use lemmac_ir::{Inst, Op, Value};
use std::ops::Range;

const MAX_DEPTH: u32 = 4;

impl Walk<'_> {
    /// The operands to negate so that the result is negated, if that costs nothing.
    fn carriers_of_sign(&self, value: Value, depth: u32) -> Option<Range<usize>> {
        use Op::*;
        let inst = &self.function[value];
        let are_free = |operands: &Range<usize>| {
            operands
                .clone()
                .all(|index| self.carriers_of_sign(self.function.operand(value, index), depth + 1).is_some())
        };
        let carriers = match inst.op {
            Float | Aggregate | FNeg => return Some(0..0),
            _ if inst.uses() != 1 || depth == MAX_DEPTH => return None,
            FMul | FDiv => return [0..1, 1..2].into_iter().find(are_free),
            FPExt | FPTrunc | FRem | FTrunc | Round | RoundEven => 0..1,
            CopySign => 1..2,
            Select => 1..3,
            MinNum | MaxNum | Minimum | Maximum => 0..2,
            Call if matches!(self.math_call(value)?.kind, Math::Sine | Math::Odd | Math::Scaling) => 1..2,
            _ => return None,
        };
        Some(carriers).filter(are_free)
    }

    pub(super) fn float_negates_freely(&self, value: Value) -> bool {
        self.carriers_of_sign(value, 0).is_some()
    }

    pub(super) fn negate_float(&mut self, anchor: Value, value: Value) -> Value {
        self.negate_float_at(anchor, value, 0)
    }

    fn negate_float_at(&mut self, anchor: Value, value: Value, depth: u32) -> Value {
        let inst = self.function[value];
        let Some(carriers) = self.carriers_of_sign(value, depth).filter(|carriers| !carriers.is_empty()) else {
            return self.build(anchor, Inst::new(Op::FNeg, inst.ty), &[value]);
        };
        let mut operands = self.function.operand_list(value);
        for operand in &mut operands[carriers] {
            *operand = self.negate_float_at(anchor, *operand, depth + 1);
        }
        let opposite = match inst.op {
            Op::MinNum => Op::MaxNum,
            Op::MaxNum => Op::MinNum,
            Op::Minimum => Op::Maximum,
            Op::Maximum => Op::Minimum,
            _ => return self.build_like(anchor, value, &operands),
        };
        self.build(anchor, Inst::new(opposite, inst.ty).with_flags(inst.flags), &operands)
    }

    pub(super) fn sink_float_negation(&mut self, negation: Value) -> Option<Value> {
        let operand = self.function.operand(negation, 0);
        self.carriers_of_sign(operand, 0).filter(|carriers| !carriers.is_empty())?;
        Some(self.negate_float(negation, operand))
    }

    /// Moves the negation of one side of a product or a quotient into the other.
    #[inline]
    pub(super) fn cancel_float_negation(&mut self, root: Value) -> Option<Value> {
        let mut sides = [0, 1].map(|side| self.function.operand(root, side));
        let negated = sides.iter().position(|&side| self.function.op(side) == Op::FNeg)?;
        self.carriers_of_sign(sides[1 - negated], 0).filter(|carriers| !carriers.is_empty())?;
        self.settle_zero(sides[negated]);
        sides[negated] = self.function.operand(sides[negated], 0);
        sides[1 - negated] = self.negate_float(root, sides[1 - negated]);
        Some(self.build_like(root, root, &sides))
    }

    /// For an operation that ignores the sign of this operand.
    pub(super) fn drop_sign_of_operand(&mut self, root: Value, index: usize) -> Option<Value> {
        let mut operands = self.function.operand_list(root);
        if !matches!(self.function.op(operands[index]), Op::FNeg | Op::FAbs | Op::CopySign) {
            return None;
        }
        operands[index] = self.function.operand(operands[index], 0);
        Some(self.build_like(root, root, &operands))
    }
}
