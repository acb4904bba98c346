//! Turns the terms of a pattern and of a result into nodes.

use super::Elaborator;
use super::types::signature;
use crate::rule::MAX_NODES;
use crate::syntax::{Form, OperationTerm, Parsed, Term, TypeTerm, is_constant_name, mistake};
use crate::{
    Allowed, Argument, Builtin, Derived, Domain, Expr, Node, NodeId, OperandKind, Operation, Property, RuleKind, Shape,
};
use lemmac_ir::{Flags, FloatPredicate, IntPredicate, Op, Type};

fn bare(op: Op, operands: Vec<NodeId>) -> Operation {
    Operation {
        op,
        flags: Flags::NONE,
        optional_flags: Flags::NONE,
        conditional_flags: Vec::new(),
        predicate: None,
        extra: None,
        once: false,
        atomic: false,
        resizes: false,
        operands,
    }
}

fn leaf(name: &str) -> Option<Shape> {
    Some(match name {
        "poison" => Shape::Operation(bare(Op::Poison, Vec::new())),
        "undef" => Shape::Operation(bare(Op::Undef, Vec::new())),
        "null" => Shape::Operation(bare(Op::Zero, Vec::new())),
        "true" | "false" => Shape::Literal(Expr::Number((name == "true").into())),
        _ => return None,
    })
}

fn predicate_number(op: Op, term: &Term) -> Option<Expr> {
    let Form::Name(name) = &term.form else { return None };
    let number = match op {
        Op::ICmp => IntPredicate::from_name(name)? as i128,
        _ => FloatPredicate::from_name(name)? as i128,
    };
    Some(Expr::Number(number))
}

impl<'a> Elaborator<'a> {
    pub(super) fn add(&mut self, shape: Shape, offset: usize) -> Parsed<NodeId> {
        if self.nodes.len() == MAX_NODES {
            return mistake(offset, format!("a rule has at most {MAX_NODES} nodes"));
        }
        self.nodes.push(Node { shape, ty: self.types.fresh(), name: None });
        Ok(self.nodes.len() - 1)
    }

    pub(super) fn bind(&mut self, name: &str, node: NodeId, offset: usize) -> Parsed<NodeId> {
        if self.values.insert(name.into(), node).is_some() || self.lets.contains_key(name) {
            return mistake(offset, format!("'{name}' is defined twice"));
        }
        self.nodes[node].name = Some(name.into());
        Ok(node)
    }

    fn is_unbound_constant(&self, name: &str) -> bool {
        is_constant_name(name)
            && !self.values.contains_key(name)
            && !self.numbers.contains_key(name)
            && !self.lets.contains_key(name)
    }

    /// The name in `ones(LEN)` or `2^K`, if the pattern has not bound it yet.
    fn unbound_argument(&self, arguments: &'a [Term]) -> Option<&'a str> {
        match arguments {
            [Term { form: Form::Name(name), .. }] if self.is_unbound_constant(name) => Some(name),
            _ => None,
        }
    }

    pub(super) fn pattern(&mut self, term: &'a Term, is_root: bool) -> Parsed<NodeId> {
        let offset = term.offset;
        let node = match &term.form {
            Form::Named(name, inner) => self.pattern(inner, is_root).and_then(|node| self.bind(name, node, offset))?,
            Form::Operation(operation) => self.pattern_operation(operation, is_root, offset)?,
            Form::Name(name) if self.values.contains_key(name) => self.values[name],
            Form::Name(name) if let Some(shape) = leaf(name) => self.add(shape, offset)?,
            Form::Name(name) if self.is_unbound_constant(name) => {
                self.add(Shape::Constant, offset).and_then(|node| self.bind(name, node, offset))?
            }
            Form::Name(name) if !is_constant_name(name) && name != "width" => {
                self.add(Shape::Variable, offset).and_then(|node| self.bind(name, node, offset))?
            }
            Form::Number(number) if i32::try_from(*number).is_ok() => {
                self.add(Shape::Literal(Expr::Number(*number)), offset)?
            }
            Form::Call(function, arguments)
                if matches!(&**function, "ones" | "2^")
                    && let Some(name) = self.unbound_argument(arguments) =>
            {
                let node = self.add(Shape::Constant, offset)?;
                let apply = |builtin| Expr::Apply(builtin, vec![Expr::Property(Property::Unsigned, node)]);
                let (test, inverse) = if function == "ones" {
                    (Builtin::IsMask, Builtin::PopCount)
                } else {
                    (Builtin::IsPowerOfTwo, Builtin::Log2)
                };
                self.conditions.push(apply(test));
                self.numbers.insert(name.into(), apply(inverse));
                node
            }
            _ => {
                let node = self.add(Shape::Constant, offset)?;
                self.equations.push((node, term));
                node
            }
        };
        self.annotate(node, term)
    }

    pub(super) fn solve_equations(&mut self) -> Parsed<()> {
        for (node, term) in std::mem::take(&mut self.equations) {
            let value = self.constant_value(term, node)?;
            let reads = |property| Expr::Apply(Builtin::Equal, vec![Expr::Property(property, node), value.clone()]);
            self.conditions.push(Expr::Apply(Builtin::Or, vec![reads(Property::Unsigned), reads(Property::Signed)]));
        }
        Ok(())
    }

    fn constant_value(&mut self, term: &Term, node: NodeId) -> Parsed<Expr> {
        let Form::Float(number) = term.form else { return self.expression(term) };
        self.types.require(self.nodes[node].ty, Domain::Float, term.offset)?;
        Ok(Expr::float(number, self.nodes[node].ty))
    }

    pub(super) fn annotate(&mut self, node: NodeId, term: &Term) -> Parsed<NodeId> {
        let (ty, offset) = (self.nodes[node].ty, term.offset);
        let derived = match &term.ty {
            None => return Ok(node),
            Some(TypeTerm::Concrete(concrete)) => return self.fix_type(node, *concrete, offset).map(|()| node),
            Some(TypeTerm::Variable(name)) => {
                let named = self.types.name_unless_taken(name, ty);
                return self.types.unify(named, ty, offset).map(|()| node);
            }
            Some(TypeTerm::Int(width)) => Derived::IntOfWidth(self.expression(width)?),
            Some(TypeTerm::Element(name)) => Derived::ElementOf(self.types.named(name, offset)?),
            Some(TypeTerm::Bits(name)) => Derived::BitsOf(self.types.named(name, offset)?),
        };
        self.types.derive(ty, derived);
        Ok(node)
    }

    pub(super) fn fix_type(&mut self, node: NodeId, ty: Type, offset: usize) -> Parsed<()> {
        self.types.restrict(self.nodes[node].ty, &Allowed::Listed(vec![(ty, ty)]), offset)
    }

    /// An operation with its operands, and the term of its number if it has one beside them.
    pub(super) fn operation(
        &mut self,
        term: &'a OperationTerm,
        offset: usize,
        mut operand: impl FnMut(&mut Self, &'a Term) -> Parsed<NodeId>,
    ) -> Parsed<(Operation, Option<&'a Term>)> {
        let op = match &*term.name {
            "not" => Op::Xor,
            "neg" => Op::Sub,
            "zext_or_trunc" => Op::ZExt,
            "sext_or_trunc" => Op::SExt,
            name => match Op::from_name(name).filter(|&op| signature(op).is_some()) {
                Some(op) => op,
                None => return mistake(offset, format!("'{name}' is not an operation that rules can use here")),
            },
        };
        let has_number = matches!(op, Op::PtrAdd | Op::ExtractValue | Op::InsertValue);
        let count = op.arity().unwrap_or(0) - usize::from(matches!(&*term.name, "not" | "neg"));
        if term.operands.len() != count + usize::from(has_number) {
            return mistake(offset, format!("'{}' takes {} operands", term.name, count + usize::from(has_number)));
        }
        let mut operands = term.operands[..count].iter().map(|term| operand(self, term)).collect::<Parsed<Vec<_>>>()?;
        match &*term.name {
            "not" => operands.push(self.add(Shape::Literal(Expr::Number(-1)), offset)?),
            "neg" => operands.insert(0, self.add(Shape::Literal(Expr::Number(0)), offset)?),
            _ => {}
        }
        let operation = Operation {
            flags: term.flags,
            optional_flags: term.optional_flags,
            extra: term.memory.map(|ty| Expr::Number(ty.0.into())),
            once: term.once,
            atomic: term.atomic,
            resizes: term.name.ends_with("_or_trunc"),
            ..bare(op, operands)
        };
        Ok((operation, term.operands.get(count)))
    }

    pub(super) fn add_operation(&mut self, operation: Operation, offset: usize) -> Parsed<NodeId> {
        let letters = signature(operation.op).unwrap_or_default().as_bytes();
        let mut nodes = operation.operands.clone();
        nodes.insert(0, self.add(Shape::Operation(operation), offset)?);
        let types: Vec<_> = nodes.iter().map(|&node| self.nodes[node].ty).collect();
        let first = |letter: u8| types[letters.iter().position(|&other| other == letter).unwrap_or(0)];
        for (position, (&letter, &ty)) in letters.iter().zip(&types).enumerate() {
            self.types.unify(first(letter), ty, offset)?;
            match letter {
                b'i' | b'j' => self.types.require(ty, Domain::Int, offset)?,
                b'f' | b'g' => self.types.require(ty, Domain::Float, offset)?,
                b'1' => self.fix_type(nodes[position], Type::I1, offset)?,
                b'm' => self.fix_type(nodes[position], Type::I32, offset)?,
                b'b' => self.types.derive(ty, Derived::BoolOf(types[usize::from(position == 0)])),
                b'e' => self.types.derive(ty, Derived::ElementOf(first(b'v'))),
                _ => {}
            }
        }
        Ok(nodes[0])
    }

    fn pattern_operation(&mut self, term: &'a OperationTerm, is_root: bool, offset: usize) -> Parsed<NodeId> {
        let (mut operation, number) = self.operation(term, offset, |this, operand| this.pattern(operand, false))?;
        let op = operation.op;
        if operation.resizes || !term.conditional_flags.is_empty() {
            return mistake(offset, "this can stand only in a result");
        }
        if !(op.is_pure() || op.is_constant() || is_root && self.kind == RuleKind::Select) {
            return mistake(offset, format!("'{}' can only be the outermost operation of a 'select' rule", op.name()));
        }
        self.optional_flags = self.optional_flags | operation.optional_flags;
        operation.predicate = term.predicate.as_ref().and_then(|predicate| predicate_number(op, predicate));
        let open_predicate = term.predicate.as_ref().filter(|_| operation.predicate.is_none());
        let node = self.add_operation(operation, offset)?;
        for (property, term) in [(Property::Predicate, open_predicate), (Property::Extra, number)] {
            let value = Expr::Property(property, node);
            match term {
                Some(Term { form: Form::Name(name), .. }) if self.is_unbound_constant(name) => {
                    drop(self.numbers.insert(name.clone(), value))
                }
                Some(term) => {
                    let wanted = self.expression(term)?;
                    self.conditions.push(Expr::Apply(Builtin::Equal, vec![value, wanted]));
                }
                None => {}
            }
        }
        Ok(node)
    }

    pub(super) fn whole_result(&mut self, term: &'a Term, root: NodeId) -> Parsed<NodeId> {
        let result = self.result(term)?;
        let is_instruction = matches!(self.nodes[result].shape, Shape::Instruction { .. });
        match self.kind {
            _ if result == root => return mistake(term.offset, "the result is the value that it replaces"),
            RuleKind::Condition if !is_instruction => {
                return mistake(term.offset, "expected an instruction that sets the flags");
            }
            RuleKind::Condition => self.fix_type(root, Type::I1, term.offset)?,
            RuleKind::Select if result > root && !is_instruction => {
                return mistake(term.offset, "expected an instruction or a value of the pattern");
            }
            RuleKind::Select => {}
            _ => self.types.unify(self.nodes[root].ty, self.nodes[result].ty, term.offset)?,
        }
        Ok(result)
    }

    pub(super) fn result(&mut self, term: &'a Term) -> Parsed<NodeId> {
        let (offset, lets) = (term.offset, self.lets);
        let is_machine = matches!(self.kind, RuleKind::Select | RuleKind::Condition);
        let node = match &term.form {
            Form::Operation(operation) if is_machine => self.instruction(operation, offset)?,
            Form::Operation(operation) => self.result_operation(operation, offset)?,
            Form::Name(name) if self.values.contains_key(name) => self.values[name],
            Form::Name(name) if let Some(shape) = leaf(name) => self.add(shape, offset)?,
            Form::Name(name)
                if !is_constant_name(name)
                    && let Some(definition) = lets.get(name) =>
            {
                let node = self.expanding(offset, |this| this.result(definition))?;
                self.values.insert(name.clone(), node);
                self.nodes[node].name.get_or_insert(name.clone());
                node
            }
            _ => {
                let node = self.add(Shape::Variable, offset)?;
                self.nodes[node].shape = Shape::Literal(self.constant_value(term, node)?);
                node
            }
        };
        self.annotate(node, term)
    }

    fn result_operation(&mut self, term: &'a OperationTerm, offset: usize) -> Parsed<NodeId> {
        let (mut operation, number) = self.operation(term, offset, Self::result)?;
        if !operation.op.is_pure() || operation.once {
            return mistake(offset, "this can stand only in a pattern");
        }
        self.check_marked(operation.optional_flags, offset)?;
        for (flags, condition) in &term.conditional_flags {
            operation.conditional_flags.push((*flags, self.proved_condition(condition)?));
        }
        if let Some(predicate) = &term.predicate {
            operation.predicate =
                Some(predicate_number(operation.op, predicate).map_or_else(|| self.expression(predicate), Ok)?);
        }
        operation.extra = number.map(|term| self.expression(term)).transpose()?;
        self.add_operation(operation, offset)
    }

    fn pattern_value(&mut self, term: &Term) -> Parsed<NodeId> {
        match &term.form {
            Form::Name(name)
                if let Some(&node) = self.values.get(name)
                    && !self.lets.contains_key(name) =>
            {
                Ok(node)
            }
            _ => mistake(term.offset, "expected the name of a value in the pattern"),
        }
    }

    fn instruction(&mut self, term: &'a OperationTerm, offset: usize) -> Parsed<NodeId> {
        let table = self.table;
        let Some(row) = table.find(&term.name) else {
            return mistake(offset, format!("the instruction table has no row '{}'", term.name));
        };
        let kinds: Vec<_> = table.rows[row]
            .inputs
            .iter()
            .map(|input| &input.kind)
            .filter(|kind| **kind != OperandKind::Label)
            .collect();
        if kinds.len() != term.operands.len() {
            return mistake(offset, format!("'{}' takes {} operands", term.name, kinds.len()));
        }
        let mut arguments = Vec::new();
        for (kind, operand) in kinds.into_iter().zip(&term.operands) {
            arguments.push(match (kind, &operand.form) {
                (OperandKind::Register(_), _) => Argument::Register(self.result(operand)?),
                (OperandKind::Symbol, _) => Argument::Symbol(self.pattern_value(operand)?),
                (OperandKind::Condition, Form::Operation(not)) if not.name == "not" && not.operands.len() == 1 => {
                    Argument::Condition { node: self.pattern_value(&not.operands[0])?, negated: true }
                }
                (OperandKind::Condition, _) => {
                    Argument::Condition { node: self.pattern_value(operand)?, negated: false }
                }
                _ => Argument::Immediate(self.expression(operand)?),
            });
        }
        self.add(Shape::Instruction { row, arguments }, offset)
    }
}
