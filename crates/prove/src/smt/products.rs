//! Hides wide products and quotients from the solver, whose circuits for them are too large. Each becomes a variable,
//! of which only a few laws are kept. If nothing satisfies that, nothing satisfies the formula.

use super::Term;

const MIN_WIDTH: u32 = 16;
const MAX_PRODUCTS: usize = 40;

fn products_in(formula: Term, min_width: u32) -> Vec<Term> {
    let is_hard = |part: &Term| {
        let names = ["bvmul", "bvudiv", "bvsdiv", "bvurem", "bvsrem"];
        names.iter().any(|name| part.arguments_of(name).is_some()) && part.width() >= min_width
    };
    Term::parts(&[formula]).into_iter().filter(is_hard).collect()
}

/// What `product` is in terms of other kinds of product that the formula has.
fn definition(product: Term, others: &[Term]) -> Option<Term> {
    let width = product.width();
    let has = |name, width| others.iter().any(|other| other.arguments_of(name).is_some() && other.width() == width);
    if let Some(factors) = product.arguments_of("bvmul").filter(|_| width.is_multiple_of(2) && has("bvmul", width / 2))
    {
        let half = width / 2;
        let [[left_low, left_high], [right_low, right_high]] =
            [factors[0], factors[1]].map(|factor| [factor.extract(0, half), factor.extract(half, half)]);
        let crossed = left_low.times(right_high).plus(left_high.times(right_low));
        let lows = left_low.zext_or_trunc(width).times(right_low.zext_or_trunc(width));
        return Some(lows.extract(half, half).plus(crossed).concat(left_low.times(right_low)));
    }
    let operands = product.arguments_of("bvsdiv").filter(|_| has("bvudiv", width))?;
    let [dividend, divisor] =
        [operands[0], operands[1]].map(|value| value.is_negative().choose(value.negative(), value));
    let size = dividend.udiv(divisor);
    Some(operands[0].is_negative().equals(operands[1].is_negative()).choose(size, size.negative()))
}

/// Equal operands give equal results. For products, that holds in either order and for the low bits alone.
fn congruence(first: Term, second: Term) -> Term {
    let (left, right) = (first.node(), second.node());
    let is_product = first.arguments_of("bvmul").is_some();
    if left.head != right.head || (left.sort != right.sort && !is_product) {
        return Term::truth(true);
    }
    let width = first.width().min(second.width());
    let agree = |one: Term, other: Term| one.zext_or_trunc(width).equals(other.zext_or_trunc(width));
    let same = |at: usize| {
        agree(left.arguments[0], right.arguments[at]).and(agree(left.arguments[1], right.arguments[1 - at]))
    };
    same(0).or(Term::truth(is_product).and(same(1))).implies(agree(first, second))
}

/// True statements about the formula's products. They may bring in more products.
fn laws(formula: Term, min_width: u32) -> Option<Term> {
    let own = products_in(formula, min_width);
    let mut laws = Term::all(own.iter().filter_map(|&product| Some(product.equals(definition(product, &own)?))));
    let products = products_in(formula.and(laws), min_width);
    if !(2..=MAX_PRODUCTS).contains(&products.len()) {
        return None;
    }
    for (index, &product) in products.iter().enumerate() {
        laws = laws.and(Term::all(products[..index].iter().map(|&earlier| congruence(product, earlier))));
        if let Some(factors) = product.arguments_of("bvmul") {
            laws = laws.and(factors[0].is_zero().or(factors[1].is_zero()).implies(product.is_zero()));
        }
    }
    Some(laws)
}

impl Term {
    /// A weaker formula with no wide product or quotient. `None` if that cannot help.
    pub fn without_products(self) -> Option<Self> {
        if Self::parts(&[self]).iter().any(|part| part.arguments_of("forall").is_some()) {
            return None;
        }
        let formula = self.and(laws(self, MIN_WIDTH)?);
        let hidden = |product: Self| (product, Self::variable(product.sort()));
        Some(formula.substitute(&products_in(formula, MIN_WIDTH).into_iter().map(hidden).collect::<Vec<_>>()))
    }
}

#[cfg(test)]
mod tests {
    use crate::smt::{Answer, Solver, Sort, Term};
    use std::time::Duration;

    #[test]
    fn laws_are_true() {
        let [left, right, other] = [4; 3].map(|width| Term::variable(Sort::Bits(width)));
        let narrow = left.extract(2, 2).times(other.extract(0, 2)).zext_or_trunc(4);
        let products =
            [left.times(right), other.times(left), narrow, left.sdiv(right), other.udiv(right), right.udiv(left)];
        let formula = Term::all(products.map(|product| product.equals(Term::variable(Sort::Bits(4)))));
        let laws = super::laws(formula, 2).unwrap();
        assert_eq!(laws.as_truth(), None);
        assert!(matches!(Solver::default().solve(laws.negated(), Duration::from_secs(60)), Ok(Answer::Unsatisfiable)));
    }
}
