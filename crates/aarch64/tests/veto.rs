//! The target's veto of a generic combine, with and without its `keep` rule.

use lemmac_aarch64::{AArch64, RULE_SOURCES};
use lemmac_codegen::dag::{DagWalker, Stage};
use lemmac_codegen::{Target, TargetRules};
use lemmac_ir::{Dominators, GlobalId};
use lemmac_rules::{RuleKind, Source, Table, compile, parse_rules};

const FIELD_UNDER_SHIFT: &str = "
define i32 @field(i32 %x) {
  %s = lshr i32 %x, 3
  %f = and i32 %s, 31
  %r = shl i32 %f, 7
  ret i32 %r
}";

/// Each operation after the first DAG walk, with its constant.
fn combined(rules: &TargetRules) -> Vec<(&'static str, u64)> {
    let (module, bodies) = lemmac_llvm::read(FIELD_UNDER_SHIFT.as_bytes(), &Default::default()).unwrap();
    let mut function = bodies.take(&module, GlobalId(0)).unwrap();
    let dominators = Dominators::of(&function);
    DagWalker::default().run(&module, &mut function, &dominators, rules, Stage::Combine);
    let with_constant = |value| Some((function.op(value).name(), function.as_u64(function.operands(value).nth(1)?)?));
    function.instructions(lemmac_ir::Block::ENTRY).filter_map(with_constant).collect()
}

#[test]
fn the_keep_rule_stops_the_shift_from_commuting() {
    assert_eq!(combined(AArch64.rules()), [("lshr", 3), ("and", 31), ("shl", 7)]);
}

#[test]
fn without_the_keep_rule_the_shift_commutes() {
    let (name, text) = RULE_SOURCES.iter().find(|(name, _)| name.ends_with("keep.rules")).unwrap();
    let mut rules =
        parse_rules(&[Source { name: name.to_string(), text: text.to_string() }], &Table::default()).unwrap();
    let count = rules.len();
    rules.retain(|rule| rule.name != "field_under_shift");
    assert_eq!(rules.len(), count - 1);
    let without = TargetRules { vetoes: compile(&rules, &[RuleKind::Keep]), ..AArch64.rules().clone() };
    assert_eq!(combined(&without), [("shl", 4), ("and", 31 << 7)]);
}
