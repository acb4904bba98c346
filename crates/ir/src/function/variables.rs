//! What a debugger can be told of a function's variables, and of the calls that were inlined into it.
//!
//! Passes do not maintain debug records. Instead a variable is tied to something that stands for it throughout its
//! life: its `alloca`, or the value of its only assignment. That value must be of a kind that no pass changes in place,
//! and the tie ends when it is replaced, removed or duplicated. So a place may be unknown, but is not wrong. No tie is
//! a use, so none changes the code.

use super::Function;
use crate::{DebugRecordKind, Loc, MdId, Op, Types, Value};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Tie {
    Address(Value),
    Value(Value),
    Number(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub node: MdId,
    /// Leads from the variable's `alloca` to the variable.
    pub expression: MdId,
    pub loc: Loc,
    pub tie: Tie,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Variables {
    all: Vec<Variable>,
    /// Values that have had twins since `all` was last checked.
    duplicated: FxHashSet<Value>,
}

/// The locations of one inlined body, by the callee's.
#[derive(Default)]
pub struct InlinedLocations {
    call: Loc,
    known: FxHashMap<Loc, Loc>,
}

impl InlinedLocations {
    /// Starts on a call. Two calls at one place in the source still get a frame each.
    pub fn start(&mut self, caller: &mut Function, call: Loc) {
        self.call = caller.source_location(call).copied().map_or(Loc::UNKNOWN, |entry| caller.push_location(entry));
        if !self.known.is_empty() {
            self.known = FxHashMap::default();
        }
    }

    /// The caller's location for one of the callee's.
    #[inline]
    pub fn translate(&mut self, caller: &mut Function, callee: &Function, loc: Loc) -> Loc {
        if self.call == Loc::UNKNOWN {
            return callee.debug_location(loc).map_or(loc, |debug| debug.input);
        }
        self.translate_chain(caller, callee, loc)
    }

    fn translate_chain(&mut self, caller: &mut Function, callee: &Function, mut loc: Loc) -> Loc {
        let mut chain = Vec::new();
        while let Some(&(location, outer)) = callee.source_location(loc).filter(|_| !self.known.contains_key(&loc)) {
            chain.push((std::mem::replace(&mut loc, outer), location));
        }
        let outermost = self.known.get(&loc).copied().unwrap_or(self.call);
        chain.into_iter().rev().fold(outermost, |outer, (own, location)| {
            *self.known.entry(own).or_insert(caller.push_location((location, outer)))
        })
    }

    /// `copies` gives the caller's value for each of the callee's, or `NONE`.
    pub fn import_variables(&mut self, caller: &mut Function, callee: &Function, copies: &[Value]) {
        if self.call == Loc::UNKNOWN {
            return;
        }
        for variable in callee.variables() {
            if let Some(tie) = caller.checked_tie(renumbered(variable.tie, copies)) {
                let loc = self.translate(caller, callee, variable.loc);
                caller.variables.all.push(Variable { loc, tie, ..variable });
            }
        }
    }
}

fn renumbered(tie: Tie, numbers: &[Value]) -> Tie {
    match tie {
        Tie::Address(value) => Tie::Address(numbers[value.index()]),
        Tie::Value(value) => Tie::Value(numbers[value.index()]),
        Tie::Number(_) => tie,
    }
}

/// How an `alloca` is used.
#[derive(Default)]
struct Accesses {
    count: u32,
    stores: u32,
    stored: Value,
}

impl Function {
    /// Turns the debug records that declare variables into ties, and drops all records.
    pub fn tie_variables(&mut self, types: &Types) {
        let records = std::mem::take(&mut self.debug_records);
        let mut accesses: FxHashMap<Value, Accesses> = FxHashMap::default();
        for value in self.blocks().flat_map(|block| self.instructions(block)).filter(|_| !records.is_empty()) {
            let is_store = self.op(value) == Op::Store;
            if is_store || matches!(self.op(value), Op::Load | Op::LifetimeStart | Op::LifetimeEnd) {
                let seen = accesses.entry(self.operand(value, is_store.into())).or_default();
                seen.count += 1;
                if is_store {
                    (seen.stores, seen.stored) = (seen.stores + 1, self.operand(value, 0));
                }
            }
        }
        for record in records {
            let (DebugRecordKind::Declare, &[address]) = (record.kind, &record.values[..]) else { continue };
            let address = self.resolve(address);
            let only = accesses.get(&address).filter(|seen| {
                self.op(address) == Op::Alloca
                    && (seen.count, seen.stores) == (self[address].uses(), 1)
                    && types.size_of(self.ty(seen.stored)) == types.size_of(self[address].extra_type())
            });
            for tie in [Tie::Address(address)].into_iter().chain(only.map(|seen| Tie::Value(seen.stored))) {
                let variable =
                    |tie| Variable { node: record.subject, expression: record.expression, loc: record.loc, tie };
                let checked = self.checked_tie(tie);
                self.variables.all.extend(checked.map(variable));
            }
        }
    }

    fn checked_tie(&self, tie: Tie) -> Option<Tie> {
        let is_stable = |value: Value| {
            matches!(self.op(value), Op::Argument | Op::Alloca | Op::Load | Op::Call | Op::Invoke)
                && !self.variables.duplicated.contains(&value)
        };
        match tie {
            Tie::Address(value) | Tie::Value(value) if value.is_none() => None,
            // What replaces an address is equal to it, but what replaces a number may agree only in the bits in use.
            Tie::Address(value) => Some(self.resolve(value)).filter(|&value| is_stable(value)).map(Tie::Address),
            Tie::Value(value) if matches!(self.op(value), Op::Int | Op::Float) => {
                let ty = self.ty(value);
                (!ty.is_vector() && ty.width() <= 64).then(|| Tie::Number(self.bits_of(value).low_u64()))
            }
            Tie::Value(value) => is_stable(value).then_some(tie),
            Tie::Number(_) => Some(tie),
        }
    }

    /// Ties to `constant` the variables of a value that equals it in every bit.
    pub fn tie_to_constant(&mut self, value: Value, constant: Value) {
        let Some(tie) = self.checked_tie(Tie::Value(constant)) else { return };
        for variable in self.variables.all.iter_mut().filter(|variable| variable.tie == Tie::Value(value)) {
            variable.tie = tie;
        }
    }

    /// Those whose ties still hold. A variable that has two comes with its address first.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.variables
            .all
            .iter()
            .filter_map(|variable| Some(Variable { tie: self.checked_tie(variable.tie)?, ..*variable }))
    }

    #[inline]
    pub(super) fn note_twin(&mut self, value: Value) {
        if !self.variables.all.is_empty() {
            self.variables.duplicated.insert(value);
        }
    }

    pub(super) fn renumbered_variables(&self, numbers: &[Value]) -> Variables {
        let all = self.variables().map(|variable| Variable { tie: renumbered(variable.tie, numbers), ..variable });
        Variables { all: all.collect(), duplicated: FxHashSet::default() }
    }
}
