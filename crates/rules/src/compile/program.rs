//! Writes the program of one variant of a rule: its checks, cheapest first, and then its actions.

use super::code::{step, term, word};
use super::variants::Variant;
use crate::elaborate::signature;
use crate::rule::MAX_NODES;
use crate::{
    Allowed, Argument, Builtin, Derived, Domain, Expr, NodeId, Operation, Property, Rule, RuleKind, Shape, TypeId,
};
use lemmac_ir::{Flags, Op};

struct Writer<'a> {
    rule: &'a Rule,
    variant: &'a Variant,
    code: Vec<u32>,
    visited: Vec<bool>,
    /// The variables that are not bound yet, since checks that can fail go first. Each with its user and position.
    unbound: Vec<(NodeId, NodeId, usize)>,
}

/// The matcher holds the root in slot zero.
fn slot(rule: &Rule, node: NodeId) -> usize {
    if node <= rule.root { rule.root - node } else { node }
}

/// The opcode that a node of a pattern requires.
pub(super) fn required_opcode(rule: &Rule, node: NodeId) -> Option<Op> {
    match &rule.nodes[node].shape {
        Shape::Operation(operation) => Some(operation.op),
        Shape::Constant if rule.types[rule.nodes[node].ty].domain == Domain::Float => Some(Op::Float),
        Shape::Constant | Shape::Literal(_) => Some(Op::Int),
        Shape::Variable | Shape::Instruction { .. } => None,
    }
}

fn needs_analysis(condition: &Expr) -> bool {
    use Property::*;
    let mut found = false;
    condition.walk(&mut |inner| {
        found |= match inner {
            Expr::Property(property, _) => {
                !matches!(property, Unsigned | Signed | Predicate | Extra | IsConstant | OneUse)
            }
            other => matches!(other, Expr::Relation(..)),
        }
    });
    found
}

/// The steps for the pattern, for the conditions and for the result.
pub(super) fn parts(rule: &Rule, variant: &Variant, name: usize) -> [Vec<u32>; 3] {
    let visited = vec![false; rule.nodes.len()];
    let mut writer = Writer { rule, variant, code: Vec::new(), visited, unbound: Vec::new() };
    // The sieve has tested the root's opcode.
    writer.pattern(rule.root);
    writer.bind_variables(|_| true);
    let pattern = std::mem::take(&mut writer.code);
    writer.check_types();
    // One that is undefined fails as one that is false does, so they may come in any order.
    let mut conditions: Vec<&Expr> = rule.conditions.iter().chain(&rule.profit).collect();
    conditions.sort_by_key(|condition| needs_analysis(condition));
    for condition in conditions {
        writer.code.push(step::CHECK.into());
        writer.expression(condition);
    }
    if rule.kind == RuleKind::Combine {
        writer.settle_zeros(rule.root, &[]);
    }
    let conditions = std::mem::take(&mut writer.code);
    writer.plan();
    writer.code.push(u32::from(step::COMMIT) | (name as u32) << 8);
    writer.finish();
    [pattern, conditions, writer.code]
}

impl Writer<'_> {
    fn step(&mut self, tag: u8, node: NodeId, b: usize, c: usize) {
        self.code.push(word(tag, slot(self.rule, node), b, c));
    }

    fn bind_variables(&mut self, is_needed: impl Fn(NodeId) -> bool) {
        for (variable, user, position) in self.unbound.extract_if(.., |entry| is_needed(entry.0)).collect::<Vec<_>>() {
            self.step(step::BIND, variable, slot(self.rule, user), position);
        }
    }

    fn pattern(&mut self, node: NodeId) {
        let rule = self.rule;
        match &rule.nodes[node].shape {
            Shape::Literal(Expr::Number(number)) => {
                self.step(step::LITERAL, node, 0, 0);
                self.code.push(*number as u32);
            }
            Shape::Operation(operation) => self.pattern_operation(node, operation),
            _ => {}
        }
    }

    fn pattern_operation(&mut self, node: NodeId, operation: &Operation) {
        let rule = self.rule;
        if let Some(predicate) = self.variant.predicate(node, operation) {
            self.step(step::PREDICATE, node, predicate.into(), 0);
        }
        if operation.flags != Flags::NONE {
            self.step(step::FLAGS, node, operation.flags.0.into(), (operation.flags.0 >> 8).into());
        }
        if operation.once {
            self.step(step::ONCE, node, 0, 0);
        }
        if operation.op.has_access() {
            self.step(step::ATOMIC, node, operation.atomic.into(), 0);
        }
        if let Some(extra) = &operation.extra {
            self.bind_variables(|_| true);
            self.code.push(step::CHECK.into());
            self.expression(&Expr::Apply(Builtin::Equal, vec![Expr::Property(Property::Extra, node), extra.clone()]));
        }
        for (position, operand) in self.variant.operands(node, operation).into_iter().enumerate() {
            if std::mem::replace(&mut self.visited[operand], true) {
                self.bind_variables(|variable| variable == operand);
                self.step(step::SAME, operand, slot(rule, node), position);
            } else if let Some(op) = required_opcode(rule, operand) {
                self.step(step::BIND_OPERATION, operand, slot(rule, node) + MAX_NODES * position, op as usize);
                self.pattern(operand);
            } else {
                self.unbound.push((operand, node, position));
            }
        }
        let is_absorbed = rule.kind == RuleKind::Condition || rule.kind == RuleKind::Select && node != rule.root;
        if is_absorbed && !operation.op.is_constant() {
            self.step(step::ABSORB, node, 0, 0);
        }
    }

    /// A rule is proved with no other users. Those of an operation that outlives it must see the sign of zero that the
    /// result assumes, so that operation cannot keep its `nsz`.
    fn settle_zeros(&mut self, user: NodeId, may_stay: &[NodeId]) {
        let rule = self.rule;
        for &node in rule.operation(user).iter().flat_map(|operation| &operation.operands) {
            let Some(operation) = rule.operation(node).filter(|operation| !operation.op.is_constant()) else {
                continue;
            };
            let may_stay: Vec<NodeId> = may_stay.iter().copied().chain((!operation.once).then_some(node)).collect();
            let domain = rule.types[rule.nodes[node].ty].domain;
            for &shared in may_stay.iter().filter(|_| domain != Domain::Int) {
                self.step(step::SETTLE_ZERO, node, slot(rule, shared), 0);
            }
            self.settle_zeros(node, &may_stay);
        }
    }

    fn check_types(&mut self) {
        let rule = self.rule;
        for (ty, info) in rule.types.iter().enumerate() {
            let Some(witness) = rule.witness(ty) else { continue };
            match &info.allowed {
                Allowed::Any => {}
                Allowed::Scalars => self.step(step::SCALAR, witness, 0, 0),
                Allowed::Listed(ranges) => {
                    self.step(step::TYPE_IN, witness, ranges.len(), rule.lifts_to_vectors.into());
                    self.code.extend(ranges.iter().flat_map(|(low, high)| [low.0, high.0]));
                }
            }
            if info.domain != Domain::Unknown && !matches!(info.allowed, Allowed::Listed(_)) && !self.implies_domain(ty)
            {
                self.step(step::DOMAIN, witness, (info.domain == Domain::Float).into(), 0);
            }
            // The IR ties most nodes of a class together, but not the operand of a cast or of a compare.
            for user in (0..=rule.root).filter(|&user| rule.operation(user).is_some()) {
                let operation = rule.operation(user).expect("it was just tested");
                let is_loose = !operation.op.is_lanewise()
                    || operation.op.is_cast()
                    || matches!(
                        operation.op,
                        Op::ICmp | Op::FCmp | Op::SCmp | Op::UCmp | Op::Select | Op::IsFpClass | Op::PtrMask
                    );
                for &node in operation.operands.iter().chain([&user]).filter(|_| is_loose) {
                    if rule.nodes[node].ty == ty && node != witness && !self.are_tied(node, witness) {
                        self.step(step::SAME_TYPE, node, slot(rule, witness), 0);
                    }
                }
            }
            match &info.derived {
                None => {}
                Some(Derived::BoolOf(_))
                    if rule.operation(witness).is_some_and(|found| matches!(found.op, Op::ICmp | Op::FCmp)) => {}
                Some(derived) => {
                    self.step(step::HAS_TYPE, witness, 0, 0);
                    self.derived_type(derived);
                }
            }
            if rule.lifts_to_vectors && matches!(info.derived, Some(Derived::BoolOf(_))) && witness != rule.root {
                self.step(step::SAME_LANES, witness, 0, 0);
            }
        }
    }

    /// Whether the pattern matches only integers, or only floats, at this type. If not, it is the result that needs them.
    fn implies_domain(&self, ty: TypeId) -> bool {
        let rule = self.rule;
        (0..=rule.root).any(|node| match rule.operation(node) {
            Some(operation) => {
                let nodes = [&node].into_iter().chain(&operation.operands);
                let mut letters = signature(operation.op).unwrap_or_default().bytes().zip(nodes);
                letters.any(|(letter, &node)| rule.nodes[node].ty == ty && b"ijfg".contains(&letter))
            }
            None => rule.nodes[node].ty == ty && required_opcode(rule, node).is_some(),
        })
    }

    /// Whether two nodes are operands of one compare, which gives them one type.
    fn are_tied(&self, left: NodeId, right: NodeId) -> bool {
        let mut operations = (0..=self.rule.root).filter_map(|node| self.rule.operation(node));
        operations.any(|found| {
            matches!(found.op, Op::ICmp | Op::FCmp) && found.operands.contains(&left) && found.operands.contains(&right)
        })
    }

    /// Computes all that can fail in the result.
    fn plan(&mut self) {
        let rule = self.rule;
        for (node, found) in rule.nodes.iter().enumerate().skip(rule.root + 1) {
            match &found.shape {
                Shape::Literal(value) => {
                    self.step(step::CONSTANT, node, 0, 0);
                    self.type_term(found.ty);
                    self.expression(value);
                }
                Shape::Operation(operation) if operation.op.is_constant() => {
                    self.step(step::LEAF, node, operation.op as usize, 0);
                    self.type_term(found.ty);
                }
                Shape::Operation(operation) => {
                    self.step(step::PLAN, node, operation.op as usize, operation.resizes.into());
                    self.type_term(found.ty);
                    self.result_flags(operation);
                    self.expression(operation.predicate.as_ref().unwrap_or(&Expr::Number(0)));
                    self.expression(operation.extra.as_ref().unwrap_or(&Expr::Number(0)));
                }
                Shape::Instruction { row, arguments } => self.instruction(*row, arguments),
                Shape::Variable | Shape::Constant => unreachable!("a result binds no names"),
            }
        }
        if let Some(condition_code) = &rule.condition_code {
            self.code.push(step::CONDITION_CODE.into());
            self.expression(condition_code);
        }
    }

    fn instruction(&mut self, row: usize, arguments: &[Argument]) {
        let rule = self.rule;
        let is_instruction = |node: &NodeId| matches!(rule.nodes[*node].shape, Shape::Instruction { .. });
        self.code.push(u32::from(step::INSTRUCTION) | (row as u32) << 16);
        let mut immediates = 0;
        for argument in arguments {
            match *argument {
                Argument::Register(node) if is_instruction(&node) => {
                    self.code.push(word(step::INPUT_STEP, (0..node).filter(is_instruction).count(), 0, 0));
                }
                Argument::Register(node) => self.step(step::INPUT_VALUE, node, 0, 0),
                Argument::Condition { node, negated } => {
                    self.step(step::INPUT_CONDITION, node, negated.into(), immediates)
                }
                Argument::Symbol(node) => self.step(step::SYMBOL, node, 0, immediates),
                Argument::Immediate(ref value) => {
                    self.code.push(word(step::IMMEDIATE, 0, 0, immediates));
                    self.expression(value);
                }
            }
            immediates += usize::from(!matches!(argument, Argument::Register(_)));
        }
        if arguments.iter().any(|argument| matches!(argument, Argument::Immediate(_))) {
            self.code.push(step::FITS.into());
        }
    }

    fn finish(&mut self) {
        let rule = self.rule;
        for node in rule.root + 1..rule.nodes.len() {
            if let Some(operation) = rule.operation(node).filter(|operation| !operation.op.is_constant()) {
                self.step(step::BUILD, node, operation.operands.len(), 0);
                self.code
                    .push(operation.operands.iter().rev().fold(0, |bytes, &used| bytes << 8 | slot(rule, used) as u32));
            }
        }
        match rule.result {
            Some(node) if matches!(rule.nodes[node].shape, Shape::Instruction { .. }) => {
                self.code.push(step::RETURN_LAST.into())
            }
            result => self.step(step::RETURN, result.unwrap_or(rule.root), 0, 0),
        }
    }

    /// Writes a term's first word around what `rest` writes.
    fn term(&mut self, tag: u8, field: usize, rest: impl FnOnce(&mut Self)) {
        let start = self.code.len();
        self.code.push(word(tag, field, 0, 0));
        rest(self);
        self.code[start] |= ((self.code.len() - start) as u32) << 16;
    }

    fn apply(&mut self, builtin: Builtin, arguments: impl FnOnce(&mut Self)) {
        self.term(term::BUILTIN + builtin as u8, 0, arguments);
    }

    fn number(&mut self, number: i128) {
        match i32::try_from(number) {
            Ok(byte @ 0..256) => self.term(term::BYTE, byte as usize, |_| {}),
            Ok(small) => self.term(term::SMALL, 0, |this| this.code.push(small as u32)),
            Err(_) => {
                self.term(term::LARGE, 0, |this| this.code.extend((0..4).map(|index| (number >> (32 * index)) as u32)))
            }
        }
    }

    /// Those of `flags` that every operation of the pattern from `first` on has, if it marks them.
    fn shared_flags(&mut self, flags: Flags, first: NodeId) {
        let rule = self.rule;
        let marks = |node| rule.operation(node).map_or(Flags::NONE, |operation| operation.optional_flags & flags);
        let Some(node) = (first..=rule.root).find(|&node| marks(node) != Flags::NONE) else {
            return self.number(flags.0.into());
        };
        self.apply(Builtin::BitAnd, |this| {
            this.apply(Builtin::BitOr, |this| {
                this.term(term::FLAGS, slot(rule, node), |_| {});
                this.number(flags.without(marks(node)).0.into());
            });
            this.shared_flags(flags, node + 1);
        });
    }

    fn result_flags(&mut self, operation: &Operation) {
        let mut fixed = Expr::Number(operation.flags.0.into());
        for (flags, condition) in &operation.conditional_flags {
            let chosen =
                Expr::Apply(Builtin::Choose, vec![condition.clone(), Expr::Number(flags.0.into()), Expr::Number(0)]);
            fixed = Expr::Apply(Builtin::BitOr, vec![fixed, chosen]);
        }
        if operation.optional_flags == Flags::NONE {
            return self.expression(&fixed);
        }
        self.apply(Builtin::BitOr, |this| {
            this.expression(&fixed);
            this.shared_flags(operation.optional_flags, 0);
        });
    }

    fn expression(&mut self, expression: &Expr) {
        let rule = self.rule;
        match *expression {
            Expr::Number(number) => self.number(number),
            Expr::FloatBits(number, ty) => self.term(term::FLOAT_BITS, 0, |this| {
                this.code.extend([number.to_bits() as u32, (number.to_bits() >> 32) as u32]);
                this.type_term(ty);
            }),
            Expr::Property(Property::Predicate, node) if self.variant.swaps(node) => {
                self.term(term::SWAPPED_PREDICATE, slot(rule, node), |_| {})
            }
            Expr::Property(property, node) => self.term(term::PROPERTY + property as u8, slot(rule, node), |_| {}),
            Expr::Relation(relation, [left, right]) => self.term(term::RELATION, slot(rule, left), |this| {
                this.code.push(word(relation as u8, slot(rule, right), 0, 0))
            }),
            Expr::Width(ty) => self.term(term::WIDTH, 0, |this| this.type_term(ty)),
            Expr::Lanes(ty) => self.term(term::LANES, 0, |this| this.type_term(ty)),
            Expr::HasFlags(flags) => self.apply(Builtin::Equal, |this| {
                this.shared_flags(flags, 0);
                this.number(flags.0.into());
            }),
            Expr::Apply(builtin, ref arguments) => {
                self.apply(builtin, |this| arguments.iter().for_each(|inner| this.expression(inner)))
            }
        }
    }

    fn type_term(&mut self, ty: TypeId) {
        let rule = self.rule;
        match (rule.witness(ty), rule.types[ty].allowed.single(), &rule.types[ty].derived) {
            (Some(node), ..) => self.term(term::TYPE_OF, slot(rule, node), |_| {}),
            (_, Some(concrete), _) => {
                // The `i1` beside `ctlz`'s operand stays a scalar, as does a mask of classes.
                let is_option = |operation: &Operation| {
                    matches!(operation.op, Op::Abs | Op::Ctlz | Op::Cttz | Op::IsFpClass)
                        && rule.nodes[operation.operands[1]].ty == ty
                };
                let lifts = rule.lifts_to_vectors
                    && !(0..rule.nodes.len()).filter_map(|node| rule.operation(node)).any(is_option);
                self.term(term::CONCRETE, lifts.into(), |this| this.code.push(concrete.0));
            }
            (.., derived) => {
                self.derived_type(derived.as_ref().expect("elaboration checked that the type is determined"))
            }
        }
    }

    fn derived_type(&mut self, derived: &Derived) {
        match *derived {
            Derived::BoolOf(ty) => self.term(term::BOOL_OF, 0, |this| this.type_term(ty)),
            Derived::ElementOf(ty) => self.term(term::ELEMENT_OF, 0, |this| this.type_term(ty)),
            Derived::BitsOf(ty) => self.term(term::BITS_OF, 0, |this| this.type_term(ty)),
            Derived::IntOfWidth(ref width) => {
                self.term(term::INT_OF_WIDTH, self.rule.lifts_to_vectors.into(), |this| this.expression(width))
            }
        }
    }
}
