//! Gives a call that is marked `tail` a return of its own, so that selection can turn the pair into a jump.

use lemmac_ir::{Block, Function, Inst, Op, TailKind, Type, Value};

pub(crate) fn duplicate_for_tail_calls(function: &mut Function) {
    for exit in (0..function.block_count()).map(Block::new) {
        if !function.is_block_live(exit) || function.op(function.last(exit)) != Op::Ret {
            continue;
        }
        let ret = function.last(exit);
        let returned = function.operands(ret).next();
        if function.first(exit) != returned.unwrap_or(ret)
            || returned.is_some_and(|phi| function.op(phi) != Op::Phi || function.next(phi) != ret)
        {
            continue;
        }
        for index in (0..function.predecessors(exit).len()).rev() {
            let from = function.predecessors(exit)[index].block;
            let (branch, result) = (function.last(from), returned.map(|phi| function.operand(phi, index)));
            let call = function.previous(branch);
            if function.op(branch) == Op::Br
                && is_tail_call(function, call)
                && result.is_none_or(|result| result == call)
            {
                function.rewrite(branch, Inst::new(Op::Ret, Type::VOID), result.as_slice());
                function.remove_edge(from, 0);
            }
        }
        if exit != Block::ENTRY && function.predecessors(exit).is_empty() {
            function.remove_block(exit);
        }
    }
}

fn is_tail_call(function: &Function, value: Value) -> bool {
    value.is_some() && function.op(value) == Op::Call && function.call_site(value).tail == TailKind::Tail
}
