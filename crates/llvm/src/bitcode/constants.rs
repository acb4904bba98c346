//! A block of constants, of the module or of one function.
//!
//! A constant may use later ones of its block. So those without operands are made as they are read, and the others
//! wait for the block's end and are then made depth first.

use super::operations::{self, wide_integer};
use super::stream::{Extent, Fields, Record, invalid, signed, to_bytes, unknown};
use super::values::Values;
use super::{Tables, body};
use crate::common::{self, MAX_NESTING, unsupported};
use lemmac_ir::{ApInt, Block, Error, Flags, Function, GlobalId, InlineAsm, Kind, Op, Result, Type, Types, Value};
use smallvec::SmallVec;

pub(super) const SET_TYPE: u32 = 1;
pub(super) const NULL: u32 = 2;
pub(super) const UNDEF: u32 = 3;
pub(super) const INTEGER: u32 = 4;
pub(super) const WIDE_INTEGER: u32 = 5;
pub(super) const FLOAT: u32 = 6;
pub(super) const AGGREGATE: u32 = 7;
pub(super) const STRING: u32 = 8;
pub(super) const C_STRING: u32 = 9;
pub(super) const BINARY: u32 = 10;
pub(super) const CAST: u32 = 11;
pub(super) const OLD_GEP: u32 = 12;
pub(super) const SELECT: u32 = 13;
pub(super) const EXTRACT_ELEMENT: u32 = 14;
pub(super) const INSERT_ELEMENT: u32 = 15;
pub(super) const SHUFFLE: u32 = 16;
pub(super) const COMPARE: u32 = 17;
pub(super) const RESIZING_SHUFFLE: u32 = 19;
pub(super) const OLD_INBOUNDS_GEP: u32 = 20;
pub(super) const BLOCK_ADDRESS: u32 = 21;
pub(super) const DATA: u32 = 22;
pub(super) const OLD_INRANGE_GEP: u32 = 24;
pub(super) const NEGATE: u32 = 25;
pub(super) const POISON: u32 = 26;
pub(super) const DSO_LOCAL_EQUIVALENT: u32 = 27;
pub(super) const NO_CFI: u32 = 29;
pub(super) const INLINE_ASM: u32 = 30;
pub(super) const INRANGE_GEP: u32 = 31;
pub(super) const GEP: u32 = 32;
pub(super) const PTRAUTH: u32 = 33;
pub(super) const PTRAUTH_WITH_SYMBOL: u32 = 34;

/// Constants share their operands, so a few records could stand for a tree that nothing can walk.
pub(super) const MAX_TREE_SIZE: u32 = 1 << 26;

/// One constant of the block.
#[derive(Clone, Copy)]
struct Constant {
    /// `NONE` while it waits for its operands.
    value: Value,
    code: u32,
    ty: Type,
    /// Its part of the saved fields.
    start: usize,
    end: usize,
    height: u32,
    tree_size: u32,
}

#[derive(Default)]
pub(super) struct Buffers<'a> {
    record: Record<'a>,
    constants: Vec<Constant>,
    saved_fields: Vec<u64>,
}

/// Gives the block's constants the next numbers.
pub(super) fn read<'a>(
    block: Extent<'a>,
    tables: &Tables,
    types: &Types,
    values: &mut Values,
    buffers: &mut Buffers<'a>,
) -> Result<()> {
    let Buffers { record, constants, saved_fields } = buffers;
    constants.clear();
    saved_fields.clear();
    let (mut stream, mut ty) = (block.open(&tables.info), Type::I32);
    while let Some(code) = stream.next_record(record)? {
        if code == SET_TYPE {
            ty = tables.ty(record.get(0)?)?;
            if matches!(ty.kind(), Kind::Void | Kind::Label | Kind::Metadata | Kind::Function) {
                return Err(invalid(format_args!("a constant has {ty} type")));
            }
            continue;
        }
        let (value, start) = (leaf(&mut values.function, types, code, ty, record)?, saved_fields.len());
        if value.is_none() {
            saved_fields.extend_from_slice(record.fields());
        }
        constants.push(Constant { value, code, ty, start, end: saved_fields.len(), height: 0, tree_size: 1 });
    }
    let first_number = values.count().into();
    let mut resolver = Resolver { tables, types, values, constants, saved_fields, first_number };
    for index in 0..resolver.constants.len() {
        let value = resolver.resolve(index, 0)?;
        resolver.values.define(value)?;
    }
    Ok(())
}

/// Makes a constant that has no operands. For any other it returns `NONE`.
#[inline]
fn leaf(function: &mut Function, types: &Types, code: u32, ty: Type, record: &Record) -> Result<Value> {
    Ok(match code {
        NULL => function.zero(ty),
        UNDEF => function.undef(ty),
        POISON => function.poison(ty),
        INTEGER if ty.is_int() => function.signed_int(ty, signed(record.get(0)?)),
        WIDE_INTEGER if ty.is_int() => function.number(ty, &wide_integer(ty.width(), record.fields())),
        FLOAT if ty.is_float() => {
            let (first, second) = (u128::from(record.get(0)?), u128::from(record.optional(1)));
            let bits = if ty.kind() == Kind::X86Fp80 { first << 16 | second & 0xffff } else { second << 64 | first };
            function.number(ty, &ApInt::new(ty.width(), bits))
        }
        STRING | C_STRING | DATA => data(function, types, ty, record.fields(), code == C_STRING)?,
        INLINE_ASM if ty == Type::PTR => function.inline_asm(inline_asm(Fields(record.rest(1)))?),
        INTEGER | WIDE_INTEGER | FLOAT | INLINE_ASM => return Err(mismatch()),
        _ => Value::NONE,
    })
}

#[cold]
fn mismatch() -> Error {
    invalid("a constant does not fit its type")
}

/// An array or a vector of numbers.
fn data(function: &mut Function, types: &Types, ty: Type, elements: &[u64], adds_zero: bool) -> Result<Value> {
    let is_number = |element: &Type| (element.is_int() || element.is_float()) && !element.is_vector();
    let element = types.member(ty, 0).filter(is_number).ok_or_else(mismatch)?;
    if ty.kind() == Kind::Struct || types.member_count(ty) != (elements.len() + usize::from(adds_zero)) as u64 {
        return Err(mismatch());
    }
    let elements = elements.iter().copied().chain(adds_zero.then_some(0));
    if ty.is_vector() || !common::is_data_element(element) {
        let members: SmallVec<[Value; 16]> =
            elements.map(|bits| function.number(element, &ApInt::new(element.width(), bits.into()))).collect();
        return common::aggregate_constant(function, types, ty, &members);
    }
    let bytes: Vec<u8> = match element.width() {
        8 => elements.map(|bits| bits as u8).collect(),
        16 => elements.flat_map(|bits| (bits as u16).to_le_bytes()).collect(),
        32 => elements.flat_map(|bits| (bits as u32).to_le_bytes()).collect(),
        _ => elements.flat_map(u64::to_le_bytes).collect(),
    };
    Ok(common::data_constant(function, ty, &bytes))
}

fn inline_asm(mut fields: Fields) -> Result<InlineAsm> {
    let bits = fields.next()?;
    let mut text = || fields.next().and_then(|length| fields.take(length)).map(to_bytes);
    Ok(InlineAsm {
        template: text()?,
        constraints: text()?,
        side_effect: bits & 1 != 0,
        align_stack: bits & 2 != 0,
        intel_dialect: bits & 4 != 0,
        unwinds: bits & 8 != 0,
    })
}

struct Resolver<'r, 'm> {
    tables: &'r Tables<'r>,
    types: &'r Types,
    values: &'r mut Values<'m>,
    constants: &'r mut [Constant],
    saved_fields: &'r [u64],
    first_number: u64,
}

impl Resolver<'_, '_> {
    #[inline]
    fn resolve(&mut self, index: usize, depth: u32) -> Result<Value> {
        if self.constants[index].value.is_none() {
            self.constants[index].value = self.compound(index, depth)?;
        }
        Ok(self.constants[index].value)
    }

    /// The operands of constant `user`, from their numbers. A cycle ends at the limit on nesting.
    fn operands(
        &mut self,
        user: usize,
        depth: u32,
        numbers: impl IntoIterator<Item = u64>,
    ) -> Result<SmallVec<[Value; 8]>> {
        let (mut operands, mut height, mut tree_size) = (SmallVec::new(), 0, 1u32);
        for number in numbers {
            let Some(index) = number.checked_sub(self.first_number).map(|index| index as usize) else {
                operands.push(self.values.get(number)?);
                continue;
            };
            if index >= self.constants.len() {
                return Err(unknown("value", number));
            }
            if depth + self.constants[index].height >= MAX_NESTING {
                return Err(common::too_deep("a constant"));
            }
            operands.push(self.resolve(index, depth + 1)?);
            height = height.max(self.constants[index].height + 1);
            tree_size = tree_size.saturating_add(self.constants[index].tree_size);
        }
        if tree_size > MAX_TREE_SIZE {
            return Err(unsupported(format_args!("a constant of more than {MAX_TREE_SIZE} parts")));
        }
        let function = &self.values.function;
        if operands.iter().any(|&operand| !function.is_constant(operand) || function.op(operand) == Op::Asm) {
            return Err(invalid("a constant has an operand that is not constant"));
        }
        self.constants[user] = Constant { height, tree_size, ..self.constants[user] };
        Ok(operands)
    }

    fn compound(&mut self, index: usize, depth: u32) -> Result<Value> {
        let Constant { code, ty, start, end, .. } = self.constants[index];
        let fields = &self.saved_fields[start..end];
        let field = |position: usize| fields.get(position).copied().ok_or_else(mismatch);
        let (op, extra, positions): (Op, u8, &[usize]) = match code {
            AGGREGATE => {
                let members = self.operands(index, depth, fields.iter().copied())?;
                return common::aggregate_constant(&mut self.values.function, self.types, ty, &members);
            }
            OLD_GEP | OLD_INBOUNDS_GEP | OLD_INRANGE_GEP | INRANGE_GEP | GEP => return self.gep(index, depth, fields),
            BLOCK_ADDRESS => return self.block_address(ty, field(1)?, field(2)?),
            NEGATE => (Op::FNeg, 0, &[1]),
            BINARY => (operations::binary(field(0)?, ty)?, 0, &[1, 2]),
            CAST => (operations::cast(field(0)?)?, 0, &[2]),
            SELECT => (Op::Select, 0, &[0, 1, 2]),
            EXTRACT_ELEMENT => (Op::ExtractElement, 0, &[1, 3]),
            INSERT_ELEMENT => (Op::InsertElement, 0, &[0, 1, 3]),
            SHUFFLE => (Op::ShuffleVector, 0, &[0, 1, 2]),
            RESIZING_SHUFFLE => (Op::ShuffleVector, 0, &[1, 2, 3]),
            COMPARE => operations::comparison(field(3)?).map(|(op, predicate)| (op, predicate, &[1, 2][..]))?,
            DSO_LOCAL_EQUIVALENT => return Err(unsupported("dso_local_equivalent")),
            NO_CFI => return Err(unsupported("no_cfi")),
            PTRAUTH | PTRAUTH_WITH_SYMBOL => return Err(unsupported("ptrauth")),
            _ => return Err(unknown("constant record", code.into())),
        };
        let numbers = positions.iter().map(|&position| field(position)).collect::<Result<SmallVec<[u64; 3]>>>()?;
        let operands = self.operands(index, depth, numbers)?;
        let flags = if code == BINARY { operations::flags(op, field(3).unwrap_or(0)) } else { Flags::NONE };
        common::expression_constant(&mut self.values.function, self.types, op, ty, flags, extra.into(), &operands)
    }

    /// `inrange` is only a hint, and is dropped.
    fn gep(&mut self, index: usize, depth: u32, fields: &[u64]) -> Result<Value> {
        let (Constant { code, ty, .. }, mut fields) = (self.constants[index], Fields(fields));
        let source = self.tables.ty(fields.next()?)?;
        let bits = match code {
            OLD_GEP => 0,
            OLD_INBOUNDS_GEP => 1,
            OLD_INRANGE_GEP => fields.next()? & 1,
            _ => fields.next()?,
        };
        if code == INRANGE_GEP {
            let width = fields.next()?;
            operations::range(&mut fields, width)?;
        }
        // Each operand follows its type.
        let operands = self.operands(index, depth, fields.0.iter().copied().skip(1).step_by(2))?;
        let flags = operations::flags(Op::Gep, bits);
        let address = common::gep_constant(&mut self.values.function, self.types, source, flags, &operands)?;
        self.values.expect_type(address, ty)
    }

    fn block_address(&mut self, ty: Type, function: u64, block: u64) -> Result<Value> {
        let body = self.tables.bodies.get(function as usize).copied().flatten();
        let body = body.ok_or_else(|| invalid("a blockaddress names no function with a body"))?;
        if !(1..body::block_count(&mut body.open(&self.tables.info), &mut Record::default())?).contains(&block) {
            return Err(unknown("block", block));
        }
        if !ty.is_ptr() || ty.is_vector() {
            return Err(mismatch());
        }
        Ok(self.values.function.block_address(ty, GlobalId(function as u32), Block(block as u32)))
    }
}
