//! The nodes and expressions of a rule, or of a row's meaning, as bit-vector terms at fixed types.

use super::numbers::Number;
use super::typings::{mentions, selects};
use crate::meaning::{Execution, Lane, Operator, Symbolic, is_in_class, scalar_types};
use crate::smt::{Format, Sort, Term};
use lemmac_ir::{Datum, Flags, Inst, IntPredicate, Op, Type, Types};
use lemmac_rules::{
    Argument, Builtin, Derived, Expr, Node, NodeId, Operation, Property, Relation, Rule, Shape, compute,
    exact_float_bits,
};
use num_bigint::BigInt;

/// Why a rule cannot be stated as a formula.
pub(super) type Stated<T> = Result<T, String>;

/// The value of an expression, given that of each number that belongs to the pattern.
pub(super) fn value_of(expression: &Expr, typing: &[Type], leaf: &dyn Fn(&Expr) -> Option<BigInt>) -> Option<BigInt> {
    match expression {
        Expr::Number(number) => Some((*number).into()),
        Expr::FloatBits(number, ty) => exact_float_bits(number.to_bits(), typing[*ty].scalar()).map(BigInt::from),
        Expr::Width(ty) => Some(typing[*ty]).filter(|ty| ty.is_int() || ty.is_float()).map(|ty| ty.width().into()),
        Expr::Lanes(ty) => Some(typing[*ty].lanes().into()),
        Expr::Apply(builtin, arguments) => compute(*builtin, |index| value_of(&arguments[index], typing, leaf)),
        Expr::Property(..) | Expr::Relation(..) | Expr::HasFlags(_) => leaf(expression),
    }
}

/// The value of an expression that depends on nothing but types.
pub(super) fn closed_value(expression: &Expr, typing: &[Type]) -> Option<BigInt> {
    value_of(expression, typing, &|_| None)
}

/// The expression that a condition sets a constant equal to, in one reading or the other.
pub(super) fn solution(condition: &Expr, node: NodeId) -> Option<&Expr> {
    match condition {
        Expr::Apply(Builtin::Or, sides) => {
            solution(&sides[0], node).filter(|&first| solution(&sides[1], node) == Some(first))
        }
        Expr::Apply(Builtin::Equal, sides) => {
            matches!(sides[0], Expr::Property(Property::Unsigned | Property::Signed, of) if of == node)
                .then(|| &sides[1])
        }
        _ => None,
    }
}

/// A function of a constant's unsigned reading.
pub(super) fn of_constant(builtin: Builtin, node: NodeId) -> Expr {
    Expr::Apply(builtin, vec![Expr::Property(Property::Unsigned, node)])
}

pub(super) fn operands(node: &Node) -> Vec<NodeId> {
    let value = |argument: &Argument| match *argument {
        Argument::Register(node) | Argument::Condition { node, .. } | Argument::Symbol(node) => Some(node),
        Argument::Immediate(_) => None,
    };
    match &node.shape {
        Shape::Operation(operation) => operation.operands.clone(),
        Shape::Instruction { arguments, .. } => arguments.iter().filter_map(value).collect(),
        _ => Vec::new(),
    }
}

/// The nodes whose own poison matters: the result uses them, or a fact speaks of them. On any other, a flag that the
/// pattern does not mention only makes the pattern poison more often.
pub(super) fn observed_nodes(rule: &Rule) -> Vec<bool> {
    use Property::*;
    let has_facts = |node| {
        let is_range = |inner: &Expr| matches!(*inner, Expr::Property(fact, of) if of == node && fact.is_range());
        mentions(rule, |inner| inner.relates(node) || is_range(inner))
            || mentions(
                rule,
                |inner| matches!(*inner, Expr::Property(Classes | KnownZero | KnownOne | SingleBit | SingleBitOrZero | SignBits | NeverPoison, of) if of == node),
            )
    };
    let mut observed: Vec<bool> = (0..rule.nodes.len())
        .map(|node| !rule.is_pattern(node) || rule.result == Some(node) || has_facts(node))
        .collect();
    for node in (0..rule.nodes.len()).rev() {
        operands(&rule.nodes[node]).into_iter().for_each(|operand| observed[operand] |= observed[node]);
    }
    observed
}

/// The flags that an operation of this type can have.
pub(super) fn possible_flags(op: Op, operand: Type, result: Type) -> Flags {
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => Flags::NUW | Flags::NSW,
        Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => Flags::EXACT,
        Op::Or => Flags::DISJOINT,
        Op::ZExt | Op::UIToFP => Flags::NNEG,
        Op::ICmp => Flags::SAMESIGN,
        Op::SIToFP => Flags::NONE,
        _ if op.is_lanewise() && (result.is_float() || op == Op::FCmp && operand.is_float()) => Flags::FAST,
        _ => Flags::NONE,
    }
}

pub(super) fn each_flag(flags: Flags) -> impl Iterator<Item = (usize, Flags)> {
    (0..Flags::NAMES.len()).map(|bit| (bit, Flags(1 << bit))).filter(move |&(_, flag)| flags.has(flag))
}

pub(super) struct Scope<'a> {
    pub nodes: &'a [Node],
    pub typing: &'a [Type],
    pub types: &'a Types,
    pattern_size: usize,
    /// By node, as far as they are built.
    pub values: Vec<Symbolic>,
    pub operators: Vec<Option<Operator>>,
    /// The value of each expression so far.
    pub numbers: Vec<(Expr, Number)>,
    /// What holds if the rule fires, or may fire.
    pub assumed: Term,
    /// Whether some number is unsure.
    pub unsure: Term,
    /// Variables with few values that matter, and a bound on those.
    pub amounts: Vec<(Term, u32)>,
}

impl<'a> Scope<'a> {
    pub fn new(nodes: &'a [Node], typing: &'a [Type], types: &'a Types) -> Self {
        let (assumed, unsure) = (Term::truth(true), Term::truth(false));
        let (values, operators, numbers, amounts) = Default::default();
        Self { nodes, typing, types, pattern_size: 0, values, operators, numbers, assumed, unsure, amounts }
    }

    pub fn type_of(&self, node: NodeId) -> Type {
        self.typing[self.nodes[node].ty]
    }

    pub fn assume(&mut self, fact: Term) {
        self.assumed = self.assumed.and(fact);
    }

    pub fn push(&mut self, value: Symbolic, operator: Option<Operator>) {
        self.values.push(value);
        self.operators.push(operator);
    }

    fn splat(&self, node: NodeId, bits: Term) -> Symbolic {
        Symbolic(vec![Lane::defined(bits); self.type_of(node).lanes().max(1) as usize])
    }

    /// A new number below `limit`.
    fn amount(&mut self, limit: u32) -> Number {
        let bits = Term::variable(Sort::Bits(limit.ilog2() + 1));
        self.assume(bits.less(bits.like(limit), false));
        self.amounts.push((bits, limit));
        Number::up_to(bits, limit - 1)
    }

    pub fn number(&mut self, expression: &Expr) -> Number {
        if let Some((_, known)) = self.numbers.iter().find(|known| known.0 == *expression) {
            return known.clone();
        }
        let number = match expression {
            Expr::Apply(builtin, arguments) => {
                let arguments: Vec<Number> = arguments.iter().map(|argument| self.number(argument)).collect();
                let widths = self.typing.iter().filter(|ty| ty.is_int() || ty.is_float()).map(|ty| ty.width());
                Number::apply(*builtin, &arguments, widths.max().unwrap_or(0))
            }
            Expr::Property(property, node) => self.property(*property, *node),
            Expr::Relation(relation, nodes) => self.relation(*relation, *nodes),
            Expr::HasFlags(flags) => {
                Number::truth(Term::all(each_flag(*flags).map(|(_, flag)| self.all_marked_have(flag))))
            }
            closed => closed_value(closed, self.typing).map_or_else(Number::undefined, Number::constant),
        };
        self.numbers.push((expression.clone(), number.clone()));
        number
    }

    /// A number without which the rule does not fire.
    pub fn needed(&mut self, expression: &Expr) -> Number {
        let number = self.number(expression);
        self.assume(number.may_be_defined());
        self.unsure = self.unsure.or(number.unsure);
        number
    }

    pub fn require(&mut self, condition: &Expr) {
        let number = self.needed(condition);
        self.assume(number.may_hold());
    }

    fn all_marked_have(&self, flag: Flags) -> Term {
        let marks =
            |node: &Node| matches!(&node.shape, Shape::Operation(operation) if operation.optional_flags.has(flag));
        let marked = self.nodes.iter().zip(&self.operators).take(self.pattern_size).filter(|(node, _)| marks(node));
        Term::all(marked.filter_map(|(_, operator)| operator.map(|operator| operator.has(flag))))
    }

    /// A fact that may be known if this holds.
    fn fact_that(&mut self, holds: Term) -> Number {
        let is_known = Term::variable(Sort::Bool);
        self.assume(is_known.implies(holds));
        Number::truth(is_known)
    }

    fn relation(&mut self, relation: Relation, [left, right]: [NodeId; 2]) -> Number {
        if self.type_of(left) != self.type_of(right) || !self.type_of(left).is_int() {
            return Number::constant(0);
        }
        let (predicate, flips) = (relation.predicate(), relation.complements());
        let holds = |(first, second): (&Lane, &Lane)| {
            let read = |lane: &Lane, flip: bool| if flip { lane.bits.complement() } else { lane.bits };
            let (left, right) = (read(first, flips[0]), read(second, flips[1]));
            let holds = match predicate {
                IntPredicate::Ne => left.equals(right).negated(),
                IntPredicate::Ult | IntPredicate::Slt => left.less(right, predicate.is_signed()),
                _ => left.at_most(right, predicate.is_signed()),
            };
            first.poison.or(second.poison).or(holds)
        };
        self.fact_that(Term::all(self.values[left].0.iter().zip(&self.values[right].0).map(holds)))
    }

    /// A fact is any number that is true of each lane that is not poison.
    fn property(&mut self, property: Property, node: NodeId) -> Number {
        let (value, operator) = (self.values[node].clone(), self.operators[node]);
        let Some(&Lane { bits, .. }) = value.0.first() else { return Number::undefined() };
        let in_each_lane =
            |holds: &dyn Fn(Term) -> Term| Term::all(value.0.iter().map(|lane| lane.poison.or(holds(lane.bits))));
        match property {
            Property::Unsigned | Property::Signed => Number::read(bits, property == Property::Signed),
            Property::Predicate => {
                operator.map_or_else(Number::undefined, |found| Number::read(found.predicate, false))
            }
            Property::Extra => operator.map_or_else(Number::undefined, |found| Number::read(found.extra, false)),
            Property::KnownZero | Property::KnownOne => {
                let mask = Term::variable(Sort::Bits(bits.width().min(64)));
                let ones = |bits: Term| if property == Property::KnownZero { bits } else { bits.complement() };
                self.assume(in_each_lane(&|bits| ones(bits).extract(0, mask.width()).bit_and(mask).is_zero()));
                Number::read(mask, false)
            }
            Property::SignBits => {
                let spare = self.amount(bits.width());
                let amount = spare.low_bits(bits.width());
                self.assume(in_each_lane(&|bits| bits.shift_left(amount).ashr(amount).equals(bits)));
                Number::apply(Builtin::Add, &[spare, Number::constant(1)], 0)
            }
            Property::Alignment => {
                let alignment = Number::apply(Builtin::PowerOfTwo, &[self.amount(64)], 64);
                self.assume(in_each_lane(&|bits| {
                    bits.bit_and(alignment.low_bits(bits.width()).minus(bits.like(1))).is_zero()
                }));
                alignment
            }
            Property::SingleBit | Property::SingleBitOrZero => {
                let is_known = Term::variable(Sort::Bool);
                self.assume(is_known.implies(in_each_lane(&|bits| {
                    let has_few = bits.bit_and(bits.minus(bits.like(1))).is_zero();
                    if property == Property::SingleBit { has_few.and(bits.is_zero().negated()) } else { has_few }
                })));
                Number::truth(is_known)
            }
            Property::FreeToInvert | Property::AbsorbsNot => Number::truth(Term::variable(Sort::Bool)),
            Property::UnsignedMin | Property::UnsignedMax | Property::SignedMin | Property::SignedMax => {
                let (signed, is_upper) = property.as_bound().unwrap_or_default();
                let bound = Term::variable(Sort::Bits(bits.width()));
                self.assume(in_each_lane(&|bits| {
                    if is_upper { bits.at_most(bound, signed) } else { bound.at_most(bits, signed) }
                }));
                Number::read(bound, signed)
            }
            Property::LowMask | Property::HighMask => self.fact_that(in_each_lane(&|bits| {
                let low = if property == Property::LowMask { bits } else { bits.complement() };
                low.bit_and(low.plus(low.like(1))).is_zero()
            })),
            Property::NonZero => self.fact_that(in_each_lane(&|bits| bits.is_zero().negated())),
            Property::Classes => {
                let mask = Term::variable(Sort::Bits(10));
                if let Some(format) = Format::of(self.type_of(node)) {
                    self.assume(in_each_lane(&|bits| is_in_class(bits, format, mask)));
                }
                Number::read(mask, false)
            }
            Property::KeepsSubnormals => Number::constant(1),
            Property::NeverPoison => {
                let is_known = Term::variable(Sort::Bool);
                self.assume(is_known.implies(value.has_poison().negated()));
                Number::truth(is_known)
            }
            Property::IsConstant | Property::OneUse | Property::InLoop | Property::BindsLocally => {
                Number::truth(Term::variable(Sort::Bool))
            }
        }
    }

    /// A constant of the pattern. One that the conditions give a form is built in that form, which loses no value.
    fn constant(&mut self, rule: &Rule, node: NodeId) -> Term {
        let width = self.type_of(node).width();
        let mut solutions = rule.conditions.iter().filter_map(|condition| solution(condition, node));
        if let Some(value) = solutions.find_map(|solution| closed_value(solution, self.typing)) {
            return Term::bits(width, value);
        }
        for (test, inverse, limit) in
            [(Builtin::IsPowerOfTwo, Builtin::Log2, width), (Builtin::IsMask, Builtin::PopCount, width + 1)]
        {
            if rule.conditions.contains(&of_constant(test, node)) {
                let size = self.amount(limit);
                let power = Term::bits(width + 1, 1).shift_left(size.low_bits(width + 1)).extract(0, width);
                let bits = power.minus(power.like(test == Builtin::IsMask));
                let reading = Number::read(bits, false);
                let reading = if test == Builtin::IsMask { reading } else { reading.with_exponent(size.term()) };
                self.numbers.push((Expr::Property(Property::Unsigned, node), reading));
                self.numbers
                    .extend([(of_constant(test, node), Number::constant(1)), (of_constant(inverse, node), size)]);
                return bits;
            }
        }
        Term::variable(Sort::Bits(width))
    }

    fn pattern_operator(&mut self, node: NodeId, operation: &Operation, is_observed: bool) -> Operator {
        let (op, ty) = (operation.op, self.type_of(node));
        let mut operator = Operator::from(&Inst::new(op, ty).with_flags(operation.flags));
        let possible = possible_flags(op, operation.operands.first().map_or(ty, |&first| self.type_of(first)), ty);
        let open = if is_observed { possible } else { possible & operation.optional_flags };
        for (bit, _) in each_flag(open.without(operation.flags)) {
            operator.flags[bit] = Term::variable(Sort::Bool);
        }
        if matches!(op, Op::ICmp | Op::FCmp) {
            let known = operation.predicate.as_ref().and_then(|predicate| closed_value(predicate, self.typing));
            operator.predicate = known.map_or_else(|| Term::variable(Sort::Bits(4)), |known| Term::bits(4, known));
        }
        if op == Op::ICmp {
            self.assume(operator.predicate.less(Term::bits(4, IntPredicate::ALL.len()), false));
        }
        operator
    }

    fn run(&mut self, operator: Operator, operands: &[NodeId], execution: &mut Execution) -> Stated<()> {
        let operand_types: Vec<Type> = operands.iter().map(|&operand| self.type_of(operand)).collect();
        let inputs: Vec<Symbolic> = operands.iter().map(|&operand| self.values[operand].clone()).collect();
        if let (Op::Shl | Op::LShr | Op::AShr, Some(amount)) = (operator.op, inputs.last().map(|last| last.0[0].bits))
            && amount.variables() == [amount]
            && self.amounts.iter().all(|known| known.0 != amount)
        {
            self.amounts.push((amount, amount.width()));
        }
        if matches!(operator.op, Op::ExtractValue | Op::InsertValue) {
            let member =
                operator.extra.value().and_then(|index| self.types.member(operand_types[0], index.try_into().ok()?));
            if member != Some(*operand_types.get(1).unwrap_or(&operator.ty)) {
                if member.is_none() || self.values.len() >= self.pattern_size {
                    return Err(format!("'{}' needs a fixed index of a member of its type", operator.op.name()));
                }
                // No code has the pattern at these types.
                self.assume(Term::truth(false));
                self.push(Symbolic::variable(self.types, operator.ty), Some(operator));
                return Ok(());
            }
        }
        let value = match operator.op {
            Op::Undef => {
                let lane = |ty| Lane::defined(execution.choice(Sort::Bits(self.types.bits_of(ty))));
                Some(Symbolic(scalar_types(self.types, operator.ty).into_iter().map(lane).collect()))
            }
            Op::Poison => Some(Symbolic::constant(self.types, operator.ty, &Datum::Poison)),
            Op::Zero => Some(self.splat(self.values.len(), Term::bits(self.types.bits_of(operator.ty.scalar()), 0))),
            Op::Global => Some(Lane::defined(Term::variable(Sort::Bits(self.types.bits_of(operator.ty)))).into()),
            op if !op.is_pure() => Some(Symbolic(Vec::new())),
            _ => execution.run(&operator, &operand_types, &inputs),
        };
        let missing = || format!("the prover has no meaning for '{}' of type {}", operator.op.name(), operator.ty);
        self.push(value.ok_or_else(missing)?, Some(operator));
        Ok(())
    }

    /// Builds the pattern and assumes the conditions. Only the choices of nodes that vanish with the root stay in
    /// `source`: other code has already seen what the rest chose.
    pub fn add_pattern(&mut self, rule: &Rule, source: &mut Execution) -> Stated<()> {
        self.pattern_size = rule.root + 1;
        let observed = observed_nodes(rule);
        let mut vanishes = vec![false; rule.root + 1];
        vanishes[rule.root] = true;
        for node in (0..=rule.root).rev() {
            for operand in operands(&rule.nodes[node]) {
                vanishes[operand] = vanishes[node]
                    && !observed[operand]
                    && rule.operation(operand).is_some_and(|inner| inner.once || inner.op == Op::Undef);
            }
        }
        for node in 0..=rule.root {
            let (ty, choices) = (self.type_of(node), source.choices.len());
            match &rule.nodes[node].shape {
                Shape::Operation(operation) => {
                    let mut operator = self.pattern_operator(node, operation, observed[node]);
                    if matches!(operation.op, Op::PtrAdd | Op::ExtractValue | Op::InsertValue) {
                        let is_equation = |condition: &'_ Expr| match condition {
                            Expr::Apply(Builtin::Equal, sides) if sides[0] == Expr::Property(Property::Extra, node) => {
                                closed_value(&sides[1], self.typing)
                            }
                            _ => None,
                        };
                        let known = rule.conditions.iter().find_map(is_equation);
                        operator.extra =
                            known.map_or_else(|| Term::variable(Sort::Bits(32)), |known| Term::bits(32, known));
                    }
                    // A register is never poison, so what may stand for poison may stand for `undef`.
                    if operation.op == Op::Undef && selects(rule) {
                        operator.op = Op::Poison;
                    }
                    self.run(operator, &operation.operands, source)?;
                    self.allow_fusing(rule, node, source);
                }
                Shape::Constant => {
                    let bits = self.constant(rule, node);
                    self.push(self.splat(node, bits), None);
                }
                Shape::Literal(_) => self.add_built(source)?,
                _ => self.push(Symbolic::variable(self.types, ty), None),
            }
            if !vanishes[node] {
                source.choices.truncate(choices);
            }
        }
        rule.conditions.iter().for_each(|condition| self.require(condition));
        for (info, ty) in rule.types.iter().zip(self.typing) {
            if let Some(Derived::IntOfWidth(width)) = &info.derived {
                self.require(&Expr::Apply(Builtin::Equal, vec![width.clone(), Expr::Number(ty.width().into())]));
            }
        }
        Ok(())
    }

    /// With `contract` on both, a sum of a product that nothing else uses may be rounded only once.
    fn allow_fusing(&mut self, rule: &Rule, node: NodeId, source: &mut Execution) -> Option<()> {
        let contracts = |node| rule.operation(node).filter(|operation| operation.flags.has(Flags::CONTRACT));
        let sum = contracts(node).filter(|sum| matches!(sum.op, Op::FAdd | Op::FSub))?;
        let side = sum
            .operands
            .iter()
            .position(|&operand| contracts(operand).is_some_and(|inner| inner.op == Op::FMul && inner.once))?;
        let (product, ty) = (rule.operation(sum.operands[side])?, self.type_of(node));
        let mut run = |op, operands: &[Symbolic]| {
            source.run(&Operator::from(&Inst::new(op, ty)), &[ty; 3][..operands.len()], operands)
        };
        let mut operands = [product.operands[0], product.operands[1], sum.operands[1 - side]]
            .map(|operand| self.values[operand].clone());
        if sum.op == Op::FSub {
            let subtracted = if side == 0 { 2 } else { 0 };
            operands[subtracted] = run(Op::FNeg, &operands[subtracted..=subtracted])?;
        }
        let fused = run(Op::Fma, &operands)?;
        self.values[node] = Symbolic::choose(source.choice(Sort::Bits(1)).bit(0), &fused, &self.values[node]);
        Some(())
    }

    /// Builds the next node, which is a literal or an operation of a result.
    pub fn add_built(&mut self, execution: &mut Execution) -> Stated<()> {
        let node = self.values.len();
        let ty = self.type_of(node);
        let operation = match &self.nodes[node].shape {
            Shape::Operation(operation) => operation,
            Shape::Literal(value) => {
                let bits = self.needed(value).low_bits(ty.width());
                self.push(self.splat(node, bits), None);
                return Ok(());
            }
            _ => unreachable!("a result binds no names"),
        };
        let mut operator = Operator::from(&Inst::new(operation.op, ty).with_flags(operation.flags));
        if operation.resizes && self.type_of(operation.operands[0]).width() >= ty.width() {
            return self.run(Operator::from(&Inst::new(Op::Trunc, ty)), &operation.operands, execution);
        }
        for (bit, flag) in each_flag(operation.optional_flags) {
            operator.flags[bit] = operator.flags[bit].or(self.number(&Expr::HasFlags(flag)).holds());
        }
        for (flags, condition) in &operation.conditional_flags {
            let number = self.needed(condition);
            each_flag(*flags).for_each(|(bit, _)| operator.flags[bit] = operator.flags[bit].or(number.may_hold()));
        }
        if let Some(predicate) = &operation.predicate {
            operator.predicate = self.needed(predicate).low_bits(4);
        }
        if let Some(extra) = &operation.extra {
            let extra = self.needed(extra);
            self.assume(extra.unsure.or(extra.is_within(0, u32::MAX)));
            operator.extra = extra.low_bits(32);
        }
        self.run(operator, &operation.operands, execution)
    }
}
