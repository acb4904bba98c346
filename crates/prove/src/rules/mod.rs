//! Proves rules.
//!
//! Each member of a family goes through these steps, until one settles it:
//!
//! 1. It is tried on concrete values through the real matcher, exhaustively at small widths.
//! 2. It is stated in unbounded integers, with symbolic widths (`all_widths`).
//! 3. It is stated in bit-vectors, for one choice of types after another, smallest first (`rewrite`, `selection`).
//!
//! A rule that lets rounding change is instead stated in real numbers (`reals`).

mod all_widths;
mod counterexample;
mod numbers;
mod reals;
mod record;
mod rewrite;
mod scope;
mod screening;
mod selection;
mod typings;
mod verdict;

pub use record::{Key, RECORD_HEADER, Record};
pub use verdict::{Extent, Verdict};

use crate::smt::{Answer, Solver, SolverError, Term, with_fresh_terms};
use lemmac_ir::{Flags, Op, Type, Types};
use lemmac_rules::{Domain, Effort, Meanings, NodeId, Rule, RuleError, RuleKind, Source, Table, try_rule};
use scope::Scope;
use std::time::Duration;
use typings::{MAX_WIDTH, USUAL_WIDTHS, selects};

/// The instructions that `select` and `condition` rules may name.
#[derive(Default)]
pub struct Machine {
    pub table: Table,
    pub meanings: Meanings,
}

impl Machine {
    pub fn parse(tables: &[Source]) -> Result<Self, RuleError> {
        Ok(Self { table: Table::parse(tables)?, meanings: Meanings::parse(tables)? })
    }
}

/// The members of each rule that claims something. A `keep` does not.
pub fn families(rules: &[Rule]) -> impl Iterator<Item = &[Rule]> {
    rules.chunk_by(|left, right| left.place == right.place).filter(|family| family[0].kind != RuleKind::Keep)
}

/// A way in which a rule could be wrong.
enum Fault {
    /// The result does not refine the pattern.
    Differs,
    Invalid(String),
    /// The instructions give `bits` where they should give a node of the pattern.
    Machine {
        what: &'static str,
        node: NodeId,
        bits: Term,
    },
}

/// A member at fixed types is right if no fault can hold together with what the scope assumes.
struct Obligation<'a> {
    scope: Scope<'a>,
    faults: Vec<(Term, Fault)>,
}

/// Of one member at fixed types.
enum Outcome {
    Holds,
    TimedOut,
    /// It is refuted or unknown.
    Fails(Verdict),
}

/// What the types so far have shown of a member.
struct Member {
    has_fired: bool,
    /// Integers do alike at all widths, so they are tried only until they fail.
    suits_integers: bool,
}

/// Of a family's members so far.
#[derive(Default)]
struct Progress {
    extent: Option<Extent>,
    proved: Vec<String>,
    /// The types, and the member if the family has several.
    timed_out: Vec<(String, String)>,
}

pub struct Prover<'a> {
    machine: &'a Machine,
    solver: Solver,
    /// The CPU time for one question to the solver.
    limit: Duration,
    /// Whether concrete values are tried before the solver is asked.
    pub tries_values: bool,
}

fn member_name(rule: &Rule) -> String {
    let choices: Vec<String> = rule.choices.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    if choices.is_empty() { String::new() } else { format!(" ({})", choices.join(", ")) }
}

/// Whether the evaluator knows each result that the pattern allows, so that a difference is a fault.
fn is_determined(rule: &Rule) -> bool {
    let is_open = |node| rule.operation(node).is_some_and(|operation| operation.op == Op::Freeze);
    !(0..=rule.root).any(is_open) && rule.types.iter().all(|info| info.domain != Domain::Float)
}

impl<'a> Prover<'a> {
    pub fn new(machine: &'a Machine, limit: Duration) -> Self {
        Self { machine, solver: Solver::default(), limit, tries_values: true }
    }

    pub fn prove(&mut self, family: &[Rule]) -> Result<Verdict, SolverError> {
        let mut has_fired = vec![false; family.len()];
        for (rule, has_fired) in family.iter().zip(&mut has_fired) {
            if self.tries_values && !selects(rule) && is_determined(rule) {
                match try_rule(rule, Effort::default()) {
                    Ok(coverage) => *has_fired = coverage.cases > 0,
                    // Any other error has no values: it says only that the pattern cannot be evaluated.
                    Err(text) if text.contains("with ") => return Ok(Verdict::Refuted(text + &member_name(rule))),
                    Err(_) => {}
                }
            }
        }
        let mut progress = Progress::default();
        for (rule, has_fired) in family.iter().zip(has_fired) {
            if let Some(verdict) = self.prove_member(rule, has_fired, &mut progress)? {
                return Ok(match verdict {
                    Verdict::Refuted(text) => Verdict::Refuted(text + &member_name(rule)),
                    Verdict::NeverFires(text) => Verdict::NeverFires(text + &member_name(rule)),
                    verdict => verdict,
                });
            }
        }
        let Progress { extent, mut proved, timed_out } = progress;
        let has_proof = !proved.is_empty();
        proved.retain(|types| timed_out.iter().all(|open| open.0 != *types));
        let timed_out: Vec<String> = timed_out.into_iter().map(|(types, member)| types + &member).collect();
        Ok(match extent {
            Some(extent) if timed_out.is_empty() => Verdict::Proved(extent),
            _ if has_proof => Verdict::Bounded { proved, timed_out },
            _ => Verdict::Unknown(format!("the solver timed out at {}", timed_out.join(", "))),
        })
    }

    /// Returns the family's verdict, if this member settles it.
    fn prove_member(
        &mut self,
        rule: &Rule,
        has_fired: bool,
        progress: &mut Progress,
    ) -> Result<Option<Verdict>, SolverError> {
        if rule.holds_over_reals() {
            progress.extent = Some(Extent::Reals);
            let verdict = reals::prove(rule, &mut self.solver, self.limit)?;
            return Ok(Some(verdict).filter(|verdict| !matches!(verdict, Verdict::Proved(_))));
        }
        let is_general = !selects(rule) && all_widths::proves(rule, None, &mut self.solver, self.limit)?;
        let mut member = Member { has_fired, suits_integers: !selects(rule) };
        let every_width: Vec<u32> = (1..=MAX_WIDTH).collect();
        for (widths, extent) in [(USUAL_WIDTHS, Extent::UsualWidths), (&every_width, Extent::OtherWidths)] {
            let mut types = Types::default();
            let Some(typings) = typings::typings(rule, &mut types, widths) else { break };
            let mut too_hard: Vec<&[Type]> = Vec::new();
            for typing in &typings {
                let is_covered = is_general && typing.iter().all(|ty| ty.is_scalar_int());
                let is_harder = |easier: &&[Type]| {
                    easier
                        .iter()
                        .zip(typing)
                        .all(|(low, high)| low <= high && (low.kind() == high.kind() || low.is_float()))
                };
                let outcome = match () {
                    () if is_covered && member.has_fired => Outcome::Holds,
                    () if too_hard.iter().any(is_harder) => Outcome::TimedOut,
                    () => with_fresh_terms(|| self.prove_at(rule, typing, &types, is_covered, &mut member))?,
                };
                let label = typings::describe(rule, typing);
                match outcome {
                    Outcome::Fails(verdict) => return Ok(Some(verdict)),
                    Outcome::Holds if progress.proved.contains(&label) => {}
                    Outcome::Holds => progress.proved.push(label),
                    Outcome::TimedOut => {
                        too_hard.push(typing);
                        progress.timed_out.push((label, member_name(rule)));
                    }
                }
            }
            if member.has_fired || !too_hard.is_empty() {
                let named = if typings::are_all_named(rule) { Extent::NamedTypes } else { extent };
                progress.extent = progress.extent.max(Some(if is_general { Extent::AllWidths } else { named }));
                return Ok(None);
            }
            if typings::are_all_named(rule) || extent == Extent::OtherWidths {
                return Ok(Some(Verdict::NeverFires("nothing satisfies its types and conditions".into())));
            }
        }
        Ok(Some(Verdict::Unknown("it has too many types to try".into())))
    }

    fn prove_at(
        &mut self,
        rule: &Rule,
        typing: &[Type],
        types: &Types,
        is_covered: bool,
        member: &mut Member,
    ) -> Result<Outcome, SolverError> {
        let stated = if selects(rule) {
            selection::obligation(rule, typing, types, self.machine)
        } else {
            rewrite::obligation(rule, typing, types)
        };
        let obligation = match stated {
            Ok(obligation) => obligation,
            Err(reason) => return Ok(Outcome::Fails(Verdict::Unknown(reason))),
        };
        let Scope { assumed, unsure, .. } = obligation.scope;
        if !member.has_fired {
            match self.solver.solve(assumed.and(unsure.negated()), self.limit)? {
                Answer::Satisfiable(_) => member.has_fired = true,
                Answer::Unknown => return Ok(Outcome::TimedOut),
                Answer::Unsatisfiable => {}
            }
        }
        if is_covered {
            return Ok(Outcome::Holds);
        }
        let is_wrong = assumed.and(Term::any(obligation.faults.iter().map(|fault| fault.0)));
        if let Some(weaker) = is_wrong.without_products()
            && matches!(self.solver.solve(weaker, self.limit / 10)?, Answer::Unsatisfiable)
        {
            return Ok(Outcome::Holds);
        }
        if let Some(weaker) = is_wrong.without_float_arithmetic()
            && matches!(self.solver.solve(weaker, self.limit)?, Answer::Unsatisfiable)
        {
            return Ok(Outcome::Holds);
        }
        let mut answer = self.solver.solve(is_wrong, self.limit / 10)?;
        if matches!(answer, Answer::Unknown) {
            member.suits_integers =
                member.suits_integers && all_widths::proves(rule, Some(typing), &mut self.solver, self.limit)?;
            if member.suits_integers {
                return Ok(Outcome::Holds);
            }
            answer = self.solve_by_cases(is_wrong, &obligation.scope.amounts)?;
        }
        if matches!(&answer, Answer::Satisfiable(model) if model.evaluate(unsure).as_truth() != Some(false)) {
            answer = self.solver.solve(is_wrong.and(unsure.negated()), self.limit)?;
            if !matches!(answer, Answer::Satisfiable(_)) {
                let reason = "an exponent can be far larger than the width; bound it with a condition";
                return Ok(Outcome::Fails(Verdict::Unknown(reason.into())));
            }
        }
        let is_vague =
            |node| rule.operation(node).is_some_and(|found| found.flags & rewrite::VAGUE_FLAGS != Flags::NONE);
        Ok(match answer {
            Answer::Unsatisfiable => Outcome::Holds,
            Answer::Unknown => Outcome::TimedOut,
            Answer::Satisfiable(model) => Outcome::Fails(match counterexample::explain(rule, &obligation, &model) {
                Ok(text) if (0..=rule.root).any(is_vague) => Verdict::Unknown(format!(
                    "it is not exact, and only 'reassoc' or 'arcp' on the root lets rounding change: {text}"
                )),
                Ok(text) => Verdict::Refuted(text),
                Err(reason) => Verdict::Unknown(reason),
            }),
        })
    }

    /// Asks about each value of a shift's amount by itself, where there is one, since the shift is then only wiring.
    fn solve_by_cases(&mut self, formula: Term, amounts: &[(Term, u32)]) -> Result<Answer, SolverError> {
        let used = formula.variables();
        let Some(&(amount, bound)) = amounts.iter().rev().find(|(amount, _)| used.contains(amount)) else {
            return self.solver.solve(formula, self.limit);
        };
        let fix =
            |value: u32| formula.substitute(&[(amount, amount.like(value))]).and(amount.equals(amount.like(value)));
        for case in (0..bound).map(fix).chain([formula.and(amount.like(bound).at_most(amount, false))]) {
            match self.solver.solve(case, self.limit / 4)? {
                Answer::Unsatisfiable => {}
                answer => return Ok(answer),
            }
        }
        Ok(Answer::Unsatisfiable)
    }
}
