//! The arithmetic of conditions: on `i128` while that is enough, and on big integers otherwise.

use crate::Builtin;
use lemmac_ir::{ApInt, IntPredicate};
use num_bigint::BigInt;
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, Signed, ToPrimitive};
use std::ops::{BitAnd, BitOr, BitXor, Not};

/// Well above twice the widest type, and small enough that no condition can exhaust memory.
const MAX_EXPONENT: u32 = 1 << 18;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Stop {
    Undefined,
    Overflow,
}

pub(crate) type Outcome<N> = Result<N, Stop>;

pub(crate) trait Number:
    Clone
    + Ord
    + From<i128>
    + Signed
    + ToPrimitive
    + CheckedAdd
    + CheckedSub
    + CheckedMul
    + CheckedDiv
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
    fn power_of_two(exponent: u32) -> Outcome<Self>;
    fn shift_right(self, amount: u32) -> Self;
    fn read(bits: &ApInt, signed: bool) -> Outcome<Self>;
    /// The length, the ones and the trailing zeros of a number that is not negative.
    fn bit_counts(&self) -> (u32, u32, u32);
}

impl Number for i128 {
    fn power_of_two(exponent: u32) -> Outcome<Self> {
        if exponent < 127 { Ok(1 << exponent) } else { Err(Stop::Overflow) }
    }

    fn shift_right(self, amount: u32) -> Self {
        self >> amount.min(127)
    }

    fn read(bits: &ApInt, signed: bool) -> Outcome<Self> {
        if signed { bits.to_i128() } else { bits.to_u128().and_then(|bits| bits.try_into().ok()) }.ok_or(Stop::Overflow)
    }

    fn bit_counts(&self) -> (u32, u32, u32) {
        (128 - self.leading_zeros(), self.count_ones(), self.trailing_zeros())
    }
}

impl Number for BigInt {
    fn power_of_two(exponent: u32) -> Outcome<Self> {
        Ok(BigInt::from(1) << exponent)
    }

    fn shift_right(self, amount: u32) -> Self {
        self >> amount
    }

    fn read(bits: &ApInt, signed: bool) -> Outcome<Self> {
        Ok(if signed { bits.to_signed() } else { bits.to_unsigned() })
    }

    fn bit_counts(&self) -> (u32, u32, u32) {
        (self.bits() as u32, self.magnitude().count_ones() as u32, self.trailing_zeros().unwrap_or(0) as u32)
    }
}

fn exponent(number: &impl Number) -> Outcome<u32> {
    number.to_u32().filter(|&exponent| exponent <= MAX_EXPONENT).ok_or(Stop::Undefined)
}

fn defined_if<N>(holds: bool, value: impl FnOnce() -> N) -> Outcome<N> {
    if holds { Ok(value()) } else { Err(Stop::Undefined) }
}

/// Any function that evaluates all its arguments. One of a single argument ignores `right`.
#[inline(always)]
pub(super) fn apply<N: Number>(builtin: Builtin, left: N, right: N) -> Outcome<N> {
    use Builtin::*;
    let exact = |result: Option<N>| result.ok_or(Stop::Overflow);
    let truth = |holds: bool| N::from(holds.into());
    let count = |count: u32| N::from(count.into());
    let power = |number: &N| N::power_of_two(exponent(number)?);
    let sign_bit = |width: &N| N::power_of_two(exponent(width)?.checked_sub(1).ok_or(Stop::Undefined)?);
    let predicate =
        |number: &N| number.to_usize().and_then(|index| IntPredicate::ALL.get(index)).ok_or(Stop::Undefined);
    Ok(match builtin {
        Add => exact(left.checked_add(&right))?,
        Subtract => exact(left.checked_sub(&right))?,
        Multiply => exact(left.checked_mul(&right))?,
        Divide => exact(defined_if(!right.is_zero(), || left.checked_div(&right))?)?,
        Remainder => exact(defined_if(!right.is_zero(), || left.checked_div(&right))?).map(|_| left % right)?,
        Divides => truth(!left.is_zero() && exact(right.checked_div(&left)).map(|_| right % left)?.is_zero()),
        PowerOfTwo => power(&left)?,
        ShiftLeft => exact(left.checked_mul(&power(&right)?))?,
        ShiftRight => left.shift_right(exponent(&right)?),
        BitAnd => left & right,
        BitOr => left | right,
        BitXor => left ^ right,
        BitNot => !left,
        Equal => truth(left == right),
        NotEqual => truth(left != right),
        Less => truth(left < right),
        LessOrEqual => truth(left <= right),
        Greater => truth(left > right),
        GreaterOrEqual => truth(left >= right),
        Not => truth(left.is_zero()),
        Min => left.min(right),
        Max => left.max(right),
        Magnitude => {
            if left.is_negative() {
                exact(N::zero().checked_sub(&left))?
            } else {
                left
            }
        }
        Ones => power(&left)? - N::one(),
        Log2 => defined_if(left.is_positive(), || count(left.bit_counts().0 - 1))?,
        PopCount => defined_if(!left.is_negative(), || count(left.bit_counts().1))?,
        TrailingZeros => defined_if(left.is_positive(), || count(left.bit_counts().2))?,
        IsPowerOfTwo => truth(left.is_positive() && left.bit_counts().1 == 1),
        IsMask => truth(!left.is_negative() && left.bit_counts().0 == left.bit_counts().1),
        Wrap => left & (power(&right)? - N::one()),
        WrapSigned => ((left & (power(&right)? - N::one())) ^ sign_bit(&right)?) - sign_bit(&right)?,
        FitsUnsigned => truth(!left.is_negative() && left < power(&right)?),
        FitsSigned => truth(-sign_bit(&right)? <= left && left < sign_bit(&right)?),
        Swapped => count(predicate(&left)?.swapped() as u32),
        Inverse => count(predicate(&left)?.inverse() as u32),
        IsSigned => truth(predicate(&left)?.is_signed()),
        IsEquality => truth(predicate(&left)?.is_equality()),
        And | Or | Choose => unreachable!("the evaluator skips their arguments itself"),
    })
}

/// The value of a function, if it is defined. It asks for only the arguments that it needs.
pub fn compute(builtin: Builtin, mut argument: impl FnMut(usize) -> Option<BigInt>) -> Option<BigInt> {
    let (first, zero) = (argument(0)?, BigInt::ZERO);
    match builtin {
        Builtin::And => Some(u8::from(first != zero && argument(1)? != zero).into()),
        Builtin::Or => Some(u8::from(first != zero || argument(1)? != zero).into()),
        Builtin::Choose => argument(if first == zero { 2 } else { 1 }),
        _ if builtin.arity() == 1 => apply(builtin, first, zero).ok(),
        _ => apply(builtin, first, argument(1)?).ok(),
    }
}
