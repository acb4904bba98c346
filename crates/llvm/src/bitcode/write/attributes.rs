//! Attribute groups and lists. The text of an attribute's value goes back to its packed form.

use super::constants::words;
use super::stream::characters;
use super::{Writer, block_id};
use crate::bitcode::attributes::*;
use crate::common::unsupported;
use crate::print::names::Numbering;
use lemmac_ir::{ApInt, AttrList, AttrListId, Attribute, Result};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Tables {
    /// Each is a position and then the attributes' fields.
    groups: Numbering<Vec<u64>>,
    lists: Numbering<Vec<u64>>,
    known: FxHashMap<AttrListId, u64>,
}

impl Writer<'_> {
    pub(super) fn attribute_list(&mut self, id: AttrListId) -> Result<u64> {
        if !self.attributes.known.contains_key(&id) {
            let number = self.new_attribute_list(&self.module[id])?;
            self.attributes.known.insert(id, number);
        }
        Ok(self.attributes.known[&id])
    }

    /// Zero if it is empty.
    pub(super) fn new_attribute_list(&mut self, list: &AttrList) -> Result<u64> {
        let sets =
            [(FUNCTION_POSITION, &list.function), (0, &list.result)].into_iter().chain((1..).zip(&list.parameters));
        let mut groups = Vec::new();
        for (position, set) in sets.filter(|(_, set)| !set.all().is_empty()) {
            let mut fields = vec![position];
            set.all().iter().try_for_each(|attribute| self.attribute(attribute).map(|own| fields.extend(own)))?;
            groups.push(self.attributes.groups.number(fields) as u64 + 1);
        }
        Ok(if groups.is_empty() { 0 } else { self.attributes.lists.number(groups) as u64 + 1 })
    }

    fn attribute(&mut self, attribute: &Attribute) -> Result<Vec<u64>> {
        const ASYNCHRONOUS: u64 = 2;
        let (name, form_and_value) = match attribute {
            Attribute::String(key, value) => {
                let texts = [key, value].into_iter().take(if value.is_empty() { 1 } else { 2 });
                let form = if value.is_empty() { KEY } else { KEY_AND_VALUE };
                return Ok([form].into_iter().chain(texts.flat_map(|text| characters(text).chain([0]))).collect());
            }
            Attribute::Word(name) if &**name == "uwtable" => (name, Some((INTEGER, vec![ASYNCHRONOUS]))),
            Attribute::Word(name) => (name, Some((WORD, Vec::new()))),
            Attribute::Int(name, value) => (name, Some((INTEGER, vec![*value]))),
            Attribute::Type(name, ty) => (name, Some((TYPE, vec![self.ty(*ty)]))),
            Attribute::Text(name, text) => (name, packed(name, text)),
        };
        let known = NAMES.iter().position(|known| *known == &**name).zip(form_and_value);
        let (index, (form, value)) = known.ok_or_else(|| unsupported(format_args!("in bitcode, this '{name}'")))?;
        Ok([form, index as u64 + 1].into_iter().chain(value).collect())
    }

    pub(super) fn write_attributes(&mut self) {
        self.out.enter(block_id::ATTRIBUTE_GROUPS);
        for (number, group) in (1..).zip(&self.attributes.groups.items) {
            self.out.record(GROUP, &[&[number], &group[..]].concat());
        }
        self.out.leave();
        self.out.enter(block_id::ATTRIBUTE_LISTS);
        self.attributes.lists.items.iter().for_each(|groups| self.out.record(LIST, groups));
        self.out.leave();
    }
}

fn parts(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split([',', ' ', '(', ')', '"']).filter(|part| !part.is_empty())
}

fn mask(text: &str, names: &[(u64, &str)]) -> Option<u64> {
    let bits = |part| names.iter().find(|known| known.1 == part).map(|known| known.0);
    parts(text).filter(|&part| part != "none").try_fold(0, |all, part| Some(all | bits(part)?))
}

fn bounds<'t>(width: u32, numbers: impl Iterator<Item = &'t str>) -> Option<Vec<Vec<u64>>> {
    numbers.map(|number| Some(words(&ApInt::from_bigint(width, &number.parse().ok()?)))).collect()
}

/// The form and the fields.
fn packed(name: &str, text: &str) -> Option<(u64, Vec<u64>)> {
    let numbers = parts(text).map_while(|part| part.parse::<u64>().ok()).collect::<Vec<_>>();
    let value = match name {
        "range" => {
            let width: u32 = parts(text).next()?.strip_prefix('i')?.parse().ok()?;
            let lengths = (width > 64).then(|| u64::from(width.div_ceil(64)) * (1 << 32 | 1));
            let bounds = bounds(width, parts(text).skip(1))?.concat();
            return Some((RANGE, [width.into()].into_iter().chain(lengths).chain(bounds).collect()));
        }
        "initializes" => {
            let bounds = bounds(64, parts(text))?.concat();
            return Some((RANGES, [vec![bounds.len() as u64 / 2, 64], bounds].concat()));
        }
        "uwtable" => 1 + u64::from(text != "sync"),
        "allocsize" => numbers.first()? << 32 | numbers.get(1).unwrap_or(&u32::MAX.into()),
        "vscale_range" => numbers.first()? << 32 | numbers.last()?,
        "allockind" => mask(text, ALLOCATION_KINDS)?,
        "nofpclass" => numbers.first().copied().or_else(|| mask(text, FLOAT_CLASSES))?,
        "captures" => {
            let (other, returned) = text.split_once("ret:").unwrap_or((text, text));
            mask(other, CAPTURED_PARTS)? << 4 | mask(returned, CAPTURED_PARTS)?
        }
        "memory" => memory(text)?,
        _ => return None,
    };
    Some((INTEGER, vec![value]))
}

fn memory(text: &str) -> Option<u64> {
    const VERSION: u64 = 1 << 56;
    let mut slots = [0; LOCATIONS.len()];
    for part in text.split(',') {
        let (location, access) = part.split_once(':').unwrap_or(("", part));
        let access = ["none", "read", "write", "readwrite"].iter().position(|known| *known == access.trim())? as u64;
        match location.trim() {
            "" => slots.fill(access),
            location => slots[LOCATIONS.iter().position(|known| *known == location)?] = access,
        }
    }
    Some(VERSION | slots.iter().rfold(0, |bits, access| bits << 2 | access))
}
