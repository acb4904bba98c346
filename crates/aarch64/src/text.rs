//! Spells an instruction as assembly text, from its row's template.

use lemmac_codegen::machine::{Immediate, Reg, RegisterOperand, Row};
use lemmac_codegen::output::{Symbol, Text};

pub const CONDITIONS: [&str; 16] =
    ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"];

/// What an instruction's symbol or label operand stands for.
#[derive(Clone, Copy)]
pub enum Reference {
    None,
    Symbol(Symbol, i64),
    Label(u32),
}

fn register(kind: &RegisterOperand, reg: Reg) -> String {
    match (kind.style, reg.0) {
        (style, 31) if kind.zero == reg => format!("{}zr", style as char),
        (b'w', 31) => "wsp".into(),
        (_, 31) => "sp".into(),
        (style, number) => format!("{}{}", style as char, number % 32),
    }
}

/// For a style that spells the size of lanes, its names by the logarithm of that size.
pub fn arrangements(style: &str) -> Option<&'static [&'static str]> {
    match style {
        "lane" => Some(&["b", "h", "s", "d"]),
        "vd" => Some(&["8b", "4h", "2s", "2d"]),
        "vq" => Some(&["16b", "8h", "4s", "2d"]),
        "long_vd" => Some(&["4h", "2s", "1d"]),
        "long_vq" => Some(&["8h", "4s", "2d"]),
        _ => None,
    }
}

fn number(immediates: &[i64; 3], index: usize, style: &str) -> String {
    let value = immediates[index];
    match style {
        _ if let Some(names) = arrangements(style) => names[value as usize].into(),
        "system" => {
            let [first, group, member, last] = [value >> 11 & 7, value >> 7 & 15, value >> 3 & 15, value & 7];
            format!("s{}_{first}_c{group}_c{member}_{last}", 2 + (value >> 14))
        }
        // The last of this many registers, from the number in the first immediate.
        "last" => (immediates[0] + value - 1).to_string(),
        "hex" => format!("{value:#x}"),
        "float" => format!("{:?}", f32::from_bits(value as u32)),
        "double" => format!("{:?}", f64::from_bits(value as u64)),
        _ => value.to_string(),
    }
}

pub fn write(out: &mut Vec<Text>, row: &Row, registers: &[Reg], immediates: &[i64; 3], reference: Reference) {
    let mut pieces = row.text.split('{');
    let mut line = format!("\t{}", pieces.next().unwrap_or_default());
    for piece in pieces {
        let Some((slot, rest)) = piece.split_once('}').filter(|_| piece.starts_with(['r', 'i'])) else {
            line = line + "{" + piece;
            continue;
        };
        let (index, style) = (usize::from(slot.as_bytes()[1] - b'0'), slot.get(3..).unwrap_or_default());
        if slot.starts_with('r') {
            line += &register(&row.registers[index], registers[index]);
        } else {
            match (row.immediates[index], reference) {
                (Immediate::Condition, _) => line += CONDITIONS[immediates[index] as usize],
                (Immediate::Symbol, Reference::Symbol(symbol, addend)) => {
                    out.extend([Text::Plain(std::mem::take(&mut line)), Text::Symbol(symbol)]);
                    line = if addend == 0 { line } else { format!("{addend:+}") };
                }
                (Immediate::Label, Reference::Label(label)) => {
                    out.extend([Text::Plain(std::mem::take(&mut line)), Text::Label(label)])
                }
                _ => line += &number(immediates, index, style),
            }
        }
        line += rest;
    }
    out.push(Text::Plain(line + "\n"));
}
