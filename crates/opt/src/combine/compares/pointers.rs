//! Compares of pointers that are steps from one base, and of pointers that stand for integers or the reverse.
//!
//! They depend on strides and on the data layout, so they are no rules.

use crate::combine::Walk;
use lemmac_ir::{Flags, Function, Inst, IntPredicate, Op, Type, Value};
use smallvec::SmallVec;

/// How many steps are followed back from a pointer.
const MAX_STEPS: usize = 3;

/// The pointer, and then those from which it is reached by steps.
fn lineage(function: &Function, pointer: Value) -> SmallVec<[Value; MAX_STEPS + 1]> {
    let base = |&step: &Value| (function.op(step) == Op::PtrAdd).then(|| function.operand(step, 0));
    std::iter::successors(Some(pointer), base).take(MAX_STEPS + 1).collect()
}

fn signed_form(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    match predicate {
        Ult => Slt,
        Ule => Sle,
        Ugt => Sgt,
        Uge => Sge,
        other => other,
    }
}

impl Walk<'_> {
    /// Of a scalar pointer, where it is not poison.
    pub(super) fn is_non_null(&mut self, pointer: Value, depth: usize) -> bool {
        if self.is_never_null(pointer) || self.is_tested_non_zero(pointer) {
            return true;
        }
        let inst = self.function[pointer];
        match inst.op {
            _ if depth == MAX_STEPS => false,
            Op::Select => (1..3).all(|arm| self.is_non_null(self.function.operand(pointer, arm), depth + 1)),
            Op::PtrAdd if inst.flags.has(Flags::NUW) || self.stays_in_object(&inst) => {
                let index = self.function.operand(pointer, 1);
                self.is_non_null(self.function.operand(pointer, 0), depth + 1)
                    || inst.extra() != 0 && self.function.ty(index).width() <= 64 && self.known_bits(index).one != 0
            }
            _ => false,
        }
    }

    /// Such a step leads neither to null nor from it.
    fn stays_in_object(&self, step: &Inst) -> bool {
        step.flags.has(Flags::INBOUNDS) && !self.may_point_to_null(step.ty)
    }

    pub(super) fn compare_addresses(&mut self, compare: Value) -> Option<Value> {
        let operands = [0, 1].map(|index| self.function.operand(compare, index));
        let (ty, types) = (self.function.ty(operands[0]), &self.module.types);
        if ty.is_vector() || !self.is_plain_address(ty, types.index_type(ty)) {
            return None;
        }
        self.compare_before_casts(compare, Op::IntToPtr)
            .or_else(|| self.compare_bases(compare, operands))
            .or_else(|| self.compare_offsets(compare, operands))
    }

    /// Whether the integer holds exactly the pointer's address.
    fn is_plain_address(&self, pointer: Type, integer: Type) -> bool {
        let types = &self.module.types;
        !types.layout().non_integral_address_spaces.contains(&pointer.address_space())
            && types.bits_of(pointer) == types.bits_of(integer)
    }

    /// Both operands are such casts, or the second is zero.
    pub(super) fn compare_before_casts(&mut self, compare: Value, cast: Op) -> Option<Value> {
        let [left, right] = [0, 1].map(|index| self.function.operand(compare, index));
        let source = |value| (self.function.op(value) == cast).then(|| self.function.operand(value, 0));
        let (first, second) = (source(left)?, source(right));
        let (before, after) = (self.function.ty(first), self.function.ty(left));
        let (pointer, integer) = if cast == Op::PtrToInt { (before, after) } else { (after, before) };
        if !self.is_plain_address(pointer, integer) {
            return None;
        }
        let second = second.or_else(|| self.function.is_zero(right).then(|| self.function.zero(before)))?;
        let predicate = self.function[compare].int_predicate();
        (self.function.ty(second) == before).then(|| self.build_compare(compare, predicate, [first, second]))
    }

    /// The same step from both bases changes no order.
    fn compare_bases(&mut self, compare: Value, [left, right]: [Value; 2]) -> Option<Value> {
        let (function, predicate) = (&*self.function, self.function[compare].int_predicate());
        let (step, other) = (function[left], function[right]);
        let base = (step.op == Op::PtrAdd).then(|| function.operand(left, 0))?;
        let other_base = if function.is_zero(right) {
            (predicate.is_equality() && self.stays_in_object(&step)).then_some(right)?
        } else {
            let (shared, is_alike) =
                (step.flags & other.flags, other.op == Op::PtrAdd && other.extra() == step.extra());
            let never_wraps = shared.has(Flags::NUW) || shared.has(Flags::NUSW);
            let keeps_order = predicate.is_equality() || !predicate.is_signed() && never_wraps;
            (is_alike && keeps_order && function.operand(left, 1) == function.operand(right, 1))
                .then(|| function.operand(right, 0))?
        };
        self.if_cheaper(compare, |walk| Some(walk.build_compare(compare, predicate, [base, other_base])))
    }

    fn compare_offsets(&mut self, compare: Value, operands: [Value; 2]) -> Option<Value> {
        let (function, predicate) = (&*self.function, self.function[compare].int_predicate());
        let [left, right] = operands.map(|pointer| lineage(function, pointer));
        let meeting = |(index, base)| Some([&left[..index], &right[..right.iter().position(|other| other == base)?]]);
        let paths = left.iter().enumerate().find_map(meeting).filter(|_| !predicate.is_signed())?;
        let all_have = |flag| paths.iter().flat_map(|path| path.iter()).all(|&step| function[step].flags.has(flag));
        let (flags, predicate) = if all_have(Flags::NUW) {
            (Flags::NUW, predicate)
        } else if all_have(Flags::INBOUNDS) || all_have(Flags::NUSW) && paths.iter().all(|path| path.len() <= 1) {
            (Flags::NSW, signed_form(predicate))
        } else {
            (Flags::NONE, predicate.is_equality().then_some(predicate)?)
        };
        let ty = self.module.types.index_type(function.ty(operands[0]));
        self.if_cheaper(compare, |walk| {
            let offsets = paths.map(|path| walk.offset_along(compare, path, ty, flags));
            Some(walk.build_compare(compare, predicate, offsets))
        })
    }

    /// In bytes.
    fn offset_along(&mut self, anchor: Value, path: &[Value], ty: Type, flags: Flags) -> Value {
        path.iter().fold(self.function.zero(ty), |sum, &step| {
            let factors = [self.function.operand(step, 1), self.function.int(ty, self.function[step].extra().into())];
            let bytes = self.build(anchor, Inst::new(Op::Mul, ty).with_flags(flags), &factors);
            self.build(anchor, Inst::new(Op::Add, ty).with_flags(flags), &[bytes, sum])
        })
    }
}
