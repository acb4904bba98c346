//! Float operations on one lane, rounding to nearest even. `ppc_fp128` has no meaning here.

use super::{Datum, Evaluation, NoResult, boolean, integer::saturate};
use crate::{ApInt, Flags, Inst, Kind, Op, Type};
use num_bigint::{BigInt, BigUint, Sign};
use num_traits::ToPrimitive;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};
use std::cmp::Ordering;

/// Calls a generic function with the format of a type, or gives `None`.
macro_rules! in_format {
    ($ty:expr, $function:ident($($argument:expr),*)) => {
        match $ty.kind() {
            Kind::Half => Some($function::<Half>($($argument),*)),
            Kind::BFloat => Some($function::<BFloat>($($argument),*)),
            Kind::Float => Some($function::<Single>($($argument),*)),
            Kind::Double => Some($function::<Double>($($argument),*)),
            Kind::X86Fp80 => Some($function::<X87DoubleExtended>($($argument),*)),
            Kind::Fp128 => Some($function::<Quad>($($argument),*)),
            _ => None,
        }
    };
}

fn read<F: Float>(bits: &ApInt) -> F {
    F::from_bits(bits.to_u128().unwrap_or_default())
}

fn written<F: Float>(number: F) -> ApInt {
    ApInt::new(F::BITS as u32, number.to_bits())
}

/// Whether `nnan` or `ninf` makes this operand or result poison.
pub(super) fn excludes(flags: Flags, ty: Type, bits: &ApInt) -> bool {
    fn check<F: Float>(flags: Flags, bits: &ApInt) -> bool {
        flags.has(Flags::NNAN) && read::<F>(bits).is_nan() || flags.has(Flags::NINF) && read::<F>(bits).is_infinite()
    }
    in_format!(ty, check(flags, bits)).unwrap_or(false)
}

/// The first operand, of type `source`, or the result is a float. No operand is poison.
pub(super) fn evaluate(inst: &Inst, source: Type, operands: &[&ApInt]) -> Evaluation {
    let (result_type, first) = (inst.ty.scalar(), operands[0]);
    if inst.op != Op::IsFpClass && operands.iter().any(|bits| excludes(inst.flags, source, bits)) {
        return Ok(Datum::Poison);
    }
    let result = match inst.op {
        Op::UIToFP if inst.flags.has(Flags::NNEG) && first.is_negative() => return Ok(Datum::Poison),
        Op::UIToFP => in_format!(result_type, from_integer(first.to_unsigned())),
        Op::SIToFP => in_format!(result_type, from_integer(first.to_signed())),
        // Every other format fits in `fp128`, so this rounds only once.
        Op::FPTrunc | Op::FPExt => {
            in_format!(source, widen(first)).and_then(|wide| in_format!(result_type, narrow(wide)))
        }
        Op::FPToSI | Op::FPToUI | Op::FPToSISat | Op::FPToUISat => {
            return in_format!(source, to_integer(inst, first)).map(Datum::from).ok_or(NoResult::Unknown);
        }
        _ => in_format!(source, compute(inst, operands)).flatten(),
    };
    let result = result.ok_or(NoResult::Unknown)?;
    Ok((!excludes(inst.flags, result_type, &result)).then_some(result).into())
}

fn widen<F: FloatConvert<Quad>>(bits: &ApInt) -> Quad {
    read::<F>(bits).convert(&mut false).value
}

fn narrow<F: Float>(wide: Quad) -> ApInt
where
    Quad: FloatConvert<F>,
{
    written::<F>(wide.convert(&mut false).value)
}

/// `magnitude * 2^exponent`, correctly rounded unless it is subnormal. `inexact` adds a little to the magnitude,
/// which then has at least two bits more than the format.
fn compose<F: Float>(magnitude: &BigUint, inexact: bool, exponent: i32) -> F {
    let excess = magnitude.bits().saturating_sub(F::PRECISION as u64 + 2);
    let sticky = inexact || magnitude.trailing_zeros().is_some_and(|zeros| zeros < excess);
    let kept = (magnitude >> excess).to_u128().unwrap_or_default() | u128::from(sticky);
    F::from_u128(kept).value.scalbn(exponent + excess as i32)
}

/// The magnitude of a finite number that is not zero, as an integer times a power of two.
fn decompose<F: Float>(number: F) -> (BigUint, i32) {
    let exponent = number.ilogb() + 1 - F::PRECISION as i32;
    (number.abs().scalbn(-exponent).to_u128(128).value.into(), exponent)
}

fn from_integer<F: Float>(integer: BigInt) -> ApInt {
    let magnitude: F = compose(integer.magnitude(), false, 0);
    written(if integer.sign() == Sign::Minus { -magnitude } else { magnitude })
}

fn to_integer<F: Float>(inst: &Inst, bits: &ApInt) -> Option<ApInt> {
    let (number, width) = (read::<F>(bits), inst.ty.width());
    let signed = matches!(inst.op, Op::FPToSI | Op::FPToSISat);
    let saturates = matches!(inst.op, Op::FPToSISat | Op::FPToUISat);
    if number.is_nan() || number.is_zero() {
        return (saturates || number.is_zero()).then(|| ApInt::new(width, 0));
    }
    let (mantissa, exponent) = if number.is_infinite() { (1u8.into(), width as i32) } else { decompose(number) };
    let magnitude = if exponent >= 0 { mantissa << exponent } else { mantissa >> -exponent };
    let exact = BigInt::from_biguint(if number.is_negative() { Sign::Minus } else { Sign::Plus }, magnitude);
    let result = saturate(width, signed, exact.clone());
    (saturates || exact == if signed { result.to_signed() } else { result.to_unsigned() }).then_some(result)
}

fn quieted<F: Float>(number: F) -> F {
    if number.is_nan() { (number + number).value } else { number }
}

fn square_root<F: Float>(number: F) -> F {
    if number.is_nan() || number.is_zero() || number.is_pos_infinity() {
        return quieted(number);
    }
    if number.is_negative() {
        return F::NAN;
    }
    let (mantissa, exponent) = decompose(number);
    let scale = 2 * F::PRECISION as i32 + (exponent & 1);
    let square = mantissa << scale;
    let root = square.sqrt();
    compose(&root, &root * &root != square, (exponent - scale) / 2)
}

/// The number's bit in the mask of `llvm.is.fpclass`.
fn class_bit<F: Float>(number: F) -> u32 {
    if number.is_nan() {
        return u32::from(!number.is_signaling());
    }
    let size = if number.is_infinite() {
        3
    } else if number.is_zero() {
        0
    } else {
        2 - u32::from(number.is_denormal())
    };
    if number.is_negative() { 5 - size } else { 6 + size }
}

fn compute<F: Float>(inst: &Inst, operands: &[&ApInt]) -> Option<ApInt> {
    let [first, second, third] = [0, 1, 2].map(|index| operands.get(index).map_or(F::ZERO, |bits| read::<F>(bits)));
    let sign = ApInt::signed_min(F::BITS as u32);
    let magnitude = || operands[0].and(&sign.sub(&ApInt::new(F::BITS as u32, 1)));
    let rounded = |mode| first.round_to_integral(mode).value;
    Some(written(match inst.op {
        Op::FNeg => return Some(operands[0].xor(&sign)),
        Op::FAbs => return Some(magnitude()),
        Op::CopySign => return Some(magnitude().or(&operands[1].and(&sign))),
        Op::IsFpClass => return Some(boolean(operands[1].bit(class_bit(first)))),
        Op::FCmp => {
            let bit = match first.partial_cmp(&second) {
                Some(Ordering::Equal) => 0,
                Some(Ordering::Greater) => 1,
                Some(Ordering::Less) => 2,
                None => 3,
            };
            return Some(boolean(inst.aux >> bit & 1 != 0));
        }
        Op::FAdd => (first + second).value,
        Op::FSub => (first - second).value,
        Op::FMul => (first * second).value,
        Op::FDiv => (first / second).value,
        Op::FRem => first.c_fmod(second).value,
        Op::Fma | Op::FMulAdd => first.mul_add(second, third).value,
        Op::Sqrt => square_root(first),
        Op::MinNum | Op::MaxNum if first.is_nan() && !first.is_signaling() => quieted(second),
        Op::MinNum | Op::MaxNum if second.is_nan() && !second.is_signaling() => quieted(first),
        Op::MinNum | Op::Minimum => quieted(first.minimum(second)),
        Op::MaxNum | Op::Maximum => quieted(first.maximum(second)),
        Op::Floor => rounded(Round::TowardNegative),
        Op::Ceil => rounded(Round::TowardPositive),
        Op::FTrunc => rounded(Round::TowardZero),
        Op::Rint | Op::NearbyInt | Op::RoundEven => rounded(Round::NearestTiesToEven),
        Op::Round => rounded(Round::NearestTiesToAway),
        _ => return None,
    }))
}
