//! Checks that a product overflows, spelled with a division or in a wider type. Rules cannot name the pair that
//! `umul.with.overflow` makes, so these are no rules.

use crate::combine::Walk;
use lemmac_ir::{Compound, Function, Inst, IntPredicate, Op, Type, Types, Value, low_mask};

fn checked_pair(ty: Type) -> Compound {
    Compound::Struct { fields: [ty, Type::I1].into(), packed: false }
}

/// Passes over functions cannot add types to the module.
pub(crate) fn declare_checked_pairs(types: &mut Types) {
    for width in [8, 16, 32, 64] {
        types.intern(checked_pair(Type::int(width)));
    }
}

struct Check {
    op: Op,
    factors: [Value; 2],
    /// The outcome of the compare if the product overflows.
    outcome: bool,
}

fn recognize(function: &Function, predicate: IntPredicate, left: Value, right: Value) -> Option<Check> {
    use IntPredicate::*;
    let op = function.op(left);
    if !matches!(op, Op::UDiv | Op::SDiv | Op::Mul) || function[left].uses() != 1 {
        return None;
    }
    let [first, second] = [0, 1].map(|index| function.operand(left, index));
    if op == Op::Mul {
        let narrow = |value| (function.op(value) == Op::ZExt).then(|| function.operand(value, 0));
        let factors = [narrow(first)?, narrow(second)?];
        let (ty, limit) = (function.ty(factors[0]), function.as_u64(right)?);
        let is_exact = ty == function.ty(factors[1]) && 2 * ty.width() <= function.ty(left).width();
        let greatest = if predicate == Ult { limit.checked_sub(1)? } else { (predicate == Ugt).then_some(limit)? };
        let is_check = is_exact && ty.width() <= 64 && greatest == low_mask(ty.width());
        return is_check.then_some(Check { op: Op::UMulOverflow, factors, outcome: predicate == Ugt });
    }
    let is_product = |factors: [Value; 2]| function.op(first) == Op::Mul && function.operands(first).eq(factors);
    let is_check = match predicate {
        Eq | Ne => is_product([second, right]) || is_product([right, second]),
        Ult | Uge => op == Op::UDiv && function.as_i64(first) == Some(-1) && !function.is_constant(right),
        _ => false,
    };
    let op = if op == Op::UDiv { Op::UMulOverflow } else { Op::SMulOverflow };
    is_check.then_some(Check { op, factors: [second, right], outcome: matches!(predicate, Ne | Ult) })
}

impl Walk<'_> {
    pub(super) fn check_of_product(&mut self, compare: Value) -> Option<Value> {
        let (function, predicate) = (&*self.function, self.function[compare].int_predicate());
        let [left, right] = [0, 1].map(|index| function.operand(compare, index));
        let check = recognize(function, predicate, left, right)
            .or_else(|| recognize(function, predicate.swapped(), right, left))?;
        let ty = Some(function.ty(check.factors[0])).filter(|ty| ty.is_scalar_int())?;
        let pair = self.module.types.find(&checked_pair(ty))?;
        let pair = self.build(compare, Inst::new(check.op, pair), &check.factors);
        let overflows = self.build(compare, Inst::new(Op::ExtractValue, Type::I1).with_extra(1), &[pair]);
        Some(self.negated_if(compare, !check.outcome, overflows))
    }
}
