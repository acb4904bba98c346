//! Scalar replacement of aggregates: keeps in SSA values what the front end put on the stack.

mod bits;
mod partition;
mod promote;
mod split;

pub use promote::Promoter;
pub use split::Splitter;

use crate::graph::Graph;
use lemmac_ir::{Function, Module};

/// Promoting a pointer frees the alloca that it pointed to. This many levels are followed.
const MAX_ROUNDS: usize = 3;

pub fn run(
    promoter: &mut Promoter,
    splitter: &mut Splitter,
    module: &Module,
    function: &mut Function,
    graph: &mut Graph,
) -> bool {
    let mut changed = promoter.run(function, graph);
    for _ in 0..MAX_ROUNDS {
        if !splitter.run(module, function, graph) {
            break;
        }
        changed = true;
        promoter.run(function, graph);
    }
    changed
}
