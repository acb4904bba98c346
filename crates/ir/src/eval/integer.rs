//! Integer and pointer operations on one lane of any width, stated through unbounded integers where that is clearest.

use super::{Evaluation, NoResult, boolean};
use crate::{ApInt, Flags, Inst, Op};
use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

/// Whether a division is undefined. `None` is poison, which could be any value.
pub(super) fn traps(op: Op, dividend: Option<&ApInt>, divisor: Option<&ApInt>) -> bool {
    let Some(divisor) = divisor else { return true };
    let width = divisor.width();
    let may_overflow = matches!(op, Op::SDiv | Op::SRem) && *divisor == ApInt::all_ones(width);
    divisor.is_zero() || may_overflow && dividend.is_none_or(|dividend| *dividend == ApInt::signed_min(width))
}

fn reading(bits: &ApInt, signed: bool) -> BigInt {
    if signed { bits.to_signed() } else { bits.to_unsigned() }
}

pub(super) fn saturate(width: u32, signed: bool, exact: BigInt) -> ApInt {
    let low = if signed { ApInt::signed_min(width) } else { ApInt::new(width, 0) };
    let high = low.xor(&ApInt::all_ones(width));
    ApInt::from_bigint(width, &exact.clamp(reading(&low, signed), reading(&high, signed)))
}

/// The wrapped result, unless a flag forbids the wrapping. `exact` computes with signed or unsigned readings.
fn wrap(width: u32, flags: Flags, exact: impl Fn(bool) -> BigInt) -> Option<ApInt> {
    let result = ApInt::from_bigint(width, &exact(false));
    let breaks = |flag, signed| flags.has(flag) && reading(&result, signed) != exact(signed);
    (!breaks(Flags::NUW, false) && !breaks(Flags::NSW, true)).then_some(result)
}

fn shift_amount(amount: &ApInt) -> Option<u32> {
    amount.to_u128().filter(|&count| count < amount.width().into()).map(|count| count as u32)
}

/// The operands are not poison, and a division does not trap.
pub(super) fn evaluate(inst: &Inst, width: u32, operands: &[&ApInt]) -> Evaluation {
    let (op, flags) = (inst.op, inst.flags);
    let (left, right) = (operands[0], operands[1.min(operands.len() - 1)]);
    let both = |signed, apply: fn(BigInt, BigInt) -> BigInt| apply(reading(left, signed), reading(right, signed));
    let count = |bits: u32| ApInt::new(width, bits.into());
    let result = match op {
        Op::Add => wrap(width, flags, |signed| both(signed, |left, right| left + right)),
        Op::Sub => wrap(width, flags, |signed| both(signed, |left, right| left - right)),
        Op::Mul => wrap(width, flags, |signed| both(signed, |left, right| left * right)),
        Op::Shl => shift_amount(right).and_then(|amount| wrap(width, flags, |signed| reading(left, signed) << amount)),
        Op::Trunc => wrap(width, flags, |signed| reading(left, signed)),
        Op::UDiv | Op::SDiv => {
            let inexact = flags.has(Flags::EXACT) && !both(op == Op::SDiv, |left, right| left % right).is_zero();
            (!inexact).then(|| ApInt::from_bigint(width, &both(op == Op::SDiv, |left, right| left / right)))
        }
        Op::URem | Op::SRem => Some(ApInt::from_bigint(width, &both(op == Op::SRem, |left, right| left % right))),
        Op::LShr | Op::AShr => shift_amount(right)
            .filter(|&amount| !flags.has(Flags::EXACT) || left.trailing_zeros() >= amount)
            .map(|amount| if op == Op::LShr { left.lshr(amount) } else { left.ashr(amount) }),
        Op::And => Some(left.and(right)),
        Op::Or => (!flags.has(Flags::DISJOINT) || left.and(right).is_zero()).then(|| left.or(right)),
        Op::Xor => Some(left.xor(right)),
        Op::ICmp => {
            let predicate = inst.int_predicate();
            let order = if predicate.is_signed() { left.compare_signed(right) } else { left.compare_unsigned(right) };
            (!flags.has(Flags::SAMESIGN) || left.is_negative() == right.is_negative())
                .then(|| boolean(predicate.holds(order)))
        }
        Op::ZExt => (!flags.has(Flags::NNEG) || !left.is_negative()).then(|| left.zext_or_trunc(width)),
        Op::SExt => Some(left.sext_or_trunc(width)),
        Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => Some(left.zext_or_trunc(width)),
        // Whether the flags hold depends on the object, which an address does not tell.
        Op::PtrAdd if right.width() == width => Some(left.add(&right.mul(&count(inst.extra())))),
        Op::PtrMask if right.width() == width => Some(left.and(right)),
        Op::Abs => (right.is_zero() || *left != ApInt::signed_min(width))
            .then(|| if left.is_negative() { count(0).sub(left) } else { left.clone() }),
        Op::SMin | Op::UMin => Some(ApInt::from_bigint(width, &both(op == Op::SMin, BigInt::min))),
        Op::SMax | Op::UMax => Some(ApInt::from_bigint(width, &both(op == Op::SMax, BigInt::max))),
        Op::SCmp => Some(ApInt::from_signed(width, left.compare_signed(right) as i128)),
        Op::UCmp => Some(ApInt::from_signed(width, left.compare_unsigned(right) as i128)),
        Op::CtPop => Some(count(left.count_ones())),
        Op::Ctlz => (right.is_zero() || !left.is_zero()).then(|| count(left.leading_zeros())),
        Op::Cttz => (right.is_zero() || !left.is_zero()).then(|| count(left.trailing_zeros())),
        Op::BSwap | Op::BitReverse => {
            let mut bytes = left.to_bytes();
            bytes.reverse();
            if op == Op::BitReverse {
                bytes.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
            }
            let padded = width.next_multiple_of(8);
            Some(ApInt::from_bytes(padded, &bytes).lshr(padded - width).zext_or_trunc(width))
        }
        Op::FShl | Op::FShr => {
            let amount = (operands[2].to_unsigned() % width).to_u32().unwrap_or_default();
            let leftwards = if op == Op::FShl { amount } else { width - amount };
            Some(left.shl(leftwards).or(&right.lshr(width - leftwards)))
        }
        Op::SAddSat | Op::UAddSat => {
            Some(saturate(width, op == Op::SAddSat, both(op == Op::SAddSat, |left, right| left + right)))
        }
        Op::SSubSat | Op::USubSat => {
            Some(saturate(width, op == Op::SSubSat, both(op == Op::SSubSat, |left, right| left - right)))
        }
        Op::SShlSat | Op::UShlSat => {
            let signed = op == Op::SShlSat;
            shift_amount(right).map(|amount| saturate(width, signed, reading(left, signed) << amount))
        }
        Op::SMulHigh | Op::UMulHigh => {
            Some(ApInt::from_bigint(width, &(both(op == Op::SMulHigh, |left, right| left * right) >> width)))
        }
        _ => return Err(NoResult::Unknown),
    };
    Ok(result.into())
}
