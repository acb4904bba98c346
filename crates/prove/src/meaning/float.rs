//! Float operations on one lane, rounding to nearest even. A NaN that arithmetic makes is quiet, with any sign and
//! payload.

use super::{Execution, Lane, Operator};
use crate::smt::{CHOICE_DEPTH, Format, Rounding, Sort, Term};
use lemmac_ir::{Flags, Op, Type};
use num_bigint::BigInt;

/// `predicate` is the four bits of a `FloatPredicate`, and the operands are floats.
pub fn float_compare(predicate: Term, left: Term, right: Term) -> Term {
    let orders =
        [left.float_equals(right), right.float_less(left), left.float_less(right), left.is_nan().or(right.is_nan())];
    Term::any((0..).zip(orders).map(|(bit, order)| predicate.bit(bit).and(order)))
}

/// The bits of a float, rounded towards zero and saturated, with zero for a NaN; and whether it was out of range.
pub fn float_to_integer(bits: Term, format: Format, width: u32, signed: bool) -> (Term, Term) {
    let fraction_bits = format.precision - 1;
    let exponent = bits.extract(fraction_bits, format.exponent).zext_or_trunc(32);
    let bias = (1u32 << (format.exponent - 1)) - 1;
    let is_special = exponent.equals(exponent.like(2 * bias + 1));
    let is_nan = is_special.and(bits.extract(0, fraction_bits).is_zero().negated());
    let is_huge = is_special.or(exponent.like(bias + width).at_most(exponent, false));
    // A number from 1 up to 2^width, with the point below bit `fraction_bits`.
    let size = width + format.precision;
    let mantissa = Term::bits(1, 1).concat(bits.extract(0, fraction_bits)).zext_or_trunc(size);
    let scaled = mantissa.shift_left(exponent.minus(exponent.like(bias)).zext_or_trunc(size));
    let whole = scaled.extract(fraction_bits, width).zext_or_trunc(width + 1);
    let magnitude = exponent.less(exponent.like(bias), false).choose(whole.like(0), whole);
    let exact = bits.is_negative().choose(magnitude.negative(), magnitude);
    let result = exact.extract(0, width);
    let is_outside = is_huge.or(result.resize(width + 1, signed).differs(exact));
    let low = if signed { Term::signed_min(width) } else { result.like(0) };
    let limit = is_nan.choose(result.like(0), bits.is_negative().choose(low, low.complement()));
    (is_outside.choose(limit, result), is_outside)
}

fn is_signaling(bits: Term, format: Format) -> Term {
    bits.on_each_side(CHOICE_DEPTH, &|bits| match bits.computed_float() {
        Some(_) => Term::truth(false),
        None => bits.as_float(format).is_nan().and(bits.bit(format.precision - 2).negated()),
    })
}

fn is_excluded(operator: &Operator, float: Term) -> Term {
    operator.has(Flags::NNAN).and(float.is_nan()).or(operator.has(Flags::NINF).and(float.float_is("fp.isInfinite")))
}

fn with_sign(bits: Term, is_negative: Term) -> Term {
    is_negative.to_bit().concat(bits.extract(0, bits.width() - 1))
}

pub fn is_in_class(bits: Term, format: Format, mask: Term) -> Term {
    let (float, signals) = (bits.as_float(format), is_signaling(bits, format));
    let sizes = ["fp.isZero", "fp.isSubnormal", "fp.isNormal", "fp.isInfinite"].into_iter().zip(0..);
    let numbers = sizes.map(|(test, size)| {
        float.float_is(test).and(float.float_is("fp.isNegative").choose(mask.bit(5 - size), mask.bit(6 + size)))
    });
    Term::any(numbers).or(float.is_nan().and(signals.choose(mask.bit(0), mask.bit(1))))
}

impl Execution<'_> {
    /// The bits of a float that arithmetic made.
    pub fn computed(&mut self, float: Term) -> Term {
        let format = float.format();
        let quiet_nan = ((BigInt::from(1) << (format.exponent + 1)) - 1) << (format.precision - 2);
        float.float_bits(self.choice(Sort::Bits(format.width())).bit_or(Term::bits(format.width(), quiet_nan)))
    }

    /// With `nsz`, a zero may change its sign.
    fn loosen_zero(&mut self, operator: &Operator, format: Format, bits: Term) -> Term {
        if operator.has(Flags::NSZ).as_truth() == Some(false) {
            return bits;
        }
        let float = bits.as_float(format);
        let flips = Term::all([operator.has(Flags::NSZ), self.choice(Sort::Bool), float.float_is("fp.isZero")]);
        match bits.computed_float() {
            Some((_, nan)) => flips.choose(float.float_sign("fp.neg"), float).float_bits(nan),
            None => flips.choose(with_sign(bits.like(0), float.float_is("fp.isNegative").negated()), bits),
        }
    }

    /// Applies the fast-math flags to a result.
    pub(super) fn finish_float(&mut self, operator: &Operator, format: Format, bits: Term) -> Lane {
        Lane { bits: self.loosen_zero(operator, format, bits), poison: is_excluded(operator, bits.as_float(format)) }
    }

    /// The first operand, of type `source`, or the result is a float. No operand is poison.
    pub(super) fn float(&mut self, operator: &Operator, source: Type, operands: &[Term]) -> Option<Lane> {
        let (op, first) = (operator.op, operands[0]);
        if matches!(op, Op::UIToFP | Op::SIToFP) {
            let bits = self.computed(first.convert_to_float(Format::of(operator.ty)?, op == Op::SIToFP));
            return Some(Lane { bits, poison: operator.has(Flags::NNEG).and(first.is_negative()) });
        }
        let format = Format::of(source)?;
        if op == Op::IsFpClass {
            return Some(Lane::defined(is_in_class(first, format, operands[1]).to_bit()));
        }
        let excluded = Term::any(operands.iter().map(|bits| is_excluded(operator, bits.as_float(format))));
        let lane = match op {
            Op::FCmp => {
                let holds = float_compare(operator.predicate, first.as_float(format), operands[1].as_float(format));
                Lane::defined(holds.to_bit())
            }
            Op::FPToSI | Op::FPToUI | Op::FPToSISat | Op::FPToUISat => {
                let signed = matches!(op, Op::FPToSI | Op::FPToSISat);
                let (bits, is_outside) = float_to_integer(first, format, operator.ty.width(), signed);
                Lane { bits, poison: is_outside.and(Term::truth(matches!(op, Op::FPToSI | Op::FPToUI))) }
            }
            _ => {
                // Elsewhere an operand's sign of zero changes only the sign of a result that is zero.
                let mut operands = operands.to_vec();
                if matches!(op, Op::FDiv | Op::CopySign) {
                    operands[1] = self.loosen_zero(operator, format, operands[1]);
                }
                let bits = self.float_to_float(op, format, Format::of(operator.ty)?, &operands)?;
                self.finish_float(operator, Format::of(operator.ty)?, bits)
            }
        };
        Some(lane.poisoned_if(excluded))
    }

    fn float_to_float(&mut self, op: Op, format: Format, result: Format, operands: &[Term]) -> Option<Term> {
        let floats: Vec<Term> = operands.iter().map(|bits| bits.as_float(format)).collect();
        let (bits, first) = (operands[0], floats[0]);
        let arithmetic = |function| Term::float_arithmetic(function, &floats);
        let sign = Term::signed_min(format.width());
        let new_sign = |bits: Term| if op == Op::FNeg { bits.bit_xor(sign) } else { bits.bit_and(sign.complement()) };
        let float = match op {
            Op::FNeg | Op::FAbs => {
                let function = if op == Op::FNeg { "fp.neg" } else { "fp.abs" };
                let change = |bits: Term| match bits.computed_float().filter(|(float, _)| float.format() == format) {
                    Some((float, nan)) => {
                        let is_negative = Term::truth(op == Op::FNeg).and(nan.is_negative().negated());
                        float.float_sign(function).float_bits(with_sign(nan, is_negative))
                    }
                    None => new_sign(bits),
                };
                return Some(bits.on_each_side(CHOICE_DEPTH, &change));
            }
            Op::CopySign => return Some(with_sign(bits, operands[1].is_negative())),
            Op::FPTrunc | Op::FPExt => first.convert_to_float(result, true),
            Op::FAdd => arithmetic("fp.add"),
            Op::FSub => {
                let negated = self.float_to_float(Op::FNeg, format, format, &operands[1..])?;
                Term::float_arithmetic("fp.add", &[first, negated.as_float(format)])
            }
            Op::FMul => arithmetic("fp.mul"),
            Op::FDiv => arithmetic("fp.div"),
            Op::Sqrt => arithmetic("fp.sqrt"),
            Op::Fma => arithmetic("fp.fma"),
            Op::FMulAdd => {
                let unfused =
                    Term::float_arithmetic("fp.add", &[Term::float_arithmetic("fp.mul", &floats[..2]), floats[2]]);
                self.choice(Sort::Bool).choose(unfused, arithmetic("fp.fma"))
            }
            Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum => {
                let second = floats[1];
                let is_lower =
                    first.float_less(second).or(first.float_equals(second).and(first.float_is("fp.isNegative")));
                let ordered =
                    is_lower.equals(Term::truth(matches!(op, Op::MinNum | Op::Minimum))).choose(first, second);
                let mut keeps_nan = Term::truth(true);
                if matches!(op, Op::MinNum | Op::MaxNum) {
                    // A signaling NaN may be taken for a quiet one.
                    let signals = Term::any(operands.iter().map(|&bits| is_signaling(bits, format)));
                    keeps_nan = signals.and(self.choice(Sort::Bool).negated());
                }
                let otherwise = second.is_nan().choose(keeps_nan.choose(second, first), ordered);
                first.is_nan().choose(keeps_nan.choose(first, second), otherwise)
            }
            Op::Floor => first.round_to_integral(Rounding::Down),
            Op::Ceil => first.round_to_integral(Rounding::Up),
            Op::FTrunc => first.round_to_integral(Rounding::TowardZero),
            Op::Rint | Op::NearbyInt | Op::RoundEven => first.round_to_integral(Rounding::NearestEven),
            Op::Round => first.round_to_integral(Rounding::NearestAway),
            _ => return None,
        };
        Some(self.computed(float))
    }
}
