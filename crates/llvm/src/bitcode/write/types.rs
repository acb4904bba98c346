//! The type table. A type is its record, so those that the module's own table lacks can be added too.

use super::{Writer, block_id};
use crate::bitcode::types as code;
use lemmac_ir::{Compound, Kind, Type};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry<'a> {
    code: u32,
    fields: Vec<u64>,
    /// Of an identified struct, whose name may be empty.
    identity: Option<(Type, &'a [u8])>,
}

impl Writer<'_> {
    fn type_record(&mut self, code: u32, fields: Vec<u64>) -> u64 {
        self.types.number(Entry { code, fields, identity: None }) as u64
    }

    pub(super) fn function_type(&mut self, result: Type, parameters: &[Type], is_variadic: bool) -> u64 {
        let types = [result].into_iter().chain(parameters.iter().copied()).map(|ty| self.ty(ty));
        let fields = [is_variadic.into()].into_iter().chain(types).collect();
        self.type_record(code::FUNCTION, fields)
    }

    pub(super) fn array_type(&mut self, length: u64, element: Type) -> u64 {
        let element = self.ty(element);
        self.type_record(code::ARRAY, vec![length, element])
    }

    pub(super) fn ty(&mut self, ty: Type) -> u64 {
        if let Some(&number) = self.known_types.get(&ty) {
            return number;
        }
        let identity = self.module.types.struct_name(ty).map(|name| (ty, name));
        let number = match self.module.types.compound(ty) {
            Some(Compound::Array { element, length }) => self.array_type(*length, *element),
            Some(Compound::Function(function)) => {
                self.function_type(function.result, &function.parameters, function.variadic)
            }
            Some(Compound::Opaque) => {
                self.types.number(Entry { code: code::OPAQUE_STRUCT, fields: vec![0], identity }) as u64
            }
            Some(Compound::Struct { fields, packed }) => {
                let fields = [(*packed).into()].into_iter().chain(fields.iter().map(|&field| self.ty(field))).collect();
                let code = if identity.is_some() { code::NAMED_STRUCT } else { code::LITERAL_STRUCT };
                self.types.number(Entry { code, fields, identity }) as u64
            }
            None if ty.is_vector() => {
                let element = self.ty(ty.scalar());
                self.type_record(code::VECTOR, vec![ty.lanes().into(), element])
            }
            None => {
                let (code, field) = scalar_record(ty);
                self.type_record(code, field.into_iter().map(u64::from).collect())
            }
        };
        self.known_types.insert(ty, number);
        number
    }

    pub(super) fn write_types(&mut self) {
        self.out.enter(block_id::TYPES);
        self.out.record(code::COUNT, &[self.types.items.len() as u64]);
        for entry in &self.types.items {
            if let Some((_, name @ [_, ..])) = entry.identity {
                self.out.named_record(code::NAME, &[], name);
            }
            self.out.record(entry.code, &entry.fields);
        }
        self.out.leave();
    }
}

fn scalar_record(ty: Type) -> (u32, Option<u32>) {
    match ty.kind() {
        Kind::Int => (code::INTEGER, Some(ty.width())),
        Kind::Ptr => (code::POINTER, Some(ty.address_space())),
        Kind::Half => (code::HALF, None),
        Kind::BFloat => (code::BFLOAT, None),
        Kind::Float => (code::FLOAT, None),
        Kind::Double => (code::DOUBLE, None),
        Kind::X86Fp80 => (code::X86_FP80, None),
        Kind::Fp128 => (code::FP128, None),
        Kind::PpcFp128 => (code::PPC_FP128, None),
        Kind::Label => (code::LABEL, None),
        Kind::Metadata => (code::METADATA, None),
        Kind::Token => (code::TOKEN, None),
        _ => (code::VOID, None),
    }
}
