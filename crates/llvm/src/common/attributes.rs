//! Upgrades older attributes to LLVM 22's, and keeps each attribute list once.

use lemmac_ir::{AttrList, AttrListId, AttrSet, Attribute};
use rustc_hash::FxHashMap;

/// The attributes of a result or a parameter.
pub fn value_attributes(mut all: Vec<Attribute>) -> AttrSet {
    for attribute in &mut all {
        if matches!(attribute, Attribute::Word(name) if &**name == "nocapture") {
            *attribute = Attribute::Text("captures".into(), "none".into());
        }
    }
    AttrSet::new(all)
}

/// The attributes of a function or a call as a whole. The words that said what it does to memory become `memory`.
pub fn function_attributes(mut all: Vec<Attribute>) -> AttrSet {
    let (mut reads, mut writes, mut arguments, mut inaccessible, mut other) = (true, true, true, true, true);
    let count = all.len();
    all.retain(|attribute| {
        let Attribute::Word(name) = attribute else { return true };
        match &**name {
            "readnone" => (reads, writes) = (false, false),
            "readonly" => writes = false,
            "writeonly" => reads = false,
            "argmemonly" => (inaccessible, other) = (false, false),
            "inaccessiblememonly" => (arguments, other) = (false, false),
            "inaccessiblemem_or_argmemonly" => other = false,
            _ => return true,
        }
        false
    });
    let has_memory = all.iter().any(|attribute| matches!(attribute, Attribute::Text(name, _) if &**name == "memory"));
    if all.len() < count && !has_memory {
        let access = ["none", "read", "write", "readwrite"][usize::from(reads) + 2 * usize::from(writes)];
        let text = match (arguments, inaccessible) {
            _ if other || access == "none" => access.to_owned(),
            (true, true) => format!("argmem: {access}, inaccessiblemem: {access}"),
            (true, false) => format!("argmem: {access}"),
            (false, true) => format!("inaccessiblemem: {access}"),
            (false, false) => "none".to_owned(),
        };
        all.push(Attribute::Text("memory".into(), text.into()));
    }
    AttrSet::new(all)
}

#[derive(Default, Debug)]
pub struct AttrInterner(FxHashMap<AttrList, AttrListId>);

impl AttrInterner {
    /// The id of `list` among the module's `attribute_lists`, to which it is added if it is new.
    pub fn intern(&mut self, lists: &mut Vec<AttrList>, mut list: AttrList) -> AttrListId {
        while list.parameters.pop_if(|set| set.all().is_empty()).is_some() {}
        if list == lists[0] {
            return AttrListId::default();
        }
        *self.0.entry(list).or_insert_with_key(|list| {
            lists.push(list.clone());
            AttrListId(lists.len() as u32 - 1)
        })
    }
}
