//! The module's metadata block: first the strings, then the constants, then the nodes that something reaches.

use super::constants::Field;
use super::globals::Symbol;
use super::stream::Stream;
use super::{Writer, block_id};
use crate::bitcode::metadata as code;
use crate::print::names::Numbering;
use lemmac_ir::{DebugLocation, Loc, MdId, MdKind, MdNode, Result, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Stored(MdId),
    Location(DebugLocation),
    Empty,
}

#[derive(Default)]
pub struct Tables<'a> {
    strings: Numbering<&'a [u8]>,
    /// With their types.
    constants: Numbering<(u64, Field)>,
    nodes: Numbering<Node>,
}

impl Tables<'_> {
    pub fn count(&self) -> u64 {
        (self.strings.items.len() + self.constants.items.len() + self.nodes.items.len()) as u64
    }

    fn node(&mut self, node: Node) -> u64 {
        (self.strings.items.len() + self.constants.items.len() + self.nodes.number(node)) as u64
    }

    pub fn location(&mut self, location: &DebugLocation) -> u64 {
        self.node(Node::Location(DebugLocation { input: Loc::UNKNOWN, ..*location }))
    }

    pub fn empty(&mut self) -> u64 {
        self.node(Node::Empty)
    }
}

impl<'a> Writer<'a> {
    pub(super) fn metadata_string(&mut self, text: &'a [u8]) -> u64 {
        self.metadata.strings.number(text) as u64
    }

    pub(super) fn metadata_constant(&mut self, ty: Type, constant: Field) -> u64 {
        let ty = self.ty(ty);
        (self.metadata.strings.items.len() + self.metadata.constants.number((ty, constant))) as u64
    }

    pub(super) fn node(&mut self, id: MdId) -> u64 {
        let module = self.module;
        match module.metadata.nodes.get(id.index()) {
            Some(MdNode::String(text)) => self.metadata_string(text),
            Some(&MdNode::Constant(value)) => {
                let constant = self.constant(&module.constants, value);
                self.metadata_constant(module.constants.ty(value), constant)
            }
            Some(_) => self.metadata.node(Node::Stored(id)),
            None => self.metadata.empty(),
        }
    }

    /// One more than its number, or zero for null.
    pub(super) fn optional_node(&mut self, id: MdId) -> u64 {
        if id.is_none() { 0 } else { self.node(id) + 1 }
    }

    pub(super) fn attachment_pairs(&mut self, attachments: impl IntoIterator<Item = (MdKind, MdId)>) -> Vec<u64> {
        attachments.into_iter().flat_map(|(kind, node)| [kind.0.into(), self.node(node)]).collect()
    }

    pub(super) fn write_metadata(&mut self) -> Result<()> {
        let module = self.module;
        self.out.enter(block_id::METADATA_KINDS);
        (0..).zip(&module.metadata.kinds).for_each(|(number, name)| self.out.named_record(code::KIND, &[number], name));
        self.out.leave();

        let named = module.metadata.named.iter();
        let named: Vec<(_, Vec<u64>)> =
            named.map(|(name, nodes)| (name, nodes.iter().map(|&node| self.node(node)).collect())).collect();
        let mut attached = Vec::new();
        for (number, symbol) in (0..).zip(self.globals.items.clone()) {
            if let Symbol::Global(id) = symbol
                && !module[id].has_body()
                && !module[id].attachments.is_empty()
            {
                attached.push([vec![number], self.attachment_pairs(module[id].attachments.iter().copied())].concat());
            }
        }
        self.out.enter(block_id::METADATA);
        self.write_strings();
        for &(ty, constant) in &self.metadata.constants.items {
            self.out.record(code::VALUE, &[ty, self.resolve(constant)]);
        }
        let mut index = 0;
        while let Some(&node) = self.metadata.nodes.items.get(index) {
            let (code, fields) = self.node_record(node)?;
            self.out.record(code, &fields);
            index += 1;
        }
        for (name, nodes) in named {
            self.out.named_record(code::NAME, &[], name);
            self.out.record(code::NAMED_NODE, &nodes);
        }
        attached.iter().for_each(|fields| self.out.record(code::GLOBAL_ATTACHMENTS, fields));
        self.out.leave();
        Ok(())
    }

    fn write_strings(&mut self) {
        let (strings, mut lengths) = (&self.metadata.strings.items, Stream::default());
        if strings.is_empty() {
            return;
        }
        strings.iter().for_each(|text| lengths.vbr(text.len() as u64, 6));
        lengths.align();
        let fields = [strings.len() as u64, lengths.bytes.len() as u64];
        self.out.blob_record(code::STRINGS, &fields, &[lengths.bytes, strings.concat()].concat());
    }

    fn node_record(&mut self, node: Node) -> Result<(u32, Vec<u64>)> {
        const LOCATION: u32 = 7;
        Ok(match node {
            Node::Empty => (code::TUPLE, Vec::new()),
            Node::Location(DebugLocation { line, column, scope, inlined_at, .. }) => {
                (LOCATION, vec![0, line.into(), column.into(), self.node(scope), self.optional_node(inlined_at), 0])
            }
            Node::Stored(id) => match &self.module.metadata.nodes[id.index()] {
                MdNode::Special { distinct, name, fields } => self.debug_node(name, *distinct, fields)?,
                MdNode::Tuple { distinct, operands } => {
                    let fields = operands.iter().map(|&operand| self.optional_node(operand)).collect();
                    (if *distinct { code::DISTINCT_TUPLE } else { code::TUPLE }, fields)
                }
                MdNode::String(_) | MdNode::Constant(_) => unreachable!("they have tables of their own"),
            },
        })
    }
}
