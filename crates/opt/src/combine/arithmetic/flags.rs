//! Inferred flags. An instruction gets each flag that the facts at its place show it cannot break, so the flag never
//! makes it poison there.

use crate::combine::Walk;
use lemmac_ir::{Flags, IntPredicate, Op, Value, low_mask};

/// The least and the greatest reading.
pub(super) type Span = (i128, i128);

/// The exact results of an operation, which for 64 bits may not even fit here.
pub(super) fn exact_span(op: Op, left: Span, right: Span) -> Option<Span> {
    match op {
        Op::Add => Some((left.0 + right.0, left.1 + right.1)),
        Op::Sub => Some((left.0 - right.1, left.1 - right.0)),
        _ => {
            let [low, high] = [left.0, left.1].map(|end| end.checked_mul(right.0).zip(end.checked_mul(right.1)));
            let ((first, second), (third, fourth)) = (low?, high?);
            Some((first.min(second).min(third).min(fourth), first.max(second).max(third).max(fourth)))
        }
    }
}

fn flag_if(flag: Flags, holds: bool) -> Flags {
    if holds { flag } else { Flags::NONE }
}

impl Walk<'_> {
    #[inline]
    pub(in crate::combine) fn infer_flags(&mut self, value: Value) {
        let inst = &self.function[value];
        let possible = match inst.op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => Flags::NUW | Flags::NSW,
            Op::LShr | Op::AShr => Flags::EXACT,
            Op::Or => Flags::DISJOINT,
            Op::ZExt | Op::UIToFP => Flags::NNEG,
            _ => return,
        };
        if !inst.flags.has(possible) {
            let flags = inst.flags | self.justified_flags(value);
            if std::mem::replace(&mut self.function[value].flags, flags) != flags {
                self.state.facts.forget(value);
            }
        }
    }

    fn justified_flags(&mut self, value: Value) -> Flags {
        let (inst, left) = (self.function[value], self.function.operand(value, 0));
        let width = self.function.ty(left).width();
        if width > 64 {
            return Flags::NONE;
        }
        let right = self.function.operand(value, self.function.operand_count(value) - 1);
        let (known, other) = (self.known_bits(left), self.known_bits(right));
        let most = other.unsigned_range(width).1.min(u64::from(width) - 1) as u32;
        match inst.op {
            Op::ZExt | Op::UIToFP => flag_if(Flags::NNEG, known.is_non_negative(width)),
            Op::Or => flag_if(Flags::DISJOINT, known.zero | other.zero == low_mask(width)),
            Op::LShr | Op::AShr => flag_if(Flags::EXACT, known.trailing_zeros() >= most),
            Op::Shl | Op::Trunc => {
                let lost = if inst.op == Op::Shl { most } else { width - inst.ty.width() };
                let zeros = known.leading_zeros(width);
                let keeps_sign = zeros > lost || self.state.facts.sign_bits(self.function, left) > lost;
                flag_if(Flags::NUW, zeros >= lost) | flag_if(Flags::NSW, keeps_sign)
            }
            op => self.wrap_flags(op, [left, right], inst.flags),
        }
    }

    pub(super) fn wrap_flags(&mut self, op: Op, operands: [Value; 2], present: Flags) -> Flags {
        let width = self.function.ty(operands[0]).width();
        if width > 64 {
            return Flags::NONE;
        }
        let [left, right] = operands.map(|operand| self.spans(operand, width));
        let fits =
            |span: Option<Span>, low: i128| span.is_some_and(|span| low <= span.0 && span.1 < low + (1 << width));
        let no_signed_wrap = present.has(Flags::NSW) || fits(exact_span(op, left[1], right[1]), -1 << (width - 1));
        let stays_non_negative = no_signed_wrap && op != Op::Sub && left[1].0 >= 0 && right[1].0 >= 0;
        let no_unsigned_wrap = stays_non_negative
            || fits(exact_span(op, left[0], right[0]), 0)
            || op == Op::Sub && self.subtracts_less(operands);
        flag_if(Flags::NSW, no_signed_wrap) | flag_if(Flags::NUW, no_unsigned_wrap)
    }

    /// Unsigned, then signed.
    pub(super) fn spans(&mut self, value: Value, width: u32) -> [Span; 2] {
        let known = self.known_bits(value);
        let (unsigned, signed) = (known.unsigned_range(width), known.signed_range(width));
        let limit = 1i128 << (width - self.state.facts.sign_bits(self.function, value));
        let signed = (i128::from(signed.0).max(-limit), i128::from(signed.1).min(limit - 1));
        let spans = [(unsigned.0.into(), unsigned.1.into()), signed];
        // Bounds are not cached, so they are asked for only where they often say more than bits do.
        use Op::*;
        let has_range = matches!(self.function.op(value), URem | SRem | UDiv | SDiv | UMin | UMax | SMin | SMax | Abs)
            || self.state.conditions.knows(value);
        let Some(bounds) = has_range.then(|| self.bounds(value)).flatten() else { return spans };
        [false, true].map(|is_signed| {
            let (own, other) = (spans[usize::from(is_signed)], bounds.range(is_signed));
            Some((own.0.max(other.0), own.1.min(other.1))).filter(|both| both.0 <= both.1).unwrap_or(own)
        })
    }

    /// Whether a difference takes no more than there is, by how one operand is made from the other or was compared.
    fn subtracts_less(&mut self, [left, right]: [Value; 2]) -> bool {
        let is_related = matches!(self.function.op(right), Op::URem | Op::UDiv | Op::And | Op::LShr | Op::UMin)
            || matches!(self.function.op(left), Op::Or | Op::UMax)
            || self.state.conditions.knows(left) && self.state.conditions.knows(right);
        is_related && self.orders(left, right).decide(IntPredicate::Uge) == Some(true)
    }
}
