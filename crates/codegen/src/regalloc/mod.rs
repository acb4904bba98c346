//! Register allocation, for code in SSA form.
//!
//! A walk that decides everything from what it sees nearby is fast and copes with any constraint, but it shuffles
//! registers at every join. One register for each whole live range needs no shuffles, but is too rigid. So there are
//! two layers. A *plan* joins the values that phis connect into webs and gives the webs home registers, the most
//! used first; each loop may revise it for its own extent. Then one *walk* over the blocks assigns the registers. It
//! puts a value in its home when it can, spills by next use when it must, and reloads and rematerializes only on
//! demand. Last, parallel copies on the edges reconcile the blocks, and each spilled value is stored either once after
//! its definition or wherever it was evicted, whichever runs less often.
//!
//! The plan is only advice: the walk is right without it. At `-O0` there is none, and no liveness analysis either.
//! A value that outlives its block then lives in its slot, as do those left over when liveness runs out of budget.

mod banks;
mod checker;
mod edges;
mod groups;
mod instructions;
mod joins;
mod liveness;
mod loop_plan;
mod moves;
mod occupancy;
mod order;
mod plan;
mod registers;
mod rewrite;
mod slots;
#[cfg(test)]
mod tests;
mod values;
mod walk;
mod webs;

pub use checker::check_allocation;

use crate::machine::{MachineFunction, RegisterInfo};
use lemmac_ir::{Level, Result};
use std::ops::Range;

/// Its buffers are reused from function to function.
#[derive(Default)]
pub struct Allocator {
    registers: registers::Registers,
    order: order::Order,
    values: values::Values,
    liveness: liveness::Liveness,
    webs: webs::Webs,
    plan: plan::Plan,
    loop_plan: loop_plan::LoopPlan,
    walk: walk::Walk,
    joins: joins::Joins,
    slots: slots::Slots,
    moves: moves::Moves,
    edges: edges::Edges,
    rewrite: rewrite::Rewrite,
    has_plan: bool,
}

impl Allocator {
    /// Gives every operand a register, replaces the phis by copies, and fills `used_callee_saved`.
    pub fn run(&mut self, function: &mut MachineFunction, info: &RegisterInfo, level: Level) -> Result<()> {
        self.allocate(function, info, level, false)
    }

    /// Only with `has_groups` may an operand follow another.
    fn allocate(
        &mut self,
        function: &mut MachineFunction,
        info: &RegisterInfo,
        level: Level,
        has_groups: bool,
    ) -> Result<()> {
        self.has_plan = level != Level::O0;
        self.registers.describe(function, info);
        self.order.compute(function, self.has_plan)?;
        self.values.scan(function, &mut self.registers)?;
        if has_groups {
            self.registers.all.iter_mut().for_each(|register| register.demanded = false);
        }
        self.registers.rank();
        if self.has_plan {
            self.liveness.compute(function, &self.order, &mut self.values);
            self.webs.build(function, &self.order, &self.values, &self.liveness, &self.registers);
            self.start_plan(function);
            if has_groups {
                self.place_groups(function, info)?;
            }
            self.make_plan(function);
        }
        self.slots.reset(function, self.order.point_count());
        self.moves.reset();
        self.walk_blocks(function)?;
        self.resolve_edges(function);
        self.rewrite(function);
        Ok(())
    }
}

fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}

#[inline]
fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
