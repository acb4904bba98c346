//! The general mechanisms for floats: classes, signs, conditions on one value, arithmetic in another type, and the
//! functions of mathematics.

mod classes;
mod conditions;
mod functions;
mod integers;
mod narrowing;
mod signs;

use super::Walk;
use lemmac_ir::{ApInt, CallSite, Flags, FloatClasses, FloatFormat, Inst, Op, Type, Value};

impl Walk<'_> {
    #[inline]
    pub(super) fn simplify_floats(&mut self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        match inst.op {
            _ if self.state.floats.is_strict => None,
            Op::Select if inst.ty.is_float() => {
                self.simplify_by_classes(value).or_else(|| self.choose_among_integers(value))
            }
            Op::And | Op::Or | Op::Xor | Op::Select if inst.ty.scalar() != Type::I1 => None,
            Op::And | Op::Or | Op::Xor | Op::Select | Op::ICmp | Op::IsFpClass => self.simplify_float_condition(value),
            Op::FCmp => self
                .simplify_special_floats(value)
                .or_else(|| self.simplify_float_condition(value))
                .or_else(|| self.compare_as_integers(value))
                .or_else(|| self.compare_without_canonical_form(value)),
            Op::FAdd | Op::FSub => self.simplify_special_floats(value).or_else(|| self.compute_in_integers(value)),
            Op::FMul => self.simplify_float_scaling(value).or_else(|| self.compute_in_integers(value)),
            Op::FDiv => self.simplify_float_scaling(value),
            Op::FRem => self.simplify_special_floats(value).or_else(|| self.drop_sign_of_operand(value, 1)),
            Op::Fma | Op::FMulAdd | Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum => {
                self.simplify_special_floats(value)
            }
            Op::FNeg => self.sink_float_negation(value).or_else(|| self.simplify_by_classes(value)),
            Op::FAbs | Op::CopySign | Op::Sqrt => self.simplify_by_classes(value),
            Op::FPToSI | Op::FPToUI => self.skip_round_trip(value),
            Op::FPExt => self.convert_integer_at_once(value),
            Op::FPTrunc => self.convert_integer_at_once(value).or_else(|| self.narrow_float_operation(value)),
            op if op.rounds_to_integer() => self.skip_rounding(value),
            _ => None,
        }
    }

    fn simplify_special_floats(&mut self, value: Value) -> Option<Value> {
        self.choose_nan_for_undef(value).or_else(|| self.simplify_by_classes(value))
    }

    fn simplify_float_scaling(&mut self, value: Value) -> Option<Value> {
        self.simplify_special_floats(value)
            .or_else(|| self.cancel_float_negation(value))
            .or_else(|| self.join_powers(value))
    }

    /// Before one user goes around `value`: the others must see the same sign of zero as that one.
    fn settle_zero(&mut self, value: Value) {
        let inst = &mut self.function[value];
        inst.flags = inst.flags.without(Flags::NSZ);
    }

    /// The same operation or call as `model`, with its flags, on other operands.
    fn build_like(&mut self, anchor: Value, model: Value, operands: &[Value]) -> Value {
        let inst = self.function[model];
        match inst.op {
            Op::Call => self.build_call(anchor, model, inst.flags, operands),
            op => self.build(anchor, Inst::new(op, inst.ty).with_aux(inst.aux).with_flags(inst.flags), operands),
        }
    }

    /// It has none of the model's attributes, which speak of other values.
    fn build_call(&mut self, anchor: Value, model: Value, flags: Flags, operands: &[Value]) -> Value {
        let site = CallSite { function_type: self.function.call_site(model).function_type, ..CallSite::default() };
        let inst = self.function.call_inst(Op::Call, self.function.ty(model), site);
        self.build(anchor, inst.with_flags(flags), operands)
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
