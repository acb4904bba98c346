//! Where several blocks end in the same instructions and then go to the same place, keeps one copy of that ending.
//!
//! The blocks that jump to one join are grouped by their last instruction. A group's common ending
//! becomes a block of its own. That block is a join too, so longer endings that
//! only some of the group share are found in turn.

use crate::machine::{MBlock, MBlockData, MInst, MachineFunction, Opcode, Reg, Traits};
use rustc_hash::FxHasher;
use smallvec::{SmallVec, smallvec};
use std::hash::{Hash, Hasher};

/// A shorter ending is not worth a block, which may cost a jump.
const MIN_LENGTH: usize = 2;
/// In a loop, blocks that run this often for each call are left alone.
const HOT_FREQUENCY: f32 = 0.5;

type Group = SmallVec<[MBlock; 8]>;

/// Requires allocation. Returns whether it changed anything, and then leaves blocks that only jump.
pub fn merge_tails(function: &mut MachineFunction, is_kept_small: bool) -> bool {
    let (mut join, mut changed, mut candidates) = (0, false, Vec::new());
    while join < function.blocks.len() && !function.calls_returns_twice {
        let sources = &function.blocks[join].predecessors;
        if sources.len() > 1 {
            let keyed = |&source: &MBlock| {
                let last =
                    body(function, source).next().filter(|_| function.terminator(source).opcode == Opcode::JUMP)?;
                Some((fingerprint(function, &function.insts[last]), source))
            };
            let is_hot = |block: MBlock| function[block].loop_depth > 0 && function[block].frequency >= HOT_FREQUENCY;
            candidates.clear();
            candidates.extend(sources.iter().filter(|&&source| is_kept_small || !is_hot(source)).filter_map(keyed));
            candidates.sort_unstable();
            let mut groups: Vec<Group> = (candidates.chunk_by(|left, right| left.0 == right.0))
                .filter(|group| group.len() > 1)
                .map(|group| group.iter().map(|member| member.1).collect())
                .collect();
            groups.sort_unstable();
            groups.into_iter().for_each(|group| changed |= merge_group(function, MBlock::new(join), group));
        }
        join += 1;
    }
    if changed {
        function.recompute_predecessors();
    }
    changed
}

/// The places of the instructions before a block's terminator that emit something, from the last.
fn body(function: &MachineFunction, block: MBlock) -> impl Iterator<Item = usize> {
    let is_idle = |inst: &MInst| {
        inst.opcode == Opcode::COPY && matches!(function.operands_of(inst), [to, from] if to.reg == from.reg)
    };
    let places = function[block].insts.start as usize..function[block].insts.end as usize - 1;
    places.rev().filter(move |&index| !is_idle(&function.insts[index]))
}

fn registers<'a>(function: &'a MachineFunction, inst: &MInst) -> impl Iterator<Item = Reg> + use<'a> {
    function.operands_of(inst).iter().map(|operand| operand.reg)
}

fn fingerprint(function: &MachineFunction, inst: &MInst) -> u64 {
    let mut hasher = FxHasher::default();
    (inst.opcode, inst.immediates).hash(&mut hasher);
    registers(function, inst).for_each(|reg| reg.0.hash(&mut hasher));
    hasher.finish()
}

fn common_length(function: &MachineFunction, left: MBlock, right: MBlock) -> usize {
    let are_equal = |&(left, right): &(usize, usize)| {
        let (left, right) = (&function.insts[left], &function.insts[right]);
        (left.opcode, left.traits, left.immediates) == (right.opcode, right.traits, right.immediates)
            && left.opcode != Opcode::ENTRY
            && registers(function, left).eq(registers(function, right))
    };
    body(function, left).zip(body(function, right)).take_while(are_equal).count()
}

fn merge_group(function: &mut MachineFunction, join: MBlock, group: Group) -> bool {
    let Some((&first, others)) = group.split_first() else { return false };
    let mut length = others.iter().map(|&other| common_length(function, first, other)).min().unwrap_or(0);
    // An ending that reads the flags stays with the compare that sets them.
    let ending: SmallVec<[usize; 16]> = body(function, first).take(length).collect();
    while length > 0 && reads_incoming_flags(function, &ending[..length]) {
        length -= 1;
    }
    let is_whole = |&block: &MBlock| body(function, block).nth(length).is_none();
    if length == 0 || length < MIN_LENGTH && group.len() == 2 && !group.iter().any(is_whole) {
        return false;
    }
    let (start, jump) = (function.insts.len() as u32, *function.terminator(first));
    for &index in ending[..length].iter().rev() {
        function.insts.push(function.insts[index]);
    }
    function.insts.push(jump);
    let shallowest = group.iter().copied().min_by_key(|&block| function[block].loop_depth).unwrap_or(first);
    let shared = MBlock::new(function.blocks.len());
    function.blocks.push(MBlockData {
        insts: start..function.insts.len() as u32,
        predecessors: group.iter().copied().collect(),
        successors: smallvec![join],
        loop_header: function[shallowest].loop_header,
        loop_depth: function[shallowest].loop_depth,
        frequency: group.iter().map(|&block| function[block].frequency).sum(),
        ..MBlockData::default()
    });
    for block in group {
        let cut = body(function, block).nth(length - 1).expect("each member has the ending");
        function.insts[cut] = jump;
        let has_more = body(function, block).any(|index| index < cut);
        let data = &mut function[block];
        data.insts = (if has_more { data.insts.start } else { cut as u32 })..cut as u32 + 1;
        data.successors[0] = shared;
    }
    true
}

/// The ending is given from its last instruction.
fn reads_incoming_flags(function: &MachineFunction, ending: &[usize]) -> bool {
    let mut traits = ending.iter().rev().map(|&index| function.insts[index].traits);
    traits
        .find(|traits| traits.any(Traits::READS_FLAGS | Traits::WRITES_FLAGS))
        .is_some_and(|it| it.any(Traits::READS_FLAGS))
}
