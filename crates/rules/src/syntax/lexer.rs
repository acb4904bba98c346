//! Splits text into words, strings and punctuation.

use super::{Parsed, mistake};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum TokenKind {
    /// A name or a number.
    Word,
    String,
    Punctuation,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: TokenKind,
    pub text: Rc<str>,
    pub offset: usize,
    pub end: usize,
    pub starts_line: bool,
    /// It stands in the first column.
    pub starts_item: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        self.kind != TokenKind::String && &*self.text == text
    }
}

const PUNCTUATION: [&str; 30] = [
    "=>", "==", "!=", "<=", ">=", "<<", ">>", "..", "(", ")", "[", "]", "<", ">", ",", ":", ".", "=", "+", "-", "*",
    "/", "%", "^", "&", "|", "~", "?", "@", "!",
];

fn word_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
}

/// A word, with the fraction of a number such as `0.5`.
fn word_or_float_length(text: &str) -> usize {
    let is_digits = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let length = word_length(text);
    match text[length..].strip_prefix('.').map(|rest| &rest[..word_length(rest)]) {
        Some(fraction) if is_digits(&text[..length]) && is_digits(fraction) => length + 1 + fraction.len(),
        _ => length,
    }
}

pub(crate) fn tokens(text: &str) -> Parsed<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut offset = text.len() - text.trim_start_matches('\u{feff}').len();
    let (mut line_start, mut starts_line) = (offset, true);
    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        if first == '#' {
            offset += rest.find('\n').unwrap_or(rest.len());
            continue;
        }
        if first.is_whitespace() {
            offset += first.len_utf8();
            if first == '\n' {
                (line_start, starts_line) = (offset, true);
            }
            continue;
        }
        let (kind, length) = if first == '"' {
            match rest[1..].find(['"', '\n']) {
                Some(length) if rest[1 + length..].starts_with('"') => (TokenKind::String, length + 2),
                _ => return mistake(offset, "this string has no closing quote"),
            }
        } else if word_length(rest) > 0 {
            (TokenKind::Word, word_or_float_length(rest))
        } else if let Some(mark) = PUNCTUATION.iter().find(|mark| rest.starts_with(**mark)) {
            (TokenKind::Punctuation, mark.len())
        } else {
            return mistake(offset, format!("unexpected character '{first}'"));
        };
        let text = rest[..length].trim_matches('"').into();
        tokens.push(Token { kind, text, offset, end: offset + length, starts_line, starts_item: offset == line_start });
        starts_line = false;
        offset += length;
    }
    Ok(tokens)
}
