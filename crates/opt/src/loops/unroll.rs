//! Replaces a loop of one block that runs a few times, known now, by that many copies of the block. The counter then
//! folds away, and an array that it indexed can be promoted. On a GPU, a loop that runs more often is
//! unrolled by a divisor of its count, so that it needs no remainder.

use super::entries;
use crate::duplicate::{Duplicator, cost_of_long_copy, drop_scopes};
use crate::graph::Graph;
use lemmac_ir::{Attr, Block, Edge, Function, LoopId, MdKind, Module, Op, Value, evaluate_word};
use rustc_hash::FxHashMap;

struct Limits {
    /// How far the counter is run.
    trips: u32,
    instructions: usize,
    /// For all the copies together, when they replace the loop and when they stay in one.
    full_cost: u32,
    partial_cost: u32,
}

const CPU: Limits = Limits { trips: 32, instructions: 64, full_cost: 128, partial_cost: 0 };
/// Constant offsets are free there, neighbouring loads merge, and an array that is not promoted is very slow.
const GPU: Limits = Limits { trips: 4096, instructions: 2048, full_cost: 640, partial_cost: 256 };
const MAX_FACTOR: u32 = 32;
/// The step and the compare, which a copy does not need.
const COUNTER_COST: u32 = 2;

struct Plan {
    block: Block,
    entry: Edge,
    /// The successor that repeats the loop.
    back: usize,
    trips: u32,
    copies: u32,
}

pub fn unroll(duplicator: &mut Duplicator, module: &Module, function: &mut Function, graph: &mut Graph) -> bool {
    let attributes = &module.attributes(function.id).function;
    if attributes.has(Attr::OptSize) || attributes.has(Attr::MinSize) {
        return false;
    }
    let limits = if module.triple.starts_with("amdgcn") { &GPU } else { &CPU };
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
        let trips = count_trips(function, block, back, limits.trips)?;
        let cost = cost_of_long_copy(module, function, block, limits.instructions)?.saturating_sub(COUNTER_COST).max(1);
        let fits = |&copies: &u32| trips % copies == 0 && copies * cost <= limits.partial_cost;
        let copies = if trips * cost <= limits.full_cost { trips } else { (2..=MAX_FACTOR).rev().find(fits)? };
        Some(Plan { block, entry, back, trips, copies })
    };
    // Later loops first: the entry of one may be the exit of the one before, whose last copy then inherits it.
    let plans: Vec<Plan> = (0..loops.all().len()).map(LoopId::new).filter_map(plan).collect();
    if plans.is_empty() {
        return false;
    }
    let (partial, plans): (Vec<Plan>, Vec<Plan>) = plans.into_iter().partition(|plan| plan.copies < plan.trips);
    for plan in &partial {
        mark_exact_steps(function, plan);
        repeat_body(function, plan);
    }
    duplicator.demote(module, function, plans.iter().map(|plan| plan.block));
    for Plan { block, mut entry, back, trips, .. } in plans {
        for trip in 1..=trips {
            let taken = if trip == trips { 1 - back } else { back };
            entry = Edge { block: duplicator.copy(module, function, block, &[entry], Some(taken)), index: 0 };
        }
    }
    duplicator.finish(function, graph);
    true
}

/// A counter whose last value is known to fit never overflows, which lets its copies become constant offsets.
fn mark_exact_steps(function: &mut Function, &Plan { block, back, trips, .. }: &Plan) {
    let around = function.successors(block)[back].index as usize;
    for phi in function.phis(block).collect::<Vec<_>>() {
        let (start, next) = (function.operand(phi, 1 - around), function.operand(phi, around));
        if function.op(next) == Op::Add
            && function.operand(next, 0) == phi
            && let (Some(start), Some(step)) = (function.as_i64(start), function.as_i64(function.operand(next, 1)))
            && matches!(
                (i128::from(start) + i128::from(step) * i128::from(trips)) >> (function.ty(phi).width() - 1),
                0 | -1
            )
        {
            function[next].flags = function[next].flags | lemmac_ir::Flags::NSW;
        }
    }
}

/// Puts copies of the body before it in its own block. Only the original keeps the test.
fn repeat_body(function: &mut Function, &Plan { block, back, copies, .. }: &Plan) {
    let (phis, mut body): (Vec<Value>, Vec<Value>) =
        function.instructions(block).partition(|&value| function.op(value) == Op::Phi);
    let (start, around) = (body[0], function.successors(block)[back].index as usize);
    body.pop();
    let mut current: FxHashMap<Value, Value> =
        phis.iter().map(|&phi| (phi, function.add_phi(block, function.ty(phi), &function.operand_list(phi)))).collect();
    for _ in 1..copies {
        let translate = |current: &FxHashMap<Value, Value>, value: Value| current.get(&value).copied().unwrap_or(value);
        for &value in &body {
            let operands: Vec<Value> = function.operands(value).map(|operand| translate(&current, operand)).collect();
            let twin = function.duplicate_instruction(value, &operands);
            function.place_before(twin, start);
            drop_scopes(function, twin);
            current.insert(value, twin);
        }
        current = phis.iter().map(|&phi| (phi, translate(&current, function.operand(phi, around)))).collect();
    }
    // Replacing one phi must not remove what another is about to become.
    let replacements: Vec<Value> = phis.iter().map(|phi| function.retain(current[phi])).collect();
    phis.iter().zip(&replacements).for_each(|(&phi, &replacement)| function.replace(phi, replacement));
    replacements.into_iter().for_each(|replacement| function.release(replacement));
}

fn is_forbidden(module: &Module, function: &Function, branch: Value) -> bool {
    let metadata = &module.metadata;
    let name_of = |&option| metadata.string(*metadata.operands(option).first()?);
    function.attachment(branch, MdKind::LOOP).is_some_and(|node| {
        metadata.operands(node).iter().filter_map(name_of).any(|name| name == b"llvm.loop.unroll.disable")
    })
}

/// Runs the counter, if the loop's test compares a constant with one that starts at and steps by constants.
fn count_trips(function: &Function, block: Block, back: usize, limit: u32) -> Option<u32> {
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
    for trip in 1..=limit {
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
