//! Parses terms: operations with their operands, constant expressions, and types.

use super::{Parsed, Token, TokenKind, mistake};
use lemmac_ir::{Flags, MAX_INT_WIDTH, MAX_LANES, Op, Type};

const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub form: Form,
    pub ty: Option<TypeTerm>,
    pub offset: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Name(String),
    Number(i128),
    Float(f64),
    /// `nuw?` in a condition.
    HasFlags(Flags),
    /// A function or an operator.
    Call(String, Vec<Term>),
    Operation(Box<OperationTerm>),
    /// `name@(...)`
    Named(String, Box<Term>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OperationTerm {
    pub name: String,
    pub flags: Flags,
    pub optional_flags: Flags,
    pub conditional_flags: Vec<(Flags, Term)>,
    pub once: bool,
    pub atomic: bool,
    pub predicate: Option<Term>,
    pub memory: Option<Type>,
    pub operands: Vec<Term>,
}

#[derive(Clone, Debug)]
pub(crate) enum TypeTerm {
    Concrete(Type),
    Variable(String),
    /// `int(WIDTH)`
    Int(Box<Term>),
    /// `element(T)`
    Element(String),
    /// `bits(T)`
    Bits(String),
}

/// Operations that rules may write although the IR has no such opcode.
const SHORTHANDS: [&str; 4] = ["not", "neg", "zext_or_trunc", "sext_or_trunc"];
const KEYWORDS: [&str; 5] = ["if", "when", "let", "for", "then"];

/// From the loosest to the tightest. The unary operators and `^` bind tighter still.
const OPERATORS: [&[&str]; 9] = [
    &["or"],
    &["and"],
    &["==", "!=", "<", "<=", ">", ">=", "divides"],
    &["|"],
    &["xor"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const COMPARISON: usize = 2;

pub(crate) struct Parser<'a> {
    tokens: &'a [Token],
    position: usize,
    depth: usize,
    /// Whether a name is a row of the target's instruction table.
    is_row: &'a dyn Fn(&str) -> bool,
}

pub(crate) fn is_constant_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
}

pub(crate) fn call(name: &str, arguments: Vec<Term>, offset: usize) -> Term {
    Term { form: Form::Call(name.into(), arguments), ty: None, offset }
}

impl<'a> Parser<'a> {
    pub fn new(tokens: &'a [Token], is_row: &'a dyn Fn(&str) -> bool) -> Self {
        Self { tokens, position: 0, depth: 0, is_row }
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.tokens.get(self.position)
    }

    pub fn advance(&mut self) {
        self.position += 1;
    }

    pub fn offset(&self) -> usize {
        self.peek().map_or(self.tokens[self.tokens.len() - 1].end, |token| token.offset)
    }

    pub fn sees(&self, text: &str) -> bool {
        self.sees_ahead(0, text)
    }

    pub fn sees_ahead(&self, distance: usize, text: &str) -> bool {
        self.tokens.get(self.position + distance).is_some_and(|token| token.is(text))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.position += usize::from(seen);
        seen
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = self.peek().map_or("the end of the item".into(), |token| format!("'{}'", token.text));
        mistake(self.offset(), format!("expected {what}, found {found}"))
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("'{text}'")) }
    }

    /// The words from here that dots join, and how many tokens they are.
    fn peek_name(&self) -> Option<(String, usize)> {
        let word = |at: usize| self.tokens.get(self.position + at).filter(|token| token.kind == TokenKind::Word);
        let (mut name, mut length) = (word(0)?.text.to_string(), 1);
        while let Some(next) = word(length + 1).filter(|_| self.sees_ahead(length, ".")) {
            name = format!("{name}.{}", next.text);
            length += 2;
        }
        Some((name, length))
    }

    pub fn name(&mut self) -> Parsed<String> {
        let Some((name, length)) = self.peek_name() else { return self.expected("a name") };
        self.position += length;
        Ok(name)
    }

    pub fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.eat(",") {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return mistake(self.offset(), "this is nested too deeply");
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn sees_operation(&self) -> bool {
        self.peek_name().is_some_and(|(name, _)| {
            let is_opcode = Op::from_name(&name).is_some_and(|op| op >= Op::Add || op == Op::Global);
            is_opcode
                || SHORTHANDS.contains(&&*name)
                || (self.is_row)(&name)
                || is_constant_name(&name) && name.contains('.')
        })
    }

    /// An operation with its operands, or one operand.
    pub fn term(&mut self) -> Parsed<Term> {
        if self.sees_operation() { self.nested(Self::operation) } else { self.operand() }
    }

    fn operation(&mut self) -> Parsed<Term> {
        let offset = self.offset();
        let mut operation = OperationTerm { name: self.name()?, ..Default::default() };
        let ty = self.annotation()?;
        self.modifiers(&mut operation)?;
        match &*operation.name {
            "icmp" | "fcmp" => operation.predicate = Some(self.primary()?),
            "zextload" | "sextload" => operation.memory = Some(self.concrete_type()?),
            _ => {}
        }
        let ends = |token: &Token| token.is(")") || token.is("=>") || KEYWORDS.iter().any(|word| token.is(word));
        if self.peek().is_some_and(|token| !ends(token)) {
            operation.operands = self.list(Self::operand)?;
        }
        Ok(Term { form: Form::Operation(Box::new(operation)), ty, offset })
    }

    fn modifiers(&mut self, operation: &mut OperationTerm) -> Parsed<()> {
        loop {
            if self.eat("once") {
                operation.once = true;
            } else if self.eat("atomic") {
                operation.atomic = true;
            } else if let Some(flags) = self.peek().and_then(|token| Flags::from_name(&token.text)) {
                self.advance();
                if self.eat("?") {
                    operation.optional_flags = operation.optional_flags | flags;
                } else if self.eat("[") {
                    operation.conditional_flags.push((flags, self.condition()?));
                    self.expect("]")?;
                } else {
                    operation.flags = operation.flags | flags;
                }
            } else {
                return Ok(());
            }
        }
    }

    fn operand(&mut self) -> Parsed<Term> {
        let offset = self.offset();
        if self.sees_ahead(1, "@") {
            let name = self.name()?;
            self.advance();
            return Ok(Term { form: Form::Named(name, Box::new(self.nested(Self::operand)?)), ty: None, offset });
        }
        let start = self.position;
        let mut term = if self.eat("(") && self.sees_operation() {
            let operation = self.term()?;
            self.expect(")")?;
            operation
        } else {
            self.position = start;
            self.binary(COMPARISON + 1)?
        };
        term.ty = self.annotation()?.or(term.ty);
        Ok(term)
    }

    fn annotation(&mut self) -> Parsed<Option<TypeTerm>> {
        if self.eat(":") { self.type_term().map(Some) } else { Ok(None) }
    }

    fn type_term(&mut self) -> Parsed<TypeTerm> {
        if self.peek().is_some_and(|token| is_constant_name(&token.text)) {
            return Ok(TypeTerm::Variable(self.name()?));
        }
        if !["int", "element", "bits"].iter().any(|name| self.sees(name)) {
            return self.concrete_type().map(TypeTerm::Concrete);
        }
        let function = self.name()?;
        self.expect("(")?;
        let ty = match &*function {
            "int" => TypeTerm::Int(Box::new(self.condition()?)),
            "element" => TypeTerm::Element(self.name()?),
            _ => TypeTerm::Bits(self.name()?),
        };
        self.expect(")")?;
        Ok(ty)
    }

    pub fn concrete_type(&mut self) -> Parsed<Type> {
        if !self.eat("<") {
            return self.scalar_type();
        }
        let lanes =
            self.peek().and_then(|token| token.text.parse().ok()).filter(|lanes| (1..=MAX_LANES).contains(lanes));
        let Some(lanes) = lanes else { return self.expected("a number of lanes") };
        self.advance();
        self.expect("x")?;
        let element = self.scalar_type()?;
        self.expect(">")?;
        Ok(element.with_lanes(lanes))
    }

    fn scalar_type(&mut self) -> Parsed<Type> {
        let text = self.peek().map_or("", |token| &token.text);
        let width = text.strip_prefix('i').and_then(|digits| digits.parse().ok());
        let named = [Type::HALF, Type::BFLOAT, Type::FLOAT, Type::DOUBLE, Type::FP128, Type::PTR];
        let int = width.filter(|width| (1..=MAX_INT_WIDTH).contains(width)).map(Type::int);
        let Some(ty) = int.or(named.into_iter().find(|ty| ty.to_string() == text)) else {
            return self.expected("a type");
        };
        self.advance();
        Ok(ty)
    }

    /// A constant expression, with comparisons and logic.
    pub fn condition(&mut self) -> Parsed<Term> {
        self.nested(|parser| parser.binary(0))
    }

    fn binary(&mut self, level: usize) -> Parsed<Term> {
        let offset = self.offset();
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        if level == COMPARISON && self.eat("not") {
            return Ok(call("not", vec![self.nested(|parser| parser.binary(level))?], offset));
        }
        let mut left = self.binary(level + 1)?;
        // No operator starts a line, so that `or a, b` after a `let` is an operation.
        for _ in 0..MAX_DEPTH {
            let operator =
                self.peek().filter(|token| !token.starts_line && operators.iter().any(|text| token.is(text)));
            let Some(operator) = operator else { return Ok(left) };
            self.advance();
            left = call(&operator.text, vec![left, self.binary(level + 1)?], offset);
        }
        mistake(offset, "this expression is too long")
    }

    fn unary(&mut self) -> Parsed<Term> {
        let offset = self.offset();
        if self.eat("-") {
            let mut term = self.nested(Self::unary)?;
            term.form = match term.form {
                Form::Number(number) => Form::Number(-number),
                Form::Float(number) => Form::Float(-number),
                _ => return Ok(call("-", vec![Term { form: Form::Number(0), ty: None, offset }, term], offset)),
            };
            return Ok(term);
        }
        if self.eat("~") {
            return Ok(call("~", vec![self.nested(Self::unary)?], offset));
        }
        let base = self.primary()?;
        if !self.eat("^") {
            return Ok(base);
        }
        if !matches!(base.form, Form::Number(2)) {
            return mistake(offset, "only 2 can be raised to a power; exclusive or is 'xor'");
        }
        Ok(call("2^", vec![self.nested(Self::unary)?], offset))
    }

    pub fn primary(&mut self) -> Parsed<Term> {
        let offset = self.offset();
        if self.eat("(") {
            let inner = self.condition()?;
            self.expect(")")?;
            return Ok(inner);
        }
        let Some(token) = self.peek().filter(|token| token.kind == TokenKind::Word) else {
            return self.expected("a name, a number or '('");
        };
        self.advance();
        let text = &*token.text;
        let form = if text.starts_with(|first: char| first.is_ascii_digit()) {
            let digits = text.replace('_', "");
            let integer = digits.strip_prefix("0x").map_or(digits.parse(), |hex| i128::from_str_radix(hex, 16));
            match (integer, digits.parse()) {
                (Ok(number), _) => Form::Number(number),
                (_, Ok(number)) if text.contains('.') => Form::Float(number),
                _ => return mistake(offset, format!("'{text}' is not a number")),
            }
        } else if let Some(flags) = Flags::from_name(text).filter(|_| self.eat("?")) {
            Form::HasFlags(flags)
        } else if self.peek().is_some_and(|next| next.is("(") && next.offset == token.end) {
            self.advance();
            let arguments = self.list(Self::condition)?;
            self.expect(")")?;
            Form::Call(text.into(), arguments)
        } else {
            match text {
                "infinity" => Form::Float(f64::INFINITY),
                "nan" => Form::Float(f64::from_bits(0x7ff8 << 48)),
                _ => Form::Name(text.into()),
            }
        };
        Ok(Term { form, ty: None, offset })
    }
}
