//! Tries a rule on concrete values, through the real matcher: its result must refine its pattern.
//!
//! For each choice of types, the pattern is built with some constants, flags and predicates, rewritten, and both sides
//! are evaluated on some inputs, poison included. "Some" is all where the types are small enough for the [`Effort`],
//! and otherwise edge values and seeded random ones. `when` clauses are left out, since they may not be relied on.

mod instance;
mod typing;
mod values;

use crate::{Rule, RuleKind, compile};
use instance::{Instance, Space};
use lemmac_ir::Types;
use values::Random;

/// How much is tried for each choice of types.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// Patterns with different constants, flags or predicates.
    pub instances: u64,
    /// Evaluations of both sides, over all the instances that fire.
    pub evaluations: u64,
}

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
    let (mut types, mut random, mut coverage) = (Types::default(), Random::default(), Coverage::default());
    let solvers = instance::solvers(&rule);
    for typing in typing::typings(&rule, &mut types, &mut random) {
        let space = Space::new(&rule, &typing, &solvers, &types);
        let all_instances = space.size().filter(|&size| size <= effort.instances);
        let (mut remaining, mut fired, mut exhausted) = (effort.evaluations, false, all_instances.is_some());
        let instances = all_instances.unwrap_or(effort.instances);
        for index in 0..instances {
            if remaining == 0 && all_instances.is_none() {
                break;
            }
            let Some(mut instance) = Instance::new(&space, all_instances.map(|_| index), &mut random) else { continue };
            if !instance.may_fire(&compiled) {
                continue;
            }
            let share = (effort.evaluations / instances).max(effort.evaluations / 64);
            let share = if remaining == 0 { 4 } else { share };
            let all_inputs = instance.input_count().filter(|&count| count <= share.max(remaining / 4));
            exhausted &= all_inputs.is_some();
            for input in 0..all_inputs.unwrap_or(share) {
                remaining = remaining.saturating_sub(1);
                if instance.run(&compiled, all_inputs.map(|_| input), &mut random)? {
                    coverage.cases += 1;
                    fired = true;
                }
            }
        }
        coverage.exhausted_typings += u32::from(fired && exhausted);
    }
    Ok(coverage)
}
