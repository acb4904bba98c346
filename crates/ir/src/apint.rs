//! Integers of a fixed width, with wrapping arithmetic. Up to 128 bits they need no heap.

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{One, ToPrimitive, Zero};
use smallvec::SmallVec;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
enum Bits {
    Small(u128),
    Big(BigUint),
}

/// Operations on two of them require equal widths.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ApInt {
    width: u32,
    bits: Bits,
}

/// The low `width` bits set, for a width of 0 to 64.
#[inline]
pub const fn low_mask(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

/// The signed reading of the low `width` bits, for a width of 1 to 64.
#[inline]
pub const fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

macro_rules! wrapping {
    ($($name:ident: $small:expr, $big:expr;)*) => {$(
        pub fn $name(&self, other: &Self) -> Self {
            debug_assert_eq!(self.width, other.width);
            match (&self.bits, &other.bits) {
                (Bits::Small(a), Bits::Small(b)) => Self::new(self.width, $small(*a, *b)),
                _ => Self::from_bigint(self.width, &$big(self.to_unsigned(), other.to_unsigned())),
            }
        }
    )*};
}

impl ApInt {
    /// Truncates or zero-extends `value`.
    #[inline]
    pub fn new(width: u32, value: u128) -> Self {
        let bits = if width <= 128 { Bits::Small(value & u128::MAX >> (128 - width)) } else { Bits::Big(value.into()) };
        Self { width, bits }
    }

    /// Truncates or sign-extends `value`.
    #[inline]
    pub fn from_signed(width: u32, value: i128) -> Self {
        if width <= 128 { Self::new(width, value as u128) } else { Self::from_bigint(width, &value.into()) }
    }

    /// `value` modulo 2^width.
    pub fn from_bigint(width: u32, value: &BigInt) -> Self {
        let low = (value & ((BigInt::one() << width) - 1u8)).into_parts().1;
        let bits = if width <= 128 { Bits::Small(low.to_u128().unwrap_or_default()) } else { Bits::Big(low) };
        Self { width, bits }
    }

    /// From little-endian bytes, truncated or zero-extended.
    pub fn from_bytes(width: u32, bytes: &[u8]) -> Self {
        if bytes.len() > 16 {
            return Self::from_bigint(width, &BigInt::from_bytes_le(Sign::Plus, bytes));
        }
        let mut buffer = [0; 16];
        buffer[..bytes.len()].copy_from_slice(bytes);
        Self::new(width, u128::from_le_bytes(buffer))
    }

    /// Little-endian, with as many bytes as the width needs.
    pub fn to_bytes(&self) -> SmallVec<[u8; 16]> {
        let mut bytes = match &self.bits {
            Bits::Small(bits) => SmallVec::from_buf(bits.to_le_bytes()),
            Bits::Big(bits) => SmallVec::from_vec(bits.to_bytes_le()),
        };
        bytes.resize(self.width.div_ceil(8) as usize, 0);
        bytes
    }

    pub fn all_ones(width: u32) -> Self {
        Self::from_signed(width, -1)
    }

    pub fn signed_min(width: u32) -> Self {
        Self::new(width, 1).shl(width - 1)
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The unsigned reading, if it fits.
    #[inline]
    pub fn to_u128(&self) -> Option<u128> {
        match &self.bits {
            Bits::Small(bits) => Some(*bits),
            Bits::Big(bits) => bits.to_u128(),
        }
    }

    /// The signed reading, if it fits.
    #[inline]
    pub fn to_i128(&self) -> Option<i128> {
        match &self.bits {
            Bits::Small(bits) => Some((bits << (128 - self.width)) as i128 >> (128 - self.width)),
            Bits::Big(_) => self.to_signed().to_i128(),
        }
    }

    #[inline]
    pub fn low_u64(&self) -> u64 {
        match &self.bits {
            Bits::Small(bits) => *bits as u64,
            Bits::Big(bits) => bits.iter_u64_digits().next().unwrap_or(0),
        }
    }

    pub fn to_unsigned(&self) -> BigInt {
        match &self.bits {
            Bits::Small(bits) => (*bits).into(),
            Bits::Big(bits) => bits.clone().into(),
        }
    }

    pub fn to_signed(&self) -> BigInt {
        if self.is_negative() { self.to_unsigned() - (BigInt::one() << self.width) } else { self.to_unsigned() }
    }

    pub fn bit(&self, index: u32) -> bool {
        match &self.bits {
            Bits::Small(bits) => index < 128 && bits >> index & 1 == 1,
            Bits::Big(bits) => bits.bit(index.into()),
        }
    }

    pub fn is_negative(&self) -> bool {
        self.bit(self.width - 1)
    }

    pub fn is_zero(&self) -> bool {
        match &self.bits {
            Bits::Small(bits) => *bits == 0,
            Bits::Big(bits) => bits.is_zero(),
        }
    }

    pub fn count_ones(&self) -> u32 {
        match &self.bits {
            Bits::Small(bits) => bits.count_ones(),
            Bits::Big(bits) => bits.count_ones() as u32,
        }
    }

    pub fn leading_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Small(bits) => bits.leading_zeros() - (128 - self.width),
            Bits::Big(bits) => self.width - bits.bits() as u32,
        }
    }

    pub fn trailing_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Small(bits) => bits.trailing_zeros().min(self.width),
            Bits::Big(bits) => bits.trailing_zeros().map_or(self.width, |count| count as u32),
        }
    }

    wrapping! {
        add: u128::wrapping_add, std::ops::Add::add;
        sub: u128::wrapping_sub, std::ops::Sub::sub;
        mul: u128::wrapping_mul, std::ops::Mul::mul;
        and: std::ops::BitAnd::bitand, std::ops::BitAnd::bitand;
        or: std::ops::BitOr::bitor, std::ops::BitOr::bitor;
        xor: std::ops::BitXor::bitxor, std::ops::BitXor::bitxor;
    }

    /// Shifts of the width or more give zero.
    pub fn shl(&self, amount: u32) -> Self {
        match &self.bits {
            Bits::Small(bits) => Self::new(self.width, bits.checked_shl(amount).unwrap_or(0)),
            Bits::Big(_) => Self::from_bigint(self.width, &(self.to_unsigned() << amount.min(self.width))),
        }
    }

    pub fn lshr(&self, amount: u32) -> Self {
        match &self.bits {
            Bits::Small(bits) => Self::new(self.width, bits.checked_shr(amount).unwrap_or(0)),
            Bits::Big(bits) => Self { width: self.width, bits: Bits::Big(bits >> amount) },
        }
    }

    pub fn ashr(&self, amount: u32) -> Self {
        match self.to_i128() {
            Some(value) => Self::from_signed(self.width, value >> amount.min(127)),
            None => Self::from_bigint(self.width, &(self.to_signed() >> amount)),
        }
    }

    pub fn zext_or_trunc(&self, width: u32) -> Self {
        self.to_u128().map_or_else(|| Self::from_bigint(width, &self.to_unsigned()), |bits| Self::new(width, bits))
    }

    pub fn sext_or_trunc(&self, width: u32) -> Self {
        self.to_i128()
            .map_or_else(|| Self::from_bigint(width, &self.to_signed()), |bits| Self::from_signed(width, bits))
    }

    pub fn compare_unsigned(&self, other: &Self) -> std::cmp::Ordering {
        match (&self.bits, &other.bits) {
            (Bits::Small(a), Bits::Small(b)) => a.cmp(b),
            _ => self.to_unsigned().cmp(&other.to_unsigned()),
        }
    }

    pub fn compare_signed(&self, other: &Self) -> std::cmp::Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.compare_unsigned(other))
    }
}
