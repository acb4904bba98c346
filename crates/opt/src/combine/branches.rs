//! Branches: hints, constant conditions, and the blocks that folding leaves unreachable.

use super::Walk;
use lemmac_ir::{Block, MdKind, Op, Value, fold};

/// A weight this many times the other makes a hint.
const LIKELY_RATIO: u64 = 16;

impl Walk<'_> {
    /// Turns `llvm.expect` and branch weights into the hint of the block's branch, before the walk drops them.
    pub(super) fn record_hint(&mut self, block: Block) {
        let branch = self.function.last(block);
        if self.function.op(branch) == Op::CondBr
            && self.function[branch].aux == 0
            && let Some(taken) = self.expected_outcome(branch).or_else(|| self.weighted_outcome(branch))
        {
            self.function.set_likely_successor(block, usize::from(!taken));
        }
    }

    fn expected_outcome(&mut self, branch: Value) -> Option<bool> {
        let condition = self.function.operand(branch, 0);
        let expected = |value| (self.function.op(value) == Op::Expect).then(|| self.function.operand(value, 1));
        let outcome = match self.function.op(condition) {
            Op::ICmp => {
                let operands = [expected(self.function.operand(condition, 0))?, self.function.operand(condition, 1)];
                let compare = self.function[condition];
                fold(self.function, &self.module.types, compare, &operands)?
            }
            _ => expected(condition)?,
        };
        Some(self.function.as_u64(outcome)? != 0)
    }

    fn weighted_outcome(&self, branch: Value) -> Option<bool> {
        let metadata = &self.module.metadata;
        let [_, .., taken, other] = *metadata.operands(self.function.attachment(branch, MdKind::PROF)?) else {
            return None;
        };
        let weight = |node| self.module.constants.as_u64(metadata.constant(node)?);
        let (taken, other) = (weight(taken)?, weight(other)?);
        (taken.max(other) / LIKELY_RATIO > taken.min(other)).then_some(taken > other)
    }

    pub(super) fn visit_conditional_branch(&mut self, branch: Value) {
        let (block, condition) = (self.function[branch].block(), self.function.operand(branch, 0));
        match self.function.op(condition) {
            Op::Int => self.fold_branch(block, usize::from(self.function.is_zero(condition))),
            Op::Undef | Op::Poison => self.fold_branch(block, 1),
            Op::Xor if self.function.as_u64(self.function.operand(condition, 1)) == Some(1) => {
                self.function.set_operand(branch, 0, self.function.operand(condition, 0));
                self.function.swap_successors(block);
                self.function.retain_attachments(branch, |_, kind, _| kind != MdKind::PROF);
            }
            _ => {}
        }
    }

    /// A switch on `x + C` or on `C - x` is one on `x`, with other cases.
    fn move_offset_into_cases(&mut self, switch: Value) {
        let function = &mut *self.function;
        let tested = function.operand(switch, 0);
        let position = match function.op(tested) {
            Op::Add => 1,
            Op::Sub => 0,
            _ => return,
        };
        let Some(offset) = function.as_u64(function.operand(tested, position)) else { return };
        if function[tested].uses() != 1 {
            return;
        }
        for index in 1..function.operand_count(switch) {
            let distance = function.bits_of(function.operand(switch, index)).low_u64().wrapping_sub(offset);
            let case =
                function.int(function.ty(tested), if position == 0 { distance.wrapping_neg() } else { distance });
            function.set_operand(switch, index, case);
        }
        function.set_operand(switch, 0, function.operand(tested, 1 - position));
    }

    pub(super) fn visit_switch(&mut self, switch: Value) {
        self.move_offset_into_cases(switch);
        let tested = self.function.operand(switch, 0);
        if matches!(self.function.op(tested), Op::Int | Op::Undef | Op::Poison) {
            let case = self.function.operands(switch).skip(1).position(|case| case == tested);
            self.fold_branch(self.function[switch].block(), case.map_or(0, |case| case + 1));
        }
    }

    fn fold_branch(&mut self, block: Block, keep: usize) {
        if self.edits_blocks {
            self.function.fold_branch(block, keep);
            self.changed_blocks = true;
        }
    }

    /// Whether folded branches have cut the block off. Such blocks are removed as the walk meets them, so that the phis
    /// after them simplify. Only a cycle with several entries can go unnoticed.
    pub(super) fn is_cut_off(&self, block: Block) -> bool {
        self.changed_blocks
            && block != Block::ENTRY
            && (!self.function.is_block_live(self.dominators.parent(block))
                || self.function.predecessors(block).iter().all(|edge| self.dominators.dominates(block, edge.block)))
    }
}
