//! Emits the trees of instructions that `select` and `condition` rules give.

use super::addresses::is_better_apart;
use super::{Selector, UNPLACED};
use crate::Target;
use crate::machine::{Constraint, Opcode, Operand, Reg, RegisterOperand, Role, Traits, VReg};
use lemmac_ir::{Function, GlobalKind, KnownBits, Op, Result, Value};
use lemmac_rules::{Facts, Input, Selection, SelectionFacts, Step};
use smallvec::SmallVec;

/// A longer chain of conditional compares continues from a register.
const MAX_CONDITION_DEPTH: u32 = 6;
/// An offset beyond this is added in a register, since the sum might be out of a relocation's reach.
pub const MAX_SYMBOL_OFFSET: i64 = 1 << 20;

const EFFECTS: Traits = Traits::TERMINATOR
    .with(Traits::CALL)
    .with(Traits::LOADS)
    .with(Traits::STORES)
    .with(Traits::ORDERED)
    .with(Traits::WRITES_FLAGS)
    .with(Traits::READS_FLAGS);

impl<T: Target> Selector<'_, T> {
    /// A register that holds the value, for an instruction that is about to be emitted.
    #[inline]
    pub fn register(&mut self, value: Value) -> Result<VReg> {
        if self.is_made_at_each_use(value) { self.make(value) } else { Ok(self.result(value)) }
    }

    fn make(&mut self, value: Value) -> Result<VReg> {
        let inst = self.function[value];
        let constant = match inst.op {
            Op::Alloca => {
                let object = self.frame_object(value);
                return Ok(self.frame_address(object.0.into(), 0));
            }
            Op::Undef | Op::Poison => self.function.zero(inst.ty),
            _ => value,
        };
        match self.select_by_rule(constant, VReg::NONE)? {
            Some(vreg) => Ok(vreg),
            None => {
                let vreg = self.temporary(T::class_of(inst.ty));
                T::select_constant(self, constant, vreg).map(|()| vreg)
            }
        }
    }

    /// The address `offset` bytes into a frame object, or into an area that the target numbers below zero.
    pub fn frame_address(&mut self, object: i64, offset: i64) -> VReg {
        self.scratch.frame_addresses += 1;
        self.emit(T::FRAME_ADDRESS, VReg::NONE, &[Self::FRAME], [offset, 0, object])
    }

    /// As a `base`, it stands for the frame object in immediate 2.
    pub const FRAME: Operand = Operand::reserved(Role::Use, T::FRAME_BASE);

    /// Emits a row. Its result, which it returns, is `result` or else a new register.
    #[inline]
    pub fn emit(&mut self, opcode: Opcode, mut result: VReg, inputs: &[Operand], immediates: [i64; 3]) -> VReg {
        let row = &T::rows()[opcode.row()];
        let (mut traits, first_operand) = (row.traits, self.machine.operands.len() as u32);
        if row.has_result {
            let kind = &row.registers[0];
            if result.is_none() {
                result = self.temporary(kind.class);
            }
            debug_assert!(T::are_alike(self.machine.classes[result.index()], kind.class), "the result of {}", row.name);
            let width = T::result_width(opcode, &immediates);
            self.scratch.widths[result.index()] = if kind.clears_upper_half { width.min(32) } else { width };
            self.machine.operands.push(Operand::new(if kind.is_early { Role::EarlyDef } else { Role::Def }, result));
        }
        debug_assert_eq!(
            row.registers.len(),
            inputs.len() + usize::from(row.has_result),
            "the operands of {}",
            row.name
        );
        for (kind, &input) in row.registers[row.has_result.into()..].iter().zip(inputs) {
            if kind.is_base && input.vreg.is_none() {
                traits = traits | Traits::USES_FRAME;
            }
            self.machine.operands.push(if kind.is_tied {
                Operand { constraint: Constraint::Tied, ..input }
            } else {
                input
            });
        }
        if row.has_result && !traits.any(EFFECTS) && inputs.iter().all(|input| input.vreg.is_none()) {
            traits = traits | Traits::REMATERIALIZABLE;
        }
        let inst = self.push(opcode, traits, &[], immediates);
        (inst.first_operand, inst.operand_count) = (first_operand, row.registers.len() as u16);
        result
    }

    /// Selects a node or a constant if a rule can, and returns its register: `result`, or else a new one.
    pub(super) fn select_by_rule(&mut self, value: Value, result: VReg) -> Result<Option<VReg>> {
        let mut selection = self.scratch.selections.pop().unwrap_or_default();
        let rules = T::selection_rules(self.analyses.rules, &self.frame, value);
        let is_matched = match self.scratch.additions {
            None => rules.select(self, value, &mut selection).is_some(),
            Some(added) => self.match_with_additions(added, [&added.selection, rules], value, &mut selection)?,
        };
        let vreg = match is_matched {
            false => None,
            true if selection.alias.is_some() => {
                let source = self.register(selection.alias)?;
                if result.is_some() {
                    self.alias(result, source);
                }
                Some(source)
            }
            true => Some(self.emit_steps(&selection, result)?),
        };
        self.scratch.selections.push(selection);
        Ok(vreg)
    }

    fn emit_steps(&mut self, selection: &Selection, result: VReg) -> Result<VReg> {
        let Some((last, earlier)) = selection.steps.split_last() else { return Ok(result) };
        let mut results: SmallVec<[VReg; 4]> = SmallVec::new();
        for step in earlier {
            let vreg = self.emit_step(step, &results, VReg::NONE)?;
            results.push(vreg);
        }
        self.emit_step(last, &results, result)
    }

    fn emit_step(&mut self, step: &Step, earlier: &[VReg], result: VReg) -> Result<VReg> {
        let row = &T::rows()[step.row as usize];
        let (mut immediates, mut inputs) = (step.immediates, [Self::FRAME; 4]);
        for ((kind, input), operand) in row.registers[row.has_result.into()..].iter().zip(&step.inputs).zip(&mut inputs)
        {
            match *input {
                Input::Step(index) => *operand = Operand::new(Role::Use, earlier[index as usize]),
                Input::Value(value) if kind.is_base && self.is_fixed_alloca(value) => {
                    immediates[2] = self.frame_object(value).0.into()
                }
                Input::Value(value) => *operand = self.input(kind, value)?,
            }
        }
        if let Some((condition, negated, position)) = step.condition {
            let code = self.set_flags(condition)?;
            immediates[position as usize] = if negated { T::invert_condition(code) } else { code };
        }
        let inst = self.function[self.root];
        let vreg = self.emit(Opcode::of_row(step.row), result, &inputs[..step.inputs.len()], immediates);
        if inst.op.has_access() && !inst.access().is_plain() && row.traits.any(Traits::LOADS | Traits::STORES) {
            let emitted = self.scratch.group.last_mut().expect("an instruction was just emitted");
            emitted.traits = emitted.traits | Traits::ORDERED;
        }
        Ok(vreg)
    }

    /// The operand that gives a value to an instruction.
    #[inline]
    pub fn input(&mut self, kind: &RegisterOperand, value: Value) -> Result<Operand> {
        let is_zero =
            |function: &Function| matches!(function.op(value), Op::Undef | Op::Poison) || function.is_zero(value);
        if self.function.is_constant(value) && kind.zero != Reg::NONE && is_zero(self.function) {
            return Ok(Operand::reserved(Role::Use, kind.zero));
        }
        let holder = if kind.is_tied { value } else { T::holder(self.function, value) };
        Ok(Operand::new(Role::Use, self.register(holder)?))
    }

    /// Emits what sets the flags, and returns the condition code that then holds if the `i1` is true.
    fn set_flags(&mut self, condition: Value) -> Result<i64> {
        let mut selection = self.scratch.selections.pop().unwrap_or_default();
        let rules = self.analyses.rules;
        let is_matched = match self.scratch.additions {
            None => rules.conditions.select(self, condition, &mut selection).is_some(),
            Some(added) => {
                self.match_with_additions(added, [&added.conditions, &rules.conditions], condition, &mut selection)?
            }
        };
        if !is_matched {
            return Err(self.refuse("this condition"));
        }
        self.condition_depth += 1;
        self.emit_steps(&selection, VReg::NONE)?;
        self.condition_depth -= 1;
        let code = selection.condition_code;
        self.scratch.selections.push(selection);
        Ok(code)
    }
}

impl<T: Target> Facts for Selector<'_, T> {
    #[inline]
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn known_bits(&mut self, value: Value) -> KnownBits {
        self.facts.known_bits(self.function, value)
    }

    fn sign_bits(&mut self, value: Value) -> u32 {
        self.facts.sign_bits(self.function, value)
    }

    fn is_never_poison(&mut self, value: Value) -> bool {
        self.facts.is_never_poison(self.function, value)
    }

    fn binds_locally(&self, value: Value) -> bool {
        let (id, offset) = self.function.global_of(value);
        self.analyses.module[id].binds_locally() && (0..MAX_SYMBOL_OFFSET).contains(&offset)
    }

    fn alignment(&self, value: Value) -> u64 {
        let (module, (id, offset)) = (self.analyses.module, self.function.global_of(value));
        let global = &module[id];
        let is_sized =
            matches!(global.kind, GlobalKind::Variable { .. }) && module.types.is_complete(global.value_type);
        let align = global.align.unwrap_or_else(|| if is_sized { module.types.align_of(global.value_type) } else { 1 });
        1 << (align | offset as u64).trailing_zeros()
    }

    fn is_in_loop(&self, value: Value) -> bool {
        let block = self.function[value].block();
        block.is_some() && self.analyses.loops.depth(block) > 0
    }

    /// Work never moves into a deeper loop, but for an offset, which costs its user nothing.
    #[inline]
    fn can_absorb(&self, value: Value) -> bool {
        let (inst, loops) = (&self.function[value], self.analyses.loops);
        let is_offset = || inst.op == Op::Add && self.function.op(self.function.operand(value, 1)) == Op::Int;
        // A test of a sum's carry has asked for its operand, and can merge only with the plain sum.
        let is_tested = || {
            matches!(inst.op, Op::Mul | Op::Shl | Op::LShr | Op::AShr | Op::ZExt | Op::SExt)
                && inst.uses() == 1
                && self.root.is_some()
                && matches!(self.function.op(self.root), Op::Add | Op::Sub)
                && self.scratch.places.get(value.index()).is_some_and(|&place| place != UNPLACED)
        };
        T::may_absorb(&self.frame, self.root, value)
            && !is_tested()
            && !(inst.op == Op::Add
                && T::HAS_SCALED_INDICES
                && self.root.is_some()
                && is_better_apart(self.function, &self.scratch.is_shared_sum, self.root, value))
            && self.condition_depth < MAX_CONDITION_DEPTH
            && (inst.block() == self.block || loops.depth(inst.block()) >= loops.depth(self.block) || is_offset())
    }
}

impl<T: Target> SelectionFacts for Selector<'_, T> {
    #[inline]
    fn fits(&self, row: u16, immediates: &[i64; 3]) -> bool {
        T::rows()[row as usize].fits(immediates)
    }
}
