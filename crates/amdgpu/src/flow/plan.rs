//! Which blocks may be waiting while each block runs. Blocks are named by their positions in the wave's order.
//!
//! The wave always goes on at the earliest block that has lanes or may have, and the others wait. This is Moll and
//! Hack's partial linearization, with loops left in place: a loop's exits wait until no lane goes round again.

use smallvec::SmallVec;

/// In ascending order.
pub(super) type Waiting = SmallVec<[u32; 4]>;

pub(super) struct Node {
    pub successors: SmallVec<[u32; 2]>,
    pub is_divergent: bool,
}

pub(super) struct Plan {
    /// For each block, the others that may be waiting as it starts.
    pub waiting: Vec<Waiting>,
    /// Whether a block can start with other lanes than the block before it had.
    pub is_masked: Vec<bool>,
}

pub(super) fn joined(waiting: &[u32], more: impl IntoIterator<Item = u32>) -> Waiting {
    let mut all: Waiting = waiting.iter().copied().chain(more).collect();
    all.sort_unstable();
    all.dedup();
    all
}

impl Plan {
    pub fn new(nodes: &[Node]) -> Self {
        let mut plan = Self { waiting: vec![Waiting::new(); nodes.len()], is_masked: vec![false; nodes.len()] };
        while plan.sweep(nodes) {}
        plan
    }

    /// Returns whether a loop's header has learnt of more waiting blocks.
    fn sweep(&mut self, nodes: &[Node]) -> bool {
        let mut has_grown = false;
        for (position, node) in (0u32..).zip(nodes) {
            let mut waiting = self.waiting[position as usize].clone();
            if self.is_masked[position as usize] {
                // It may have no lanes, and be skipped.
                self.go_on(&waiting);
            }
            let forward = node.successors.iter().copied().filter(|&successor| successor > position);
            if node.is_divergent {
                forward.clone().for_each(|successor| self.is_masked[successor as usize] = true);
                waiting = joined(&waiting, forward);
                self.go_on(&waiting);
            } else {
                forward.for_each(|successor| self.go_on(&joined(&waiting, [successor])));
            }
            for &header in node.successors.iter().filter(|&&successor| successor <= position) {
                has_grown |= self.add(header, &waiting);
            }
        }
        has_grown
    }

    fn go_on(&mut self, candidates: &[u32]) {
        if let [next, others @ ..] = candidates {
            self.add(*next, others);
        }
    }

    fn add(&mut self, block: u32, others: &[u32]) -> bool {
        others.iter().for_each(|&other| self.is_masked[other as usize] = true);
        let waiting = &mut self.waiting[block as usize];
        let before = waiting.len();
        *waiting = joined(waiting, others.iter().copied());
        waiting.len() > before
    }
}
