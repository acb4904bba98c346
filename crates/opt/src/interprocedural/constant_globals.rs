//! Makes a constant of each local variable of the module whose address is only ever read through.

use super::liveness::named_outside_bodies;
use crate::program::{Program, global_named_by};
use crate::queries::{all_values, base_of};
use lemmac_ir::{Function, GlobalId, GlobalKind, Op};
use rayon::prelude::*;

pub fn mark(program: &mut Program) {
    let module = &*program.module;
    let is_candidate = |id: GlobalId| {
        let is_plain =
            matches!(module[id].kind, GlobalKind::Variable { constant: false, externally_initialized: false, .. });
        is_plain && module[id].linkage.is_local() && module[id].section.is_none() && module[id].thread_local.is_none()
    };
    let mut is_constant: Vec<bool> = module.global_ids().map(is_candidate).collect();
    let users = program
        .bodies
        .par_iter()
        .flatten()
        .filter(|body| body.references.iter().any(|entry| is_constant[entry.0.index()]));
    let exposed: Vec<GlobalId> = users.flat_map_iter(|body| exposed_by(&body.function)).collect();

    exposed.into_iter().chain(named_outside_bodies(module)).for_each(|id| is_constant[id.index()] = false);
    for (global, is_constant) in program.module.globals.iter_mut().zip(is_constant) {
        if let GlobalKind::Variable { constant, .. } = &mut global.kind {
            *constant |= is_constant;
        }
    }
}

/// The globals whose address a function does anything with but read through and compare.
fn exposed_by(function: &Function) -> impl Iterator<Item = GlobalId> {
    all_values(function).flat_map(move |user| {
        let inst = &function[user];
        let is_harmless = move |index: usize| match inst.op {
            Op::Load => !inst.access().is_volatile(),
            Op::MemCpy | Op::MemMove => index == 1 && inst.access().is_plain(),
            // Its own users are judged instead, unless they are too far away to see the global.
            Op::PtrAdd => function.op(base_of(function, user)) != Op::PtrAdd,
            op => op == Op::ICmp,
        };
        let globals = function.operands(user).map(|operand| global_named_by(function, base_of(function, operand)));
        globals.enumerate().filter_map(move |(index, global)| global.filter(|_| !is_harmless(index)))
    })
}
