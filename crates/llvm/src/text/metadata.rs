//! Metadata nodes and attachments. Where debug information is not kept, its nodes become empty tuples unread.

use super::Parser;
use super::lexer::{Token, decimal};
use super::names::NameTable;
use super::outline::Entity;
use lemmac_ir::{MdField, MdId, MdKind, MdNode, Metadata, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::sync::LazyLock;

const NODE_NAMES: &str = "DIAssignID DIBasicType DICommonBlock DICompileUnit DICompositeType DIDerivedType \
    DIEnumerator DIExpression DIFile DIFixedPointType DIGenericSubrange DIGlobalVariable DIGlobalVariableExpression \
    DIImportedEntity DILabel DILexicalBlock DILexicalBlockFile DILocalVariable DILocation DIMacro DIMacroFile DIModule \
    DINamespace DIObjCProperty DIStringType DISubprogram DISubrange DISubrangeType DISubroutineType \
    DITemplateTypeParameter DITemplateValueParameter";

const FIELD_NAMES: &str = "align allocated annotations apinotes arg associated atomGroup atomRank attributes baseType \
    bias bitStride cc checksum checksumkind column configMacros containingType coroSuspendIdx count dataLocation \
    dataSize debugInfoForProfiling declaration defaulted denominator directory discriminator dwarfAddressSpace dwoId \
    elements emissionKind encoding entity enumKind enums exportSymbols expr extraData factor file filename flags \
    getter globals identifier imports includePath inlinedAt isArtificial isDecl isDefinition isImplicitCode isLocal \
    isOptimized isUnsigned keyInstructions kind language line linkageName lowerBound macros name nameTableKind nodes \
    num_extra_inhabitants numerator offset producer ptrAuthAuthenticatesNullValues ptrAuthExtraDiscriminator \
    ptrAuthIsAddressDiscriminated ptrAuthIsaPointer ptrAuthKey rangesBaseAddress rank retainedNodes retainedTypes \
    runtimeLang runtimeVersion scope scopeLine sdk setter size source sourceLanguageName sourceLanguageVersion spFlags \
    specification splitDebugFilename splitDebugInlining stride stringLength stringLengthExpression \
    stringLocationExpression sysroot tag targetFuncName templateParams thisAdjustment thrownTypes type types unit \
    upperBound value var virtualIndex virtuality vtableHolder";

static NODES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| NODE_NAMES.split(' ').collect());
static FIELDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| FIELD_NAMES.split(' ').collect());

#[derive(Default)]
pub struct MetadataTables<'a> {
    numbered: NameTable<'a, MdId>,
    strings: FxHashMap<Cow<'a, [u8]>, MdId>,
    constants: FxHashMap<Value, MdId>,
    /// Nodes written in place, by their text.
    inline: FxHashMap<&'a [u8], MdId>,
    kinds: FxHashMap<Cow<'a, [u8]>, MdKind>,
    /// Positions among the module's named metadata.
    named: FxHashMap<Cow<'a, [u8]>, usize>,
}

impl MetadataTables<'_> {
    pub fn new(input_length: usize) -> Self {
        let kinds = Metadata::default().kinds.into_iter().zip(0..);
        let mut tables = Self {
            kinds: kinds.map(|(name, index)| (Cow::Owned(name.into()), MdKind(index))).collect(),
            ..Self::default()
        };
        tables.numbered.reset(input_length);
        tables
    }
}

fn empty_tuple() -> MdNode {
    MdNode::Tuple { distinct: false, operands: Box::default() }
}

impl Parser<'_> {
    #[inline]
    fn is_at_node_number(&self) -> bool {
        self.lexer.token == Token::Metadata && self.lexer.text[0].is_ascii_digit()
    }

    pub(super) fn declare_metadata(&mut self, entity: &Entity) -> Result<()> {
        self.seek(entity.start);
        if self.is_at_node_number() {
            let id = self.module.metadata.add(empty_tuple());
            if std::mem::replace(self.metadata.numbered.slot(self.lexer.name()), id).is_some() {
                return self.redefinition();
            }
        }
        Ok(())
    }

    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let (is_numbered, name) = (self.is_at_node_number(), self.lexer);
        self.lexer.advance();
        self.lexer.expect(b'=')?;
        if is_numbered {
            let distinct = self.lexer.eat_word("distinct");
            let id = self.metadata.numbered.get(&name.name());
            self.module.metadata.nodes[id.index()] = self.node_contents(distinct)?;
            return Ok(());
        }
        self.lexer.expect(b'!')?;
        self.lexer.expect(b'{')?;
        let mut nodes = Vec::new();
        while self.lexer.has_item(nodes.len(), b'}')? {
            nodes.push(self.node()?);
        }
        if name.text == b"llvm.dbg.cu" && !self.keeps_debug_info() {
            return Ok(());
        }
        let named = &mut self.module.metadata.named;
        let position = *self.metadata.named.entry(name.unescaped()).or_insert_with_key(|name| {
            named.push((name.as_ref().into(), Vec::new()));
            named.len() - 1
        });
        named[position].1.append(&mut nodes);
        Ok(())
    }

    /// Notes that the input has debug information, and says whether to keep it.
    #[inline]
    pub(super) fn keeps_debug_info(&mut self) -> bool {
        self.module.had_debug_info = true;
        self.options.keep_debug_info
    }

    /// A node by its number, or written in place.
    #[inline]
    pub(super) fn node(&mut self) -> Result<MdId> {
        if !self.is_at_node_number() {
            return self.inline_node();
        }
        let id = self.metadata.numbered.get(&self.lexer.name());
        if id.is_none() {
            self.note_undefined("metadata", self.lexer);
        }
        self.lexer.advance();
        Ok(id)
    }

    fn inline_node(&mut self) -> Result<MdId> {
        let start = self.lexer.start;
        let node = self.nested("metadata", |parser| parser.node_contents(false))?;
        let text = &self.lexer.input[start..self.lexer.previous_end];
        Ok(*self.metadata.inline.entry(text).or_insert_with(|| self.module.metadata.add(node)))
    }

    fn node_contents(&mut self, distinct: bool) -> Result<MdNode> {
        if self.lexer.token == Token::Metadata && !self.is_at_node_number() {
            return self.special_node(distinct);
        }
        if !self.lexer.eat(b'!') {
            return Err(self.lexer.expected("a metadata node"));
        }
        self.lexer.expect(b'{')?;
        let mut operands = Vec::new();
        while self.lexer.has_item(operands.len(), b'}')? {
            operands.push(if self.lexer.eat_word("null") { MdId::NONE } else { self.any_metadata()? });
        }
        Ok(MdNode::Tuple { distinct, operands: operands.into() })
    }

    /// A node, a string or a constant.
    pub(super) fn any_metadata(&mut self) -> Result<MdId> {
        if self.lexer.is(b'!') && self.lexer.next_byte() == b'"' {
            self.lexer.advance();
            let entry = self.metadata.strings.entry(self.lexer.string()?);
            return Ok(*entry.or_insert_with_key(|text| self.module.metadata.add(MdNode::String(text.as_ref().into()))));
        }
        if self.lexer.is(b'!') || self.lexer.token == Token::Metadata {
            return self.node();
        }
        let in_body = self.function.id.is_some();
        let swap_if_in_body = |parser: &mut Self| {
            if in_body {
                std::mem::swap(&mut parser.function, &mut parser.module.constants);
            }
        };
        swap_if_in_body(self);
        let constant = self.typed_constant();
        swap_if_in_body(self);
        let entry = self.metadata.constants.entry(constant?);
        Ok(*entry.or_insert_with_key(|&constant| self.module.metadata.add(MdNode::Constant(constant))))
    }

    fn special_node(&mut self, distinct: bool) -> Result<MdNode> {
        let spelling = String::from_utf8_lossy(self.lexer.text);
        let Some(&name) = NODES.get(&*spelling) else {
            return self.refuse(format_args!("the metadata node '!{spelling}'"));
        };
        self.lexer.advance();
        if self.lexer.is(b'(') && !self.keeps_debug_info() {
            self.lexer.skip_brackets(b'(', b')');
            return Ok(empty_tuple());
        }
        self.lexer.expect(b'(')?;
        let mut fields = Vec::new();
        while self.lexer.has_item(fields.len(), b')')? {
            let mut field_name = "";
            if name != "DIExpression" {
                let known = FIELDS.get(&*String::from_utf8_lossy(self.lexer.text));
                let known = known.filter(|_| self.lexer.token == Token::Label);
                field_name = known.ok_or_else(|| self.lexer.expected(format_args!("a field of {name}")))?;
                self.lexer.advance();
            }
            fields.push((field_name, self.field()?));
        }
        Ok(MdNode::Special { distinct, name, fields: fields.into() })
    }

    fn field(&mut self) -> Result<MdField> {
        if self.lexer.eat_word("null") {
            return Ok(MdField::Node(MdId::NONE));
        }
        match self.lexer.token {
            Token::String => return Ok(MdField::String(self.lexer.string()?.into())),
            Token::Int if self.lexer.next_byte() != b'|' => {
                let small = decimal(self.lexer.text).map(i128::from);
                if let Some(number) = small.or_else(|| self.lexer.spelling().parse().ok()) {
                    self.lexer.advance();
                    return Ok(MdField::Int(number));
                }
            }
            Token::Int | Token::Word if !self.is_at_type() => {}
            _ => return self.any_metadata().map(MdField::Node),
        }
        let mut words = String::new();
        loop {
            words.push_str(&String::from_utf8_lossy(self.lexer.text));
            if !self.lexer.advance_if(matches!(self.lexer.token, Token::Int | Token::Word)) {
                return Err(self.lexer.expected("a flag"));
            }
            if !self.lexer.eat(b'|') {
                return Ok(MdField::Word(words.into()));
            }
            words.push_str(" | ");
        }
    }

    /// `!kind !node`, unless it is debug information that is not kept.
    pub(super) fn attachment(&mut self) -> Result<Option<(MdKind, MdId)>> {
        if self.lexer.token != Token::Metadata {
            return Err(self.lexer.expected("a metadata attachment"));
        }
        let name = self.lexer;
        self.lexer.advance();
        let node = self.node()?;
        let kind = match name.text {
            b"tbaa" => MdKind::TBAA,
            b"dbg" | b"DIAssignID" | b"heapallocsite" if !self.keeps_debug_info() => return Ok(None),
            _ => *self.metadata.kinds.entry(name.unescaped()).or_insert_with_key(|name| {
                self.module.metadata.kinds.push(name.as_ref().into());
                MdKind(self.module.metadata.kinds.len() as u32 - 1)
            }),
        };
        Ok(Some((kind, node)))
    }
}
