//! The AArch64 target.
//!
//! This crate is internal to lemmac and has no stable interface.

mod abi;
mod accesses;
mod assembly;
mod emit;
mod encoding;
mod extensions;
mod flags;
mod frame;
mod legality;
mod neon;
mod registers;
pub mod rows;
mod select;
mod text;
mod widths;

use lemmac_codegen::machine::{MInst, MachineFunction, Opcode, Reg, RegClass, RegisterInfo, Row, VReg};
use lemmac_codegen::output::{CompiledFunction, ObjectFormat, OwnSections};
use lemmac_codegen::{Allocated, Selector, Target, TargetRules};
use lemmac_ir::{Function, Level, Module, Result, Type, Value};
use object::elf;

pub const DATA_LAYOUT: &str =
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32";

pub const OBJECT_FORMAT: ObjectFormat = ObjectFormat {
    machine: elf::EM_AARCH64,
    code_align: 4,
    absolute: [elf::R_AARCH64_ABS64, elf::R_AARCH64_ABS32],
    relative: [elf::R_AARCH64_PREL64, elf::R_AARCH64_PREL32],
    stack_pointer: 31,
    return_address: 30,
    own_sections: OwnSections { functions: false, variables: false },
    code_object: None,
};

static RULES: TargetRules = TargetRules {
    vetoes: include!(concat!(env!("OUT_DIR"), "/vetoes.rs")),
    lowering: include!(concat!(env!("OUT_DIR"), "/lowering.rs")),
    lowering_and_combines: include!(concat!(env!("OUT_DIR"), "/lowering_and_combines.rs")),
    selection: include!(concat!(env!("OUT_DIR"), "/selection.rs")),
    uniform_selection: None,
    conditions: include!(concat!(env!("OUT_DIR"), "/conditions.rs")),
};

/// Armv8.0 on Linux.
#[derive(Clone, Copy, Debug, Default)]
pub struct AArch64;

impl Target for AArch64 {
    type Frame = frame::FrameNeeds;

    const REGISTERS: &'static RegisterInfo = &registers::INFO;
    const FRAME_BASE: Reg = registers::SP;
    const FRAME_ADDRESS: Opcode = rows::ADD_IMM_X;
    const STACK_ALIGN: u64 = 16;
    const HAS_SCALED_INDICES: bool = true;

    #[inline]
    fn rows() -> &'static [Row] {
        &rows::ROWS
    }

    fn rules(&self) -> &TargetRules {
        &RULES
    }

    #[inline]
    fn class_of(ty: Type) -> RegClass {
        match ty.total_width() {
            _ if ty.is_scalar_int() => registers::GENERAL,
            ..=64 => registers::NARROW_VECTOR,
            _ => registers::WIDE_VECTOR,
        }
    }

    #[inline]
    fn holder(function: &Function, value: Value) -> Value {
        if function.ty(value).is_scalar_int() { value } else { neon::holder(function, value) }
    }

    fn invert_condition(code: i64) -> i64 {
        code ^ 1
    }

    fn adapt(&self, module: &Module, function: &mut Function, frame: &mut Self::Frame, level: Level) -> Result<()> {
        if level > Level::O0 {
            extensions::widen_arguments(module, function);
            extensions::widen_results(module, function);
        }
        frame.handlers = lemmac_codegen::prepare::lower_exceptions(module, function)?;
        frame.guard_alloca = lemmac_codegen::prepare::protect_stack(module, function);
        Ok(())
    }

    #[inline]
    fn result_width(opcode: Opcode, immediates: &[i64; 3]) -> u8 {
        widths::of_result(opcode, immediates)
    }

    #[inline]
    fn kept_width(inst: &MInst) -> Option<u8> {
        widths::kept_by(inst)
    }

    fn select_entry(selector: &mut Selector<Self>) -> Result<()> {
        select::entry(selector)
    }

    fn select_special(selector: &mut Selector<Self>, value: Value) -> Result<()> {
        select::special(selector, value)
    }

    fn select_constant(selector: &mut Selector<Self>, constant: Value, result: VReg) -> Result<()> {
        select::constant(selector, constant, result)
    }

    fn merge_accesses(function: &mut MachineFunction) {
        flags::reuse(function);
        accesses::merge(function);
    }

    fn emit(function: &Allocated<Self>) -> Result<CompiledFunction> {
        emit::function(function)
    }
}

/// The name and the text of each of this crate's rule files.
pub static RULE_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_sources.rs"));
/// The name and the text of each file of the instruction table.
pub static TABLE_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/table_sources.rs"));
