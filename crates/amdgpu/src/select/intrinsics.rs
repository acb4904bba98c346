//! Calls of the `llvm.amdgcn.*` functions that involve other lanes.

use super::{EffectKind, Selector, using};
use crate::encoding::modifier;
use crate::registers::{Bank, EXEC, shape, units_in};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Opcode, Operand, Role, Traits, VReg};
use lemmac_ir::{Function, Module, Op, Result, Type, Value};

const ACCUMULATOR_REGISTERS: u32 = 8;

/// The callee's name after `llvm.amdgcn.`.
fn name_of<'a>(module: &'a Module, function: &Function, call: Value) -> Option<&'a str> {
    let callee = Some(function.operand(call, 0)).filter(|&callee| function.op(callee) == Op::Global)?;
    str::from_utf8(&module[function.global_of(callee).0].name).ok()?.strip_prefix("llvm.amdgcn.")
}

pub(super) fn kind(module: &Module, function: &Function, call: Value) -> EffectKind {
    match name_of(module, function, call).and_then(|name| name.split('.').next()) {
        Some("readfirstlane" | "readlane" | "ballot") => EffectKind::AlwaysScalar,
        _ => EffectKind::Divergent,
    }
}

pub(super) fn select(selector: &mut Selector, call: Value) -> Result<()> {
    let (module, function) = (selector.analyses.module, &*selector.function);
    let Some(name) = name_of(module, function, call) else {
        let callee = function.operand(call, 0);
        let callee = match function.op(callee) {
            Op::Global => format!("'{}'", module[function.global_of(callee).0].display_name()),
            Op::Symbol => format!("the library function '{}'", function.symbol_of(callee)),
            Op::Asm => "inline assembly".into(),
            _ => "a pointer".into(),
        };
        return Err(selector.refuse(format_args!("on AMDGPU, a call of {callee} that cannot be inlined")));
    };
    let (ty, arguments) = (function.ty(call), &function.operand_list(call)[1..]);
    let types: Vec<Type> = arguments.iter().map(|&argument| function.ty(argument)).collect();
    let is_word = ty != Type::VOID && ty != Type::I1 && units_in(ty) == 1;
    let row = match (&name.split('.').collect::<Vec<_>>()[..], &types[..]) {
        (["s", "barrier"], []) if ty == Type::VOID => rows::BARRIER,
        (["readfirstlane", ..], &[source]) if source == ty && is_word => rows::READ_FIRST_LANE,
        (["readlane", ..], &[source, Type::I32]) if source == ty && is_word => rows::READ_LANE,
        (["mbcnt", "lo"], [Type::I32, Type::I32]) if is_word => rows::V_MBCNT_LO,
        (["mbcnt", "hi"], [Type::I32, Type::I32]) if is_word => rows::V_MBCNT_HI,
        (["ds", "bpermute"], [Type::I32, Type::I32]) if is_word => rows::DS_BPERMUTE,
        (["ds", "permute"], [Type::I32, Type::I32]) if is_word => rows::DS_PERMUTE,
        (["ballot", ..], [Type::I1]) if matches!(ty, Type::I32 | Type::I64) => return ballot(selector, call),
        (["wmma", to, "16x16x16", from, rest @ ..], _)
            if rest.first() != Some(&"tied")
                && let Some((row, modifiers)) = matrix_form(function, [to, from], arguments) =>
        {
            return multiply_matrices(selector, call, row, modifiers);
        }
        _ => return Err(selector.refuse(format_args!("the intrinsic 'llvm.amdgcn.{name}'"))),
    };
    let inputs = registers(selector, arguments)?;
    let result = if ty == Type::VOID { VReg::NONE } else { selector.result(call) };
    selector.emit(row, result, &inputs, [0; 3]);
    Ok(())
}

fn registers(selector: &mut Selector, values: &[Value]) -> Result<Vec<Operand>> {
    values.iter().map(|&value| selector.register(value).map(using)).collect()
}

/// A mask says nothing of inactive lanes, so they are cleared.
fn ballot(selector: &mut Selector, call: Value) -> Result<()> {
    let (mask, result) = (super::operand(selector, call, 1)?, selector.result(call));
    let mut votes = selector.temporary(shape(Bank::Scalar, 1));
    let operands = [Operand::new(Role::Def, votes), mask, Operand::reserved(Role::Use, EXEC)];
    selector.push(rows::S_AND, ROWS[rows::S_AND.row()].traits | Traits::ORDERED, &operands, [0; 3]);
    if selector.function.ty(call) == Type::I64 {
        let zero = selector.emit(rows::CONSTANT, VReg::NONE, &[], [0; 3]);
        votes = selector.emit(rows::PAIR, VReg::NONE, &[using(votes), using(zero)], [0; 3]);
    }
    selector.alias(result, votes);
    Ok(())
}

/// A WMMA's row and modifiers, if its arguments fit its formats. The `i1`s are its options.
fn matrix_form(function: &Function, formats: [&str; 2], arguments: &[Value]) -> Option<(Opcode, i64)> {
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
    let modifiers = options.iter().zip(bits).map(|(&option, bit)| Some(function.as_u64(option)? as i64 * bit));
    let fits = options.len() == bits.len() && units == 2 * factor_registers + ACCUMULATOR_REGISTERS;
    Some((row, modifiers.sum::<Option<i64>>().filter(|_| fits)?))
}

/// The matrices arrive as the parts of their vectors, and the result leaves as parts.
fn multiply_matrices(selector: &mut Selector, call: Value, row: Opcode, modifiers: i64) -> Result<()> {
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
