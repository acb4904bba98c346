//! Whether two objects mean the same to a linker. Each is described in a way that leaves out an assembler's freedom:
//! the order of its tables, how it names a local address, and whether it resolves a local call itself.

use crate::Outcome;
use crate::tools::same_text;
use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64};
use object::{Endianness, Object, ObjectComdat, ObjectSection, ObjectSymbol, elf};
use object::{RelocationFlags, RelocationTarget, SectionIndex, SymbolKind};
use std::path::Path;

type File<'a> = ElfFile64<'a, Endianness>;

pub fn same_object(ours: &Path, assembled: &Path) -> Outcome {
    same_text(&describe(ours)?, &describe(assembled)?)
}

fn describe(path: &Path) -> Outcome<String> {
    let bytes = std::fs::read(path)?;
    let file = File::parse(&*bytes)?;
    let mut parts = Vec::new();
    for section in file.sections() {
        if section.elf_section_header().sh_flags.get(file.endian()) & u64::from(elf::SHF_ALLOC) != 0
            && section.size() > 0
        {
            parts.push(describe_section(&file, &section)?);
        }
    }
    for symbol in file.symbols() {
        let name = symbol.name_bytes()?;
        let is_private = symbol.is_local() && (name.starts_with(b".L") || name.starts_with(b"$"));
        let only_names_group = symbol.is_local() && symbol.elf_symbol().st_type() == elf::STT_NOTYPE;
        if !is_private && !only_names_group && !matches!(symbol.kind(), SymbolKind::File | SymbolKind::Section) {
            let (flags, place) = (symbol.flags(), place(&file, &symbol, 0)?);
            parts.push(format!("symbol {} {flags:?} at {place}, size {}", name.escape_ascii(), symbol.size()));
        }
    }
    for comdat in file.comdats() {
        let members: Outcome<Vec<String>> = comdat.sections().map(|member| section_name(&file, member)).collect();
        let mut members = members?;
        members.retain(|name| !name.starts_with(".rela"));
        members.sort();
        parts.push(format!("group {} of {members:?}", comdat.name_bytes()?.escape_ascii()));
    }
    parts.sort();
    Ok(parts.join("\n"))
}

fn section_name(file: &File, index: SectionIndex) -> Outcome<String> {
    Ok(file.section_by_index(index)?.name_bytes()?.escape_ascii().to_string())
}

fn place(file: &File, symbol: &ElfSymbol64<Endianness>, addend: i64) -> Outcome<String> {
    let section = symbol.section_index().map(|index| section_name(file, index)).transpose()?;
    let offset = symbol.elf_symbol().st_value.get(file.endian()).wrapping_add_signed(addend);
    Ok(format!("{}+{offset:#x}", section.unwrap_or_else(|| format!("{:?}", symbol.section()))))
}

fn describe_section(file: &File, section: &ElfSection64<Endianness>) -> Outcome<String> {
    let name = section_name(file, section.index())?;
    let mut bytes = section.data()?.to_vec();
    let mut relocations = Vec::new();
    for (offset, relocation) in section.relocations() {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return Err("a relocation has no symbol".into());
        };
        let symbol = file.symbol_by_index(symbol)?;
        let distance = symbol.address().wrapping_add_signed(relocation.addend()).wrapping_sub(offset);
        let is_fixed = symbol.is_local()
            && symbol.section_index() == Some(section.index())
            && symbol.elf_symbol().st_type() != elf::STT_GNU_IFUNC;
        if is_fixed && let Some(bits) = resolved_bits(r_type, distance) {
            bytes[offset as usize..].iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, more)| *byte |= more);
            continue;
        }
        let target = if symbol.is_local() {
            place(file, &symbol, relocation.addend())?
        } else {
            format!("{}{:+}", symbol.name_bytes()?.escape_ascii(), relocation.addend())
        };
        relocations.push(format!("{name}+{offset:#08x}: relocation {r_type} to {target}"));
    }
    relocations.sort();
    let header = section.elf_section_header();
    let (kind, flags) = (header.sh_type.get(file.endian()), header.sh_flags.get(file.endian()));
    let mut lines = vec![format!("section {name}, type {kind}, flags {flags:#x}, align {}", section.align())];
    lines
        .extend(bytes.chunks(16).zip((0..).step_by(16)).map(|(row, offset)| format!("{name}+{offset:#x}: {row:02x?}")));
    lines.push(format!("{name} ends at {:#x}", section.size()));
    lines.extend(relocations);
    Ok(lines.join("\n"))
}

/// What a relocation that is relative to its place adds to the bytes there.
fn resolved_bits(kind: u32, distance: u64) -> Option<u64> {
    match kind {
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => Some(distance >> 2 & 0x3ff_ffff),
        elf::R_AARCH64_ADR_PREL_LO21 => Some((distance & 3) << 29 | (distance >> 2 & 0x7_ffff) << 5),
        elf::R_AARCH64_PREL32 => Some(distance & 0xffff_ffff),
        elf::R_AARCH64_PREL64 => Some(distance),
        _ => None,
    }
}
