//! Statements about polynomials, and their relaxation to linear arithmetic.
//!
//! Solvers are erratic on nonlinear integers. So each product of variables becomes a variable of its own, and what
//! that loses is partly put back by multiplying the hypotheses in pairs: if `a >= 0` and `b >= 0`, then `a * b >= 0`.
//! If nothing satisfies the linear formula, nothing satisfies the original.

use super::polynomial::{Polynomial, constant};
use crate::smt::{Sort, Term};
use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) enum Claim {
    Known(bool),
    NotNegative(Polynomial),
    /// With `false`, that it is not zero.
    IsZero(Polynomial, bool),
    /// With `true`, that both hold; with `false`, that either does.
    Joined(bool, Box<[Claim; 2]>),
}

impl Claim {
    pub fn not_negative(number: Polynomial) -> Self {
        number.value().map_or_else(|| Self::NotNegative(number.tightened()), |value| Self::Known(!value.is_negative()))
    }

    pub fn zero(number: Polynomial) -> Self {
        number.value().map_or(Self::IsZero(number, true), |value| Self::Known(value.is_zero()))
    }

    pub fn as_truth(&self) -> Option<bool> {
        if let Self::Known(holds) = *self { Some(holds) } else { None }
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Known(holds) => Self::Known(!holds),
            Self::NotNegative(number) => number.less(&constant(0)),
            Self::IsZero(number, holds) => Self::IsZero(number.clone(), !holds),
            Self::Joined(both, sides) => Self::Joined(!both, Box::new(sides.each_ref().map(Self::negated))),
        }
    }

    fn join(self, other: Self, both: bool) -> Self {
        match (self.as_truth(), other.as_truth()) {
            (Some(known), _) => {
                if known == both {
                    other
                } else {
                    self
                }
            }
            (_, Some(known)) => {
                if known == both {
                    self
                } else {
                    other
                }
            }
            _ => Self::Joined(both, Box::new([self, other])),
        }
    }

    pub fn and(self, other: Self) -> Self {
        self.join(other, true)
    }

    pub fn implies(self, other: Self) -> Self {
        self.negated().join(other, false)
    }

    /// Adds each of the claims that together make this one, unless it is there.
    pub fn add_to(self, facts: &mut Vec<Self>) {
        match self {
            Self::Joined(true, sides) => (*sides).into_iter().for_each(|side| side.add_to(facts)),
            Self::Known(true) => {}
            claim if facts.contains(&claim) => {}
            claim => facts.push(claim),
        }
    }

    fn substitute(&self, variable: Term, value: &Polynomial) -> Self {
        match self {
            Self::Known(_) => self.clone(),
            Self::NotNegative(number) => Self::not_negative(number.substitute(variable, value)),
            Self::IsZero(number, true) => Self::zero(number.substitute(variable, value)),
            Self::IsZero(number, false) => Self::zero(number.substitute(variable, value)).negated(),
            Self::Joined(both, sides) => {
                sides[0].substitute(variable, value).join(sides[1].substitute(variable, value), *both)
            }
        }
    }

    fn term(&self, products: &mut FxHashMap<Vec<Term>, Term>) -> Term {
        let mut linear = |number: &Polynomial| {
            number.terms().fold(Term::integer(0), |sum, (factors, coefficient)| {
                let new = || if factors.is_empty() { Term::integer(1) } else { Term::variable(Sort::Int) };
                sum.int_plus(
                    products.entry(factors.clone()).or_insert_with(new).int_times(Term::integer(coefficient.clone())),
                )
            })
        };
        match self {
            Self::Known(holds) => Term::truth(*holds),
            Self::NotNegative(number) => Term::integer(0).int_at_most(linear(number)),
            Self::IsZero(number, holds) => linear(number).equals(Term::integer(0)).equals(Term::truth(*holds)),
            Self::Joined(true, sides) => sides[0].term(products).and(sides[1].term(products)),
            Self::Joined(false, sides) => sides[0].term(products).or(sides[1].term(products)),
        }
    }
}

/// Replaces each variable that an equation gives by its value, in the facts and in `others`.
pub(super) fn eliminate(mut facts: Vec<Claim>, others: &mut [Polynomial]) -> Vec<Claim> {
    let solve = |fact: &Claim| if let Claim::IsZero(number, true) = fact { number.solve() } else { None };
    while let Some((variable, value)) = facts.iter().find_map(solve) {
        others.iter_mut().for_each(|other| *other = other.substitute(variable, &value));
        std::mem::take(&mut facts).iter().for_each(|fact| fact.substitute(variable, &value).add_to(&mut facts));
    }
    facts
}

/// The polynomials that the facts say are not negative. Of two that differ by a constant, only the smaller is kept.
fn hypotheses(facts: &[Claim]) -> Vec<Polynomial> {
    let sides = |fact: &Claim| match fact {
        Claim::NotNegative(number) => vec![number.clone()],
        Claim::IsZero(number, true) => vec![number.clone(), -number],
        _ => Vec::new(),
    };
    let mut offsets = BTreeMap::new();
    for number in facts.iter().flat_map(sides) {
        let offset = number.offset();
        let least = offsets.entry(&number - &constant(offset.clone())).or_insert(offset.clone());
        *least = offset.min(least.clone());
    }
    offsets.into_iter().map(|(rest, offset)| &rest + &constant(offset)).collect()
}

/// A linear formula that the facts imply. No product of hypotheses brings in more than `novelty` new variables.
pub(super) fn relax(facts: Vec<Claim>, novelty: usize) -> Term {
    let mut facts = eliminate(facts, &mut []);
    let mut known = hypotheses(&facts);
    let mut present: BTreeSet<Vec<Term>> =
        known.iter().flat_map(Polynomial::terms).map(|term| term.0.clone()).collect();
    present.insert(Vec::new());
    let multiplied: BTreeSet<Term> = present.iter().filter(|factors| factors.len() > 1).flatten().copied().collect();
    known.retain(|number| number.terms().any(|(factors, _)| factors.iter().any(|factor| multiplied.contains(factor))));
    let is_natural = |variable: &Term| {
        let alone = Polynomial::product(&[*variable]);
        known.iter().any(|number| (number - &alone).value().is_some_and(|offset| !offset.is_positive()))
    };
    // A variable that is at least 1 is also at least 0, and that makes shorter products.
    let mut parts = BTreeSet::new();
    for factors in present.iter().filter(|factors| factors.len() > 1) {
        let naturals: Vec<Term> = factors.iter().copied().filter(is_natural).collect();
        for (index, &first) in naturals.iter().enumerate() {
            parts.extend(naturals[index + 1..].iter().map(|&second| Polynomial::product(&[first, second])));
            parts.insert(Polynomial::product(&[first]));
        }
    }
    let mut products = BTreeSet::new();
    for (index, left) in known.iter().enumerate() {
        let is_near =
            |product: &Polynomial| product.terms().filter(|term| !present.contains(term.0)).count() <= novelty;
        products.extend(known[index..].iter().chain(&parts).map(|right| left * right).filter(is_near));
    }
    facts.extend(products.into_iter().map(Claim::not_negative));
    let mut variables = FxHashMap::default();
    Term::all(facts.iter().map(|fact| fact.term(&mut variables)))
}
