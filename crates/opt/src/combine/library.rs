//! The functions of the C library that have a short meaning, at least for constant arguments.

use super::{Walk, initializers};
use lemmac_ir::{Attr, Effects, Global, Inst, Op, Type, Value};

/// The longest constant string that is read.
const MAX_LENGTH: i64 = 256;

#[derive(Clone, Copy)]
enum Routine {
    Length,
    CompareMemory,
    CompareStrings,
    Copy,
    Find { backwards: bool },
    Magnitude,
    Math(Op, Type),
}

fn routine_named(name: &[u8]) -> Option<Routine> {
    let math = |name: &[u8]| match name {
        b"fabs" => Some(Op::FAbs),
        b"copysign" => Some(Op::CopySign),
        b"fmin" => Some(Op::MinNum),
        b"fmax" => Some(Op::MaxNum),
        b"floor" => Some(Op::Floor),
        b"ceil" => Some(Op::Ceil),
        b"trunc" => Some(Op::FTrunc),
        b"rint" => Some(Op::Rint),
        b"nearbyint" => Some(Op::NearbyInt),
        b"round" => Some(Op::Round),
        b"roundeven" => Some(Op::RoundEven),
        b"sqrt" => Some(Op::Sqrt),
        _ => None,
    };
    Some(match name {
        b"strlen" => Routine::Length,
        b"memcmp" | b"bcmp" => Routine::CompareMemory,
        b"strcmp" | b"strncmp" => Routine::CompareStrings,
        b"strcpy" => Routine::Copy,
        b"strchr" | b"strrchr" => Routine::Find { backwards: name == b"strrchr" },
        b"abs" | b"labs" | b"llabs" => Routine::Magnitude,
        [stem @ .., b'f'] => Routine::Math(math(stem)?, Type::FLOAT),
        _ => Routine::Math(math(name)?, Type::DOUBLE),
    })
}

impl Walk<'_> {
    pub(super) fn simplify_library_call(&mut self, call: Value, callee: &Global) -> Option<Value> {
        let (module, routine) = (self.module, routine_named(&callee.name).filter(|_| !callee.has_body())?);
        let caller = &module.attributes(self.function.id).function;
        if module.call_has(self.function, call, Attr::NoBuiltin)
            || caller.has(Attr::StrictFp)
            || caller.string("no-builtins").is_some()
            || caller.string(&format!("no-builtin-{}", callee.display_name())).is_some()
        {
            return None;
        }
        let (operands, ty) = (self.function.operand_list(call), self.function.ty(call));
        let is_pointer = |value| self.function.ty(value) == Type::PTR;
        let is_number = ty.is_scalar_int() && ty.width() >= 16;
        match (routine, &operands[1..]) {
            (Routine::Copy, &[to, from]) if is_pointer(to) && self.function[call].uses() == 0 => {
                let size = self.function.int(Type::I64, self.constant_string(from)?.len() as u64);
                self.function.rewrite(call, Inst::new(Op::MemCpy, Type::VOID), &[to, from, size]);
                self.function.clear_attachments(call);
                None
            }
            _ if self.function[call].uses() == 0 => None,
            (Routine::Length, &[string]) if is_number => {
                Some(self.function.int(ty, self.constant_string(string)?.len() as u64 - 1))
            }
            (Routine::CompareMemory, &[left, right, length]) if is_number && is_pointer(left) && is_pointer(right) => {
                let length = self.function.as_u64(length)?;
                self.compare_memory(call, [left, right], length)
            }
            (Routine::CompareStrings, &[left, right, ref bound @ ..])
                if is_number && is_pointer(left) && is_pointer(right) =>
            {
                let bound = bound.first().map_or(Some(u64::MAX), |&bound| self.function.as_u64(bound))?;
                self.compare_strings(call, [left, right], bound)
            }
            (Routine::Find { backwards }, &[string, wanted]) if ty == Type::PTR && is_pointer(string) => {
                let (wanted, text) = (self.function.as_u64(wanted)? as u8, self.constant_string(string)?);
                let (mut bytes, is_wanted) = (text.iter(), |&byte: &u8| byte == wanted);
                let (global, start) = self.function.global_of(string);
                Some(match if backwards { bytes.rposition(is_wanted) } else { bytes.position(is_wanted) } {
                    Some(position) => self.function.global(ty, global, start + position as i64),
                    None => self.function.zero(ty),
                })
            }
            (Routine::Magnitude, &[number]) if is_number && self.function.ty(number) == ty => {
                let overflow_is_poison = self.function.bool(true);
                Some(self.build(call, Inst::new(Op::Abs, ty), &[number, overflow_is_poison]))
            }
            (Routine::Math(op, format), arguments) => {
                let is_declared_so = op.arity().is_some_and(|arity| arity == arguments.len())
                    && operands[1..].iter().chain([&call]).all(|&value| self.function.ty(value) == format);
                let may_set_errno = op == Op::Sqrt && module.call_effects(self.function, call) != Effects::NONE;
                (is_declared_so && !may_set_errno).then(|| self.build(call, Inst::new(op, ty), arguments))
            }
            _ => None,
        }
    }

    /// Its bytes, with the zero that ends them.
    fn constant_string(&self, address: Value) -> Option<Vec<u8>> {
        let (global, start) = (self.function.op(address) == Op::Global).then(|| self.function.global_of(address))?;
        let mut bytes = Vec::new();
        for index in 0..MAX_LENGTH {
            if *bytes.push_mut(initializers::read_byte(self.module, global, start.checked_add(index)?)?) == 0 {
                return Some(bytes);
            }
        }
        None
    }

    /// Only the first bytes are sure to exist.
    fn compare_strings(&mut self, call: Value, strings: [Value; 2], bound: u64) -> Option<Value> {
        let texts = strings.map(|string| self.constant_string(string));
        if let [Some(left), Some(right)] = &texts {
            let order = left.iter().take(bound as usize).cmp(right.iter().take(bound as usize));
            return Some(self.function.signed_int(self.function.ty(call), order as i64));
        }
        let length = texts.iter().flatten().map(|text| text.len() as u64).fold(bound, u64::min);
        (length <= 1).then(|| self.compare_memory(call, strings, length))?
    }

    /// Short memory compares as a big-endian number.
    fn compare_memory(&mut self, call: Value, addresses: [Value; 2], length: u64) -> Option<Value> {
        let ty = self.function.ty(call);
        if length == 0 || addresses[0] == addresses[1] {
            return Some(self.function.zero(ty));
        } else if length > 16 {
            return None;
        }
        let (word, whole) = (Type::int(8 * length as u32), Type::int(8 * length.next_power_of_two() as u32));
        let needs_swap = length > 1 && !self.module.types.layout().big_endian;
        let numbers = addresses.map(|address| {
            let mut number = self.build(call, Inst::new(Op::Load, word), &[address]);
            if word != whole {
                number = self.build(call, Inst::new(Op::ZExt, whole), &[number]);
            }
            if needs_swap { self.build(call, Inst::new(Op::BSwap, whole), &[number]) } else { number }
        });
        Some(self.build(call, Inst::new(Op::UCmp, ty), &numbers))
    }
}
