//! Attribute groups and the lists made of them. Packed values become the text that LLVM 22 writes for them.

use super::Tables;
use super::operations::range;
use super::stream::{Extent, Fields, Record, invalid, to_bytes, unknown};
use crate::common::{self, AttrInterner, function_attributes, unsupported, value_attributes};
use lemmac_ir::{AttrList, AttrListId, AttrSet, Attribute, Module, Result};
use rustc_hash::FxHashMap;

pub(super) const LIST: u32 = 2;
pub(super) const GROUP: u32 = 3;
pub(super) const FUNCTION_POSITION: u64 = u32::MAX as u64;
/// A list has a set for each parameter up to its last, so the position decides its size.
pub(super) const MAX_POSITION: u64 = 1 << 16;

// The forms of an attribute.
pub(super) const WORD: u64 = 0;
pub(super) const INTEGER: u64 = 1;
pub(super) const KEY: u64 = 3;
pub(super) const KEY_AND_VALUE: u64 = 4;
pub(super) const TYPE: u64 = 6;
pub(super) const RANGE: u64 = 7;
pub(super) const RANGES: u64 = 8;

/// By their numbers, which start at one.
#[rustfmt::skip]
pub(super) const NAMES: [&str; 105] = [
    "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias", "nobuiltin",
    "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn", "nounwind",
    "optsize", "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq",
    "sspstrong", "sret", "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent",
    "safestack", "argmemonly", "swiftself", "swifterror", "norecurse", "inaccessiblememonly",
    "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress",
    "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree",
    "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref", "mustprogress",
    "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage", "elementtype",
    "disable_sanitizer_instrumentation", "nosanitize_bounds", "allocalign", "allocptr", "allockind",
    "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable",
    "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes",
    "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
    "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison",
];

/// The attributes of one position: the function, its result (zero) or a parameter.
pub(super) type Groups = FxHashMap<u64, (u64, AttrSet)>;

pub(super) fn read_groups(block: Extent, tables: &Tables, version: Option<u32>) -> Result<Groups> {
    let (mut stream, mut record, mut groups) = (block.open(&tables.info), Record::default(), Groups::default());
    while let Some(code) = stream.next_record(&mut record)? {
        if code != GROUP {
            continue;
        }
        let mut fields = Fields(record.fields());
        let (number, position, mut all) = (fields.next()?, fields.next()?, Vec::new());
        while !fields.is_empty() {
            all.push(attribute(&mut fields, tables, version)?);
        }
        let set = if position == FUNCTION_POSITION { function_attributes(all) } else { value_attributes(all) };
        groups.insert(number, (position, set));
    }
    Ok(groups)
}

/// The list for each of the file's numbers.
pub(super) fn read_lists(
    block: Extent,
    tables: &Tables,
    groups: &Groups,
    module: &mut Module,
) -> Result<Vec<AttrListId>> {
    let (mut stream, mut record) = (block.open(&tables.info), Record::default());
    let (mut ids, mut interner) = (vec![AttrListId::default()], AttrInterner::default());
    while let Some(code) = stream.next_record(&mut record)? {
        if code != LIST {
            return Err(unknown("attribute record", code.into()));
        }
        let mut list = AttrList::default();
        for number in record.fields() {
            let (position, set) = groups.get(number).ok_or_else(|| unknown("attribute group", *number))?;
            *match *position {
                FUNCTION_POSITION => &mut list.function,
                0 => &mut list.result,
                MAX_POSITION.. => return Err(unsupported(format_args!("an attribute of parameter {position}"))),
                position => {
                    list.parameters.resize_with(list.parameters.len().max(position as usize), AttrSet::default);
                    &mut list.parameters[position as usize - 1]
                }
            } = set.clone();
        }
        ids.push(interner.intern(&mut module.attribute_lists, list));
    }
    Ok(ids)
}

fn attribute(fields: &mut Fields, tables: &Tables, version: Option<u32>) -> Result<Attribute> {
    let form = fields.next()?;
    if matches!(form, KEY | KEY_AND_VALUE) {
        let key = terminated_text(fields);
        return Ok(Attribute::String(key, if form == KEY { Box::default() } else { terminated_text(fields) }));
    }
    let number = fields.next()?;
    let name = *NAMES.get(number.wrapping_sub(1) as usize).ok_or_else(|| unknown("attribute", number))?;
    Ok(match (form, name) {
        (WORD, "byval" | "sret") => return Err(invalid(format_args!("'{name}' has no type"))),
        (WORD, _) => Attribute::Word(name.into()),
        (INTEGER, _) => integer_attribute(name, fields.next()?, version)?,
        (TYPE, _) => Attribute::Type(name.into(), tables.ty(fields.next()?)?),
        (RANGE, "range") => {
            let width = fields.next()?;
            let [low, high] = range(fields, width)?.map(|bound| bound.to_signed());
            Attribute::Text(name.into(), format!("i{width} {low}, {high}").into())
        }
        (RANGES, "initializes") => {
            let (count, width, mut parts) = (fields.next()?, fields.next()?, Vec::new());
            for _ in 0..count {
                let [low, high] = range(fields, width)?.map(|bound| bound.to_signed());
                parts.push(format!("({low}, {high})"));
            }
            Attribute::Text(name.into(), parts.join(", ").into())
        }
        _ => return Err(invalid(format_args!("the attribute '{name}' has the wrong form"))),
    })
}

fn terminated_text(fields: &mut Fields) -> Box<[u8]> {
    let (text, rest) = fields.0.split_at(fields.0.iter().position(|&field| field == 0).unwrap_or(fields.0.len()));
    fields.0 = rest.get(1..).unwrap_or_default();
    to_bytes(text)
}

fn integer_attribute(name: &str, value: u64, version: Option<u32>) -> Result<Attribute> {
    let (high, low) = (value >> 32, value as u32);
    let text = match name {
        "align" | "alignstack" => return Ok(Attribute::Int(name.into(), common::alignment(value)?)),
        "dereferenceable" | "dereferenceable_or_null" => return Ok(Attribute::Int(name.into(), value)),
        "uwtable" if value == 1 => "sync".to_owned(),
        "uwtable" => return Ok(Attribute::Word(name.into())),
        "allocsize" if low == u32::MAX => high.to_string(),
        "allocsize" | "vscale_range" => format!("{high},{low}"),
        "allockind" => format!("\"{}\"", set_bits(value, ALLOCATION_KINDS, ",")),
        "nofpclass" => set_bits(value, FLOAT_CLASSES, " "),
        "captures" => captures(value),
        "memory" => memory(value, version),
        _ => return Err(invalid(format_args!("the attribute '{name}' takes no number"))),
    };
    Ok(Attribute::Text(name.into(), text.into()))
}

pub(super) const ALLOCATION_KINDS: &[(u64, &str)] =
    &[(1, "alloc"), (2, "realloc"), (4, "free"), (8, "uninitialized"), (16, "zeroed"), (32, "aligned")];

#[rustfmt::skip]
pub(super) const FLOAT_CLASSES: &[(u64, &str)] = &[
    (0x3ff, "all"), (3, "nan"), (1, "snan"), (2, "qnan"), (0x204, "inf"), (4, "ninf"), (0x200, "pinf"), (0x60, "zero"),
    (0x20, "nzero"), (0x40, "pzero"), (0x90, "sub"), (0x10, "nsub"), (0x80, "psub"), (0x108, "norm"), (8, "nnorm"),
    (0x100, "pnorm"),
];

pub(super) const CAPTURED_PARTS: &[(u64, &str)] =
    &[(3, "address"), (1, "address_is_null"), (12, "provenance"), (4, "read_provenance")];

pub(super) const LOCATIONS: [&str; 6] = ["argmem", "inaccessiblemem", "errnomem", "", "target_mem0", "target_mem1"];

/// Names the bits, each with the first mask that covers it.
fn set_bits(mut bits: u64, names: &[(u64, &str)], separator: &str) -> String {
    let mut parts = Vec::new();
    for &(mask, name) in names {
        if bits & mask == mask {
            bits &= !mask;
            parts.push(name);
        }
    }
    parts.join(separator)
}

fn captures(value: u64) -> String {
    let parts = |bits| if bits == 0 { "none".to_owned() } else { set_bits(bits, CAPTURED_PARTS, ", ") };
    match (value >> 4 & 15, value & 15) {
        (other, returned) if other == returned => parts(other),
        (0, returned) => format!("ret: {}", parts(returned)),
        (other, returned) => format!("{}, ret: {}", parts(other), parts(returned)),
    }
}

/// Each location has two bits. One that the writer did not have yet was part of the default.
fn memory(value: u64, version: Option<u32>) -> String {
    let (default_slot, known_slots) = match (value >> 56, version) {
        (0, _) => (2, 2),
        (_, Some(..22)) => (3, 3),
        _ => (3, LOCATIONS.len()),
    };
    let access = |slot: usize| ["none", "read", "write", "readwrite"][(value >> (2 * slot) & 3) as usize];
    let default = access(default_slot);
    let special = (0..known_slots).filter(|&slot| access(slot) != default);
    let mut parts: Vec<String> = special.map(|slot| format!("{}: {}", LOCATIONS[slot], access(slot))).collect();
    if default != "none" || parts.is_empty() {
        parts.insert(0, default.to_owned());
    }
    parts.join(", ")
}
