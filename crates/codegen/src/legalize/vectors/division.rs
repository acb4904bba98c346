//! Division of a vector by constants, as a multiplication by their reciprocals.
//!
//! Each lane may have its own divisor, so the recipe is one that suits them all: the reciprocal has one bit more than
//! the lane, and that bit is an addition of the dividend.

use crate::legalize::pass::Pass;
use crate::prepare::build::Values;
use lemmac_ir::{Builder, Op, Type, Value};

fn ceiling_log(divisor: i128) -> u32 {
    (divisor as u128).next_power_of_two().ilog2()
}

struct Divisors {
    ty: Type,
    lanes: Vec<i128>,
}

impl Divisors {
    /// A constant with a function of each divisor.
    fn map(&self, builder: &mut Builder, number: impl Fn(i128) -> i128) -> Value {
        let lanes: Values =
            self.lanes.iter().map(|&it| builder.signed_int(self.ty.scalar(), number(it) as i64)).collect();
        builder.aggregate(self.ty, &lanes)
    }

    /// Applies an operation for which zero changes nothing.
    fn apply(&self, builder: &mut Builder, op: Op, left: Value, number: impl Fn(i128) -> i128) -> Value {
        if self.lanes.iter().all(|&divisor| number(divisor) == 0) {
            return left;
        }
        let right = self.map(builder, number);
        builder.binary(op, left, right)
    }

    fn unsigned_quotient(&self, builder: &mut Builder, dividend: Value) -> Value {
        let width = self.ty.width();
        let reciprocal = self.map(builder, |divisor| (((1 << ceiling_log(divisor)) - divisor) << width) / divisor + 1);
        let high = builder.binary(Op::UMulHigh, dividend, reciprocal);
        let rest = builder.binary(Op::Sub, dividend, high);
        let half = self.apply(builder, Op::LShr, rest, |divisor| ceiling_log(divisor).min(1).into());
        let sum = builder.binary(Op::Add, high, half);
        self.apply(builder, Op::LShr, sum, |divisor| ceiling_log(divisor).saturating_sub(1).into())
    }

    fn signed_quotient(&self, builder: &mut Builder, dividend: Value) -> Value {
        let (width, log) = (self.ty.width(), |divisor: i128| ceiling_log(divisor.abs()).max(1));
        let magnitude = if self.are_signed_powers() {
            let sign = builder.binary_with(Op::AShr, dividend, (width - 1).into());
            let bias = self.apply(builder, Op::LShr, sign, |divisor| (width - log(divisor)).into());
            let sum = builder.binary(Op::Add, dividend, bias);
            self.apply(builder, Op::AShr, sum, |divisor| log(divisor).into())
        } else {
            let reciprocal = self.map(builder, |divisor| (1 << (width + log(divisor) - 1)) / divisor.abs() + 1);
            let high = builder.binary(Op::SMulHigh, dividend, reciprocal);
            let sum = builder.binary(Op::Add, high, dividend);
            let floor = self.apply(builder, Op::AShr, sum, |divisor| (log(divisor) - 1).into());
            let is_negative = builder.binary_with(Op::LShr, dividend, (width - 1).into());
            builder.binary(Op::Add, floor, is_negative)
        };
        let flipped = self.apply(builder, Op::Xor, magnitude, |divisor| divisor >> 127);
        self.apply(builder, Op::Sub, flipped, |divisor| divisor >> 127)
    }

    fn are_signed_powers(&self) -> bool {
        self.lanes.iter().all(|divisor| divisor.abs() > 1 && divisor.unsigned_abs().is_power_of_two())
    }
}

impl Pass<'_> {
    /// `part` is the type of the vector's parts.
    pub(super) fn divide_by_constants(&mut self, op: Op, operands: &[Value], part: Type) -> Option<Value> {
        let (&[dividend, divisor], is_signed) = (operands, matches!(op, Op::SDiv | Op::SRem)) else { return None };
        let (ty, bytes) = (self.ty(dividend), Type::I8.with_lanes(8));
        let has_long_products = self.legality.is_selectable(Op::UMulLong, bytes.with_element(Type::I16), bytes);
        if !self.function.is_constant(divisor) || !part.is_vector() || !has_long_products {
            return None;
        }
        let lane = |index: u32| {
            let lane = self.function.constant_member(&self.module.types, divisor, index.into())?;
            let number =
                if is_signed { self.function.as_i64(lane)?.into() } else { i128::from(self.function.as_u64(lane)?) };
            (number != 0).then_some(number)
        };
        let divisors = Divisors { ty, lanes: (0..ty.lanes()).map(lane).collect::<Option<_>>()? };
        if ty.width() > 32 && !(is_signed && divisors.are_signed_powers()) {
            return None;
        }
        let builder = &mut self.builder();
        let quotient = if is_signed {
            divisors.signed_quotient(builder, dividend)
        } else {
            divisors.unsigned_quotient(builder, dividend)
        };
        if matches!(op, Op::UDiv | Op::SDiv) {
            return Some(quotient);
        }
        let product = if divisors.lanes.iter().all(|&divisor| divisor > 0 && divisor.count_ones() == 1) {
            divisors.apply(builder, Op::Shl, quotient, |divisor| divisor.ilog2().into())
        } else {
            builder.binary(Op::Mul, quotient, divisor)
        };
        Some(builder.binary(Op::Sub, dividend, product))
    }
}
