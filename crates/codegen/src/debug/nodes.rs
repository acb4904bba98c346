//! Reads the specialized metadata nodes of debug information. A field that is absent or of another form reads as empty.

use lemmac_ir::{MdField, MdId, MdNode, Metadata};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    metadata: &'a Metadata,
    pub id: MdId,
    /// Such as `DIFile`, or empty for any other metadata.
    pub kind: &'static str,
    pub fields: &'a [(&'static str, MdField)],
}

impl<'a> Node<'a> {
    pub fn new(metadata: &'a Metadata, id: MdId) -> Self {
        match metadata.nodes.get(id.index()) {
            Some(MdNode::Special { name, fields, .. }) => Self { metadata, id, kind: name, fields },
            _ => Self { metadata, id, kind: "", fields: &[] },
        }
    }

    fn field(&self, name: &str) -> Option<&'a MdField> {
        self.fields.iter().find(|field| field.0 == name).map(|field| &field.1)
    }

    pub fn child(&self, name: &str) -> Self {
        Self::new(self.metadata, if let Some(&MdField::Node(id)) = self.field(name) { id } else { MdId::NONE })
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        let metadata = self.metadata;
        metadata.operands(self.child(name).id).iter().map(move |&id| Self::new(metadata, id))
    }

    pub fn number(&self, name: &str) -> Option<i128> {
        if let Some(&MdField::Int(number)) = self.field(name) { Some(number) } else { None }
    }

    /// DWARF's strings end at a zero byte.
    pub fn text(&self, name: &str) -> &'a [u8] {
        let Some(MdField::String(text)) = self.field(name) else { return &[] };
        text.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn word(&self, name: &str) -> &'a str {
        if let Some(MdField::Word(word)) = self.field(name) { word } else { "" }
    }

    /// In its `flags` or its `spFlags`.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.word(if flag.starts_with("DISP") { "spFlags" } else { "flags" }).split(" | ").any(|word| word == flag)
    }

    pub fn is_emitted_unit(&self) -> bool {
        self.kind == "DICompileUnit" && self.word("emissionKind") != "NoDebug"
    }
}
