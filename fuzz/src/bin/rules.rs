#![no_main]

use lemmac_rules::{RuleKind, Source, Table, build_script, compile, parse_rules};
use std::sync::LazyLock;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/aarch64/instructions");
    Table::parse(&build_script::sources(folder, "table")).expect("the built-in table is right")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let source = Source { name: "fuzz.rules".into(), text: String::from_utf8_lossy(input).into() };
    if let Ok(rules) = parse_rules(&[source], &TABLE) {
        for kind in [RuleKind::Combine, RuleKind::Lower, RuleKind::Select, RuleKind::Condition, RuleKind::Keep] {
            compile(&rules, &[kind]);
        }
    }
});
