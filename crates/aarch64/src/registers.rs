//! The registers: x0 to x30 are 0 to 30, and v0 to v31 are 32 to 63.

use lemmac_codegen::machine::{Bank, ClassInfo, Reg, RegClass, RegisterInfo};

pub const GENERAL: RegClass = RegClass(0);
/// Up to 64 bits. Only these parts of v8 to v15 survive a call.
pub const NARROW_VECTOR: RegClass = RegClass(1);
pub const WIDE_VECTOR: RegClass = RegClass(2);

pub const fn x(number: u16) -> Reg {
    Reg(number)
}

pub const fn v(number: u16) -> Reg {
    Reg(32 + number)
}

/// Where a result that does not fit in registers goes.
pub const RESULT_ADDRESS: Reg = x(8);
/// The allocator may hold a value here between two instructions of its own.
pub const COPY_SCRATCH: Reg = x(16);
/// Free inside any one instruction's expansion.
pub const SCRATCH: Reg = x(17);
pub const FP: Reg = x(29);
pub const LR: Reg = x(30);
/// The operand's kind says which of the two it is.
pub const SP: Reg = x(31);
pub const ZERO: Reg = x(31);

/// An index into the clobbers.
pub const CALL_CLOBBERS: u8 = 1;

pub fn is_vector(reg: Reg) -> bool {
    reg >= v(0)
}

pub fn dwarf_number(reg: Reg) -> u16 {
    if is_vector(reg) { reg.0 + 32 } else { reg.0 }
}

macro_rules! list {
    ($($bank:ident [$($number:literal)*])*) => { &[$($($bank($number)),*),*] };
}

pub static INFO: RegisterInfo = RegisterInfo {
    register_count: 64,
    banks: &[
        Bank {
            allocatable: list!(x[8 9 10 11 12 13 14 15 18 7 6 5 4 3 2 1 0 19 20 21 22 23 24 25 26 27 28]),
            scratch: COPY_SCRATCH,
        },
        Bank {
            allocatable: list!(v[0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 8 9 10 11 12 13 14 15]),
            scratch: v(31),
        },
    ],
    classes: &[
        ClassInfo { bank: 0, group_align: 1, spill_size: 8 },
        ClassInfo { bank: 1, group_align: 1, spill_size: 8 },
        ClassInfo { bank: 1, group_align: 1, spill_size: 16 },
    ],
    clobbers: &[&[], &[list!(x[19 20 21 22 23 24 25 26 27 28]), list!(v[8 9 10 11 12 13 14 15]), &[]]],
    callee_saved: list!(x[19 20 21 22 23 24 25 26 27 28] v[8 9 10 11 12 13 14 15]),
};

/// The kinds of register operand in the instruction table. A style is the letter before the register's number.
pub mod kind {
    use super::{GENERAL, NARROW_VECTOR, WIDE_VECTOR, ZERO};
    use lemmac_codegen::machine::RegisterOperand;

    pub const W_SP: RegisterOperand =
        RegisterOperand { clears_upper_half: true, ..RegisterOperand::new(GENERAL, b'w') };
    pub const X_SP: RegisterOperand = RegisterOperand::new(GENERAL, b'x');
    pub const W: RegisterOperand = RegisterOperand { zero: ZERO, ..W_SP };
    pub const X: RegisterOperand = RegisterOperand { zero: ZERO, ..X_SP };
    pub const B: RegisterOperand = RegisterOperand::new(NARROW_VECTOR, b'b');
    pub const H: RegisterOperand = RegisterOperand::new(NARROW_VECTOR, b'h');
    pub const S: RegisterOperand = RegisterOperand::new(NARROW_VECTOR, b's');
    pub const D: RegisterOperand = RegisterOperand::new(NARROW_VECTOR, b'd');
    pub const Q: RegisterOperand = RegisterOperand::new(WIDE_VECTOR, b'q');
    pub const VD: RegisterOperand = RegisterOperand::new(NARROW_VECTOR, b'v');
    pub const VQ: RegisterOperand = RegisterOperand::new(WIDE_VECTOR, b'v');
}
