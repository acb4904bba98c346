//! Integer and pointer operations on one lane.

use super::{Lane, Operator};
use crate::smt::Term;
use lemmac_ir::{Flags, IntPredicate, Op};

/// Whether a division is undefined. Poison could be any value.
pub(super) fn traps(op: Op, dividend: Lane, divisor: Lane) -> Term {
    let may_be_least = dividend.poison.or(dividend.bits.equals(Term::signed_min(dividend.bits.width())));
    let overflows = may_be_least.and(divisor.bits.equals(divisor.bits.like(-1)));
    Term::any([divisor.poison, divisor.bits.is_zero(), overflows.and(Term::truth(matches!(op, Op::SDiv | Op::SRem)))])
}

/// `predicate` is four bits that number an [`IntPredicate`].
pub fn int_compare(predicate: Term, left: Term, right: Term) -> Term {
    use IntPredicate::*;
    Term::any(IntPredicate::ALL.iter().map(|&known| {
        let is_chosen = predicate.equals(predicate.like(known as u8));
        if is_chosen.as_truth() == Some(false) {
            return is_chosen;
        }
        is_chosen.and(match known {
            Eq => left.equals(right),
            Ne => left.differs(right),
            Ugt | Sgt => right.less(left, known.is_signed()),
            Uge | Sge => right.at_most(left, known.is_signed()),
            Ult | Slt => left.less(right, known.is_signed()),
            Ule | Sle => left.at_most(right, known.is_signed()),
        })
    }))
}

/// The bound that an exact result of this sign has passed.
fn limit(width: u32, signed: bool, is_negative: Term) -> Term {
    let low = if signed { Term::signed_min(width) } else { Term::bits(width, 0) };
    is_negative.choose(low, low.complement())
}

/// The operands are not poison, and a division does not trap.
pub(super) fn run(operator: &Operator, width: u32, operands: &[Term]) -> Option<Lane> {
    let op = operator.op;
    let (left, right) = (operands[0], operands[1.min(operands.len() - 1)]);
    let widened = |signed, extra: u32, apply: fn(Term, Term) -> Term| {
        apply(left.resize(width + extra, signed), right.resize(width + extra, signed))
    };
    let wraps = |bits: Term, is_wrong: &dyn Fn(bool) -> Term| {
        let breaks = |flag, signed| match operator.has(flag) {
            has if has.as_truth() == Some(false) => has,
            has => has.and(is_wrong(signed)),
        };
        Lane { bits, poison: breaks(Flags::NUW, false).or(breaks(Flags::NSW, true)) }
    };
    let arithmetic = |extra, apply: fn(Term, Term) -> Term| {
        let bits = apply(left, right);
        wraps(bits, &|signed| widened(signed, extra, apply).differs(bits.resize(width + extra, signed)))
    };
    let flagged = |bits, flag, is_wrong| Lane { bits, poison: operator.has(flag).and(is_wrong) };
    let too_far = || right.like(width).at_most(right, false);
    let shift_right = |bits: Term, signed| if signed { bits.ashr(right) } else { bits.lshr(right) };
    let loses_bits = |signed| shift_right(left.shift_left(right), signed).differs(left);
    Some(Lane::defined(match op {
        Op::Add => return Some(arithmetic(1, Term::plus)),
        Op::Sub => return Some(arithmetic(1, Term::minus)),
        Op::Mul => return Some(arithmetic(width, Term::times)),
        Op::Shl => return Some(wraps(left.shift_left(right), &loses_bits).poisoned_if(too_far())),
        Op::Trunc => {
            let bits = left.extract(0, width);
            return Some(wraps(bits, &|signed| bits.resize(left.width(), signed).differs(left)));
        }
        Op::UDiv => return Some(flagged(left.udiv(right), Flags::EXACT, left.urem(right).is_zero().negated())),
        Op::SDiv => return Some(flagged(left.sdiv(right), Flags::EXACT, left.srem(right).is_zero().negated())),
        Op::LShr | Op::AShr => {
            let bits = shift_right(left, op == Op::AShr);
            return Some(flagged(bits, Flags::EXACT, bits.shift_left(right).differs(left)).poisoned_if(too_far()));
        }
        Op::Or => return Some(flagged(left.bit_or(right), Flags::DISJOINT, left.bit_and(right).is_zero().negated())),
        Op::ICmp => {
            let bits = int_compare(operator.predicate, left, right).to_bit();
            return Some(flagged(bits, Flags::SAMESIGN, left.is_negative().differs(right.is_negative())));
        }
        Op::ZExt => return Some(flagged(left.zext_or_trunc(width), Flags::NNEG, left.is_negative())),
        Op::Abs => {
            let poison = right.bit(0).and(left.equals(Term::signed_min(width)));
            return Some(Lane { bits: left.is_negative().choose(left.negative(), left), poison });
        }
        Op::Ctlz => return Some(Lane { bits: left.leading_zeros(), poison: right.bit(0).and(left.is_zero()) }),
        Op::Cttz => return Some(Lane { bits: left.trailing_zeros(), poison: right.bit(0).and(left.is_zero()) }),
        Op::SShlSat | Op::UShlSat => {
            let signed = op == Op::SShlSat;
            let limit = limit(width, signed, left.is_negative().and(Term::truth(signed)));
            return Some(Lane { bits: loses_bits(signed).choose(limit, left.shift_left(right)), poison: too_far() });
        }
        Op::URem => left.urem(right),
        Op::SRem => left.srem(right),
        Op::And => left.bit_and(right),
        Op::Xor => left.bit_xor(right),
        Op::SExt => left.sext_or_trunc(width),
        Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => left.zext_or_trunc(width),
        Op::PtrAdd if right.width() == width => left.plus(right.times(operator.extra.zext_or_trunc(width))),
        Op::PtrMask if right.width() == width => left.bit_and(right),
        Op::SMin | Op::UMin => left.less(right, op == Op::SMin).choose(left, right),
        Op::SMax | Op::UMax => left.less(right, op == Op::SMax).choose(right, left),
        Op::SCmp | Op::UCmp => {
            let otherwise = left.differs(right).to_bit().zext_or_trunc(width);
            left.less(right, op == Op::SCmp).choose(Term::bits(width, -1), otherwise)
        }
        Op::CtPop => left.count_ones(),
        Op::BSwap => left.reversed(8),
        Op::BitReverse => left.reversed(1),
        Op::FShl | Op::FShr => {
            let amount = operands[2].urem(left.like(width)).zext_or_trunc(2 * width);
            let both = left.concat(right);
            if op == Op::FShl {
                both.shift_left(amount).extract(width, width)
            } else {
                both.lshr(amount).extract(0, width)
            }
        }
        Op::SAddSat | Op::UAddSat | Op::SSubSat | Op::USubSat => {
            let signed = matches!(op, Op::SAddSat | Op::SSubSat);
            let exact =
                widened(signed, 2, if matches!(op, Op::SAddSat | Op::UAddSat) { Term::plus } else { Term::minus });
            let bits = exact.extract(0, width);
            bits.resize(width + 2, signed).equals(exact).choose(bits, limit(width, signed, exact.is_negative()))
        }
        Op::SMulHigh | Op::UMulHigh => widened(op == Op::SMulHigh, width, Term::times).extract(width, width),
        _ => return None,
    }))
}
