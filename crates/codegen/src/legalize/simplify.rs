//! Integer intrinsics in terms of plain instructions, for wide integers and vectors alike.

use crate::prepare::build::{Build, split_before};
use lemmac_ir::IntPredicate::{Eq, Ne, Sgt, Slt, Uge, Ugt, Ult};
use lemmac_ir::{ApInt, Builder, Function, MAX_INT_WIDTH, Op, Type, Value};

/// The wrapped result and the overflow flag, unless the product would be wider than any type.
pub(super) fn with_overflow(builder: &mut Builder, op: Op, left: Value, right: Value) -> Option<[Value; 2]> {
    let (plain, _) = lemmac_ir::overflow_check(op)?;
    let ty = builder.ty(left);
    let is_signed = matches!(op, Op::SAddOverflow | Op::SSubOverflow | Op::SMulOverflow);
    let extension = if is_signed { Op::SExt } else { Op::ZExt };
    if is_signed && ty.is_scalar_int() && ty.width() <= (if plain == Op::Mul { 16 } else { 31 }) {
        let [left, right] = [left, right].map(|operand| builder.cast(extension, operand, Type::I32));
        let exact = builder.binary(plain, left, right);
        let result = builder.cast(Op::Trunc, exact, ty);
        let extended = builder.cast(extension, result, Type::I32);
        return Some([result, builder.icmp(Ne, exact, extended)]);
    }
    if plain == Op::Mul && ty == Type::I128 {
        return Some(if is_signed {
            signed_double_product(builder, left, right)
        } else {
            double_product(builder, left, right)
        });
    }
    if plain == Op::Mul && ty.width() != 64 {
        let product = full_product(builder, extension, left, right)?;
        let result = builder.cast(Op::Trunc, product, ty);
        let extended = builder.cast(extension, result, builder.ty(product));
        return Some([result, builder.icmp(Ne, product, extended)]);
    }
    let result = builder.binary(plain, left, right);
    let overflows = match op {
        Op::UAddOverflow => builder.icmp(Ult, result, left),
        Op::USubOverflow => builder.icmp(Ult, left, right),
        Op::UMulOverflow => {
            let high = builder.binary(Op::UMulHigh, left, right);
            builder.compare_with(Ne, high, 0)
        }
        Op::SMulOverflow => {
            let (high, sign) = (builder.binary(Op::SMulHigh, left, right), builder.binary_with(Op::AShr, result, 63));
            builder.icmp(Ne, high, sign)
        }
        _ if builder.op(right) == Op::Int => {
            let rises = builder.bits_of(right).is_negative() == (plain == Op::Sub);
            builder.icmp(if rises { Slt } else { Sgt }, result, left)
        }
        _ => {
            let changed = builder.binary(Op::Xor, result, left);
            let unexpected = builder.binary(Op::Xor, if plain == Op::Add { result } else { left }, right);
            let both = builder.binary(Op::And, changed, unexpected);
            builder.compare_with(Slt, both, 0)
        }
    };
    Some([result, overflows])
}

/// An unsigned product of two words by two. It fits if at most one cross product is there, and that has one word.
fn double_product(builder: &mut Builder, left: Value, right: Value) -> [Value; 2] {
    let [[left_low, left_high], [right_low, right_high]] = [left, right].map(|whole| {
        let top = builder.binary_with(Op::LShr, whole, 64);
        [whole, top].map(|word| builder.cast(Op::Trunc, word, Type::I64))
    });
    let pairs = [(left_high, right_low), (left_low, right_high), (left_low, right_low)];
    let [first, second, low] = pairs.map(|(left, right)| builder.binary(Op::Mul, left, right));
    let [first_excess, second_excess, middle] = pairs.map(|(left, right)| builder.binary(Op::UMulHigh, left, right));
    let cross = builder.binary(Op::Add, first, second);
    let high = builder.binary(Op::Add, middle, cross);
    let excess = builder.binary(Op::Or, first_excess, second_excess);
    let [has_left, has_right, has_excess] =
        [left_high, right_high, excess].map(|word| builder.compare_with(Ne, word, 0));
    let (has_both, carries) = (builder.binary(Op::And, has_left, has_right), builder.icmp(Ult, high, middle));
    let overflows =
        [has_excess, carries].into_iter().fold(has_both, |so_far, next| builder.binary(Op::Or, so_far, next));
    let [low, high] = [low, high].map(|word| builder.cast(Op::ZExt, word, Type::I128));
    let high = builder.binary_with(Op::Shl, high, 64);
    [builder.binary(Op::Or, high, low), overflows]
}

/// The high half of a signed product is that of the unsigned one, less each factor whose partner is negative.
fn signed_double_product(builder: &mut Builder, left: Value, right: Value) -> [Value; 2] {
    let product = full_product(builder, Op::ZExt, left, right).expect("256 bits are a type");
    let top = builder.binary_with(Op::LShr, product, 128);
    let [result, high] = [product, top].map(|half| builder.cast(Op::Trunc, half, Type::I128));
    let high = [(left, right), (right, left)].into_iter().fold(high, |high, (factor, partner)| {
        let sign = sign_of(builder, partner);
        let excess = builder.binary(Op::And, factor, sign);
        builder.binary(Op::Sub, high, excess)
    });
    let sign = sign_of(builder, result);
    [result, builder.icmp(Ne, high, sign)]
}

fn full_product(builder: &mut Builder, extension: Op, left: Value, right: Value) -> Option<Value> {
    let ty = builder.ty(left);
    let double = ty.with_element((2 * ty.width() <= MAX_INT_WIDTH).then(|| Type::int(2 * ty.width()))?);
    let [left, right] = [left, right].map(|factor| builder.cast(extension, factor, double));
    Some(builder.binary(Op::Mul, left, right))
}

/// Builds an intrinsic's value before it, if it is one that this knows.
pub(super) fn intrinsic(function: &mut Function, value: Value) -> Option<Value> {
    let (op, ty, operands) = (function.op(value), function.ty(value), function.operand_list(value));
    let builder = &mut function.before(value);
    let &[left, right, ..] = &operands[..] else { return None };
    let pick = |builder: &mut Builder, predicate| {
        let is_left = builder.icmp(predicate, left, right);
        builder.select(is_left, left, right)
    };
    Some(match op {
        Op::SMin => pick(builder, Slt),
        Op::SMax => pick(builder, Sgt),
        Op::UMin => pick(builder, Ult),
        Op::UMax => pick(builder, Ugt),
        Op::Abs => {
            let sign = sign_of(builder, left);
            let flipped = builder.binary(Op::Xor, left, sign);
            builder.binary(Op::Sub, flipped, sign)
        }
        Op::SCmp | Op::UCmp => {
            let predicates = if op == Op::SCmp { [Slt, Sgt] } else { [Ult, Ugt] };
            let [is_below, is_above] = predicates.map(|predicate| builder.icmp(predicate, left, right));
            if ty.is_vector() {
                let [below, above] = [is_below, is_above].map(|holds| builder.cast(Op::SExt, holds, ty));
                return Some(builder.binary(Op::Sub, below, above));
            }
            let (less, other) = (builder.signed_int(ty, -1), builder.cast(Op::ZExt, is_above, ty));
            builder.select(is_below, less, other)
        }
        Op::Cttz => {
            let (inverted, less) = (builder.not(left), builder.binary_with(Op::Add, left, -1));
            let trailing = builder.binary(Op::And, inverted, less);
            builder.node(Op::CtPop, ty, &[trailing])
        }
        Op::UMulHigh | Op::SMulHigh => {
            let product = full_product(builder, if op == Op::UMulHigh { Op::ZExt } else { Op::SExt }, left, right)?;
            let high = builder.binary_with(Op::LShr, product, ty.width().into());
            builder.cast(Op::Trunc, high, ty)
        }
        Op::FShl | Op::FShr => funnel_shift(builder, op, left, right, operands[2]),
        Op::SAddSat | Op::UAddSat | Op::SSubSat | Op::USubSat | Op::SShlSat | Op::UShlSat => {
            saturate(builder, op, left, right)?
        }
        _ => return None,
    })
}

fn sign_of(builder: &mut Builder, value: Value) -> Value {
    builder.binary_with(Op::AShr, value, i64::from(builder.ty(value).width()) - 1)
}

fn funnel_shift(builder: &mut Builder, op: Op, high: Value, low: Value, amount: Value) -> Value {
    let ty = builder.ty(high);
    let width = i64::from(ty.width());
    let constant = (builder.op(amount) == Op::Int).then(|| builder.bits_of(amount).to_u128()).flatten();
    let (high, low) = if let Some(amount) = constant {
        let amount = (amount % width as u128) as i64;
        if amount == 0 {
            return if op == Op::FShl { high } else { low };
        }
        let up = if op == Op::FShl { amount } else { width - amount };
        (builder.binary_with(Op::Shl, high, up), builder.binary_with(Op::LShr, low, width - up))
    } else {
        let amount = match ty.width().is_power_of_two() {
            true => builder.binary_with(Op::And, amount, width - 1),
            false => builder.binary_with(Op::URem, amount, width),
        };
        // The other side moves in two steps, since it may have to move by the whole width.
        let last = builder.signed_int(ty, width - 1);
        let rest = builder.binary(Op::Sub, last, amount);
        if op == Op::FShl {
            let low = builder.binary_with(Op::LShr, low, 1);
            (builder.binary(Op::Shl, high, amount), builder.binary(Op::LShr, low, rest))
        } else {
            let high = builder.binary_with(Op::Shl, high, 1);
            (builder.binary(Op::Shl, high, rest), builder.binary(Op::LShr, low, amount))
        }
    };
    builder.binary(Op::Or, high, low)
}

fn saturate(builder: &mut Builder, op: Op, left: Value, right: Value) -> Option<Value> {
    let ty = builder.ty(left);
    let [wrapped, overflows] = match op {
        Op::SAddSat => with_overflow(builder, Op::SAddOverflow, left, right)?,
        Op::UAddSat => with_overflow(builder, Op::UAddOverflow, left, right)?,
        Op::SSubSat => with_overflow(builder, Op::SSubOverflow, left, right)?,
        Op::USubSat => with_overflow(builder, Op::USubOverflow, left, right)?,
        _ => {
            let shifted = builder.binary(Op::Shl, left, right);
            let back = builder.binary(if op == Op::SShlSat { Op::AShr } else { Op::LShr }, shifted, right);
            [shifted, builder.icmp(Ne, back, left)]
        }
    };
    let limit = match op {
        Op::USubSat => builder.zero(ty),
        Op::UAddSat | Op::UShlSat => builder.signed_int(ty, -1),
        _ => {
            let (sign, greatest) = (sign_of(builder, left), builder.number(ty, &ApInt::all_ones(ty.width()).lshr(1)));
            builder.binary(Op::Xor, sign, greatest)
        }
    };
    Some(builder.select(overflows, limit, wrapped))
}

/// Builds a scalar division or remainder before itself: by the library up to 128 bits, and else a bit at a time.
pub(super) fn division(function: &mut Function, value: Value, has_library: bool) -> Value {
    let (op, ty) = (function.op(value), function.ty(value));
    let (is_signed, is_remainder) = (matches!(op, Op::SDiv | Op::SRem), matches!(op, Op::URem | Op::SRem));
    let operands = [0, 1].map(|index| function.operand(value, index));
    let builder = &mut function.before(value);
    if ty.width() <= 128 && has_library {
        let name =
            [["__udivti3", "__umodti3"], ["__divti3", "__modti3"]][usize::from(is_signed)][usize::from(is_remainder)];
        let extended =
            operands.map(|operand| builder.cast(if is_signed { Op::SExt } else { Op::ZExt }, operand, Type::I128));
        let result = builder.call_library(name, Type::I128, &extended);
        return builder.cast(Op::Trunc, result, ty);
    }
    if !is_signed {
        return divide_in_loop(function, value, operands)[usize::from(is_remainder)];
    }
    let wraps = builder.bool(false);
    let magnitudes = operands.map(|operand| builder.node(Op::Abs, ty, &[operand, wraps]));
    let magnitude = divide_in_loop(function, value, magnitudes)[usize::from(is_remainder)];
    let builder = &mut function.before(value);
    let model = if is_remainder { operands[0] } else { builder.binary(Op::Xor, operands[0], operands[1]) };
    let sign = sign_of(builder, model);
    let flipped = builder.binary(Op::Xor, magnitude, sign);
    builder.binary(Op::Sub, flipped, sign)
}

/// The quotient and the remainder. The dividend's bits leave at the top as the quotient's enter at the bottom.
fn divide_in_loop(function: &mut Function, anchor: Value, [dividend, divisor]: [Value; 2]) -> [Value; 2] {
    let (ty, loc) = (function.ty(dividend), function[anchor].loc);
    let (head, tail) = split_before(function, anchor);
    let body = function.add_block();
    function.at_end(head, loc).jump(body);
    let starts = [dividend, function.zero(ty), function.int(Type::I32, ty.width().into())];
    let phis = starts.map(|start| function.add_phi(body, function.ty(start), &[start]));
    let [bits, remainder, count] = phis;
    let builder = &mut function.at_end(body, loc);
    let one = builder.int(ty, 1);
    let remainder = builder.node(Op::FShl, ty, &[remainder, bits, one]);
    let (fits, reduced) = (builder.icmp(Uge, remainder, divisor), builder.binary(Op::Sub, remainder, divisor));
    let remainder = builder.select(fits, reduced, remainder);
    let (shifted, digit) = (builder.binary(Op::Shl, bits, one), builder.cast(Op::ZExt, fits, ty));
    let (bits, count) = (builder.binary(Op::Or, shifted, digit), builder.binary_with(Op::Add, count, -1));
    let is_done = builder.compare_with(Eq, count, 0);
    builder.branch(is_done, tail, body);
    for (phi, next) in phis.into_iter().zip([bits, remainder, count]) {
        function.push_phi_operand(phi, next);
    }
    [bits, remainder]
}
