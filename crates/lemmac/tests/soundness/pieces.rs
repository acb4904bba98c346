//! The patterns of the optimizer's rules, as text. Functions that are made of these reach far more rewrites than
//! functions of random operations do.

use lemmac_ir::{Compound, Convention, Global, GlobalId, GlobalKind, Module, Op, Signature, Value};
use lemmac_rules::{Random, Rule, RuleKind, Source, Table, example, parse_rules};

pub struct Piece {
    /// Their types. The first values are named after them: `%0`, `%1` and so on.
    pub parameters: Vec<String>,
    /// The name, the type and the operation of each instruction. The last is the result.
    pub lines: Vec<[String; 3]>,
}

pub struct Rules(Vec<Vec<Rule>>);

impl Rules {
    pub fn read() -> Self {
        let source = |&(name, text): &(&str, &str)| Source { name: name.into(), text: text.into() };
        let sources: Vec<Source> = lemmac_opt::RULE_SOURCES.iter().map(source).collect();
        let mut rules = parse_rules(&sources, &Table::default()).unwrap();
        rules.retain(|rule| rule.kind == RuleKind::Combine);
        Self(rules.chunk_by(|left, right| left.place == right.place).map(Vec::from).collect())
    }

    pub fn pieces(&self, count: usize, random: &mut Random) -> Vec<Piece> {
        let draw = || {
            let family = random.pick(&self.0);
            Some(piece_of(random.pick(family), random))
        };
        std::iter::from_fn(draw).flatten().take(count).collect()
    }
}

fn piece_of(rule: &Rule, random: &mut Random) -> Option<Piece> {
    let mut module = Module::default();
    let mut function = example(rule, &mut module.types, random)?;
    let instructions: Vec<Value> = function.blocks().flat_map(|block| function.instructions(block)).collect();
    // Rules are proved for operands that are values or poison, so no function may feed them `undef`.
    if instructions.iter().any(|&value| function.op(value) == Op::Undef) {
        return None;
    }
    let parameters = function.arguments.iter().map(|&argument| function.ty(argument)).collect();
    let result = function.ty(function.operand(*instructions.last()?, 0));
    let signature = module.types.intern(Compound::Function(Signature { result, parameters, variadic: false }));
    let (convention, attributes) = (Convention::default(), Default::default());
    let kind = GlobalKind::Function { defined: true, convention, attributes, personality: Value::NONE };
    module.globals.push(Global::new(b"f"[..].into(), kind, signature));
    function.id = GlobalId(0);

    let text = String::from_utf8(lemmac_llvm::print_function(&module, &function)).unwrap();
    let type_of = |&value: &Value| lemmac_ir::describe_type(&module.types, function.ty(value));
    let definitions = text.lines().filter_map(|line| line.trim().split_once(" = "));
    let line = |((name, operation), value): ((&str, &str), _)| [name.into(), type_of(value), operation.into()];
    let lines = definitions.zip(&instructions).map(line).collect();
    Some(Piece { parameters: function.arguments.iter().map(type_of).collect(), lines })
}
