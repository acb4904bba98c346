//! The dominator tree of machine code whose blocks are in reverse postorder.

use crate::machine::{MBlock, MachineFunction};

#[derive(Clone, Copy, Default, Debug)]
struct Node {
    parent: MBlock,
    /// Its subtree is the `size` nodes from `number` on, in a preorder.
    number: u32,
    size: u32,
    last_search: u32,
}

#[derive(Default, Debug)]
pub(super) struct Dominators {
    nodes: Vec<Node>,
    search: u32,
}

impl Dominators {
    pub fn compute(&mut self, function: &MachineFunction) {
        self.nodes.clear();
        self.nodes.resize(function.blocks.len(), Node::default());
        self.search = 0;
        self.refine(function);
        self.number();
        // One sweep is exact if every edge that it skipped closes a natural loop.
        let is_exact = |block: MBlock| {
            function[block].predecessors.iter().all(|&source| source < block || self.dominates(block, source))
        };
        if !function.block_ids().all(is_exact) {
            while self.refine(function) {}
            self.number();
        }
    }

    /// One sweep over the edges from blocks that have a parent so far. Returns whether it changed anything.
    fn refine(&mut self, function: &MachineFunction) -> bool {
        let mut has_changed = false;
        for block in function.block_ids().skip(1) {
            let mut parent = MBlock::NONE;
            self.search += 1;
            for &source in &function[block].predecessors {
                if source == MBlock(0) || self.parent(source).is_some() {
                    parent = if parent.is_none() { source } else { self.widen(parent, source) };
                }
            }
            has_changed |= std::mem::replace(&mut self.nodes[block.index()].parent, parent) != parent;
        }
        has_changed
    }

    fn number(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.size = 1);
        // Backwards, a node's number is first its offset within its parent's subtree.
        for index in (1..self.nodes.len()).rev() {
            let Node { parent, size, .. } = self.nodes[index];
            self.nodes[index].number = self.nodes[parent.index()].size;
            self.nodes[parent.index()].size += size;
        }
        for index in 1..self.nodes.len() {
            self.nodes[index].number += self.nodes[self.nodes[index].parent.index()].number;
        }
    }

    #[inline]
    pub fn parent(&self, block: MBlock) -> MBlock {
        self.nodes[block.index()].parent
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: MBlock, below: MBlock) -> bool {
        let (above, below) = (self.nodes[above.index()], self.nodes[below.index()]);
        below.number.wrapping_sub(above.number) < above.size
    }

    /// The lowest block above both. No block is passed twice in one search, so a join of many edges stays linear.
    fn widen(&mut self, mut common: MBlock, mut source: MBlock) -> MBlock {
        while common != source && self.nodes[source.index()].last_search != self.search {
            let lower = if common > source { &mut common } else { &mut source };
            self.nodes[lower.index()].last_search = self.search;
            *lower = self.parent(*lower);
        }
        common
    }
}
