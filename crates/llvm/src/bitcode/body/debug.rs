//! Debug locations and debug records, and the calls of `llvm.dbg.*` that older versions write in their place.

use super::Decoder;
use crate::bitcode::metadata::Slot;
use crate::bitcode::stream::{Fields, invalid};
use crate::common::debug_location;
use lemmac_ir::{Block, DebugLocation, DebugRecord, DebugRecordKind, Loc, MdId, Result, Signature, Type, Value};
use std::ops::Range;

/// Where a record's values are. They may be defined later, so they are looked up at the function's end.
#[derive(Clone, Copy)]
enum Source {
    Nothing,
    Value(u32),
    Metadata(u64),
}

#[derive(Default)]
pub(super) struct State {
    /// The values that the file's latest instruction became: none for a call of a debug intrinsic.
    pub(super) latest: Range<u32>,
    location: Loc,
    /// One for each of the function's records.
    sources: Vec<Source>,
    /// The records that were calls, each with its block and the instruction that it followed there.
    calls: Vec<(usize, Block, Value)>,
}

impl Decoder<'_> {
    pub(super) fn location(&mut self, fields: &mut Fields) -> Result<()> {
        let (line, column) = (fields.next()? as u32, fields.next()? as u32);
        let scope = self.metadata.optional_node(fields.next()?)?;
        let inlined_at = self.metadata.optional_node(fields.next()?)?;
        let location = DebugLocation { line, column, scope, inlined_at, input: Loc::UNKNOWN };
        self.debug.location = self.values.function.add_debug_location(location);
        self.repeat_location();
        Ok(())
    }

    pub(super) fn repeat_location(&mut self) {
        let function = &mut self.values.function;
        for value in self.debug.latest.clone() {
            function[Value(value)].loc = self.debug.location;
        }
        if let Some(record) = function.debug_records.last_mut().filter(|_| self.debug.latest.is_empty()) {
            record.loc = self.debug.location;
        }
    }

    /// A record follows the instruction that it stands before. `#dbg_assign` becomes a plain value.
    pub(super) fn debug_record(&mut self, kind: DebugRecordKind, fields: &mut Fields, has_operand: bool) -> Result<()> {
        let location = debug_location(&self.module.metadata, self.metadata.node(fields.next()?)?, Loc::UNKNOWN);
        let location = location.ok_or_else(|| invalid("a debug record has no location"))?;
        let subject = self.metadata.node(fields.next()?)?;
        let (expression, source) = match kind {
            DebugRecordKind::Label => (MdId::NONE, Source::Nothing),
            _ if has_operand => (self.metadata.node(fields.next()?)?, Source::Value(self.number(fields)?)),
            _ => (self.metadata.node(fields.next()?)?, Source::Metadata(fields.next()?)),
        };
        if self.debug.latest.is_empty() {
            return Err(invalid("a debug record belongs to no instruction"));
        }
        let (before, loc) = (Value(self.debug.latest.start), self.values.function.add_debug_location(location));
        let record = DebugRecord { kind, before, values: Default::default(), is_list: false, subject, expression, loc };
        self.values.function.debug_records.push(record);
        self.debug.sources.push(source);
        Ok(())
    }

    /// The fields are the call's arguments.
    pub(super) fn debug_call(
        &mut self,
        kind: DebugRecordKind,
        signature: &Signature,
        mut fields: Fields,
    ) -> Result<()> {
        if signature.result != Type::VOID {
            return Err(invalid("a debug intrinsic has a result"));
        }
        self.lists.instructions.push(Value::NONE);
        self.debug.latest = 0..0;
        if !self.tables.keep_debug_info {
            return Ok(());
        }
        let mut argument = || self.number(&mut fields).map(u64::from);
        let (source, subject, expression) = match kind {
            DebugRecordKind::Label => (Source::Nothing, self.metadata.node(argument()?)?, MdId::NONE),
            _ => (Source::Metadata(argument()?), self.metadata.node(argument()?)?, self.metadata.node(argument()?)?),
        };
        let (block, function) = (self.current_block()?, &mut self.values.function);
        self.debug.calls.push((function.debug_records.len(), block, function.last(block)));
        self.debug.sources.push(source);
        let (before, values, loc) = (Value::NONE, Default::default(), Loc::UNKNOWN);
        function.debug_records.push(DebugRecord { kind, before, values, is_list: false, subject, expression, loc });
        Ok(())
    }

    pub(super) fn finish_debug_records(&mut self) -> Result<()> {
        let function = &mut self.values.function;
        for &(index, block, previous) in &self.debug.calls {
            let before = if previous.is_none() { function.first(block) } else { function.next(previous) };
            function.debug_records[index].before = before;
        }
        for index in 0..self.debug.sources.len() {
            let (values, is_list) = match self.debug.sources[index] {
                Source::Nothing => continue,
                Source::Value(number) => ([self.values.get(number.into())?].into(), false),
                Source::Metadata(number) => match self.metadata.slot(number)? {
                    Slot::ArgumentList(list) => {
                        let list = self.metadata.argument_list(list).iter();
                        let values = list.filter_map(|&number| self.wrapped_value(number).transpose());
                        (values.collect::<Result<_>>()?, true)
                    }
                    _ => (self.wrapped_value(number)?.into_iter().collect(), false),
                },
            };
            let record = &mut self.values.function.debug_records[index];
            (record.values, record.is_list) = (values, is_list);
        }
        self.values.function.debug_records.retain(|record| record.loc != Loc::UNKNOWN);
        Ok(())
    }

    /// The value that a metadata number wraps. An empty node, for a value that is gone, wraps none.
    fn wrapped_value(&mut self, number: u64) -> Result<Option<Value>> {
        if let Slot::Local(value) = self.metadata.slot(number)? {
            return self.values.get(value.into()).map(Some);
        }
        let constant = self.module.metadata.constant(self.metadata.node(number)?);
        Ok(constant.map(|constant| self.values.function.import_constant(&self.module.constants, constant)))
    }
}
