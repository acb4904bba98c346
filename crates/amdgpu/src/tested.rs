//! The expansions that build on approximate instructions. No solver knows those, so these are tested and not proved.

use lemmac_ir::Type;

pub struct Expansion {
    /// As LLVM names them, without `llvm.`.
    pub operations: &'static [&'static str],
    pub types: &'static [Type],
    pub method: &'static str,
    /// The error that tests allow, if there is any.
    pub error: Option<&'static str>,
}

const FLOATS: &[Type] = &[Type::HALF, Type::FLOAT, Type::DOUBLE];

pub static TESTED_EXPANSIONS: [Expansion; 8] = [
    Expansion {
        operations: &["udiv"],
        types: &[Type::int(20)],
        method: "One product with the reciprocal, as floats. It serves any dividend that is known to have so few bits.",
        error: None,
    },
    Expansion {
        operations: &["udiv"],
        types: &[Type::I32, Type::I64],
        method: "Newton's steps on the reciprocal, then two corrections. Rules lower the other divisions to these.",
        error: None,
    },
    Expansion {
        operations: &["fdiv"],
        types: FLOATS,
        method: "Newton's steps on the reciprocal. With `afn`, `half` and `float` multiply by the estimate.",
        error: None,
    },
    Expansion {
        operations: &["sqrt"],
        types: FLOATS,
        method: "The estimate, corrected by its residues. With `afn`, `float` takes the estimate.",
        error: None,
    },
    Expansion {
        operations: &["frem"],
        types: &[Type::FLOAT, Type::DOUBLE],
        method: "A loop of divisions, each of which takes away an exact multiple of the divisor.",
        error: None,
    },
    Expansion {
        operations: &["exp", "exp2", "exp10", "log", "log2", "log10"],
        types: &[Type::FLOAT],
        method: "The estimate in base 2, with scaling for subnormals and a long product for the other bases.",
        error: Some("2 units in the last place"),
    },
    Expansion {
        operations: &["pow"],
        types: &[Type::FLOAT],
        method: "Two to the power of a product with the logarithm, with C's special cases.",
        error: Some("2 units in the last place, and 2 more for each doubling or halving from 1 to the result"),
    },
    Expansion {
        operations: &["sin", "cos"],
        types: &[Type::FLOAT],
        method: "The estimate, of the angle in turns.",
        error: Some("2^-19, for angles between -8 and 8"),
    },
];
