//! Runs a generated function, before or after allocation. Each result is a hash of its instruction and its inputs.

use crate::machine::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

const MAX_EVENTS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Value(VReg),
    Reg(Reg),
    Slot(i64),
}

/// The hashes of the calls, stores and branches that run. `seed` picks the way through the function.
pub fn trace(function: &MachineFunction, is_allocated: bool, seed: u64) -> Vec<u64> {
    let cell = |operand: &Operand| if is_allocated { Cell::Reg(operand.reg) } else { Cell::Value(operand.vreg) };
    let (mut cells, mut events) = (FxHashMap::<Cell, u64>::default(), Vec::new());
    let (mut block, mut branches, mut memory) = (MBlock(0), 0, 0);
    // More blocks without an event than the function has are an endless loop.
    let mut idle_blocks = 0;
    while events.len() < MAX_EVENTS && idle_blocks <= function.blocks.len() {
        for inst in function.insts_of(block) {
            let operands = || function.operands_of(inst).iter().filter(|operand| operand.vreg.is_some());
            let inputs: Vec<u64> = operands().filter(|it| it.role == Role::Use).map(|it| cells[&cell(it)]).collect();
            let seen = if inst.traits.any(Traits::LOADS) { memory } else { 0 };
            let result = match inst.opcode {
                Opcode::COPY | Opcode::SPILL => inputs[0],
                Opcode::RELOAD => cells[&Cell::Slot(inst.immediates[0])],
                _ => FxBuildHasher.hash_one((inst.immediates, &inputs, seen, 1)),
            };
            if inst.opcode == Opcode::SPILL {
                cells.insert(Cell::Slot(inst.immediates[0]), result);
            } else if inst.opcode != Opcode::JUMP && inst.traits.any(Traits::CALL | Traits::STORES | Traits::TERMINATOR)
            {
                events.push(result);
                idle_blocks = 0;
                memory += u64::from(!inst.traits.any(Traits::TERMINATOR));
            }
            cells.extend(
                operands().filter(|it| it.role != Role::Use).zip(0..).map(|(it, index)| (cell(it), result ^ index)),
            );
        }
        let successors = &function[block].successors;
        if successors.is_empty() {
            break;
        }
        idle_blocks += 1;
        branches += u64::from(function.terminator(block).opcode != Opcode::JUMP);
        let next = successors[super::Random(seed << 8 | branches).below(successors.len())];
        let position = function[next].predecessors.iter().position(|&source| source == block).unwrap();
        let input = |phi: &Phi| cells[&Cell::Value(function.phi_inputs[phi.first_input as usize + position])];
        let results: Vec<_> = function.phis_of(next).iter().map(|phi| (Cell::Value(phi.result), input(phi))).collect();
        cells.extend(results);
        block = next;
    }
    events.truncate(MAX_EVENTS);
    events
}
