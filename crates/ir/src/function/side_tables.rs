//! What only some values have: call sites, inline assembly, metadata, debug locations and names.

use super::Function;
use crate::{AttrListId, Block, Convention, DebugLocation, Inst, Loc, MdId, MdKind, Op, Type, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum TailKind {
    #[default]
    None,
    Tail,
    MustTail,
    NoTail,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct CallSite {
    /// `void` for a call of the run-time library that code generation makes.
    pub function_type: Type,
    pub attributes: AttrListId,
    pub convention: Convention,
    pub tail: TailKind,
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct InlineAsm {
    pub template: Box<[u8]>,
    pub constraints: Box<[u8]>,
    pub side_effect: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwinds: bool,
}

/// Names without their `%`. Only `opt` keeps them, and the printer makes them unique.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub values: FxHashMap<Value, Box<[u8]>>,
    pub blocks: FxHashMap<Block, Box<[u8]>>,
}

/// A linked list for each value. Links are one more than an index, so that zero ends a list.
#[derive(Clone, Debug, Default)]
pub(super) struct Attachments {
    pub(super) heads: Vec<u32>,
    pub(super) entries: Vec<(MdKind, MdId, u32)>,
}

impl Function {
    /// The record for a new [`Op::Call`] or [`Op::Invoke`].
    #[inline]
    pub fn call_inst(&mut self, op: Op, result: Type, site: CallSite) -> Inst {
        self.call_sites.push(site);
        Inst::new(op, result).with_extra(self.call_sites.len() as u32 - 1)
    }

    #[inline]
    pub fn call_site(&self, call: Value) -> &CallSite {
        &self.call_sites[self[call].extra() as usize]
    }

    pub fn call_site_mut(&mut self, call: Value) -> &mut CallSite {
        let index = self[call].extra() as usize;
        &mut self.call_sites[index]
    }

    pub fn inline_asm(&mut self, asm: InlineAsm) -> Value {
        self.asms.push(asm);
        self.push(Inst::new(Op::Asm, Type::PTR).with_extra(self.asms.len() as u32 - 1))
    }

    pub fn asm_of(&self, value: Value) -> &InlineAsm {
        &self.asms[self[value].extra() as usize]
    }

    /// The address of a function of the run-time library.
    pub fn symbol(&mut self, ty: Type, name: &'static str) -> Value {
        let index = self.symbols.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.symbols.push(name);
            self.symbols.len() - 1
        });
        self.simple_constant(Op::Symbol, ty, [Value(0), Value(0), Value::new(index)])
    }

    pub fn symbol_of(&self, value: Value) -> &'static str {
        self.symbols[self[value].extra() as usize]
    }

    /// The newest first. `!dbg` is not among them: it is the instruction's location.
    #[inline]
    pub fn attachments(&self, value: Value) -> impl Iterator<Item = (MdKind, MdId)> {
        let mut link = self.attachments.heads.get(value.index()).copied().unwrap_or(0);
        std::iter::from_fn(move || {
            let (kind, node, next) = self.attachments.entries[link.checked_sub(1)? as usize];
            link = next;
            Some((kind, node))
        })
    }

    #[inline]
    pub fn attachment(&self, value: Value, kind: MdKind) -> Option<MdId> {
        self.attachments(value).find(|entry| entry.0 == kind).map(|entry| entry.1)
    }

    /// Adds an attachment of a kind that the value does not have yet.
    #[inline]
    pub fn attach(&mut self, value: Value, kind: MdKind, node: MdId) {
        let Attachments { heads, entries } = &mut self.attachments;
        if heads.len() <= value.index() {
            heads.resize(self.insts.len(), 0);
        }
        entries.push((kind, node, heads[value.index()]));
        heads[value.index()] = entries.len() as u32;
    }

    #[inline]
    pub fn clear_attachments(&mut self, value: Value) {
        if let Some(head) = self.attachments.heads.get_mut(value.index()) {
            *head = 0;
        }
    }

    /// Keeps only the attachments that `keep` accepts.
    pub fn retain_attachments(&mut self, value: Value, keep: impl Fn(&Self, MdKind, MdId) -> bool) {
        if self.attachments(value).all(|(kind, node)| keep(self, kind, node)) {
            return;
        }
        let kept: smallvec::SmallVec<[_; 4]> =
            self.attachments(value).filter(|&(kind, node)| keep(self, kind, node)).collect();
        self.clear_attachments(value);
        kept.into_iter().rev().for_each(|(kind, node)| self.attach(value, kind, node));
    }

    pub fn add_debug_location(&mut self, location: DebugLocation) -> Loc {
        if self.debug_locations.last() == Some(&(location, Loc::UNKNOWN)) {
            return Loc::in_table(self.debug_locations.len() - 1);
        }
        self.push_location((location, Loc::UNKNOWN))
    }

    pub(super) fn push_location(&mut self, entry: (DebugLocation, Loc)) -> Loc {
        self.debug_locations.push(entry);
        Loc::in_table(self.debug_locations.len() - 1)
    }

    /// The place in the source, and the location of the call that lemmac inlined it at, or `UNKNOWN`.
    #[inline]
    pub fn source_location(&self, loc: Loc) -> Option<&(DebugLocation, Loc)> {
        loc.table_index().map(|index| &self.debug_locations[index])
    }

    /// For what lemmac has inlined, this is the outermost call, which is in the function's own subprogram.
    #[inline]
    pub fn debug_location(&self, loc: Loc) -> Option<&DebugLocation> {
        let chain = std::iter::successors(self.source_location(loc), |entry| self.source_location(entry.1));
        chain.last().map(|entry| &entry.0)
    }

    /// The byte offset in the input text that an instruction came from.
    pub fn input_offset(&self, value: Value) -> Option<u32> {
        let loc = self[value].loc;
        self.debug_location(loc).map_or(loc, |debug| debug.input).0.checked_sub(1)
    }

    /// Creates a copy of another function's instruction with its call site, location and attachments, in no block.
    #[inline]
    pub fn import_instruction(&mut self, source: &Function, value: Value, operands: &[Value]) -> Value {
        let mut inst = source[value];
        if inst.op.is_call() {
            inst = inst.with_extra(self.call_inst(inst.op, inst.ty, *source.call_site(value)).extra());
        }
        if let Some(&location) = source.debug_location(inst.loc) {
            inst.loc = self.add_debug_location(location);
        }
        let copy = self.create(inst, operands);
        for (kind, node) in source.attachments(value) {
            self.attach(copy, kind, node);
        }
        copy
    }
}
