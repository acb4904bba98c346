//! Selects what rules do not: calls and returns, the stack, atomics, addresses and inline assembly.

mod atomics;
mod calls;
mod constraints;
mod entry;
mod exceptions;
mod inline_asm;
mod intrinsics;
mod stack;
mod vectors;

pub use entry::entry;

use crate::registers::{GENERAL, NARROW_VECTOR, x};
use crate::{AArch64, rows};
use lemmac_codegen::machine::{Opcode, Operand, Role, Traits, VReg};
use lemmac_ir::{Op, Ordering, Result, TlsModel, Type, Value};

type Selector<'a> = lemmac_codegen::Selector<'a, AArch64>;

fn using(vreg: VReg) -> Operand {
    Operand::new(Role::Use, vreg)
}

/// The register of one of an instruction's operands.
fn operand(selector: &mut Selector, user: Value, index: usize) -> Result<Operand> {
    selector.register(selector.function.operand(user, index)).map(using)
}

fn number(selector: &mut Selector, value: i64) -> VReg {
    selector.emit(rows::CONSTANT_X, VReg::NONE, &[], [value, 0, 0])
}

/// Extends an integer of the given type to 64 bits.
fn extend(selector: &mut Selector, source: VReg, ty: Type, signed: bool) -> VReg {
    let row = if signed { rows::SBFX_X } else { rows::UBFX_X };
    if ty.width() == 64 { source } else { selector.emit(row, VReg::NONE, &[using(source)], [0, ty.width().into(), 0]) }
}

/// The load and the store for a legal type.
fn access_rows(ty: Type) -> (Opcode, Opcode) {
    match (ty.is_scalar_int(), crate::abi::size_of_part(ty)) {
        (true, 1) => (rows::LDR_B, rows::STR_B),
        (true, 2) => (rows::LDR_H, rows::STR_H),
        (true, 4) => (rows::LDR_W, rows::STR_W),
        (true, _) => (rows::LDR_X, rows::STR_X),
        (false, 2) => (rows::LDR_HALF, rows::STR_HALF),
        (false, 4) => (rows::LDR_S, rows::STR_S),
        (false, 8) => (rows::LDR_D, rows::STR_D),
        (false, _) => (rows::LDR_Q, rows::STR_Q),
    }
}

pub fn special(selector: &mut Selector, value: Value) -> Result<()> {
    let inst = selector.function[value];
    let mut simple = |opcode, operands: usize, immediate: i64| {
        let inputs = (0..operands).map(|index| operand(selector, value, index)).collect::<Result<Vec<_>>>()?;
        selector.emit(opcode, VReg::NONE, &inputs, [immediate, 0, 0]);
        Ok(())
    };
    match inst.op {
        Op::Call => calls::call(selector, value, false),
        Op::Ret => calls::ret(selector, value),
        Op::Unreachable => simple(rows::UNREACHABLE, 0, 0),
        Op::Trap => simple(rows::BRK, 0, 1),
        Op::IndirectBr => simple(rows::BR, 1, 0),
        Op::JumpTable => simple(rows::DISPATCH, 1, inst.extra().into()),
        Op::Fence => {
            simple(if inst.access().ordering() == Ordering::Acquire { rows::DMB_ISHLD } else { rows::DMB_ISH }, 0, 0)
        }
        Op::AtomicRmw | Op::CmpXchg => atomics::select(selector, value),
        Op::Machine => vectors::machine_node(selector, value),
        Op::Alloca => stack::allocate(selector, value),
        Op::StackSave | Op::StackRestore => stack::save_or_restore(selector, value),
        Op::VaStart => entry::start_variadic(selector, value),
        Op::ThreadLocalAddress => {
            thread_local(selector, value);
            Ok(())
        }
        Op::Invoke => exceptions::invoke(selector, value),
        Op::LandingPad => {
            exceptions::landing_pad(selector, value);
            Ok(())
        }
        op => Err(selector.refuse(format_args!("'{}' of type {}", op.name(), inst.ty))),
    }
}

pub fn constant(selector: &mut Selector, constant: Value, result: VReg) -> Result<()> {
    let inst = selector.function[constant];
    let is_narrow = selector.machine.classes[result.index()] == NARROW_VECTOR;
    let opcode = match inst.op {
        Op::Global | Op::Symbol | Op::BlockAddress => rows::ADDRESS,
        _ if !inst.ty.is_vector() => return Err(selector.refuse(format_args!("a constant of type {}", inst.ty))),
        _ if selector.function.is_zero(constant) => {
            if is_narrow {
                rows::ZERO_VD
            } else {
                rows::ZERO_VQ
            }
        }
        _ => {
            if is_narrow {
                rows::LITERAL_D
            } else {
                rows::LITERAL_Q
            }
        }
    };
    selector.emit(opcode, result, &[], [constant.0.into(), 0, 0]);
    Ok(())
}

fn thread_local(selector: &mut Selector, value: Value) {
    let (module, constant) = (selector.analyses.module, selector.function.operand(value, 0));
    let global = &module[selector.function.global_of(constant).0];
    let (result, immediates) = (selector.result(value), [constant.0.into(), 0, 0]);
    let is_executable = module.flag("PIE Level").is_some_and(|level| level > 0);
    if global.thread_local == Some(TlsModel::LocalExec) || is_executable && global.binds_locally() {
        selector.emit(rows::THREAD_LOCAL, result, &[], immediates);
    } else if global.thread_local == Some(TlsModel::InitialExec) || is_executable {
        selector.emit(rows::THREAD_INITIAL, result, &[], immediates);
    } else {
        // The descriptor's function keeps every register but x0 and the link register.
        let callee = Operand::fixed(Role::EarlyDef, selector.temporary(GENERAL), x(1));
        let traits = Traits::ORDERED | Traits::WRITES_FLAGS | Traits::USES_FRAME;
        selector.push(rows::THREAD_DYNAMIC, traits, &[Operand::fixed(Role::Def, result, x(0)), callee], immediates);
        selector.frame.makes_calls = true;
    }
}
