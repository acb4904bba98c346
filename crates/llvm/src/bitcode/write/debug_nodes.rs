//! The records of debug information, from the layouts that the reader uses.

use super::Writer;
use super::constants::words;
use crate::bitcode::debug_nodes::{ENCODING, EXPRESSION, Form, layout, operation, tag_name};
use crate::common::unsupported;
use lemmac_ir::{ApInt, MdField, Result, Type};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

const LAST_CODE: u32 = 47;

/// The number of every name that a field or an expression can have. No two kinds share a name.
static NUMBERS: LazyLock<FxHashMap<&str, u64>> = LazyLock::new(|| {
    let forms =
        (0..=LAST_CODE).filter_map(|code| layout(code).ok()).flat_map(|(_, fields)| fields).map(|field| field.2);
    let tables =
        forms.chain([ENCODING]).filter_map(|form| if let Form::Named(names) = form { Some(names) } else { None });
    let operations: fn(u64) -> _ = |code| Some(operation(code)?.0);
    let tables = tables.chain([tag_name, operations]);
    tables.flat_map(|names| (0..=u16::MAX.into()).filter_map(move |code| Some((names(code)?, code)))).collect()
});

/// The bits of the first field that say which version of the record this is.
fn version(name: &str) -> u64 {
    match name {
        "DICompositeType" | "DISubroutineType" | "DILocalVariable" => 2,
        "DISubrange" | "DIEnumerator" | "DIGlobalVariable" => 4,
        "DISubprogram" | "DIExpression" => 6,
        _ => 0,
    }
}

fn plain_number(field: &MdField) -> Option<u64> {
    match field {
        MdField::Int(number) => Some(*number as u64),
        MdField::Word(word) if matches!(&**word, "true" | "false") => Some((&**word == "true").into()),
        MdField::Word(word) => NUMBERS.get(&**word).copied(),
        MdField::Node(_) | MdField::String(_) => None,
    }
}

impl<'a> Writer<'a> {
    pub(super) fn debug_node(
        &mut self,
        name: &str,
        is_distinct: bool,
        given: &'a [(&str, MdField)],
    ) -> Result<(u32, Vec<u64>)> {
        const START_FILE: u64 = 3;
        let refuse = |label: &str| unsupported(format_args!("in bitcode, this value of {name}'s '{label}'"));
        let mut record = vec![version(name) | u64::from(is_distinct)];
        if name == "DIExpression" {
            let elements = given.iter().map(|(_, element)| plain_number(element)).collect::<Option<Vec<_>>>();
            return Ok((EXPRESSION, [record, elements.ok_or_else(|| refuse("operation"))?].concat()));
        }
        let found = (0..=LAST_CODE).find_map(|code| Some((code, layout(code).ok().filter(|known| known.0 == name)?.1)));
        let (code, fields) = found.ok_or_else(|| unsupported(format_args!("in bitcode, {name}")))?;
        record.resize(fields.iter().map(|field| field.1 + 1).max().unwrap_or(1), 0);
        if name == "DIMacroFile" {
            record[1] = START_FILE;
        }
        for &(label, position, form) in fields {
            match (form, given.iter().find(|field| field.0 == label.trim_end_matches('!'))) {
                (Form::Unless(absent) | Form::TagUnless(absent), None) => record[position] = absent,
                (Form::TrueByDefault, None) => record[position] = 1,
                (Form::Size(bit), Some((_, MdField::Node(_)))) => record[0] |= 1 << bit,
                _ => {}
            }
        }
        for (label, value) in given {
            let &(_, position, form) =
                fields.iter().find(|field| field.0.trim_end_matches('!') == *label).ok_or_else(|| refuse(label))?;
            if let (Form::EnumeratorValue, &MdField::Int(number)) = (form, value) {
                let width = if i64::try_from(number).is_ok() { 64 } else { 128 };
                record[1] = width.into();
                record.splice(position.., words(&ApInt::from_signed(width, number)));
                continue;
            }
            let field = self.debug_field(name, form, value, record[0]).ok_or_else(|| refuse(label))?;
            record[position] = if let Form::Bit(bit) = form { record[position] | field << bit } else { field };
        }
        Ok((code, record))
    }

    fn debug_field(&mut self, name: &str, form: Form, value: &'a MdField, first_field: u64) -> Option<u64> {
        let holds_node = matches!(form, Form::Bound) || matches!(form, Form::Size(bit) if first_field >> bit & 1 != 0);
        Some(match (form, value) {
            (Form::Refused, _) => return None,
            (Form::RequiredNode, &MdField::Node(node)) => self.node(node),
            (_, &MdField::Node(node)) => self.optional_node(node),
            (_, MdField::String(text)) if text.is_empty() => 0,
            (_, MdField::String(text)) => self.metadata_string(text) + 1,
            // Its numbers are expressions.
            (_, MdField::Int(_)) if name == "DIGenericSubrange" => return None,
            (_, &MdField::Int(number)) if holds_node => {
                let constant = self.integer(Type::I64, number);
                self.metadata_constant(Type::I64, constant) + 1
            }
            (Form::Optional, _) => plain_number(value)? + 1,
            (Form::Flags(prefix, names), MdField::Word(text)) => {
                let bits = |part: &str| match part.strip_prefix(prefix) {
                    Some("Zero") => Some(0),
                    Some(flag) => names.iter().find(|known| known.2 == flag).map(|known| known.1),
                    None => part.parse().ok(),
                };
                text.split('|').try_fold(0, |all, part| Some(all | bits(part.trim())?))?
            }
            _ => plain_number(value)?,
        })
    }
}
