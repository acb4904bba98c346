//! What machine instructions do: the `means` clauses of an instruction table.
//!
//! A meaning is a rule's result whose pattern is the row's operands, with every type known. Only proofs and tests read
//! meanings, so [`Table::parse`](crate::Table::parse) skips them.

use crate::elaborate::{elaborate_meaning, elaborate_truth_table};
use crate::matcher::{compute, exact_float_bits};
use crate::syntax::{Item, Parsed, Parser, Term, Token, items, mistake, split_commas, substitute};
use crate::table::{MEANING_ITEMS, Row};
use crate::{Argument, Expr, Node, NodeId, Property, RuleError, Shape, Source};
use lemmac_ir::{ApInt, Datum, Inst, Op, Type, Types, evaluate};
use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};
use rustc_hash::FxHashMap;

const MAX_EXPANSIONS: usize = 64;

/// Every result is zero-extended to its whole register.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Value(NodeId),
    /// An integer with a bit for each flag.
    Flags(NodeId),
    /// Reads a `memory`, and extends it to a `result`.
    Load {
        address: NodeId,
        memory: Type,
        signed: bool,
        result: Type,
        atomic: bool,
    },
    Store {
        value: NodeId,
        address: NodeId,
        atomic: bool,
    },
    /// Goes to the label if this `i1` holds.
    Branch(NodeId),
}

#[derive(Clone, Debug)]
pub struct Meaning {
    /// The row's inputs but its label, and then pure operations that within the domain are never poison or undefined.
    /// A register or a symbol is a variable, which reads the low bits at its type. A condition is an `i1` variable,
    /// and an immediate is an `i64` constant that is read as signed.
    pub nodes: Vec<Node>,
    pub types: Vec<Type>,
    /// These hold of any immediates that the row can encode.
    pub domain: Vec<Expr>,
    pub effect: Effect,
    /// It holds only where this immediate has this value.
    pub case: Option<(NodeId, i64)>,
}

#[derive(Clone, Debug, Default)]
pub struct Meanings {
    rows: Vec<Vec<Meaning>>,
    truth_tables: Vec<(i64, u16)>,
}

/// The type at which each kind of register is read, unless a meaning says otherwise.
pub(crate) type Kinds = FxHashMap<String, Type>;

type Rows = FxHashMap<String, (usize, Row, Vec<Term>)>;

/// `define name(PARAMETERS) = ...`, which holds for the rest of its file.
struct Definition<'a> {
    name: &'a Token,
    parameters: Vec<&'a [Token]>,
    body: &'a [Token],
}

/// What the parentheses at the start enclose, split at commas, and what follows them.
fn arguments(tokens: &[Token]) -> Option<(Vec<&[Token]>, &[Token])> {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth <= 0
    })?;
    tokens[0].is("(").then(|| (split_commas(&tokens[1..end]), &tokens[end + 1..]))
}

impl<'a> Definition<'a> {
    fn parse(item: &'a Item) -> Parsed<Self> {
        if let [_, name, rest @ ..] = &item.tokens[..]
            && let Some((parameters, [equals, body @ ..])) = arguments(rest)
            && equals.is("=")
            && parameters.iter().all(|parameter| parameter.len() == 1)
        {
            return Ok(Self { name, parameters, body });
        }
        mistake(item.span.start, "expected 'define name(a, b) = ...'")
    }
}

fn expand(mut tokens: Vec<Token>, definitions: &[Definition]) -> Parsed<Vec<Token>> {
    for _ in 0..MAX_EXPANSIONS {
        let use_at = |at: usize| {
            let definition = definitions.iter().find(|definition| tokens[at].is(&definition.name.text))?;
            Some((at, definition, arguments(&tokens[at + 1..])?))
        };
        let Some((at, definition, (values, rest))) = (0..tokens.len()).find_map(use_at) else { return Ok(tokens) };
        if values.len() != definition.parameters.len() {
            return mistake(tokens[at].offset, format!("this takes {} arguments", definition.parameters.len()));
        }
        tokens = [&tokens[..at], &substitute(definition.body, &definition.parameters, &values), rest].concat();
    }
    mistake(tokens[0].offset, "a definition here uses itself, or expands too far")
}

/// `SIZE = 2`
fn case(parser: &mut Parser) -> Parsed<(String, i64)> {
    let name = parser.name()?;
    parser.expect("=")?;
    let Some(value) = parser.peek().and_then(|token| token.text.parse().ok()) else {
        return parser.expected("a number");
    };
    parser.advance();
    Ok((name, value))
}

impl Meanings {
    /// Rows are numbered as in the [`Table`](crate::Table) of the same files.
    pub fn parse(sources: &[Source]) -> Result<Self, RuleError> {
        let (mut meanings, mut kinds, mut files) = (Self::default(), Kinds::default(), Vec::new());
        for source in sources {
            let items = items(&source.text).map_err(|mistake| source.error(mistake))?;
            meanings.add_declarations(&items, &mut kinds).map_err(|mistake| source.error(mistake))?;
            files.push(items);
        }
        let mut rows = Rows::default();
        for (source, items) in sources.iter().zip(&files) {
            meanings.add_rows(items, &kinds, &mut rows).map_err(|mistake| source.error(mistake))?;
        }
        Ok(meanings)
    }

    fn add_declarations(&mut self, items: &[Item], kinds: &mut Kinds) -> Parsed<()> {
        let mut flags = Vec::new();
        for item in items {
            let mut parser = Parser::new(&item.tokens, &|_| false);
            if parser.eat("kind") {
                let name = parser.name()?.replace('.', "_").to_uppercase();
                parser.expect("=")?;
                kinds.insert(name, parser.concrete_type()?);
            } else if parser.eat("flags") {
                flags = parser.list(Parser::name)?;
            } else if parser.eat("condition") {
                let Ok(code) = parser.name()?.parse() else { return mistake(item.span.start, "expected a code") };
                parser.expect("=")?;
                self.truth_tables.push((code, elaborate_truth_table(&parser.condition()?, &flags)?));
            } else {
                continue;
            }
            if parser.peek().is_some() {
                return parser.expected("the end of the item");
            }
        }
        Ok(())
    }

    /// `rows` gets each row with what its fields say of its immediates.
    fn add_rows(&mut self, items: &[Item], kinds: &Kinds, rows: &mut Rows) -> Parsed<()> {
        let mut definitions = Vec::new();
        for item in items {
            let keyword = &*item.tokens[0].text;
            if keyword == "define" {
                definitions.push(Definition::parse(item)?);
            }
            if keyword != "means" && MEANING_ITEMS.contains(&keyword) {
                continue;
            }
            let tokens = expand(item.tokens.clone(), &definitions)?;
            let mut parser = Parser::new(&tokens, &|_| false);
            let (name, case) = if parser.eat("means") {
                (parser.name()?, parser.eat("for").then(|| case(&mut parser)).transpose()?)
            } else {
                let (row, limits) = Row::parse(&mut parser)?;
                let name = row.name.clone();
                rows.insert(name.clone(), (self.rows.len(), row, limits));
                self.rows.push(Vec::new());
                if !parser.eat("means") {
                    continue;
                }
                (name, None)
            };
            let Some((index, row, limits)) = rows.get(&name) else {
                return mistake(item.span.start, format!("no row '{name}' comes before this"));
            };
            self.rows[*index].push(elaborate_meaning(&mut parser, row, limits, kinds, case)?);
        }
        Ok(())
    }

    /// A row has one meaning, or one for each of some values of an immediate.
    pub fn cases(&self, row: usize) -> &[Meaning] {
        self.rows.get(row).map_or(&[], Vec::as_slice)
    }

    /// What a row means with a rule's arguments.
    pub fn of(&self, row: usize, arguments: &[Argument]) -> Option<&Meaning> {
        let is_given = |(operand, value): (NodeId, i64)| matches!(arguments.get(operand), Some(Argument::Immediate(given)) if number(given, &[], &[]) == Some(value.into()));
        self.cases(row).iter().find(|meaning| meaning.case.is_none_or(is_given))
    }

    /// Bit `k` says whether a condition code holds when the flags are `k`.
    pub fn truth_table(&self, code: i64) -> Option<u16> {
        self.truth_tables.iter().find(|known| known.0 == code).map(|known| known.1)
    }
}

/// The value of an expression, given the types and each immediate by its node.
pub(crate) fn number(expression: &Expr, types: &[Type], immediates: &[i64]) -> Option<BigInt> {
    let of = |inner| number(inner, types, immediates);
    Some(match expression {
        Expr::Number(number) => (*number).into(),
        Expr::FloatBits(number, ty) => exact_float_bits(number.to_bits(), types.get(*ty)?.scalar())?.into(),
        Expr::Property(Property::Signed, node) => (*immediates.get(*node)?).into(),
        Expr::Property(..) | Expr::Relation(..) | Expr::HasFlags(_) => return None,
        Expr::Width(ty) => types.get(*ty)?.width().into(),
        Expr::Lanes(ty) => types.get(*ty)?.lanes().into(),
        Expr::Apply(builtin, arguments) => compute(*builtin, |index| of(&arguments[index]))?,
    })
}

/// The low bits of a register as a value of this type.
pub fn datum_in_register(ty: Type, bits: u128) -> Datum {
    let lane = |index| Datum::Bits(ApInt::new(ty.width(), bits >> (index * ty.width())));
    if ty.is_vector() { Datum::Members((0..ty.lanes()).map(lane).collect()) } else { lane(0) }
}

/// A value zero-extended to a register, unless some of it is poison.
pub fn register_holding(ty: Type, datum: &Datum) -> Option<u128> {
    let lane = |index: u32| Some(datum.member(index as usize).bits()?.to_u128()? << (index * ty.width()));
    (0..ty.lanes().max(1)).map(lane).sum()
}

impl Meaning {
    pub fn type_of(&self, node: NodeId) -> Type {
        self.types[self.nodes[node].ty]
    }

    /// Whether the immediates, which are given by operand, are in the domain.
    pub fn admits(&self, immediates: &[i64]) -> bool {
        self.domain.iter().all(|condition| number(condition, &self.types, immediates).is_some_and(|is| !is.is_zero()))
    }

    /// The value of each node, given the bits of each operand.
    pub fn evaluate(&self, operands: &[u128]) -> Option<Vec<Datum>> {
        let immediates: Vec<i64> = operands.iter().map(|&bits| bits as i64).collect();
        let number = |expression| number(expression, &self.types, &immediates);
        let (types, mut data) = (Types::default(), Vec::<Datum>::new());
        for (index, node) in self.nodes.iter().enumerate() {
            let ty = self.types[node.ty];
            let datum = match &node.shape {
                Shape::Literal(value) => Datum::Bits(ApInt::from_bigint(ty.width(), &number(value)?)),
                Shape::Operation(operation) => {
                    let from: Vec<Type> = operation.operands.iter().map(|&operand| self.type_of(operand)).collect();
                    let inputs: Vec<Datum> = operation.operands.iter().map(|&operand| data[operand].clone()).collect();
                    let predicate = operation.predicate.as_ref().map_or(Some(0), |code| number(code)?.to_u8())?;
                    let op = if operation.resizes && from[0].width() >= ty.width() { Op::Trunc } else { operation.op };
                    evaluate(&types, &Inst::new(op, ty).with_aux(predicate), &from, &inputs).ok()?
                }
                _ => datum_in_register(ty, *operands.get(index)?),
            };
            data.push(datum);
        }
        Some(data)
    }
}
