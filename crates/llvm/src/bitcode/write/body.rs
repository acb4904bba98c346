//! A function's block: the numbers of its values, and what goes around its instructions.

use super::globals::Symbol;
use super::{Writer, block_id};
use crate::bitcode::instruction_codes as code;
use crate::bitcode::metadata::{ARGUMENT_LIST, VALUE};
use crate::spelling::is_stray_lifetime;
use lemmac_ir::{Block, DebugRecord, DebugRecordKind, Function, Op, Result, Type, Value};
use rustc_hash::FxHashMap;

pub struct Body<'w, 'a> {
    pub(super) writer: &'w mut Writer<'a>,
    pub function: &'a Function,
    /// By value, for arguments and instructions.
    numbers: Vec<Option<u64>>,
    /// By block.
    positions: FxHashMap<Block, u64>,
    /// The number that the next result gets.
    pub next: u64,
    /// Of the record that is being made.
    pub fields: Vec<u64>,
}

impl Writer<'_> {
    pub(super) fn write_bodies(&mut self) -> Result<()> {
        for symbol in self.globals.items.clone() {
            if let Symbol::Global(id) = symbol
                && self.module[id].has_body()
            {
                let function = self.bodies[id.index()].as_ref().expect("every definition has its body");
                let (numbers, positions) = (vec![None; function.value_count()], function.blocks().zip(0..).collect());
                let next = (self.globals.items.len() + self.constants.items.len()) as u64;
                Body { writer: self, function, numbers, positions, next, fields: Vec::new() }.write()?;
            }
        }
        Ok(())
    }
}

impl Body<'_, '_> {
    pub fn number(&mut self, value: Value) -> u64 {
        match self.numbers[value.index()] {
            Some(number) => number,
            None if self.function.op(value) == Op::Metadata => {
                self.writer.node(lemmac_ir::MdId(self.function[value].extra()))
            }
            None => self.writer.constant_number(self.function, value),
        }
    }

    pub fn position(&self, block: Block) -> u64 {
        self.positions[&block]
    }

    fn write(mut self) -> Result<()> {
        let function = self.function;
        let all = function.blocks().flat_map(|block| function.instructions(block));
        let instructions: Vec<Value> = all.filter(|&value| !is_stray_lifetime(function, value)).collect();
        let results = instructions.iter().filter(|&&value| function.ty(value) != Type::VOID);
        for (number, value) in (self.next..).zip(function.arguments.iter().chain(results)) {
            self.numbers[value.index()] = Some(number);
        }
        self.next += function.arguments.len() as u64;
        self.writer.out.enter(block_id::FUNCTION);
        self.writer.out.record(code::DECLARE_BLOCKS, &[self.positions.len() as u64]);
        let records = self.debug_records();
        for &value in &instructions {
            let code = self.instruction(value)?;
            self.writer.out.record(code, &self.fields);
            self.fields.clear();
            // As in LLVM's files, the table has the type of every result.
            self.writer.ty(function.ty(value));
            self.next += u64::from(function.ty(value) != Type::VOID);
            if let Some(location) = function.debug_location(function[value].loc) {
                let [scope, inlined_at] =
                    [location.scope, location.inlined_at].map(|node| self.writer.optional_node(node));
                self.writer
                    .out
                    .record(code::LOCATION, &[location.line.into(), location.column.into(), scope, inlined_at, 0]);
            }
            records.get(&value).into_iter().flatten().for_each(|(code, fields)| self.writer.out.record(*code, fields));
        }
        self.names(&instructions);
        self.attachments(&instructions);
        self.writer.out.leave();
        Ok(())
    }

    /// Writes the function's own metadata, which wraps its values, and gives the records that follow each instruction.
    fn debug_records(&mut self) -> FxHashMap<Value, Vec<(u32, Vec<u64>)>> {
        let (function, mut records, mut wrappers) = (self.function, FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for record in function.debug_records.iter().filter(|record| function.op(record.before) != Op::Phi) {
            let Some(location) = function.debug_location(record.loc) else { continue };
            let mut fields = vec![self.writer.metadata.location(location), self.writer.node(record.subject)];
            if record.kind != DebugRecordKind::Label {
                fields.extend([self.writer.node(record.expression), self.described_values(record, &mut wrappers)]);
            }
            let code = match record.kind {
                DebugRecordKind::Value => code::DEBUG_VALUE,
                DebugRecordKind::Declare => code::DEBUG_DECLARE,
                DebugRecordKind::DeclareValue => code::DEBUG_DECLARE_VALUE,
                DebugRecordKind::Label => code::DEBUG_LABEL,
            };
            records.entry(record.before).or_default().push((code, fields));
        }
        if !wrappers.is_empty() {
            self.writer.out.enter(block_id::METADATA);
            wrappers.iter().for_each(|(code, fields)| self.writer.out.record(*code, fields));
            self.writer.out.leave();
        }
        records
    }

    fn described_values(&mut self, record: &DebugRecord, wrappers: &mut Vec<(u32, Vec<u64>)>) -> u64 {
        let (function, first) = (self.function, self.writer.metadata.count());
        let mut add = |code, fields| {
            wrappers.push((code, fields));
            first + wrappers.len() as u64 - 1
        };
        let wrap = |&value: &Value| {
            let (value, ty) = (function.resolve(value), function.ty(value));
            if let Some(number) = self.numbers[value.index()] {
                return add(VALUE, vec![self.writer.ty(ty), number]);
            }
            let constant = if function.is_constant(value) {
                self.writer.constant(function, value)
            } else {
                self.writer.poison(ty)
            };
            self.writer.metadata_constant(ty, constant)
        };
        let values: Vec<u64> = record.values.iter().map(wrap).collect();
        match values[..] {
            _ if record.is_list => add(ARGUMENT_LIST, values),
            [only] => only,
            _ => self.writer.metadata.empty(),
        }
    }

    fn names(&mut self, instructions: &[Value]) {
        const VALUE_NAME: u32 = 1;
        const BLOCK_NAME: u32 = 2;
        let (function, out) = (self.function, &mut self.writer.out);
        out.enter(block_id::VALUE_NAMES);
        for value in function.arguments.iter().chain(instructions) {
            if let Some((name, number)) = function.names.values.get(value).zip(self.numbers[value.index()]) {
                out.named_record(VALUE_NAME, &[number], name);
            }
        }
        for (block, position) in function.blocks().zip(0..) {
            function.names.blocks.get(&block).inspect(|name| out.named_record(BLOCK_NAME, &[position], name));
        }
        out.leave();
    }

    fn attachments(&mut self, instructions: &[Value]) {
        const ATTACHMENT: u32 = 11;
        let (function, writer) = (self.function, &mut *self.writer);
        writer.out.enter(block_id::ATTACHMENTS);
        let own = writer.attachment_pairs(writer.module[function.id].attachments.iter().copied());
        if !own.is_empty() {
            writer.out.record(ATTACHMENT, &own);
        }
        for (position, &value) in (0..).zip(instructions) {
            let attachments: Vec<_> = function.attachments(value).collect();
            if !attachments.is_empty() {
                let pairs = writer.attachment_pairs(attachments.into_iter().rev());
                writer.out.record(ATTACHMENT, &[vec![position], pairs].concat());
            }
        }
        writer.out.leave();
    }
}
