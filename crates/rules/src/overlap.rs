//! Checks that each `keep` rule can match where the rule that it vetoes does.

use crate::compile::variants;
use crate::{NodeId, Rule, RuleError, Shape};

/// Fails on a `keep` among `rules` that names no rule of `vetoed`, or whose pattern never overlaps that rule's.
pub fn check_vetoes(rules: &[Rule], vetoed: &[Rule]) -> Result<(), RuleError> {
    for keep in rules {
        let Some(against) = &keep.against else { continue };
        let mut targets = vetoed.iter().filter(|rule| rule.name == *against).peekable();
        let message = if targets.peek().is_none() {
            format!("there is no rule '{against}' to veto")
        } else if !targets.any(|target| overlap(keep, target)) {
            format!("this pattern never matches where '{against}' does; show all of it, from the outermost operation")
        } else {
            continue;
        };
        return Err(RuleError { place: keep.place.clone(), message });
    }
    Ok(())
}

fn overlap(keep: &Rule, target: &Rule) -> bool {
    let mut pending: Vec<(NodeId, NodeId)> = Vec::new();
    variants(target).iter().any(|variant| {
        pending.clear();
        pending.push((keep.root, target.root));
        while let Some((left, right)) = pending.pop() {
            match (&keep.nodes[left].shape, &target.nodes[right].shape) {
                (Shape::Variable, _) | (_, Shape::Variable) => {}
                (Shape::Operation(kept), Shape::Operation(other)) if kept.op == other.op => {
                    pending.extend(kept.operands.iter().copied().zip(variant.operands(right, other)));
                }
                (Shape::Literal(kept), Shape::Literal(other)) if kept != other => return false,
                (Shape::Constant | Shape::Literal(_), Shape::Constant | Shape::Literal(_)) => {}
                _ => return false,
            }
        }
        true
    })
}
