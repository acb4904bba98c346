//! The analyses of a function's control-flow graph, computed when a pass asks and kept until one changes the graph.

use lemmac_ir::{Block, Dominators, Function, Loops};

#[derive(Default)]
pub struct Graph {
    dominators: Dominators,
    loops: Loops,
    has_dominators: bool,
    has_loops: bool,
}

impl Graph {
    /// A pass calls this once it has changed an edge.
    pub fn invalidate(&mut self) {
        self.has_dominators = false;
        self.has_loops = false;
    }

    /// Also removes the unreachable blocks, so that no pass meets an instruction that uses itself.
    pub fn dominators(&mut self, function: &mut Function) -> &Dominators {
        if !std::mem::replace(&mut self.has_dominators, true) {
            self.dominators.compute(function);
            function.remove_unreachable_blocks(self.dominators.reverse_postorder());
        }
        &self.dominators
    }

    /// For a pass that needs only the order. It too removes the unreachable blocks.
    pub fn reverse_postorder(&self, function: &mut Function, order: &mut Vec<Block>) {
        if self.has_dominators {
            self.dominators.reverse_postorder().clone_into(order);
        } else {
            function.reverse_postorder(order);
            function.remove_unreachable_blocks(order);
        }
    }

    /// False only if there is no cycle, which the ids show at once if blocks are numbered in reverse postorder.
    pub fn may_have_loops(function: &Function) -> bool {
        function.blocks().any(|block| function.successors(block).iter().any(|edge| edge.block <= block))
    }

    pub fn loops(&mut self, function: &mut Function) -> (&Dominators, &Loops) {
        self.dominators(function);
        if !std::mem::replace(&mut self.has_loops, true) {
            self.loops.compute(function, &self.dominators);
        }
        (&self.dominators, &self.loops)
    }
}
