//! Values that have exactly one bit set, or at most one, in each lane that is not poison.

use super::BitFacts;
use lemmac_ir::{Flags, Function, Op, Value};

const MAX_DEPTH: u32 = 4;

impl BitFacts {
    pub fn is_power_of_two(&mut self, function: &Function, value: Value, or_zero: bool) -> bool {
        self.power_at(function, value, or_zero, 0)
    }

    fn power_at(&mut self, function: &Function, value: Value, or_zero: bool, depth: u32) -> bool {
        let inst = &function[value];
        if inst.op == Op::Int {
            return (u32::from(!or_zero)..=1).contains(&function.bits_of(value).count_ones());
        }
        if !inst.ty.is_int() || depth == MAX_DEPTH {
            return inst.op == Op::Poison;
        }
        let operand = |index| function.operand(value, index);
        let mut holds = |index| self.power_at(function, operand(index), or_zero, depth + 1);
        // With any of these flags, the bit cannot be lost.
        let keeps_bit = or_zero || inst.flags & (Flags::NUW | Flags::NSW | Flags::EXACT) != Flags::NONE;
        // A shift by less than the width cannot lose the bit at the far end.
        let is_bit = |position: u32| {
            function.op(operand(0)) == Op::Int && function.bits_of(operand(0)).trailing_zeros() == position
        };
        let negates = |negation: Value, source: Value| {
            function.op(negation) == Op::Sub
                && function.is_zero(function.operand(negation, 0))
                && function.operand(negation, 1) == source
        };
        let by_structure = match inst.op {
            Op::Poison => true,
            Op::Shl => (keeps_bit || is_bit(0)) && holds(0),
            Op::LShr => (keeps_bit || is_bit(inst.ty.width() - 1)) && holds(0),
            Op::UDiv => inst.flags.has(Flags::EXACT) && holds(0) || or_zero && holds(0) && holds(1),
            Op::Mul => keeps_bit && holds(0) && holds(1),
            Op::Trunc => keeps_bit && holds(0),
            Op::ZExt | Op::BSwap | Op::BitReverse | Op::Abs => holds(0),
            Op::FShl | Op::FShr => operand(0) == operand(1) && holds(0),
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => holds(0) && holds(1),
            Op::Select => holds(1) && holds(2),
            Op::And => {
                or_zero && (negates(operand(0), operand(1)) || negates(operand(1), operand(0)) || holds(0) || holds(1))
            }
            Op::Aggregate => (0..function.operand_count(value)).all(holds),
            Op::Phi => function.operand_count(value) == 2 && holds(0) && holds(1),
            _ => false,
        };
        by_structure || {
            let known = self.known_bits(function, value);
            known.zero.count_ones() + 1 >= inst.ty.width() && (or_zero || known.one != 0)
        }
    }
}
