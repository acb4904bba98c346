//! `a & mask | b & ~mask` is a select if each lane of the mask is all ones or all zeros. The rules find that where the
//! mask is an extended boolean; here it is a constant, or has its lanes in another type.

use super::is_boolean;
use crate::combine::Walk;
use crate::combine::inversion::complemented;
use lemmac_ir::{Function, Inst, Op, Type, Value};
use smallvec::SmallVec;

/// How many complements and casts may lie between a mask and its booleans.
const MAX_STEPS: usize = 6;
const MAX_CONSTANT_LANES: u32 = 64;

/// A mask that has ones in those lanes of `ty` in which `condition` has `outcome`.
#[derive(Clone, Copy)]
struct Mask {
    condition: Value,
    outcome: bool,
    ty: Type,
}

impl Mask {
    fn of(function: &Function, mut value: Value) -> Option<Self> {
        let (mut outcome, mut extended) = (true, None);
        for _ in 0..MAX_STEPS {
            let ty = Some(function.ty(value)).filter(|ty| ty.is_int())?;
            match function.op(value) {
                _ if complemented(function, value).is_some() => outcome = !outcome,
                _ if ty.width() == 1 => return Some(Self { condition: value, outcome, ty: extended.unwrap_or(ty) }),
                Op::SExt if is_boolean(function, function.operand(value, 0)) => extended = Some(ty),
                Op::BitCast => {}
                _ => return None,
            }
            value = function.operand(value, 0);
        }
        None
    }
}

impl Walk<'_> {
    /// `root` joins two `and`s.
    pub(super) fn select_from_masks(&mut self, root: Value) -> Option<Value> {
        let [left, right] = [0, 1].map(|side| self.function.operand_list(self.function.operand(root, side)));
        if let Some(condition) = self.constant_condition(left[1], right[1]) {
            return Some(self.build(
                root,
                Inst::new(Op::Select, self.function.ty(root)),
                &[condition, left[0], right[0]],
            ));
        }
        [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find_map(|(first, second)| {
            let masks = [Mask::of(self.function, left[first])?, Mask::of(self.function, right[second])?];
            self.select_in_mask_lanes(root, masks, [left[1 - first], right[1 - second]])
        })
    }

    /// The lanes in which `mask` is all ones, if `other` is in the rest and both are otherwise zero.
    fn constant_condition(&mut self, mask: Value, other: Value) -> Option<Value> {
        let ty = self.function.ty(mask);
        let is_mixed = |constant| matches!(self.function.op(constant), Op::Aggregate | Op::Data);
        if !is_mixed(mask) || !is_mixed(other) || ty.lanes() > MAX_CONSTANT_LANES {
            return None;
        }
        let mut outcomes = SmallVec::<[Value; 16]>::new();
        for lane in 0..u64::from(ty.lanes()) {
            let mut bits = |constant| {
                let member = self.function.constant_member(&self.module.types, constant, lane)?;
                self.function.as_i64(member)
            };
            let is_chosen = match (bits(mask)?, bits(other)?) {
                (-1, 0) => true,
                (0, -1) => false,
                _ => return None,
            };
            outcomes.push(self.function.bool(is_chosen));
        }
        Some(self.function.aggregate(ty.with_element(Type::I1), &outcomes))
    }

    fn select_in_mask_lanes(&mut self, root: Value, masks: [Mask; 2], mut arms: [Value; 2]) -> Option<Value> {
        let ([mask, other], ty) = (masks, self.function.ty(root));
        // Wider lanes would spread poison to its neighbours.
        if mask.ty == ty || mask.ty != other.ty || !ty.width().is_multiple_of(mask.ty.width()) {
            return None;
        }
        for is_set in [false, true] {
            if self.implied(mask.condition, mask.outcome == is_set, other.condition)? != (other.outcome != is_set) {
                return None;
            }
        }
        if !mask.outcome {
            arms.reverse();
        }
        self.if_cheaper(root, |walk| {
            let [if_true, if_false] = arms.map(|arm| walk.build(root, Inst::new(Op::BitCast, mask.ty), &[arm]));
            let chosen = walk.build(root, Inst::new(Op::Select, mask.ty), &[mask.condition, if_true, if_false]);
            Some(walk.build(root, Inst::new(Op::BitCast, ty), &[chosen]))
        })
    }
}
