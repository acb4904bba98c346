//! Code objects: the shared writers' sections, with a descriptor for each kernel and a note that lists them.

mod kernel;
mod metadata;
mod shared;

pub use kernel::{Kernel, Usage};
pub use shared::link_shared;

use crate::Settings;
use lemmac_codegen::output::{CodeObject, CompiledFunction, ObjectFormat};
use lemmac_ir::Module;
use object::elf;

/// The ELF relocation types.
pub mod relocation {
    pub const ABS64: u32 = 3;
    pub const REL32: u32 = 4;
    pub const REL64: u32 = 5;
    pub const ABS32: u32 = 6;
    /// Each of these two is followed by the type for the high half.
    pub const GOTPCREL32_LO: u32 = 8;
    pub const REL32_LO: u32 = 10;
    pub const RELATIVE64: u32 = 13;
}

const HSA_ABI: u8 = 64;
const CODE_END: u32 = 0xbf9f_0000;
/// The hardware fetches up to three lines of 128 bytes beyond the one that it runs.
const PADDING_WORDS: usize = 4 * 128 / 4;

pub struct Compiled {
    pub function: CompiledFunction,
    pub kernel: Option<Kernel>,
}

/// What `write_object` and `write_assembly` need to make a code object with these kernels.
pub fn object_format(module: &Module, kernels: &[Kernel], settings: &Settings) -> ObjectFormat {
    let target = format!("amdgcn-amd-amdhsa--{}", settings.chip.name);
    let metadata = metadata::of_module(module, kernels, &target);
    let code_object = CodeObject {
        os_abi: HSA_ABI,
        abi_version: settings.version - 2,
        flags: settings.chip.machine,
        descriptors: kernels.iter().map(Kernel::descriptor).collect(),
        padding: CODE_END.to_le_bytes().repeat(PADDING_WORDS),
        note: metadata::note(&metadata),
        preamble: format!("\t.amdgcn_target \"{target}\"\n\t.amdhsa_code_object_version {}\n", settings.version),
        note_text: metadata::text(&metadata),
    };
    ObjectFormat {
        machine: elf::EM_AMDGPU,
        code_align: 4,
        absolute: [relocation::ABS64, relocation::ABS32],
        relative: [relocation::REL64, relocation::REL32],
        stack_pointer: 0,
        return_address: 0,
        own_sections: Default::default(),
        code_object: Some(code_object),
    }
}
