//! Chooses which of a function's calls to inline. Callees are finished first, so their sizes are final and the calls
//! inside them have been judged; a copied call is judged again only if it gained a constant.

mod estimate;
mod splice;
mod summary;
mod unwinding;

pub use summary::Summary;

use crate::graph::Graph;
use crate::program::Body;
use crate::queries::{all_values, size_of};
use estimate::Estimator;
use lemmac_ir::{Attr, AttrSet, Function, GlobalId, GlobalKind, Module, Op, TailKind, Value};
use splice::Splicer;

// The growth that one call may cause is the sum of those that apply, in units of `size_of`.
const PLAIN_GROWTH: u32 = 8;
/// For a call in a loop. It is halved if the callee has a loop of its own to spread the call's cost over.
const LOOP_BONUS: u32 = 45;
/// Taken off for each of the callee's loops after the first, since rotation will copy part of it.
const LOOP_PENALTY: u32 = 20;
/// For `inlinehint`, or for a callee that makes no calls and so leaves all of its caller's registers free.
const HINT_OR_LEAF_BONUS: u32 = 30;
/// This is divided among a callee's calls, so that one with hundreds of them does not swell the program.
const SHARED_BONUS: u32 = 200;
const MIN_SHARERS: u32 = 5;
/// Larger callees are inlined only at their one call, or by order.
pub const MAX_CALLEE_SIZE: u32 = 400;
/// A caller absorbs no callee this many times its size, or a chain of single calls would take quadratic time.
const MAX_ABSORBED_RATIO: u32 = 64;
/// A caller takes in this many instructions by choice, and this many by order.
const CHOSEN_BUDGET: u32 = 40_000;
const ORDERED_BUDGET: u32 = 2_000_000;
/// A larger frame would be paid on every path and at every level of a recursion.
const MAX_STACK_BYTES: u64 = 2048;
const MAX_NESTING: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Policy {
    AlwaysInlineOnly,
    BySize,
}

/// The rest of the program, as one task sees it. All are by global.
#[derive(Clone, Copy)]
pub struct Callees<'a> {
    pub policy: Policy,
    pub bodies: &'a [Option<Box<Body>>],
    pub is_finished: &'a [bool],
    pub reference_counts: &'a [u32],
}

impl Callees<'_> {
    /// Whether inlining its one call makes it dead.
    pub fn is_single_use(&self, module: &Module, function: GlobalId) -> bool {
        module[function].linkage.is_local() && self.reference_counts[function.index()] == 1
    }

    /// Whether its only caller will very likely inline it, whatever its size.
    pub fn will_absorb(&self, module: &Module, callee: &Body) -> bool {
        self.policy == Policy::BySize
            && callee.summary.is_inlinable
            && callee.summary.stack_bytes <= MAX_STACK_BYTES
            && self.is_single_use(module, callee.function.id)
    }

    fn inlinable(&self, module: &Module, caller: &Function, call: Value) -> Option<&Body> {
        let id = module.direct_callee(caller, call)?;
        self.bodies[id.index()].as_deref().filter(|body| self.is_finished[id.index()] && body.summary.is_inlinable)
    }
}

#[derive(Clone, Copy)]
struct Candidate {
    call: Value,
    is_in_loop: bool,
    /// The caller's, before anything was inlined.
    own_size: u32,
    /// How many inlined bodies it was copied through.
    nesting: u32,
}

#[derive(Default)]
pub struct Inliner {
    candidates: Vec<Candidate>,
    estimator: Estimator,
    splicer: Splicer,
}

impl Inliner {
    pub fn run(&mut self, callees: Callees, module: &Module, caller: &mut Function, graph: &mut Graph) -> bool {
        let is_candidate =
            |caller: &Function, value| caller.op(value).is_call() && callees.inlinable(module, caller, value).is_some();
        if !all_values(caller).any(|value| is_candidate(caller, value)) {
            return false;
        }
        let own_size = caller.value_count() as u32;
        let (dominators, loops) = graph.loops(caller);
        for &block in dominators.reverse_postorder() {
            let calls = caller.instructions(block).filter(|&value| is_candidate(caller, value));
            self.candidates.extend(calls.map(|call| Candidate {
                call,
                is_in_loop: loops.depth(block) > 0,
                own_size,
                nesting: 0,
            }));
        }
        let (mut growth, mut changed) = (0, false);
        // From the back, so that splitting a block at each of its calls moves an instruction only once.
        while let Some(candidate) = self.candidates.pop() {
            let Some(callee) = callees.inlinable(module, caller, candidate.call) else { continue };
            // A function that calls itself is inlined one level deep.
            let is_wanted = if callee.summary.is_recursive && candidate.nesting > 0 {
                false
            } else if module.call_has(caller, candidate.call, Attr::AlwaysInline) {
                lemmac_ir::Budget::Inlining.allows(growth < ORDERED_BUDGET)
            } else {
                lemmac_ir::Budget::Inlining.allows(growth < CHOSEN_BUDGET)
                    && self.is_worthwhile(callees, module, caller, candidate, callee)
            };
            if !is_wanted || !is_possible(module, caller, candidate.call, callee) {
                continue;
            }
            caller.debug_records.clear();
            self.splicer.splice(module, caller, candidate.call, &callee.function);
            growth += self.splicer.copied_instructions;
            changed = true;
            if candidate.nesting < MAX_NESTING {
                let nested = |&call| Candidate { call, nesting: candidate.nesting + 1, ..candidate };
                self.candidates.extend(self.splicer.promising_calls.iter().map(nested));
            }
        }
        if changed {
            graph.invalidate();
            graph.dominators(caller);
        }
        changed
    }

    fn is_worthwhile(
        &mut self,
        callees: Callees,
        module: &Module,
        caller: &Function,
        candidate: Candidate,
        callee: &Body,
    ) -> bool {
        let (call, own) = (candidate.call, &module.attributes(caller.id).function);
        if callees.policy == Policy::AlwaysInlineOnly
            || own.has(Attr::OptNone)
            || callee.summary.stack_bytes > MAX_STACK_BYTES
        {
            return false;
        }
        // The one call in a template is as many as the template has.
        let is_template = own.has(Attr::AlwaysInline) && callees.reference_counts[caller.id.index()] > 1;
        if candidate.nesting == 0 && !is_template && callees.is_single_use(module, callee.function.id) {
            return callee.summary.size <= MAX_CALLEE_SIZE.max(candidate.own_size.saturating_mul(MAX_ABSORBED_RATIO));
        }
        let is_cold = module.call_has(caller, call, Attr::Cold)
            || module.is_kept_small(caller.id)
            || caller.op(caller.last(caller[call].block())) == Op::Unreachable;
        let bonuses = [
            (true, PLAIN_GROWTH + SHARED_BONUS / callees.reference_counts[callee.function.id.index()].max(MIN_SHARERS)),
            (module.call_has(caller, call, Attr::InlineHint) || !callee.summary.makes_calls, HINT_OR_LEAF_BONUS),
            (candidate.is_in_loop, if callee.summary.loops > 0 { LOOP_BONUS / 2 } else { LOOP_BONUS }),
        ];
        let growth: u32 = bonuses.iter().filter(|bonus| bonus.0 && !is_cold).map(|bonus| bonus.1).sum();
        let growth = growth.saturating_sub(callee.summary.loops.saturating_sub(1).saturating_mul(LOOP_PENALTY));
        let (size, limit) = (callee.summary.size, growth + size_of(caller, call));
        size <= limit || (size <= MAX_CALLEE_SIZE && self.estimator.fits(caller, call, &callee.function, limit))
    }
}

fn is_possible(module: &Module, caller: &Function, call: Value, callee: &Body) -> bool {
    let (site, id) = (caller.call_site(call), callee.function.id);
    let (own, other) = (module.attributes(caller.id), module.attributes(id));

    site.tail != TailKind::MustTail
        && !module[site.attributes].function.has(Attr::NoInline)
        && (!callee.summary.has_landing_pads || personality_of(module, caller.id) == personality_of(module, id))
        && summary::are_compatible(&own.function, &other.function)
        && (protection(&own.function) >= protection(&other.function)
            || module.call_has(caller, call, Attr::AlwaysInline))
}

/// A callee's buffers must not move to a frame that is guarded less.
fn protection(attributes: &AttrSet) -> Option<usize> {
    [Attr::StackProtect, Attr::StackProtectStrong, Attr::StackProtectRequired]
        .iter()
        .rposition(|&attr| attributes.has(attr))
}

pub fn personality_of(module: &Module, function: GlobalId) -> Value {
    match module[function].kind {
        GlobalKind::Function { personality, .. } => personality,
        _ => Value::NONE,
    }
}
