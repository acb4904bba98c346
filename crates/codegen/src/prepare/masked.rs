//! Masked loads, stores, gathers and scatters, as a branch around the access of each lane.

use super::build::{Build, Place, split_before};
use lemmac_ir::{Access, Function, Op, Type, Value};

/// Lowers a call of `llvm.masked.KIND`, unless its kind or its types are unknown.
pub(super) fn lower(function: &mut Function, call: Value, kind: &str) -> Option<()> {
    let is_load = matches!(kind, "load" | "gather" | "expandload");
    // Before LLVM 22 an alignment comes before the mask.
    let (mut vector, mut address, mask) = match function.operand_list(call)[1..] {
        [address, .., mask, kept] if is_load => (kept, address, mask),
        [stored, address, .., mask] if matches!(kind, "store" | "scatter" | "compressstore") => (stored, address, mask),
        _ => return None,
    };
    let (ty, loc) = (function.ty(vector), function[call].loc);
    let (is_scattered, is_packed) =
        (matches!(kind, "gather" | "scatter"), matches!(kind, "expandload" | "compressstore"));
    let fits = ty.is_vector()
        && ty.width().is_multiple_of(8)
        && function.ty(mask) == ty.with_element(Type::I1)
        && function.ty(address) == if is_scattered { ty.with_element(Type::I64) } else { Type::I64 }
        && function.ty(call) == if is_load { ty } else { Type::VOID };
    fits.then_some(())?;
    let size = ty.width() / 8;
    let (mut block, tail) = split_before(function, call);
    for lane in 0..ty.lanes() {
        let (enabled, next) = (function.add_block(), function.add_block());
        let mut builder = function.at_end(block, loc);
        let is_enabled = builder.extract_lane(mask, lane);
        builder.branch(is_enabled, enabled, next);
        let mut builder = function.at_end(enabled, loc);
        let lane_address = if is_scattered { builder.extract_lane(address, lane) } else { address };
        let offset = if is_scattered || is_packed { 0 } else { lane * size };
        let place = Place::new(lane_address, 1, Access::PLAIN).plus(offset.into());
        let mut updated = vector;
        if is_load {
            let loaded = builder.load_from(ty.scalar(), place);
            updated = builder.insert_lane(vector, loaded, lane);
        } else {
            let stored = builder.extract_lane(vector, lane);
            builder.store_to(stored, place);
        }
        let advances = is_packed && lane + 1 < ty.lanes();
        let advanced = advances.then(|| builder.binary_with(Op::Add, address, size.into()));
        builder.jump(next);
        if is_load {
            vector = function.add_phi(next, ty, &[vector, updated]);
        }
        if let Some(advanced) = advanced {
            address = function.add_phi(next, Type::I64, &[address, advanced]);
        }
        block = next;
    }
    function.at_end(block, loc).jump(tail);
    if is_load {
        function.replace(call, vector);
    } else {
        function.remove(call);
    }
    Some(())
}
