//! Where control enters and leaves a function. `adapt` has made every argument and result a word with a register.

use super::{Selector, operand, using};
use crate::registers::{RETURN_ADDRESS, SCALAR_COUNT, STACK_POINTER, is_vector, v};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Opcode, Operand, Reg, Role, Traits};
use lemmac_ir::{Op, Result, Type, Value};

fn copy_from(selector: &mut Selector, value: Value, reg: Reg, traits: Traits) {
    let operands = [Operand::new(Role::Def, selector.result(value)), Operand::reserved(Role::Use, reg)];
    let opcode = if selector.function.ty(value) == Type::I32 { rows::S_MOV } else { rows::S_MOV64 };
    selector.push(opcode, traits, &operands, [0; 3]);
}

pub fn entry(selector: &mut Selector) -> Result<()> {
    let arguments = selector.function.arguments.iter().copied().zip(selector.frame.inputs.iter().copied());
    let is_reserved =
        |&(_, reg): &(Value, Reg)| reg == selector.frame.base() || reg.0 >= SCALAR_COUNT && !is_vector(reg);
    let (reserved, own): (Vec<_>, Vec<_>) =
        arguments.filter(|input| selector.is_wanted(input.0)).partition(is_reserved);
    let define = |(argument, reg)| Operand::fixed(Role::Def, selector.result(argument), reg);
    let operands: Vec<Operand> = own.into_iter().map(define).collect();
    selector.push(Opcode::ENTRY, Traits::ORDERED, &operands, [0; 3]);
    reserved.into_iter().for_each(|(argument, reg)| copy_from(selector, argument, reg, Traits::NONE));
    Ok(())
}

/// Appends the operands that put values in their registers.
fn pass(
    selector: &mut Selector,
    values: impl Iterator<Item = (Value, Reg)>,
    operands: &mut Vec<Operand>,
) -> Result<()> {
    for (value, reg) in values {
        if !matches!(selector.function.op(value), Op::Undef | Op::Poison) {
            operands.push(Operand::fixed(Role::Use, selector.register(value)?, reg));
        }
    }
    Ok(())
}

pub(super) fn exit(selector: &mut Selector, terminator: Value) -> Result<()> {
    let (opcode, mut operands) = match selector.frame.is_kernel {
        true => (rows::END, Vec::new()),
        false => (rows::RETURN, vec![Operand::reserved(Role::Use, RETURN_ADDRESS)]),
    };
    if !selector.frame.is_kernel {
        let results = selector.function.operand_list(terminator);
        pass(selector, results.into_iter().zip((0..).map(v)), &mut operands)?;
    }
    selector.push(opcode, ROWS[opcode.row()].traits, &operands, [0; 3]);
    Ok(())
}

pub(super) fn call(selector: &mut Selector, call: Value) -> Result<()> {
    let (mut operands, mut part) = (Vec::new(), selector.function.next(call));
    while selector.function.op(part) == Op::Part {
        let reg = v(selector.function[part].extra() as u16);
        operands.push(Operand::fixed(Role::Def, selector.result(part), reg));
        part = selector.function.next(part);
    }
    operands.push(operand(selector, call, 0)?);
    let (arguments, registers) = (selector.function.operand_list(call), selector.frame.calls[&call].clone());
    pass(selector, arguments.into_iter().skip(1).zip(registers), &mut operands)?;
    selector.push(rows::CALL, ROWS[rows::CALL.row()].traits, &operands, [0; 3]);
    Ok(())
}

/// `stacksave` and `stackrestore`.
pub(super) fn stack_pointer(selector: &mut Selector, value: Value) -> Result<()> {
    let pointer = selector.function.operands(value).next().unwrap_or(value);
    if selector.function.ty(pointer) != Type::I32 {
        return Err(selector.refuse("a stack pointer outside address space 5"));
    }
    if pointer == value {
        copy_from(selector, value, STACK_POINTER, Traits::ORDERED);
    } else {
        let operands = [Operand::reserved(Role::Def, STACK_POINTER), using(selector.register(pointer)?)];
        selector.push(rows::S_MOV, Traits::ORDERED, &operands, [0; 3]);
    }
    Ok(())
}
