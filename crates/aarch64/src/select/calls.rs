//! Calls, tail calls and returns.

use super::{Selector, access_rows, extend, inline_asm, intrinsics, using};
use crate::abi::{Location, Locations, Places, result_locations};
use crate::frame::OUTGOING;
use crate::registers::{CALL_CLOBBERS, GENERAL, RESULT_ADDRESS, x};
use crate::{AArch64, rows};
use lemmac_codegen::machine::{FrameObject, Operand, Role, VReg};
use lemmac_codegen::{Target, legal_parts};
use lemmac_ir::{Attr, AttrSet, Convention, Level, Op, Result, TailKind, Type, Value};
use smallvec::SmallVec;

type Operands = SmallVec<[Operand; 12]>;
pub(super) type Parts = SmallVec<[Type; 4]>;

pub(super) fn check_convention(selector: &Selector, convention: Convention) -> Result<()> {
    if matches!(convention, Convention::C | Convention::FAST | Convention::COLD) {
        return Ok(());
    }
    Err(selector.refuse(format_args!("calling convention {}", convention.0)))
}

/// The register of a value that crosses a call, extended if the attributes ask for that.
fn outgoing(selector: &mut Selector, value: Value, attributes: [&AttrSet; 2]) -> Result<VReg> {
    let ty = selector.function.ty(value);
    let has = |attr| attributes.iter().any(|set| set.has(attr));
    let signed = has(Attr::SignExt);
    if !ty.is_scalar_int() || ty.width() >= 32 || !(signed || has(Attr::ZeroExt) && ty != Type::I1) {
        return selector.register(value);
    }
    if selector.function.op(value) == Op::Int {
        let bits = selector.function.bits_of(value);
        let wide =
            selector.function.number(Type::I32, &if signed { bits.sext_or_trunc(32) } else { bits.zext_or_trunc(32) });
        return selector.register(wide);
    }
    let source = selector.register(value)?;
    Ok(extend(selector, source, ty, signed))
}

/// The register to receive a value in. Only the low bit of an `i1` is defined there, so `accept` must follow.
pub(super) fn incoming(selector: &mut Selector, value: Value) -> VReg {
    if selector.function.ty(value) == Type::I1 { selector.temporary(GENERAL) } else { selector.result(value) }
}

pub(super) fn accept(selector: &mut Selector, value: Value, received: VReg) {
    let result = selector.result(value);
    if result != received {
        selector.emit(rows::AND_IMM_W, result, &[using(received)], [1, 0, 0]);
    }
}

/// The types of a call's results, and the value that stands for each one, or `NONE`.
pub(super) fn results(selector: &Selector, call: Value) -> (Parts, SmallVec<[Value; 4]>) {
    let function = &*selector.function;
    if function.ty(call) != Type::VOID {
        return (Parts::from_elem(function.ty(call), 1), SmallVec::from_elem(call, 1));
    }
    let whole = selector.analyses.original_types.result(call).filter(|&ty| ty != Type::VOID);
    let parts = whole.map_or_else(Parts::new, |ty| legal_parts(&selector.analyses.module.types, &AArch64, ty));
    let (mut values, mut next) = (SmallVec::from_elem(Value::NONE, parts.len()), function.next(call));
    while function.op(next) == Op::Part {
        values[function[next].extra() as usize] = next;
        next = function.next(next);
    }
    (parts, values)
}

/// Where each operand after the callee goes, with the position of the argument that it is part of.
fn place_arguments(selector: &Selector, call: Value) -> (Locations, SmallVec<[usize; 8]>, u64) {
    let (module, function) = (selector.analyses.module, &*selector.function);
    let lists = module.call_attributes(function, call);
    let (mut places, mut locations, mut positions) = (Places::default(), Locations::new(), SmallVec::new());
    let mut assign = |position: usize, whole: Type, parts: &[Type]| {
        places.assign(&module.types, whole, parts, lists.map(|list| list.parameter(position)), &mut locations);
        positions.resize(locations.len(), position);
    };
    match selector.analyses.original_types.arguments(call) {
        Some(wholes) => wholes
            .iter()
            .enumerate()
            .for_each(|(position, &ty)| assign(position, ty, &legal_parts(&module.types, &AArch64, ty))),
        None => function
            .operands(call)
            .skip(1)
            .map(|argument| function.ty(argument))
            .enumerate()
            .for_each(|(position, ty)| assign(position, ty, &[ty])),
    }
    (locations, positions, places.stack)
}

fn copy_to_stack(selector: &mut Selector, source: VReg, offset: u64, size: u64) -> Result<()> {
    if size > 4096 {
        return Err(selector.refuse("a 'byval' argument of more than 4096 bytes"));
    }
    let mut copied = 0;
    while copied < size {
        let bytes = 1 << (size - copied).min(8).ilog2();
        let (load, store) = access_rows(Type::int(8 * bytes));
        let word = selector.emit(load, VReg::NONE, &[using(source)], [copied as i64, 0, 0]);
        selector.emit(store, VReg::NONE, &[using(word), Selector::FRAME], [(offset + copied) as i64, 0, OUTGOING]);
        copied += u64::from(bytes);
    }
    Ok(())
}

/// Stores the arguments that go on the stack, and returns the operands for the others.
fn pass_arguments(selector: &mut Selector, call: Value) -> Result<Operands> {
    let lists = selector.analyses.module.call_attributes(selector.function, call);
    let (locations, positions, stack_size) = place_arguments(selector, call);
    selector.frame.outgoing_size = selector.frame.outgoing_size.max(stack_size);
    let mut operands = Operands::new();
    for (index, (&location, &position)) in locations.iter().zip(&positions).enumerate() {
        let argument = selector.function.operand(call, index + 1);
        let vreg = outgoing(selector, argument, lists.map(|list| list.parameter(position)))?;
        match location {
            Location::Register(reg) => operands.push(Operand::fixed(Role::Use, vreg, reg)),
            Location::StackCopy { offset, size } => copy_to_stack(selector, vreg, offset, size)?,
            Location::Stack(offset) => {
                let store = access_rows(selector.function.ty(argument)).1;
                selector.emit(store, VReg::NONE, &[using(vreg), Selector::FRAME], [offset as i64, 0, OUTGOING]);
            }
        }
    }
    Ok(operands)
}

pub(super) fn call(selector: &mut Selector, call: Value, is_tail: bool) -> Result<()> {
    let (module, callee) = (selector.analyses.module, selector.function.operand(call, 0));
    let (is_direct, site) = (is_named(selector, callee), *selector.function.call_site(call));
    match selector.function.op(callee) {
        Op::Asm => return inline_asm::select(selector, call),
        Op::Global if let Some(name) = intrinsic_name(selector, callee) => {
            return intrinsics::select(selector, call, name);
        }
        _ if site.tail == TailKind::MustTail && !is_tail => {
            return Err(selector.refuse("a 'musttail' call that passes values in memory"));
        }
        _ => check_convention(selector, site.convention)?,
    }
    let mut operands = pass_arguments(selector, call)?;
    if !is_direct {
        // The epilogue of a tail call must not restore the register that holds its target.
        let target = selector.register(callee)?;
        operands.insert(0, if is_tail { Operand::fixed(Role::Use, target, x(9)) } else { using(target) });
    }
    let opcode =
        [[rows::BLR, rows::BL], [rows::TAIL_INDIRECT, rows::TAIL]][usize::from(is_tail)][usize::from(is_direct)];
    let (traits, immediates) = (AArch64::rows()[opcode.row()].traits, [callee.0.into(), 0, 0]);
    if is_tail {
        selector.push(opcode, traits, &operands, immediates);
        return Ok(());
    }
    selector.frame.makes_calls = true;
    selector.machine.calls_returns_twice |= module.call_has(selector.function, call, Attr::ReturnsTwice);
    let (parts, values) = results(selector, call);
    let (locations, size) = result_locations(&parts);
    let mut memory = 0;
    if size > 0 {
        memory = selector.machine.new_frame_object(FrameObject { size, align: 16, is_spill_slot: false }).0.into();
        operands.push(Operand::fixed(Role::Use, selector.frame_address(memory, 0), RESULT_ADDRESS));
    }
    let mut received: SmallVec<[(Value, VReg, Location); 4]> = SmallVec::new();
    for (&value, &location) in values.iter().zip(&locations) {
        if value.is_some() && selector.is_wanted(value) {
            let vreg = incoming(selector, value);
            if let Location::Register(reg) = location {
                operands.insert(received.len(), Operand::fixed(Role::Def, vreg, reg));
            }
            received.push((value, vreg, location));
        }
    }
    selector.push(opcode, traits, &operands, immediates).clobbers = CALL_CLOBBERS;
    for (value, vreg, location) in received {
        if let Location::Stack(offset) = location {
            selector.emit(
                access_rows(selector.function.ty(value)).0,
                vreg,
                &[Selector::FRAME],
                [offset as i64, 0, memory],
            );
        }
        accept(selector, value, vreg);
    }
    Ok(())
}

fn is_named(selector: &Selector, callee: Value) -> bool {
    let op = selector.function.op(callee);
    op == Op::Symbol || op == Op::Global && selector.function.global_of(callee).1 == 0
}

fn intrinsic_name<'a>(selector: &Selector<'a>, global: Value) -> Option<&'a [u8]> {
    selector.analyses.module[selector.function.global_of(global).0].name.strip_prefix(b"llvm.")
}

/// The call that a return can leave to do its returning.
fn tail_call(selector: &Selector, ret: Value) -> Option<Value> {
    let (module, function) = (selector.analyses.module, &*selector.function);
    let mut call = function.previous(ret);
    while call.is_some() && function.op(call) == Op::Part {
        call = function.previous(call);
    }
    if call.is_none() || function.op(call) != Op::Call {
        return None;
    }
    let (own, callee) = (module.attributes(function.id), function.operand(call, 0));
    let is_disabled = || own.function.string("disable-tail-calls") == Some(b"true") || calls_returns_twice(selector);
    match function.call_site(call).tail {
        TailKind::MustTail => {}
        TailKind::Tail if selector.analyses.level > Level::O0 && !is_disabled() => {}
        _ => return None,
    }
    let (parts, values) = results(selector, call);
    let extends_alike =
        |attr| !own.result.has(attr) || module.call_attributes(function, call).iter().any(|list| list.result.has(attr));
    let is_special = match function.op(callee) {
        // A linker turns a branch to a missing weak function into a no-op, which would not return.
        Op::Global => {
            intrinsic_name(selector, callee).is_some()
                || module[function.global_of(callee).0].linkage == lemmac_ir::Linkage::ExternWeak
        }
        op => op == Op::Asm,
    };
    let is_unspecified = |result| matches!(function.op(result), Op::Undef | Op::Poison);
    let returns_same = function.operands(ret).all(is_unspecified) || function.operands(ret).eq(values);
    let uses_memory = place_arguments(selector, call).2 > 0 || result_locations(&parts).1 > 0;
    (returns_same && !is_special && !uses_memory && extends_alike(Attr::SignExt) && extends_alike(Attr::ZeroExt))
        .then_some(call)
}

fn calls_returns_twice(selector: &Selector) -> bool {
    let (module, function) = (selector.analyses.module, &*selector.function);
    let is_one = |value: Value| function.op(value) == Op::Call && module.call_has(function, value, Attr::ReturnsTwice);
    *selector.frame.calls_returns_twice.get_or_init(|| (0..function.value_count()).map(Value::new).any(is_one))
}

pub(super) fn ret(selector: &mut Selector, ret: Value) -> Result<()> {
    if let Some(tail) = tail_call(selector, ret) {
        selector.cover(tail);
        return call(selector, tail, true);
    }
    let values = selector.function.operand_list(ret);
    let attributes = &selector.analyses.module.attributes(selector.function.id).result;
    let parts: Parts = values.iter().map(|&value| selector.function.ty(value)).collect();
    let mut operands = Operands::new();
    for ((value, location), part) in values.into_iter().zip(result_locations(&parts).0).zip(parts) {
        let vreg = outgoing(selector, value, [attributes; 2])?;
        match location {
            Location::Register(reg) => operands.push(Operand::fixed(Role::Use, vreg, reg)),
            Location::Stack(offset) | Location::StackCopy { offset, .. } => {
                if selector.frame.result_address.is_none() {
                    selector.frame.result_address = selector.temporary(GENERAL);
                }
                let distance = super::number(selector, offset as i64);
                let address = selector.emit(
                    rows::ADD_X,
                    VReg::NONE,
                    &[using(selector.frame.result_address), using(distance)],
                    [0; 3],
                );
                selector.emit(access_rows(part).1, VReg::NONE, &[using(vreg), using(address)], [0; 3]);
            }
        }
    }
    selector.push(rows::RET, AArch64::rows()[rows::RET.row()].traits, &operands, [0; 3]);
    Ok(())
}
