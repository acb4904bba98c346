//! From text to untyped terms.

mod families;
mod lexer;
mod parser;

pub(crate) use families::{Item, items, items_except, split_commas, substitute};
pub(crate) use lexer::{Token, TokenKind};
pub(crate) use parser::*;

/// A rule file or an instruction table.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug)]
pub struct RuleError {
    pub place: Place,
    pub message: String,
}

impl std::fmt::Display for RuleError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}:{}: {}", self.place.file, self.place.line, self.place.column, self.message)
    }
}

impl std::error::Error for RuleError {}

/// A mistake at a byte offset of the source at hand.
#[derive(Debug)]
pub(crate) struct Mistake(pub usize, pub String);

pub(crate) type Parsed<T> = Result<T, Mistake>;

pub(crate) fn mistake<T>(offset: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Mistake(offset, message.into()))
}

impl Source {
    pub(crate) fn place(&self, offset: usize) -> Place {
        let before = &self.text[..offset];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let (line, column) = (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1);
        Place { file: self.name.clone(), line, column }
    }

    pub(crate) fn error(&self, Mistake(offset, message): Mistake) -> RuleError {
        RuleError { place: self.place(offset), message }
    }
}
