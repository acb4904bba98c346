//! The AMDGPU target: RDNA 3 in waves of 32 lanes.
//!
//! This crate is internal to lemmac and has no stable interface.

mod adapt;
mod emit;
mod encoding;
mod flow;
mod frame;
mod legality;
mod object;
mod operands;
mod passes;
mod pipeline;
mod program;
mod registers;
pub mod rows;
mod select;
mod settings;
mod tested;

pub use adapt::prepare_module;
pub use object::{Compiled, Kernel, complete, link_shared, object_format};
pub use pipeline::{Worker, pass_names};
pub use settings::{Chip, Settings, cu_mode_in};
pub use tested::{Expansion, TESTED_EXPANSIONS};

use frame::Frame;
use lemmac_codegen::machine::{Opcode, Reg, RegClass, RegisterInfo, Row, VReg};
use lemmac_codegen::output::CompiledFunction;
use lemmac_codegen::{Allocated, Selector, Target, TargetRules};
use lemmac_ir::{Dominators, Function, Level, Module, Result, Type, Value};
use lemmac_rules::RuleSet;
use registers::{Bank, shape, units_of};

pub const DATA_LAYOUT: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
    p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

static RULES: TargetRules = TargetRules {
    vetoes: include!(concat!(env!("OUT_DIR"), "/vetoes.rs")),
    lowering: include!(concat!(env!("OUT_DIR"), "/lowering.rs")),
    lowering_and_combines: include!(concat!(env!("OUT_DIR"), "/lowering_and_combines.rs")),
    selection: include!(concat!(env!("OUT_DIR"), "/vector.rs")),
    uniform_selection: Some(include!(concat!(env!("OUT_DIR"), "/scalar.rs"))),
    conditions: include!(concat!(env!("OUT_DIR"), "/conditions.rs")),
};

/// The names and texts of the rule files and of the tables, for proofs and the manual.
pub static RULE_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_sources.rs"));
pub static TABLE_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/table_sources.rs"));

/// gfx1100 to gfx1103, which take the same code.
#[derive(Debug)]
pub struct AmdGpu {
    program: program::Program,
}

impl AmdGpu {
    /// The target for one module, whose optimized `bodies` are by global.
    pub fn new(module: &Module, bodies: &[Option<Function>]) -> Result<Self> {
        program::Program::analyse(module, bodies).map(|program| Self { program })
    }
}

impl Target for AmdGpu {
    type Frame = Frame;

    const REGISTERS: &'static RegisterInfo = &registers::KERNEL_INFO;
    const FRAME_BASE: Reg = registers::NULL;
    const FRAME_ADDRESS: Opcode = rows::FRAME;
    const STACK_ALIGN: u64 = 4;

    #[inline]
    fn rows() -> &'static [Row] {
        &rows::ROWS
    }

    fn rules(&self) -> &TargetRules {
        &RULES
    }

    fn class_of(ty: Type) -> RegClass {
        shape(Bank::Scalar, registers::units_in(ty))
    }

    /// A condition is that SCC is set, which is 1, or that it is clear.
    fn invert_condition(code: i64) -> i64 {
        code ^ 1
    }

    fn adapt(&self, module: &Module, function: &mut Function, frame: &mut Frame, level: Level) -> Result<()> {
        adapt::run(module, &self.program, function, frame, level)
    }

    fn shape(
        &self,
        module: &Module,
        function: &mut Function,
        dominators: &mut Dominators,
        frame: &mut Frame,
    ) -> Result<()> {
        flow::shape(module, function, dominators, frame, &RULES)
    }

    fn class_of_value(frame: &Frame, value: Value, ty: Type) -> RegClass {
        let is_vector = ty != Type::I1 && frame.uniformity.is_vector(value);
        shape(if is_vector { Bank::Vector } else { Bank::Scalar }, registers::units_in(ty))
    }

    /// Operands move between the banks as they need to, after selection.
    fn are_alike(left: RegClass, right: RegClass) -> bool {
        units_of(left) == units_of(right) || units_of(right) == 0
    }

    fn selection_rules<'a>(rules: &'a TargetRules, frame: &Frame, value: Value) -> &'a RuleSet {
        rules.uniform_selection.as_ref().filter(|_| !frame.uniformity.is_vector(value)).unwrap_or(&rules.selection)
    }

    fn may_absorb(frame: &Frame, root: Value, value: Value) -> bool {
        frame.uniformity.is_vector(root) || !frame.uniformity.is_vector(value)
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

    fn emit(function: &Allocated<Self>) -> Result<CompiledFunction> {
        emit::function(function, false).map(|(code, _)| code)
    }
}
