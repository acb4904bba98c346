//! Assembles inline assembly, once its operands have their registers.
//!
//! The operands are put into the template, and each instruction is then matched against the texts of the instruction
//! table. So there is no second description of any encoding, and what the table lacks is refused by name.

mod expressions;
mod matching;
mod spellings;

pub use spellings::system_register;

use crate::emit::Assembler;
use crate::registers::is_vector;
use crate::rows;
use lemmac_codegen::machine::{Operand, Reg};
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// These only allow more instructions, and all of the table's are allowed.
const IGNORED_DIRECTIVES: [&str; 3] = [".arch", ".arch_extension", ".cpu"];

/// What `$N` stands for. An index is among the operands of the machine instruction.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Register(usize),
    Memory(usize),
    Number(i64),
}

#[derive(Debug)]
pub struct Statement {
    pub template: String,
    pub arguments: Vec<Argument>,
    /// Its place in the input text.
    pub offset: Option<u32>,
}

/// What is not supported.
type Refusal = String;

pub fn assemble(assembler: &mut Assembler, statement: &Statement, operands: &[Operand]) -> Result<(), Refusal> {
    let text = without_comments(&substitute(statement, operands)?).to_ascii_lowercase();
    let mut items = Vec::new();
    let mut labels: FxHashMap<&str, Vec<(usize, u32)>> = FxHashMap::default();
    for mut line in text.split(['\n', ';']).map(str::trim) {
        while let Some((name, rest)) = line.split_once(':').filter(|(name, _)| is_label(name.trim_end())) {
            let label = assembler.new_label();
            labels.entry(name.trim_end()).or_default().push((items.len(), label));
            items.push(Item::Label(label));
            line = rest.trim_start();
        }
        if !line.is_empty() {
            items.push(Item::Instruction(line));
        }
    }
    for (position, item) in items.iter().enumerate() {
        match *item {
            Item::Label(label) => assembler.bind(label),
            Item::Instruction(line) => put(assembler, line, &|name| find_label(&labels, name, position))?,
        }
    }
    Ok(())
}

enum Item<'a> {
    Label(u32),
    Instruction(&'a str),
}

fn is_label(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte))
}

/// `1b` and `1f` are the nearest `1:` before and after the position.
fn find_label(labels: &FxHashMap<&str, Vec<(usize, u32)>>, name: &str, position: usize) -> Option<u32> {
    if !name.starts_with(|first: char| first.is_ascii_digit()) {
        return Some(labels.get(name)?[0].1);
    }
    let (number, direction) = name.split_at_checked(name.len() - 1)?;
    let places = labels.get(number)?;
    let next = places.partition_point(|place| place.0 < position);
    match direction {
        "f" => places.get(next).map(|place| place.1),
        "b" => Some(places[next.checked_sub(1)?].1),
        _ => None,
    }
}

fn put(assembler: &mut Assembler, line: &str, label: &dyn Fn(&str) -> Option<u32>) -> Result<(), Refusal> {
    let (mnemonic, operands) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    if IGNORED_DIRECTIVES.contains(&mnemonic) {
        return Ok(());
    }
    let operands: String = operands.chars().filter(|&letter| letter != '#' && !letter.is_whitespace()).collect();
    let found = spellings::of(mnemonic, &operands).iter().find_map(|spelling| matching::find(spelling, label));
    let Some(matching::Instruction { opcode, registers, immediates, label }) = found else {
        let kind = if mnemonic.starts_with('.') { "directive" } else { "instruction" };
        return Err(format!("the {kind} '{}'", line.split_whitespace().collect::<Vec<_>>().join(" ")));
    };
    match (opcode, label) {
        (_, Some(label)) => assembler.put_branch(opcode, registers[0], immediates, label),
        (rows::CONSTANT_W | rows::CONSTANT_X, _) => assembler.put_constant(opcode, registers[0], immediates[0]),
        _ => assembler.put(opcode, &registers, immediates),
    }
    Ok(())
}

fn without_comments(text: &str) -> String {
    let (mut kept, mut rest, mut starts_line) = (String::new(), text, true);
    while let Some(first) = rest.chars().next() {
        if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").map_or("", |(_, after)| after);
            kept.push(' ');
        } else if rest.starts_with("//") || first == '#' && starts_line {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else {
            starts_line = first == '\n' || first == ';' || starts_line && first.is_whitespace();
            kept.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    kept
}

/// Replaces `$N`, `${N}` and `${N:modifier}`.
fn substitute(statement: &Statement, operands: &[Operand]) -> Result<String, Refusal> {
    let (mut text, mut rest) = (String::new(), &*statement.template);
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        let (reference, next) = match after.strip_prefix('{').and_then(|inside| inside.split_once('}')) {
            Some(braced) => braced,
            None if after.starts_with('$') => after.split_at(1),
            None => after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()),
        };
        let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        let spelled = match (number, modifier) {
            ("$", "") => Some("$".into()),
            // Labels are private to each copy of a statement anyway.
            ("", "uid") => Some("0".into()),
            ("", "comment") => Some("//".into()),
            ("", "private") => Some(".L".into()),
            _ => {
                let argument = number.parse().ok().and_then(|number: usize| statement.arguments.get(number));
                argument.and_then(|&argument| spell(argument, modifier, operands))
            }
        };
        let _ = write!(text, "{}", spelled.ok_or_else(|| format!("the operand '${{{reference}}}'"))?);
        rest = next;
    }
    Ok(text + rest)
}

fn spell(argument: Argument, modifier: &str, operands: &[Operand]) -> Option<String> {
    let register = |reg: Reg| match (is_vector(reg), modifier) {
        (false, "" | "x") => Some(format!("x{}", reg.0)),
        (false, "w") => Some(format!("w{}", reg.0)),
        (false, "a") => Some(format!("[x{}]", reg.0)),
        (true, "") => Some(format!("v{}", reg.0 % 32)),
        (true, "b" | "h" | "s" | "d" | "q") => Some(format!("{modifier}{}", reg.0 % 32)),
        _ => None,
    };
    match (argument, modifier) {
        (Argument::Register(index), _) => register(operands[index].reg),
        (Argument::Memory(index), "" | "a") => Some(format!("[x{}]", operands[index].reg.0)),
        (Argument::Number(0), "w" | "x") => Some(format!("{modifier}zr")),
        (Argument::Number(number), "" | "c" | "w" | "x") => Some(number.to_string()),
        (Argument::Number(number), "n") => Some(number.wrapping_neg().to_string()),
        _ => None,
    }
}
