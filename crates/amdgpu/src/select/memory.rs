//! Loads and stores, and the forms of their addresses.

use super::{ABSENT, EffectKind, Selector, atomics, operand, using};
use crate::frame::{Space, domain_of};
use crate::registers::{Bank, shape};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Opcode, Operand, Role, Traits, VReg};
use lemmac_ir::{Function, Op, Result, Type, Value, Visibility};
use std::ops::RangeInclusive;

/// The bytes that a load or a store moves.
fn size_of(function: &Function, access: Value) -> u32 {
    let ty = match function.op(access) {
        Op::Load => function.ty(access),
        Op::Store => function.ty(function.operand(access, 0)),
        _ => function[access].extra_type(),
    };
    ty.total_width() / 8
}

pub(super) fn load_kind(function: &Function, load: Value) -> EffectKind {
    let inst = function[load];
    match domain_of(inst.access()).0 {
        space @ (Space::Constant | Space::Global)
            if (space == Space::Constant || crate::frame::is_fresh(inst.access()))
                && inst.op == Op::Load
                && size_of(function, load) >= 4
                && inst.align() >= 4
                && inst.access().is_plain() =>
        {
            EffectKind::Scalar
        }
        Space::Constant | Space::Global | Space::Local if inst.access().is_plain() => EffectKind::Vector,
        _ => EffectKind::Divergent,
    }
}

/// The rows of one kind of access stand together in the table, by size.
fn row_for(space: Space, op: Op, size: u32) -> Opcode {
    let [load, store] = match space {
        Space::Flat => [rows::FLAT_LOAD_U8, rows::FLAT_STORE_B8],
        Space::Global | Space::Constant => [rows::GLOBAL_LOAD_U8, rows::GLOBAL_STORE_B8],
        Space::Local => [rows::DS_LOAD_U8, rows::DS_STORE_B8],
        Space::Private => [rows::SCRATCH_LOAD_U8, rows::SCRATCH_STORE_B8],
    };
    let size = size as u16;
    Opcode(match op {
        Op::Store => store.0 + if size < 4 { size - 1 } else { 1 + size / 4 },
        _ if size < 4 => load.0 + 2 * (size - 1) + u16::from(op == Op::SExtLoad),
        _ => load.0 + 3 + size / 4,
    })
}

/// Takes constants off an address while their sum stays in range. It never looks through a `freeze`, so it takes
/// nothing out of a divergent loop.
fn split_offset(function: &Function, mut address: Value, range: RangeInclusive<i64>) -> (Value, i64) {
    let mut offset = 0i64;
    while function.op(address) == Op::Add
        && let Some(sum) = function.as_i64(function.operand(address, 1)).and_then(|step| step.checked_add(offset))
        && range.contains(&sum)
    {
        (address, offset) = (function.operand(address, 0), sum);
    }
    (address, offset)
}

fn unextended(function: &Function, value: Value) -> Option<Value> {
    (function.op(value) == Op::ZExt).then(|| function.operand(value, 0)).filter(|&word| function.ty(word) == Type::I32)
}

/// The vector address, the scalar address and the offset.
pub(super) fn address(selector: &mut Selector, space: Space, address: Value) -> Result<([Operand; 2], i64)> {
    let function = &*selector.function;
    if matches!(space, Space::Local | Space::Private) {
        let limit = if space == Space::Local { 0xffff } else { 4095 };
        let (outer, first) = split_offset(function, address, 0..=limit);
        let (inner, second) = unextended(function, outer).map_or((outer, 0), |word| {
            split_offset(function, word, 0..=if space == Space::Local { limit - first } else { 0 })
        });
        if let Some(offset) =
            function.as_i64(inner).map(|start| start + first + second).filter(|offset| (0..=limit).contains(offset))
        {
            let base = if space == Space::Local {
                using(selector.emit(rows::CONSTANT, VReg::NONE, &[], [0; 3]))
            } else {
                ABSENT
            };
            return Ok(([base, ABSENT], offset));
        }
        let (is_pair, mut base) = (function.ty(inner) == Type::I64, using(selector.register(inner)?));
        if is_pair {
            base = using(selector.emit(rows::LOW, VReg::NONE, &[base], [0; 3]));
        }
        let is_scalar = space == Space::Private && !selector.frame.uniformity.is_vector(inner);
        return Ok((if is_scalar { [ABSENT, base] } else { [base, ABSENT] }, first + second));
    }
    let (base, offset) =
        split_offset(function, address, if space == Space::Flat { 0..=0 } else { i64::MIN..=i64::MAX });
    let is_scalar = |value| space != Space::Flat && !selector.frame.uniformity.is_vector(value);
    let orders = (function.op(base) == Op::Add)
        .then(|| [0, 1].map(|first| (function.operand(base, first), function.operand(base, 1 - first))));
    let split = |(start, index)| unextended(function, index).filter(|_| is_scalar(start)).map(|word| (word, start));
    let mut operands = match orders.into_iter().flatten().find_map(split) {
        _ if is_scalar(base) => {
            [using(selector.emit(rows::CONSTANT, VReg::NONE, &[], [0; 3])), using(selector.register(base)?)]
        }
        Some((word, start)) => [using(selector.register(word)?), using(selector.register(start)?)],
        None => [using(selector.register(base)?), ABSENT],
    };
    // What the instruction cannot hold is added in whole pages, so that neighbours share the sum.
    let far = if (-4096..4096).contains(&offset) { 0 } else { offset & !4095 };
    if far != 0 {
        let (position, add) = if operands[1] == ABSENT { (0, rows::V_ADD64) } else { (1, rows::S_ADD64) };
        let distance = using(selector.emit(rows::CONSTANT2, VReg::NONE, &[], [far, 0, 0]));
        operands[position] = using(selector.emit(add, VReg::NONE, &[operands[position], distance], [0; 3]));
    }
    Ok((operands, offset - far))
}

pub(super) fn access(selector: &mut Selector, value: Value) -> Result<()> {
    let (inst, size) = (selector.function[value], size_of(selector.function, value));
    let (space, is_store) = (domain_of(inst.access()).0, inst.op == Op::Store);
    atomics::check_alignment(selector, inst, size)?;
    let pointer = selector.function.operand(value, is_store.into());
    let result = if is_store { VReg::NONE } else { selector.result(value) };
    if !selector.frame.uniformity.is_vector(value) && !is_store {
        let (base, offset) = split_offset(selector.function, pointer, 0..=0xfffff);
        let (base, offset) = if offset % 4 == 0 { (base, offset) } else { (pointer, 0) };
        let base = using(selector.register(base)?);
        let opcode = Opcode(rows::S_LOAD_B32.0 + (size / 4).ilog2() as u16);
        let (traits, may_change) = if space == Space::Constant { (Traits::NONE, 0) } else { (Traits::LOADS, 1) };
        selector.push(opcode, traits, &[Operand::new(Role::Def, result), base], [offset, 0, may_change]);
        return Ok(());
    }
    let ([vector, scalar], offset) = address(selector, space, pointer)?;
    let data = is_store.then(|| operand(selector, value, 0)).transpose()?;
    let opcode = row_for(space, inst.op, size);
    // An extending load fills one register, whatever its type.
    let is_widened = !is_store && size <= 4 && inst.ty.total_width() > 32;
    let loaded = if is_widened { selector.temporary(crate::registers::VECTOR) } else { result };
    let operands = match data {
        Some(data) => [vector, data, scalar],
        None => [Operand::new(Role::Def, loaded), vector, scalar],
    };
    let operands = &operands[..if space == Space::Local { 2 } else { 3 }];
    let traits = match inst.access().is_plain() {
        // No store can change what it reads.
        true if space == Space::Constant && !is_store => Traits::NONE,
        true => ROWS[opcode.row()].traits,
        false => ROWS[opcode.row()].traits | Traits::ORDERED,
    };
    atomics::release(selector, inst);
    let align = selector.function.as_u64(pointer).map_or(inst.align(), |number| 1 << (number | 16).trailing_zeros());
    selector.push(opcode, traits, operands, [offset, atomics::cache_bits(inst), align as i64]);
    atomics::acquire(selector, inst, !is_store);
    if is_widened {
        let top = using(selector.emit(rows::CONSTANT, VReg::NONE, &[], [31, 0, 0]));
        let sign = selector.emit(rows::V_ASHR, VReg::NONE, &[top, using(loaded)], [0; 3]);
        selector.emit(rows::PAIR, result, &[using(loaded), using(sign)], [0; 3]);
    }
    Ok(())
}

/// A global that another object may replace is reached through the global offset table.
pub(super) fn global_address(selector: &mut Selector, constant: Value, result: VReg) {
    let (id, offset) = selector.function.global_of(constant);
    let global = &selector.analyses.module[id];
    if global.binds_locally() && (global.linkage.is_local() || global.visibility != Visibility::Default) {
        selector.emit(rows::ADDRESS, result, &[], [id.0.into(), 0, offset]);
        return;
    }
    let entry = using(selector.emit(rows::ADDRESS, VReg::NONE, &[], [id.0.into(), 1, 0]));
    let start = if offset == 0 { result } else { selector.temporary(shape(Bank::Scalar, 2)) };
    selector.push(rows::S_LOAD_B64, Traits::NONE, &[Operand::new(Role::Def, start), entry], [0; 3]);
    if offset != 0 {
        let offset = using(selector.emit(rows::CONSTANT2, VReg::NONE, &[], [offset, 0, 0]));
        selector.emit(rows::S_ADD64, result, &[using(start), offset], [0; 3]);
    }
}
