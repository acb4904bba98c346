//! Values whose set bits are one run, perhaps empty, that starts at the lowest bit or at the highest.

use crate::combine::Walk;
use lemmac_ir::{Function, Op, Value, low_mask};

const MAX_DEPTH: u32 = 4;

/// Whether `neighbour` is `value - 1`, or else `-value`.
fn is_neighbour(function: &Function, neighbour: Value, value: Value, is_predecessor: bool) -> bool {
    let (op, position, constant) = if is_predecessor { (Op::Add, 0, -1) } else { (Op::Sub, 1, 0) };
    function.op(neighbour) == op
        && function.operand(neighbour, position) == value
        && function.as_i64(function.operand(neighbour, 1 - position)) == Some(constant)
}

impl Walk<'_> {
    /// It holds in each lane that is not poison.
    pub(in crate::combine) fn is_mask(&mut self, value: Value, is_low: bool) -> bool {
        self.is_mask_at(value, is_low, 0)
    }

    fn is_mask_at(&mut self, value: Value, is_low: bool, depth: u32) -> bool {
        let (inst, operands) = (self.function[value], self.function.operand_list(value));
        if !inst.ty.is_int() || depth == MAX_DEPTH {
            return false;
        }
        if let Some(bits) = self.function.as_u64(value) {
            let low = if is_low { bits } else { !bits & low_mask(inst.ty.width()) };
            return low & low.wrapping_add(1) == 0;
        }
        let function = &*self.function;
        let is = |index: usize, number| function.as_i64(operands[index]) == Some(number);
        let joins_neighbour = |is_predecessor| {
            (0..2).any(|side| is_neighbour(function, operands[side], operands[1 - side], is_predecessor))
        };
        let undoes = |shift| {
            function.op(operands[0]) == shift
                && function.as_i64(function.operand(operands[0], 0)) == Some(-1)
                && function.operand(operands[0], 1) == operands[1]
        };
        let (masks, is_low) = match inst.op {
            Op::Xor if is(1, -1) => (&operands[..1], !is_low),
            Op::Xor => return joins_neighbour(is_low),
            Op::Or if !is_low && joins_neighbour(false) => return true,
            Op::Add if is_low && is(1, -1) => return self.state.facts.is_power_of_two(function, operands[0], true),
            Op::Sub if !is_low && is(0, 0) => return self.state.facts.is_power_of_two(function, operands[1], true),
            Op::And | Op::Or | Op::UMin | Op::UMax | Op::SMin | Op::SMax | Op::Aggregate => (&operands[..], is_low),
            Op::Select => (&operands[1..], is_low),
            Op::SExt | Op::Trunc | Op::AShr => (&operands[..1], is_low),
            Op::LShr if is_low && undoes(Op::Shl) => return true,
            Op::Shl if !is_low && undoes(Op::LShr) => return true,
            Op::ZExt | Op::LShr if is_low => (&operands[..1], true),
            Op::Shl if !is_low => (&operands[..1], false),
            Op::BitReverse => (&operands[..], !is_low),
            _ => return inst.ty.width() == 1,
        };
        masks.iter().all(|&mask| self.is_mask_at(mask, is_low, depth + 1))
    }
}
