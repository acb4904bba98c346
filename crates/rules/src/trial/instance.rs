//! One pattern with its constants, flags and predicates chosen, and its comparison with what a rule makes of it.

use super::execute::apply;
use super::typing::is_well_typed;
use super::values::{Random, pattern_count, show};
use crate::{
    Builtin, Expr, Facts, Node, NodeId, Property, Relation, Rewriter, Rule, RuleKind, RuleSet, Shape, compile,
};
use lemmac_ir::{
    ApInt, Block, Datum, Evaluation, Flags, FloatClasses, FloatFormat, FloatPredicate, Function, GlobalId, Inst,
    IntPredicate, KnownBits, NoResult, Op, Type, Types, Value, datum_of, evaluate,
};
use smallvec::SmallVec;

/// For each constant that a condition sets equal to an expression, a rule whose result is that expression. A guess
/// would seldom hit it.
pub(super) fn solvers(rule: &Rule) -> Vec<(NodeId, RuleSet)> {
    let solver = |condition: &Expr| {
        let equation = match condition {
            Expr::Apply(Builtin::Or, readings) if are_readings(readings) => &readings[0],
            other => other,
        };
        let Expr::Apply(Builtin::Equal, sides) = equation else { return None };
        let Expr::Property(Property::Unsigned | Property::Signed, node) = sides[0] else { return None };
        let mut is_closed = true;
        sides[1].walk(&mut |inner| {
            is_closed &= !matches!(*inner, Expr::Property(property, other) if other == node || is_fact(property) || property.is_range());
            is_closed &= !matches!(inner, Expr::Relation(..));
        });
        let mut nodes = rule.nodes[..=rule.root].to_vec();
        nodes.push(Node { shape: Shape::Literal(sides[1].clone()), ty: nodes[node].ty, name: None });
        let probe = Rule { nodes, result: Some(rule.root + 1), conditions: Vec::new(), ..rule.clone() };
        is_closed.then(|| (node, compile(&[probe], &[RuleKind::Combine])))
    };
    rule.conditions.iter().filter_map(solver).collect()
}

/// Whether two equations differ only in how they read their constant.
fn are_readings(equations: &[Expr]) -> bool {
    matches!(equations, [Expr::Apply(_, first), Expr::Apply(_, second)] if first.get(1) == second.get(1))
}

fn is_fact(property: Property) -> bool {
    matches!(
        property,
        Property::KnownZero
            | Property::KnownOne
            | Property::Classes
            | Property::SingleBit
            | Property::SingleBitOrZero
            | Property::SignBits
            | Property::NeverPoison
    )
}

/// The flags that can make an operation poison.
fn poison_flags(op: Op) -> Flags {
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => Flags::NUW | Flags::NSW,
        Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => Flags::EXACT,
        Op::Or => Flags::DISJOINT,
        Op::ZExt | Op::UIToFP => Flags::NNEG,
        Op::ICmp => Flags::SAMESIGN,
        Op::FNeg | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FCmp | Op::FAbs => Flags::NNAN | Flags::NINF,
        _ => Flags::NONE,
    }
}

#[derive(Clone, Copy)]
enum Choice {
    Constant,
    Flag(Flags),
    Predicate,
    Extra,
}

/// What is left to choose in a pattern once its types are fixed.
pub(super) struct Space<'a> {
    rule: &'a Rule,
    typing: &'a [Type],
    solvers: &'a [(NodeId, RuleSet)],
    types: &'a Types,
    /// With the number of ways, unless it is large.
    choices: Vec<(NodeId, Choice, Option<u64>)>,
    /// The numbers that the conditions mention.
    hints: Vec<i128>,
}

impl<'a> Space<'a> {
    pub fn new(rule: &'a Rule, typing: &'a [Type], solvers: &'a [(NodeId, RuleSet)], types: &'a Types) -> Self {
        // Any other flag only makes the pattern poison more often. But a node that the result uses again may bring
        // its poison to where the pattern hid it.
        let mut is_reused = vec![false; rule.nodes.len()];
        rule.result.into_iter().for_each(|result| is_reused[result] = true);
        let mut choices = Vec::new();
        for node in (0..rule.nodes.len()).rev() {
            match &rule.nodes[node].shape {
                Shape::Operation(operation) => {
                    operation.operands.iter().for_each(|&operand| is_reused[operand] |= is_reused[node]);
                    if !rule.is_pattern(node) {
                        continue;
                    }
                    let open = if is_reused[node] { Flags(u16::MAX) } else { operation.optional_flags };
                    let open = (open & poison_flags(operation.op)).without(operation.flags);
                    let flags = (0..16).map(|bit| Flags(1 << bit)).filter(|&flag| open.has(flag));
                    choices.extend(flags.map(|flag| (node, Choice::Flag(flag), Some(2))));
                    let ways = match operation.op {
                        Op::ICmp if operation.predicate.is_none() => (Choice::Predicate, IntPredicate::ALL.len()),
                        Op::FCmp if operation.predicate.is_none() => (Choice::Predicate, FloatPredicate::ALL.len()),
                        Op::PtrAdd => (Choice::Extra, 17),
                        Op::ExtractValue | Op::InsertValue => (Choice::Extra, 2),
                        _ => continue,
                    };
                    choices.push((node, ways.0, Some(ways.1 as u64)));
                }
                Shape::Constant if solvers.iter().all(|solver| solver.0 != node) => {
                    choices.push((node, Choice::Constant, pattern_count(types, typing[node].scalar())));
                }
                _ => {}
            }
        }
        let mut hints = Vec::new();
        for condition in &rule.conditions {
            condition
                .walk(&mut |inner| hints.extend(if let Expr::Number(number) = inner { Some(*number) } else { None }));
        }
        Self { rule, typing, solvers, types, choices, hints }
    }

    /// The number of instances, and of inputs to each, unless either is large.
    pub fn size(&self) -> Option<(u64, u64)> {
        let instances = self.choices.iter().try_fold(1u64, |size, choice| size.checked_mul(choice.2?))?;
        let is_input = |node: &Node| match &node.shape {
            Shape::Operation(operation) => operation.op == Op::Global,
            shape => matches!(shape, Shape::Variable),
        };
        let mut inputs = self.rule.nodes.iter().zip(self.typing).filter(|(node, _)| is_input(node));
        Some((instances, inputs.try_fold(1u64, |size, (_, &ty)| size.checked_mul(pattern_count(self.types, ty)? + 1))?))
    }
}

pub(super) struct Instance<'a> {
    space: &'a Space<'a>,
    function: Function,
    /// By node of the pattern.
    values: Vec<Value>,
    hints: Vec<i128>,
    /// What the rule made, unless that depends on facts.
    result: Option<Value>,
    /// By value, for the input at hand.
    data: Vec<Datum>,
    /// `None` while there is no input; else which of the true facts are known, and what is claimed of poison.
    knowledge: Option<(u64, u64)>,
    asked_facts: bool,
    ill_typed: Option<Inst>,
}

impl Facts for Instance<'_> {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn known_bits(&mut self, value: Value) -> KnownBits {
        let (ty, (known, lanes)) = (self.function.ty(value), self.lanes(value));
        let lane = |bits: &Option<ApInt>| KnownBits::constant(bits.as_ref().map_or(0, ApInt::low_u64), ty.width());
        let all = lanes.iter().map(lane).reduce(KnownBits::either).unwrap_or_default();
        KnownBits { zero: all.zero & known, one: all.one & known }
    }

    fn sign_bits(&mut self, value: Value) -> u32 {
        let (known, lanes) = self.lanes(value);
        let count = |bits: ApInt| bits.xor(&bits.ashr(bits.width() - 1)).leading_zeros();
        let most = lanes.into_iter().flatten().map(count).min().unwrap_or(1);
        if known == u64::MAX { most } else { 1 + known as u32 % most }
    }

    fn is_never_poison(&mut self, value: Value) -> bool {
        self.asked_facts = true;
        let lanes = 0..self.function.ty(value).lanes().max(1) as usize;
        self.knowledge.is_some()
            && lanes.into_iter().all(|lane| *self.data[value.index()].member(lane) != Datum::Poison)
    }

    fn is_power_of_two(&mut self, value: Value, or_zero: bool) -> bool {
        let (_, lanes) = self.lanes(value);
        !lanes.is_empty() && lanes.iter().flatten().all(|bits| (u32::from(!or_zero)..=1).contains(&bits.count_ones()))
    }

    fn nots_saved_by_inverting(&self, _: Value) -> Option<u32> {
        Some(1)
    }

    fn range(&mut self, value: Value, signed: bool) -> Option<(i128, i128)> {
        let (known, lanes) = self.lanes(value);
        let read = |bits: ApInt| if signed { bits.to_i128() } else { Some(bits.low_u64().into()) };
        let numbers = lanes.into_iter().flatten().filter_map(read);
        (known == u64::MAX).then_some((numbers.clone().min()?, numbers.max()?))
    }

    fn is_non_zero(&mut self, value: Value) -> bool {
        let lanes = self.lanes(value).1;
        !lanes.is_empty() && lanes.iter().flatten().all(|bits| !bits.is_zero())
    }

    fn is_mask(&mut self, value: Value, is_low: bool) -> bool {
        let lanes = self.lanes(value).1;
        let zeros = |bits: &ApInt| if is_low { bits.leading_zeros() } else { bits.trailing_zeros() };
        !lanes.is_empty() && lanes.iter().flatten().all(|bits| zeros(bits) + bits.count_ones() == bits.width())
    }

    fn relates(&mut self, relation: Relation, left: Value, right: Value) -> bool {
        let (predicate, flips) = (relation.predicate(), relation.complements());
        let read =
            |bits: &ApInt, flip: bool| if flip { bits.xor(&ApInt::all_ones(bits.width())) } else { bits.clone() };
        let holds = |(left, right): (&ApInt, &ApInt)| {
            let (left, right) = (read(left, flips[0]), read(right, flips[1]));
            predicate.holds(if predicate.is_signed() {
                left.compare_signed(&right)
            } else {
                left.compare_unsigned(&right)
            })
        };
        let (first, second) = (self.lanes(left).1, self.lanes(right).1);
        let is_alike = self.function.ty(left) == self.function.ty(right);
        is_alike && !first.is_empty() && first.iter().flatten().zip(second.iter().flatten()).all(holds)
    }

    fn classes(&mut self, value: Value) -> FloatClasses {
        self.asked_facts = true;
        let ty = self.function.ty(value);
        let Some(((known, _), format)) = self.knowledge.zip(FloatFormat::of(ty)) else { return FloatClasses::ALL };
        let lanes = (0..ty.lanes().max(1) as usize).filter_map(|lane| self.data[value.index()].member(lane).bits());
        let doubted = FloatClasses(!known as u16) & FloatClasses::ALL;
        lanes.filter_map(ApInt::to_u128).fold(doubted, |classes, bits| classes | format.classify(bits))
    }

    fn keeps_subnormals(&self, _: Value) -> bool {
        true
    }

    fn binds_locally(&self, _: Value) -> bool {
        true
    }
}

impl Rewriter for Instance<'_> {
    fn build(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let operand_types: SmallVec<[Type; 3]> = operands.iter().map(|&operand| self.function.ty(operand)).collect();
        if !is_well_typed(self.space.types, inst.op, inst.ty, &operand_types) {
            self.ill_typed = Some(inst);
        }
        // In no block, so that nothing removes it; and the pattern keeps its counts of uses.
        let value = self.function.create(inst, operands);
        for &operand in operands {
            self.function.release_without_removing(operand);
        }
        value
    }
}

impl<'a> Instance<'a> {
    /// Instance `index` of the space, or a random one.
    pub fn new(space: &'a Space<'a>, mut index: Option<u64>, random: &mut Random) -> Option<Self> {
        let (rule, typing) = (space.rule, space.typing);
        let mut insts: Vec<Inst> = typing.iter().map(|&ty| Inst::new(Op::Int, ty)).collect();
        let (mut constants, mut hints) = (vec![None; typing.len()], space.hints.clone());
        for &(node, choice, ways) in &space.choices {
            let digit = index.zip(ways).map(|(rest, ways)| rest % ways);
            index = index.zip(ways).map(|(rest, ways)| rest / ways);
            let (inst, width) = (&mut insts[node], typing[node].width());
            let mut way = || digit.unwrap_or_else(|| random.below(ways.unwrap_or(1)));
            match choice {
                Choice::Flag(flag) => inst.flags = inst.flags | if way() == 1 { flag } else { Flags::NONE },
                Choice::Predicate => inst.aux = way() as u8,
                Choice::Extra => *inst = inst.with_extra(way() as u32),
                Choice::Constant => {
                    let listed = digit.map(|digit| ApInt::new(width, digit.into()));
                    let bits = listed.unwrap_or_else(|| random.number(typing[node].scalar(), width, &hints));
                    hints.extend(bits.to_i128());
                    constants[node] = Some(bits);
                }
            }
        }
        let mut instance = Self::build(space, &insts, &constants, hints)?;
        for (node, solver) in space.solvers {
            let root = instance.values[rule.root];
            let solution = solver.rewrite(&mut instance, root)?;
            constants[*node] = Some(instance.function.bits_of(solution));
            instance = Self::build(space, &insts, &constants, instance.hints)?;
        }
        Some(instance)
    }

    fn build(space: &'a Space<'a>, insts: &[Inst], constants: &[Option<ApInt>], hints: Vec<i128>) -> Option<Self> {
        let (mut function, mut values) = (Function::default(), Vec::<Value>::new());
        function.add_block();
        for ((node, mut inst), constant) in space.rule.nodes.iter().zip(insts.iter().copied()).zip(constants) {
            let value = match &node.shape {
                Shape::Literal(Expr::Number(number)) => function.signed_int(inst.ty, *number as i64),
                Shape::Constant => {
                    function.number(inst.ty, &constant.clone().unwrap_or_else(|| ApInt::new(inst.ty.width(), 0)))
                }
                Shape::Operation(operation) => match operation.op {
                    Op::Poison => function.poison(inst.ty),
                    Op::Zero => function.zero(inst.ty),
                    Op::Global => function.global(inst.ty, GlobalId::new(values.len()), 0),
                    op => {
                        let operands: Vec<Value> = operation.operands.iter().map(|&operand| values[operand]).collect();
                        let member = || space.types.member(function.ty(operands[0]), inst.extra().into());
                        if op == Op::ExtractValue && member() != Some(inst.ty) {
                            return None;
                        }
                        if let Some(Expr::Number(predicate)) = operation.predicate {
                            inst.aux = predicate as u8;
                        }
                        (inst.op, inst.flags) = (op, inst.flags | operation.flags);
                        function.append(Block::ENTRY, inst, &operands)
                    }
                },
                _ => function.add_argument(inst.ty),
            };
            values.push(value);
        }
        function.retain(values[space.rule.root]);
        let (data, knowledge) = (Vec::new(), None);
        Some(Self {
            space,
            function,
            values,
            hints,
            result: None,
            data,
            knowledge,
            asked_facts: false,
            ill_typed: None,
        })
    }

    /// Which facts are known, and the bits of each lane of an integer of at most 64 bits. Anything holds of poison.
    fn lanes(&mut self, value: Value) -> (u64, Vec<Option<ApInt>>) {
        self.asked_facts = true;
        let ty = self.function.ty(value);
        let Some((known, claim)) = self.knowledge.filter(|_| ty.is_int() && ty.width() <= 64) else {
            return (0, Vec::new());
        };
        let lane =
            |lane| self.data[value.index()].member(lane).bits().cloned().or(Some(ApInt::new(ty.width(), claim.into())));
        (known, (0..ty.lanes().max(1) as usize).map(lane).collect())
    }

    fn root(&self) -> Value {
        self.values[self.space.rule.root]
    }

    /// The function, made to return the pattern.
    pub fn pattern(&self) -> Function {
        let mut function = self.function.clone();
        function.append(Block::ENTRY, Inst::new(Op::Ret, Type::VOID), &[self.root()]);
        function
    }

    /// Whether the rule fires here, or might with the facts of some input.
    pub fn may_fire(&mut self, rules: &RuleSet) -> bool {
        self.result = rules.rewrite(self, self.root());
        self.asked_facts || self.result.is_some()
    }

    /// Compares the two sides on input `index`, or on a random one. Returns whether the rule fired.
    pub fn run(&mut self, rules: &RuleSet, mut index: Option<u64>, random: &mut Random) -> Result<bool, String> {
        let types = self.space.types;
        self.data.resize(self.function.value_count(), Datum::Poison);
        for node in 0..self.values.len() {
            let (value, ty) = (self.values[node], self.space.typing[node]);
            if matches!(self.function.op(value), Op::Argument | Op::Global) {
                let listed = index.zip(pattern_count(types, ty)).map(|(rest, ways)| {
                    index = Some(rest / (ways + 1));
                    let bits = Some(rest % (ways + 1)).filter(|&bits| bits < ways);
                    bits.map(|bits| ApInt::new(ty.width(), bits.into())).into()
                });
                self.data[value.index()] = listed.unwrap_or_else(|| random.datum(types, ty, &self.hints));
            }
        }
        let choice = random.word();
        let source = match self.evaluate(self.root(), choice) {
            Ok(source) => source,
            Err(NoResult::UndefinedBehaviour) => return Ok(self.result.is_some()),
            Err(NoResult::Unknown) => return Err("the pattern cannot be evaluated".into()),
        };
        if !self.asked_facts {
            return self.result.map_or(Ok(false), |result| self.compare(&source, result, choice).map(|()| true));
        }
        let mut fired = false;
        for known in [u64::MAX, random.word() | random.word()] {
            self.knowledge = Some((known, random.word()));
            if let Some(result) = rules.rewrite(self, self.root()) {
                self.compare(&source, result, choice)?;
                fired = true;
            }
        }
        Ok(fired)
    }

    fn compare(&mut self, source: &Datum, result: Value, choice: u64) -> Result<(), String> {
        let ty = self.function.ty(self.root());
        if self.ill_typed.is_some() || self.function.ty(result) != ty {
            let inst = self.ill_typed.unwrap_or(self.function[result]);
            return Err(format!(
                "it builds an invalid '{}' of type {}, with {}",
                inst.op.name(),
                inst.ty,
                self.describe()
            ));
        }
        // A pattern's `undef` may be whichever value suits the result, and only the prover can search for that.
        if self.space.rule.holds_over_reals() || self.values.iter().any(|&value| self.function.op(value) == Op::Undef) {
            return Ok(());
        }
        self.data.resize(self.function.value_count(), Datum::Poison);
        let target = self.evaluate(result, choice);
        if let Ok(target) = &target {
            // The pattern may choose otherwise.
            let allows = |this: &Self, source: &Datum| this.refines(ty, source, target);
            if allows(self, source)
                || (0..16).any(|other| self.evaluate(self.root(), other).is_ok_and(|found| allows(self, &found)))
            {
                return Ok(());
            }
        }
        let target = target.map_or_else(|reason| format!("{reason:?}"), |target| show(&target));
        Err(format!("with {}, the pattern gives {} and the result {target}", self.describe(), show(source)))
    }

    fn refines(&self, ty: Type, source: &Datum, target: &Datum) -> bool {
        let types = self.space.types;
        let is_nan = |datum: &Datum| {
            let unordered = Inst::new(Op::FCmp, Type::I1).with_aux(FloatPredicate::Uno as u8);
            evaluate(types, &unordered, &[ty; 2], &[datum.clone(), datum.clone()]) == Ok(Datum::Bits(ApInt::new(1, 1)))
        };
        // Whether an inner `nsz` reaches the root is left to the prover.
        let has_nsz = |&value: &Value| self.function.ty(value).is_float() && self.function[value].flags.has(Flags::NSZ);
        let is_loose_zero =
            |datum: &Datum| self.values.iter().any(has_nsz) && datum.bits().is_some_and(|bits| bits.shl(1).is_zero());
        match source {
            Datum::Poison => true,
            Datum::Bits(_) => {
                let both = |holds: &dyn Fn(&Datum) -> bool| holds(source) && holds(target);
                source == target || ty.is_float() && (both(&is_nan) || both(&is_loose_zero))
            }
            Datum::Members(members) => members.iter().enumerate().all(|(index, member)| {
                self.refines(types.member(ty, index as u64).unwrap_or_default(), member, target.member(index))
            }),
        }
    }

    /// `choice` decides what LLVM leaves open, such as the bits of frozen poison. A rule has few nodes, which bounds the recursion.
    fn evaluate(&mut self, value: Value, choice: u64) -> Evaluation {
        let (inst, types) = (self.function[value], self.space.types);
        let datum = match inst.op {
            Op::Argument | Op::Global => return Ok(self.data[value.index()].clone()),
            Op::Int if !inst.ty.is_vector() => Datum::Bits(self.function.bits_of(value)),
            op if op.is_constant() => datum_of(&mut self.function, types, value).ok_or(NoResult::Unknown)?,
            _ => {
                let (mut data, mut operand_types) = ([Datum::Poison, Datum::Poison, Datum::Poison], [Type::VOID; 3]);
                let count = self.function.operand_count(value);
                for index in 0..count {
                    let operand = self.function.fixed_operand(value, index);
                    (data[index], operand_types[index]) = (self.evaluate(operand, choice)?, self.function.ty(operand));
                }
                apply(types, &inst, &operand_types[..count], &data[..count], choice)?
            }
        };
        self.data[value.index()] = datum.clone();
        Ok(datum)
    }

    fn describe(&self) -> String {
        let describe = |(node, &value): (&Node, &Value)| {
            let inst = &self.function[value];
            let flags = (0..Flags::NAMES.len()).filter(|bit| inst.flags.0 >> bit & 1 != 0).map(|bit| Flags::NAMES[bit]);
            let predicate = (inst.op == Op::ICmp).then(|| inst.int_predicate().name());
            let words: Vec<_> = flags.chain(predicate).collect();
            match (&node.shape, &node.name) {
                (Shape::Operation(_), _) if !words.is_empty() => {
                    Some(format!("'{} {}'", inst.op.name(), words.join(" ")))
                }
                (Shape::Variable | Shape::Constant, name) => {
                    let datum = self.data.get(value.index()).map_or_else(String::new, show);
                    Some(format!("{} = {} {datum}", name.as_deref().unwrap_or("a constant"), inst.ty))
                }
                _ => None,
            }
        };
        self.space.rule.nodes.iter().zip(&self.values).filter_map(describe).collect::<Vec<_>>().join(", ")
    }
}
