//! Decides what the registers hold at the start of a block, from what they hold at the ends of those before it.

use super::order::cost;
use super::values::LATER;
use super::walk::Held;
use super::{Allocator, indices, refill};
use crate::machine::{MBlock, MachineFunction, Opcode, Reg, VReg};

/// The share of a join's frequency with which a value must arrive in registers to stay in one.
const MIN_SHARE: f32 = 0.35;

/// How one value reaches the current join.
#[derive(Clone, Copy)]
struct Arrival {
    frequency: f32,
    /// The most frequent edge that has it in a register, and that register.
    best_frequency: f32,
    reg: Reg,
    is_listed: bool,
    /// All the edges that have it in a register agree on which.
    is_unanimous: bool,
    dirty: bool,
}

const ABSENT: Arrival =
    Arrival { frequency: 0.0, best_frequency: 0.0, reg: Reg::NONE, is_listed: false, is_unanimous: true, dirty: false };

#[derive(Default)]
pub struct Joins {
    arrivals: Vec<Arrival>,
    /// The live values and phis that some walked edge has in a register, or that cost a move whatever is decided.
    pub arriving: Vec<VReg>,
}

impl Joins {
    pub fn reset(&mut self, values: usize) {
        refill(&mut self.arrivals, values, ABSENT);
        self.arriving.clear();
    }

    pub fn is_arriving(&self, value: VReg) -> bool {
        self.arrivals[value.index()].is_listed
    }

    fn note(&mut self, value: VReg, reg: Reg, dirty: bool, frequency: f32) {
        let arrival = &mut self.arrivals[value.index()];
        if !arrival.is_listed {
            (arrival.is_listed, arrival.reg) = (true, reg);
            self.arriving.push(value);
        }
        arrival.is_unanimous &= arrival.reg == reg;
        arrival.dirty |= dirty;
        arrival.frequency += frequency;
        if reg != Reg::NONE && frequency >= arrival.best_frequency {
            (arrival.best_frequency, arrival.reg) = (frequency, reg);
        }
    }
}

impl Allocator {
    pub(super) fn enter_block(&mut self, function: &MachineFunction, block: MBlock) {
        let start = self.order[block].start;
        self.leave_loops(start);
        if let ([source], []) = (&function[block].predecessors[..], function.phis_of(block)) {
            for index in indices(&self.walk.blocks[source.index()].exit) {
                let Held { value, reg, dirty } = self.walk.states[index];
                if self.liveness.is_live_at(value, start) {
                    self.admit(value, reg, dirty);
                }
            }
            return;
        }
        let (entries, has_back_edges) = self.gather_arrivals(function, block);
        if self.order[block].loop_size > 0 && self.plan_loop(function, block, cost(entries)) {
            for index in 0..self.loop_plan.entering.len() {
                let value = self.loop_plan.entering[index];
                let dirty = self.joins.arrivals[value.index()].dirty || self.values[value].block == block;
                if self.walk[self.home(value)].holder.is_none() {
                    self.admit(value, self.home(value), dirty);
                }
            }
        } else {
            self.enter_join(function, block, entries, has_back_edges);
        }
        for value in self.joins.arriving.drain(..) {
            self.joins.arrivals[value.index()] = ABSENT;
        }
        // The moves on the edges into a landing pad must spare the registers that the exception arrives in.
        let first = &function.insts_of(block)[0];
        if first.opcode == Opcode::ENTRY {
            for operand in function.operands_of(first) {
                if self.walk[operand.reg].holder.is_some() {
                    self.release(operand.reg);
                }
            }
        }
    }

    fn admit(&mut self, value: VReg, reg: Reg, dirty: bool) {
        self.hold(value, reg, dirty);
        self.values[value].next_use = self.values[value].next_use.min(LATER);
    }

    /// Returns how often the walked edges are taken, and whether there are others.
    fn gather_arrivals(&mut self, function: &MachineFunction, block: MBlock) -> (f32, bool) {
        let (start, mut entries, mut has_back_edges) = (self.order[block].start, 0.0, false);
        for (index, &source) in function[block].predecessors.iter().enumerate() {
            if self.order[source].start >= start {
                has_back_edges = true;
                continue;
            }
            let frequency = self.order.incoming_frequency(block, index);
            entries += frequency;
            for held in self.walk.exit(source) {
                (self.values[held.value].reg, self.values[held.value].dirty) = (held.reg, held.dirty);
                if self.joins.is_arriving(held.value) || self.liveness.is_live_at(held.value, start) {
                    self.joins.note(held.value, held.reg, held.dirty, frequency);
                }
            }
            for phi in function.phis_of(block) {
                let input = function.phi_inputs[phi.first_input as usize + index];
                if self.liveness.segments(phi.result).is_empty() {
                    continue;
                }
                if input.is_none() {
                    self.joins.note(phi.result, Reg::NONE, false, frequency);
                    continue;
                }
                let info = &self.values[input];
                let shares_slot = self.shares_slot(input, phi.result);
                if info.reg != Reg::NONE || !shares_slot {
                    self.joins.note(phi.result, info.reg, info.dirty || !shares_slot, frequency);
                }
            }
            for held in self.walk.exit(source) {
                self.values[held.value].reg = Reg::NONE;
            }
        }
        (entries, has_back_edges)
    }

    fn enter_join(&mut self, function: &MachineFunction, block: MBlock, entries: f32, has_back_edges: bool) {
        let first_call = function.insts_of(block).iter().position(|inst| inst.clobbers != 0);
        let first_call = first_call.map(|offset| function[block].insts.start + offset as u32);
        // Those that go home come first, so that the others cannot take their places.
        for goes_home in [true, false] {
            for index in 0..self.joins.arriving.len() {
                let value = self.joins.arriving[index];
                let (arrival, info) = (self.joins.arrivals[value.index()], &self.values[value]);
                if info.reg != Reg::NONE || arrival.frequency < entries * MIN_SHARE {
                    continue;
                }
                let home = self.home(value);
                let is_needed = info.next_use <= first_call.unwrap_or(LATER - 1);
                let survives = |reg| reg != Reg::NONE && self.registers.survives_calls(info.class, reg);
                let is_doomed = first_call.is_some() && !survives(home) && !survives(arrival.reg);
                // Unless it is needed at once, a reload or a copy pays only for a value that has a future in registers.
                let is_settled = arrival.is_unanimous && arrival.reg != Reg::NONE && !has_back_edges;
                let is_everywhere = arrival.frequency >= entries * 0.9999;
                let has_future = home != Reg::NONE && !is_doomed;
                let is_free = is_everywhere && !has_back_edges && (is_settled || !is_doomed || arrival.dirty);
                if !is_needed && !has_future && !is_free {
                    continue;
                }
                let is_empty = |reg: Reg| reg != Reg::NONE && self.walk[reg].holder.is_none();
                // A value that ends in a fixed register here, such as a result, need not pass through its home.
                let ends_in_hint = is_needed
                    && info.hint != Reg::NONE
                    && !arrival.is_unanimous
                    && arrival.reg != home
                    && function[block].successors.is_empty()
                    && first_call.is_none();
                let reg = match goes_home {
                    _ if ends_in_hint && is_empty(info.hint) => info.hint,
                    true if is_empty(home) && (!is_settled || arrival.reg == home) => home,
                    true => continue,
                    false if is_empty(arrival.reg) => arrival.reg,
                    false if is_empty(home) => home,
                    false if is_needed || info.block == block => self.find_spare(value, |_, _| true),
                    false => continue,
                };
                if reg != Reg::NONE {
                    self.admit(value, reg, arrival.dirty || has_back_edges && info.block == block);
                }
            }
        }
    }
}
