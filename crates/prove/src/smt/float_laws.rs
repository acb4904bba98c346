//! Hides float arithmetic from the solver, whose circuits for it are too large. Each sum, product, quotient and root
//! becomes a variable, of which only a few laws are kept: its special cases, its sign, and that operands of equal size
//! give results of equal size. If nothing satisfies that, nothing satisfies the formula.

use super::{Sort, Term};

const MAX_OPERATIONS: usize = 24;
const FUNCTIONS: [&str; 5] = ["fp.add", "fp.mul", "fp.fma", "fp.div", "fp.sqrt"];

/// `result` is `left * right + addend`, rounded once. Sums and products are such too.
#[derive(Clone, Copy)]
struct Fused {
    left: Term,
    right: Term,
    addend: Term,
    result: Term,
}

impl Term {
    fn size(self) -> Self {
        self.float_sign("fp.abs")
    }

    fn opposite(self) -> Self {
        self.float_sign("fp.neg")
    }

    fn has_minus(self) -> Self {
        self.float_is("fp.isNegative")
    }

    fn is_nought(self) -> Self {
        self.float_is("fp.isZero")
    }

    fn is_infinite(self) -> Self {
        self.float_is("fp.isInfinite")
    }

    fn float_like(self, bits: u128) -> Self {
        Self::bits(self.format().width(), bits).as_float(self.format())
    }

    fn is_unit(self) -> Self {
        self.size().equals(self.float_like(self.format().one()))
    }

    /// Equal but for the sign of a zero.
    fn is_alike(self, other: Self) -> Self {
        self.equals(other).or(self.is_nought().and(other.is_nought()))
    }
}

impl Fused {
    /// A sum is one in two ways.
    fn readings(result: Term) -> Vec<Self> {
        let format = result.format();
        let fused = |left, right, addend| Self { left, right, addend, result };
        if let Some(terms) = result.arguments_of("fp.add") {
            let one = result.float_like(format.one());
            vec![fused(terms[1], one, terms[2]), fused(terms[2], one, terms[1])]
        } else if let Some(factors) = result.arguments_of("fp.mul") {
            vec![fused(factors[1], factors[2], result.float_like(format.sign_bit()))]
        } else {
            result.arguments_of("fp.fma").iter().map(|operands| fused(operands[1], operands[2], operands[3])).collect()
        }
    }

    fn product_has_minus(self) -> Term {
        self.left.has_minus().differs(self.right.has_minus())
    }

    fn laws(self) -> Term {
        let Self { left, right, addend, result } = self;
        let (minus, zero) = (self.product_has_minus(), result.float_like(0));
        let (vanishes, is_infinite) =
            (left.is_nought().or(right.is_nought()), left.is_infinite().or(right.is_infinite()));
        let agrees = addend.has_minus().equals(minus);
        let is_invalid = is_infinite.and(vanishes.or(addend.is_infinite().and(agrees.negated())));
        let is_nan = Term::any([left.is_nan(), right.is_nan(), addend.is_nan(), is_invalid]);
        let with_unit = |unit: Term, other: Term| {
            let product = unit.has_minus().choose(other.opposite(), other);
            unit.is_unit().and(vanishes.negated()).implies(Term::all([
                addend.is_nought().implies(result.equals(product)),
                result.float_less(zero).equals(product.float_less(addend.opposite())),
                zero.float_less(result).equals(addend.opposite().float_less(product)),
                result.is_nought().implies(result.equals(zero)),
            ]))
        };
        let numbers = Term::all([
            is_infinite.implies(result.is_infinite().and(result.has_minus().equals(minus))),
            addend.is_infinite().implies(result.equals(addend)),
            vanishes.implies(result.equals(addend.is_nought().and(minus.negated()).choose(zero, addend))),
            agrees.or(addend.is_nought().and(vanishes.negated())).implies(result.has_minus().equals(minus)),
            agrees.implies(result.size().float_less(addend.size()).negated()),
            with_unit(left, right),
            with_unit(right, left),
        ]);
        result.is_nan().equals(is_nan).and(is_nan.or(numbers))
    }

    fn congruence(self, other: Self) -> Term {
        let agree =
            |left: Term, right: Term| self.left.size().equals(left.size()).and(self.right.size().equals(right.size()));
        let same_sign = self.product_has_minus().equals(other.product_has_minus());
        agree(other.left, other.right).or(agree(other.right, other.left)).implies(Term::all([
            same_sign.and(self.addend.equals(other.addend)).implies(self.result.equals(other.result)),
            same_sign.and(self.addend.is_alike(other.addend)).implies(self.result.is_alike(other.result)),
            (same_sign.negated().and(self.addend.is_alike(other.addend.opposite())))
                .implies(self.result.is_alike(other.result.opposite())),
        ]))
    }
}

fn quotient_laws(result: Term, top: Term, bottom: Term) -> Term {
    let is_invalid = top.is_nought().and(bottom.is_nought()).or(top.is_infinite().and(bottom.is_infinite()));
    let is_nan = Term::any([top.is_nan(), bottom.is_nan(), is_invalid]);
    let is_small = top.size().float_less(top.float_like(top.format().one()));
    let numbers = Term::all([
        result.has_minus().equals(top.has_minus().differs(bottom.has_minus())),
        top.is_infinite().or(bottom.is_nought()).implies(result.is_infinite()),
        top.is_nought().or(bottom.is_infinite()).implies(result.is_nought()),
        result.is_nought().implies(is_small.or(bottom.is_infinite())),
        bottom.is_unit().implies(result.size().equals(top.size())),
        top.size().equals(bottom.size()).implies(result.is_unit()),
    ]);
    result.is_nan().equals(is_nan).and(is_nan.or(numbers))
}

fn root_laws(result: Term, square: Term) -> Term {
    let zero = square.float_like(0);
    let is_nan = square.is_nan().or(square.float_less(zero));
    let is_fixed = square.is_nought().or(square.is_infinite());
    let numbers = is_fixed.choose(result.equals(square), zero.float_less(result).and(result.is_infinite().negated()));
    result.is_nan().equals(is_nan).and(is_nan.or(numbers))
}

fn own_laws(result: Term) -> Term {
    match (result.arguments_of("fp.div"), result.arguments_of("fp.sqrt")) {
        (Some(operands), _) => quotient_laws(result, operands[1], operands[2]),
        (_, Some(operands)) => root_laws(result, operands[1]),
        _ => Term::all(Fused::readings(result).into_iter().map(Fused::laws)),
    }
}

fn congruence(first: Term, second: Term) -> Term {
    let operands = |function| first.arguments_of(function).zip(second.arguments_of(function));
    if first.sort() != second.sort() {
        Term::truth(true)
    } else if let Some((mine, theirs)) = operands("fp.div") {
        let agree = Term::all([1, 2].map(|index| mine[index].size().equals(theirs[index].size())));
        agree.implies(first.size().equals(second.size()))
    } else if let Some((mine, theirs)) = operands("fp.sqrt") {
        mine[1].equals(theirs[1]).implies(first.equals(second))
    } else {
        let others = Fused::readings(second);
        let with_others = |mine: Fused| Term::all(others.iter().map(|&other| mine.congruence(other)));
        Term::all(Fused::readings(first).into_iter().map(with_others))
    }
}

impl Term {
    /// A weaker formula with no float arithmetic. `None` if that cannot help.
    pub fn without_float_arithmetic(self) -> Option<Self> {
        let parts = Self::parts(&[self]);
        let is_hard = |part: &&Self| FUNCTIONS.iter().any(|function| part.arguments_of(function).is_some());
        let operations: Vec<Self> = parts.iter().filter(is_hard).copied().collect();
        if !(1..=MAX_OPERATIONS).contains(&operations.len())
            || parts.iter().any(|part| part.arguments_of("forall").is_some())
        {
            return None;
        }
        let with_earlier = |(index, &operation): (usize, &Self)| {
            Self::all(operations[..index].iter().map(|&earlier| congruence(operation, earlier)))
        };
        let laws = Self::all(operations.iter().copied().map(own_laws));
        let unknown = |&operation: &Self| {
            (operation, Self::variable(Sort::Bits(operation.format().width())).as_float(operation.format()))
        };
        let unknowns: Vec<_> = operations.iter().map(unknown).collect();
        let congruences = Self::all(operations.iter().enumerate().map(with_earlier));
        Some(self.and(laws).and(congruences).substitute(&unknowns))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::smt::{Answer, Format, Solver};
    use std::time::Duration;

    /// The laws speak of no format in particular, and in this one the solver can decide them.
    const TINY: Format = Format { exponent: 3, precision: 4 };

    fn operation(function: &'static str) -> Term {
        let count = match function {
            "fp.sqrt" => 1,
            "fp.fma" => 3,
            _ => 2,
        };
        let operands: Vec<Term> = (0..count).map(|_| Term::variable(Sort::Bits(TINY.width())).as_float(TINY)).collect();
        Term::float_arithmetic(function, &operands)
    }

    #[test]
    fn laws_hold_of_ieee_arithmetic() {
        let mut solver = Solver::default();
        let mut holds =
            |law: Term| matches!(solver.solve(law.negated(), Duration::from_secs(60)), Ok(Answer::Unsatisfiable));
        for (index, function) in FUNCTIONS.into_iter().enumerate() {
            assert!(holds(own_laws(operation(function))), "{function}");
            for other in &FUNCTIONS[..=index] {
                assert!(holds(congruence(operation(function), operation(other))), "{function} and {other}");
            }
        }
    }
}
