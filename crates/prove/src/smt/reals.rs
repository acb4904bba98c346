//! Terms in real numbers.

use super::{Sort, Term};
use num_bigint::BigInt;

impl Term {
    pub fn real(value: impl Into<BigInt>) -> Self {
        Self::call("to_real", Sort::Real, &[Self::integer(value)])
    }

    /// `+`, `-`, `*` or `/`. A quotient by zero is some number.
    pub fn real_arithmetic(self, function: &'static str, other: Self) -> Self {
        Self::call(function, Sort::Real, &[self, other])
    }

    pub fn is_below_zero(self) -> Self {
        Self::call("<", Sort::Bool, &[self, Self::real(0)])
    }
}
