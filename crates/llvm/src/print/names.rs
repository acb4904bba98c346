//! How names are spelled, and which name or number each local value and block gets.

use crate::text::IS_NAME_BYTE;
use lemmac_ir::{Block, Function, GlobalId, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::fmt::{self, Display, Formatter, Write};
use std::hash::Hash;

fn escape(out: &mut Formatter, bytes: &[u8], is_plain: impl Fn(usize, u8) -> bool) -> fmt::Result {
    bytes.iter().enumerate().try_for_each(|(index, &byte)| match is_plain(index, byte) {
        true => out.write_char(byte.into()),
        false => write!(out, "\\{byte:02X}"),
    })
}

fn fits_bare_name(index: usize, byte: u8) -> bool {
    IS_NAME_BYTE[usize::from(byte)] && (index > 0 || !byte.is_ascii_digit())
}

pub struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_char('"')?;
        escape(out, self.0, |_, byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\')?;
        out.write_char('"')
    }
}

/// A name without its sigil, in quotes if it needs them.
pub struct Identifier<'a>(pub &'a [u8]);

impl Display for Identifier<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let is_bare = self.0.iter().enumerate().all(|(index, &byte)| fits_bare_name(index, byte) && byte != b'$');
        match std::str::from_utf8(self.0) {
            Ok(name) if is_bare && !name.is_empty() => out.write_str(name),
            _ => Quoted(self.0).fmt(out),
        }
    }
}

/// The name of an attachment or of named metadata, which takes escapes and no quotes.
pub struct MetadataName<'a>(pub &'a [u8]);

impl Display for MetadataName<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_char('!')?;
        escape(out, self.0, fits_bare_name)
    }
}

/// Numbers things in the order in which they are first asked for.
pub struct Numbering<T> {
    pub items: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    pub fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

/// Without its `%`.
#[derive(Clone, Default)]
pub enum LocalName {
    /// Only broken IR refers to something that is in no block.
    #[default]
    Missing,
    Number(u32),
    Text(Box<str>),
}

impl Display for LocalName {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Missing => out.write_str("<missing>"),
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => out.write_str(text),
        }
    }
}

#[derive(Default)]
pub struct LocalNames {
    values: Vec<LocalName>,
    blocks: Vec<LocalName>,
}

#[derive(Default)]
struct Namer<'a> {
    taken: FxHashSet<Cow<'a, [u8]>>,
    next_number: u32,
    last_suffix: u32,
}

impl<'a> Namer<'a> {
    fn name(&mut self, wanted: Option<&'a [u8]>) -> LocalName {
        let Some(wanted) = wanted.filter(|name| !name.is_empty()) else {
            self.next_number += 1;
            return LocalName::Number(self.next_number - 1);
        };
        let mut name = Cow::Borrowed(wanted);
        while !self.taken.insert(name.clone()) {
            self.last_suffix += 1;
            name = [wanted, self.last_suffix.to_string().as_bytes()].concat().into();
        }
        LocalName::Text(Identifier(&name).to_string().into())
    }
}

impl LocalNames {
    /// Blocks in `addressed` get a name, because LLVM forgets a block's number when its function ends.
    pub fn of(function: &Function, addressed: &FxHashSet<(GlobalId, Block)>) -> Self {
        let mut values = vec![LocalName::Missing; function.value_count()];
        let mut blocks = vec![LocalName::Missing; function.block_count()];
        let mut namer = Namer::default();
        let wanted = |value: Value| function.names.values.get(&value).map(|name| &**name);
        for &argument in &function.arguments {
            values[argument.index()] = namer.name(wanted(argument));
        }
        for block in function.blocks() {
            let fallback = || addressed.contains(&(function.id, block)).then_some(&b"addressed"[..]);
            blocks[block.index()] = namer.name(function.names.blocks.get(&block).map(|name| &**name).or_else(fallback));
            for value in function.instructions(block).filter(|&value| function.ty(value) != Type::VOID) {
                values[value.index()] = namer.name(wanted(value));
            }
        }
        Self { values, blocks }
    }

    pub fn value(&self, value: Value) -> &LocalName {
        &self.values[value.index()]
    }

    pub fn block(&self, block: Block) -> &LocalName {
        self.blocks.get(block.index()).unwrap_or(&LocalName::Missing)
    }
}
