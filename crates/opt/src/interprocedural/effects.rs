//! Infers what memory each function may read and write, and whether it may unwind, and says so in its attributes.
//!
//! Every function starts with what its own instructions do. What a callee does then flows to its callers until nothing
//! changes, which takes a few steps for each call since the facts are a few bits.

use crate::program::Program;
use crate::queries::{all_values, base_of};
use lemmac_ir::{
    Attr, AttrListId, AttrSet, Attribute, Effects, Function, GlobalId, GlobalKind, Linkage, Module, Op, Value,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// How far a function's accesses reach.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
enum Reach {
    #[default]
    OwnFrame,
    Arguments,
    Anywhere,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
struct Behaviour {
    reads: Reach,
    writes: Reach,
    unwinds: bool,
}

/// A call of a function whose behaviour is being inferred.
#[derive(Clone, Copy)]
struct Dependence {
    caller: GlobalId,
    /// Where the pointers that it passes point.
    arguments: Reach,
    passes_exceptions: bool,
}

impl Behaviour {
    fn declared(effects: Effects, unwinds: bool) -> Self {
        let reach = |arguments, other| match (effects.intersect(arguments), effects.intersect(other)) {
            (Effects::NONE, Effects::NONE) => Reach::OwnFrame,
            (_, Effects::NONE) => Reach::Arguments,
            _ => Reach::Anywhere,
        };
        let reads = reach(Effects::READS_ARGUMENTS, Effects::READS_OTHER);
        Self { reads, writes: reach(Effects::WRITES_ARGUMENTS, Effects::WRITES_OTHER), unwinds }
    }

    fn add_call(&mut self, callee: Self, call: Dependence) {
        let seen_here = |reach| if reach == Reach::Arguments { call.arguments } else { reach };
        self.reads = self.reads.max(seen_here(callee.reads));
        self.writes = self.writes.max(seen_here(callee.writes));
        self.unwinds |= callee.unwinds && call.passes_exceptions;
    }

    /// The text of `memory(...)`.
    fn memory(self) -> String {
        let kind = |least| {
            ["none", "read", "write", "readwrite"]
                [usize::from(self.reads >= least) + 2 * usize::from(self.writes >= least)]
        };
        match (kind(Reach::Anywhere), kind(Reach::Arguments)) {
            (other, arguments) if other == arguments => other.to_owned(),
            ("none", arguments) => format!("argmem: {arguments}"),
            (other, arguments) => format!("{other}, argmem: {arguments}"),
        }
    }
}

/// Whether this very body is the one that runs. Another copy of an inline function may be less optimized.
fn is_exact(module: &Module, id: GlobalId) -> bool {
    let attributes = &module.attributes(id).function;
    module[id].has_body()
        && matches!(module[id].linkage, Linkage::External | Linkage::Internal | Linkage::Private)
        && !attributes.has(Attr::OptNone)
        && !attributes.has(Attr::Naked)
}

pub fn infer(program: &mut Program) {
    let module = &*program.module;
    let exact = program.bodies.par_iter().flatten().filter(|body| is_exact(module, body.function.id));
    let scanned: Vec<_> = exact.map(|body| (body.function.id, scan(module, &body.function))).collect();
    let mut behaviours = vec![Behaviour::default(); module.globals.len()];
    let mut calls_of: Vec<Vec<Dependence>> = vec![Vec::new(); module.globals.len()];
    for (id, (behaviour, calls)) in &scanned {
        behaviours[id.index()] = *behaviour;
        calls.iter().for_each(|&(callee, call)| calls_of[callee.index()].push(call));
    }
    let mut pending: Vec<GlobalId> = scanned.iter().map(|entry| entry.0).collect();
    while let Some(callee) = pending.pop() {
        for &call in &calls_of[callee.index()] {
            let (done, before) = (behaviours[callee.index()], behaviours[call.caller.index()]);
            behaviours[call.caller.index()].add_call(done, call);
            if behaviours[call.caller.index()] != before {
                pending.push(call.caller);
            }
        }
    }
    let mut lists = FxHashMap::default();
    for (id, _) in scanned {
        let (module, behaviour) = (&mut *program.module, behaviours[id.index()]);
        let old = module[id].attributes();
        let new = *lists.entry((old, behaviour)).or_insert_with(|| with_behaviour(module, old, behaviour));
        if let GlobalKind::Function { attributes, .. } = &mut module.globals[id.index()].kind {
            *attributes = new;
        }
    }
}

fn scan(module: &Module, function: &Function) -> (Behaviour, Vec<(GlobalId, Dependence)>) {
    let (mut own, mut calls) = (Behaviour::default(), Vec::new());
    let reach_of = |pointer: Value| match function.op(base_of(function, pointer)) {
        Op::Alloca => Reach::OwnFrame,
        Op::Argument => Reach::Arguments,
        _ => Reach::Anywhere,
    };
    for value in all_values(function) {
        let inst = &function[value];
        let operand = |index| reach_of(function.operand(value, index));
        let (reads, writes) = match inst.op {
            Op::Resume => {
                own.unwinds = true;
                continue;
            }
            op if !op.may_read() && !op.may_write() => continue,
            op if op.has_access() && !inst.access().is_plain() => (Reach::Anywhere, Reach::Anywhere),
            Op::Load => (operand(0), Reach::OwnFrame),
            Op::Store => (Reach::OwnFrame, operand(1)),
            Op::MemSet => (Reach::OwnFrame, operand(0)),
            Op::MemCpy | Op::MemMove => (operand(1), operand(0)),
            Op::Call | Op::Invoke => {
                let pointers = function.operands(value).skip(1).filter(|&argument| function.ty(argument).is_ptr());
                let call = Dependence {
                    caller: function.id,
                    arguments: pointers.map(reach_of).max().unwrap_or_default(),
                    passes_exceptions: !module.call_has(function, value, Attr::NoUnwind),
                };
                // Passing by value reads the argument, whatever the callee does.
                if module
                    .call_attributes(function, value)
                    .iter()
                    .any(|list| list.parameters.iter().any(|set| set.has(Attr::ByVal)))
                {
                    own.reads = own.reads.max(call.arguments);
                }
                let target = function.operand(value, 0);
                let has_side_effect = function.op(target) == Op::Asm && function.asm_of(target).side_effect;
                match module.direct_callee(function, value).filter(|&callee| is_exact(module, callee)) {
                    Some(callee) => calls.push((callee, call)),
                    None if has_side_effect => own.add_call(Behaviour::declared(Effects::ANY, true), call),
                    None => own.add_call(Behaviour::declared(module.call_effects(function, value), true), call),
                }
                continue;
            }
            _ => (Reach::Anywhere, Reach::Anywhere),
        };
        (own.reads, own.writes) = (own.reads.max(reads), own.writes.max(writes));
    }
    (own, calls)
}

fn with_behaviour(module: &mut Module, old: AttrListId, behaviour: Behaviour) -> AttrListId {
    let mut list = module[old].clone();
    let mut all = list.function.all().to_vec();
    if !behaviour.unwinds && !list.function.has(Attr::NoUnwind) {
        all.insert(0, Attribute::Word("nounwind".into()));
    }
    if list.function.text("memory").is_none()
        && (behaviour.reads, behaviour.writes) != (Reach::Anywhere, Reach::Anywhere)
    {
        // A parameter that is `writable` promises that the function may write to it.
        if !list.parameters.iter().any(|parameter| parameter.has_word("writable")) {
            let position =
                all.iter().position(|attribute| matches!(attribute, Attribute::String(..))).unwrap_or(all.len());
            all.insert(position, Attribute::Text("memory".into(), behaviour.memory().into()));
        }
    }
    if all.len() == list.function.all().len() {
        return old;
    }
    list.function = AttrSet::new(all);
    module.attribute_lists.push(list);
    AttrListId(module.attribute_lists.len() as u32 - 1)
}
