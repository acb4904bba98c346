//! Computes an address from that of an earlier access in its block, if the two are a constant apart. The constant
//! then goes into the instruction, and neighbouring accesses can be merged.
//!
//! An index is read as an exact sum of opaque terms, through operations that cannot overflow. The earlier address is
//! not poison, since it has been accessed.

use super::spaces::address_position;
use lemmac_ir::{Flags, Function, Inst, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many operations of one address are looked through.
const BUDGET: usize = 24;

/// The base pointer, then each term with its factor, sorted.
type Terms = SmallVec<[(Value, i64); 6]>;

fn decompose(function: &Function, mut address: Value) -> (Terms, i64) {
    let (mut terms, mut pending, mut constant, mut budget) = (Terms::new(), Terms::new(), 0i64, BUDGET);
    while function.op(address) == Op::PtrAdd && pending.len() < BUDGET {
        pending.push((function.operand(address, 1), function[address].extra().into()));
        address = function.operand(address, 0);
    }
    while let Some((value, factor)) = pending.pop() {
        let inst = &function[value];
        let is_exact = budget > 0
            && (inst.flags.has(Flags::NSW) || inst.flags.has(Flags::DISJOINT) || inst.flags.has(Flags::NNEG));
        let amount = || function.as_i64(function.operand(value, 1));
        budget = budget.saturating_sub(1);
        match inst.op {
            Op::Int if let Some(number) = function.as_i64(value) => {
                constant = constant.wrapping_add(number.wrapping_mul(factor))
            }
            Op::SExt => pending.push((function.operand(value, 0), factor)),
            Op::ZExt if is_exact => pending.push((function.operand(value, 0), factor)),
            Op::Add | Op::Or if is_exact => pending.extend(function.operands(value).map(|operand| (operand, factor))),
            Op::Mul if is_exact && let Some(times) = amount() => {
                pending.push((function.operand(value, 0), factor.wrapping_mul(times)))
            }
            Op::Shl if is_exact && let Some(bits @ 0..63) = amount() => {
                pending.push((function.operand(value, 0), factor << bits))
            }
            _ => terms.push((value, factor)),
        }
    }
    terms.sort_unstable();
    terms.insert(0, (address, 1));
    (terms, constant)
}

pub(super) fn share_addresses(function: &mut Function, types: &lemmac_ir::Types) {
    for block in function.blocks().collect::<Vec<_>>() {
        let mut earlier = FxHashMap::default();
        for access in function.instructions(block).collect::<Vec<_>>() {
            let Some(position) = address_position(function.op(access)) else { continue };
            let address = function.operand(access, position);
            let (terms, constant) = decompose(function, address);
            if terms.len() == 1 {
                continue;
            }
            let (anchor, anchor_constant) = *earlier.entry(terms).or_insert((address, constant));
            if anchor != address {
                let ty = function.ty(address);
                let distance = function.signed_int(types.index_type(ty), constant.wrapping_sub(anchor_constant));
                let near = function.insert_before(access, Inst::new(Op::PtrAdd, ty).with_extra(1), &[anchor, distance]);
                function.set_operand(access, position, near);
            }
        }
    }
}
