//! The bits that an integer or a float literal stands for.

use super::lexer::decimal;
use lemmac_ir::{ApInt, Kind, MAX_INT_WIDTH, Type, low_mask};
use num_bigint::BigInt;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

/// As in LLVM, a value that is too wide is truncated.
pub fn int_bits(text: &[u8], width: u32) -> Option<ApInt> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if let Some(magnitude) = decimal(digits).map(i128::from) {
        return Some(ApInt::from_signed(width, if digits.len() < text.len() { -magnitude } else { magnitude }));
    }
    // Reading digits takes quadratic time, and no type has room for more.
    if text.len() > MAX_INT_WIDTH as usize / 3 {
        return None;
    }
    let value = match text {
        b"true" | b"false" if width == 1 => BigInt::from(text == b"true"),
        [b'u', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16)?,
        [b's', b'0', b'x', digits @ ..] => {
            // Its highest set bit is its sign.
            let value = BigInt::parse_bytes(digits, 16)?;
            if value.bits() == 0 { value } else { &value - (BigInt::from(1) << value.bits()) }
        }
        _ if digits.iter().all(u8::is_ascii_digit) => BigInt::parse_bytes(text, 10)?,
        _ => return None,
    };
    Some(ApInt::from_bigint(width, &value))
}

/// A double in a narrower format, if nothing is lost.
fn narrow<T: Float>(bits: u64) -> Option<u128>
where
    Double: FloatConvert<T>,
{
    if f64::from_bits(bits).is_nan() {
        // A conversion would make a signalling NaN quiet.
        let dropped = (Double::PRECISION - T::PRECISION) as u32;
        let kept = bits >> 63 << (T::BITS - 1) | (bits & low_mask(52)) >> dropped;
        return (bits & low_mask(dropped) == 0).then_some(T::INFINITY.to_bits() | u128::from(kept));
    }
    let mut loses = false;
    let narrowed: T = Double::from_bits(bits.into()).convert(&mut loses).value;
    (!loses).then_some(narrowed.to_bits())
}

/// `ty` is a scalar float type, which must hold the value exactly.
pub fn float_bits(text: &str, ty: Type) -> Option<ApInt> {
    let from_double = |bits: u64| match ty.kind() {
        Kind::Half => narrow::<Half>(bits),
        Kind::BFloat => narrow::<BFloat>(bits),
        Kind::Float => narrow::<Single>(bits),
        Kind::Double => Some(bits.into()),
        _ => None,
    };
    let Some(hex) = text.strip_prefix("0x") else {
        return from_double(text.parse::<f64>().ok().filter(|_| text.contains('.'))?.to_bits())
            .map(|bits| ApInt::new(ty.width(), bits));
    };
    let (letter, digits) = hex.split_at_checked(1)?;
    let bits = match (letter, ty.kind()) {
        ("H", Kind::Half) | ("R", Kind::BFloat) | ("K", Kind::X86Fp80) => u128::from_str_radix(digits, 16).ok()?,
        // The low half is written first.
        ("L", Kind::Fp128) | ("M", Kind::PpcFp128) => u128::from_str_radix(digits, 16).ok()?.rotate_left(64),
        _ => from_double(u64::from_str_radix(hex, 16).ok()?)?,
    };
    Some(ApInt::new(ty.width(), bits))
}
