use lemmac_rules::{RuleKind, Table, build_script};

fn main() {
    let rules = build_script::rules("rules", &Table::default());
    build_script::write_rule_set("rules.rs", &rules, &[RuleKind::Combine]);
    build_script::write_sources("rule_sources.rs", &["rules"], "rules");
}
