//! `freeze` goes where nothing can be poison, and otherwise moves towards the one operand that can be.

use super::Walk;
use crate::facts::can_make_poison;
use lemmac_ir::{Attr, Flags, Inst, Op, Value};

impl Walk<'_> {
    pub(super) fn simplify_freeze(&mut self, freeze: Value) -> Option<Value> {
        let source = self.function.operand(freeze, 0);
        if self.is_defined(source) {
            return Some(source);
        }
        let inst = self.function[source];
        if !inst.op.is_pure() || inst.uses() != 1 || inst.block() != self.function[freeze].block() {
            return None;
        }
        self.function[source].flags = Flags::NONE;
        let has_other_poison = can_make_poison(self.function, source);
        self.function[source].flags = inst.flags;
        if has_other_poison {
            return None;
        }
        let mut operands = self.function.operand_list(source);
        let mut doubtful = operands.clone();
        doubtful.retain(|operand| !self.is_defined(*operand));
        doubtful.dedup();
        match *doubtful {
            [] => {}
            [only] => {
                let frozen = self.build(freeze, Inst::new(Op::Freeze, self.function.ty(only)), &[only]);
                operands.iter_mut().filter(|operand| **operand == only).for_each(|operand| *operand = frozen);
            }
            _ => return None,
        }
        Some(self.build(freeze, inst.with_flags(Flags::NONE), &operands))
    }

    fn is_defined(&mut self, value: Value) -> bool {
        let is_promised = self.function.op(value).is_call()
            && self.module.call_attributes(self.function, value).iter().any(|list| list.result.has(Attr::NoUndef));
        is_promised || self.state.facts.is_never_poison(self.function, value)
    }
}
