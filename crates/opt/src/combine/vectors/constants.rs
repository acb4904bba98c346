//! Vector constants with `poison` or `undef` lanes.

use crate::combine::Walk;
use lemmac_ir::{Function, Op, Value};

fn is_unspecified(function: &Function, element: Value) -> bool {
    matches!(function.op(element), Op::Poison | Op::Undef)
}

impl Walk<'_> {
    /// Completes each operand that is a splat but for unspecified lanes, so that rules and analyses meet only true
    /// splats. Any value refines such a lane, so the instruction is refined for all of its users. Returns poison for a
    /// division that such a lane, or a zero, makes undefined.
    pub(in crate::combine) fn fill_constant_lanes(&mut self, value: Value) -> Option<Value> {
        let (op, function) = (self.function.op(value), &mut *self.function);
        for index in (0..function.operand_count(value)).filter(|_| op.is_lanewise()) {
            let constant = function.operand(value, index);
            if function.op(constant) != Op::Aggregate {
                continue;
            }
            let is_undefined = |lane| is_unspecified(function, lane) || function.is_zero(lane);
            if op.may_trap() && index == 1 && function.operands(constant).any(is_undefined) {
                return Some(function.poison(function.ty(value)));
            }
            let mut defined = function.operands(constant).filter(|&lane| !is_unspecified(function, lane));
            let only = defined.next().filter(|&first| defined.all(|lane| lane == first));
            drop(defined);
            if let Some(only) = only.filter(|&only| matches!(function.op(only), Op::Int | Op::Float)) {
                let splat = function.number(function.ty(constant), &function.bits_of(only));
                function.set_operand(value, index, splat);
                self.state.facts.forget(value);
            }
        }
        None
    }
}
