//! A row of a target's instruction table, as its build script generates it.

use super::{Opcode, Reg, RegClass, Traits};

/// How an instruction reads or writes one register.
#[derive(Clone, Copy, Debug)]
pub struct RegisterOperand {
    pub class: RegClass,
    /// What the target's listing makes of it.
    pub style: u8,
    /// A register that reads as zero here, or `NONE`.
    pub zero: Reg,
    /// As a result it has 32 bits, and the register's other bits become zero.
    pub clears_upper_half: bool,
    pub is_tied: bool,
    pub is_early: bool,
    /// It may stand for a frame object, which immediate 2 then names. Immediate 0 is the offset.
    pub is_base: bool,
}

impl RegisterOperand {
    pub const fn new(class: RegClass, style: u8) -> Self {
        Self {
            class,
            style,
            zero: Reg::NONE,
            clears_upper_half: false,
            is_tied: false,
            is_early: false,
            is_base: false,
        }
    }

    pub const fn tied(self) -> Self {
        Self { is_tied: true, zero: Reg::NONE, ..self }
    }

    pub const fn early(self) -> Self {
        Self { is_early: true, ..self }
    }

    pub const fn base(self) -> Self {
        Self { is_base: true, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Immediate {
    Number,
    Condition,
    /// The id of a constant in the function's IR.
    Symbol,
    /// A distance in bytes, known only when the code is laid out.
    Label,
}

/// From the registers' numbers within their banks and the immediates, to the bits if they can be encoded.
pub type Encoder = fn(&[i64; 4], &[i64; 3]) -> Option<u32>;

#[derive(Debug)]
pub struct Row {
    pub name: &'static str,
    pub traits: Traits,
    pub has_result: bool,
    /// The result first.
    pub registers: &'static [RegisterOperand],
    pub immediates: &'static [Immediate],
    /// With `{r0}` for the first register, and `{i1}` or `{i1:style}` for the second immediate.
    pub text: &'static str,
    /// A pseudo-instruction has none.
    pub encode: Option<Encoder>,
}

impl Row {
    pub fn fits(&self, immediates: &[i64; 3]) -> bool {
        self.encode.is_none_or(|encode| encode(&[0; 4], immediates).is_some())
    }
}

impl Opcode {
    pub const fn of_row(index: u16) -> Self {
        Self(Self::FIRST_ROW + index)
    }

    /// Requires one of the target's opcodes.
    #[inline]
    pub const fn row(self) -> usize {
        (self.0 - Self::FIRST_ROW) as usize
    }
}

impl Traits {
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
