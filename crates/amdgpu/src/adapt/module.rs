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

/// Calls are not supported, so every function that can be inlined must be. Intrinsics get the attributes that LLVM
/// gives them by their names, since generators often leave their declarations out.
pub fn prepare_module(module: &mut Module) {
    let is_obstacle =
        |attribute: &Attribute| matches!(attribute, Attribute::Word(word) if matches!(&**word, "noinline" | "optnone"));
    for list in &mut module.attribute_lists {
        list.function =
            AttrSet::new(list.function.all().iter().filter(|attribute| !is_obstacle(attribute)).cloned().collect());
    }
    for global in &mut module.globals {
        // clang puts each OpenCL kernel's body in such a function. It has the kernel's LDS, so it cannot stand alone.
        if global.has_body() && global.name.starts_with(b"__clang_ocl_kern_imp_") {
            (global.linkage, global.visibility) = (Linkage::Internal, Visibility::Default);
        }
        let GlobalKind::Function { defined, convention, attributes, .. } = &mut global.kind else { continue };
        let mut list = module.attribute_lists[attributes.0 as usize].clone();
        match global.name.strip_prefix(b"llvm.amdgcn.") {
            None if *defined && *convention != KERNEL => add(&mut list, &["alwaysinline"], true),
            Some(name) if IDS.iter().any(|start| name.starts_with(start.as_bytes())) => {
                add(&mut list, &["nounwind", "willreturn", "speculatable"], false)
            }
            Some(name) if list.function.all().is_empty() => {
                add(&mut list, &["nounwind", "willreturn", "convergent"], !name.starts_with(b"wmma."))
            }
            _ => continue,
        }
        *attributes = AttrListId(module.attribute_lists.len() as u32);
        module.attribute_lists.push(list);
    }
}
