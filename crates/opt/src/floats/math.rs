//! The intrinsics of mathematics that are calls in the IR: which one a call is, and the classes of its result.

use lemmac_ir::{FloatClasses as Classes, FloatFormat, Function, Module, Op, Value};
use std::f64::consts::{LOG2_10, LOG2_E};

/// An exponential or a logarithm has the binary logarithm of its base.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Math {
    Exponential(f64),
    Logarithm(f64),
    Power,
    WholePower,
    /// `ldexp`.
    Scaling,
    Sine,
    /// Another function that keeps a zero and passes a negation on.
    Odd,
    Cosine,
    HyperbolicCosine,
    Canonical,
}

#[derive(Clone, Copy)]
pub struct MathCall {
    pub kind: Math,
    pub first: Value,
    /// The exponent of a function of two arguments, or else the only argument.
    pub last: Value,
}

impl MathCall {
    #[inline]
    pub fn of(module: &Module, function: &Function, call: Value) -> Option<Self> {
        let ty = function.ty(call);
        if function.op(call) != Op::Call || FloatFormat::of(ty).is_none() {
            return None;
        }
        let name = module[module.direct_callee(function, call)?].name.strip_prefix(b"llvm.")?;
        let kind = Math::named(name.split(|&letter| letter == b'.').next()?)?;
        let count = if matches!(kind, Math::Power | Math::WholePower | Math::Scaling) { 2 } else { 1 };
        if function.operand_count(call) != count + 1 {
            return None;
        }
        let (first, last) = (function.operand(call, 1), function.operand(call, count));
        let is_whole = matches!(kind, Math::WholePower | Math::Scaling);
        let fits =
            function.ty(first) == ty && if is_whole { function.ty(last).is_int() } else { function.ty(last) == ty };
        fits.then_some(Self { kind, first, last })
    }
}

impl Math {
    pub(super) fn named(stem: &[u8]) -> Option<Self> {
        Some(match stem {
            b"exp" => Self::Exponential(LOG2_E),
            b"exp2" => Self::Exponential(1.0),
            b"exp10" => Self::Exponential(LOG2_10),
            b"log" => Self::Logarithm(LOG2_E),
            b"log2" => Self::Logarithm(1.0),
            b"log10" => Self::Logarithm(LOG2_10),
            b"pow" => Self::Power,
            b"powi" => Self::WholePower,
            b"ldexp" => Self::Scaling,
            b"sin" => Self::Sine,
            b"tan" | b"sinh" | b"tanh" | b"asin" | b"atan" => Self::Odd,
            b"cos" => Self::Cosine,
            b"cosh" => Self::HyperbolicCosine,
            b"canonicalize" => Self::Canonical,
            _ => return None,
        })
    }

    /// `last` counts only for `pow`.
    pub(super) fn classes(self, first: Classes, last: Classes) -> Classes {
        let if_any = |arguments: Classes, results: Classes| results.when(first.meets(arguments));
        let (numbers, finite) = (!Classes::NANS, !(Classes::NANS | Classes::INFINITIES));
        let nans = if_any(Classes::NANS, Classes::NANS);
        let no_limit = if_any(!finite, Classes::NANS);
        match self {
            Self::Exponential(_) => {
                nans | if_any(finite, Classes::POSITIVES)
                    | if_any(Classes::NEGATIVE_INFINITY, Classes::POSITIVE_ZERO)
                    | first & Classes::POSITIVE_INFINITY
            }
            Self::Logarithm(_) => {
                if_any(!Classes::POSITIVES & !Classes::ZEROS, Classes::NANS)
                    | if_any(Classes::POSITIVES & finite & !Classes::ZEROS, finite)
                    | if_any(Classes::ZEROS, Classes::NEGATIVE_INFINITY)
                    | first & Classes::POSITIVE_INFINITY
            }
            Self::Power => {
                nans | Classes::POSITIVES
                    | if_any(Classes::NEGATIVES, Classes::ALL)
                    | Classes::NANS.when(last.meets(Classes::NANS))
            }
            Self::WholePower => nans | Classes::POSITIVES | if_any(Classes::NEGATIVES, numbers),
            Self::Scaling => super::transfer::classes(Op::FPTrunc, [first; 3], false),
            Self::Sine => no_limit | first & Classes::ZEROS | if_any(finite & !Classes::ZEROS, finite),
            Self::Odd => nans | first & Classes::ZEROS | if_any(numbers & !Classes::ZEROS, Classes::ALL),
            Self::Cosine => no_limit | if_any(finite, finite),
            Self::HyperbolicCosine => nans | if_any(numbers, Classes::POSITIVES),
            Self::Canonical => if_any(Classes::NANS, Classes::QUIET_NANS) | first & numbers,
        }
    }
}
