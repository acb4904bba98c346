//! How often each edge is taken, recovered from the frequencies of the blocks.

use super::{MBlock, MachineFunction};

/// Numbers the edges by source and then by position among its successors.
#[derive(Default, Debug)]
pub struct EdgeFrequencies {
    first: Vec<u32>,
    frequencies: Vec<f32>,
}

impl EdgeFrequencies {
    /// An edge that is the only way into its target runs as often as the target. The other edges of its source share
    /// the rest, in proportion to their targets.
    pub fn compute(&mut self, function: &MachineFunction) {
        self.first.clear();
        self.frequencies.clear();
        for block in &function.blocks {
            self.first.push(self.frequencies.len() as u32);
            let targets = || block.successors.iter().map(|&target| &function[target]);
            let (mut known, mut joins) = (0.0, f32::MIN_POSITIVE);
            for target in targets() {
                *(if target.predecessors.len() == 1 { &mut known } else { &mut joins }) += target.frequency;
            }
            let rest = (block.frequency - known).max(block.frequency * 1e-6);
            self.frequencies.extend(targets().map(|target| match target.predecessors.len() {
                1 => target.frequency,
                _ => target.frequency.min(rest * (target.frequency / joins)),
            }));
        }
        self.first.push(self.frequencies.len() as u32);
    }

    /// The number of a block's first outgoing edge.
    #[inline]
    pub fn first_edge(&self, block: MBlock) -> usize {
        self.first[block.index()] as usize
    }

    /// By edge.
    #[inline]
    pub fn all(&self) -> &[f32] {
        &self.frequencies
    }

    /// By successor.
    #[inline]
    pub fn leaving(&self, block: MBlock) -> &[f32] {
        &self.frequencies[self.first_edge(block)..self.first[block.index() + 1] as usize]
    }
}
