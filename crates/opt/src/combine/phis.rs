//! Phis that stand for something simpler, and operations that move through them. Those on a phi of constants are in
//! [`super::choices`].

use super::Walk;
use super::vectors::right_identity;
use lemmac_ir::{Block, Edge, Function, Inst, Op, Type, Value, fold};
use smallvec::SmallVec;

/// No phi with more operands is searched.
const MAX_EDGES: usize = 8;

/// Whether one instruction could stand for both, given the same operands.
fn are_alike(function: &Function, first: Value, second: Value) -> bool {
    let types = |value| function.operands(value).map(|operand| function.ty(operand));
    (function.op(first), function[first].aux) == (function.op(second), function[second].aux)
        && types(first).eq(types(second))
}

impl Walk<'_> {
    /// The outcome that the branch at the end of `fork` has had when control passes along an edge.
    fn outcome_on(&self, fork: Block, edge: Edge) -> Option<bool> {
        if edge.block == fork {
            return Some(edge.index == 0);
        }
        let leads_there = |side: &Edge| {
            self.function.predecessors(side.block).len() == 1 && self.dominators.dominates(side.block, edge.block)
        };
        self.function.successors(fork).iter().position(leads_there).map(|side| side == 0)
    }

    /// A phi of booleans that only says which way a branch went is that branch's condition.
    pub(super) fn recall_condition(&self, phi: Value) -> Option<Value> {
        let (function, block) = (&*self.function, self.function[phi].block());
        // In the levels, the pass that simplifies branches does it.
        if function.ty(phi) != Type::I1 || self.edits_blocks {
            return None;
        }
        let fork = self.dominators.parent(block);
        let branch = Some(function.last(fork)).filter(|&branch| function.op(branch) == Op::CondBr)?;
        let agrees = |(incoming, &edge): (Value, &Edge)| {
            self.outcome_on(fork, edge).is_some_and(|outcome| function.as_u64(incoming) == Some(outcome.into()))
        };
        function.operands(phi).zip(function.predecessors(block)).all(agrees).then(|| function.operand(branch, 0))
    }

    /// Replaces a phi of like operations, which differ in one operand, by the operation on a phi. The walk meets that
    /// next. It makes the code smaller but no faster, so only the pass that keeps blocks does it.
    pub(super) fn sink_common_operation(&mut self, phi: Value) -> bool {
        let (function, block) = (&*self.function, self.function[phi].block());
        if self.edits_blocks || !(2..=MAX_EDGES).contains(&function.operand_count(phi)) {
            return false;
        }
        let (first, arms) = (function.operand(phi, 0), function.operand_list(phi));
        let mut inst = function[first];
        let is_forward =
            |edge: &Edge| self.state.visited[edge.block.index()] && !self.dominators.dominates(block, edge.block);
        if !inst.op.is_lanewise()
            || !arms.iter().all(|&arm| function[arm].uses() == 1 && are_alike(function, first, arm))
            || !function.predecessors(block).iter().all(is_forward)
        {
            return false;
        }
        let mut operands = function.operand_list(first);
        let column = |index| arms.iter().map(move |&arm| function.operand(arm, index));
        let mut differing = (0..operands.len()).filter(|&index| column(index).any(|other| other != operands[index]));
        let (Some(position), None) = (differing.next(), differing.next()) else { return false };
        let incoming: SmallVec<[Value; MAX_EDGES]> = column(position).collect();
        if incoming.iter().any(|&operand| function.is_constant(operand)) {
            return false;
        }
        inst.flags = arms.iter().fold(inst.flags, |common, &arm| common & function[arm].flags);
        operands[position] = self.function.add_phi(block, self.function.ty(incoming[0]), &incoming);
        let sunk = self.function.insert_before(self.function.first_insertion_point(block), inst, &operands);
        self.function.replace(phi, sunk);
        true
    }

    /// An operation on two phis is a phi, if on each edge it has two constants or its identity.
    #[inline]
    pub(super) fn merge_phis(&mut self, root: Value) -> Option<Value> {
        let (inst, [left, right]) = (self.function[root], *self.function.raw_operands(root).as_array()?);
        let is_private = |phi: &Inst| phi.op == Op::Phi && phi.uses() == 1 && phi.block() == inst.block();
        if !is_private(&self.function[left])
            || !is_private(&self.function[right])
            || !inst.op.is_lanewise()
            || self.state.trial.is_running()
        {
            return None;
        }
        let identity = right_identity(inst.op).map(|number| self.function.signed_int(inst.ty, number));
        let edges = self.function.operand_count(left);
        let arm = |edge| {
            let pair = [left, right].map(|phi| self.function.operand(phi, edge));
            let result = match pair {
                [kept, other] if Some(other) == identity => kept,
                [other, kept] if Some(other) == identity && inst.op.is_commutative() => kept,
                _ if pair.iter().all(|&operand| self.function.is_constant(operand)) => {
                    fold(self.function, &self.module.types, inst, &pair)?
                }
                _ => return None,
            };
            (result != root).then_some(result)
        };
        let arms: SmallVec<[Value; MAX_EDGES]> = (0..edges).map(arm).collect::<Option<_>>()?;
        let phi = self.function.add_phi(inst.block(), inst.ty, &arms);
        self.function[phi].loc = inst.loc;
        Some(self.simplify_new(phi))
    }
}
