//! The start of a function: its arguments, and the areas that `va_start` points into.

use super::calls::{accept, check_convention, incoming};
use super::{Selector, access_rows, number, operand, using};
use crate::abi::{ARGUMENT_REGISTERS, Location, Locations, Places};
use crate::frame::INCOMING;
use crate::registers::{GENERAL, RESULT_ADDRESS, WIDE_VECTOR, v, x};
use crate::{AArch64, rows};
use lemmac_codegen::legal_parts;
use lemmac_codegen::machine::{FrameObject, Opcode, Operand, Role, Traits, VReg};
use lemmac_ir::{Attribute, GlobalKind, Result, Type, Value};
use smallvec::SmallVec;

/// The save area of a variadic function holds x0 to x7, and then q0 to q7.
const GENERAL_END: i64 = 8 * ARGUMENT_REGISTERS as i64;
const VECTOR_END: i64 = GENERAL_END + 16 * ARGUMENT_REGISTERS as i64;

/// Attributes that ask for code that is not made yet. Dropping them would silently weaken or break the function.
const REFUSED: &[&str] = &[
    "naked",
    "sanitize_memtag",
    "guarded-control-stack",
    "ptrauth-returns",
    "ptrauth-calls",
    "ptrauth-indirect-gotos",
    "patchable-function-prefix",
    "branch-protection-pauth-lr",
    "safestack",
    "shadowcallstack",
    "speculative_load_hardening",
    "sign-return-address",
    "branch-target-enforcement",
    "patchable-function-entry",
    "zero-call-used-regs",
    "split-stack",
    "instrument-function-entry",
    "instrument-function-exit",
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
];

fn place_parameters(selector: &Selector) -> (Locations, Places) {
    let (module, id) = (selector.analyses.module, selector.function.id);
    let (mut places, mut locations) = (Places::default(), Locations::new());
    for (position, &declared) in module.signature(id).parameters.iter().enumerate() {
        let (whole, attributes) = (
            if declared.is_ptr() { declared.with_element(Type::I64) } else { declared },
            module.attributes(id).parameter(position),
        );
        places.assign(
            &module.types,
            whole,
            &legal_parts(&module.types, &AArch64, whole),
            [attributes; 2],
            &mut locations,
        );
    }
    (locations, places)
}

fn check_function(selector: &Selector) -> Result<()> {
    let (module, id) = (selector.analyses.module, selector.function.id);
    for attribute in module.attributes(id).function.all() {
        let name = match attribute {
            Attribute::Word(name) => name.as_bytes(),
            Attribute::String(name, value) if !matches!(&**value, b"none" | b"false" | b"0" | b"skip") => name,
            _ => continue,
        };
        if let Some(refused) = REFUSED.iter().find(|refused| refused.as_bytes() == name) {
            return Err(selector.refuse(format_args!("the attribute '{refused}'")));
        }
    }
    match module[id].kind {
        GlobalKind::Function { convention, .. } => check_convention(selector, convention),
        _ => Ok(()),
    }
}

pub fn entry(selector: &mut Selector) -> Result<()> {
    check_function(selector)?;
    if selector.frame.guard_alloca.is_some() {
        selector.frame.guard = selector.frame_object(selector.frame.guard_alloca);
    }
    let (locations, places) = place_parameters(selector);
    let mut operands: SmallVec<[Operand; 8]> = SmallVec::new();
    let mut received: SmallVec<[(Value, VReg, Location); 8]> = SmallVec::new();
    for (index, &location) in locations.iter().enumerate() {
        let argument = selector.function.arguments[index];
        if selector.is_wanted(argument) {
            let vreg = incoming(selector, argument);
            if let Location::Register(reg) = location {
                operands.push(Operand::fixed(Role::Def, vreg, reg));
            }
            received.push((argument, vreg, location));
        }
    }
    if selector.frame.result_address.is_some() {
        operands.push(Operand::fixed(Role::Def, selector.frame.result_address, RESULT_ADDRESS));
    }
    let mut saved = Vec::new();
    if selector.frame.variadic_area.is_some() {
        saved.extend(
            (places.general..ARGUMENT_REGISTERS)
                .map(|n| (x(n), selector.temporary(GENERAL), rows::STR_X, 8 * i64::from(n))),
        );
        saved.extend(
            (places.vector..ARGUMENT_REGISTERS)
                .map(|n| (v(n), selector.temporary(WIDE_VECTOR), rows::STR_Q, GENERAL_END + 16 * i64::from(n))),
        );
    }
    operands.extend(saved.iter().map(|&(reg, vreg, ..)| Operand::fixed(Role::Def, vreg, reg)));
    selector.push(Opcode::ENTRY, Traits::ORDERED, &operands, [0; 3]);
    for (_, vreg, store, offset) in saved {
        selector.emit(
            store,
            VReg::NONE,
            &[using(vreg), Selector::FRAME],
            [offset, 0, selector.frame.variadic_area.0.into()],
        );
    }
    for (argument, vreg, location) in received {
        let fetch = match location {
            Location::Register(_) => None,
            Location::Stack(offset) => Some((access_rows(selector.function.ty(argument)).0, offset)),
            Location::StackCopy { offset, .. } => Some((rows::ADD_IMM_X, offset)),
        };
        if let Some((opcode, offset)) = fetch {
            selector.emit(opcode, vreg, &[Selector::FRAME], [offset as i64, 0, INCOMING]);
        }
        accept(selector, argument, vreg);
    }
    Ok(())
}

/// Fills a `va_list`: the next argument on the stack, the ends of both save areas, and the offsets back from them.
pub(super) fn start_variadic(selector: &mut Selector, start: Value) -> Result<()> {
    if selector.frame.variadic_area.is_none() {
        let area = FrameObject { size: VECTOR_END as u64, align: 16, is_spill_slot: false };
        selector.frame.variadic_area = selector.machine.new_frame_object(area);
    }
    let (places, area, list) =
        (place_parameters(selector).1, selector.frame.variadic_area.0.into(), operand(selector, start, 0)?);
    let fields = [
        (rows::STR_X, 0, selector.frame_address(INCOMING, places.stack as i64)),
        (rows::STR_X, 8, selector.frame_address(area, GENERAL_END)),
        (rows::STR_X, 16, selector.frame_address(area, VECTOR_END)),
        (rows::STR_W, 24, number(selector, -8 * i64::from(ARGUMENT_REGISTERS - places.general))),
        (rows::STR_W, 28, number(selector, -16 * i64::from(ARGUMENT_REGISTERS - places.vector))),
    ];
    for (store, offset, field) in fields {
        selector.emit(store, VReg::NONE, &[using(field), list], [offset, 0, 0]);
    }
    Ok(())
}
