//! Whether lemmac can generate code for the target that the input and the command line ask for.

use crate::files::Input;
use crate::stages::{FileType, Job, Product};
use lemmac_amdgpu::{Chip, Settings};
use lemmac_ir::{AttrListId, AttrSet, Attribute, Error, GlobalKind, Module, Result};
use std::collections::HashMap;

/// The starts of the names that LLVM has for AArch64 processors.
const PROCESSOR_FAMILIES: &str = "generic native a64fx ampere apple- c1- carmel cobalt- cortex- cyclone exynos- falkor \
    fujitsu- gb10 grace kryo neoverse- olympus oryon- saphira thunderx tsv110";

/// The starts of the features that forbid something that lemmac's code does. Most others only allow more instructions.
const RESTRICTIONS: &str = "-neon -fp-armv8 +reserve- +call-saved- +strict-align +harden-sls +execute-only \
    +tagged-globals +tpidr";

/// Module flags that ask for hardening, or for another way to find the stack protector's secret.
const REFUSED_FLAGS: &str = "branch-target-enforcement sign-return-address guarded-control-stack kcfi ptrauth-elf-got \
    ptrauth-sign-personality stack-protector-guard stack-protector-guard-symbol";

/// Little-endian, with 64-bit pointers. No triple means this too.
fn is_aarch64_linux(triple: &str) -> bool {
    let mut parts = triple.split('-');
    let is_aarch64 = matches!(parts.next(), Some("aarch64" | "arm64"));
    let is_linux = parts.any(|part| part == "linux");
    let has_usual_abi = parts.all(|part| matches!(part, "gnu" | "musl" | "unknown" | "elf"));
    matches!(triple, "" | "aarch64" | "arm64") || is_aarch64 && is_linux && has_usual_abi
}

pub fn is_amdgpu(triple: &str) -> bool {
    matches!(triple.trim_end_matches("-unknown").trim_end_matches('-'), "amdgcn-amd-amdhsa" | "amdgcn--amdhsa")
}

/// The data layout for code generation, when the input has none.
pub fn layout_for_code(triple: &str) -> Option<&'static str> {
    is_aarch64_linux(triple)
        .then_some(lemmac_aarch64::DATA_LAYOUT)
        .or(is_amdgpu(triple).then_some(lemmac_amdgpu::DATA_LAYOUT))
}

/// Like LLVM's `opt`, lemmac's assumes no target when there is no triple.
pub fn layout_for_opt(triple: &str) -> Option<&'static str> {
    layout_for_code(triple).filter(|_| !triple.is_empty())
}

pub fn check_triple(triple: &str) -> std::result::Result<(), String> {
    if is_aarch64_linux(triple) || is_amdgpu(triple) {
        return Ok(());
    }
    Err(format!(
        "unsupported target '{triple}': lemmac generates code for aarch64-unknown-linux-gnu and amdgcn-amd-amdhsa"
    ))
}

pub fn check_processor(name: &str) -> std::result::Result<(), String> {
    if name.starts_with("gfx") {
        return Chip::named(name).map(|_| ());
    }
    if name.is_empty() || PROCESSOR_FAMILIES.split_whitespace().any(|family| name.starts_with(family)) {
        return Ok(());
    }
    Err(format!("'{name}' is not an AArch64 processor; try 'generic'"))
}

pub fn check_features(list: &str) -> std::result::Result<(), String> {
    lemmac_amdgpu::cu_mode_in(list)?;
    let is_restriction = |feature: &&str| {
        let signed = if feature.starts_with(['+', '-']) { feature.to_string() } else { format!("+{feature}") };
        RESTRICTIONS.split_whitespace().any(|restriction| signed.starts_with(restriction))
    };
    list.split(',').find(is_restriction).map_or(Ok(()), |name| Err(format!("unsupported target feature '{name}'")))
}

/// Refuses, before any time is spent on it, a module that is meant for something else. There are settings only if
/// it is for AMDGPU.
pub fn check_module(module: &Module, input: &Input, job: &Job) -> Result<Option<Settings>> {
    check_triple(&module.triple).map_err(|cause| Error::at(input.find_line(["target", "triple"]), cause))?;
    let layout = module.types.layout();
    if layout.big_endian || (layout.pointer(0).bits, layout.pointer(0).index_bits) != (64, 64) {
        let cause = "unsupported data layout: the target is little-endian, with 64-bit pointers";
        return Err(Error::at(input.find_line(["target", "datalayout"]), cause));
    }
    lemmac_codegen::output::refuse_module_assembly(module)
        .map_err(|error| error.or_at(input.find_line(["module", "asm"])))?;
    let processor = job.processor.as_deref();
    if is_amdgpu(&module.triple) {
        return Settings::new(module, processor, &job.features.join(",")).map(Some);
    }
    if let Some(name) = processor.filter(|name| name.starts_with("gfx")) {
        return Err(Error::new(format!("-mcpu={name} needs -mtriple=amdgcn-amd-amdhsa")));
    }
    if matches!(job.product, Product::Code(FileType::Shared, _)) {
        return Err(Error::new("--shared is only for AMDGPU; for AArch64, use a linker"));
    }

    check_module_flags(module)?;
    let mut is_checked = vec![false; module.attribute_lists.len()];
    for function in module.globals.iter().filter(|global| global.has_body()) {
        let attributes = function.attributes();
        if !std::mem::replace(&mut is_checked[attributes.0 as usize], true)
            && let Some(features) = module[attributes].function.string("target-features")
        {
            let refuse = |cause| Error::at(function.offset, format!("{cause} on @{}", function.display_name()));
            check_features(&String::from_utf8_lossy(features)).map_err(refuse)?;
        }
    }
    Ok(None)
}

fn check_module_flags(module: &Module) -> Result<()> {
    let metadata = &module.metadata;
    let flags = metadata.named.iter().filter(|(name, _)| &**name == b"llvm.module.flags").flat_map(|(_, flags)| flags);
    for &flag in flags {
        if let [_, key, value] = *metadata.operands(flag)
            && let Some(name) =
                REFUSED_FLAGS.split_whitespace().find(|name| metadata.string(key) == Some(name.as_bytes()))
            && module.flag(name) != Some(0)
            && metadata.string(value) != Some(b"global")
        {
            return Err(Error::new(format!("the module flag '{name}' is not supported")));
        }
    }
    Ok(())
}

/// Gives each function the features of `-mattr`, after its own. If the module has just one personality, all get that
/// too, so that any may inline a callee with landing pads; an object names it only where it is needed.
pub fn complete_functions(module: &mut Module, features: &[String]) {
    let mut personalities = module.globals.iter().filter_map(|global| match global.kind {
        GlobalKind::Function { personality, .. } if personality.is_some() => Some(personality),
        _ => None,
    });
    let only = personalities.next().filter(|&first| personalities.all(|other| other == first));
    let mut extended = HashMap::new();
    for global in &mut module.globals {
        let GlobalKind::Function { defined: true, attributes, personality, .. } = &mut global.kind else { continue };
        *personality = only.unwrap_or(*personality);
        if !features.is_empty() {
            *attributes = *extended.entry(*attributes).or_insert_with(|| {
                let mut list = module.attribute_lists[attributes.0 as usize].clone();
                list.function = with_features(&list.function, features);
                module.attribute_lists.push(list);
                AttrListId(module.attribute_lists.len() as u32 - 1)
            });
        }
    }
}

fn with_features(attributes: &AttrSet, features: &[String]) -> AttrSet {
    const KEY: &str = "target-features";
    let lists: Vec<&[u8]> = attributes.string(KEY).into_iter().chain(features.iter().map(String::as_bytes)).collect();
    let others =
        attributes.all().iter().filter(|other| !matches!(other, Attribute::String(key, _) if **key == *KEY.as_bytes()));
    AttrSet::new(others.cloned().chain([Attribute::String(KEY.as_bytes().into(), lists.join(&b',').into())]).collect())
}
