//! Where every call of a local function passes the same constant, gives that to its body.

use super::liveness::named_outside_bodies;
use crate::program::{Body, Program};
use crate::queries::all_values;
use lemmac_ir::{Attr, Function, GlobalId, Module, Op, Type, Value};
use rayon::prelude::*;

/// A constant in terms that no function owns.
#[derive(Clone, Copy, PartialEq)]
enum Passed {
    Nothing,
    Number(u64),
    Null,
    Address(GlobalId, i64),
    Various,
}

fn passed(function: &Function, argument: Value) -> Passed {
    let ty = function.ty(argument);
    match function.op(argument) {
        Op::Int if ty.is_scalar_int() && ty.width() <= 64 => {
            function.as_u64(argument).map_or(Passed::Various, Passed::Number)
        }
        Op::Zero if ty == Type::PTR => Passed::Null,
        Op::Global if ty == Type::PTR => {
            Passed::Address(function.global_of(argument).0, function.global_of(argument).1)
        }
        _ => Passed::Various,
    }
}

/// For each direct call of a candidate, the callee and the call.
fn calls_in<'a>(
    module: &'a Module,
    body: &'a Body,
    unseen: &'a [u32],
) -> impl Iterator<Item = (GlobalId, &'a Function, Value)> {
    let function = &body.function;
    let calls = all_values(function).filter(|&value| function.op(value).is_call());
    let callees = calls.filter_map(move |call| Some((module.direct_callee(function, call)?, function, call)));
    callees.filter(|call| unseen[call.0.index()] > 0)
}

pub fn propagate(program: &mut Program) {
    let module = &*program.module;
    // By global: the references that are not yet known to be calls. Only candidates have any.
    let mut unseen = vec![0; module.globals.len()];
    for &(id, count) in program.bodies.iter().flatten().flat_map(|body| &body.references) {
        let is_fixed = || [Attr::OptNone, Attr::Naked].iter().any(|&attr| module.attributes(id).function.has(attr));
        if module[id].has_body() && module[id].linkage.is_local() && !is_fixed() {
            unseen[id.index()] += count;
        }
    }
    named_outside_bodies(module).into_iter().for_each(|id| unseen[id.index()] = 0);
    let calls: Vec<_> =
        program.bodies.par_iter().flatten().flat_map_iter(|body| calls_in(module, body, &unseen)).collect();
    let (mut known, mut counts) = (vec![Vec::new(); module.globals.len()], vec![0; module.globals.len()]);
    for (callee, caller, call) in calls {
        counts[callee.index()] += 1;
        known[callee.index()].resize(module.signature(callee).parameters.len(), Passed::Nothing);
        for (known, argument) in known[callee.index()].iter_mut().zip(caller.operands(call).skip(1)) {
            let this = passed(caller, argument);
            *known = if [Passed::Nothing, this].contains(known) { this } else { Passed::Various };
        }
    }
    for (index, body) in program.bodies.iter_mut().enumerate().filter(|(index, _)| counts[*index] == unseen[*index]) {
        let Some(body) = body else { continue };
        if substitute(module, &mut body.function, &known[index]) {
            body.refresh(module);
        }
    }
}

/// Returns whether the function changed. Its arguments stay, so that no call has to.
fn substitute(module: &Module, function: &mut Function, known: &[Passed]) -> bool {
    let mut changed = false;
    for (position, &passed) in known.iter().enumerate() {
        let (argument, attributes) = (function.arguments[position], module.attributes(function.id).parameter(position));
        let ty = function.ty(argument);
        // The callee sees a copy of what a `byval` pointer names.
        if function[argument].uses() == 0 || attributes.has(Attr::ByVal) {
            continue;
        }
        let constant = match passed {
            Passed::Number(number) => function.int(ty, number),
            Passed::Null => function.zero(ty),
            Passed::Address(id, offset) if module[id].thread_local.is_none() => function.global(ty, id, offset),
            _ => continue,
        };
        let unused = function.add_argument(ty);
        function.arguments.swap_remove(position);
        function[unused] = function[unused].with_extra(position as u32);
        function.tie_to_constant(argument, constant);
        function.replace(argument, constant);
        changed = true;
    }
    changed
}
