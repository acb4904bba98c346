//! Code behind constant branches, for a walk that must leave blocks and edges alone. A block that is never reached
//! keeps only what it needs to be valid, and an edge that is never taken brings poison to its phis.

use super::Walk;
use crate::queries::taken_successor;
use lemmac_ir::{Block, Edge, Op, Type};

impl Walk<'_> {
    /// Whether control may go from one block to another, as far as the walk has seen.
    fn may_go(&self, from: Block, to: Block) -> bool {
        let (function, terminator) = (&*self.function, self.function.last(from));
        let tested = function.operands(terminator).next();
        let taken = tested.and_then(|tested| taken_successor(function, terminator, tested));
        !self.state.is_unreached[from.index()] && taken.is_none_or(|taken| function.successors(from)[taken].block == to)
    }

    pub(super) fn empty_if_unreached(&mut self, block: Block) {
        let enters = |edge: &Edge| !self.dominators.dominates(block, edge.block) && self.may_go(edge.block, block);
        if block == Block::ENTRY || self.function.predecessors(block).iter().any(enters) {
            return;
        }
        self.state.is_unreached[block.index()] = true;
        let terminator = self.function.last(block);
        if self.function.op(terminator) == Op::Ret && self.function.operand_count(terminator) == 1 {
            let poison = self.function.poison(self.function.ty(self.function.operand(terminator, 0)));
            self.function.set_operand(terminator, 0, poison);
        }
        let mut value = self.function.previous(terminator);
        while value.is_some() {
            let ty = self.function.ty(value);
            if self.function[value].uses() == 0 && self.function.op(value) != Op::LandingPad {
                self.function.remove(value);
            } else if self.function.op(value) != Op::LandingPad && ty != Type::TOKEN {
                let poison = self.function.poison(ty);
                self.function.replace(value, poison);
            }
            value = self.function.previous(value);
        }
    }

    pub(super) fn poison_untaken_edges(&mut self, block: Block) {
        let terminator = self.function.last(block);
        let is_decided =
            self.function.operands(terminator).next().is_some_and(|tested| self.function.is_constant(tested));
        if !is_decided && !self.state.is_unreached[block.index()] {
            return;
        }
        for position in 0..self.function.successors(block).len() {
            let edge = self.function.successors(block)[position];
            let mut phi = self.function.first(edge.block);
            while self.function.op(phi) == Op::Phi && !self.may_go(block, edge.block) {
                let poison = self.function.poison(self.function.ty(phi));
                self.function.set_operand(phi, edge.index as usize, poison);
                phi = self.function.next(phi);
            }
        }
    }
}
