//! Copies within a function, and of a whole one. Passes leave removed values behind, so a body that is kept for long
//! is copied into arrays that hold only what is live, in the order in which it is walked.

use super::{Attachments, BlockData, Function, Link};
use crate::{Block, Inst, Op, Value};
use smallvec::SmallVec;

impl Function {
    /// Creates a copy of one of this function's instructions with its call site and attachments, in no block.
    pub fn duplicate_instruction(&mut self, value: Value, operands: &[Value]) -> Value {
        self.note_twin(value);
        let mut inst = self[value];
        if inst.op.is_call() {
            inst = inst.with_extra(self.call_inst(inst.op, inst.ty, *self.call_site(value)).extra());
        }
        let copy = self.create(inst, operands);
        if self.attachments(value).next().is_some() {
            let attachments: SmallVec<[_; 4]> = self.attachments(value).collect();
            attachments.into_iter().rev().for_each(|(kind, node)| self.attach(copy, kind, node));
        }
        copy
    }

    /// Renumbers values and blocks in layout order, and drops debug records and all that is removed or unused.
    /// Blocks keep their ids if an `indirectbr` needs them. `numbers` is a buffer.
    pub fn compact(&mut self, numbers: &mut Vec<Value>) {
        let mut copy = Function {
            id: self.id,
            jump_tables: std::mem::take(&mut self.jump_tables),
            call_sites: std::mem::take(&mut self.call_sites),
            debug_locations: std::mem::take(&mut self.debug_locations),
            ..Self::default()
        };
        let block_numbers = self.number_blocks(&mut copy);
        numbers.clear();
        numbers.resize(self.value_count(), Value::NONE);
        let is_kept = |inst: &&Inst| inst.block.is_some() || (inst.uses > 0 && inst.op > Op::Forward);
        let count = self.arguments.len() + self.insts.iter().filter(is_kept).count();
        copy.reserve(count, 0);
        copy.attachments.heads.reserve(if self.attachments.entries.is_empty() { 0 } else { count });
        for &argument in &self.arguments {
            numbers[argument.index()] = copy.push(self[argument]);
            copy.arguments.push(numbers[argument.index()]);
        }
        for block in std::mem::take(&mut self.layout) {
            if self.is_block_live(block) {
                copy.take_block(self, block, &block_numbers, numbers);
            }
        }
        copy.simple_constants.reserve(count - copy.insts.len());
        for value in (self.arguments.len()..copy.insts.len()).map(Value::new) {
            copy.renumber_operands(self, value, numbers);
        }
        copy.variables = self.renumbered_variables(numbers);
        let names = std::mem::take(&mut self.names);
        let values = names.values.into_iter().map(|(value, name)| (numbers[value.index()], name));
        copy.names.values = values.filter(|entry| entry.0.is_some()).collect();
        let blocks = names.blocks.into_iter().map(|(block, name)| (block_numbers[block.index()], name));
        copy.names.blocks = blocks.filter(|entry| entry.0.is_some()).collect();
        *self = copy;
    }

    /// Gives `copy` its layout and room for its blocks. Returns each block's new id.
    fn number_blocks(&self, copy: &mut Function) -> Vec<Block> {
        let keeps_ids = self.blocks().any(|block| self.op(self.last(block)) == Op::IndirectBr);
        let mut numbers = vec![Block::NONE; self.block_count()];
        copy.layout.reserve(self.layout.len());
        for (position, block) in self.blocks().enumerate() {
            numbers[block.index()] = if keeps_ids { block } else { Block::new(position) };
            copy.layout.push(numbers[block.index()]);
        }
        let count = if keeps_ids { self.block_count() } else { copy.layout.len() };
        copy.blocks.resize(count, BlockData { removed: true, ..BlockData::default() });
        numbers
    }

    /// Appends a block's instructions, which still name the source's operands.
    fn take_block(&mut self, source: &mut Function, block: Block, block_numbers: &[Block], numbers: &mut [Value]) {
        let (first, new_block) = (Value::new(self.insts.len()), block_numbers[block.index()]);
        for value in source.instructions(block) {
            let at = self.insts.len() as u32;
            numbers[value.index()] = Value(at);
            self.insts.push(Inst { block: new_block, ..source[value] });
            self.links.push(Link { previous: Value(at.wrapping_sub(1)), next: Value(at + 1) });
            let Attachments { heads, entries } = &mut self.attachments;
            let start = entries.len();
            for (kind, node) in source.attachments(value) {
                entries.push((kind, node, entries.len() as u32 + 2));
            }
            if let Some(last) = entries[start..].last_mut() {
                last.2 = 0;
                heads.resize(at as usize, 0);
                heads.push(start as u32 + 1);
            }
        }
        let last = Value::new(self.insts.len() - 1);
        self.links[first.index()].previous = Value::NONE;
        self.links[last.index()].next = Value::NONE;
        let data = &mut self.blocks[new_block.index()];
        *data = BlockData { first, last, ..std::mem::take(&mut source.blocks[block.index()]) };
        data.predecessors.iter_mut().for_each(|edge| edge.block = block_numbers[edge.block.index()]);
        data.successors.iter_mut().for_each(|edge| edge.block = block_numbers[edge.block.index()]);
    }

    #[inline]
    fn renumber_operands(&mut self, source: &Function, value: Value, numbers: &mut [Value]) {
        let inst = self[value];
        if let Some(arity) = inst.op.arity() {
            for index in 0..arity {
                self[value].slots[index] = self.renumber(source, inst.slots[index], numbers);
            }
            return;
        }
        let (start, length) = (self.pool.len(), inst.slots[1].index());
        self.pool.extend_from_slice(&source.pool[inst.slots[0].index()..][..length]);
        for at in start..start + length {
            self.pool[at] = self.renumber(source, self.pool[at], numbers);
        }
        self[value].slots[0] = Value::new(start);
        if inst.op == Op::Phi {
            self[value].slots[2] = inst.slots[1];
        }
    }

    #[inline]
    fn renumber(&mut self, source: &Function, operand: Value, numbers: &mut [Value]) -> Value {
        // Instructions keep their counts. A constant's may include aggregates that are dropped, so it starts anew.
        let current = source.resolve(operand);
        if numbers[current.index()].is_none() {
            let constant = self.import_constant(source, current);
            numbers[current.index()] = constant;
        }
        let number = numbers[current.index()];
        if source.is_constant(current) {
            self[number].uses += 1;
        }
        number
    }
}
