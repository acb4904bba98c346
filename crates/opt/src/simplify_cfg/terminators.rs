//! Drops the edges that a terminator never takes, or need not tell apart.

use crate::queries::taken_successor;
use lemmac_ir::{Attr, Block, Function, Inst, IntPredicate, Module, Op, Type, Value};

#[derive(Clone, Copy)]
pub enum Step {
    KeepSuccessor(usize),
    DropCases,
    DropLandingPad,
}

#[inline]
pub fn find_step(module: &Module, function: &Function, block: Block) -> Option<Step> {
    let terminator = function.last(block);
    match function.op(terminator) {
        Op::CondBr => only_successor(function, block, terminator).map(Step::KeepSuccessor),
        Op::Switch => only_successor(function, block, terminator).map(Step::KeepSuccessor).or_else(|| {
            let count = function.successors(block).len();
            (count == 2 || (1..count).any(|index| is_needless_case(function, block, index))).then_some(Step::DropCases)
        }),
        Op::Invoke => module.call_has(function, terminator, Attr::NoUnwind).then_some(Step::DropLandingPad),
        _ => None,
    }
}

pub fn take_step(function: &mut Function, block: Block, step: Step) {
    let terminator = function.last(block);
    function.clear_attachments(terminator);
    match step {
        Step::KeepSuccessor(index) => function.fold_branch(block, index),
        Step::DropCases => drop_cases(function, block, terminator),
        Step::DropLandingPad => {
            function.remove_edge(block, 1);
            function[terminator].op = Op::Call;
            function.append(block, Inst::new(Op::Br, Type::VOID).with_loc(function[terminator].loc), &[]);
        }
    }
}

/// Takes away a block's edges, and keeps its values for their users.
pub fn make_unreachable(function: &mut Function, block: Block) {
    let terminator = function.last(block);
    if function.op(terminator) != Op::Invoke {
        (0..function.successors(block).len()).rev().for_each(|index| function.remove_edge(block, index));
        function.rewrite(terminator, Inst::new(Op::Unreachable, Type::VOID), &[]);
    }
}

/// Whether arriving in it is undefined behaviour.
fn is_never_entered(function: &Function, block: Block) -> bool {
    function.op(function.first(block)) == Op::Unreachable
}

fn only_successor(function: &Function, block: Block, terminator: Value) -> Option<usize> {
    let tested = function.operand(terminator, 0);
    if matches!(function.op(tested), Op::Undef | Op::Poison) {
        return Some(0);
    }
    taken_successor(function, terminator, tested).or_else(|| {
        let successors = function.successors(block).iter().map(|edge| edge.block).enumerate();
        let mut possible = successors.filter(|&(_, to)| !is_never_entered(function, to));
        let Some((index, first)) = possible.next() else { return Some(0) };
        possible.all(|(_, to)| to == first).then_some(index)
    })
}

fn is_needless_case(function: &Function, block: Block, index: usize) -> bool {
    let successors = function.successors(block);
    successors[index].block == successors[0].block || is_never_entered(function, successors[index].block)
}

/// A switch with one case left becomes a conditional branch.
fn drop_cases(function: &mut Function, block: Block, switch: Value) {
    let mut operands = function.operand_list(switch);
    for index in (1..operands.len()).rev() {
        if is_needless_case(function, block, index) {
            function.remove_edge(block, index);
            operands.swap_remove(index);
        }
    }
    if let [tested, case] = *operands {
        let is_case = function.before(switch).icmp(IntPredicate::Eq, tested, case);
        function.rewrite(switch, Inst::new(Op::CondBr, Type::VOID), &[is_case]);
        function.swap_successors(block);
    } else {
        function.rewrite(switch, function[switch], &operands);
    }
}
