//! Which instructions leave the upper bits of a register clear, and which do nothing else.

use crate::rows;
use lemmac_codegen::machine::{MInst, Opcode};

/// The result's bits from this one up are zero. What a 32-bit result implies is not counted.
#[inline]
pub fn of_result(opcode: Opcode, &[first, second, _]: &[i64; 3]) -> u8 {
    match opcode {
        rows::LDR_B | rows::LDR_LSL_B | rows::LDR_UXTW_B | rows::LDR_SXTW_B | rows::LDR_LOW_B => 8,
        rows::LDR_H | rows::LDR_LSL_H | rows::LDR_UXTW_H | rows::LDR_SXTW_H | rows::LDR_LOW_H => 16,
        rows::UMOV_B_VD | rows::UMOV_B_VQ => 8,
        rows::UMOV_H_VD | rows::UMOV_H_VQ => 16,
        rows::UBFX_W | rows::UBFX_X => second as u8,
        rows::CONSTANT_W | rows::CONSTANT_X | rows::AND_IMM_W | rows::AND_IMM_X => 64 - first.leading_zeros() as u8,
        _ => 64,
    }
}

/// How many low bits it copies, if all else that it does is to clear the others.
#[inline]
pub fn kept_by(inst: &MInst) -> Option<u8> {
    let [first, second, _] = inst.immediates;
    match inst.opcode {
        rows::MOV_W => Some(32),
        rows::UBFX_W | rows::UBFX_X if first == 0 => Some(second as u8),
        rows::AND_IMM_W | rows::AND_IMM_X if first & first.wrapping_add(1) == 0 => Some(first.trailing_ones() as u8),
        _ => None,
    }
}
