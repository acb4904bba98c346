//! A function's blocks and local names.
//!
//! A value that is used before its definition is a placeholder until then. Blocks get their ids in the order of their
//! definitions, as in bitcode, so edges and the operands of phis wait until the body ends.

use super::lexer::{Lexer, Token};
use super::names::{Name, NameTable};
use super::outline::Entity;
use super::{Parser, error_at};
use lemmac_ir::{Block, Error, Function, GlobalId, Inst, Kind, Loc, MdKind, Op, Result, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// An index into [`BodyState::labels`].
#[derive(Clone, Copy)]
pub struct Label(u32);

#[derive(Clone, Copy, Default)]
enum Local {
    #[default]
    Unseen,
    Value(Value),
    Label(Label),
}

#[derive(Default)]
pub struct BodyState<'a> {
    locals: NameTable<'a, Local>,
    /// Each label's block once it is defined, and where it is first named.
    labels: Vec<(Block, u32)>,
    /// The number that the next value or block without a name gets.
    next_number: u64,
    placeholders: Vec<Value>,
    edges: Vec<(Block, Label)>,
    /// Each phi's entries among `incoming`.
    pub phis: Vec<(Value, Range<usize>)>,
    pub incoming: Vec<(Label, Value)>,
    pub block: Block,
    /// Of the instruction being read.
    pub loc: Loc,
}

/// The names in the functions whose blocks have their addresses taken.
#[derive(Default)]
pub struct BlockNames<'a> {
    functions: FxHashMap<GlobalId, BodyState<'a>>,
    is_complete: bool,
}

impl<'a> Parser<'a> {
    /// `end` is where the next entity starts.
    pub(super) fn function_body(
        &mut self,
        id: GlobalId,
        parameters: &[Type],
        names: &[Option<Lexer<'a>>],
        end: usize,
    ) -> Result<Function> {
        self.module.constants = std::mem::replace(&mut self.function, Function::new(id, parameters));
        let length = end.saturating_sub(self.lexer.start);
        self.function.reserve(length / 48, length / 320);
        let body = &mut self.body;
        body.locals.reset(length);
        body.labels.clear();
        body.next_number = 0;
        for (index, name) in names.iter().enumerate() {
            self.define_value(name.as_ref(), self.function.arguments[index])?;
        }
        self.lexer.expect(b'{')?;
        loop {
            self.block()?;
            while self.lexer.eat_word("uselistorder") {
                self.skip_use_list_order()?;
            }
            if self.lexer.eat(b'}') {
                break;
            }
        }
        self.finish_body()?;
        Ok(std::mem::replace(&mut self.function, std::mem::take(&mut self.module.constants)))
    }

    /// Steps over `TYPE VALUE, { INDICES }`.
    fn skip_use_list_order(&mut self) -> Result<()> {
        if self.lexer.word() == b"label" {
            self.label()?;
        } else {
            self.typed_value()?;
        }
        self.lexer.expect(b',')?;
        if !self.lexer.is(b'{') {
            return Err(self.lexer.expected("'{'"));
        }
        self.lexer.skip_brackets(b'{', b'}');
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        self.body.block = self.function.add_block();
        let name = Some(self.lexer).filter(|name| name.token == Token::Label);
        self.define_block(name.as_ref())?;
        self.lexer.advance_if(name.is_some());
        loop {
            if self.lexer.token == Token::Hash {
                self.debug_record()?;
                continue;
            }
            self.body.loc = Loc::in_text(self.lexer.start);
            let name = (self.lexer.token == Token::Local).then_some(self.lexer);
            if self.lexer.advance_if(name.is_some()) {
                self.lexer.expect(b'=')?;
            }
            let value = self.instruction()?;
            if value.is_some() {
                self.anchor_debug_records(value);
                self.instruction_attachments(value)?;
            }
            if value.is_some() && self.function.ty(value) != Type::VOID {
                self.define_value(name.as_ref(), value)?;
            } else if let Some(name) = name {
                return Err(name.error("an instruction that gives no value cannot have a name"));
            }
            if value.is_some() && self.function.op(value).is_terminator() {
                return Ok(());
            }
        }
    }

    #[inline]
    fn instruction_attachments(&mut self, value: Value) -> Result<()> {
        while self.lexer.eat(b',') {
            match self.attachment()? {
                Some((MdKind::DBG, node)) => self.function[value].loc = self.debug_loc(node, self.body.loc),
                Some((kind, node)) => {
                    self.function.retain_attachments(value, |_, other, _| other != kind);
                    self.function.attach(value, kind, node);
                }
                None => {}
            }
        }
        Ok(())
    }

    /// The name that a definition states, or else the next number. Numbers may skip, but not go back.
    #[inline]
    fn defined_name(&mut self, stated: Option<&Lexer<'a>>) -> Result<Name<'a>> {
        let next = self.body.next_number;
        let name = stated.map_or(Name::Number(next), Lexer::name);
        if let Name::Number(number) = name {
            if number < next {
                let message = format!("the number %{number} is taken: the next free one is %{next}");
                return Err(stated.unwrap_or(&self.lexer).error(message));
            }
            self.body.next_number = number.saturating_add(1);
        }
        Ok(name)
    }

    #[cold]
    fn local_redefinition(&mut self, stated: Option<&Lexer<'a>>) -> Result<()> {
        let Some(&stated) = stated else {
            return Err(self.lexer.error("a number stands for both a value and a block"));
        };
        self.lexer = stated;
        self.redefinition()
    }

    #[inline]
    fn define_value(&mut self, stated: Option<&Lexer<'a>>, value: Value) -> Result<()> {
        let name = self.defined_name(stated)?;
        if self.options.keep_names && !name.bytes().is_empty() {
            self.function.names.values.insert(value, name.bytes().into());
        }
        match std::mem::replace(self.body.locals.slot(name), Local::Value(value)) {
            Local::Unseen => Ok(()),
            Local::Value(earlier) if self.function.op(earlier) == Op::Placeholder => {
                if self.function.ty(earlier) != self.function.ty(value) {
                    return Err(self.type_mismatch(&self.first_use(earlier), value, self.function.ty(earlier)));
                }
                self.function.replace(earlier, value);
                Ok(())
            }
            _ => self.local_redefinition(stated),
        }
    }

    fn define_block(&mut self, stated: Option<&Lexer<'a>>) -> Result<()> {
        let (name, block) = (self.defined_name(stated)?, self.body.block);
        if self.options.keep_names && !name.bytes().is_empty() {
            self.function.names.blocks.insert(block, name.bytes().into());
        }
        match self.label_named(name) {
            Some(Label(index)) if self.body.labels[index as usize].0.is_none() => {
                self.body.labels[index as usize].0 = block;
                Ok(())
            }
            _ => self.local_redefinition(stated),
        }
    }

    /// Nothing if the name is a value's.
    #[inline]
    fn label_named(&mut self, name: Name<'a>) -> Option<Label> {
        let slot = self.body.locals.slot(name);
        if let Local::Unseen = slot {
            *slot = Local::Label(Label(self.body.labels.len() as u32));
            self.body.labels.push((Block::NONE, self.lexer.start as u32));
        }
        if let Local::Label(label) = *slot { Some(label) } else { None }
    }

    /// `%name`, of a block.
    pub(super) fn label_name(&mut self) -> Result<Label> {
        let label = (self.lexer.token == Token::Local).then(|| self.label_named(self.lexer.name())).flatten();
        let label = label.ok_or_else(|| self.lexer.expected("the name of a block"))?;
        self.lexer.advance();
        Ok(label)
    }

    fn label(&mut self) -> Result<Label> {
        self.lexer.expect_word("label")?;
        self.label_name()
    }

    /// `label %name`, as the current block's next successor.
    pub(super) fn successor(&mut self) -> Result<()> {
        let label = self.label()?;
        self.body.edges.push((self.body.block, label));
        Ok(())
    }

    #[inline]
    pub(super) fn local_value(&mut self, ty: Type) -> Result<Value> {
        let slot = self.body.locals.slot(self.lexer.name());
        let value = match *slot {
            Local::Value(value) if self.function.ty(value) == ty => value,
            Local::Value(value) => return Err(self.type_mismatch(&self.lexer, value, ty)),
            Local::Unseen if !matches!(ty.kind(), Kind::Void | Kind::Label | Kind::Function) => {
                let inst = Inst::new(Op::Placeholder, ty).with_loc(Loc::in_text(self.lexer.start));
                let placeholder = self.function.create(inst, &[]);
                *slot = Local::Value(placeholder);
                self.body.placeholders.push(placeholder);
                placeholder
            }
            _ => return Err(self.lexer.error(format!("'{}' is not a value", self.lexer.spelling()))),
        };
        self.lexer.advance();
        Ok(value)
    }

    fn first_use(&self, placeholder: Value) -> Lexer<'a> {
        Lexer::new(self.lexer.input, self.function.input_offset(placeholder).unwrap_or(0) as usize)
    }

    #[cold]
    fn type_mismatch(&self, usage: &Lexer, value: Value, wanted: Type) -> Error {
        let (name, found, wanted) = (usage.spelling(), self.describe(self.function.ty(value)), self.describe(wanted));
        usage.error(format!("'{name}' has type '{found}', but is used as '{wanted}'"))
    }

    fn finish_body(&mut self) -> Result<()> {
        let undefined =
            |what: &str, usage: Lexer| usage.error(format!("use of undefined {what} '{}'", usage.spelling()));
        if let Some(&value) = self.body.placeholders.iter().find(|&&value| self.function.op(value) == Op::Placeholder) {
            return Err(undefined("value", self.first_use(value)));
        }
        let Self { body, function, .. } = self;
        if let Some(&(_, offset)) = body.labels.iter().find(|label| label.0.is_none()) {
            return Err(undefined("label", Lexer::new(self.lexer.input, offset as usize)));
        }
        body.placeholders.clear();
        let block_of = |label: Label| body.labels[label.0 as usize].0;
        body.edges.drain(..).for_each(|(from, label)| function.add_edge(from, block_of(label)));
        let mut pairs = Vec::new();
        for (phi, entries) in body.phis.drain(..) {
            pairs.clear();
            pairs.extend(body.incoming[entries].iter().map(|&(label, value)| (block_of(label), value)));
            function.set_incoming(phi, &mut pairs)?;
        }
        body.incoming.clear();
        Ok(())
    }

    /// A `blockaddress` needs a block's id, perhaps before its function is read. So the few functions that one names
    /// are read an extra time, first, for the names of their blocks. `globals` is indexed by id.
    pub(super) fn find_addressed_blocks(&mut self, globals: &[&Entity]) -> Result<()> {
        let keyword = b"blockaddress";
        let mut seen = FxHashSet::default();
        for offset in memchr::memmem::find_iter(self.lexer.input, keyword) {
            self.seek(offset + keyword.len());
            if self.lexer.eat(b'(')
                && self.lexer.token == Token::Global
                && let id = self.globals.get(&self.lexer.name())
                && let Some(entity) = globals.get(id.index())
                && seen.insert(id)
            {
                self.global_definition(entity)?;
                let names = std::mem::take(&mut self.body);
                self.block_names.functions.insert(id, names);
            }
        }
        self.block_names.is_complete = true;
        Ok(())
    }

    pub(super) fn block_address(&mut self, ty: Type) -> Result<Value> {
        let start = self.lexer.start;
        self.lexer.advance();
        self.lexer.expect(b'(')?;
        let function = self.globals.get(&self.lexer.name());
        if !self.lexer.advance_if(self.lexer.token == Token::Global) {
            return Err(self.lexer.expected("the name of a function"));
        }
        self.lexer.expect(b',')?;
        let name = self.lexer.name();
        if !self.lexer.advance_if(self.lexer.token == Token::Local) {
            return Err(self.lexer.expected("the name of a block"));
        }
        self.lexer.expect(b')')?;
        if !self.block_names.is_complete {
            return Ok(self.function.poison(ty));
        }
        let names = self.block_names.functions.get(&function);
        match names.map(|body| (body, body.locals.get(&name))) {
            Some((body, Local::Label(Label(index @ 1..)))) => {
                Ok(self.function.block_address(ty, function, body.labels[index as usize].0))
            }
            Some((_, Local::Label(_))) => Err(error_at(start, "the entry block's address cannot be taken")),
            _ => Err(error_at(start, "the blockaddress names no block of a defined function")),
        }
    }
}
