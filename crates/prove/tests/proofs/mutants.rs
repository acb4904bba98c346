//! Mutates built-in rewrites and asks the solver alone. A mutant that it proves must also pass evaluation through the
//! real matcher, and evaluation must confirm each counterexample. `LEMMAC_MUTANTS=200` sets the count.

use lemmac_ir::{Flags, Op};
use lemmac_prove::rules::{Prover, Verdict};
use lemmac_rules::{Builtin, Domain, Effort, Expr, Random, Rule, RuleKind, Shape, build_script, parse_rules, try_rule};
use std::collections::BTreeMap;
use std::time::Duration;

const BINARY: &[Op] =
    &[Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Shl, Op::LShr, Op::AShr, Op::UDiv, Op::SDiv];

/// Drops a condition, adds a flag, or changes an opcode or a constant. It may find nothing to change.
fn mutate(rule: &Rule, random: &mut Random) -> Option<Rule> {
    let mut rule = rule.clone();
    let mut pick = |count: usize| (count > 0).then(|| random.below(count as u64) as usize);
    let node = pick(rule.nodes.len())?;
    let is_result = !rule.is_pattern(node);
    match (pick(4)?, &mut rule.nodes[node].shape) {
        (0, _) => drop(rule.conditions.remove(pick(rule.conditions.len())?)),
        (1, Shape::Operation(operation)) if is_result => {
            let flag = match operation.op {
                Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => [Flags::NUW, Flags::NSW][pick(2)?],
                Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => Flags::EXACT,
                Op::Or => Flags::DISJOINT,
                Op::ICmp => Flags::SAMESIGN,
                _ => return None,
            };
            operation.flags = Some(operation.flags | flag).filter(|&flags| flags != operation.flags)?;
        }
        (2, Shape::Operation(operation)) if BINARY.contains(&operation.op) => {
            let is_bare =
                operation.flags | operation.optional_flags == Flags::NONE && operation.conditional_flags.is_empty();
            operation.op = Some(BINARY[pick(BINARY.len())?]).filter(|&op| is_bare && op != operation.op)?;
        }
        (3, Shape::Literal(value)) if is_result => {
            *value = Expr::Apply(Builtin::Add, vec![value.clone(), Expr::Number(1)])
        }
        _ => return None,
    }
    Some(rule)
}

#[test]
fn verdicts_on_mutants_agree_with_evaluation() {
    let count = std::env::var("LEMMAC_MUTANTS").map_or(16, |count| count.parse().expect("the count is a number"));
    let (machine, mut random) = (super::aarch64(), Random::default());
    let folders = ["opt/rules", "codegen/rules/early", "codegen/rules/late", "aarch64/rules"];
    let read = |folder| parse_rules(&build_script::sources(format!("../{folder}"), "rules"), &machine.table).unwrap();
    let mut rules = folders.map(read).concat();
    // With floats, evaluation makes only one of the allowed choices.
    rules.retain(|rule| matches!(rule.kind, RuleKind::Combine | RuleKind::Lower));
    rules.retain(|rule| rule.types.iter().all(|info| info.domain != Domain::Float));
    let (mut prover, mut tally) = (Prover::new(&machine, Duration::from_secs(1)), BTreeMap::new());
    prover.tries_values = false;
    let mutants = std::iter::repeat_with(|| mutate(&rules[random.below(rules.len() as u64) as usize], &mut random));
    for mutant in mutants.flatten().take(count) {
        let verdict = prover.prove(std::slice::from_ref(&mutant)).unwrap();
        match &verdict {
            Verdict::Proved(_) => {
                let outcome = try_rule(&mutant, Effort { exhaustive: 200_000, samples: 8_000 });
                assert!(outcome.is_ok(), "a mutant of {} is {verdict}, but {outcome:?}", mutant.name);
            }
            Verdict::Unknown(reason) => {
                assert!(!reason.contains("does not confirm"), "a mutant of {}: {reason}", mutant.name)
            }
            _ => {}
        }
        *tally.entry(verdict.name()).or_insert(0) += 1;
    }
    println!("{tally:?}");
    assert!(tally["refuted"] > count / 2, "{tally:?}");
}
