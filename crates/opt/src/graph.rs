//! The analyses of a function's control-flow graph, computed when a pass asks and kept until one changes the graph.

use lemmac_ir::{Dominators, Function, Loops};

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

    pub fn loops(&mut self, function: &mut Function) -> (&Dominators, &Loops) {
        self.dominators(function);
        if !std::mem::replace(&mut self.has_loops, true) {
            self.loops.compute(function, &self.dominators);
        }
        (&self.dominators, &self.loops)
    }
}
