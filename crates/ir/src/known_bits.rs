//! What is known of the bits of a value of at most 64 bits.

use crate::{low_mask, sign_extend};

/// The bits that are zero, and those that are one, unless the value is poison. Bits past its width are in neither.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct KnownBits {
    pub zero: u64,
    pub one: u64,
}

impl KnownBits {
    pub const UNKNOWN: Self = Self { zero: 0, one: 0 };

    #[inline]
    pub const fn constant(bits: u64, width: u32) -> Self {
        Self { zero: !bits & low_mask(width), one: bits & low_mask(width) }
    }

    /// What all values from `low` to `high`, unsigned and inclusive, have in common.
    #[inline]
    pub const fn in_range(low: u64, high: u64, width: u32) -> Self {
        let shared = low_mask(width) & !low_mask(64 - (low ^ high).leading_zeros());
        Self { zero: !low & shared, one: low & shared }
    }

    #[inline]
    pub const fn as_constant(self, width: u32) -> Option<u64> {
        if width <= 64 && self.zero | self.one == low_mask(width) { Some(self.one) } else { None }
    }

    /// What holds of a value that is one or the other.
    #[inline]
    pub const fn either(self, other: Self) -> Self {
        Self { zero: self.zero & other.zero, one: self.one & other.one }
    }

    /// What holds of a value of which both hold.
    #[inline]
    pub const fn both(self, other: Self) -> Self {
        Self { zero: self.zero | other.zero, one: self.one | other.one }
    }

    /// Of the value's complement.
    #[inline]
    pub const fn inverted(self) -> Self {
        Self { zero: self.one, one: self.zero }
    }

    #[inline]
    pub const fn is_non_negative(self, width: u32) -> bool {
        width <= 64 && self.zero >> (width - 1) & 1 != 0
    }

    #[inline]
    pub const fn is_negative(self, width: u32) -> bool {
        self.inverted().is_non_negative(width)
    }

    /// The least and the greatest unsigned reading, for a width of at most 64.
    #[inline]
    pub const fn unsigned_range(self, width: u32) -> (u64, u64) {
        (self.one, !self.zero & low_mask(width))
    }

    /// The least and the greatest signed reading, for a width of at most 64.
    #[inline]
    pub const fn signed_range(self, width: u32) -> (i64, i64) {
        let open_sign = 1 << (width - 1) & !(self.zero | self.one);
        (sign_extend(self.one | open_sign, width), sign_extend(!self.zero & !open_sign, width))
    }

    /// How many of the highest bits are known to be zero, for a width of at most 64.
    #[inline]
    pub const fn leading_zeros(self, width: u32) -> u32 {
        (self.zero << (64 - width)).leading_ones()
    }

    #[inline]
    pub const fn trailing_zeros(self) -> u32 {
        self.zero.trailing_ones()
    }
}
