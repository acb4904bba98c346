//! The layout of IEEE floats, and their classes.

use crate::{Kind, Type};

/// An IEEE format. The precision counts the hidden bit.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct FloatFormat {
    pub exponent: u32,
    pub precision: u32,
}

impl FloatFormat {
    /// Of a float type or its lanes. `x86_fp80` and `ppc_fp128` have none.
    pub fn of(ty: Type) -> Option<Self> {
        let (exponent, precision) = match ty.kind() {
            Kind::Half => (5, 11),
            Kind::BFloat => (8, 8),
            Kind::Float => (8, 24),
            Kind::Double => (11, 53),
            Kind::Fp128 => (15, 113),
            _ => return None,
        };
        Some(Self { exponent, precision })
    }

    pub fn width(self) -> u32 {
        self.exponent + self.precision
    }

    /// Also the exponent of the largest finite number.
    pub fn bias(self) -> u32 {
        (1 << (self.exponent - 1)) - 1
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.width() - 1)
    }

    pub fn least_normal(self) -> u128 {
        1 << (self.precision - 1)
    }

    pub fn one(self) -> u128 {
        u128::from(self.bias()) * self.least_normal()
    }

    pub fn infinity(self) -> u128 {
        self.sign_bit() - self.least_normal()
    }

    pub fn quiet_nan(self) -> u128 {
        self.infinity() + self.least_normal() / 2
    }

    /// Whether it holds every number of `other`.
    pub fn includes(self, other: Self) -> bool {
        self.exponent >= other.exponent && self.precision >= other.precision
    }

    pub fn classify(self, bits: u128) -> FloatClasses {
        let positive = match bits & (self.sign_bit() - 1) {
            0 => FloatClasses::POSITIVE_ZERO,
            size if size < self.least_normal() => FloatClasses::SUBNORMALS & FloatClasses::POSITIVES,
            size if size < self.infinity() => FloatClasses::NORMALS & FloatClasses::POSITIVES,
            size if size == self.infinity() => FloatClasses::POSITIVE_INFINITY,
            size if size < self.quiet_nan() => FloatClasses::SIGNALING_NANS,
            _ => FloatClasses::QUIET_NANS,
        };
        if bits & self.sign_bit() == 0 { positive } else { positive.negated() }
    }
}

/// A set of classes, as the mask of `llvm.is.fpclass`: two bits for NaNs, and then the numbers in increasing order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FloatClasses(pub u16);

impl FloatClasses {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0x3ff);
    pub const SIGNALING_NANS: Self = Self(0x1);
    pub const QUIET_NANS: Self = Self(0x2);
    pub const NANS: Self = Self(0x3);
    pub const NEGATIVE_INFINITY: Self = Self(0x4);
    pub const POSITIVE_INFINITY: Self = Self(0x200);
    pub const INFINITIES: Self = Self(0x204);
    pub const NORMALS: Self = Self(0x108);
    pub const SUBNORMALS: Self = Self(0x90);
    pub const NEGATIVE_ZERO: Self = Self(0x20);
    pub const POSITIVE_ZERO: Self = Self(0x40);
    pub const ZEROS: Self = Self(0x60);
    /// With their zero and their infinity.
    pub const NEGATIVES: Self = Self(0x3c);
    pub const POSITIVES: Self = Self(0x3c0);

    /// From the argument of the attribute `nofpclass`.
    pub fn from_words(text: &str) -> Option<Self> {
        let class = |word: &str| {
            let plain = |word| match word {
                "inf" => Some(Self::INFINITIES),
                "norm" => Some(Self::NORMALS),
                "sub" => Some(Self::SUBNORMALS),
                "zero" => Some(Self::ZEROS),
                _ => None,
            };
            let signed = |letter, side| Some(plain(word.strip_prefix(letter)?)? & side);
            match word {
                "all" => Some(Self::ALL),
                "nan" => Some(Self::NANS),
                "snan" => Some(Self::SIGNALING_NANS),
                "qnan" => Some(Self::QUIET_NANS),
                _ => plain(word)
                    .or_else(|| signed('n', Self::NEGATIVES))
                    .or_else(|| signed('p', Self::POSITIVES))
                    .or_else(|| word.parse().ok().map(|mask| Self(mask) & Self::ALL)),
            }
        };
        text.split_whitespace().try_fold(Self::NONE, |classes, word| Some(classes | class(word)?))
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub fn is_within(self, other: Self) -> bool {
        !self.meets(!other)
    }

    /// This set if the condition holds, and else the empty one.
    #[inline]
    pub fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::NONE }
    }

    /// The classes of the negations of its members.
    pub fn negated(self) -> Self {
        self & Self::NANS | Self(u16::from(((self.0 >> 2) as u8).reverse_bits()) << 2)
    }

    pub fn with_either_sign(self) -> Self {
        self | self.negated()
    }
}

impl std::ops::BitOr for FloatClasses {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for FloatClasses {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl std::ops::Not for FloatClasses {
    type Output = Self;
    #[inline]
    fn not(self) -> Self {
        Self(self.0 ^ Self::ALL.0)
    }
}
