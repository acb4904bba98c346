//! Proves a rewrite for all widths at once, in unbounded integers.
//!
//! A width is a variable, and a value is a polynomial that is right modulo `2^width`. Its signed or unsigned reading
//! is found only when an operation needs it. This suits sums, products, quotients and compares, where bit-vectors are
//! slow, and gives up on bitwise logic, where they are quick. It never refutes.

mod claim;
mod expressions;
mod operations;
mod path;
mod polynomial;

use super::scope::{observed_nodes, operands};
use super::typings::{is_free, mentions_lanes};
use crate::smt::{Solver, SolverError, with_fresh_terms};
use claim::Claim;
use lemmac_ir::{Flags, IntPredicate, Op, Type};
use lemmac_rules::{Allowed, Derived, Domain, Expr, NodeId, Rule, Shape};
use path::{Path, Search, Step, Stop};
use polynomial::{Polynomial, constant};
use std::time::Duration;

#[derive(Clone)]
struct Value {
    /// Equal to it modulo `2^width`.
    residue: Polynomial,
    /// Unsigned and signed, once they are known.
    readings: [Option<Polynomial>; 2],
    /// Whether the residue is a variable about which nothing is assumed yet.
    is_fresh: bool,
}

impl Value {
    fn modular(residue: Polynomial) -> Self {
        Self { residue, readings: [None, None], is_fresh: false }
    }

    fn exact(reading: Polynomial, signed: bool) -> Self {
        let mut value = Self::modular(reading.clone());
        value.readings[usize::from(signed)] = Some(reading);
        value
    }
}

#[derive(Clone, Default)]
enum State {
    #[default]
    Unvisited,
    Poison,
    Known(Value),
}

/// One run of a rule along one path.
struct Run<'a, 'b, 'c> {
    rule: &'a Rule,
    path: Path<'b, 'c>,
    /// By type.
    widths: Vec<Polynomial>,
    /// By node, like the rest.
    states: Vec<State>,
    flags: Vec<Option<Flags>>,
    predicates: Vec<Option<IntPredicate>>,
    observed: Vec<bool>,
    /// Whether nothing is left to show if it is poison.
    is_strict: Vec<bool>,
    /// The value of each fact that was asked for.
    facts: Vec<(Expr, Polynomial)>,
}

fn has_operation(rule: &Rule, is_sought: impl Fn(NodeId, Op) -> bool) -> bool {
    (0..rule.nodes.len()).any(|node| rule.operation(node).is_some_and(|operation| is_sought(node, operation.op)))
}

fn strict_nodes(rule: &Rule) -> Vec<bool> {
    let mut is_strict = vec![false; rule.nodes.len()];
    is_strict[rule.root] = !has_operation(rule, |node, op| !rule.is_pattern(node) && op.may_trap());
    for node in (0..=rule.root).rev() {
        let is_select = rule.operation(node).is_some_and(|operation| operation.op == Op::Select);
        for operand in operands(&rule.nodes[node]).into_iter().take(if is_select { 1 } else { usize::MAX }) {
            is_strict[operand] |= is_strict[node];
        }
    }
    is_strict
}

impl Run<'_, '_, '_> {
    fn choose_widths(&mut self, typing: Option<&[Type]>) -> Step<()> {
        let rule = self.rule;
        let is_bool = |ty: usize| matches!(rule.types[ty].derived, Some(Derived::BoolOf(other)) if other != ty);
        let has_several = (0..rule.types.len()).filter(|&ty| !is_bool(ty)).count() > 1;
        for (ty, info) in rule.types.iter().enumerate() {
            let fixed = typing.map(|typing| typing[ty]).or(info.allowed.single());
            let width = match (fixed, &info.allowed) {
                (Some(fixed), _) if fixed.is_scalar_int() => constant(fixed.width()),
                (None, _) if is_bool(ty) => constant(1),
                (None, allowed) if is_free(rule, ty) && info.derived.is_none() && info.domain != Domain::Float => {
                    let width = &self.path.natural()? + &constant(1);
                    if let Allowed::Listed(ranges) = allowed {
                        let ends =
                            ranges.iter().filter(|range| range.0.is_scalar_int()).flat_map(|range| [range.0, range.1]);
                        let (low, high) = ends.clone().min().zip(ends.max()).ok_or(Stop::GiveUp)?;
                        self.path.assume(constant(low.width()).at_most(&width))?;
                        self.path.assume(Claim::Known(has_several).implies(width.at_most(&constant(high.width()))))?;
                    }
                    width
                }
                _ => return Err(Stop::GiveUp),
            };
            self.widths.push(width);
        }
        Ok(())
    }

    fn width(&self, node: NodeId) -> Polynomial {
        self.widths[self.rule.nodes[node].ty].clone()
    }

    /// The least reading of a node's type, and the one past its greatest.
    fn range(&mut self, node: NodeId, signed: bool) -> Step<(Polynomial, Polynomial)> {
        let half = self.path.power(&(&self.width(node) - &constant(1)))?;
        Ok(if signed { (-&half, half) } else { (constant(0), &half + &half) })
    }

    /// `None` is poison. A rule has few nodes, which bounds the recursion.
    fn value(&mut self, node: NodeId) -> Step<Option<Value>> {
        if matches!(self.states[node], State::Unvisited) {
            let fresh = Value { is_fresh: true, ..Value::modular(Polynomial::variable()) };
            let value = match &self.rule.nodes[node].shape {
                Shape::Variable => (self.is_strict[node] || !self.path.either()?).then_some(fresh),
                Shape::Constant => Some(self.constant(node)?.unwrap_or(fresh)),
                Shape::Literal(Expr::Number(number)) if self.rule.is_pattern(node) => {
                    let (low, high) = self.range(node, *number < 0)?;
                    self.path.assume(constant(*number).is_within(&low, &high))?;
                    Some(Value::exact(constant(*number), *number < 0))
                }
                Shape::Literal(value) => Some(Value::modular(self.number(value)?)),
                Shape::Operation(operation) => self.operation(node, operation)?,
                Shape::Instruction { .. } => return Err(Stop::GiveUp),
            };
            self.states[node] = value.map_or(State::Poison, State::Known);
        }
        match &self.states[node] {
            State::Known(value) => Ok(Some(value.clone())),
            _ if self.is_strict[node] => Err(Stop::Vacuous),
            _ => Ok(None),
        }
    }

    /// The signed or unsigned reading of a node that is not poison.
    fn read(&mut self, node: NodeId, signed: bool) -> Step<Polynomial> {
        let mut value = self.value(node)?.ok_or(Stop::GiveUp)?;
        if let Some(reading) = value.readings[usize::from(signed)].clone() {
            return Ok(reading);
        }
        let (low, high) = self.range(node, signed)?;
        let size = &high - &low;
        let other = value.readings[usize::from(!signed)].clone();
        let near = other.clone().unwrap_or(value.residue.clone());
        let reading = if value.is_fresh {
            self.path.assume(near.is_within(&low, &high)).map(|()| near)?
        } else if other.is_none() && self.path.proves(low.at_most(&near))? && self.path.proves(near.less(&high))? {
            near
        } else if other.is_some()
            || self.path.proves((&low - &size).at_most(&near))? && self.path.proves(near.less(&(&high + &size)))?
        {
            match self.path.decide(near.less(&low))? {
                true => &near + &size,
                false if self.path.decide(near.less(&high))? => near,
                false => &near - &size,
            }
        } else {
            &self.path.modulo(&(&near - &low), &size)? + &low
        };
        (value.is_fresh, value.readings[usize::from(signed)]) = (false, Some(reading.clone()));
        self.states[node] = State::Known(value);
        Ok(reading)
    }

    /// Of a node that is not poison. It is a reading if that costs nothing, which keeps what is made of it bounded.
    fn residue(&mut self, node: NodeId) -> Step<Polynomial> {
        let value = self.value(node)?.ok_or(Stop::GiveUp)?;
        if value.is_fresh { self.read(node, operations::is_mostly_signed(self.rule)) } else { Ok(value.residue) }
    }

    fn refines(&mut self, typing: Option<&[Type]>) -> Step<()> {
        let (rule, root) = (self.rule, self.rule.root);
        self.choose_widths(typing)?;
        for node in 0..=root {
            let is_valid = self.is_valid(node);
            self.path.assume(is_valid)?;
        }
        for condition in &rule.conditions {
            let holds = self.condition(condition)?;
            self.path.assume_by_cases(holds)?;
        }
        for node in root + 1..rule.nodes.len() {
            if !self.path.proves(self.is_valid(node))? {
                return Err(Stop::GiveUp);
            }
            if rule.operation(node).is_some_and(|operation| operation.op == Op::ICmp) {
                self.predicate_of(node)?;
            }
        }
        let source = self.value(root)?;
        // The rule fires only if all of its constants are defined.
        for node in (root + 1..rule.nodes.len()).filter(|&node| rule.operation(node).is_none()) {
            self.value(node)?;
        }
        let result = rule.result.ok_or(Stop::GiveUp)?;
        for node in root + 1..rule.nodes.len() {
            if rule.operation(node).is_some_and(|operation| operation.op.may_trap()) {
                self.value(node)?;
            }
        }
        let Some(source) = source else { return Ok(()) };
        let Some(target) = self.value(result)? else { return Err(self.path.fail()) };
        if (&source.residue - &target.residue).divided_by(&self.range(root, false)?.1).is_some() {
            return Ok(());
        }
        let has = |signed: bool| [&source, &target].iter().any(|value| value.readings[usize::from(signed)].is_some());
        if self.path.proves(source.residue.equals(&target.residue))? {
            return Ok(());
        }
        let signed = has(true) && (source.readings[1].is_some() || !has(false));
        let (wanted, found) = (self.read(root, signed)?, self.read(result, signed)?);
        if self.path.proves(wanted.equals(&found))? || self.path.insists(wanted.equals(&found))? {
            Ok(())
        } else {
            Err(Stop::GiveUp)
        }
    }
}

/// Whether a `rule` or a `lower` is shown right at these types, or with none at all its scalar integer types.
pub(super) fn proves(
    rule: &Rule,
    typing: Option<&[Type]>,
    solver: &mut Solver,
    limit: Duration,
) -> Result<bool, SolverError> {
    let is_fixed = (0..rule.types.len()).all(|ty| !is_free(rule, ty) || rule.types[ty].allowed.single().is_some());
    if typing.is_none() && is_fixed
        || mentions_lanes(rule)
        || has_operation(rule, |_, op| !operations::is_supported(op))
    {
        return Ok(false);
    }
    // Bit-vectors do badly only with these.
    let is_needed = has_operation(rule, |_, op| op.may_trap() || matches!(op, Op::Mul | Op::UMulHigh | Op::SMulHigh));
    let mut search = Search::new(solver, limit / 10, is_needed || typing.is_some());
    loop {
        let count = rule.nodes.len();
        let outcome = with_fresh_terms(|| {
            let mut run = Run {
                rule,
                path: Path::new(&mut search),
                widths: Vec::new(),
                states: vec![State::Unvisited; count],
                flags: vec![None; count],
                predicates: vec![None; count],
                observed: observed_nodes(rule),
                is_strict: strict_nodes(rule),
                facts: Vec::new(),
            };
            run.refines(typing)
        });
        match outcome {
            Ok(()) | Err(Stop::Vacuous) if search.advance() => {}
            Ok(()) | Err(Stop::Vacuous) => return Ok(true),
            Err(Stop::GiveUp) => return Ok(false),
            Err(Stop::Solver(error)) => return Err(error),
        }
    }
}
