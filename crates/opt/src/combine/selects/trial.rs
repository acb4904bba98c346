//! Asks what an instruction would simplify to, without building it.
//!
//! The rules run as always, but what they build is only imagined: it is not numbered, and it goes when the trial ends.
//! The trial succeeds if it ends at a constant or at a value that was there before.

use crate::combine::Walk;
use lemmac_ir::{Inst, Value};

/// How many instructions one trial may simplify.
const TRIAL_BUDGET: usize = 8;

/// The instructions of the trial that is running, if one is.
#[derive(Default)]
pub(in crate::combine) struct Trial {
    imagined: Vec<Value>,
}

impl Trial {
    #[inline]
    pub(in crate::combine) fn is_running(&self) -> bool {
        !self.imagined.is_empty()
    }
}

impl Walk<'_> {
    /// A constant or an existing value that refines `inst` at `anchor`.
    pub(super) fn try_simplify(&mut self, anchor: Value, inst: Inst, operands: &[Value]) -> Option<Value> {
        self.try_simplify_to(anchor, inst, operands, &[])
    }

    /// It may also end at one of `similar`, whose flags can make it more poisonous.
    pub(super) fn try_simplify_to(
        &mut self,
        anchor: Value,
        inst: Inst,
        operands: &[Value],
        similar: &[Value],
    ) -> Option<Value> {
        let first_new = self.function.value_count();
        let mut result = self.imagine(anchor, inst, operands);
        if self.function.op(result).is_lanewise() && result.index() >= first_new {
            let (inst, operands) = (self.function[result], self.function.operand_list(result));
            result = similar.iter().copied().find(|&other| self.is_instance(other, &inst, &operands)).unwrap_or(result);
        }
        while let Some(imagined) = self.state.trial.imagined.pop() {
            self.function.release(imagined);
        }
        (result.index() < first_new || self.function.is_constant(result)).then_some(result)
    }

    /// Stands in for `build` during a trial.
    pub(in crate::combine) fn imagine(&mut self, anchor: Value, inst: Inst, operands: &[Value]) -> Value {
        let value = self.function.insert_before(anchor, inst, operands);
        self.state.trial.imagined.push(self.function.retain(value));
        if self.state.trial.imagined.len() > TRIAL_BUDGET {
            return value;
        }
        self.simplify_pure(value).unwrap_or(value)
    }
}
