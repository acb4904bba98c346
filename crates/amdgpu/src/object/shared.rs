//! Links one relocatable code object into a shared one, which a loader takes as it is.
//!
//! Sections are merged by their permissions into three segments. Every address equals its offset in the file, so zeros
//! take room there too. Relative relocations are applied, and absolute ones are left to the loader.

use super::relocation::{ABS64, GOTPCREL32_LO, REL32, REL32_LO, REL64, RELATIVE64};
use lemmac_ir::{Error, Result};
use object::read::elf::{ElfFile64, ElfSymbol64, FileHeader as _, SectionHeader as _};
use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, LittleEndian as LE, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};
use object::{SymbolSection, elf};

const PAGE: usize = 4096;
const MAX_BYTES: u64 = 1 << 30;
const DYNAMIC_ENTRIES: usize = 9;
const RELOCATION_SIZE: u64 = 24;
const SYMBOL_SIZE: u64 = 24;

const NOTE: usize = 0;
const READ_ONLY: usize = 1;
const TEXT: usize = 2;
const DATA: usize = 3;
/// The name, the type and the flags of each section of the output.
const OUTPUTS: [(&str, u32, u32); 4] = [
    (".note", elf::SHT_NOTE, elf::SHF_ALLOC),
    (".rodata", elf::SHT_PROGBITS, elf::SHF_ALLOC),
    (".text", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
    (".data", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
];

type Symbol<'a> = ElfSymbol64<'a, 'a, LE>;

/// A section of the output, and an offset in it.
#[derive(Clone, Copy)]
struct Place(usize, u64);

#[derive(Clone, Copy)]
enum Target {
    Defined(Place),
    /// An index into the dynamic symbols.
    Imported(u32),
}

struct Fixup {
    place: Place,
    kind: u32,
    target: Target,
    addend: i64,
}

#[derive(Default)]
struct Linker<'a> {
    contents: [Vec<u8>; 4],
    aligns: [usize; 4],
    /// By section of the input.
    starts: Vec<Option<Place>>,
    /// Those that other objects can see, or have to define.
    symbols: Vec<Symbol<'a>>,
    fixups: Vec<Fixup>,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot make a shared code object: {cause}"))
}

pub fn link_shared(relocatable: &[u8]) -> Result<Vec<u8>> {
    let file = ElfFile64::<LE>::parse(relocatable).map_err(failure)?;
    let is_dynamic = |symbol: &Symbol| {
        symbol.is_undefined() || symbol.is_global() && symbol.elf_symbol().st_visibility() != elf::STV_HIDDEN
    };
    let mut linker = Linker { symbols: file.symbols().filter(is_dynamic).collect(), ..Linker::default() };
    if let Some(common) = file.symbols().find(|symbol| symbol.section() == SymbolSection::Common) {
        return Err(failure(format!("@{} has common linkage", common.name().unwrap_or_default())));
    }
    for section in file.elf_section_table().iter() {
        let has = |flag: u32| section.sh_flags(LE) & u64::from(flag) != 0;
        let output = match section.sh_type(LE) {
            elf::SHT_NOTE => NOTE,
            _ if has(elf::SHF_EXECINSTR) => TEXT,
            _ if has(elf::SHF_WRITE) => DATA,
            _ => READ_ONLY,
        };
        let bytes = section.data(LE, relocatable).map_err(failure)?;
        let append = || linker.append(output, bytes, section.sh_size(LE), section.sh_addralign(LE));
        let start = has(elf::SHF_ALLOC).then(append).transpose()?;
        linker.starts.push(start);
    }
    linker.collect_fixups(&file)?;
    let header = file.elf_header();
    linker.write(&FileHeader {
        os_abi: header.e_ident().os_abi,
        abi_version: header.e_ident().abi_version,
        e_type: elf::ET_DYN,
        e_machine: header.e_machine(LE),
        e_entry: 0,
        e_flags: header.e_flags(LE),
    })
}

impl<'a> Linker<'a> {
    fn append(&mut self, output: usize, bytes: &[u8], size: u64, align: u64) -> Result<Place> {
        let contents = &mut self.contents[output];
        let start = (contents.len() as u64).next_multiple_of(align.max(1));
        if start + size > MAX_BYTES || align > PAGE as u64 {
            return Err(failure("a section is larger than 1 GiB, or aligned to more than a page"));
        }
        contents.resize((start + size) as usize, 0);
        contents[start as usize..][..bytes.len()].copy_from_slice(bytes);
        self.aligns[output] = self.aligns[output].max(align as usize);
        Ok(Place(output, start))
    }

    fn place_of(&self, symbol: &Symbol) -> Option<Place> {
        let Place(output, start) = self.starts[symbol.section_index()?.0]?;
        Some(Place(output, start + symbol.address()))
    }

    fn collect_fixups(&mut self, file: &'a ElfFile64<'a, LE>) -> Result<()> {
        let mut table = rustc_hash::FxHashMap::default();
        for section in file.sections() {
            let Some(Place(output, start)) = self.starts[section.index().0] else { continue };
            for (offset, relocation) in section.relocations() {
                let (RelocationFlags::Elf { r_type: mut kind }, RelocationTarget::Symbol(index)) =
                    (relocation.flags(), relocation.target())
                else {
                    continue;
                };
                let symbol = file.symbol_by_index(index).map_err(failure)?;
                let imported = || self.symbols.partition_point(|known| known.index().0 <= index.0) as u32;
                let mut target = self.place_of(&symbol).map_or_else(|| Target::Imported(imported()), Target::Defined);
                if kind & !1 == GOTPCREL32_LO {
                    if let std::collections::hash_map::Entry::Vacant(entry) = table.entry(index) {
                        let place = self.append(DATA, &[], 8, 8)?;
                        self.fixups.push(Fixup { place, kind: ABS64, target, addend: 0 });
                        entry.insert(place);
                    }
                    (kind, target) = (REL32_LO + (kind & 1), Target::Defined(table[&index]));
                }
                let is_relative = kind & !1 == REL32_LO || kind == REL32 || kind == REL64;
                if !(kind == ABS64 || is_relative && matches!(target, Target::Defined(_))) {
                    let name = symbol.name().unwrap_or_default();
                    return Err(failure(format!("a loader cannot fill in a reference to '{name}'")));
                }
                self.fixups.push(Fixup {
                    place: Place(output, start + offset),
                    kind,
                    target,
                    addend: relocation.addend(),
                });
            }
        }
        Ok(())
    }

    /// Applies the relative fixups, and returns the others.
    fn relocate(&mut self, addresses: [u64; 4]) -> Vec<Rel> {
        let (address, mut left) = (|place: Place| addresses[place.0] + place.1, Vec::new());
        for &Fixup { place, kind, target, addend } in &self.fixups {
            let r_offset = address(place);
            match target {
                Target::Imported(r_sym) => left.push(Rel { r_offset, r_sym, r_type: kind, r_addend: addend }),
                Target::Defined(target) if kind == ABS64 => {
                    let r_addend = addend.wrapping_add_unsigned(address(target));
                    left.push(Rel { r_offset, r_sym: 0, r_type: RELATIVE64, r_addend });
                }
                Target::Defined(target) => {
                    let distance = address(target).wrapping_add_signed(addend).wrapping_sub(r_offset).to_le_bytes();
                    let bytes = match kind {
                        REL64 => &distance[..],
                        REL32 | REL32_LO => &distance[..4],
                        _ => &distance[4..],
                    };
                    self.contents[place.0][place.1 as usize..][..bytes.len()].copy_from_slice(bytes);
                }
            }
        }
        left
    }

    fn write(mut self, header: &FileHeader) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
        let names: Vec<&[u8]> = self.symbols.iter().map(|symbol| symbol.name_bytes().unwrap_or_default()).collect();
        let symbol_count = names.len() as u32 + 1;
        let relocation_count = self.fixups.iter().filter(|fixup| fixup.kind == ABS64).count();

        writer.reserve_file_header();
        writer.reserve_program_headers(5);
        writer.reserve_null_section_index();
        let symbol_table = writer.reserve_dynsym_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        writer.reserve_section_index();
        let relocation_name = writer.add_section_name(b".rela.dyn");
        let sections =
            OUTPUTS.map(|(name, ..)| (writer.reserve_section_index(), writer.add_section_name(name.as_bytes())));
        writer.reserve_dynamic_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_null_dynamic_symbol_index();
        let strings: Vec<_> = names.iter().map(|name| writer.add_dynamic_string(name)).collect();
        names.iter().for_each(|_| _ = writer.reserve_dynamic_symbol_index());

        let symbols_at = writer.reserve_dynsym() as u64;
        let hash_at = writer.reserve_hash(symbol_count, symbol_count) as u64;
        let strings_at = writer.reserve_dynstr() as u64;
        let relocations_at = writer.reserve_relocations(relocation_count, true) as u64;
        let align = |output: usize| if output >= TEXT { PAGE } else { self.aligns[output].max(1) };
        let sizes = self.contents.each_ref().map(|contents| contents.len() as u64);
        let starts: [u64; 4] =
            std::array::from_fn(|output| writer.reserve(sizes[output] as usize, align(output)) as u64);
        let dynamic_at = writer.reserve_dynamic(DYNAMIC_ENTRIES) as u64;
        let end = writer.reserved_len() as u64;
        writer.reserve_shstrtab();
        writer.reserve_section_headers();

        writer.write_file_header(header).map_err(failure)?;
        writer.write_align_program_headers();
        for (p_type, p_flags, start, size, p_align) in [
            (elf::PT_LOAD, elf::PF_R, 0, starts[READ_ONLY] + sizes[READ_ONLY], PAGE as u64),
            (elf::PT_LOAD, elf::PF_R | elf::PF_X, starts[TEXT], sizes[TEXT], PAGE as u64),
            (elf::PT_LOAD, elf::PF_R | elf::PF_W, starts[DATA], end - starts[DATA], PAGE as u64),
            (elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, dynamic_at, end - dynamic_at, 8),
            (elf::PT_NOTE, elf::PF_R, starts[NOTE], sizes[NOTE], 4),
        ] {
            let (p_offset, p_vaddr, p_paddr, p_filesz, p_memsz) = (start, start, start, size, size);
            let segment = ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align };
            writer.write_program_header(&segment);
        }
        writer.write_null_dynamic_symbol();
        for (symbol, name) in self.symbols.iter().zip(strings) {
            let (place, raw) = (self.place_of(symbol), symbol.elf_symbol());
            writer.write_dynamic_symbol(&Sym {
                name: Some(name),
                section: place.map(|place| sections[place.0].0),
                st_info: raw.st_info,
                st_other: raw.st_other,
                st_shndx: elf::SHN_UNDEF,
                st_value: place.map_or(0, |place| starts[place.0] + place.1),
                st_size: symbol.size(),
            });
        }
        writer.write_hash(symbol_count, symbol_count, |index| Some(elf::hash(names[index.checked_sub(1)? as usize])));
        writer.write_dynstr();
        writer.write_align_relocation();
        self.relocate(starts).iter().for_each(|relocation| writer.write_relocation(true, relocation));
        for (contents, start) in self.contents.iter().zip(starts) {
            writer.pad_until(start as usize);
            writer.write(contents);
        }
        writer.write_align_dynamic();
        let entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, symbols_at),
            (elf::DT_SYMENT, SYMBOL_SIZE),
            (elf::DT_HASH, hash_at),
            (elf::DT_STRTAB, strings_at),
            (elf::DT_STRSZ, writer.dynstr_len() as u64),
            (elf::DT_RELA, relocations_at),
            (elf::DT_RELASZ, relocation_count as u64 * RELOCATION_SIZE),
            (elf::DT_RELAENT, RELOCATION_SIZE),
            (elf::DT_NULL, 0),
        ];
        entries.into_iter().for_each(|(tag, value)| writer.write_dynamic(tag, value));
        writer.write_shstrtab();

        writer.write_null_section_header();
        writer.write_dynsym_section_header(symbols_at, 1);
        writer.write_hash_section_header(hash_at);
        writer.write_dynstr_section_header(strings_at);
        let relocations = SectionHeader {
            name: Some(relocation_name),
            sh_type: elf::SHT_RELA,
            sh_flags: elf::SHF_ALLOC.into(),
            sh_addr: relocations_at,
            sh_offset: relocations_at,
            sh_size: relocation_count as u64 * RELOCATION_SIZE,
            sh_link: symbol_table.0,
            sh_info: 0,
            sh_addralign: 8,
            sh_entsize: RELOCATION_SIZE,
        };
        writer.write_section_header(&relocations);
        for (output, (_, sh_type, flags)) in OUTPUTS.into_iter().enumerate() {
            writer.write_section_header(&SectionHeader {
                name: Some(sections[output].1),
                sh_type,
                sh_flags: flags.into(),
                sh_addr: starts[output],
                sh_offset: starts[output],
                sh_size: sizes[output],
                sh_link: 0,
                sh_addralign: self.aligns[output].max(1) as u64,
                sh_entsize: 0,
                ..relocations
            });
        }
        writer.write_dynamic_section_header(dynamic_at);
        writer.write_shstrtab_section_header();
        Ok(bytes)
    }
}
