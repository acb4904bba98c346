//! `for (; i < n && i < 258; i++)` tests its counter once, against the smaller bound, which hoisting then takes out.

use lemmac_ir::{Block, Edge, Function, Inst, IntPredicate, LoopId, Loops, Op, Value};

/// A block stays in the loop while `predicate` holds between a value and a bound that the loop does not change.
struct Test {
    tested: Value,
    predicate: IntPredicate,
    bound: Value,
    inward: usize,
    exit: Edge,
}

fn test_of(function: &Function, loops: &Loops, id: LoopId, block: Block) -> Option<Test> {
    let (branch, successors) = (function.last(block), function.successors(block));
    let compare = (function.op(branch) == Op::CondBr).then(|| function.operand(branch, 0))?;
    let inward = 1 - successors.iter().position(|edge| !loops.contains(id, edge.block))?;
    if function.op(compare) != Op::ICmp || function[compare].uses() > 1 {
        return None;
    }
    let side = (0..2).find(|&side| !loops.contains(id, function[function.operand(compare, 1 - side)].block()))?;
    let predicate = function[compare].int_predicate();
    let predicate = if side == 0 { predicate } else { predicate.swapped() };
    let predicate = if inward == 0 { predicate } else { predicate.inverse() };
    let (tested, bound) = (function.operand(compare, side), function.operand(compare, 1 - side));
    Some(Test { tested, predicate, bound, inward, exit: successors[1 - inward] })
}

/// Merges the tests of a loop's header and of the block after it. That block then only jumps.
pub(super) fn merge_bounds(function: &mut Function, loops: &Loops, id: LoopId) -> Option<()> {
    use IntPredicate::*;
    let header = loops[id].header;
    let first = test_of(function, loops, id, header)?;
    let next = function.successors(header)[first.inward].block;
    let (second, ty) = (test_of(function, loops, id, next)?, function.ty(first.tested));
    let agrees =
        |phi| function.operand(phi, first.exit.index as usize) == function.operand(phi, second.exit.index as usize);
    if (first.tested, first.predicate, first.exit.block) != (second.tested, second.predicate, second.exit.block)
        || function.predecessors(next).len() != 1
        || function.first(next) != function.operand(function.last(next), 0)
        || function.next(function.first(next)) != function.last(next)
        || !function.phis(first.exit.block).all(agrees)
        || !ty.is_int()
    {
        return None;
    }
    let tighter = match first.predicate {
        Slt | Sle => Op::SMin,
        Ult | Ule => Op::UMin,
        Sgt | Sge => Op::SMax,
        Ugt | Uge => Op::UMax,
        Eq | Ne => return None,
    };
    let branch = function.last(header);
    // The second bound may be poison where the first test fails.
    let settled = function.insert_before(branch, Inst::new(Op::Freeze, ty), &[second.bound]);
    let mut builder = function.before(branch);
    let bound = builder.binary(tighter, first.bound, settled);
    let predicate = if first.inward == 0 { first.predicate } else { first.predicate.inverse() };
    let compare = builder.icmp(predicate, first.tested, bound);
    function.set_operand(branch, 0, compare);
    function.fold_branch(next, second.inward);
    Some(())
}
