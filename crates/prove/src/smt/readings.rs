//! Restates a formula over bit-vectors in integers, each the unsigned reading of a bit-vector. A product with a constant
//! or a quotient by one is then linear, where its circuit is more than a solver can handle beyond a few bits.

use super::term::Head;
use super::{Sort, Term};
use num_bigint::BigInt;
use num_traits::{One, ToPrimitive};
use rustc_hash::FxHashMap;

fn power(exponent: u32) -> Term {
    Term::integer(BigInt::one() << exponent)
}

fn quotient(dividend: Term, divisor: Term) -> Term {
    if divisor == power(0) { dividend } else { Term::call("div", Sort::Int, &[dividend, divisor]) }
}

fn wrapped(number: Term, width: u32) -> Term {
    Term::call("mod", Sort::Int, &[number, power(width)])
}

/// Wraps a number that is at most one turn out of range.
fn nudged(number: Term, width: u32) -> Term {
    let above = number.int_less(power(width)).choose(number, number.int_minus(power(width)));
    number.int_less(Term::integer(0)).choose(number.int_plus(power(width)), above)
}

fn signed(number: Term, width: u32) -> Term {
    number.int_less(power(width - 1)).choose(number, number.int_minus(power(width)))
}

/// The bits of a number that a constant mask keeps.
fn masked(number: Term, mask: &BigInt, width: u32) -> Term {
    let low = |end: u32| if end == width { number } else { wrapped(number, end) };
    let is_kept = |bit: u32| bit < width && mask.bit(bit.into());
    (1..=width).fold(Term::integer(0), |sum, bit| match (is_kept(bit - 1), is_kept(bit)) {
        (true, false) => sum.int_plus(low(bit)),
        (false, true) => sum.int_minus(low(bit)),
        _ => sum,
    })
}

/// Rounds towards zero. The divisor is not zero.
fn signed_quotient(dividend: Term, divisor: Term) -> Term {
    let zero = Term::integer(0);
    dividend
        .int_less(zero)
        .choose(zero.int_minus(quotient(zero.int_minus(dividend), divisor)), quotient(dividend, divisor))
}

fn binary(function: &str, width: u32, left: Term, right: Term) -> Option<Term> {
    let (signed_left, signed_right, zero) = (signed(left, width), signed(right, width), Term::integer(0));
    let amount = || right.value().map(|amount| power(amount.to_u32().unwrap_or(width).min(width)));
    let both = || right.value().map(|mask| masked(left, &mask, width));
    let by_zero = right.equals(zero);
    let truncated = || signed_quotient(signed_left, signed_right);
    Some(match function {
        "bvadd" => nudged(left.int_plus(right), width),
        "bvsub" => nudged(left.int_minus(right), width),
        "bvmul" => wrapped(left.int_times(signed_right.value().map_or(right, Term::integer)), width),
        "bvudiv" => by_zero.choose(nudged(Term::integer(-1), width), quotient(left, right)),
        "bvurem" => by_zero.choose(left, left.int_minus(quotient(left, right).int_times(right))),
        "bvsdiv" => {
            nudged(by_zero.choose(signed_left.int_less(zero).choose(power(0), Term::integer(-1)), truncated()), width)
        }
        "bvsrem" => by_zero.choose(left, nudged(signed_left.int_minus(truncated().int_times(signed_right)), width)),
        "bvshl" => wrapped(left.int_times(amount()?), width),
        "bvlshr" => quotient(left, amount()?),
        "bvashr" => nudged(quotient(signed_left, amount()?), width),
        "bvand" => both()?,
        "bvor" => left.int_plus(right).int_minus(both()?),
        "bvxor" => left.int_plus(right).int_minus(both()?.int_times(power(1))),
        "bvult" => left.int_less(right),
        "bvslt" => signed_left.int_less(signed_right),
        _ => return None,
    })
}

impl Term {
    /// Whether it multiplies or divides bit-vectors.
    pub fn has_products(self) -> bool {
        let is_product = |part: Self| {
            matches!(part.node().head, Head::Function("bvmul" | "bvudiv" | "bvurem" | "bvsdiv" | "bvsrem", _))
        };
        Self::parts(&[self]).into_iter().any(is_product)
    }

    /// A formula that is satisfiable if this one is. Each operation that integers do not describe, such as a shift by a
    /// variable, may have any value in it. `None` if this one has floats or quantifiers.
    pub fn in_integers(self) -> Option<Self> {
        let (mut readings, mut bounds) = (FxHashMap::<Self, Self>::default(), Vec::new());
        for part in Self::parts(&[self]) {
            let node = part.node();
            let arguments: Vec<Self> = node.arguments.iter().map(|argument| readings[argument]).collect();
            let source_width = || node.arguments[0].width();
            let reading = match (&node.head, node.sort, &arguments[..]) {
                (_, Sort::Float(_) | Sort::Int, _) | (Head::Function("forall", _), ..) => return None,
                (Head::Constant(_) | Head::Variable(_), Sort::Bool, _) => Some(part),
                (Head::Constant(value), ..) => Some(Self::integer(value.clone())),
                (Head::Variable(_), ..) => None,
                (Head::Function(function, indices), _, arguments) => match (*function, arguments) {
                    ("not", &[inner]) => Some(inner.negated()),
                    ("and", &[left, right]) => Some(left.and(right)),
                    ("or", &[left, right]) => Some(left.or(right)),
                    ("=", &[left, right]) => Some(left.equals(right)),
                    ("ite", &[condition, then, otherwise]) => Some(condition.choose(then, otherwise)),
                    ("extract", &[whole]) if indices[0] + 1 == source_width() => {
                        Some(quotient(whole, power(indices[1])))
                    }
                    ("extract", &[whole]) => Some(wrapped(quotient(whole, power(indices[1])), part.width())),
                    ("zero_extend", &[narrow]) => Some(narrow),
                    ("sign_extend", &[narrow]) => Some(nudged(signed(narrow, source_width()), part.width())),
                    ("concat", &[high, low]) => Some(high.int_times(power(node.arguments[1].width())).int_plus(low)),
                    ("bvnot", &[inner]) => Some(power(part.width()).int_minus(power(0)).int_minus(inner)),
                    (_, &[left, right]) if function.starts_with("bv") => binary(function, source_width(), left, right),
                    _ => None,
                },
            };
            let unknown = || {
                let Sort::Bits(width) = node.sort else { return Self::variable(Sort::Bool) };
                let number = Self::variable(Sort::Int);
                bounds.push(Self::integer(0).int_at_most(number).and(number.int_less(power(width))));
                number
            };
            let reading = reading.unwrap_or_else(unknown);
            readings.insert(part, reading);
        }
        Some(readings[&self].and(Self::all(bounds)))
    }
}

#[cfg(test)]
mod tests {
    use crate::smt::{Answer, Solver, Sort, Term};
    use std::time::Duration;

    #[test]
    fn readings_agree_with_bits() {
        let operations: [fn(Term, Term) -> Term; 19] = [
            Term::plus,
            Term::minus,
            Term::times,
            Term::udiv,
            Term::urem,
            Term::sdiv,
            Term::srem,
            Term::bit_and,
            Term::bit_or,
            Term::bit_xor,
            Term::shift_left,
            Term::lshr,
            Term::ashr,
            Term::concat,
            |left, right| left.less(right, false).to_bit(),
            |left, right| left.less(right, true).to_bit(),
            |left, _| left.complement().sext_or_trunc(5),
            |left, _| left.extract(1, 1).zext_or_trunc(2),
            |left, _| left.extract(1, 2),
        ];
        let (mut solver, variable) = (Solver::default(), Term::variable(Sort::Bits(3)));
        for (index, operation) in operations.into_iter().enumerate() {
            let is_wrong = |case: u32| {
                let (left, right) = (Term::bits(3, case / 8), Term::bits(3, case % 8));
                variable.equals(left).and(operation(variable, right).differs(operation(left, right)))
            };
            let formula = Term::any((0..64).map(is_wrong)).in_integers().unwrap();
            let answer = solver.solve(formula, Duration::from_secs(60));
            assert!(matches!(answer, Ok(Answer::Unsatisfiable)), "operation {index}: {answer:?}");
        }
    }
}
