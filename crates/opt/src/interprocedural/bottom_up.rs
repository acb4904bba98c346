//! Runs the inliner, and the passes after it, on callees before their callers.
//!
//! A function waits only for the callees that it might inline, and a cycle of those is cut where a depth-first search
//! closes it, so the one huge recursive component of a real program does not become one task. Functions whose callees
//! are done form a wave, which runs in parallel. Reference counts change, and dead bodies are freed, only between
//! waves, so the result does not depend on threads.
//!
//! A function that will vanish into its only caller is optimized there, and not at every level of a chain of such
//! calls. If it stays after all, it catches up at the end.

use super::liveness::named_outside_bodies;
use crate::inline::{Callees, MAX_CALLEE_SIZE, Policy, personality_of};
use crate::pipeline::Row;
use crate::program::{Body, Program};
use lemmac_ir::{Attr, GlobalId, GlobalKind, Result, Value};

pub fn run(program: &mut Program, policy: Policy, rows: &[Row]) -> Result<()> {
    let mut counts = count_references(program);
    let mut is_finished = vec![false; counts.len()];
    let callees = Callees { policy, bodies: &program.bodies, is_finished: &is_finished, reference_counts: &counts };
    let mut put_off = Vec::new();
    for wave in form_waves(program, callees) {
        let mut bodies: Vec<_> = wave.iter().filter_map(|id| program.bodies[id.index()].take()).collect();
        bodies.iter().for_each(|body| adopt_personality(program, policy, body));
        let old_references: Vec<_> = bodies.iter().flat_map(|body| &body.references).copied().collect();
        let callees = Callees { policy, bodies: &program.bodies, is_finished: &is_finished, reference_counts: &counts };
        let is_put_off = |body: &Body| rows.len() > 1 && callees.will_absorb(program.module, body);
        put_off.extend(bodies.iter().filter(|body| is_put_off(body)).map(|body| body.function.id));
        program.run_on(&mut bodies, Some(callees), |body| if is_put_off(body) { &rows[..1] } else { rows })?;
        for body in bodies {
            body.references.iter().for_each(|&(global, count)| counts[global.index()] += count);
            let index = body.function.id.index();
            (is_finished[index], program.bodies[index]) = (true, Some(body));
        }
        release(program, &mut counts, old_references);
    }
    let rest: Vec<Row> = rows[1..].iter().map(|&row| Row { is_clean_up: false, ..row }).collect();
    program.run_on_each(put_off.into_iter(), &rest)
}

fn count_references(program: &Program) -> Vec<u32> {
    let mut counts = vec![0; program.bodies.len()];
    let in_bodies = program.bodies.iter().flatten().flat_map(|body| body.references.iter().copied());
    // Two, so that a function whose address is in a table never seems to have just one call.
    let in_constants = named_outside_bodies(program.module).into_iter().map(|global| (global, 2));
    in_bodies.chain(in_constants).for_each(|(global, count)| counts[global.index()] += count);
    counts
}

/// Takes references away, and frees the functions that lose their last.
fn release(program: &mut Program, counts: &mut [u32], mut references: Vec<(GlobalId, u32)>) {
    while let Some((id, count)) = references.pop() {
        counts[id.index()] -= count;
        let global = &program.module[id];
        if counts[id.index()] == 0 && global.has_body() && global.linkage.is_discardable() && global.comdat.is_none() {
            references.extend(program.remove(id).into_iter().flat_map(|body| body.references));
        }
    }
}

fn form_waves(program: &Program, callees: Callees) -> Vec<Vec<GlobalId>> {
    const UNSEEN: u32 = u32::MAX;
    const OPEN: u32 = u32::MAX - 1;
    let body = |id: GlobalId| program.bodies[id.index()].as_deref();
    let may_be_inlined = |callee: &&Body| {
        let (id, by_size) = (callee.function.id, callees.policy == Policy::BySize);
        callee.summary.is_inlinable
            && (program.module.attributes(id).function.has(Attr::AlwaysInline)
                || (by_size && (callee.summary.size <= MAX_CALLEE_SIZE || callees.is_single_use(program.module, id))))
    };
    // The call that closes a cycle is not inlined. Starting with the largest makes it a call of a large function.
    let mut roots: Vec<&Body> = program.bodies.iter().flatten().map(|body| &**body).collect();
    roots.sort_by_key(|root| std::cmp::Reverse(root.summary.size));
    let mut wave_of = vec![UNSEEN; program.bodies.len()];
    let mut waves: Vec<Vec<GlobalId>> = Vec::new();
    let mut stack: Vec<(&Body, usize)> = Vec::new();
    for &root in &roots {
        if wave_of[root.function.id.index()] == UNSEEN {
            stack.push((root, 0));
        }
        while let Some((caller, position)) = stack.pop() {
            wave_of[caller.function.id.index()] = OPEN;
            if let Some(&(id, _)) = caller.references.get(position) {
                stack.push((caller, position + 1));
                stack.extend(
                    body(id).filter(|_| wave_of[id.index()] == UNSEEN).filter(may_be_inlined).map(|callee| (callee, 0)),
                );
                continue;
            }
            let awaited = caller.references.iter().filter_map(|&(id, _)| body(id)).filter(may_be_inlined);
            let done = awaited.map(|callee| wave_of[callee.function.id.index()]).filter(|&wave| wave < OPEN);
            wave_of[caller.function.id.index()] = done.max().map_or(0, |wave| wave + 1);
        }
    }
    for root in roots {
        let wave = wave_of[root.function.id.index()] as usize;
        waves.resize(waves.len().max(wave + 1), Vec::new());
        waves[wave].push(root.function.id);
    }
    waves
}

/// A caller needs a personality before it can take in a callee's landing pads, and tasks cannot change the module.
fn adopt_personality(program: &mut Program, policy: Policy, caller: &Body) {
    let module = &*program.module;
    let mut callees = caller.references.iter().filter_map(|(id, _)| program.bodies[id.index()].as_deref());
    let Some(donor) = callees.find(|callee| {
        let is_considered =
            policy == Policy::BySize || module.attributes(callee.function.id).function.has(Attr::AlwaysInline);
        callee.summary.has_landing_pads && callee.summary.is_inlinable && is_considered
    }) else {
        return;
    };
    let offered = personality_of(module, donor.function.id);
    if let GlobalKind::Function { personality: personality @ Value::NONE, .. } =
        &mut program.module.globals[caller.function.id.index()].kind
    {
        *personality = offered;
    }
}
