//! Sends edges past a block that only branches: an empty one, or one that tests a phi where the edge brings a constant.

use crate::interval::Interval;
use crate::queries::{successor_for, taken_successor};
use lemmac_ir::{Block, Edge, Function, Op, Value};
use smallvec::SmallVec;

/// Looking for an earlier edge between two blocks scans the shorter of their lists, if it is no longer than this.
const MAX_EDGES_SCANNED: usize = 512;

pub fn bypass(function: &mut Function, block: Block) -> bool {
    let terminator = function.last(block);
    let before = function.previous(terminator);
    let is_bare = before.is_none() || function.op(before) == Op::Phi;
    let is_own_phi = |value: Value| function.op(value) == Op::Phi && function[value].block() == block;
    // The phi that decides, and the values of it that lead to successor 0 if a compare stands between.
    let (phi, accepted) = match function.op(terminator) {
        Op::Br if is_bare && is_worth_skipping(function, block) => (Value::NONE, None),
        Op::CondBr | Op::Switch if is_bare && is_own_phi(function.operand(terminator, 0)) => {
            (function.operand(terminator, 0), None)
        }
        Op::CondBr if function.has_phis(block) && before == function.operand(terminator, 0) => {
            match Interval::of_compare(function, before) {
                Some((phi, accepted))
                    if is_own_phi(phi) && function[before].uses() == 1 && is_own_phi(function.previous(before)) =>
                {
                    (phi, Some(accepted))
                }
                _ => return false,
            }
        }
        _ => return false,
    };
    if !phis_stay_inside(function, block, phi.is_some().into()) {
        return false;
    }
    let mut changed = false;
    for index in (0..function.predecessors(block).len()).rev() {
        let successor = match (phi, accepted) {
            (Value::NONE, _) => Some(0),
            (_, None) => taken_successor(function, terminator, function.operand(phi, index)),
            (_, Some(accepted)) => Interval::of_constant(function, function.operand(phi, index))
                .map(|constant| successor_for(function, terminator, accepted.contains(constant).into())),
        };
        if let Some(successor) = successor {
            changed |= redirect(function, block, index, function.successors(block)[successor]);
        }
    }

    changed
}

/// Several edges that bring the same values to phis share their copies best in a block of their own.
fn is_worth_skipping(function: &Function, block: Block) -> bool {
    function.predecessors(block).len() == 1
        || function.has_phis(block)
        || !function.has_phis(function.successors(block)[0].block)
}

/// Whether a block's phis are used only by its test and along its own edges.
fn phis_stay_inside(function: &Function, block: Block, test_uses: u32) -> bool {
    if !function.has_phis(block) {
        return true;
    }
    let along = |edge: &Edge| {
        let operands = function.phis(edge.block).map(|phi| function.operand(phi, edge.index as usize));
        operands.filter(|&operand| function[operand].block() == block).count() as u32
    };
    let uses: u32 = function.phis(block).map(|phi| function[phi].uses()).sum();
    uses == test_uses + function.successors(block).iter().map(along).sum::<u32>()
}

/// Makes the edge from predecessor `index` of `block` lead where `onward` does, if the phis there allow it.
fn redirect(function: &mut Function, block: Block, index: usize, onward: Edge) -> bool {
    let (incoming, to) = (function.predecessors(block)[index], onward.block);
    if to == block || function.op(function.last(incoming.block)) == Op::IndirectBr {
        return false;
    }
    let translated = function.phis(to).map(|phi| match function.operand(phi, onward.index as usize) {
        operand if function[operand].block() == block => function.operand(operand, index),
        operand => operand,
    });
    let operands: SmallVec<[Value; 8]> = translated.collect();
    if !operands.is_empty() {
        let (out, into) = (function.successors(incoming.block), function.predecessors(to));
        let earlier = match out.len().min(into.len()) {
            shorter if shorter > MAX_EDGES_SCANNED => return false,
            shorter if shorter == out.len() => out.iter().find(|edge| edge.block == to).map(|edge| edge.index as usize),
            _ => into.iter().position(|edge| edge.block == incoming.block),
        };
        let differs = |at| !function.phis(to).map(|phi| function.operand(phi, at)).eq(operands.iter().copied());
        if earlier.is_some_and(differs) {
            return false;
        }
    }
    function.redirect_edge(incoming.block, incoming.index as usize, to, &operands);
    true
}
