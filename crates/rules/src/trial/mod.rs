//! Tries a rule on concrete values, through the real matcher: its result must refine its pattern.
//!
//! For each choice of types, the pattern is built with some constants, flags and predicates, rewritten, and both sides
//! are evaluated on some inputs, poison included. "Some" is all where the types are small enough for the [`Effort`],
//! and otherwise edge values and seeded random ones. `when` clauses are left out, since they may not be relied on.

mod execute;
mod instance;
mod rows;
mod typing;
mod values;

pub use typing::is_well_typed;

use crate::{Rule, RuleKind, RuleSet, compile};
use instance::{Instance, Space};
use lemmac_ir::{Function, Types};
pub use values::{Random, show};

/// How much is tried for each choice of types.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// If there are at most this many cases, all are tried.
    pub exhaustive: u64,
    /// Otherwise, this many are.
    pub samples: u64,
}

impl Default for Effort {
    /// Enough to exhaust most rules up to `i4`, in some milliseconds each.
    fn default() -> Self {
        Self { exhaustive: 20_000, samples: 800 }
    }
}

/// How many random inputs one random pattern gets.
const INPUTS_PER_SAMPLE: u64 = 8;
/// How many samples of types are drawn for a rule that has not fired yet.
const MAX_DRAWS: u32 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    /// Evaluations in which the rule fired.
    pub cases: u64,
    /// The choices of types at which it fired and nothing was left out.
    pub exhausted_typings: u32,
}

/// Requires a `rule` or a `lower`. The error is a counterexample, at the smallest types that showed one.
pub fn try_rule(rule: &Rule, effort: Effort) -> Result<Coverage, String> {
    let rule = Rule { profit: Vec::new(), kind: RuleKind::Combine, ..rule.clone() };
    let compiled = compile(std::slice::from_ref(&rule), &[RuleKind::Combine]);
    let mut random = Random::default();
    let mut draws = (0..MAX_DRAWS).map(|_| try_at_some_types(&rule, &compiled, effort, &mut random));
    draws.find(|found| !matches!(found, Ok(Coverage { cases: 0, .. }))).unwrap_or(Ok(Coverage::default()))
}

fn try_at_some_types(rule: &Rule, compiled: &RuleSet, effort: Effort, random: &mut Random) -> Result<Coverage, String> {
    let (mut types, mut coverage) = (Types::default(), Coverage::default());
    let solvers = instance::solvers(rule);
    for typing in typing::typings(rule, &mut types, random) {
        let space = Space::new(rule, &typing, &solvers, &types);
        let all = space.size().filter(|&(instances, inputs)| instances.saturating_mul(inputs) <= effort.exhaustive);
        let (instances, inputs) = all.unwrap_or((effort.samples, INPUTS_PER_SAMPLE));
        let cases_before = coverage.cases;
        for index in 0..instances {
            if all.is_none() && coverage.cases - cases_before >= effort.samples {
                break;
            }
            let Some(mut instance) = Instance::new(&space, all.map(|_| index), random) else { continue };
            for input in 0..if instance.may_fire(compiled) { inputs } else { 0 } {
                coverage.cases += u64::from(instance.run(compiled, all.map(|_| input), random)?);
            }
        }
        coverage.exhausted_typings += u32::from(all.is_some() && coverage.cases > cases_before);
    }
    Ok(coverage)
}

/// A function that returns the pattern of a `rule`, with random types and constants at which the rule fires, or might
/// with the right facts about the arguments. Its id is not set.
pub fn example(rule: &Rule, types: &mut Types, random: &mut Random) -> Option<Function> {
    const ATTEMPTS: usize = 400;
    let compiled = compile(&[Rule { profit: Vec::new(), ..rule.clone() }], &[RuleKind::Combine]);
    let (typings, solvers) = (typing::typings(rule, types, random), instance::solvers(rule));
    (0..ATTEMPTS).find_map(|_| {
        let typing = typings.get(random.below(typings.len().max(1) as u64) as usize)?;
        let space = Space::new(rule, typing, &solvers, types);
        let mut instance = Instance::new(&space, None, random)?;
        let pattern = instance.pattern();
        instance.may_fire(&compiled).then_some(pattern)
    })
}
