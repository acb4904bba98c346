//! Finds the sums that an access should use as they are. Absorbing one saves nothing if it is computed anyway, and
//! keeps both of its operands alive.

use lemmac_ir::{Function, Op, Value};

/// Marks each sum of two variables that is the base of another address in its block.
pub(super) fn find_shared_sums(function: &Function, is_shared: &mut Vec<bool>) {
    is_shared.resize(function.value_count(), false);
    for sum in (0..function.value_count()).map(Value::new).filter(|&value| function.op(value) == Op::Add) {
        let (base, step) = (function.operand(sum, 0), function.operand(sum, 1));
        if function.op(step) == Op::Int
            && function.op(base) == Op::Add
            && function[base].block() == function[sum].block()
            && function.op(function.operand(base, 1)) != Op::Int
        {
            is_shared[base.index()] = true;
        }
    }
}

/// How much a load or a store moves.
#[inline]
pub(super) fn accessed_bits(function: &Function, access: Value) -> Option<u32> {
    let inst = &function[access];
    match inst.op {
        Op::Load => Some(inst.ty.total_width()),
        Op::ZExtLoad | Op::SExtLoad => Some(inst.extra_type().total_width()),
        Op::Store => Some(function.ty(function.operand(access, 0)).total_width()),
        _ => None,
    }
}

/// Whether an access should leave its address, a sum, to an instruction of its own.
#[inline]
pub(super) fn is_better_apart(function: &Function, is_shared: &[bool], access: Value, sum: Value) -> bool {
    let Some(bits) = accessed_bits(function, access) else { return false };
    let step = function.operand(sum, 1);
    let is_misscaled = || {
        function.op(step) == Op::Shl
            && function[step].block() == function[sum].block()
            && function.as_u64(function.operand(step, 1)).is_some_and(|shift| shift + 3 != u64::from(bits.ilog2()))
    };
    is_shared.get(sum.index()).is_some_and(|&is_shared| is_shared || is_misscaled())
}
