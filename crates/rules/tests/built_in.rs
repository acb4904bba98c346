//! Tries every rule of the workspace that rewrites IR to IR. `LEMMAC_RULE_EFFORT=50` tries fifty times as much.

use lemmac_rules::{Effort, Rule, RuleKind, Source, Table, build_script, parse_rules, try_rule};
use rayon::prelude::*;

fn effort() -> Effort {
    let scale = std::env::var("LEMMAC_RULE_EFFORT").map_or(1, |scale| scale.parse().expect("the effort is a number"));
    Effort { exhaustive: Effort::default().exhaustive * scale, samples: Effort::default().samples * scale }
}

fn failure(rule: &Rule) -> Option<String> {
    let problem = match try_rule(rule, effort()) {
        Ok(coverage) if coverage.cases == 0 => "it never fires".into(),
        Ok(_) => return None,
        Err(counterexample) => counterexample,
    };
    Some(format!("{}:{}: {} {:?}: {problem}", rule.place.file, rule.place.line, rule.name, rule.choices))
}

fn assert_rules_hold(folder: &str, table: &Table) {
    let rules = parse_rules(&build_script::sources(folder, "rules"), table).unwrap();
    let rewrites: Vec<_> =
        rules.iter().filter(|rule| matches!(rule.kind, RuleKind::Combine | RuleKind::Lower)).collect();
    let failures: Vec<String> = rewrites.par_iter().filter_map(|rule| failure(rule)).collect();
    assert!(!rewrites.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn optimizer_rules_refine() {
    assert_rules_hold("../opt/rules", &Table::default());
}

#[test]
fn dag_rules_refine() {
    assert_rules_hold("../codegen/rules/early", &Table::default());
    assert_rules_hold("../codegen/rules/late", &Table::default());
}

#[test]
fn aarch64_rules_refine() {
    let table = Table::parse(&build_script::sources("../aarch64/instructions", "table")).unwrap();
    assert_rules_hold("../aarch64/rules", &table);
}

#[test]
fn wrong_rules_are_refuted() {
    let wrong = [
        ("udiv (shl nuw x, C1), C2 => udiv x, C2 >> C1 if C1 divides C2", "the pattern gives"),
        ("sdiv (shl nsw x, C1), C2 => sdiv x, signed(C2) / 2^C1 if 2^C1 divides signed(C2)", "UndefinedBehaviour"),
        ("udiv (shl nuw nsw x, C1), C2 => mul nuw nsw x, 2^C1 / C2 if C2 divides 2^C1", "x = i1"),
        ("lshr (add x, C1), C2 => add (lshr x, C2), C1 >> C2", "the pattern gives"),
        ("neg (select c, minus@(neg x), x) => select c, x, minus", "the result poison"),
        ("select a:T, b, false => and a, b for i1", "b = i1 poison"),
        ("sext x => zext x if known_zero(x) & 1 == 1", "the pattern gives"),
        ("sub (freeze x), x => freeze (sub x, 1)", "the pattern gives"),
        ("fadd x, 0.0 => x", "the pattern gives"),
        ("zext (trunc nuw x) => zext x", "invalid 'zext'"),
        ("add x, C => x if C < 0", "never fires"),
    ];
    for (text, expected) in wrong {
        let source = Source { name: "wrong.rules".into(), text: format!("rule wrong\n  {text}\n") };
        let found = failure(&parse_rules(&[source], &Table::default()).unwrap()[0]).unwrap_or_default();
        assert!(found.contains(expected), "{text}: {found}");
    }
}

#[test]
fn amdgpu_rules_refine() {
    let table = Table::parse(&build_script::sources("../amdgpu/instructions", "table")).unwrap();
    assert_rules_hold("../amdgpu/rules/lower", &table);
}
