//! Names and numbers, and the tables that they index.

use super::lexer::{Lexer, decimal};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Name<'a> {
    Number(u64),
    Text(Cow<'a, [u8]>),
}

impl Name<'_> {
    /// Empty for a number.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Name::Number(_) => &[],
            Name::Text(text) => text,
        }
    }
}

impl<'a> Lexer<'a> {
    #[inline]
    pub fn name(&self) -> Name<'a> {
        if self.is_quoted {
            return Name::Text(self.unescaped());
        }
        decimal(self.text).map_or(Name::Text(Cow::Borrowed(self.text)), Name::Number)
    }
}

/// A map from names, in which an absent entry is the default value. Small numbers index a vector.
#[derive(Clone, Default)]
pub struct NameTable<'a, T> {
    dense: Vec<T>,
    dense_limit: u64,
    sparse: FxHashMap<Name<'a>, T>,
}

impl<'a, T: Copy + Default> NameTable<'a, T> {
    /// Empties the table for the names in `length` bytes of text, which bounds the room that it takes.
    pub fn reset(&mut self, length: usize) {
        self.dense.clear();
        self.dense_limit = length as u64 / 8;
        self.sparse.clear();
        self.sparse.shrink_to(length);
    }

    #[inline]
    pub fn get(&self, name: &Name<'a>) -> T {
        match *name {
            Name::Number(number) if number < self.dense_limit => self.dense.get(number as usize),
            _ => self.sparse.get(name),
        }
        .copied()
        .unwrap_or_default()
    }

    #[inline]
    pub fn slot(&mut self, name: Name<'a>) -> &mut T {
        match name {
            Name::Number(number) if number < self.dense_limit => {
                if number as usize >= self.dense.len() {
                    self.dense.resize(number as usize + 64, T::default());
                }
                &mut self.dense[number as usize]
            }
            _ => {
                // A name takes some tens of bytes of text, so this saves most of the growing.
                if self.sparse.capacity() == 0 {
                    self.sparse.reserve((self.dense_limit as usize / 6).min(4096));
                }
                self.sparse.entry(name).or_default()
            }
        }
    }
}
