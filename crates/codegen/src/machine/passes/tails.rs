//! Replaces a jump that layout could not remove by a copy of the short code that it leads to.
//!
//! A copy of an interpreter's indirect jump also gives each handler its own entry in the branch predictor.

use crate::machine::{FrameState, MBlock, MachineFunction, Opcode, Traits};
use smallvec::SmallVec;

/// How many instructions a copy may have, by how it ends.
const MAX_INDIRECT: usize = 12;
const MAX_OTHER: usize = 4;
/// How often the jump must run for each call, by how the copy ends.
const RETURN_FREQUENCY: f32 = 0.2;
const BRANCH_FREQUENCY: f32 = 1.0;
/// A return brings the epilogue with it.
const MAX_RESTORED: usize = 4;
/// Instructions and edges that may be added for each instruction of the function.
const GROWTH: usize = 4;

/// Requires allocation. It takes the blocks that it makes unreachable out of the order.
pub(super) fn duplicate_tails(function: &mut MachineFunction, order: &mut Vec<MBlock>) {
    let (initial, mut budget) = (function.insts.len(), GROWTH * function.insts.len() + 64);
    for (position, &block) in order.iter().enumerate() {
        if function.terminator(block).opcode != Opcode::JUMP
            || function[block].successors.first() == order.get(position + 1)
        {
            continue;
        }
        let Some((tail, size)) = find_tail(function, block) else { continue };
        let last = tail[tail.len() - 1];
        let Some(left) = budget.checked_sub(size + function[last].successors.len()) else { break };
        budget = left;
        let start = function.insts.len() as u32;
        for part in std::iter::once(block).chain(tail) {
            let insts = function[part].insts.clone();
            function.insts.extend_from_within(insts.start as usize..insts.end as usize - usize::from(part != last));
        }
        function[block].insts = start..function.insts.len() as u32;
        function[block].successors = function[last].successors.clone();
    }
    if function.insts.len() > initial {
        function.recompute_predecessors();
        order.retain(|&block| function.is_entered(block));
    }
}

/// The blocks from a jump's target to the first that ends otherwise, and their size, if they are worth copying.
fn find_tail(function: &MachineFunction, block: MBlock) -> Option<(SmallVec<[MBlock; 4]>, usize)> {
    let (mut tail, mut size, mut last) = (SmallVec::new(), 1, block);
    while function.terminator(last).opcode == Opcode::JUMP {
        last = function[last].successors[0];
        size += function[last].insts.len() - 1;
        tail.push(last);
        if size.max(tail.len()) > MAX_INDIRECT || function[last].frame == FrameState::Builds {
            return None;
        }
    }
    let (traits, frequency) = (function.terminator(last).traits, function[block].frequency);
    let is_worthwhile = if traits.any(Traits::RETURN) {
        let is_light = function.used_callee_saved.len() <= MAX_RESTORED && frequency >= RETURN_FREQUENCY;
        size <= MAX_OTHER && (is_light || function[last].frame == FrameState::Outside)
    } else if traits.any(Traits::CONDITIONAL) {
        size <= MAX_OTHER && frequency > BRANCH_FREQUENCY
    } else {
        traits.any(Traits::INDIRECT)
    };
    is_worthwhile.then_some((tail, size))
}
