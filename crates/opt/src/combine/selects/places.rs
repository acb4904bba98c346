//! Choices that branches have already made. A select whose condition is known on each edge into a block is a phi there,
//! and one whose condition is known at a user is its arm for that user.

use crate::combine::Walk;
use crate::ranges::Orders;
use lemmac_ir::{Attr, Block, IntPredicate, Op, Value};
use smallvec::SmallVec;

const MAX_EDGES: usize = 8;
const MAX_NESTING: u32 = 3;

#[inline]
fn can_be_decided(op: Op) -> bool {
    matches!(op, Op::Select | Op::SCmp | Op::UCmp)
}

impl Walk<'_> {
    #[inline]
    pub(in crate::combine) fn substitute_choices(&mut self, user: Value) {
        let function = &*self.function;
        if function.raw_operands(user).iter().any(|&operand| can_be_decided(function.op(operand))) {
            self.substitute_arms(user);
        }
    }

    fn substitute_arms(&mut self, user: Value) {
        for index in 0..self.function.operand_count(user) {
            if can_be_decided(self.function.op(self.function.operand(user, index)))
                && let Some(chosen) = self.chosen_for(user, index)
            {
                self.function.set_operand(user, index, chosen);
                self.state.facts.forget(user);
            }
        }
    }

    fn chosen_for(&mut self, user: Value, index: usize) -> Option<Value> {
        let (function, choice) = (&*self.function, self.function.operand(user, index));
        // An access through null is undefined, so that arm is not the one.
        if matches!((function.op(user), index), (Op::Load, 0) | (Op::Store, 1))
            && function[user].access().is_plain()
            && let Some(null) = [1, 2].into_iter().find(|&arm| function.op(function.operand(choice, arm)) == Op::Zero)
            && function.ty(choice).address_space() == 0
            && !self.module.attributes(function.id).function.has(Attr::NullPointerIsValid)
        {
            return Some(function.operand(choice, 3 - null));
        }
        if self.is_beside(choice, user) { None } else { self.chosen_here(choice, MAX_NESTING) }
    }

    fn chosen_here(&mut self, choice: Value, depth: u32) -> Option<Value> {
        use IntPredicate::*;
        let inst = self.function[choice];
        let outcomes = match inst.op {
            Op::Select if depth != 0 => {
                let condition = self.function.operand(choice, 0);
                let taken = match self.state.conditions.constant(condition) {
                    Some(constant) => self.function.as_u64(constant)? != 0,
                    None if self.function.op(condition) != Op::ICmp => return None,
                    None => self.tested_orders(condition)?.decide(self.function[condition].int_predicate())?,
                };
                let arm = self.function.operand(choice, if taken { 1 } else { 2 });
                return self.chosen_here(arm, depth - 1).or(Some(arm));
            }
            Op::SCmp => [Slt, Eq, Sgt],
            Op::UCmp => [Ult, Eq, Ugt],
            _ => return None,
        };
        let orders = self.tested_orders(choice)?;
        let (result, _) = (-1..).zip(outcomes).find(|&(_, predicate)| orders.decide(predicate) == Some(true))?;
        Some(self.function.signed_int(inst.ty, result))
    }

    /// Of a compare's operands, if a branch has tested the first.
    fn tested_orders(&mut self, compare: Value) -> Option<Orders> {
        let [left, right] = [0, 1].map(|index| self.function.operand(compare, index));
        self.state.conditions.knows(left).then(|| self.orders(left, right))
    }

    /// The outcome of `condition` on edge `index` into `join`, by a phi there or by the branch that dominates it.
    fn outcome_on_edge(&self, condition: Value, join: Block, index: usize) -> Option<bool> {
        let (function, home) = (&*self.function, self.function[condition].block());
        if home == join {
            let incoming = (function.op(condition) == Op::Phi).then(|| function.operand(condition, index))?;
            return function.as_u64(incoming).map(|bit| bit != 0);
        }
        let fork = Some(self.dominators.parent(join)).filter(|&fork| function.is_block_live(fork))?;
        let (branch, edge) = (function.last(fork), function.predecessors(join)[index]);
        if function.op(branch) != Op::CondBr || function.operand(branch, 0) != condition {
            return None;
        }
        let [taken, other] = *function.successors(fork) else { return None };
        if edge.block == fork {
            return (taken.block != other.block).then_some(edge.index == 0);
        }
        let leads = |to: Block| function.predecessors(to).len() == 1 && self.dominators.dominates(to, edge.block);
        [(taken, true), (other, false)].into_iter().find(|(to, _)| leads(to.block)).map(|(_, outcome)| outcome)
    }

    pub(super) fn select_to_phi(&mut self, select: Value) -> Option<Value> {
        let (function, inst) = (&*self.function, self.function[select]);
        let operands = function.operand_list(select);
        let phis = operands.iter().filter(|&&operand| function.op(operand) == Op::Phi);
        let mut joins = std::iter::once(inst.block()).chain(phis.map(|&phi| function[phi].block()));
        let (join, incoming) = joins.find_map(|join| {
            let count = Some(function.predecessors(join).len()).filter(|count| (2..=MAX_EDGES).contains(count))?;
            let on_edge = |index| {
                let arm = operands[if self.outcome_on_edge(operands[0], join, index)? { 1 } else { 2 }];
                match function[arm].block() {
                    home if home == join => (function.op(arm) == Op::Phi).then(|| function.operand(arm, index)),
                    _ if function.op(arm) == Op::Invoke => None,
                    home => (home.is_none() || self.dominators.dominates(home, join)).then_some(arm),
                }
            };
            Some((join, (0..count).map(on_edge).collect::<Option<SmallVec<[Value; 4]>>>()?))
        })?;
        // A select that feeds itself round a loop would be an operand of its own replacement.
        let is_done = |edge: &lemmac_ir::Edge| self.state.visited[edge.block.index()] && edge.block != inst.block();
        if !function.predecessors(join).iter().all(is_done) {
            return None;
        }
        let phi = self.function.add_phi(join, inst.ty, &incoming);
        self.function[phi].loc = inst.loc;
        Some(self.simplify_new(phi))
    }
}
