//! Numbers, hoists and sinks the pure instructions that selection made, before registers are allocated.
//!
//! A forward sweep lifts each out of the loops that do not change its operands, and merges it with an equal one that
//! dominates it. A backward sweep drops the unused ones, and lowers the others to a colder block that still dominates
//! their uses. It also delays the next value of a phi until the last one is dead, which saves a copy in many loops.
//!
//! Neither sweep looks at register pressure. A hoisted constant is only an offer, since the allocator remakes
//! constants where it lacks room, and any other hoisted value costs at worst a reload in place of its instruction.

use super::dominators::Dominators;
use crate::machine::{Constraint, MBlock, MInst, MachineFunction, Opcode, Role, Traits, VReg};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};

/// An instruction moves only to a block that runs at most this often, relative to its own.
const HOIST_RATIO: f32 = 0.25;
const SINK_RATIO: f32 = 0.8;
/// How many equal instructions are tried for dominance, and how many steps are taken up the dominator tree.
const MAX_CANDIDATES: usize = 4;
const MAX_STEPS: usize = 16;

const IMMOVABLE: Traits = Traits(
    Traits::TERMINATOR.0
        | Traits::CALL.0
        | Traits::STORES.0
        | Traits::ORDERED.0
        | Traits::WRITES_FLAGS.0
        | Traits::READS_FLAGS.0,
);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Kind {
    Fixed,
    Pure,
    /// It can sink if nothing after it in its block writes memory.
    Load,
}

/// The parts of a block, in order. Within one, instructions keep their original order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
enum Zone {
    /// What arrives in fixed registers.
    Entry,
    Sunk,
    Body,
    /// What is hoisted here, and the next values of phis.
    Late,
    /// The compare that the terminator tests, and the counters that it reads.
    Compare,
    /// The other counters.
    Last,
    #[default]
    Terminator,
}

const ZONES: usize = Zone::Terminator as usize + 1;

#[derive(Clone, Copy, Debug)]
struct Placement {
    /// `NONE` once it is removed.
    block: MBlock,
    /// The previous instruction with the same hash, or `u32::MAX`.
    previous: u32,
    zone: Zone,
    kind: Kind,
}

#[derive(Clone, Copy, Default, Debug)]
struct Value {
    block: MBlock,
    replacement: VReg,
    /// The lowest block known to dominate its uses so far, or `NONE` if there are none.
    users: MBlock,
    /// The zone of its first use in that block.
    first_zone: Zone,
    is_phi: bool,
    feeds_phi: bool,
}

/// Its buffers are reused from function to function.
#[derive(Default, Debug)]
pub struct Motion {
    dominators: Dominators,
    placements: Vec<Placement>,
    values: Vec<Value>,
    newest_by_hash: FxHashMap<u32, u32>,
    /// By block and zone, where its next instruction goes.
    cursors: Vec<[u32; ZONES]>,
    insts: Vec<MInst>,
}

impl Motion {
    /// Requires SSA form, with the blocks in reverse postorder.
    pub fn run(&mut self, function: &mut MachineFunction) {
        self.dominators.compute(function);
        self.values.clear();
        self.values.resize(function.classes.len(), Value::default());
        self.placements.clear();
        let unplaced = Placement { block: MBlock::NONE, previous: u32::MAX, zone: Zone::Body, kind: Kind::Fixed };
        self.placements.resize(function.insts.len(), unplaced);
        // Clearing costs its capacity, which one large function must not impose on all the small ones.
        if self.newest_by_hash.capacity() > 8 * function.insts.len() + 256 {
            self.newest_by_hash = FxHashMap::default();
        }
        self.newest_by_hash.clear();
        for block in function.block_ids() {
            self.hoist_block(function, block);
        }
        self.note_phi_inputs(function);
        for block in function.block_ids().rev() {
            self.sink_block(function, block);
        }
        self.rebuild(function);
    }

    fn hoist_block(&mut self, function: &mut MachineFunction, block: MBlock) {
        for phi in function.phis_of(block) {
            self.values[phi.result.index()] = Value { block, is_phi: true, ..Value::default() };
        }
        for index in function[block].insts.start as usize..function[block].insts.end as usize {
            let inst = &function.insts[index];
            let (mut results, mut newest_source, mut is_free) = (0, MBlock(0), true);
            for operand in &mut function.operands[inst.operand_range()] {
                if operand.vreg.is_none() {
                    is_free &= operand.role == Role::Use;
                    continue;
                }
                is_free &= operand.constraint != Constraint::Fixed;
                let value = &mut self.values[operand.vreg.index()];
                if operand.role != Role::Use {
                    (value.block, results) = (block, results + 1);
                } else {
                    if value.replacement.is_some() {
                        operand.vreg = value.replacement;
                    }
                    newest_source = newest_source.max(self.values[operand.vreg.index()].block);
                }
            }
            let kind = match inst.traits {
                _ if !is_free || results != 1 || inst.clobbers != 0 || inst.opcode == Opcode::ENTRY => Kind::Fixed,
                traits if traits.any(Traits::REMATERIALIZABLE) => Kind::Pure,
                traits if traits.any(IMMOVABLE) => Kind::Fixed,
                traits if traits.any(Traits::LOADS) => Kind::Load,
                _ => Kind::Pure,
            };
            let is_last_compare = index + 2 == function[block].insts.end as usize
                && results == 0
                && inst.traits.any(Traits::WRITES_FLAGS)
                && !inst.traits.any(Traits::LOADS | Traits::STORES | Traits::ORDERED);
            let zone = match inst.traits.any(Traits::TERMINATOR) {
                true => Zone::Terminator,
                false if inst.opcode == Opcode::ENTRY => Zone::Entry,
                false if is_last_compare => Zone::Compare,
                false => Zone::Body,
            };
            self.placements[index] = Placement { block, previous: u32::MAX, zone, kind };
            if kind == Kind::Pure {
                let target = self.hoist_target(function, block, newest_source);
                if target != block {
                    (self.placements[index].block, self.placements[index].zone) = (target, Zone::Late);
                    self.values[function.operands_of(inst)[0].vreg.index()].block = target;
                }
                self.number(function, index, block);
            }
        }
    }

    /// The coldest block before a loop around `block` that comes no earlier than `newest_source`. The blocks of the
    /// operands all dominate `block`, so the last of them is dominated by the others.
    fn hoist_target(&self, function: &MachineFunction, block: MBlock, newest_source: MBlock) -> MBlock {
        let (mut best, mut limit) = (block, function[block].frequency * HOIST_RATIO);
        let mut header = function[block].loop_header;
        for _ in 0..MAX_STEPS {
            if header.is_none() || header <= newest_source {
                break;
            }
            let before = self.dominators.parent(header);
            if function[before].frequency <= limit {
                (best, limit) = (before, function[before].frequency);
            }
            header = function[before].loop_header;
        }
        best
    }

    fn number(&mut self, function: &MachineFunction, index: usize, block: MBlock) {
        let inst = &function.insts[index];
        let operands = function.operands_of(inst);
        let mut hasher = FxHasher::default();
        (inst.opcode, inst.immediates[0], inst.immediates[1], inst.immediates[2]).hash(&mut hasher);
        operands[1..].iter().for_each(|operand| operand.vreg.hash(&mut hasher));
        let newest = self.newest_by_hash.entry(hasher.finish() as u32).or_insert(u32::MAX);
        let mut candidate = *newest;
        for _ in 0..MAX_CANDIDATES {
            let Some(placement) = self.placements.get(candidate as usize) else { break };
            let other = &function.insts[candidate as usize];
            let other_operands = function.operands_of(other);
            if self.dominators.dominates(placement.block, block)
                && (other.opcode, other.immediates) == (inst.opcode, inst.immediates)
                && other_operands[1..] == operands[1..]
                && function.classes[other_operands[0].vreg.index()] == function.classes[operands[0].vreg.index()]
                // One that hoists further than its equal is better on its own.
                && placement.block <= self.placements[index].block
            {
                self.values[operands[0].vreg.index()].replacement = other_operands[0].vreg;
                self.placements[index].block = MBlock::NONE;
                return;
            }
            candidate = placement.previous;
        }
        self.placements[index].previous = std::mem::replace(newest, index as u32);
    }

    fn note_phi_inputs(&mut self, function: &mut MachineFunction) {
        for block in &function.blocks {
            for phi in &function.phis[block.phis.start as usize..block.phis.end as usize] {
                for (input, &source) in
                    function.phi_inputs[phi.first_input as usize..].iter_mut().zip(&block.predecessors)
                {
                    if input.is_some() {
                        if self.values[input.index()].replacement.is_some() {
                            *input = self.values[input.index()].replacement;
                        }
                        self.values[input.index()].feeds_phi = true;
                        self.note_use(*input, source, Zone::Terminator);
                    }
                }
            }
        }
    }

    #[inline]
    fn note_use(&mut self, value: VReg, block: MBlock, zone: Zone) {
        let value = &mut self.values[value.index()];
        let users = if value.users.is_none() || block == value.block {
            block
        } else {
            let path = std::iter::successors(Some(value.users), |&below| Some(self.dominators.parent(below)));
            path.take(MAX_STEPS).find(|&above| self.dominators.dominates(above, block)).unwrap_or(value.block)
        };
        if std::mem::replace(&mut value.users, users) != users {
            value.first_zone = Zone::Terminator;
        }
        if block == users {
            value.first_zone = value.first_zone.min(zone);
        }
    }

    fn sink_block(&mut self, function: &MachineFunction, block: MBlock) {
        let mut is_memory_unchanged = true;
        for index in (function[block].insts.start as usize..function[block].insts.end as usize).rev() {
            let (inst, mut placement) = (&function.insts[index], self.placements[index]);
            let operands = function.operands_of(inst);
            if placement.block.is_none() {
                continue;
            }
            if placement.kind != Kind::Fixed {
                let Value { users, first_zone, feeds_phi, .. } = self.values[operands[0].vreg.index()];
                // The next value of a phi can share the register of the last if it is made after that one's uses.
                let is_step = feeds_phi
                    && placement.kind == Kind::Pure
                    && operands[1..].iter().any(|it| it.vreg.is_some() && self.values[it.vreg.index()].is_phi)
                    && function[users].frequency <= function[placement.block].frequency
                    && function[users].loop_depth <= function[placement.block].loop_depth;
                let target = match placement.kind {
                    _ if users.is_none() || users == placement.block || is_step => users,
                    Kind::Pure if inst.traits.any(Traits::REMATERIALIZABLE) => placement.block,
                    Kind::Pure => self.sink_target(function, placement.block, users, |_| true),
                    _ if !is_memory_unchanged => block,
                    _ => {
                        self.sink_target(function, block, users, |target| function[target].predecessors[..] == [block])
                    }
                };
                if is_step && first_zone >= Zone::Late {
                    // A counter goes last, since other steps may read its old value.
                    let is_counter = operands.iter().filter(|operand| operand.vreg.is_some()).count() == 2;
                    (placement.block, placement.zone) =
                        (target, if is_counter { first_zone.min(Zone::Last) } else { Zone::Late });
                } else if target != placement.block {
                    (placement.block, placement.zone) = (target, Zone::Sunk);
                }
                self.placements[index] = placement;
                if target.is_none() {
                    continue;
                }
            }
            is_memory_unchanged &= !inst.traits.any(Traits::STORES | Traits::CALL | Traits::ORDERED);
            for operand in operands.iter().filter(|operand| operand.role == Role::Use && operand.vreg.is_some()) {
                self.note_use(operand.vreg, placement.block, placement.zone);
            }
        }
    }

    /// The highest of the coldest blocks on the way from `users` up to `block`, which keeps the operands' lives short.
    fn sink_target(
        &self,
        function: &MachineFunction,
        block: MBlock,
        users: MBlock,
        test: impl Fn(MBlock) -> bool,
    ) -> MBlock {
        let (mut best, mut limit) = (block, function[block].frequency * SINK_RATIO);
        let path = std::iter::successors(Some(users), |&below| Some(self.dominators.parent(below)));
        for target in path.take_while(|&target| target != block).take(MAX_STEPS) {
            let data = &function[target];
            if data.frequency <= limit && data.loop_depth <= function[block].loop_depth && test(target) {
                (best, limit) = (target, data.frequency);
            }
        }
        best
    }

    fn rebuild(&mut self, function: &mut MachineFunction) {
        self.cursors.clear();
        self.cursors.resize(function.blocks.len(), [0; ZONES]);
        for placement in self.placements.iter().filter(|placement| placement.block.is_some()) {
            self.cursors[placement.block.index()][placement.zone as usize] += 1;
        }
        let mut count = 0;
        for cursor in self.cursors.iter_mut().flatten() {
            count += std::mem::replace(cursor, count);
        }
        self.insts.clear();
        self.insts.extend_from_slice(&function.insts[..count as usize]);
        for block in &function.blocks {
            for index in block.insts.start as usize..block.insts.end as usize {
                let placement = self.placements[index];
                if let Some(cursors) = self.cursors.get_mut(placement.block.index()) {
                    self.insts[cursors[placement.zone as usize] as usize] = function.insts[index];
                    cursors[placement.zone as usize] += 1;
                }
            }
        }
        let mut start = 0;
        for (block, cursors) in function.blocks.iter_mut().zip(&self.cursors) {
            block.insts = std::mem::replace(&mut start, cursors[ZONES - 1])..cursors[ZONES - 1];
        }
        std::mem::swap(&mut function.insts, &mut self.insts);
    }
}
