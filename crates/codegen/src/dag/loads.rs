//! Moves an extension into the load that feeds it. The load stays where it is, so memory's order does not change.

use lemmac_ir::{Function, Inst, Op, Ordering, Type, Value};
use lemmac_opt::facts::BitFacts;

/// Returns what stands for `extension` if it could. The load's other users get a truncation, which costs nothing.
pub(super) fn extend_in_load(function: &mut Function, facts: &mut BitFacts, extension: Value) -> Option<Value> {
    let Inst { op, ty, .. } = function[extension];
    if !matches!(op, Op::ZExt | Op::SExt) || ty.is_vector() {
        return None;
    }
    let load = function.operand(extension, 0);
    let narrow = function[load];
    if narrow.op != Op::Load || narrow.access().ordering() != Ordering::NotAtomic {
        return None;
    }
    let (extending, wide_type) = match op {
        Op::ZExt if narrow.ty == Type::I32 => return None,
        Op::ZExt => (Op::ZExtLoad, Type::I32),
        _ => (Op::SExtLoad, if ty.width() > 32 { Type::I64 } else { Type::I32 }),
    };
    let inst = Inst::new(extending, wide_type).with_access(narrow.access()).with_align(narrow.align());
    let wide = function.insert_before(load, inst.with_extra(narrow.ty.0), &[function.operand(load, 0)]);
    function.rewrite(load, Inst::new(Op::Trunc, narrow.ty), &[wide]);
    facts.forget(load);
    Some(function.before(extension).resize(op, wide, ty))
}
