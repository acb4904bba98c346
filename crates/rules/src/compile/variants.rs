//! The orders of commutative operands in which a pattern must be tried.

use crate::{Expr, NodeId, Operation, Rule, Shape};
use lemmac_ir::{FloatPredicate, IntPredicate, Op};

const MAX_COMMUTED: usize = 7;

/// The pattern's operations whose operands have changed places.
#[derive(Clone, Default, Debug)]
pub(crate) struct Variant(Vec<NodeId>);

impl Variant {
    pub fn swaps(&self, node: NodeId) -> bool {
        self.0.contains(&node)
    }

    /// The pattern's node for each operand of the instruction.
    pub fn operands(&self, node: NodeId, operation: &Operation) -> Vec<NodeId> {
        let mut operands = operation.operands.clone();
        if self.swaps(node) {
            operands.swap(0, 1);
        }
        operands
    }

    /// The predicate that the instruction must have.
    pub fn predicate(&self, node: NodeId, operation: &Operation) -> Option<u8> {
        let Some(Expr::Number(number)) = operation.predicate else { return None };
        Some(match operation.op {
            _ if !self.swaps(node) => number as u8,
            Op::ICmp => IntPredicate::ALL[number as usize].swapped() as u8,
            _ => FloatPredicate::ALL[number as usize].swapped() as u8,
        })
    }
}

fn needs_both_orders(rule: &Rule, node: NodeId) -> bool {
    let Some(operation) = rule.operation(node) else { return false };
    let is_compare = matches!(operation.op, Op::ICmp | Op::FCmp);
    if !operation.op.is_commutative() && !is_compare {
        return false;
    }
    let (left, right) = (operation.operands[0], operation.operands[1]);
    let is_constant = |node: NodeId| matches!(rule.nodes[node].shape, Shape::Constant | Shape::Literal(_));
    let is_tested = |node: NodeId| {
        let mut found = false;
        for condition in rule.conditions.iter().chain(&rule.profit) {
            condition.walk(&mut |inner| {
                found |= inner.relates(node) || matches!(inner, Expr::Property(_, tested) if *tested == node)
            });
        }
        found
    };
    let is_free = |operand: NodeId| {
        let users = (0..=rule.root).filter_map(|user| rule.operation(user));
        let uses = users.flat_map(|user| &user.operands).filter(|&&used| used == operand).count();
        matches!(rule.nodes[operand].shape, Shape::Variable) && uses == 1 && !is_tested(operand)
    };
    let same_predicate =
        Variant(vec![node]).predicate(node, operation) == Variant::default().predicate(node, operation);
    let is_symmetric = same_predicate && !is_tested(node) && (left == right || is_free(left) && is_free(right));
    // Constants stand on the right in canonical IR.
    !is_symmetric && !is_constant(right)
}

/// The written order first.
pub(crate) fn variants(rule: &Rule) -> Vec<Variant> {
    let nodes: Vec<NodeId> =
        (0..=rule.root).rev().filter(|&node| needs_both_orders(rule, node)).take(MAX_COMMUTED).collect();
    let chosen =
        |bits: usize| nodes.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, &node)| node).collect();
    (0..1 << nodes.len()).map(|bits| Variant(chosen(bits))).collect()
}
