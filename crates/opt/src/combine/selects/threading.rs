//! An operation on a select is a select of operations, which pays if they simplify. A compare of a minimum or a
//! maximum is likewise the `and` or the `or` of two compares.

use super::arms::{Assumption, is_transparent};
use super::{is_extreme, opposite, poison_spreads};
use crate::combine::Walk;
use crate::combine::inversion::complemented;
use lemmac_ir::{Flags, Inst, IntPredicate, Op, Value};
use smallvec::SmallVec;

/// How many minima and maxima of complements are turned round at once.
const MAX_NESTING: u32 = 3;

/// The operation where the condition has one outcome.
struct Case {
    operands: SmallVec<[Value; 4]>,
    simplified: Option<Value>,
}

impl Walk<'_> {
    pub(super) fn thread_over_select(&mut self, root: Value) -> Option<Value> {
        let (inst, operands) = (self.function[root], self.function.operand_list(root));
        if inst.op == Op::Select || !is_transparent(&inst) {
            return None;
        }
        operands
            .iter()
            .find_map(|&select| (self.function.op(select) == Op::Select).then(|| self.thread(root, select))?)
    }

    fn case(&mut self, root: Value, select: Value, outcome: bool) -> Case {
        let assumption = Assumption::new(self.function, self.function.operand(select, 0), outcome);
        let mut operands = self.function.operand_list(root);
        for operand in &mut operands {
            *operand = match *operand == select {
                true => self.function.operand(select, if outcome { 1 } else { 2 }),
                false => self.given(root, *operand, &assumption, 2, false).unwrap_or(*operand),
            };
        }
        Case { simplified: self.try_supposing(root, &assumption, self.function[root], &operands, &[]), operands }
    }

    fn thread(&mut self, root: Value, select: Value) -> Option<Value> {
        let (inst, condition) = (self.function[root], self.function.operand(select, 0));
        let cases = [true, false].map(|outcome| self.case(root, select, outcome));
        let function = &*self.function;
        let original = function.operand_list(root);
        let is_private = |value: Value| {
            function[value].uses() as usize == original.iter().filter(|&&operand| operand == value).count()
        };
        let is_resolved = |index: usize| cases.iter().all(|case| case.operands[index] != original[index]);
        let others = || (0..original.len()).filter(|&index| original[index] != select);
        let dying = usize::from(is_private(select))
            + others().filter(|&index| is_resolved(index) && is_private(original[index])).count();
        let choice = Inst::new(Op::Select, inst.ty);
        let (done, open) = match cases.each_ref().map(|case| case.simplified) {
            [None, None] => return None,
            [Some(if_true), Some(if_false)] => {
                let operands = [condition, if_true, if_false];
                let pays = dying != 0 || inst.op == Op::ICmp || others().any(is_resolved);
                return if pays {
                    Some(self.build(root, choice, &operands))
                } else {
                    self.try_simplify(root, choice, &operands)
                };
            }
            [Some(done), None] => (done, 1),
            [None, Some(done)] => (done, 0),
        };
        let operands = &cases[open].operands;
        if self.is_instance(done, &inst, operands) && inst.flags.has(function[done].flags) {
            return Some(done);
        }
        let has_constants = inst.op == Op::ICmp || others().all(|index| function.is_constant(original[index]));
        let arm = function.operand(select, 2 - open);
        let arm_dies = is_private(select) && arm != done && function[arm].uses() == 1 && function.op(arm).is_pure();
        let pays = dying > 1 || arm_dies || is_private(select) && has_constants && function.is_constant(done);
        // The remaining division would run even where its arm is not chosen.
        let is_safe = !inst.op.may_trap() || function.as_i64(original[1]).is_some_and(|by| by != 0 && by != -1);
        if !pays || !is_safe {
            return None;
        }
        let mut chosen = [condition, done, done];
        chosen[1 + open] = self.build(root, inst, operands);
        Some(self.build(root, choice, &chosen))
    }

    fn decided(&mut self, anchor: Value, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        let inst = Inst::new(Op::ICmp, self.function.ty(anchor)).with_aux(predicate as u8);
        let outcome = self.try_simplify(anchor, inst, &[left, right])?;
        self.function.as_u64(outcome).map(|bit| bit != 0)
    }

    /// Uses what is known of how one operand of a minimum or a maximum compares.
    pub(super) fn compare_extreme(&mut self, compare: Value) -> Option<Value> {
        use IntPredicate::*;
        let (inst, operands) = (self.function[compare], self.function.operand_list(compare));
        let side = operands.iter().position(|&operand| is_extreme(self.function.op(operand)))?;
        let predicate = if side == 0 { inst.int_predicate() } else { inst.int_predicate().swapped() };
        let (extreme, bound) = (operands[side], operands[1 - side]);
        // The predicate by which an operand wins, and the one by which it at least draws.
        let (wins, draws) = match self.function.op(extreme) {
            Op::SMin => (Slt, Sle),
            Op::SMax => (Sgt, Sge),
            Op::UMin => (Ult, Ule),
            _ => (Ugt, Uge),
        };
        if !predicate.is_equality() && predicate.is_signed() != wins.is_signed() {
            return None;
        }
        let pair = self.function.operand_list(extreme);
        for (known, rest) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            let remaining = if predicate.is_equality() {
                match self.decided(compare, wins, known, bound) {
                    Some(true) => Err(predicate == Ne),
                    _ if self.decided(compare, draws, known, bound) == Some(false) => Ok(predicate),
                    _ if self.decided(compare, Eq, known, bound) == Some(true) => {
                        Ok(if predicate == Eq { wins.inverse() } else { wins })
                    }
                    _ => continue,
                }
            } else {
                let Some(holds) = self.decided(compare, predicate, known, bound) else { continue };
                if holds == (predicate == wins || predicate == draws) { Err(holds) } else { Ok(predicate) }
            };
            return Some(match remaining {
                Ok(test) => self.build(compare, inst.with_flags(Flags::NONE).with_aux(test as u8), &[rest, bound]),
                Err(outcome) => self.function.int(inst.ty, outcome.into()),
            });
        }
        None
    }

    fn is_extreme_of_complements(&self, value: Value, depth: u32) -> bool {
        let is_fine = |operand| {
            self.function.op(operand) == Op::Int
                || complemented(self.function, operand).is_some()
                || self.function[operand].uses() == 1
                    && depth != 0
                    && self.is_extreme_of_complements(operand, depth - 1)
        };
        is_extreme(self.function.op(value)) && self.function.operands(value).all(is_fine)
    }

    /// The complement of a value that [`Self::is_extreme_of_complements`], or of one of its leaves.
    fn build_opposite(&mut self, anchor: Value, value: Value) -> Value {
        let (ty, operands) = (self.function.ty(value), self.function.operand_list(value));
        let Some(opposite) = opposite(self.function.op(value)) else {
            return self.invert(anchor, value);
        };
        let operands = [0, 1].map(|index| self.build_opposite(anchor, operands[index]));
        self.build(anchor, Inst::new(opposite, ty), &operands)
    }

    /// In `~x - min(~x, ~y)`, the minimum becomes `~max(x, y)` for all its users, and the complements cancel.
    pub(super) fn subtract_complements(&mut self, root: Value) -> Option<Value> {
        let (ty, mut operands) = (self.function.ty(root), self.function.operand_list(root));
        let side = operands.iter().position(|&operand| self.is_extreme_of_complements(operand, MAX_NESTING))?;
        let (extreme, complement) = (operands[side], operands[1 - side]);
        // A complement with more users than the difference and the extreme would stay.
        let users = 1 + u32::from(poison_spreads(self.function, complement, extreme));
        let pays = self.is_beside(extreme, root) && self.function[complement].uses() <= users;
        operands[1 - side] = complemented(self.function, complement).filter(|_| pays)?;
        operands[side] = self.build_opposite(extreme, extreme);
        let ones = self.function.signed_int(ty, -1);
        self.function.rewrite(extreme, Inst::new(Op::Xor, ty), &[operands[side], ones]);
        Some(self.build(root, Inst::new(Op::Sub, ty), &[operands[1], operands[0]]))
    }
}
