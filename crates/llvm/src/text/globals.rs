//! Comdats, variables, aliases and the heads of functions.

use super::attributes::{Position, Spans};
use super::lexer::{Lexer, Token};
use super::outline::{Entity, EntityKind};
use super::{Parser, Placed, error_at};
use crate::common::{Callee, alignment, function_type};
use lemmac_ir::{
    Comdat, ComdatKind, DllStorage, Global, GlobalId, GlobalKind, Linkage, Result, TlsModel, Type, UnnamedAddr, Value,
    Visibility,
};

impl<'a> Parser<'a> {
    pub(super) fn comdat_definition(&mut self) -> Result<()> {
        let name: Box<[u8]> = self.lexer.unescaped().into();
        if self.comdats.insert(name.clone(), self.module.comdats.len() as u32).is_some() {
            return self.redefinition();
        }
        self.lexer.advance();
        self.lexer.expect(b'=')?;
        self.lexer.expect_word("comdat")?;
        let kind = self.lexer.expect_named("a comdat's selection kind", ComdatKind::from_name)?;
        self.module.comdats.push(Comdat { name, kind });
        Ok(())
    }

    /// Adds a global with the name at `name`.
    pub(super) fn add_global(&mut self, name: Lexer<'a>, kind: GlobalKind, value_type: Type) -> GlobalId {
        let (id, key) = (GlobalId::new(self.module.globals.len()), name.name());
        let global = Global::new(key.bytes().into(), kind, value_type);
        self.module.globals.push(Global { offset: Some(name.start as u32), ..global });
        self.callees.push(Callee::classify(key.bytes()));
        self.bodies.push(None);
        *self.globals.slot(key) = id;
        id
    }

    /// Gives a global its id. A function with no name is left for its definition to report.
    pub(super) fn declare_global(&mut self, entity: &Entity) -> Result<()> {
        self.seek(entity.name);
        if self.lexer.token != Token::Global {
            return self.entity(entity, |parser| parser.function_definition(entity));
        }
        if let Some(other) = self.module.globals.get(self.globals.get(&self.lexer.name()).index()) {
            self.seek(entity.name.max(other.offset.unwrap_or(0) as usize));
            return self.redefinition();
        }
        if self.lexer.name().bytes().contains(&0) {
            return Err(self.lexer.error("a global's name cannot hold a null byte"));
        }
        self.add_global(self.lexer, GlobalKind::Removed, Type::VOID);
        Ok(())
    }

    pub(super) fn global_definition(&mut self, entity: &Entity) -> Result<()> {
        self.entity(entity, |parser| match entity.kind {
            EntityKind::Function => parser.function_definition(entity),
            _ => parser.variable_or_alias(),
        })
    }

    /// A global with what comes first in every definition, and whether it states its linkage.
    fn linkage_and_visibility(&mut self) -> (Global, bool) {
        let lexer = &mut self.lexer;
        let mut global = Global::new(Box::default(), GlobalKind::Removed, Type::VOID);
        let linkage = lexer.eat_named(Linkage::from_name);
        global.linkage = linkage.unwrap_or(Linkage::External);
        global.dso_local = !lexer.eat_word("dso_preemptable") && lexer.eat_word("dso_local");
        global.visibility = lexer.eat_named(Visibility::from_name).unwrap_or(Visibility::Default);
        global.dll_storage = lexer.eat_named(DllStorage::from_name).unwrap_or(DllStorage::Default);
        global.dso_local |= global.binds_locally();
        (global, linkage.is_some())
    }

    /// Takes the name, and returns the id that [`Self::declare_global`] gave it.
    fn own_name(&mut self, global: &mut Global) -> Result<GlobalId> {
        let id = self.globals.get(&self.lexer.name());
        if self.lexer.token != Token::Global || id.is_none() {
            return Err(self.lexer.expected("a name such as '@f'"));
        }
        (global.name, global.offset) = (self.module[id].name.clone(), self.module[id].offset);
        self.lexer.advance();
        Ok(id)
    }

    fn thread_local(&mut self) -> Result<Option<TlsModel>> {
        if !self.lexer.eat_word("thread_local") {
            return Ok(None);
        }
        if !self.lexer.eat(b'(') {
            return Ok(Some(TlsModel::GeneralDynamic));
        }
        let model = self.lexer.expect_named("a thread-local model", TlsModel::from_name)?;
        self.lexer.expect(b')').map(|()| Some(model))
    }

    fn variable_or_alias(&mut self) -> Result<()> {
        let id = self.globals.get(&self.lexer.name());
        self.lexer.advance();
        self.lexer.expect(b'=')?;
        let (mut global, states_linkage) = self.linkage_and_visibility();
        (global.name, global.offset) = (self.module[id].name.clone(), self.module[id].offset);
        global.thread_local = self.thread_local()?;
        global.unnamed_addr = self.lexer.eat_named(UnnamedAddr::from_name).unwrap_or(UnnamedAddr::No);
        if let keyword @ (b"alias" | b"ifunc") = self.lexer.word() {
            self.lexer.advance();
            global.value_type = self.ty()?;
            self.lexer.expect(b',')?;
            let target = if self.is_at_type() { self.typed_constant() } else { self.expression_of_any_type() }?;
            global.address_space = self.function.ty(target).address_space();
            global.kind =
                if keyword == b"alias" { GlobalKind::Alias { target } } else { GlobalKind::IFunc { resolver: target } };
        } else {
            global.address_space = self.address_space()?.map_or(0, Type::address_space);
            let externally_initialized = self.lexer.eat_word("externally_initialized");
            let constant = self.lexer.eat_word("constant");
            if !constant && !self.lexer.eat_word("global") {
                return Err(self.lexer.expected("'global' or 'constant'"));
            }
            global.value_type = self.ty()?;
            let is_declaration = states_linkage && matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
            let initializer = if is_declaration { Value::NONE } else { self.constant(global.value_type)? };
            let attributes = Default::default();
            global.kind = GlobalKind::Variable { initializer, constant, externally_initialized, attributes };
        }
        while self.lexer.eat(b',') {
            if !self.global_property(&mut global)? {
                return Err(self.lexer.expected("a property of a global"));
            }
        }
        if let GlobalKind::Variable { attributes, .. } = &mut global.kind {
            let mut spans = Spans::new();
            self.skip_attributes(Position::Function, &mut spans);
            *attributes = self.attribute_list(&spans)?;
        }
        self.module.globals[id.index()] = global;
        Ok(())
    }

    /// Reads a section, a comdat, an alignment or an attachment, if one comes next.
    fn global_property(&mut self, global: &mut Global) -> Result<bool> {
        let keyword = self.lexer;
        match keyword.word() {
            _ if keyword.token == Token::Metadata && keyword.next_byte() != b'=' => {
                global.attachments.extend(self.attachment()?);
            }
            b"section" => {
                self.lexer.advance();
                global.section = Some(self.lexer.string()?).filter(|name| !name.is_empty()).map(Box::from);
            }
            b"align" => {
                self.lexer.advance();
                global.align = Some(self.lexer.unsigned().and_then(alignment).at(keyword.start)?);
            }
            b"comdat" => {
                self.lexer.advance();
                let mut name = global.name.clone();
                if self.lexer.eat(b'(') {
                    name = self.lexer.unescaped().into();
                    if !self.lexer.advance_if(self.lexer.token == Token::Comdat) {
                        return Err(self.lexer.expected("a comdat such as '$c'"));
                    }
                    self.lexer.expect(b')')?;
                }
                let undefined = || keyword.error(format!("use of undefined comdat '${}'", name.escape_ascii()));
                global.comdat = Some(*self.comdats.get(&name).ok_or_else(undefined)?);
            }
            // These only instruct the sanitizers' passes.
            b"no_sanitize_address" | b"no_sanitize_hwaddress" | b"sanitize_address_dyninit" => self.lexer.advance(),
            b"prefix" | b"prologue" => return self.refuse(format_args!("{} data", keyword.word_str())),
            b"partition" | b"code_model" | b"sanitize_memtag" | b"gc" => {
                return self.refuse(format_args!("'{}' on a global", keyword.word_str()));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn function_definition(&mut self, entity: &Entity) -> Result<()> {
        let defined = self.lexer.word() == b"define";
        self.lexer.advance();
        let mut attachments = Vec::new();
        while !defined && self.lexer.token == Token::Metadata {
            attachments.extend(self.attachment()?);
        }
        let mut global = Global { attachments, ..self.linkage_and_visibility().0 };
        let convention = self.convention()?;
        let mut spans = Spans::new();
        self.skip_attributes(Position::Result, &mut spans);
        let result = self.ty()?;
        let id = self.own_name(&mut global)?;
        self.lexer.expect(b'(')?;
        let (mut parameters, mut names, mut variadic) = (Vec::new(), Vec::new(), false);
        while !variadic && self.lexer.has_item(parameters.len(), b')')? {
            variadic = self.eat_ellipsis()?;
            if !variadic {
                parameters.push(self.ty()?);
                self.skip_attributes(Position::Parameter(names.len()), &mut spans);
                names.push(Some(self.lexer).filter(|name| self.lexer.advance_if(name.token == Token::Local)));
            }
        }
        global.value_type = function_type(&mut self.module.types, result, &parameters, variadic).at(entity.name)?;
        global.unnamed_addr = self.lexer.eat_named(UnnamedAddr::from_name).unwrap_or(UnnamedAddr::No);
        global.address_space = self.code_pointer_type()?.address_space();
        while self.lexer.word() == b"align" && self.global_property(&mut global)? {}
        self.skip_attributes(Position::Function, &mut spans);
        let attributes = self.attribute_list(&spans)?;
        while self.global_property(&mut global)? {}
        let personality = if self.lexer.eat_word("personality") { self.typed_constant()? } else { Value::NONE };
        while self.global_property(&mut global)? {}
        if !defined && personality.is_some() {
            return Err(error_at(entity.name, "a declaration cannot have a personality"));
        }
        global.kind = GlobalKind::Function { defined, convention, attributes, personality };
        self.module.globals[id.index()] = global;
        if defined {
            self.bodies[id.index()] = Some(self.function_body(id, &parameters, &names, entity.end)?);
        }
        Ok(())
    }
}
