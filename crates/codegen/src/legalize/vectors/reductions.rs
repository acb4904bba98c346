//! Reductions: the parts are combined into one, whose lanes are combined in turn.

use super::is_mask;
use crate::legalize::pass::Pass;
use crate::prepare::build::Values;
use lemmac_ir::{Flags, Op, Type, Value, low_mask, reduction_step};

impl Pass<'_> {
    pub(super) fn reduce(&mut self, reduction: Value) -> Value {
        let (inst, operands) = (self.function[reduction], self.function.operand_list(reduction));
        let vector = operands[operands.len() - 1];
        let (ty, parts) = (self.ty(vector), self.parts(vector));
        let op = match inst.op {
            op if !is_mask(ty) => op,
            Op::ReduceOr | Op::ReduceUMax | Op::ReduceSMin => Op::ReduceUMax,
            Op::ReduceAdd | Op::ReduceXor => Op::ReduceAdd,
            _ => Op::ReduceUMin,
        };
        let step = reduction_step(op).expect("a reduction");
        let part = self.ty(parts[0]);
        let may_reorder = ty.is_int() || inst.flags.has(Flags::REASSOC);
        let can_fill = ty.lanes().is_multiple_of(part.lanes().max(1)) || ty.is_int() && self.has(Op::BitSelect, part);
        let lanes = if may_reorder && can_fill && ty.lanes() > 2 && self.has(step, part) {
            let combined = self.combine_parts(step, parts, ty.lanes());
            self.reduce_part(op, step, combined)
        } else {
            self.lanes(vector)
        };
        let all = operands[..operands.len() - 1].iter().copied().chain(lanes);
        let result = all.reduce(|result, lane| self.builder().binary(step, result, lane)).expect("a vector has a lane");
        self.cast(Op::Trunc, result, inst.ty)
    }

    fn combine_parts(&mut self, step: Op, mut parts: Values, length: u32) -> Value {
        let ty = self.ty(parts[0]);
        let used = length % ty.lanes();
        if used != 0 {
            let identity = match step {
                Op::Mul => 1,
                Op::And | Op::UMin => u64::MAX,
                Op::SMin => low_mask(ty.width() - 1),
                Op::SMax => 1 << (ty.width() - 1),
                _ => 0,
            };
            let is_used: Values =
                (0..ty.lanes()).map(|lane| self.function.signed_int(ty.scalar(), -i64::from(lane < used))).collect();
            let (is_used, identity) = (self.function.aggregate(ty, &is_used), self.function.int(ty, identity));
            let last = parts.len() - 1;
            parts[last] = self.blend(is_used, parts[last], identity);
        }
        parts.into_iter().reduce(|left, right| self.builder().binary(step, left, right)).expect("a vector has a part")
    }

    /// The scalars that are left to combine.
    fn reduce_part(&mut self, op: Op, step: Op, mut part: Value) -> Values {
        let mut ty = self.ty(part);
        if self.legality.is_selectable(op, ty.scalar(), ty) {
            return Values::from_slice(&[self.builder().node(op, ty.scalar(), &[part])]);
        }
        let half = ty.with_lanes(ty.lanes() / 2);
        if half.lanes() > 1 && self.legality.is_legal_vector(half) && self.has(step, half) {
            let [low, high] = [0, half.lanes()].map(|start| self.run_of_lanes(&[part], start, half));
            (part, ty) = (self.builder().binary(step, low, high), half);
        }
        if matches!(step, Op::And | Op::Or | Op::Xor) && ty.total_width() == 64 {
            let mut word = self.cast(Op::BitCast, part, Type::I64);
            for distance in [32, 16, 8].into_iter().filter(|&distance| distance >= ty.width()) {
                let upper = self.binary_with(Op::LShr, word, distance.into());
                word = self.binary(step, word, upper);
            }
            return Values::from_slice(&[word]);
        }
        (0..ty.lanes()).map(|lane| self.stored_lane(&[part], lane)).collect()
    }
}
