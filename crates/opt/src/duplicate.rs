//! Gives some of a block's predecessors a copy of it, which is the step behind jump threading and loop rotation.
//!
//! A value that is used outside its block has two definitions afterwards. So a pass first chooses all its blocks, and
//! [`Duplicator::demote`] sends such values through stack slots in one scan; the copies then need no repair, and one
//! run of the promoter restores SSA form.

use crate::graph::Graph;
use crate::queries::{add_stack_slot, all_values, is_duplicable, size_of};
use crate::sroa::Promoter;
use lemmac_ir::{Block, Edge, Function, Inst, MdKind, Module, Op, Type, Value, fold};
use smallvec::SmallVec;

/// Free instructions are copied too, so their number is bounded as well.
const MAX_INSTRUCTIONS: usize = 64;

#[derive(Default)]
pub struct Duplicator {
    /// By block.
    is_chosen: Vec<bool>,
    /// By value: its stack slot while demoting, and its copy while copying.
    counterparts: Vec<Value>,
    made_slots: bool,
    promoter: Promoter,
}

/// The size of a copy of the block without its terminator, if there can be one.
pub fn cost_of_copy(module: &Module, function: &Function, block: Block) -> Option<u32> {
    cost_of_long_copy(module, function, block, MAX_INSTRUCTIONS)
}

pub fn cost_of_long_copy(module: &Module, function: &Function, block: Block, limit: usize) -> Option<u32> {
    let mut cost = 0;
    for (position, value) in function.instructions(block).skip_while(|&value| function.op(value) == Op::Phi).enumerate()
    {
        if position == limit || !is_duplicable(module, function, value) {
            return None;
        }
        if value != function.last(block) {
            cost += size_of(function, value);
        }
    }
    Some(cost)
}

/// Alias scopes speak of one execution of the code that declares them, so a copy must lose them.
pub fn drop_scopes(function: &mut Function, copy: Value) {
    function.retain_attachments(copy, |_, kind, _| kind != MdKind::ALIAS_SCOPE && kind != MdKind::NOALIAS);
}

impl Duplicator {
    /// Leaves the values of these blocks used only at home and along their own edges.
    pub fn demote(&mut self, module: &Module, function: &mut Function, blocks: impl Iterator<Item = Block>) {
        self.is_chosen.clear();
        self.is_chosen.resize(function.block_count(), false);
        blocks.for_each(|block| self.is_chosen[block.index()] = true);
        self.counterparts.clear();
        self.counterparts.resize(function.value_count(), Value::NONE);
        for user in all_values(function) {
            let block = function[user].block();
            if block.is_none() {
                continue;
            }
            for index in 0..function.operand_count(user) {
                let value = function.operand(user, index);
                let home = function[value].block();
                if self.is_chosen.get(home.index()) != Some(&true) {
                    continue;
                }
                let anchor = match function.op(user) {
                    Op::Phi => function.last(function.predecessors(block)[index].block),
                    _ => user,
                };
                if function[anchor].block() == home {
                    continue;
                }
                let (ty, slot) = (function.ty(value), &mut self.counterparts[value.index()]);
                if slot.is_none() {
                    *slot = add_stack_slot(module, function, ty, 1);
                    function.before(function.last(home)).store(value, *slot, 1);
                    self.made_slots = true;
                }
                let load = function.before(anchor).load(ty, *slot, 1);
                function.set_operand(user, index, load);
            }
        }
    }

    /// Restores SSA form once all copies are made.
    pub fn finish(&mut self, function: &mut Function, graph: &mut Graph) {
        graph.invalidate();
        graph.dominators(function);
        if std::mem::take(&mut self.made_slots) {
            self.promoter.run(function, graph);
        }
    }

    /// Copies a demoted block for some of its incoming edges, given by their sources, and folds constants on the way.
    /// The copy branches only to successor `taken`, if there is one.
    pub fn copy(
        &mut self,
        module: &Module,
        function: &mut Function,
        block: Block,
        sources: &[Edge],
        taken: Option<usize>,
    ) -> Block {
        self.counterparts.resize(function.value_count(), Value::NONE);
        let copy = function.add_block();
        let (mut value, terminator) = (function.first(block), function.last(block));
        let mut operands: SmallVec<[Value; 8]> = SmallVec::new();
        while value.is_some() {
            operands.clear();
            let inst = function[value];
            self.counterparts[value.index()] = if inst.op == Op::Phi {
                let position = |source: &Edge| function.successors(source.block)[source.index as usize].index as usize;
                operands.extend(sources.iter().map(|source| function.operand(value, position(source))));
                // A value of a block that is yet to be copied must stay on its own edge.
                let may_be_copied = self.is_chosen.get(function[operands[0]].block().index()) == Some(&true);
                if !may_be_copied && operands.iter().all(|&operand| operand == operands[0]) {
                    operands[0]
                } else {
                    function.append(copy, inst, &operands)
                }
            } else if value == terminator && taken.is_some() {
                function.append(copy, Inst::new(Op::Br, Type::VOID).with_loc(inst.loc), &[])
            } else {
                operands.extend(function.operands(value).map(|operand| self.translate(function, block, operand)));
                fold(function, &module.types, inst, &operands).unwrap_or_else(|| {
                    let twin = function.duplicate_instruction(value, &operands);
                    function.place_at_end(twin, copy);
                    drop_scopes(function, twin);
                    twin
                })
            };
            value = function.next(value);
        }
        for index in taken.map_or(0..function.successors(block).len(), |index| index..index + 1) {
            let edge = function.successors(block)[index];
            function.add_edge(copy, edge.block);
            let mut phi = function.first(edge.block);
            while function.op(phi) == Op::Phi {
                let operand = self.translate(function, block, function.operand(phi, edge.index as usize));
                function.push_phi_operand(phi, operand);
                phi = function.next(phi);
            }
        }
        for source in sources {
            function.redirect_edge(source.block, source.index as usize, copy, &[]);
        }
        let mut twin = function.last(copy);
        while twin.is_some() {
            function.remove_if_unused(twin);
            twin = function.previous(twin);
        }
        copy
    }

    fn translate(&self, function: &Function, block: Block, value: Value) -> Value {
        if function[value].block() == block { self.counterparts[value.index()] } else { value }
    }
}
