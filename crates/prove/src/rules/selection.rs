//! What must be shown of a `select` or a `condition` rule at fixed types, against the meanings of its rows.
//!
//! A value stands in the low bits of a register, and the bits above it are unspecified, except that an `i1` is zero or
//! one in the low 32 bits even if it is poison. A row's result is zero-extended to the whole register.

use super::numbers::Number;
use super::scope::{Scope, Stated};
use super::{Fault, Machine, Obligation};
use crate::meaning::{Execution, Lane, Symbolic};
use crate::smt::{Sort, Term};
use lemmac_ir::{Op, Type, Types};
use lemmac_rules::{Argument, Effect, Expr, Meaning, NodeId, Property, Rule, RuleKind, Shape};

const REGISTER_BITS: u32 = 128;
const BOOLEAN_BITS: u32 = 32;

fn joined(value: &Symbolic) -> Term {
    value.0[1..].iter().fold(value.0[0].bits, |low, lane| lane.bits.concat(low))
}

/// The low bits of a register as a value of this type.
fn read(register: Term, ty: Type) -> Symbolic {
    Symbolic(
        (0..ty.lanes().max(1)).map(|lane| Lane::defined(register.extract(lane * ty.width(), ty.width()))).collect(),
    )
}

/// What a row does.
struct Step<'a> {
    meaning: &'a Meaning,
    values: Vec<Symbolic>,
}

impl Step<'_> {
    fn bits(&self, node: NodeId) -> Term {
        joined(&self.values[node])
    }
}

struct Selector<'a> {
    scope: Scope<'a>,
    machine: &'a Machine,
    /// By node, once something reads it.
    registers: Vec<Option<Term>>,
    /// Whether a row's meaning is poison or undefined, which it must never be.
    is_meaningless: Term,
}

impl<'a> Selector<'a> {
    fn register(&mut self, node: NodeId) -> Stated<Term> {
        if let Some(register) = self.registers[node] {
            return Ok(register);
        }
        let value = &self.scope.values[node];
        let ty = self.scope.type_of(node);
        if value.0.is_empty() || ty.total_width() > REGISTER_BITS || ty.is_ptr() || ty.is_aggregate() {
            return Err("an operand is not a value that a register can hold".into());
        }
        // A variable's bits are already arbitrary.
        let is_variable = matches!(self.scope.nodes[node].shape, Shape::Variable);
        let settle = |lane: &Lane| Lane::defined(lane.poison.choose(Term::variable(lane.bits.sort()), lane.bits));
        let bits = if is_variable { joined(value) } else { joined(&Symbolic(value.0.iter().map(settle).collect())) };
        let bits = if ty == Type::I1 { bits.zext_or_trunc(BOOLEAN_BITS) } else { bits };
        let spare = REGISTER_BITS - bits.width();
        Ok(*self.registers[node].insert(if spare == 0 { bits } else { Term::variable(Sort::Bits(spare)).concat(bits) }))
    }

    fn instruction(&mut self, row: usize, arguments: &[Argument]) -> Stated<Step<'a>> {
        let name = || format!("the row {} has no meaning", self.machine.table.rows[row].name);
        let meaning = self.machine.meanings.of(row, arguments).ok_or_else(name)?;
        let mut inner = Scope::new(&meaning.nodes, &meaning.types, self.scope.types);
        for (index, argument) in arguments.iter().enumerate() {
            let register = match *argument {
                Argument::Register(node) => self.register(node)?,
                Argument::Condition { node, negated } => {
                    self.register(node)?.bit(0).differs(Term::truth(negated)).to_bit()
                }
                Argument::Symbol(node) => joined(&self.scope.values[node]).zext_or_trunc(REGISTER_BITS),
                Argument::Immediate(ref value) => {
                    let number = self.scope.needed(value);
                    self.scope.assume(number.unsure.or(number.is_within(i64::MIN, u64::MAX)));
                    let is_plain =
                        number.is_within(i64::MIN, i64::MAX).and(number.unsure.negated()).as_truth() == Some(true);
                    let bits = number.low_bits(64);
                    let reading = if is_plain { number } else { Number::read(bits, true) };
                    inner.numbers.push((Expr::Property(Property::Signed, index), reading));
                    bits
                }
            };
            inner.push(read(register, meaning.type_of(index)), None);
        }
        meaning.domain.iter().for_each(|condition| inner.require(condition));
        let (domain, mut execution) = (inner.assumed, Execution::new(self.scope.types));
        while inner.values.len() < meaning.nodes.len() {
            inner.add_built(&mut execution)?;
        }
        self.scope.assume(domain);
        self.scope.unsure = self.scope.unsure.or(inner.unsure);
        let outputs = match meaning.effect {
            Effect::Value(node) | Effect::Flags(node) | Effect::Branch(node) | Effect::Load { address: node, .. } => {
                vec![node]
            }
            Effect::Store { value, address, .. } => vec![value, address],
        };
        let is_poison = Term::any(outputs.into_iter().map(|node| inner.values[node].has_poison()));
        self.is_meaningless = Term::any([self.is_meaningless, inner.assumed.negated(), execution.undefined, is_poison]);
        Ok(Step { meaning, values: inner.values })
    }

    /// Whether a register stands for the root.
    fn holds_root(&self, root: &Symbolic, ty: Type, register: Term) -> Term {
        let is_boolean = register.extract(1, BOOLEAN_BITS - 1).is_zero();
        root.is_refined_by(&read(register, ty)).and(Term::truth(ty == Type::I1).implies(is_boolean))
    }

    fn condition_holds(&mut self, code: &Expr, flags: Term) -> (Term, Term) {
        let code = self.scope.needed(code);
        let (mut exists, mut holds) = (Term::truth(false), Term::truth(false));
        for (number, truths) in (0..16).filter_map(|number| Some((number, self.machine.meanings.truth_table(number)?)))
        {
            let is_chosen = code.equals(&Number::constant(number)).and(code.unsure.negated());
            exists = exists.or(is_chosen);
            holds = holds.or(is_chosen.and(Term::bits(16, truths).lshr(flags.zext_or_trunc(16)).bit(0)));
        }
        (exists, holds)
    }

    /// Whether the last row does what the root does. The error is a difference that needs no values to show.
    fn does_root(&mut self, rule: &Rule, step: &Step) -> Result<(Term, Fault), String> {
        let (root, ty) = (self.scope.values[rule.root].clone(), self.scope.type_of(rule.root));
        let operation = rule.operation(rule.root);
        let op = operation.map_or(Op::Int, |operation| operation.op);
        let operand = |index: usize| operation.map_or(rule.root, |operation| operation.operands[index]);
        let is_ordered = |atomic: bool| atomic || operation.is_some_and(|operation| !operation.atomic);
        let same = |scope: &Scope, node: NodeId, bits: Term| {
            scope.values[node].is_refined_by(&read(bits, scope.type_of(node)))
        };
        let shown = |what, node: NodeId, bits| Fault::Machine { what, node, bits };
        match (step.meaning.effect, op) {
            (Effect::Flags(flags), _) if let Some(code) = &rule.condition_code => {
                let (exists, holds) = self.condition_holds(code, step.bits(flags));
                Ok((
                    exists.and(same(&self.scope, rule.root, holds.to_bit())),
                    shown("condition", rule.root, holds.to_bit()),
                ))
            }
            _ if rule.kind == RuleKind::Condition => Err("its instruction sets no flags".into()),
            (Effect::Branch(taken), Op::CondBr) => {
                Ok((same(&self.scope, operand(0), step.bits(taken)), shown("condition", operand(0), step.bits(taken))))
            }
            (Effect::Load { address, memory, signed, result, atomic }, Op::Load | Op::ZExtLoad | Op::SExtLoad) => {
                let extra = operation.and_then(|operation| operation.extra.as_ref());
                let size = if let Some(&Expr::Number(stored)) = extra { Type(stored as u32) } else { ty }.total_width();
                if size != memory.total_width() || !is_ordered(atomic) {
                    return Err(format!("its instruction loads {memory}, not {size} bits in the same order"));
                }
                let data = Term::variable(Sort::Bits(size));
                let wanted = read(data.resize(ty.total_width(), op == Op::SExtLoad), ty);
                let extends = self.holds_root(
                    &wanted,
                    ty,
                    data.resize(result.total_width(), signed).zext_or_trunc(REGISTER_BITS),
                );
                let address = step.bits(address);
                Ok((
                    extends.and(same(&self.scope, operand(0), address)),
                    shown("address, before the extension,", operand(0), address),
                ))
            }
            (Effect::Store { value, address, atomic }, Op::Store) => {
                let (value, address, stored) = (step.bits(value), step.bits(address), self.scope.type_of(operand(0)));
                if stored.total_width() != value.width() || !is_ordered(atomic) {
                    return Err(format!(
                        "its instruction stores {} bits, not {stored} in the same order",
                        value.width()
                    ));
                }
                let is_right = same(&self.scope, operand(0), value).and(same(&self.scope, operand(1), address));
                Ok((is_right, shown("address, for the value,", operand(1), address)))
            }
            (Effect::Value(result), _) if !root.0.is_empty() => {
                let register = step.bits(result).zext_or_trunc(REGISTER_BITS);
                Ok((self.holds_root(&root, ty, register), shown("value", rule.root, register)))
            }
            _ => Err(format!("its instruction is not the same kind of thing as '{}'", op.name())),
        }
    }
}

pub(super) fn obligation<'a>(
    rule: &'a Rule,
    typing: &'a [Type],
    types: &'a Types,
    machine: &'a Machine,
) -> Stated<Obligation<'a>> {
    let (mut scope, mut source) = (Scope::new(&rule.nodes, typing, types), Execution::new(types));
    scope.add_pattern(rule, &mut source)?;
    let mut this =
        Selector { scope, machine, registers: vec![None; rule.nodes.len()], is_meaningless: Term::truth(false) };
    let (result, mut outcome) = (rule.result.unwrap_or(rule.root), None);
    for node in rule.root + 1..rule.nodes.len() {
        let Shape::Instruction { row, arguments } = &rule.nodes[node].shape else {
            this.scope.add_built(&mut Execution::new(types))?;
            continue;
        };
        let step = this.instruction(*row, arguments)?;
        this.scope.push(Symbolic(Vec::new()), None);
        match step.meaning.effect {
            _ if node == result => outcome = Some(this.does_root(rule, &step)),
            Effect::Value(value) => this.registers[node] = Some(step.bits(value).zext_or_trunc(REGISTER_BITS)),
            _ => return Err("an inner instruction does more than compute a value".into()),
        }
    }
    let (root, ty) = (this.scope.values[rule.root].clone(), this.scope.type_of(rule.root));
    let outcome = match outcome {
        Some(outcome) => outcome,
        None if root.0.is_empty() => Err("it leaves out the access or the branch".into()),
        None => {
            let bits = this.register(result)?;
            Ok((this.holds_root(&root, ty, bits), Fault::Machine { what: "value", node: rule.root, bits }))
        }
    };
    let (is_right, fault) = outcome.unwrap_or_else(|difference| (Term::truth(false), Fault::Invalid(difference)));
    let faults = vec![
        (this.is_meaningless, Fault::Invalid("a row's meaning is poison or undefined".into())),
        (source.undefined.or(is_right).negated().for_all(&source.choices), fault),
    ];
    Ok(Obligation { scope: this.scope, faults })
}
