//! Empties an arm of a divergent branch that only gives phis their values, by doing that before the branch.
//!
//! The lanes of the other arm then overwrite those registers, and the empty arm needs no mask of its own.

use super::rewrite_blocks;
use crate::rows;
use lemmac_codegen::machine::{MBlock, MInst, MachineFunction, Opcode, Traits};

/// More would keep too many registers from the other arm.
const MAX_MOVES: usize = 32;

pub fn empty_arms(machine: &mut MachineFunction) {
    let count = machine.blocks.len();
    let (mut raised, mut is_emptied) = (vec![Vec::new(); count], vec![false; count]);
    let only_moves = |&&arm: &&MBlock| match machine.insts_of(arm) {
        [moves @ .., last] if last.opcode == Opcode::JUMP && machine[arm].predecessors.len() == 1 => {
            machine.phis_of(arm).is_empty()
                && moves.len() <= MAX_MOVES
                && moves.iter().all(|inst| inst.opcode == rows::V_MOV)
        }
        _ => false,
    };
    for block in machine.block_ids().filter(|&block| machine.terminator(block).opcode == rows::BRANCH_LANES) {
        // An arm that leaves a loop runs less often than its branch.
        let arms =
            machine[block].successors.iter().filter(|&&arm| machine[arm].loop_depth == machine[block].loop_depth);
        if let Some(&arm) = arms.filter(only_moves).min_by_key(|&&arm| machine.insts_of(arm).len()) {
            // The allocator would put a constant back on the edge.
            let pin = |inst: &MInst| MInst { traits: Traits::NONE, ..*inst };
            raised[block.index()] =
                machine.insts_of(arm).iter().filter(|inst| inst.opcode == rows::V_MOV).map(pin).collect();
            is_emptied[arm.index()] = true;
        }
    }
    let mut changes = raised.into_iter().zip(is_emptied);
    rewrite_blocks(machine, |machine, insts| {
        let ((raised, is_emptied), (body, last)) =
            (changes.next().unwrap_or_default(), insts.split_at(insts.len() - 1));
        machine.insts.extend(body.iter().filter(|_| !is_emptied).chain(&raised).chain(last));
    });
}
