//! Places the groups of operands that must be in consecutive registers.
//!
//! Each group gets its registers before any other value gets a home, and its operands become fixed ones. The walk then
//! makes whatever copies that takes, so a poor choice costs only speed. Where it can, a member's whole web is given
//! the register as its home, so that values are computed where the group wants them. Each bank must list its
//! registers in rising order.

use super::liveness::Segment;
use super::values::Shape;
use super::{Allocator, indices};
use crate::machine::{Constraint, MachineFunction, Operand, Reg, RegisterInfo, Role, VReg};
use lemmac_ir::{Error, Result};
use smallvec::SmallVec;
use std::ops::Range;

/// What a member costs that is not at home in its register, and more if that is another value's home.
const COPY_COST: u32 = 1;
const EVICTION_COST: u32 = 4;

struct Group {
    /// Both in the function's pool of operands.
    members: Range<usize>,
    instruction: Range<usize>,
    point: u32,
    frequency: f32,
}

impl Allocator {
    pub(super) fn place_groups(&mut self, function: &mut MachineFunction, info: &RegisterInfo) -> Result<()> {
        for leader in (0..self.values.all.len()).map(VReg::new) {
            let hint = self.plan.homes[leader.index()].hint;
            if hint != Reg::NONE && self.can_live_in(leader, hint) {
                self.settle(leader, hint);
            }
        }
        let mut groups = Vec::new();
        for block in function.block_ids() {
            let insts = (1u32..).zip(indices(&function[block].insts));
            for (offset, index) in insts.filter(|&(_, index)| self.values.shapes[index] == Shape::Constrained) {
                let instruction = function.insts[index].operand_range();
                let mut start = instruction.start;
                let follows = |_: &Operand, next: &Operand| next.constraint == Constraint::Follows;
                for chunk in function.operands[instruction.clone()].chunk_by(follows) {
                    let (members, point) = (start..start + chunk.len(), self.order[block].start + 2 * offset);
                    start = members.end;
                    if chunk.len() > 1 && chunk[0].constraint != Constraint::Tied {
                        groups.push(Group {
                            members,
                            instruction: instruction.clone(),
                            point,
                            frequency: function[block].frequency,
                        });
                    }
                }
            }
        }
        // Long groups are the hardest to fit.
        groups.sort_by(|left, right| {
            right.members.len().cmp(&left.members.len()).then(right.frequency.total_cmp(&left.frequency))
        });
        groups.iter().try_for_each(|group| self.place_group(&mut function.operands, group, info))
    }

    fn place_group(&mut self, operands: &mut [Operand], group: &Group, info: &RegisterInfo) -> Result<()> {
        let length = group.members.len();
        let is_tied =
            |&at: &usize| operands[at].constraint == Constraint::Tied && group.members.start == group.instruction.start;
        let tied = group.instruction.clone().find(is_tied).map_or(0..0, |start| start..start + length);
        let members = group.members.clone().zip(0..).chain(tied.zip(0..));
        let class = &info.classes[self.values[operands[group.members.start].vreg].class.0 as usize];
        let (bank, align) =
            (info.banks[class.bank as usize].allocatable, length.next_power_of_two().min(class.group_align.into()));
        let is_fixed = |operand: &Operand| operand.constraint == Constraint::Fixed;
        let fixed: SmallVec<[Operand; 8]> =
            operands[group.instruction.clone()].iter().copied().filter(is_fixed).collect();
        // Only a place that leaves some member at home can cost less than a copy for each member that has one.
        let mut at_home = SmallVec::<[Reg; 8]>::new();
        let mut floor = 0;
        for (at, index) in members.clone() {
            let home = self.home(operands[at].vreg);
            if home != Reg::NONE {
                at_home.push(Reg(home.0.wrapping_sub(index)));
                floor += COPY_COST;
            }
        }
        let cost_below = |first: Reg, limit: u32| {
            members.clone().try_fold(0, |sum, (at, index)| {
                let cost = self.cost_of_member(operands[at], &fixed, group, Reg(first.0 + index))?;
                Some(sum + cost).filter(|&sum| sum < limit)
            })
        };
        // A cost, and a position in the bank.
        let mut best = (u32::MAX - 1, usize::MAX);
        let consider = |best: &mut (u32, usize), position: usize| {
            let cost = cost_below(bank[position], best.0 + u32::from(position < best.1));
            *best = cost.map_or(*best, |cost| (cost, position));
        };
        at_home.dedup();
        for position in at_home.iter().filter_map(|first| bank.binary_search(first).ok()) {
            if position % align == 0 {
                consider(&mut best, position);
            }
        }
        // Most places would evict a value for the first member, so those are tried only if all others are poor too.
        let first_moment = [moment(group, operands[group.members.start])];
        for evicts in [false, true] {
            let floor = if evicts { floor.max(EVICTION_COST) } else { floor };
            for position in (0..bank.len()).step_by(align) {
                if best <= (floor, position) {
                    break;
                }
                if self.plan.occupancy.is_free(bank[position].0.into(), &first_moment) != evicts {
                    consider(&mut best, position);
                }
            }
        }
        let first =
            bank.get(best.1).ok_or_else(|| Error::new("an instruction needs more registers than the target has"))?;
        for (at, index) in members {
            let (operand, reg) = (operands[at], Reg(first.0 + index));
            if self.can_live_in(operand.vreg, reg) {
                self.settle(operand.vreg, reg);
            }
            self.plan.occupancy.set(reg.0 as usize, &[moment(group, operand)], true);
            operands[at] = Operand::fixed(operand.role, operand.vreg, reg);
        }
        Ok(())
    }

    /// Gives a value's web its home before the plan's turns, in which it then takes no part.
    fn settle(&mut self, value: VReg, reg: Reg) {
        let leader = self.webs.leader(value);
        self.plan.occupancy.set(reg.0 as usize, self.webs.segments(leader, &self.liveness), true);
        self.plan.homes[leader.index()].reg = reg;
    }

    /// Whether a value's web has no home yet, and could have this one.
    fn can_live_in(&self, value: VReg, reg: Reg) -> bool {
        let leader = self.webs.leader(value);
        self.plan.homes[leader.index()].reg == Reg::NONE
            && self.plan.occupancy.is_free(reg.0 as usize, self.webs.segments(leader, &self.liveness))
    }

    /// `None` if the operand cannot be in this register at all.
    fn cost_of_member(&self, operand: Operand, fixed: &[Operand], group: &Group, reg: Reg) -> Option<u32> {
        let clashes = |other: &Operand| {
            let (here, there) = (moment(group, operand), moment(group, *other));
            let is_same_use = other.vreg == operand.vreg && other.role == operand.role;
            other.reg == reg && here.start < there.end && there.start < here.end && !is_same_use
        };
        if !self.registers.all.get(reg.0 as usize)?.allocatable || fixed.iter().any(clashes) {
            return None;
        }
        let leader = self.webs.leader(operand.vreg);
        let is_free = |segment| self.plan.occupancy.is_free(reg.0 as usize, &[segment]);
        let home = &self.plan.homes[leader.index()];
        Some(match home.reg {
            same if same == reg => 0,
            _ if !is_free(moment(group, operand)) => EVICTION_COST,
            _ if self.can_live_in(operand.vreg, reg) => 0,
            _ => COPY_COST,
        })
    }
}

/// The points at which an operand holds its register during its instruction.
fn moment(group: &Group, operand: Operand) -> Segment {
    Segment {
        start: group.point + u32::from(operand.role == Role::Def),
        end: group.point + 1 + u32::from(operand.role != Role::Use),
    }
}
