//! AAPCS64: where each part of an argument or a result goes. Variadic arguments go where named ones would.

use crate::registers::{RESULT_ADDRESS, v, x};
use lemmac_codegen::machine::Reg;
use lemmac_ir::{Attr, AttrSet, Kind, Type, Types, round_up};
use smallvec::SmallVec;

pub const ARGUMENT_REGISTERS: u16 = 8;
const STATIC_CHAIN: Reg = x(15);

#[derive(Clone, Copy, Debug)]
pub enum Location {
    Register(Reg),
    /// From the stack pointer at the call.
    Stack(u64),
    /// The bytes that a `byval` pointer points at are on the stack.
    StackCopy {
        offset: u64,
        size: u64,
    },
}

pub type Locations = SmallVec<[Location; 8]>;

/// The next free places, after the arguments so far.
#[derive(Clone, Copy, Default, Debug)]
pub struct Places {
    pub general: u16,
    pub vector: u16,
    pub stack: u64,
}

/// The bytes that a legal type takes in memory, which is also its alignment.
pub fn size_of_part(part: Type) -> u64 {
    part.total_width().div_ceil(8).next_power_of_two().into()
}

impl Places {
    fn next_register(&mut self, part: Type) -> &mut u16 {
        if part.is_scalar_int() { &mut self.general } else { &mut self.vector }
    }

    fn take_stack(&mut self, size: u64, align: u64) -> u64 {
        let offset = round_up(self.stack, align);
        self.stack = offset.saturating_add(size);
        offset
    }

    #[inline]
    fn take(&mut self, part: Type) -> Location {
        let next = self.next_register(part);
        if *next == ARGUMENT_REGISTERS {
            let size = size_of_part(part).max(8);
            return Location::Stack(self.take_stack(size, size));
        }
        *next += 1;
        Location::Register(if part.is_scalar_int() { x(*next - 1) } else { v(*next - 1) })
    }

    /// Places an argument of type `whole`, which legalization has made into `parts`.
    #[inline]
    pub fn assign(
        &mut self,
        types: &Types,
        whole: Type,
        parts: &[Type],
        attributes: [&AttrSet; 2],
        out: &mut Locations,
    ) {
        let has = |attr| attributes.iter().any(|set| set.has(attr));
        let number = |name| attributes.iter().find_map(|set| set.int(name));
        // LLVM passes an array of narrow integers member by member.
        let is_block = whole.kind() == Kind::Array
            && parts.iter().all(|&part| part == parts[0] && !(part.is_scalar_int() && part.width() < 64));
        match parts {
            [] => {}
            [_] if has(Attr::StructRet) => out.push(Location::Register(RESULT_ADDRESS)),
            [_] if has(Attr::Nest) => out.push(Location::Register(STATIC_CHAIN)),
            [_] if has(Attr::ByVal) => {
                let pointee = attributes.iter().find_map(|set| set.ty("byval")).unwrap_or(Type::I8);
                let (size, align) = (types.size_of(pointee), number("align").unwrap_or(types.align_of(pointee)));
                out.push(Location::StackCopy { offset: self.take_stack(round_up(size, 8), align.clamp(8, 16)), size });
            }
            _ if is_block => self.assign_together(parts, number("alignstack").unwrap_or(types.align_of(whole)), out),
            [_, _, ..] if whole.is_scalar_int() => {
                self.general = self.general.next_multiple_of(2);
                self.assign_together(&parts[..2], 16, out);
                out.extend(parts[2..].iter().map(|&part| self.take(part)));
            }
            _ => out.extend(parts.iter().map(|&part| self.take(part))),
        }
    }

    /// All in registers, or else all on the stack as they would lie in memory, and then no later argument of their
    /// kind is in a register.
    fn assign_together(&mut self, parts: &[Type], align: u64, out: &mut Locations) {
        let next = self.next_register(parts[0]);
        if usize::from(*next) + parts.len() <= ARGUMENT_REGISTERS.into() {
            return out.extend(parts.iter().map(|&part| self.take(part)));
        }
        *next = ARGUMENT_REGISTERS;
        let size = size_of_part(parts[0]);
        let start = self.take_stack(round_up(size * parts.len() as u64, 8), align.clamp(8, 16));
        out.extend((0..parts.len() as u64).map(|index| Location::Stack(start + index * size)));
    }
}

/// Where a result's parts go: all in registers, or else all at offsets from the address that the caller passes in x8.
/// The number is the size of that memory.
#[inline]
pub fn result_locations(parts: &[Type]) -> (Locations, u64) {
    let mut places = Places::default();
    let in_registers = parts.iter().map(|&part| places.take(part)).collect();
    if places.stack == 0 {
        return (in_registers, 0);
    }
    places.stack = 0;
    let in_memory =
        parts.iter().map(|&part| Location::Stack(places.take_stack(size_of_part(part), size_of_part(part)))).collect();
    (in_memory, places.stack)
}
