//! Webs: values that phis, tied operands or copies connect and that never live at once. A web has one home and one slot.

use super::indices;
use super::liveness::{Liveness, Segment};
use super::order::Order;
use super::registers::Registers;
use super::values::{Extent, Shape, Values};
use crate::machine::{Constraint, MachineFunction, Opcode, RegClass, VReg};

/// Segments that merging may move for each program point.
const BUDGET_PER_POINT: usize = 256;

#[derive(Clone, Copy)]
pub struct Web {
    /// The member that stands for the web. The other fields count only there.
    leader: VReg,
    /// An index into `merged`, or `u32::MAX` if it has one member.
    list: u32,
    pub weight: f32,
    /// Its widest member's.
    pub class: RegClass,
}

#[derive(Default)]
pub struct Webs {
    webs: Vec<Web>,
    merged: Vec<Vec<Segment>>,
    lists_in_use: usize,
    /// How often a copy would run, and its two ends.
    affinities: Vec<(f32, VReg, VReg)>,
    buffer: Vec<Segment>,
}

impl std::ops::Index<VReg> for Webs {
    type Output = Web;
    #[inline]
    fn index(&self, leader: VReg) -> &Web {
        &self.webs[leader.index()]
    }
}

impl Webs {
    pub fn build(
        &mut self,
        function: &MachineFunction,
        order: &Order,
        values: &Values,
        liveness: &Liveness,
        registers: &Registers,
    ) {
        self.webs.clear();
        self.webs.extend(function.classes.iter().zip(&liveness.lives).enumerate().map(|(index, (&class, life))| Web {
            leader: VReg::new(index),
            list: u32::MAX,
            weight: life.weight,
            class,
        }));
        self.lists_in_use = 0;
        self.collect_affinities(function, order, values);
        let mut budget = BUDGET_PER_POINT * order.point_count() as usize;
        for index in 0..self.affinities.len() {
            let (frequency, result, input) = self.affinities[index];
            let (left, right) = (self.find(result), self.find(input));
            if left == right {
                continue;
            }
            let can_join = |value: VReg| {
                !values[value].rematerializable
                    && values[value].extent != Extent::Unknown
                    && !liveness.segments(value).is_empty()
            };
            if lemmac_ir::Budget::Coalescing.allows(budget > 0)
                && can_join(result)
                && can_join(input)
                && registers.bank(self[left].class) == registers.bank(self[right].class)
            {
                budget = budget.saturating_sub(self.merge(left, right, liveness, registers));
            }
            if self.find(result) != self.find(input) && values[result].inst == u32::MAX {
                // The copy stays, and in memory either end would make it dearer.
                self.webs[left.index()].weight += frequency;
                if !values[input].rematerializable {
                    self.webs[right.index()].weight += frequency;
                }
            }
        }
        for index in 0..self.affinities.len() {
            let (_, result, input) = self.affinities[index];
            for member in [result, input] {
                self.webs[member.index()].leader = self.find(member);
            }
        }
    }

    fn collect_affinities(&mut self, function: &MachineFunction, order: &Order, values: &Values) {
        self.affinities.clear();
        for block in function.block_ids() {
            let data = &function[block];
            for phi in function.phis_of(block) {
                for (index, &source) in data.predecessors.iter().enumerate() {
                    let input = function.phi_inputs[phi.first_input as usize + index];
                    // A copy on a critical edge brings a jump with it.
                    let cost = if function[source].successors.len() > 1 { 1.5 } else { 1.0 };
                    if input.is_some() {
                        self.affinities.push((cost * order.incoming_frequency(block, index), phi.result, input));
                    }
                }
            }
            for (inst, &shape) in function.insts_of(block).iter().zip(&values.shapes[indices(&data.insts)]) {
                let is_copy = inst.opcode == Opcode::COPY && shape == Shape::Plain;
                if let (true, [result, rest @ ..]) =
                    (is_copy || shape == Shape::Constrained, function.operands_of(inst))
                    && let Some(source) = rest.iter().find(|operand| is_copy || operand.constraint == Constraint::Tied)
                    && result.vreg.is_some()
                    && source.vreg.is_some()
                {
                    self.affinities.push((data.frequency, result.vreg, source.vreg));
                }
            }
        }
        self.affinities.sort_by(|left, right| right.0.total_cmp(&left.0));
    }

    fn find(&mut self, mut value: VReg) -> VReg {
        while self[value].leader != value {
            self.webs[value.index()].leader = self[self[value].leader].leader;
            value = self[value].leader;
        }
        value
    }

    /// Joins two webs unless they overlap. Returns the work that took.
    fn merge(&mut self, mut large: VReg, mut small: VReg, liveness: &Liveness, registers: &Registers) -> usize {
        if self.segments(large, liveness).len() < self.segments(small, liveness).len() {
            std::mem::swap(&mut large, &mut small);
        }
        let mut union = std::mem::take(&mut self.buffer);
        union.clear();
        let mut rest = self.segments(large, liveness);
        for &segment in self.segments(small, liveness) {
            let (before, after) = rest.split_at(rest.partition_point(|other| other.end <= segment.start));
            if after.first().is_some_and(|other| other.start < segment.end) {
                self.buffer = union;
                return self.buffer.len();
            }
            union.extend_from_slice(before);
            union.push(segment);
            rest = after;
        }
        union.extend_from_slice(rest);
        let work = union.len();
        let absorbed = self[small];
        let web = &mut self.webs[large.index()];
        web.list = if web.list == u32::MAX { absorbed.list } else { web.list };
        if web.list == u32::MAX {
            web.list = self.lists_in_use as u32;
            self.lists_in_use += 1;
            self.merged.resize_with(self.merged.len().max(self.lists_in_use), Vec::new);
        }
        self.buffer = std::mem::replace(&mut self.merged[web.list as usize], union);
        web.weight += absorbed.weight;
        if registers.spill_size(absorbed.class) > registers.spill_size(web.class) {
            web.class = absorbed.class;
        }
        self.webs[small.index()].leader = large;
        work
    }

    #[inline]
    pub fn leader(&self, value: VReg) -> VReg {
        self[value].leader
    }

    #[inline]
    pub fn is_alone(&self, value: VReg) -> bool {
        self[self.leader(value)].list == u32::MAX
    }

    #[inline]
    pub fn segments<'a>(&'a self, leader: VReg, liveness: &'a Liveness) -> &'a [Segment] {
        self.merged.get(self[leader].list as usize).map_or_else(|| liveness.segments(leader), Vec::as_slice)
    }
}
