//! The type table. A typed pointer becomes a plain one.

use super::stream::{BlockInfo, Extent, Record, lookup, unknown};
use crate::common::{self, NestingCheck, unsupported};
use lemmac_ir::{Result, Type, Types};

pub(super) const COUNT: u32 = 1;
pub(super) const VOID: u32 = 2;
pub(super) const FLOAT: u32 = 3;
pub(super) const DOUBLE: u32 = 4;
pub(super) const LABEL: u32 = 5;
pub(super) const OPAQUE_STRUCT: u32 = 6;
pub(super) const INTEGER: u32 = 7;
pub(super) const TYPED_POINTER: u32 = 8;
pub(super) const HALF: u32 = 10;
pub(super) const ARRAY: u32 = 11;
pub(super) const VECTOR: u32 = 12;
pub(super) const X86_FP80: u32 = 13;
pub(super) const FP128: u32 = 14;
pub(super) const PPC_FP128: u32 = 15;
pub(super) const METADATA: u32 = 16;
pub(super) const X86_MMX: u32 = 17;
pub(super) const LITERAL_STRUCT: u32 = 18;
pub(super) const NAME: u32 = 19;
pub(super) const NAMED_STRUCT: u32 = 20;
pub(super) const FUNCTION: u32 = 21;
pub(super) const TOKEN: u32 = 22;
pub(super) const BFLOAT: u32 = 23;
pub(super) const X86_AMX: u32 = 24;
pub(super) const POINTER: u32 = 25;
pub(super) const TARGET: u32 = 26;

/// The type for each of the file's numbers.
pub(super) fn read(block: Extent, info: &BlockInfo, types: &mut Types) -> Result<Vec<Type>> {
    let mut table = declare_structs(block, info, types)?;
    let (mut stream, mut record, mut fields, mut number) = (block.open(info), Record::default(), Vec::new(), 0);
    while let Some(code) = stream.next_record(&mut record)? {
        let ty = |field: u64| lookup(&table, field, "type")?.ok_or_else(|| unknown("type", field));
        if matches!(code, LITERAL_STRUCT | NAMED_STRUCT | FUNCTION) {
            fields.clear();
            for &field in record.rest(1) {
                fields.push(ty(field)?);
            }
        }
        table[number] = Some(match code {
            COUNT | NAME => continue,
            VOID => Type::VOID,
            HALF => Type::HALF,
            BFLOAT => Type::BFLOAT,
            FLOAT => Type::FLOAT,
            DOUBLE => Type::DOUBLE,
            X86_FP80 => Type::X86_FP80,
            FP128 => Type::FP128,
            PPC_FP128 => Type::PPC_FP128,
            LABEL => Type::LABEL,
            METADATA => Type::METADATA,
            TOKEN => Type::TOKEN,
            INTEGER => common::int_type(record.get(0)?)?,
            POINTER => common::pointer_type(record.get(0)?)?,
            TYPED_POINTER => common::pointer_type(record.optional(1))?,
            VECTOR if record.optional(2) != 0 => return Err(unsupported("a scalable vector")),
            VECTOR => common::vector_type(record.get(0)?, ty(record.get(1)?)?)?,
            ARRAY => common::array_type(types, record.get(0)?, ty(record.get(1)?)?)?,
            LITERAL_STRUCT => common::struct_type(types, &fields, record.get(0)? != 0)?,
            FUNCTION => common::function_type(types, ty(record.get(1)?)?, &fields[1..], record.get(0)? != 0)?,
            OPAQUE_STRUCT => ty(number as u64)?,
            NAMED_STRUCT => {
                let declared = ty(number as u64)?;
                fields.iter().try_for_each(|&field| common::check_member(field))?;
                types.set_body(declared, fields.as_slice().into(), record.get(0)? != 0);
                declared
            }
            X86_MMX => return Err(unsupported("the type x86_mmx")),
            X86_AMX => return Err(unsupported("the type x86_amx")),
            TARGET => return Err(unsupported("a target extension type")),
            _ => return Err(unknown("type record", code.into())),
        });
        number += 1;
    }
    let mut nesting = NestingCheck::default();
    table.into_iter().flatten().map(|ty| nesting.check(types, ty).map(|()| ty)).collect()
}

/// A table in which only the identified structs are filled in: they alone may be used before their record.
fn declare_structs(block: Extent, info: &BlockInfo, types: &mut Types) -> Result<Vec<Option<Type>>> {
    let (mut stream, mut record) = (block.open(info), Record::default());
    let (mut table, mut name) = (Vec::new(), Box::default());
    while let Some(code) = stream.next_record(&mut record)? {
        match code {
            COUNT => {}
            NAME => name = record.text(0),
            OPAQUE_STRUCT | NAMED_STRUCT => table.push(Some(types.declare_struct(&std::mem::take(&mut name)))),
            _ => table.push(None),
        }
    }
    Ok(table)
}
