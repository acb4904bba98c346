//! Turns allocated machine code into real instructions: copies, spills and the last pseudo-instructions.

use super::frame::Layout;
use super::graph::Block;
use super::instruction::{Instruction, Span};
use crate::frame::{Frame, Scope};
use crate::registers::{EXEC, NULL, RETURN_ADDRESS, VCC, VECTOR_SCRATCH, is_vector};
use crate::rows;
use lemmac_codegen::machine::{Constraint, MBlock, MInst, MachineFunction, Opcode, Role, Traits};
use lemmac_ir::Result;

pub struct Expander<'a> {
    machine: &'a MachineFunction,
    pub layout: Layout<'a>,
    is_cu_mode: bool,
}

impl<'a> Expander<'a> {
    pub fn new(machine: &'a MachineFunction, frame: &'a Frame, is_cu_mode: bool) -> Self {
        Self { machine, layout: Layout::new(machine, frame), is_cu_mode }
    }

    #[inline]
    fn instruction(&mut self, inst: &MInst) -> Result<Instruction> {
        let mut instruction = Instruction::new(inst.opcode, &[], &[], inst.immediates);
        for operand in self.machine.operands_of(inst) {
            let reg = if operand.reg == VECTOR_SCRATCH { self.layout.scratch_register()? } else { operand.reg };
            match (operand.role, operand.constraint) {
                (Role::Use, Constraint::Follows) => instruction.inputs.last_mut().expect("it follows one").units += 1,
                (_, Constraint::Follows) => instruction.results.last_mut().expect("it follows one").units += 1,
                (Role::Use, _) => instruction.inputs.push(reg.into()),
                _ => instruction.results.push(reg.into()),
            }
        }
        Ok(instruction)
    }

    pub fn block(&mut self, block: MBlock) -> Result<Block> {
        let (machine, mut branch) = (self.machine, None);
        // With room for most waits and hints.
        let mut body = Vec::<Instruction>::with_capacity(machine[block].insts.len() * 5 / 4);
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
                    let reg = instruction.results.first().unwrap_or_else(|| &instruction.inputs[0]).first;
                    self.layout.spill(inst.opcode == Opcode::SPILL, reg, inst.immediates[0] as usize, &mut body)?;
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
                    body.extend(
                        (scaled.first != VCC).then(|| Instruction::new(rows::S_MOV, &[VCC.into()], &[scaled], [0; 3])),
                    );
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
                // Nothing runs under the last mask.
                rows::END => _ = body.pop_if(|last| last.opcode == rows::S_MOV && last.results[0].first == EXEC),
                rows::CALL => {
                    instruction.results = [Span { first: RETURN_ADDRESS, units: 2 }][..].into();
                    instruction.inputs.truncate(1);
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
