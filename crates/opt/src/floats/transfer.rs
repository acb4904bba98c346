//! The classes that an operation's result may have, given those of its operands.

use lemmac_ir::{Flags, FloatClasses as Classes, FloatFormat, FloatPredicate, Inst, Op};

pub const EQUAL: u8 = FloatPredicate::Oeq as u8;
pub const GREATER: u8 = FloatPredicate::Ogt as u8;
pub const LESS: u8 = FloatPredicate::Olt as u8;
pub const UNORDERED: u8 = FloatPredicate::Uno as u8;

/// Finite, and not zero.
const ORDINARY: Classes = Classes(Classes::NORMALS.0 | Classes::SUBNORMALS.0);
const FINITE: Classes = Classes(ORDINARY.0 | Classes::ZEROS.0);

/// What a value may count as, when it is an operand or the result of an instruction with these flags.
pub(super) fn with_flags(flags: Flags, classes: Classes) -> Classes {
    let loose_zeros = Classes::ZEROS.when(flags.has(Flags::NSZ) && classes.meets(Classes::ZEROS));
    (classes | loose_zeros) & !excluded_by(flags)
}

/// The classes that these flags make poison.
pub fn excluded_by(flags: Flags) -> Classes {
    Classes::NANS.when(flags.has(Flags::NNAN)) | Classes::INFINITIES.when(flags.has(Flags::NINF))
}

pub(super) fn is_understood(op: Op) -> bool {
    use Op::*;
    matches!(op, FNeg | FAbs | CopySign | FAdd | FSub | FMul | FDiv | FRem | Fma | FMulAdd | Sqrt | FPExt | FPTrunc)
        || matches!(op, MinNum | MaxNum | Minimum | Maximum)
        || op.rounds_to_integer()
}

/// All the numbers that have the sign of one of these.
fn sides(classes: Classes) -> Classes {
    Classes::NEGATIVES.when(classes.meets(Classes::NEGATIVES))
        | Classes::POSITIVES.when(classes.meets(Classes::POSITIVES))
}

fn sum(left: Classes, right: Classes) -> Classes {
    let (either, both, opposed) = (left | right, left & right, left & right.negated());
    let has_zeros = left.meets(Classes::ZEROS) && right.meets(Classes::ZEROS) && either.meets(Classes::POSITIVE_ZERO);
    let with_finite = left.when(right.meets(FINITE)) | right.when(left.meets(FINITE));
    Classes::NANS.when(either.meets(Classes::NANS) || opposed.meets(Classes::INFINITIES))
        | (with_finite | both | sides(both & Classes::NORMALS)) & Classes::INFINITIES
        | sides(with_finite & ORDINARY) & ORDINARY
        | both & Classes::NEGATIVE_ZERO
        | Classes::POSITIVE_ZERO.when(has_zeros || opposed.meets(ORDINARY))
}

/// Or a quotient, with the classes of the divisor's reciprocal on the right.
fn product(left: Classes, right: Classes, is_square: bool) -> Classes {
    let (either, both_meet) = (left | right, |classes| left.meets(classes) && right.meets(classes));
    let crosses = |first: Classes, second: Classes| first.meets(Classes::ZEROS) && second.meets(Classes::INFINITIES);
    let is_invalid = !is_square && (crosses(left, right) || crosses(right, left));
    let absorbs = |size: Classes| {
        size.when(left.meets(size) && right.meets(size | ORDINARY) || right.meets(size) && left.meets(ORDINARY))
    };
    let sizes = absorbs(Classes::ZEROS)
        | absorbs(Classes::INFINITIES)
        | (ORDINARY | Classes::ZEROS).when(both_meet(ORDINARY))
        | Classes::INFINITIES.when(both_meet(Classes::NORMALS));
    let signs = Classes::POSITIVES.when(sides(left).meets(right))
        | Classes::NEGATIVES.when(!is_square && sides(left).meets(right.negated()));
    Classes::NANS.when(either.meets(Classes::NANS) || is_invalid) | sizes & signs
}

fn quotient(top: Classes, bottom: Classes) -> Classes {
    let turned = |from: Classes, to: Classes| sides(bottom & from) & to;
    let reciprocal = bottom & Classes::NANS
        | turned(Classes::ZEROS, Classes::INFINITIES)
        | turned(Classes::INFINITIES, Classes::ZEROS)
        | turned(ORDINARY, ORDINARY);
    product(top, reciprocal, false)
}

fn maximum(left: Classes, right: Classes, skips_nans: bool) -> Classes {
    let either = left | right;
    let is_nan = match skips_nans {
        true => left.meets(Classes::NANS) && right.meets(Classes::NANS) || either.meets(Classes::SIGNALING_NANS),
        false => either.meets(Classes::NANS),
    };
    // The classes that cannot win against any member of `side`. `maxnum` may pick either of two zeros.
    let losers = |side: Classes| {
        let least = with_flags(if skips_nans { Flags::NSZ } else { Flags::NONE }, side) & !Classes::NANS;
        Classes(!least.0 & least.0.wrapping_sub(1)).when(!skips_nans || !side.meets(Classes::NANS))
    };
    Classes::NANS.when(is_nan) | either & !(Classes::NANS | losers(left) | losers(right))
}

/// `is_square` says that the first two operands are one value.
pub(super) fn classes(op: Op, [first, second, third]: [Classes; 3], is_square: bool) -> Classes {
    let nans = Classes::NANS.when(first.meets(Classes::NANS));
    let (fixed, sides_of_ordinary) = (first & (Classes::ZEROS | Classes::INFINITIES), sides(first & ORDINARY));
    match op {
        Op::FNeg => first.negated(),
        Op::FAbs => first.with_either_sign() & !Classes::NEGATIVES,
        Op::CopySign => {
            first.with_either_sign() & (Classes::NANS | sides(second) | Classes::ALL.when(second.meets(Classes::NANS)))
        }
        Op::FAdd => sum(first, second),
        Op::FSub => sum(first, second.negated()),
        Op::FMul => product(first, second, is_square),
        Op::FDiv => quotient(first, second),
        Op::FRem => {
            let is_nan =
                first.meets(Classes::NANS | Classes::INFINITIES) || second.meets(Classes::NANS | Classes::ZEROS);
            let remainders = first & Classes::ZEROS | sides_of_ordinary & FINITE;
            Classes::NANS.when(is_nan) | remainders.when(second.meets(ORDINARY | Classes::INFINITIES))
        }
        Op::Fma | Op::FMulAdd => {
            // The product is not rounded, so it, or what is left of it in the sum, may be too small for any number.
            let product = product(first, second, is_square);
            sum(product, third)
                | Classes::ZEROS.when(sides(product & ORDINARY).meets((third & ORDINARY).negated()))
                | product & Classes::ZEROS.when(third.meets(Classes::ZEROS | Classes::SUBNORMALS))
                | third & Classes::SUBNORMALS
        }
        Op::Sqrt => {
            Classes::NANS.when(first.meets(!Classes::POSITIVES & !Classes::ZEROS))
                | fixed & !Classes::NEGATIVE_INFINITY
                | sides_of_ordinary & Classes::POSITIVES & Classes::NORMALS
        }
        Op::FPExt => nans | first | sides_of_ordinary & Classes::NORMALS,
        Op::FPTrunc => nans | fixed | sides_of_ordinary,
        Op::MaxNum | Op::Maximum => maximum(first, second, op == Op::MaxNum),
        Op::MinNum | Op::Minimum => maximum(first.negated(), second.negated(), op == Op::MinNum).negated(),
        _ => nans | fixed | sides_of_ordinary & (Classes::NORMALS | Classes::ZEROS),
    }
}

/// Of a conversion from an integer of this width.
pub(super) fn of_integer(inst: &Inst, width: u32, format: Option<FloatFormat>) -> Classes {
    let is_signed = inst.op == Op::SIToFP;
    let digits = width - u32::from(is_signed || inst.flags.has(Flags::NNEG));
    let sizes = Classes::NORMALS | Classes::INFINITIES.when(format.is_none_or(|format| digits > format.bias()));
    Classes::POSITIVE_ZERO | sizes & (Classes::POSITIVES | Classes::NEGATIVES.when(is_signed))
}

/// The bits of a predicate that a compare with these flags may find.
pub fn possible_orders(flags: Flags, left: Classes, right: Classes) -> u8 {
    let [left, right] = [left, right].map(|side| with_flags(flags | Flags::NSZ, side));
    let is_below = |low: Classes, high: Classes| {
        let least = (low & !Classes::NANS).0;
        let least = Classes(least & least.wrapping_neg());
        let reach = if least.meets(Classes::ZEROS) { Classes::POSITIVE_ZERO } else { least };
        reach != Classes::NONE && (high.0 >= reach.0 << 1 || (reach & high).meets(ORDINARY))
    };
    let order = |bit: u8, is_possible: bool| if is_possible { bit } else { 0 };
    order(EQUAL, (left & right).meets(!Classes::NANS))
        | order(GREATER, is_below(right, left))
        | order(LESS, is_below(left, right))
        | order(UNORDERED, (left | right).meets(Classes::NANS))
}
