//! Reads the bitcode of LLVM 15 to 22, and in [`write`] writes that of LLVM 22.
//!
//! The module level is read once, into the [`Module`] and into [`Tables`] that translate the file's numbers. A body
//! stays in the input until [`Bodies::take`] decodes it, on any thread, straight into a [`Function`]. Types and
//! indices are checked on the way; dominance is left to the verifier.

mod attributes;
mod body;
mod constants;
mod debug_nodes;
mod instruction_codes;
mod metadata;
mod module;
mod operations;
mod stream;
mod types;
mod values;
mod write;

pub use write::write_bitcode;

use crate::ReadOptions;
use crate::common::{Callee, unsupported};
use lemmac_ir::{AttrListId, Bodies, Error, Function, GlobalId, Module, Result, Type, Value};
use metadata::MetadataTable;
use std::sync::Mutex;
use stream::{BlockInfo, Entry, Extent, Record, invalid, lookup};

mod block_id {
    pub const INFO: u32 = 0;
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTE_LISTS: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const IDENTIFICATION: u32 = 13;
    pub const VALUE_NAMES: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
    pub const BUNDLE_TAGS: u32 = 21;
    pub const METADATA_KINDS: u32 = 22;
    pub const STRINGS: u32 = 23;
    pub const SYNC_SCOPES: u32 = 26;
}

const NEWEST_VERSION: u32 = 22;

/// What the numbers in the file stand for.
#[derive(Default)]
struct Tables<'a> {
    info: BlockInfo,
    types: Vec<Type>,
    /// The globals and then the module's constants, as values of [`Module::constants`].
    values: Vec<Value>,
    attribute_lists: Vec<AttrListId>,
    sync_scopes: Vec<usize>,
    bundle_tags: Vec<Box<[u8]>>,
    metadata: MetadataTable,
    /// This and the next are indexed by global.
    callees: Vec<Callee>,
    bodies: Vec<Option<Extent<'a>>>,
    /// The address space of an `alloca` that states none.
    alloca_address_space: u32,
    keep_names: bool,
    keep_debug_info: bool,
    keep_annotated_intrinsics: bool,
}

impl Tables<'_> {
    #[inline]
    fn ty(&self, number: u64) -> Result<Type> {
        lookup(&self.types, number, "type").copied()
    }

    #[inline]
    fn attributes(&self, number: u64) -> Result<AttrListId> {
        lookup(&self.attribute_lists, number, "attribute list").copied()
    }
}

struct LazyBodies<'a> {
    tables: Tables<'a>,
    /// At most one set for each thread that has decoded a body.
    idle_buffers: Mutex<Vec<body::Buffers<'a>>>,
}

impl Bodies for LazyBodies<'_> {
    fn take(&self, module: &Module, function: GlobalId) -> Result<Function> {
        let idle_buffers = || self.idle_buffers.lock().expect("no thread panics while it holds the lock");
        let buffers = idle_buffers().pop().unwrap_or_default();
        let (body, buffers) =
            body::decode(&self.tables, module, function, buffers).map_err(|error| within(module, function, error))?;
        idle_buffers().push(buffers);
        Ok(body)
    }
}

/// Bitcode has no lines, so an error's place is its function or variable.
#[cold]
fn within(module: &Module, global: GlobalId, error: Error) -> Error {
    let kind = if module[global].is_function() { "function" } else { "global" };
    Error::new(format!("in {kind} '{}': {error}", module[global].display_name()))
}

pub(crate) fn read<'a>(input: &'a [u8], options: &ReadOptions) -> Result<(Module, Box<dyn Bodies + 'a>)> {
    let file = File::split(input)?;
    let (module, tables) = module::read(&file, options).map_err(|error| match file.version {
        Some(version) if !(15..=NEWEST_VERSION).contains(&version) => {
            Error::new(format!("{error} (the file is from LLVM {version}, and only 15 to 22 are supported)"))
        }
        _ => error,
    })?;
    Ok((module, Box::new(LazyBodies { tables, idle_buffers: Mutex::default() })))
}

/// The top-level blocks.
struct File<'a> {
    module: Extent<'a>,
    /// The names of globals and comdats.
    strings: &'a [u8],
    /// The major version of the LLVM that wrote it, if it says so.
    version: Option<u32>,
}

impl<'a> File<'a> {
    /// The size of an empty block. Anything shorter at the end of the file is padding.
    const SMALLEST_BLOCK_BITS: usize = 96;

    fn split(input: &'a [u8]) -> Result<Self> {
        let contents = unwrap(input).ok_or_else(|| invalid("the wrapper's offset or size is wrong"))?;
        let blocks = contents.strip_prefix(crate::BITCODE_MAGIC).ok_or_else(|| invalid("the magic number is wrong"))?;
        let (info, mut record) = (BlockInfo::default(), Record::default());
        let mut stream = Extent::top_level(blocks).open(&info);
        let (mut module, mut strings, mut version) = (None, None, None);
        while stream.remaining_bits() >= Self::SMALLEST_BLOCK_BITS {
            let Entry::Block(block) = stream.next(&mut record)? else { break };
            match block.id {
                block_id::MODULE if module.is_some() => return Err(unsupported("a file with more than one module")),
                block_id::MODULE => module = Some(block),
                block_id::IDENTIFICATION => version = read_version(block, &info)?,
                block_id::STRINGS => strings = block.open(&info).next_record(&mut record)?.map(|_| record.blob),
                _ => {}
            }
        }
        Ok(Self {
            module: module.ok_or_else(|| invalid("the file has no module"))?,
            strings: strings.ok_or_else(|| invalid("the file has no string table"))?,
            version,
        })
    }
}

/// What is inside the wrapper that Apple's tools write, or the input itself if it has none.
fn unwrap(input: &[u8]) -> Option<&[u8]> {
    if !input.starts_with(crate::WRAPPER_MAGIC) {
        return Some(input);
    }
    let word = |offset: usize| Some(u32::from_le_bytes(*input.get(offset..)?.first_chunk()?) as usize);
    input.get(word(8)?..)?.get(..word(12)?)
}

fn read_version(block: Extent, info: &BlockInfo) -> Result<Option<u32>> {
    const PRODUCER: u32 = 1;
    const EPOCH: u32 = 2;
    let (mut stream, mut record, mut version) = (block.open(info), Record::default(), None);
    while let Some(code) = stream.next_record(&mut record)? {
        match code {
            PRODUCER => {
                let producer = record.text(0);
                let numbers = str::from_utf8(&producer).ok().and_then(|producer| producer.strip_prefix("LLVM"));
                version = numbers.and_then(|numbers| numbers.split('.').next()?.parse().ok());
            }
            EPOCH if record.get(0)? != 0 => return Err(unsupported(format_args!("bitcode epoch {}", record.get(0)?))),
            _ => {}
        }
    }
    Ok(version)
}
