//! Copies within a function, and of a whole one. Passes leave removed values behind, so a body that is kept for long
//! is copied into arrays that hold only what is live, in the order in which it is walked.

use super::{BlockData, Function, Link};
use crate::{Block, Inst, Op, Type, Value};
use smallvec::SmallVec;

impl Function {
    /// Creates a copy of one of this function's instructions with its call site and attachments, in no block.
    pub fn duplicate_instruction(&mut self, value: Value, operands: &[Value]) -> Value {
        let mut inst = self[value];
        if inst.op.is_call() {
            inst = inst.with_extra(self.call_inst(inst.op, inst.ty, *self.call_site(value)).extra());
        }
        let copy = self.create(inst, operands);
        let attachments: SmallVec<[_; 4]> = self.attachments(value).collect();
        attachments.into_iter().rev().for_each(|(kind, node)| self.attach(copy, kind, node));
        copy
    }

    /// Renumbers values and blocks in layout order, and drops debug records and all that is removed or unused.
    /// Blocks keep their ids if an `indirectbr` needs them. `numbers` is a buffer.
    pub fn compact(&mut self, numbers: &mut Vec<Value>) {
        let mut copy = Function { id: self.id, jump_tables: std::mem::take(&mut self.jump_tables), ..Self::default() };
        let block_numbers = self.number_blocks(&mut copy);
        numbers.clear();
        numbers.resize(self.value_count(), Value::NONE);
        let mut count = 0;
        for value in self.arguments.iter().copied().chain(self.blocks().flat_map(|block| self.instructions(block))) {
            numbers[value.index()] = Value::new(count);
            count += 1;
        }
        let constants = self.simple_constants.len().min(count / 2);
        copy.reserve(count + constants, 0);
        copy.simple_constants.reserve(constants);
        for &argument in &self.arguments {
            copy.add_argument(self.ty(argument));
        }
        // Every record exists before any is filled, so that a use can be counted ahead of its definition.
        copy.insts.resize(count, Inst::new(Op::Placeholder, Type::VOID));
        copy.links.resize(count, Link::default());
        for block in self.blocks() {
            let (old, new_block) = (&self.blocks[block.index()], block_numbers[block.index()]);
            let (first, last) = (numbers[old.first.index()], numbers[old.last.index()]);
            let mut data = BlockData { first, last, ..old.clone() };
            for edge in data.predecessors.iter_mut().chain(&mut data.successors) {
                edge.block = block_numbers[edge.block.index()];
            }
            copy.blocks[new_block.index()] = data;
            for (value, at) in self.instructions(block).zip(first.0..) {
                copy.fill_from(self, value, new_block, numbers);
                copy.links[at as usize] = Link {
                    previous: if at == first.0 { Value::NONE } else { Value(at - 1) },
                    next: if at == last.0 { Value::NONE } else { Value(at + 1) },
                };
            }
        }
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

    #[inline]
    fn fill_from(&mut self, source: &Function, value: Value, block: Block, numbers: &mut [Value]) {
        let (mut inst, at) = (source[value], numbers[value.index()]);
        let arity = inst.op.arity();
        let mut pooled: SmallVec<[Value; 16]> = SmallVec::new();
        for (index, operand) in source.operands(value).enumerate() {
            let number = &mut numbers[operand.index()];
            if number.is_none() {
                *number = self.import_constant(source, operand);
            }
            self[*number].uses += 1;
            match arity {
                Some(_) => inst.slots[index] = *number,
                None => pooled.push(*number),
            }
        }
        if arity.is_none() {
            inst.slots[0] = Value::new(self.pool.len());
            self.pool.extend_from_slice(&pooled);
            match inst.op {
                Op::Phi => inst.slots[2] = inst.slots[1],
                Op::Call | Op::Invoke => {
                    inst = inst.with_extra(self.call_inst(inst.op, inst.ty, *source.call_site(value)).extra());
                }
                _ => {}
            }
        }
        if let Some(&location) = source.debug_location(inst.loc) {
            inst.loc = self.add_debug_location(location);
        }
        self[at] = Inst { uses: self[at].uses, block, ..inst };
        let attachments: SmallVec<[_; 4]> = source.attachments(value).collect();
        attachments.into_iter().rev().for_each(|(kind, node)| self.attach(at, kind, node));
    }
}
