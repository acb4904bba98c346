//! Where each value lives, as sorted segments of program points, and how often it is read and written.
//!
//! A value's blocks are found by searching backwards from its uses to its definition, which is right for irreducible
//! graphs too and costs as much as the answer is large. Past a budget, the remaining values keep an unknown extent.

use super::order::{Order, cost};
use super::values::{Extent, Shape, Values};
use super::{indices, refill};
use crate::machine::{Constraint, MBlock, MachineFunction, Role, VReg};
use std::ops::Range;

/// Steps of the search that each program point pays for, and that any function gets.
const BUDGET_PER_POINT: usize = 64;
const BASE_BUDGET: usize = 1 << 16;

/// The points from `start` up to but not including `end`.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Segment {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Default)]
pub struct Life {
    segments: Range<u32>,
    /// Within the block that defines it, not counting uses elsewhere.
    first: Segment,
    /// One more than the index of its newest distant use.
    distant_uses: u32,
    /// What it would cost to keep it in memory, phis aside.
    pub weight: f32,
}

#[derive(Clone, Copy)]
struct DistantUse {
    block: MBlock,
    end: u32,
    previous: u32,
}

#[derive(Default)]
pub struct Liveness {
    pub lives: Vec<Life>,
    segments: Vec<Segment>,
    distant_uses: Vec<DistantUse>,
    /// By block, where the current value stops living in it, or zero.
    ends: Vec<u32>,
    /// The blocks where it lives, as bits by rank.
    reached: Vec<u64>,
    pending: Vec<MBlock>,
    /// By half a point, how often the calls before it run.
    calls_before: Vec<f64>,
    /// Lets small functions run out of budget.
    #[cfg(test)]
    pub test_budget: Option<usize>,
}

impl Liveness {
    pub fn compute(&mut self, function: &MachineFunction, order: &Order, values: &mut Values) {
        refill(&mut self.lives, values.all.len(), Life::default());
        refill(&mut self.ends, function.blocks.len(), 0);
        refill(&mut self.reached, function.blocks.len().div_ceil(64), 0);
        self.segments.clear();
        self.segments.reserve(values.all.len());
        self.collect_uses(function, order, values);
        let mut budget = BASE_BUDGET + BUDGET_PER_POINT * order.point_count() as usize;
        #[cfg(test)]
        if let Some(test_budget) = self.test_budget {
            budget = test_budget;
        }
        for (index, value) in values.all.iter_mut().enumerate() {
            let first_segment = self.segments.len() as u32;
            let Life { first, distant_uses, .. } = self.lives[index];
            if distant_uses != 0 {
                if !lemmac_ir::Budget::Liveness.allows(budget > 0) {
                    continue;
                }
                budget = budget.saturating_sub(self.search(function, order, value.block, first, distant_uses));
            } else if first.end != 0 {
                self.segments.push(first);
            }
            if value.extent == Extent::Unknown {
                value.extent = Extent::Global;
            }
            self.lives[index].segments = first_segment..self.segments.len() as u32;
        }
    }

    fn collect_uses(&mut self, function: &MachineFunction, order: &Order, values: &Values) {
        self.distant_uses.clear();
        self.calls_before.clear();
        self.calls_before.reserve(order.point_count() as usize / 2 + 1);
        let mut calls = 0.0;
        for &block in &order.blocks {
            let (frequency, mut point) = (cost(function[block].frequency), order[block].start);
            self.calls_before.push(calls);
            for phi in function.phis_of(block) {
                self.lives[phi.result.index()].first.start = point + 1;
                let inputs = &function.phi_inputs[phi.first_input as usize..];
                for (&source, &input) in function[block].predecessors.iter().zip(inputs) {
                    if input.is_some() && !values[input].rematerializable {
                        self.add_distant_use(input, source, order[source].end);
                    }
                }
            }
            for (inst, &shape) in function.insts_of(block).iter().zip(&values.shapes[indices(&function[block].insts)]) {
                point += 2;
                self.calls_before.push(calls);
                if shape == Shape::Idle {
                    continue;
                }
                if inst.clobbers != 0 {
                    calls += f64::from(frequency);
                }
                for operand in function.operands_of(inst).iter().filter(|operand| operand.vreg.is_some()) {
                    let (life, value) = (&mut self.lives[operand.vreg.index()], &values[operand.vreg]);
                    if operand.role != Role::Use {
                        life.first.start = point + u32::from(operand.role == Role::Def);
                        if shape != Shape::Dropped {
                            life.first.end = point + 2;
                            life.weight += frequency;
                        }
                    } else if shape != Shape::Dropped {
                        // Making a constant in a fixed register costs no more than copying it there.
                        if !value.rematerializable || operand.constraint == Constraint::Any {
                            life.weight += frequency;
                        }
                        if value.block == block {
                            life.first.end = point + 1;
                        } else {
                            self.add_distant_use(operand.vreg, block, point + 1);
                        }
                    }
                }
            }
        }
        self.calls_before.push(calls);
    }

    fn add_distant_use(&mut self, value: VReg, block: MBlock, end: u32) {
        let newest = &mut self.lives[value.index()].distant_uses;
        self.distant_uses.push(DistantUse { block, end, previous: *newest });
        *newest = self.distant_uses.len() as u32;
    }

    /// Appends one value's segments, and returns how many steps that took.
    fn search(&mut self, function: &MachineFunction, order: &Order, home: MBlock, first: Segment, uses: u32) -> usize {
        let (mut lowest, mut highest, mut steps) = (u32::MAX, 0, 0);
        let mut reach = |this: &mut Self, block: MBlock, end: u32| {
            if this.ends[block.index()] == 0 {
                let rank = order[block].rank;
                this.reached[rank as usize / 64] |= 1 << (rank % 64);
                (lowest, highest) = (lowest.min(rank), highest.max(rank));
                if block != home {
                    this.pending.push(block);
                }
            }
            this.ends[block.index()] = this.ends[block.index()].max(end);
        };
        reach(self, home, first.end.max(first.start + 1));
        let mut link = uses;
        while link != 0 {
            let DistantUse { block, end, previous } = self.distant_uses[link as usize - 1];
            reach(self, block, end);
            link = previous;
        }
        while let Some(block) = self.pending.pop() {
            steps += function[block].predecessors.len();
            for &source in &function[block].predecessors {
                reach(self, source, order[source].end);
            }
        }
        let first_segment = self.segments.len();
        for word in lowest as usize / 64..=highest as usize / 64 {
            let mut bits = std::mem::take(&mut self.reached[word]);
            while bits != 0 {
                let block = order.blocks[word * 64 + bits.trailing_zeros() as usize];
                bits &= bits - 1;
                let start = if block == home { first.start } else { order[block].start };
                let end = std::mem::take(&mut self.ends[block.index()]);
                match self.segments[first_segment..].last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ => self.segments.push(Segment { start, end }),
                }
            }
        }
        steps + (highest - lowest) as usize / 64
    }

    /// Empty for a phi or a constant that nothing uses, and for a value of unknown extent.
    #[inline]
    pub fn segments(&self, value: VReg) -> &[Segment] {
        &self.segments[indices(&self.lives[value.index()].segments)]
    }

    #[inline]
    pub fn is_live_at(&self, value: VReg, point: u32) -> bool {
        let segments = self.segments(value);
        segments.get(segments.partition_point(|segment| segment.end <= point)).is_some_and(|found| found.start <= point)
    }

    /// How often calls run while these segments go on across them.
    #[inline]
    pub fn calls_across(&self, segments: &[Segment]) -> f32 {
        let across = |segment: &Segment| {
            let first = segment.start.div_ceil(2) as usize;
            self.calls_before[first.max(segment.end as usize / 2)] - self.calls_before[first]
        };
        segments.iter().map(across).sum::<f64>() as f32
    }
}
