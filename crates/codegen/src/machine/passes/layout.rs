//! Orders the blocks so that few jumps run.
//!
//! Edges are taken by what falling through would save, and each joins the chain that ends at its source to the one
//! that starts at its target. A jump saves a whole instruction and a conditional branch only a taken branch, so a loop
//! is cut at a conditional edge: it comes out rotated. Chains keep the order of their first blocks, the cold ones last.

use crate::machine::{EdgeFrequencies, MBlock, MachineFunction, Opcode, Traits};
use lemmac_ir::Level;

/// What a taken branch costs beyond its instruction.
const TAKEN_COST: f32 = 0.25;
/// How likely it is that a conditional branch which loses one edge loses the other too, and needs a jump.
const JUMP_RISK: f32 = 0.3;
/// A chain is cold if none of its blocks runs this often for each call.
const COLD_FREQUENCY: f32 = 1.0 / 256.0;

#[derive(Clone, Copy, Debug)]
struct Link {
    next: MBlock,
    has_previous: bool,
    /// For a block at either end of a chain, the one at the other end.
    other_end: MBlock,
}

/// Its buffers are reused from function to function.
#[derive(Default, Debug)]
pub struct Layout {
    order: Vec<MBlock>,
    frequencies: EdgeFrequencies,
    /// What falling through saves, the source and the target.
    edges: Vec<(f32, MBlock, MBlock)>,
    links: Vec<Link>,
    /// Whether it is cold, its place in the original order, and its first block.
    chains: Vec<(bool, MBlock, MBlock)>,
}

impl Layout {
    /// The entry first. Blocks that [`bypass_jumps`] cut off are left out.
    pub fn order(&mut self, function: &MachineFunction, level: Level) -> &[MBlock] {
        let is_present = |&block: &MBlock| function.is_entered(block);
        self.order.clear();
        if level == Level::O0 || function.blocks.len() <= 2 {
            self.order.extend(function.block_ids().filter(is_present));
            return &self.order;
        }
        self.weigh_edges(function);
        self.link_chains(function);
        let links = &self.links;
        let members = |first| {
            std::iter::successors(Some(first), |block: &MBlock| {
                Some(links[block.index()].next).filter(|next| next.is_some())
            })
        };
        self.chains.clear();
        for first in function.block_ids().filter(is_present).filter(|block| !links[block.index()].has_previous) {
            let is_cold = members(first).all(|block| function[block].frequency < COLD_FREQUENCY);
            // A block that splits an edge is numbered late, but belongs near its source.
            let source =
                function[first].predecessors.iter().copied().max().filter(|_| links[first.index()].next.is_none());
            let place = members(first).chain(source).min().unwrap_or(first);
            self.chains.push((is_cold && first != MBlock(0), place, first));
        }
        self.chains.sort_unstable();
        self.order.extend(self.chains.iter().flat_map(|chain| members(chain.2)));
        &self.order
    }

    /// The latest order.
    pub fn blocks(&self) -> &[MBlock] {
        &self.order
    }

    /// Replaces some of the jumps that the latest order leaves by the code that they lead to.
    pub fn duplicate_tails(&mut self, function: &mut MachineFunction) {
        super::tails::duplicate_tails(function, &mut self.order);
    }

    fn weigh_edges(&mut self, function: &MachineFunction) {
        self.frequencies.compute(function);
        self.edges.clear();
        for source in function.block_ids() {
            let terminator = function.terminator(source);
            match (&function[source].successors[..], self.frequencies.leaving(source)) {
                (&[target, ..], _) if terminator.opcode == Opcode::JUMP || terminator.traits.any(Traits::CALL) => {
                    self.edges.push((function[source].frequency * (1.0 + TAKEN_COST), source, target));
                }
                (targets, frequencies @ &[first, second]) if terminator.traits.any(Traits::CONDITIONAL) => {
                    for (&target, &frequency) in targets.iter().zip(frequencies) {
                        let saving = frequency * TAKEN_COST + first.min(second) * JUMP_RISK;
                        let closes_loop = function[target].loop_header == target && target <= source;
                        self.edges.push((if closes_loop { saving * 1e-3 } else { saving }, source, target));
                    }
                }
                _ => {}
            }
        }
        self.edges.sort_by(|left, right| right.0.total_cmp(&left.0));
    }

    fn link_chains(&mut self, function: &MachineFunction) {
        let links = &mut self.links;
        links.clear();
        links.extend(function.block_ids().map(|block| Link {
            next: MBlock::NONE,
            has_previous: false,
            other_end: block,
        }));
        for &(_, source, target) in &self.edges {
            let (first, last) = (links[source.index()].other_end, links[target.index()].other_end);
            if links[source.index()].next.is_none() && !links[target.index()].has_previous && first != target {
                links[source.index()].next = target;
                links[target.index()].has_previous = true;
                links[first.index()].other_end = last;
                links[last.index()].other_end = first;
            }
        }
    }
}

/// After allocation, sends branches past the blocks that only jump. Those lose their edges, and a block may then be
/// twice in a list.
pub fn bypass_jumps(function: &mut MachineFunction) {
    let only_jumps = |function: &MachineFunction, block: MBlock| {
        function[block].insts.len() == 1
            && function.terminator(block).opcode == Opcode::JUMP
            && function[block].label.is_none()
            && block != MBlock(0)
    };
    // Backwards, so that a run of such blocks collapses from its end. A jump to one that stays is not followed.
    let mut has_changed = false;
    for block in function.block_ids().rev() {
        if only_jumps(function, block)
            && let [mut target] = function[block].successors[..]
        {
            if only_jumps(function, target) && function[target].predecessors.is_empty() {
                target = function[target].successors[0];
            }
            if !only_jumps(function, target) {
                function[block].successors[0] = target;
                function[block].predecessors.clear();
                has_changed = true;
            }
        }
    }
    if !has_changed {
        return;
    }
    let is_bypassed = |function: &MachineFunction, block: MBlock| {
        function[block].predecessors.is_empty() && only_jumps(function, block)
    };
    for block in function.block_ids() {
        for position in 0..function[block].successors.len() {
            let target = function[block].successors[position];
            if is_bypassed(function, target) {
                function[block].successors[position] = function[target].successors[0];
            }
        }
    }
    for block in function.block_ids() {
        if is_bypassed(function, block) {
            function[block].successors.clear();
        }
    }
    function.recompute_predecessors();
}
