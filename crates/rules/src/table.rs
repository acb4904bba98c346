//! A target's instruction table: one row for each instruction, with its operands, text and encoding.

use crate::syntax::{Form, Parsed, Parser, Term, TokenKind, call, is_constant_name, items_except, mistake};
use crate::{RuleError, Source};
use rustc_hash::FxHashMap;
use std::fmt::Write;

const MAX_IMMEDIATES: usize = 3;
/// The items that only [`Meanings`](crate::Meanings) reads.
pub(crate) const MEANING_ITEMS: [&str; 5] = ["kind", "flags", "condition", "define", "means"];
const TRAITS: [&str; 11] = [
    "terminator",
    "conditional",
    "indirect",
    "return",
    "call",
    "loads",
    "stores",
    "ordered",
    "writes_flags",
    "reads_flags",
    "uses_frame",
];

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum OperandKind {
    /// The name of one of the target's kinds of register operand.
    Register(String),
    Immediate,
    Condition,
    Symbol,
    /// A branch's distance, which rules leave out.
    Label,
}

#[derive(Clone, Debug)]
pub struct RowOperand {
    pub name: String,
    pub kind: OperandKind,
    /// `tied`, `early` or `base`.
    pub modifier: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub name: String,
    pub result: Option<RowOperand>,
    pub inputs: Vec<RowOperand>,
    traits: Vec<String>,
    /// With each operand's name replaced by `r` or `i` and its position among the registers or the immediates.
    pub text: String,
    /// The body of a Rust function from registers and immediates to bits. A pseudo-instruction has none.
    pub encoder: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub rows: Vec<Row>,
    by_name: FxHashMap<String, usize>,
}

impl Table {
    pub fn parse(sources: &[Source]) -> Result<Self, RuleError> {
        let mut table = Self::default();
        for source in sources {
            table.add_file(&source.text).map_err(|mistake| source.error(mistake))?;
        }
        Ok(table)
    }

    fn add_file(&mut self, text: &str) -> Parsed<()> {
        for item in items_except(text, &MEANING_ITEMS)? {
            let (row, _) = Row::parse(&mut Parser::new(&item.tokens, &|_| false))?;
            if self.by_name.insert(row.name.clone(), self.rows.len()).is_some() {
                return mistake(item.span.start, format!("there is already a row named '{}'", row.name));
            }
            self.rows.push(row);
        }
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Rust source for an opcode constant for each row, and for `ROWS`.
    pub fn to_rust(&self) -> String {
        let (mut constants, mut rows) = (String::new(), String::new());
        for (index, row) in self.rows.iter().enumerate() {
            let constant = row.name.replace('.', "_").to_uppercase();
            let _ = writeln!(constants, "pub const {constant}: Opcode = Opcode::of_row({index});");
            let _ = writeln!(rows, "    {},", row.to_rust());
        }
        format!("{constants}pub static ROWS: [Row; {}] = [\n{rows}];\n", self.rows.len())
    }
}

/// Whether the rule language computes a field's expression as the encoder does.
fn is_portable(term: &Term) -> bool {
    match &term.form {
        Form::Call(function, arguments) => {
            ["+", "-", "*", ">>", "&", "<", "<=", "=="].contains(&&**function) && arguments.iter().all(is_portable)
        }
        _ => true,
    }
}

fn operand(parser: &mut Parser) -> Parsed<RowOperand> {
    let modifier = ["tied", "early", "base"].into_iter().find(|word| parser.eat(word)).map(String::from);
    let name = parser.name()?;
    if is_constant_name(&name) {
        return Ok(RowOperand { name, kind: OperandKind::Immediate, modifier });
    }
    parser.expect(":")?;
    let kind = match &*parser.name()? {
        "condition" => OperandKind::Condition,
        "symbol" => OperandKind::Symbol,
        "label" => OperandKind::Label,
        register => OperandKind::Register(register.replace('.', "_").to_uppercase()),
    };
    Ok(RowOperand { name, kind, modifier })
}

impl Row {
    /// Stops at `means`. Also gives conditions that hold of whatever the row can encode.
    pub(crate) fn parse(parser: &mut Parser) -> Parsed<(Self, Vec<Term>)> {
        parser.expect("row")?;
        let start = parser.offset();
        let mut row = Self {
            name: parser.name()?,
            result: None,
            inputs: Vec::new(),
            traits: Vec::new(),
            text: String::new(),
            encoder: None,
        };
        let sees_operand =
            |parser: &Parser| !parser.sees("is") && parser.peek().is_some_and(|token| token.kind == TokenKind::Word);
        if sees_operand(parser) {
            row.inputs = parser.list(operand)?;
        }
        if parser.eat("=") {
            row.result = row.inputs.pop();
            if sees_operand(parser) {
                row.inputs = parser.list(operand)?;
            }
        }
        if row.positions(false).count() > MAX_IMMEDIATES {
            return mistake(start, format!("a row has at most {MAX_IMMEDIATES} operands that are not registers"));
        }
        if parser.eat("is") {
            row.traits = parser.list(|parser| match TRAITS.iter().find(|word| parser.eat(word)) {
                Some(word) => Ok(word.to_uppercase()),
                None => parser.expected(&format!("one of {}", TRAITS.join(", "))),
            })?;
        }
        let Some(text) = parser.peek().filter(|token| token.kind == TokenKind::String) else {
            return parser.expected("the assembly text");
        };
        row.text = row.number_operands(&text.text, text.offset)?;
        parser.advance();
        let mut limits = Vec::new();
        if parser.peek().is_some_and(|token| !token.is("means")) {
            row.encoder = Some(row.encoder(parser, &mut limits)?);
        }
        Ok((row, limits))
    }

    fn positions(&self, registers: bool) -> impl Iterator<Item = &RowOperand> {
        self.result
            .iter()
            .chain(&self.inputs)
            .filter(move |operand| matches!(operand.kind, OperandKind::Register(_)) == registers)
    }

    /// `('r', 1)` for the second register, `('i', 0)` for the first immediate.
    fn locate(&self, name: &str, offset: usize) -> Parsed<(char, usize)> {
        let find = |registers| self.positions(registers).position(|operand| operand.name == name);
        let found = find(true).map(|index| ('r', index)).or(find(false).map(|index| ('i', index)));
        found.map_or_else(|| mistake(offset, format!("the row has no operand '{name}'")), Ok)
    }

    fn number_operands(&self, text: &str, offset: usize) -> Parsed<String> {
        let mut pieces = text.split('{');
        let mut numbered = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            // A brace with a space after it opens a list of registers.
            let (name, rest) = piece.split_at(piece.find([':', '}', ' ']).unwrap_or(0));
            let place = if name.is_empty() {
                String::new()
            } else {
                self.locate(name, offset).map(|(list, index)| format!("{list}{index}"))?
            };
            let _ = write!(numbered, "{{{place}{rest}");
        }
        Ok(numbered)
    }

    /// Reads the fields from the highest bit down, and then any `if`.
    fn encoder(&self, parser: &mut Parser, limits: &mut Vec<Term>) -> Parsed<String> {
        let start = parser.offset();
        let (mut fixed, mut fields, mut remaining) = (0u32, String::new(), 32u32);
        while let Some(token) = parser.peek().filter(|token| !token.is("if") && !token.is("means")) {
            let is_literal = !parser.sees_ahead(1, ":") && token.text.bytes().all(|digit| matches!(digit, b'0' | b'1'));
            let (value, width) = if is_literal {
                parser.advance();
                (None, token.text.len() as u32)
            } else {
                let term = parser.primary()?;
                let value = self.rust_expression(&term)?;
                let width = if parser.eat(":") { parser.name()?.parse().ok() } else { Some(5) };
                let Some(width) = width else { return mistake(token.offset, "expected a field's width") };
                if is_portable(&term) {
                    let bits = Term { form: Form::Number(i128::from(width)), ty: None, offset: token.offset };
                    limits.push(call("fits_unsigned", vec![term, bits], token.offset));
                }
                (Some(value), width)
            };
            let Some(left) = remaining.checked_sub(width) else {
                return mistake(start, "the fields have more than 32 bits");
            };
            remaining = left;
            match value {
                Some(value) => drop(write!(fields, " | field({value}, {width}, {remaining})?")),
                None => fixed |= u32::from_str_radix(&token.text, 2).unwrap_or(0) << remaining,
            }
        }
        if remaining != 0 {
            return mistake(start, format!("the fields have {} bits, not 32", 32 - remaining));
        }
        let mut checks = String::new();
        if parser.eat("if") {
            for condition in parser.list(Parser::condition)? {
                let _ = write!(checks, "require({})?; ", self.rust_expression(&condition)?);
                limits.extend(Some(condition).filter(is_portable));
            }
        }
        if parser.peek().is_some_and(|token| !token.is("means")) {
            parser.expected("'means' or the end of the row")
        } else {
            Ok(format!("{checks}Some(opcode({fixed:#x}){fields})"))
        }
    }

    /// Every operator becomes a call of a function that returns an `Option<i64>`, as the target's own functions do.
    fn rust_expression(&self, term: &Term) -> Parsed<String> {
        const OPERATORS: [(&str, &str); 13] = [
            ("+", "sum"),
            ("-", "difference"),
            ("*", "product"),
            ("/", "exact_quotient"),
            ("%", "modulo"),
            (">>", "shifted_right"),
            ("<<", "shifted_left"),
            ("&", "masked"),
            ("|", "merged"),
            ("xor", "flipped"),
            ("<", "less"),
            ("<=", "at_most"),
            ("==", "equal"),
        ];
        match &term.form {
            Form::Number(number) => Ok(number.to_string()),
            Form::Name(name) => self.locate(name, term.offset).map(|(list, index)| format!("_{list}[{index}]")),
            Form::Call(function, arguments) => {
                let function =
                    OPERATORS.iter().find(|(operator, _)| operator == function).map_or(&**function, |found| found.1);
                let arguments =
                    arguments.iter().map(|argument| self.rust_expression(argument)).collect::<Parsed<Vec<_>>>()?;
                Ok(format!("{function}({})?", arguments.join(", ")))
            }
            _ => mistake(term.offset, "expected an integer expression"),
        }
    }

    fn to_rust(&self) -> String {
        let list = |items: Vec<String>| format!("&[{}]", items.join(", "));
        let register = |operand: &RowOperand| match (&operand.kind, &operand.modifier) {
            (OperandKind::Register(kind), Some(modifier)) => format!("kind::{kind}.{modifier}()"),
            (OperandKind::Register(kind), None) => format!("kind::{kind}"),
            (other, _) => format!(
                "Immediate::{}",
                if *other == OperandKind::Immediate { "Number".into() } else { format!("{other:?}") }
            ),
        };
        let reads_flags = self.inputs.iter().any(|input| input.kind == OperandKind::Condition).then_some("READS_FLAGS");
        let traits =
            self.traits.iter().map(|name| &**name).chain(reads_flags).map(|name| format!(".with(Traits::{name})"));
        format!(
            "Row {{ name: {:?}, traits: Traits::NONE{}, has_result: {}, registers: {}, immediates: {}, text: {:?}, encode: {} }}",
            self.name,
            traits.collect::<String>(),
            self.result.is_some(),
            list(self.positions(true).map(register).collect()),
            list(self.positions(false).map(register).collect()),
            self.text,
            self.encoder.as_ref().map_or("None".into(), |body| format!("Some(|_r, _i| {{ {body} }})")),
        )
    }
}
