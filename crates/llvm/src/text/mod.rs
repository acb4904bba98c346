//! Reads LLVM's text straight into the IR.
//!
//! The text may use anything before it defines it, and attributes and metadata usually come last. So a quick first
//! pass only finds the top-level entities and gives each name its id. Then they are parsed kind by kind, each after
//! the kinds that it needs, and only names within a function can still be unknown. At the end the verifier runs, so
//! the parser checks types only where it could not build the IR otherwise.

mod attributes;
mod body;
mod calls;
mod constants;
mod debug;
mod globals;
mod instructions;
mod lexer;
mod memory;
mod metadata;
mod names;
mod numbers;
mod outline;
mod types;

pub(crate) use lexer::IS_NAME_BYTE;

use crate::ReadOptions;
use crate::common::{Callee, MAX_NESTING, NestingCheck, set_target, too_deep, unsupported};
use lemmac_ir::{Error, Function, GlobalId, Module, Result, Type, verify_function, verify_module};
use lexer::{Lexer, Token};
use names::NameTable;
use outline::{ANY_ENTITY, Entity, EntityKind, outline};
use rustc_hash::FxHashMap;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

struct Parser<'a> {
    lexer: Lexer<'a>,
    options: &'a ReadOptions,
    module: Module,
    /// Where values go: the body being read, or else the module's constants.
    function: Function,
    bodies: Vec<Option<Function>>,
    named_types: NameTable<'a, Option<Type>>,
    /// By the result followed by the parameters.
    call_types: FxHashMap<Vec<Type>, Type>,
    globals: NameTable<'a, GlobalId>,
    /// By global.
    callees: Vec<Callee>,
    comdats: FxHashMap<Box<[u8]>, u32>,
    attributes: attributes::AttributeTables<'a>,
    metadata: metadata::MetadataTables<'a>,
    body: body::BodyState<'a>,
    block_names: body::BlockNames<'a>,
    depth: u32,
    /// The first use of a name that has no definition. It waits until the end, because a syntax error further on,
    /// such as a lost brace, may be what hides the definition.
    undefined: Option<Error>,
}

/// Gives an error from the shared helpers its place.
trait Placed {
    fn at(self, offset: usize) -> Self;
}

impl<T> Placed for Result<T> {
    #[inline]
    fn at(self, offset: usize) -> Self {
        self.map_err(|error| error.or_at(Some(offset as u32)))
    }
}

#[cold]
fn error_at(offset: usize, message: impl Into<String>) -> Error {
    Error::at(offset as u32, message)
}

/// Returns the verified module, and its bodies by global.
pub fn read(input: &[u8], options: &ReadOptions) -> Result<(Module, Vec<Option<Function>>)> {
    if input.len() >= 1 << 31 {
        return Err(unsupported("text of 2 GiB or more"));
    }
    let lexer = Lexer::new(input, if input.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
    let mut parser = Parser {
        lexer,
        options,
        module: Module::default(),
        function: Function::default(),
        bodies: Vec::new(),
        named_types: NameTable::default(),
        call_types: FxHashMap::default(),
        globals: NameTable::default(),
        callees: Vec::new(),
        comdats: FxHashMap::default(),
        attributes: Default::default(),
        metadata: metadata::MetadataTables::new(input.len()),
        body: Default::default(),
        block_names: Default::default(),
        depth: 0,
        undefined: None,
    };
    parser.entities(&outline(lexer)?)?;
    let Parser { mut module, function, bodies, undefined, .. } = parser;
    undefined.map_or(Ok(()), Err)?;
    module.constants = function;
    verify_module(&module)?;
    bodies.iter().flatten().try_for_each(|body| verify_function(&module, body))?;
    Ok((module, bodies))
}

impl<'a> Parser<'a> {
    fn entities(&mut self, entities: &[Entity]) -> Result<()> {
        use EntityKind::*;
        let of_kind = |kind| entities.iter().filter(move |entity| entity.kind == kind);
        self.header(of_kind(Header))?;
        of_kind(Type).try_for_each(|entity| self.declare_type(entity))?;
        of_kind(Type).try_for_each(|entity| self.entity(entity, Self::type_definition))?;
        let mut nesting = NestingCheck::default();
        for entity in of_kind(Type) {
            self.seek(entity.start);
            let ty = self.named_type()?;
            nesting.check(&self.module.types, ty).at(entity.start)?;
        }
        of_kind(Comdat).try_for_each(|entity| self.entity(entity, Self::comdat_definition))?;
        of_kind(AttributeGroup).try_for_each(|entity| self.entity(entity, Self::attribute_group))?;
        // The order of bitcode.
        let globals = of_kind(Variable).chain(of_kind(Function)).chain(of_kind(Alias));
        globals.clone().try_for_each(|entity| self.declare_global(entity))?;
        of_kind(Metadata).try_for_each(|entity| self.declare_metadata(entity))?;
        self.find_addressed_blocks(&globals.clone().collect::<Vec<_>>())?;
        of_kind(Metadata).try_for_each(|entity| self.entity(entity, Self::metadata_definition))?;
        globals.into_iter().try_for_each(|entity| self.global_definition(entity))
    }

    fn seek(&mut self, offset: usize) {
        self.lexer = Lexer::new(self.lexer.input, offset);
    }

    /// Runs `parse` on an entity, which it must use up.
    fn entity(&mut self, entity: &Entity, parse: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.seek(entity.start);
        parse(self)?;
        if self.lexer.start == entity.end { Ok(()) } else { Err(self.lexer.expected(ANY_ENTITY)) }
    }

    fn header<'e>(&mut self, entities: impl Iterator<Item = &'e Entity>) -> Result<()> {
        let (mut triple, mut layout, mut layout_offset) = (String::new(), String::new(), 0);
        for entity in entities {
            self.entity(entity, |Self { lexer, module, .. }| {
                let assigned = |lexer: &mut Lexer<'a>| lexer.expect(b'=').and_then(|()| lexer.string());
                if lexer.eat_word("source_filename") {
                    module.source_filename = assigned(lexer)?.into();
                } else if lexer.eat_word("module") {
                    lexer.expect_word("asm")?;
                    module.assembly.extend_from_slice(&lexer.string()?);
                    module.assembly.push(b'\n');
                } else if lexer.eat_word("target") && lexer.eat_word("triple") {
                    triple = String::from_utf8_lossy(&assigned(lexer)?).into_owned();
                } else {
                    lexer.expect_word("datalayout")?;
                    (layout, layout_offset) = (String::from_utf8_lossy(&assigned(lexer)?).into_owned(), entity.start);
                }
                Ok(())
            })?;
        }
        set_target(&mut self.module, &triple, &layout, self.options).at(layout_offset)
    }

    /// Runs one level of a recursion that follows the input's nesting.
    fn nested<T>(&mut self, what: &str, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(too_deep(what)).at(self.lexer.start);
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn refuse<T>(&self, feature: impl std::fmt::Display) -> Result<T> {
        Err(unsupported(feature)).at(self.lexer.start)
    }

    #[cold]
    fn redefinition<T>(&self) -> Result<T> {
        let name = self.lexer.spelling();
        let sigil = if self.lexer.token == Token::Label { "%" } else { "" };
        Err(self.lexer.error(format!("redefinition of '{sigil}{}'", name.trim_end_matches(':'))))
    }

    /// Notes that the name at `lexer` has no definition.
    #[cold]
    fn note_undefined(&mut self, what: &str, lexer: Lexer) {
        self.undefined.get_or_insert_with(|| lexer.error(format!("use of undefined {what} '{}'", lexer.spelling())));
    }
}
