//! Writes an image as a relocatable ELF object.
//!
//! The file holds the comdat groups, the sections, the symbol table and the relocations. `object`'s writer wants all
//! of them reserved first, and then written in the same order.

use super::image::{Image, Section, Source};
use super::symbols::{Place, SymbolId};
use super::unwind::add_unwind_table;
use super::{CompiledFunction, ObjectFormat};
use lemmac_ir::{Error, Module, Result};
use object::write::StringId;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};
use object::{Endianness, elf};
use std::collections::BTreeMap;

/// The linker copies sections to their places, so a larger alignment in the file would only waste room.
const MAX_FILE_ALIGN: u64 = 16;

pub fn write_object(module: &Module, functions: &[CompiledFunction], format: &ObjectFormat) -> Result<Vec<u8>> {
    let mut image = Image::new(module, functions, format)?;
    match &format.code_object {
        Some(object) => {
            let index = image.section(super::sections::NOTE.key());
            let section = &mut image.sections[index];
            section.bytes.resize(section.bytes.len().next_multiple_of(4), 0);
            section.bytes.extend(&object.note);
            (section.size, section.align) = (section.bytes.len() as u64, 4);
        }
        None => add_unwind_table(&mut image),
    }
    let relocation_name = |section: &Section| [b".rela", &*section.key.name].concat();
    let relocation_names: Vec<Vec<u8>> = image.sections.iter().map(relocation_name).collect();
    let mut bytes = Vec::new();
    let mut file = File {
        image: &image,
        writer: Writer::new(Endianness::Little, true, &mut bytes),
        groups: BTreeMap::new(),
        headers: Vec::new(),
        table: Vec::new(),
        symbol_indices: vec![SymbolIndex(0); image.symbols.entries.len()],
    };
    file.reserve_sections(&relocation_names);
    let local_count = file.reserve_symbols();
    file.reserve_tables();
    file.write_contents().map_err(|error| Error::new(format!("cannot write the object: {error}")))?;
    file.write_headers(local_count);
    Ok(bytes)
}

/// A section's number, name and position in the file.
#[derive(Clone, Copy)]
struct Slot {
    index: SectionIndex,
    name: StringId,
    offset: usize,
}

struct Header {
    contents: Slot,
    relocations: Option<Slot>,
    symbol: SymbolIndex,
}

struct Group {
    slot: Slot,
    members: Vec<SectionIndex>,
    signature: SymbolIndex,
}

struct File<'a> {
    image: &'a Image<'a>,
    writer: Writer<'a>,
    /// By comdat.
    groups: BTreeMap<u32, Group>,
    /// By section.
    headers: Vec<Header>,
    table: Vec<Sym>,
    symbol_indices: Vec<SymbolIndex>,
}

fn file_align(section: &Section) -> usize {
    section.align.min(MAX_FILE_ALIGN) as usize
}

fn local_symbol(name: Option<StringId>, kind: u8, section: Option<SectionIndex>, offset: u64) -> Sym {
    let st_shndx = if section.is_some() { 0 } else { elf::SHN_ABS };
    Sym { name, section, st_info: elf::STB_LOCAL << 4 | kind, st_other: 0, st_shndx, st_value: offset, st_size: 0 }
}

impl<'a> File<'a> {
    fn slot(&mut self, name: &'a [u8]) -> Slot {
        Slot { index: self.writer.reserve_section_index(), name: self.writer.add_section_name(name), offset: 0 }
    }

    fn reserve_sections(&mut self, relocation_names: &'a [Vec<u8>]) {
        let sections = &self.image.sections;
        self.writer.reserve_file_header();
        self.writer.reserve_null_section_index();
        // A group must come before its members.
        let mut comdats: Vec<u32> = sections.iter().filter_map(|section| section.key.group).collect();
        comdats.sort_unstable();
        comdats.dedup();
        for comdat in comdats {
            let slot = self.slot(b".group");
            self.groups.insert(comdat, Group { slot, members: Vec::new(), signature: SymbolIndex(0) });
        }
        for (section, relocation_name) in sections.iter().zip(relocation_names) {
            let mut contents = self.slot(&section.key.name);
            contents.offset = self.writer.reserve(section.bytes.len(), file_align(section));
            let relocations = (!section.fixups.is_empty()).then(|| self.slot(relocation_name));
            if let Some(group) = section.key.group.and_then(|comdat| self.groups.get_mut(&comdat)) {
                group.members.extend([Some(contents), relocations].into_iter().flatten().map(|slot| slot.index));
            }
            self.headers.push(Header { contents, relocations, symbol: SymbolIndex(0) });
        }
    }

    fn add(&mut self, symbol: Sym) -> SymbolIndex {
        let index = self.writer.reserve_symbol_index(symbol.section);
        self.table.push(symbol);
        index
    }

    fn add_local(&mut self, name: &'a [u8], kind: u8, section: Option<SectionIndex>, offset: u64) -> SymbolIndex {
        let name = (!name.is_empty()).then(|| self.writer.add_string(name));
        self.add(local_symbol(name, kind, section, offset))
    }

    /// Returns the number of local symbols, which ELF wants first.
    fn reserve_symbols(&mut self) -> u32 {
        let image = self.image;
        self.writer.reserve_null_symbol_index();
        let source = image.module.source_filename.rsplit(|&byte| byte == b'/' || byte == 0).next();
        if let Some(source) = source.filter(|name| !name.is_empty()) {
            self.add_local(source, elf::STT_FILE, None, 0);
        }
        for (position, section) in image.sections.iter().enumerate() {
            let index = Some(self.headers[position].contents.index);
            self.headers[position].symbol = self.add_local(b"", elf::STT_SECTION, index, 0);
            if image.format.machine == elf::EM_AARCH64 && section.key.flags & elf::SHF_EXECINSTR != 0 {
                self.add_mapping_symbols(section, index);
            }
        }
        let signature = |comdat: u32| {
            let name = &*image.module.comdats[comdat as usize].name;
            image.symbols.named(name).filter(|&symbol| image.symbols[symbol].is_needed()).ok_or(name)
        };
        let mut groups = std::mem::take(&mut self.groups);
        for (&comdat, group) in &mut groups {
            if let Err(name) = signature(comdat) {
                group.signature = self.add_local(name, elf::STT_NOTYPE, Some(group.slot.index), 0);
            }
        }
        self.add_entries(true);
        let local_count = self.writer.symbol_count();
        self.add_entries(false);
        for (&comdat, group) in &mut groups {
            if let Ok(symbol) = signature(comdat) {
                group.signature = self.symbol_indices[symbol.index()];
            }
        }
        self.groups = groups;
        local_count
    }

    /// Arm's tools tell code from data by `$x` and `$d`.
    fn add_mapping_symbols(&mut self, section: &Section, index: Option<SectionIndex>) {
        let mut current: &[u8] = b"";
        for piece in &section.pieces {
            let name = if matches!(piece.source, Source::Code(_)) { b"$x" } else { b"$d" };
            if std::mem::replace(&mut current, name) != name {
                self.add_local(name, elf::STT_NOTYPE, index, piece.offset);
            }
        }
    }

    fn add_entries(&mut self, locals: bool) {
        for (position, entry) in self.image.symbols.entries.iter().enumerate() {
            if entry.is_label || !entry.is_needed() || (entry.binding == elf::STB_LOCAL) != locals {
                continue;
            }
            let (section, st_shndx, st_value) = match entry.place {
                Place::Undefined => (None, elf::SHN_UNDEF, 0),
                Place::Common { align } => (None, elf::SHN_COMMON, align),
                Place::At { section, offset } => (Some(self.headers[section].contents.index), 0, offset),
            };
            let name = Some(self.writer.add_string(&entry.name));
            let (st_info, st_other, st_size) = (entry.binding << 4 | entry.kind, entry.visibility, entry.size);
            self.symbol_indices[position] =
                self.add(Sym { name, section, st_info, st_other, st_shndx, st_value, st_size });
        }
    }

    fn reserve_tables(&mut self) {
        let writer = &mut self.writer;
        writer.reserve_symtab_section_index();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        for group in self.groups.values_mut() {
            group.slot.offset = writer.reserve_comdat(group.members.len());
        }
        writer.reserve_symtab();
        writer.reserve_symtab_shndx();
        writer.reserve_strtab();
        for (header, section) in self.headers.iter_mut().zip(&self.image.sections) {
            if let Some(slot) = &mut header.relocations {
                slot.offset = writer.reserve_relocations(section.fixups.len(), true);
            }
        }
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
    }

    fn relocation_target(&self, symbol: SymbolId) -> (SymbolIndex, i64) {
        let entry = &self.image.symbols[symbol];
        match entry.place {
            Place::At { section, offset } if entry.is_label => (self.headers[section].symbol, offset as i64),
            _ => (self.symbol_indices[symbol.index()], 0),
        }
    }

    fn write_contents(&mut self) -> object::write::Result<()> {
        let Image { sections, symbols, format, .. } = self.image;
        let needs_gnu = symbols.entries.iter().any(|entry| entry.kind == elf::STT_GNU_IFUNC)
            || sections.iter().any(|section| section.key.flags & elf::SHF_GNU_RETAIN != 0);
        let (os_abi, abi_version, e_flags) = match &format.code_object {
            Some(object) => (object.os_abi, object.abi_version, object.flags),
            None => (if needs_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE }, 0, 0),
        };
        self.writer.write_file_header(&FileHeader {
            os_abi,
            abi_version,
            e_type: elf::ET_REL,
            e_machine: format.machine,
            e_entry: 0,
            e_flags,
        })?;
        for section in sections {
            self.writer.write_align(file_align(section));
            self.writer.write(&section.bytes);
        }
        for group in self.groups.values() {
            self.writer.write_comdat_header();
            group.members.iter().for_each(|&member| self.writer.write_comdat_entry(member));
        }
        self.writer.write_null_symbol();
        self.table.iter().for_each(|symbol| self.writer.write_symbol(symbol));
        self.writer.write_symtab_shndx();
        self.writer.write_strtab();
        for section in sections.iter().filter(|section| !section.fixups.is_empty()) {
            self.writer.write_align_relocation();
            for fixup in &section.fixups {
                let (symbol, offset) = self.relocation_target(fixup.symbol);
                let r_addend = fixup.addend.wrapping_add(offset);
                let relocation = Rel { r_offset: fixup.offset, r_sym: symbol.0, r_type: fixup.kind, r_addend };
                self.writer.write_relocation(true, &relocation);
            }
        }
        self.writer.write_shstrtab();
        Ok(())
    }

    fn write_headers(&mut self, local_count: u32) {
        let writer = &mut self.writer;
        let last = self.headers.last().map(|header| header.relocations.unwrap_or(header.contents).index.0);
        let symbol_table = SectionIndex(last.unwrap_or(0) + 1);
        writer.write_null_section_header();
        for Group { slot, members, signature } in self.groups.values() {
            writer.write_comdat_section_header(slot.name, symbol_table, *signature, slot.offset, members.len());
        }
        for (Header { contents, relocations, .. }, section) in self.headers.iter().zip(&self.image.sections) {
            let plain = SectionHeader {
                name: Some(contents.name),
                sh_type: section.key.kind,
                sh_flags: section.key.flags.into(),
                sh_addr: 0,
                sh_offset: contents.offset as u64,
                sh_size: section.size,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: section.align,
                sh_entsize: (section.key.flags & elf::SHF_STRINGS != 0).into(),
            };
            writer.write_section_header(&plain);
            let Some(slot) = relocations else { continue };
            let entry_size = size_of::<elf::Rela64<Endianness>>() as u64;
            writer.write_section_header(&SectionHeader {
                name: Some(slot.name),
                sh_type: elf::SHT_RELA,
                sh_flags: (elf::SHF_INFO_LINK | section.key.flags & elf::SHF_GROUP).into(),
                sh_offset: slot.offset as u64,
                sh_size: section.fixups.len() as u64 * entry_size,
                sh_link: symbol_table.0,
                sh_info: contents.index.0,
                sh_addralign: 8,
                sh_entsize: entry_size,
                ..plain
            });
        }
        writer.write_symtab_section_header(local_count);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}
