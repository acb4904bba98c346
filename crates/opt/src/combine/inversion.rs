//! Values whose complement costs nothing: the `not` sinks through operations that have one use, until it meets another
//! `not`, a constant or a compare.

use super::Walk;
use lemmac_ir::{Function, Inst, Op, Value};

const MAX_DEPTH: u32 = 5;

pub(super) fn is_all_ones(function: &Function, value: Value) -> bool {
    match function.as_i64(value) {
        Some(number) => number == -1,
        None => function.op(value) == Op::Int && function.bits_of(value).to_i128() == Some(-1),
    }
}

/// The `x` of `not x`.
pub(super) fn complemented(function: &Function, value: Value) -> Option<Value> {
    (function.op(value) == Op::Xor && is_all_ones(function, function.operand(value, 1)))
        .then(|| function.operand(value, 0))
}

/// For `select a, b, false` and `select a, true, b`: the position of `b`.
fn logical_operand(function: &Function, select: Value) -> Option<usize> {
    let operand = |index| function.operand(select, index);
    if function.ty(select) != function.ty(operand(0)) {
        return None;
    }
    if function.is_zero(operand(2)) { Some(1) } else { is_all_ones(function, operand(1)).then_some(2) }
}

/// If the complement is free: how many uses of a `not` it saves.
pub(super) fn nots_saved(function: &Function, value: Value) -> Option<u32> {
    saved_at(function, value, 0)
}

fn saved_at(function: &Function, value: Value, depth: u32) -> Option<u32> {
    let inst = &function[value];
    if matches!(inst.op, Op::Int | Op::Aggregate) {
        return inst.ty.is_int().then_some(0);
    }
    if complemented(function, value).is_some() {
        return Some(1);
    }
    if inst.uses() != 1 || depth == MAX_DEPTH {
        return None;
    }
    let operand = |index| saved_at(function, function.operand(value, index), depth + 1);
    match inst.op {
        Op::ICmp | Op::FCmp => Some(0),
        Op::Add | Op::Xor => operand(0).max(operand(1)),
        Op::Sub | Op::AShr | Op::SExt | Op::Trunc | Op::BSwap | Op::BitReverse => operand(0),
        Op::And | Op::Or | Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::FShl | Op::FShr => {
            Some(operand(0)? + operand(1)?)
        }
        Op::Select => match logical_operand(function, value) {
            Some(other) => Some(operand(0)? + operand(other)?),
            None => Some(operand(1)? + operand(2)?),
        },
        _ => None,
    }
}

impl Walk<'_> {
    /// Sinks a `not` into its operand.
    pub(super) fn sink_not(&mut self, xor: Value) -> Option<Value> {
        let operand = complemented(self.function, xor).filter(|&operand| !self.function.is_constant(operand))?;
        nots_saved(self.function, operand).map(|_| self.invert(xor, operand))
    }

    /// The complement of `value`, built before `anchor`. It is a plain `not` if it is not free.
    pub(super) fn invert(&mut self, anchor: Value, value: Value) -> Value {
        let value = self.function.resolve(value);
        if let Some(source) = complemented(self.function, value) {
            return source;
        }
        let old = self.function[value];
        if old.op.is_constant() || nots_saved(self.function, value).is_none() {
            let ones = self.function.signed_int(old.ty, -1);
            return self.build(anchor, Inst::new(Op::Xor, old.ty), &[value, ones]);
        }
        let (mut inst, mut operands) = (Inst::new(old.op, old.ty), self.function.operand_list(value));
        let inverted = match old.op {
            Op::ICmp => {
                inst = inst.with_flags(old.flags).with_aux(old.int_predicate().inverse() as u8);
                0..0
            }
            Op::FCmp => {
                inst = inst.with_flags(old.flags).with_aux(old.aux ^ 15);
                0..0
            }
            Op::Add | Op::Xor => {
                let stays_first = nots_saved(self.function, operands[0]) > nots_saved(self.function, operands[1]);
                operands.swap(0, usize::from(!stays_first));
                0..1
            }
            Op::Select if logical_operand(self.function, value).is_some() => {
                operands.swap(1, 2);
                0..3
            }
            Op::Select => 1..3,
            Op::Sub | Op::AShr => 0..1,
            _ => 0..operands.len().min(2),
        };
        inst.op = match old.op {
            Op::Add => Op::Sub,
            Op::Sub => Op::Add,
            Op::And => Op::Or,
            Op::Or => Op::And,
            Op::SMin => Op::SMax,
            Op::SMax => Op::SMin,
            Op::UMin => Op::UMax,
            Op::UMax => Op::UMin,
            same => same,
        };
        for position in inverted {
            operands[position] = self.invert(anchor, operands[position]);
        }
        self.build(anchor, inst, &operands)
    }
}
