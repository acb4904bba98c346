//! What is known about each virtual register, and the first scan of the code, which also propagates copies.

use super::registers::Registers;
use super::{indices, refill};
use crate::machine::{Constraint, MBlock, MInst, MachineFunction, Opcode, Operand, Reg, RegClass, Role, Traits, VReg};
use lemmac_ir::{Error, Result};

/// As a next use: only in other blocks.
pub const LATER: u32 = u32::MAX - 1;
/// As a next use: none, or none that expects it in a register.
pub const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Defined and used by the instructions of one block.
    Local,
    /// Liveness knows where it lives.
    Global,
    /// Between blocks it is only in its slot.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub block: MBlock,
    /// Its definition's index among the instructions, or `u32::MAX` for a phi.
    pub inst: u32,
    /// The value that it is a plain copy of, and that replaces it.
    original: VReg,
    /// The index of the next instruction in the current block that reads it.
    pub next_use: u32,
    /// How often its evictions would store it, were it not stored at its definition.
    pub store_cost: f32,
    /// Where the walk has it now.
    pub reg: Reg,
    /// The register that its next fixed use in the current block wants.
    pub hint: Reg,
    pub class: RegClass,
    pub extent: Extent,
    pub rematerializable: bool,
    /// In a register and not in its slot.
    pub dirty: bool,
    pub stored_at_definition: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// No clobbers, and no operand is fixed, tied or early.
    Plain,
    Constrained,
    /// No clobbers and no values, as for most instructions while a GPU's scalars are assigned.
    Idle,
    /// A copy that was propagated, or a definition that is repeated on demand.
    Dropped,
}

#[derive(Default)]
pub struct Values {
    pub all: Vec<Value>,
    /// By instruction.
    pub shapes: Vec<Shape>,
}

impl std::ops::Index<VReg> for Values {
    type Output = Value;
    #[inline]
    fn index(&self, value: VReg) -> &Value {
        &self.all[value.index()]
    }
}

impl std::ops::IndexMut<VReg> for Values {
    #[inline]
    fn index_mut(&mut self, value: VReg) -> &mut Value {
        &mut self.all[value.index()]
    }
}

impl Values {
    pub fn scan(&mut self, function: &mut MachineFunction, registers: &mut Registers) -> Result<()> {
        self.all.clear();
        self.all.extend(function.classes.iter().map(|&class| Value {
            block: MBlock::NONE,
            inst: u32::MAX,
            original: VReg::NONE,
            next_use: NEVER,
            store_cost: 0.0,
            reg: Reg::NONE,
            hint: Reg::NONE,
            class,
            extent: Extent::Local,
            rematerializable: false,
            dirty: false,
            stored_at_definition: false,
        }));
        refill(&mut self.shapes, function.insts.len(), Shape::Plain);
        for block in function.block_ids() {
            for phi in function.phis_of(block) {
                (self[phi.result].block, self[phi.result].extent) = (block, Extent::Unknown);
            }
            for index in indices(&function[block].insts) {
                let inst = &function.insts[index];
                let operands = &mut function.operands[inst.operand_range()];
                self.shapes[index] = self.scan_instruction(block, index as u32, inst, operands, registers)?;
            }
        }
        for block in &function.blocks {
            for phi in &function.phis[indices(&block.phis)] {
                let inputs = &mut function.phi_inputs[phi.first_input as usize..][..block.predecessors.len()];
                for input in inputs.iter_mut().filter(|input| input.is_some()) {
                    self.note_use(input, MBlock::NONE)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn note_use(&mut self, used: &mut VReg, block: MBlock) -> Result<()> {
        if self[*used].original.is_some() {
            *used = self[*used].original;
        }
        let value = &mut self[*used];
        if value.block.is_none() {
            return Err(Error::new(format!("internal error: {used:?} is used before it is defined")));
        }
        if value.block != block {
            value.extent = Extent::Unknown;
        }
        Ok(())
    }

    #[inline]
    fn scan_instruction(
        &mut self,
        block: MBlock,
        index: u32,
        inst: &MInst,
        operands: &mut [Operand],
        registers: &mut Registers,
    ) -> Result<Shape> {
        let (mut shape, mut has_values) = (Shape::Plain, false);
        if inst.clobbers != 0 {
            registers.note_call(inst.clobbers);
            shape = Shape::Constrained;
        }
        for operand in operands.iter_mut().filter(|operand| operand.vreg.is_some()) {
            has_values = true;
            if operand.role == Role::Use {
                self.note_use(&mut operand.vreg, block)?;
            } else {
                (self[operand.vreg].block, self[operand.vreg].inst) = (block, index);
            }
            if operand.constraint != Constraint::Any || operand.role == Role::EarlyDef {
                shape = Shape::Constrained;
            }
            if operand.constraint == Constraint::Fixed {
                let register = &mut registers[operand.reg];
                register.demanded = true;
                if register.scratch || !register.allocatable && operand.role != Role::Use {
                    return Err(Error::new(format!("internal error: a value is fixed to reserved {:?}", operand.reg)));
                }
            }
        }
        match *operands {
            _ if shape != Shape::Plain => {}
            _ if !has_values => shape = Shape::Idle,
            [result, ..] if inst.traits.any(Traits::REMATERIALIZABLE) && result.vreg.is_some() => {
                self[result.vreg].rematerializable = true;
                shape = Shape::Dropped;
            }
            [result, source]
                if inst.opcode == Opcode::COPY
                    && result.vreg.is_some()
                    && source.vreg.is_some()
                    && self[result.vreg].class == self[source.vreg].class =>
            {
                self[result.vreg].original = source.vreg;
                shape = Shape::Dropped;
            }
            _ => {}
        }
        Ok(shape)
    }
}
