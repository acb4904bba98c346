//! Rewrites of whole expressions on bits. Each replaces an expression only by one with fewer instructions.

mod formulas;
mod resizing;
mod truth_tables;
mod wiring;

use super::Walk;
use lemmac_ir::{Op, Value};

impl Walk<'_> {
    #[inline]
    pub(super) fn simplify_bitwise(&mut self, value: Value) -> Option<Value> {
        match self.function.op(value) {
            // This is how a byte swap ends.
            Op::Or if !self.state.is_thorough => self.rewire(value),
            Op::Trunc if !self.state.is_thorough => self.rewire(value).or_else(|| self.resize_expression(value)),
            _ if !self.state.is_thorough => None,
            Op::Add | Op::Sub => self.minimize_logic(value),
            Op::And | Op::Or | Op::Xor => self.rewire(value).or_else(|| self.minimize_logic(value)),
            Op::Trunc | Op::ZExt | Op::SExt => self.rewire(value).or_else(|| self.resize_expression(value)),
            Op::Shl | Op::LShr | Op::AShr | Op::FShl | Op::BSwap | Op::BitReverse => self.rewire(value),
            _ => None,
        }
    }
}
