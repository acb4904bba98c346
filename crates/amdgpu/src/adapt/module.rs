//! What the optimizer must be told before it sees a module for AMDGPU.

use super::KERNEL;
use lemmac_ir::{AttrList, AttrListId, AttrSet, Attribute, GlobalKind, Linkage, Module, Visibility};

/// Intrinsics that only read the registers that a wave starts with.
const IDS: [&str; 5] = ["workitem.id.", "workgroup.id.", "dispatch.", "implicitarg.ptr", "kernarg.segment.ptr"];

fn add(list: &mut AttrList, words: &[&str], touches_memory: bool) {
    let mut all = list.function.all().to_vec();
    all.extend(words.iter().filter(|word| !list.function.has_word(word)).map(|&word| Attribute::Word(word.into())));
    all.extend((!touches_memory).then(|| Attribute::Text("memory".into(), "none".into())));
    list.function = AttrSet::new(all);
}

fn is_pure(intrinsic: &[u8]) -> bool {
    intrinsic.starts_with(b"wmma.") || str::from_utf8(intrinsic).is_ok_and(crate::select::is_native)
}

/// The module has one chip, which decides all features but the mode. Those that a library lists would stop inlining.
fn without_chip(attribute: &Attribute) -> Option<Attribute> {
    match attribute {
        Attribute::String(key, _) if &**key == b"target-cpu" => None,
        Attribute::String(key, features) if &**key == b"target-features" => {
            let mode = features.split(|&byte| byte == b',').rfind(|feature| feature.ends_with(b"cumode"))?;
            Some(Attribute::String(key.clone(), mode.into()))
        }
        _ => Some(attribute.clone()),
    }
}

/// Calls are dear, so every function is inlined unless it asks not to be. Intrinsics get the attributes that LLVM gives
/// them by their names, since generators often leave their declarations out.
pub fn prepare_module(module: &mut Module) {
    let is_obstacle =
        |attribute: &Attribute| matches!(attribute, Attribute::Word(word) if matches!(&**word, "noinline" | "optnone"));
    for global in &mut module.globals {
        // clang puts each OpenCL kernel's body in such a function. Alone, it would keep the kernel's LDS from others.
        let is_kernel_body = global.has_body() && global.name.starts_with(b"__clang_ocl_kern_imp_");
        if is_kernel_body {
            (global.linkage, global.visibility) = (Linkage::Internal, Visibility::Default);
        }
        let GlobalKind::Function { defined, convention, attributes, .. } = &mut global.kind else { continue };
        let mut list = module.attribute_lists[attributes.0 as usize].clone();
        if is_kernel_body {
            list.function = AttrSet::new(list.function.all().iter().filter(|one| !is_obstacle(one)).cloned().collect());
        }
        if *defined {
            list.function = AttrSet::new(list.function.all().iter().filter_map(without_chip).collect());
        }
        match global.name.strip_prefix(b"llvm.amdgcn.") {
            None if *defined && (*convention == KERNEL || list.function.all().iter().any(is_obstacle)) => {}
            None if *defined => add(&mut list, &["alwaysinline"], true),
            Some(name) if IDS.iter().any(|start| name.starts_with(start.as_bytes())) => {
                add(&mut list, &["nounwind", "willreturn", "speculatable"], false)
            }
            Some(name) if list.function.all().is_empty() => {
                add(&mut list, &["nounwind", "willreturn", "convergent"], !is_pure(name))
            }
            _ => continue,
        }
        *attributes = AttrListId(module.attribute_lists.len() as u32);
        module.attribute_lists.push(list);
    }
}
