//! Finds the row whose text spells an instruction: the inverse of `text::write`.

use super::expressions;
use super::spellings::system_register;
use crate::registers::{ZERO, v, x};
use crate::rows::{self, ROWS};
use crate::text::{CONDITIONS, arrangements};
use lemmac_codegen::machine::{Immediate, Opcode, Reg, RegisterOperand, Row};

pub struct Instruction {
    pub opcode: Opcode,
    pub registers: [Reg; 4],
    pub immediates: [i64; 3],
    pub label: Option<u32>,
}

type Labels<'a> = &'a dyn Fn(&str) -> Option<u32>;

/// `line` is in lower case, with one space after its mnemonic, no other space and no `#`.
pub fn find(line: &str, labels: Labels) -> Option<Instruction> {
    let first = *line.as_bytes().first()?;
    let mut candidates = (0..).map(Opcode::of_row).zip(&ROWS).filter(|(_, row)| row.text.as_bytes()[0] == first);
    candidates.find_map(|(opcode, row)| {
        let is_constant = matches!(opcode, rows::CONSTANT_W | rows::CONSTANT_X);
        let found = (row.encode.is_some() || is_constant).then(|| match_row(opcode, row, line, labels))??;
        let is_whole = opcode != rows::CONSTANT_W || matches!(found.immediates[0] >> 32, 0 | -1);
        (row.fits(&found.immediates) && is_whole && !(is_constant && found.registers[0] == ZERO)).then_some(found)
    })
}

fn match_row(opcode: Opcode, row: &Row, mut line: &str, labels: Labels) -> Option<Instruction> {
    let mut found = Instruction { opcode, registers: [Reg(0); 4], immediates: [0; 3], label: None };
    let (mut template, mut is_past_mnemonic, mut is_known) = (row.text, false, [false; 3]);
    while let Some(first) = template.chars().next() {
        template = &template[1..];
        let slot = template.split_once('}').filter(|_| first == '{' && template.starts_with(['r', 'i']));
        let Some((slot, rest)) = slot else {
            if first != '#' && !(first == ' ' && std::mem::replace(&mut is_past_mnemonic, true)) {
                line = line.strip_prefix(first)?;
            }
            continue;
        };
        template = rest;
        let (index, style) = (usize::from(slot.as_bytes()[1] - b'0'), slot.get(3..).unwrap_or_default());
        if slot.starts_with('r') {
            found.registers[index] = register(&row.registers[index], &mut line)?;
            continue;
        }
        let value = match row.immediates[index] {
            Immediate::Symbol => return None,
            Immediate::Label => {
                found.label = Some(labels(take_operand(&mut line))?);
                0
            }
            Immediate::Condition => condition(&mut line)?,
            Immediate::Number => number(row, style, found.immediates[0], &mut line)?,
        };
        if std::mem::replace(&mut is_known[index], true) && found.immediates[index] != value {
            return None;
        }
        found.immediates[index] = value;
    }
    line.is_empty().then_some(found)
}

fn take_while<'a>(line: &mut &'a str, test: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = line.split_at(line.find(|letter| !test(letter)).unwrap_or(line.len()));
    *line = rest;
    taken
}

fn take_operand<'a>(line: &mut &'a str) -> &'a str {
    take_while(line, |letter| letter != ',')
}

fn take_word<'a>(line: &mut &'a str) -> &'a str {
    take_while(line, |letter| letter.is_ascii_alphanumeric())
}

fn register(kind: &RegisterOperand, line: &mut &str) -> Option<Reg> {
    let name = match take_word(line) {
        "fp" => "x29",
        "lr" => "x30",
        "sp" => "xsp",
        name => name,
    };
    let is_general = matches!(kind.style, b'w' | b'x');
    match name.strip_prefix(char::from(kind.style))? {
        "zr" => (kind.zero == ZERO).then_some(ZERO),
        "sp" => (is_general && kind.zero != ZERO).then_some(ZERO),
        number if is_general => number.parse().ok().filter(|&number| number < 31).map(x),
        number => number.parse().ok().filter(|&number| number < 32).map(v),
    }
}

pub fn condition_code(name: &str) -> Option<usize> {
    let name = match name {
        "cs" => "hs",
        "cc" => "lo",
        name => name,
    };
    CONDITIONS.iter().position(|known| *known == name)
}

fn condition(line: &mut &str) -> Option<i64> {
    condition_code(take_word(line)).map(|code| code as i64)
}

fn number(row: &Row, style: &str, first_immediate: i64, line: &mut &str) -> Option<i64> {
    if let Some(names) = arrangements(style) {
        let name = take_word(line);
        return names.iter().position(|known| *known == name).map(|size| size as i64);
    }
    match style {
        "float" => take_operand(line).parse().ok().map(|value: f32| value.to_bits().into()),
        "double" => take_operand(line).parse().ok().map(|value: f64| value.to_bits() as i64),
        "system" => system_register(take_operand(line)),
        "last" => expressions::take(line)?.checked_sub(first_immediate)?.checked_add(1),
        "hex" if row.registers.first().is_none_or(|kind| kind.style == b'w') => {
            expressions::take(line).map(|bits| if bits >> 32 == -1 { bits & 0xffff_ffff } else { bits })
        }
        _ => expressions::take(line),
    }
}
