//! Matches `select` and `condition` rules, whose results are machine instructions.

use super::{Attempt, Facts};
use crate::RuleSet;
use crate::compile::code::step;
use lemmac_ir::Value;
use smallvec::SmallVec;

pub trait SelectionFacts: Facts {
    /// Whether a row of the instruction table can encode these immediates.
    fn fits(&self, row: u16, immediates: &[i64; 3]) -> bool;
}

#[derive(Clone, Copy, Debug)]
pub enum Input {
    Value(Value),
    /// The result of an earlier step.
    Step(u8),
}

/// One machine instruction.
#[derive(Clone, Debug)]
pub struct Step {
    pub row: u16,
    /// Its register operands.
    pub inputs: SmallVec<[Input; 4]>,
    /// A symbol is its value's id, and a condition is left for the caller to fill.
    pub immediates: [i64; 3],
    /// The `i1` that it tests, whether negated, and which immediate is its condition code.
    pub condition: Option<(Value, bool, u8)>,
}

/// What a rule selected. Its buffer is reused.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Operands first. The last computes the value, unless there is an `alias`.
    pub steps: Vec<Step>,
    /// The value whose register serves as it is, or `NONE`.
    pub alias: Value,
    /// Of a `condition` rule.
    pub condition_code: i64,
}

impl RuleSet {
    /// Fills `selection` from the first rule that matches at `root` and whose immediates fit, and returns its name.
    pub fn select(&self, host: &mut impl SelectionFacts, root: Value, selection: &mut Selection) -> Option<&str> {
        let mut candidates = self.candidates(host.function(), root);
        if candidates.is_empty() {
            return None;
        }
        let mut attempt = Attempt::new(self, host, root);
        let commit = candidates.find_map(|start| attempt.check(start).and_then(|at| attempt.select(at, selection)))?;
        let [tag, node, ..] = self.code[commit + 1].to_le_bytes();
        selection.alias = if tag == step::RETURN { attempt.node(node) } else { Value::NONE };
        Some(self.name_at(commit))
    }
}

impl<F: SelectionFacts> Attempt<'_, F> {
    fn select(&mut self, mut at: usize, selection: &mut Selection) -> Option<usize> {
        selection.steps.clear();
        loop {
            let [tag, a, b, c] = self.code[at].to_le_bytes();
            at += 1;
            match tag {
                step::COMMIT => return Some(at - 1),
                step::CONSTANT | step::LEAF => at = self.make_constant(at - 1)?,
                step::INSTRUCTION => {
                    let row = u16::from_le_bytes([b, c]);
                    selection.steps.push(Step { row, inputs: SmallVec::new(), immediates: [0; 3], condition: None });
                }
                step::CONDITION_CODE => {
                    selection.condition_code = self.small(at)? as i64;
                    at += self.length(at);
                }
                _ => {
                    let current = selection.steps.last_mut()?;
                    match tag {
                        step::INPUT_VALUE => current.inputs.push(Input::Value(self.node(a))),
                        step::INPUT_STEP => current.inputs.push(Input::Step(a)),
                        step::INPUT_CONDITION => current.condition = Some((self.node(a), b != 0, c)),
                        step::SYMBOL => current.immediates[c as usize] = self.node(a).0.into(),
                        step::IMMEDIATE => {
                            let range = i128::from(i64::MIN)..=u64::MAX.into();
                            current.immediates[c as usize] =
                                self.small(at).filter(|number| range.contains(number))? as i64;
                            at += self.length(at);
                        }
                        _ => self.host.fits(current.row, &current.immediates).then_some(())?,
                    }
                }
            }
        }
    }
}
