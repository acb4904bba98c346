//! Reassociation and factoring of linear sums.
//!
//! A tree of sums, differences, complements and products by constants is a constant plus multiples of its leaves,
//! modulo the type's range. Collecting like terms, and multiplying once for all terms that have one factor, gives
//! another tree. It replaces the first if it has fewer instructions than those that die. It has no flags.

use crate::combine::Walk;
use lemmac_ir::{Flags, Function, Op, Value, sign_extend};
use smallvec::SmallVec;

/// How many instructions are taken apart for one root.
const MAX_EXPANSIONS: usize = 8;

#[derive(Clone, Copy)]
struct Term {
    value: Value,
    /// Sign-extended from the type's width.
    factor: i64,
    /// Its uses by instructions that die.
    dying_uses: u32,
}

#[derive(Clone)]
struct Sum {
    terms: SmallVec<[Term; MAX_EXPANSIONS + 2]>,
    constant: i64,
    width: u32,
}

/// The factors of its two operands, if the instruction is their weighted sum.
#[inline]
fn weights(function: &Function, value: Value) -> Option<[i64; 2]> {
    let inst = &function[value];
    let constant = || function.as_i64(function.operand(value, 1));
    match inst.op {
        Op::Add => Some([1, 1]),
        Op::Sub => Some([1, -1]),
        Op::Or if inst.flags.has(Flags::DISJOINT) => Some([1, 1]),
        Op::Xor if constant()? == -1 => Some([-1, 1]),
        Op::Mul => Some([constant()?, 0]),
        Op::Shl => {
            constant().filter(|amount| (0..inst.ty.width().into()).contains(amount)).map(|amount| [1 << amount, 0])
        }
        _ => None,
    }
}

impl Sum {
    fn add(&mut self, function: &Function, value: Value, factor: i64, dying_uses: u32) {
        let width = self.width;
        let plus = |total: i64, more: i64| sign_extend(total.wrapping_add(more) as u64, width);
        if let Some(number) = function.as_i64(value) {
            self.constant = plus(self.constant, number.wrapping_mul(factor));
        } else if let Some(term) = self.terms.iter_mut().find(|term| term.value == value) {
            (term.factor, term.dying_uses) = (plus(term.factor, factor), term.dying_uses + dying_uses);
        } else {
            self.terms.push(Term { value, factor: plus(0, factor), dying_uses });
        }
    }

    /// Puts a term's operands in its place.
    fn expand(&mut self, function: &Function, position: usize, weights: [i64; 2], dies: bool) {
        let term = self.terms.remove(position);
        for (operand, weight) in function.operands(term.value).zip(weights) {
            self.add(function, operand, term.factor.wrapping_mul(weight), dies.into());
        }
    }

    fn live_terms(&self) -> impl Iterator<Item = &Term> + Clone {
        self.terms.iter().filter(|term| term.factor != 0)
    }

    /// The magnitudes of the factors, each once.
    fn scales(&self) -> impl Iterator<Item = u64> {
        let all = self.live_terms().map(|term| term.factor.unsigned_abs());
        let is_first = move |&(position, scale): &(usize, u64)| {
            self.live_terms().take(position).all(|earlier| earlier.factor.unsigned_abs() != scale)
        };
        all.enumerate().filter(is_first).map(|(_, scale)| scale)
    }

    /// How many instructions [`Walk::build_sum`] needs.
    fn cost(&self) -> usize {
        let products = self.scales().filter(|&scale| scale != 1).count();
        let needs_zero = products == 0 && self.live_terms().all(|term| term.factor < 0);
        self.live_terms().count() + products + usize::from(self.constant != 0 || needs_zero) - 1
    }
}

impl Walk<'_> {
    pub(super) fn rebuild_sum(&mut self, root: Value) -> Option<Value> {
        let function = &*self.function;
        let (width, block) = (function.ty(root).width(), function[root].block());
        if !(2..=64).contains(&width) || function.operands(root).all(|operand| weights(function, operand).is_none()) {
            return None;
        }
        let mut sum = Sum { terms: SmallVec::new(), constant: 0, width };
        sum.add(function, root, 1, 0);
        sum.expand(function, 0, weights(function, root)?, true);
        let mut dying = 1;
        while dying < MAX_EXPANSIONS {
            let dies =
                |term: &Term| term.dying_uses == function[term.value].uses() && function[term.value].block() == block;
            let mut linear = sum.terms.iter().enumerate().filter(|(_, term)| dies(term));
            let Some((position, weights)) = linear.find_map(|(at, term)| Some((at, weights(function, term.value)?)))
            else {
                break;
            };
            sum.expand(function, position, weights, true);
            dying += 1;
        }
        // A term that stays alive is taken apart only if that cancels something.
        let mut cost = sum.cost();
        for position in (0..sum.terms.len()).rev() {
            if let Some(weights) = weights(function, sum.terms[position].value) {
                let mut other = sum.clone();
                other.expand(function, position, weights, false);
                if other.cost() < cost {
                    (cost, sum) = (other.cost(), other);
                }
            }
        }
        (cost < dying && 2 * cost < self.budget as usize).then(|| self.build_sum(root, &sum))
    }

    fn build_sum(&mut self, root: Value, sum: &Sum) -> Value {
        let ty = self.function.ty(root);
        let mut has_positive = sum.live_terms().any(|term| term.factor > 0);
        let mut summands: SmallVec<[(Value, bool); 8]> = SmallVec::new();
        for scale in sum.scales() {
            let group = sum.live_terms().filter(|term| term.factor.unsigned_abs() == scale);
            let mut group: SmallVec<[_; 8]> = group.map(|term| (term.value, term.factor < 0)).collect();
            if scale == 1 {
                summands.append(&mut group);
                continue;
            }
            let is_negative = group.iter().all(|member| member.1);
            group.iter_mut().for_each(|member| member.1 ^= is_negative);
            // With nothing to subtract it from, the product takes the sign.
            let takes_sign = is_negative && !std::mem::replace(&mut has_positive, true);
            let factor = if takes_sign { (scale as i64).wrapping_neg() } else { scale as i64 };
            let (inner, factor) = (self.build_signed_terms(root, &mut group), self.function.signed_int(ty, factor));
            summands.push((self.build_plain(root, Op::Mul, inner, factor), is_negative && !takes_sign));
        }
        if sum.constant != 0 || !has_positive {
            summands.push((self.function.signed_int(ty, sum.constant), false));
        }
        self.build_signed_terms(root, &mut summands)
    }

    /// Each term says whether it is subtracted. At least one is not. A constant is added last if it can be.
    fn build_signed_terms(&mut self, root: Value, terms: &mut [(Value, bool)]) -> Value {
        let first = terms.iter().position(|term| !term.1).unwrap_or(0);
        terms[..=first].rotate_right(1);
        terms[1..].iter().fold(terms[0].0, |total, &(term, is_subtracted)| {
            self.build_plain(root, if is_subtracted { Op::Sub } else { Op::Add }, total, term)
        })
    }
}
