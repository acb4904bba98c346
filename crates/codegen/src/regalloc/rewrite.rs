//! Writes the result: the instructions with the moves between them, and the blocks that split edges.

use super::edges::Split;
use super::moves::{Move, Place};
use super::order::cost;
use super::values::Shape;
use super::{Allocator, indices, refill};
use crate::machine::{
    FrameObject, MBlock, MBlockData, MInst, MachineFunction, Opcode, Operand, Reg, Role, Traits, VReg,
};
use lemmac_ir::Loc;
use smallvec::smallvec;
use std::ops::Range;

#[derive(Default)]
pub struct Rewrite {
    insts: Vec<MInst>,
    /// By instruction, whether a store of one of its results follows it.
    is_stored_after: Vec<bool>,
}

impl Allocator {
    pub(super) fn rewrite(&mut self, function: &mut MachineFunction) {
        self.rewrite.insts.clear();
        self.rewrite.insts.reserve(function.insts.len() + self.moves.list.len());
        refill(&mut self.rewrite.is_stored_after, function.insts.len(), false);
        for value in &mut self.values.all {
            value.stored_at_definition |=
                value.store_cost > 0.0 && value.store_cost >= cost(function[value.block].frequency);
            if value.stored_at_definition && value.inst != u32::MAX {
                self.rewrite.is_stored_after[value.inst as usize] = true;
            }
        }
        for block in function.block_ids() {
            self.rewrite_block(function, block);
        }
        for split in 0..self.edges.splits.len() {
            self.split_edge(function, split);
        }
        std::mem::swap(&mut function.insts, &mut self.rewrite.insts);
        if self.edges.splits.last().is_some_and(|split| split.source.is_none()) {
            self.enter_landings(function);
        }
        function.phis.clear();
        function.phi_inputs.clear();
        function.frame_objects.extend(self.slots.all.iter().map(|slot| FrameObject {
            size: slot.size.into(),
            align: slot.size.into(),
            is_spill_slot: true,
        }));
        function.used_callee_saved.clear();
        let registers = (0..).map(Reg).zip(&self.registers.all);
        function
            .used_callee_saved
            .extend(registers.filter(|(_, reg)| reg.callee_saved && reg.written).map(|(reg, _)| reg));
    }

    fn enter_landings(&self, function: &mut MachineFunction) {
        for block in function.block_ids() {
            if function.terminator(block).traits.any(Traits::INDIRECT) {
                for target in &mut function[block].successors {
                    let landing = self.edges.blocks.get(target.index()).map(|edges| edges.landing);
                    *target = landing.filter(|landing| landing.is_some()).unwrap_or(*target);
                }
            }
        }
    }

    fn rewrite_block(&mut self, function: &mut MachineFunction, block: MBlock) {
        let (start, insts) = (self.rewrite.insts.len() as u32, indices(&function[block].insts));
        let (edges, state) = (self.edges.blocks[block.index()].clone(), self.walk.blocks[block.index()].clone());
        let loc = function.insts[insts.start].loc;
        if !function[block].phis.is_empty() {
            for index in indices(&state.entry) {
                let held = self.walk.states[index];
                if held.dirty && self.values[held.value].block == block {
                    self.write_definition_store(function, held.value, held.reg, loc);
                }
            }
        }
        let mut moves = indices(&state.moves);
        for index in insts.clone() {
            if self.values.shapes[index] == Shape::Dropped {
                continue;
            }
            let inst = function.insts[index];
            while !moves.is_empty() && self.moves.list[moves.start].0 as usize == index {
                self.write_move(function, self.moves.list[moves.start].1, inst.loc);
                moves.start += 1;
            }
            if index + 1 == insts.end {
                self.write_moves(function, &edges.tail, inst.loc);
            }
            self.rewrite.insts.push(inst);
            if self.rewrite.is_stored_after[index] {
                for operand in inst.operand_range() {
                    let Operand { vreg, reg, role, .. } = function.operands[operand];
                    if role != Role::Use && vreg.is_some() {
                        self.write_definition_store(function, vreg, reg, inst.loc);
                    }
                }
            }
        }
        function[block].insts = start..self.rewrite.insts.len() as u32;
        function[block].phis = 0..0;
    }

    fn write_definition_store(&mut self, function: &mut MachineFunction, value: VReg, reg: Reg, loc: Loc) {
        if self.values[value].stored_at_definition {
            let slot = self.slot_of(value);
            self.write_move(function, Move::new(value, Place::Reg(reg), Place::Slot(slot)), loc);
        }
    }

    #[inline]
    fn write_moves(&mut self, function: &mut MachineFunction, moves: &Range<u32>, loc: Loc) {
        for index in indices(moves) {
            self.write_move(function, self.moves.list[index].1, loc);
        }
    }

    fn write_move(&mut self, function: &mut MachineFunction, step: Move, loc: Loc) {
        let value = &self.values[step.value];
        if step.is_eviction && value.stored_at_definition {
            return;
        }
        let operand = |role, reg| Operand { reg, ..Operand::new(role, step.value) };
        let class = i64::from(value.class.0);
        let inst = match (step.from, step.to) {
            (Place::Reg(from), Place::Reg(to)) => {
                let operands = [operand(Role::Def, to), operand(Role::Use, from)];
                function.new_inst(Opcode::COPY, Traits::NONE, &operands, [0, class, 0], loc)
            }
            (Place::Reg(from), Place::Slot(slot)) => {
                let traits = Traits::STORES | Traits::USES_FRAME;
                function.new_inst(Opcode::SPILL, traits, &[operand(Role::Use, from)], [slot.0.into(), class, 0], loc)
            }
            (Place::Slot(slot), Place::Reg(to)) => {
                let traits = Traits::LOADS | Traits::USES_FRAME;
                function.new_inst(Opcode::RELOAD, traits, &[operand(Role::Def, to)], [slot.0.into(), class, 0], loc)
            }
            (Place::Definition, Place::Reg(to)) => {
                let (definition, first_operand) = (function.insts[value.inst as usize], function.operands.len());
                function.operands.extend_from_within(definition.operand_range());
                function.operands[first_operand].reg = to;
                MInst { first_operand: first_operand as u32, ..definition }
            }
            _ => unreachable!("a move from memory to memory goes through the scratch register"),
        };
        self.rewrite.insts.push(inst);
    }

    fn split_edge(&mut self, function: &mut MachineFunction, split: usize) {
        let Split { source, position, target, ref moves } = self.edges.splits[split];
        let (start, moves) = (self.rewrite.insts.len() as u32, moves.clone());
        let loc = self.rewrite.insts[function[target].insts.start as usize].loc;
        self.write_moves(function, &moves, loc);
        if self.rewrite.insts.len() as u32 == start {
            return;
        }
        self.rewrite.insts.push(function.new_inst(Opcode::JUMP, Traits::TERMINATOR, &[], [0; 3], loc));
        let block = MBlock::new(function.blocks.len());
        let mut data = MBlockData {
            insts: start..self.rewrite.insts.len() as u32,
            successors: smallvec![target],
            ..MBlockData::default()
        };
        let is_indirect = |function: &MachineFunction, source: MBlock| {
            self.rewrite.insts[function[source].insts.end as usize - 1].traits.any(Traits::INDIRECT)
        };
        if source.is_some() {
            let input = self.order.input_index[self.order.edges.first_edge(source) + position];
            function[source].successors[position] = block;
            function[target].predecessors[input as usize] = block;
            data.predecessors.push(source);
            data.frequency = self.order.edges.leaving(source)[position];
        } else {
            // Landings come last, so no position in the list is needed any more.
            let sources = std::mem::take(&mut function[target].predecessors).into_iter();
            (data.predecessors, function[target].predecessors) = sources.partition(|&from| is_indirect(function, from));
            function[target].predecessors.push(block);
            self.edges.blocks[target.index()].landing = block;
            data.frequency = function[target].frequency;
        }
        let source = data.predecessors[0];
        if is_indirect(function, source) {
            data.label = std::mem::take(&mut function[target].label);
        }
        let outer = if function[source].loop_depth < function[target].loop_depth { source } else { target };
        (data.loop_header, data.loop_depth) = (function[outer].loop_header, function[outer].loop_depth);
        function.blocks.push(data);
    }
}
