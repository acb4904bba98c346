//! `.eh_frame`: a common entry for each personality, then an entry for each of its functions, with the bytes that an
//! assembler would make of the listing's `.cfi` directives.

use super::image::{Fixup, Image, Source};
use super::symbols::{Place, SymbolId};
use super::{ObjectFormat, Unwind, sections};

// DWARF's `DW_CFA_` operations. The first three hold an operand of six bits.
const ADVANCE: u8 = 0x40;
const OFFSET: u8 = 0x80;
const RESTORE: u8 = 0xc0;
const ADVANCE_1: u8 = 0x02;
const ADVANCE_2: u8 = 0x03;
const ADVANCE_4: u8 = 0x04;
const OFFSET_EXTENDED: u8 = 0x05;
const RESTORE_EXTENDED: u8 = 0x06;
const DEFINE_FRAME_ADDRESS: u8 = 0x0c;
const OFFSET_EXTENDED_SIGNED: u8 = 0x11;

/// A saved register's offset is stored in this unit.
const DATA_FACTOR: i64 = -4;
/// `DW_EH_PE_pcrel | DW_EH_PE_sdata4`
pub const RELATIVE_32: u8 = 0x1b;
/// With `DW_EH_PE_indirect`: the distance is to a word that holds the address.
pub const INDIRECT_RELATIVE_32: u8 = 0x9b;
const SECTION_ALIGN: usize = 8;

pub fn add_unwind_table(image: &mut Image) {
    let mut functions = Vec::new();
    for (section, pieces) in image.sections.iter().map(|section| &section.pieces).enumerate() {
        for piece in pieces {
            let Source::Code(function) = piece.source else { continue };
            let personality = function.exceptions.as_ref().map(|table| image.symbols.addresses[&table.personality]);
            functions.push((personality, function, Place::At { section, offset: piece.offset }));
        }
    }
    functions.sort_by_key(|entry| entry.0.map(|personality| &image.symbols[personality].name));

    let (mut bytes, mut fixups, mut last_entry, kind) = (Vec::new(), Vec::new(), 0, image.format.relative[1]);
    let mut refer = |bytes: &mut Vec<u8>, symbol| {
        fixups.push(Fixup { offset: bytes.len() as u64, kind, symbol, addend: 0 });
        bytes.extend([0; 4]);
    };
    for alike in functions.chunk_by(|left, right| left.0 == right.0) {
        let common = bytes.len();
        common_entry(&mut bytes, image.format, alike[0].0, &mut refer);
        for &(personality, function, place) in alike {
            last_entry = bytes.len();
            // Its length, and the distance back to the common entry.
            bytes.extend([0, last_entry + 4 - common].into_iter().flat_map(|field| (field as u32).to_le_bytes()));
            // A label, since the function's symbol may come to mean another object's copy.
            refer(&mut bytes, image.symbols.add_label(String::new(), place));
            bytes.extend((function.code.len() as u32).to_le_bytes());
            // The length of the augmentation data.
            bytes.push(if personality.is_some() { 4 } else { 0 });
            if personality.is_some() {
                refer(&mut bytes, image.symbols.exception_tables[&function.id]);
            }
            let mut position = 0;
            for &(offset, change) in &function.unwind {
                advance(&mut bytes, offset - std::mem::replace(&mut position, offset));
                encode(&mut bytes, change);
            }
            finish_entry(&mut bytes, last_entry, 4);
        }
    }
    if fixups.is_empty() {
        return;
    }
    // Padding between two objects' tables would read as the end of the whole table.
    finish_entry(&mut bytes, last_entry, SECTION_ALIGN);
    let section = image.section(sections::UNWIND.key());
    let section = &mut image.sections[section];
    (section.align, section.size) = (SECTION_ALIGN as u64, bytes.len() as u64);
    (section.bytes, section.fixups) = (bytes, fixups);
}

fn common_entry(
    bytes: &mut Vec<u8>,
    format: &ObjectFormat,
    personality: Option<SymbolId>,
    refer: &mut impl FnMut(&mut Vec<u8>, SymbolId),
) {
    let start = bytes.len();
    // Its length, the mark of a common entry, version 1, the augmentation, and code offsets in bytes.
    bytes.extend(b"\0\0\0\0\0\0\0\0\x01");
    bytes.extend(if personality.is_some() { "zPLR\0\x01" } else { "zR\0\x01" }.bytes());
    signed(bytes, DATA_FACTOR);
    bytes.extend([format.return_address as u8, if personality.is_some() { 7 } else { 1 }]);
    if let Some(personality) = personality {
        bytes.push(INDIRECT_RELATIVE_32);
        refer(bytes, personality);
        bytes.push(RELATIVE_32);
    }
    bytes.push(RELATIVE_32);
    encode(bytes, Unwind::FrameAddress { register: format.stack_pointer, offset: 0 });
    finish_entry(bytes, start, 4);
}

/// Pads the entry that begins at `start` with no-ops, and fills in its length.
fn finish_entry(bytes: &mut Vec<u8>, start: usize, align: usize) {
    bytes.resize(bytes.len().next_multiple_of(align), 0);
    let length = (bytes.len() - start - 4) as u32;
    bytes[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

fn advance(bytes: &mut Vec<u8>, distance: u32) {
    let (operation, size) = match distance {
        0 => return,
        1..0x40 => (ADVANCE | distance as u8, 0),
        0x40..0x100 => (ADVANCE_1, 1),
        0x100..0x1_0000 => (ADVANCE_2, 2),
        _ => (ADVANCE_4, 4),
    };
    bytes.push(operation);
    bytes.extend(&distance.to_le_bytes()[..size]);
}

fn encode(bytes: &mut Vec<u8>, change: Unwind) {
    let mut start = |operation: u8, register: u16| {
        if operation >= OFFSET {
            return bytes.push(operation | register as u8);
        }
        bytes.push(operation);
        unsigned(bytes, register.into());
    };
    match change {
        Unwind::FrameAddress { register, offset } => {
            start(DEFINE_FRAME_ADDRESS, register);
            unsigned(bytes, offset);
        }
        Unwind::Saved { register, offset } if offset > 0 => {
            start(OFFSET_EXTENDED_SIGNED, register);
            signed(bytes, offset / DATA_FACTOR);
        }
        Unwind::Saved { register, offset } => {
            start(if register < 64 { OFFSET } else { OFFSET_EXTENDED }, register);
            unsigned(bytes, (offset / DATA_FACTOR) as u64);
        }
        Unwind::Restored { register } => start(if register < 64 { RESTORE } else { RESTORE_EXTENDED }, register),
    }
}

/// LEB128.
pub fn unsigned(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

pub fn signed(bytes: &mut Vec<u8>, mut value: i64) {
    while !(-0x40..0x40).contains(&value) {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8 & 0x7f);
}
