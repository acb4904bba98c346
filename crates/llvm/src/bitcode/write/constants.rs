//! The constants of the module and of all its functions, in one block. Equal records are one constant.

use super::globals::Symbol;
use super::instructions::{flag_bits, operator, predicate};
use super::stream::{characters, signed};
use super::{Writer, block_id};
use crate::bitcode::constants as code;
use lemmac_ir::{ApInt, Function, Kind, Op, Type, Value};

/// A number, or a value whose number is not known until the tables are full.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Field {
    Number(u64),
    Global(usize),
    Constant(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    ty: u64,
    code: u32,
    fields: Vec<Field>,
}

/// An integer as signed numbers, its lowest word first.
pub fn words(bits: &ApInt) -> Vec<u64> {
    if bits.width() <= 64 {
        return vec![signed(lemmac_ir::sign_extend(bits.low_u64(), bits.width()))];
    }
    let mut digits = bits.to_unsigned().iter_u64_digits().collect::<Vec<_>>();
    digits.resize(bits.width().div_ceil(64) as usize, 0);
    digits.into_iter().map(|word| signed(word as i64)).collect()
}

impl Writer<'_> {
    pub(super) fn resolve(&self, field: Field) -> u64 {
        match field {
            Field::Number(number) => number,
            Field::Global(index) => index as u64,
            Field::Constant(index) => (self.globals.items.len() + index) as u64,
        }
    }

    pub(super) fn constant_number(&mut self, function: &Function, value: Value) -> u64 {
        let field = self.constant(function, value);
        self.resolve(field)
    }

    fn constant_record(&mut self, ty: Type, code: u32, fields: Vec<Field>) -> Field {
        let ty = self.ty(ty);
        Field::Constant(self.constants.number(Entry { ty, code, fields }))
    }

    fn leaf(&mut self, ty: Type, code: u32, numbers: impl IntoIterator<Item = u64>) -> Field {
        self.constant_record(ty, code, numbers.into_iter().map(Field::Number).collect())
    }

    pub(super) fn poison(&mut self, ty: Type) -> Field {
        self.leaf(ty, code::POISON, [])
    }

    pub(super) fn integer(&mut self, ty: Type, number: i128) -> Field {
        self.number(ty, &ApInt::from_signed(ty.width(), number))
    }

    /// In a vector, it is in every lane.
    fn number(&mut self, ty: Type, bits: &ApInt) -> Field {
        let whole = bits.to_u128().unwrap_or(0);
        match ty.kind() {
            _ if bits.is_zero() => self.leaf(ty, code::NULL, []),
            Kind::Int => self.leaf(ty, if ty.width() <= 64 { code::INTEGER } else { code::WIDE_INTEGER }, words(bits)),
            Kind::X86Fp80 => self.leaf(ty, code::FLOAT, [(whole >> 16) as u64, whole as u64 & 0xffff]),
            _ => self.leaf(
                ty,
                code::FLOAT,
                [whole as u64, (whole >> 64) as u64].into_iter().take(ty.width().div_ceil(64) as usize),
            ),
        }
    }

    fn type_field(&mut self, ty: Type) -> Field {
        Field::Number(self.ty(ty))
    }

    /// The readers bound the nesting of constants.
    pub(super) fn constant(&mut self, function: &Function, value: Value) -> Field {
        let ty = function.ty(value);
        match function.op(value) {
            Op::Int | Op::Float => self.number(ty, &function.bits_of(value)),
            Op::Zero => self.leaf(ty, code::NULL, []),
            Op::Undef => self.leaf(ty, code::UNDEF, []),
            Op::Global => self.address(function, value),
            Op::BlockAddress => self.block_address(function, value),
            Op::Data => {
                let width = self.module.types.member(ty, 0).unwrap_or(Type::I8).width();
                let element = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                let elements = function.data_of(value).chunks(width as usize / 8).map(element);
                self.leaf(ty, if width == 8 { code::STRING } else { code::DATA }, elements)
            }
            Op::Aggregate => {
                let members = function.operands(value).map(|member| self.constant(function, member)).collect();
                self.constant_record(ty, code::AGGREGATE, members)
            }
            Op::Expr => self.expression(function, value),
            _ => self.poison(ty),
        }
    }

    pub(super) fn inline_asm(&mut self, function: &Function, value: Value, function_type: u64) -> Field {
        let asm = function.asm_of(value);
        let options = [asm.side_effect, asm.align_stack, asm.intel_dialect, asm.unwinds];
        let bits = options.iter().rfold(0, |bits, &option| bits << 1 | u64::from(option));
        let texts =
            [&asm.template, &asm.constraints].map(|text| [text.len() as u64].into_iter().chain(characters(text)));
        self.leaf(Type::PTR, code::INLINE_ASM, [function_type, bits].into_iter().chain(texts.into_iter().flatten()))
    }

    fn address(&mut self, function: &Function, value: Value) -> Field {
        let (ty, (id, offset)) = (function.ty(value), function.global_of(value));
        if self.is_removed(id) {
            // Metadata and debug records do not keep a global alive.
            return self.poison(ty);
        }
        let global = Field::Global(self.globals.number(Symbol::Global(id)));
        if offset == 0 {
            return global;
        }
        let index_type = self.module.types.index_type(ty);
        let [byte, pointer, index] = [Type::I8, ty, index_type].map(|ty| self.type_field(ty));
        let offset = self.integer(index_type, offset.into());
        self.constant_record(ty, code::GEP, vec![byte, Field::Number(0), pointer, global, index, offset])
    }

    fn block_address(&mut self, function: &Function, value: Value) -> Field {
        let (ty, (owner, block)) = (function.ty(value), function.block_address_of(value));
        let body = self.bodies.get(owner.index()).and_then(Option::as_ref).filter(|_| self.module[owner].has_body());
        let Some(position) = body.and_then(|body| body.blocks().position(|other| other == block)) else {
            // What LLVM leaves of the address of a block that is gone.
            let fields =
                vec![Field::Number(operator(Op::IntToPtr)), self.type_field(Type::I32), self.integer(Type::I32, 1)];
            return self.constant_record(ty, code::CAST, fields);
        };
        let fields = vec![
            self.type_field(ty),
            Field::Global(self.globals.number(Symbol::Global(owner))),
            Field::Number(position as u64),
        ];
        self.constant_record(ty, code::BLOCK_ADDRESS, fields)
    }

    /// LLVM's reader turns the kinds that it no longer has into instructions.
    fn expression(&mut self, function: &Function, value: Value) -> Field {
        let (inst, op) = (&function[value], function[value].expression_op());
        let typed = |operand| [self.type_field(function.ty(operand)), self.constant(function, operand)];
        let operands: Vec<[Field; 2]> = function.operands(value).map(typed).collect();
        let flags = Field::Number(flag_bits(op, inst.flags));
        let (code, fields) = match (op, &operands[..]) {
            (Op::Gep, _) => {
                (code::GEP, [&[self.type_field(inst.extra_type()), flags], operands.as_flattened()].concat())
            }
            (Op::ExtractElement, _) => (code::EXTRACT_ELEMENT, operands.concat()),
            (Op::InsertElement, &[[_, vector], [_, element], [ty, index]]) => {
                (code::INSERT_ELEMENT, vec![vector, element, ty, index])
            }
            (Op::ShuffleVector, &[[ty, left], [_, right], [_, mask]]) => {
                (code::RESIZING_SHUFFLE, vec![ty, left, right, mask])
            }
            (Op::ICmp | Op::FCmp, &[[ty, left], [_, right]]) => {
                (code::COMPARE, vec![ty, left, right, Field::Number(predicate(op, inst.extra() as u8))])
            }
            (Op::FNeg, &[[_, operand]]) => (code::NEGATE, vec![Field::Number(0), operand]),
            (_, &[[ty, operand]]) => (code::CAST, vec![Field::Number(operator(op)), ty, operand]),
            (_, &[[_, left], [_, right]]) => (code::BINARY, vec![Field::Number(operator(op)), left, right, flags]),
            _ => (code::SELECT, operands.iter().map(|operand| operand[1]).collect()),
        };
        self.constant_record(inst.ty, code, fields)
    }

    pub(super) fn write_constants(&mut self) {
        self.out.enter(block_id::CONSTANTS);
        let mut current_type = None;
        for entry in &self.constants.items {
            if current_type.replace(entry.ty) != Some(entry.ty) {
                self.out.record(code::SET_TYPE, &[entry.ty]);
            }
            let fields: Vec<u64> = entry.fields.iter().map(|&field| self.resolve(field)).collect();
            self.out.record(entry.code, &fields);
        }
        self.out.leave();
    }
}
