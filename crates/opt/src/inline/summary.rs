//! What the inliner needs to know of a callee without looking at its body again.

use crate::queries::{all_values, size_of, static_size};
use lemmac_ir::{Attr, AttrSet, Block, Function, GlobalId, Module, Op, TailKind};

/// Calls of these mean something else in another function's frame.
const FRAME_INTRINSICS: [&[u8]; 3] =
    [b"llvm.localescape", b"llvm.icall.branch.funnel", b"llvm.experimental.deoptimize"];

/// A feature, one that brings it along, and the way to turn it off. rustc names it only on its vector wrappers.
const IMPLIED: [(&[u8], &[u8], &[u8]); 2] = [(b"+neon", b"+v8a", b"-neon"), (b"+fp-armv8", b"+v8a", b"-fp-armv8")];

#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub size: u32,
    pub stack_bytes: u64,
    /// Exact once the blocks are numbered in reverse postorder.
    pub loops: u32,
    pub makes_calls: bool,
    pub is_recursive: bool,
    pub has_landing_pads: bool,
    /// Whether a copy of the body can stand for a call at all.
    pub is_inlinable: bool,
}

impl Summary {
    pub fn of(module: &Module, function: &Function) -> Self {
        let attributes = &module.attributes(function.id).function;
        let is_refused =
            [Attr::NoInline, Attr::OptNone, Attr::Naked, Attr::ReturnsTwice].iter().any(|&attr| attributes.has(attr));
        let is_inlinable = !is_refused && !module[function.id].linkage.is_interposable();
        let is_header = |&block: &Block| function.predecessors(block).iter().any(|edge| edge.block >= block);
        let loops = function.blocks().filter(is_header).count() as u32;
        let mut summary = Self { is_inlinable, loops, ..Self::default() };
        for value in all_values(function) {
            let inst = &function[value];
            if inst.block().is_none() {
                summary.is_inlinable &= inst.op != Op::BlockAddress || inst.uses() == 0;
                continue;
            }
            summary.size += size_of(function, value);
            summary.makes_calls |= inst.op.is_call();
            match inst.op {
                Op::IndirectBr | Op::VaStart => summary.is_inlinable = false,
                Op::LandingPad | Op::Resume => summary.has_landing_pads = true,
                Op::Alloca => match static_size(module, function, value) {
                    Some(bytes) => summary.stack_bytes = summary.stack_bytes.saturating_add(bytes),
                    None => summary.is_inlinable = false,
                },
                Op::Call | Op::Invoke if summary.is_inlinable => {
                    let is_bound =
                        |callee: GlobalId| FRAME_INTRINSICS.iter().any(|name| module[callee].name.starts_with(name));
                    let is_special = |set: &AttrSet| set.has(Attr::ReturnsTwice) || set.has(Attr::NoDuplicate);
                    summary.is_recursive |= module.direct_callee(function, value) == Some(function.id);
                    summary.is_inlinable = function.call_site(value).tail != TailKind::MustTail
                        && !module.call_attributes(function, value).iter().any(|list| is_special(&list.function))
                        && !module.direct_callee(function, value).is_some_and(is_bound);
                }
                _ => {}
            }
        }
        summary
    }
}

/// Whether the callee's code means the same, and can be compiled, under the caller's attributes.
pub fn are_compatible(caller: &AttrSet, callee: &AttrSet) -> bool {
    let features = |set| AttrSet::string(set, "target-features").unwrap_or_default();
    let (offered, needed) = (features(caller), features(callee));
    let split = |list| <[u8]>::split(list, |&byte| byte == b',');
    let is_listed = |feature: &[u8]| split(offered).any(|other| other == feature);
    let is_implied = |feature: &[u8]| {
        IMPLIED.iter().any(|&(implied, by, unless)| implied == feature && is_listed(by) && !is_listed(unless))
    };
    let is_offered = |feature: &[u8]| !feature.starts_with(b"+") || is_listed(feature) || is_implied(feature);
    let processor = |set| AttrSet::string(set, "target-cpu");
    (offered == needed || split(needed).all(is_offered))
        && (processor(callee).is_none() || processor(callee) == processor(caller))
        && [Attr::StrictFp, Attr::NullPointerIsValid].iter().all(|&attr| caller.has(attr) == callee.has(attr))
}
