//! Calls: those that depend only on their arguments, and the functions of the C library that have a short meaning.

use super::{Walk, initializers};
use lemmac_ir::{Attr, Effects, Inst, Op, TailKind, Type, Value};

/// The longest constant string that is measured.
const MAX_LENGTH: i64 = 256;

impl Walk<'_> {
    pub(super) fn simplify_call(&mut self, call: Value) -> Option<Value> {
        let module = self.module;
        self.state.accesses.observers += 1;
        if self.function[call].uses() == 0 || self.function.call_site(call).tail == TailKind::MustTail {
            return None;
        }
        let callee = &module[module.direct_callee(self.function, call)?];
        let is_library = || {
            let caller = &module.attributes(self.function.id).function;
            !callee.has_body()
                && !module.call_has(self.function, call, Attr::NoBuiltin)
                && caller.string("no-builtins").is_none()
                && caller.string(&format!("no-builtin-{}", callee.display_name())).is_none()
        };
        match &*callee.name {
            b"strlen" if is_library() => self.string_length(call),
            b"memcmp" | b"bcmp" if is_library() => self.compare_memory(call),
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

    fn string_length(&mut self, call: Value) -> Option<Value> {
        let ([_, string], ty) = (*self.function.raw_operands(call).as_array()?, self.function.ty(call));
        if self.function.op(string) != Op::Global || !ty.is_scalar_int() {
            return None;
        }
        let (global, start) = self.function.global_of(string);
        for length in 0..MAX_LENGTH {
            if initializers::read_byte(self.module, global, start.checked_add(length)?)? == 0 {
                return Some(self.function.signed_int(ty, length));
            }
        }
        None
    }

    /// Memory of a register's size compares as a big-endian number.
    fn compare_memory(&mut self, call: Value) -> Option<Value> {
        let ([_, left, right, length], ty) = (*self.function.raw_operands(call).as_array()?, self.function.ty(call));
        let length = self.function.as_u64(length).filter(|length| matches!(length, 1 | 2 | 4 | 8))?;
        let is_pointer = |value| self.function.ty(value).is_ptr() && !self.function.ty(value).is_vector();
        if !ty.is_scalar_int() || ty == Type::I1 || !is_pointer(left) || !is_pointer(right) {
            return None;
        }
        let word = Type::int(8 * length as u32);
        let needs_swap = length > 1 && !self.module.types.layout().big_endian;
        let numbers = [left, right].map(|address| {
            let number = self.build(call, Inst::new(Op::Load, word), &[address]);
            if needs_swap { self.build(call, Inst::new(Op::BSwap, word), &[number]) } else { number }
        });
        Some(self.build(call, Inst::new(Op::UCmp, ty), &numbers))
    }
}
