//! Calls: those that depend only on their arguments, and the intrinsics that are no opcode.

use super::Walk;
use lemmac_ir::{Attr, Effects, TailKind, Value};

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
            _ if self.state.versions.is_write(call) => None,
            _ => {
                let is_function_of_arguments = module.call_effects(self.function, call) == Effects::NONE
                    && !module.call_has(self.function, call, Attr::Convergent);
                is_function_of_arguments.then(|| self.number(call))?
            }
        }
    }
}
