//! An operation that both arms of a select do is done once, after the select.

use super::opposite;
use crate::combine::Walk;
use lemmac_ir::{Flags, Function, Inst, IntPredicate, Op, Value, fold};
use smallvec::SmallVec;

/// The operands of `other`, in each order in which it is the same operation as `inst`.
fn spellings(function: &Function, inst: &Inst, other: Value) -> impl Iterator<Item = SmallVec<[Value; 4]>> + use<> {
    let (own, operands) = (&function[other], function.operand_list(other));
    let swaps = match inst.op {
        Op::ICmp => own.int_predicate().swapped() == inst.int_predicate(),
        Op::FCmp => own.float_predicate().swapped() == inst.float_predicate(),
        op => op.is_commutative(),
    };
    let reversed = swaps.then(|| operands.iter().rev().copied().collect());
    (own.aux == inst.aux).then_some(operands).into_iter().chain(reversed)
}

impl Walk<'_> {
    pub(super) fn hoist_from_arms(&mut self, select: Value) -> Option<Value> {
        let function = &*self.function;
        let [condition, if_true, if_false] = [0, 1, 2].map(|index| function.operand(select, index));
        let (inst, other) = (function[if_true], function[if_false]);
        let is_single = |arm| function[arm].uses() == 1 && self.is_beside(arm, select);
        let is_scalar = !function.ty(condition).is_vector();
        let fits = match inst.op {
            Op::PtrAdd => inst.extra() == other.extra(),
            Op::BitCast | Op::ExtractElement => true,
            op => op.is_lanewise(),
        };
        if inst.op != other.op || !fits || !is_single(if_true) || !is_single(if_false) {
            return None;
        }
        let mut operands = function.operand_list(if_true);
        let (position, second) = spellings(function, &inst, if_false).find_map(|others| {
            let mut differing = (0..operands.len()).filter(|&index| operands[index] != others[index]);
            differing.next().filter(|_| differing.next().is_none()).map(|index| (index, others[index]))
        })?;
        let (first, ty) = (operands[position], function.ty(second));
        let are_constants = function.is_constant(first) && function.is_constant(second);
        let is_allowed = match (inst.op, position) {
            (Op::Abs | Op::Ctlz | Op::Cttz | Op::IsFpClass, 1) => false,
            // Constant places in a variable are what lets it live in registers.
            (Op::PtrAdd | Op::ExtractElement, 1) => !are_constants || function.op(operands[0]) == Op::Argument,
            (Op::PtrAdd, _) => [first, second].iter().all(|&base| function.op(base) != Op::Alloca),
            (Op::UDiv | Op::URem, 0) => true,
            (op, 0) if op.may_trap() && function.as_i64(operands[1]).is_some_and(|by| by != -1) => true,
            // A poison condition would make the division undefined, and one by a constant is cheaper.
            (op, _) if op.may_trap() => !are_constants && self.state.facts.is_never_poison(function, condition),
            _ => true,
        };
        let has_lanes = is_scalar || ty.is_vector() && ty.lanes() == function.ty(condition).lanes();
        if !is_allowed || function.ty(first) != ty || !has_lanes {
            return None;
        }
        operands[position] = self.build(select, Inst::new(Op::Select, ty), &[condition, first, second]);
        Some(self.build(select, inst.with_flags(inst.flags & other.flags), &operands))
    }

    /// `x < 5 ? f(x) : f(5)` is `f(min(x, 5))`, also when `f(5)` has been folded.
    pub(super) fn hoist_from_bounded_arm(&mut self, select: Value) -> Option<Value> {
        use IntPredicate::*;
        let chosen = self.function.operand_list(select);
        let test = Some(self.function[chosen[0]]).filter(|test| test.op == Op::ICmp)?;
        let (variable, bound) = (self.function.operand(chosen[0], 0), self.function.operand(chosen[0], 1));
        let (ty, bits) = (self.function.ty(variable), self.function.as_i64(bound)?);
        let side = [1, 2].into_iter().find(|&side| self.function.is_constant(chosen[3 - side]))?;
        let inst = self.function[chosen[side]].with_flags(Flags::NONE);
        if !inst.op.is_lanewise() || inst.op == Op::Freeze || inst.uses() != 1 || test.uses() != 1 {
            return None;
        }
        let (extremes, step) = match test.int_predicate() {
            Slt => ([Op::SMin, Op::SMax], -1),
            Sgt => ([Op::SMax, Op::SMin], 1),
            Ult => ([Op::UMin, Op::UMax], -1),
            Ugt => ([Op::UMax, Op::UMin], 1),
            _ => return None,
        };
        let mut operands = self.function.operand_list(chosen[side]);
        let position = operands.iter().position(|&operand| operand == variable)?;
        // The rules have decided the compares in which this step would wrap.
        let limit = [bits, bits.wrapping_add(step)].into_iter().find_map(|limit| {
            let limit = self.function.signed_int(ty, limit);
            operands[position] = limit;
            (fold(self.function, &self.module.types, inst, &operands)? == chosen[3 - side]).then_some(limit)
        })?;
        if inst.op.may_trap() && (position != 0 || self.function.as_i64(operands[1])? == -1) {
            return None;
        }
        operands[position] = self.build(select, Inst::new(extremes[side - 1], ty), &[variable, limit]);
        Some(self.build(select, inst, &operands))
    }

    /// Between other views of the bits that were compared, the choice is made in the compare's type.
    pub(super) fn hoist_compared_casts(&mut self, select: Value) -> Option<Value> {
        let (function, inst) = (&*self.function, self.function[select]);
        let condition = function.operand(select, 0);
        let source = |cast: Value| (function.op(cast) == Op::BitCast).then(|| function.operand(cast, 0));
        let compared = |position: usize| {
            let arm = function.operand(select, position);
            let bits = source(arm).filter(|_| function[arm].uses() == 1)?;
            function.operands(condition).find(|&view| source(view) == Some(bits))
        };
        if !matches!(function.op(condition), Op::ICmp | Op::FCmp) {
            return None;
        }
        let operands = [condition, compared(1)?, compared(2)?];
        let choice = Inst::new(Op::Select, function.ty(operands[1]));
        let chosen = self.build(select, choice, &operands);
        Some(self.build(select, Inst::new(Op::BitCast, inst.ty), &[chosen]))
    }

    /// A commutative operation does not care whether its operands were exchanged on the way.
    pub(super) fn ignore_exchange(&mut self, root: Value) -> Option<Value> {
        let (function, inst) = (&*self.function, self.function[root]);
        let is_equality = inst.op == Op::ICmp && inst.int_predicate().is_equality();
        if !(inst.op.is_commutative() || is_equality || matches!(inst.op, Op::Fma | Op::FMulAdd)) {
            return None;
        }
        let mut operands = function.operand_list(root);
        let ops = [0, 1].map(|index| function.op(operands[index]));
        let pair = match ops {
            [Op::Select, Op::Select] if function.operand(operands[0], 0) == function.operand(operands[1], 0) => 1,
            [left, right] if opposite(left) == Some(right) => 0,
            _ => return None,
        };
        let [left, right] = [0, 1].map(|side| [pair, pair + 1].map(|index| function.operand(operands[side], index)));
        if left != [right[1], right[0]] && (pair == 1 || left != right) {
            return None;
        }
        operands[..2].copy_from_slice(&left);
        Some(self.build(root, inst, &operands))
    }
}
