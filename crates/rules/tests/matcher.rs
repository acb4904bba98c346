//! The sieve keeps its programs in blocks of 128, and must keep their order from one block to the next.

use lemmac_ir::{Function, Inst, KnownBits, Op, Type, Value};
use lemmac_rules::{Facts, Rewriter, RuleKind, Source, Table, compile, parse_rules};

struct Host(Function);

impl Facts for Host {
    fn function(&self) -> &Function {
        &self.0
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.0
    }

    fn known_bits(&mut self, _: Value) -> KnownBits {
        KnownBits::UNKNOWN
    }

    fn sign_bits(&mut self, _: Value) -> u32 {
        1
    }

    fn is_never_poison(&mut self, _: Value) -> bool {
        false
    }
}

impl Rewriter for Host {
    fn build(&mut self, inst: Inst, operands: &[Value]) -> Value {
        self.0.create(inst, operands)
    }
}

#[test]
fn the_first_rule_that_matches_fires_among_hundreds() {
    // Rule N gives N. Every third needs an inner operation, and those of the second block a deeper one.
    let inner = |number: u64| match number {
        128..256 => "(sub (sub x, y), z)",
        _ if number.is_multiple_of(3) => "(sub x, y)",
        _ => "x",
    };
    let rule = |number| format!("rule r{number}\n  udiv {}, C => {number} if C <= {number}\n", inner(number));
    let source = Source { name: "many.rules".into(), text: (0..400).map(rule).collect() };
    let rules = compile(&parse_rules(&[source], &Table::default()).unwrap(), &[RuleKind::Combine]);
    let mut host = Host(Function::new(Default::default(), &[Type::I32]));
    let argument = host.0.arguments[0];
    let mut dividend = argument;
    for depth in 0..3 {
        for divisor in 1..=400 {
            let constant = host.0.int(Type::I32, divisor);
            let root = host.0.create(Inst::new(Op::UDiv, Type::I32), &[dividend, constant]);
            let wanted = (divisor..400).find(|&number| inner(number).matches("sub").count() <= depth);
            assert_eq!(rules.rewrite(&mut host, root).and_then(|result| host.0.as_u64(result)), wanted);
        }
        dividend = host.0.create(Inst::new(Op::Sub, Type::I32), &[dividend, argument]);
    }
}
