//! Decodes one function's block.
//!
//! Each record becomes an instruction as it is read. Phis wait for the end, when all values and edges exist; any
//! other use of a later value gets a placeholder. The frequent instructions are checked here, from what decoding has
//! at hand, and the others by the verifier at the end.

mod calls;
mod debug;
mod instructions;
mod memory;

use super::instruction_codes::DECLARE_BLOCKS;
use super::metadata::Scope;
use super::stream::{Entry, Extent, Fields, Record, Stream, invalid, lookup, unknown};
use super::values::{ValueTable, Values};
use super::{Tables, block_id, constants};
use lemmac_ir::{Block, Error, Function, GlobalId, Inst, MdKind, Module, Op, Result, Type, Value, verify_instructions};
use std::ops::Range;

/// A little below what instructions take with their attachments, so that the arrays seldom have to grow.
const BITS_PER_VALUE: usize = 36;

/// What is kept from one function to the next, to save allocations.
#[derive(Default)]
pub(super) struct Buffers<'a> {
    record: Record<'a>,
    constants: constants::Buffers<'a>,
    values: ValueTable,
    lists: Lists,
}

#[derive(Default)]
struct Lists {
    operands: Vec<Value>,
    /// By the file's count, which attachments use. A call of a debug intrinsic is `NONE`.
    instructions: Vec<Value>,
    /// Each phi with its part of `incoming`, where the values are still the file's numbers.
    phis: Vec<(Value, Range<usize>)>,
    incoming: Vec<(Block, Value)>,
    unchecked: Vec<Value>,
}

struct Decoder<'d> {
    tables: &'d Tables<'d>,
    module: &'d Module,
    metadata: Scope<'d>,
    values: Values<'d>,
    lists: Lists,
    debug: debug::State,
    result_type: Type,
    block: Block,
    /// The tag of an operand bundle that belongs to the next call.
    bundle: Option<u64>,
}

/// Reads the record that starts a function's block.
pub(super) fn block_count<'a>(stream: &mut Stream<'a, '_>, record: &mut Record<'a>) -> Result<u64> {
    // Every block ends with an instruction, which takes a few bits at least.
    match (stream.next(record)?, record.optional(0)) {
        (Entry::Record(DECLARE_BLOCKS), count @ 1..) if count <= stream.remaining_bits() as u64 / 3 => Ok(count),
        _ => Err(invalid("a function has a wrong count of blocks")),
    }
}

pub(super) fn decode<'a>(
    tables: &Tables<'a>,
    module: &Module,
    id: GlobalId,
    buffers: Buffers<'a>,
) -> Result<(Function, Buffers<'a>)> {
    let Buffers { mut record, mut constants, values, lists } = buffers;
    let mut stream = tables.bodies[id.index()].expect("only a defined function is taken").open(&tables.info);
    let block_count = block_count(&mut stream, &mut record)? as usize;
    let signature = module.signature(id);
    let mut function = Function::new(id, &[]);
    function.reserve(signature.parameters.len() + stream.remaining_bits() / BITS_PER_VALUE, block_count);
    function.reserve_side_tables(stream.remaining_bits() / BITS_PER_VALUE);
    for &ty in &signature.parameters {
        function.add_argument(ty);
    }
    for _ in 0..block_count {
        function.add_block();
    }
    let mut decoder = Decoder {
        tables,
        module,
        metadata: tables.metadata.scope(id),
        values: Values::new(function, values, &tables.values, &module.constants),
        lists,
        debug: debug::State::default(),
        result_type: signature.result,
        block: Block::ENTRY,
        bundle: None,
    };
    let mut has_constants = false;
    loop {
        match stream.next(&mut record)? {
            Entry::Record(code) => decoder.record(code, Fields(record.fields()))?,
            Entry::Block(block) => match block.id {
                block_id::CONSTANTS if std::mem::replace(&mut has_constants, true) => {
                    return Err(invalid("a function has two blocks of constants"));
                }
                block_id::CONSTANTS => {
                    constants::read(block, tables, &module.types, &mut decoder.values, &mut constants)?;
                }
                block_id::ATTACHMENTS => decoder.read_attachments(block, &mut record)?,
                block_id::VALUE_NAMES if tables.keep_names => decoder.read_names(block, &mut record)?,
                _ => {}
            },
            Entry::End => break,
        }
    }
    decoder.finish()?;
    let (function, values) = decoder.values.finish();
    Ok((function, Buffers { record, constants, values, lists: decoder.lists }))
}

impl Decoder<'_> {
    #[inline(always)]
    fn ty(&self, value: Value) -> Type {
        self.values.function.ty(value)
    }

    /// Operands count back from the next value's number, and wrap around for a later value.
    #[inline(always)]
    fn number(&self, fields: &mut Fields) -> Result<u32> {
        Ok(self.values.count().wrapping_sub(fields.next()? as u32))
    }

    /// An operand of any type. Its type follows it if it is not defined yet.
    #[inline(always)]
    fn operand(&mut self, fields: &mut Fields) -> Result<Value> {
        let number = self.number(fields)?;
        if number < self.values.count() {
            return self.values.get(number.into());
        }
        self.values.forward(number, self.tables.ty(fields.next()?)?)
    }

    /// An operand whose type the record implies.
    #[inline(always)]
    fn operand_of(&mut self, fields: &mut Fields, ty: Type) -> Result<Value> {
        let number = self.number(fields)?;
        if number < self.values.count() {
            let value = self.values.get(number.into())?;
            return self.values.expect_type(value, ty);
        }
        self.values.forward(number, ty)
    }

    #[inline(always)]
    fn current_block(&self) -> Result<Block> {
        if self.block.index() == self.values.function.block_count() {
            return Err(invalid("an instruction follows the last block"));
        }
        Ok(self.block)
    }

    #[inline(always)]
    fn emit(&mut self, inst: Inst, operands: &[Value]) -> Result<()> {
        let value = self.values.function.append_fresh(self.current_block()?, inst, operands);
        self.number_instruction(value, value)
    }

    /// Counts the values from `first` to `last` as one of the file's instructions.
    #[inline(always)]
    fn number_instruction(&mut self, first: Value, last: Value) -> Result<()> {
        self.lists.instructions.push(last);
        self.debug.latest = first.0..last.0 + 1;
        if self.ty(last) == Type::VOID { Ok(()) } else { self.values.define(last) }
    }

    /// Appends an instruction that the verifier will check.
    fn emit_unchecked(&mut self, inst: Inst, operands: &[Value]) -> Result<()> {
        self.emit(inst, operands)?;
        self.check_later();
        Ok(())
    }

    /// Leaves the latest instruction to the verifier.
    fn check_later(&mut self) {
        self.lists.unchecked.extend(self.lists.instructions.last());
    }

    /// Emits an instruction with the operands that have been gathered in the list.
    #[inline(always)]
    fn emit_gathered(&mut self, inst: Inst) -> Result<()> {
        let value = self.values.function.append_fresh(self.current_block()?, inst, &self.lists.operands);
        self.number_instruction(value, value)
    }

    /// Ends the block whose terminator has just been emitted.
    #[inline]
    fn end_block(&mut self, successors: impl IntoIterator<Item = u64>) -> Result<()> {
        for successor in successors {
            if !(1..self.values.function.block_count() as u64).contains(&successor) {
                return Err(unknown("branch target", successor));
            }
            self.values.function.add_edge(self.block, Block(successor as u32));
        }
        self.block.0 += 1;
        Ok(())
    }

    fn read_attachments<'a>(&mut self, block: Extent<'a>, record: &mut Record<'a>) -> Result<()> {
        let mut stream = block.open(&self.tables.info);
        while stream.next_record(record)?.is_some() {
            // The module has the function's own, which are an even number of fields.
            if record.fields().len().is_multiple_of(2) {
                continue;
            }
            let value = *lookup(&self.lists.instructions, record.fields()[0], "instruction")?;
            self.metadata.attachments(&record.fields()[1..], |kind, node| {
                if value.is_some() && kind != MdKind::DBG {
                    self.values.function.attach(value, kind, node);
                }
            })?;
        }
        Ok(())
    }

    fn read_names<'a>(&mut self, block: Extent<'a>, record: &mut Record<'a>) -> Result<()> {
        const VALUE: u32 = 1;
        const BLOCK: u32 = 2;
        let mut stream = block.open(&self.tables.info);
        while let Some(code) = stream.next_record(record)? {
            let (number, name) = (record.get(0)?, record.text(1));
            match code {
                _ if name.is_empty() => None,
                VALUE => {
                    let value = self.values.get(number)?;
                    self.values.function.names.values.insert(value, name)
                }
                BLOCK if number < self.values.function.block_count() as u64 => {
                    self.values.function.names.blocks.insert(Block(number as u32), name)
                }
                _ => return Err(invalid("a name belongs to nothing")),
            };
        }
        Ok(())
    }

    /// Fills the phis, makes the remaining checks and leaves the lists empty.
    fn finish(&mut self) -> Result<()> {
        if self.block.index() != self.values.function.block_count() {
            return Err(invalid("a block has no terminator"));
        }
        self.values.expect_all_defined()?;
        let Lists { phis, incoming, instructions, unchecked, .. } = &mut self.lists;
        for (phi, range) in phis.drain(..) {
            let pairs = &mut incoming[range];
            for (_, value) in &mut *pairs {
                let found = self.values.get(value.0.into())?;
                *value = self.values.expect_type(found, self.values.function.ty(phi))?;
            }
            self.values.function.set_incoming(phi, pairs)?;
        }
        // Inline assembly has a pointer's type, but may only be called.
        let doubtful = if self.values.function.has_inline_asm() { &*instructions } else { &*unchecked };
        verify_instructions(
            self.module,
            &self.values.function,
            doubtful.iter().copied().filter(|value| value.is_some()),
        )?;
        incoming.clear();
        instructions.clear();
        unchecked.clear();
        self.finish_debug_records()
    }
}

#[cold]
fn wrong_types(op: Op) -> Error {
    invalid(format_args!("the operands or the result of '{}' have the wrong types", op.name()))
}
