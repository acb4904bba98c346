//! The ways in which two integers can be ordered.

use lemmac_ir::IntPredicate;
use std::ops::{BitAnd, BitOr};

/// A set of five cases: equal, and then each pair of an unsigned and a signed order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Orders(u8);

impl Orders {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0b11111);
    pub const EQUAL: Self = Self(1);
    pub const UNEQUAL: Self = Self(0b11110);
    pub const BELOW: Self = Self(0b00110);
    pub const ABOVE: Self = Self(0b11000);
    pub const LESS: Self = Self(0b01010);
    pub const GREATER: Self = Self(0b10100);
    pub const SAME_SIGN: Self = Self(0b10011);

    /// Those that the predicate accepts.
    pub fn of(predicate: IntPredicate) -> Self {
        use IntPredicate::*;
        match predicate {
            Eq => Self::EQUAL,
            Ne => Self::UNEQUAL,
            Ugt => Self::ABOVE,
            Uge => Self::ABOVE | Self::EQUAL,
            Ult => Self::BELOW,
            Ule => Self::BELOW | Self::EQUAL,
            Sgt => Self::GREATER,
            Sge => Self::GREATER | Self::EQUAL,
            Slt => Self::LESS,
            Sle => Self::LESS | Self::EQUAL,
        }
    }

    pub fn complement(self) -> Self {
        Self(self.0 ^ Self::ALL.0)
    }

    /// With the two integers in each other's places.
    pub fn swapped(self) -> Self {
        Self(self.0 & 1 | self.0.reverse_bits() >> 2 & Self::UNEQUAL.0)
    }

    pub fn is_within(self, other: Self) -> bool {
        self & other == self
    }

    /// The outcome of a compare, if it is the same in each case.
    pub fn decide(self, predicate: IntPredicate) -> Option<bool> {
        let accepted = self & Self::of(predicate);
        (accepted == Self::NONE || accepted == self).then_some(accepted != Self::NONE)
    }

    /// Of the first and the third of three integers, given those of the second and the third.
    pub fn then(self, next: Self) -> Self {
        if self == Self::EQUAL || next == Self::EQUAL {
            return if self == Self::EQUAL { next } else { self };
        }
        let mut possible = Self::ALL;
        for strict in [Self::BELOW, Self::ABOVE, Self::LESS, Self::GREATER] {
            if (self | next).is_within(strict | Self::EQUAL) {
                possible = possible & (strict | self & next & Self::EQUAL);
            }
        }
        possible
    }
}

impl BitAnd for Orders {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Orders {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
