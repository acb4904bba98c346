//! Encodings that instructions, constants and attributes share: opcodes, flags, alignments and wide integers.

use super::stream::{Fields, invalid, lookup, signed, unknown};
use crate::common;
use lemmac_ir::{ApInt, Flags, FloatPredicate, IntPredicate, Op, Result, Type};

pub(super) const OPERATORS: [Op; 13] = {
    use Op::*;
    [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor]
};

#[rustfmt::skip]
pub(super) const CASTS: [Op; 14] = {
    use Op::*;
    [Trunc, ZExt, SExt, FPToUI, FPToSI, UIToFP, SIToFP, FPTrunc, FPExt, PtrToInt, IntToPtr, BitCast, AddrSpaceCast, PtrToAddr]
};

#[inline]
pub(super) fn binary(code: u64, ty: Type) -> Result<Op> {
    use Op::*;
    if !ty.is_float() {
        return lookup(&OPERATORS, code, "operator").copied();
    }
    Ok(match code {
        0 => FAdd,
        1 => FSub,
        2 => FMul,
        4 => FDiv,
        6 => FRem,
        _ => return Err(unknown("floating-point operator", code)),
    })
}

#[inline]
pub(super) fn cast(code: u64) -> Result<Op> {
    lookup(&CASTS, code, "cast").copied()
}

/// The opcode and the IR's number for the predicate.
#[inline]
pub(super) fn comparison(code: u64) -> Result<(Op, u8)> {
    Ok(match code.checked_sub(32) {
        Some(index) => (Op::ICmp, *lookup(IntPredicate::ALL, index, "integer predicate")? as u8),
        None => (Op::FCmp, *lookup(FloatPredicate::ALL, code, "predicate")? as u8),
    })
}

/// What the optional field of an operation means.
#[inline]
pub(super) fn flags(op: Op, bits: u64) -> Flags {
    use Op::*;
    if bits == 0 {
        return Flags::NONE;
    }
    let when = |bit: u32, flag: Flags| if bits >> bit & 1 != 0 { flag } else { Flags::NONE };
    match op {
        Add | Sub | Mul | Shl | Trunc => when(0, Flags::NUW) | when(1, Flags::NSW),
        UDiv | SDiv | LShr | AShr => when(0, Flags::EXACT),
        Or => when(0, Flags::DISJOINT),
        ZExt | UIToFP => when(0, Flags::NNEG),
        ICmp => when(0, Flags::SAMESIGN),
        Gep => when(0, Flags::INBOUNDS | Flags::NUSW) | when(1, Flags::NUSW) | when(2, Flags::NUW),
        FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp | FPTrunc | FPExt | Select | Phi | Call => {
            const BY_BIT: [Flags; 8] = [
                Flags::FAST,
                Flags::NNAN,
                Flags::NINF,
                Flags::NSZ,
                Flags::ARCP,
                Flags::CONTRACT,
                Flags::AFN,
                Flags::REASSOC,
            ];
            BY_BIT.into_iter().zip(0..).fold(Flags::NONE, |all, (flag, bit)| all | when(bit, flag))
        }
        _ => Flags::NONE,
    }
}

/// The field is one more than the logarithm, or zero for none.
#[inline(always)]
pub(super) fn alignment(field: u64) -> Result<Option<u64>> {
    match field {
        0 => Ok(None),
        1..=33 => Ok(Some(1 << (field - 1))),
        _ => Err(invalid("an alignment is above 2^32")),
    }
}

/// An integer from its lowest words, each of which is written as a signed number.
pub(super) fn wide_integer(width: u32, words: &[u64]) -> ApInt {
    let mut bytes: Vec<u8> = words.iter().flat_map(|&word| signed(word).to_le_bytes()).collect();
    bytes.resize(width.div_ceil(8) as usize, 0);
    ApInt::from_bytes(width, &bytes)
}

/// The two bounds of a range.
pub(super) fn range(fields: &mut Fields, width: u64) -> Result<[ApInt; 2]> {
    let width = common::int_type(width)?.width();
    let lengths = if width > 64 { fields.next()? } else { 1 << 32 | 1 };
    let (low, high) = (fields.take(lengths & 0xffff_ffff)?, fields.take(lengths >> 32)?);
    Ok([wide_integer(width, low), wide_integer(width, high)])
}
