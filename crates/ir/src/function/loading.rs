//! What a reader needs to build a body quickly, from its first instruction to its last.

use super::{Function, Link};
use crate::{Block, Inst, Op, Value};

impl Function {
    /// Makes room for the pooled operands, constants and calls that this many values usually come with.
    pub fn reserve_side_tables(&mut self, values: usize) {
        self.pool.reserve(values / 2);
        self.simple_constants.reserve(values / 10);
        self.call_sites.reserve(values / 16);
    }

    pub fn has_inline_asm(&self) -> bool {
        !self.asms.is_empty()
    }

    /// [`Self::append`] for operands that have not been replaced, and a phi that has none yet.
    #[inline(always)]
    pub fn append_fresh(&mut self, block: Block, mut inst: Inst, operands: &[Value]) -> Value {
        debug_assert!(inst.op != Op::Phi || operands.is_empty());
        for &operand in operands {
            debug_assert!(self.is_live(operand));
            self[operand].uses += 1;
        }
        match (inst.op.arity(), operands) {
            (None, _) => {
                (inst.slots[0], inst.slots[1]) = (Value::new(self.pool.len()), Value::new(operands.len()));
                // Most lists are too short to repay a call of `memcpy`.
                operands.iter().for_each(|&operand| self.pool.push(operand));
            }
            (Some(_), &[first]) => inst.slots[0] = first,
            (Some(_), &[first, second]) => (inst.slots[0], inst.slots[1]) = (first, second),
            (Some(_), &[first, second, third]) => inst.slots = [first, second, third],
            (Some(arity), _) => debug_assert_eq!(arity, 0),
        }
        let (value, data) = (Value::new(self.insts.len()), &mut self.blocks[block.index()]);
        let previous = std::mem::replace(&mut data.last, value);
        match previous {
            Value::NONE => data.first = value,
            _ => self.links[previous.index()].next = value,
        }
        self.insts.push(Inst { block, ..inst });
        self.links.push(Link { previous, next: Value::NONE });
        value
    }
}
