//! What must be shown of a rule whose root has `reassoc` or `arcp`. Those flags let rounding change, so the claim is
//! about real numbers: wherever the pattern has a value, the result has the same one.
//!
//! Of the conditions, only those that give a constant its value are assumed.

use super::scope::solution;
use super::{Extent, Verdict};
use crate::smt::{Answer, Solver, SolverError, Sort, Term, with_fresh_terms};
use lemmac_ir::Op;
use lemmac_rules::{Expr, FloatLiteral, NodeId, Rule, Shape};
use num_bigint::BigInt;
use num_traits::float::FloatCore;
use std::time::Duration;

fn literal(expression: &Expr) -> Option<Term> {
    let Expr::FloatBits(FloatLiteral(number), _) = *expression else { return None };
    let (mantissa, exponent, sign) = number.is_finite().then(|| number.integer_decode())?;
    let power = Term::real(BigInt::from(1) << exponent.unsigned_abs());
    Some(Term::real(BigInt::from(mantissa) * sign).real_arithmetic(if exponent < 0 { "/" } else { "*" }, power))
}

#[derive(Default)]
struct Statement {
    /// By node, with the condition under which it has that value.
    values: Vec<(Term, Term)>,
    /// What the variables for quotients and roots stand for.
    definitions: Vec<Term>,
}

impl Statement {
    /// The number that solves an equation, which has a solution where `exists` holds.
    fn solution_of(&mut self, exists: Term, equation: impl Fn(Term) -> Term) -> (Term, Term) {
        let unknown = Term::variable(Sort::Real);
        self.definitions.push(exists.implies(equation(unknown)));
        (unknown, exists)
    }

    fn node(&mut self, rule: &Rule, node: NodeId) -> Option<(Term, Term)> {
        let always = |value| Some((value, Term::truth(true)));
        let operation = match &rule.nodes[node].shape {
            Shape::Operation(operation) => operation,
            Shape::Literal(value) => return always(literal(value)?),
            _ => {
                let known = rule.conditions.iter().find_map(|condition| literal(solution(condition, node)?));
                return always(known.unwrap_or_else(|| Term::variable(Sort::Real)));
            }
        };
        let operands: Vec<Term> = operation.operands.iter().map(|&operand| self.values[operand].0).collect();
        let negated = |value| Term::real(0).real_arithmetic("-", value);
        match (operation.op, &operands[..]) {
            (Op::FNeg, &[value]) => always(negated(value)),
            (Op::FAbs, &[value]) => always(value.is_below_zero().choose(negated(value), value)),
            (Op::FAdd, &[left, right]) => always(left.real_arithmetic("+", right)),
            (Op::FSub, &[left, right]) => always(left.real_arithmetic("-", right)),
            (Op::FMul, &[left, right]) => always(left.real_arithmetic("*", right)),
            (Op::Fma | Op::FMulAdd, &[left, right, addend]) => {
                always(left.real_arithmetic("*", right).real_arithmetic("+", addend))
            }
            (Op::FDiv, &[top, bottom]) => Some(self.solution_of(bottom.differs(Term::real(0)), |quotient| {
                quotient.real_arithmetic("*", bottom).equals(top)
            })),
            (Op::Sqrt, &[square]) => Some(self.solution_of(square.is_below_zero().negated(), |root| {
                root.real_arithmetic("*", root).equals(square).and(root.is_below_zero().negated())
            })),
            _ => None,
        }
    }
}

/// A formula that something satisfies if the rule is wrong.
fn fault(rule: &Rule) -> Option<Term> {
    let mut statement = Statement::default();
    for node in 0..rule.nodes.len() {
        let value = statement.node(rule, node)?;
        statement.values.push(value);
    }
    let (pattern, built) = statement.values.split_at(rule.root + 1);
    let exists = |values: &[(Term, Term)]| Term::all(values.iter().map(|value| value.1));
    let is_same = exists(built).and(pattern[rule.root].0.equals(statement.values[rule.result?].0));
    Some(Term::all(statement.definitions).and(exists(pattern)).and(is_same.negated()))
}

/// The verdict of one member.
pub(super) fn prove(rule: &Rule, solver: &mut Solver, limit: Duration) -> Result<Verdict, SolverError> {
    let allowed = rule.operation(rule.root).map(|root| root.flags).unwrap_or_default();
    let mut built = (rule.root + 1..rule.nodes.len()).filter_map(|node| rule.operation(node));
    if built.any(|new| !allowed.has(new.flags) || !new.conditional_flags.is_empty()) {
        return Ok(Verdict::Refuted("it sets a flag that the root of the pattern lacks".into()));
    }
    with_fresh_terms(|| {
        let Some(fault) = fault(rule) else {
            return Ok(Verdict::Unknown("something in it has no meaning over the real numbers".into()));
        };
        Ok(match solver.solve(fault, limit)? {
            Answer::Unsatisfiable => Verdict::Proved(Extent::Reals),
            Answer::Satisfiable(_) => Verdict::Refuted("its two sides differ over the real numbers".into()),
            Answer::Unknown => Verdict::Unknown("the solver timed out over the real numbers".into()),
        })
    })
}
