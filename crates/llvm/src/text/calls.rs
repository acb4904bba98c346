//! `call` and `invoke`.

use super::Parser;
use super::attributes::{Position, Spans};
use super::lexer::{Lexer, Token};
use crate::common::{Callee, function_type, intrinsic_call};
use lemmac_ir::{CallSite, GlobalId, GlobalKind, Kind, Op, Result, TailKind, Type, Value};
use smallvec::SmallVec;

impl<'a> Parser<'a> {
    /// Returns `NONE` for a call that became a debug record.
    pub(super) fn call(&mut self, op: Op, tail: TailKind) -> Result<Value> {
        let flags = self.flags(op)?;
        let convention = self.convention()?;
        let mut spans = Spans::new();
        self.skip_attributes(Position::Result, &mut spans);
        let pointer = self.code_pointer_type()?;
        let stated = self.ty()?;
        let result = if stated.kind() == Kind::Function { self.module.types.signature(stated).result } else { stated };

        // A named callee waits for the arguments: it may need a declaration with their types, or no value at all.
        let name = self.lexer;
        let mut operands: SmallVec<[Value; 8]> = SmallVec::from_slice(&[Value::NONE]);
        let (mut global, mut callee) = (GlobalId::NONE, Callee::Plain);
        if self.lexer.advance_if(name.token == Token::Global) {
            global = self.globals.get(&name.name());
            if op == Op::Call {
                callee =
                    self.callees.get(global.index()).copied().unwrap_or_else(|| Callee::classify(name.name().bytes()));
            }
        } else {
            operands[0] = if self.lexer.eat_word("asm") { self.inline_asm()? } else { self.value(pointer)? };
        }
        if let Callee::Debug(kind) = callee {
            return self.debug_call(kind).map(|()| Value::NONE);
        }
        self.arguments(&mut operands, &mut spans)?;
        self.skip_attributes(Position::Function, &mut spans);
        let attributes = self.attribute_list(&spans)?;
        let stays_call = self.options.keep_annotated_intrinsics
            && callee.is_annotated(&self.module[attributes], self.lexer.is(b'['));
        if self.lexer.is(b'[') {
            if callee != Callee::Opcode(Op::Assume) {
                self.lexer.advance();
                return self.refuse(format_args!("the operand bundle {}", self.lexer.spelling()));
            }
            self.lexer.skip_brackets(b'[', b']');
        }
        let function_type = if stated == result { self.call_type(result, &operands[1..])? } else { stated };
        if name.token == Token::Global && global.is_none() {
            global = self.declare_implicitly(name, function_type, pointer);
        }

        if let Callee::Opcode(op) = callee
            && !stays_call
        {
            // Text may still leave out whether zero gives poison.
            if matches!(op, Op::Ctlz | Op::Cttz) && operands.len() == 2 {
                operands.push(self.function.bool(false));
            }
            let (types, attributes) = (&self.module.types, &self.module[attributes]);
            let (inst, operands) =
                intrinsic_call(&self.function, types, op, result, flags, attributes, &operands[1..])?;
            return self.emit(inst, operands);
        }
        if operands[0].is_none() {
            operands[0] =
                if global.is_some() { self.function.global(pointer, global, 0) } else { self.function.poison(pointer) };
        }
        if op == Op::Invoke {
            for word in ["to", "unwind"] {
                self.lexer.expect_word(word)?;
                self.successor()?;
            }
        }
        let inst = self.function.call_inst(op, result, CallSite { function_type, attributes, convention, tail });
        self.emit(inst.with_flags(flags), &operands)
    }

    fn arguments(&mut self, operands: &mut SmallVec<[Value; 8]>, spans: &mut Spans) -> Result<()> {
        self.lexer.expect(b'(')?;
        // A `musttail` call ends in `...` to pass on its caller's variadic arguments.
        while self.lexer.has_item(operands.len() - 1, b')')? && !self.eat_ellipsis()? {
            let ty = self.ty()?;
            self.skip_attributes(Position::Parameter(operands.len() - 1), spans);
            operands.push(match ty {
                Type::METADATA => self.any_metadata().map(|node| self.function.metadata(node))?,
                _ => self.value(ty)?,
            });
        }
        Ok(())
    }

    fn call_type(&mut self, result: Type, arguments: &[Value]) -> Result<Type> {
        let mut key: SmallVec<[Type; 8]> = SmallVec::from_slice(&[result]);
        key.extend(arguments.iter().map(|&argument| self.function.ty(argument)));
        if let Some(&known) = self.call_types.get(&key[..]) {
            return Ok(known);
        }
        let ty = function_type(&mut self.module.types, result, &key[1..], false)?;
        self.call_types.insert(key.into_vec(), ty);
        Ok(ty)
    }

    /// Only intrinsics need no declaration; for any other name this gives `NONE`.
    fn declare_implicitly(&mut self, name: Lexer<'a>, function_type: Type, pointer: Type) -> GlobalId {
        if !name.name().bytes().starts_with(b"llvm.") {
            self.note_undefined("function", name);
            return GlobalId::NONE;
        }
        let (convention, attributes, personality) = Default::default();
        let kind = GlobalKind::Function { defined: false, convention, attributes, personality };
        let id = self.add_global(name, kind, function_type);
        self.module.globals[id.index()].address_space = pointer.address_space();
        id
    }
}
