//! Fires `rule` and `lower` rules, which build IR.

use super::sieve::Candidates;
use super::{Attempt, Facts};
use crate::RuleSet;
use crate::compile::code::step;
use lemmac_ir::{Flags, Inst, Op, Value};
use smallvec::SmallVec;

pub trait Rewriter: Facts {
    /// Builds one node of a result before the root, and returns it or a simpler value that it folds to. Operands are
    /// built first, and those of the pattern stay alive until the rule is done.
    fn build(&mut self, inst: Inst, operands: &[Value]) -> Value;

    /// Hears that a rule has matched, before it builds anything, and may stop it.
    fn allows(&mut self, _rule: &str, _root: Value) -> bool {
        true
    }
}

pub(super) type Plan = SmallVec<[(Inst, bool); 8]>;

impl RuleSet {
    /// Builds the result of the first rule that matches at `root`. The caller replaces `root` by it. Commutative
    /// operations and compares are matched only with their constants on the right.
    #[inline]
    pub fn rewrite(&self, host: &mut impl Rewriter, root: Value) -> Option<Value> {
        let mut candidates = self.candidates(host.function(), root);
        if candidates.is_empty() { None } else { self.try_rewrites(host, root, &mut candidates) }
    }

    fn try_rewrites(&self, host: &mut impl Rewriter, root: Value, candidates: &mut Candidates) -> Option<Value> {
        let mut attempt = Attempt::new(self, host, root);
        for start in candidates {
            let Some(at) = attempt.check(start) else { continue };
            let mut plan = Plan::new();
            if let Some(commit) = attempt.plan(at, &mut plan)
                && attempt.host.allows(self.name_at(commit), root)
            {
                return Some(attempt.build(commit + 1, plan));
            }
        }
        None
    }
}

impl<F: Rewriter> Attempt<'_, F> {
    /// Computes the result's constants, types and flags, and returns where the `COMMIT` step is.
    pub(super) fn plan(&mut self, mut at: usize, plan: &mut Plan) -> Option<usize> {
        loop {
            let [tag, _, op, resizes] = self.code[at].to_le_bytes();
            match tag {
                step::COMMIT => return Some(at),
                step::PLAN => {
                    let ty = self.type_at(at + 1)?;
                    at += 1 + self.length(at + 1);
                    let mut numbers = [0u32; 3];
                    for number in &mut numbers {
                        *number = self.small(at)?.try_into().ok()?;
                        at += self.length(at);
                    }
                    let inst = Inst::new(Op::ALL[op as usize], ty).with_flags(Flags(numbers[0] as u16));
                    plan.push((inst.with_aux(numbers[1] as u8).with_extra(numbers[2]), resizes != 0));
                }
                _ => at = self.make_constant(at)?,
            }
        }
    }

    pub(super) fn build(&mut self, mut at: usize, plan: Plan) -> Value {
        // Building one node may simplify it and let go of another that a later node needs.
        let mut held: SmallVec<[Value; 8]> = SmallVec::new();
        for (mut inst, resizes) in plan {
            let [_, node, count, _] = self.code[at].to_le_bytes();
            let function = self.host.function();
            let operands = self.code[at + 1].to_le_bytes().map(|slot| function.resolve(self.node(slot)));
            let from = function.ty(operands[0]);
            if resizes && from.width() > inst.ty.width() {
                inst = Inst::new(Op::Trunc, inst.ty);
            }
            let value = if resizes && from == inst.ty {
                operands[0]
            } else {
                self.host.build(inst, &operands[..count as usize])
            };
            held.push(self.host.function_mut().retain(value));
            self.nodes[node as usize] = value;
            at += 2;
        }
        let result = self.node(self.code[at].to_le_bytes()[1]);
        let function = self.host.function_mut();
        function.retain(result);
        held.into_iter().for_each(|value| function.release(value));
        function.release_without_removing(result)
    }
}
