//! WMMA, which multiplies matrices that the lanes of a wave hold between them.

use super::intrinsics::registers;
use super::natives::modifiers_of;
use super::{Selector, using};
use crate::encoding::modifier;
use crate::registers::{Bank, shape, units_in};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Opcode, Operand, Role};
use lemmac_ir::{Function, Op, Result, Type, Value};

const ACCUMULATOR_REGISTERS: u32 = 8;

/// A WMMA's row and modifiers, if its arguments fit its formats. The `i1`s are its options.
pub(super) fn form(function: &Function, formats: [&str; 2], arguments: &[Value]) -> Option<(Opcode, i64)> {
    const INTEGER: &[i64] = &[modifier::NEGATE, modifier::NEGATE << 1, modifier::CLAMP];
    let (row, factor_registers, bits): (_, u32, &[i64]) = match formats {
        ["f32", "f16"] => (rows::WMMA_F32_F16, 8, &[]),
        ["f32", "bf16"] => (rows::WMMA_F32_BF16, 8, &[]),
        ["f16", "f16"] => (rows::WMMA_F16_F16, 8, &[modifier::HIGH_HALVES]),
        ["bf16", "bf16"] => (rows::WMMA_BF16_BF16, 8, &[modifier::HIGH_HALVES]),
        ["i32", "iu8"] => (rows::WMMA_I32_IU8, 4, INTEGER),
        ["i32", "iu4"] => (rows::WMMA_I32_IU4, 2, INTEGER),
        _ => return None,
    };
    let (options, parts): (Vec<Value>, Vec<Value>) =
        arguments.iter().partition(|&&value| function.ty(value) == Type::I1);
    let units: u32 = parts.iter().map(|&part| units_in(function.ty(part))).sum();
    let fits = options.len() == bits.len() && units == 2 * factor_registers + ACCUMULATOR_REGISTERS;
    Some((row, modifiers_of(function, &options, bits).filter(|_| fits)?))
}

/// The matrices arrive as the parts of their vectors, and the result leaves as parts.
pub(super) fn multiply(selector: &mut Selector, call: Value, row: Opcode, modifiers: i64) -> Result<()> {
    let function = &*selector.function;
    let parts: Vec<Value> = function.operands(call).skip(1).filter(|&part| function.ty(part) != Type::I1).collect();
    let units: u32 = parts.iter().map(|&part| units_in(function.ty(part))).sum();
    let factor = (units - ACCUMULATOR_REGISTERS) / 2;
    let mut operands = vec![Operand::new(Role::Def, selector.temporary(shape(Bank::Vector, units)))];
    operands.extend(registers(selector, &parts)?);
    selector.push(rows::GROUP, ROWS[rows::GROUP.row()].traits, &operands, [0; 3]);
    let matrices = [(0, factor), (factor, factor), (2 * factor, ACCUMULATOR_REGISTERS)].map(|(first, count)| {
        let matrix = selector.temporary(shape(Bank::Vector, count));
        using(selector.emit(rows::SLICE, matrix, &[using(operands[0].vreg)], [first.into(), 0, 0]))
    });
    let product = selector.temporary(shape(Bank::Vector, ACCUMULATOR_REGISTERS));
    selector.emit(row, product, &matrices, [0, modifiers, 0]);
    let mut part = selector.function.next(call);
    while selector.function.op(part) == Op::Part {
        let first = selector.function[part].extra() * units_in(selector.function.ty(part));
        if first >= ACCUMULATOR_REGISTERS {
            return Err(selector.refuse("a WMMA with a result of this type"));
        }
        let result = selector.result(part);
        selector.emit(rows::SLICE, result, &[using(product)], [first.into(), 0, 0]);
        part = selector.function.next(part);
    }
    Ok(())
}
