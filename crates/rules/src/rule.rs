//! A rule after checking: one member of its family, with a type for every node and no names left in expressions.

use crate::Place;
use lemmac_ir::{Flags, IntPredicate, Op, Type};

/// An index into [`Rule::nodes`].
pub type NodeId = usize;
/// An index into [`Rule::types`].
pub type TypeId = usize;

pub(crate) const MAX_NODES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RuleKind {
    /// `rule`: IR to cheaper or more canonical IR.
    Combine,
    /// `lower`: IR to IR that a target can select.
    Lower,
    /// `keep`: vetoes another rule.
    Keep,
    /// `select`: IR to machine instructions.
    Select,
    /// `condition`: an `i1` to machine instructions that set the flags, and a condition code.
    Condition,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub kind: RuleKind,
    /// Shared by the members of a family.
    pub name: String,
    /// The rule that a `keep` vetoes.
    pub against: Option<String>,
    pub place: Place,
    /// The whole family as written, and what its names stand for in this member.
    pub text: String,
    pub choices: Vec<(String, String)>,
    /// Operands come before their users, and the pattern before the result. A repeated name is one node.
    pub nodes: Vec<Node>,
    /// The pattern's last node.
    pub root: NodeId,
    pub result: Option<NodeId>,
    /// What follows `then`.
    pub condition_code: Option<Expr>,
    pub types: Vec<TypeInfo>,
    /// The type that `for`, `width` and `T` speak of.
    pub main_type: TypeId,
    /// Its types are elements, and it also fires on vectors of them.
    pub lifts_to_vectors: bool,
    /// The `if` clauses, after those that the pattern's constants imply.
    pub conditions: Vec<Expr>,
    /// The `when` clauses.
    pub profit: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub shape: Shape,
    pub ty: TypeId,
    pub name: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// Any value.
    Variable,
    /// Any integer constant, or any float constant if its type is a float's.
    Constant,
    /// In a pattern, a small integer that is the constant's signed or unsigned reading. In a result, any number,
    /// taken modulo the type's range.
    Literal(Expr),
    Operation(Operation),
    Instruction {
        row: usize,
        arguments: Vec<Argument>,
    },
}

/// Also `poison`, `null` and `global`, which have no operands.
#[derive(Clone, Debug)]
pub struct Operation {
    pub op: Op,
    /// Required in a pattern, set in a result.
    pub flags: Flags,
    /// Written `nuw?`. A result gets those that all the pattern's operations with the same mark have.
    pub optional_flags: Flags,
    pub conditional_flags: Vec<(Flags, Expr)>,
    /// In a pattern, `None` matches any.
    pub predicate: Option<Expr>,
    /// A `ptradd`'s stride, an aggregate's index, or an extending load's type. In a pattern, `None` matches any.
    pub extra: Option<Expr>,
    /// It must have one use.
    pub once: bool,
    /// A load or store matches only if it is atomic, instead of only if it is not.
    pub atomic: bool,
    /// An extension that truncates, or does nothing, if the operand is not narrower.
    pub resizes: bool,
    pub operands: Vec<NodeId>,
}

/// An operand of a machine instruction, in the order of its row.
#[derive(Clone, Debug)]
pub enum Argument {
    Register(NodeId),
    Immediate(Expr),
    /// An `i1` of the pattern, which `condition` rules turn into flags.
    Condition {
        node: NodeId,
        negated: bool,
    },
    /// A constant of the pattern that the instruction names, such as a global.
    Symbol(NodeId),
}

#[derive(Clone, Debug)]
pub struct TypeInfo {
    pub name: Option<String>,
    pub allowed: Allowed,
    /// What the operations on it require.
    pub domain: Domain,
    /// How it follows from other types, if it does.
    pub derived: Option<Derived>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Allowed {
    Any,
    Scalars,
    /// Inclusive ranges, such as `i2..i32`.
    Listed(Vec<(Type, Type)>),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Domain {
    Unknown,
    Int,
    Float,
}

#[derive(Clone, Debug)]
pub enum Derived {
    /// `i1` in the same shape.
    BoolOf(TypeId),
    ElementOf(TypeId),
    /// The integer type of the same width and shape.
    BitsOf(TypeId),
    IntOfWidth(Expr),
}

/// An unbounded integer; truth is 1 and falsehood 0. If one is undefined, the rule does not fire.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(i128),
    /// The bits of a number in a float type that holds it exactly.
    FloatBits(FloatLiteral, TypeId),
    Property(Property, NodeId),
    Relation(Relation, [NodeId; 2]),
    /// Of a scalar, or of one lane.
    Width(TypeId),
    Lanes(TypeId),
    /// Whether all the pattern's operations that mark these flags with `?` have them.
    HasFlags(Flags),
    Apply(Builtin, Vec<Expr>),
}

/// Equal only to one with the same bits, so that the two zeros differ.
#[derive(Clone, Copy)]
pub struct FloatLiteral(pub f64);

impl FloatLiteral {
    pub fn to_bits(self) -> u64 {
        self.0.to_bits()
    }
}

impl PartialEq for FloatLiteral {
    fn eq(&self, other: &Self) -> bool {
        self.to_bits() == other.to_bits()
    }
}

impl std::fmt::Debug for FloatLiteral {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident $text:literal $arity:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $name { $($(#[$each])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                [$($text,)*][self as usize]
            }

            #[inline]
            pub fn arity(self) -> usize {
                match self { $(Self::$variant => $arity,)* }
            }

            pub(crate) fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.name() == name)
            }
        }
    };
}

spelled!(
    /// A number that belongs to a node of the pattern.
    Property {
        Unsigned "unsigned" 1,
        Signed "signed" 1,
        Predicate "<predicate>" 1,
        Extra "<extra>" 1,
        /// A mask of bits that are zero unless the value is poison. It may lack any of them.
        KnownZero "known_zero" 1,
        KnownOne "known_one" 1,
        /// At least this many of the top bits are equal.
        SignBits "sign_bits" 1,
        NeverPoison "never_poison" 1,
        /// Exactly one bit is set, unless the value is poison.
        SingleBit "power_of_two" 1,
        SingleBitOrZero "power_of_two_or_zero" 1,
        /// Its complement takes no more instructions than it does.
        FreeToInvert "free_to_invert" 1,
        /// It is free to invert, and a `not` disappears on the way.
        AbsorbsNot "absorbs_not" 1,
        /// Bounds of a reading, which hold unless the value is poison.
        UnsignedMin "unsigned_min" 1,
        UnsignedMax "unsigned_max" 1,
        SignedMin "signed_min" 1,
        SignedMax "signed_max" 1,
        NonZero "non_zero" 1,
        /// A mask of `llvm.is.fpclass` that has the value's class, unless it is poison. It may have any others.
        Classes "classes" 1,
        /// Whether the function's arithmetic in the value's type follows IEEE for subnormals.
        KeepsSubnormals "keeps_subnormals" 1,
        /// Any number of low bits are set, and no others.
        LowMask "low_mask" 1,
        HighMask "high_mask" 1,
        IsConstant "is_constant" 1,
        OneUse "one_use" 1,
        /// Known only during selection.
        InLoop "in_loop" 1,
        /// A global whose distance from the code is fixed when linking.
        BindsLocally "binds_locally" 1,
        /// A power of two that divides a global's address, offset included.
        Alignment "alignment" 1,
    }
);

spelled!(
    /// A fact about two integers of one type, which holds in each lane where neither is poison.
    Relation {
        KnownNe "known_ne" 2,
        KnownUlt "known_ult" 2,
        KnownUle "known_ule" 2,
        KnownSlt "known_slt" 2,
        KnownSle "known_sle" 2,
        /// Of booleans: if the first is true, so is the second.
        Implies "implies" 2,
        /// They are not both true.
        Excludes "excludes" 2,
        /// They are not both false.
        Covers "covers" 2,
    }
);

impl Relation {
    /// The compare that holds, after [`Self::complements`].
    pub fn predicate(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Ult, Ule, Slt, Sle, Ule, Ule, Ule][self as usize]
    }

    /// Which of the two values the compare reads with all bits flipped.
    pub fn complements(self) -> [bool; 2] {
        [self == Self::Covers, self == Self::Excludes]
    }
}

impl Property {
    /// For a bound: whether it is of the signed reading, and whether it is the upper one.
    pub fn as_bound(self) -> Option<(bool, bool)> {
        let index = (self as u8).checked_sub(Self::UnsignedMin as u8).filter(|&index| index < 4)?;
        Some((index >= 2, index % 2 == 1))
    }

    /// Whether it says something of the values that a node can have.
    pub fn is_range(self) -> bool {
        self.as_bound().is_some() || matches!(self, Self::NonZero | Self::LowMask | Self::HighMask)
    }
}

spelled!(Builtin {
    Add "+" 2,
    Subtract "-" 2,
    Multiply "*" 2,
    /// Rounds towards zero.
    Divide "/" 2,
    Remainder "%" 2,
    PowerOfTwo "2^" 1,
    ShiftLeft "<<" 2,
    /// Rounds down.
    ShiftRight ">>" 2,
    BitAnd "&" 2,
    BitOr "|" 2,
    BitXor "xor" 2,
    BitNot "~" 1,
    Equal "==" 2,
    NotEqual "!=" 2,
    Less "<" 2,
    LessOrEqual "<=" 2,
    Greater ">" 2,
    GreaterOrEqual ">=" 2,
    Divides "divides" 2,
    And "and" 2,
    Or "or" 2,
    Not "not" 1,
    Choose "choose" 3,
    Min "min" 2,
    Max "max" 2,
    Magnitude "magnitude" 1,
    Ones "ones" 1,
    /// Rounds down.
    Log2 "log2" 1,
    PopCount "popcount" 1,
    TrailingZeros "trailing_zeros" 1,
    IsPowerOfTwo "is_power_of_two" 1,
    /// Zero or more low ones.
    IsMask "is_mask" 1,
    /// The unsigned reading of the low bits.
    Wrap "wrap" 2,
    WrapSigned "wrap_signed" 2,
    FitsUnsigned "fits_unsigned" 2,
    FitsSigned "fits_signed" 2,
    Swapped "swapped" 1,
    Inverse "inverse" 1,
    IsSigned "is_signed" 1,
    IsEquality "is_equality" 1,
});

impl Rule {
    pub fn is_pattern(&self, node: NodeId) -> bool {
        node <= self.root
    }

    pub fn operation(&self, node: NodeId) -> Option<&Operation> {
        match &self.nodes[node].shape {
            Shape::Operation(operation) => Some(operation),
            _ => None,
        }
    }

    /// Whether its root lets rounding change, so that its two sides need be equal only as real numbers.
    pub fn holds_over_reals(&self) -> bool {
        let is_loose = |root: &Operation| root.flags & (Flags::REASSOC | Flags::ARCP) != Flags::NONE;
        self.kind == RuleKind::Combine && self.operation(self.root).is_some_and(is_loose)
    }

    /// A node of the pattern that has this type.
    pub fn witness(&self, ty: TypeId) -> Option<NodeId> {
        (0..=self.root).find(|&node| self.nodes[node].ty == ty)
    }
}

impl Allowed {
    pub fn contains(&self, ty: Type) -> bool {
        match self {
            Self::Any => true,
            Self::Scalars => !ty.is_vector(),
            Self::Listed(ranges) => ranges.iter().any(|&(low, high)| (low..=high).contains(&ty)),
        }
    }

    pub fn single(&self) -> Option<Type> {
        match self {
            Self::Listed(ranges) if ranges.len() == 1 && ranges[0].0 == ranges[0].1 => Some(ranges[0].0),
            _ => None,
        }
    }
}

impl Expr {
    pub(crate) fn float(number: f64, ty: TypeId) -> Self {
        Self::FloatBits(FloatLiteral(number), ty)
    }

    /// Whether it is a relation of this node to another.
    pub fn relates(&self, node: NodeId) -> bool {
        matches!(self, Self::Relation(_, nodes) if nodes.contains(&node))
    }

    /// Calls `visit` on this expression and on each one inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        if let Self::Apply(_, arguments) = self {
            arguments.iter().for_each(|argument| argument.walk(visit));
        }
    }
}
