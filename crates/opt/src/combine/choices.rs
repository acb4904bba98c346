//! Phis and selects: those with one value, and operations that fold into their constants.

use super::Walk;
use lemmac_ir::{Inst, Op, Value, fold};

impl Walk<'_> {
    /// The one value that a phi can have.
    pub(super) fn simplify_phi(&mut self, phi: Value) -> Option<Value> {
        let (mut only, mut has_poison, mut has_undef) = (None, false, false);
        for incoming in self.function.operands(phi).filter(|&incoming| incoming != phi) {
            match self.function.op(incoming) {
                Op::Poison => has_poison = true,
                Op::Undef => has_undef = true,
                _ if only.is_some_and(|only| only != incoming) => return None,
                _ => only = Some(incoming),
            }
        }
        let (ty, block) = (self.function.ty(phi), self.function[phi].block());
        let Some(only) = only else {
            return Some(if has_undef { self.function.undef(ty) } else { self.function.poison(ty) });
        };
        // `undef` may become any value, but not poison.
        if has_undef && !self.state.facts.is_never_poison(self.function, only) {
            return None;
        }
        let home = self.function[only].block();
        let is_available = home.is_none()
            || self.state.visited[home.index()]
                && home != block
                && (!has_poison && !has_undef
                    || self.function.op(only) != Op::Invoke && self.dominators.dominates(home, block));
        is_available.then_some(only)
    }

    /// Moves an operation, whose other operand is constant, into the arms of a select or a phi that only it uses.
    pub(super) fn fold_into_choice(&mut self, value: Value) -> Option<Value> {
        let inst = self.function[value];
        let position = match *self.function.raw_operands(value) {
            [_] => 0,
            [_, right] if self.function.is_constant(right) => 0,
            [left, _] if self.function.is_constant(left) => 1,
            _ => return None,
        };
        let choice = self.function.operand(value, position);
        let is_phi = match self.function.op(choice) {
            Op::Phi if self.function[choice].block() == inst.block() && !self.state.trial.is_running() => true,
            // One lane's zero divisor makes a whole arm undefined, though other lanes may still choose that arm.
            Op::Select if inst.op.may_trap() && self.function.ty(self.function.operand(choice, 0)).is_vector() => {
                return None;
            }
            // Its condition may be poison, though its arms are not.
            Op::Select if inst.op == Op::Freeze => return None,
            Op::Select => false,
            _ => return None,
        };
        // A compare of constants pays even if the choice stays, since a branch on it can be threaded.
        let is_shared = self.function[choice].uses() != 1;
        if !inst.op.is_lanewise() || is_shared && (inst.op != Op::ICmp || self.function.operand_count(choice) > 32) {
            return None;
        }
        let mut arms = self.function.operand_list(choice);
        let first = usize::from(!is_phi);
        let mut variable = (first..arms.len()).filter(|&arm| !self.function.is_constant(arms[arm]));
        let variable = match (variable.next(), variable.next()) {
            (None, _) => None,
            (Some(arm), None) if is_phi && !is_shared && self.can_compute_on_edge(value, arm) => Some(arm),
            _ => return None,
        };
        let mut operands = self.function.operand_list(value);
        for arm in (first..arms.len()).filter(|&arm| Some(arm) != variable) {
            operands[position] = arms[arm];
            arms[arm] = fold(self.function, &self.module.types, inst, &operands)?;
        }
        if !is_phi {
            return Some(self.build(value, Inst::new(Op::Select, inst.ty), &arms));
        }
        if let Some(arm) = variable {
            operands[position] = arms[arm];
            let source = self.function.predecessors(inst.block())[arm].block;
            arms[arm] = self.build(self.function.last(source), inst, &operands);
        }
        let phi = self.function.add_phi(inst.block(), inst.ty, &arms);
        self.function[phi].loc = inst.loc;
        Some(self.simplify_new(phi))
    }

    /// Whether `value` can move to the end of predecessor `arm` of its block, and only makes its phi narrower there.
    fn can_compute_on_edge(&self, value: Value, arm: usize) -> bool {
        let block = self.function[value].block();
        let source = self.function.predecessors(block)[arm].block;
        matches!(self.function.op(value), Op::ICmp | Op::Trunc | Op::Xor)
            && source != block
            && self.state.visited[source.index()]
            && self.function.op(self.function.last(source)) == Op::Br
    }
}
