//! The words that the compiler writes and the matcher reads. A word is a tag in its low byte and three byte fields;
//! `a` and `b` are usually nodes.

use lemmac_ir::{Function, Kind, Op, Type, Value};

pub fn word(tag: u8, a: usize, b: usize, c: usize) -> u32 {
    u32::from_le_bytes([tag, a as u8, b as u8, c as u8])
}

/// The sieve starts with the place of each shape's group, or zero. A group is its number of tests, the blocks in each of
/// its sets, its tests, and the start of each program.
///
/// A test has three words. The first says what it reads of operand `b`, at depth `a`, and that the next `c` tests look
/// below that node. The second is the place of a byte for each key, which picks one of the sets at the place
/// in the third. Set zero is for the keys that no program names.
pub mod sieve {
    pub const TYPE: u8 = 0;
    pub const SHAPE: u8 = 1;

    pub const TEST_WORDS: usize = 3;
    pub const MAX_DEPTH: usize = 2;
    /// Two types, three operands, and three of each of those.
    pub const MAX_TESTS: usize = 14;
    /// The programs in one block of a set.
    pub const BLOCK: usize = u128::BITS as usize;

    /// A shape is an opcode, but compares have one for each predicate, and integers one for each class.
    pub const INT_PREDICATES: u8 = lemmac_ir::Op::ALL.len() as u8;
    pub const FLOAT_PREDICATES: u8 = INT_PREDICATES + 10;
    pub const LITERAL_CLASSES: u8 = FLOAT_PREDICATES + 16;
    pub const SHAPES: u8 = LITERAL_CLASSES + 4;
}

/// Steps of a program. Every step before `COMMIT` may fail.
pub mod step {
    /// Node `a` is operand `c` of node `b`.
    pub const BIND: u8 = 0;
    /// Operand `c` of node `b` is node `a` again.
    pub const SAME: u8 = 1;
    /// Node `a` is an operand with opcode `c`: `b` is its user, plus `MAX_NODES` times its position.
    pub const BIND_OPERATION: u8 = 2;
    /// Node `a` has the flags in the upper half.
    pub const FLAGS: u8 = 3;
    pub const PREDICATE: u8 = 4;
    pub const ONCE: u8 = 5;
    /// Whether node `a` is atomic is `b`.
    pub const ATOMIC: u8 = 6;
    pub const ABSORB: u8 = 7;
    /// Node `a` is the integer in the next word.
    pub const LITERAL: u8 = 8;
    /// The type of node `a`, or if `c` its element, is in one of the `b` ranges that follow.
    pub const TYPE_IN: u8 = 9;
    pub const SCALAR: u8 = 10;
    pub const SAME_TYPE: u8 = 11;
    pub const SAME_LANES: u8 = 12;
    /// The expression that follows is true.
    pub const CHECK: u8 = 13;
    /// Node `a` has the type that follows.
    pub const HAS_TYPE: u8 = 14;
    /// Node `a` is a constant: a type and an expression follow.
    pub const CONSTANT: u8 = 15;
    /// Node `a` is the constant with opcode `b`: a type follows.
    pub const LEAF: u8 = 16;
    /// Plans node `a` with opcode `b`, resizing if `c`: a type, then flags, predicate and extra as expressions.
    pub const PLAN: u8 = 17;
    /// The rule, whose name's index is in the upper bytes, fires.
    pub const COMMIT: u8 = 18;
    /// Builds the next planned node as `a` from the `b` nodes in the next word's bytes.
    pub const BUILD: u8 = 19;
    /// The result is node `a`.
    pub const RETURN: u8 = 20;
    /// Starts an instruction of the row in the upper half.
    pub const INSTRUCTION: u8 = 21;
    /// Its next input is node `a`, step `a`, or the condition of node `a`, negated if `b`, for immediate `c`.
    pub const INPUT_VALUE: u8 = 22;
    pub const INPUT_STEP: u8 = 23;
    pub const INPUT_CONDITION: u8 = 24;
    /// Its immediate `c` is the expression that follows, or the id of node `a`.
    pub const IMMEDIATE: u8 = 25;
    pub const SYMBOL: u8 = 26;
    pub const FITS: u8 = 27;
    /// The condition code is the expression that follows.
    pub const CONDITION_CODE: u8 = 28;
    /// Node `a` is made of floats if `b`, and else of integers.
    pub const DOMAIN: u8 = 29;
    /// The result is the last instruction's.
    pub const RETURN_LAST: u8 = 30;
    /// If node `b` is shared and node `a` has `nsz`, it loses the flag and the checks start again.
    pub const SETTLE_ZERO: u8 = 31;
    /// The program goes on where the next word says.
    pub const JUMP: u8 = 32;
}

/// Expressions and types, in prefix order. The upper half of the first word is the length in words.
pub mod term {
    /// The next word, signed.
    pub const SMALL: u8 = 0;
    /// The next four words.
    pub const LARGE: u8 = 1;
    /// A double in the next two words, then a type.
    pub const FLOAT_BITS: u8 = 2;
    pub const WIDTH: u8 = 3;
    pub const LANES: u8 = 4;
    /// The flags of node `a`.
    pub const FLAGS: u8 = 5;
    /// The predicate of node `a` with its operands swapped.
    pub const SWAPPED_PREDICATE: u8 = 6;
    pub const TYPE_OF: u8 = 7;
    /// The next word; `a` says whether it takes the root's lanes.
    pub const CONCRETE: u8 = 8;
    pub const BOOL_OF: u8 = 9;
    pub const ELEMENT_OF: u8 = 10;
    pub const BITS_OF: u8 = 11;
    /// `a` says whether it takes the root's lanes.
    pub const INT_OF_WIDTH: u8 = 12;
    /// The number `a`.
    pub const BYTE: u8 = 13;
    /// Of node `a`. The next word has the relation, and then the other node.
    pub const RELATION: u8 = 31;
    /// Plus the property's number; `a` is the node.
    pub const PROPERTY: u8 = 32;
    /// Plus the function's number.
    pub const BUILTIN: u8 = 64;
}

#[inline]
pub fn shape_of(function: &Function, value: Value) -> u8 {
    let inst = &function[value];
    match inst.op {
        Op::ICmp => sieve::INT_PREDICATES + inst.aux,
        Op::FCmp => sieve::FLOAT_PREDICATES + inst.aux,
        Op::Int => sieve::LITERAL_CLASSES + literal_class(function, value),
        op => op as u8,
    }
}

/// The shapes that a pattern's node can match.
pub fn shapes_of(op: Op, predicate: Option<u8>, number: Option<i128>) -> Vec<u8> {
    let (all, chosen) = match op {
        Op::ICmp => (sieve::INT_PREDICATES..sieve::FLOAT_PREDICATES, predicate.map(|only| vec![only])),
        Op::FCmp => (sieve::FLOAT_PREDICATES..sieve::LITERAL_CLASSES, predicate.map(|only| vec![only])),
        Op::Int => (sieve::LITERAL_CLASSES..sieve::SHAPES, number.map(literal_classes)),
        _ => return vec![op as u8],
    };
    chosen.map_or_else(|| all.clone().collect(), |chosen| chosen.iter().map(|offset| all.start + offset).collect())
}

/// Tells apart the constants that most patterns name. The last class is for integers of over 64 bits.
#[inline]
fn literal_class(function: &Function, value: Value) -> u8 {
    match function.as_i64(value) {
        Some(0) => 0,
        Some(-1) => 2,
        Some(_) => 1,
        None => 3,
    }
}

/// The classes of the constants that a pattern's number can match. A mask of ones is -1 in its own width.
fn literal_classes(number: i128) -> Vec<u8> {
    match number {
        0 => vec![0, 3],
        -1 => vec![2, 3],
        _ if number > 0 && number & (number + 1) == 0 => vec![1, 2, 3],
        _ => vec![1, 3],
    }
}

pub const TYPE_BUCKETS: u8 = 32;

/// Sorts types into the few groups that rules tend to tell apart.
#[inline]
pub fn type_bucket(ty: Type) -> u8 {
    let element = match ty.kind() {
        Kind::Int => match ty.width() {
            1 => 0,
            8 => 1,
            16 => 2,
            32 => 3,
            64 => 4,
            2..32 => 5,
            33..64 => 6,
            _ => 7,
        },
        Kind::Half => 8,
        Kind::Float => 9,
        Kind::Double => 10,
        Kind::Ptr => 11,
        _ => 12,
    };
    element + 16 * u8::from(ty.is_vector())
}
