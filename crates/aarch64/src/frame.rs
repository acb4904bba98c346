//! The stack frame, and the code that sets it up and takes it down.
//!
//! From the stack pointer upwards come the outgoing arguments, the frame record, the saved registers, small objects,
//! large objects, any guard and the incoming arguments. With the record below the objects, one pre-indexed store makes a whole
//! small frame, and objects are at positive offsets from x29 when the stack pointer moves.

use crate::assembly::Statement;
use crate::emit::{Assembler, probe_step};
use crate::registers::{FP, LR, SP, ZERO, dwarf_number, is_vector, v};
use crate::{AArch64, rows};
use lemmac_codegen::Allocated;
use lemmac_codegen::machine::{FrameObject, FrameObjectId, Reg, VReg};
use lemmac_codegen::output::{Handlers, Unwind};
use lemmac_ir::{Error, Result, Value, round_up};
use smallvec::SmallVec;
use std::cell::OnceCell;

/// These stand in for frame objects.
pub const INCOMING: i64 = -1;
pub const OUTGOING: i64 = -2;

/// The furthest that a pair of registers reaches from its base.
const PAIR_REACH: i64 = 504;
const MAX_SIZE: u64 = 1 << 40;

/// What selection found out.
#[derive(Default, Debug)]
pub struct FrameNeeds {
    pub outgoing_size: u64,
    pub makes_calls: bool,
    pub has_dynamic_size: bool,
    pub needs_record: bool,
    pub calls_returns_twice: OnceCell<bool>,
    /// Where a variadic function saves its argument registers, or `NONE`.
    pub variadic_area: FrameObjectId,
    /// Holds the caller's x8, or is `NONE`.
    pub result_address: VReg,
    /// The stack protector's `alloca` and its place, or `NONE`.
    pub guard_alloca: Value,
    pub guard: FrameObjectId,
    pub handlers: Option<Handlers>,
    /// The function's inline assembly.
    pub statements: Vec<Statement>,
}

pub struct Frame {
    /// Offsets from the stack pointer after the prologue.
    objects: SmallVec<[i64; 32]>,
    pub outgoing_size: i64,
    size: i64,
    saved_pairs: SmallVec<[[Reg; 2]; 10]>,
    sets_frame_pointer: bool,
    has_dynamic_size: bool,
    pub probe_step: Option<i64>,
}

impl Frame {
    pub fn lay_out(function: &Allocated<AArch64>) -> Result<Self> {
        let (needs, machine, id) = (function.frame, function.machine, function.function.id);
        let attributes = &function.module.attributes(id).function;
        let sets_frame_pointer = needs.has_dynamic_size
            || needs.needs_record
            || attributes
                .string("frame-pointer")
                .is_some_and(|kind| kind == b"all" || needs.makes_calls && kind.starts_with(b"non-leaf"));
        let mut saved_pairs = SmallVec::new();
        let mut saved = SmallVec::<[Reg; 20]>::from_slice(&machine.used_callee_saved);
        // Without a frame record, the link register can fill the last pair.
        let general = saved.iter().filter(|&&reg| !is_vector(reg)).count();
        if needs.makes_calls && !sets_frame_pointer && general % 2 == 1 {
            saved.insert(general, LR);
        } else if needs.makes_calls || sets_frame_pointer {
            saved_pairs.push([FP, LR]);
        }
        for bank in saved.chunk_by(|left, right| is_vector(*left) == is_vector(*right)) {
            let filler = if is_vector(bank[0]) { v(31) } else { ZERO };
            saved_pairs.extend(bank.chunks(2).map(|pair| [pair[0], pair.get(1).copied().unwrap_or(filler)]));
        }
        let outgoing_size = round_up(needs.outgoing_size, 16);
        let mut size = outgoing_size.saturating_add(16 * saved_pairs.len() as u64);
        let mut objects = SmallVec::from_elem(0, machine.frame_objects.len());
        let rank = |index: usize| match machine.frame_objects[index] {
            _ if index == needs.guard.index() => 4,
            // Below every buffer, out of the way of an overflow.
            FrameObject { is_spill_slot: true, .. } if needs.guard.is_some() => 0,
            FrameObject { size: 0..=16, .. } => 1,
            FrameObject { size: 17..=256, .. } => 2,
            _ => 3,
        };
        let mut order: SmallVec<[usize; 32]> = (0..objects.len()).collect();
        order.sort_by_key(|&index| rank(index));
        for index in order {
            let object = &machine.frame_objects[index];
            size = round_up(size, object.align);
            objects[index] = size as i64;
            size = size.saturating_add(object.size.max(1));
        }
        let global = &function.module[id];
        let refuse =
            |cause| Err(Error::at(global.offset, format!("{cause} (in function '{}')", global.display_name())));
        if size > MAX_SIZE {
            return refuse("the stack frame is larger than 2^40 bytes");
        }
        let (outgoing_size, size) = (outgoing_size as i64, round_up(size, 16) as i64);
        Ok(Self {
            objects,
            outgoing_size,
            size,
            saved_pairs,
            sets_frame_pointer,
            has_dynamic_size: needs.has_dynamic_size,
            probe_step: probe_step(attributes),
        })
    }

    /// A register and an offset from it.
    #[inline]
    pub fn locate(&self, object: i64) -> (Reg, i64) {
        let offset = match object {
            OUTGOING => return (SP, 0),
            INCOMING => self.size,
            _ => self.objects[object as usize],
        };
        if self.has_dynamic_size { (FP, offset - self.outgoing_size) } else { (SP, offset) }
    }

    /// By frame object, from the caller's stack pointer.
    pub fn offsets(&self) -> Vec<i64> {
        self.objects.iter().map(|offset| offset - self.size).collect()
    }

    /// How much of the outgoing area is made only after the registers are saved.
    fn late_size(&self) -> i64 {
        let is_out_of_reach = self.outgoing_size + 16 * self.saved_pairs.len() as i64 > PAIR_REACH;
        if self.has_dynamic_size || is_out_of_reach { self.outgoing_size } else { 0 }
    }

    /// Whether the first pair's store and load also move the stack pointer.
    fn pushes(&self) -> bool {
        !self.saved_pairs.is_empty()
            && self.late_size() == self.outgoing_size
            && self.size - self.outgoing_size <= PAIR_REACH
    }

    /// Each pair with its offset from the stack pointer at the time that it is saved.
    fn pairs(&self) -> impl DoubleEndedIterator<Item = ([Reg; 2], i64)> {
        let first = self.outgoing_size - self.late_size();
        self.saved_pairs.iter().enumerate().map(move |(index, &pair)| (pair, first + 16 * index as i64))
    }

    fn saved(&self) -> impl Iterator<Item = (u16, i64)> {
        let slots = self.saved_pairs.iter().flatten().enumerate().filter(|(_, reg)| ![ZERO, v(31)].contains(reg));
        slots.map(|(index, &reg)| (dwarf_number(reg), self.outgoing_size + 8 * index as i64 - self.size))
    }

    fn describe_address(&self, assembler: &mut Assembler, base: Reg, distance: i64) {
        assembler.unwind(Unwind::FrameAddress { register: dwarf_number(base), offset: distance as u64 });
    }

    /// Tells the unwinder of the whole frame.
    pub fn describe(&self, assembler: &mut Assembler) {
        if self.has_dynamic_size {
            self.describe_address(assembler, FP, self.size - self.outgoing_size);
        } else if self.size > 0 {
            self.describe_address(assembler, SP, self.size);
        }
        self.saved().for_each(|(register, offset)| assembler.unwind(Unwind::Saved { register, offset }));
    }

    pub fn prologue(&self, assembler: &mut Assembler) {
        self.probe_step.iter().for_each(|&step| assembler.probe_frame(self.size, step));
        let early_size = self.size - self.late_size();
        if !self.pushes() {
            assembler.add_offset(SP, SP, -early_size);
            if !self.saved_pairs.is_empty() {
                self.describe_address(assembler, SP, early_size);
            }
        }
        for (pair, offset) in self.pairs() {
            if offset == 0 && self.pushes() {
                assembler.put(if is_vector(pair[0]) { rows::PUSH_D } else { rows::PUSH_X }, &pair, [early_size, 0, 0]);
                self.describe_address(assembler, SP, early_size);
            } else {
                assembler.put(
                    if is_vector(pair[0]) { rows::STP_D } else { rows::STP_X },
                    &[pair[0], pair[1], SP],
                    [offset, 0, 0],
                );
            }
        }
        if self.sets_frame_pointer {
            assembler.add_offset(FP, SP, self.outgoing_size - self.late_size());
        }
        assembler.add_offset(SP, SP, -self.late_size());
        self.describe(assembler);
    }

    /// Afterwards the unwinder knows of no frame, until [`Self::describe`].
    pub fn epilogue(&self, assembler: &mut Assembler) {
        let early_size = self.size - self.late_size();
        if self.has_dynamic_size || self.late_size() > 0 {
            let (base, distance) = if self.has_dynamic_size { (FP, 0) } else { (SP, self.late_size()) };
            assembler.add_offset(SP, base, distance);
            self.describe_address(assembler, SP, early_size);
        }
        for (pair, offset) in self.pairs().rev() {
            if offset == 0 && self.pushes() {
                assembler.put(if is_vector(pair[0]) { rows::POP_D } else { rows::POP_X }, &pair, [early_size, 0, 0]);
            } else {
                assembler.put(
                    if is_vector(pair[0]) { rows::LDP_D } else { rows::LDP_X },
                    &[pair[0], pair[1], SP],
                    [offset, 0, 0],
                );
            }
        }
        if !self.pushes() {
            assembler.add_offset(SP, SP, early_size);
        }
        self.forget(assembler);
    }

    /// Tells the unwinder that there is no frame.
    pub fn forget(&self, assembler: &mut Assembler) {
        if self.size > 0 {
            self.describe_address(assembler, SP, 0);
        }
        self.saved().for_each(|(register, _)| assembler.unwind(Unwind::Restored { register }));
    }
}
