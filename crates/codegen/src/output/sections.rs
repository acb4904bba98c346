//! Which section a function or a variable belongs in, and how it is aligned there.

use super::initializers::Contents;
use super::{OwnSections, refuse};
use lemmac_ir::{ComdatKind, Compound, Global, Kind, Module, Op, Result, Type, UnnamedAddr, Value};
use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_MERGE, SHF_STRINGS, SHF_TLS, SHF_WRITE};
use std::borrow::Cow;

/// A constant that is all zeros gives up write protection, rather than fill this much of the file.
const MAX_READ_ONLY_ZEROS: u64 = 1 << 24;
const DEFAULT_PRIORITY: u64 = 65535;
const WRITABLE: u32 = SHF_ALLOC | SHF_WRITE;

/// A section's name, and the type and flags that go with it and with any name that adds `.SUFFIX`.
#[derive(Clone, Copy)]
pub struct Standard(&'static str, u32, u32);

pub const TEXT: Standard = Standard(".text", elf::SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR);
pub const READ_ONLY: Standard = Standard(".rodata", elf::SHT_PROGBITS, SHF_ALLOC);
pub const CONSTRUCTORS: Standard = Standard(".init_array", elf::SHT_INIT_ARRAY, WRITABLE);
pub const DESTRUCTORS: Standard = Standard(".fini_array", elf::SHT_FINI_ARRAY, WRITABLE);
pub const UNWIND: Standard = Standard(".eh_frame", elf::SHT_PROGBITS, SHF_ALLOC);
pub const EXCEPTIONS: Standard = Standard(".gcc_except_table", elf::SHT_PROGBITS, SHF_ALLOC);
pub const NOTE: Standard = Standard(".note", elf::SHT_NOTE, SHF_ALLOC);
/// Its presence says that the stack need not be executable.
pub const STACK_NOTE: Standard = Standard(".note.GNU-stack", elf::SHT_PROGBITS, 0);
const STRINGS: Standard = Standard(".rodata.str1.1", elf::SHT_PROGBITS, SHF_ALLOC | SHF_MERGE | SHF_STRINGS);
pub const RELOCATED: Standard = Standard(".data.rel.ro", elf::SHT_PROGBITS, WRITABLE);
const DATA: Standard = Standard(".data", elf::SHT_PROGBITS, WRITABLE);
const ZEROS: Standard = Standard(".bss", elf::SHT_NOBITS, WRITABLE);
const THREAD_DATA: Standard = Standard(".tdata", elf::SHT_PROGBITS, WRITABLE | SHF_TLS);
const THREAD_ZEROS: Standard = Standard(".tbss", elf::SHT_NOBITS, WRITABLE | SHF_TLS);

/// What linkers and assemblers assume of a section from its name alone.
const KNOWN_BY_NAME: [Standard; 11] = [
    TEXT,
    READ_ONLY,
    DATA,
    ZEROS,
    THREAD_DATA,
    THREAD_ZEROS,
    CONSTRUCTORS,
    DESTRUCTORS,
    Standard(".preinit_array", elf::SHT_PREINIT_ARRAY, WRITABLE),
    Standard(".init", elf::SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    Standard(".note", elf::SHT_NOTE, 0),
];

/// Definitions share a section when these are equal.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct SectionKey<'a> {
    pub name: Cow<'a, [u8]>,
    /// ELF's `SHT_` and `SHF_`.
    pub kind: u32,
    pub flags: u32,
    /// An index into the module's comdats.
    pub group: Option<u32>,
}

impl Standard {
    pub fn key(self) -> SectionKey<'static> {
        SectionKey { name: self.0.as_bytes().into(), kind: self.1, flags: self.2, group: None }
    }

    fn key_with_suffix(self, suffix: &[u8]) -> SectionKey<'static> {
        SectionKey { name: [self.0.as_bytes(), b".", suffix].concat().into(), ..self.key() }
    }

    /// The section for what belongs to `owner`: its own if the linker may drop it, or must keep it, by itself.
    pub fn key_for(self, module: &Module, owner: &Global, is_retained: bool) -> Result<SectionKey<'static>> {
        let key = if owner.comdat.is_some() || is_retained { self.key_with_suffix(&owner.name) } else { self.key() };
        key.owned_by(module, owner, is_retained)
    }

    /// The linker sorts constructors and destructors by the number in the section's name.
    pub fn key_with_priority(self, priority: u64) -> SectionKey<'static> {
        if priority == DEFAULT_PRIORITY { self.key() } else { self.key_with_suffix(priority.to_string().as_bytes()) }
    }
}

impl SectionKey<'_> {
    pub fn owned_by(mut self, module: &Module, owner: &Global, is_retained: bool) -> Result<Self> {
        if is_retained {
            self.flags |= elf::SHF_GNU_RETAIN;
        }
        let Some(index) = owner.comdat else { return Ok(self) };
        let comdat = &module.comdats[index as usize];
        match comdat.kind {
            _ if comdat.name.contains(&0) => Err(refuse(owner, "its comdat's name holds a zero byte")),
            ComdatKind::Any => Ok(Self { flags: self.flags | elf::SHF_GROUP, group: Some(index), ..self }),
            ComdatKind::NoDeduplicate => Ok(self),
            kind => Err(refuse(owner, format!("ELF has no comdat of the kind '{}'", kind.name()))),
        }
    }

    pub fn has_bytes(&self) -> bool {
        self.kind != elf::SHT_NOBITS
    }
}

/// The section that `global` names, or else the `usual` one.
pub fn choose<'a>(
    module: &Module,
    global: &'a Global,
    usual: Standard,
    own: OwnSections,
    is_retained: bool,
) -> Result<SectionKey<'a>> {
    let Some(name) = global.section.as_deref().filter(|name| !name.is_empty()) else {
        // The linker takes mergeable strings apart anyway.
        let is_apart = if global.is_function() { own.functions } else { own.variables && usual.2 & SHF_MERGE == 0 };
        if is_apart {
            return usual.key_with_suffix(&global.name).owned_by(module, global, is_retained);
        }
        return usual.key_for(module, global, is_retained);
    };
    if name.contains(&0) {
        return Err(refuse(global, "its section's name holds a zero byte"));
    }
    let matches = |known: &&Standard| matches!(name.strip_prefix(known.0.as_bytes()), Some([] | [b'.', ..]));
    let (kind, flags) = KNOWN_BY_NAME.iter().find(matches).map_or((elf::SHT_PROGBITS, 0), |known| (known.1, known.2));
    let flags = flags | usual.2 & !(SHF_MERGE | SHF_STRINGS);
    SectionKey { name: name.into(), kind, flags, group: None }.owned_by(module, global, is_retained)
}

pub fn usual_for_variable(
    module: &Module,
    global: &Global,
    initializer: Value,
    contents: Contents,
    is_constant: bool,
) -> Standard {
    match contents {
        Contents::Zeros if global.thread_local.is_some() => THREAD_ZEROS,
        _ if global.thread_local.is_some() => THREAD_DATA,
        Contents::Zeros if !is_constant => ZEROS,
        Contents::Zeros if module.types.size_of(global.value_type) > MAX_READ_ONLY_ZEROS => ZEROS,
        _ if !is_constant => DATA,
        Contents::Addresses => RELOCATED,
        _ if is_mergeable_string(module, global, initializer) => STRINGS,
        _ => READ_ONLY,
    }
}

/// The linker splits such a section at each zero, and keeps one copy of each string.
fn is_mergeable_string(module: &Module, global: &Global, initializer: Value) -> bool {
    global.unnamed_addr == UnnamedAddr::Global
        && global.linkage.is_local()
        && global.comdat.is_none()
        && module.constants.op(initializer) == Op::Data
        && module.types.member(global.value_type, 0) == Some(Type::I8)
        && variable_align(module, global) == 1
        && matches!(module.constants.data_of(initializer), [text @ .., 0] if !text.contains(&0))
}

pub fn variable_align(module: &Module, global: &Global) -> u64 {
    let types = &module.types;
    let natural = types.align_of(global.value_type);
    match global.align {
        // Programs walk a section of their own as an array, so it must get no more padding than they ask for.
        Some(align) if global.section.is_some() => align,
        Some(align) => align.max(natural),
        // IR that LLVM has optimized may rely on the alignment that LLVM would have picked.
        None if types.size_of(global.value_type) > 16 => natural.max(16),
        None => {
            let mut element = global.value_type;
            while let Some(&Compound::Array { element: inner, .. }) = types.compound(element) {
                element = inner;
            }
            natural.max(if element.kind() == Kind::Struct { 8 } else { 4 })
        }
    }
}
