//! Vector constants with `poison` or `undef` lanes.

use crate::combine::Walk;
use lemmac_ir::{Function, Op, Value, overflow_check};

fn is_unspecified(function: &Function, element: Value) -> bool {
    matches!(function.op(element), Op::Poison | Op::Undef)
}

impl Walk<'_> {
    /// Completes each operand that is a splat but for unspecified lanes, so that rules and analyses meet only true
    /// splats, and the `undef` lanes of any other. Any number refines such a lane, so the instruction is refined for
    /// all of its users. Returns poison for a division that such a lane, or a zero, makes undefined.
    pub(in crate::combine) fn fill_constant_lanes(&mut self, value: Value) -> Option<Value> {
        let (op, function) = (self.function.op(value), &mut *self.function);
        for index in (0..function.operand_count(value)).filter(|_| op.is_lanewise() || overflow_check(op).is_some()) {
            let constant = function.operand(value, index);
            if function.op(constant) != Op::Aggregate {
                continue;
            }
            let is_undefined = |lane| is_unspecified(function, lane) || function.is_zero(lane);
            if op.may_trap() && index == 1 && function.operands(constant).any(is_undefined) {
                return Some(function.poison(function.ty(value)));
            }
            let mut defined = function.operands(constant).filter(|&lane| !is_unspecified(function, lane));
            let Some(first) = defined.next().filter(|&first| matches!(function.op(first), Op::Int | Op::Float)) else {
                continue;
            };
            let is_splat = defined.all(|lane| lane == first);
            drop(defined);
            let is_open = |lane| function.op(lane) == Op::Undef || is_splat && function.op(lane) == Op::Poison;
            if function.operands(constant).any(is_open) {
                let lanes: Vec<_> =
                    function.operands(constant).map(|lane| if is_open(lane) { first } else { lane }).collect();
                let filled = function.aggregate(function.ty(constant), &lanes);
                function.set_operand(value, index, filled);
                self.state.facts.forget(value);
            }
        }
        None
    }
}
