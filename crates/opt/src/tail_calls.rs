//! Marks the calls after which a function only returns, if it has no stack memory that the callee could use. Such a
//! call that jumps to a shared `ret` gets one of its own.

use crate::graph::Graph;
use crate::queries::{all_values, calls_returns_twice};
use lemmac_ir::{Attr, Block, Function, Module, Op, TailKind, Value};
use smallvec::SmallVec;

pub fn mark(module: &Module, function: &mut Function, graph: &mut Graph) -> bool {
    let attributes = module.attributes(function.id);
    if attributes.function.string("disable-tail-calls") == Some(b"true")
        || attributes.parameters.iter().any(|parameter| parameter.has(Attr::ByVal))
        || all_values(function).any(|value| function.op(value) == Op::Alloca)
        || calls_returns_twice(module, function)
    {
        return false;
    }
    let mut changed = false;
    let returning: SmallVec<[Block; 4]> =
        function.blocks().filter(|&block| function.op(function.last(block)) == Op::Ret).collect();
    for block in returning {
        let ret = function.last(block);
        let (before, result) = (function.previous(ret), function.operands(ret).next());
        changed |= mark_if_last(module, function, before, result);
        if before.is_some() && function.op(before) != Op::Phi {
            continue;
        }
        for index in (0..function.predecessors(block).len()).rev() {
            let from = function.predecessors(block)[index].block;
            let jump = function.last(from);
            let result = result
                .map(|result| if function[result].block() == block { function.operand(result, index) } else { result });
            if function.op(jump) == Op::Br && mark_if_last(module, function, function.previous(jump), result) {
                function.rewrite(jump, function[ret], result.as_slice());
                function.remove_edge(from, 0);
                graph.invalidate();
                changed = true;
            }
        }
        if block != Block::ENTRY && function.predecessors(block).is_empty() {
            function.remove_block(block);
        }
    }
    changed
}

/// `call` is whatever stands before a return of `result`.
fn mark_if_last(module: &Module, function: &mut Function, call: Value, result: Option<Value>) -> bool {
    let is_last = call.is_some()
        && function.op(call) == Op::Call
        && result.is_none_or(|result| result == call)
        && matches!(function.call_site(call).tail, TailKind::None | TailKind::Tail)
        && function.op(function.operand(call, 0)) != Op::Asm
        && !module.direct_callee(function, call).is_some_and(|id| module[id].name.starts_with(b"llvm."));
    if is_last {
        function.call_site_mut(call).tail = TailKind::Tail;
    }
    is_last
}
