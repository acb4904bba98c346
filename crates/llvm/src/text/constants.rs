//! Values and constants.

use super::instructions::instruction_op;
use super::lexer::{Token, decimal};
use super::numbers::{float_bits, int_bits};
use super::{Parser, Placed};
use crate::common::{aggregate_constant, data_constant, expression_constant, gep_constant, is_data_element};
use lemmac_ir::{ApInt, Error, InlineAsm, Kind, Op, Result, Type, Value, describe_type};
use smallvec::SmallVec;

impl Parser<'_> {
    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.lexer.token == Token::Local { self.local_value(ty) } else { self.constant(ty) }
    }

    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    pub(super) fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn describe(&self, ty: Type) -> String {
        describe_type(&self.module.types, ty)
    }

    #[cold]
    fn not_a_constant_of(&self, ty: Type) -> Error {
        self.lexer.expected(format_args!("a value of type '{}'", self.describe(ty)))
    }

    /// The bits of the current token, if it is a literal of this type.
    fn literal(&self, ty: Type) -> Option<ApInt> {
        match self.lexer.token {
            Token::Int | Token::Word if ty.is_scalar_int() => int_bits(self.lexer.text, ty.width()),
            Token::Word if ty.is_float() && !ty.is_vector() => float_bits(self.lexer.word_str(), ty),
            _ => None,
        }
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        let is_address = ty.is_ptr() && !ty.is_vector();
        let is_data = ty.is_int() || ty.is_ptr() || ty.is_float() || ty.is_aggregate();
        let value = match (self.lexer.token, self.lexer.word()) {
            (Token::Int, _)
                if ty.is_scalar_int()
                    && let Some(number) = decimal(self.lexer.text) =>
            {
                self.function.int(ty, number)
            }
            (Token::Global, _) if is_address => match self.globals.get(&self.lexer.name()) {
                id if id.is_some() => self.function.global(ty, id, 0),
                _ => {
                    self.note_undefined("value", self.lexer);
                    self.function.poison(ty)
                }
            },
            (Token::Local, _) => return Err(self.lexer.expected("a constant")),
            (_, b"null") if is_address => self.function.zero(ty),
            (_, b"none") if ty == Type::TOKEN => self.function.zero(ty),
            (_, b"zeroinitializer") if is_data => self.function.zero(ty),
            (_, b"undef") if is_data || ty == Type::TOKEN => self.function.undef(ty),
            (_, b"poison") if is_data || ty == Type::TOKEN => self.function.poison(ty),
            _ => match self.literal(ty) {
                Some(bits) => self.function.number(ty, &bits),
                None => {
                    let start = self.lexer.start;
                    return self.nested("a constant", |parser| parser.compound_constant(ty)).at(start);
                }
            },
        };
        self.lexer.advance();
        Ok(value)
    }

    fn compound_constant(&mut self, ty: Type) -> Result<Value> {
        let is_address = ty.is_ptr() && !ty.is_vector();
        match (self.lexer.token, self.lexer.word()) {
            (Token::Sign(b'['), _) if ty.kind() == Kind::Array => match self.data_array(ty) {
                Some(array) => Ok(array),
                None => self.members(ty, b']'),
            },
            (Token::Sign(b'{'), _) if ty.kind() == Kind::Struct => self.members(ty, b'}'),
            (Token::Sign(b'<'), _) if ty.is_vector() => self.members(ty, b'>'),
            (Token::Sign(b'<'), _) if ty.kind() == Kind::Struct && self.lexer.next_byte() == b'{' => {
                self.lexer.advance();
                let packed = self.members(ty, b'}')?;
                self.lexer.expect(b'>').map(|()| packed)
            }
            (_, b"c") if ty.kind() == Kind::Array && self.module.types.member(ty, 0) == Some(Type::I8) => {
                self.lexer.advance();
                let bytes = self.lexer.string()?;
                if bytes.len() as u64 != self.module.types.member_count(ty) {
                    let wanted = self.describe(ty);
                    return Err(Error::new(format!("the string has {} bytes, but its type is {wanted}", bytes.len())));
                }
                Ok(data_constant(&mut self.function, ty, &bytes))
            }
            (_, b"splat") if ty.is_vector() => self.splat(ty),
            (_, b"blockaddress") if is_address => self.block_address(ty),
            (_, b"dso_local_equivalent" | b"no_cfi" | b"ptrauth") => self.refuse(self.lexer.word_str()),
            (Token::Word, [b'0'..=b'9' | b'-' | b'+', ..]) if ty.is_float() && !ty.is_vector() => {
                Err(Error::new(format!("the type {ty} cannot hold exactly {}", self.lexer.spelling())))
            }
            _ => {
                let op = self.expression_op().ok_or_else(|| self.not_a_constant_of(ty))?;
                let value = self.expression(op, ty)?;
                if self.function.ty(value) != ty {
                    let (found, wanted) = (self.describe(self.function.ty(value)), self.describe(ty));
                    return Err(Error::new(format!("the constant has type '{found}', but '{wanted}' is expected")));
                }
                Ok(value)
            }
        }
    }

    /// Reads an array of plain numbers without making a value for each. On anything else it reads nothing.
    fn data_array(&mut self, ty: Type) -> Option<Value> {
        let element = self.module.types.member(ty, 0).filter(|&element| is_data_element(element))?;
        let (opening, spelling, mut bytes) = (self.lexer, element.to_string(), Vec::new());
        self.lexer.advance();
        for remaining in (0..self.module.types.member_count(ty)).rev() {
            let Some(bits) = self.lexer.eat_word(&spelling).then(|| self.literal(element)).flatten() else { break };
            bytes.extend_from_slice(&bits.low_u64().to_le_bytes()[..element.width() as usize / 8]);
            self.lexer.advance();
            if !self.lexer.eat(if remaining == 0 { b']' } else { b',' }) {
                break;
            }
            if remaining == 0 {
                return Some(data_constant(&mut self.function, ty, &bytes));
            }
        }
        self.lexer = opening;
        None
    }

    fn members(&mut self, ty: Type, close: u8) -> Result<Value> {
        self.lexer.advance();
        let mut members: SmallVec<[Value; 16]> = SmallVec::new();
        while self.lexer.has_item(members.len(), close)? {
            members.push(self.typed_constant()?);
        }
        aggregate_constant(&mut self.function, &self.module.types, ty, &members)
    }

    fn splat(&mut self, ty: Type) -> Result<Value> {
        self.lexer.advance();
        self.lexer.expect(b'(')?;
        let lane = self.typed_constant()?;
        self.lexer.expect(b')')?;
        let lanes: SmallVec<[Value; 16]> = SmallVec::from_elem(lane, ty.lanes() as usize);
        aggregate_constant(&mut self.function, &self.module.types, ty, &lanes)
    }

    fn expression_op(&self) -> Option<Op> {
        instruction_op(self.lexer.word()).filter(|op| op.is_pure())
    }

    /// A cast or a `getelementptr`, which say their own types.
    pub(super) fn expression_of_any_type(&mut self) -> Result<Value> {
        let start = self.lexer.start;
        let op = self.expression_op().ok_or_else(|| self.lexer.expected("a type"))?;
        self.expression(op, Type::PTR).at(start)
    }

    /// `ty` is the result's type, unless the expression says another.
    fn expression(&mut self, op: Op, ty: Type) -> Result<Value> {
        self.lexer.advance();
        let flags = self.flags(op)?;
        let predicate = self.predicate(op)?;
        // It only lets a virtual table be split, and dropping it is sound.
        if self.lexer.eat_word("inrange") && self.lexer.is(b'(') {
            self.lexer.skip_brackets(b'(', b')');
        }
        self.lexer.expect(b'(')?;
        let source = if op == Op::Gep { self.ty().and_then(|ty| self.lexer.expect(b',').map(|()| ty))? } else { ty };
        let mut operands: SmallVec<[Value; 4]> = SmallVec::from_slice(&[self.typed_constant()?]);
        let stated = if op.is_cast() { self.lexer.expect_word("to").and_then(|()| self.ty())? } else { ty };
        while self.lexer.has_item(1, b')')? {
            self.lexer.eat_word("inrange");
            operands.push(self.typed_constant()?);
        }
        let (function, types) = (&mut self.function, &self.module.types);
        match op {
            Op::Gep => gep_constant(function, types, source, flags, &operands),
            _ => expression_constant(function, types, op, stated, flags, predicate.into(), &operands),
        }
    }

    /// After `asm`.
    pub(super) fn inline_asm(&mut self) -> Result<Value> {
        let [side_effect, align_stack, intel_dialect, unwinds] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.lexer.eat_word(word));
        let template = self.lexer.string()?.into();
        self.lexer.expect(b',')?;
        let constraints = self.lexer.string()?.into();
        let asm = InlineAsm { template, constraints, side_effect, align_stack, intel_dialect, unwinds };
        Ok(self.function.inline_asm(asm))
    }
}
