//! Every row of the instruction table must give the same bytes as LLVM's assembler gives for its text.

use super::instruction::{Instruction, Span};
use crate::encoding::{Encoding, Format};
use crate::registers::{LITERAL, NULL, s, style, units_of, v};
use crate::rows::ROWS;
use lemmac_codegen::machine::{Immediate, Opcode, Row};
use std::process::Command;

/// The registers in an operand whose kind leaves that open. Position 0 is the result, or else the address.
fn open_units(row: &Row, format: Format, position: usize, is_scalar: bool) -> u16 {
    let bits: u16 = row.text.rsplit(|letter: char| !letter.is_ascii_digit()).next().unwrap().parse().unwrap_or(32);
    let (is_result, is_address) = (row.has_result && position == 0, position == usize::from(row.has_result));
    match format {
        Format::Sopk => 1,
        Format::Vop3Packed if !position.is_multiple_of(3) => bits.min(16) / 2,
        Format::Vop3Packed => 8,
        Format::Smem if !is_result => 2,
        Format::Flat if is_address => 2,
        Format::Global if is_scalar => 2,
        _ if is_address && format != Format::Sop1 || is_scalar && format == Format::Scratch => 1,
        _ if !is_result && row.text.contains("cmpswap") => bits / 16,
        _ => bits.div_ceil(32),
    }
}

fn example(opcode: Opcode, row: &Row, format: Format) -> Instruction {
    let mut operands: Vec<Span> = Vec::new();
    for (position, kind) in row.registers.iter().enumerate() {
        let is_scalar = matches!(kind.style, style::SCALAR | style::SCALAR_REGISTER | style::MASK);
        let units = match units_of(kind.class) {
            0 => open_units(row, format, position, is_scalar),
            units => units as u16,
        };
        let number = 16 * (position as u16 + 1);
        operands.push(match format {
            _ if kind.is_tied => operands[0],
            Format::Flat | Format::Sopk if is_scalar => NULL.into(),
            _ => Span { first: if is_scalar { s(number) } else { v(number + 1) }, units },
        });
    }
    let own = if row.immediates.first() == Some(&Immediate::Number) { 4 } else { 0 };
    let returns = row.has_result && row.text.contains("_atomic_");
    let (results, inputs) = operands.split_at(row.has_result.into());
    let mut instruction = Instruction::new(opcode, results, inputs, [own, returns.into(), 0x12345]);
    if opcode == crate::rows::V_PERM {
        instruction.inputs.push(LITERAL.into());
    }
    instruction
}

/// The example, and where the format has them, its modifiers, cache bits, literals and longer encoding.
fn variants(opcode: Opcode, row: &Row, format: Format) -> Vec<Instruction> {
    let mut all = vec![example(opcode, row, format)];
    let mut vary = |change: &dyn Fn(&mut Instruction)| {
        all.push(all[0].clone());
        change(all.last_mut().unwrap());
    };
    let first_input = row.registers.get(usize::from(row.has_result)).map(|kind| (kind.style, units_of(kind.class)));
    match format {
        Format::Flat | Format::Global | Format::Scratch if !row.text.contains("_atomic_") => {
            [1, 2, 4].into_iter().for_each(|bit| vary(&|instruction| instruction.immediates[1] = bit));
        }
        Format::Sop2 | Format::Sopc | Format::Vop1 | Format::Vop2 | Format::Vopc
            if matches!(first_input, Some((style::SCALAR | style::SOURCE | style::FLOAT, 1))) =>
        {
            vary(&|instruction| instruction.inputs[0] = LITERAL.into());
        }
        _ => {}
    }
    if matches!(first_input, Some((style::FLOAT | style::HALF, _))) && format != Format::Vop3Packed {
        vary(&|instruction| instruction.immediates[1] = crate::encoding::modifier::NEGATE);
    }
    all
}

/// Every pair that is made of two of many instructions, with operands from each bank and of each kind.
fn dual_examples() -> Vec<Instruction> {
    use crate::rows::*;
    let (mut random, mut pairs) = (lemmac_rules::Random::default(), Vec::new());
    let rows = [
        V_MOV,
        V_SELECT,
        V_FMA_F32,
        V_FMUL_F32,
        V_FADD_F32,
        V_FSUB_F32,
        V_MAXNUM_F32,
        V_MINNUM_F32,
        V_ADD,
        V_SHL,
        V_AND,
    ];
    for _ in 0..8000 {
        let mut body = Vec::from([(); 2].map(|()| {
            let (opcode, result) = (rows[random.word() as usize % rows.len()], v(random.word() as u16 % 8));
            let mut source = |position| match random.word() % 12 {
                _ if (opcode, position) == (V_SELECT, 2) => crate::registers::VCC,
                0 => LITERAL,
                1 | 2 => s(random.word() as u16 % 2),
                3 => lemmac_codegen::machine::Reg(130),
                4 | 5 => result,
                _ => v(8 + random.word() as u16 % 8),
            };
            let inputs: Vec<Span> = (0..ROWS[opcode.row()].registers.len() - 1).map(|at| source(at).into()).collect();
            Instruction::new(opcode, &[result.into()], &inputs, [0, 0, 0x12345 + random.word() as i64 % 2])
        }));
        super::dual::pair(&mut body);
        pairs.extend(body.into_iter().filter(|instruction| instruction.opcode == DUAL));
    }
    assert!(pairs.len() > 1000);
    pairs
}

#[test]
fn every_row_assembles_to_its_own_bytes() {
    let opcodes = (Opcode::FIRST_ROW..).map(Opcode).take_while(|opcode| opcode.row() < ROWS.len());
    let instructions: Vec<Instruction> = opcodes
        .filter(|&opcode| opcode != crate::rows::DUAL)
        .filter_map(|opcode| Some(variants(opcode, &ROWS[opcode.row()], Encoding::of(opcode)?.format)))
        .flatten()
        .chain(dual_examples())
        .collect();
    let target = |instruction: &Instruction| if instruction.row().immediates == [Immediate::Label] { "0" } else { "" };
    let lines: Vec<String> = instructions.iter().map(|instruction| instruction.text() + target(instruction)).collect();
    let source = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&source, lines.join("\n") + "\n").unwrap();
    let arguments = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-show-encoding"];
    let output = Command::new("llvm-mc-22").args(arguments).arg(source.path()).output().expect("llvm-mc-22 runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let listing = String::from_utf8(output.stdout).unwrap();
    let encodings: Vec<&str> = listing.lines().filter_map(|line| Some(line.split_once("encoding: ")?.1)).collect();
    assert_eq!(encodings.len(), lines.len());
    let mut faults = String::new();
    for ((instruction, line), theirs) in instructions.iter().zip(&lines).zip(encodings) {
        let mut bytes = Vec::new();
        instruction.encode(&mut bytes);
        let ours = format!("[{}]", bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(","));
        if ours != theirs {
            faults += &format!("{line}: {ours}, but llvm-mc has {theirs}\n");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}
