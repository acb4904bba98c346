//! The registers, numbered as the hardware numbers its source operands: s0 is 0 and v0 is 256. The numbers between
//! stand for special registers and for constants.

use lemmac_codegen::machine::{self, ClassInfo, Reg, RegClass, RegisterInfo};
use lemmac_ir::Type;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Bank {
    Scalar,
    Vector,
}

/// After operands are split, every virtual register has 32 bits and one of these two classes.
pub const SCALAR: RegClass = RegClass(0);
pub const VECTOR: RegClass = RegClass(1);

/// The class of a value of several registers, which exists only during selection. No units means any number.
pub const fn shape(bank: Bank, units: u32) -> RegClass {
    RegClass(((units + 63) % 64 * 2) as u8 | bank as u8)
}

pub const fn units_of(class: RegClass) -> u32 {
    (class.0 as u32 / 2 + 1) % 64
}

pub const fn bank_of(class: RegClass) -> Bank {
    if class.0 & 1 == 0 { Bank::Scalar } else { Bank::Vector }
}

pub fn units_in(ty: Type) -> u32 {
    ty.total_width().div_ceil(32)
}

pub const fn s(number: u16) -> Reg {
    Reg(number)
}

pub const fn v(number: u16) -> Reg {
    Reg(256 + number)
}

pub const SCALAR_COUNT: u16 = 106;
/// The allocator hands out neither half of VCC. The upper one breaks cycles of scalar copies.
pub const VCC: Reg = Reg(106);
pub const SCALAR_SCRATCH: Reg = Reg(107);
pub const NULL: Reg = Reg(124);
pub const EXEC: Reg = Reg(126);
/// The constant is the instruction's immediate 2.
pub const LITERAL: Reg = Reg(255);
/// Breaks cycles of vector copies. It is renamed to the lowest register that is otherwise unused.
pub const VECTOR_SCRATCH: Reg = v(255);
/// Their upper halves are those of every generic pointer into LDS, and into private memory.
pub const LOCAL_APERTURE: Reg = Reg(235);
pub const PRIVATE_APERTURE: Reg = Reg(237);
pub const STACK_POINTER: Reg = s(32);
/// The start of the frame, in a function that moves the stack pointer and is no kernel.
pub const FRAME_POINTER: Reg = s(33);
/// Where a function returns to, with s31.
pub const RETURN_ADDRESS: Reg = s(30);
/// The entry of `RegisterInfo::clobbers` for calls.
pub const CALL_CLOBBERS: u8 = 1;

/// LLVM's convention has them in stripes of eight.
pub const fn is_callee_saved(reg: Reg) -> bool {
    matches!(reg.0, 34..40 | 48..56 | 64..72 | 80..88 | 96..SCALAR_COUNT) || reg.0 >= v(40).0 && reg.0 % 16 >= 8
}

pub fn is_vector(reg: Reg) -> bool {
    reg >= v(0)
}

const fn run<const N: usize>(first: Reg) -> [Reg; N] {
    let (mut registers, mut index) = ([first; N], 0);
    while index < N {
        registers[index].0 += index as u16;
        index += 1;
    }
    registers
}

/// Without the last, `VECTOR_SCRATCH`, which stands for another register.
const CALLEE_SAVED: [Reg; 151] = {
    let (mut registers, mut count, mut reg) = ([NULL; 151], 0, s(0));
    while count < registers.len() {
        registers[count] = reg;
        (count, reg) = (count + is_callee_saved(reg) as usize, Reg(reg.0 + 1));
    }
    registers
};

const ANY_FUNCTION: RegisterInfo = RegisterInfo {
    register_count: 512,
    banks: &[
        machine::Bank { allocatable: &run::<{ SCALAR_COUNT as usize }>(s(0)), scratch: SCALAR_SCRATCH },
        machine::Bank { allocatable: &run::<255>(v(0)), scratch: VECTOR_SCRATCH },
    ],
    classes: &[
        ClassInfo { bank: 0, group_align: 4, spill_size: 4 },
        ClassInfo { bank: 1, group_align: 1, spill_size: 4 },
    ],
    clobbers: &[&[], &[&CALLEE_SAVED, &CALLEE_SAVED]],
    callee_saved: &[],
};

pub static KERNEL_INFO: RegisterInfo = ANY_FUNCTION;
pub static FUNCTION_INFO: RegisterInfo = RegisterInfo { callee_saved: &CALLEE_SAVED, ..ANY_FUNCTION };

/// What an operand accepts: the style of its kind.
pub mod style {
    /// Only vector registers.
    pub const VECTOR: u8 = b'v';
    /// Only scalar registers.
    pub const SCALAR_REGISTER: u8 = b'r';
    /// A scalar register or a constant.
    pub const SCALAR: u8 = b's';
    /// A mask of lanes, in a scalar register.
    pub const MASK: u8 = b'm';
    /// Any register or constant, read as an integer.
    pub const SOURCE: u8 = b'a';
    /// The same as two lanes of 16 bits.
    pub const PACKED: u8 = b'p';
    /// The same read as a float of 32 or 64 bits, which can be negated or made absolute on the way.
    pub const FLOAT: u8 = b'f';
    pub const HALF: u8 = b'h';
    /// An operand of a pseudo-instruction that only names registers.
    pub const ANY: u8 = b'*';
}

/// The kinds of register operand in the instruction table. A `2` means two registers, and `n` any number.
pub mod kind {
    use super::Bank::{Scalar, Vector};
    use super::{shape, style};
    use lemmac_codegen::machine::RegisterOperand;

    macro_rules! kinds {
        ($($name:ident $bank:ident $units:literal $style:ident,)*) => {
            $(pub const $name: RegisterOperand = RegisterOperand::new(shape($bank, $units), style::$style);)*
        };
    }

    kinds! {
        V Vector 1 VECTOR,
        V2 Vector 2 VECTOR,
        VN Vector 0 VECTOR,
        S Scalar 1 SCALAR,
        S2 Scalar 2 SCALAR,
        SN Scalar 0 SCALAR_REGISTER,
        MASK Scalar 1 MASK,
        LANES Scalar 1 SCALAR,
        SRC Vector 1 SOURCE,
        SRC2 Vector 2 SOURCE,
        PK Vector 1 PACKED,
        F16 Vector 1 HALF,
        F32 Vector 1 FLOAT,
        F64 Vector 2 FLOAT,
        ANY Scalar 1 ANY,
        ANY2 Scalar 2 ANY,
        ANYN Scalar 0 ANY,
    }
}
