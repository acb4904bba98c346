//! Drops the edges that a terminator never takes, or need not tell apart.

use crate::queries::taken_successor;
use lemmac_ir::{Attr, Block, Function, Inst, IntPredicate, Module, Op, Type, Value};

pub fn simplify(module: &Module, function: &mut Function, block: Block) -> bool {
    let terminator = function.last(block);
    match function.op(terminator) {
        Op::CondBr | Op::Switch => {
            if let Some(keep) = only_successor(function, block, terminator) {
                function.fold_branch(block, keep);
                return true;
            }
            function.op(terminator) == Op::Switch && simplify_switch(function, block, terminator)
        }
        Op::Invoke if module.call_has(function, terminator, Attr::NoUnwind) => {
            let call = function.call_inst(Op::Call, function.ty(terminator), *function.call_site(terminator));
            function.remove_edge(block, 1);
            function.rewrite(
                terminator,
                call.with_flags(function[terminator].flags),
                &function.operand_list(terminator),
            );
            function.clear_attachments(terminator);
            function.append(block, Inst::new(Op::Br, Type::VOID).with_loc(function[terminator].loc), &[]);
            true
        }
        _ => false,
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

fn simplify_switch(function: &mut Function, block: Block, switch: Value) -> bool {
    let default = function.successors(block)[0].block;
    let is_needless = |function: &Function, index: usize| {
        let to = function.successors(block)[index].block;
        to == default || is_never_entered(function, to)
    };
    let count = function.successors(block).len();
    if count > 2 && !(1..count).any(|index| is_needless(function, index)) {
        return false;
    }
    let mut operands = function.operand_list(switch);
    for index in (1..count).rev() {
        if is_needless(function, index) {
            function.remove_edge(block, index);
            operands.swap_remove(index);
        }
    }
    function.clear_attachments(switch);
    if let [tested, case] = *operands {
        let is_case = function.before(switch).icmp(IntPredicate::Eq, tested, case);
        function.rewrite(switch, Inst::new(Op::CondBr, Type::VOID), &[is_case]);
        function.swap_successors(block);
    } else {
        function.rewrite(switch, function[switch], &operands);
    }
    true
}
