//! Checks a rule's clauses, resolves its names and gives every node a type.

mod expressions;
mod floats;
mod meanings;
mod nodes;
mod types;

pub(crate) use meanings::{elaborate_meaning, elaborate_truth_table};
pub(crate) use types::signature;

use crate::syntax::{Item, Parsed, Parser, Term, items, mistake};
use crate::{Allowed, Expr, Node, NodeId, Rule, RuleError, RuleKind, Shape, Source, Table, TypeId};
use lemmac_ir::{Flags, MAX_INT_WIDTH, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use types::TypeSolver;

/// `define name(PARAMETERS) = expression`, which holds for the rest of its file.
type Definitions = FxHashMap<String, (Vec<String>, Term)>;

struct Clauses {
    kind: RuleKind,
    name: String,
    against: Option<String>,
    pattern: Term,
    result: Option<Term>,
    condition_code: Option<Term>,
    side: SideClauses,
}

/// The clauses that may stand anywhere.
#[derive(Default)]
struct SideClauses {
    types: Vec<(Option<String>, Allowed, usize)>,
    lets: FxHashMap<String, Term>,
    conditions: Vec<Term>,
    profit: Vec<Term>,
}

struct Elaborator<'a> {
    kind: RuleKind,
    table: &'a Table,
    definitions: &'a Definitions,
    lets: &'a FxHashMap<String, Term>,
    nodes: Vec<Node>,
    types: TypeSolver,
    main_type: TypeId,
    values: FxHashMap<String, NodeId>,
    /// Names for numbers that are no nodes: predicates, strides, the `LEN` of `ones(LEN)`, and parameters.
    numbers: FxHashMap<String, Expr>,
    /// Constants of the pattern that must equal an expression, which may use names bound after them.
    equations: Vec<(NodeId, &'a Term)>,
    conditions: Vec<Expr>,
    optional_flags: Flags,
    /// How many `let`s and definitions are being expanded, and how many have been: both are bounded.
    depth: usize,
    expansions: usize,
}

impl<'a> Elaborator<'a> {
    fn new(kind: RuleKind, table: &'a Table, definitions: &'a Definitions, lets: &'a FxHashMap<String, Term>) -> Self {
        let mut types = TypeSolver::default();
        Self {
            kind,
            table,
            definitions,
            lets,
            nodes: Vec::new(),
            main_type: types.fresh(),
            types,
            values: FxHashMap::default(),
            numbers: FxHashMap::default(),
            equations: Vec::new(),
            conditions: Vec::new(),
            optional_flags: Flags::NONE,
            depth: 0,
            expansions: 0,
        }
    }
}

/// Every member of every rule in these files, in order. `select` and `condition` rules name rows of `table`.
pub fn parse_rules(sources: &[Source], table: &Table) -> Result<Vec<Rule>, RuleError> {
    let (mut rules, mut names) = (Vec::new(), FxHashSet::default());
    for source in sources {
        parse_file(source, table, &mut rules, &mut names).map_err(|mistake| source.error(mistake))?;
    }
    Ok(rules)
}

fn parse_file(source: &Source, table: &Table, rules: &mut Vec<Rule>, names: &mut FxHashSet<String>) -> Parsed<()> {
    let (mut definitions, mut previous_start) = (Definitions::default(), None);
    let is_row = |name: &str| table.find(name).is_some();
    for item in items(&source.text)? {
        let mut parser = Parser::new(&item.tokens, &is_row);
        if parser.eat("define") {
            let name = parser.name()?;
            parser.expect("(")?;
            let parameters = parser.list(Parser::name)?;
            parser.expect(")")?;
            parser.expect("=")?;
            definitions.insert(name, (parameters, parser.condition()?));
        } else {
            let clauses = clauses(&mut parser)?;
            if previous_start.replace(item.span.start) != Some(item.span.start) && !names.insert(clauses.name.clone()) {
                return mistake(item.span.start, format!("there is already a rule named '{}'", clauses.name));
            }
            rules.push(elaborate(source, &item, &clauses, table, &definitions)?);
        }
        if parser.peek().is_some() {
            return parser.expected("'if', 'when' or the end of the item");
        }
    }
    Ok(())
}

fn clauses(parser: &mut Parser) -> Parsed<Clauses> {
    use RuleKind::*;
    let kinds = [("rule", Combine), ("lower", Lower), ("keep", Keep), ("select", Select), ("condition", Condition)];
    let Some((_, kind)) = kinds.into_iter().find(|(keyword, _)| parser.eat(keyword)) else {
        return parser.expected("'rule', 'lower', 'keep', 'select', 'condition', 'list' or 'define'");
    };
    let name = parser.name()?;
    let against = if kind == Keep { Some(parser.expect("against").and_then(|()| parser.name())?) } else { None };
    let mut side = SideClauses::default();
    side.parse(parser)?;
    let pattern = parser.term()?;
    let (mut result, mut condition_code) = (None, None);
    if kind != Keep {
        parser.expect("=>")?;
        side.parse(parser)?;
        result = Some(parser.term()?);
    }
    if kind == Condition {
        parser.expect("then")?;
        condition_code = Some(parser.condition()?);
    }
    side.parse(parser)?;
    Ok(Clauses { kind, name, against, pattern, result, condition_code, side })
}

impl SideClauses {
    fn parse(&mut self, parser: &mut Parser) -> Parsed<()> {
        loop {
            let offset = parser.offset();
            if parser.eat("if") {
                self.conditions.extend(parser.list(Parser::condition)?);
            } else if parser.eat("when") {
                self.profit.extend(parser.list(Parser::condition)?);
            } else if parser.eat("let") {
                let name = parser.name()?;
                parser.expect("=")?;
                let is_number = crate::syntax::is_constant_name(&name);
                let term = if is_number { parser.condition()? } else { parser.term()? };
                if self.lets.insert(name.clone(), term).is_some() {
                    return mistake(offset, format!("'{name}' is defined twice"));
                }
            } else if parser.eat("for") {
                let variable = if parser.sees_ahead(1, "in") { Some(parser.name()?) } else { None };
                parser.eat("in");
                let allowed = if parser.eat("any") { Allowed::Any } else { Allowed::Listed(parser.list(type_range)?) };
                self.types.push((variable, allowed, offset));
            } else {
                return Ok(());
            }
        }
    }
}

fn type_range(parser: &mut Parser) -> Parsed<(Type, Type)> {
    if parser.eat("ints") {
        return Ok((Type::I1, Type::int(MAX_INT_WIDTH)));
    }
    let (offset, low) = (parser.offset(), parser.concrete_type()?);
    let high = if parser.eat("..") { parser.concrete_type()? } else { low };
    if low != high && !(low.is_scalar_int() && high.is_scalar_int() && low < high) {
        return mistake(offset, "a range goes from an integer type to a wider one");
    }
    Ok((low, high))
}

fn elaborate(
    source: &Source,
    item: &Item,
    clauses: &Clauses,
    table: &Table,
    definitions: &Definitions,
) -> Parsed<Rule> {
    let (start, side) = (item.span.start, &clauses.side);
    let mut this = Elaborator::new(clauses.kind, table, definitions, &side.lets);
    let root = this.pattern(&clauses.pattern, true)?;
    let typed_by = match &this.nodes[root].shape {
        Shape::Operation(root) if matches!(root.op, Op::ICmp | Op::FCmp | Op::Store | Op::CondBr) => root.operands[0],
        _ => root,
    };
    this.types.unify(this.main_type, this.nodes[typed_by].ty, start)?;
    this.types.name_unless_taken("T", this.main_type);
    for (variable, allowed, offset) in &side.types {
        let ty = variable.as_ref().map_or(Ok(this.main_type), |name| this.types.named(name, *offset))?;
        this.types.restrict(ty, allowed, *offset)?;
    }
    this.solve_equations()?;
    let result = clauses.result.as_ref().map(|term| this.whole_result(term, root)).transpose()?;
    let condition_code = clauses.condition_code.as_ref().map(|term| this.expression(term)).transpose()?;
    for term in &side.conditions {
        let condition = this.proved_condition(term)?;
        this.conditions.push(condition);
    }
    let profit = side.profit.iter().map(|term| this.expression(term)).collect::<Parsed<_>>()?;
    let mut rule = Rule {
        kind: clauses.kind,
        name: clauses.name.clone(),
        against: clauses.against.clone(),
        place: source.place(start),
        text: source.text[item.span.clone()].into(),
        choices: item.choices.clone(),
        nodes: this.nodes,
        root,
        result,
        condition_code,
        types: Vec::new(),
        main_type: this.main_type,
        lifts_to_vectors: false,
        conditions: this.conditions,
        profit,
    };
    this.types.finish(&mut rule, start)?;
    Ok(rule)
}
