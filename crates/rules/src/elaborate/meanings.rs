//! Checks a row's `means` clause, and gives each of its nodes one type.

use super::{Definitions, Elaborator, SideClauses};
use crate::meaning::{Kinds, number};
use crate::syntax::{Form, Parsed, Parser, Term, mistake};
use crate::trial::is_well_typed;
use crate::{Effect, Expr, Meaning, NodeId, OperandKind, Property, Row, RowOperand, RuleKind, Shape, Table};
use lemmac_ir::{Flags, Op, Type, Types};
use num_traits::Zero;

const MAX_FLAGS: usize = 4;

/// Bit `k` is the value of the term when the flags, with the first on top, are `k`.
pub(crate) fn elaborate_truth_table(term: &Term, flags: &[String]) -> Parsed<u16> {
    if flags.len() > MAX_FLAGS {
        return mistake(term.offset, format!("a target has at most {MAX_FLAGS} flags"));
    }
    let (table, definitions, side) = (Table::default(), Definitions::default(), SideClauses::default());
    let mut this = Elaborator::new(RuleKind::Lower, &table, &definitions, &side.lets);
    (0..1 << flags.len()).try_fold(0, |truths, state| {
        for (bit, name) in flags.iter().rev().enumerate() {
            this.numbers.insert(name.clone(), Expr::Number(state >> bit & 1));
        }
        let holds = number(&this.expression(term)?, &[], &[]).is_some_and(|value| !value.is_zero());
        Ok(truths | u16::from(holds) << state)
    })
}

/// The parser stands at the term. `limits` are what the row's fields say of its immediates.
pub(crate) fn elaborate_meaning(
    parser: &mut Parser,
    row: &Row,
    limits: &[Term],
    kinds: &Kinds,
    case: Option<(String, i64)>,
) -> Parsed<Meaning> {
    let start = parser.offset();
    let (term, mut side) = (parser.term()?, SideClauses::default());
    side.parse(parser)?;
    if parser.peek().is_some() || !side.types.is_empty() || !side.profit.is_empty() {
        return parser.expected("only 'let' and 'if' after a meaning");
    }
    let (table, definitions) = (Table::default(), Definitions::default());
    let mut this = Elaborator::new(RuleKind::Lower, &table, &definitions, &side.lets);
    let usual_type = |operand: &RowOperand| match &operand.kind {
        OperandKind::Register(kind) => kinds.get(kind).copied(),
        _ => None,
    };
    let mut defaults = Vec::new();
    for input in row.inputs.iter().filter(|input| input.kind != OperandKind::Label) {
        let node = this.declare(input, start)?;
        defaults.push((this.nodes[node].ty, usual_type(input).unwrap_or(Type::I64)));
    }
    let locate = |(name, value): (String, i64)| match this.numbers.get(&name) {
        Some(&Expr::Property(_, node)) => Ok((node, value)),
        _ => mistake(start, format!("the row has no immediate '{name}'")),
    };
    let case = case.map(locate).transpose()?;
    let root = this.outermost(&term)?;
    this.types.unify(this.main_type, this.nodes[root].ty, start)?;
    defaults.extend(row.result.as_ref().and_then(usual_type).map(|ty| (this.main_type, ty)));
    let mut domain = side.conditions.iter().map(|term| this.expression(term)).collect::<Parsed<Vec<_>>>()?;
    // A limit that speaks of a label, or calls one of the target's own functions, is left out.
    domain.extend(limits.iter().filter_map(|term| this.expression(term).ok()));
    let types = this.types.concrete(&defaults);
    let mut meaning = Meaning { nodes: this.nodes, types, domain, effect: Effect::Value(root), case };
    meaning.effect = take_effect(&mut meaning, root, row.result.is_some());
    check_types(&meaning, start).map(|()| meaning)
}

impl<'a> Elaborator<'a> {
    fn declare(&mut self, input: &RowOperand, offset: usize) -> Parsed<NodeId> {
        let is_immediate = input.kind == OperandKind::Immediate;
        let node = self.add(if is_immediate { Shape::Constant } else { Shape::Variable }, offset)?;
        if is_immediate {
            self.numbers.insert(input.name.clone(), Expr::Property(Property::Signed, node));
            return self.fix_type(node, Type::I64, offset).map(|()| node);
        }
        if input.kind == OperandKind::Condition {
            self.fix_type(node, Type::I1, offset)?;
        }
        self.bind(&input.name, node, offset)
    }

    /// Only the outermost operation may be an access or a branch.
    fn outermost(&mut self, term: &'a Term) -> Parsed<NodeId> {
        match &term.form {
            Form::Operation(written) if Op::from_name(&written.name).is_some_and(|op| !op.is_pure()) => {
                let (operation, _) = self.operation(written, term.offset, Self::result)?;
                self.add_operation(operation, term.offset).and_then(|node| self.annotate(node, term))
            }
            _ => self.result(term),
        }
    }
}

/// Removes the root from the nodes if it is not pure.
fn take_effect(meaning: &mut Meaning, root: NodeId, has_result: bool) -> Effect {
    let operation = match &meaning.nodes[root].shape {
        Shape::Operation(operation) if !operation.op.is_pure() => operation.clone(),
        _ => return if has_result { Effect::Value(root) } else { Effect::Flags(root) },
    };
    let (first, result, atomic) = (operation.operands[0], meaning.type_of(root), operation.atomic);
    meaning.nodes.truncate(root);
    match operation.op {
        Op::CondBr => Effect::Branch(first),
        Op::Store => Effect::Store { value: first, address: operation.operands[1], atomic },
        op => {
            let memory = if let Some(Expr::Number(ty)) = operation.extra { Type(ty as u32) } else { result };
            Effect::Load { address: first, memory, signed: op == Op::SExtLoad, result, atomic }
        }
    }
}

fn check_types(meaning: &Meaning, offset: usize) -> Parsed<()> {
    let types = Types::default();
    for (index, node) in meaning.nodes.iter().enumerate() {
        let Shape::Operation(operation) = &node.shape else { continue };
        let operands: Vec<Type> = operation.operands.iter().map(|&operand| meaning.type_of(operand)).collect();
        let result = meaning.type_of(index);
        if operation.flags != Flags::NONE || operands.is_empty() {
            return mistake(offset, "a meaning is never poison, so it has no flags and no 'poison'");
        }
        if !operation.resizes && !is_well_typed(&types, operation.op, result, &operands) {
            return mistake(offset, format!("'{}' cannot make {result} from {}", operation.op.name(), operands[0]));
        }
    }
    Ok(())
}
