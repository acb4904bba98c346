//! Reads the constraints of inline assembly.

use crate::encoding::{arithmetic, bitmask};
use crate::registers::{FP, LR, SP, v, x};
use lemmac_codegen::machine::Reg;

/// Where an operand is to be.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Wish {
    General,
    Vector,
    /// One of v0 to v7, which every form that names a lane can encode.
    LowVector,
    Named(Reg),
    /// With this output.
    Tied(usize),
    Memory,
    Number(i64),
}

pub struct Constraint<'a> {
    pub text: &'a str,
    pub is_output: bool,
    pub is_early: bool,
    /// The call passes the operand's address.
    pub is_indirect: bool,
    codes: &'a str,
}

pub fn named_register(code: &str) -> Option<Reg> {
    let name = code.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase();
    match (&*name, name.get(1..)?.parse()) {
        ("fp", _) => Some(FP),
        ("lr", _) => Some(LR),
        ("sp" | "wsp", _) => Some(SP),
        (_, Ok(number @ 0..31)) if name.starts_with(['w', 'x', 'r']) => Some(x(number)),
        (_, Ok(number @ 0..32)) if name.starts_with(['b', 'h', 's', 'd', 'q', 'v', 'z']) => Some(v(number)),
        _ => None,
    }
}

/// Whether a letter stands for immediates, and this is one of them.
fn takes_number(letter: char, number: i64) -> bool {
    let word = i64::from(number as u32);
    let is_move = |bits: u64, width: u32| {
        let is_one_chunk = |bits: u64| (0..width).step_by(16).any(|shift| bits & !(0xffff << shift) == 0);
        is_one_chunk(bits) || is_one_chunk(!bits & u64::MAX >> (64 - width))
    };
    match letter {
        'i' | 'n' | 'X' => true,
        'I' => arithmetic(number).is_some(),
        'J' => arithmetic(number.wrapping_neg()).is_some(),
        'K' => bitmask(word, 32).is_some(),
        'L' => bitmask(number, 64).is_some(),
        'M' => bitmask(word, 32).is_some() || is_move(word as u64, 32),
        'N' => bitmask(number, 64).is_some() || is_move(number as u64, 64),
        'Z' | 'z' => number == 0,
        _ => false,
    }
}

impl<'a> Constraint<'a> {
    pub fn new(text: &'a str) -> Self {
        let codes = text.trim_start_matches(['=', '&', '*', '%']);
        let marks = &text[..text.len() - codes.len()];
        Self {
            text,
            is_output: marks.contains('='),
            is_early: marks.contains('&'),
            is_indirect: marks.contains('*'),
            codes,
        }
    }

    pub fn tied_output(&self) -> Option<usize> {
        self.codes.split('|').next()?.parse().ok().filter(|_| !self.is_output)
    }

    /// The condition that an output such as `={@cceq}` reports.
    pub fn condition(&self) -> Option<&'a str> {
        self.codes.strip_prefix("{@cc")?.strip_suffix('}').filter(|_| self.is_output)
    }

    /// The best of its alternatives. `number` is the operand's value if that is known, and `has_tie` says that an
    /// input wants to share this output's place.
    pub fn choose(&self, number: Option<i64>, is_integer: bool, has_tie: bool) -> Option<Wish> {
        if let Some(output) = self.tied_output() {
            return Some(if self.is_indirect { Wish::Memory } else { Wish::Tied(output) });
        } else if self.condition().is_some() {
            return Some(Wish::General);
        } else if self.codes.contains(['{', '@', '^']) {
            return named_register(self.codes).map(Wish::Named);
        }
        let has = |letters: &str| self.codes.contains(|letter| letters.contains(letter));
        if self.is_indirect && has("mQoX") && !(has_tie && has("rwxy")) {
            return Some(Wish::Memory);
        }
        let number = number.filter(|&number| self.codes.chars().any(|letter| takes_number(letter, number)));
        match number {
            Some(number) => Some(Wish::Number(number)),
            None if has("rpX") && (is_integer || !has("wxyX")) => Some(Wish::General),
            None if has("wX") => Some(Wish::Vector),
            None => has("xy").then_some(Wish::LowVector),
        }
    }
}
