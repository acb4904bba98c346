//! Calls of `llvm.*` functions that reach selection.

use super::{Selector, operand, using, vectors};
use crate::assembly::system_register;
use crate::rows;
use lemmac_codegen::machine::VReg;
use lemmac_ir::{MdId, Op, Result, Type, Value};

/// Walking further up the stack than this is a mistake in the input.
const MAX_FRAME_DEPTH: u64 = 256;
const ROUNDING_MODE_BIT: i64 = 22;

/// `name` is without its `llvm.`.
pub(super) fn select(selector: &mut Selector, call: Value, name: &[u8]) -> Result<()> {
    let function = &*selector.function;
    let constants: Vec<_> = function.operands(call).skip(1).map(|argument| function.as_u64(argument)).collect();
    let (name, ty) = (String::from_utf8_lossy(name), function.ty(call));
    match (name.strip_suffix(".p0").unwrap_or(&name), &constants[..], ty) {
        ("prefetch", &[_, Some(writes @ 0..=1), Some(locality @ 0..=3), Some(is_data @ 0..=1)], Type::VOID) => {
            let kind = if writes == 1 { 2 } else { 1 - is_data };
            let level_and_policy = if locality == 0 { 1 } else { (3 - locality) << 1 };
            let address = operand(selector, call, 1)?;
            selector.emit(rows::PRFM, VReg::NONE, &[address], [(kind << 3 | level_and_policy) as i64, 0, 0]);
        }
        ("aarch64.hint", &[Some(number @ 0..128)], Type::VOID) => {
            _ = selector.emit(rows::HINT, VReg::NONE, &[], [number as i64, 0, 0])
        }
        ("aarch64.clrex", [], Type::VOID) => _ = selector.emit(rows::CLREX_OPTION, VReg::NONE, &[], [15, 0, 0]),
        (kind @ ("aarch64.dmb" | "aarch64.dsb" | "aarch64.isb"), &[Some(option @ 0..16)], Type::VOID) => {
            let row = match kind {
                "aarch64.dmb" => rows::DMB_OPTION,
                "aarch64.dsb" => rows::DSB_OPTION,
                _ => rows::ISB_OPTION,
            };
            selector.emit(row, VReg::NONE, &[], [option as i64, 0, 0]);
        }
        ("read_register.i64" | "read_volatile_register.i64", [_], Type::I64) => {
            let (name, result) = (register_name(selector, call), selector.result(call));
            match system_register(&name) {
                Some(number) => selector.emit(rows::MRS, result, &[], [number, 0, 0]),
                None if name == "sp" => selector.emit(rows::STACK_SAVE, result, &[], [0; 3]),
                None => return Err(selector.refuse(format_args!("reading the register '{name}'"))),
            };
        }
        ("write_register.i64", [_, _], Type::VOID) => {
            let name = register_name(selector, call);
            let number =
                system_register(&name).ok_or_else(|| selector.refuse(format_args!("writing the register '{name}'")))?;
            let written = operand(selector, call, 2)?;
            selector.emit(rows::MSR, VReg::NONE, &[written], [number, 0, 0]);
        }
        ("debugtrap", [], Type::VOID) => _ = selector.emit(rows::BRK, VReg::NONE, &[], [0xf000, 0, 0]),
        ("ubsantrap", &[Some(kind @ 0..=255)], Type::VOID) => {
            _ = selector.emit(rows::BRK, VReg::NONE, &[], [0x5500 | kind as i64, 0, 0])
        }
        ("thread.pointer", [], Type::I64) => {
            let result = selector.result(call);
            selector.emit(rows::THREAD_POINTER, result, &[], [0; 3]);
        }
        // FPCR numbers the modes as C does, less one.
        ("get.rounding" | "flt.rounds", [], Type::I32) => {
            let control = selector.emit(rows::FLOAT_CONTROL, VReg::NONE, &[], [0; 3]);
            let stepped = selector.emit(rows::ADD_IMM_X, VReg::NONE, &[using(control)], [1 << ROUNDING_MODE_BIT, 0, 0]);
            let result = selector.result(call);
            selector.emit(rows::UBFX_W, result, &[using(stepped)], [ROUNDING_MODE_BIT, 2, 0]);
        }
        (kind @ ("frameaddress" | "returnaddress"), &[Some(depth @ 0..MAX_FRAME_DEPTH)], Type::I64) => {
            selector.frame.needs_record = true;
            let mut record = selector.emit(rows::RECORD, VReg::NONE, &[], [0; 3]);
            for _ in 0..depth {
                record = selector.emit(rows::LDR_X, VReg::NONE, &[using(record)], [0; 3]);
            }
            if kind == "returnaddress" {
                record = selector.emit(rows::LDR_X, VReg::NONE, &[using(record)], [8, 0, 0]);
            }
            let result = selector.result(call);
            selector.alias(result, record);
        }
        (name, ..) if let Some(tuple) = vectors::Tuple::of(selector, call, name) => tuple.select(selector, call)?,
        _ => return Err(selector.refuse(format_args!("the intrinsic 'llvm.{name}'"))),
    }
    Ok(())
}

/// The first argument is a list of one name.
fn register_name(selector: &Selector, call: Value) -> String {
    let (metadata, argument) =
        (&selector.analyses.module.metadata, selector.function[selector.function.operand(call, 1)]);
    let list = if argument.op == Op::Metadata { metadata.operands(MdId(argument.extra())) } else { &[] };
    String::from_utf8_lossy(list.first().and_then(|&name| metadata.string(name)).unwrap_or_default())
        .to_ascii_lowercase()
}
