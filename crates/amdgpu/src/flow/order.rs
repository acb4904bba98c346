//! The order in which a wave runs the blocks: every edge but a loop's goes forwards, and both the blocks of a loop and
//! the blocks that one block dominates stand together. Skipping a block then skips all that needs its values.

use lemmac_ir::{Block, Dominators, Function, Loops};

pub(super) struct Order {
    pub blocks: Vec<Block>,
    /// Both by block.
    positions: Vec<u32>,
    anchors: Vec<Block>,
}

impl Order {
    pub fn new(function: &Function, dominators: &Dominators, loops: &Loops) -> Self {
        // A loop's exit hangs from its header, after the blocks inside, wherever in the loop its dominator is.
        let mut children = vec![Vec::new(); function.block_count()];
        let mut parents = vec![(Block::NONE, false); function.block_count()];
        for &block in &dominators.reverse_postorder()[1..] {
            let (mut parent, mut is_exit) = (dominators.parent(block), false);
            let mut id = loops.innermost(parent);
            while id.is_some() && !loops.contains(id, block) {
                (parent, is_exit, id) = (loops[id].header, true, loops[id].parent);
            }
            children[parent.index()].push(block);
            parents[block.index()] = (parent, is_exit);
        }
        let mut order = Self {
            blocks: Vec::new(),
            positions: vec![u32::MAX; function.block_count()],
            anchors: vec![Block::NONE; function.block_count()],
        };
        let mut pending = vec![Block::ENTRY];
        while let Some(block) = pending.pop() {
            order.positions[block.index()] = order.blocks.len() as u32;
            order.blocks.push(block);
            children[block.index()].sort_by_key(|child| parents[child.index()].1);
            pending.extend(children[block.index()].iter().rev());
        }
        order.find_anchors(function, &children, &parents);
        order
    }

    /// All of a block's lanes arrive at its child if no edge before that child leads past it.
    fn find_anchors(&mut self, function: &Function, children: &[Vec<Block>], parents: &[(Block, bool)]) {
        let mut furthest = vec![0; function.block_count()];
        for (position, &block) in self.blocks.iter().enumerate().rev() {
            let mut reach =
                function.successors(block).iter().map(|edge| self.positions[edge.block.index()]).max().unwrap_or(0);
            for &child in &children[block.index()] {
                if reach <= self.positions[child.index()] {
                    // The block before a header is its preheader.
                    self.anchors[child.index()] = self.blocks[position - usize::from(parents[child.index()].1)];
                }
                reach = reach.max(furthest[child.index()]);
            }
            furthest[block.index()] = reach;
        }
    }

    pub fn position(&self, block: Block) -> Option<u32> {
        self.positions.get(block.index()).copied().filter(|&position| position != u32::MAX)
    }

    pub fn anchor(&self, block: Block) -> Block {
        self.anchors[block.index()]
    }
}
