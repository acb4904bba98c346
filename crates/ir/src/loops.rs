//! Natural loops and how they nest. A cycle with more than one entry is no loop here.

use crate::{Block, Dominators, Function, define_id};

define_id!(
    /// A natural loop. Inner loops have lower ids than the loops around them.
    LoopId
);

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: LoopId,
    /// One for an outermost loop.
    pub depth: u32,
}

/// Its buffers are reused from function to function.
#[derive(Default, Debug, Clone)]
pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<LoopId>,
    /// For each loop, a shortcut towards the outermost loop found around it so far.
    outermost: Vec<LoopId>,
    /// For each loop, its place in a preorder of the nest, and the end of the places of the loops in it.
    places: Vec<(u32, u32)>,
    pending: Vec<Block>,
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;
    #[inline]
    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.index()]
    }
}

impl Loops {
    /// Afterwards it knows of no loop.
    pub fn clear(&mut self) {
        self.loops.clear();
        self.outermost.clear();
        self.places.clear();
        self.innermost.clear();
    }

    pub fn compute(&mut self, function: &Function, dominators: &Dominators) {
        self.clear();
        self.innermost.resize(function.block_count(), LoopId::NONE);
        let sources = |block| {
            function.predecessors(block).iter().map(|edge| edge.block).filter(|&from| dominators.is_reachable(from))
        };
        for &header in dominators.reverse_postorder().iter().rev() {
            self.pending.extend(sources(header).filter(|&from| dominators.dominates(header, from)));
            if self.pending.is_empty() {
                continue;
            }
            let id = LoopId::new(self.loops.len());
            self.loops.push(Loop { header, parent: LoopId::NONE, depth: 1 });
            self.outermost.push(id);
            self.innermost[header.index()] = id;
            while let Some(block) = self.pending.pop() {
                if self.innermost[block.index()].is_none() {
                    self.innermost[block.index()] = id;
                    self.pending.extend(sources(block));
                    continue;
                }
                let inner = self.find_outermost(self.innermost[block.index()]);
                if inner != id {
                    self.loops[inner.index()].parent = id;
                    self.outermost[inner.index()] = id;
                    self.pending.extend(sources(self.loops[inner.index()].header));
                }
            }
        }
        self.number();
    }

    fn number(&mut self) {
        // First each second member counts the loops in its own, and then it runs through their places.
        self.places.clear();
        self.places.resize(self.loops.len(), (0, 1));
        for (index, inner) in self.loops.iter().enumerate().filter(|(_, inner)| inner.parent.is_some()) {
            self.places[inner.parent.index()].1 += self.places[index].1;
        }
        let mut outside = 0;
        for index in (0..self.loops.len()).rev() {
            let (parent, size) = (self.loops[index].parent, self.places[index].1);
            let next = if parent.is_some() { &mut self.places[parent.index()].1 } else { &mut outside };
            let place = std::mem::replace(next, *next + size);
            self.places[index] = (place, place + 1);
            if parent.is_some() {
                self.loops[index].depth = self[parent].depth + 1;
            }
        }
    }

    fn find_outermost(&mut self, mut id: LoopId) -> LoopId {
        while self.outermost[id.index()] != id {
            self.outermost[id.index()] = self.outermost[self.outermost[id.index()].index()];
            id = self.outermost[id.index()];
        }
        id
    }

    /// Inner loops first.
    pub fn all(&self) -> &[Loop] {
        &self.loops
    }

    /// `NONE` outside every loop, and for blocks that are newer than this analysis.
    #[inline]
    pub fn innermost(&self, block: Block) -> LoopId {
        self.innermost.get(block.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.loops.get(self.innermost(block).index()).map_or(0, |found| found.depth)
    }

    /// `NONE` stands for the whole function.
    #[inline]
    pub fn contains(&self, outer: LoopId, block: Block) -> bool {
        let inner = self.innermost(block);
        let Some(&(first, end)) = self.places.get(outer.index()) else { return true };
        inner.is_some() && (first..end).contains(&self.places[inner.index()].0)
    }
}
