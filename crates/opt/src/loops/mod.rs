//! Passes on natural loops.

mod bounds;
mod hoist;
mod rotate;
mod sink_stores;
mod streams;
mod strides;
mod unroll;

pub use hoist::Hoister;
pub use rotate::rotate;
pub use streams::unroll_streams;
pub use unroll::unroll;

use lemmac_ir::{Block, Edge, Function, LoopId, Loops, Op};
use smallvec::SmallVec;

/// The edges into a loop, by their sources, if all of them can be redirected.
fn entries(function: &Function, loops: &Loops, id: LoopId) -> Option<SmallVec<[Edge; 2]>> {
    let header = loops[id].header;
    let outside = function.predecessors(header).iter().filter(|edge| !loops.contains(id, edge.block));
    let is_fixed = |edge: &Edge| match function.op(function.last(edge.block)) {
        Op::Invoke => edge.index == 1,
        op => op == Op::IndirectBr,
    };
    outside.map(|edge| (!is_fixed(edge)).then_some(*edge)).collect()
}

fn is_exiting(function: &Function, loops: &Loops, id: LoopId, block: Block) -> bool {
    function.successors(block).iter().any(|edge| !loops.contains(id, edge.block))
}

fn latches(function: &Function, loops: &Loops, id: LoopId) -> impl Iterator<Item = Block> + Clone {
    function.predecessors(loops[id].header).iter().map(|edge| edge.block).filter(move |&from| loops.contains(id, from))
}
