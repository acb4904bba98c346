//! Compiles the instruction table and the rules.

use lemmac_rules::build_script::{or_fail, rules, sources, write, write_rule_set, write_sources};
use lemmac_rules::{RuleKind, Table, check_vetoes};

fn main() {
    let table = or_fail(Table::parse(&sources("instructions", "table")));
    write("rows.rs", &table.to_rust());
    let [lower, common, scalar, vector] =
        ["lower", "common", "scalar", "vector"].map(|folder| rules(format!("rules/{folder}"), &table));
    let generic = std::env::var("DEP_LEMMAC_CODEGEN_RULES").expect("lemmac-codegen's build script names its rules");
    let vetoable = ["early", "late"].map(|stage| rules(format!("{generic}/{stage}"), &table)).concat();
    or_fail(check_vetoes(&lower, &vetoable));
    write_sources("rule_sources.rs", &["rules/lower", "rules/common", "rules/scalar", "rules/vector"], "rules");
    write_sources("table_sources.rs", &["instructions"], "table");
    write_rule_set("vetoes.rs", &lower, &[RuleKind::Keep]);
    write_rule_set("lowering.rs", &lower, &[RuleKind::Lower]);
    write_rule_set("lowering_and_combines.rs", &lower, &[RuleKind::Combine, RuleKind::Lower]);
    write_rule_set("conditions.rs", &scalar, &[RuleKind::Condition]);
    write_rule_set("scalar.rs", &[&*common, &scalar].concat(), &[RuleKind::Select]);
    write_rule_set("vector.rs", &[common, vector].concat(), &[RuleKind::Select]);
}
