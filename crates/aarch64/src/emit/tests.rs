//! Checks every row of the instruction table against `llvm-mc`.

use super::assembler::encode;
use crate::encoding::bitmask;
use crate::rows::ROWS;
use crate::text::{Reference, write};
use lemmac_codegen::machine::{Immediate, Opcode, Reg, Row};
use lemmac_codegen::output::{Symbol, Text};
use lemmac_rules::Random;
use std::process::Command;

const SAMPLES_PER_ROW: usize = 24;

/// Numbers of the kinds that some field takes.
pub(super) fn random_immediate(random: &mut Random) -> i64 {
    let bits = random.word();
    match random.word() % 12 {
        0..=2 => (bits % 5) as i64,
        3 | 4 => (bits % 65) as i64,
        5 => (bits % 5 * 16) as i64,
        6 => ((bits % 4097) << (random.word() % 13)) as i64,
        7 => -(((bits % 258) << (random.word() % 5)) as i64),
        8 => (u32::MAX >> (bits % 32)).rotate_left(random.word() as u32).into(),
        9 => (u64::MAX >> (bits % 64)).rotate_left(random.word() as u32) as i64,
        10 => ((bits % 64) as f32 / 8.0 - 4.0).to_bits().into(),
        _ => ((bits % 64) as f64 / 8.0 - 4.0).to_bits() as i64,
    }
}

fn random_operands(random: &mut Random, row: &Row, is_edge: bool) -> ([Reg; 4], [i64; 3]) {
    let first = random.word() % 28;
    let mut registers = [0, 1, 2, 3].map(|index| Reg(((first + index * 7) % 31) as u16));
    for (position, kind) in row.registers.iter().enumerate() {
        // Register 31 is the zero register or the stack pointer, by the operand's kind.
        if is_edge
            && position + 1 == row.registers.len()
            && matches!(kind.style, b'w' | b'x')
            && !row.text.starts_with("mov")
        {
            registers[position] = Reg(31);
        }
        if kind.is_tied {
            registers[position] = registers[0];
        }
    }
    let mut immediates = [0; 3];
    for (immediate, kind) in immediates.iter_mut().zip(row.immediates) {
        *immediate = match kind {
            Immediate::Condition => (random.word() % 14) as i64,
            Immediate::Symbol => 0,
            Immediate::Number | Immediate::Label => random_immediate(random),
        };
    }
    (registers, immediates)
}

/// Assembles the lines, and asserts that they give the words.
fn assert_assembles_to(lines: &[(String, u32)]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.s"), lines.iter().map(|line| &*line.0).collect::<String>()).unwrap();
    for command in [
        "llvm-mc-22 -triple=aarch64 -mattr=+all -filetype=obj a.s -o a.o",
        "llvm-objcopy-22 -O binary -j .text a.o a.bin",
    ] {
        let words: Vec<_> = command.split(' ').collect();
        let output = Command::new(words[0]).args(&words[1..]).current_dir(folder.path()).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr[..output.stderr.len().min(3000)])
        );
    }
    let bytes = std::fs::read(folder.path().join("a.bin")).unwrap();
    assert_eq!(bytes.len(), 4 * lines.len());
    let theirs = bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap()));
    let wrong: Vec<_> = lines.iter().zip(theirs).filter(|((_, ours), theirs)| ours != theirs).take(20).collect();
    assert!(wrong.is_empty(), "{wrong:x?}");
}

#[test]
fn every_row_encodes_as_llvm_does() {
    let (mut random, mut lines) = (Random::default(), Vec::new());
    for (index, row) in ROWS.iter().enumerate().filter(|(_, row)| row.encode.is_some()) {
        let samples = (0..20_000).filter_map(|attempt| {
            let (registers, immediates) = random_operands(&mut random, row, attempt % 4 == 0);
            let word = encode(Opcode::of_row(index as u16), &registers, &immediates)?;
            let mut pieces = Vec::new();
            write(&mut pieces, row, &registers, &immediates, Reference::Symbol(Symbol::ReadOnly, 0));
            let spell = |piece| if let Text::Plain(text) = piece { text } else { "symbol".into() };
            Some((pieces.into_iter().map(spell).collect(), word))
        });
        let before = lines.len();
        lines.extend(samples.take(SAMPLES_PER_ROW));
        assert_eq!(lines.len() - before, SAMPLES_PER_ROW, "too few operands fit {}", row.name);
    }
    assert_assembles_to(&lines);
}

#[test]
fn every_logical_immediate_encodes_as_llvm_does() {
    let mut lines = Vec::new();
    for element in [2, 4, 8, 16, 32, 64] {
        for (ones, rotation) in (1..element).flat_map(|ones| (0..element).map(move |rotation| (ones, rotation))) {
            let bits = (0..64)
                .step_by(element)
                .fold(0u64, |bits, at| bits | (u64::MAX >> (64 - ones)) << at)
                .rotate_left(rotation as u32);
            let word = encode(crate::rows::AND_IMM_X, &[Reg(1), Reg(2)], &[bits as i64, 0, 0]).unwrap();
            lines.push((format!("and x1, x2, #{bits:#x}\n"), word));
        }
    }
    assert_assembles_to(&lines);
    assert_eq!([0, -1, 5, 0x0101_0101, 0x00ff_00ff_00ff_00fe].map(|bits| bitmask(bits, 64)), [None; 5]);
}
