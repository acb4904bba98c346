//! `.eh_frame`: one common entry, then one entry for each function, with the bytes that an assembler would make of
//! the listing's `.cfi` directives.

use super::image::{Fixup, Image, Source};
use super::symbols::Place;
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
const RELATIVE_32: u8 = 0x1b;
const SECTION_ALIGN: usize = 8;

pub fn add_unwind_table(image: &mut Image) {
    let mut bytes = common_entry(image.format);
    let mut fixups = Vec::new();
    let mut last_entry = 0;
    for (section, pieces) in image.sections.iter().map(|section| &section.pieces).enumerate() {
        for piece in pieces {
            let Source::Code(function) = piece.source else { continue };
            last_entry = bytes.len();
            // Its length, the distance back to the common entry, and the function's address and size.
            for field in [0, last_entry + 4, 0, function.code.len()] {
                bytes.extend((field as u32).to_le_bytes());
            }
            // A label, since the function's symbol may come to mean another object's copy.
            let symbol = image.symbols.add_label(String::new(), Place::At { section, offset: piece.offset });
            fixups.push(Fixup { offset: last_entry as u64 + 8, kind: image.format.relative[1], symbol, addend: 0 });
            // No augmentation data.
            bytes.push(0);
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

fn common_entry(format: &ObjectFormat) -> Vec<u8> {
    // Its length, the mark of a common entry, version 1, the augmentation, and code offsets in bytes.
    let mut bytes = b"\0\0\0\0\0\0\0\0\x01zR\0\x01".to_vec();
    signed(&mut bytes, DATA_FACTOR);
    bytes.extend([format.return_address as u8, 1, RELATIVE_32]);
    encode(&mut bytes, Unwind::FrameAddress { register: format.stack_pointer, offset: 0 });
    finish_entry(&mut bytes, 0, 4);
    bytes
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
fn unsigned(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn signed(bytes: &mut Vec<u8>, mut value: i64) {
    while !(-0x40..0x40).contains(&value) {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8 & 0x7f);
}
