//! Revises the plan for the extent of one loop, as the walk enters it.
//!
//! A web that the loop uses and that has no home gets one there: a register that is free in the loop, or that of a
//! value which only passes through. This is what splits live ranges around loops.

use super::liveness::Segment;
use super::order::cost;
use super::values::{Extent, Shape};
use super::{Allocator, indices, refill};
use crate::machine::{Constraint, MBlock, MachineFunction, Reg, VReg};

/// How many times, on average, a point may be scanned. Deeper loops keep the plan of those around them.
const BUDGET_PER_POINT: usize = 12;

#[derive(Default)]
pub struct LoopPlan {
    /// By the web's leader, how often the loop reads and writes it.
    weights: Vec<f32>,
    /// By value, whether it is in `used`.
    seen: Vec<bool>,
    used: Vec<VReg>,
    /// The values that live at the header and that the loop uses or has been handed in a register.
    pub entering: Vec<VReg>,
    /// Those of them that come from before the loop and have a home to lose. They are few, however many enter.
    passing: Vec<VReg>,
    needy: Vec<VReg>,
    clipped: Vec<Segment>,
    /// The end of a loop, a web, and the home that it gets back there.
    revisions: Vec<(u32, VReg, Reg)>,
    budget: usize,
}

impl LoopPlan {
    pub fn reset(&mut self, values: usize, points: u32) {
        refill(&mut self.weights, values, 0.0);
        refill(&mut self.seen, values, false);
        self.used.clear();
        self.revisions.clear();
        self.budget = BUDGET_PER_POINT * points as usize;
    }
}

impl Allocator {
    /// Undoes the revisions of the loops that end before `point`.
    pub(super) fn leave_loops(&mut self, point: u32) {
        while let Some((_, leader, reg)) = self.loop_plan.revisions.pop_if(|revision| revision.0 <= point) {
            self.plan.homes[leader.index()].reg = reg;
        }
    }

    /// Revises the homes, and lists in `entering` the values that should be in theirs at the header. The loop is
    /// entered `entries` times. False if the budget is spent.
    pub(super) fn plan_loop(&mut self, function: &MachineFunction, header: MBlock, entries: f32) -> bool {
        let last = *self.order.loop_blocks(header).last().expect("a loop has a header");
        let extent = Segment { start: self.order[header].start, end: self.order[last].end };
        let cost = (extent.end - extent.start) as usize;
        if !lemmac_ir::Budget::LoopPlans.allows(cost <= self.loop_plan.budget) {
            return false;
        }
        self.loop_plan.budget -= cost;
        self.weigh_loop(function, header);

        let this = &mut self.loop_plan;
        this.entering.clear();
        this.entering.extend(this.used.iter().filter(|&&value| self.liveness.is_live_at(value, extent.start + 1)));
        this.entering.extend(self.joins.arriving.iter().filter(|value| !this.seen[value.index()]));
        this.passing.clear();
        this.passing.extend(this.entering.iter().filter(|&&value| {
            self.plan.homes[self.webs.leader(value).index()].reg != Reg::NONE
                && self.order[self.values[value].block].start < extent.start
        }));
        let calls = self.liveness.calls_across(&[extent]);
        let mut needy = std::mem::take(&mut this.needy);
        needy.clear();
        needy.extend(
            this.used
                .iter()
                .map(|&value| self.webs.leader(value))
                .filter(|leader| self.plan.homes[leader.index()].reg == Reg::NONE),
        );
        needy.sort_unstable_by_key(|leader| (!this.weights[leader.index()].to_bits(), *leader));
        needy.dedup();
        for &leader in &needy {
            self.find_home_in_loop(leader, extent, entries);
        }
        self.loop_plan.needy = needy;

        let mut entering = std::mem::take(&mut self.loop_plan.entering);
        entering.retain(|&value| {
            let (home, weight) = (self.home(value), self.loop_plan.weights[self.webs.leader(value).index()]);
            let is_arriving = self.joins.is_arriving(value);
            let gain = if is_arriving { weight + entries } else { weight - entries };
            let is_destroyed = home != Reg::NONE && !self.registers.survives_calls(self.values[value].class, home);
            let loss = if is_destroyed && self.values[value].block != header { calls } else { 0.0 };
            home != Reg::NONE && gain > loss
        });
        self.loop_plan.entering = entering;
        true
    }

    fn weigh_loop(&mut self, function: &MachineFunction, header: MBlock) {
        let this = &mut self.loop_plan;
        for value in this.used.drain(..) {
            this.seen[value.index()] = false;
            this.weights[self.webs.leader(value).index()] = 0.0;
        }
        let mut note = |value: VReg, frequency: f32| {
            if self.values[value].extent != Extent::Unknown {
                this.weights[self.webs.leader(value).index()] += frequency;
                if !std::mem::replace(&mut this.seen[value.index()], true) {
                    this.used.push(value);
                }
            }
        };
        for &block in self.order.loop_blocks(header) {
            let data = &function[block];
            for phi in function.phis_of(block) {
                note(phi.result, 0.0);
                for (index, &source) in data.predecessors.iter().enumerate() {
                    let input = function.phi_inputs[phi.first_input as usize + index];
                    if input.is_some()
                        && self.order[source].rank >= self.order[header].rank
                        && self.webs.leader(input) != self.webs.leader(phi.result)
                    {
                        let frequency = self.order.incoming_frequency(block, index);
                        note(phi.result, frequency);
                        if !self.values[input].rematerializable {
                            note(input, frequency);
                        }
                    }
                }
            }
            for index in indices(&data.insts).filter(|&index| self.values.shapes[index] != Shape::Dropped) {
                for operand in function.operands_of(&function.insts[index]) {
                    if operand.vreg.is_some()
                        && (operand.constraint == Constraint::Any || !self.values[operand.vreg].rematerializable)
                    {
                        note(operand.vreg, cost(data.frequency));
                    }
                }
            }
        }
    }

    fn find_home_in_loop(&mut self, leader: VReg, extent: Segment, entries: f32) {
        let this = &mut self.loop_plan;
        let segments = self.webs.segments(leader, &self.liveness);
        let inside = segments[segments.partition_point(|segment| segment.end <= extent.start)..].iter();
        this.clipped.clear();
        this.clipped.extend(
            inside
                .take_while(|segment| segment.start < extent.end)
                .map(|segment| Segment { start: segment.start.max(extent.start), end: segment.end.min(extent.end) }),
        );
        let Some(first) = this.clipped.first() else { return };
        let gain = this.weights[leader.index()] - if first.start <= extent.start + 1 { entries } else { 0.0 };
        let (registers, class) = (&self.registers, self.webs[leader].class);
        let call_cost = self.liveness.calls_across(&this.clipped);
        let gain_in = |reg: Reg| if registers.survives_calls(class, reg) { gain } else { gain - call_cost };
        let mut reg = Reg::NONE;
        if call_cost > 0.0 && gain > 0.0 {
            let survives = |reg| registers.survives_calls(class, reg);
            reg = self.plan.find_worthwhile(registers, class, &this.clipped, gain.min(call_cost), survives);
        }
        if reg == Reg::NONE {
            reg = self.plan.find_worthwhile(registers, class, &this.clipped, gain, |reg| gain_in(reg) > 0.0);
        }
        if reg == Reg::NONE {
            // A value from before the loop lives in all of it, so nothing else has its home there.
            let (mut best, mut victim) = (0.0, VReg::NONE);
            for &value in &this.passing {
                let other = self.webs.leader(value);
                let home = self.plan.homes[other.index()].reg;
                if home == Reg::NONE || registers.bank(self.values[value].class) != registers.bank(class) {
                    continue;
                }
                let profit = gain_in(home) - this.weights[other.index()] - 2.0 * entries;
                if profit > best {
                    (best, victim, reg) = (profit, other, home);
                }
            }
            if victim.is_none() {
                return;
            }
            this.revisions.push((extent.end, victim, reg));
            self.plan.homes[victim.index()].reg = Reg::NONE;
            self.plan.occupancy.set(reg.0 as usize, &[extent], false);
        }
        this.revisions.push((extent.end, leader, Reg::NONE));
        self.plan.homes[leader.index()].reg = reg;
        self.plan.occupancy.set(reg.0 as usize, &this.clipped, true);
        self.registers[reg].planned = true;
    }
}
