//! Finds the moves that turn each block's final state into the one that its successor starts with, and where they go.
//!
//! A block that several indirect jumps reach has one address, so its edges cannot have moves of their own. They meet
//! in a *landing* block where every value is in its slot, and each phi's input in a slot that serves only for that.

use super::moves::{Move, Place};
use super::order::cost;
use super::values::Extent;
use super::{Allocator, indices, refill};
use crate::machine::{FrameObjectId, MBlock, MachineFunction, Reg, Traits, VReg};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What the jump of a block that splits an edge costs, on average.
const JUMP_COST: f32 = 0.5;

#[derive(Clone, Default)]
pub struct BlockEdges {
    /// The moves just before its terminator.
    pub tail: Range<u32>,
    indirect_sources: u32,
    /// The block where the indirect jumps to it meet, once there is one.
    pub landing: MBlock,
}

/// Moves that need a block of their own.
pub struct Split {
    /// `NONE` for a landing.
    pub source: MBlock,
    pub position: usize,
    pub target: MBlock,
    pub moves: Range<u32>,
}

/// Where the current target expects a value. Unless it is dirty there, its slot must hold it too.
#[derive(Clone, Copy)]
struct Wanted {
    reg: Reg,
    dirty: bool,
}

const IN_SLOT: Wanted = Wanted { reg: Reg::NONE, dirty: false };

#[derive(Default)]
pub struct Edges {
    /// By value.
    wanted: Vec<Wanted>,
    pub blocks: Vec<BlockEdges>,
    pub splits: Vec<Split>,
    /// By phi.
    transfer_slots: FxHashMap<VReg, FrameObjectId>,
}

impl Allocator {
    pub(super) fn resolve_edges(&mut self, function: &MachineFunction) {
        refill(&mut self.edges.blocks, function.blocks.len(), BlockEdges::default());
        self.edges.wanted.resize(self.values.all.len(), IN_SLOT);
        self.edges.splits.clear();
        self.edges.transfer_slots.clear();
        let is_indirect = |block: MBlock| function.terminator(block).traits.any(Traits::INDIRECT);
        for source in function.block_ids().filter(|&source| is_indirect(source)) {
            for target in &function[source].successors {
                self.edges.blocks[target.index()].indirect_sources += 1;
            }
        }
        for source in function.block_ids() {
            self.show_exit_state(source, true);
            let lands = |this: &Self, target: MBlock| {
                is_indirect(source) && this.edges.blocks[target.index()].indirect_sources > 1
            };
            let successors = || function[source].successors.iter().copied().enumerate();
            let start = self.moves.list.len() as u32;
            for (position, target) in successors() {
                if lands(self, target) {
                    self.leave_for_landing(function, source, position, target);
                }
            }
            self.edges.blocks[source.index()].tail = start..self.moves.list.len() as u32;
            for (position, target) in successors() {
                if !lands(self, target) {
                    self.resolve_edge(function, source, position, target);
                }
            }
            self.show_exit_state(source, false);
        }
        for target in function.block_ids() {
            if self.edges.blocks[target.index()].indirect_sources > 1 {
                let start = self.moves.list.len() as u32;
                self.show_entry_state(target, true);
                self.add_entry_moves(function, target, 0.0, |this, result, _| {
                    Some((result, Place::Slot(this.transfer_slot(result))))
                });
                self.show_entry_state(target, false);
                self.flush_moves();
                let moves = start..self.moves.list.len() as u32;
                self.edges.splits.push(Split { source: MBlock::NONE, position: 0, target, moves });
            }
        }
    }

    /// Makes the values' `reg` and `dirty` those at the end of a block, or clears them again.
    fn show_exit_state(&mut self, block: MBlock, shown: bool) {
        for held in self.walk.exit(block) {
            let value = &mut self.values[held.value];
            (value.reg, value.dirty) = if shown { (held.reg, held.dirty) } else { (Reg::NONE, false) };
        }
    }

    fn show_entry_state(&mut self, block: MBlock, shown: bool) {
        for held in self.walk.entry(block) {
            self.edges.wanted[held.value.index()] =
                if shown { Wanted { reg: held.reg, dirty: held.dirty } } else { IN_SLOT };
        }
    }

    fn input_index(&self, source: MBlock, position: usize) -> usize {
        self.order.input_index[self.order.edges.first_edge(source) + position] as usize
    }

    fn is_used_phi(&self, result: VReg) -> bool {
        self.values[result].extent == Extent::Unknown || !self.liveness.segments(result).is_empty()
    }

    fn transfer_slot(&mut self, result: VReg) -> FrameObjectId {
        let size = self.registers.spill_size(self.values[result].class);
        *self.edges.transfer_slots.entry(result).or_insert_with(|| self.slots.create(size))
    }

    fn leave_for_landing(&mut self, function: &MachineFunction, source: MBlock, position: usize, target: MBlock) {
        for held in self.walk.exit(source).iter().filter(|held| held.dirty) {
            if self.liveness.is_live_at(held.value, self.order[target].start) {
                self.values[held.value].store_cost = f32::INFINITY;
            }
        }
        for phi in function.phis_of(target) {
            let input = function.phi_inputs[phi.first_input as usize + self.input_index(source, position)];
            if input.is_some() && self.is_used_phi(phi.result) {
                let step = Move::new(input, self.place_of(input), Place::Slot(self.transfer_slot(phi.result)));
                self.moves.add(step);
            }
        }
        self.flush_moves();
    }

    fn resolve_edge(&mut self, function: &MachineFunction, source: MBlock, position: usize, target: MBlock) {
        let is_only_entry = function[target].predecessors.len() == 1;
        if function[target].phis.is_empty() && (is_only_entry || !self.has_plan) {
            return;
        }
        let terminator = function.terminator(source);
        let is_only_exit = function[source].successors.len() == 1 && terminator.operand_count == 0;
        let frequency = cost(self.order.edges.leaving(source)[position]);
        let store_cost = if is_only_entry || is_only_exit { frequency } else { 2.0 * frequency };
        let (start, input_index) = (self.moves.list.len() as u32, self.input_index(source, position));

        self.show_entry_state(target, true);
        for index in indices(&self.walk.blocks[source.index()].exit) {
            let held = self.walk.states[index];
            if held.dirty
                && !self.edges.wanted[held.value.index()].dirty
                && self.liveness.is_live_at(held.value, self.order[target].start)
            {
                self.store(held.value, held.reg, store_cost);
            }
        }
        self.add_entry_moves(function, target, store_cost, |this, _, first_input| {
            let input = function.phi_inputs[first_input + input_index];
            input.is_some().then(|| (input, this.place_of(input)))
        });
        self.show_entry_state(target, false);
        let can_hoist = !is_only_entry && !is_only_exit && self.can_hoist(function, source, position);
        self.flush_moves();

        let moves = start..self.moves.list.len() as u32;
        if moves.is_empty() {
        } else if is_only_exit || can_hoist {
            self.edges.blocks[source.index()].tail = moves;
        } else {
            self.edges.splits.push(Split { source, position, target, moves });
        }
    }

    /// Fills the parallel copy. `input` gives the value and the place that a phi takes, from where its inputs start.
    fn add_entry_moves(
        &mut self,
        function: &MachineFunction,
        target: MBlock,
        store_cost: f32,
        input: impl Fn(&mut Self, VReg, usize) -> Option<(VReg, Place)>,
    ) {
        for index in indices(&self.walk.blocks[target.index()].entry) {
            let held = self.walk.states[index];
            if self.values[held.value].block != target {
                let from = self.place_of(held.value);
                self.moves.add(Move::new(held.value, from, Place::Reg(held.reg)));
            }
        }
        for phi in function.phis_of(target) {
            if !self.is_used_phi(phi.result) {
                continue;
            }
            let Some((value, from)) = input(self, phi.result, phi.first_input as usize) else { continue };
            let Wanted { reg, dirty } = self.edges.wanted[phi.result.index()];
            if reg != Reg::NONE {
                self.moves.add(Move::new(value, from, Place::Reg(reg)));
            }
            if !dirty {
                let slot = self.slot_of(phi.result);
                match from {
                    Place::Reg(reg) if self.shares_slot(value, phi.result) => {
                        if self.values[value].dirty {
                            self.store(value, reg, store_cost);
                        }
                    }
                    _ => self.moves.add(Move::new(value, from, Place::Slot(slot))),
                }
            }
        }
    }

    /// Whether the parallel copy of a critical edge is safe before the branch, and cheaper there than with a jump.
    fn can_hoist(&self, function: &MachineFunction, source: MBlock, position: usize) -> bool {
        let (terminator, data) = (function.terminator(source), &function[source]);
        if !self.has_plan
            || !terminator.traits.any(Traits::CONDITIONAL)
            || data.successors.len() != 2
            || !self.edges.blocks[source.index()].tail.is_empty()
        {
            return false;
        }
        let (frequencies, count) = (self.order.edges.leaving(source), self.moves.parallel.len());
        // The other edge would run the moves in vain. This one saves a jump, unless layout would have removed it.
        if count == 0 || frequencies[1 - position] * count as f32 > frequencies[position] * JUMP_COST {
            return false;
        }
        let (other, other_input) = (data.successors[1 - position], self.input_index(source, 1 - position));
        let is_needed = |value: VReg| {
            self.liveness.is_live_at(value, self.order[other].start)
                || function
                    .phis_of(other)
                    .iter()
                    .any(|phi| function.phi_inputs[phi.first_input as usize + other_input] == value)
        };
        self.moves.parallel.iter().all(|step| match step.to {
            Place::Reg(reg) => {
                function.operands_of(terminator).iter().all(|operand| operand.reg != reg)
                    && !self.walk.exit(source).iter().any(|held| held.reg == reg && is_needed(held.value))
            }
            _ => false,
        })
    }
}
