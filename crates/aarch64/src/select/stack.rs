//! `alloca`s that have no plain place in the frame, and the saving of the stack pointer around them.

use super::{Selector, extend, number, operand, using};
use crate::registers::ZERO;
use crate::rows;
use lemmac_codegen::machine::{FrameObject, Operand, Role, VReg};
use lemmac_ir::{Op, Result, Value};

pub(super) fn allocate(selector: &mut Selector, alloca: Value) -> Result<()> {
    let (inst, result) = (selector.function[alloca], selector.result(alloca));
    let align = inst.align();
    // An object that needs more alignment than the stack has is found inside a larger one, so no frame is realigned.
    if let Some(size) = selector.fixed_size(alloca) {
        let object = selector.machine.new_frame_object(FrameObject {
            size: size.saturating_add(align - 16),
            align: 16,
            is_spill_slot: false,
        });
        let inside = selector.frame_address(object.0.into(), align as i64 - 16);
        selector.emit(rows::AND_IMM_X, result, &[using(inside)], [-(align as i64), 0, 0]);
        return Ok(());
    }
    let count = operand(selector, alloca, 0)?.vreg;
    let mut size = extend(selector, count, selector.function.ty(selector.function.operand(alloca, 0)), false);
    let element_size = selector.analyses.module.types.size_of(inst.extra_type());
    if element_size != 1 {
        let factor = number(selector, element_size as i64);
        size = selector.emit(
            rows::MADD_X,
            VReg::NONE,
            &[using(size), using(factor), Operand::reserved(Role::Use, ZERO)],
            [0; 3],
        );
    }
    selector.frame.has_dynamic_size = true;
    selector.emit(rows::ALLOCATE, result, &[using(size)], [align.max(16) as i64, 0, 0]);
    Ok(())
}

pub(super) fn save_or_restore(selector: &mut Selector, value: Value) -> Result<()> {
    selector.frame.has_dynamic_size = true;
    if selector.function.op(value) == Op::StackSave {
        let result = selector.result(value);
        selector.emit(rows::STACK_SAVE, result, &[], [0; 3]);
    } else {
        let saved = operand(selector, value, 0)?;
        selector.emit(rows::STACK_RESTORE, VReg::NONE, &[saved], [0; 3]);
    }
    Ok(())
}
