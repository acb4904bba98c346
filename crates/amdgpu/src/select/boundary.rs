//! A function's arguments and results. Beyond kernels this is LLVM's convention: they take v0 and upwards.

use super::{Selector, using};
use crate::frame::Frame;
use crate::registers::{
    LOCAL_APERTURE, PRIVATE_APERTURE, RETURN_ADDRESS, SCALAR_COUNT, STACK_POINTER, VECTOR, is_callee_saved, s,
    units_in, v,
};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Opcode, Operand, Reg, Role, Traits, VReg};
use lemmac_ir::{Attr, Op, Result, Type, Value};

/// v31 holds the work-item ids, and further arguments would go on the stack.
const ARGUMENT_REGISTERS: u16 = 31;
const RESULT_REGISTERS: u16 = 32;

/// What a function that is no kernel must hand back unchanged. It never touches these, so it saves none. The
/// last few below them are left for spilling, as the top ones are in a kernel.
pub fn reserved_registers(frame: &Frame) -> impl Iterator<Item = Reg> {
    let vectors = (0..256).filter(|&number| is_callee_saved(number) || number >= 244).map(v);
    (30..SCALAR_COUNT).map(s).chain(vectors).filter(|_| !frame.is_kernel)
}

fn word(selector: &mut Selector, value: i64) -> Operand {
    using(selector.emit(rows::CONSTANT, VReg::NONE, &[], [value, 0, 0]))
}

fn check_type(selector: &Selector, ty: Type, end: u16, limit: u16) -> Result<()> {
    if ty.is_vector() && ty.width() == 8 {
        return Err(selector.refuse(format_args!("passing {ty} to or from a function that is no kernel")));
    }
    if end > limit { Err(selector.refuse("passing values on the stack on AMDGPU")) } else { Ok(()) }
}

pub fn entry(selector: &mut Selector) -> Result<()> {
    let (mut operands, mut booleans, mut specials, mut next) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (index, argument) in selector.function.arguments.clone().into_iter().enumerate() {
        let ty = selector.function.ty(argument);
        let reg = selector.frame.inputs.get(index).copied().unwrap_or(v(next));
        if index >= selector.frame.inputs.len() {
            next += units_in(ty) as u16;
            check_type(selector, ty, next, ARGUMENT_REGISTERS)?;
        }
        if selector.is_wanted(argument) && [STACK_POINTER, LOCAL_APERTURE, PRIVATE_APERTURE].contains(&reg) {
            specials.push((selector.result(argument), reg));
        } else if selector.is_wanted(argument) {
            let mut received = selector.result(argument);
            if ty == Type::I1 {
                let mask = std::mem::replace(&mut received, selector.temporary(VECTOR));
                booleans.push((mask, received));
            }
            operands.push(Operand::fixed(Role::Def, received, reg));
        }
    }
    selector.push(Opcode::ENTRY, Traits::ORDERED, &operands, [0; 3]);
    for (result, reg) in specials {
        let operands = [Operand::new(Role::Def, result), Operand::reserved(Role::Use, reg)];
        selector.push(if reg == STACK_POINTER { rows::S_MOV } else { rows::S_MOV64 }, Traits::NONE, &operands, [0; 3]);
    }
    for (mask, received) in booleans {
        let (zero, one) = (word(selector, 0), word(selector, 1));
        let bit = selector.emit(rows::V_AND, VReg::NONE, &[one, using(received)], [0; 3]);
        selector.emit(rows::V_CMP_NE, mask, &[zero, using(bit)], [0; 3]);
    }
    Ok(())
}

/// The register of a result, as a word that is extended if the attributes ask for that.
fn outgoing(selector: &mut Selector, value: Value) -> Result<VReg> {
    let (ty, vreg) = (selector.function.ty(value), selector.register(value)?);
    let attributes = &selector.analyses.module.attributes(selector.function.id).result;
    let signed = attributes.has(Attr::SignExt);
    if ty == Type::I1 {
        let (zero, one) = (word(selector, 0), word(selector, if signed { -1 } else { 1 }));
        return Ok(selector.emit(rows::V_SELECT, VReg::NONE, &[zero, one, using(vreg)], [0; 3]));
    }
    if !ty.is_scalar_int() || ty.width() >= 32 || !(signed || attributes.has(Attr::ZeroExt)) {
        return Ok(vreg);
    }
    let amount = word(selector, (32 - ty.width()).into());
    let high = selector.emit(rows::V_SHL, VReg::NONE, &[amount, using(vreg)], [0; 3]);
    Ok(selector.emit(if signed { rows::V_ASHR } else { rows::V_LSHR }, VReg::NONE, &[amount, using(high)], [0; 3]))
}

pub(super) fn exit(selector: &mut Selector, terminator: Value) -> Result<()> {
    if selector.frame.is_kernel {
        selector.emit(rows::END, VReg::NONE, &[], [0; 3]);
        return Ok(());
    }
    let (mut operands, mut next) = (vec![Operand::reserved(Role::Use, RETURN_ADDRESS)], 0);
    for value in selector.function.operand_list(terminator) {
        let (ty, first) = (selector.function.ty(value), v(next));
        next += units_in(ty) as u16;
        check_type(selector, ty, next, RESULT_REGISTERS)?;
        if !matches!(selector.function.op(value), Op::Undef | Op::Poison) {
            operands.push(Operand::fixed(Role::Use, outgoing(selector, value)?, first));
        }
    }
    selector.push(rows::RETURN, ROWS[rows::RETURN.row()].traits, &operands, [0; 3]);
    Ok(())
}
