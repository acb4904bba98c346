//! Attributes.
//!
//! Nearly every call repeats a list that has been seen before. So the parser first only steps over attributes and
//! notes where they are. It builds a list only if their text is new.

use super::lexer::{Lexer, Token};
use super::names::Name;
use super::{Parser, Placed};
use crate::common::{AttrInterner, alignment, function_attributes, value_attributes};
use crate::conventions::convention_named;
use lemmac_ir::{AttrList, AttrListId, Attribute, Convention, Result};
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// Here `align` is the function's own, and no attribute.
    Function,
    Result,
    Parameter(usize),
}

/// Where the attributes of one function or call are in the input.
pub type Spans = smallvec::SmallVec<[(Position, Range<usize>); 8]>;

#[derive(Default)]
pub struct AttributeTables<'a> {
    groups: FxHashMap<Name<'a>, Vec<Attribute>>,
    by_text: FxHashMap<Vec<u8>, AttrListId>,
    key: Vec<u8>,
    interner: AttrInterner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Word,
    Int,
    Type,
    Text,
}

#[rustfmt::skip]
fn form_of(word: &[u8]) -> Option<Form> {
    Some(match word {
        b"align" | b"alignstack" | b"dereferenceable" | b"dereferenceable_or_null" => Form::Int,
        b"byref" | b"byval" | b"elementtype" | b"inalloca" | b"preallocated" | b"sret" => Form::Type,
        b"allockind" | b"allocsize" | b"captures" | b"initializes" | b"memory" | b"nofpclass" | b"range" | b"uwtable"
        | b"vscale_range" => Form::Text,
        b"allocalign" | b"allocptr" | b"alwaysinline" | b"argmemonly" | b"builtin" | b"cold" | b"convergent"
        | b"coro_elide_safe" | b"coro_only_destroy_when_complete" | b"dead_on_return" | b"dead_on_unwind"
        | b"disable_sanitizer_instrumentation" | b"fn_ret_thunk_extern" | b"hot" | b"hybrid_patchable" | b"immarg"
        | b"inaccessiblemem_or_argmemonly" | b"inaccessiblememonly" | b"inlinehint" | b"inreg" | b"jumptable"
        | b"minsize" | b"mustprogress" | b"naked" | b"nest" | b"noalias" | b"nobuiltin" | b"nocallback" | b"nocapture"
        | b"nocf_check" | b"nocreateundeforpoison" | b"nodivergencesource" | b"noduplicate" | b"noext" | b"nofree"
        | b"noimplicitfloat" | b"noinline" | b"nomerge" | b"nonlazybind" | b"nonnull" | b"noprofile" | b"norecurse"
        | b"noredzone" | b"noreturn" | b"nosanitize_bounds" | b"nosanitize_coverage" | b"nosync" | b"noundef"
        | b"nounwind" | b"null_pointer_is_valid" | b"optdebug" | b"optforfuzzing" | b"optnone" | b"optsize"
        | b"presplitcoroutine" | b"readnone" | b"readonly" | b"returned" | b"returns_twice" | b"safestack"
        | b"sanitize_address" | b"sanitize_alloc_token" | b"sanitize_hwaddress" | b"sanitize_memory"
        | b"sanitize_memtag" | b"sanitize_numerical_stability" | b"sanitize_realtime" | b"sanitize_realtime_blocking"
        | b"sanitize_thread" | b"sanitize_type" | b"shadowcallstack" | b"signext" | b"skipprofile" | b"speculatable"
        | b"speculative_load_hardening" | b"ssp" | b"sspreq" | b"sspstrong" | b"strictfp" | b"swiftasync"
        | b"swifterror" | b"swiftself" | b"willreturn" | b"writable" | b"writeonly" | b"zeroext" => Form::Word,
        _ => return None,
    })
}

/// The text up to the parenthesis that closes an attribute, with any run of blanks as one space.
fn parenthesized_text(lexer: &mut Lexer) -> Result<Box<str>> {
    let (mut text, mut depth) = (String::new(), 0);
    while depth > 0 || !lexer.eat(b')') {
        match lexer.token {
            Token::End | Token::Unclosed => return Err(lexer.expected("')'")),
            Token::Sign(b'(') => depth += 1,
            Token::Sign(b')') => depth -= 1,
            _ => {}
        }
        if !text.is_empty() && lexer.previous_end < lexer.start {
            text.push(' ');
        }
        text.push_str(&String::from_utf8_lossy(&lexer.input[lexer.start..lexer.end]));
        lexer.advance();
    }
    Ok(text.into())
}

impl Parser<'_> {
    /// Steps over any attributes, and notes where they are.
    #[inline]
    pub(super) fn skip_attributes(&mut self, position: Position, spans: &mut Spans) {
        let lexer = &mut self.lexer;
        let start = lexer.start;
        loop {
            match lexer.token {
                Token::Hash if position == Position::Function && !lexer.text.starts_with(b"dbg") => lexer.advance(),
                Token::String => {
                    lexer.advance();
                    if lexer.eat(b'=') {
                        lexer.advance();
                    }
                }
                Token::Word if position == Position::Function && lexer.text == b"align" => break,
                Token::Word => {
                    let Some(form) = form_of(lexer.text) else { break };
                    lexer.advance();
                    if form != Form::Word && lexer.is(b'(') {
                        lexer.skip_brackets(b'(', b')');
                    } else if form == Form::Int {
                        lexer.advance();
                    }
                }
                _ => break,
            }
        }
        if lexer.start > start {
            spans.push((position, start..lexer.previous_end));
        }
    }

    pub(super) fn attribute_list(&mut self, spans: &Spans) -> Result<AttrListId> {
        let key = &mut self.attributes.key;
        key.clear();
        for (position, span) in spans {
            let code = match *position {
                Position::Function => 0,
                Position::Result => 1,
                Position::Parameter(index) => index + 2,
            };
            key.extend_from_slice(&((code as u64) << 32 | span.len() as u64).to_le_bytes());
            key.extend_from_slice(&self.lexer.input[span.clone()]);
        }
        if let Some(&known) = self.attributes.by_text.get(key) {
            return Ok(known);
        }
        let (resume, mut list) = (self.lexer, AttrList::default());
        for (position, span) in spans {
            self.seek(span.start);
            let mut all = Vec::new();
            while self.lexer.start < span.end {
                self.attribute(&mut all)?;
            }
            match *position {
                Position::Function => list.function = function_attributes(all),
                Position::Result => list.result = value_attributes(all),
                Position::Parameter(index) => {
                    list.parameters.resize_with(index, Default::default);
                    list.parameters.push(value_attributes(all));
                }
            }
        }
        self.lexer = resume;
        let tables = &mut self.attributes;
        let id = tables.interner.intern(&mut self.module.attribute_lists, list);
        tables.by_text.insert(tables.key.clone(), id);
        Ok(id)
    }

    fn attribute(&mut self, all: &mut Vec<Attribute>) -> Result<()> {
        if self.lexer.token == Token::Hash {
            // As in LLVM, a group that is never defined is empty.
            all.extend_from_slice(self.attributes.groups.get(&self.lexer.name()).map_or(&[], Vec::as_slice));
            self.lexer.advance();
            return Ok(());
        }
        if self.lexer.token == Token::String {
            let key = self.lexer.string()?;
            let value = if self.lexer.eat(b'=') { self.lexer.string()? } else { Default::default() };
            all.push(Attribute::String(key.into(), value.into()));
            return Ok(());
        }
        let (start, name) = (self.lexer.start, self.lexer.word_str());
        let form = self.lexer.expect_named("an attribute", |word| form_of(word.as_bytes()))?;
        all.push(match form {
            Form::Word => Attribute::Word(name.into()),
            Form::Text if name == "uwtable" && !self.lexer.is(b'(') => Attribute::Word(name.into()),
            Form::Text => {
                self.lexer.expect(b'(')?;
                if name == "range" {
                    self.check_range()?;
                }
                Attribute::Text(name.into(), parenthesized_text(&mut self.lexer)?)
            }
            Form::Type => {
                self.lexer.expect(b'(')?;
                let ty = self.ty()?;
                self.lexer.expect(b')')?;
                Attribute::Type(name.into(), ty)
            }
            Form::Int => {
                let parenthesized = !self.lexer.eat(b'=') && self.lexer.eat(b'(');
                let value = self.lexer.unsigned()?;
                if parenthesized {
                    self.lexer.expect(b')')?;
                }
                Attribute::Int(name.into(), if name.starts_with("align") { alignment(value).at(start)? } else { value })
            }
        });
        Ok(())
    }

    /// Looks ahead, since the attribute is kept as text.
    fn check_range(&mut self) -> Result<()> {
        let start = self.lexer;
        if !self.ty()?.is_int() {
            return Err(start.expected("an integer type"));
        }
        for sign in [b',', b')'] {
            if !self.lexer.advance_if(self.lexer.token == Token::Int) {
                return Err(self.lexer.expected("a number"));
            }
            self.lexer.expect(sign)?;
        }
        self.lexer = start;
        Ok(())
    }

    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.lexer.advance();
        let name = self.lexer.name();
        if !self.lexer.advance_if(self.lexer.token == Token::Hash) {
            return Err(self.lexer.expected("an attribute group such as '#0'"));
        }
        self.lexer.expect(b'=')?;
        self.lexer.expect(b'{')?;
        let mut all = Vec::new();
        while !self.lexer.eat(b'}') {
            if self.lexer.token == Token::Hash {
                return Err(self.lexer.error("an attribute group cannot name another"));
            }
            self.attribute(&mut all)?;
        }
        self.attributes.groups.entry(name).or_default().append(&mut all);
        Ok(())
    }

    #[inline]
    pub(super) fn convention(&mut self) -> Result<Convention> {
        match self.lexer.word() {
            b"void" | b"ptr" | [b'i', b'0'..=b'9', ..] => Ok(Convention::C),
            b"cc" => {
                self.lexer.advance();
                self.lexer.unsigned().map(Convention)
            }
            _ => {
                let numbered = |word: &str| word.strip_prefix("cc")?.parse().ok().map(Convention);
                Ok(self.lexer.eat_named(|word| convention_named(word).or_else(|| numbered(word))).unwrap_or_default())
            }
        }
    }
}
