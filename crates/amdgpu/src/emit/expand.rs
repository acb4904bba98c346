//! Turns allocated machine code into real instructions: copies, spills and the last pseudo-instructions.

use super::graph::Block;
use super::instruction::{Instruction, Span};
use crate::frame::{Frame, Scope};
use crate::object::Usage;
use crate::registers::{
    EXEC, LITERAL, NULL, SCALAR_COUNT, STACK_POINTER, VCC, VECTOR_SCRATCH, is_callee_saved, is_vector, v,
};
use crate::rows;
use lemmac_codegen::machine::{Constraint, MBlock, MInst, MachineFunction, Opcode, Reg, Role, Traits};
use lemmac_ir::{Error, Result};

const LANES: usize = 32;
const MINUS_ONE: Reg = Reg(193);
const MAX_SCRATCH_OFFSET: i64 = 4095;

pub struct Expander<'a> {
    machine: &'a MachineFunction,
    /// One more than the highest vector register so far.
    vector_count: u16,
    scratch_register: Option<Reg>,
    /// By frame object: a scalar's register and lane, or a vector's offset in scratch memory.
    slots: Vec<Option<(Reg, i64)>>,
    lane_registers: Vec<Reg>,
    lanes_used: usize,
    scratch_size: i64,
    /// What offsets in scratch memory count from.
    scratch_base: Reg,
    /// Holds an offset that is too large for an instruction.
    offset_register: Option<Reg>,
    is_cu_mode: bool,
}

fn scratch_access(is_store: bool, reg: Reg, [index, base]: [Span; 2], offset: i64) -> Instruction {
    match is_store {
        true => Instruction::new(rows::SCRATCH_STORE_B32, &[], &[index, reg.into(), base], [offset, 0, 0]),
        false => Instruction::new(rows::SCRATCH_LOAD_B32, &[reg.into()], &[index, base], [offset, 0, 0]),
    }
}

impl<'a> Expander<'a> {
    /// Spills go after the frame's own objects in each lane's scratch memory.
    pub fn new(machine: &'a MachineFunction, frame: &Frame, is_cu_mode: bool) -> Self {
        let registers = machine.insts.iter().flat_map(|inst| machine.operands_of(inst)).map(|operand| operand.reg);
        let highest = registers.filter(|&reg| is_vector(reg) && reg < VECTOR_SCRATCH).max();
        let (vector_count, slots) =
            (highest.map_or(0, |reg| reg.0 - v(0).0 + 1), vec![None; machine.frame_objects.len()]);
        Self {
            machine,
            vector_count,
            scratch_register: None,
            slots,
            lane_registers: Vec::new(),
            lanes_used: LANES,
            scratch_size: frame.private_size.next_multiple_of(4).into(),
            scratch_base: if frame.is_kernel { NULL } else { STACK_POINTER },
            offset_register: None,
            is_cu_mode,
        }
    }

    /// All but the size of the code.
    pub fn usage(&self) -> Usage {
        let operands = self.machine.insts.iter().flat_map(|inst| self.machine.operands_of(inst));
        let highest = operands.map(|operand| operand.reg.0).filter(|&number| number < SCALAR_COUNT).max();
        let spills =
            |to_memory| self.slots.iter().flatten().filter(|slot| (slot.0 == NULL) == to_memory).count() as u32;
        Usage {
            scalars: highest.map_or(0, |number| u32::from(number) + 1),
            vectors: self.vector_count.into(),
            scalar_spills: spills(false),
            vector_spills: spills(true),
            scratch: self.scratch_size as u32,
            code_size: 0,
        }
    }

    fn new_register(&mut self) -> Result<Reg> {
        let free = (self.vector_count..256).find(|&number| self.scratch_base == NULL || !is_callee_saved(number));
        self.vector_count =
            free.ok_or_else(|| Error::new("too many scalar values are live at once for AMDGPU's registers"))? + 1;
        Ok(v(self.vector_count - 1))
    }

    fn instruction(&mut self, inst: &MInst) -> Result<Instruction> {
        let mut instruction = Instruction::new(inst.opcode, &[], &[], inst.immediates);
        for operand in self.machine.operands_of(inst) {
            let mut reg = operand.reg;
            if reg == VECTOR_SCRATCH {
                reg = self.scratch_register.map_or_else(|| self.new_register(), Ok)?;
                self.scratch_register = Some(reg);
            }
            match (operand.role, operand.constraint) {
                (Role::Use, Constraint::Follows) => instruction.inputs.last_mut().expect("it follows one").units += 1,
                (_, Constraint::Follows) => instruction.results.last_mut().expect("it follows one").units += 1,
                (Role::Use, _) => instruction.inputs.push(reg.into()),
                _ => instruction.results.push(reg.into()),
            }
        }
        Ok(instruction)
    }

    fn slot(&mut self, object: i64, is_vector: bool) -> Result<(Reg, i64)> {
        if let Some(slot) = self.slots[object as usize] {
            return Ok(slot);
        }
        let slot = if is_vector {
            self.scratch_size += 4;
            (NULL, self.scratch_size - 4)
        } else {
            if self.lanes_used == LANES {
                let register = self.new_register()?;
                self.lane_registers.push(register);
                self.lanes_used = 0;
            }
            self.lanes_used += 1;
            (self.lane_registers[self.lane_registers.len() - 1], self.lanes_used as i64 - 1)
        };
        Ok(*self.slots[object as usize].insert(slot))
    }

    fn spill(
        &mut self,
        Instruction { results, inputs, immediates, .. }: Instruction,
        out: &mut Vec<Instruction>,
    ) -> Result<()> {
        let (is_store, reg) = (results.is_empty(), results.first().unwrap_or_else(|| &inputs[0]).first);
        let (holder, place) = self.slot(immediates[0], is_vector(reg))?;
        if !is_vector(reg) {
            let (opcode, to, from) =
                if is_store { (rows::WRITE_LANE, holder, reg) } else { (rows::READ_LANE, reg, holder) };
            out.push(Instruction::new(opcode, &[to.into()], &[from.into(), Reg(128 + place as u16).into()], [0; 3]));
            return Ok(());
        }
        let (mut index, mut base, mut offset) = (Span::from(NULL), Span::from(self.scratch_base), place);
        if place > MAX_SCRATCH_OFFSET && self.scratch_base == NULL {
            (base, offset) = (VCC.into(), 0);
            out.push(Instruction::new(rows::S_MOV, &[base], &[LITERAL.into()], [0, 0, place]));
        } else if place > MAX_SCRATCH_OFFSET {
            // A scalar addition would overwrite SCC.
            let register = self.offset_register.map_or_else(|| self.new_register(), Ok)?;
            (self.offset_register, index, offset) = (Some(register), register.into(), 0);
            out.push(Instruction::new(rows::V_MOV, &[index], &[LITERAL.into()], [0, 0, place]));
        }
        out.push(scratch_access(is_store, reg, [index, base], offset));
        Ok(())
    }

    /// Scalars are spilled to lanes whether those are active or not, and a caller counts on its inactive lanes.
    pub fn preserve_lanes(&mut self, blocks: &mut [Block]) -> Result<()> {
        if self.scratch_base == NULL || self.lane_registers.is_empty() {
            return Ok(());
        }
        let start = self.scratch_size;
        self.scratch_size += 4 * self.lane_registers.len() as i64;
        if self.scratch_size > MAX_SCRATCH_OFFSET {
            return Err(Error::new("spilling scalars in a function with more than 4 KiB of stack is not supported"));
        }
        let copy = |to: Reg, from: Reg| Instruction::new(rows::S_MOV, &[to.into()], &[from.into()], [0; 3]);
        let in_all_lanes = |is_store: bool| {
            let accesses = (start..)
                .step_by(4)
                .zip(&self.lane_registers)
                .map(move |(offset, &reg)| scratch_access(is_store, reg, [NULL.into(), STACK_POINTER.into()], offset));
            [copy(VCC, EXEC), copy(EXEC, MINUS_ONE)].into_iter().chain(accesses).chain([copy(EXEC, VCC)])
        };
        for body in blocks.iter_mut().filter(|block| block.next.is_none()).map(|block| &mut block.body) {
            body.splice(body.len() - 1..body.len() - 1, in_all_lanes(false));
        }
        blocks[0].body.splice(0..0, in_all_lanes(true));
        Ok(())
    }

    pub fn block(&mut self, block: MBlock) -> Result<Block> {
        let (machine, mut body, mut branch) = (self.machine, Vec::new(), None);
        let successors = &machine[block].successors;
        for inst in machine.insts_of(block) {
            let mut instruction = self.instruction(inst)?;
            match inst.opcode {
                Opcode::ENTRY | Opcode::JUMP => continue,
                Opcode::COPY if instruction.results[0] == instruction.inputs[0] => continue,
                Opcode::COPY => {
                    instruction.opcode =
                        if is_vector(instruction.results[0].first) { rows::V_MOV } else { rows::S_MOV };
                    instruction.immediates = [0; 3];
                }
                Opcode::SPILL | Opcode::RELOAD => {
                    self.spill(instruction, &mut body)?;
                    continue;
                }
                rows::SYNCHRONIZE => {
                    let acquires = |scope: Scope| inst.immediates[1] <= scope as i64;
                    let sharers = if self.is_cu_mode { Scope::Agent } else { Scope::WorkGroup };
                    let caches = [(rows::INVALIDATE_GL1, Scope::Agent), (rows::INVALIDATE_GL0, sharers)];
                    let stale = caches.into_iter().filter(|cache| acquires(cache.1));
                    body.push(instruction);
                    body.extend(stale.map(|cache| Instruction::new(cache.0, &[], &[], [0; 3])));
                    continue;
                }
                rows::V_DIV_UNSCALE_F32 | rows::V_DIV_UNSCALE_F64 => {
                    let scaled = instruction.inputs.remove(3);
                    body.push(Instruction::new(rows::S_MOV, &[crate::registers::VCC.into()], &[scaled], [0; 3]));
                    let is_single = inst.opcode == rows::V_DIV_UNSCALE_F32;
                    instruction.opcode = if is_single { rows::V_DIV_FMAS_F32 } else { rows::V_DIV_FMAS_F64 };
                }
                rows::M_TEST => {
                    instruction = Instruction::new(
                        rows::S_AND,
                        &[NULL.into()],
                        &[instruction.inputs[0], EXEC.into()],
                        inst.immediates,
                    )
                }
                rows::S_SELECT | rows::S_SELECT64 | rows::M_SELECT if inst.immediates[0] == 0 => {
                    instruction.inputs.swap(0, 1)
                }
                rows::RETURN => instruction.inputs = [Span { units: 2, ..instruction.inputs[0] }][..].into(),
                opcode if inst.traits.any(Traits::TERMINATOR) && !inst.traits.any(Traits::RETURN) => {
                    let on_scc = [rows::BRANCH_CLEAR, rows::BRANCH_SET][usize::from(inst.immediates[0] == 1)];
                    branch = Some((if opcode == rows::BRANCH_SCC { on_scc } else { opcode }, successors[0]));
                    continue;
                }
                _ => {}
            }
            body.push(instruction);
        }
        Ok(Block { body, branch, next: successors.last().copied().unwrap_or_default() })
    }
}
