//! The general mechanisms for floats: conditions on one value, and arithmetic in another type.

mod conditions;
mod integers;
mod narrowing;

use super::Walk;
use lemmac_ir::{ApInt, FloatClasses, FloatFormat, Inst, Op, Type, Value};

impl Walk<'_> {
    #[inline]
    pub(super) fn simplify_floats(&mut self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        match inst.op {
            _ if self.state.floats.is_strict => None,
            Op::And | Op::Or | Op::Xor | Op::Select if inst.ty.scalar() != Type::I1 => None,
            Op::And | Op::Or | Op::Xor | Op::Select | Op::ICmp | Op::IsFpClass => self.simplify_float_condition(value),
            Op::FCmp => self
                .choose_nan_for_undef(value)
                .or_else(|| self.simplify_float_condition(value))
                .or_else(|| self.decide_float_compare(value))
                .or_else(|| self.compare_as_integers(value)),
            Op::FAdd | Op::FSub | Op::FMul => {
                self.choose_nan_for_undef(value).or_else(|| self.compute_in_integers(value))
            }
            Op::FDiv | Op::FRem | Op::Fma | Op::FMulAdd | Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum => {
                self.choose_nan_for_undef(value)
            }
            Op::FPToSI | Op::FPToUI => self.skip_round_trip(value),
            Op::FPExt => self.convert_integer_at_once(value),
            Op::FPTrunc => self.convert_integer_at_once(value).or_else(|| self.narrow_float_operation(value)),
            op if op.rounds_to_integer() => self.skip_rounding(value),
            _ => None,
        }
    }

    pub(super) fn float_classes(&self, value: Value) -> FloatClasses {
        self.state.floats.classes(self.module, self.function, value)
    }

    pub(super) fn keeps_subnormals(&self, value: Value) -> bool {
        self.state.floats.mode(self.function.ty(value)).is_kept
    }

    fn float_constant(&mut self, ty: Type, bits: u128) -> Value {
        self.function.number(ty, &ApInt::new(ty.width(), bits))
    }

    /// A NaN decides the result, or leaves the other operand.
    fn choose_nan_for_undef(&mut self, value: Value) -> Option<Value> {
        let position = self.function.operands(value).position(|operand| self.function.op(operand) == Op::Undef)?;
        let (inst, mut operands) = (self.function[value], self.function.operand_list(value));
        let ty = self.function.ty(operands[position]);
        operands[position] = self.float_constant(ty, FloatFormat::of(ty)?.quiet_nan());
        Some(self.build(value, Inst::new(inst.op, inst.ty).with_aux(inst.aux), &operands))
    }
}
