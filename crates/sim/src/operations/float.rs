//! Float functions that are too long for a row of a table.

use crate::number::{Kind, exponent_of, is_signalling, quiet, scale};
use std::f64::consts::TAU;

/// The first 1201 bits of the fraction of 2/pi.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// A signalling NaN wins, a quiet one loses, and -0 is less than +0.
fn extreme(s0: f64, s1: f64, wanted: std::cmp::Ordering) -> f64 {
    match [s0, s1].into_iter().find(|&source| is_signalling(source)) {
        Some(signalling) => quiet(signalling),
        None if s1.is_nan() || !s0.is_nan() && s0.total_cmp(&s1) == wanted => s0,
        None => s1,
    }
}

pub fn min(s0: f64, s1: f64) -> f64 {
    extreme(s0, s1, std::cmp::Ordering::Less)
}

pub fn max(s0: f64, s1: f64) -> f64 {
    extreme(s0, s1, std::cmp::Ordering::Greater)
}

pub fn median(s0: f64, s1: f64, s2: f64) -> f64 {
    if s0.is_nan() || s1.is_nan() || s2.is_nan() {
        min(min(s0, s1), s2)
    } else {
        max(min(s0, s1), min(max(s0, s1), s2))
    }
}

/// The bit of `v_cmp_class`'s mask.
pub fn class(kind: Kind, bits: u64) -> u32 {
    let real = kind.real(bits);
    if real.is_nan() {
        return u32::from(!is_signalling(real));
    }
    let size =
        [real != 0.0, real.abs() >= kind.smallest_normal(), real.is_infinite()].map(u32::from).iter().sum::<u32>();
    if real.is_sign_negative() { 5 - size } else { 6 + size }
}

/// Never rounds up to 1.
pub fn fraction(kind: Kind, real: f64) -> f64 {
    let (fraction, below_one) = (real - real.floor(), kind.real(kind.round(1.0) - 1));
    if fraction > below_one { below_one } else { fraction }
}

/// Of an angle in whole turns.
pub fn sine(turns: f64) -> f64 {
    if turns != 0.0 && turns % 0.5 == 0.0 { 0.0 } else { libm::sin(turns % 1.0 * TAU) }
}

pub fn cosine(turns: f64) -> f64 {
    sine(turns % 1.0 + 0.25)
}

/// The hardware's `f64` estimates have about the precision of an `f32`, so code that fails to refine them must fail.
pub fn estimate(exact: f64) -> f64 {
    if exact.is_normal() { f64::from_bits(exact.to_bits() >> 28 << 28) } else { exact }
}

pub fn half_toward_zero(real: f64) -> f64 {
    let nearest = Kind::F16.round(real);
    Kind::F16.real(nearest - u64::from(Kind::F16.real(nearest).abs() > real.abs()))
}

pub fn signed_norm(real: f64) -> f64 {
    (real.clamp(-1.0, 1.0) * 32767.0).round_ties_even()
}

pub fn unsigned_norm(real: f64) -> f64 {
    (real * 65535.0).round_ties_even()
}

pub fn insert_byte(real: f64, index: f64, word: f64) -> f64 {
    let mut bytes = (word as u32).to_le_bytes();
    bytes[index as usize & 3] = real as u8;
    u32::from_le_bytes(bytes).into()
}

/// The 53 bits of 2/pi that range reduction needs next for this angle.
pub fn reduction_segment(angle: f64, segment: f64, _: f64) -> f64 {
    let exponent = exponent_of(angle) + 1023;
    let start = (segment as usize & 31) * 53 + (exponent - 1077).max(0) as usize;
    let bit = |index: usize| TWO_OVER_PI.get(index / 64).map_or(0, |word| word >> (63 - index % 64) & 1);
    let bits = (start..start + 53).fold(0, |bits, index| bits << 1 | bit(index));
    scale(bits as f64, if exponent >= 1968 { 128.0 } else { 0.0 } - 53.0 - start as f64)
}
