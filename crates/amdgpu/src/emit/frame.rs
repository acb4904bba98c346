//! The frame: where spilled values go, and what a function does as it starts and ends.
//!
//! Each lane's stack grows upwards. A frame holds the arguments, the `alloca`s, spilled vectors and last the saved
//! registers. Scalars are spilled to the lanes of vector registers that nothing else uses, and when those run out, to
//! the frame of lane 0.

use super::graph::Block;
use super::instruction::{Instruction, Span};
use crate::frame::{Frame, SPILL_TEMPORARIES, STACK_ALIGN};
use crate::object::Usage;
use crate::registers::{
    EXEC, FRAME_POINTER, LITERAL, NULL, RETURN_ADDRESS, SCALAR_COUNT, SCALAR_SCRATCH, STACK_POINTER, VCC,
    VECTOR_SCRATCH, is_callee_saved, is_vector, s, v,
};
use crate::rows;
use lemmac_codegen::machine::{MachineFunction, Reg, Role};
use lemmac_ir::{Error, Result};

const LANES: i64 = 32;
const MINUS_ONE: Reg = Reg(193);
const MAX_SCRATCH_OFFSET: i64 = 4095;

#[derive(Clone, Copy)]
enum Slot {
    Lane(Reg, i64),
    /// Both in memory, at an offset in the frame.
    Scalar(i64),
    Vector(i64),
}

pub struct Layout<'a> {
    frame: &'a Frame,
    /// Both by register.
    is_used: [bool; 512],
    is_written: [bool; 512],
    scratch_register: Option<Reg>,
    /// Holds an offset that is too large for an instruction.
    offset_register: Option<Reg>,
    /// In their lane 0, a scalar on its way to or from memory, and its offset if that is large.
    carriers: [Option<Reg>; 2],
    /// By frame object.
    slots: Vec<Option<Slot>>,
    lane_registers: Vec<Reg>,
    lanes_used: i64,
    size: i64,
}

fn scratch_access(is_store: bool, reg: Reg, [index, base]: [Reg; 2], offset: i64) -> Instruction {
    let [reg, index, base] = [reg, index, base].map(Span::from);
    match is_store {
        true => Instruction::new(rows::SCRATCH_STORE_B32, &[], &[index, reg, base], [offset, 0, 0]),
        false => Instruction::new(rows::SCRATCH_LOAD_B32, &[reg], &[index, base], [offset, 0, 0]),
    }
}

/// The offset goes through a vector register, since a scalar addition would overwrite SCC.
fn far_access(is_store: bool, reg: Reg, [index, base]: [Reg; 2], offset: i64) -> [Instruction; 2] {
    let set_index = Instruction::new(rows::V_MOV, &[index.into()], &[LITERAL.into()], [0, 0, offset]);
    [set_index, scratch_access(is_store, reg, [index, base], 0)]
}

fn lane_access(is_store: bool, scalar: Reg, holder: Reg, lane: i64) -> Instruction {
    let (opcode, to, from) =
        if is_store { (rows::WRITE_LANE, holder, scalar) } else { (rows::READ_LANE, scalar, holder) };
    Instruction::new(opcode, &[to.into()], &[from.into(), Reg(128 + lane as u16).into()], [0; 3])
}

/// A scalar move or addition whose last source is a number.
fn with_number(to: Reg, from: Option<Reg>, number: i64) -> Instruction {
    let last = crate::encoding::inline_constant(number as u64, 32).map_or(LITERAL, Reg);
    let inputs: Vec<Span> = from.into_iter().chain([last]).map(Span::from).collect();
    Instruction::new(if from.is_some() { rows::S_ADD } else { rows::S_MOV }, &[to.into()], &inputs, [0, 0, number])
}

fn copy(to: Reg, from: Reg) -> Instruction {
    Instruction::new(rows::S_MOV, &[to.into()], &[from.into()], [0; 3])
}

impl<'a> Layout<'a> {
    pub fn new(machine: &MachineFunction, frame: &'a Frame) -> Self {
        let (mut is_used, mut is_written) = ([false; 512], [false; 512]);
        let operands = machine.insts.iter().flat_map(|inst| machine.operands_of(inst));
        for operand in operands.filter(|operand| operand.reg < VECTOR_SCRATCH) {
            is_used[usize::from(operand.reg.0)] = true;
            is_written[usize::from(operand.reg.0)] |= operand.role != Role::Use;
        }
        Self {
            frame,
            is_used,
            is_written,
            scratch_register: None,
            offset_register: None,
            carriers: [None; 2],
            slots: vec![None; machine.frame_objects.len()],
            lane_registers: Vec::new(),
            lanes_used: LANES,
            size: frame.private_size.into(),
        }
    }

    /// All but the size of the code.
    pub fn usage(&self) -> Usage {
        let count = |used: &[bool]| used.iter().rposition(|&is_used| is_used).map_or(0, |last| last as u32 + 1);
        let vector_spills = self.slots.iter().flatten().filter(|slot| matches!(slot, Slot::Vector(_))).count() as u32;
        let reserved = if self.frame.moves_stack() { FRAME_POINTER.0 + 1 } else { 0 };
        Usage {
            scalars: count(&self.is_used[..SCALAR_COUNT.into()]).max(reserved.into()),
            vectors: count(&self.is_used[v(0).0.into()..]),
            scalar_spills: self.slots.iter().flatten().count() as u32 - vector_spills,
            vector_spills,
            scratch: self.size as u32,
            has_dynamic_stack: self.frame.has_dynamic_stack,
            code_size: 0,
        }
    }

    fn unused(&self, must_survive_calls: bool) -> impl Iterator<Item = Reg> {
        let free = (0..self.frame.vector_limit).map(v).filter(|&reg| !self.is_used[usize::from(reg.0)]);
        free.filter(move |&reg| !must_survive_calls || is_callee_saved(reg))
    }

    /// The lowest register that nothing uses. One that a callee would overwrite costs no save.
    fn new_register(&mut self, must_survive_calls: bool) -> Result<Reg> {
        let cheap = self.unused(must_survive_calls).find(|&reg| self.frame.is_kernel || !is_callee_saved(reg));
        let reg = (cheap.or_else(|| self.unused(must_survive_calls).next()))
            .ok_or_else(|| Error::new("no vector register is left for spilling"))?;
        (self.is_used[usize::from(reg.0)], self.is_written[usize::from(reg.0)]) = (true, true);
        Ok(reg)
    }

    /// What `VECTOR_SCRATCH` stands for.
    pub fn scratch_register(&mut self) -> Result<Reg> {
        let reg = self.scratch_register.map_or_else(|| self.new_register(false), Ok)?;
        Ok(*self.scratch_register.insert(reg))
    }

    fn new_lane(&mut self) -> Result<(Reg, i64)> {
        if self.lanes_used == LANES {
            let register = self.new_register(!self.frame.calls.is_empty())?;
            self.lane_registers.push(register);
            self.lanes_used = 0;
        }
        self.lanes_used += 1;
        Ok((self.lane_registers[self.lane_registers.len() - 1], self.lanes_used - 1))
    }

    /// Whether a spill can have a lane, and still leave the registers that cannot be done without.
    fn has_spare_lane(&self) -> bool {
        let for_saves = usize::from(self.frame.holders_for_saves());
        self.lanes_used < LANES
            || self.unused(false).count() > for_saves + usize::from(SPILL_TEMPORARIES)
                && self.unused(!self.frame.calls.is_empty()).count() > for_saves
    }

    fn carrier(&mut self, index: usize) -> Result<Reg> {
        if let Some(reg) = self.carriers[index] {
            return Ok(reg);
        }
        let reg = self.new_register(false)?;
        // Lane 0 may be inactive, so it is saved like a holder of lanes. The last of those is still being filled.
        self.lane_registers.insert(0, reg);
        Ok(*self.carriers[index].insert(reg))
    }

    /// Only lane 0 runs meanwhile, and the scalar's own register keeps the mask. SCC is left alone.
    fn spill_scalar_to_memory(&mut self, is_store: bool, reg: Reg, offset: i64) -> Result<Vec<Instruction>> {
        let (carrier, base) = (self.carrier(0)?, self.frame.base());
        let mut code = Vec::from_iter(is_store.then(|| lane_access(true, reg, carrier, 0)));
        code.extend([copy(reg, EXEC), with_number(EXEC, None, 1)]);
        if offset <= MAX_SCRATCH_OFFSET {
            code.push(scratch_access(is_store, carrier, [NULL, base], offset));
        } else {
            code.extend(far_access(is_store, carrier, [self.carrier(1)?, base], offset));
        }
        code.extend([copy(EXEC, reg), lane_access(false, reg, carrier, 0)]);
        Ok(code)
    }

    /// Stores a register to a frame object, or loads it from one.
    pub fn spill(&mut self, is_store: bool, reg: Reg, object: usize, out: &mut Vec<Instruction>) -> Result<()> {
        let slot = match self.slots[object] {
            Some(slot) => slot,
            None if is_vector(reg) || !self.has_spare_lane() => {
                self.size += 4;
                if is_vector(reg) { Slot::Vector(self.size - 4) } else { Slot::Scalar(self.size - 4) }
            }
            None => self.new_lane().map(|(holder, lane)| Slot::Lane(holder, lane))?,
        };
        self.slots[object] = Some(slot);
        match slot {
            Slot::Lane(holder, lane) => out.push(lane_access(is_store, reg, holder, lane)),
            Slot::Scalar(offset) => out.extend(self.spill_scalar_to_memory(is_store, reg, offset)?),
            Slot::Vector(offset @ ..=MAX_SCRATCH_OFFSET) => {
                out.push(scratch_access(is_store, reg, [NULL, self.frame.base()], offset));
            }
            Slot::Vector(offset) => {
                let index = self.offset_register.map_or_else(|| self.new_register(false), Ok)?;
                self.offset_register = Some(index);
                out.extend(far_access(is_store, reg, [index, self.frame.base()], offset));
            }
        }
        Ok(())
    }

    /// Adds the prologue and the epilogues, once all spills are known.
    pub fn enclose(&mut self, blocks: &mut [Block]) -> Result<()> {
        let (is_kernel, moves_stack) = (self.frame.is_kernel, self.frame.moves_stack());
        let [mut prologue, mut epilogue] = if is_kernel { Default::default() } else { self.saves_and_restores()? };
        if moves_stack {
            self.size = (self.size as u64).next_multiple_of(STACK_ALIGN) as i64;
            prologue.extend((!is_kernel).then(|| copy(FRAME_POINTER, STACK_POINTER)));
            prologue.push(with_number(STACK_POINTER, (!is_kernel).then_some(STACK_POINTER), self.size));
            epilogue.splice(0..0, (!is_kernel).then(|| copy(STACK_POINTER, FRAME_POINTER)));
        }
        for body in blocks.iter_mut().filter(|block| block.next.is_none()).map(|block| &mut block.body) {
            body.splice(body.len() - 1..body.len() - 1, epilogue.iter().cloned());
        }
        blocks[0].body.splice(0..0, prologue);
        Ok(())
    }

    /// Both run while the stack pointer is the caller's.
    fn saves_and_restores(&mut self) -> Result<[Vec<Instruction>; 2]> {
        let is_saved = |&reg: &Reg| match reg {
            FRAME_POINTER => self.frame.moves_stack(),
            _ if reg.0 & !1 == RETURN_ADDRESS.0 => !self.frame.calls.is_empty(),
            _ => is_callee_saved(reg) && self.is_written[usize::from(reg.0)] && !self.lane_registers.contains(&reg),
        };
        let scalars: Vec<Reg> = (0..SCALAR_COUNT).map(s).filter(is_saved).collect();
        let vectors: Vec<Reg> = (0..256).map(v).filter(is_saved).collect();
        let scalars: Vec<_> = scalars.into_iter().map(|reg| Ok((reg, self.new_lane()?))).collect::<Result<_>>()?;
        let (start, holders) = (self.size, &self.lane_registers);
        self.size += 4 * (holders.len() + vectors.len()) as i64;
        let is_far = self.size > MAX_SCRATCH_OFFSET && self.size > start;
        let (base, first) = if is_far { (SCALAR_SCRATCH, 0) } else { (STACK_POINTER, start) };
        Ok([true, false].map(|is_store| {
            let access = |(offset, &reg)| scratch_access(is_store, reg, [NULL, base], offset);
            let mut accesses = (first..).step_by(4).zip(holders.iter().chain(&vectors)).map(access);
            let mut code = Vec::from_iter(is_far.then(|| with_number(base, Some(STACK_POINTER), start)));
            // Scalars go to lanes whether those are active or not, and a caller counts on its inactive lanes.
            if !holders.is_empty() {
                code.push(Instruction::new(rows::ADD_LANES, &[VCC.into()], &[MINUS_ONE.into()], [0; 3]));
                code.extend(accesses.by_ref().take(holders.len()).chain([copy(EXEC, VCC)]));
            }
            code.extend(accesses);
            let lanes = scalars.iter().map(|&(reg, (holder, lane))| lane_access(is_store, reg, holder, lane));
            if is_store { code.into_iter().chain(lanes).collect() } else { lanes.chain(code).collect() }
        }))
    }
}
