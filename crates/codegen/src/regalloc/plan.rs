//! Gives webs their home registers, the most used first.
//!
//! A home need not survive calls: a web that crosses only rare ones is cheaper saved around them than in a register
//! that the prologue saves, or that another web needs more. Such a web has two turns: one by its uses, for any
//! register, and a later one by the cost of its calls, for a register that survives them.

use super::liveness::Segment;
use super::occupancy::Occupancy;
use super::order::cost;
use super::registers::Registers;
use super::values::Shape;
use super::{Allocator, indices, refill};
use crate::machine::{Constraint, MBlock, MachineFunction, Reg, RegClass, VReg};

/// What saving and restoring one more register costs, in instructions for each call of the function.
const SAVE_COST: f32 = 1.1;

#[derive(Clone, Copy)]
pub struct Home {
    pub reg: Reg,
    /// The register that its most frequent fixed operand wants.
    pub hint: Reg,
    hint_frequency: f32,
    /// What the calls that it crosses would cost in a register that they destroy.
    call_cost: f32,
}

#[derive(Default)]
pub struct Plan {
    /// By the web's leader.
    pub homes: Vec<Home>,
    pub occupancy: Occupancy,
    pub save_cost: f32,
    /// Priority, leader and whether it is the second turn, packed so that they sort.
    turns: Vec<u64>,
}

impl Plan {
    /// The best register that is free over all the segments and passes the test.
    #[inline]
    pub fn find(
        &self,
        registers: &Registers,
        class: RegClass,
        segments: &[Segment],
        test: impl Fn(Reg) -> bool,
    ) -> Reg {
        let mut candidates = registers.candidates(class).iter().copied();
        candidates.find(|&reg| test(reg) && self.occupancy.is_free(reg.0 as usize, segments)).unwrap_or(Reg::NONE)
    }

    /// Like [`Self::find`], but it makes the prologue save one more register only if `gain` pays for that.
    #[inline]
    pub fn find_worthwhile(
        &self,
        registers: &Registers,
        class: RegClass,
        segments: &[Segment],
        gain: f32,
        test: impl Fn(Reg) -> bool,
    ) -> Reg {
        match self.find(registers, class, segments, |reg| !registers.costs_save(reg) && test(reg)) {
            Reg::NONE if gain > self.save_cost => {
                self.find(registers, class, segments, |reg| registers.costs_save(reg) && test(reg))
            }
            found => found,
        }
    }
}

impl Allocator {
    pub(super) fn start_plan(&mut self, function: &MachineFunction) {
        let homeless = Home { reg: Reg::NONE, hint: Reg::NONE, hint_frequency: 0.0, call_cost: 0.0 };
        refill(&mut self.plan.homes, self.values.all.len(), homeless);
        self.plan.occupancy.reset(self.registers.all.len(), self.order.point_count());
        self.plan.save_cost = SAVE_COST * function[MBlock(0)].frequency;
        self.collect_hints(function);
    }

    pub(super) fn make_plan(&mut self, function: &MachineFunction) {
        self.queue_turns(function);
        for index in 0..self.plan.turns.len() {
            let turn = self.plan.turns[index];
            self.take_turn(VReg(turn as u32 >> 1), turn & 1 != 0, f32::from_bits(!(turn >> 32) as u32));
        }
        self.loop_plan.reset(self.values.all.len(), self.order.point_count());
    }

    fn collect_hints(&mut self, function: &MachineFunction) {
        for block in &function.blocks {
            for index in indices(&block.insts).filter(|&index| self.values.shapes[index] == Shape::Constrained) {
                for operand in function.operands_of(&function.insts[index]) {
                    if operand.constraint != Constraint::Fixed
                        || operand.vreg.is_none()
                        || !self.registers[operand.reg].allocatable
                    {
                        continue;
                    }
                    let home = &mut self.plan.homes[self.webs.leader(operand.vreg).index()];
                    if home.hint == operand.reg {
                        home.hint_frequency += block.frequency;
                    } else if block.frequency > home.hint_frequency {
                        (home.hint, home.hint_frequency) = (operand.reg, block.frequency);
                    }
                }
            }
        }
    }

    fn queue_turns(&mut self, function: &MachineFunction) {
        self.plan.turns.clear();
        for (index, value) in self.values.all.iter().enumerate() {
            let leader = VReg::new(index);
            let weight = self.webs[leader].weight;
            if weight == 0.0 || self.webs.leader(leader) != leader || self.plan.homes[index].reg != Reg::NONE {
                continue;
            }
            let segments = self.webs.segments(leader, &self.liveness);
            if segments.is_empty() {
                continue;
            }
            let mut queue = |priority: f32, second: bool| {
                self.plan.turns.push(u64::from(!priority.to_bits()) << 32 | (index as u64) << 1 | u64::from(second));
            };
            let calls = self.liveness.calls_across(segments);
            queue(weight, false);
            if calls > 0.0 {
                let defined = cost(function[value.block].frequency);
                let call_cost = match (value.rematerializable, self.webs.is_alone(leader)) {
                    (true, _) => calls.min(weight - defined).max(f32::MIN_POSITIVE),
                    (false, true) => calls + calls.min(defined),
                    (false, false) => 2.0 * calls,
                };
                self.plan.homes[index].call_cost = call_cost;
                if call_cost < weight {
                    queue(call_cost, true);
                }
            }
        }
        self.plan.turns.sort_unstable();
    }

    fn take_turn(&mut self, leader: VReg, is_second: bool, priority: f32) {
        let (plan, registers) = (&self.plan, &self.registers);
        let (home, class) = (plan.homes[leader.index()], self.webs[leader].class);
        let segments = self.webs.segments(leader, &self.liveness);
        let reg = if is_second || home.call_cost >= priority {
            if home.reg != Reg::NONE && registers.survives_calls(class, home.reg) {
                return;
            }
            // Leaving the hinted register costs copies, but those are cheaper than memory accesses.
            let gain = priority - if home.reg == home.hint && is_second { 0.5 * home.hint_frequency } else { 0.0 };
            if gain <= 0.0 {
                return;
            }
            plan.find_worthwhile(registers, class, segments, gain, |reg| registers.survives_calls(class, reg))
        } else if home.hint != Reg::NONE && plan.occupancy.is_free(home.hint.0 as usize, segments) {
            home.hint
        } else {
            plan.find_worthwhile(registers, class, segments, priority, |_| true)
        };
        if reg != Reg::NONE {
            if home.reg != Reg::NONE {
                self.plan.occupancy.set(home.reg.0 as usize, segments, false);
            }
            self.plan.occupancy.set(reg.0 as usize, segments, true);
            self.plan.homes[leader.index()].reg = reg;
            self.registers[reg].planned = true;
        }
    }

    #[inline]
    pub(super) fn home(&self, value: VReg) -> Reg {
        if self.has_plan { self.plan.homes[self.webs.leader(value).index()].reg } else { Reg::NONE }
    }
}
