//! Tests the prover itself: its meanings, its refutations, and its verdicts on mutants. They need z3.

mod meanings;
mod mutants;
mod verdicts;

use lemmac_prove::rules::Machine;
use lemmac_rules::build_script;

fn aarch64() -> Machine {
    Machine::parse(&build_script::sources("../aarch64/instructions", "table")).unwrap()
}
