//! A product with a power of two, or a quotient by one, is a shift by its logarithm. That follows from how the power
//! was made, with at most one instruction for each of the power's own.

use crate::combine::Walk;
use lemmac_ir::{Flags, Function, Inst, Op, Value};

const MAX_DEPTH: u32 = 3;

fn exponent(function: &Function, constant: Value) -> Option<u32> {
    let bits = (function.op(constant) == Op::Int).then(|| function.bits_of(constant))?;
    (bits.count_ones() == 1).then(|| bits.trailing_zeros())
}

/// `is_non_zero` lets a shift lose its bit, as that cannot have happened.
fn has_logarithm(function: &Function, value: Value, is_non_zero: bool, depth: u32) -> bool {
    let inst = &function[value];
    let operand = |index, is_non_zero| has_logarithm(function, function.operand(value, index), is_non_zero, depth + 1);
    match inst.op {
        Op::Int => exponent(function, value).is_some(),
        Op::Aggregate => function.operands(value).all(|lane| exponent(function, lane).is_some()),
        Op::Shl if function.as_u64(function.operand(value, 0)) == Some(1) => true,
        _ if depth == MAX_DEPTH => false,
        Op::ZExt => operand(0, is_non_zero),
        Op::Trunc | Op::Shl => (is_non_zero || inst.flags.has(Flags::NUW)) && operand(0, is_non_zero),
        Op::LShr => (is_non_zero || inst.flags.has(Flags::EXACT)) && operand(0, is_non_zero),
        Op::Select => operand(1, is_non_zero) && operand(2, is_non_zero),
        Op::UMin | Op::UMax => operand(0, false) && operand(1, false),
        _ => false,
    }
}

impl Walk<'_> {
    pub(super) fn shift_by_logarithm(&mut self, root: Value) -> Option<Value> {
        let (inst, function) = (self.function[root], &*self.function);
        let is_quotient = inst.op == Op::UDiv;
        // A division is slow enough to pay for a power that stays.
        let power = (usize::from(is_quotient)..2).find(|&index| {
            let operand = function.operand(root, index);
            (is_quotient || function[operand].uses() == 1) && has_logarithm(function, operand, is_quotient, 0)
        })?;
        let (other, power) = (function.operand(root, 1 - power), function.operand(root, power));
        let shift = Inst::new(if is_quotient { Op::LShr } else { Op::Shl }, inst.ty);
        let amount = (self.budget > 32).then(|| self.build_logarithm(root, power))?;
        Some(self.build(root, shift.with_flags(inst.flags.without(Flags::NSW)), &[other, amount]))
    }

    fn build_logarithm(&mut self, root: Value, power: Value) -> Value {
        let (inst, mut operands) = (self.function[power], self.function.operand_list(power));
        let powers = match inst.op {
            Op::Int => return self.function.int(inst.ty, self.function.bits_of(power).trailing_zeros().into()),
            Op::Select => 1..3,
            Op::Aggregate | Op::UMin | Op::UMax => 0..operands.len(),
            _ => 0..1,
        };
        powers.for_each(|index| operands[index] = self.build_logarithm(root, operands[index]));
        let op = match inst.op {
            Op::Aggregate => return self.function.aggregate(inst.ty, &operands),
            Op::Shl => Op::Add,
            Op::LShr => Op::Sub,
            op => op,
        };
        self.build(root, Inst::new(op, inst.ty), &operands)
    }
}
