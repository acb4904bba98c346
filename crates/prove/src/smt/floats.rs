//! Float terms. SMT-LIB has one NaN, so a float becomes bits only together with the bits that a NaN gets.

use super::{Sort, Term};
pub use lemmac_ir::FloatFormat as Format;

/// How many choices deep a computed float is looked for.
pub const CHOICE_DEPTH: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    fn term(self) -> Term {
        Term::call(["RNE", "RNA", "RTP", "RTN", "RTZ"][self as usize], Sort::Bool, &[])
    }
}

/// Not SMT-LIB's: the bits of its first argument, or its second if the first is a NaN.
pub(super) const FLOAT_BITS: &str = "float_bits";

impl Term {
    pub fn format(self) -> Format {
        match self.sort() {
            Sort::Float(format) => format,
            sort => panic!("{sort:?} is not a float"),
        }
    }

    /// The float and the NaN that [`Self::float_bits`] made these bits from.
    pub fn computed_float(self) -> Option<(Self, Self)> {
        self.arguments_of(FLOAT_BITS).map(|arguments| (arguments[0], arguments[1]))
    }

    /// The condition and the two sides, if [`Self::choose`] made it.
    pub fn as_choice(self) -> Option<(Self, Self, Self)> {
        self.arguments_of("ite").map(|arguments| (arguments[0], arguments[1], arguments[2]))
    }

    /// Whether it is a computed float, or chooses one within this depth.
    pub fn has_computed_float(self, depth: u32) -> bool {
        let either = |(_, then, otherwise): (Self, Self, Self)| {
            then.has_computed_float(depth - 1) || otherwise.has_computed_float(depth - 1)
        };
        self.computed_float().is_some() || depth > 0 && self.as_choice().is_some_and(either)
    }

    /// Applies `read` to each side of a choice of computed floats, so that it need not speak of their NaNs' bits.
    pub fn on_each_side(self, depth: u32, read: &impl Fn(Self) -> Self) -> Self {
        match self.as_choice() {
            Some((condition, then, otherwise)) if self.has_computed_float(depth) => {
                condition.choose(then.on_each_side(depth - 1, read), otherwise.on_each_side(depth - 1, read))
            }
            _ => read(self),
        }
    }

    /// Reads bits as a float.
    pub fn as_float(self, format: Format) -> Self {
        self.on_each_side(CHOICE_DEPTH, &|bits| match bits.computed_float() {
            Some((float, _)) if float.format() == format => float,
            _ => Self::indexed("to_fp", &[format.exponent, format.precision], Sort::Float(format), &[bits]),
        })
    }

    /// A float's bits, or `nan`, which must be a NaN's, if it is one.
    pub fn float_bits(self, nan: Self) -> Self {
        Self::call(FLOAT_BITS, nan.sort(), &[self, nan])
    }

    /// `fp.add`, `fp.mul`, `fp.div`, `fp.fma` or `fp.sqrt`, rounding to nearest even.
    pub fn float_arithmetic(function: &'static str, operands: &[Self]) -> Self {
        let mut arguments = [&[Rounding::NearestEven.term()], operands].concat();
        if matches!(function, "fp.add" | "fp.mul" | "fp.fma") {
            arguments[1..3].sort_unstable();
        }
        Self::call(function, operands[0].sort(), &arguments)
    }

    /// `fp.neg` or `fp.abs`.
    pub fn float_sign(self, function: &'static str) -> Self {
        Self::call(function, self.sort(), &[self])
    }

    /// `fp.isNaN`, `fp.isInfinite`, `fp.isZero`, `fp.isSubnormal`, `fp.isNormal` or `fp.isNegative`.
    pub fn float_is(self, function: &'static str) -> Self {
        Self::call(function, Sort::Bool, &[self])
    }

    pub fn is_nan(self) -> Self {
        self.float_is("fp.isNaN")
    }

    pub fn float_less(self, other: Self) -> Self {
        Self::call("fp.lt", Sort::Bool, &[self, other])
    }

    /// As IEEE compares: a NaN equals nothing, and the zeros are equal.
    pub fn float_equals(self, other: Self) -> Self {
        Self::call("fp.eq", Sort::Bool, &[self.min(other), self.max(other)])
    }

    pub fn round_to_integral(self, rounding: Rounding) -> Self {
        Self::call("fp.roundToIntegral", self.sort(), &[rounding.term(), self])
    }

    /// Converts a float, or an integer in a bit-vector, rounding to nearest even. `signed` is for the integer.
    pub fn convert_to_float(self, format: Format, signed: bool) -> Self {
        let function = if signed || matches!(self.sort(), Sort::Float(_)) { "to_fp" } else { "to_fp_unsigned" };
        let arguments = [Rounding::NearestEven.term(), self];
        Self::indexed(function, &[format.exponent, format.precision], Sort::Float(format), &arguments)
    }
}
