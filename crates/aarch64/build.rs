//! Compiles the instruction table and the rules.

use lemmac_rules::build_script::{or_fail, rules, sources, write, write_rule_set, write_sources};
use lemmac_rules::{RuleKind, Table, check_vetoes};

fn main() {
    let table = or_fail(Table::parse(&sources("instructions", "table")));
    write("rows.rs", &table.to_rust());
    let own = rules("rules", &table);
    let generic = std::env::var("DEP_LEMMAC_CODEGEN_RULES").expect("lemmac-codegen's build script names its rules");
    let vetoable = ["early", "late"].map(|stage| rules(format!("{generic}/{stage}"), &table)).concat();
    or_fail(check_vetoes(&own, &vetoable));
    write_rule_set("vetoes.rs", &own, &[RuleKind::Keep]);
    write_rule_set("lowering.rs", &own, &[RuleKind::Lower]);
    write_rule_set("lowering_and_combines.rs", &own, &[RuleKind::Combine, RuleKind::Lower]);
    write_rule_set("selection.rs", &own, &[RuleKind::Select]);
    write_rule_set("conditions.rs", &own, &[RuleKind::Condition]);
    write_sources("rule_sources.rs", &["rules"], "rules");
    write_sources("table_sources.rs", &["instructions"], "table");
}
