//! Integer arithmetic that spans trees of any shape, which rules cannot name.

mod flags;
mod logarithms;
mod negation;
mod overflow;
mod sums;

use super::Walk;
use lemmac_ir::{Flags, Inst, Op, Value};

impl Walk<'_> {
    /// For an instruction that no rule has matched.
    #[inline]
    pub(super) fn simplify_arithmetic(&mut self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        match inst.op {
            Op::Add | Op::Sub => self.rebuild_sum(value).or_else(|| self.sink_negation(value)),
            Op::Mul => {
                self.rebuild_sum(value).or_else(|| self.sink_negation(value)).or_else(|| self.shift_by_logarithm(value))
            }
            Op::Shl => self.rebuild_sum(value),
            Op::Or if inst.flags.has(Flags::DISJOINT) => self.rebuild_sum(value),
            Op::UDiv => self.shift_by_logarithm(value),
            _ if inst.ty.is_aggregate() => self.decide_overflow(value),
            _ => None,
        }
    }

    /// Builds a binary operation with no flags.
    fn build_plain(&mut self, anchor: Value, op: Op, left: Value, right: Value) -> Value {
        let operands = [left, right].map(|operand| self.function.resolve(operand));
        self.build(anchor, Inst::new(op, self.function.ty(operands[0])), &operands)
    }
}
