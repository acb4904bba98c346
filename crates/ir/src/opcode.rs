//! The opcode table: each operation's name, operand count and properties.

const POOLED: u8 = u8::MAX;
/// In an intrinsic's mangling, the result's type.
pub const MANGLE_RESULT: u8 = u8::MAX;
const R: u8 = MANGLE_RESULT;

const NONE: u16 = 0;
const CONSTANT: u16 = 1;
const PURE: u16 = 1 << 1;
const LANES: u16 = 1 << 2 | PURE;
const COMMUTES: u16 = 1 << 3;
const TRAPS: u16 = 1 << 4;
const CAST: u16 = 1 << 5;
const READS: u16 = 1 << 6;
const WRITES: u16 = 1 << 7;
const ACCESS: u16 = 1 << 8;
const KEPT: u16 = 1 << 9;
const TERMINATOR: u16 = 1 << 10;
const DAG: u16 = 1 << 11;

/// How an operation is spelled as a call of `llvm.NAME`.
#[derive(Clone, Copy, Debug)]
pub struct Intrinsic {
    pub name: &'static str,
    /// The operands, or [`MANGLE_RESULT`], whose types follow the name.
    pub mangling: &'static [u8],
}

macro_rules! opcodes {
    (@intrinsic) => { None };
    (@intrinsic $name:literal $mangling:tt) => { Some(Intrinsic { name: $name, mangling: &$mangling }) };
    ($($(#[$doc:meta])* $op:ident $name:literal $arity:tt ($properties:expr) $($call:literal $mangling:tt)?,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[repr(u8)]
        pub enum Op { $($(#[$doc])* $op,)* }

        impl Op {
            pub const ALL: &'static [Op] = &[$(Op::$op,)*];
        }

        static NAMES: [&str; Op::ALL.len()] = [$($name,)*];
        static ARITIES: [u8; Op::ALL.len()] = [$($arity,)*];
        static PROPERTIES: [u16; Op::ALL.len()] = [$($properties,)*];
        static INTRINSICS: [Option<Intrinsic>; Op::ALL.len()] = [$(opcodes!(@intrinsic $($call $mangling)?),)*];
    };
}

opcodes! {
    // Leaves. They belong to no block.
    /// Removed; nothing uses it.
    Dead "dead" 0 (NONE),
    /// Replaced by the value in its first slot.
    Forward "forward" 0 (NONE),
    /// A reader's stand-in for a value that is defined later.
    Placeholder "placeholder" 0 (NONE),
    /// `extra` is its position.
    Argument "argument" 0 (NONE),
    /// An integer, or with a vector type its splat.
    Int "int" 0 (CONSTANT),
    /// A float's bits, or with a vector type their splat.
    Float "float" 0 (CONSTANT),
    /// Null, `none`, or a zeroed aggregate or vector of pointers.
    Zero "zeroinitializer" 0 (CONSTANT),
    Undef "undef" 0 (CONSTANT),
    Poison "poison" 0 (CONSTANT),
    /// A global's address plus a byte offset.
    Global "global" 0 (CONSTANT),
    BlockAddress "blockaddress" 0 (CONSTANT),
    /// An array of 8, 16, 32 or 64-bit integers or floats, as little-endian bytes.
    Data "data" 0 (CONSTANT),
    /// A struct, an array or a vector that is no splat. Its operands are constants.
    Aggregate "aggregate" POOLED (CONSTANT),
    /// A constant expression: `expression_op` is its opcode, and `extra` a `getelementptr`'s type.
    Expr "expr" POOLED (CONSTANT),
    /// Inline assembly, as a callee.
    Asm "asm" 0 (CONSTANT),
    /// A metadata argument; `extra` is its id.
    Metadata "metadata" 0 (CONSTANT),
    /// A function of the run-time library.
    Symbol "symbol" 0 (CONSTANT | DAG),
    // Integers
    Add "add" 2 (LANES | COMMUTES),
    Sub "sub" 2 (LANES),
    Mul "mul" 2 (LANES | COMMUTES),
    UDiv "udiv" 2 (LANES | TRAPS),
    SDiv "sdiv" 2 (LANES | TRAPS),
    URem "urem" 2 (LANES | TRAPS),
    SRem "srem" 2 (LANES | TRAPS),
    Shl "shl" 2 (LANES),
    LShr "lshr" 2 (LANES),
    AShr "ashr" 2 (LANES),
    And "and" 2 (LANES | COMMUTES),
    Or "or" 2 (LANES | COMMUTES),
    Xor "xor" 2 (LANES | COMMUTES),
    ICmp "icmp" 2 (LANES),
    // Floats
    FNeg "fneg" 1 (LANES),
    FAdd "fadd" 2 (LANES | COMMUTES),
    FSub "fsub" 2 (LANES),
    FMul "fmul" 2 (LANES | COMMUTES),
    FDiv "fdiv" 2 (LANES),
    FRem "frem" 2 (LANES),
    FCmp "fcmp" 2 (LANES),
    // Casts
    Trunc "trunc" 1 (LANES | CAST),
    ZExt "zext" 1 (LANES | CAST),
    SExt "sext" 1 (LANES | CAST),
    FPTrunc "fptrunc" 1 (LANES | CAST),
    FPExt "fpext" 1 (LANES | CAST),
    FPToUI "fptoui" 1 (LANES | CAST),
    FPToSI "fptosi" 1 (LANES | CAST),
    UIToFP "uitofp" 1 (LANES | CAST),
    SIToFP "sitofp" 1 (LANES | CAST),
    PtrToInt "ptrtoint" 1 (LANES | CAST),
    PtrToAddr "ptrtoaddr" 1 (LANES | CAST),
    IntToPtr "inttoptr" 1 (LANES | CAST),
    AddrSpaceCast "addrspacecast" 1 (LANES | CAST),
    BitCast "bitcast" 1 (PURE | CAST),
    // Other pure instructions
    Select "select" 3 (LANES),
    Freeze "freeze" 1 (LANES),
    /// Operand `i` comes from predecessor `i` of its block.
    Phi "phi" POOLED (NONE),
    /// Base, then indices; `extra` is the source element type.
    Gep "getelementptr" POOLED (PURE),
    /// `base + index * extra`, with the index in the pointer's index type. It prints as a `getelementptr`.
    PtrAdd "ptradd" 2 (PURE),
    ExtractElement "extractelement" 2 (PURE),
    InsertElement "insertelement" 3 (PURE),
    /// The third operand is the constant mask.
    ShuffleVector "shufflevector" 3 (PURE),
    /// `extra` is the one index; readers turn a path into a chain.
    ExtractValue "extractvalue" 1 (PURE),
    /// `extra` is the one index.
    InsertValue "insertvalue" 2 (PURE),
    // Memory and calls
    /// The operand is the count; `extra` is the type.
    Alloca "alloca" 1 (NONE),
    Load "load" 1 (READS | ACCESS),
    /// Value, then address.
    Store "store" 2 (WRITES | ACCESS),
    /// Address, then value.
    AtomicRmw "atomicrmw" 2 (READS | WRITES | ACCESS),
    /// Address, expected value, new value.
    CmpXchg "cmpxchg" 3 (READS | WRITES | ACCESS),
    Fence "fence" 0 (READS | WRITES | ACCESS),
    VaArg "va_arg" 1 (READS | WRITES),
    /// Callee, then arguments; see [`crate::Function::call_site`].
    Call "call" POOLED (READS | WRITES),
    /// Its clauses: a filter has an array type. `extra` is 1 for `cleanup`.
    LandingPad "landingpad" POOLED (READS | WRITES),
    // Terminators. Their targets are the block's successors.
    Ret "ret" POOLED (TERMINATOR),
    Br "br" 0 (TERMINATOR),
    /// To successor 0 if true, else 1.
    CondBr "condbr" 1 (TERMINATOR),
    /// Operand 0 is tested and successor 0 is the default; constant `i` leads to successor `i`.
    Switch "switch" POOLED (TERMINATOR),
    IndirectBr "indirectbr" 1 (TERMINATOR),
    /// A call that goes on at successor 0, or unwinds to successor 1.
    Invoke "invoke" POOLED (TERMINATOR | READS | WRITES),
    Resume "resume" 1 (TERMINATOR),
    Unreachable "unreachable" 0 (TERMINATOR),
    // Intrinsics. The list gives the types in the mangled name: the result (R) or an operand.
    Abs "abs" 2 (LANES) "abs" [R],
    SMin "smin" 2 (LANES | COMMUTES) "smin" [R],
    SMax "smax" 2 (LANES | COMMUTES) "smax" [R],
    UMin "umin" 2 (LANES | COMMUTES) "umin" [R],
    UMax "umax" 2 (LANES | COMMUTES) "umax" [R],
    SCmp "scmp" 2 (LANES) "scmp" [R, 0],
    UCmp "ucmp" 2 (LANES) "ucmp" [R, 0],
    CtPop "ctpop" 1 (LANES) "ctpop" [R],
    Ctlz "ctlz" 2 (LANES) "ctlz" [R],
    Cttz "cttz" 2 (LANES) "cttz" [R],
    BSwap "bswap" 1 (LANES) "bswap" [R],
    BitReverse "bitreverse" 1 (LANES) "bitreverse" [R],
    FShl "fshl" 3 (LANES) "fshl" [R],
    FShr "fshr" 3 (LANES) "fshr" [R],
    SAddSat "sadd.sat" 2 (LANES | COMMUTES) "sadd.sat" [R],
    UAddSat "uadd.sat" 2 (LANES | COMMUTES) "uadd.sat" [R],
    SSubSat "ssub.sat" 2 (LANES) "ssub.sat" [R],
    USubSat "usub.sat" 2 (LANES) "usub.sat" [R],
    SShlSat "sshl.sat" 2 (LANES) "sshl.sat" [R],
    UShlSat "ushl.sat" 2 (LANES) "ushl.sat" [R],
    SAddOverflow "sadd.with.overflow" 2 (PURE | COMMUTES) "sadd.with.overflow" [0],
    UAddOverflow "uadd.with.overflow" 2 (PURE | COMMUTES) "uadd.with.overflow" [0],
    SSubOverflow "ssub.with.overflow" 2 (PURE) "ssub.with.overflow" [0],
    USubOverflow "usub.with.overflow" 2 (PURE) "usub.with.overflow" [0],
    SMulOverflow "smul.with.overflow" 2 (PURE | COMMUTES) "smul.with.overflow" [0],
    UMulOverflow "umul.with.overflow" 2 (PURE | COMMUTES) "umul.with.overflow" [0],
    FAbs "fabs" 1 (LANES) "fabs" [R],
    CopySign "copysign" 2 (LANES) "copysign" [R],
    Sqrt "sqrt" 1 (LANES) "sqrt" [R],
    Fma "fma" 3 (LANES) "fma" [R],
    FMulAdd "fmuladd" 3 (LANES) "fmuladd" [R],
    MinNum "minnum" 2 (LANES | COMMUTES) "minnum" [R],
    MaxNum "maxnum" 2 (LANES | COMMUTES) "maxnum" [R],
    Minimum "minimum" 2 (LANES | COMMUTES) "minimum" [R],
    Maximum "maximum" 2 (LANES | COMMUTES) "maximum" [R],
    Floor "floor" 1 (LANES) "floor" [R],
    Ceil "ceil" 1 (LANES) "ceil" [R],
    FTrunc "ftrunc" 1 (LANES) "trunc" [R],
    Rint "rint" 1 (LANES) "rint" [R],
    NearbyInt "nearbyint" 1 (LANES) "nearbyint" [R],
    Round "round" 1 (LANES) "round" [R],
    RoundEven "roundeven" 1 (LANES) "roundeven" [R],
    FPToSISat "fptosi.sat" 1 (LANES | CAST) "fptosi.sat" [R, 0],
    FPToUISat "fptoui.sat" 1 (LANES | CAST) "fptoui.sat" [R, 0],
    IsFpClass "is.fpclass" 2 (LANES) "is.fpclass" [0],
    PtrMask "ptrmask" 2 (LANES) "ptrmask" [R, 1],
    ReduceAdd "vector.reduce.add" 1 (PURE) "vector.reduce.add" [0],
    ReduceMul "vector.reduce.mul" 1 (PURE) "vector.reduce.mul" [0],
    ReduceAnd "vector.reduce.and" 1 (PURE) "vector.reduce.and" [0],
    ReduceOr "vector.reduce.or" 1 (PURE) "vector.reduce.or" [0],
    ReduceXor "vector.reduce.xor" 1 (PURE) "vector.reduce.xor" [0],
    ReduceSMin "vector.reduce.smin" 1 (PURE) "vector.reduce.smin" [0],
    ReduceSMax "vector.reduce.smax" 1 (PURE) "vector.reduce.smax" [0],
    ReduceUMin "vector.reduce.umin" 1 (PURE) "vector.reduce.umin" [0],
    ReduceUMax "vector.reduce.umax" 1 (PURE) "vector.reduce.umax" [0],
    ReduceFAdd "vector.reduce.fadd" 2 (PURE) "vector.reduce.fadd" [1],
    ReduceFMul "vector.reduce.fmul" 2 (PURE) "vector.reduce.fmul" [1],
    ReduceFMin "vector.reduce.fmin" 1 (PURE) "vector.reduce.fmin" [0],
    ReduceFMax "vector.reduce.fmax" 1 (PURE) "vector.reduce.fmax" [0],
    Expect "expect" 2 (PURE) "expect" [R],
    IsConstant "is.constant" 1 (PURE) "is.constant" [0],
    ThreadLocalAddress "threadlocal.address" 1 (PURE) "threadlocal.address" [R],
    Assume "assume" 1 (KEPT) "assume" [],
    /// The operand is the pointer; older IR's size is dropped.
    LifetimeStart "lifetime.start" 1 (KEPT) "lifetime.start" [0],
    LifetimeEnd "lifetime.end" 1 (KEPT) "lifetime.end" [0],
    /// Destination, source, length. Volatility and alignments are in the record.
    MemCpy "memcpy" 3 (READS | WRITES | ACCESS) "memcpy" [0, 1, 2],
    MemMove "memmove" 3 (READS | WRITES | ACCESS) "memmove" [0, 1, 2],
    MemSet "memset" 3 (WRITES | ACCESS) "memset" [0, 2],
    VaStart "va_start" 1 (READS | WRITES) "va_start" [0],
    VaEnd "va_end" 1 (READS | WRITES) "va_end" [0],
    VaCopy "va_copy" 2 (READS | WRITES) "va_copy" [0],
    StackSave "stacksave" 0 (READS | WRITES) "stacksave" [R],
    StackRestore "stackrestore" 1 (READS | WRITES) "stackrestore" [0],
    Trap "trap" 0 (READS | WRITES) "trap" [],
    // Nodes of the selection DAG
    UMulHigh "umulh" 2 (LANES | COMMUTES | DAG),
    SMulHigh "smulh" 2 (LANES | COMMUTES | DAG),
    /// A scalar in every lane.
    Splat "splat" 1 (PURE | DAG),
    /// Compares of vectors. Each lane of the result is as wide as the operands', and all ones or all zeros.
    MaskEq "maskeq" 2 (PURE | COMMUTES | DAG),
    MaskSgt "masksgt" 2 (PURE | DAG),
    MaskSge "masksge" 2 (PURE | DAG),
    MaskUgt "maskugt" 2 (PURE | DAG),
    MaskUge "maskuge" 2 (PURE | DAG),
    MaskOeq "maskoeq" 2 (PURE | COMMUTES | DAG),
    MaskOgt "maskogt" 2 (PURE | DAG),
    MaskOge "maskoge" 2 (PURE | DAG),
    /// Each bit from the second operand where the first has a one, else from the third.
    BitSelect "bitselect" 3 (PURE | DAG),
    /// The full products of two vectors, in lanes twice as wide.
    UMulLong "umullong" 2 (PURE | COMMUTES | DAG),
    SMulLong "smullong" 2 (PURE | COMMUTES | DAG),
    /// The full sums of adjacent lanes.
    UAddPairs "uaddpairs" 1 (PURE | DAG),
    SAddPairs "saddpairs" 1 (PURE | DAG),
    LowHalf "lowhalf" 1 (PURE | DAG),
    HighHalf "highhalf" 1 (PURE | DAG),
    /// The target's instruction with the opcode in `extra`. The operands are its registers, then its immediates.
    Machine "machine" POOLED (PURE | DAG),
    /// `extra` is the type in memory.
    ZExtLoad "zextload" 1 (READS | ACCESS | DAG),
    SExtLoad "sextload" 1 (READS | ACCESS | DAG),
    /// Register-sized part `extra` of the result of a call, a landing pad or a `cmpxchg`.
    Part "part" 1 (DAG),
    /// Indexes [`crate::Function::jump_tables`]`[extra]` with a 64-bit value that is in range.
    JumpTable "jumptable" 1 (TERMINATOR | DAG),
}

macro_rules! properties {
    ($($(#[$doc:meta])* $name:ident $bits:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(self) -> bool {
            PROPERTIES[self as usize] & $bits != 0
        }
    )*};
}

impl Op {
    /// The name in rules and, for LLVM's own instructions, in its text.
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    pub fn from_name(name: &str) -> Option<Op> {
        Op::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// The opcode whose intrinsic's name is the longest start of this function's, at a dot. It searches a table.
    pub fn of_intrinsic(name: &[u8]) -> Option<Op> {
        // Every kernel calls several of the target's own, and none of those is an opcode.
        let name = name.strip_prefix(b"llvm.").filter(|rest| !rest.starts_with(b"amdgcn."))?;
        let name =
            name.strip_prefix(b"experimental.").filter(|rest| rest.starts_with(b"vector.reduce.")).unwrap_or(name);
        let is = |stem: &str| name.strip_prefix(stem.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]));
        let named = Op::ALL.iter().filter_map(|&op| Some((op, op.intrinsic()?.name)));
        let named = named.filter(|(_, stem)| stem.as_bytes().first_chunk::<2>() == name.first_chunk());
        named.filter(|&(_, stem)| is(stem)).max_by_key(|(_, stem)| stem.len()).map(|(op, _)| op)
    }

    pub fn intrinsic(self) -> Option<Intrinsic> {
        INTRINSICS[self as usize]
    }

    /// The number of operands, unless it varies.
    #[inline]
    pub fn arity(self) -> Option<usize> {
        let arity = ARITIES[self as usize];
        (arity != POOLED).then_some(arity as usize)
    }

    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::Invoke)
    }

    /// Whether it is `floor`, `ceil` or one of their like.
    #[inline]
    pub fn rounds_to_integer(self) -> bool {
        matches!(self, Op::Floor | Op::Ceil | Op::FTrunc | Op::Rint | Op::NearbyInt | Op::Round | Op::RoundEven)
    }

    properties! {
        is_constant CONSTANT;
        /// Its result depends only on its operands, and it has no effect, though it [`may_trap`](Self::may_trap).
        is_pure PURE;
        /// On vectors it works on each lane by itself.
        is_lanewise LANES & !PURE;
        is_commutative COMMUTES;
        /// Some operands are undefined behaviour, so it cannot run speculatively.
        may_trap TRAPS;
        /// Its result's type does not follow from its operand's.
        is_cast CAST;
        may_read READS;
        may_write WRITES;
        /// Its record holds an [`Access`](crate::Access) in place of flags.
        has_access ACCESS;
        /// It stays even when nothing uses it.
        has_effect WRITES | KEPT | TERMINATOR;
        is_terminator TERMINATOR;
        /// Only code generation makes it.
        is_dag_only DAG;
    }
}
