//! The order of the walk, and the numbering of program points along it.
//!
//! The order is a reverse postorder in which each loop is contiguous. Every instruction has two points: an even one
//! where it reads and an odd one where it writes. A block starts with two more, and its phis write at the second.

use super::refill;
use crate::machine::{EdgeFrequencies, MBlock, MachineFunction};
use lemmac_ir::{Error, Result};

/// What an instruction costs that runs this often: a little for its size, since estimates of rare blocks are poor.
#[inline]
pub fn cost(frequency: f32) -> f32 {
    frequency + 1.0 / 128.0
}

#[derive(Clone, Copy, Default)]
pub struct BlockOrder {
    /// Its index in the order.
    pub rank: u32,
    pub start: u32,
    pub end: u32,
    /// For a loop's header, how many blocks the loop has.
    pub loop_size: u32,
    /// For a loop's header, the header of the loop around it.
    parent: MBlock,
    next_rank: u32,
    first_incoming: u32,
    edge_to_target: u32,
}

#[derive(Default)]
pub struct Order {
    pub blocks: Vec<MBlock>,
    info: Vec<BlockOrder>,
    pub edges: EdgeFrequencies,
    /// By target and then by predecessor.
    incoming: Vec<u32>,
    by_source: Vec<(MBlock, u32)>,
    /// By edge, its source's position among its target's predecessors.
    pub input_index: Vec<u32>,
}

impl std::ops::Index<MBlock> for Order {
    type Output = BlockOrder;
    #[inline]
    fn index(&self, block: MBlock) -> &BlockOrder {
        &self.info[block.index()]
    }
}

impl Order {
    pub fn compute(&mut self, function: &MachineFunction, keep_loops_together: bool) -> Result<()> {
        refill(&mut self.info, function.blocks.len(), BlockOrder::default());
        self.blocks.clear();
        self.blocks.extend(function.block_ids());
        if keep_loops_together && self.find_loops(function) {
            self.group_loops(function);
        }
        let mut point = 0;
        for (rank, &block) in self.blocks.iter().enumerate() {
            let info = &mut self.info[block.index()];
            (info.rank, info.start) = (rank as u32, point);
            point += 2 * (function[block].insts.len() as u32 + 1);
            info.end = point;
        }
        for &block in &self.blocks[1..] {
            if !function[block].predecessors.iter().any(|&source| self[source].rank < self[block].rank) {
                return Err(Error::new(format!("internal error: {block:?} is not in reverse postorder")));
            }
        }
        self.edges.compute(function);
        self.match_edges(function);
        Ok(())
    }

    /// Finds each loop's parent and size. False if there are no loops, or if the blocks' account of them is unusable.
    fn find_loops(&mut self, function: &MachineFunction) -> bool {
        let mut has_loops = false;
        for block in function.block_ids() {
            let header = function[block].loop_header;
            if header.is_some() && (header > block || function[header].loop_header != header) {
                return false;
            }
            if header == block {
                let entering = function[block].predecessors.iter().find(|&&source| source < block);
                let mut parent = entering.map_or(MBlock::NONE, |&source| function[source].loop_header);
                while parent.is_some() && function[parent].loop_depth >= function[block].loop_depth {
                    parent = self[parent].parent;
                }
                self.info[block.index()].parent = parent;
                has_loops = true;
            }
        }
        for block in function.block_ids().rev().filter(|&block| function[block].loop_header.is_some()) {
            self.info[function[block].loop_header.index()].loop_size += 1;
            let BlockOrder { parent, loop_size, .. } = self[block];
            if parent.is_some() {
                self.info[parent.index()].loop_size += loop_size;
            }
        }
        has_loops
    }

    fn group_loops(&mut self, function: &MachineFunction) {
        let mut next_outside = 0;
        for block in function.block_ids() {
            let BlockOrder { parent, loop_size, .. } = self[block];
            let around = if loop_size > 0 { parent } else { function[block].loop_header };
            let next = if around.is_some() { &mut self.info[around.index()].next_rank } else { &mut next_outside };
            let rank = *next;
            *next += loop_size.max(1);
            self.info[block.index()].next_rank = rank + 1;
            self.blocks[rank as usize] = block;
        }
    }

    /// Pairs the entries of the successor lists with those of the predecessor lists, without searching either.
    fn match_edges(&mut self, function: &MachineFunction) {
        let mut count = 0;
        for (info, block) in self.info.iter_mut().zip(&function.blocks) {
            count += block.predecessors.len() as u32;
            info.first_incoming = count;
        }
        refill(&mut self.by_source, count as usize, (MBlock::NONE, 0));
        for source in function.block_ids() {
            for (edge, target) in (self.edges.first_edge(source) as u32..).zip(&function[source].successors) {
                let first = &mut self.info[target.index()].first_incoming;
                *first -= 1;
                self.by_source[*first as usize] = (source, edge);
            }
        }
        self.incoming.clear();
        refill(&mut self.input_index, count as usize, 0);
        for block in &function.blocks {
            for &(source, edge) in &self.by_source[self.incoming.len()..][..block.predecessors.len()] {
                self.info[source.index()].edge_to_target = edge;
            }
            for (index, source) in block.predecessors.iter().enumerate() {
                let edge = self.info[source.index()].edge_to_target;
                self.incoming.push(edge);
                self.input_index[edge as usize] = index as u32;
            }
        }
    }

    pub fn point_count(&self) -> u32 {
        self.blocks.last().map_or(0, |&last| self[last].end)
    }

    /// How often control comes from predecessor `index`.
    #[inline]
    pub fn incoming_frequency(&self, block: MBlock, index: usize) -> f32 {
        self.edges.all()[self.incoming[self[block].first_incoming as usize + index] as usize]
    }

    pub fn loop_blocks(&self, header: MBlock) -> &[MBlock] {
        &self.blocks[self[header].rank as usize..][..self[header].loop_size as usize]
    }
}
