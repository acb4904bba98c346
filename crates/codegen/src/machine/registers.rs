//! How a target describes its registers.

/// A physical register. A target numbers all its banks in one sequence, without gaps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Reg(pub u16);

impl Reg {
    pub const NONE: Self = Self(u16::MAX);
}

/// An index into [`RegisterInfo::classes`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct RegClass(pub u8);

/// Registers that can stand in for each other.
#[derive(Debug)]
pub struct Bank {
    /// In order of preference.
    pub allocatable: &'static [Reg],
    /// Never allocated, and free between any two instructions: for breaking cycles of copies.
    pub scratch: Reg,
}

/// A kind of value in a bank. Classes of one bank differ in size or in what survives a call.
#[derive(Debug)]
pub struct ClassInfo {
    /// An index into [`RegisterInfo::banks`].
    pub bank: u8,
    /// A group of operands starts at a multiple of its length, rounded up to a power of two, or of this if it is less.
    pub group_align: u8,
    /// Bytes in its spill slot, which is aligned to them.
    pub spill_size: u8,
}

#[derive(Debug)]
pub struct RegisterInfo {
    pub register_count: u16,
    pub banks: &'static [Bank],
    pub classes: &'static [ClassInfo],
    /// For each kind of call and then each class, the registers whose values survive it. A call destroys the others
    /// after it reads its uses and before it writes its definitions. Entry zero is never read.
    pub clobbers: &'static [&'static [&'static [Reg]]],
    /// The registers that cost a save in the prologue.
    pub callee_saved: &'static [Reg],
}
