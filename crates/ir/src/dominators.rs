//! The dominator tree, by iteration over reverse postorder, with numbers that answer queries in constant time.

use crate::{Block, Function};

const UNREACHABLE: u32 = u32::MAX;

/// Its buffers are reused from function to function.
#[derive(Default, Debug, Clone)]
pub struct Dominators {
    order: Vec<Block>,
    /// By block.
    position: Vec<u32>,
    /// The rest are by position in `order`.
    parent: Vec<u32>,
    entry_time: Vec<u32>,
    size: Vec<u32>,
    preorder: Vec<Block>,
    /// The last join, in this sweep, whose search for its parent passed the block.
    passed_by: Vec<u32>,
    back_edges: Vec<(Block, Block)>,
}

impl Dominators {
    pub fn of(function: &Function) -> Self {
        let mut dominators = Self::default();
        dominators.compute(function);
        dominators
    }

    pub fn compute(&mut self, function: &Function) {
        function.reverse_postorder(&mut self.order);
        self.position.clear();
        self.position.resize(function.block_count(), UNREACHABLE);
        for (position, block) in self.order.iter().enumerate() {
            self.position[block.index()] = position as u32;
        }
        self.parent.clear();
        self.parent.resize(self.order.len(), UNREACHABLE);
        self.parent[0] = 0;
        self.refine(function);
        self.number();
        // The first sweep passed over the back edges. One that goes to a dominator of its source changes nothing.
        if !self.back_edges.iter().all(|&(from, to)| self.dominates(to, from)) {
            while self.refine(function) {}
            self.number();
        }
    }

    /// One sweep. Returns whether it changed anything.
    fn refine(&mut self, function: &Function) -> bool {
        let mut changed = false;
        self.back_edges.clear();
        self.passed_by.clear();
        self.passed_by.resize(self.order.len(), 0);
        for position in 1..self.order.len() {
            let mut parent = UNREACHABLE;
            for edge in function.predecessors(self.order[position]) {
                let from = self.position[edge.block.index()];
                if from == UNREACHABLE {
                    continue;
                }
                if from as usize >= position {
                    self.back_edges.push((edge.block, self.order[position]));
                }
                if self.parent[from as usize] != UNREACHABLE {
                    parent = if parent == UNREACHABLE { from } else { self.widen(parent, from, position as u32) };
                }
            }
            changed |= std::mem::replace(&mut self.parent[position], parent) != parent;
        }
        changed
    }

    /// Like [`Self::meet`], but it climbs no path twice for one join: what it has passed is below `parent` already.
    fn widen(&mut self, mut parent: u32, mut from: u32, join: u32) -> u32 {
        while parent != from {
            if parent > from {
                parent = self.parent[parent as usize];
            } else if std::mem::replace(&mut self.passed_by[from as usize], join) == join {
                break;
            } else {
                from = self.parent[from as usize];
            }
        }
        parent
    }

    fn meet(&self, mut left: u32, mut right: u32) -> u32 {
        while left != right {
            if left > right { left = self.parent[left as usize] } else { right = self.parent[right as usize] }
        }
        left
    }

    fn number(&mut self) {
        let count = self.order.len();
        self.size.clear();
        self.size.resize(count, 1);
        self.entry_time.clear();
        self.entry_time.resize(count, 0);
        // Backwards, a node's size so far is the room that its later children take, counted from its subtree's end.
        for position in (1..count).rev() {
            let parent = self.parent[position] as usize;
            self.size[parent] += self.size[position];
            self.entry_time[position] = self.size[parent] - 1;
        }
        self.preorder.clear();
        self.preorder.resize(count, Block::ENTRY);
        for position in 1..count {
            let parent = self.parent[position] as usize;
            self.entry_time[position] = self.entry_time[parent] + self.size[parent] - self.entry_time[position];
            self.preorder[self.entry_time[position] as usize] = self.order[position];
        }
    }

    /// The reachable blocks.
    #[inline]
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.order
    }

    /// A walk of the tree with children in reverse postorder. If the graph is reducible, every block comes after all
    /// its predecessors but those on back edges.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A reachable block's index in [`Self::reverse_postorder`].
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.position[block.index()]
    }

    /// False also for blocks that are newer than the tree.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position.get(block.index()).is_some_and(|&position| position != UNREACHABLE)
    }

    /// A reachable block's immediate dominator, or `NONE` for the entry.
    #[inline]
    pub fn parent(&self, block: Block) -> Block {
        if block == Block::ENTRY {
            Block::NONE
        } else {
            self.order[self.parent[self.position(block) as usize] as usize]
        }
    }

    /// Requires reachable blocks. A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (self.position(above) as usize, self.position(below) as usize);
        self.entry_time[below].wrapping_sub(self.entry_time[above]) < self.size[above]
    }

    /// The lowest block that dominates both.
    pub fn common_dominator(&self, left: Block, right: Block) -> Block {
        self.order[self.meet(self.position(left), self.position(right)) as usize]
    }
}
