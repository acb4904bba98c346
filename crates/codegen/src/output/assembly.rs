//! Writes an image as assembly text in GNU syntax, from which an assembler makes the same sections.

use super::image::{Fixup, Image, Piece, Section, Source};
use super::symbols::{Entry, Place, SymbolId, Symbols};
use super::unwind::{INDIRECT_RELATIVE_32, RELATIVE_32};
use super::{CompiledFunction, ObjectFormat, Text, Unwind};
use lemmac_ir::{Module, Result};
use object::elf;
use rustc_hash::FxHashSet;
use std::io::Write;

/// A run of this many zeros gets a `.zero`.
const LONG_ZEROS: usize = 16;
const BYTES_PER_LINE: usize = 64;
const WORDS_PER_LINE: usize = 8;

const SECTION_FLAGS: [(u32, u8); 8] = [
    (elf::SHF_ALLOC, b'a'),
    (elf::SHF_WRITE, b'w'),
    (elf::SHF_EXECINSTR, b'x'),
    (elf::SHF_MERGE, b'M'),
    (elf::SHF_STRINGS, b'S'),
    (elf::SHF_TLS, b'T'),
    (elf::SHF_GROUP, b'G'),
    (elf::SHF_GNU_RETAIN, b'R'),
];

macro_rules! put {
    ($listing:expr, $($format:tt)*) => {
        write!($listing.text, $($format)*).expect("writing to memory cannot fail")
    };
}

/// Requires functions that were compiled with a listing.
pub fn write_assembly(module: &Module, functions: &[CompiledFunction], format: &ObjectFormat) -> Result<Vec<u8>> {
    let Image { symbols, sections, .. } = Image::new(module, functions, format)?;
    let mut listing = Listing { module, format, symbols, text: Vec::new() };
    listing.text.extend(format.code_object.iter().flat_map(|object| object.preamble.bytes()));
    let mut seen = FxHashSet::default();
    for (index, section) in sections.iter().enumerate() {
        // An assembler tells sections apart by name and group alone, unless they are given numbers.
        let is_first = seen.insert((&section.key.name, section.key.group));
        listing.section_header(section, (!is_first).then_some(index));
        let mut fixups = &section.fixups[..];
        for piece in &section.pieces {
            let count = fixups.iter().take_while(|fixup| fixup.offset < piece.offset + piece.size).count();
            listing.piece(section, piece, &fixups[..count])?;
            fixups = &fixups[count..];
        }
    }
    (0..listing.symbols.entries.len()).for_each(|index| listing.symbol_without_piece(SymbolId::new(index)));
    listing.text.extend(format.code_object.iter().flat_map(|object| object.note_text.bytes()));
    Ok(listing.text)
}

struct Listing<'a> {
    module: &'a Module,
    format: &'a ObjectFormat,
    symbols: Symbols<'a>,
    text: Vec<u8>,
}

/// Writes a name so that an assembler reads it as a name, whatever it holds.
fn spell(text: &mut Vec<u8>, name: &[u8]) {
    let is_word = name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.');
    let is_ambiguous = match name {
        [] | [b'.'] | [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => true,
        // It could be a register.
        [_, b'0'..=b'9', ..] | [b'p' | b'P', _, b'0'..=b'9', ..] | [b'z' | b'Z', b'a' | b'A', ..] => true,
        _ => RESERVED_WORDS.split(' ').any(|word| word.as_bytes().eq_ignore_ascii_case(name)),
    };
    if is_word && !is_ambiguous {
        return text.extend_from_slice(name);
    }
    text.push(b'"');
    for &byte in name {
        if byte == b'"' || byte == b'\\' {
            text.push(b'\\');
        }
        text.push(byte);
    }
    text.push(b'"');
}

/// What an assembler may take for a register or an operand's modifier.
const RESERVED_WORDS: &str = "sp wsp fp lr ip0 ip1 xzr wzr zt0 vg ffr nzcv fpcr fpsr fpmr \
    lsl lsr asr ror msl mul uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx";

impl Listing<'_> {
    fn name(&mut self, symbol: SymbolId) {
        spell(&mut self.text, &self.symbols[symbol].name);
    }

    /// One line: the directive, the symbol, and the rest.
    fn directive(&mut self, directive: &str, symbol: SymbolId, rest: impl std::fmt::Display) {
        put!(self, "\t{directive}\t");
        self.name(symbol);
        put!(self, "{rest}\n");
    }

    fn section_header(&mut self, Section { key, .. }: &Section, unique: Option<usize>) {
        put!(self, "\t.section\t");
        spell(&mut self.text, &key.name);
        put!(self, ",\"");
        self.text.extend(SECTION_FLAGS.iter().filter(|(flag, _)| key.flags & flag != 0).map(|(_, letter)| letter));
        let kind = match key.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_NOTE => "note",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            elf::SHT_PREINIT_ARRAY => "preinit_array",
            _ => "progbits",
        };
        put!(self, "\",@{kind}{}", if key.flags & elf::SHF_MERGE != 0 { ",1" } else { "" });
        if let Some(comdat) = key.group {
            put!(self, ",");
            spell(&mut self.text, &self.module.comdats[comdat as usize].name);
            put!(self, ",comdat");
        }
        if let Some(number) = unique {
            put!(self, ",unique,{number}");
        }
        put!(self, "\n");
    }

    fn attributes(&mut self, symbol: SymbolId) {
        let Entry { binding, visibility, kind, place, .. } = self.symbols[symbol];
        match binding {
            elf::STB_WEAK => self.directive(".weak", symbol, ""),
            elf::STB_GLOBAL if place != Place::Undefined => self.directive(".globl", symbol, ""),
            _ => {}
        }
        match visibility {
            elf::STV_HIDDEN => self.directive(".hidden", symbol, ""),
            elf::STV_PROTECTED => self.directive(".protected", symbol, ""),
            _ => {}
        }
        match kind {
            elf::STT_FUNC => self.directive(".type", symbol, ",@function"),
            elf::STT_OBJECT => self.directive(".type", symbol, ",@object"),
            elf::STT_TLS => self.directive(".type", symbol, ",@tls_object"),
            elf::STT_GNU_IFUNC => self.directive(".type", symbol, ",@gnu_indirect_function"),
            _ => {}
        }
    }

    fn symbol_without_piece(&mut self, symbol: SymbolId) {
        let Entry { place, size, alias_of, is_referenced, .. } = self.symbols[symbol];
        match (place, alias_of) {
            (Place::Undefined, _) if is_referenced => self.attributes(symbol),
            (Place::Common { align }, _) => {
                self.attributes(symbol);
                self.directive(".comm", symbol, format_args!(",{size},{align}"));
            }
            (_, Some((base, distance))) => {
                self.attributes(symbol);
                put!(self, "\t.set\t");
                self.name(symbol);
                put!(self, ", ");
                self.sum(base, distance);
                put!(self, "\n");
                self.directive(".size", symbol, format_args!(", {size}"));
            }
            _ => {}
        }
    }

    fn sum(&mut self, symbol: SymbolId, addend: i64) {
        self.name(symbol);
        if addend != 0 {
            put!(self, "{addend:+}");
        }
    }

    fn piece(&mut self, section: &Section, piece: &Piece, fixups: &[Fixup]) -> Result<()> {
        if piece.align > 1 {
            put!(self, "\t.p2align\t{}, 0\n", piece.align.ilog2());
        }
        if let Source::Descriptor(descriptor) = piece.source {
            let kernel = self.symbols.of_global(piece.owner);
            self.directive(".amdhsa_kernel", kernel, format_args!("\n{}\t.end_amdhsa_kernel\n", descriptor.text));
            return Ok(());
        }
        if piece.symbol.is_some() {
            self.attributes(piece.symbol);
            self.name(piece.symbol);
            put!(self, ":\n");
        }
        match piece.source {
            Source::Code(function) => self.function(function)?,
            _ if section.key.has_bytes() => self.data(&section.bytes, piece, fixups),
            _ => put!(self, "\t.zero\t{}\n", piece.size),
        }
        if piece.symbol.is_some() && !self.symbols[piece.symbol].is_label {
            self.directive(".size", piece.symbol, format_args!(", {}", piece.size));
            let start = self.symbols.starts[piece.owner.index()];
            if start.is_some() && piece.symbol == self.symbols.of_global(piece.owner) {
                self.directive(".set", start, format_args!(", .-{}", piece.size));
            }
        }
        put!(self, "\n");
        Ok(())
    }

    fn function(&mut self, function: &CompiledFunction) -> Result<()> {
        let unwinds = self.format.code_object.is_none();
        if unwinds {
            put!(self, "\t.cfi_startproc\n");
        }
        if let Some(table) = &function.exceptions {
            self.directive(
                &format!(".cfi_personality {INDIRECT_RELATIVE_32},"),
                self.symbols.addresses[&table.personality],
                "",
            );
            self.directive(&format!(".cfi_lsda {RELATIVE_32},"), self.symbols.exception_tables[&function.id], "");
        }
        for text in &function.text {
            match *text {
                Text::Plain(ref text) => self.text.extend_from_slice(text.as_bytes()),
                Text::Symbol(symbol) => {
                    let symbol = self.symbols.resolve_in_code(function.id, symbol)?;
                    self.name(symbol);
                }
                Text::Label(label) => put!(self, ".LBB{}_{label}", function.id.0),
                Text::Unwind(Unwind::FrameAddress { register, offset }) => {
                    put!(self, "\t.cfi_def_cfa {register}, {offset}\n");
                }
                Text::Unwind(Unwind::Saved { register, offset }) => put!(self, "\t.cfi_offset {register}, {offset}\n"),
                Text::Unwind(Unwind::Restored { register }) => put!(self, "\t.cfi_restore {register}\n"),
            }
        }
        if unwinds {
            put!(self, "\t.cfi_endproc\n");
        }
        Ok(())
    }

    fn data(&mut self, bytes: &[u8], piece: &Piece, fixups: &[Fixup]) {
        let ObjectFormat { absolute, relative, .. } = self.format;
        let mut position = piece.offset as usize;
        for fixup in fixups {
            self.bytes(&bytes[position..fixup.offset as usize], piece.align);
            let is_wide = fixup.kind == absolute[0] || fixup.kind == relative[0];
            put!(self, "\t{}\t", if is_wide { ".quad" } else { ".long" });
            self.sum(fixup.symbol, fixup.addend);
            put!(self, "{}\n", if relative.contains(&fixup.kind) { "-." } else { "" });
            position = fixup.offset as usize + if is_wide { 8 } else { 4 };
        }
        self.bytes(&bytes[position..(piece.offset + piece.size) as usize], piece.align);
    }

    /// The types are gone by now, so what is aligned like words is shown as words, and the rest as text.
    fn bytes(&mut self, mut bytes: &[u8], align: u64) {
        while !bytes.is_empty() {
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            let length = if zeros >= LONG_ZEROS || zeros == bytes.len() {
                let length = if zeros == bytes.len() { zeros } else { zeros & !3 };
                put!(self, "\t.zero\t{length}\n");
                length
            } else if align >= 4 && bytes.len() >= 4 {
                let words = bytes.as_chunks::<4>().0;
                let words = &words[..words.len().min(WORDS_PER_LINE)];
                for (index, word) in words.iter().enumerate() {
                    put!(self, "{}{:#x}", if index == 0 { "\t.long\t" } else { ", " }, u32::from_le_bytes(*word));
                }
                put!(self, "\n");
                words.len() * 4
            } else {
                let line = &bytes[..bytes.len().min(BYTES_PER_LINE)];
                self.string(line);
                line.len()
            };
            bytes = &bytes[length..];
        }
    }

    fn string(&mut self, bytes: &[u8]) {
        let (directive, bytes) = bytes.strip_suffix(b"\0").map_or((".ascii", bytes), |text| (".asciz", text));
        put!(self, "\t{directive}\t\"");
        for &byte in bytes {
            match byte {
                b'"' | b'\\' => self.text.extend([b'\\', byte]),
                b'\n' => self.text.extend(b"\\n"),
                b' '..=b'~' => self.text.push(byte),
                _ => put!(self, "\\{byte:03o}"),
            }
        }
        put!(self, "\"\n");
    }
}
