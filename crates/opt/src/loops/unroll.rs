//! Replaces an innermost loop that runs a few times, known now, by that many copies of its blocks. The counter then
//! folds away, and an array that it indexed can be promoted. On a GPU, a loop that runs more often is
//! unrolled by a divisor of its count, so that it needs no remainder.

use super::entries;
use crate::duplicate::{Duplicator, cost_of_long_copy, drop_scopes};
use crate::graph::Graph;
use crate::queries::size_of;
use lemmac_ir::{Block, Edge, Function, LoopId, MdKind, Module, Op, Value, evaluate_word};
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
const GPU: Limits = Limits { trips: 4096, instructions: 2048, full_cost: 640, partial_cost: 160 };
const MAX_BLOCKS: usize = 16;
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
    if module.is_kept_small(function.id) {
        return false;
    }
    let is_gpu = module.triple.starts_with("amdgcn");
    let changed = unroll_blocks(duplicator, module, function, graph, if is_gpu { &GPU } else { &CPU });
    // A loop whose inner ones are gone now has several blocks.
    (!is_gpu && unroll_branching(duplicator, module, function, graph)) | changed
}

/// Unrolls fully the loops of several blocks that have their counter's test at their end.
fn unroll_branching(duplicator: &mut Duplicator, module: &Module, function: &mut Function, graph: &mut Graph) -> bool {
    let (dominators, loops) = graph.loops(function);
    let mut members = vec![Vec::new(); loops.all().len()];
    for &block in dominators.reverse_postorder().iter().filter(|&&block| loops.innermost(block).is_some()) {
        members[loops.innermost(block).index()].push(block);
    }
    loops.all().iter().filter(|inner| inner.parent.is_some()).for_each(|inner| members[inner.parent.index()].clear());
    let plan = |(id, blocks): (usize, Vec<Block>)| {
        let (&header, &latch, id) = (blocks.first()?, blocks.last()?, LoopId::new(id));
        let back = function.successors(latch).iter().position(|edge| edge.block == header)?;
        if !(2..=MAX_BLOCKS).contains(&blocks.len())
            || function.op(function.last(latch)) != Op::CondBr
            || function.predecessors(header).len() != 2
            || loops.contains(id, function.successors(latch)[1 - back].block)
            || is_forbidden(module, function, function.last(latch))
        {
            return None;
        }
        let trips = count_trips(function, latch, back, CPU.trips)?;
        let cost = |&block: &Block| {
            // An edge backwards would be a cycle that is no natural loop.
            let is_forwards = |edge: &Edge| dominators.position(edge.block) < dominators.position(block);
            (block == header || function.predecessors(block).iter().all(is_forwards)).then_some(())?;
            Some(
                cost_of_long_copy(module, function, block, CPU.instructions)? + size_of(function, function.last(block)),
            )
        };
        let cost = blocks.iter().map(cost).sum::<Option<u32>>()?.saturating_sub(COUNTER_COST + 1);
        let entry = *entries(function, loops, id)?.first()?;
        (trips * cost <= CPU.full_cost).then_some((blocks, entry, back, trips))
    };
    let mut plans: Vec<_> = members.into_iter().enumerate().filter_map(plan).collect();
    if plans.is_empty() {
        return false;
    }
    // Later loops first, as for those of one block.
    plans.sort_by_key(|plan| std::cmp::Reverse(dominators.position(plan.0[0])));
    duplicator.demote(module, function, plans.iter().flat_map(|plan| plan.0.iter().copied()));
    for (blocks, mut entry, back, trips) in plans {
        for trip in 1..=trips {
            let first_copy = duplicator.copy(module, function, blocks[0], &[entry], None);
            for (position, &block) in blocks.iter().enumerate().skip(1) {
                let sources: Vec<Edge> =
                    function.predecessors(block).iter().copied().filter(|edge| edge.block >= first_copy).collect();
                let taken = (position + 1 == blocks.len()).then_some(if trip == trips { 1 - back } else { back });
                entry = Edge { block: duplicator.copy(module, function, block, &sources, taken), index: 0 };
            }
        }
    }
    duplicator.finish(function, graph);
    true
}

fn unroll_blocks(
    duplicator: &mut Duplicator,
    module: &Module,
    function: &mut Function,
    graph: &mut Graph,
    limits: &Limits,
) -> bool {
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

pub(super) fn is_forbidden(module: &Module, function: &Function, branch: Value) -> bool {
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
    if function.op(phi) != Op::Phi || function[phi].block() != function.successors(block)[back].block {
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
