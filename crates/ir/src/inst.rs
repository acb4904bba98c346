//! The fixed record that stands for every instruction, constant and argument.

use crate::{Op, Type, define_id};

define_id!(
    /// An instruction, constant or argument of one function.
    Value
);
define_id!(
    /// A basic block of one function.
    Block
);

/// Where an instruction came from: a place in the input text, or an entry of its function's debug locations.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Loc(pub u32);

impl Loc {
    pub const UNKNOWN: Self = Self(0);
    const DEBUG: u32 = 1 << 31;

    #[inline]
    pub fn in_text(offset: usize) -> Self {
        if offset < (Self::DEBUG - 1) as usize { Self(offset as u32 + 1) } else { Self::UNKNOWN }
    }

    pub(crate) fn in_table(index: usize) -> Self {
        Self(Self::DEBUG | index as u32)
    }

    #[inline]
    pub(crate) fn table_index(self) -> Option<usize> {
        (self.0 & Self::DEBUG != 0).then_some((self.0 & !Self::DEBUG) as usize)
    }
}

/// Poison-generating and fast-math flags. Dropping any of them is always sound.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Flags(pub u16);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const NUW: Self = Self(1);
    pub const NSW: Self = Self(1 << 1);
    pub const EXACT: Self = Self(1 << 2);
    pub const DISJOINT: Self = Self(1 << 3);
    pub const NNEG: Self = Self(1 << 4);
    pub const SAMESIGN: Self = Self(1 << 5);
    /// Always comes with [`Self::NUSW`].
    pub const INBOUNDS: Self = Self(1 << 6);
    pub const NUSW: Self = Self(1 << 7);
    pub const REASSOC: Self = Self(1 << 8);
    pub const NNAN: Self = Self(1 << 9);
    pub const NINF: Self = Self(1 << 10);
    pub const NSZ: Self = Self(1 << 11);
    pub const ARCP: Self = Self(1 << 12);
    pub const CONTRACT: Self = Self(1 << 13);
    pub const AFN: Self = Self(1 << 14);
    pub const FAST: Self = Self(0x7f << 8);

    /// Each flag's name, by bit.
    pub const NAMES: [&str; 15] = [
        "nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw", "reassoc", "nnan", "ninf", "nsz",
        "arcp", "contract", "afn",
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "fast" => Some(Self::FAST),
            "inbounds" => Some(Self::INBOUNDS | Self::NUSW),
            _ => Self::NAMES.iter().position(|known| *known == name).map(|bit| Self(1 << bit)),
        }
    }

    /// Whether all of `other` is set.
    #[inline]
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    #[inline]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Flags {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[repr(u8)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                [$($text,)*][self as usize]
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use named_enum;

named_enum!(
    /// In the order of bitcode's numbers, which start at 32.
    IntPredicate { Eq "eq", Ne "ne", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Sgt "sgt", Sge "sge", Slt "slt", Sle "sle", }
);

impl IntPredicate {
    /// The predicate that holds exactly when this one does not.
    #[inline]
    pub fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The predicate with the same meaning once the operands change places.
    #[inline]
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        self >= Self::Sgt
    }

    #[inline]
    pub fn is_equality(self) -> bool {
        self <= Self::Ne
    }

    /// Whether it holds for operands in this order, read with its own signedness.
    #[inline]
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        use IntPredicate::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        }
    }
}

named_enum!(
    /// Its bits, from the lowest, say whether it holds for equal, greater, less and unordered operands.
    FloatPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }
);

impl FloatPredicate {
    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    pub fn swapped(self) -> Self {
        let bits = self as usize;
        Self::ALL[bits & 9 | (bits & 2) << 1 | (bits & 4) >> 1]
    }
}

named_enum!(
    /// In the order of bitcode's numbers.
    Ordering {
        NotAtomic "", Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release",
        AcqRel "acq_rel", SeqCst "seq_cst",
    }
);

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub fn releases(self) -> bool {
        self >= Self::Release
    }
}

named_enum!(
    /// In the order of bitcode's numbers.
    RmwOp {
        Xchg "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor", Max "max", Min "min",
        UMax "umax", UMin "umin", FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", UIncWrap "uinc_wrap",
        UDecWrap "udec_wrap", USubCond "usub_cond", USubSat "usub_sat", FMaximum "fmaximum", FMinimum "fminimum",
    }
);

/// How a memory operation synchronizes. The default is a plain access.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Access(u16);

impl Access {
    pub const PLAIN: Self = Self(0);
    pub const MAX_SCOPES: usize = 32;

    const fn field(self, shift: u32, bits: u32) -> usize {
        (self.0 >> shift & ((1 << bits) - 1)) as usize
    }

    const fn with(self, shift: u32, bits: u32, value: u16) -> Self {
        Self(self.0 & !(((1 << bits) - 1) << shift) | value << shift)
    }

    /// Neither volatile nor atomic.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.field(0, 4) == 0
    }

    pub fn is_volatile(self) -> bool {
        self.field(0, 1) != 0
    }

    pub fn with_volatile(self, volatile: bool) -> Self {
        self.with(0, 1, volatile.into())
    }

    pub fn ordering(self) -> Ordering {
        Ordering::ALL[self.field(1, 3)]
    }

    pub fn with_ordering(self, ordering: Ordering) -> Self {
        self.with(1, 3, ordering as u16)
    }

    /// Of a `cmpxchg`.
    pub fn failure_ordering(self) -> Ordering {
        Ordering::ALL[self.field(4, 3)]
    }

    pub fn with_failure_ordering(self, ordering: Ordering) -> Self {
        self.with(4, 3, ordering as u16)
    }

    /// Of an `atomicrmw`.
    pub fn rmw_op(self) -> RmwOp {
        RmwOp::ALL[self.field(4, 5)]
    }

    pub fn with_rmw_op(self, op: RmwOp) -> Self {
        self.with(4, 5, op as u16)
    }

    pub fn is_weak(self) -> bool {
        self.field(9, 1) != 0
    }

    pub fn with_weak(self, weak: bool) -> Self {
        self.with(9, 1, weak.into())
    }

    /// Zero for the whole system, else one more than an index into the module's `sync_scopes`.
    pub fn scope(self) -> usize {
        self.field(10, 5)
    }

    pub fn with_scope(self, scope: usize) -> Self {
        self.with(10, 5, scope as u16)
    }
}

/// Operands live in `slots`, or for an operation with no fixed arity in the function's pool, with the start and the
/// length in the first two slots. The third slot is [`Self::extra`] unless there are exactly three fixed operands.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// A predicate, or the logarithm of an alignment.
    pub aux: u8,
    /// For an operation that [`Op::has_access`], these bits are its [`Access`].
    pub flags: Flags,
    pub ty: Type,
    pub(crate) slots: [Value; 3],
    pub(crate) uses: u32,
    pub(crate) block: Block,
    pub loc: Loc,
}

const _: () = assert!(size_of::<Inst>() == 32);

impl Inst {
    /// A record with no operands yet, for [`crate::Function::create`].
    #[inline]
    pub const fn new(op: Op, ty: Type) -> Self {
        Self {
            op,
            aux: 0,
            flags: Flags::NONE,
            ty,
            slots: [Value(0); 3],
            uses: 0,
            block: Block::NONE,
            loc: Loc::UNKNOWN,
        }
    }

    #[inline]
    pub const fn with_flags(mut self, flags: Flags) -> Self {
        self.flags = flags;
        self
    }

    #[inline]
    pub const fn with_aux(mut self, aux: u8) -> Self {
        self.aux = aux;
        self
    }

    #[inline]
    pub const fn with_extra(mut self, extra: u32) -> Self {
        self.slots[2] = Value(extra);
        self
    }

    #[inline]
    pub const fn with_loc(mut self, loc: Loc) -> Self {
        self.loc = loc;
        self
    }

    #[inline]
    pub const fn with_access(self, access: Access) -> Self {
        self.with_flags(Flags(access.0))
    }

    /// `bytes` is a power of two. Not for `memcpy`, `memmove` and `memset`.
    #[inline]
    pub const fn with_align(self, bytes: u64) -> Self {
        self.with_aux(bytes.trailing_zeros() as u8)
    }

    /// The alignments of a `memcpy`, `memmove` or `memset`, kept up to 2^15.
    pub fn with_transfer_aligns(self, destination: u64, source: u64) -> Self {
        self.with_aux((destination.trailing_zeros().min(15) | source.trailing_zeros().min(15) << 4) as u8)
    }

    #[inline]
    pub const fn extra(&self) -> u32 {
        self.slots[2].0
    }

    #[inline]
    pub const fn extra_type(&self) -> Type {
        Type(self.slots[2].0)
    }

    #[inline]
    pub const fn access(&self) -> Access {
        Access(self.flags.0)
    }

    #[inline]
    pub const fn align(&self) -> u64 {
        1 << self.aux
    }

    /// The destination's and the source's.
    pub const fn transfer_aligns(&self) -> (u64, u64) {
        (1 << (self.aux & 15), 1 << (self.aux >> 4))
    }

    #[inline]
    pub fn int_predicate(&self) -> IntPredicate {
        IntPredicate::ALL[self.aux as usize]
    }

    #[inline]
    pub fn float_predicate(&self) -> FloatPredicate {
        FloatPredicate::ALL[self.aux as usize]
    }

    /// The operation of an [`Op::Expr`]. A compare keeps its predicate in `extra`.
    pub fn expression_op(&self) -> Op {
        Op::ALL[self.aux as usize]
    }

    #[inline]
    pub const fn uses(&self) -> u32 {
        self.uses
    }

    /// `NONE` for constants, arguments and instructions that are not placed.
    #[inline]
    pub const fn block(&self) -> Block {
        self.block
    }

    /// Whether it can go once nothing uses it. Calls need their attributes for that, so they never can here.
    #[inline]
    pub fn is_removable(&self) -> bool {
        !self.op.has_effect() && (!self.op.has_access() || self.access().is_plain())
    }
}
