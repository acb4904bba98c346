//! Terms in unbounded integers.

use super::term::Head;
use super::{Sort, Term};
use num_bigint::BigInt;
use num_traits::{One, Zero};

impl Term {
    pub fn integer(value: impl Into<BigInt>) -> Self {
        Self::intern(Head::Constant(value.into()), Sort::Int, &[])
    }

    pub fn int_plus(self, other: Self) -> Self {
        match (self.value(), other.value()) {
            (Some(left), Some(right)) => Self::integer(left + right),
            (Some(zero), _) if zero.is_zero() => other,
            (_, Some(zero)) if zero.is_zero() => self,
            _ => Self::call("+", Sort::Int, &[self.min(other), self.max(other)]),
        }
    }

    pub fn int_minus(self, other: Self) -> Self {
        if self == other { Self::integer(0) } else { self.int_plus(other.int_times(Self::integer(-1))) }
    }

    pub fn int_times(self, other: Self) -> Self {
        match (self.value(), other.value()) {
            (Some(left), Some(right)) => Self::integer(left * right),
            (Some(_), None) => other.int_times(self),
            (_, Some(one)) if one.is_one() => self,
            (_, Some(zero)) if zero.is_zero() => other,
            _ => Self::call("*", Sort::Int, &[self.min(other), self.max(other)]),
        }
    }

    pub fn int_less(self, other: Self) -> Self {
        match (self.value(), other.value()) {
            (Some(left), Some(right)) => Self::truth(left < right),
            _ if self == other => Self::truth(false),
            _ => Self::call("<", Sort::Bool, &[self, other]),
        }
    }

    pub fn int_at_most(self, other: Self) -> Self {
        other.int_less(self).negated()
    }
}
