//! Arithmetic that reports its overflow, where ranges decide it or a compare is cheaper.

use super::flags::exact_span;
use crate::combine::Walk;
use lemmac_ir::{Flags, Inst, IntPredicate, Op, Type, Value, overflow_check};

/// The least and the greatest reading of a width.
fn limits(width: u32, is_signed: bool) -> (i128, i128) {
    let least = if is_signed { -1 << (width - 1) } else { 0 };
    (least, least + (1 << width) - 1)
}

/// The least and the greatest `x` for which `x op constant` is within `low..=high`, which hold zero.
fn safe_operands(op: Op, constant: i128, (low, high): (i128, i128)) -> (i128, i128) {
    let (first, last) = match op {
        Op::Add => (low - constant, high - constant),
        Op::Sub => (low + constant, high + constant),
        _ if constant == 0 => (low, high),
        _ if constant > 0 => (low / constant, high / constant),
        _ => (high / constant, low / constant),
    };
    (first.max(low), last.min(high))
}

impl Walk<'_> {
    /// A checked operation that always overflows, or never does, is a plain one.
    pub(in crate::combine) fn decide_overflow(&mut self, pair: Value) -> Option<Value> {
        let (op, flag) = overflow_check(self.function.op(pair))?;
        self.fill_constant_lanes(pair);
        let operands = [0, 1].map(|index| self.function.operand(pair, index));
        let (ty, is_signed) = (self.function.ty(operands[0]), flag == Flags::NSW);
        if operands.iter().any(|&operand| self.function.op(operand) == Op::Undef) {
            // It can be the other's complement, the other itself, or zero.
            let result = self.function.signed_int(ty, if op == Op::Add { -1 } else { 0 });
            let members = [result, self.function.zero(ty.with_element(Type::I1))];
            return Some(self.function.aggregate(self.function.ty(pair), &members));
        }
        let is_trivial = self.function.is_zero(operands[1]) || op == Op::Sub && operands[0] == operands[1];
        let overflows = if is_trivial || self.wrap_flags(op, operands, Flags::NONE).has(flag) {
            false
        } else if (op, flag) == (Op::Sub, Flags::NUW)
            && self.orders(operands[0], operands[1]).decide(IntPredicate::Ult) == Some(true)
        {
            true
        } else {
            let width = Some(ty.width()).filter(|&width| width <= 64)?;
            let [left, right] = operands.map(|operand| self.spans(operand, width)[usize::from(is_signed)]);
            let ((least, most), (low, high)) = (exact_span(op, left, right)?, limits(width, is_signed));
            (most < low || least > high).then_some(true)?
        };
        let flags = if overflows { Flags::NONE } else { flag };
        let result = self.build(pair, Inst::new(op, ty).with_flags(flags), &operands);
        let members = [self.function.poison(ty), self.function.int(ty.with_element(Type::I1), overflows.into())];
        let rest = self.function.aggregate(self.function.ty(pair), &members);
        Some(self.build(pair, Inst::new(Op::InsertValue, self.function.ty(pair)).with_extra(0), &[rest, result]))
    }

    /// One member of a checked operation, if the other is not needed or is as cheap apart.
    pub(in crate::combine) fn extract_checked_member(&mut self, member: Value) -> Option<Value> {
        let (inst, pair) = (self.function[member], self.function.operand(member, 0));
        let (op, flag) = overflow_check(self.function.op(pair))?;
        let [left, right] = [0, 1].map(|index| self.function.operand(pair, index));
        let (ty, is_signed) = (self.function.ty(left), flag == Flags::NSW);
        let (unsigned, signed) = (self.function.as_u64(right), self.function.as_i64(right));
        let is_shift =
            op == Op::Mul && (signed == Some(-1) || !is_signed && unsigned.is_some_and(u64::is_power_of_two));
        if self.function[pair].uses() != 1 && !is_shift {
            return None;
        }
        if inst.extra() == 0 {
            return Some(self.build_plain(member, op, left, right));
        }
        let constant = if is_signed { signed?.into() } else { unsigned?.into() };
        let (low, high) = limits(ty.width(), is_signed);
        let (first, last) = safe_operands(op, constant, (low, high));
        let [below, above] = match is_signed {
            true => [IntPredicate::Slt, IntPredicate::Sgt],
            false => [IntPredicate::Ult, IntPredicate::Ugt],
        };
        let (predicate, tested, bound) = if first == low {
            (above, left, last)
        } else if last == high {
            (below, left, first)
        } else {
            let offset = self.function.int(ty, -first as u64);
            (IntPredicate::Ugt, self.build_plain(member, Op::Add, left, offset), last - first)
        };
        let bound = self.function.int(ty, bound as u64);
        Some(self.build(member, Inst::new(Op::ICmp, inst.ty).with_aux(predicate as u8), &[tested, bound]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn safe_operands_are_those_that_do_not_overflow() {
        let cases = [Op::Add, Op::Sub, Op::Mul].into_iter().flat_map(|op| [(op, false), (op, true)]);
        for ((op, is_signed), width) in cases.flat_map(|case| (1..=5).map(move |width| (case, width))) {
            let (low, high) = limits(width, is_signed);
            for (operand, constant) in (low..=high).flat_map(|operand| (low..=high).map(move |other| (operand, other)))
            {
                let exact = exact_span(op, (operand, operand), (constant, constant)).expect("small numbers fit").0;
                let (first, last) = safe_operands(op, constant, (low, high));
                assert_eq!(
                    (first..=last).contains(&operand),
                    (low..=high).contains(&exact),
                    "{operand} {op:?} {constant}"
                );
            }
        }
    }
}
