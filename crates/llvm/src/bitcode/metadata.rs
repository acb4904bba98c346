//! Metadata blocks. A function's block numbers on from the module's, and its nodes go into the module too, since
//! bodies are decoded with the module shared.
//!
//! Nodes are made with the file's numbers as operands, and translated at the end of their block.

use super::debug_nodes::{self, Operands};
use super::stream::{Bits, BlockInfo, Extent, Record, invalid, unknown};
use crate::common::unsupported;
use lemmac_ir::{GlobalId, MdField, MdId, MdKind, MdNode, Module, Op, Result, Value};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(super) const VALUE: u32 = 2;
pub(super) const TUPLE: u32 = 3;
pub(super) const NAME: u32 = 4;
pub(super) const DISTINCT_TUPLE: u32 = 5;
pub(super) const KIND: u32 = 6;
pub(super) const NAMED_NODE: u32 = 10;
pub(super) const STRINGS: u32 = 35;
pub(super) const GLOBAL_ATTACHMENTS: u32 = 36;
pub(super) const INDEX_OFFSET: u32 = 38;
pub(super) const INDEX: u32 = 39;
pub(super) const ARGUMENT_LIST: u32 = 46;

/// What a metadata number stands for.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Node(MdId),
    /// The number of one of the function's values.
    Local(u32),
    /// An index into the lists of metadata numbers.
    ArgumentList(u32),
}

#[derive(Default)]
pub(super) struct MetadataTable {
    /// The module's, and then each function's.
    slots: Vec<Slot>,
    module_count: usize,
    functions: FxHashMap<GlobalId, Range<usize>>,
    argument_lists: Vec<Box<[u64]>>,
    /// Indexed by the file's number for a kind.
    kinds: Vec<Option<MdKind>>,
    /// The empty tuple that stands for all debug information that is not kept.
    dropped: MdId,
}

/// The numbering inside the module or one function.
#[derive(Clone, Copy)]
pub(super) struct Scope<'t> {
    table: &'t MetadataTable,
    own: &'t [Slot],
}

impl<'t> Scope<'t> {
    #[inline]
    pub(super) fn slot(self, number: u64) -> Result<Slot> {
        let slot = match (number as usize).checked_sub(self.table.module_count) {
            None => self.table.slots.get(number as usize),
            Some(index) => self.own.get(index),
        };
        slot.copied().ok_or_else(|| unknown("metadata", number))
    }

    #[inline]
    pub(super) fn node(self, number: u64) -> Result<MdId> {
        match self.slot(number)? {
            Slot::Node(id) => Ok(id),
            Slot::Local(_) | Slot::ArgumentList(_) => Err(unsupported("a function's own value as metadata")),
        }
    }

    /// From one more than a number, or zero for null.
    pub(super) fn optional_node(self, reference: u64) -> Result<MdId> {
        reference.checked_sub(1).map_or(Ok(MdId::NONE), |number| self.node(number))
    }

    pub(super) fn argument_list(self, index: u32) -> &'t [u64] {
        &self.table.argument_lists[index as usize]
    }

    /// Visits pairs of a kind and a node, but not the dropped ones.
    #[inline]
    pub(super) fn attachments(self, pairs: &[u64], mut visit: impl FnMut(MdKind, MdId)) -> Result<()> {
        for &[kind, node] in pairs.as_chunks().0 {
            let known = self.table.kinds.get(kind as usize).copied().flatten();
            let (kind, node) = (known.ok_or_else(|| unknown("metadata kind", kind))?, self.node(node)?);
            if node != self.table.dropped {
                visit(kind, node);
            }
        }
        Ok(())
    }
}

/// What reading a block needs of the other tables.
#[derive(Clone, Copy)]
pub(super) struct Context<'t> {
    pub(super) info: &'t BlockInfo,
    pub(super) values: &'t [Value],
    pub(super) keep_debug_info: bool,
}

impl MetadataTable {
    /// Far above what LLVM and its front ends define.
    const MAX_KINDS: u64 = 1 << 12;

    pub(super) fn scope(&self, function: GlobalId) -> Scope<'_> {
        Scope { table: self, own: self.functions.get(&function).map_or(&[], |range| &self.slots[range.clone()]) }
    }

    pub(super) fn read_kinds(&mut self, block: Extent, info: &BlockInfo, module: &mut Module) -> Result<()> {
        let (mut stream, mut record) = (block.open(info), Record::default());
        while let Some(code) = stream.next_record(&mut record)? {
            let number = record.get(0)?;
            if code != KIND || number >= Self::MAX_KINDS {
                return Err(unknown("metadata kind", number));
            }
            self.kinds.resize(self.kinds.len().max(number as usize + 1), None);
            if self.kinds[number as usize].replace(module.metadata.kind(&record.text(1))).is_some() {
                return Err(invalid("a metadata kind is defined twice"));
            }
        }
        Ok(())
    }

    /// Reads the block of a function, or with `NONE` the module's, which comes first.
    pub(super) fn read<'a>(
        &mut self,
        block: Extent<'a>,
        function: GlobalId,
        context: Context,
        module: &mut Module,
        record: &mut Record<'a>,
    ) -> Result<()> {
        let (first_slot, first_node) = (self.slots.len(), module.metadata.nodes.len());
        let (mut stream, mut name) = (block.open(context.info), Box::default());
        while let Some(code) = stream.next_record(record)? {
            let scope = Scope { table: self, own: &self.slots[first_slot..] };
            let node = match code {
                INDEX_OFFSET | INDEX => continue,
                STRINGS => {
                    self.read_strings(record, module)?;
                    continue;
                }
                NAME => {
                    name = record.text(0);
                    continue;
                }
                NAMED_NODE => {
                    add_named(module, std::mem::take(&mut name), record.fields(), scope)?;
                    continue;
                }
                GLOBAL_ATTACHMENTS => {
                    let global = module.globals.get_mut(record.get(0)? as usize);
                    let global = global.ok_or_else(|| unknown("global", record.optional(0)))?;
                    scope.attachments(record.rest(1), |kind, node| global.attachments.push((kind, node)))?;
                    continue;
                }
                VALUE => match context.values.get(record.get(1)? as usize) {
                    Some(&constant) if module.constants.op(constant) != Op::Asm => MdNode::Constant(constant),
                    _ => {
                        self.slots.push(Slot::Local(record.get(1)? as u32));
                        continue;
                    }
                },
                TUPLE | DISTINCT_TUPLE => {
                    let operands = record.fields().iter().map(|&field| MdId((field as u32).wrapping_sub(1))).collect();
                    MdNode::Tuple { distinct: code == DISTINCT_TUPLE, operands }
                }
                _ if !context.keep_debug_info => {
                    if !std::mem::replace(&mut module.had_debug_info, true) {
                        self.dropped = module.metadata.add(MdNode::Tuple { distinct: false, operands: Box::default() });
                    }
                    self.slots.push(Slot::Node(self.dropped));
                    continue;
                }
                ARGUMENT_LIST => {
                    self.slots.push(Slot::ArgumentList(self.argument_lists.len() as u32));
                    self.argument_lists.push(record.fields().into());
                    continue;
                }
                _ => {
                    module.had_debug_info = true;
                    debug_nodes::read(code, record, &(scope, &*module))?
                }
            };
            self.slots.push(Slot::Node(module.metadata.add(node)));
        }
        translate(&mut module.metadata.nodes[first_node..], Scope { table: self, own: &self.slots[first_slot..] })?;
        if function.is_none() {
            self.module_count = self.slots.len();
        } else {
            self.functions.insert(function, first_slot..self.slots.len());
        }
        Ok(())
    }

    /// The blob holds all the lengths, and then all the characters.
    fn read_strings(&mut self, record: &Record, module: &mut Module) -> Result<()> {
        let malformed = || invalid("malformed metadata strings");
        let (lengths, mut characters) = record.blob.split_at_checked(record.get(1)? as usize).ok_or_else(malformed)?;
        if record.get(0)? > (lengths.len() * 8 / 6) as u64 {
            return Err(malformed());
        }
        let mut lengths = Bits::new(lengths);
        for _ in 0..record.get(0)? {
            let text = characters.split_off(..lengths.vbr(6) as usize).ok_or_else(malformed)?;
            self.slots.push(Slot::Node(module.metadata.add(MdNode::String(text.into()))));
        }
        Ok(())
    }
}

/// A name that held only dropped nodes goes with them.
fn add_named(module: &mut Module, name: Box<[u8]>, numbers: &[u64], scope: Scope) -> Result<()> {
    let mut nodes = numbers.iter().map(|&number| scope.node(number)).collect::<Result<Vec<_>>>()?;
    nodes.retain(|&node| node != scope.table.dropped);
    if !nodes.is_empty() || numbers.is_empty() {
        module.metadata.named.push((name, nodes));
    }
    Ok(())
}

fn translate(nodes: &mut [MdNode], scope: Scope) -> Result<()> {
    let translate = |id: &mut MdId| if id.is_none() { Ok(()) } else { scope.node(id.0.into()).map(|node| *id = node) };
    for node in nodes {
        match node {
            MdNode::Tuple { operands, .. } => operands.iter_mut().try_for_each(translate)?,
            MdNode::Special { fields, .. } => {
                for (_, field) in fields {
                    if let MdField::Node(id) = field {
                        translate(id)?;
                    }
                }
            }
            MdNode::String(_) | MdNode::Constant(_) => {}
        }
    }
    Ok(())
}

/// Strings and constants come before all the nodes of their block.
impl Operands for (Scope<'_>, &Module) {
    fn string(&self, reference: u64) -> Result<&[u8]> {
        if reference == 0 {
            return Ok(&[]);
        }
        self.1.metadata.string(self.0.optional_node(reference)?).ok_or_else(|| unknown("metadata string", reference))
    }

    fn integer(&self, reference: u64) -> Option<i64> {
        self.1.constants.as_i64(self.1.metadata.constant(self.0.optional_node(reference).ok()?)?)
    }
}
