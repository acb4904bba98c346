//! Blocks and edges. Predecessors are always current, and a phi has one operand for each, in the same order.
//! Two edges from one block must carry the same value in every phi, as in LLVM.

use super::Function;
use crate::{Block, Error, Inst, Op, Result, Type, Value};
use smallvec::SmallVec;

/// One end of an edge: the block at the other end, and the edge's position in that block's opposite list.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Edge {
    pub block: Block,
    pub index: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct BlockData {
    pub(super) first: Value,
    pub(super) last: Value,
    pub(super) predecessors: SmallVec<[Edge; 2]>,
    pub(super) successors: SmallVec<[Edge; 2]>,
    pub(super) removed: bool,
}

impl Block {
    /// It has no predecessors.
    pub const ENTRY: Self = Self(0);
}

impl Function {
    #[inline]
    pub fn add_block(&mut self) -> Block {
        let block = Block::new(self.blocks.len());
        self.blocks.push(BlockData::default());
        self.layout.push(block);
        block
    }

    /// One more than the highest id, removed blocks included: the length for a dense side table.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The live blocks, in the order in which they print.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self.layout.iter().copied().filter(|&block| self.is_block_live(block))
    }

    /// Takes every live block once, with the entry first.
    pub fn set_layout(&mut self, layout: Vec<Block>) {
        self.layout = layout;
    }

    #[inline]
    pub fn is_block_live(&self, block: Block) -> bool {
        !self.blocks[block.index()].removed
    }

    #[inline]
    pub fn first(&self, block: Block) -> Value {
        self.blocks[block.index()].first
    }

    /// The terminator, once the block is complete.
    #[inline]
    pub fn last(&self, block: Block) -> Value {
        self.blocks[block.index()].last
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> + Clone {
        self.instructions(block).take_while(|&value| self[value].op == Op::Phi)
    }

    #[inline]
    pub fn has_phis(&self, block: Block) -> bool {
        self.first(block).is_some() && self[self.first(block)].op == Op::Phi
    }

    /// The first instruction after the phis and any landing pad.
    pub fn first_insertion_point(&self, block: Block) -> Value {
        self.instructions(block).find(|&value| !matches!(self[value].op, Op::Phi | Op::LandingPad)).unwrap_or_default()
    }

    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Edge] {
        &self.blocks[block.index()].predecessors
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Edge] {
        &self.blocks[block.index()].successors
    }

    /// Gives `from` one more successor. The caller then calls [`Self::push_phi_operand`] on each phi of `to`.
    #[inline]
    pub fn add_edge(&mut self, from: Block, to: Block) {
        let (out, into) = (self.successors(from).len() as u32, self.predecessors(to).len() as u32);
        self.blocks[from.index()].successors.push(Edge { block: to, index: into });
        self.blocks[to.index()].predecessors.push(Edge { block: from, index: out });
    }

    /// Creates a phi at the start of a block, with one operand for each predecessor or with none yet.
    pub fn add_phi(&mut self, block: Block, ty: Type, operands: &[Value]) -> Value {
        let phi = self.create(Inst::new(Op::Phi, ty), operands);
        self.place_at_start(phi, block);
        phi
    }

    pub fn push_phi_operand(&mut self, phi: Value, operand: Value) {
        let operand = self.retain(operand);
        let [mut start, length, mut room] = self[phi].slots.map(Value::index);
        if length == room {
            let predecessors = self.blocks.get(self[phi].block.index()).map_or(0, |block| block.predecessors.len());
            room = (2 * length).max(predecessors).max(2);
            let moved = self.pool.len();
            self.pool.extend_from_within(start..start + length);
            self.pool.resize(moved + room, Value::NONE);
            start = moved;
        }
        self.pool[start + length] = operand;
        self[phi].slots = [start, length + 1, room].map(Value::new);
    }

    /// Fills a phi that has no operands from LLVM's list of pairs, once all edges exist. Sorts the list.
    pub fn set_incoming(&mut self, phi: Value, incoming: &mut [(Block, Value)]) -> Result<()> {
        let block = self[phi].block;
        let fail = |function: &Self, message| Err(Error::at(function.input_offset(phi), message));
        if incoming.len() != self.predecessors(block).len() {
            return fail(self, "a phi must have one entry for each predecessor of its block");
        }
        incoming.sort_unstable_by_key(|pair| pair.0);
        if incoming.windows(2).any(|two| two[0].0 == two[1].0 && self.resolve(two[0].1) != self.resolve(two[1].1)) {
            return fail(self, "a phi has different values for the same predecessor");
        }
        for index in 0..incoming.len() {
            let from = self.predecessors(block)[index].block;
            match incoming.binary_search_by_key(&from, |pair| pair.0) {
                Ok(found) => self.push_phi_operand(phi, incoming[found].1),
                Err(_) => return fail(self, "a phi has no entry for one of its block's predecessors"),
            }
        }
        Ok(())
    }

    /// Takes an edge out of its target's predecessors and phis. The phis' operands are returned, still counted.
    fn detach(&mut self, Edge { block: to, index }: Edge) -> SmallVec<[Value; 8]> {
        let predecessors = &mut self.blocks[to.index()].predecessors;
        predecessors.swap_remove(index as usize);
        if let Some(&moved) = predecessors.get(index as usize) {
            self.blocks[moved.block.index()].successors[moved.index as usize].index = index;
        }
        let mut dropped = SmallVec::new();
        let mut phi = self.first(to);
        while phi.is_some() && self[phi].op == Op::Phi {
            let operands = self.raw_operands_mut(phi);
            dropped.push(operands[index as usize]);
            operands[index as usize] = operands[operands.len() - 1];
            self[phi].slots[1].0 -= 1;
            phi = self.next(phi);
        }
        dropped
    }

    /// Removes successor `index` and its phi operands; the last successor takes its position.
    /// The caller mends the terminator.
    pub fn remove_edge(&mut self, from: Block, index: usize) {
        let dropped = self.detach(self.successors(from)[index]);
        let successors = &mut self.blocks[from.index()].successors;
        successors.swap_remove(index);
        if let Some(&moved) = successors.get(index) {
            self.blocks[moved.block.index()].predecessors[moved.index as usize].index = index as u32;
        }
        dropped.into_iter().for_each(|operand| self.release(operand));
    }

    /// Points successor `index` at another block, whose phis take `phi_operands`, in order, for the new edge.
    pub fn redirect_edge(&mut self, from: Block, index: usize, to: Block, phi_operands: &[Value]) {
        let dropped = self.detach(self.successors(from)[index]);
        self.blocks[from.index()].successors[index] = Edge { block: to, index: self.predecessors(to).len() as u32 };
        self.blocks[to.index()].predecessors.push(Edge { block: from, index: index as u32 });
        let mut phi = self.first(to);
        for &operand in phi_operands {
            self.push_phi_operand(phi, operand);
            phi = self.next(phi);
        }
        dropped.into_iter().for_each(|operand| self.release(operand));
    }

    /// Swaps the two successors of a conditional branch.
    pub fn swap_successors(&mut self, block: Block) {
        if let Some(likely) = self.likely_successor(block) {
            self.set_likely_successor(block, 1 - likely);
        }
        self.blocks[block.index()].successors.swap(0, 1);
        for index in 0..2 {
            let edge = self.successors(block)[index];
            self.blocks[edge.block.index()].predecessors[edge.index as usize].index = index as u32;
        }
    }

    /// Turns a block's terminator into a plain branch to its successor `keep`.
    pub fn fold_branch(&mut self, block: Block, keep: usize) {
        // From the back, so that the kept edge moves only when it has become the last.
        for index in (0..self.successors(block).len()).rev().filter(|&index| index != keep) {
            self.remove_edge(block, index);
        }
        let terminator = self.last(block);
        self.rewrite(terminator, Inst::new(Op::Br, Type::VOID), &[]);
        self.clear_attachments(terminator);
    }

    /// Puts a new block that only branches on an edge, and returns it.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let (middle, edge) = (self.add_block(), self.successors(from)[index]);
        self.blocks[from.index()].successors[index] = Edge { block: middle, index: 0 };
        self.blocks[edge.block.index()].predecessors[edge.index as usize] = Edge { block: middle, index: 0 };
        self.blocks[middle.index()].predecessors.push(Edge { block: from, index: index as u32 });
        self.blocks[middle.index()].successors.push(edge);
        self.append(middle, Inst::new(Op::Br, Type::VOID).with_loc(self[self.last(from)].loc), &[]);
        middle
    }

    /// Gives all of `from`'s outgoing edges to `to`, which has none. Phis need no change.
    pub fn move_successors(&mut self, from: Block, to: Block) {
        let successors = std::mem::take(&mut self.blocks[from.index()].successors);
        for edge in &successors {
            self.blocks[edge.block.index()].predecessors[edge.index as usize].block = to;
        }
        self.blocks[to.index()].successors = successors;
    }

    /// Moves `start` and all that follows it in its block to the end of `to`.
    pub fn move_tail(&mut self, start: Value, to: Block) {
        let from = self[start].block;
        let last = self.last(from);
        self.join(from, self.links[start.index()].previous, Value::NONE);
        self.join(to, self.last(to), start);
        self.blocks[to.index()].last = last;
        let mut value = start;
        while value.is_some() {
            self[value].block = to;
            value = self.links[value.index()].next;
        }
    }

    /// Moves `start`, all that follows it and the outgoing edges to a new block. The old one has no terminator then.
    pub fn split_block(&mut self, start: Value) -> Block {
        let (head, tail) = (self[start].block, self.add_block());
        self.move_tail(start, tail);
        self.move_successors(head, tail);
        tail
    }

    /// Removes a block with its instructions and outgoing edges. What still leads to it or uses its values must be
    /// about to go too.
    pub fn remove_block(&mut self, block: Block) {
        for index in (0..self.successors(block).len()).rev() {
            self.remove_edge(block, index);
        }
        while self.last(block).is_some() {
            self.remove(self.last(block));
        }
        self.blocks[block.index()].removed = true;
    }

    /// Fills `order` with the reachable blocks, each before its successors but for back edges, and a block's first
    /// successor as early as that allows.
    pub fn reverse_postorder(&self, order: &mut Vec<Block>) {
        order.clear();
        let mut seen = vec![false; self.block_count()];
        let mut stack: SmallVec<[(Block, u32); 32]> = SmallVec::new();
        stack.push((Block::ENTRY, self.successors(Block::ENTRY).len() as u32));
        seen[0] = true;
        while let Some((block, remaining)) = stack.last_mut() {
            if *remaining == 0 {
                order.push(*block);
                stack.pop();
                continue;
            }
            *remaining -= 1;
            let next = self.successors(*block)[*remaining as usize].block;
            if !std::mem::replace(&mut seen[next.index()], true) {
                stack.push((next, self.successors(next).len() as u32));
            }
        }
        order.reverse();
    }

    /// Removes the blocks that are not in `reachable`, which [`Self::reverse_postorder`] filled. Returns whether
    /// there were any.
    pub fn remove_unreachable_blocks(&mut self, reachable: &[Block]) -> bool {
        let blocks = &self.blocks;
        self.layout.retain(|block| !blocks[block.index()].removed);
        if reachable.len() == self.layout.len() {
            return false;
        }
        let mut keep = vec![false; self.block_count()];
        reachable.iter().for_each(|block| keep[block.index()] = true);
        for block in (0..keep.len()).map(Block::new) {
            if !keep[block.index()] && self.is_block_live(block) {
                self.remove_block(block);
            }
        }
        true
    }
}
