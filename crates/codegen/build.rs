//! Compiles the generic DAG combines, and tells the targets' build scripts where they are.

use lemmac_rules::{RuleKind, Table, build_script};

fn main() {
    for stage in ["early", "late"] {
        let rules = build_script::rules(format!("rules/{stage}"), &Table::default());
        build_script::write_rule_set(&format!("{stage}.rs"), &rules, &[RuleKind::Combine]);
    }
    println!("cargo::metadata=rules={}/rules", env!("CARGO_MANIFEST_DIR"));
    build_script::write_sources("rule_sources.rs", &["rules/early", "rules/late"], "rules");
}
