//! Estimates how often each block of the IR runs for one call of its function.
//!
//! Branch weights or heuristics give each edge a probability. Then, inner loops first, one entry into each loop is
//! followed around it to see how much comes back, which gives its trip count; a last sweep scales every header by that.

use lemmac_ir::{Attr, Block, Dominators, Function, IntPredicate, LoopId, Loops, MdKind, Module, Op, Type};

/// Weights of an edge, against 1 for an ordinary one.
const COLD: f32 = 1.0 / 1024.0;
const LOOP_EXIT: f32 = 1.0 / 32.0;
const UNLIKELY_COMPARISON: f32 = 0.6;

const MAX_TRIPS: f32 = 256.0;
/// Deeper loops are not followed, which keeps the work linear. They count as two trips.
const MAX_DEPTH: u32 = 16;
/// A cycle with several entries is no loop. Its frequencies are those after this many trips.
const IRREDUCIBLE_TRIPS: usize = 8;
/// These keep sums and quotients of frequencies finite.
const MIN_FREQUENCY: f32 = 1e-9;
const MAX_FREQUENCY: f32 = 1e15;

/// Its buffers are reused from function to function.
#[derive(Default, Debug)]
pub struct Frequencies {
    frequencies: Vec<f32>,
    is_cold: Vec<bool>,
    /// By block, where its edges start in `probabilities`.
    first_edge: Vec<u32>,
    probabilities: Vec<f32>,
    /// By block; one for all but loop headers.
    trips: Vec<f32>,
    /// Each loop's blocks, in reverse postorder.
    members: Vec<(LoopId, Block)>,
    /// By position in reverse postorder, the last position of the irreducible cycles around it, or zero.
    cycle_ends: Vec<u32>,
}

impl Frequencies {
    /// By block. The entry has 1, and unreachable blocks 0.
    pub fn compute(&mut self, module: &Module, function: &Function, dominators: &Dominators, loops: &Loops) -> &[f32] {
        let (count, order) = (function.block_count(), dominators.reverse_postorder());
        for (table, value) in [(&mut self.frequencies, 0.0), (&mut self.trips, 1.0)] {
            table.clear();
            table.resize(count, value);
        }
        self.frequencies[Block::ENTRY.index()] = 1.0;
        if order.len() == 1 {
            return &self.frequencies;
        }
        self.find_cold_blocks(module, function, order);
        let is_irreducible = self.find_irreducible_cycles(function, dominators);
        self.first_edge.resize(count, 0);
        self.probabilities.clear();
        self.members.clear();
        for &block in order {
            self.weigh_edges(module, function, dominators, loops, block);
            let mut id = loops.innermost(block);
            if loops.depth(block) > MAX_DEPTH && loops[id].header == block {
                self.trips[block.index()] = 2.0;
            }
            while id.is_some() && loops[id].depth <= MAX_DEPTH {
                self.members.push((id, block));
                id = loops[id].parent;
            }
        }
        self.members.sort_by_key(|member| member.0);
        let members = std::mem::take(&mut self.members);
        for blocks in members.chunk_by(|left, right| left.0 == right.0) {
            let returning = self.follow(function, dominators, blocks.iter().map(|member| member.1), false);
            self.trips[blocks[0].1.index()] = 1.0 / (1.0 - returning).max(1.0 / MAX_TRIPS);
        }
        self.members = members;
        if is_irreducible {
            self.frequencies.fill(0.0);
        }
        for _ in 0..if is_irreducible { IRREDUCIBLE_TRIPS } else { 1 } {
            self.follow(function, dominators, order.iter().copied(), is_irreducible);
        }
        &self.frequencies
    }

    /// Takes each such cycle to span the positions between the ends of its retreating edge. False if there are none.
    fn find_irreducible_cycles(&mut self, function: &Function, dominators: &Dominators) -> bool {
        self.cycle_ends.clear();
        let (mut start, mut end) = (0, 0);
        for (position, &block) in (0..).zip(dominators.reverse_postorder()) {
            if position > end {
                start = position;
            }
            let sources = function.predecessors(block).iter().map(|edge| edge.block);
            for source in sources.filter(|&source| dominators.is_reachable(source)) {
                if dominators.position(source) > position && !dominators.dominates(block, source) {
                    end = end.max(dominators.position(source));
                }
            }
            self.cycle_ends.push(0);
            if position == end {
                self.cycle_ends[start as usize..].fill(end);
            }
        }
        end != 0
    }

    /// A block is cold if it makes a cold call, cannot go on, or leads only to cold blocks.
    fn find_cold_blocks(&mut self, module: &Module, function: &Function, order: &[Block]) {
        self.is_cold.clear();
        self.is_cold.resize(function.block_count(), false);
        for &block in order.iter().rev() {
            let is_rare_call = |value| {
                function.op(value).is_call()
                    && module
                        .call_attributes(function, value)
                        .iter()
                        .any(|list| list.function.has(Attr::Cold) || list.function.has(Attr::NoReturn))
            };
            self.is_cold[block.index()] = function.op(function.last(block)) != Op::Ret
                && function.successors(block).iter().all(|edge| self.is_cold[edge.block.index()])
                || function.instructions(block).any(is_rare_call);
        }
    }

    fn weigh_edges(
        &mut self,
        module: &Module,
        function: &Function,
        dominators: &Dominators,
        loops: &Loops,
        block: Block,
    ) {
        let (first, successors) = (self.probabilities.len(), function.successors(block));
        self.first_edge[block.index()] = first as u32;
        let terminator = function.last(block);
        if successors.len() > 1
            && let Some(node) = function.attachment(terminator, MdKind::PROF)
        {
            let constants = module.metadata.operands(node).iter().filter_map(|&id| module.metadata.constant(id));
            let weights = constants.filter_map(|constant| module.constants.as_u64(constant));
            self.probabilities.extend(weights.map(|weight| weight as f32 + 0.01));
        }
        if self.probabilities.len() != first + successors.len() {
            self.probabilities.truncate(first);
            let (around, cycle_end) = (loops.innermost(block), self.cycle_ends[dominators.position(block) as usize]);
            self.probabilities.extend(successors.iter().map(|edge| match edge.block {
                target if self.is_cold[target.index()] && !self.is_cold[block.index()] => COLD,
                target if around.is_some() && !loops.contains(around, target) => LOOP_EXIT,
                target if cycle_end != 0 && dominators.position(target) > cycle_end => LOOP_EXIT,
                _ => 1.0,
            }));
            let weights = &mut self.probabilities[first..];
            match function.op(terminator) {
                Op::Invoke => weights[1] = COLD,
                Op::CondBr => {
                    if let Some(likely) = function.likely_successor(block) {
                        (weights[likely], weights[1 - likely]) = (1.0, COLD);
                    } else if weights[0] == weights[1]
                        && let Some(holds) = guess_condition(function, block)
                    {
                        weights[usize::from(holds)] *= UNLIKELY_COMPARISON;
                    }
                }
                _ => {}
            }
        }
        let total: f32 = self.probabilities[first..].iter().sum();
        self.probabilities[first..].iter_mut().for_each(|weight| *weight /= total);
    }

    /// Sends one run from the first block through the others, and returns how much of it comes back there. With
    /// `feeds_back`, the edges that close irreducible cycles carry what they had in the previous sweep.
    fn follow(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        blocks: impl Iterator<Item = Block>,
        feeds_back: bool,
    ) -> f32 {
        let mut blocks = blocks.peekable();
        let start = *blocks.peek().expect("a loop has a header");
        let mut returning = 0.0;
        for block in blocks {
            let mut frequency = 1.0;
            if block != start {
                let forward = function.predecessors(block).iter().filter(|edge| {
                    dominators.is_reachable(edge.block)
                        && (dominators.position(edge.block) < dominators.position(block)
                            || feeds_back && !dominators.dominates(block, edge.block))
                });
                let arriving: f32 = forward.map(|edge| self.flow(edge.block, edge.index as usize)).sum();
                frequency = (arriving * self.trips[block.index()]).clamp(MIN_FREQUENCY, MAX_FREQUENCY);
            }
            self.frequencies[block.index()] = frequency;
            let back = function.successors(block).iter().enumerate().filter(|(_, edge)| edge.block == start);
            returning += back.map(|(index, _)| self.flow(block, index)).sum::<f32>();
        }
        returning
    }

    fn flow(&self, block: Block, successor: usize) -> f32 {
        self.frequencies[block.index()] * self.probabilities[self.first_edge[block.index()] as usize + successor]
    }
}

/// Whether a branch's condition tends to hold: pointers differ, and integers are not zero, minus one or negative.
fn guess_condition(function: &Function, block: Block) -> Option<bool> {
    let condition = function.operand(function.last(block), 0);
    if function.op(condition) != Op::ICmp {
        return None;
    }
    let (left, right) = (function.operand(condition, 0), function.operand(condition, 1));
    let constant = if function.ty(left) == Type::PTR { Some(0) } else { function.as_i64(right) };
    match (function[condition].int_predicate(), constant?) {
        // A test of flags says nothing.
        _ if function.op(left) == Op::And => None,
        (IntPredicate::Eq, 0 | -1) | (IntPredicate::Slt, 0 | 1) => Some(false),
        (IntPredicate::Ne | IntPredicate::Sgt, 0 | -1) => Some(true),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use lemmac_ir::{GlobalId, Inst};

    /// For blocks with these successors. The last returns, and any other without successors is `unreachable`.
    fn frequencies_of(graph: &[&[u32]]) -> Vec<f32> {
        let mut function = Function::new(GlobalId::NONE, &[Type::I1]);
        let blocks: Vec<Block> = graph.iter().map(|_| function.add_block()).collect();
        let condition = function.arguments[0];
        for (&block, successors) in blocks.iter().zip(graph) {
            let op = match successors.len() {
                0 if Some(&block) == blocks.last() => Op::Ret,
                count => [Op::Unreachable, Op::Br, Op::CondBr][count],
            };
            function.append(block, Inst::new(op, Type::VOID), &[condition][..successors.len() / 2]);
            successors.iter().for_each(|&target| function.add_edge(block, Block(target)));
        }
        let (dominators, mut loops) = (Dominators::of(&function), Loops::default());
        loops.compute(&function, &dominators);
        let mut frequencies = Frequencies::default();
        let exact = frequencies.compute(&Module::default(), &function, &dominators, &loops);
        exact.iter().map(|frequency| (frequency * 10.0).round() / 10.0).collect()
    }

    #[test]
    fn branches_split_and_join() {
        assert_eq!(frequencies_of(&[&[1, 2], &[3], &[3], &[]]), [1.0, 0.5, 0.5, 1.0]);
    }

    #[test]
    fn a_dead_end_is_cold() {
        assert_eq!(frequencies_of(&[&[1, 3], &[2], &[], &[]]), [1.0, 0.0, 0.0, 1.0]);
    }

    #[test]
    fn nested_loops_multiply() {
        assert_eq!(frequencies_of(&[&[1], &[2], &[2, 3], &[1, 4], &[]]), [1.0, 33.0, 1089.0, 33.0, 1.0]);
    }

    #[test]
    fn a_cycle_with_two_entries_is_hot() {
        let frequencies = frequencies_of(&[&[1, 2], &[2], &[1, 3], &[]]);
        assert!(frequencies[1] > 4.0 && frequencies[2] > 4.0, "{frequencies:?}");
    }
}
