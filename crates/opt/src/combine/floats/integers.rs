//! Floats that hold integers exactly.
//!
//! Arithmetic rounds its exact result once, and so does a conversion. So an operation on exact conversions equals the
//! conversion of the integers' result, if that does not wrap.

use crate::combine::Walk;
use lemmac_ir::{Flags, FloatFormat, FloatPredicate, Inst, IntPredicate, Op, Type, Value, fold};

/// Known bits reach no further, and the product of two such bounds is checked.
const MAX_WIDTH: u32 = 64;
/// How many operations on the sign or the format are looked through.
const MAX_DEPTH: u32 = 4;

/// An integer of the IR, and the numbers that it may stand for in one of its readings.
#[derive(Clone, Copy)]
struct Whole {
    integer: Value,
    low: i128,
    high: i128,
    may_be_zero: bool,
    /// How many low bits are zero.
    alignment: u32,
}

impl Whole {
    fn is_exact_in(self, format: FloatFormat) -> bool {
        let size = self.low.unsigned_abs().max(self.high.unsigned_abs());
        size >> self.alignment <= 1 << format.precision && size.checked_ilog2().unwrap_or(0) <= format.bias()
    }
}

/// Whether the range lies in the signed reading of this width, if it lies in either.
fn needs_sign(low: i128, high: i128, width: u32) -> Option<bool> {
    let is_unsigned = low >= 0 && high >> width == 0;
    (is_unsigned || low >> (width - 1) == -1 && high >> (width - 1) <= 0).then_some(!is_unsigned)
}

impl Walk<'_> {
    /// The operand of a conversion from an integer, and whether that is read as signed.
    #[inline]
    pub(super) fn converted_integer(&self, float: Value) -> Option<(Value, bool)> {
        let op = self.function.op(float);
        matches!(op, Op::SIToFP | Op::UIToFP).then(|| (self.function.operand(float, 0), op == Op::SIToFP))
    }

    fn whole_of_conversion(&mut self, float: Value) -> Option<Whole> {
        let (integer, is_signed) = self.converted_integer(float)?;
        let width = Some(self.function.ty(integer).width()).filter(|&width| width <= MAX_WIDTH)?;
        let (known, sign) = (self.known_bits(integer), 1i128 << (width - 1));
        let (mut low, mut high) = (i128::from(known.one), i128::from(!known.zero) & (2 * sign - 1));
        if is_signed {
            let reach = sign >> (self.state.facts.sign_bits(self.function, integer) - 1);
            low = ((low & !sign) - (high & sign)).max(-reach);
            high = ((high & !sign) - (i128::from(known.one) & sign)).min(reach - 1);
        } else if self.function[float].flags.has(Flags::NNEG) {
            high &= !sign;
        }
        let alignment = known.trailing_zeros().min(width);
        Some(Whole { integer, low, high, may_be_zero: known.one == 0 && low <= 0, alignment })
    }

    /// Whether a conversion from an integer would be exact in this format.
    pub(super) fn converts_exactly(&mut self, float: Value, format: FloatFormat) -> bool {
        let Some((integer, is_signed)) = self.converted_integer(float) else { return false };
        // An integer that was a float has no more digits than that had.
        let op = self.function.op(integer);
        let was_float =
            op == Op::FPToUI || op == Op::FPToSI && (is_signed || self.function[float].flags.has(Flags::NNEG));
        let origin = was_float.then(|| FloatFormat::of(self.function.ty(self.function.operand(integer, 0)))).flatten();
        let digits = self.function.ty(integer).width() - u32::from(is_signed);
        digits <= format.precision
            || origin.is_some_and(|origin| format.includes(origin))
            || self.whole_of_conversion(float).is_some_and(|whole| whole.is_exact_in(format))
    }

    /// The integer whose conversion a constant is.
    pub(super) fn whole_constant(&mut self, float: Value) -> Option<i64> {
        let (ty, types) = (self.function.ty(float), &self.module.types);
        let wide = fold(self.function, types, Inst::new(Op::FPToSI, ty.with_element(Type::I64)), &[float])?;
        let number = self.function.as_i64(wide)?;
        (fold(self.function, types, Inst::new(Op::SIToFP, ty), &[wide]) == Some(float)).then_some(number)
    }

    /// The integer of type `ty` that a conversion or a constant holds.
    fn exact_whole(&mut self, float: Value, ty: Type) -> Option<Whole> {
        let float_type = self.function.ty(float);
        if self.function.op(float) != Op::Float {
            let whole = self.whole_of_conversion(float).filter(|whole| self.function.ty(whole.integer) == ty)?;
            return whole.is_exact_in(FloatFormat::of(float_type)?).then_some(whole);
        }
        let number = self.whole_constant(float)?;
        let integer = self.function.signed_int(ty, number);
        Some(Whole { integer, low: number.into(), high: number.into(), may_be_zero: number == 0, alignment: 0 })
    }

    #[inline]
    fn whole_operands(&mut self, value: Value) -> Option<[Whole; 2]> {
        let operands = [0, 1].map(|side| self.function.operand(value, side));
        let (integer, _) = self.converted_integer(operands[0]).or(self.converted_integer(operands[1]))?;
        let ty = self.function.ty(integer);
        Some([self.exact_whole(operands[0], ty)?, self.exact_whole(operands[1], ty)?])
    }

    #[inline]
    pub(super) fn compute_in_integers(&mut self, value: Value) -> Option<Value> {
        let is_freed = |operand| self.converted_integer(operand).is_some() && self.function[operand].uses() == 1;
        if !self.function.operands(value).any(is_freed) {
            return None;
        }
        let ([left, right], inst) = (self.whole_operands(value)?, self.function[value]);
        let (op, low, high) = match inst.op {
            Op::FAdd => (Op::Add, left.low + right.low, left.high + right.high),
            Op::FSub => (Op::Sub, left.low - right.high, left.high - right.low),
            _ => {
                let may_give_negative_zero = left.may_be_zero && right.low < 0 || right.may_be_zero && left.low < 0;
                if may_give_negative_zero && !inst.flags.has(Flags::NSZ) {
                    return None;
                }
                let corners =
                    [left.low, left.high].map(|end| [right.low, right.high].map(|other| end.saturating_mul(other)));
                (Op::Mul, *corners.as_flattened().iter().min()?, *corners.as_flattened().iter().max()?)
            }
        };
        let ty = self.function.ty(left.integer);
        let conversion = if needs_sign(low, high, ty.width())? { Op::SIToFP } else { Op::UIToFP };
        let result = self.build(value, Inst::new(op, ty), &[left.integer, right.integer]);
        Some(self.build(value, Inst::new(conversion, inst.ty), &[result]))
    }

    pub(super) fn compare_as_integers(&mut self, compare: Value) -> Option<Value> {
        use {FloatPredicate::*, IntPredicate as Int};
        let ([left, right], inst) = (self.whole_operands(compare)?, self.function[compare]);
        let (unsigned, signed) = match inst.float_predicate() {
            Oeq | Ueq => (Int::Eq, Int::Eq),
            One | Une => (Int::Ne, Int::Ne),
            Ogt | Ugt => (Int::Ugt, Int::Sgt),
            Oge | Uge => (Int::Uge, Int::Sge),
            Olt | Ult => (Int::Ult, Int::Slt),
            Ole | Ule => (Int::Ule, Int::Sle),
            False | Ord | Uno | True => return None,
        };
        let width = self.function.ty(left.integer).width();
        let predicate =
            if needs_sign(left.low.min(right.low), left.high.max(right.high), width)? { signed } else { unsigned };
        Some(self.build(
            compare,
            Inst::new(Op::ICmp, inst.ty).with_aux(predicate as u8),
            &[left.integer, right.integer],
        ))
    }

    /// An integer that went through a float is itself, unless it was rounded. If the result is narrow enough, any that
    /// was rounded is out of its range.
    pub(super) fn skip_round_trip(&mut self, value: Value) -> Option<Value> {
        let (inst, float) = (self.function[value], self.function.operand(value, 0));
        let ((integer, is_signed), format) =
            (self.converted_integer(float)?, FloatFormat::of(self.function.ty(float))?);
        if inst.ty.width() > format.precision && !self.converts_exactly(float, format) {
            return None;
        }
        let op = match self.function.ty(integer).width().cmp(&inst.ty.width()) {
            std::cmp::Ordering::Equal => return Some(integer),
            std::cmp::Ordering::Greater => Op::Trunc,
            std::cmp::Ordering::Less if is_signed && inst.op == Op::FPToSI => Op::SExt,
            std::cmp::Ordering::Less => Op::ZExt,
        };
        Some(self.build(value, Inst::new(op, inst.ty), &[integer]))
    }

    /// A change of format after an exact conversion.
    pub(super) fn convert_integer_at_once(&mut self, value: Value) -> Option<Value> {
        let float = self.function.operand(value, 0);
        let ((integer, _), format) = (self.converted_integer(float)?, FloatFormat::of(self.function.ty(float))?);
        let inst = Inst::new(self.function.op(float), self.function.ty(value)).with_flags(self.function[float].flags);
        self.converts_exactly(float, format).then(|| self.build(value, inst, &[integer]))
    }

    /// A choice between a converted integer and a bound on it is made before the conversion, if a minimum or a maximum
    /// then makes it.
    #[inline]
    pub(super) fn choose_among_integers(&mut self, select: Value) -> Option<Value> {
        let [condition, then, otherwise] = [0, 1, 2].map(|index| self.function.operand(select, index));
        let (conversion, constant) =
            if self.function.op(then) == Op::Float { (otherwise, then) } else { (then, otherwise) };
        let (integer, _) = self.converted_integer(conversion)?;
        if self.function.op(constant) != Op::Float
            || self.function.op(condition) != Op::ICmp
            || self.function.operand(condition, 0) != integer
        {
            return None;
        }
        let (ty, number) = (self.function.ty(integer), self.whole_constant(constant)?);
        let (convert, bound) =
            (Inst::new(self.function.op(conversion), self.function.ty(select)), self.function.signed_int(ty, number));
        if fold(self.function, &self.module.types, convert, &[bound]) != Some(constant) {
            return None;
        }
        let operands = if conversion == then { [condition, integer, bound] } else { [condition, bound, integer] };
        self.if_cheaper(select, |walk| {
            let chosen = walk.build(select, Inst::new(Op::Select, ty), &operands);
            Some(walk.build(select, convert, &[chosen]))
        })
    }

    /// Rounding leaves an integer, an infinity and a NaN as they are.
    pub(super) fn skip_rounding(&mut self, rounding: Value) -> Option<Value> {
        let mut value = self.function.operand(rounding, 0);
        for _ in 0..MAX_DEPTH {
            match self.function.op(value) {
                Op::FNeg | Op::FAbs | Op::CopySign | Op::FPExt | Op::FPTrunc => value = self.function.operand(value, 0),
                op => {
                    let is_whole = op.rounds_to_integer() || matches!(op, Op::SIToFP | Op::UIToFP);
                    return is_whole.then(|| self.function.operand(rounding, 0));
                }
            }
        }
        None
    }
}
