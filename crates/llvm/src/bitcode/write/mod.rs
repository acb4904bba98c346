//! Writes the bitcode of LLVM 22.
//!
//! Types, attributes, constants and metadata all go into the module's tables, which come before the bodies, and
//! numbers depend on the tables' sizes. So the module is written twice: the first time only fills the tables.

mod attributes;
mod body;
mod constants;
mod debug_nodes;
mod globals;
mod instructions;
mod metadata;
mod stream;
mod types;

use super::{block_id, module as record};
use crate::print::names::Numbering;
use lemmac_ir::{Function, GlobalId, GlobalKind, Module, Result, Type};
use rustc_hash::FxHashMap;
use stream::Stream;

struct Writer<'a> {
    module: &'a Module,
    /// By global.
    bodies: &'a [Option<Function>],
    out: Stream,
    strings: Vec<u8>,
    sections: Numbering<&'a [u8]>,
    globals: Numbering<globals::Symbol>,
    /// The type of each intrinsic that an opcode needs.
    intrinsics: FxHashMap<String, u64>,
    types: Numbering<types::Entry<'a>>,
    known_types: FxHashMap<Type, u64>,
    attributes: attributes::Tables,
    constants: Numbering<constants::Entry>,
    metadata: metadata::Tables<'a>,
}

/// `bodies` is indexed by global.
pub fn write_bitcode(module: &Module, bodies: &[Option<Function>]) -> Result<Vec<u8>> {
    let mut writer = Writer {
        module,
        bodies,
        out: Stream::default(),
        strings: Vec::new(),
        sections: Numbering::default(),
        globals: Numbering::default(),
        intrinsics: FxHashMap::default(),
        types: Numbering::default(),
        known_types: FxHashMap::default(),
        attributes: Default::default(),
        constants: Numbering::default(),
        metadata: Default::default(),
    };
    writer.number_globals();
    // What the bodies add to a table can need more of the others.
    writer.write_bodies()?;
    writer.write_globals()?;
    writer.write_metadata()?;
    (writer.out, writer.strings) = Default::default();
    writer.write_file()?;
    Ok(writer.out.bytes)
}

impl Writer<'_> {
    fn write_file(&mut self) -> Result<()> {
        const PRODUCER: u32 = 1;
        const EPOCH: u32 = 2;
        const ENTRY: u32 = 1;
        let module = self.module;
        self.out.bytes.extend(crate::BITCODE_MAGIC);
        self.out.enter(block_id::IDENTIFICATION);
        self.out.named_record(PRODUCER, &[], concat!("lemmac", env!("CARGO_PKG_VERSION")).as_bytes());
        self.out.record(EPOCH, &[0]);
        self.out.leave();

        self.out.enter(block_id::MODULE);
        self.out.record(record::VERSION, &[2]);
        self.write_types();
        self.write_attributes();
        for (code, text) in [
            (record::TRIPLE, module.triple.as_bytes()),
            (record::DATA_LAYOUT, module.types.layout().text.as_bytes()),
            (record::ASSEMBLY, &module.assembly),
            (record::SOURCE_FILENAME, &module.source_filename),
        ] {
            if !text.is_empty() {
                self.out.named_record(code, &[], text);
            }
        }
        self.write_globals()?;
        self.write_constants();
        self.write_metadata()?;
        self.out.enter(block_id::SYNC_SCOPES);
        for name in [&b"singlethread"[..], b""].into_iter().chain(module.sync_scopes.iter().map(|name| &**name)) {
            self.out.named_record(ENTRY, &[], name);
        }
        self.out.leave();
        self.write_bodies()?;
        self.out.leave();

        self.out.enter(block_id::STRINGS);
        self.out.blob_record(ENTRY, &[], &self.strings);
        self.out.leave();
        Ok(())
    }

    fn is_removed(&self, global: GlobalId) -> bool {
        matches!(self.module[global].kind, GlobalKind::Removed)
    }
}
