//! Takes the constant offset of an indexed access out of its loop: `base + index + 40` becomes `(base + 40) + index`.
//!
//! An access absorbs an index or an offset, but not both. Where several accesses share `base + index`, that sum is the
//! better thing to compute. The new base needs a register, so only short loops without calls get any.

use super::addresses::accessed_bits;
use lemmac_ir::{Dominators, Function, Inst, LoopId, Loops, Op, Type, Value};
use smallvec::SmallVec;

const MAX_LOOP_SIZE: u32 = 150;
const MAX_BASES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
struct Address {
    whole: Value,
    base: Value,
    index: Value,
}

#[derive(Clone, Default)]
struct Body {
    size: u32,
    /// Each with whether it would gain.
    addresses: SmallVec<[(Address, bool); 8]>,
}

pub(super) fn hoist_offsets(function: &mut Function, dominators: &Dominators, loops: &Loops, frequencies: &[f32]) {
    let mut bodies = vec![Body::default(); loops.all().len()];
    for &block in dominators.reverse_postorder().iter().filter(|&&block| loops.innermost(block).is_some()) {
        let id = loops.innermost(block);
        if loops[id].parent.is_some() {
            bodies[loops[id].parent.index()].size = MAX_LOOP_SIZE;
        }
        let is_frequent = 4.0 * frequencies[block.index()] >= frequencies[loops[id].header.index()];
        let body = &mut bodies[id.index()];
        for value in function.instructions(block) {
            if body.size >= MAX_LOOP_SIZE {
                break;
            }
            body.size += if function.op(value).is_call() && is_frequent { MAX_LOOP_SIZE } else { 1 };
            if let Some((address, gains)) = address_of(function, loops, id, value)
                && body.addresses.iter().all(|known| known.0 != address)
            {
                body.addresses.push((address, gains && is_frequent));
            }
        }
    }
    for (id, body) in bodies.iter().enumerate().filter(|(_, body)| body.size < MAX_LOOP_SIZE) {
        let anchor = function.last(dominators.parent(loops[LoopId::new(id)].header));
        let is_alone = |own: Address| {
            body.addresses.iter().all(|(other, _)| *other == own || (other.base, other.index) != (own.base, own.index))
        };
        let chosen = body.addresses.iter().filter(|&&(address, gains)| gains && is_alone(address));
        for (Address { whole, base, index }, _) in chosen.take(MAX_BASES) {
            if matches!(function.op(anchor), Op::Br | Op::CondBr) {
                let sum = Inst::new(Op::Add, Type::I64);
                let moved = function.insert_before(anchor, sum, &[*base, function.operand(*whole, 1)]);
                function.rewrite(*whole, sum, &[moved, *index]);
            }
        }
    }
}

/// The address of an access, if it has a base from outside the loop, an index from inside and an offset.
fn address_of(function: &Function, loops: &Loops, id: LoopId, access: Value) -> Option<(Address, bool)> {
    let bits = accessed_bits(function, access)?;
    let whole = function.operand(access, (function.op(access) == Op::Store).into());
    let has_offset = function.op(whole) == Op::Add && function.op(function.operand(whole, 1)) == Op::Int;
    let sum = Some(whole).filter(|_| has_offset).map(|whole| function.operand(whole, 0))?;
    let is_inside = |value: Value| loops.contains(id, function[value].block());
    if function.op(sum) != Op::Add || loops.innermost(function[whole].block()) != id {
        return None;
    }
    let side = (0..2).find(|&side| !is_inside(function.operand(sum, side)))?;
    let (base, index) = (function.operand(sum, side), function.operand(sum, 1 - side));
    let scale = if function.op(index) == Op::Shl { function.as_u64(function.operand(index, 1)) } else { Some(0) };
    let is_absorbed = scale.is_some_and(|scale| scale.wrapping_add(3) == u64::from(bits.ilog2()));
    let gains = is_absorbed && is_inside(index) && function[sum].uses() == 1 && !function.is_constant(base);
    Some((Address { whole, base, index }, gains))
}
