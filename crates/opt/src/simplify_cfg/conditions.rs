//! Removes a conditional branch by computing instead: two tests of one value become a range check, and a small
//! diamond or triangle becomes selects.

use crate::interval::Interval;
use crate::queries::{is_speculatable, size_of};
use lemmac_ir::{Block, Edge, Function, Inst, IntPredicate, MdKind, Op, Type, Value};
use smallvec::SmallVec;

/// The most that the selects and the instructions of both sides may cost together.
const MAX_SELECT_COST: u32 = 2;
/// Free instructions count towards this.
const MAX_SIDE_LENGTH: usize = 6;

/// `if (x < 3) goto out; if (x > 9) goto out;` tests `x - 3` once.
pub fn merge_range_checks(function: &mut Function, block: Block) -> bool {
    let branch = function.last(block);
    let condition = function.operand(branch, 0);
    // Both compares use the value, directly or through an addition.
    if function.op(condition) != Op::ICmp
        || (function[function.operand(condition, 0)].uses() == 1
            && function.op(function.operand(condition, 0)) != Op::Add)
    {
        return false;
    }
    let Some((tested, first)) = interval_tested(function, condition) else { return false };
    for inner in 0..2 {
        let (second_block, exit) = (function.successors(block)[inner].block, function.successors(block)[1 - inner]);
        let second_branch = function.last(second_block);
        if function.op(second_branch) != Op::CondBr
            || function.predecessors(second_block).len() != 1
            || second_block == block
        {
            continue;
        }
        let compare = function.operand(second_branch, 0);
        let Some((_, second)) = interval_tested(function, compare).filter(|found| found.0 == tested) else { continue };
        let is_part_of_test = |value: Value| {
            value == second_branch
                || (function[value].uses() == 1 && (value == compare || value == function.operand(compare, 0)))
        };
        let Some(shared) = function.successors(second_block).iter().position(|edge| edge.block == exit.block) else {
            continue;
        };
        let second_exit = function.successors(second_block)[shared];
        let agrees =
            |phi| function.operand(phi, exit.index as usize) == function.operand(phi, second_exit.index as usize);
        if function.has_phis(second_block)
            || !function.instructions(second_block).all(is_part_of_test)
            || !function.phis(exit.block).all(agrees)
        {
            continue;
        }
        let Some(leaving) = first.complement_unless(inner == 1).union(second.complement_unless(shared == 0)) else {
            continue;
        };
        // The shorter of the two runs is the one whose bounds fit an instruction.
        let tests_leaving = leaving.span <= leaving.complement().span;
        let run = leaving.complement_unless(tests_leaving);
        let mut builder = function.before(branch);
        let ty = builder.ty(tested);
        let (shift, count) = (builder.int(ty, run.low.wrapping_neg()), builder.int(ty, run.span + 1));
        let rank = if run.low == 0 { tested } else { builder.binary(Op::Add, tested, shift) };
        let is_in_run = builder.icmp(IntPredicate::Ult, rank, count);
        function.rewrite(branch, Inst::new(Op::CondBr, Type::VOID), &[is_in_run]);
        function.clear_attachments(branch);
        if tests_leaving == (inner == 0) {
            function.swap_successors(block);
        }
        function.fold_branch(second_block, 1 - shared);
        return true;
    }
    false
}

/// Sees through the addition that an earlier merge left.
fn interval_tested(function: &Function, compare: Value) -> Option<(Value, Interval)> {
    let (tested, accepted) = Interval::of_compare(function, compare).filter(|found| function.ty(found.0).is_int())?;
    if function.op(tested) == Op::Add
        && let Some(shift) = function.as_u64(function.operand(tested, 1))
    {
        return Some((function.operand(tested, 0), accepted.lowered_by(shift)));
    }
    Some((tested, accepted))
}

/// Where both sides return a number and do little else, returns a select.
pub fn return_a_select(function: &mut Function, block: Block) -> bool {
    let (branch, sides) = (function.last(block), [0, 1].map(|index| function.successors(block)[index].block));
    let returns = sides.map(|side| function.last(side));
    let cost = |(side, ret): (Block, Value)| {
        let is_candidate = function.op(ret) == Op::Ret
            && function.predecessors(side).len() == 1
            && function.operands(ret).any(|result| function.ty(result).is_scalar_int());
        is_candidate.then_some(())?;
        let body = function.instructions(side).take_while(|&value| value != ret);
        body.enumerate().try_fold(0, |cost, (position, value)| {
            let can_move =
                position < MAX_SIDE_LENGTH && is_speculatable(function, value) && !is_slow(function.op(value));
            can_move.then(|| cost + size_of(function, value))
        })
    };
    let cost: Option<u32> = sides.into_iter().zip(returns).map(cost).sum();
    if cost.is_none_or(|cost| cost >= MAX_SELECT_COST) || is_predictable(function, block) {
        return false;
    }
    for (side, ret) in sides.into_iter().zip(returns) {
        while function.first(side) != ret {
            let value = function.first(side);
            function.unlink(value);
            function.place_before(value, branch);
        }
    }
    let ([if_true, if_false], condition) = (returns.map(|ret| function.operand(ret, 0)), function.operand(branch, 0));
    let chosen = function.before(branch).select(condition, if_true, if_false);
    function.set_operand(returns[0], 0, chosen);
    function.fold_branch(block, 0);
    function.remove_block(sides[1]);
    true
}

fn is_predictable(function: &Function, block: Block) -> bool {
    function.likely_successor(block).is_some() || function.attachment(function.last(block), MdKind::PROF).is_some()
}

pub fn convert_to_selects(function: &mut Function, block: Block) -> bool {
    let branch = function.last(block);
    let direct = [0, 1].map(|index| function.successors(block)[index]);
    let beyond = direct.map(|edge| exit_of_side(function, edge.block));
    // For each outcome, the edge by which it reaches the join.
    let arrivals = match beyond {
        [Some(left), Some(right)] if left.block == right.block => [left, right],
        [Some(left), _] if left.block == direct[1].block => [left, direct[1]],
        [_, Some(right)] if right.block == direct[0].block => [direct[0], right],
        _ => return false,
    };
    let join = arrivals[0].block;
    if is_predictable(function, block) || direct.iter().any(|edge| edge.block == block) {
        return false;
    }
    let sides = direct.iter().map(|edge| edge.block).filter(|&side| side != join);
    let mut speculated: SmallVec<[Value; 2 * MAX_SIDE_LENGTH]> = SmallVec::new();
    for side in sides {
        for (position, value) in
            function.instructions(side).take_while(|&value| value != function.last(side)).enumerate()
        {
            if position == MAX_SIDE_LENGTH || !is_speculatable(function, value) || is_slow(function.op(value)) {
                return false;
            }
            speculated.push(value);
        }
    }
    let choices = |function: &Function, phi| arrivals.map(|edge| function.operand(phi, edge.index as usize));
    let differing = function.phis(join).filter(|&phi| matches!(choices(function, phi), [left, right] if left != right));
    let phis: SmallVec<[Value; 4]> = differing.take(MAX_SELECT_COST as usize + 1).collect();
    let cost_of = |&value: &Value| size_of(function, value).max((function.op(value) == Op::PtrAdd).into());
    if speculated.iter().map(cost_of).sum::<u32>() + phis.len() as u32 > MAX_SELECT_COST
        || phis.iter().any(|&phi| function.ty(phi).is_aggregate() || function.ty(phi) == Type::TOKEN)
    {
        return false;
    }
    for value in speculated {
        function.unlink(value);
        function.place_before(value, branch);
    }
    let condition = function.operand(branch, 0);
    for &phi in &phis {
        let [if_true, if_false] = choices(function, phi);
        let select =
            function.insert_before(branch, Inst::new(Op::Select, function.ty(phi)), &[condition, if_true, if_false]);
        arrivals.iter().for_each(|edge| function.set_operand(phi, edge.index as usize, select));
    }
    let operands: SmallVec<[Value; 8]> = function.phis(join).map(|phi| choices(function, phi)[0]).collect();
    function.redirect_edge(block, 0, join, &operands);
    function.fold_branch(block, 0);
    direct.iter().filter(|edge| edge.block != join).for_each(|edge| function.remove_block(edge.block));
    true
}

/// The one edge out of a block that has one edge in.
fn exit_of_side(function: &Function, side: Block) -> Option<Edge> {
    (function.predecessors(side).len() == 1 && function.op(function.last(side)) == Op::Br)
        .then(|| function.successors(side)[0])
}

fn is_slow(op: Op) -> bool {
    op.may_trap() || matches!(op, Op::FDiv | Op::FRem | Op::Sqrt)
}
