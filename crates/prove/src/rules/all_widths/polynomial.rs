//! Polynomials over the integers in a normal form, so that the laws of a ring need no solver.

use super::claim::Claim;
use crate::smt::{Sort, Term};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

/// The coefficient of each sorted product of variables. None is zero.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub(super) struct Polynomial(BTreeMap<Vec<Term>, BigInt>);

pub(super) fn constant(value: impl Into<BigInt>) -> Polynomial {
    Polynomial::from_terms([(Vec::new(), value.into())])
}

impl Polynomial {
    fn from_terms(terms: impl IntoIterator<Item = (Vec<Term>, BigInt)>) -> Self {
        let mut sum = BTreeMap::<_, BigInt>::new();
        for (mut factors, coefficient) in terms {
            factors.sort_unstable();
            *sum.entry(factors).or_default() += coefficient;
        }
        sum.retain(|_, coefficient| !coefficient.is_zero());
        Self(sum)
    }

    pub fn variable() -> Self {
        Self::product(&[Term::variable(Sort::Int)])
    }

    pub fn value(&self) -> Option<BigInt> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    /// Each product of variables, with its coefficient.
    pub fn summands(&self) -> impl Iterator<Item = (Self, &BigInt)> {
        self.0.iter().map(|(factors, coefficient)| (Self::product(factors), coefficient))
    }

    /// Its terms with a negative coefficient, negated.
    pub fn subtracted(&self) -> Self {
        let negative = self.0.iter().filter(|(_, coefficient)| coefficient.is_negative());
        Self::from_terms(negative.map(|(factors, coefficient)| (factors.clone(), -coefficient)))
    }

    /// The quotient, if `divisor` is a single product that each term contains.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let (common, scale) = divisor.0.first_key_value().filter(|_| divisor.0.len() == 1)?;
        let divide = |(factors, coefficient): (&Vec<Term>, &BigInt)| {
            let mut rest = factors.clone();
            for factor in common {
                rest.remove(rest.iter().position(|found| found == factor)?);
            }
            (coefficient % scale).is_zero().then(|| (rest, coefficient / scale))
        };
        self.0.iter().map(divide).collect::<Option<Vec<_>>>().map(Self::from_terms)
    }

    pub fn product(factors: &[Term]) -> Self {
        Self::from_terms([(factors.to_vec(), 1.into())])
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Vec<Term>, &BigInt)> {
        self.0.iter()
    }

    /// Its constant term.
    pub fn offset(&self) -> BigInt {
        self.0.get(&[][..]).cloned().unwrap_or_default()
    }

    /// Divided by the power of two in all its variables' coefficients, and rounded down. That keeps its sign.
    pub fn tightened(&self) -> Self {
        let common = self.terms().filter(|term| !term.0.is_empty()).filter_map(|term| term.1.trailing_zeros()).min();
        Self::from_terms(
            self.terms().map(|(factors, coefficient)| (factors.clone(), coefficient >> common.unwrap_or(0))),
        )
    }

    /// A variable and its value, if this is zero and has that variable only once, by itself.
    pub fn solve(&self) -> Option<(Term, Self)> {
        self.terms().find_map(|(factors, coefficient)| match factors[..] {
            [variable]
                if coefficient.bits() == 1 && self.0.keys().filter(|other| other.contains(&variable)).count() == 1 =>
            {
                Some((variable, &Self::product(factors) - &(self * &constant(coefficient.clone()))))
            }
            _ => None,
        })
    }

    pub fn substitute(&self, variable: Term, value: &Self) -> Self {
        let replace = |(factors, coefficient): (&Vec<Term>, &BigInt)| {
            let (replaced, kept): (Vec<Term>, _) = factors.iter().partition(|&&factor| factor == variable);
            replaced.iter().fold(Self::from_terms([(kept, coefficient.clone())]), |product, _| &product * value).0
        };
        Self::from_terms(self.terms().flat_map(replace))
    }

    pub fn less(&self, other: &Self) -> Claim {
        (self + &constant(1)).at_most(other)
    }

    pub fn at_most(&self, other: &Self) -> Claim {
        Claim::not_negative(other - self)
    }

    pub fn equals(&self, other: &Self) -> Claim {
        Claim::zero(self - other)
    }

    /// From `low`, up to but without `high`.
    pub fn is_within(&self, low: &Self, high: &Self) -> Claim {
        low.at_most(self).and(self.less(high))
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        Polynomial::from_terms(self.0.clone().into_iter().chain(other.0.clone()))
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        Polynomial::from_terms(pairs.map(|(left, right)| ([&left.0[..], right.0].concat(), left.1 * right.1)))
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        self * &constant(-1)
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self + &-other
    }
}
