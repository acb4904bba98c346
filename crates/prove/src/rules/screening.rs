//! A quick search for a counterexample, before a rule with no proof is run.
//!
//! A rewrite goes through the real matcher. For a selection rule, edge and random values are put into the formulas that
//! would prove it. The solver is asked only where that says nothing: of floats, or if no value makes the rule fire.

use super::typings::{self, USUAL_WIDTHS, selects};
use super::{Member, Outcome, Prover, Verdict, counterexample, is_determined, member_name, selection};
use crate::smt::{Model, SolverError, Sort, Term, with_fresh_terms};
use lemmac_ir::{Type, Types};
use lemmac_rules::{Effort, Random, Rule, try_rule};

/// For each member, spread from its smallest types to its largest.
const MAX_TYPINGS: usize = 12;
const SAMPLES: usize = 128;

impl Prover<'_> {
    /// Gives `Refuted`, or `Unknown` for a selection rule that cannot even be tried.
    pub fn screen(&mut self, family: &[Rule]) -> Result<Option<Verdict>, SolverError> {
        for rule in family {
            match self.screen_member(rule)? {
                Some(Verdict::Refuted(text)) => return Ok(Some(Verdict::Refuted(text + &member_name(rule)))),
                Some(verdict) if selects(rule) => return Ok(Some(verdict)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn screen_member(&mut self, rule: &Rule) -> Result<Option<Verdict>, SolverError> {
        if rule.holds_over_reals() {
            return super::reals::prove(rule, &mut self.solver, self.limit).map(Some);
        }
        if !selects(rule) {
            match try_rule(rule, Effort::default()) {
                Ok(coverage) if coverage.cases > 0 => return Ok(None),
                Err(text) if is_determined(rule) && text.contains("with ") => return Ok(Some(Verdict::Refuted(text))),
                _ => {}
            }
        }
        let mut types = Types::default();
        let Some(typings) = typings::typings(rule, &mut types, USUAL_WIDTHS) else {
            return Ok(Some(Verdict::Unknown("it has too many types to try".into())));
        };
        let spread = typings.iter().rev().step_by(typings.len().div_ceil(MAX_TYPINGS).max(1)).rev();
        for typing in spread {
            let outcome = with_fresh_terms(|| match self.sample(rule, typing, &types) {
                Some(outcome) => Ok(outcome),
                None => {
                    self.prove_at(rule, typing, &types, false, &mut Member { has_fired: true, suits_integers: false })
                }
            })?;
            if let Outcome::Fails(verdict) = outcome {
                return Ok(Some(verdict));
            }
        }
        Ok(None)
    }

    /// `None` if values say nothing.
    fn sample(&self, rule: &Rule, typing: &[Type], types: &Types) -> Option<Outcome> {
        let obligation = selects(rule).then(|| selection::obligation(rule, typing, types, self.machine).ok())??;
        let fires = obligation.scope.assumed.and(obligation.scope.unsure.negated());
        let is_wrong = Term::any(obligation.faults.iter().map(|fault| fault.0));
        let (variables, mut random, mut firings) = (fires.and(is_wrong).variables(), Random::default(), 0);
        for _ in 0..SAMPLES {
            let mut hints = Vec::new();
            let draw = |&variable: &Term| match variable.sort() {
                Sort::Bits(width) => {
                    let bits = random.number(Type::int(width), width, &hints);
                    hints.extend(bits.to_i128());
                    (variable, Term::from_apint(&bits))
                }
                // Most are poison or flags, which make any rule right.
                _ => (variable, Term::truth(random.below(8) == 0)),
            };
            let model = Model::new(variables.iter().map(draw).collect());
            if !model.evaluate(fires).as_truth()? {
                continue;
            }
            firings += 1;
            if model.evaluate(is_wrong).as_truth()? {
                return counterexample::explain(rule, &obligation, &model)
                    .ok()
                    .map(Verdict::Refuted)
                    .map(Outcome::Fails);
            }
        }
        (firings >= SAMPLES / 16).then_some(Outcome::Holds)
    }
}
