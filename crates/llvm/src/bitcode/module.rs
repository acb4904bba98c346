//! The module's block: its target, its globals, and the tables in the blocks inside it.
//!
//! One walk reads the records and the types. The other blocks are stepped over, and read afterwards in the order in
//! which they need each other.

use super::metadata::Context;
use super::operations::alignment;
use super::stream::{BlockInfo, Entry, Extent, Record, invalid, lookup, unknown};
use super::values::{ValueTable, Values};
use super::{File, Tables, attributes, block_id, body, constants, types, within};
use crate::ReadOptions;
use crate::common::{self, Callee, unsupported};
use lemmac_ir::{
    AttrListId, Comdat, ComdatKind, Convention, DllStorage, Function, Global, GlobalId, GlobalKind, Kind, Linkage,
    Module, Op, Result, TlsModel, Type, UnnamedAddr, Value, Visibility, is_sized,
};

pub(super) const VERSION: u32 = 1;
pub(super) const TRIPLE: u32 = 2;
pub(super) const DATA_LAYOUT: u32 = 3;
pub(super) const ASSEMBLY: u32 = 4;
pub(super) const SECTION_NAME: u32 = 5;
pub(super) const VARIABLE: u32 = 7;
pub(super) const FUNCTION: u32 = 8;
pub(super) const GC_NAME: u32 = 11;
pub(super) const COMDAT: u32 = 12;
pub(super) const NAMES_OFFSET: u32 = 13;
pub(super) const ALIAS: u32 = 14;
pub(super) const SOURCE_FILENAME: u32 = 16;
pub(super) const HASH: u32 = 17;
pub(super) const IFUNC: u32 = 18;

struct ModuleReader<'a> {
    module: Module,
    tables: Tables<'a>,
    strings: &'a [u8],
    sections: Vec<Box<[u8]>>,
    /// The blocks that wait for the end of the walk, but for those of functions.
    blocks: Vec<Extent<'a>>,
    record: Record<'a>,
}

pub(super) fn read<'a>(file: &File<'a>, options: &ReadOptions) -> Result<(Module, Tables<'a>)> {
    let mut reader = ModuleReader {
        module: Module::default(),
        tables: Tables {
            attribute_lists: vec![AttrListId::default()],
            keep_names: options.keep_names,
            keep_debug_info: options.keep_debug_info,
            keep_annotated_intrinsics: options.keep_annotated_intrinsics,
            ..Tables::default()
        },
        strings: file.strings,
        sections: Vec::new(),
        blocks: Vec::new(),
        record: Record::default(),
    };
    reader.walk(file.module, options)?;
    reader.read_attributes(file.version)?;
    reader.read_constants()?;
    for id in reader.module.global_ids() {
        reader.link_global(id).map_err(|error| within(&reader.module, id, error))?;
    }
    reader.read_name_lists()?;
    reader.read_metadata()?;
    reader.tables.callees = reader.module.globals.iter().map(|global| Callee::classify(&global.name)).collect();
    Ok((reader.module, reader.tables))
}

impl<'a> ModuleReader<'a> {
    fn walk(&mut self, block: Extent<'a>, options: &ReadOptions) -> Result<()> {
        let (no_info, mut record) = (BlockInfo::default(), Record::default());
        let mut stream = block.open(&no_info);
        let (mut triple, mut layout, mut bodies) = (String::new(), String::new(), Vec::new());
        let utf8 = |record: &Record| String::from_utf8_lossy(&record.text(0)).into_owned();
        loop {
            match stream.next(&mut record)? {
                Entry::End => break,
                Entry::Block(block) => match block.id {
                    block_id::INFO => self.tables.info = BlockInfo::read(block)?,
                    block_id::FUNCTION => bodies.push(block),
                    block_id::TYPES => {
                        self.tables.types = types::read(block, &self.tables.info, &mut self.module.types)?;
                    }
                    _ => self.blocks.push(block),
                },
                Entry::Record(code) => match code {
                    VERSION if record.get(0)? != 2 => {
                        return Err(unsupported(format_args!("version {} of the module's format", record.get(0)?)));
                    }
                    TRIPLE => triple = utf8(&record),
                    DATA_LAYOUT => layout = utf8(&record),
                    ASSEMBLY => self.module.assembly = record.text(0).into(),
                    SOURCE_FILENAME => self.module.source_filename = record.text(0),
                    SECTION_NAME => self.sections.push(record.text(0)),
                    COMDAT => {
                        let kind = *lookup(ComdatKind::ALL, record.get(2)?.wrapping_sub(1), "comdat kind")?;
                        self.module.comdats.push(Comdat { name: self.name(&record)?, kind });
                    }
                    VARIABLE | FUNCTION | ALIAS | IFUNC => self.add_global(code, &record)?,
                    VERSION | GC_NAME | NAMES_OFFSET | HASH => {}
                    _ => return Err(unknown("module record", code.into())),
                },
            }
        }
        common::set_target(&mut self.module, &triple, &layout, options)?;
        if !layout.is_empty() {
            self.tables.alloca_address_space = self.module.types.layout().alloca_address_space;
        }
        if bodies.len() != self.module.globals.iter().filter(|global| global.has_body()).count() {
            return Err(invalid("the number of bodies is not that of the defined functions"));
        }
        let mut bodies = bodies.into_iter();
        let body_of = |global: &Global| if global.has_body() { bodies.next() } else { None };
        self.tables.bodies = self.module.globals.iter().map(body_of).collect();
        Ok(())
    }

    fn block(&self, id: u32) -> Result<Option<Extent<'a>>> {
        let mut found = self.blocks.iter().filter(|block| block.id == id);
        match (found.next(), found.next()) {
            (block, None) => Ok(block.copied()),
            _ => Err(invalid(format_args!("the module has two blocks with the id {id}"))),
        }
    }

    fn name(&self, record: &Record) -> Result<Box<[u8]>> {
        let (start, length) = (record.get(0)? as usize, record.get(1)? as usize);
        let name = self.strings.get(start..).and_then(|rest| rest.get(..length));
        name.map(Box::from).ok_or_else(|| invalid("a name is outside the string table"))
    }

    /// Until [`Self::link_global`], the global's values and attributes hold the file's numbers.
    fn add_global(&mut self, code: u32, record: &Record) -> Result<()> {
        let mut global = Global::new(self.name(record)?, GlobalKind::Removed, self.tables.ty(record.get(2)?)?);
        let filled = self.fill_global(&mut global, code, record);
        self.module.globals.push(global);
        filled.map_err(|error| within(&self.module, GlobalId::new(self.module.globals.len() - 1), error))
    }

    fn fill_global(&self, global: &mut Global, code: u32, record: &Record) -> Result<()> {
        let field = |position| record.optional(position);
        let optional_value = |position| Value((field(position) as u32).wrapping_sub(1));
        let refuse = |position, feature| if field(position) == 0 { Ok(()) } else { Err(unsupported(feature)) };
        // The fields that several kinds have, each at its own position.
        let (address_space, visibility, dll_storage, unnamed_addr, thread_local, dso_local, comdat, partition);
        match code {
            VARIABLE => {
                global.kind = GlobalKind::Variable {
                    initializer: optional_value(4),
                    constant: field(3) & 1 != 0,
                    externally_initialized: field(11) != 0,
                    attributes: AttrListId(field(14) as u32),
                };
                (address_space, visibility, thread_local, unnamed_addr) =
                    (field(3) >> 2, field(8), field(9), field(10));
                (dll_storage, comdat, dso_local, partition) = (field(12), field(13), field(15), 17);
                refuse(19, "a code model on a variable")?;
            }
            FUNCTION => {
                global.kind = GlobalKind::Function {
                    defined: record.get(4)? == 0,
                    convention: Convention(field(3) as u16 & 0x3ff),
                    attributes: AttrListId(field(6) as u32),
                    personality: optional_value(16),
                };
                (visibility, unnamed_addr, dll_storage, comdat) = (field(9), field(11), field(13), field(14));
                (dso_local, address_space, thread_local, partition) = (field(17), field(18), 0, 20);
                refuse(10, "gc")?;
                refuse(12, "prologue data")?;
                refuse(15, "prefix data")?;
            }
            ALIAS => {
                global.kind = GlobalKind::Alias { target: Value(record.get(4)? as u32) };
                (address_space, visibility, dll_storage, thread_local) = (field(3), field(6), field(7), field(8));
                (unnamed_addr, dso_local, comdat, partition) = (field(9), field(10), 0, 12);
            }
            _ => {
                global.kind = GlobalKind::IFunc { resolver: Value(record.get(4)? as u32) };
                (address_space, visibility, dso_local, partition) = (field(3), field(6), field(7), 9);
                (dll_storage, thread_local, unnamed_addr, comdat) = (0, 0, 0, 0);
            }
        }
        refuse(partition, "partition")?;
        if let VARIABLE | FUNCTION = code {
            let position = if code == VARIABLE { 6 } else { 7 };
            global.align = alignment(field(position))?;
            global.section = optional(&self.sections, field(position + 1), "section")?.cloned();
        }
        global.linkage = linkage(record.get(5)?)?;
        global.address_space = common::pointer_type(address_space)?.address_space();
        global.visibility = *lookup(Visibility::ALL, visibility, "visibility")?;
        global.dll_storage = *lookup(DllStorage::ALL, dll_storage, "DLL storage class")?;
        global.unnamed_addr = *lookup(UnnamedAddr::ALL, unnamed_addr, "kind of unnamed_addr")?;
        global.thread_local = optional(TlsModel::ALL, thread_local, "thread-local model")?.copied();
        global.comdat = optional(&self.module.comdats, comdat, "comdat")?.map(|_| comdat as u32 - 1);
        global.dso_local = dso_local != 0;
        Ok(())
    }

    fn link_global(&mut self, id: GlobalId) -> Result<()> {
        let Module { globals, constants, types, .. } = &mut self.module;
        let (tables, global) = (&self.tables, &mut globals[id.index()]);
        let link = |value: &mut Value, fits: &dyn Fn(Type) -> bool| {
            *value = *lookup(&tables.values, value.0.into(), "value")?;
            let is_valid = fits(constants.ty(*value)) && constants.op(*value) != Op::Asm;
            if is_valid { Ok(()) } else { Err(invalid("its constant has the wrong type")) }
        };
        let (ty, is_address) = (global.value_type, |ty: Type| ty.is_ptr() && !ty.is_vector());
        match &mut global.kind {
            GlobalKind::Function { attributes, personality, .. } => {
                *attributes = tables.attributes(attributes.0.into())?;
                if ty.kind() != Kind::Function {
                    return Err(invalid("its type is not a function's"));
                }
                if personality.is_some() {
                    link(personality, &is_address)?;
                }
            }
            GlobalKind::Variable { attributes, initializer, .. } => {
                *attributes = tables.attributes(attributes.0.into())?;
                common::check_member(ty)?;
                if initializer.is_some() {
                    link(initializer, &|found| found == ty && is_sized(types, ty))?;
                }
            }
            GlobalKind::Alias { target } | GlobalKind::IFunc { resolver: target } => link(target, &is_address)?,
            GlobalKind::Removed => {}
        }
        Ok(())
    }

    fn read_attributes(&mut self, version: Option<u32>) -> Result<()> {
        if let (Some(groups), Some(lists)) =
            (self.block(block_id::ATTRIBUTE_GROUPS)?, self.block(block_id::ATTRIBUTE_LISTS)?)
        {
            let groups = attributes::read_groups(groups, &self.tables, version)?;
            self.tables.attribute_lists = attributes::read_lists(lists, &self.tables, &groups, &mut self.module)?;
        }
        Ok(())
    }

    fn read_constants(&mut self) -> Result<()> {
        let nothing = Function::default();
        let mut values = Values::new(Function::default(), ValueTable::default(), &[], &nothing);
        for id in self.module.global_ids() {
            let address = values.function.global(Type::ptr(self.module[id].address_space), id, 0);
            values.define(address)?;
        }
        if let Some(block) = self.block(block_id::CONSTANTS)? {
            constants::read(block, &self.tables, &self.module.types, &mut values, &mut Default::default())?;
        }
        let (constants, table) = values.finish();
        (self.module.constants, self.tables.values) = (constants, table.into_vec());
        Ok(())
    }

    fn read_name_lists(&mut self) -> Result<()> {
        self.tables.bundle_tags = self.names_in(block_id::BUNDLE_TAGS)?;
        let scopes = self.names_in(block_id::SYNC_SCOPES)?;
        let scopes = scopes.iter().map(|name| common::sync_scope(&mut self.module, name));
        self.tables.sync_scopes = scopes.collect::<Result<_>>()?;
        Ok(())
    }

    fn names_in(&mut self, id: u32) -> Result<Vec<Box<[u8]>>> {
        let mut names = Vec::new();
        if let Some(block) = self.block(id)? {
            let mut stream = block.open(&self.tables.info);
            while stream.next_record(&mut self.record)?.is_some() {
                names.push(self.record.text(0));
            }
        }
        Ok(names)
    }

    fn read_metadata(&mut self) -> Result<()> {
        if let Some(block) = self.block(block_id::METADATA_KINDS)? {
            self.tables.metadata.read_kinds(block, &self.tables.info, &mut self.module)?;
        }
        if let Some(block) = self.block(block_id::METADATA)? {
            let Tables { info, values, metadata, keep_debug_info, .. } = &mut self.tables;
            let context = Context { info, values, keep_debug_info: *keep_debug_info };
            metadata.read(block, GlobalId::NONE, context, &mut self.module, &mut self.record)?;
        }
        for id in self.module.global_ids() {
            if let Some(body) = self.tables.bodies[id.index()] {
                self.read_function_metadata(id, body).map_err(|error| within(&self.module, id, error))?;
            }
        }
        Ok(())
    }

    /// A function's nodes come before its instructions, but its own attachments after them. Only a printed module
    /// shows those, so only then are the instructions walked to find them.
    fn read_function_metadata(&mut self, id: GlobalId, extent: Extent<'a>) -> Result<()> {
        let Self { module, record, tables, .. } = self;
        let Tables { info, values, metadata, keep_debug_info, keep_names, .. } = tables;
        let context = Context { info, values, keep_debug_info: *keep_debug_info };
        let mut stream = extent.open(info);
        body::block_count(&mut stream, record)?;
        loop {
            match stream.next(record)? {
                Entry::Block(block) if block.id == block_id::METADATA => {
                    metadata.read(block, id, context, module, record)?;
                }
                Entry::Block(block) if block.id == block_id::ATTACHMENTS => {
                    // The function's record is the first, and the only one with no instruction before its pairs.
                    if block.open(info).next_record(record)?.is_some() && record.fields().len().is_multiple_of(2) {
                        let attachments = &mut module.globals[id.index()].attachments;
                        metadata.scope(id).attachments(record.fields(), |kind, node| attachments.push((kind, node)))?;
                    }
                }
                Entry::Block(_) => {}
                Entry::Record(_) if *keep_names || *keep_debug_info => {}
                Entry::Record(_) | Entry::End => return Ok(()),
            }
        }
    }
}

/// An item by a number that starts at one, or nothing for zero.
fn optional<'t, T>(table: &'t [T], number: u64, what: &str) -> Result<Option<&'t T>> {
    number.checked_sub(1).map(|index| lookup(table, index, what)).transpose()
}

pub(super) fn linkage(code: u64) -> Result<Linkage> {
    Ok(match code {
        0 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        16 => Linkage::Weak,
        17 => Linkage::WeakOdr,
        18 => Linkage::LinkOnce,
        19 => Linkage::LinkOnceOdr,
        _ => return Err(unknown("linkage", code)),
    })
}
