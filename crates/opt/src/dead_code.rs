//! Removes what no effect depends on. Use counts catch most of it as it arises; this marks from the effects, so it
//! also finds cycles of phis, and it knows which calls can go.

use crate::queries::{all_values, always_continues};
use lemmac_ir::{Function, Module, Op, TailKind, Value};

#[derive(Default)]
pub struct DeadCode {
    is_needed: Vec<bool>,
    pending: Vec<Value>,
}

impl DeadCode {
    pub fn run(&mut self, module: &Module, function: &mut Function) -> bool {
        self.is_needed.clear();
        self.is_needed.resize(function.value_count(), false);
        // Users mostly follow their operands, so a backward sweep leaves little for the stack.
        for value in all_values(function).rev().filter(|&value| function[value].block().is_some()) {
            if !self.is_needed[value.index()] && !has_effect(module, function, value) {
                continue;
            }
            self.is_needed[value.index()] = true;
            let mut next = Some(value);
            while let Some(user) = next {
                for operand in function.operands(user) {
                    if !std::mem::replace(&mut self.is_needed[operand.index()], true) && operand > value {
                        self.pending.push(operand);
                    }
                }
                next = self.pending.pop();
            }
        }
        let mut changed = false;
        for value in all_values(function) {
            if !self.is_needed[value.index()] && function[value].block().is_some() {
                function.remove(value);
                changed = true;
            }
        }
        changed
    }
}

#[inline]
pub fn has_effect(module: &Module, function: &Function, value: Value) -> bool {
    if function.op(value) != Op::Call {
        return !function[value].is_removable();
    }
    let callee = function.operand(value, 0);
    module.call_effects(function, value).writes()
        || !always_continues(module, function, value)
        || function.call_site(value).tail == TailKind::MustTail
        || (function.op(callee) == Op::Asm && function.asm_of(callee).side_effect)
}
