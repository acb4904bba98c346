//! Calls: those that depend only on their arguments, and the intrinsics that are no opcode.

use super::Walk;
use crate::dead_code::has_effect;
use crate::floats::MathCall;
use crate::queries::all_values;
use lemmac_ir::{Attr, Effects, Function, Module, Op, TailKind, Value};

/// A call does not go by itself with its last use, since only the module knows whether it has an effect.
pub(super) fn remove_unused(module: &Module, function: &mut Function) {
    for value in all_values(function).rev() {
        let inst = &function[value];
        let is_unused = inst.op == Op::Call && inst.uses() == 0 && inst.block().is_some();
        if is_unused && (!has_effect(module, function, value) || MathCall::of(module, function, value).is_some()) {
            function.remove(value);
        }
    }
}

impl Walk<'_> {
    pub(super) fn simplify_call(&mut self, call: Value) -> Option<Value> {
        let module = self.module;
        self.state.accesses.observers += 1;
        if self.function.call_site(call).tail == TailKind::MustTail {
            return None;
        }
        let callee = &module[module.direct_callee(self.function, call)?];
        if let Some(simpler) = self.simplify_library_call(call, callee) {
            return Some(simpler);
        }
        match &*callee.name {
            _ if self.function[call].uses() == 0 => None,
            name if name.starts_with(b"llvm.objectsize.") => self.object_size(call, self.edits_blocks),
            name if name.starts_with(b"llvm.vector.reverse.") => self.reverse_lanes(call),
            name if name.starts_with(b"llvm.vector.extract.") || name.starts_with(b"llvm.vector.insert.") => {
                self.move_subvector(call)
            }
            _ if let Some(math) = self.math_call(call) => {
                self.simplify_math_call(call, math).or_else(|| self.number(call))
            }
            _ if self.state.versions.is_write(call) => None,
            _ => {
                let is_function_of_arguments = module.call_effects(self.function, call) == Effects::NONE
                    && !module.call_has(self.function, call, Attr::Convergent);
                is_function_of_arguments.then(|| self.number(call))?
            }
        }
    }
}
