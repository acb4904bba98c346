//! Selects what rules do not: memory, intrinsics, and a function's start and end.

mod approximations;
mod atomics;
mod boundary;
mod intrinsics;
mod matrices;
mod memory;
mod natives;

pub use boundary::entry;
pub use natives::{is_native, lower_intrinsic, machine};

use crate::registers::{NULL, units_in};
use crate::{AmdGpu, rows};
use lemmac_codegen::machine::{Operand, Role, VReg};
use lemmac_ir::{Function, Module, Op, Result, Value};

type Selector<'a> = lemmac_codegen::Selector<'a, AmdGpu>;

/// How an instruction that is not pure behaves across the lanes, if its operands are all scalar.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EffectKind {
    /// Scalar whatever its operands are.
    AlwaysScalar,
    Scalar,
    /// The same in every lane, but in vector registers.
    Vector,
    Divergent,
}

pub fn effect_kind(module: &Module, function: &Function, value: Value) -> EffectKind {
    match function.op(value) {
        Op::Load | Op::ZExtLoad | Op::SExtLoad => memory::load_kind(function, value),
        Op::StackSave => EffectKind::AlwaysScalar,
        Op::Call => intrinsics::kind(module, function, value),
        _ => EffectKind::Divergent,
    }
}

/// An operand that is left out.
const ABSENT: Operand = Operand::reserved(Role::Use, NULL);

fn using(vreg: VReg) -> Operand {
    Operand::new(Role::Use, vreg)
}

fn operand(selector: &mut Selector, user: Value, index: usize) -> Result<Operand> {
    selector.register(selector.function.operand(user, index)).map(using)
}

pub fn special(selector: &mut Selector, value: Value) -> Result<()> {
    let inst = selector.function[value];
    match inst.op {
        Op::Load | Op::ZExtLoad | Op::SExtLoad | Op::Store => memory::access(selector, value),
        Op::AtomicRmw | Op::CmpXchg => atomics::update(selector, value),
        Op::Fence => {
            atomics::fence(selector, value);
            Ok(())
        }
        Op::Call if selector.frame.calls.contains_key(&value) => boundary::call(selector, value),
        Op::StackSave | Op::StackRestore => boundary::stack_pointer(selector, value),
        Op::Call => intrinsics::select(selector, value),
        Op::UDiv | Op::FDiv | Op::Sqrt => approximations::select(selector, value),
        Op::Machine => natives::select(selector, value),
        Op::Ret | Op::Unreachable => boundary::exit(selector, value),
        Op::Trap => {
            selector.emit(rows::TRAP, VReg::NONE, &[], [2, 0, 0]);
            Ok(())
        }
        op => Err(selector.refuse(format_args!("'{}' of type {} on AMDGPU", op.name(), inst.ty))),
    }
}

/// The bits of a number or of a vector of numbers.
fn bits_of(function: &Function, constant: Value) -> Option<u64> {
    let ty = function.ty(constant);
    let append = |high: u64, lane: u64| high << ty.width() | lane;
    match function.op(constant) {
        Op::Undef | Op::Poison => Some(0),
        Op::Int | Op::Float if !ty.is_vector() => Some(function.bits_of(constant).low_u64()),
        Op::Int | Op::Float => {
            Some((0..ty.lanes()).fold(0, |high, _| append(high, function.bits_of(constant).low_u64())))
        }
        Op::Aggregate => {
            function.operands(constant).rev().try_fold(0, |high, lane| Some(append(high, bits_of(function, lane)?)))
        }
        _ => None,
    }
}

pub fn constant(selector: &mut Selector, constant: Value, result: VReg) -> Result<()> {
    if selector.function.op(constant) == Op::Global {
        memory::global_address(selector, constant, result);
        return Ok(());
    }
    let ty = selector.function.ty(constant);
    let Some(bits) = bits_of(selector.function, constant).filter(|_| units_in(ty) <= 2) else {
        return Err(selector.refuse(format_args!("this constant of type {ty} on AMDGPU")));
    };
    selector.emit(if units_in(ty) == 1 { rows::CONSTANT } else { rows::CONSTANT2 }, result, &[], [bits as i64, 0, 0]);
    Ok(())
}
