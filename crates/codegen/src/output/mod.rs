//! A compiled function, and the writers that put functions and variables into an object or a listing.
//!
//! `image` lays a module out as sections, symbols and relocations. `elf` and `assembly` are two spellings of that
//! one image, so they cannot disagree about what goes where.

mod assembly;
mod dwarf;
mod elf;
mod exceptions;
mod image;
mod initializers;
mod sections;
mod symbols;
mod unwind;

pub use assembly::write_assembly;
pub use elf::write_object;
pub use exceptions::{CallRange, Clause, ExceptionTable, Handlers};

use crate::debug::{Description, Placement};
use lemmac_ir::{Block, Error, Global, GlobalId, Module, Result};

/// What a relocation points at.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Symbol {
    Global(GlobalId),
    /// A function of the run-time library. The module may have a global of the same name.
    Runtime(&'static str),
    /// The start of this function's `read_only` bytes.
    ReadOnly,
    /// The address of a block, perhaps of another function.
    Block(GlobalId, Block),
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    /// From the function's start.
    pub offset: u32,
    /// The ELF relocation type.
    pub kind: u32,
    pub symbol: Symbol,
    pub addend: i64,
}

/// A change to the rule for unwinding, with DWARF's register numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unwind {
    /// The caller's stack pointer is this register plus this offset.
    FrameAddress { register: u16, offset: u64 },
    /// The register is saved at this offset from the caller's stack pointer.
    Saved { register: u16, offset: i64 },
    /// The register holds the caller's value again.
    Restored { register: u16 },
}

/// A piece of a function's assembly text.
#[derive(Clone, Debug)]
pub enum Text {
    /// Whole lines or part of one.
    Plain(String),
    /// The writer spells the name, and quotes it if needed.
    Symbol(Symbol),
    /// The name of a label that is private to this function.
    Label(u32),
    /// A whole line with the `.cfi` directive.
    Unwind(Unwind),
}

#[derive(Clone, Debug, Default)]
pub struct CompiledFunction {
    pub id: GlobalId,
    pub code: Vec<u8>,
    /// What its start needs beyond the format's alignment, or zero.
    pub align: u64,
    pub relocations: Vec<Relocation>,
    /// Each holds from its offset in the code onwards, in ascending order.
    pub unwind: Vec<(u32, Unwind)>,
    /// The offsets of the blocks that an `indirectbr` leads to. Any other block's address is the function's start.
    pub labels: Vec<(Block, u32)>,
    /// Constants and jump tables, aligned to 16 bytes. They need no relocation.
    pub read_only: Vec<u8>,
    /// Only if some call can unwind to a landing pad.
    pub exceptions: Option<Box<ExceptionTable>>,
    /// For a function with debug information, the emitter gives the first, and the pipeline turns it into the second.
    pub placement: Option<Box<Placement>>,
    pub description: Option<Box<Description>>,
    /// The instructions and their labels, if a listing was asked for. `Symbol::Block` is defined here too.
    pub text: Vec<Text>,
}

/// What the writers need to know of a target.
#[derive(Debug)]
pub struct ObjectFormat {
    /// ELF's `e_machine`.
    pub machine: u16,
    pub code_align: u64,
    /// Relocation types for data: absolute of 8 and 4 bytes, then relative to the place, of 8 and 4 bytes.
    pub absolute: [u32; 2],
    pub relative: [u32; 2],
    /// DWARF's numbers.
    pub stack_pointer: u16,
    pub return_address: u16,
    pub own_sections: OwnSections,
    pub code_object: Option<CodeObject>,
}

/// Which definitions get a section each.
#[derive(Clone, Copy, Default, Debug)]
pub struct OwnSections {
    pub functions: bool,
    pub variables: bool,
}

/// What an object for a GPU has besides. It has no unwind table, and none of the variables in LDS.
#[derive(Debug)]
pub struct CodeObject {
    /// Fields of the ELF header.
    pub os_abi: u8,
    pub abi_version: u8,
    pub flags: u32,
    /// They come first in `.rodata`, where some loaders look for them.
    pub descriptors: Vec<Descriptor>,
    /// It follows the last function.
    pub padding: Vec<u8>,
    pub note: Vec<u8>,
    /// Directives that stand for the header's fields, and for the note.
    pub preamble: String,
    pub note_text: String,
}

/// What a loader knows a kernel by, under the kernel's name and `.kd`. The writer fills in the distance to the code.
#[derive(Debug)]
pub struct Descriptor {
    pub kernel: GlobalId,
    pub bytes: Vec<u8>,
    /// The directives within `.amdhsa_kernel`.
    pub text: String,
}

/// Both writers refuse it too. Asking first saves compiling the functions.
pub fn refuse_module_assembly(module: &Module) -> Result<()> {
    if module.assembly.trim_ascii().is_empty() {
        return Ok(());
    }
    Err(Error::new("module-level assembly (`module asm`) is not supported"))
}

#[cold]
fn refuse(global: &Global, cause: impl std::fmt::Display) -> Error {
    Error::at(global.offset, format!("cannot emit @{}: {cause}", global.display_name()))
}
