//! Uses classes to find constants, and to drop what could only give a result that a flag or an attribute makes poison.

use crate::combine::Walk;
use crate::floats::{allowed_by, excluded_by};
use lemmac_ir::{Flags, FloatClasses as Classes, FloatFormat, Inst, Op, TailKind, Value};

const MAX_DEPTH: u32 = 3;

impl Walk<'_> {
    /// Ordinary code seldom has one, and without one the classes seldom say enough.
    #[inline]
    fn has_special_constant(&self, value: Value) -> bool {
        let is_special =
            |operand| self.function.op(operand) == Op::Float && !self.float_classes(operand).meets(Classes::NORMALS);
        self.function.operands(value).any(is_special)
    }

    /// The constant that stands for all members of these classes.
    fn only_member(&mut self, value: Value, classes: Classes) -> Option<Value> {
        let inst = self.function[value];
        let format = FloatFormat::of(inst.ty)?;
        let bits = match classes {
            Classes::NONE => return Some(self.function.poison(inst.ty)),
            Classes::POSITIVE_ZERO => 0,
            Classes::NEGATIVE_ZERO => format.sign_bit(),
            Classes::POSITIVE_INFINITY => format.infinity(),
            Classes::NEGATIVE_INFINITY => format.sign_bit() | format.infinity(),
            _ => return None,
        };
        Some(self.float_constant(inst.ty, bits))
    }

    pub(super) fn only_float_result(&mut self, value: Value) -> Option<Value> {
        let (inst, classes) = (self.function[value], self.float_classes(value));
        let keeps_payload = matches!(inst.op, Op::Select | Op::FNeg | Op::FAbs | Op::CopySign);
        if classes != Classes::NONE && classes.is_within(Classes::NANS) && !keeps_payload {
            return Some(self.float_constant(inst.ty, FloatFormat::of(inst.ty)?.quiet_nan()));
        }
        let is_any_zero = classes == Classes::ZEROS && inst.flags.has(Flags::NSZ);
        self.only_member(value, if is_any_zero { Classes::POSITIVE_ZERO } else { classes })
    }

    /// For a compare, a select, or arithmetic.
    #[inline]
    pub(super) fn simplify_by_classes(&mut self, root: Value) -> Option<Value> {
        let inst = self.function[root];
        let excluded = excluded_by(inst.flags);
        if inst.ty.is_float() && self.has_special_constant(root) {
            let constant = self.only_float_result(root);
            if constant.is_some() || inst.op == Op::Select {
                return constant.or_else(|| self.only_allowed_arm(root, excluded));
            }
        }
        if excluded == Classes::NONE {
            return None;
        }
        let is_promising = |operand| {
            self.function.op(operand) == Op::Select
                && self.function.ty(operand).is_float()
                && self.has_special_constant(operand)
        };
        let index = self.function.operands(root).position(is_promising)?;
        let mut operands = self.function.operand_list(root);
        operands[index] = self.only_allowed_arm(operands[index], excluded)?;
        Some(self.build_like(root, root, &operands))
    }

    fn only_allowed_arm(&mut self, select: Value, excluded: Classes) -> Option<Value> {
        let excluded = excluded & !Classes::ZEROS.when(self.function[select].flags.has(Flags::NSZ));
        let arms = [1, 2].map(|index| self.function.operand(select, index));
        let allowed = arms[1 - arms.iter().position(|&arm| self.float_classes(arm).is_within(excluded))?];
        self.settle_zero(select);
        Some(allowed)
    }

    /// Simplifies what is returned under the function's `nofpclass`.
    #[inline]
    pub(in crate::combine) fn restrict_returned_float(&mut self, exit: Value) {
        let Some(value) = self.function.operands(exit).next().filter(|&value| self.function.ty(value).is_float())
        else {
            return;
        };
        let excluded = !allowed_by(&self.module.attributes(self.function.id).result);
        let must_stay =
            self.function.op(value) == Op::Call && self.function.call_site(value).tail == TailKind::MustTail;
        if excluded != Classes::NONE
            && !must_stay
            && let Some(simpler) = self.without_classes(exit, value, excluded, 0)
        {
            self.function.set_operand(exit, 0, simpler);
        }
    }

    /// Something simpler that equals the value wherever that has none of these classes.
    fn without_classes(&mut self, anchor: Value, value: Value, excluded: Classes, depth: u32) -> Option<Value> {
        let inst = self.function[value];
        if let Some(constant) = self.only_member(value, self.float_classes(value) & !excluded) {
            return Some(constant).filter(|&constant| constant != value);
        }
        if depth == MAX_DEPTH || !matches!(inst.op, Op::Select | Op::FNeg | Op::FAbs | Op::CopySign) {
            return None;
        }
        let excluded = excluded & !Classes::ZEROS.when(inst.flags.has(Flags::NSZ)) | excluded_by(inst.flags);
        let mut operands = self.function.operand_list(value);
        let (range, inner) = match inst.op {
            Op::Select if let Some(arm) = self.only_allowed_arm(value, excluded) => {
                return self.without_classes(anchor, arm, excluded, depth + 1).or(Some(arm));
            }
            _ if inst.uses() != 1 => return None,
            Op::Select => (1..3, excluded),
            Op::FNeg => (0..1, excluded.negated()),
            Op::FAbs => (0..1, (excluded & !Classes::NEGATIVES).with_either_sign()),
            _ if (!Classes::POSITIVES).is_within(excluded) => {
                return Some(self.build(anchor, Inst::new(Op::FAbs, inst.ty), &operands[..1]));
            }
            _ => (0..1, excluded & excluded.negated()),
        };
        let mut has_changed = false;
        for operand in &mut operands[range] {
            let simpler = self.without_classes(anchor, *operand, inner, depth + 1);
            has_changed |= simpler.is_some();
            *operand = simpler.unwrap_or(*operand);
        }
        has_changed.then(|| self.build_like(anchor, value, &operands))
    }
}
