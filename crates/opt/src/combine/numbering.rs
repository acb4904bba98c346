//! Value numbering for a walk in dominator order.
//!
//! The table holds only ids, and compares against the instructions as they are now, so an entry that was changed or
//! removed does no harm. Nothing leaves it at the end of a scope: an equal instruction that does not dominate the new
//! one is overwritten instead.

use lemmac_ir::{Dominators, Function, Op, Value};

#[derive(Default)]
pub(super) struct Numbering {
    /// Open addressing, with each entry's hash beside it. The length is a power of two.
    slots: Vec<(u32, Value)>,
    used: usize,
}

/// What distinguishes an instruction besides its operands. Flags do not.
fn shape(function: &Function, value: Value) -> (Op, u8, u32, u32) {
    let inst = &function[value];
    let extra = match inst.op {
        Op::Phi => inst.block().0,
        Op::PtrAdd | Op::Gep | Op::ExtractValue | Op::InsertValue => inst.extra(),
        Op::Call => function.call_site(value).attributes.0,
        _ => 0,
    };
    (inst.op, inst.aux, inst.ty.0, extra)
}

fn hash(function: &Function, value: Value) -> u32 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let (op, aux, ty, extra) = shape(function, value);
    let start = (op as u64 | u64::from(aux) << 8 | u64::from(ty ^ extra.rotate_left(7)) << 16).wrapping_mul(ODD);
    let mix = |hash: u64, operand: &Value| (hash.rotate_left(23) ^ u64::from(operand.0)).wrapping_mul(ODD);
    let hash = match *function.raw_operands(value) {
        [left, right] if op.is_commutative() => mix(mix(start, &left.min(right)), &left.max(right)),
        ref operands => operands.iter().fold(start, mix),
    };
    (hash >> 32) as u32
}

fn are_equal(function: &Function, known: Value, value: Value) -> bool {
    function.op(known) == function.op(value)
        && shape(function, known) == shape(function, value)
        && (function.operands(known).eq(function.operands(value))
            || function.op(value).is_commutative() && function.operands(known).rev().eq(function.operands(value)))
}

impl Numbering {
    pub(super) fn reset(&mut self, expected: usize) {
        self.slots.clear();
        self.slots.resize((2 * expected).next_power_of_two().max(16), (0, Value::NONE));
        self.used = 0;
    }

    /// An earlier instruction that equals and dominates `value`, whose operands are resolved. If there is none,
    /// `value` is recorded.
    #[inline]
    pub(super) fn find_or_add(&mut self, function: &Function, dominators: &Dominators, value: Value) -> Option<Value> {
        let (hash, mask) = (hash(function, value), self.slots.len() - 1);
        let mut index = hash as usize & mask;
        while self.slots[index].1.is_some() {
            let (known_hash, known) = self.slots[index];
            if known_hash == hash && known != value && are_equal(function, known, value) {
                if dominators.dominates(function[known].block(), function[value].block()) {
                    return Some(known);
                }
                self.slots[index].1 = value;
                return None;
            }
            if known_hash == hash && !function.is_live(known) {
                self.slots[index].1 = value;
                return None;
            }
            index = (index + 1) & mask;
        }
        self.slots[index] = (hash, value);
        self.used += 1;
        if 2 * self.used > mask {
            self.grow();
        }
        None
    }

    #[cold]
    fn grow(&mut self) {
        let mask = 2 * self.slots.len() - 1;
        let old = std::mem::replace(&mut self.slots, vec![(0, Value::NONE); mask + 1]);
        for entry in old.into_iter().filter(|entry| entry.1.is_some()) {
            let mut index = entry.0 as usize & mask;
            while self.slots[index].1.is_some() {
                index = (index + 1) & mask;
            }
            self.slots[index] = entry;
        }
    }
}
