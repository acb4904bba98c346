//! The unbounded integers of a rule's expressions, as bit-vectors that are wide enough.
//!
//! Each number carries bounds, from which its width follows. Only `2^K` could make them huge. Where `K` is beyond a
//! cap the number is *unsure*: it could be anything, or undefined, and a proof must hold whatever it is.

use crate::smt::{Sort, Term};
use lemmac_ir::IntPredicate;
use lemmac_rules::{Builtin, compute};
use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};

/// A larger exponent is undefined.
const MAX_EXPONENT: u32 = 1 << 18;
/// A wider number is unsure.
const MAX_BITS: u32 = 1 << 13;

#[derive(Clone, Debug)]
pub(super) struct Number {
    /// Read as signed. It and the bounds are right only where the number is defined and sure.
    term: Term,
    low: BigInt,
    high: BigInt,
    /// If it is known to be a power of two.
    exponent: Option<Term>,
    pub defined: Term,
    pub unsure: Term,
}

fn power(exponent: u32) -> BigInt {
    BigInt::one() << exponent
}

fn width_for(low: &BigInt, high: &BigInt) -> u32 {
    [low, high]
        .map(|bound| if bound.is_negative() { (!bound).bits() } else { bound.bits() })
        .into_iter()
        .fold(0, u64::max) as u32
        + 1
}

fn extremes(values: impl IntoIterator<Item = BigInt> + Clone) -> (BigInt, BigInt) {
    (values.clone().into_iter().min().unwrap_or_default(), values.into_iter().max().unwrap_or_default())
}

impl Number {
    fn new(term: Term, low: BigInt, high: BigInt) -> Self {
        let (low, high) = term.signed_value().map_or((low, high), |value| (value.clone(), value));
        let term = term.sext_or_trunc(width_for(&low, &high));
        Self { term, low, high, exponent: None, defined: Term::truth(true), unsure: Term::truth(false) }
    }

    pub fn constant(value: impl Into<BigInt>) -> Self {
        let value = value.into();
        Self::new(Term::bits(width_for(&value, &value), value.clone()), value.clone(), value)
    }

    pub fn undefined() -> Self {
        Self::constant(0).defined_if(Term::truth(false))
    }

    pub fn truth(holds: Term) -> Self {
        Self::new(holds.choose(Term::bits(2, 1), Term::bits(2, 0)), 0.into(), 1.into())
    }

    pub fn read(bits: Term, signed: bool) -> Self {
        let width = bits.width();
        if signed {
            Self::new(bits, -power(width - 1), power(width - 1) - 1)
        } else {
            Self::up_to(bits, power(width) - 1)
        }
    }

    /// The unsigned reading of bits that are known to be at most `high`.
    pub fn up_to(bits: Term, high: impl Into<BigInt>) -> Self {
        Self::new(bits.zext_or_trunc(bits.width() + 1), 0.into(), high.into())
    }

    /// Notes that it is `2^exponent`.
    pub fn with_exponent(self, exponent: Term) -> Self {
        Self { exponent: Some(exponent), ..self }
    }

    pub fn value(&self) -> Option<BigInt> {
        self.term
            .signed_value()
            .filter(|_| self.defined.as_truth() == Some(true) && self.unsure.as_truth() == Some(false))
    }

    pub fn holds(&self) -> Term {
        self.term.is_zero().negated()
    }

    pub fn may_be_defined(&self) -> Term {
        self.unsure.or(self.defined)
    }

    pub fn may_hold(&self) -> Term {
        self.unsure.or(self.defined.and(self.holds()))
    }

    pub fn low_bits(&self, width: u32) -> Term {
        let bits = self.at(width);
        if self.unsure.as_truth() == Some(false) {
            bits
        } else {
            self.unsure.choose(Term::variable(Sort::Bits(width)), bits)
        }
    }

    /// Its value where it is defined and sure.
    pub fn term(&self) -> Term {
        self.term
    }

    fn at(&self, width: u32) -> Term {
        // An extension by zeros meets more of the terms that operations make.
        if self.low.is_negative() || self.term.width() == 1 {
            self.term.sext_or_trunc(width)
        } else {
            self.term.extract(0, self.term.width() - 1).zext_or_trunc(width)
        }
    }

    fn width(&self) -> u32 {
        self.term.width()
    }

    pub fn defined_if(self, condition: Term) -> Self {
        Self { defined: self.defined.and(condition), ..self }
    }

    /// Makes it undefined or unsure where `other` is.
    fn needing(self, other: &Self) -> Self {
        Self { defined: self.defined.and(other.defined), unsure: self.unsure.or(other.unsure), ..self }
    }

    pub fn less(&self, other: &Self) -> Term {
        if self.high < other.low || self.low >= other.high {
            return Term::truth(self.high < other.low);
        }
        let width = self.width().max(other.width());
        self.at(width).less(other.at(width), true)
    }

    pub fn equals(&self, other: &Self) -> Term {
        if self.high < other.low || other.high < self.low {
            return Term::truth(false);
        }
        let width = self.width().max(other.width());
        self.at(width).equals(other.at(width))
    }

    pub fn is_within(&self, low: impl Into<BigInt>, high: impl Into<BigInt>) -> Term {
        self.less(&Self::constant(low)).or(Self::constant(high).less(self)).negated()
    }

    /// The same number wherever it is within these bounds.
    pub fn narrowed(&self, low: impl Into<BigInt>, high: impl Into<BigInt>) -> Self {
        let (low, high) = (low.into(), high.into());
        let (low, high) = (self.low.clone().clamp(low.clone(), high.clone()), self.high.clone().clamp(low, high));
        let term = self.term.value().map_or(self.term, |_| Self::constant(low.clone()).term);
        Self::new(term, low, high).needing(self)
    }

    fn arithmetic(&self, other: &Self, (low, high): (BigInt, BigInt), apply: fn(Term, Term) -> Term) -> Self {
        let width = width_for(&low, &high);
        if width > MAX_BITS {
            return Self { unsure: Term::truth(true), ..Self::constant(0) };
        }
        Self::new(apply(self.at(width), other.at(width)), low, high)
    }

    fn plus(&self, other: &Self) -> Self {
        self.arithmetic(other, (&self.low + &other.low, &self.high + &other.high), Term::plus)
    }

    fn minus(&self, other: &Self) -> Self {
        self.arithmetic(other, (&self.low - &other.high, &self.high - &other.low), Term::minus)
    }

    fn times(&self, other: &Self) -> Self {
        let corners = [&self.low, &self.high].map(|left| [&other.low, &other.high].map(|right| left * right));
        let (low, high) = extremes(corners.concat());
        match other.exponent.filter(|_| width_for(&low, &high) <= MAX_BITS) {
            Some(exponent) => {
                let width = width_for(&low, &high).max(exponent.width());
                Self::new(self.at(width).shift_left(exponent.zext_or_trunc(width)), low, high)
            }
            None if self.exponent.is_some() && other.exponent.is_none() => other.times(self),
            None => self.arithmetic(other, (low, high), Term::times),
        }
    }

    fn choose(condition: Term, then: &Self, otherwise: &Self) -> Self {
        let width = then.width().max(otherwise.width());
        let term = condition.choose(then.at(width), otherwise.at(width));
        Self::new(term, then.low.clone().min(otherwise.low.clone()), then.high.clone().max(otherwise.high.clone()))
    }

    fn magnitude(&self) -> BigInt {
        self.low.abs().max(self.high.abs())
    }

    /// The quotient or the remainder, by a divisor that is not zero.
    fn divided(&self, other: &Self, is_remainder: bool) -> Self {
        let is_natural = !self.low.is_negative() && !other.low.is_negative();
        let high = if is_remainder { self.magnitude().min(other.magnitude()) } else { self.magnitude() };
        let low = if is_natural { BigInt::zero() } else { -&high };
        let width = self.width().max(other.width()) + 1;
        let (left, right) = (self.at(width), other.at(width));
        let term = if other.exponent.is_some() {
            let (is_negative, amount) =
                (self.less(&Self::constant(0)), other.exponent.unwrap_or(right).zext_or_trunc(width));
            let size = is_negative.choose(left.negative(), left);
            let size = if is_remainder { size.bit_and(right.minus(right.like(1))) } else { size.lshr(amount) };
            is_negative.choose(size.negative(), size)
        } else if is_natural {
            let (left, right) = (self.at((width - 2).max(1)), other.at((width - 2).max(1)));
            if is_remainder { left.urem(right) } else { left.udiv(right) }.zext_or_trunc(width)
        } else if is_remainder {
            left.srem(right)
        } else {
            left.sdiv(right)
        };
        Self::new(term, low, high)
    }

    fn bitwise(&self, other: &Self, builtin: Builtin) -> Self {
        let width = self.width().max(other.width());
        let naturals: Vec<_> = [self, other].into_iter().filter(|side| !side.low.is_negative()).collect();
        let (low, high) = match naturals.iter().map(|side| &side.high).min() {
            Some(least) if builtin == Builtin::BitAnd => (0.into(), least.clone()),
            _ => (if naturals.len() == 2 { 0.into() } else { -power(width - 1) }, power(width - 1) - 1),
        };
        let apply = match builtin {
            Builtin::BitAnd => Term::bit_and,
            Builtin::BitOr => Term::bit_or,
            _ => Term::bit_xor,
        };
        self.arithmetic(other, (low, high), apply)
    }

    fn power_of_two(&self, cap: u32) -> Self {
        let is_exponent = self.is_within(0, MAX_EXPONENT);
        let cap = match self.high.to_u32() {
            Some(high) if high <= 2 * cap + 8 || self.low == self.high && high < MAX_BITS => high,
            _ => cap + 1,
        };
        let exponent = self.narrowed(0, cap);
        let [low, high] = [&exponent.low, &exponent.high].map(|bound| bound.to_u32().unwrap_or(cap));
        let term = Term::bits(high + 2, 1).shift_left(exponent.at(high + 2));
        let unsure = is_exponent.and(Self::constant(cap).less(self));
        Self { unsure, defined: is_exponent, exponent: Some(exponent.term), ..Self::new(term, power(low), power(high)) }
    }

    fn count(&self, count: impl Fn(Term) -> Term) -> Self {
        Self::up_to(count(self.term), self.width())
    }

    fn of_predicate(&self, value: impl Fn(IntPredicate) -> u8) -> Self {
        let step = |rest: Self, &predicate: &IntPredicate| {
            Self::choose(self.equals(&Self::constant(predicate as u8)), &Self::constant(value(predicate)), &rest)
        };
        IntPredicate::ALL
            .iter()
            .fold(Self::constant(0), step)
            .defined_if(self.is_within(0, IntPredicate::ALL.len() - 1))
    }

    /// `cap` is the width of the widest type at hand.
    pub fn apply(builtin: Builtin, arguments: &[Self], cap: u32) -> Self {
        use Builtin::*;
        if let Some(values) = arguments.iter().map(Self::value).collect::<Option<Vec<_>>>() {
            return compute(builtin, |index| Some(values[index].clone())).map_or_else(Self::undefined, Self::constant);
        }
        let (left, right) = (&arguments[0], &arguments[1.min(arguments.len() - 1)]);
        let (zero, one) = (Self::constant(0), Self::constant(1));
        let call = |builtin, arguments: &[&Self]| {
            Self::apply(builtin, &arguments.iter().map(|&argument| argument.clone()).collect::<Vec<_>>(), cap)
        };
        let sign_bit = || call(PowerOfTwo, &[&call(Subtract, &[right, &one])]);
        let is_mask = |number: &Self| zero.bitwise(number, BitOr).bitwise(&number.plus(&one), BitAnd).holds().negated();
        let result = match builtin {
            And => return call(Choose, &[left, &call(NotEqual, &[right, &zero]), &zero]),
            Or => return call(Choose, &[left, &one, &call(NotEqual, &[right, &zero])]),
            Choose => {
                let (holds, otherwise) = (left.holds(), &arguments[2]);
                let defined = holds.choose(right.defined, otherwise.defined);
                let unsure = holds.choose(right.unsure, otherwise.unsure);
                return Self { defined, unsure, ..Self::choose(holds, right, otherwise) }.needing(left);
            }
            Add => left.plus(right),
            Subtract => left.minus(right),
            Multiply => left.times(right),
            Divide | Remainder => left.divided(right, builtin == Remainder).defined_if(right.holds()),
            Divides => Self::truth(left.holds().and(right.divided(left, true).holds().negated())),
            PowerOfTwo => left.power_of_two(cap),
            ShiftLeft => call(Multiply, &[left, &right.power_of_two(cap)]),
            ShiftRight => {
                let width = left.width().max(right.width());
                let (low, high) = (left.low.clone().min(0.into()), left.high.clone().max((-1).into()));
                let least = right.low.to_u32().unwrap_or(0).min(width);
                let shifted = Self::new(left.at(width).ashr(right.at(width)), low >> least, high >> least);
                shifted.defined_if(right.is_within(0, MAX_EXPONENT))
            }
            BitAnd | BitOr | BitXor => left.bitwise(right, builtin),
            BitNot => Self::new(left.term.complement(), !&left.high, !&left.low),
            Equal => Self::truth(left.equals(right)),
            NotEqual => Self::truth(left.equals(right).negated()),
            Less => Self::truth(left.less(right)),
            LessOrEqual => Self::truth(right.less(left).negated()),
            Greater => Self::truth(right.less(left)),
            GreaterOrEqual => Self::truth(left.less(right).negated()),
            Not => Self::truth(left.holds().negated()),
            Min => Self::choose(left.less(right), left, right),
            Max => Self::choose(left.less(right), right, left),
            Magnitude => Self::choose(left.less(&zero), &zero.minus(left), left).narrowed(0, left.magnitude()),
            Ones => call(Subtract, &[&left.power_of_two(cap), &one]),
            Log2 => {
                left.count(|bits| bits.like(bits.width() - 1).minus(bits.leading_zeros())).defined_if(zero.less(left))
            }
            PopCount => left.count(Term::count_ones).defined_if(left.less(&zero).negated()),
            TrailingZeros => left.count(Term::trailing_zeros).defined_if(zero.less(left)),
            IsPowerOfTwo => Self::truth(zero.less(left).and(left.bitwise(&left.minus(&one), BitAnd).holds().negated())),
            IsMask => Self::truth(left.less(&zero).negated().and(is_mask(left))),
            Wrap => call(BitAnd, &[left, &call(Ones, &[right])]),
            WrapSigned => call(Subtract, &[&call(BitXor, &[&call(Wrap, &[left, right]), &sign_bit()]), &sign_bit()]),
            // A negative number is refused before its width is looked at.
            FitsUnsigned => {
                call(And, &[&call(GreaterOrEqual, &[left, &zero]), &call(Less, &[left, &call(PowerOfTwo, &[right])])])
            }
            FitsSigned => {
                let is_above = call(GreaterOrEqual, &[left, &call(Subtract, &[&zero, &sign_bit()])]);
                call(And, &[&is_above, &call(Less, &[left, &sign_bit()])])
            }
            Swapped => left.of_predicate(|predicate| predicate.swapped() as u8),
            Inverse => left.of_predicate(|predicate| predicate.inverse() as u8),
            IsSigned => left.of_predicate(|predicate| predicate.is_signed().into()),
            IsEquality => left.of_predicate(|predicate| predicate.is_equality().into()),
        };
        result.needing(left).needing(right)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::smt::with_fresh_terms;

    #[test]
    fn functions_agree_with_the_matcher() {
        for &builtin in Builtin::ALL {
            // Each argument is signed, unsigned or a power of two.
            for forms in 0..3usize.pow(builtin.arity().min(2) as u32) {
                with_fresh_terms(|| agrees(builtin, [forms % 3, forms / 3, 0]));
            }
        }
    }

    fn agrees(builtin: Builtin, forms: [usize; 3]) {
        let variables = [4, 3, 1].map(|width| Term::variable(Sort::Bits(width)));
        let argument = |index: usize| match Number::read(variables[index], forms[index] == 0) {
            number if forms[index] == 2 => number.power_of_two(8),
            number => number,
        };
        let arguments: Vec<Number> = (0..builtin.arity()).map(argument).collect();
        let result = Number::apply(builtin, &arguments, 8);
        for case in 0..[16, 128, 256][builtin.arity() - 1] {
            let values: Vec<_> =
                variables.iter().zip([0, 4, 7]).map(|(&bits, low)| (bits, bits.like(case >> low))).collect();
            let holds = |term: Term| term.substitute(&values).as_truth().unwrap();
            let value =
                |number: &Number| number.term.substitute(&values).signed_value().filter(|_| holds(number.defined));
            if !holds(result.unsure) {
                let expected = compute(builtin, |index| value(&arguments[index]));
                assert_eq!(value(&result), expected, "{builtin:?} of forms {forms:?}, in case {case}");
                assert!(expected.is_none_or(|value| result.low <= value && value <= result.high), "{builtin:?}");
            }
        }
    }
}
