//! Calls, `invoke` and `landingpad`.

use super::{Decoder, wrong_types};
use crate::bitcode::operations::flags;
use crate::bitcode::stream::{Fields, invalid, lookup};
use crate::common::{self, Callee, unsupported};
use lemmac_ir::{CallSite, Compound, Convention, Flags, Inst, Op, Result, Signature, TailKind, Type, Value};

const CONVENTION_MASK: u64 = 0x3ff;

impl<'d> Decoder<'d> {
    #[inline(never)]
    pub(super) fn call(&mut self, fields: &mut Fields) -> Result<()> {
        const TAIL: u64 = 1;
        const MUST_TAIL: u64 = 1 << 14;
        const NO_TAIL: u64 = 1 << 16;
        const HAS_FLAGS: u64 = 1 << 17;
        let (attributes, bits) = (self.tables.attributes(fields.next()?)?, fields.next()?);
        let flags = if bits & HAS_FLAGS != 0 { flags(Op::Call, fields.next()?) } else { Flags::NONE };
        let (function_type, signature) = self.function_type(fields)?;
        // A global's number is its id. An intrinsic's address is not imported, since its opcode does not use it.
        let number = self.number(&mut Fields(fields.0))?;
        match self.tables.callees.get(number as usize).copied().unwrap_or(Callee::Plain) {
            Callee::Plain => {}
            Callee::Debug(kind) => return self.debug_call(kind, signature, Fields(&fields.0[1..])),
            callee
                if self.tables.keep_annotated_intrinsics
                    && callee.is_annotated(&self.module[attributes], self.bundle.is_some()) =>
            {
                self.bundle.take_if(|_| callee == Callee::Opcode(Op::Assume));
            }
            Callee::Opcode(op) => {
                if op == Op::Assume {
                    self.bundle = None;
                }
                self.lists.operands.clear();
                self.gather_arguments(signature, &mut Fields(&fields.0[1..]))?;
                let (function, types, attributes) =
                    (&self.values.function, &self.module.types, &self.module[attributes]);
                let arguments = std::mem::take(&mut self.lists.operands);
                let (inst, operands) =
                    common::intrinsic_call(function, types, op, signature.result, flags, attributes, &arguments)?;
                self.emit(inst, operands)?;
                self.lists.operands = arguments;
                return Ok(());
            }
        }
        let tail = match bits {
            _ if bits & NO_TAIL != 0 => TailKind::NoTail,
            _ if bits & MUST_TAIL != 0 => TailKind::MustTail,
            _ if bits & TAIL != 0 => TailKind::Tail,
            _ => TailKind::None,
        };
        let site =
            CallSite { function_type, attributes, convention: Convention((bits >> 1 & CONVENTION_MASK) as u16), tail };
        self.emit_call(Op::Call, site, signature, flags, fields)
    }

    pub(super) fn invoke(&mut self, fields: &mut Fields) -> Result<()> {
        let attributes = self.tables.attributes(fields.next()?)?;
        let convention = Convention((fields.next()? & CONVENTION_MASK) as u16);
        let successors = [fields.next()?, fields.next()?];
        let (function_type, signature) = self.function_type(fields)?;
        let site = CallSite { function_type, attributes, convention, tail: TailKind::None };
        self.emit_call(Op::Invoke, site, signature, Flags::NONE, fields)?;
        self.check_later();
        self.end_block(successors)
    }

    #[inline]
    fn function_type(&self, fields: &mut Fields) -> Result<(Type, &'d Signature)> {
        let ty = self.tables.ty(fields.next()?)?;
        match self.module.types.compound(ty) {
            Some(Compound::Function(signature)) => Ok((ty, signature)),
            _ => Err(invalid("a call's type is not a function's")),
        }
    }

    /// The fields are the callee and the arguments.
    #[inline]
    fn emit_call(
        &mut self,
        op: Op,
        site: CallSite,
        signature: &Signature,
        flags: Flags,
        fields: &mut Fields,
    ) -> Result<()> {
        let callee = self.operand(fields)?;
        if !self.ty(callee).is_ptr() || self.ty(callee).is_vector() {
            return Err(wrong_types(op));
        }
        self.lists.operands.clear();
        self.lists.operands.push(callee);
        self.gather_arguments(signature, fields)?;
        let inst = self.values.function.call_inst(op, signature.result, site);
        self.emit_gathered(inst.with_flags(flags))?;
        let is_plain = |ty: Type| ty.is_ptr() || ty.is_int() || ty.is_float();
        if !self.lists.operands.iter().all(|&operand| is_plain(self.ty(operand))) {
            self.check_later();
        }
        Ok(())
    }

    #[inline]
    fn gather_arguments(&mut self, signature: &Signature, fields: &mut Fields) -> Result<()> {
        if let Some(tag) = self.bundle {
            let name = String::from_utf8_lossy(lookup(&self.tables.bundle_tags, tag, "operand bundle")?);
            return Err(unsupported(format_args!("the operand bundle \"{name}\"")));
        }
        for &ty in &signature.parameters {
            let argument =
                if ty == Type::METADATA { self.metadata_argument(fields) } else { self.operand_of(fields, ty) };
            self.lists.operands.push(argument?);
        }
        while !fields.is_empty() {
            if !signature.variadic {
                return Err(invalid("a call has too many arguments"));
            }
            let argument = self.operand(fields)?;
            self.lists.operands.push(argument);
        }
        Ok(())
    }

    /// It is written like a value, but the number is a node's.
    fn metadata_argument(&mut self, fields: &mut Fields) -> Result<Value> {
        let node = self.metadata.node(self.number(fields)?.into())?;
        Ok(self.values.function.metadata(node))
    }

    pub(super) fn landing_pad(&mut self, fields: &mut Fields) -> Result<()> {
        let (ty, is_cleanup) = (self.tables.ty(fields.next()?)?, fields.next()? != 0);
        self.lists.operands.clear();
        for _ in 0..fields.next()? {
            // The clause's type says the same.
            let (_is_filter, clause) = (fields.next()?, self.operand(fields)?);
            self.lists.operands.push(clause);
        }
        self.emit_gathered(Inst::new(Op::LandingPad, ty).with_extra(is_cleanup.into()))?;
        self.check_later();
        Ok(())
    }
}
