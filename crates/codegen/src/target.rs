//! What code generation needs from a target.

use crate::machine::{MBlock, MInst, MachineFunction, Opcode, Reg, RegClass, RegisterInfo, Row, VReg};
use crate::output::CompiledFunction;
use crate::{Legality, Selector};
use lemmac_ir::{Dominators, Function, Level, Module, Result, Type, Value};
use lemmac_rules::RuleSet;

#[derive(Clone, Debug)]
pub struct TargetRules {
    /// Its `keep` rules.
    pub vetoes: RuleSet,
    pub lowering: RuleSet,
    /// The same, with the combines that run beside them when optimizing.
    pub lowering_and_combines: RuleSet,
    pub selection: RuleSet,
    /// Used instead for the values that a GPU computes once for a whole wave.
    pub uniform_selection: Option<RuleSet>,
    pub conditions: RuleSet,
}

/// A function that is ready to be encoded.
pub struct Allocated<'a, T: Target> {
    pub module: &'a Module,
    /// Holds the constants that symbol operands name.
    pub function: &'a Function,
    pub machine: &'a MachineFunction,
    pub frame: &'a T::Frame,
    pub order: &'a [MBlock],
    pub wants_listing: bool,
    /// It has debug information.
    pub wants_placement: bool,
}

pub trait Target: Legality + Sync + Sized {
    /// What selection tells the target's emitter about the function's frame.
    type Frame: Default;

    const REGISTERS: &'static RegisterInfo;
    /// Stands in a `base` operand for a frame object, until the frame is laid out.
    const FRAME_BASE: Reg;
    /// Adds an immediate to a `base`.
    const FRAME_ADDRESS: Opcode;
    /// The stack pointer's alignment. Frame objects have no more.
    const STACK_ALIGN: u64;
    /// Whether an access can add an index that is scaled by its own size.
    const HAS_SCALED_INDICES: bool = false;

    fn rows() -> &'static [Row];

    fn rules(&self) -> &TargetRules;

    /// For a legal type.
    fn class_of(ty: Type) -> RegClass;

    /// A value whose register an instruction may read in place of this one's, whatever its class.
    #[inline]
    fn holder(_: &Function, value: Value) -> Value {
        value
    }

    fn invert_condition(code: i64) -> i64;

    /// How many low bits of a row's result can be set.
    #[inline]
    fn result_width(_: Opcode, _immediates: &[i64; 3]) -> u8 {
        64
    }

    /// For an instruction that only clears upper bits, how many it keeps. It is dropped where the others are clear.
    #[inline]
    fn kept_width(_: &MInst) -> Option<u8> {
        None
    }

    /// Runs before anything else, while pointers still have their types.
    fn adapt(&self, _: &Module, _: &mut Function, _: &mut Self::Frame, _: Level) -> Result<()> {
        Ok(())
    }

    /// Runs just before selection. It may change the control flow, and then computes the dominators again.
    fn shape(&self, _: &Module, _: &mut Function, _: &mut Dominators, _: &mut Self::Frame) -> Result<()> {
        Ok(())
    }

    /// For an instruction or an argument.
    #[inline]
    fn class_of_value(_: &Self::Frame, _: Value, ty: Type) -> RegClass {
        Self::class_of(ty)
    }

    /// Whether a register of one class can stand for one of the other during selection.
    fn are_alike(left: RegClass, right: RegClass) -> bool {
        left == right
    }

    #[inline]
    fn selection_rules<'a>(rules: &'a TargetRules, _: &Self::Frame, _: Value) -> &'a RuleSet {
        &rules.selection
    }

    /// Whether the instructions for `root` may also compute `value`.
    #[inline]
    fn may_absorb(_: &Self::Frame, _root: Value, _value: Value) -> bool {
        true
    }

    /// Emits the start of the function, after all the rest: `ENTRY`, and whatever brings in the arguments.
    fn select_entry(selector: &mut Selector<Self>) -> Result<()>;

    /// Emits what no rule selects, such as calls, returns and atomics, or refuses it.
    fn select_special(selector: &mut Selector<Self>, value: Value) -> Result<()>;

    /// Emits a constant that no rule selects, such as a vector of different lanes, or refuses it.
    fn select_constant(selector: &mut Selector<Self>, constant: Value, result: VReg) -> Result<()>;

    /// Merges instructions with their neighbours, in SSA form.
    fn merge_accesses(_: &mut MachineFunction) {}

    /// Lays out the frame and encodes the function.
    fn emit(function: &Allocated<Self>) -> Result<CompiledFunction>;
}
