//! Unrolls a short loop over arrays whose count is known only when it starts, and strength-reduces its addresses.
//!
//! A new loop goes before the old one and does several iterations at once. Each group of addresses that are a constant
//! apart gets one pointer there, so that every access has a constant offset, and a single counter runs down to zero.
//! The old loop still does the last iterations, at least one, so nothing after it changes.

use super::entries;
use super::strides::{Counter, Reading, Stream};
use super::unroll::is_forbidden;
use crate::duplicate::drop_scopes;
use crate::graph::Graph;
use crate::queries::size_of;
use lemmac_ir::{Block, Builder, Edge, Function, Inst, IntPredicate, LoopId, Loops, Module, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const MAX_INSTRUCTIONS: usize = 64;
const MAX_POINTERS: usize = 6;
/// Keeps the offsets within an access's reach, and the arithmetic on steps far from overflow.
const MAX_STEP: u64 = 256;

/// The loop goes on while `predicate` holds between the counter, or its next value, and the bound.
struct Test {
    counter: Counter,
    reads_next: bool,
    predicate: IntPredicate,
    bound: Value,
}

struct Plan {
    block: Block,
    entry: Edge,
    around: usize,
    counters: SmallVec<[Counter; 4]>,
    test: Test,
    /// Each address that moves steadily, and the position of the first one that it runs beside.
    addresses: Vec<(Value, Stream, usize)>,
    copies: i64,
}

pub fn unroll_streams(module: &Module, function: &mut Function, graph: &mut Graph) -> bool {
    let layout = module.types.layout();
    if module.is_kept_small(function.id) || module.triple.starts_with("amdgcn") || layout.pointer(0).bits != 64 {
        return false;
    }
    let (_, loops) = graph.loops(function);
    let plans: Vec<Plan> =
        (0..loops.all().len()).filter_map(|id| plan(module, function, loops, LoopId::new(id))).collect();
    if plans.is_empty() {
        return false;
    }
    plans.iter().for_each(|plan| add_fast_loop(function, plan));
    graph.invalidate();
    true
}

fn plan(module: &Module, function: &Function, loops: &Loops, id: LoopId) -> Option<Plan> {
    let (block, branch) = (loops[id].header, function.last(loops[id].header));
    let back = function.successors(block).iter().position(|edge| edge.block == block)?;
    if function.op(branch) != Op::CondBr
        || function.predecessors(block).len() != 2
        || is_forbidden(module, function, branch)
    {
        return None;
    }
    let (entry, around) = (*entries(function, loops, id)?.first()?, function.successors(block)[back].index as usize);
    let mut counters: SmallVec<[Counter; 4]> =
        function.phis(block).filter_map(|phi| Counter::of(function, phi, around)).collect();
    let test = find_test(function, block, back, &mut counters)?;
    let (mut addresses, mut pointers, mut work): (Vec<(Value, Stream, usize)>, _, _) = (Vec::new(), 0, 0);
    for (position, value) in function.instructions(block).take_while(|&value| value != branch).enumerate() {
        let inst = &function[value];
        let is_access = matches!(inst.op, Op::Load | Op::Store) && inst.access().is_plain();
        if position == MAX_INSTRUCTIONS
            || inst.ty.is_vector()
            || !(is_access || inst.op == Op::Phi || inst.op.is_pure())
        {
            return None;
        }
        let is_overhead =
            matches!(inst.op, Op::PtrAdd | Op::SExt | Op::ZExt) || counters.iter().any(|it| it.next == value);
        work += if is_overhead { 0 } else { size_of(function, value) };
        if is_access {
            let address = function.operand(value, (inst.op == Op::Store).into());
            let is_steady = |stream: &Stream| (1..=MAX_STEP).contains(&stream.stride.unsigned_abs());
            if function.ty(address) != Type::PTR {
                return None;
            } else if let Some(stream) = Stream::of(function, block, &counters, address).filter(is_steady)
                && addresses.iter().all(|known| known.0 != address)
            {
                let leader = addresses.iter().position(|known| known.1.runs_beside(&stream)).unwrap_or(addresses.len());
                pointers += usize::from(leader == addresses.len());
                addresses.push((address, stream, leader));
            }
        }
    }
    // The longer the body, the less there is to save, and the more each copy adds.
    let copies = match work {
        ..=8 => 4,
        9..=24 => 2,
        _ => return None,
    };
    let known_distance =
        function.as_i64(test.bound).zip(function.as_i64(test.counter.start)).map(|it| it.0.abs_diff(it.1));
    let is_short = known_distance.is_some_and(|distance| distance / test.counter.step.unsigned_abs() < 16);
    ((1..=MAX_POINTERS).contains(&pointers) && !is_short).then_some(Plan {
        block,
        entry,
        around,
        counters,
        test,
        addresses,
        copies,
    })
}

fn find_test(function: &Function, block: Block, back: usize, counters: &mut [Counter]) -> Option<Test> {
    use IntPredicate::*;
    let compare = function.operand(function.last(block), 0);
    if function.op(compare) != Op::ICmp {
        return None;
    }
    let side = (0..2).find(|&side| function[function.operand(compare, 1 - side)].block() != block)?;
    let (tested, bound) = (function.operand(compare, side), function.operand(compare, 1 - side));
    let predicate = function[compare].int_predicate();
    let predicate = if side == 0 { predicate } else { predicate.swapped() };
    let predicate = if back == 0 { predicate } else { predicate.inverse() };
    let counter = counters.iter_mut().find(|counter| counter.phi == tested || counter.next == tested)?;
    let approaches = match predicate {
        Ult | Ule | Slt | Sle => counter.step > 0,
        Ugt | Uge | Sgt | Sge => counter.step < 0,
        _ => predicate == Ne,
    };
    let (ty, size) = (function.ty(tested), counter.step.unsigned_abs());
    if !approaches
        || !size.is_power_of_two()
        || size > MAX_STEP
        || !(ty == Type::PTR || ty.is_int() && ty.width() >= 32)
    {
        return None;
    }
    // In the new loop the counter lies between its start and the bound, provided that its first step does not wrap.
    let is_near_zero = function.as_u64(counter.start).is_some_and(|start| start <= MAX_STEP) && counter.step > 0;
    if predicate != Ne && (counter.phi == tested || is_near_zero) {
        counter.bounded_as = if predicate.is_signed() { Reading::Signed } else { Reading::Unsigned };
    }
    Some(Test { counter: *counter, reads_next: counter.next == tested, predicate, bound })
}

/// An integer or a pointer, plus a number of 64 bits.
fn advance(builder: &mut Builder, value: Value, distance: Value) -> Value {
    let ty = builder.ty(value);
    if ty.is_ptr() {
        return builder.build(Inst::new(Op::PtrAdd, ty).with_extra(1), &[value, distance]);
    }
    let distance = builder.resize(Op::SExt, distance, ty);
    builder.binary(Op::Add, value, distance)
}

fn advance_by(builder: &mut Builder, value: Value, distance: i64) -> Value {
    let distance = builder.signed_int(Type::I64, distance);
    advance(builder, value, distance)
}

/// Builds whether the new loop can run, and how far the tested value is from its bound.
fn build_guard(builder: &mut Builder, plan: &Plan, start: Value, bound: Value) -> (Value, Value) {
    let Test { counter, reads_next, predicate, .. } = plan.test;
    let first = if reads_next { advance_by(builder, start, counter.step) } else { start };
    let is_pointer = builder.ty(first).is_ptr();
    let ends = if counter.step > 0 { [bound, first] } else { [first, bound] };
    let [far, near] = ends.map(|end| if is_pointer { builder.cast(Op::PtrToInt, end, Type::I64) } else { end });
    let distance = builder.binary(Op::Sub, far, near);
    let ty = builder.ty(distance);
    let least = builder.signed_int(ty, plan.copies * counter.step.abs());
    let is_far = builder.icmp(IntPredicate::Uge, distance, least);
    if predicate == IntPredicate::Ne {
        return (is_far, distance);
    }
    let is_before = builder.icmp(predicate, first, bound);
    (builder.binary(Op::And, is_before, is_far), distance)
}

fn add_fast_loop(function: &mut Function, plan: &Plan) {
    let &Plan { block, entry, around, copies, .. } = plan;
    let (phis, mut body): (Vec<Value>, Vec<Value>) =
        function.instructions(block).partition(|&it| function.op(it) == Op::Phi);
    let loc = function[body.pop().expect("a block has a terminator")].loc;
    let starts: Vec<Value> = phis.iter().map(|&phi| function.operand(phi, 1 - around)).collect();
    let guard = function.split_edge(entry.block, entry.index as usize);
    let [before, fast, after] = [(); 3].map(|()| function.add_block());

    let jump = function.last(guard);
    let (is_long, distance) = build_guard(&mut function.before(jump), plan, plan.test.counter.start, plan.test.bound);
    function.rewrite(jump, Inst::new(Op::CondBr, Type::VOID), &[is_long]);
    function.add_edge(guard, before);
    function.swap_successors(guard);

    // The pointers start at the addresses of the first iteration, of whose copy the rest is then removed.
    let mut current: FxHashMap<Value, Value> = phis.iter().copied().zip(starts.iter().copied()).collect();
    let translate = |current: &FxHashMap<Value, Value>, value: Value| current.get(&value).copied().unwrap_or(value);
    let copy = |function: &mut Function, current: &mut FxHashMap<Value, Value>, value: Value, into: Block| {
        let operands: SmallVec<[Value; 4]> = function.operands(value).map(|it| translate(current, it)).collect();
        let twin = function.duplicate_instruction(value, &operands);
        function.place_at_end(twin, into);
        drop_scopes(function, twin);
        current.insert(value, twin);
    };
    for &value in &body {
        let is_known = |operand: Value| function[operand].block() != block || current.contains_key(&operand);
        if function.op(value).is_pure() && !function.op(value).may_trap() && function.operands(value).all(is_known) {
            copy(function, &mut current, value, before);
        }
    }
    let mut builder = function.at_end(before, loc);
    let distance = builder.resize(Op::ZExt, distance, Type::I64);
    let rounds = builder.binary_with(Op::LShr, distance, (copies * plan.test.counter.step.abs()).ilog2().into());
    builder.jump(fast);

    let remaining = function.add_phi(fast, Type::I64, &[rounds]);
    let is_leader = |&(position, address): &(usize, &(Value, Stream, usize))| address.2 == position;
    let mut pointers = vec![Value::NONE; plan.addresses.len()];
    for (position, address) in plan.addresses.iter().enumerate().filter(is_leader) {
        pointers[position] = function.add_phi(fast, Type::PTR, &[translate(&current, address.0)]);
    }
    let carried: Vec<Value> =
        starts.iter().map(|&start| function.add_phi(fast, function.ty(start), &[start])).collect();
    let mut values = carried.clone();
    for trip in 0..copies {
        current = phis.iter().copied().zip(values).collect();
        let place = |function: &mut Function, (_, stream, leader): &(Value, Stream, usize)| {
            let apart = stream.offset.wrapping_sub(plan.addresses[*leader].1.offset);
            advance_by(&mut function.at_end(fast, loc), pointers[*leader], apart.wrapping_add(trip * stream.stride))
        };
        for &value in &body {
            copy(function, &mut current, value, fast);
            let (twin, position) = (current[&value], usize::from(function.op(value) == Op::Store));
            if matches!(function.op(value), Op::Load | Op::Store)
                && let Some(address) = plan.addresses.iter().find(|it| it.0 == function.operand(value, position))
            {
                // The old address may yet be wanted, as the next value of a phi.
                let (old, new) = (function.operand(twin, position), place(function, address));
                function.unlink(new);
                function.place_before(new, twin);
                function.retain(old);
                function.set_operand(twin, position, new);
                function.release_without_removing(old);
            }
        }
        values = phis.iter().map(|&phi| translate(&current, function.operand(phi, around))).collect();
    }
    let mut builder = function.at_end(fast, loc);
    let mut steps: Vec<(Value, Value)> = carried.iter().copied().zip(values.iter().copied()).collect();
    for (position, address) in plan.addresses.iter().enumerate().filter(is_leader) {
        steps.push((pointers[position], advance_by(&mut builder, pointers[position], copies * address.1.stride)));
    }
    let (fewer, zero) = (builder.binary_with(Op::Add, remaining, -1), builder.zero(Type::I64));
    let goes_on = builder.icmp(IntPredicate::Ne, fewer, zero);
    builder.branch(goes_on, fast, after);
    steps.into_iter().chain([(remaining, fewer)]).for_each(|(phi, next)| function.push_phi_operand(phi, next));

    // Working out where the counters end lets them die in the new loop.
    let mut builder = function.at_end(after, loc);
    for (phi, value) in phis.iter().zip(&mut values) {
        if let Some(counter) = plan.counters.iter().find(|counter| counter.phi == *phi) {
            let travelled = builder.binary_with(Op::Mul, rounds, copies.wrapping_mul(counter.step));
            *value = advance(&mut builder, counter.start, travelled);
        }
    }
    builder.jump(block);
    phis.into_iter().zip(values).for_each(|(phi, value)| function.push_phi_operand(phi, value));
}
