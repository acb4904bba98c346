//! Translates the file's value numbers. The module's globals and constants come first, then a function's arguments,
//! constants and results.

use super::stream::{invalid, unknown};
use lemmac_ir::{Error, Function, Inst, Op, Result, Type, Value};
use rustc_hash::FxHashMap;

/// It outlives one function, so that the module's part of the table is filled only where it is used, and emptied only
/// where it was filled.
#[derive(Default)]
pub(super) struct ValueTable {
    by_number: Vec<Value>,
    imported: Vec<u32>,
    /// Stand-ins for values that are used before their definition.
    placeholders: FxHashMap<u32, Value>,
}

/// A function under construction, with its numbering.
pub(super) struct Values<'m> {
    pub(super) function: Function,
    table: ValueTable,
    module_values: &'m [Value],
    module_constants: &'m Function,
}

impl<'m> Values<'m> {
    pub(super) fn new(
        function: Function,
        mut table: ValueTable,
        module_values: &'m [Value],
        module_constants: &'m Function,
    ) -> Self {
        table.by_number.resize(module_values.len(), Value::NONE);
        for number in table.imported.drain(..) {
            table.by_number[number as usize] = Value::NONE;
        }
        table.by_number.extend_from_slice(&function.arguments);
        Self { function, table, module_values, module_constants }
    }

    pub(super) fn expect_all_defined(&self) -> Result<()> {
        if self.table.placeholders.is_empty() { Ok(()) } else { Err(invalid("a value is used but never defined")) }
    }

    pub(super) fn finish(self) -> (Function, ValueTable) {
        (self.function, self.table)
    }

    /// The number that the next value gets.
    #[inline]
    pub(super) fn count(&self) -> u32 {
        self.table.by_number.len() as u32
    }

    /// A value that is defined already.
    #[inline(always)]
    pub(super) fn get(&mut self, number: u64) -> Result<Value> {
        match self.table.by_number.get(number as usize) {
            Some(&value) if value.is_some() => Ok(value),
            _ => self.import(number),
        }
    }

    #[inline(never)]
    fn import(&mut self, number: u64) -> Result<Value> {
        let constant = *self.module_values.get(number as usize).ok_or_else(|| unknown("value", number))?;
        let value = self.function.import_constant(self.module_constants, constant);
        self.table.by_number[number as usize] = value;
        self.table.imported.push(number as u32);
        Ok(value)
    }

    /// A stand-in for a value that a later record defines.
    #[cold]
    pub(super) fn forward(&mut self, number: u32, ty: Type) -> Result<Value> {
        let create = || self.function.create(Inst::new(Op::Placeholder, ty), &[]);
        let placeholder = *self.table.placeholders.entry(number).or_insert_with(create);
        self.expect_type(placeholder, ty)
    }

    #[inline]
    pub(super) fn expect_type(&self, value: Value, ty: Type) -> Result<Value> {
        if self.function.ty(value) == ty { Ok(value) } else { Err(wrong_type(self.function.ty(value), ty)) }
    }

    /// Gives the next number to a value.
    #[inline(always)]
    pub(super) fn define(&mut self, value: Value) -> Result<()> {
        if !self.table.placeholders.is_empty() {
            self.replace_placeholder(value)?;
        }
        self.table.by_number.push(value);
        Ok(())
    }

    #[inline(never)]
    fn replace_placeholder(&mut self, value: Value) -> Result<()> {
        if let Some(placeholder) = self.table.placeholders.remove(&self.count()) {
            self.expect_type(value, self.function.ty(placeholder))?;
            self.function.replace(placeholder, value);
        }
        Ok(())
    }
}

impl ValueTable {
    pub(super) fn into_vec(self) -> Vec<Value> {
        self.by_number
    }
}

#[cold]
fn wrong_type(found: Type, expected: Type) -> Error {
    invalid(format_args!("an operand has type {found} where {expected} is expected"))
}
