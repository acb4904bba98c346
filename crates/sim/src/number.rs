//! The types of operands, and floats of every width as `f64`.
//!
//! An `f64` holds the exact product of two narrower floats, and has over twice their precision, so computing in it and
//! rounding once more gives the correctly rounded sum, product, quotient or root. A fused sum is rounded to odd first.

use crate::bits::low_mask;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    U16,
    I16,
    U24,
    I24,
    U32,
    I32,
    U64,
    I64,
    F16,
    BF16,
    F32,
    F64,
    /// Two halves, for dot products.
    F16x2,
    BF16x2,
}

const QUIET: u64 = 1 << 51;

impl Kind {
    pub fn width(self) -> u32 {
        match self {
            Self::U16 | Self::I16 | Self::F16 | Self::BF16 => 16,
            Self::U24 | Self::I24 => 24,
            Self::U32 | Self::I32 | Self::F32 | Self::F16x2 | Self::BF16x2 => 32,
            Self::U64 | Self::I64 | Self::F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::I16 | Self::I24 | Self::I32 | Self::I64)
    }

    pub fn integer(self, bits: u64) -> i128 {
        let spare = 64 - self.width();
        if self.is_signed() { ((bits << spare) as i64 >> spare).into() } else { (bits << spare >> spare).into() }
    }

    pub fn saturate(self, number: i128) -> i128 {
        let lowest = if self.is_signed() { -1 << (self.width() - 1) } else { 0 };
        number.clamp(lowest, lowest + i128::from(low_mask(self.width())))
    }

    pub fn fraction_width(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::BF16 => 7,
            Self::F32 => 23,
            _ => 52,
        }
    }

    pub fn bias(self) -> i32 {
        (1 << (self.width() - self.fraction_width() - 2)) - 1
    }

    pub fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// Exact for floats, whose NaNs keep their payload, and for integers of up to 32 bits.
    pub fn real(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 if !f32::from_bits(bits as u32).is_nan() => f32::from_bits(bits as u32).into(),
            Self::F16 | Self::BF16 | Self::F32 => {
                let (width, bias) = (self.fraction_width(), self.bias());
                let fraction = bits & low_mask(width);
                let magnitude = match (bits >> width) as i32 & (2 * bias + 1) {
                    0 => fraction as f64 * power_of_two(1 - bias - width as i32),
                    exponent if exponent > 2 * bias => f64::from_bits(0x7ff << 52 | fraction << (52 - width)),
                    exponent => (fraction | 1 << width) as f64 * power_of_two(exponent - bias - width as i32),
                };
                f64::from_bits(magnitude.to_bits() | bits >> (self.width() - 1) << 63)
            }
            _ => self.integer(bits) as f64,
        }
    }

    /// Rounds a float to nearest and quiets a NaN. An integer is truncated and saturated, and 0 for a NaN.
    pub fn round(self, real: f64) -> u64 {
        match self {
            Self::F64 => quiet(real).to_bits(),
            Self::F32 if !real.is_nan() => (real as f32).to_bits().into(),
            Self::F16 | Self::BF16 | Self::F32 => {
                let (width, bias) = (self.fraction_width(), self.bias());
                let infinity = (2 * bias as u64 + 1) << width;
                let magnitude = if real.is_nan() {
                    infinity | (quiet(real).to_bits() & low_mask(52)) >> (52 - width)
                } else {
                    let exponent = exponent_of(real).clamp(1 - bias, bias + 1);
                    let units = (real.abs() * power_of_two(width as i32 - exponent)).round_ties_even() as u32;
                    infinity.min((((exponent + bias - 1) as u64) << width) + u64::from(units))
                };
                magnitude | u64::from(real.is_sign_negative()) << (self.width() - 1)
            }
            _ => self.saturate(real as i128) as u64 & low_mask(self.width()),
        }
    }

    /// Turns a denormal into a zero of the same sign.
    pub fn flush(self, bits: u64) -> u64 {
        let sign = bits & 1 << (self.width() - 1);
        if (bits ^ sign) >> self.fraction_width() == 0 { sign } else { bits }
    }
}

pub fn quiet(real: f64) -> f64 {
    if real.is_nan() { f64::from_bits(real.to_bits() | QUIET) } else { real }
}

pub fn is_signalling(real: f64) -> bool {
    real.is_nan() && real.to_bits() & QUIET == 0
}

/// For the exponents of normal `f64`s.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Without its bias: -1023 for a zero or a denormal `f64`.
pub fn exponent_of(real: f64) -> i32 {
    (real.to_bits() >> 52 & 0x7ff) as i32 - 1023
}

/// C's `frexp`. Zeros, infinities and NaNs have the exponent 0.
pub fn split(real: f64) -> (f64, i32) {
    if real == 0.0 || !real.is_finite() {
        return (real, 0);
    }
    let lift = if real.is_subnormal() { 64 } else { 0 };
    let normal = real * power_of_two(lift);
    (f64::from_bits(normal.to_bits() & !(0x7ff << 52) | 1022 << 52), exponent_of(normal) + 1 - lift)
}

/// C's `ldexp`. Only the second product can round.
pub fn scale(real: f64, exponent: f64) -> f64 {
    let (fraction, own) = split(real);
    let total = (exponent + f64::from(own)).clamp(-2000.0, 2000.0) as i32;
    fraction * power_of_two(total / 2) * power_of_two(total - total / 2)
}

/// A fused multiply-add of floats narrower than `f64`, rounded to odd so that rounding it again does no harm.
pub fn narrow_fma(left: f64, right: f64, addend: f64) -> f64 {
    let product = left * right;
    let sum = product + addend;
    let addend_part = sum - product;
    let error = (product - (sum - addend_part)) + (addend - addend_part);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if error > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

/// The MODE register.
#[derive(Clone, Copy)]
pub struct Mode(pub u32);

impl Mode {
    /// Rounds to nearest, keeps denormals, and follows IEEE 754 on signalling NaNs.
    pub const IEEE: Self = Self(0x3f0);

    fn pair(self, start: u32, kind: Kind) -> u32 {
        self.0 >> if kind == Kind::F32 { start } else { start + 2 } & 3
    }

    pub fn rounds_to_nearest(self, kind: Kind) -> bool {
        self.pair(0, kind) == 0
    }

    pub fn flushes_inputs(self, kind: Kind) -> bool {
        self.pair(4, kind) & 1 == 0
    }

    pub fn flushes_results(self, kind: Kind) -> bool {
        self.pair(4, kind) & 2 == 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.0 & 1 << 8 != 0
    }

    pub fn is_ieee(self) -> bool {
        self.0 & 1 << 9 != 0
    }
}
