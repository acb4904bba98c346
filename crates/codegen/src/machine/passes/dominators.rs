//! The dominator tree of machine code whose blocks are in reverse postorder.

use crate::machine::{MBlock, MachineFunction};

#[derive(Clone, Copy, Default, Debug)]
struct Node {
    parent: MBlock,
    /// Its subtree is the `size` nodes from `number` on, in a preorder.
    number: u32,
    size: u32,
}

#[derive(Default, Debug)]
pub(super) struct Dominators {
    nodes: Vec<Node>,
}

impl Dominators {
    pub fn compute(&mut self, function: &MachineFunction) {
        self.nodes.clear();
        self.nodes.resize(function.blocks.len(), Node { parent: MBlock::NONE, number: 0, size: 1 });
        let mut is_final = false;
        while !is_final {
            is_final = true;
            for block in function.block_ids().skip(1) {
                let is_reached = |source: &MBlock| *source == MBlock(0) || self.parent(*source).is_some();
                let sources = function[block].predecessors.iter().copied().filter(is_reached);
                let parent = sources.reduce(|left, right| self.common(left, right)).unwrap_or_default();
                is_final &= std::mem::replace(&mut self.nodes[block.index()].parent, parent) == parent;
            }
        }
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

    fn common(&self, mut left: MBlock, mut right: MBlock) -> MBlock {
        while left != right {
            if left > right { left = self.parent(left) } else { right = self.parent(right) }
        }
        left
    }
}
