//! Metadata, debug locations and debug records.

use super::names::{MetadataName, Quoted};
use super::{Printer, put};
use lemmac_ir::{DebugLocation, DebugRecord, DebugRecordKind, Function, Loc, MdField, MdId, MdKind, MdNode, Op};

/// What gets a number and a line of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Stored(MdId),
    Location(DebugLocation),
}

impl Printer<'_> {
    /// A reference to a node, or the whole of one that has no number.
    pub(super) fn metadata(&mut self, id: MdId) {
        match self.module.metadata.nodes.get(id.index()) {
            None => self.text("null"),
            Some(MdNode::Special { name: "DIExpression", fields, .. })
                if !fields.iter().any(|field| matches!(field.1, MdField::Node(_))) =>
            {
                self.special_node("DIExpression", fields);
            }
            Some(MdNode::Tuple { .. } | MdNode::Special { .. }) => {
                put!(self, "!{}", self.nodes.number(Node::Stored(id)))
            }
            Some(leaf) => self.node(leaf),
        }
    }

    fn node(&mut self, node: &MdNode) {
        match node {
            MdNode::String(text) => put!(self, "!{}", Quoted(text)),
            MdNode::Constant(value) => self.typed(&self.module.constants, *value),
            MdNode::Tuple { distinct, operands } => {
                self.text(if *distinct { "distinct !{" } else { "!{" });
                self.list(operands.iter().copied(), Self::metadata);
                self.text("}");
            }
            MdNode::Special { distinct, name, fields } => {
                self.text_if(*distinct, "distinct ");
                self.special_node(name, fields);
            }
        }
    }

    fn special_node(&mut self, name: &str, fields: &[(&str, MdField)]) {
        put!(self, "!{name}(");
        self.list(fields, |printer, (name, field)| {
            if !name.is_empty() {
                put!(printer, "{name}: ");
            }
            match field {
                MdField::Node(id) => printer.metadata(*id),
                MdField::Int(number) => put!(printer, "{number}"),
                MdField::String(text) => put!(printer, "{}", Quoted(text)),
                MdField::Word(word) => printer.text(word),
            }
        });
        self.text(")");
    }

    pub(super) fn attachments(&mut self, attachments: impl IntoIterator<Item = (MdKind, MdId)>, separator: &str) {
        for (kind, node) in attachments {
            put!(self, "{separator}{} ", MetadataName(&self.module.metadata.kinds[kind.0 as usize]));
            self.metadata(node);
        }
    }

    pub(super) fn location(&mut self, location: &DebugLocation) {
        put!(self, "!{}", self.nodes.number(Node::Location(DebugLocation { input: Loc::UNKNOWN, ..*location })));
    }

    /// Named metadata, then every node that has a number. Printing one may add more.
    pub(super) fn all_metadata(&mut self) {
        let metadata = &self.module.metadata;
        self.section(|printer| {
            for (name, nodes) in &metadata.named {
                put!(printer, "{} = !{{", MetadataName(name));
                printer.list(nodes.iter().copied(), Self::metadata);
                printer.text("}\n");
            }
        });
        self.section(|printer| {
            let mut number = 0;
            while let Some(&node) = printer.nodes.items.get(number) {
                put!(printer, "!{number} = ");
                match node {
                    Node::Stored(id) => printer.node(&metadata.nodes[id.index()]),
                    Node::Location(location) => printer.location_node(&location),
                }
                printer.text("\n");
                number += 1;
            }
        });
    }

    fn location_node(&mut self, location: &DebugLocation) {
        let fields = [
            ("line", MdField::Int(location.line.into())),
            ("column", MdField::Int(location.column.into())),
            ("scope", MdField::Node(location.scope)),
            ("inlinedAt", MdField::Node(location.inlined_at)),
        ];
        self.special_node("DILocation", &fields[..3 + usize::from(location.inlined_at.is_some())]);
    }

    pub(super) fn debug_record(&mut self, function: &Function, record: &DebugRecord) {
        let Some(location) = function.debug_location(record.loc) else { return };
        self.text(match record.kind {
            DebugRecordKind::Value => "    #dbg_value(",
            DebugRecordKind::Declare => "    #dbg_declare(",
            DebugRecordKind::DeclareValue => "    #dbg_declare_value(",
            DebugRecordKind::Label => "    #dbg_label(",
        });
        if record.kind == DebugRecordKind::Label {
            self.metadata(record.subject);
        } else {
            self.text_if(record.is_list, "!DIArgList(");
            self.text_if(!record.is_list && record.values.is_empty(), "!{}");
            self.list(&record.values, |printer, &value| {
                let value = function.resolve(value);
                if function[value].block().is_some()
                    || function.is_constant(value)
                    || function.op(value) == Op::Argument
                {
                    return printer.typed(function, value);
                }
                printer.ty(function.ty(value));
                printer.text(" poison");
            });
            self.text(if record.is_list { "), " } else { ", " });
            self.list([record.subject, record.expression], Self::metadata);
        }
        self.text(", ");
        self.location(location);
        self.text(")\n");
    }
}
