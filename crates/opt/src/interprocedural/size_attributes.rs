//! `-Os` and `-Oz` are `-O2` with an attribute on every function.

use crate::program::Program;
use lemmac_ir::{Attr, AttrListId, AttrSet, Attribute, GlobalKind};
use rustc_hash::FxHashMap;

pub fn optimize_for_size(program: &mut Program) {
    add_to_all(program, &["optsize"]);
}

pub fn minimize_size(program: &mut Program) {
    add_to_all(program, &["minsize", "optsize"]);
}

fn add_to_all(program: &mut Program, words: &[&str]) {
    let (module, mut extended) = (&mut *program.module, FxHashMap::default());
    for id in module.global_ids() {
        if !module[id].has_body() || module.attributes(id).function.has(Attr::OptNone) {
            continue;
        }
        let new = *extended.entry(module[id].attributes().0).or_insert_with(|| {
            let mut list = module.attributes(id).clone();
            let missing = words.iter().filter(|word| !list.function.has_word(word));
            let added = missing.map(|&word| Attribute::Word(word.into()));
            list.function = AttrSet::new(added.chain(list.function.all().iter().cloned()).collect());
            module.attribute_lists.push(list);
            AttrListId(module.attribute_lists.len() as u32 - 1)
        });
        if let GlobalKind::Function { attributes, .. } = &mut module.globals[id.index()].kind {
            *attributes = new;
        }
    }
}
