//! Turns a model into a counterexample. A rewrite's is first confirmed by the evaluators that the compiler itself
//! uses, which share nothing with the formulas.

use super::scope::{Scope, each_flag, value_of};
use super::{Fault, Obligation};
use crate::smt::{Model, Term};
use lemmac_ir::{ApInt, Datum, Evaluation, Flags, FloatPredicate, Inst, IntPredicate, NoResult, Op, Type, evaluate};
use lemmac_rules::{Expr, NodeId, Property, Rule, Shape, show};
use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

struct Case<'a> {
    rule: &'a Rule,
    scope: &'a Scope<'a>,
    model: &'a Model,
}

impl Case<'_> {
    fn datum(&self, node: NodeId) -> Option<Datum> {
        self.scope.values.get(node)?.datum(self.scope.types, self.scope.type_of(node), self.model)
    }

    fn small(&self, term: Term) -> u32 {
        self.model.evaluate(term).value().and_then(|value| value.to_u32()).unwrap_or(0)
    }

    fn number(&self, expression: &Expr) -> Option<BigInt> {
        value_of(expression, self.scope.typing, &|leaf| {
            let (_, number) = self.scope.numbers.iter().find(|known| known.0 == *leaf)?;
            self.model.evaluate(number.term()).signed_value()
        })
    }

    fn inst(&self, node: NodeId) -> Option<Inst> {
        let operator = self.scope.operators.get(node)?.as_ref()?;
        let flags = operator.flags.iter().rev().fold(0, |flags, &flag| flags << 1 | self.small(flag) as u16);
        let inst = Inst::new(operator.op, operator.ty).with_flags(Flags(flags));
        Some(inst.with_aux(self.small(operator.predicate) as u8).with_extra(self.small(operator.extra)))
    }

    /// A rule has few nodes, which bounds the recursion.
    fn evaluate(&self, node: NodeId, known: &mut [Option<Evaluation>]) -> Evaluation {
        if let Some(known) = &known[node] {
            return known.clone();
        }
        let evaluation = match (&self.rule.nodes[node].shape, self.inst(node)) {
            (Shape::Literal(value), _) => {
                let width = self.scope.type_of(node).width();
                self.number(value).map(|value| Datum::Bits(ApInt::from_bigint(width, &value))).ok_or(NoResult::Unknown)
            }
            (Shape::Operation(operation), Some(inst)) if inst.op.is_pure() => {
                let types: Vec<Type> = operation.operands.iter().map(|&operand| self.scope.type_of(operand)).collect();
                let inputs = operation.operands.iter().map(|&operand| self.evaluate(operand, known));
                inputs.collect::<Result<Vec<_>, _>>().and_then(|inputs| match self.datum(node) {
                    Some(chosen) if inst.op == Op::Freeze => Ok(chosen),
                    _ => evaluate(self.scope.types, &inst, &types, &inputs),
                })
            }
            _ => self.datum(node).ok_or(NoResult::Unknown),
        };
        known[node].insert(evaluation).clone()
    }

    fn describe(&self) -> String {
        let mut parts = Vec::new();
        for (index, node) in self.rule.nodes[..=self.rule.root].iter().enumerate() {
            let name = node.name.as_deref().unwrap_or("a constant");
            if let Some(inst) = self.inst(index).filter(|inst| !inst.op.is_constant()) {
                let mut words: Vec<_> = each_flag(inst.flags).map(|(bit, _)| Flags::NAMES[bit]).collect();
                words.extend((inst.op == Op::ICmp).then(|| IntPredicate::ALL[inst.aux as usize].name()));
                words.extend((inst.op == Op::FCmp).then(|| FloatPredicate::ALL[inst.aux as usize].name()));
                parts.extend((!words.is_empty()).then(|| format!("'{} {}'", inst.op.name(), words.join(" "))));
            } else if let Some(datum) = self.datum(index).filter(|_| !matches!(node.shape, Shape::Literal(_))) {
                parts.push(format!("{name} = {} {}", self.scope.type_of(index), show(&datum)));
            }
        }
        for (expression, _) in &self.scope.numbers {
            use Property::*;
            if let Expr::Property(
                fact @ (Classes | KnownZero | KnownOne | SingleBit | SingleBitOrZero | SignBits | NeverPoison
                | Alignment),
                node,
            ) = *expression
            {
                let name = self.rule.nodes[node].name.as_deref().unwrap_or_default();
                parts.push(format!("{}({name}) = {}", fact.name(), self.number(expression).unwrap_or_default()));
            }
        }
        parts.join(", ")
    }
}

fn refines(source: &Datum, target: &Datum) -> bool {
    match (source, target) {
        (Datum::Poison, _) => true,
        (Datum::Members(members), _) => {
            members.iter().enumerate().all(|(index, member)| refines(member, target.member(index)))
        }
        (_, Datum::Members(members)) => members.iter().all(|member| source == member),
        _ => source == target,
    }
}

fn shown(evaluation: &Evaluation) -> String {
    match evaluation {
        Ok(datum) => show(datum),
        Err(NoResult::UndefinedBehaviour) => "undefined behaviour".into(),
        Err(NoResult::Unknown) => "a value that cannot be computed".into(),
    }
}

/// The error says that evaluation does not bear the model out.
pub(super) fn explain(rule: &Rule, obligation: &Obligation, model: &Model) -> Result<String, String> {
    let case = Case { rule, scope: &obligation.scope, model };
    let (inputs, mut known) = (case.describe(), vec![None; rule.nodes.len()]);
    let shows = |(holds, _): &&(Term, Fault)| model.evaluate(*holds).as_truth() == Some(true);
    let fault = obligation.faults.iter().find(shows).or(obligation.faults.last()).map(|(_, fault)| fault);
    let fires = rule.conditions.iter().all(|condition| case.number(condition).is_some_and(|value| !value.is_zero()));
    let (text, is_confirmed) = match fault {
        Some(Fault::Invalid(what)) => (format!("{what}, with {inputs}"), true),
        Some(&Fault::Machine { what, node, bits }) => {
            let found = model.evaluate(bits).value().map_or("another".into(), |bits| format!("{bits:#x}"));
            let wanted = shown(&case.evaluate(node, &mut known));
            (format!("with {inputs}, the pattern's {what} is {wanted} and the instructions give {found}"), true)
        }
        _ => {
            let source = case.evaluate(rule.root, &mut known);
            let target = case.evaluate(rule.result.unwrap_or(rule.root), &mut known);
            let text = format!("with {inputs}, the pattern gives {} and the result {}", shown(&source), shown(&target));
            // The evaluator makes only one of the choices that floats allow.
            let has_floats = obligation.scope.typing.iter().any(|ty| ty.is_float());
            match (source, target) {
                (Ok(source), Ok(target)) if refines(&source, &target) && has_floats => {
                    (format!("{text}, but the result may also give what the pattern may not"), true)
                }
                (Ok(source), Ok(target)) => (text, !refines(&source, &target)),
                (source, target) => (text, source.is_ok() && target == Err(NoResult::UndefinedBehaviour)),
            }
        }
    };
    if fires && is_confirmed {
        Ok(text)
    } else {
        Err(format!("evaluation does not confirm the solver's counterexample: {text}"))
    }
}
