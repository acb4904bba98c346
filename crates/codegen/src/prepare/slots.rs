//! Lets static allocas whose lifetimes never overlap share one.
//!
//! A forward data flow finds the allocas that may be alive at each point. Two conflict if one may be alive where the
//! other starts. From the largest down, each joins the first group with which it has no conflict.

use lemmac_ir::{Attr, Block, Function, Module, Op, Value};
use std::cmp::Reverse;

/// A bit for each candidate. Smaller allocas beyond that many keep their own room.
type Set = u128;

/// Past this many walks over the blocks, nothing is shared.
const MAX_WALKS: usize = 12;

#[derive(Default)]
pub(super) struct Slots {
    /// The largest first.
    candidates: Vec<(Reverse<u64>, Value)>,
    /// Of the candidates, in the order of the blocks: the block, whether it is a start, and the candidate.
    markers: Vec<(Block, bool, usize)>,
    /// By block, at its end.
    alive: Vec<Set>,
}

impl Slots {
    /// `blocks` are in reverse postorder.
    pub fn share(&mut self, module: &Module, function: &mut Function, blocks: &[Block]) -> Option<()> {
        self.find_markers(module, function, blocks)?;
        let conflicts = self.find_conflicts(function, blocks)?;
        let mut groups: Vec<(Value, Set)> = Vec::new();
        for (index, &(_, alloca)) in self.candidates.iter().enumerate() {
            let is_free = |members: Set| {
                members & conflicts[index] == 0
                    && (0..index).all(|member| members >> member & 1 == 0 || conflicts[member] >> index & 1 == 0)
            };
            let Some((leader, members)) = groups.iter_mut().find(|group| is_free(group.1)) else {
                groups.push((alloca, 1 << index));
                continue;
            };
            *members |= 1 << index;
            function[*leader] = function[*leader].with_align(function[*leader].align().max(function[alloca].align()));
            function.unlink(*leader);
            function.place_at_start(*leader, Block::ENTRY);
            function.replace(alloca, *leader);
        }
        Some(())
    }

    fn find_markers(&mut self, module: &Module, function: &Function, blocks: &[Block]) -> Option<()> {
        let size = |value: Value| {
            let count =
                function.as_u64(function.operand(value, 0)).filter(|_| function[value].block() == Block::ENTRY)?;
            module.types.size_of(function[value].extra_type()).checked_mul(count)
        };
        let is_alloca = |&value: &Value| function.op(value) == Op::Alloca;
        function.instructions(Block::ENTRY).filter(is_alloca).nth(1)?;
        let mut markers = Vec::new();
        for value in blocks.iter().flat_map(|&block| function.instructions(block)) {
            match function.op(value) {
                // A marker on any other pointer could be for any alloca.
                Op::LifetimeStart | Op::LifetimeEnd => {
                    markers.push((value, Some(function.operand(value, 0)).filter(is_alloca)?))
                }
                Op::Call | Op::Invoke if module.call_has(function, value, Attr::ReturnsTwice) => return None,
                _ => {}
            }
        }
        let started = markers.iter().filter(|marker| function.op(marker.0) == Op::LifetimeStart);
        self.candidates.clear();
        self.candidates.extend(started.filter_map(|&(_, alloca)| Some((Reverse(size(alloca)?), alloca))));
        self.candidates.sort_unstable();
        self.candidates.dedup();
        self.candidates.truncate(Set::BITS as usize);
        self.markers.clear();
        self.markers.extend(markers.into_iter().filter_map(|(marker, alloca)| {
            let index = self.candidates.binary_search(&(Reverse(size(alloca)?), alloca)).ok()?;
            Some((function[marker].block(), function.op(marker) == Op::LifetimeStart, index))
        }));
        (self.candidates.len() > 1).then_some(())
    }

    /// For each candidate, those that may be alive where it starts.
    fn find_conflicts(&mut self, function: &Function, blocks: &[Block]) -> Option<Vec<Set>> {
        let mut conflicts = vec![0; self.candidates.len()];
        self.alive.clear();
        self.alive.resize(function.block_count(), 0);
        for _ in 0..MAX_WALKS {
            let (mut markers, mut changed) = (self.markers.iter().peekable(), false);
            for &block in blocks {
                let mut alive =
                    function.predecessors(block).iter().fold(0, |set, edge| set | self.alive[edge.block.index()]);
                while let Some(&(_, starts, index)) = markers.next_if(|marker| marker.0 == block) {
                    if starts {
                        conflicts[index] |= alive;
                    }
                    alive = alive & !(1 << index) | Set::from(starts) << index;
                }
                changed |= std::mem::replace(&mut self.alive[block.index()], alive) != alive;
            }
            if !changed {
                return Some(conflicts);
            }
        }
        None
    }
}
