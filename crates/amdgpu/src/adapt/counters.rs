//! Computes a phi from another of its block, if the two are the same constant apart on every edge.
//!
//! Rotating a loop that tests its counter's next value leaves both as phis, each with registers and addresses of its own.

use lemmac_ir::{Flags, Function, Inst, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A value as the sum of another, or of `NONE`, and a small number that is not negative.
fn as_sum(function: &Function, value: Value) -> (Value, i64) {
    let small = |value| function.as_i64(value).filter(|number| (0..1 << 16).contains(number));
    match function.op(value) {
        Op::Int if let Some(number) = small(value) => (Value::NONE, number),
        Op::Add if let Some(number) = small(function.operand(value, 1)) => (function.operand(value, 0), number),
        _ => (value, 0),
    }
}

pub(super) fn merge(function: &mut Function) {
    for block in function.blocks().collect::<Vec<_>>() {
        let describe = |phi: Value| {
            let mut sums: SmallVec<[_; 2]> = function.operands(phi).map(|input| as_sum(function, input)).collect();
            let start = sums.first().map_or(0, |first| first.1);
            sums.iter_mut().for_each(|sum| sum.1 -= start);
            (start, phi, sums)
        };
        let mut phis: Vec<_> =
            function.phis(block).filter(|&phi| function.ty(phi).is_scalar_int()).map(describe).collect();
        // The lowest stays, since its sums overflow only if the others' do.
        phis.sort_unstable_by_key(|entry| (entry.0, entry.1));
        let mut lowest = FxHashMap::default();
        for (start, phi, sums) in phis {
            let ty = function.ty(phi);
            let (kept, kept_start) = *lowest.entry((ty, sums)).or_insert((phi, start));
            if kept_start == start {
                continue;
            }
            let may_wrap = |input: Value| function.op(input) == Op::Add && !function[input].flags.has(Flags::NSW);
            let flags = if function.operands(phi).any(may_wrap) { Flags::NONE } else { Flags::NSW };
            for input in function.operand_list(kept) {
                if function.op(input) == Op::Add {
                    function[input].flags = if function[input].flags.has(Flags::NSW) { flags } else { Flags::NONE };
                }
            }
            let (place, distance) =
                (function.first_insertion_point(block), function.signed_int(ty, start - kept_start));
            let sum = function.insert_before(place, Inst::new(Op::Add, ty), &[kept, distance]);
            function[sum].flags = flags;
            function.replace(phi, sum);
        }
    }
}
