//! Which way a conditional branch is expected to go. The hint is the branch's `aux`: zero, or one more than the
//! likely successor's position.

use super::Function;
use crate::{Block, Op};

impl Function {
    /// The successor that the program said is taken nearly always.
    #[inline]
    pub fn likely_successor(&self, block: Block) -> Option<usize> {
        let branch = self.last(block);
        (branch.is_some() && self[branch].op == Op::CondBr).then(|| usize::from(self[branch].aux).checked_sub(1))?
    }

    /// Requires a block that ends in a conditional branch.
    pub fn set_likely_successor(&mut self, block: Block, successor: usize) {
        let branch = self.last(block);
        self[branch].aux = successor as u8 + 1;
    }
}
