//! Turns `while (test) body` into `if (test) do body while (test)`, by giving the loop's entries a copy of its header.
//! An iteration then needs no jump, and the body is known to run, so that loads can be hoisted from it.

use super::bounds::merge_bounds;
use super::{entries, is_exiting, latches};
use crate::duplicate::{Duplicator, cost_of_copy};
use crate::graph::Graph;
use lemmac_ir::{Attr, Function, LoopId, Module, Op};

const MAX_HEADER_COST: u32 = 8;

pub fn rotate(duplicator: &mut Duplicator, module: &Module, function: &mut Function, graph: &mut Graph) -> bool {
    let (_, loops) = graph.loops(function);
    let merged = (0..loops.all().len()).filter_map(|id| merge_bounds(function, loops, LoopId::new(id))).count();
    if merged > 0 {
        graph.invalidate();
    }
    let (_, loops) = graph.loops(function);
    let limit = if module.attributes(function.id).function.has(Attr::MinSize) { 1 } else { MAX_HEADER_COST };
    let is_wanted = |&id: &LoopId| {
        let header = loops[id].header;
        function.op(function.last(header)) == Op::CondBr
            && is_exiting(function, loops, id, header)
            && latches(function, loops, id).any(|latch| !is_exiting(function, loops, id, latch))
            && entries(function, loops, id).is_some()
            && cost_of_copy(module, function, header).is_some_and(|cost| cost <= limit)
    };
    // In reverse postorder, so that a copy is never inside a loop that comes later.
    let chosen: Vec<LoopId> = (0..loops.all().len()).rev().map(LoopId::new).filter(is_wanted).collect();
    if chosen.is_empty() {
        return merged > 0;
    }
    for &id in &chosen {
        let header = loops[id].header;
        let inward = usize::from(!loops.contains(id, function.successors(header)[0].block));
        // The next header must not also be that of an inner loop.
        if function.predecessors(function.successors(header)[inward].block).len() > 1 {
            function.split_edge(header, inward);
        }
    }
    duplicator.demote(module, function, chosen.iter().map(|&id| loops[id].header));
    for &id in &chosen {
        let sources = entries(function, loops, id).expect("copies and split edges end in plain branches");
        duplicator.copy(module, function, loops[id].header, &sources, None);
    }
    duplicator.finish(function, graph);
    true
}
