//! DWARF 4 or 5 for a module, as one unit. `gimli` encodes it.
//!
//! An entry is made when something first refers to its node, and filled in later from a queue. So only what the code
//! and the variables reach is written, and no walk follows the depth of the types.

mod functions;
mod locations;
mod types;

use super::CompiledFunction;
use super::image::{Fixup, Image, Piece, Source};
use super::sections::SectionKey;
use super::symbols::{Place, is_emitted};
use crate::debug::Node;
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString, Range, RangeList, RelocateWriter,
    Relocation, RelocationTarget, Sections, UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format, LineEncoding, LittleEndian, SectionId};
use lemmac_ir::{Error, GlobalId, GlobalKind, MdId, MdKind, Module, Result};
use object::elf::{SHF_MERGE, SHF_STRINGS, SHT_PROGBITS};
use rustc_hash::{FxHashMap, FxHashSet};

/// An entry that would nest deeper goes to the top. `gimli` recurses through the tree.
const MAX_DEPTH: usize = 128;

/// One section. A relocation's symbol is the index of a global.
#[derive(Clone)]
struct Contents {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Contents {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

struct Writer<'a> {
    module: &'a Module,
    dwarf: DwarfUnit,
    /// By node, its entry and how deep that is.
    entries: FxHashMap<MdId, (UnitEntryId, usize)>,
    unfilled: Vec<(Node<'a>, UnitEntryId)>,
    files: FxHashMap<MdId, FileId>,
    /// The subprograms whose entry has code. That of any other definition is abstract.
    concrete: FxHashSet<MdId>,
    /// DWARF's numbers for the names of tags, encodings and languages.
    codes: FxHashMap<&'static str, u16>,
}

impl Image<'_> {
    /// Requires that all definitions have their places.
    pub fn add_debug_sections(&mut self, functions: &[CompiledFunction]) -> Result<()> {
        let is_listing = functions.iter().all(|function| !function.text.is_empty());
        let mut placed = Vec::new();
        for (id, contents) in sections(self.module, functions)? {
            let flags = if id == SectionId::DebugStr { SHF_MERGE | SHF_STRINGS } else { 0 };
            let index =
                self.section(SectionKey { name: id.name().as_bytes().into(), kind: SHT_PROGBITS, flags, group: None });
            let section = &mut self.sections[index];
            section.bytes = contents.bytes.into_vec();
            // An assembler cannot tell that an offset from a label lies in another string, so each gets its own.
            for run in section.bytes.split_inclusive(|&byte| byte == 0 && flags != 0 && is_listing) {
                let (offset, size) = (section.size, run.len() as u64);
                let symbol = self
                    .symbols
                    .add_label(format!(".L{}{offset}", &id.name()[1..]), Place::At { section: index, offset });
                section.pieces.push(Piece {
                    owner: GlobalId::NONE,
                    symbol,
                    offset,
                    size,
                    align: 1,
                    source: Source::Debug,
                });
                section.size += size;
            }
            placed.push((id, index, contents.relocations));
        }
        for (_, section, relocations) in &placed {
            for relocation in relocations {
                let mut addend = relocation.addend;
                let symbol = match relocation.target {
                    RelocationTarget::Section(id) => {
                        let target = placed
                            .iter()
                            .find(|other| other.0 == id)
                            .expect("only a section with bytes is referred to");
                        let pieces = &self.sections[target.1].pieces;
                        let piece = &pieces[pieces.partition_point(|piece| piece.offset <= addend as u64) - 1];
                        addend -= piece.offset as i64;
                        piece.symbol
                    }
                    // The function's symbol may come to mean another object's copy.
                    RelocationTarget::Symbol(global) if self.module.globals[global].is_function() => {
                        self.symbols.start_of(GlobalId::new(global))
                    }
                    RelocationTarget::Symbol(global) => self.symbols.of_global(GlobalId::new(global)),
                };
                let kind = self.format.absolute[usize::from(relocation.size == 4)];
                self.add_fixup(*section, Fixup { offset: relocation.offset as u64, kind, symbol, addend });
            }
            self.sections[*section].fixups.sort_by_key(|fixup| fixup.offset);
        }
        Ok(())
    }
}

fn sections(module: &Module, functions: &[CompiledFunction]) -> Result<Vec<(SectionId, Contents)>> {
    let lists = module.metadata.named.iter().filter(|(name, _)| &**name == b"llvm.dbg.cu");
    let units = lists.flat_map(|(_, units)| units).map(|&id| Node::new(&module.metadata, id));
    let units: Vec<Node> = units.filter(Node::is_emitted_unit).collect();
    let Some(&first) = units.first() else { return Ok(Vec::new()) };

    let mut writer = Writer::new(module, first);
    let described = functions.iter().filter(|function| is_emitted(&module[function.id]));
    let described: Vec<_> =
        described.filter_map(|function| Some((function, function.description.as_deref()?))).collect();
    writer.functions(&described);
    writer.global_variables(&units);
    for unit in units {
        let kept = unit.list("enums").chain(unit.list("retainedTypes"));
        let namespaces = unit.list("imports").filter(|import| import.word("tag") == "DW_TAG_imported_module");
        kept.chain(namespaces).for_each(|node| _ = writer.entry(node));
    }
    while let Some((node, entry)) = writer.unfilled.pop() {
        writer.fill(node, entry);
    }

    let mut sections = Sections::new(Contents { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    let mut all = Vec::new();
    let written = writer.dwarf.write(&mut sections).and_then(|()| {
        sections.for_each_mut(|id, contents| {
            let (bytes, relocations) = (
                std::mem::replace(&mut contents.bytes, EndianVec::new(LittleEndian)),
                std::mem::take(&mut contents.relocations),
            );
            all.extend((!bytes.slice().is_empty()).then_some((id, Contents { bytes, relocations })));
            Ok(())
        })
    });
    written.map_err(|error| Error::new(format!("cannot write the debug information: {error}")))?;
    Ok(all)
}

fn address_of(global: GlobalId, offset: u32) -> Address {
    Address::Symbol { symbol: global.index(), addend: offset.into() }
}

fn line_string(text: &[u8], otherwise: &str) -> LineString {
    LineString::String(if text.is_empty() { otherwise.into() } else { text.into() })
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, unit: Node<'a>) -> Self {
        let version = if module.flag("Dwarf Version").is_some_and(|version| version >= 5) { 5 } else { 4 };
        let encoding = Encoding { format: Format::Dwarf32, version, address_size: 8 };
        let (mut dwarf, file) = (DwarfUnit::new(encoding), unit.child("file"));
        let (directory, name) =
            (line_string(file.text("directory"), "."), line_string(file.text("filename"), "<unknown>"));
        let steps = LineEncoding { minimum_instruction_length: 4, ..LineEncoding::default() };
        dwarf.unit.line_program = LineProgram::new(encoding, steps, directory, None, name, None);

        let names = |code: u16| {
            let encoding = u8::try_from(code).ok().and_then(|code| gimli::DwAte(code).static_string());
            [DwTag(code).static_string(), gimli::DwLang(code).static_string(), encoding].into_iter().flatten()
        };
        let codes =
            (0..0x100).chain(0x4100..0x4110).flat_map(|code| names(code).map(move |name| (name, code))).collect();
        let (entries, unfilled, files, concrete) = Default::default();
        let mut writer = Self { module, dwarf, entries, unfilled, files, concrete, codes };

        let root = writer.dwarf.unit.root();
        let producer = [unit.text("producer"), concat!("; lemmac ", env!("CARGO_PKG_VERSION")).as_bytes()].concat();
        writer.set_text(root, gimli::DW_AT_producer, &producer);
        if let Some(language) = writer.code(unit, "language") {
            writer.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DwLang(language)));
        }
        writer.set_text(root, gimli::DW_AT_name, file.text("filename"));
        writer.set_text(root, gimli::DW_AT_comp_dir, file.text("directory"));
        writer
    }

    fn node(&self, id: MdId) -> Node<'a> {
        Node::new(&self.module.metadata, id)
    }

    /// A field that is one of DWARF's constants, by name or by number.
    fn code(&self, node: Node, field: &str) -> Option<u16> {
        self.codes.get(node.word(field)).copied().or_else(|| node.number(field)?.try_into().ok())
    }

    fn add(&mut self, parent: UnitEntryId, tag: DwTag) -> UnitEntryId {
        self.dwarf.unit.add(parent, tag)
    }

    fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    fn set_text(&mut self, entry: UnitEntryId, name: DwAt, text: &[u8]) {
        if !text.is_empty() {
            let text = self.dwarf.strings.add(text);
            self.set(entry, name, AttributeValue::StringRef(text));
        }
    }

    fn set_number(&mut self, entry: UnitEntryId, name: DwAt, number: Option<i128>) {
        if let Some(number) = number {
            let value =
                if number < 0 { AttributeValue::Sdata(number as i64) } else { AttributeValue::Udata(number as u64) };
            self.set(entry, name, value);
        }
    }

    fn set_flag(&mut self, entry: UnitEntryId, name: DwAt, holds: bool) {
        if holds {
            self.set(entry, name, AttributeValue::FlagPresent);
        }
    }

    fn refer(&mut self, entry: UnitEntryId, name: DwAt, target: Node<'a>) {
        if let Some(target) = self.entry(target) {
            self.set(entry, name, AttributeValue::UnitRef(target));
        }
    }

    /// The file that a node is in.
    fn file_of(&mut self, node: Node) -> FileId {
        let (file, program) = (node.child("file"), &mut self.dwarf.unit.line_program);
        *self.files.entry(file.id).or_insert_with(|| {
            let directory = match file.text("directory") {
                [] => program.default_directory(),
                directory => program.add_directory(LineString::String(directory.into())),
            };
            program.add_file(line_string(file.text("filename"), "<unknown>"), directory, None)
        })
    }

    /// Its name, and where it is declared.
    fn set_declaration(&mut self, entry: UnitEntryId, node: Node) {
        self.set_text(entry, gimli::DW_AT_name, node.text("name"));
        self.set_text(entry, gimli::DW_AT_linkage_name, node.text("linkageName"));
        if let Some(line @ 1..) = node.number("line") {
            let file = self.file_of(node);
            self.set(entry, gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
            self.set_number(entry, gimli::DW_AT_decl_line, Some(line));
        }
    }

    /// The entry of a type, a namespace, a subprogram or a global variable. Lexical blocks around it are left out.
    fn entry(&mut self, node: Node<'a>) -> Option<UnitEntryId> {
        let (mut missing, mut next, mut around) = (Vec::new(), node, (self.dwarf.unit.root(), 0));
        for _ in 0..MAX_DEPTH {
            if let Some(&known) = self.entries.get(&next.id) {
                around = known;
                break;
            }
            match self.tag_of(next) {
                Some(tag) => missing.push((next, tag)),
                None if next.kind.starts_with("DILexicalBlock") => {}
                None => break,
            }
            // The definition of a member is not inside its class.
            if next.child("declaration").id.is_some() {
                break;
            }
            next = next.child("scope");
        }
        for (node, tag) in missing.into_iter().rev() {
            around = self.add_entry(node, tag, around);
        }
        self.entries.get(&node.id).map(|known| known.0)
    }

    fn add_entry(&mut self, node: Node<'a>, tag: DwTag, (parent, depth): (UnitEntryId, usize)) -> (UnitEntryId, usize) {
        if let Some(&known) = self.entries.get(&node.id) {
            return known;
        }
        let (parent, depth) = if depth < MAX_DEPTH { (parent, depth + 1) } else { (self.dwarf.unit.root(), 1) };
        let entry = self.add(parent, tag);
        self.entries.insert(node.id, (entry, depth));
        self.unfilled.push((node, entry));
        (entry, depth)
    }

    fn set_ranges(&mut self, entry: UnitEntryId, function: GlobalId, ranges: &[std::ops::Range<u32>]) {
        if let [only] = ranges {
            self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(address_of(function, only.start)));
            return self.set(entry, gimli::DW_AT_high_pc, AttributeValue::Udata(only.len() as u64));
        }
        let pairs = ranges.iter().map(|range| Range::OffsetPair { begin: range.start.into(), end: range.end.into() });
        let list = [Range::BaseAddress { address: address_of(function, 0) }].into_iter().chain(pairs).collect();
        let list = self.dwarf.unit.ranges.add(RangeList(list));
        self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    /// A variable that the optimizer has removed keeps its entry, with no place.
    fn global_variables(&mut self, units: &[Node<'a>]) {
        let module = self.module;
        for pair in units.iter().flat_map(|unit| unit.list("globals")) {
            if let Some(entry) = self.entry(pair.child("var")) {
                self.set_number(entry, gimli::DW_AT_const_value, locations::constant(pair.child("expr")));
            }
        }
        for id in module.global_ids() {
            let global = &module[id];
            // No relocation gives the offset of a thread-local variable here. A debugger finds it by its symbol.
            if !matches!(global.kind, GlobalKind::Variable { .. })
                || !is_emitted(global)
                || global.thread_local.is_some()
            {
                continue;
            }
            for &(_, pair) in global.attachments.iter().filter(|attachment| attachment.0 == MdKind::DBG) {
                let pair = self.node(pair);
                if let Some(entry) = self.entry(pair.child("var"))
                    && let Some(location) = locations::of_global(address_of(id, 0), pair.child("expr"))
                {
                    self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
                }
            }
        }
    }
}
