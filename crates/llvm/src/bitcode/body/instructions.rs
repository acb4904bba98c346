//! Sends each record of a function to its decoder, and decodes the computing and the branching instructions.

use super::{Decoder, wrong_types};
use crate::bitcode::instruction_codes::*;
use crate::bitcode::operations::{self, flags};
use crate::bitcode::stream::{Fields, invalid, signed, unknown};
use crate::common::{self, unsupported};
use lemmac_ir::{Block, DebugRecordKind, Inst, Loc, Op, Result, Type, Value, fits_signature, is_sized};
use smallvec::SmallVec;

impl Decoder<'_> {
    #[inline(always)]
    pub(super) fn record(&mut self, code: u32, mut fields: Fields) -> Result<()> {
        let fields = &mut fields;
        match code {
            LOAD => self.load(fields, false),
            STORE => self.store(fields, false),
            GEP => self.gep(fields),
            ALLOCA => self.alloca(fields),
            BINARY => self.binary(fields),
            CAST => self.cast(fields),
            COMPARE => self.compare(fields),
            BRANCH => self.branch(fields),
            CALL => self.call(fields),
            PHI => self.phi(fields),
            LOCATION | SAME_LOCATION | DEBUG_VALUE..=DEBUG_DECLARE_VALUE if !self.tables.keep_debug_info => Ok(()),
            _ => self.rare_record(code, Fields(fields.0)),
        }
    }

    #[inline(never)]
    fn rare_record(&mut self, code: u32, mut fields: Fields) -> Result<()> {
        let fields = &mut fields;
        match code {
            RETURN => self.ret(fields),
            SWITCH => self.switch(fields),
            INVOKE => self.invoke(fields),
            LANDING_PAD => self.landing_pad(fields),
            ATOMIC_LOAD => self.load(fields, true),
            ATOMIC_STORE => self.store(fields, true),
            CMPXCHG => self.cmpxchg(fields),
            ATOMIC_RMW => self.atomic_rmw(fields),
            FENCE => self.fence(fields),
            SELECT => self.select(fields),
            EXTRACT_ELEMENT | INSERT_ELEMENT | SHUFFLE => self.vector_operation(code, fields),
            EXTRACT_VALUE | INSERT_VALUE => self.member_operation(code, fields),
            NEGATE => {
                let (operand, _operator) = (self.operand(fields)?, fields.next()?);
                let inst = Inst::new(Op::FNeg, self.ty(operand)).with_flags(flags(Op::FNeg, fields.optional()));
                self.emit_unchecked(inst, &[operand])
            }
            FREEZE => {
                let operand = self.operand(fields)?;
                self.emit_unchecked(Inst::new(Op::Freeze, self.ty(operand)), &[operand])
            }
            VA_ARG => {
                let list = self.type_and_operand(fields)?;
                self.emit_unchecked(Inst::new(Op::VaArg, self.tables.ty(fields.next()?)?), &[list])
            }
            INDIRECT_BRANCH => {
                let address = self.type_and_operand(fields)?;
                self.emit_unchecked(Inst::new(Op::IndirectBr, Type::VOID), &[address])?;
                self.end_block(fields.0.iter().copied())
            }
            RESUME => {
                let exception = self.operand(fields)?;
                self.emit_unchecked(Inst::new(Op::Resume, Type::VOID), &[exception])?;
                self.end_block([])
            }
            UNREACHABLE => {
                self.emit(Inst::new(Op::Unreachable, Type::VOID), &[])?;
                self.end_block([])
            }
            BUNDLE => fields.next().map(|tag| self.bundle = Some(tag)),
            BLOCK_ADDRESS_USERS => Ok(()),
            LOCATION => self.location(fields),
            SAME_LOCATION => {
                self.repeat_location();
                Ok(())
            }
            DEBUG_VALUE | DEBUG_ASSIGN => self.debug_record(DebugRecordKind::Value, fields, false),
            DEBUG_PLAIN_VALUE => self.debug_record(DebugRecordKind::Value, fields, true),
            DEBUG_DECLARE => self.debug_record(DebugRecordKind::Declare, fields, false),
            DEBUG_DECLARE_VALUE => self.debug_record(DebugRecordKind::DeclareValue, fields, false),
            DEBUG_LABEL => self.debug_record(DebugRecordKind::Label, fields, false),
            CALL_BRANCH => Err(unsupported("callbr")),
            CLEANUP_RETURN => Err(unsupported("cleanupret")),
            CATCH_RETURN => Err(unsupported("catchret")),
            CATCH_PAD => Err(unsupported("catchpad")),
            CLEANUP_PAD => Err(unsupported("cleanuppad")),
            CATCH_SWITCH => Err(unsupported("catchswitch")),
            _ => Err(unknown("instruction record", code.into())),
        }
    }

    fn type_and_operand(&mut self, fields: &mut Fields) -> Result<Value> {
        let ty = self.tables.ty(fields.next()?)?;
        self.operand_of(fields, ty)
    }

    #[inline(always)]
    fn binary(&mut self, fields: &mut Fields) -> Result<()> {
        let left = self.operand(fields)?;
        let ty = self.ty(left);
        let right = self.operand_of(fields, ty)?;
        let op = operations::binary(fields.next()?, ty)?;
        if !ty.is_int() && !ty.is_float() {
            return Err(wrong_types(op));
        }
        self.emit(Inst::new(op, ty).with_flags(flags(op, fields.optional())), &[left, right])
    }

    #[inline(always)]
    fn cast(&mut self, fields: &mut Fields) -> Result<()> {
        let operand = self.operand(fields)?;
        let (ty, op) = (self.tables.ty(fields.next()?)?, operations::cast(fields.next()?)?);
        if !fits_signature(&self.module.types, op, ty, &[self.ty(operand)]) {
            return Err(wrong_types(op));
        }
        self.emit(Inst::new(op, ty).with_flags(flags(op, fields.optional())), &[operand])
    }

    #[inline(always)]
    fn compare(&mut self, fields: &mut Fields) -> Result<()> {
        let left = self.operand(fields)?;
        let ty = self.ty(left);
        let right = self.operand_of(fields, ty)?;
        let (op, predicate) = operations::comparison(fields.next()?)?;
        if !(if op == Op::ICmp { ty.is_int() || ty.is_ptr() } else { ty.is_float() }) {
            return Err(wrong_types(op));
        }
        let inst = Inst::new(op, ty.with_element(Type::I1)).with_aux(predicate);
        self.emit(inst.with_flags(flags(op, fields.optional())), &[left, right])
    }

    fn select(&mut self, fields: &mut Fields) -> Result<()> {
        let if_true = self.operand(fields)?;
        let (if_false, condition) = (self.operand_of(fields, self.ty(if_true))?, self.operand(fields)?);
        let inst = Inst::new(Op::Select, self.ty(if_true)).with_flags(flags(Op::Select, fields.optional()));
        self.emit_unchecked(inst, &[condition, if_true, if_false])
    }

    fn vector_operation(&mut self, code: u32, fields: &mut Fields) -> Result<()> {
        let vector = self.operand(fields)?;
        let ty = self.ty(vector);
        if !ty.is_vector() {
            return Err(invalid("a vector operation has no vector"));
        }
        match code {
            EXTRACT_ELEMENT => {
                let index = self.operand(fields)?;
                self.emit_unchecked(Inst::new(Op::ExtractElement, ty.scalar()), &[vector, index])
            }
            INSERT_ELEMENT => {
                let (element, index) = (self.operand_of(fields, ty.scalar())?, self.operand(fields)?);
                self.emit_unchecked(Inst::new(Op::InsertElement, ty), &[vector, element, index])
            }
            _ => {
                let (other, mask) = (self.operand_of(fields, ty)?, self.operand(fields)?);
                let inst = Inst::new(Op::ShuffleVector, ty.with_lanes(self.ty(mask).lanes()));
                self.emit_unchecked(inst, &[vector, other, mask])
            }
        }
    }

    fn member_operation(&mut self, code: u32, fields: &mut Fields) -> Result<()> {
        let aggregate = self.operand(fields)?;
        let member = if code == INSERT_VALUE { Some(self.operand(fields)?) } else { None };
        let path: SmallVec<[u32; 4]> = fields.0.iter().map(|&index| index as u32).collect();
        let (first, block) = (Value::new(self.values.function.value_count()), self.current_block()?);
        let builder = &mut self.values.function.at_end(block, Loc::UNKNOWN);
        let last = match member {
            Some(member) => common::insert_path(builder, &self.module.types, aggregate, member, &path)?,
            None => common::extract_path(builder, &self.module.types, aggregate, &path)?,
        };
        self.number_instruction(first, last)
    }

    fn phi(&mut self, fields: &mut Fields) -> Result<()> {
        let previous = self.values.function.last(self.current_block()?);
        if previous.is_some() && self.values.function.op(previous) != Op::Phi {
            return Err(invalid("a phi is not at the start of its block"));
        }
        let (ty, start) = (self.tables.ty(fields.next()?)?, self.lists.incoming.len());
        if !is_sized(&self.module.types, ty) {
            return Err(wrong_types(Op::Phi));
        }
        let (pairs, rest) = fields.0.as_chunks();
        let next_number = self.values.count();
        let pair = |&[distance, block]: &[u64; 2]| {
            (Block(block as u32), Value(next_number.wrapping_sub(signed(distance) as u32)))
        };
        self.lists.incoming.extend(pairs.iter().map(pair));
        self.emit(Inst::new(Op::Phi, ty).with_flags(flags(Op::Phi, Fields(rest).optional())), &[])?;
        self.lists.phis.push((self.values.function.last(self.block), start..self.lists.incoming.len()));
        Ok(())
    }

    #[inline(always)]
    fn branch(&mut self, fields: &mut Fields) -> Result<()> {
        let first = fields.next()?;
        if fields.is_empty() {
            self.emit(Inst::new(Op::Br, Type::VOID), &[])?;
            return self.end_block([first]);
        }
        let (second, condition) = (fields.next()?, self.operand_of(fields, Type::I1)?);
        self.emit(Inst::new(Op::CondBr, Type::VOID), &[condition])?;
        self.end_block([first, second])
    }

    fn switch(&mut self, fields: &mut Fields) -> Result<()> {
        let (tested, default) = (self.type_and_operand(fields)?, fields.next()?);
        let (cases, []) = fields.0.as_chunks() else { return Err(invalid("a switch's case has no target")) };
        self.lists.operands.clear();
        self.lists.operands.push(tested);
        for &[number, _] in cases {
            self.lists.operands.push(self.values.get(number)?);
        }
        self.emit_gathered(Inst::new(Op::Switch, Type::VOID))?;
        self.check_later();
        self.end_block(std::iter::once(default).chain(cases.iter().map(|&[_, target]| target)))
    }

    fn ret(&mut self, fields: &mut Fields) -> Result<()> {
        let result = if fields.is_empty() { None } else { Some(self.operand(fields)?) };
        if result.map_or(Type::VOID, |result| self.ty(result)) != self.result_type {
            return Err(wrong_types(Op::Ret));
        }
        self.emit(Inst::new(Op::Ret, Type::VOID), result.as_slice())?;
        self.end_block([])
    }
}
