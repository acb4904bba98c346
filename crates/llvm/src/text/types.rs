//! Types, and the definitions of named ones.

use super::lexer::{Token, decimal};
use super::outline::Entity;
use super::{Parser, Placed};
use crate::common::{array_type, check_member, function_type, int_type, pointer_type, struct_type, vector_type};
use lemmac_ir::{Result, Type};
use smallvec::SmallVec;

/// The type that one word names, other than an integer.
fn keyword_type(word: &[u8]) -> Option<Type> {
    Some(match word {
        b"ptr" => Type::PTR,
        b"void" => Type::VOID,
        b"half" => Type::HALF,
        b"bfloat" => Type::BFLOAT,
        b"float" => Type::FLOAT,
        b"double" => Type::DOUBLE,
        b"x86_fp80" => Type::X86_FP80,
        b"fp128" => Type::FP128,
        b"ppc_fp128" => Type::PPC_FP128,
        b"x86_mmx" => Type::I64.with_lanes(1),
        b"label" => Type::LABEL,
        b"metadata" => Type::METADATA,
        b"token" => Type::TOKEN,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn is_at_type(&self) -> bool {
        matches!(self.lexer.token, Token::Local | Token::Sign(b'[' | b'<' | b'{'))
            || matches!(self.lexer.word(), [b'i', b'0'..=b'9', ..])
            || keyword_type(self.lexer.word()).is_some()
    }

    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let ty = match self.lexer.word() {
            b"ptr" => Type::PTR,
            b"i32" => Type::I32,
            b"i64" => Type::I64,
            b"i8" => Type::I8,
            b"float" => Type::FLOAT,
            _ => return self.any_type(),
        };
        self.lexer.advance();
        match self.lexer.token {
            Token::Sign(b'*' | b'(') | Token::Word => self.type_suffixes(ty),
            _ => Ok(ty),
        }
    }

    fn any_type(&mut self) -> Result<Type> {
        let start = self.lexer.start;
        let ty = match (self.lexer.token, self.lexer.word()) {
            (Token::Local, _) => self.named_type()?,
            (Token::Sign(b'[' | b'<' | b'{'), _) => self.nested("a type", Self::bracketed_type).at(start)?,
            (_, b"target") => return self.refuse("a target extension type"),
            (_, b"x86_amx") => return self.refuse("x86_amx"),
            (_, word) => {
                let ty = match word {
                    [b'i', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                        int_type(decimal(digits).unwrap_or(u64::MAX)).at(start)?
                    }
                    _ => keyword_type(word).ok_or_else(|| self.lexer.expected("a type"))?,
                };
                self.lexer.advance();
                ty
            }
        };
        self.type_suffixes(ty)
    }

    /// Address spaces, the stars of typed pointers, and lists of parameters.
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            let start = self.lexer.start;
            if self.lexer.eat(b'*') {
                ty = Type::PTR;
            } else if let Some(pointer) = self.address_space()? {
                if !self.lexer.eat(b'*') && ty != Type::PTR {
                    return Err(self.lexer.expected("'*'"));
                }
                ty = pointer;
            } else if self.lexer.eat(b'(') {
                ty = self.nested("a type", |parser| parser.parameter_types(ty)).at(start)?;
            } else {
                return Ok(ty);
            }
        }
    }

    /// The pointer type for `addrspace(N)`, if that comes next.
    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<Type>> {
        if !self.lexer.eat_word("addrspace") {
            return Ok(None);
        }
        self.lexer.expect(b'(')?;
        let start = self.lexer.start;
        let layout = self.module.types.layout();
        let number = match (self.lexer.token, self.lexer.text) {
            (Token::String, b"A") => self.lexer.string().map(|_| layout.alloca_address_space.into()),
            (Token::String, b"P") => self.lexer.string().map(|_| layout.program_address_space.into()),
            _ => self.lexer.unsigned(),
        }?;
        self.lexer.expect(b')')?;
        pointer_type(number).at(start).map(Some)
    }

    /// The type of a function's address: what `addrspace(N)` says, or else the data layout.
    pub(super) fn code_pointer_type(&mut self) -> Result<Type> {
        let default = self.module.types.layout().program_address_space;
        self.address_space()?.map_or_else(|| pointer_type(default.into()), Ok).at(self.lexer.start)
    }

    fn parameter_types(&mut self, result: Type) -> Result<Type> {
        let mut parameters: SmallVec<[Type; 8]> = SmallVec::new();
        let mut variadic = false;
        while !variadic && self.lexer.has_item(parameters.len(), b')')? {
            variadic = self.eat_ellipsis()?;
            if !variadic {
                parameters.push(self.ty()?);
            }
        }
        function_type(&mut self.module.types, result, &parameters, variadic)
    }

    /// Takes `...` and the parenthesis after it.
    pub(super) fn eat_ellipsis(&mut self) -> Result<bool> {
        if self.lexer.eat_word("...") { self.lexer.expect(b')').map(|()| true) } else { Ok(false) }
    }

    pub(super) fn named_type(&mut self) -> Result<Type> {
        let ty = self.named_types.get(&self.lexer.name());
        let ty = ty.ok_or_else(|| self.lexer.error(format!("use of undefined type '{}'", self.lexer.spelling())))?;
        self.lexer.advance();
        Ok(ty)
    }

    fn is_at_struct(&self) -> bool {
        self.lexer.is(b'{') || self.lexer.is(b'<') && self.lexer.next_byte() == b'{'
    }

    fn bracketed_type(&mut self) -> Result<Type> {
        if self.is_at_struct() {
            let (fields, packed) = self.fields()?;
            return struct_type(&mut self.module.types, &fields, packed);
        }
        let is_vector = self.lexer.is(b'<');
        self.lexer.advance();
        if self.lexer.word() == b"vscale" {
            return self.refuse("a scalable vector");
        }
        let length = self.lexer.unsigned()?;
        self.lexer.expect_word("x")?;
        let element = self.ty()?;
        self.lexer.expect(if is_vector { b'>' } else { b']' })?;
        if is_vector { vector_type(length, element) } else { array_type(&mut self.module.types, length, element) }
    }

    /// A struct's fields, and whether it is packed.
    fn fields(&mut self) -> Result<(Vec<Type>, bool)> {
        let packed = self.lexer.eat(b'<');
        self.lexer.expect(b'{')?;
        let mut fields = Vec::new();
        while self.lexer.has_item(fields.len(), b'}')? {
            let (start, field) = (self.lexer.start, self.ty()?);
            check_member(field).at(start)?;
            fields.push(field);
        }
        if packed {
            self.lexer.expect(b'>')?;
        }
        Ok((fields, packed))
    }

    fn skip_type_name(&mut self) -> Result<()> {
        self.lexer.advance();
        self.lexer.expect(b'=')?;
        self.lexer.expect_word("type")
    }

    /// Gives a struct its id. Any other named type is only a second name, and must be defined before its uses.
    pub(super) fn declare_type(&mut self, entity: &Entity) -> Result<()> {
        self.seek(entity.start);
        let name = self.lexer.name();
        if self.named_types.get(&name).is_some() {
            return self.redefinition();
        }
        self.skip_type_name()?;
        if self.is_at_struct() || self.lexer.word() == b"opaque" {
            let ty = self.module.types.declare_struct(name.bytes());
            *self.named_types.slot(name) = Some(ty);
        }
        Ok(())
    }

    pub(super) fn type_definition(&mut self) -> Result<()> {
        let name = self.lexer.name();
        self.skip_type_name()?;
        match self.named_types.get(&name) {
            None => *self.named_types.slot(name) = Some(self.ty()?),
            Some(_) if self.lexer.eat_word("opaque") => {}
            Some(ty) if self.is_at_struct() => {
                let (fields, packed) = self.fields()?;
                self.module.types.set_body(ty, fields.into(), packed);
            }
            Some(_) => return Err(self.lexer.error("redefinition of a type")),
        }
        Ok(())
    }
}
