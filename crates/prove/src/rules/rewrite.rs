//! What must be shown of a `rule` or a `lower` at fixed types: its result is valid IR, and refines its pattern.

use super::scope::{Scope, Stated, each_flag};
use super::typings::is_valid;
use super::{Fault, Obligation};
use crate::meaning::Execution;
use crate::smt::Term;
use lemmac_ir::{Flags, IntPredicate, Op, Type, Types};
use lemmac_rules::Rule;

/// These let code compute something else, in ways that LLVM does not spell out.
pub(super) const VAGUE_FLAGS: Flags = Flags(Flags::REASSOC.0 | Flags::ARCP.0 | Flags::CONTRACT.0 | Flags::AFN.0);

pub(super) fn obligation<'a>(rule: &'a Rule, typing: &'a [Type], types: &'a Types) -> Stated<Obligation<'a>> {
    let mut scope = Scope::new(&rule.nodes, typing, types);
    let (mut source, mut target) = (Execution::new(types), Execution::new(types));
    scope.add_pattern(rule, &mut source)?;
    let mut faults = Vec::new();
    for node in rule.root + 1..rule.nodes.len() {
        let ty = scope.type_of(node);
        let Some(operation) = rule.operation(node) else {
            scope.add_built(&mut target)?;
            continue;
        };
        let (op, name) = (operation.op, operation.op.name());
        let operands: Vec<Type> = operation.operands.iter().map(|&operand| scope.type_of(operand)).collect();
        if !operation.resizes && !is_valid(types, op, ty, &operands) {
            let fault = Fault::Invalid(format!("it builds an invalid '{name}' of type {ty}"));
            return Ok(Obligation { scope, faults: vec![(Term::truth(true), fault)] });
        }
        scope.add_built(&mut target)?;
        let Some(operator) = scope.operators[node] else { continue };
        if op == Op::PtrAdd && Term::any(operator.flags).as_truth() != Some(false) {
            return Err("the prover has no meaning for the flags of 'ptradd'".into());
        }
        if let Some(predicate) = &operation.predicate {
            let last = if op == Op::ICmp { IntPredicate::ALL.len() - 1 } else { 15 };
            let is_invalid = scope.number(predicate).is_within(0, last).negated();
            faults.push((is_invalid, Fault::Invalid(format!("it builds an '{name}' with no valid predicate"))));
        }
        for (bit, flag) in each_flag(VAGUE_FLAGS) {
            let is_allowed = Term::any(scope.operators[..=rule.root].iter().flatten().map(|old| old.has(flag)));
            let fault = Fault::Invalid(format!("it sets '{}', which the pattern lacks", Flags::NAMES[bit]));
            faults.push((operator.has(flag).and(is_allowed.negated()), fault));
        }
    }
    let result = &scope.values[rule.result.unwrap_or(rule.root)];
    let refines = target.undefined.negated().and(scope.values[rule.root].is_refined_by(result));
    faults.push((source.undefined.or(refines).negated().for_all(&source.choices), Fault::Differs));
    Ok(Obligation { scope, faults })
}
