//! Metadata: a graph of nodes that belongs to the module, and what functions attach to their instructions.

use crate::{Loc, Value, define_id};
use smallvec::SmallVec;

define_id!(
    /// A metadata node of the module. `NONE` is `null`.
    MdId
);

/// The name of an attachment, as an index into [`Metadata::kinds`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct MdKind(pub u32);

impl MdKind {
    pub const DBG: Self = Self(0);
    pub const TBAA: Self = Self(1);
    pub const PROF: Self = Self(2);
    pub const RANGE: Self = Self(3);
    pub const NONNULL: Self = Self(4);
    pub const NOUNDEF: Self = Self(5);
    pub const LOOP: Self = Self(6);
    pub const ALIAS_SCOPE: Self = Self(7);
    pub const NOALIAS: Self = Self(8);
    pub const INVARIANT_LOAD: Self = Self(9);

    const FIXED: [&str; 10] =
        ["dbg", "tbaa", "prof", "range", "nonnull", "noundef", "llvm.loop", "alias.scope", "noalias", "invariant.load"];
}

/// A field of a specialized node.
#[derive(Clone, PartialEq, Debug)]
pub enum MdField {
    Node(MdId),
    Int(i128),
    String(Box<[u8]>),
    /// Printed as it is: `true`, `DW_TAG_member`, `DIFlagPublic | DIFlagPrototyped`.
    Word(Box<str>),
}

#[derive(Clone, PartialEq, Debug)]
pub enum MdNode {
    String(Box<[u8]>),
    /// A value of the module's `constants`.
    Constant(Value),
    Tuple {
        distinct: bool,
        operands: Box<[MdId]>,
    },
    /// `!DIFile(filename: "a.c")`, with fields named as in LLVM 22's text. `DIExpression`'s have empty names.
    Special {
        distinct: bool,
        name: &'static str,
        fields: Box<[(&'static str, MdField)]>,
    },
}

#[derive(Clone, Debug)]
pub struct Metadata {
    pub nodes: Vec<MdNode>,
    pub named: Vec<(Box<[u8]>, Vec<MdId>)>,
    pub kinds: Vec<Box<[u8]>>,
}

impl Default for Metadata {
    fn default() -> Self {
        Self { nodes: Vec::new(), named: Vec::new(), kinds: MdKind::FIXED.map(|name| name.as_bytes().into()).into() }
    }
}

impl Metadata {
    pub fn add(&mut self, node: MdNode) -> MdId {
        self.nodes.push(node);
        MdId::new(self.nodes.len() - 1)
    }

    pub fn kind(&mut self, name: &[u8]) -> MdKind {
        MdKind(self.kinds.iter().position(|known| &**known == name).unwrap_or_else(|| {
            self.kinds.push(name.into());
            self.kinds.len() - 1
        }) as u32)
    }

    /// A tuple's operands; anything else has none.
    pub fn operands(&self, id: MdId) -> &[MdId] {
        match self.nodes.get(id.index()) {
            Some(MdNode::Tuple { operands, .. }) => operands,
            _ => &[],
        }
    }

    pub fn string(&self, id: MdId) -> Option<&[u8]> {
        match self.nodes.get(id.index()) {
            Some(MdNode::String(text)) => Some(text),
            _ => None,
        }
    }

    pub fn constant(&self, id: MdId) -> Option<Value> {
        match self.nodes.get(id.index()) {
            Some(MdNode::Constant(value)) => Some(*value),
            _ => None,
        }
    }
}

/// An instruction's `!dbg`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DebugLocation {
    pub line: u32,
    pub column: u32,
    pub scope: MdId,
    /// A `DILocation` node, if the input had been inlined already.
    pub inlined_at: MdId,
    /// The instruction's place in the input text, for errors.
    pub input: Loc,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DebugRecordKind {
    Value,
    Declare,
    DeclareValue,
    Label,
}

/// A `#dbg_value` or its like. It is no instruction, and its values are no uses.
#[derive(Clone, Debug)]
pub struct DebugRecord {
    pub kind: DebugRecordKind,
    pub before: Value,
    pub values: SmallVec<[Value; 1]>,
    /// Whether the values are written as a `DIArgList`.
    pub is_list: bool,
    /// The variable or the label.
    pub subject: MdId,
    pub expression: MdId,
    pub loc: Loc,
}
