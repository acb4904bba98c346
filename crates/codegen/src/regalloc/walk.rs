//! The walk over the blocks: what each register holds, how one is chosen, and how one is vacated.
//!
//! Invariant: a live value is in at most one register. If it is in none, or is not dirty, its slot holds it or it
//! can be rematerialized.

use super::liveness::Segment;
use super::moves::{Move, Place};
use super::order::cost;
use super::values::{Extent, LATER, NEVER, Shape};
use super::{Allocator, indices, refill};
use crate::machine::{Constraint, MBlock, MachineFunction, Reg, Role, VReg};
use lemmac_ir::{Error, Result};
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Held {
    pub value: VReg,
    pub reg: Reg,
    pub dirty: bool,
}

#[derive(Clone, Default)]
pub struct BlockState {
    /// In `states`.
    pub entry: Range<u32>,
    pub exit: Range<u32>,
    /// In the list of moves: those between its instructions.
    pub moves: Range<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct RegisterState {
    pub holder: VReg,
    /// Its position in `occupied`.
    position: u32,
    /// Each of these is the last `time` at which it was so. The instruction reads it, or nothing may be moved into it.
    pub locked: u32,
    /// The instruction writes it.
    pub defined: u32,
    /// It is loaded or overwritten before the instruction has read everything, with `claimant` if that is a use.
    pub claimed: u32,
    pub claimant: VReg,
}

#[derive(Default)]
pub struct Walk {
    pub registers: Vec<RegisterState>,
    pub occupied: Vec<Reg>,
    pub states: Vec<Held>,
    pub blocks: Vec<BlockState>,
    /// By operand, the next use of its value after it.
    pub next_uses: Vec<u32>,
    /// Counts instructions and block entries.
    pub time: u32,
    pub block: MBlock,
    pub frequency: f32,
    /// The current instruction, its first point, and its clobbers.
    pub inst: u32,
    pub point: u32,
    pub clobbers: u8,
}

impl std::ops::Index<Reg> for Walk {
    type Output = RegisterState;
    #[inline]
    fn index(&self, reg: Reg) -> &RegisterState {
        &self.registers[reg.0 as usize]
    }
}

impl std::ops::IndexMut<Reg> for Walk {
    #[inline]
    fn index_mut(&mut self, reg: Reg) -> &mut RegisterState {
        &mut self.registers[reg.0 as usize]
    }
}

impl Walk {
    pub fn entry(&self, block: MBlock) -> &[Held] {
        &self.states[indices(&self.blocks[block.index()].entry)]
    }

    pub fn exit(&self, block: MBlock) -> &[Held] {
        &self.states[indices(&self.blocks[block.index()].exit)]
    }

    /// Whether a value may be put there before the current instruction and found there after it.
    #[inline]
    pub fn is_untouched(&self, reg: Reg) -> bool {
        self[reg].locked != self.time && self[reg].defined != self.time
    }
}

impl Allocator {
    pub(super) fn walk_blocks(&mut self, function: &mut MachineFunction) -> Result<()> {
        let walk = &mut self.walk;
        refill(&mut walk.registers, self.registers.all.len(), RegisterState::default());
        refill(&mut walk.blocks, function.blocks.len(), BlockState::default());
        walk.next_uses.resize(function.operands.len(), NEVER);
        walk.occupied.clear();
        walk.states.clear();
        walk.time = 0;
        self.joins.reset(if self.has_plan { self.values.all.len() } else { 0 });
        for rank in 0..self.order.blocks.len() {
            let block = self.order.blocks[rank];
            (self.walk.block, self.walk.frequency) = (block, cost(function[block].frequency));
            (self.walk.point, self.walk.clobbers) = (self.order[block].start, 0);
            self.walk.time += 1;
            self.find_next_uses(function, block);
            if self.has_plan {
                self.enter_block(function, block);
            }
            let (entry, first_move) = (self.record_state(), self.moves.list.len() as u32);
            for index in indices(&function[block].insts) {
                self.walk.inst = index as u32;
                self.walk.point += 2;
                self.walk.time += 1;
                let inst = &function.insts[index];
                self.walk.clobbers = inst.clobbers;
                let range = inst.operand_range();
                let (first, operands) = (range.start, &mut function.operands[range]);
                match self.values.shapes[index] {
                    Shape::Plain => self.assign_plain(operands, first)?,
                    Shape::Constrained => self.assign_constrained(operands, first)?,
                    Shape::Idle | Shape::Dropped => {}
                }
            }
            let (exit, moves) = (self.record_state(), first_move..self.moves.list.len() as u32);
            self.walk.blocks[block.index()] = BlockState { entry, exit, moves };
            while let Some(&reg) = self.walk.occupied.last() {
                self.release(reg);
            }
        }
        Ok(())
    }

    /// Leaves each value's `next_use` at its first use in the block. Walking the block makes it `LATER` or `NEVER` again.
    fn find_next_uses(&mut self, function: &MachineFunction, block: MBlock) {
        let last_point = self.order[block].end - 1;
        for index in indices(&function[block].insts).rev() {
            if matches!(self.values.shapes[index], Shape::Idle | Shape::Dropped) {
                continue;
            }
            let range = function.insts[index].operand_range();
            for (operand, next) in function.operands[range.clone()].iter().zip(&mut self.walk.next_uses[range]).rev() {
                if operand.vreg.is_none() {
                    continue;
                }
                let value = &mut self.values[operand.vreg];
                if value.next_use >= LATER {
                    let lives_on = value.extent == Extent::Global && self.liveness.is_live_at(operand.vreg, last_point);
                    (value.next_use, value.hint) = (if lives_on { LATER } else { NEVER }, Reg::NONE);
                }
                *next = value.next_use;
                if operand.role == Role::Use {
                    value.next_use = index as u32;
                    if operand.constraint == Constraint::Fixed && self.registers[operand.reg].allocatable {
                        value.hint = operand.reg;
                    }
                }
            }
        }
    }

    fn record_state(&mut self) -> Range<u32> {
        let Walk { states, occupied, registers, .. } = &mut self.walk;
        let start = states.len() as u32;
        states.extend(occupied.iter().map(|&reg| {
            let value = registers[reg.0 as usize].holder;
            Held { value, reg, dirty: self.values[value].dirty }
        }));
        start..states.len() as u32
    }

    #[inline]
    pub(super) fn hold(&mut self, value: VReg, reg: Reg, dirty: bool) {
        debug_assert!(self.walk[reg].holder.is_none() && self.values[value].reg == Reg::NONE);
        (self.walk[reg].holder, self.walk[reg].position) = (value, self.walk.occupied.len() as u32);
        self.walk.occupied.push(reg);
        (self.values[value].reg, self.values[value].dirty) = (reg, dirty);
        self.registers[reg].written = true;
    }

    #[inline]
    pub(super) fn release(&mut self, reg: Reg) {
        let RegisterState { holder, position, .. } = self.walk[reg];
        self.values[holder].reg = Reg::NONE;
        self.walk[reg].holder = VReg::NONE;
        self.walk.occupied.swap_remove(position as usize);
        if let Some(&moved) = self.walk.occupied.get(position as usize) {
            self.walk[moved].position = position;
        }
    }

    /// Where a live value can be read from.
    #[inline]
    pub(super) fn place_of(&mut self, value: VReg) -> Place {
        match self.values[value].reg {
            Reg::NONE if self.values[value].rematerializable => Place::Definition,
            Reg::NONE => Place::Slot(self.slot_of(value)),
            reg => Place::Reg(reg),
        }
    }

    /// Stores a dirty value, unless it turns out cheaper to store it at its definition.
    pub(super) fn store(&mut self, value: VReg, reg: Reg, store_cost: f32) {
        let to = Place::Slot(self.slot_of(value));
        let is_local = self.values[value].extent == Extent::Local && (!self.has_plan || self.webs.is_alone(value));
        if !is_local {
            self.values[value].store_cost += store_cost;
        }
        self.moves.list.push((self.walk.inst, Move { value, from: Place::Reg(reg), to, is_eviction: !is_local }));
    }

    pub(super) fn evict(&mut self, reg: Reg) {
        let value = self.walk[reg].holder;
        if self.values[value].dirty {
            self.store(value, reg, self.walk.frequency);
        }
        self.release(reg);
    }

    /// Brings a value to a free register, from wherever it is.
    pub(super) fn fetch(&mut self, value: VReg, reg: Reg) {
        let (from, mut dirty) = (self.place_of(value), false);
        if let Place::Reg(old) = from {
            dirty = self.values[value].dirty;
            self.release(old);
        }
        self.moves.list.push((self.walk.inst, Move::new(value, from, Place::Reg(reg))));
        self.hold(value, reg, dirty);
    }

    /// The points ahead over which a value would like to keep a register that it gets now.
    fn stretch_ahead(&self, value: VReg) -> Segment {
        let start = self.walk.point + 1;
        let segments = self.liveness.segments(value);
        let current = segments.get(segments.partition_point(|segment| segment.end <= start));
        Segment { start, end: current.map_or(0, |found| found.end).min(self.order[self.walk.block].end).max(start + 1) }
    }

    /// An empty register that passes the test, costs no save, and that the plan does not need soon.
    #[inline]
    pub(super) fn find_spare(&self, value: VReg, test: impl Fn(&Self, Reg) -> bool) -> Reg {
        let is_usable =
            |reg: Reg| self.walk[reg].holder.is_none() && test(self, reg) && !self.registers.costs_save(reg);
        let (hint, class) = (self.values[value].hint, self.values[value].class);
        let hint = (hint != Reg::NONE).then_some(hint);
        let mut candidates = hint.into_iter().chain(self.registers.candidates(class).iter().copied());
        if !self.has_plan {
            return candidates.find(|&reg| is_usable(reg)).unwrap_or(Reg::NONE);
        }
        let ahead = [self.stretch_ahead(value)];
        candidates
            .find(|&reg| is_usable(reg) && self.plan.occupancy.is_free(reg.0 as usize, &ahead))
            .unwrap_or(Reg::NONE)
    }

    /// Where a value that has to leave its register can stay across the current instruction, if it is worth a copy.
    pub(super) fn find_refuge(&self, value: VReg) -> Reg {
        let (home, info) = (self.home(value), &self.values[value]);
        let is_safe = |this: &Self, reg| {
            this.walk.is_untouched(reg) && this.registers.survives(this.walk.clobbers, info.class, reg)
        };
        if home != Reg::NONE && self.walk[home].holder.is_none() && is_safe(self, home) {
            home
        } else if info.dirty && (info.next_use < LATER || home != Reg::NONE) {
            self.find_spare(value, is_safe)
        } else {
            Reg::NONE
        }
    }

    /// Empties a register that passes the test, for `value`.
    #[inline]
    pub(super) fn choose(&mut self, value: VReg, test: impl Fn(&Self, Reg) -> bool + Copy) -> Result<Reg> {
        let home = self.home(value);
        if home != Reg::NONE && test(self, home) {
            if self.walk[home].holder.is_none() {
                return Ok(home);
            }
            if self.values[value].extent != Extent::Local || !self.webs.is_alone(value) {
                self.displace(home);
                return Ok(home);
            }
        }
        match self.find_spare(value, test) {
            Reg::NONE => self.make_room(value, &test),
            reg => Ok(reg),
        }
    }

    fn displace(&mut self, reg: Reg) {
        let value = self.walk[reg].holder;
        match self.find_refuge(value) {
            Reg::NONE => self.evict(reg),
            refuge => self.fetch(value, refuge),
        }
    }

    /// Takes an empty register after all, or else that of the value which will be missed least.
    #[inline(never)]
    fn make_room(&mut self, value: VReg, test: &dyn Fn(&Self, Reg) -> bool) -> Result<Reg> {
        let loss = |reg: Reg| {
            let holder = self.walk[reg].holder;
            if holder.is_none() {
                return if self.registers.costs_save(reg) { -1.0 } else { -2.0 };
            }
            let info = &self.values[holder];
            let moves = if info.dirty { 2.0 } else { 1.0 };
            if info.next_use < LATER {
                return 2.0 + moves / (info.next_use - self.walk.inst + 1) as f32;
            }
            let weight = if self.has_plan { self.webs[self.webs.leader(holder)].weight } else { 0.0 };
            let importance = moves * weight / self.walk.frequency;
            f32::from(u8::from(self.home(holder) == reg)) + 1.0 - 1.0 / (1.0 + importance)
        };
        let candidates = self.registers.candidates(self.values[value].class).iter().filter(|&&reg| test(self, reg));
        let (_, reg) = candidates
            .map(|&reg| (loss(reg), reg))
            .min_by(|left, right| left.0.total_cmp(&right.0))
            .ok_or_else(|| Error::new("an instruction needs more registers than the target has"))?;
        if self.walk[reg].holder.is_some() {
            self.displace(reg);
        }
        Ok(reg)
    }
}
