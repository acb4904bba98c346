//! Calls of the `llvm.amdgcn.*` functions that involve other lanes, or the wave as a whole.

use super::natives::{is_named, modifiers_of};
use super::{EffectKind, Selector, matrices, using};
use crate::emit::counter;
use crate::encoding::modifier::{FETCH_INACTIVE, READ_ZERO};
use crate::encoding::row_control_text;
use crate::frame::Scope;
use crate::registers::{Bank, EXEC, shape, units_in};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Opcode, Operand, Role, Traits, VReg};
use lemmac_ir::{Function, Level, Module, Op, Result, Type, Value};

/// They only steer LLVM's own passes, or mark a place.
const MARKERS: [&str; 6] = ["wave.barrier", "sched.barrier", "sched.group.barrier", "iglp.opt", "s.nop", "unreachable"];

/// The callee's name after `llvm.amdgcn.`.
fn name_of<'a>(module: &'a Module, function: &Function, call: Value) -> Option<&'a str> {
    let callee = function.operand(call, 0);
    let name = match function.op(callee) {
        Op::Global => str::from_utf8(&module[function.global_of(callee).0].name).ok()?,
        Op::Symbol => function.symbol_of(callee),
        _ => return None,
    };
    name.strip_prefix("llvm.amdgcn.")
}

pub(super) fn kind(module: &Module, function: &Function, call: Value) -> EffectKind {
    match name_of(module, function, call).and_then(|name| name.split('.').next()) {
        Some("readfirstlane" | "readlane" | "ballot") if function.ty(call) != Type::I1 => EffectKind::AlwaysScalar,
        _ => EffectKind::Divergent,
    }
}

/// An instruction that makes one register of the result. An operand of the result's type gives it that register.
struct Movement<'a> {
    row: Opcode,
    /// Positions among the arguments, and whether each has the result's type.
    inputs: &'a [(usize, bool)],
    immediates: [i64; 2],
}

fn movement(function: &Function, name: &str, ty: Type, arguments: &[Value]) -> Option<Movement<'static>> {
    let number = |position: usize| function.as_i64(arguments[position]);
    let is = |stem: &str, count: usize| arguments.len() == count && is_named(name, stem);
    let dpp = |first: usize| {
        let (control, rows, banks) = (number(first)?, number(first + 1)? & 15, number(first + 2)? & 15);
        row_control_text(control)?;
        Some([control | banks << 16 | rows << 20, modifiers_of(function, &arguments[first + 3..], &[READ_ZERO])?])
    };
    let (row, inputs, immediates): (_, &[_], _) = match () {
        _ if is("readfirstlane", 1) => (rows::READ_FIRST_LANE, &[(0, true)], [0; 2]),
        _ if is("readlane", 2) => (rows::READ_LANE, &[(0, true), (1, false)], [0; 2]),
        _ if is("writelane", 3) => (rows::REPLACE_LANE, &[(0, true), (1, false), (2, true)], [0; 2]),
        _ if is("mbcnt.lo", 2) => (rows::V_MBCNT_LO, &[(0, false), (1, true)], [0; 2]),
        _ if is("mbcnt.hi", 2) => (rows::V_MBCNT_HI, &[(0, false), (1, true)], [0; 2]),
        _ if is("ds.bpermute", 2) => (rows::DS_BPERMUTE, &[(0, false), (1, true)], [0; 2]),
        _ if is("ds.permute", 2) => (rows::DS_PERMUTE, &[(0, false), (1, true)], [0; 2]),
        _ if is("ds.swizzle", 2) => (rows::DS_SWIZZLE, &[(0, true)], [number(1)? & 0xffff, 0]),
        // It swaps the halves of a wave of 64, and so does nothing here.
        _ if is("permlane64", 1) => (rows::V_MOV, &[(0, true)], [0; 2]),
        _ if is("update.dpp", 6) => (rows::V_MOV_DPP16, &[(1, true), (0, true)], dpp(2)?),
        _ if is("mov.dpp", 5) => (rows::V_MOV_DPP16, &[(0, true), (0, true)], dpp(1)?),
        _ if is("mov.dpp8", 2) => (rows::V_MOV_DPP8, &[(0, true)], [number(1)? & 0xff_ffff, 0]),
        _ if is("permlane16", 6) || is("permlanex16", 6) => {
            let row = if is("permlane16", 6) { rows::V_PERMLANE16 } else { rows::V_PERMLANEX16 };
            let modifiers = modifiers_of(function, &arguments[4..], &[FETCH_INACTIVE, READ_ZERO])?;
            (row, &[(1, true), (2, false), (3, false), (0, true)], [0, modifiers])
        }
        _ => return None,
    };
    let fits = |&(at, is_data): &(usize, bool)| function.ty(arguments[at]) == if is_data { ty } else { Type::I32 };
    (ty != Type::I1 && inputs.iter().all(fits)).then_some(Movement { row, inputs, immediates })
}

fn move_between_lanes(selector: &mut Selector, call: Value, movement: Movement, arguments: &[Value]) -> Result<()> {
    let (Movement { row, inputs, immediates: [own, modifiers] }, mut words) = (movement, Vec::new());
    let halves: &[_] =
        if units_in(selector.function.ty(call)) == 1 { &[None] } else { &[Some(rows::LOW), Some(rows::HIGH)] };
    for half in halves {
        let mut operands = Vec::new();
        for &(position, is_data) in inputs {
            let whole = using(selector.register(arguments[position])?);
            let part = |half| using(selector.emit(half, VReg::NONE, &[whole], [0; 3]));
            operands.push(half.filter(|_| is_data).map_or(whole, part));
        }
        words.push(selector.emit(row, VReg::NONE, &operands, [own, modifiers, 0]));
    }
    let moved = match words[..] {
        [low, high] => selector.emit(rows::PAIR, VReg::NONE, &[using(low), using(high)], [0; 3]),
        _ => words[0],
    };
    let result = selector.result(call);
    selector.alias(result, moved);
    Ok(())
}

pub(super) fn select(selector: &mut Selector, call: Value) -> Result<()> {
    let (module, function) = (selector.analyses.module, &*selector.function);
    let Some(name) = name_of(module, function, call) else {
        let callee = function.operand(call, 0);
        return Err(selector.refuse(match function.op(callee) {
            Op::Symbol => format!("on AMDGPU, an operation that needs the library's '{}'", function.symbol_of(callee)),
            _ => format!("on AMDGPU, the intrinsic '{}'", module[function.global_of(callee).0].display_name()),
        }));
    };
    let (ty, arguments) = (function.ty(call), &function.operand_list(call)[1..]);
    if let Some(movement) = movement(function, name, ty, arguments) {
        return move_between_lanes(selector, call, movement, arguments);
    }
    let types: Vec<Type> = arguments.iter().map(|&argument| function.ty(argument)).collect();
    let number = arguments.first().and_then(|&first| function.as_i64(first));
    let (row, immediates) = match (&name.split('.').collect::<Vec<_>>()[..], &types[..], ty, number) {
        (_, _, Type::VOID, _) if MARKERS.contains(&name) => (rows::SYNCHRONIZE, [0, Scope::Wave as i64]),
        (["s", "waitcnt"], _, Type::VOID, _) => (rows::SYNCHRONIZE, [counter::ALL.into(), Scope::Wave as i64]),
        (["s", "barrier"], [], Type::VOID, _) => (rows::BARRIER, [0; 2]),
        (["s", "sleep"], _, Type::VOID, Some(time)) => (rows::SLEEP, [time & 0x7f, 0]),
        (["s", "setprio"], _, Type::VOID, Some(priority)) => (rows::PRIORITY, [priority & 3, 0]),
        // Libraries have code for other chips behind tests of a constant, which only the optimizer removes.
        (["update" | "mov", "dpp", ..], _, Type::I32, _) if selector.analyses.level == Level::O0 => {
            let result = selector.result(call);
            selector.emit(rows::CONSTANT, result, &[], [0; 3]);
            (rows::TRAP, [2, 0])
        }
        (["ballot", ..], [Type::I1], Type::I32 | Type::I64, _) => return ballot(selector, call),
        (["inverse", "ballot", ..], [Type::I32], Type::I1, _) => {
            let (mask, result) = (super::operand(selector, call, 1)?, selector.result(call));
            selector.emit(rows::S_MOV, result, &[mask], [0; 3]);
            return Ok(());
        }
        (["wmma", to, "16x16x16", from, rest @ ..], ..)
            if rest.first() != Some(&"tied")
                && let Some((row, modifiers)) = matrices::form(function, [to, from], arguments) =>
        {
            return matrices::multiply(selector, call, row, modifiers);
        }
        _ => return Err(selector.refuse(format_args!("the intrinsic 'llvm.amdgcn.{name}'"))),
    };
    selector.emit(row, VReg::NONE, &[], [immediates[0], immediates[1], 0]);
    Ok(())
}

pub(super) fn registers(selector: &mut Selector, values: &[Value]) -> Result<Vec<Operand>> {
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
