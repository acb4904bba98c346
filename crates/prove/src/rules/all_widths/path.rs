//! One path through the cases of a proof in integers, and the arithmetic that needs witnesses.
//!
//! Code that runs on a path reads like an evaluator. Where it asks a question that the facts so far leave open, the
//! path takes one answer, and a later run takes the other. The facts are therefore little but polynomial
//! inequalities. A power of two is a variable with a few true facts about it, and a quotient is a variable between
//! its bounds.

use super::claim::{Claim, eliminate, relax};
use super::polynomial::{Polynomial, constant};
use crate::smt::{Answer, Solver, SolverError};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use std::time::Duration;

/// For a quick search and for a thorough one.
const MAX_QUESTIONS: [u32; 2] = [150, 4000];
/// How many new variables a product of hypotheses may bring in.
const QUICK: usize = 1;
const THOROUGH: usize = 3;
const LAST_RESORT: usize = 5;
const MAX_CONSTANT_EXPONENT: u32 = 1024;

/// Why a path ends early.
pub(super) enum Stop {
    /// There is nothing to show on it.
    Vacuous,
    /// This encoding gives no proof.
    GiveUp,
    Solver(SolverError),
}

pub(super) type Step<T> = Result<T, Stop>;

/// What the runs of one proof share.
pub(super) struct Search<'a> {
    solver: &'a mut Solver,
    limit: Duration,
    questions: u32,
    is_thorough: bool,
    /// Each answer on the current path, and whether the other is still to be tried.
    trail: Vec<(bool, bool)>,
}

impl<'a> Search<'a> {
    pub fn new(solver: &'a mut Solver, limit: Duration, is_thorough: bool) -> Self {
        Self { solver, limit, questions: 0, is_thorough, trail: Vec::new() }
    }

    /// Moves to the next path, if there is one.
    pub fn advance(&mut self) -> bool {
        while let Some((answer, is_open)) = self.trail.pop() {
            if is_open {
                self.trail.push((!answer, false));
                return true;
            }
        }
        false
    }
}

pub(super) struct Path<'a, 'b> {
    search: &'a mut Search<'b>,
    answered: usize,
    facts: Vec<Claim>,
    /// Exponents and their powers of two.
    powers: Vec<(Polynomial, Polynomial)>,
    /// Dividends, divisors and quotients.
    quotients: Vec<[Polynomial; 3]>,
    /// Numbers and their logarithms, or their counts of trailing zeros.
    counts: [Vec<(Polynomial, Polynomial)>; 2],
}

impl<'a, 'b> Path<'a, 'b> {
    pub fn new(search: &'a mut Search<'b>) -> Self {
        let (facts, powers, quotients, counts) = Default::default();
        Self { search, answered: 0, facts, powers, quotients, counts }
    }

    /// Leaves out the cases in which `fact` is false.
    pub fn assume(&mut self, fact: Claim) -> Step<()> {
        let is_false = fact.as_truth() == Some(false);
        fact.add_to(&mut self.facts);
        if is_false { Err(Stop::Vacuous) } else { Ok(()) }
    }

    /// Splits the path where `fact` can hold in two ways, so that each is a plain hypothesis.
    pub fn assume_by_cases(&mut self, fact: Claim) -> Step<()> {
        let Claim::Joined(both, sides) = fact else { return self.assume(fact) };
        let [first, second] = *sides;
        if both {
            self.assume_by_cases(first)?;
        } else if self.decide(first)? {
            return Ok(());
        }
        self.assume_by_cases(second)
    }

    /// False only if the solver shows that it cannot be.
    fn is_possible(&mut self, case: Claim, novelty: usize) -> Step<bool> {
        match &case {
            _ if self.facts.contains(&case.negated()) => return Ok(false),
            // Only a plain inequality is a hypothesis that can be multiplied.
            Claim::IsZero(number, false) => {
                let (below, above) = (number.less(&constant(0)), constant(0).less(number));
                return self.is_possible(Claim::Joined(false, Box::new([below, above])), novelty);
            }
            Claim::Joined(false, sides) => {
                return Ok(self.is_possible(sides[0].clone(), novelty)? || self.is_possible(sides[1].clone(), novelty)?);
            }
            _ => {}
        }
        let search = &mut *self.search;
        search.questions += 1;
        if search.questions > MAX_QUESTIONS[usize::from(search.is_thorough)] {
            return Err(Stop::GiveUp);
        }
        let mut facts = self.facts.clone();
        case.add_to(&mut facts);
        let formula = relax(facts, novelty);
        match search.solver.solve(formula, search.limit * novelty as u32).map_err(Stop::Solver)? {
            Answer::Unsatisfiable => Ok(false),
            Answer::Satisfiable(_) => Ok(true),
            Answer::Unknown => search.is_thorough.then_some(true).ok_or(Stop::GiveUp),
        }
    }

    /// An earlier run's answer, or else a new one.
    fn answer(&mut self, ask: impl FnOnce(&mut Self) -> Step<(bool, bool)>) -> Step<bool> {
        if self.answered == self.search.trail.len() {
            let answer = ask(self)?;
            self.search.trail.push(answer);
        }
        self.answered += 1;
        Ok(self.search.trail[self.answered - 1].0)
    }

    /// Whether it is known to hold on this path.
    pub fn proves(&mut self, claim: Claim) -> Step<bool> {
        if let Some(holds) = claim.as_truth() {
            return Ok(holds);
        }
        let holds = self.answer(|this| {
            Ok((
                !this.is_possible(claim.negated(), QUICK)?
                    || this.search.is_thorough && !this.is_possible(claim.negated(), THOROUGH)?,
                false,
            ))
        })?;
        self.assume(if holds { claim } else { Claim::Known(true) }).map(|()| holds)
    }

    /// Like [`Self::proves`], after that has failed, and at a much higher cost.
    pub fn insists(&mut self, claim: Claim) -> Step<bool> {
        Ok(self.search.is_thorough && !self.is_possible(claim.negated(), LAST_RESORT)?)
    }

    /// Splits the path, unless it settles the question.
    pub fn decide(&mut self, question: Claim) -> Step<bool> {
        match question {
            Claim::Known(holds) => return Ok(holds),
            Claim::Joined(both, sides) => {
                let [first, second] = *sides;
                return if self.decide(first)? == both { self.decide(second) } else { Ok(!both) };
            }
            _ => {}
        }
        let holds = self.answer(|this| {
            Ok(if this.is_possible(question.clone(), QUICK)? {
                (true, this.is_possible(question.negated(), QUICK)?)
            } else {
                (false, false)
            })
        })?;
        self.assume(if holds { question } else { question.negated() }).map(|()| holds)
    }

    /// Splits the path on something that could be either way.
    pub fn either(&mut self) -> Step<bool> {
        self.answer(|_| Ok((false, true)))
    }

    /// Ends a path on which the rule would be wrong.
    pub fn fail(&mut self) -> Stop {
        match self.is_possible(Claim::Known(true), THOROUGH) {
            Ok(false) => Stop::Vacuous,
            Ok(true) => Stop::GiveUp,
            Err(stop) => stop,
        }
    }

    /// A new variable that is not negative.
    pub fn natural(&mut self) -> Step<Polynomial> {
        let variable = Polynomial::variable();
        self.assume(constant(0).at_most(&variable)).map(|()| variable)
    }

    /// `2^exponent`, where the exponent is known not to be negative.
    pub fn power(&mut self, exponent: &Polynomial) -> Step<Polynomial> {
        let small =
            |number: &BigInt| number.to_u32().filter(|&number| number <= MAX_CONSTANT_EXPONENT).ok_or(Stop::GiveUp);
        if let Some(value) = exponent.value() {
            return Ok(constant(BigInt::from(1) << small(&value)?));
        }
        if let Some((_, known)) = self.powers.iter().find(|known| known.0 == *exponent) {
            return Ok(known.clone());
        }
        let subtracted = exponent.subtracted();
        let added = exponent + &subtracted;
        let mut is_sum = true;
        for (summand, _) in exponent.summands().filter(|(summand, _)| summand != exponent) {
            is_sum &= self.proves(constant(0).at_most(&summand))?;
        }
        let mut power = Polynomial::variable();
        if is_sum && subtracted != constant(0) {
            let (whole, part) = (self.power(&added)?, self.power(&subtracted)?);
            self.assume((&power * &part).equals(&whole))?;
        } else if is_sum && exponent.summands().all(|(summand, _)| summand != *exponent) {
            power = constant(1);
            for (summand, times) in exponent.summands() {
                let factor = self.power(&summand)?;
                power = (0..small(times)?).fold(power, |product, _| &product * &factor);
            }
        }
        self.assume(exponent.less(&power).and(constant(0).less(&power)))?;
        for (other, known) in [&[(constant(0), constant(1))], &self.powers[..]].concat() {
            let is_known = power.divided_by(&known).is_some() && other != constant(0);
            if !is_known {
                self.assume(exponent.less(&other).implies((&power + &power).at_most(&known)))?;
                self.assume(other.less(exponent).implies((&known + &known).at_most(&power)))?;
                self.assume(other.equals(exponent).implies(known.equals(&power)))?;
            }
        }
        self.powers.push((exponent.clone(), power.clone()));
        Ok(power)
    }

    /// If it is the very polynomial that [`Self::power`] gave, or a constant power of two.
    pub fn exponent_of(&self, number: &Polynomial) -> Option<Polynomial> {
        match number.value() {
            Some(value) => value.to_biguint().filter(|value| value.count_ones() == 1)?.trailing_zeros().map(constant),
            None => self.powers.iter().find(|known| known.1 == *number).map(|known| known.0.clone()),
        }
    }

    pub fn is_power(&self, number: &Polynomial) -> bool {
        self.exponent_of(number).is_some()
    }

    /// Rounds down. The divisor is known to be positive.
    pub fn floor(&mut self, dividend: &Polynomial, divisor: &Polynomial) -> Step<Polynomial> {
        let known = self.quotients.iter().find(|known| known[0] == *dividend && known[1] == *divisor);
        if let Some(quotient) = known.map(|known| known[2].clone()).or_else(|| dividend.divided_by(divisor)) {
            return Ok(quotient);
        }
        if self.search.is_thorough && self.proves(dividend.is_within(&constant(0), divisor))? {
            return Ok(constant(0));
        }
        let mut solved = [dividend.clone(), divisor.clone()];
        eliminate(self.facts.clone(), &mut solved);
        let multiples = solved[0]
            .summands()
            .filter_map(|(summand, times)| (&summand * &constant(times.clone())).divided_by(&solved[1]));
        let whole = multiples.fold(constant(0), |sum, multiple| &sum + &multiple);
        if whole.value().is_none() {
            return Ok(&self.floor(&(&solved[0] - &(&whole * &solved[1])), &solved[1])? + &whole);
        }
        let quotient = Polynomial::variable();
        self.assume((dividend - &(&quotient * divisor)).is_within(&constant(0), divisor))?;
        // Rounding down twice is rounding down once: (a / m + b) / n is (a + b * m) / (m * n).
        let (mut top, mut bottom) = (dividend.clone(), divisor.clone());
        for [inner_top, inner_bottom, inner] in self.quotients.iter().rev() {
            if top.summands().any(|(summand, times)| summand == *inner && *times == BigInt::from(1)) {
                (top, bottom) = (inner_top + &(&(&top - inner) * inner_bottom), &bottom * inner_bottom);
            }
        }
        self.assume((&top - &(&quotient * &bottom)).is_within(&constant(0), &bottom))?;
        for [_, other_bottom, other] in self.quotients.clone() {
            // To compare two quotients, a proof multiplies by both divisors.
            self.assume(constant(0).less(&(&bottom * &other_bottom)))?;
            if self.search.is_thorough && self.proves(quotient.equals(&other))? {
                break;
            }
        }
        self.quotients.push([dividend.clone(), divisor.clone(), quotient.clone()]);
        Ok(quotient)
    }

    pub fn modulo(&mut self, dividend: &Polynomial, divisor: &Polynomial) -> Step<Polynomial> {
        Ok(dividend - &(&self.floor(dividend, divisor)? * divisor))
    }

    /// Its magnitude, and its sign as 1 or -1.
    pub fn split_sign(&mut self, number: &Polynomial) -> Step<(Polynomial, Polynomial)> {
        Ok(if self.decide(number.less(&constant(0)))? {
            (-number, constant(-1))
        } else {
            (number.clone(), constant(1))
        })
    }

    /// Rounds towards zero, and gives the remainder too. The divisor is known not to be zero.
    pub fn divide(&mut self, dividend: &Polynomial, divisor: &Polynomial) -> Step<(Polynomial, Polynomial)> {
        let ((top, top_sign), (bottom, bottom_sign)) = (self.split_sign(dividend)?, self.split_sign(divisor)?);
        self.assume(constant(0).less(&bottom))?;
        let size = self.floor(&top, &bottom)?;
        self.assume(size.is_within(&constant(0), &(&top + &constant(1))))?;
        let quotient = &(&size * &top_sign) * &bottom_sign;
        Ok((quotient.clone(), dividend - &(&quotient * divisor)))
    }

    /// The logarithm, rounded down, or the count of trailing zeros, of a number that is known to be positive.
    pub fn count(&mut self, number: &Polynomial, is_trailing: bool) -> Step<Polynomial> {
        let known = self.counts[usize::from(is_trailing)].iter().find(|known| known.0 == *number).map(|known| &known.1);
        if let Some(count) = self.exponent_of(number).or(known.cloned()) {
            return Ok(count);
        }
        let count = self.natural()?;
        let power = self.power(&count)?;
        if is_trailing {
            let odd = &(&self.natural()? * &constant(2)) + &constant(1);
            self.assume(number.equals(&(&odd * &power)))?;
            self.quotients.push([number.clone(), power, odd]);
        } else {
            self.assume(number.is_within(&power, &(&power + &power)))?;
        }
        self.counts[usize::from(is_trailing)].push((number.clone(), count.clone()));
        Ok(count)
    }
}
