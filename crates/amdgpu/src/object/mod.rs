//! Code objects: the shared writers' sections, with a descriptor for each kernel and a note that lists them.

mod kernel;
mod metadata;
mod shared;

pub use kernel::{Kernel, Usage};
pub use shared::link_shared;

use crate::registers::SCALAR_COUNT;
use crate::{AmdGpu, Settings};
use lemmac_codegen::output::{CodeObject, CompiledFunction, ObjectFormat};
use lemmac_ir::{Module, Result};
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
    pub(crate) function: CompiledFunction,
    pub(crate) usage: Usage,
    pub(crate) kernel: Option<Kernel>,
}

/// Parts the code from the kernels' descriptions, which now count the registers and the stack of their callees.
pub fn complete(
    module: &Module,
    target: &AmdGpu,
    settings: &Settings,
    compiled: Vec<Compiled>,
) -> Result<(Vec<CompiledFunction>, Vec<Kernel>)> {
    let (mut usages, mut is_counted) =
        (vec![Usage::default(); module.globals.len()], vec![false; module.globals.len()]);
    compiled.iter().for_each(|one| usages[one.function.id.index()] = one.usage);
    for (id, callees) in target.program.bottom_up() {
        let deepest = callees.iter().map(|callee| usages[callee.index()].scratch).max().unwrap_or(0);
        let usage = &mut usages[id.index()];
        usage.scratch = usage.scratch.saturating_add(deepest);
        usage.has_dynamic_stack |= callees.iter().any(|callee| !is_counted[callee.index()]);
        is_counted[id.index()] = true;
    }
    target.program.spread(&mut usages, |own, callee| Usage {
        scalars: own.scalars.max(callee.scalars),
        vectors: own.vectors.max(callee.vectors),
        has_dynamic_stack: own.has_dynamic_stack | callee.has_dynamic_stack,
        ..own
    });
    let (functions, kernels): (_, Vec<_>) = compiled.into_iter().map(|one| (one.function, one.kernel)).unzip();
    let complete = |kernel: Kernel| {
        let mut usage = usages[kernel.id.index()];
        if target.program.needs(kernel.id).calls_unknown_code {
            let vectors = usage.vectors.max(settings.vector_limit(module, kernel.id).into());
            usage = Usage { scalars: SCALAR_COUNT.into(), vectors, has_dynamic_stack: true, ..usage };
        }
        kernel.with_usage(module, usage)
    };
    Ok((functions, kernels.into_iter().flatten().map(complete).collect::<Result<_>>()?))
}

/// What `write_object` and `write_assembly` need to make a code object with these kernels.
pub fn object_format(module: &Module, kernels: &[Kernel], settings: &Settings, for_text: bool) -> ObjectFormat {
    let target = format!("amdgcn-amd-amdhsa--{}", settings.chip.name);
    let metadata = metadata::of_module(module, kernels, &target);
    let code_object = CodeObject {
        os_abi: HSA_ABI,
        abi_version: settings.version - 2,
        flags: settings.chip.machine,
        descriptors: kernels.iter().map(|kernel| kernel.descriptor(for_text)).collect(),
        padding: CODE_END.to_le_bytes().repeat(PADDING_WORDS),
        note: metadata::note(&metadata),
        preamble: format!("\t.amdgcn_target \"{target}\"\n\t.amdhsa_code_object_version {}\n", settings.version),
        note_text: if for_text { metadata::text(&metadata) } else { String::new() },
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
