//! Bit-vector terms, with SMT-LIB's meaning: a long shift shifts everything out, and division by zero has a value.

use super::term::Head;
use super::{Sort, Term};
use lemmac_ir::ApInt;
use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};

macro_rules! binary {
    ($($method:ident $function:literal,)*) => {$(
        pub fn $method(self, other: Self) -> Self {
            self.combine($function, other)
        }
    )*};
}

impl Term {
    /// The low bits of a number.
    pub fn bits(width: u32, value: impl Into<BigInt>) -> Self {
        Self::intern(Head::Constant(value.into() & ((BigInt::one() << width) - 1)), Sort::Bits(width), &[])
    }

    pub fn from_apint(value: &ApInt) -> Self {
        Self::bits(value.width(), value.to_unsigned())
    }

    /// A constant as wide as this term.
    pub fn like(self, value: impl Into<BigInt>) -> Self {
        Self::bits(self.width(), value)
    }

    pub fn signed_min(width: u32) -> Self {
        Self::bits(width, BigInt::one() << (width - 1))
    }

    pub fn width(self) -> u32 {
        match self.sort() {
            Sort::Bits(width) => width,
            sort => panic!("{sort:?} is not a bit-vector"),
        }
    }

    pub fn signed_value(self) -> Option<BigInt> {
        let (value, width) = (self.value()?, self.width());
        Some(if value.bit(u64::from(width) - 1) { value - (BigInt::one() << width) } else { value })
    }

    binary! {
        plus "bvadd", minus "bvsub", times "bvmul", udiv "bvudiv", urem "bvurem", sdiv "bvsdiv", srem "bvsrem",
        bit_and "bvand", bit_or "bvor", bit_xor "bvxor", shift_left "bvshl", lshr "bvlshr", ashr "bvashr",
    }

    fn compute(self, function: &str, other: Self) -> Option<BigInt> {
        let (left, right) = (self.value()?, other.value()?);
        let amount = right.to_u32().unwrap_or(u32::MAX).min(self.width());
        Some(match function {
            "bvadd" => left + right,
            "bvsub" => left - right,
            "bvmul" => left * right,
            "bvurem" | "bvsrem" if right.is_zero() => left,
            "bvudiv" if right.is_zero() => (-1).into(),
            "bvsdiv" if right.is_zero() => if self.signed_value()?.is_negative() { 1 } else { -1 }.into(),
            "bvudiv" => left / right,
            "bvurem" => left % right,
            "bvsdiv" => self.signed_value()? / other.signed_value()?,
            "bvsrem" => self.signed_value()? % other.signed_value()?,
            "bvand" => left & right,
            "bvor" => left | right,
            "bvxor" => left ^ right,
            "bvshl" => left << amount,
            "bvlshr" => left >> amount,
            "bvashr" => self.signed_value()? >> amount,
            _ => unreachable!("{function} is no binary function"),
        })
    }

    pub(super) fn combine(self, function: &'static str, other: Self) -> Self {
        debug_assert_eq!(self.sort(), other.sort(), "{function}");
        if let Some(value) = self.compute(function, other) {
            return self.like(value);
        }
        let commutes = matches!(function, "bvadd" | "bvmul" | "bvand" | "bvor" | "bvxor");
        let swaps = commutes && (self.value().is_some(), self) > (other.value().is_some(), other);
        let (left, right) = if swaps { (other, self) } else { (self, other) };
        match (function, right.signed_value().and_then(|value| value.to_i8())) {
            ("bvadd" | "bvsub" | "bvor" | "bvxor" | "bvshl" | "bvlshr" | "bvashr", Some(0)) => left,
            ("bvxor", _)
                if let Some(inner) = left.arguments_of("bvxor")
                    && inner[1] == right =>
            {
                inner[0]
            }
            ("bvmul", Some(1)) | ("bvand", Some(-1)) => left,
            ("bvmul" | "bvand", Some(0)) | ("bvor", Some(-1)) => right,
            _ => Self::call(function, self.sort(), &[left, right]),
        }
    }

    pub fn complement(self) -> Self {
        self.value().map_or_else(|| Self::call("bvnot", self.sort(), &[self]), |value| self.like(!value))
    }

    pub fn negative(self) -> Self {
        self.like(0).minus(self)
    }

    pub fn less(self, other: Self, signed: bool) -> Self {
        debug_assert_eq!(self.sort(), other.sort());
        let read = |term: Self| if signed { term.signed_value() } else { term.value() };
        match (read(self), read(other)) {
            (Some(left), Some(right)) => Self::truth(left < right),
            _ if self == other => Self::truth(false),
            _ => Self::call(if signed { "bvslt" } else { "bvult" }, Sort::Bool, &[self, other]),
        }
    }

    pub fn at_most(self, other: Self, signed: bool) -> Self {
        other.less(self, signed).negated()
    }

    /// `length` bits, from bit `low` up.
    pub fn extract(self, low: u32, length: u32) -> Self {
        debug_assert!(length > 0 && low + length <= self.width());
        let node = self.node();
        let inner = |index: usize| node.arguments[index];
        match &node.head {
            _ if length == self.width() => self,
            Head::Constant(value) => Self::bits(length, value >> low),
            Head::Function("extract", indices) => inner(0).extract(low + indices[1], length),
            Head::Function("zero_extend" | "sign_extend", _) if low + length <= inner(0).width() => {
                inner(0).extract(low, length)
            }
            Head::Function("zero_extend", _) if low >= inner(0).width() => Self::bits(length, 0),
            Head::Function("zero_extend", _) if low == 0 => inner(0).zext_or_trunc(length),
            Head::Function("sign_extend", _) if low == 0 => inner(0).sext_or_trunc(length),
            Head::Function("concat", _) if low + length <= inner(1).width() => inner(1).extract(low, length),
            Head::Function("concat", _) if low >= inner(1).width() => inner(0).extract(low - inner(1).width(), length),
            // Both sides of a proof then often have the very same product.
            Head::Function(function @ ("bvadd" | "bvsub" | "bvmul"), _) if low == 0 && self.is_shallow() => {
                inner(0).extract(0, length).combine(function, inner(1).extract(0, length))
            }
            _ => Self::indexed("extract", &[low + length - 1, low], Sort::Bits(length), &[self]),
        }
    }

    /// Whether it has so few levels of arithmetic that a walk through them costs nothing.
    fn is_shallow(self) -> bool {
        fn within(term: Term, levels: u32) -> bool {
            let arguments = ["bvadd", "bvsub", "bvmul"].iter().find_map(|function| term.arguments_of(function));
            arguments.is_none_or(|arguments| levels > 0 && arguments.iter().all(|&inner| within(inner, levels - 1)))
        }
        within(self, 4)
    }

    /// This term above `low`.
    pub fn concat(self, low: Self) -> Self {
        let width = self.width() + low.width();
        match (self.value(), low.value()) {
            (Some(high), Some(value)) => Self::bits(width, high << low.width() | value),
            (Some(high), _) if high.is_zero() => low.zext_or_trunc(width),
            _ => Self::call("concat", Sort::Bits(width), &[self, low]),
        }
    }

    pub fn resize(self, width: u32, signed: bool) -> Self {
        let function = if signed { "sign_extend" } else { "zero_extend" };
        if width <= self.width() {
            return self.extract(0, width);
        }
        if let Some(value) = if signed { self.signed_value() } else { self.value() } {
            return Self::bits(width, value);
        }
        match (self.arguments_of("zero_extend"), self.arguments_of(function)) {
            (Some(inner), _) => inner[0].resize(width, false),
            (_, Some(inner)) => inner[0].resize(width, signed),
            _ => Self::indexed(function, &[width - self.width()], Sort::Bits(width), &[self]),
        }
    }

    pub fn zext_or_trunc(self, width: u32) -> Self {
        self.resize(width, false)
    }

    pub fn sext_or_trunc(self, width: u32) -> Self {
        self.resize(width, true)
    }

    /// Whether a bit is set.
    pub fn bit(self, index: u32) -> Self {
        self.extract(index, 1).equals(Self::bits(1, 1))
    }

    pub fn is_negative(self) -> Self {
        self.bit(self.width() - 1)
    }

    pub fn is_zero(self) -> Self {
        self.equals(self.like(0))
    }

    /// A boolean as one bit.
    pub fn to_bit(self) -> Self {
        self.choose(Self::bits(1, 1), Self::bits(1, 0))
    }

    pub fn count_ones(self) -> Self {
        let width = self.width();
        let enough = width.ilog2() + 1;
        let bits = (0..width).map(|index| self.extract(index, 1).zext_or_trunc(enough));
        bits.fold(Self::bits(enough, 0), Self::plus).zext_or_trunc(width)
    }

    pub fn leading_zeros(self) -> Self {
        let width = self.width();
        (0..width).fold(self.like(width), |lower, index| self.bit(index).choose(self.like(width - 1 - index), lower))
    }

    pub fn trailing_zeros(self) -> Self {
        let width = self.width();
        (0..width).rev().fold(self.like(width), |higher, index| self.bit(index).choose(self.like(index), higher))
    }

    /// Reverses the order of its pieces of `size` bits.
    pub fn reversed(self, size: u32) -> Self {
        (1..self.width() / size)
            .fold(self.extract(0, size), |high, index| high.concat(self.extract(index * size, size)))
    }
}
