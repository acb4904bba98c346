//! Calls of `llvm.amdgcn.*` functions.

use super::{EffectKind, Selector, operand};
use crate::rows;
use lemmac_codegen::machine::VReg;
use lemmac_ir::{Function, Module, Op, Result, Type, Value};

/// The callee's name after `llvm.amdgcn.`.
fn name_of<'a>(module: &'a Module, function: &Function, call: Value) -> Option<&'a str> {
    let callee = Some(function.operand(call, 0)).filter(|&callee| function.op(callee) == Op::Global)?;
    str::from_utf8(&module[function.global_of(callee).0].name).ok()?.strip_prefix("llvm.amdgcn.")
}

pub(super) fn kind(module: &Module, function: &Function, call: Value) -> EffectKind {
    match name_of(module, function, call) {
        Some("readfirstlane" | "readfirstlane.i32") => EffectKind::AlwaysScalar,
        _ => EffectKind::Divergent,
    }
}

pub(super) fn select(selector: &mut Selector, call: Value) -> Result<()> {
    let (module, function) = (selector.analyses.module, &*selector.function);
    match (name_of(module, function, call), function.operand_count(call), function.ty(call)) {
        (Some("s.barrier"), 1, Type::VOID) => _ = selector.emit(rows::BARRIER, VReg::NONE, &[], [0; 3]),
        (Some("readfirstlane" | "readfirstlane.i32"), 2, Type::I32) => {
            let (source, result) = (operand(selector, call, 1)?, selector.result(call));
            selector.emit(rows::READ_FIRST_LANE, result, &[source], [0; 3]);
        }
        (Some(name), ..) => return Err(selector.refuse(format_args!("the intrinsic 'llvm.amdgcn.{name}'"))),
        (None, ..) => return Err(selector.refuse("a call that is not inlined, on AMDGPU,")),
    }
    Ok(())
}
