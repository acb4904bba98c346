//! Debug locations and debug records, and the calls that older text has in place of records.

use super::Parser;
use super::lexer::Token;
use crate::common::debug_location;
use lemmac_ir::{DebugRecord, DebugRecordKind, Loc, MdId, Result, Value};
use smallvec::SmallVec;

impl Parser<'_> {
    /// The location that a `DILocation` gives to what stands at `input`. Any other node is ignored, as in LLVM.
    pub(super) fn debug_loc(&mut self, node: MdId, input: Loc) -> Loc {
        let location = debug_location(&self.module.metadata, node, input);
        location.map_or(input, |location| self.function.add_debug_location(location))
    }

    /// The values of a record, and whether they are a `DIArgList`. A node in their place stands for no value.
    fn debug_values(&mut self) -> Result<(SmallVec<[Value; 1]>, bool)> {
        let mut values = SmallVec::new();
        let is_list = self.lexer.advance_if(self.lexer.token == Token::Metadata && self.lexer.text == b"DIArgList");
        if is_list {
            self.lexer.expect(b'(')?;
            while self.lexer.has_item(values.len(), b')')? {
                values.push(self.typed_value()?);
            }
        } else if self.is_at_type() {
            values.push(self.typed_value()?);
        } else {
            self.node()?;
        }
        Ok((values, is_list))
    }

    /// Reads the arguments into a record that waits for the next instruction. Returns the last argument if it is
    /// beyond those that the record keeps.
    fn debug_arguments(&mut self, kind: DebugRecordKind, is_call: bool) -> Result<MdId> {
        let (before, subject, expression, loc) = Default::default();
        let mut record =
            DebugRecord { kind, before, values: SmallVec::new(), is_list: false, subject, expression, loc };
        let (mut count, mut last) = (0, MdId::NONE);
        self.lexer.expect(b'(')?;
        while self.lexer.has_item(count, b')')? {
            if is_call {
                self.lexer.expect_word("metadata")?;
            }
            match (kind, count) {
                (DebugRecordKind::Label, 0) => record.subject = self.node()?,
                (DebugRecordKind::Label, _) => last = self.node()?,
                (_, 0) => (record.values, record.is_list) = self.debug_values()?,
                (_, 1) => record.subject = self.node()?,
                (_, 2) => record.expression = self.node()?,
                _ if self.is_at_type() => drop(self.typed_value()?),
                _ => last = self.node()?,
            }
            count += 1;
        }
        if count < if kind == DebugRecordKind::Label { 1 } else { 3 } {
            return Err(self.lexer.error("the debug record before this has too few arguments"));
        }
        self.function.debug_records.push(record);
        Ok(last)
    }

    fn skips_debug_arguments(&mut self) -> bool {
        let skips = self.lexer.is(b'(') && !self.keeps_debug_info();
        if skips {
            self.lexer.skip_brackets(b'(', b')');
        }
        skips
    }

    /// A record is of no use without a location, and LLVM would refuse it.
    fn locate_last_record(&mut self, node: MdId) {
        let loc = self.debug_loc(node, Loc::UNKNOWN);
        let record = self.function.debug_records.pop().filter(|_| loc != Loc::UNKNOWN);
        self.function.debug_records.extend(record.map(|record| DebugRecord { loc, ..record }));
    }

    pub(super) fn debug_record(&mut self) -> Result<()> {
        let kind = match self.lexer.text {
            b"dbg_value" | b"dbg_assign" => DebugRecordKind::Value,
            b"dbg_declare" => DebugRecordKind::Declare,
            b"dbg_declare_value" => DebugRecordKind::DeclareValue,
            b"dbg_label" => DebugRecordKind::Label,
            _ => return Err(self.lexer.expected("an instruction")),
        };
        self.lexer.advance();
        if !self.skips_debug_arguments() {
            let location = self.debug_arguments(kind, false)?;
            self.locate_last_record(location);
        }
        Ok(())
    }

    /// The rest of a call of `llvm.dbg.*`, from its arguments on.
    pub(super) fn debug_call(&mut self, kind: DebugRecordKind) -> Result<()> {
        let skipped = self.skips_debug_arguments();
        if !skipped {
            self.debug_arguments(kind, true)?;
        }
        self.skip_attributes(super::attributes::Position::Function, &mut Default::default());
        let mut location = MdId::NONE;
        while self.lexer.eat(b',') {
            if let Some((lemmac_ir::MdKind::DBG, node)) = self.attachment()? {
                location = node;
            }
        }
        if !skipped {
            self.locate_last_record(location);
        }
        Ok(())
    }

    /// Puts the records that are waiting before an instruction.
    #[inline]
    pub(super) fn anchor_debug_records(&mut self, instruction: Value) {
        let waiting = self.function.debug_records.iter_mut().rev().take_while(|record| record.before.is_none());
        waiting.for_each(|record| record.before = instruction);
    }
}
