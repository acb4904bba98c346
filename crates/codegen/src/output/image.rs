//! Lays a module out as sections, symbols and relocations, for both writers.
//!
//! First every definition gets its place, then aliases get theirs, and only then are bytes filled in. So a difference
//! of two addresses is known when it is met, and an object that is too large is refused before it takes memory.

use super::initializers::{Contents, Cursor, Sum};
use super::sections::{self, SectionKey, Standard};
use super::symbols::{Place, SymbolId, Symbols, is_emitted};
use super::{CompiledFunction, Descriptor, ExceptionTable, ObjectFormat, Symbol, refuse, refuse_module_assembly};
use lemmac_ir::{GlobalId, GlobalKind, Linkage, Module, Op, Result, Value, round_up};
use object::elf;
use rustc_hash::FxHashMap;

/// The most code and data that one object holds.
const MAX_FILE_BYTES: u64 = 2 << 30;
/// The most that a section of zeros may span: a process's whole address space.
const MAX_ZERO_BYTES: u64 = 1 << 47;
const READ_ONLY_ALIGN: u64 = 16;
const POINTER_SIZE: u64 = 8;
const LDS_ADDRESS_SPACE: u32 = 3;
/// Where a descriptor holds the distance from its start to its kernel.
const DESCRIPTOR_ENTRY: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    pub offset: u64,
    /// The ELF relocation type.
    pub kind: u32,
    pub symbol: SymbolId,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    Code(&'a CompiledFunction),
    Bytes(&'a [u8]),
    Constant(Value),
    Descriptor(&'a Descriptor),
    Exceptions(&'a ExceptionTable),
    Address(GlobalId),
    /// The section holds its bytes from the start.
    Debug,
}

/// A run of a section that one function or variable fills.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    pub owner: GlobalId,
    /// `NONE` if nothing refers to it.
    pub symbol: SymbolId,
    pub offset: u64,
    pub size: u64,
    pub align: u64,
    pub source: Source<'a>,
}

#[derive(Debug)]
pub struct Section<'a> {
    pub key: SectionKey<'a>,
    pub align: u64,
    pub size: u64,
    pub pieces: Vec<Piece<'a>>,
    /// Empty in a section of zeros.
    pub bytes: Vec<u8>,
    /// In the order of the pieces, and ascending within data.
    pub fixups: Vec<Fixup>,
}

pub struct Image<'a> {
    pub module: &'a Module,
    pub format: &'a ObjectFormat,
    pub symbols: Symbols<'a>,
    pub sections: Vec<Section<'a>>,
    section_indices: FxHashMap<SectionKey<'a>, usize>,
    file_bytes: u64,
    /// By constant.
    pub known_contents: Vec<Option<Contents>>,
    pub known_sums: FxHashMap<Value, Sum>,
}

impl<'a> Image<'a> {
    pub fn new(module: &'a Module, functions: &'a [CompiledFunction], format: &'a ObjectFormat) -> Result<Self> {
        refuse_module_assembly(module)?;
        let mut image = Self {
            module,
            format,
            symbols: Symbols::new(module, format.code_object.is_some())?,
            sections: Vec::new(),
            section_indices: FxHashMap::default(),
            file_bytes: 0,
            known_contents: vec![None; module.constants.value_count()],
            known_sums: FxHashMap::default(),
        };
        let is_retained = retained_globals(module);
        image.section(sections::TEXT.key());
        for descriptor in format.code_object.iter().flat_map(|object| &object.descriptors) {
            let (owner, size) = (descriptor.kernel, descriptor.bytes.len() as u64);
            let (symbol, source) = (image.symbols.add_descriptor(owner)?, Source::Descriptor(descriptor));
            image.place(sections::READ_ONLY.key(), Piece { owner, symbol, offset: 0, size, align: size, source })?;
        }
        for function in functions.iter().filter(|function| is_emitted(&module[function.id])) {
            image.place_function(function, is_retained[function.id.index()])?;
        }
        if let (Some(object), Some(last)) = (&format.code_object, functions.last()) {
            let (size, source) = (object.padding.len() as u64, Source::Bytes(&object.padding));
            let padding = Piece { owner: last.id, symbol: SymbolId::NONE, offset: 0, size, align: 4, source };
            image.place(sections::TEXT.key(), padding)?;
        }
        for id in module.global_ids() {
            let GlobalKind::Variable { initializer, constant, externally_initialized, .. } = module[id].kind else {
                continue;
            };
            match &*module[id].name {
                b"llvm.global_ctors" => image.place_structors(id, sections::CONSTRUCTORS)?,
                b"llvm.global_dtors" => image.place_structors(id, sections::DESTRUCTORS)?,
                _ if format.code_object.is_some() && module[id].address_space == LDS_ADDRESS_SPACE => {}
                _ if is_emitted(&module[id]) => {
                    image.place_variable(
                        id,
                        initializer,
                        constant && !externally_initialized,
                        is_retained[id.index()],
                    )?;
                }
                _ => {}
            }
        }
        module.global_ids().try_for_each(|id| image.place_alias(id))?;
        (0..image.sections.len()).try_for_each(|section| image.fill(section))?;
        if format.code_object.is_none() && module.had_debug_info {
            image.add_debug_sections(functions)?;
        }
        image.section(sections::STACK_NOTE.key());
        Ok(image)
    }

    /// The index of a section, which is made if it is new.
    pub fn section(&mut self, key: SectionKey<'a>) -> usize {
        *self.section_indices.entry(key).or_insert_with_key(|key| {
            let key = key.clone();
            self.sections.push(Section { key, align: 1, size: 0, pieces: vec![], bytes: vec![], fixups: vec![] });
            self.sections.len() - 1
        })
    }

    pub fn add_fixup(&mut self, section: usize, fixup: Fixup) {
        self.symbols[fixup.symbol].is_referenced = true;
        self.sections[section].fixups.push(fixup);
    }

    /// Appends a piece, whatever its `offset`, and defines its symbol.
    fn place(&mut self, key: SectionKey<'a>, piece: Piece<'a>) -> Result<()> {
        let owner = &self.module[piece.owner];
        if !key.has_bytes()
            && !matches!(piece.source, Source::Constant(value) if self.contents(value) == Contents::Zeros)
        {
            return Err(refuse(owner, format!("the section {} holds only zeros", key.name.escape_ascii())));
        }
        let index = self.section(key);
        let section = &mut self.sections[index];
        let offset = round_up(section.size, piece.align);
        let end = offset.saturating_add(piece.size);
        if section.key.has_bytes() {
            self.file_bytes = self.file_bytes.saturating_add(end - section.size);
        }
        if self.file_bytes > MAX_FILE_BYTES {
            return Err(refuse(
                owner,
                format!("an object holds at most {} GiB of code and data", MAX_FILE_BYTES >> 30),
            ));
        }
        (section.size, section.align) = (end, section.align.max(piece.align));
        section.pieces.push(Piece { offset, ..piece });
        self.define(piece.owner, piece.symbol, Place::At { section: index, offset }, piece.size)
    }

    fn define(&mut self, owner: GlobalId, symbol: SymbolId, place: Place, size: u64) -> Result<()> {
        let start = if let Place::At { offset, .. } = place { offset } else { 0 };
        if start.saturating_add(size) > MAX_ZERO_BYTES {
            return Err(refuse(&self.module[owner], "it does not fit in the address space"));
        }
        if symbol.is_some() {
            let entry = &mut self.symbols[symbol];
            (entry.place, entry.size) = (place, size);
        }
        Ok(())
    }

    fn place_function(&mut self, function: &'a CompiledFunction, is_retained: bool) -> Result<()> {
        let (module, owner) = (self.module, function.id);
        let global = &module[owner];
        let code = Piece {
            owner,
            symbol: self.symbols.of_global(owner),
            offset: 0,
            size: function.code.len() as u64,
            align: global.align.unwrap_or(1).max(self.format.code_align).max(function.align),
            source: Source::Code(function),
        };
        self.place(sections::choose(module, global, sections::TEXT, self.format.own_sections, is_retained)?, code)?;
        self.symbols.add_blocks(function);
        function.exceptions.iter().try_for_each(|table| self.place_exceptions(owner, table))?;
        if function.read_only.is_empty() {
            return Ok(());
        }
        let constants = Piece {
            symbol: self.symbols.add_read_only(owner),
            size: function.read_only.len() as u64,
            align: READ_ONLY_ALIGN,
            source: Source::Bytes(&function.read_only),
            ..code
        };
        self.place(sections::READ_ONLY.key_for(module, global, false)?, constants)
    }

    fn place_exceptions(&mut self, owner: GlobalId, table: &'a ExceptionTable) -> Result<()> {
        let symbol = self.symbols.add_label(format!(".Lexceptions{}", owner.0), Place::Undefined);
        self.symbols.exception_tables.insert(owner, symbol);
        let piece = Piece {
            owner,
            symbol,
            offset: 0,
            size: table.bytes.len() as u64,
            align: 4,
            source: Source::Exceptions(table),
        };
        self.place(sections::EXCEPTIONS.key_for(self.module, &self.module[owner], false)?, piece)?;
        for global in table.types.iter().map(|entry| entry.1).chain([table.personality]) {
            if !self.symbols.addresses.contains_key(&global) {
                let (symbol, size, source) = (self.symbols.add_address(global), POINTER_SIZE, Source::Address(global));
                self.place(sections::RELOCATED.key(), Piece { symbol, size, align: size, source, ..piece })?;
            }
        }
        Ok(())
    }

    fn place_variable(&mut self, id: GlobalId, initializer: Value, is_constant: bool, is_retained: bool) -> Result<()> {
        let module = self.module;
        let global = &module[id];
        let symbol = self.symbols.of_global(id);
        let (size, align) = (module.types.size_of(global.value_type), sections::variable_align(module, global));
        match global.linkage {
            Linkage::Appending => return Err(refuse(global, "ELF has no appending linkage")),
            Linkage::Common if global.thread_local.is_none() && global.section.is_none() => {
                return self.define(id, symbol, Place::Common { align }, size.max(1));
            }
            // It cannot be a common symbol, but other definitions must still be allowed.
            Linkage::Common => self.symbols[symbol].binding = elf::STB_WEAK,
            _ => {}
        }
        let usual = sections::usual_for_variable(module, global, initializer, self.contents(initializer), is_constant);
        let piece = Piece { owner: id, symbol, offset: 0, size, align, source: Source::Constant(initializer) };
        self.place(sections::choose(module, global, usual, self.format.own_sections, is_retained)?, piece)
    }

    /// Each element of the list is a priority, a function, and perhaps a global whose fate the entry shares.
    fn place_structors(&mut self, list: GlobalId, standard: Standard) -> Result<()> {
        let (module, constants) = (self.module, &self.module.constants);
        for element in list_elements(module, list).filter(|&element| constants.op(element) == Op::Aggregate) {
            let malformed = || refuse(&module[list], "an element is not a priority and a function");
            let [priority, function, ref rest @ ..] = constants.operand_list(element)[..] else {
                return Err(malformed());
            };
            let priority = constants.as_u64(priority).filter(|_| constants.ty(function) == lemmac_ir::Type::PTR);
            let mut key = standard.key_with_priority(priority.ok_or_else(malformed)?);
            if let Some(&companion) = rest.first().filter(|&&companion| constants.op(companion) == Op::Global) {
                let companion = &module[constants.global_of(companion).0];
                if !is_emitted(companion) {
                    continue;
                }
                key = key.owned_by(module, companion, false)?;
            }
            if !constants.is_zero(function) {
                let (size, source) = (POINTER_SIZE, Source::Constant(function));
                self.place(key, Piece { owner: list, symbol: SymbolId::NONE, offset: 0, size, align: size, source })?;
            }
        }
        Ok(())
    }

    /// Places an alias or an ifunc, and with it the aliases that lie between it and a function or a variable.
    fn place_alias(&mut self, id: GlobalId) -> Result<()> {
        let module = self.module;
        let mut chain: Vec<(GlobalId, i64)> = Vec::new();
        let mut base = id;
        while let GlobalKind::Alias { target } | GlobalKind::IFunc { resolver: target } = module[base].kind
            && is_emitted(&module[base])
            && self.symbols[self.symbols.of_global(base)].place == Place::Undefined
        {
            match self.evaluate(base, target)? {
                Sum { plus: Some(next), minus: None, offset }
                    if next.index() < module.globals.len() && chain.len() < module.globals.len() =>
                {
                    chain.push((base, offset));
                    base = GlobalId(next.0);
                }
                _ => return Err(refuse(&module[base], "its target is not a place in a function or a variable")),
            }
        }
        let mut target = self.symbols.of_global(base);
        for (alias, distance) in chain.into_iter().rev() {
            let (global, symbol) = (&module[alias], self.symbols.of_global(alias));
            let known = &self.symbols[target];
            let Place::At { section, offset } = known.place else {
                return Err(refuse(global, "its target is not defined in a section of this module"));
            };
            let (root, root_distance) = known.alias_of.unwrap_or((target, 0));
            let (kind, target_size) = (known.kind, known.size);
            let entry = &mut self.symbols[symbol];
            entry.place = Place::At { section, offset: offset.wrapping_add_signed(distance) };
            entry.alias_of = Some((root, root_distance.wrapping_add(distance)));
            entry.size = match kind {
                elf::STT_FUNC | elf::STT_GNU_IFUNC => target_size,
                _ => module.types.size_of(global.value_type).min(target_size),
            };
            if entry.kind != elf::STT_GNU_IFUNC {
                entry.kind = kind;
            }
            target = symbol;
        }
        Ok(())
    }

    fn fill(&mut self, section: usize) -> Result<()> {
        if !self.sections[section].key.has_bytes() {
            return Ok(());
        }
        self.sections[section].bytes = vec![0; self.sections[section].size as usize];
        for index in 0..self.sections[section].pieces.len() {
            let Piece { owner, offset, source, .. } = self.sections[section].pieces[index];
            let at = Cursor { owner, section, offset };
            match source {
                Source::Constant(value) => self.write_constant(at, value)?,
                Source::Bytes(bytes) => self.write_bytes(at, bytes),
                Source::Descriptor(descriptor) => {
                    self.write_bytes(at, &descriptor.bytes);
                    let (kind, symbol) = (self.format.relative[0], self.symbols.of_global(owner));
                    let (offset, addend) = (offset + DESCRIPTOR_ENTRY, DESCRIPTOR_ENTRY as i64);
                    self.add_fixup(section, Fixup { offset, kind, symbol, addend });
                }
                Source::Debug => {}
                Source::Exceptions(table) => {
                    self.write_bytes(at, &table.bytes);
                    for (distance, global) in &table.types {
                        let (kind, symbol) = (self.format.relative[1], self.symbols.addresses[global]);
                        self.add_fixup(
                            section,
                            Fixup { offset: offset + u64::from(*distance), kind, symbol, addend: 0 },
                        );
                    }
                }
                Source::Address(global) => {
                    let (kind, symbol) =
                        (self.format.absolute[0], self.symbols.resolve(owner, Symbol::Global(global))?);
                    self.add_fixup(section, Fixup { offset, kind, symbol, addend: 0 });
                }
                Source::Code(function) => {
                    self.write_bytes(at, &function.code);
                    for relocation in &function.relocations {
                        let symbol = self.symbols.resolve_in_code(owner, relocation.symbol)?;
                        let offset = offset + u64::from(relocation.offset);
                        self.add_fixup(
                            section,
                            Fixup { offset, kind: relocation.kind, symbol, addend: relocation.addend },
                        );
                    }
                }
            }
        }
        Ok(())
    }
}

/// The elements of an array such as `llvm.used`.
fn list_elements(module: &Module, list: GlobalId) -> impl Iterator<Item = Value> {
    let constants = &module.constants;
    let initializer = match module[list].kind {
        GlobalKind::Variable { initializer, .. } if initializer.is_some() => Some(constants.resolve(initializer)),
        _ => None,
    };
    let array = initializer.filter(|&value| constants.op(value) == Op::Aggregate);
    array.into_iter().flat_map(|array| constants.operands(array))
}

/// For each global, whether `llvm.used` tells the linker to keep it.
fn retained_globals(module: &Module) -> Vec<bool> {
    let mut is_retained = vec![false; module.globals.len()];
    let lists = module.global_ids().filter(|&id| &*module[id].name == b"llvm.used");
    for element in lists.flat_map(|list| list_elements(module, list)) {
        if module.constants.op(element) == Op::Global {
            is_retained[module.constants.global_of(element).0.index()] = true;
        }
    }
    is_retained
}
