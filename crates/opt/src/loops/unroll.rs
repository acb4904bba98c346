//! Replaces a loop of one block that runs a few times, known now, by that many copies of the block. The counter then
//! folds away, and an array that it indexed can be promoted.

use super::entries;
use crate::duplicate::{Duplicator, cost_of_copy};
use crate::graph::Graph;
use lemmac_ir::{Attr, Block, Edge, Function, LoopId, MdKind, Module, Op, Value, evaluate_word};

const MAX_TRIPS: u32 = 32;
/// For all the copies together.
const MAX_COST: u32 = 128;
/// The step and the compare, which a copy does not need.
const COUNTER_COST: u32 = 2;

struct Plan {
    block: Block,
    entry: Edge,
    /// The successor that repeats the loop.
    back: usize,
    trips: u32,
}

pub fn unroll(duplicator: &mut Duplicator, module: &Module, function: &mut Function, graph: &mut Graph) -> bool {
    let attributes = &module.attributes(function.id).function;
    if attributes.has(Attr::OptSize) || attributes.has(Attr::MinSize) {
        return false;
    }
    let (_, loops) = graph.loops(function);
    let plan = |id: LoopId| {
        let (block, branch) = (loops[id].header, function.last(loops[id].header));
        let back = function.successors(block).iter().position(|edge| edge.block == block)?;
        if function.op(branch) != Op::CondBr
            || function.predecessors(block).len() != 2
            || is_forbidden(module, function, branch)
        {
            return None;
        }
        let entry = *entries(function, loops, id)?.first()?;
        let trips = count_trips(function, block, back)?;
        let cost = cost_of_copy(module, function, block)?.saturating_sub(COUNTER_COST);
        (trips * cost <= MAX_COST).then_some(Plan { block, entry, back, trips })
    };
    // Later loops first: the entry of one may be the exit of the one before, whose last copy then inherits it.
    let plans: Vec<Plan> = (0..loops.all().len()).map(LoopId::new).filter_map(plan).collect();
    if plans.is_empty() {
        return false;
    }
    duplicator.demote(module, function, plans.iter().map(|plan| plan.block));
    for Plan { block, mut entry, back, trips } in plans {
        for trip in 1..=trips {
            let taken = if trip == trips { 1 - back } else { back };
            entry = Edge { block: duplicator.copy(module, function, block, &[entry], Some(taken)), index: 0 };
        }
    }
    duplicator.finish(function, graph);
    true
}

fn is_forbidden(module: &Module, function: &Function, branch: Value) -> bool {
    let metadata = &module.metadata;
    let name_of = |&option| metadata.string(*metadata.operands(option).first()?);
    function.attachment(branch, MdKind::LOOP).is_some_and(|node| {
        metadata.operands(node).iter().filter_map(name_of).any(|name| name == b"llvm.loop.unroll.disable")
    })
}

/// Runs the counter, if the loop's test compares a constant with one that starts at and steps by constants.
fn count_trips(function: &Function, block: Block, back: usize) -> Option<u32> {
    let compare = function.operand(function.last(block), 0);
    if function.op(compare) != Op::ICmp {
        return None;
    }
    let (tested, bound) = (function.operand(compare, 0), function.as_u64(function.operand(compare, 1))?);
    let phi = if function.op(tested) == Op::Phi { tested } else { function.operands(tested).next()? };
    if function.op(phi) != Op::Phi || function[phi].block() != block {
        return None;
    }
    let around = function.successors(block)[back].index as usize;
    let (next, mut counter) = (function.operand(phi, around), function.as_u64(function.operand(phi, 1 - around))?);
    let is_step =
        matches!(function.op(next), Op::Add | Op::Sub | Op::Shl | Op::LShr) && function.operand(next, 0) == phi;
    if !is_step || (tested != phi && tested != next) {
        return None;
    }
    let (step, width) = (function.as_u64(function.operand(next, 1))?, function.ty(phi).width());
    for trip in 1..=MAX_TRIPS {
        let stepped = evaluate_word(&function[next], width, counter, step).ok()??;
        let holds =
            evaluate_word(&function[compare], width, if tested == phi { counter } else { stepped }, bound).ok()??;
        if usize::from(holds == 0) != back {
            return Some(trip);
        }
        counter = stepped;
    }
    None
}
