//! Random functions over odd widths, vectors, aggregates and switches, compiled by lemmac and by `llc-22`, linked to
//! one driver and compared under QEMU. `LEMMAC_SEEDS=FIRST..END` runs other seeds.

mod generator;
mod operations;
mod statements;

use generator::Generator;
use std::path::Path;
use std::process::{Command, Output};

const FUNCTIONS_PER_SEED: usize = 250;

fn attempt(folder: &Path, program: &str, arguments: &str) -> Output {
    let output = Command::new(program).args(arguments.split(' ')).current_dir(folder).output();
    output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"))
}

fn run(folder: &Path, program: &str, arguments: &str) {
    let output = attempt(folder, program, arguments);
    assert!(output.status.success(), "{program} {arguments}:\n{}", String::from_utf8_lossy(&output.stderr));
}

fn write_module(folder: &Path, prefix: &str, functions: &[String]) {
    let table: String = (0..functions.len()).map(|index| format!("ptr @f{index}, ")).collect();
    let text = format!(
        "target triple = \"aarch64-unknown-linux-gnu\"\n@{prefix}_all = constant [{} x ptr] [{table}ptr null]\n{}",
        functions.len() + 1,
        functions.concat()
    );
    std::fs::write(folder.join(format!("{prefix}.ll")), text).unwrap();
}

fn generate(seed: u64) -> Vec<String> {
    let mut generator = Generator::new(seed);
    (0..FUNCTIONS_PER_SEED).map(|index| generator.function(index)).collect()
}

/// Describes each function that gives other results than the oracle's.
fn compare(folder: &Path, functions: &[String], command: &str) -> Vec<String> {
    let compiled = attempt(folder, env!("CARGO_BIN_EXE_lemmac"), &format!("{command} tested.ll -o tested.o"));
    if !compiled.status.success() {
        return vec![String::from_utf8_lossy(&compiled.stderr).into_owned()];
    }
    run(folder, "clang-22", "--target=aarch64-linux-gnu -fuse-ld=lld driver.o tested.o oracle.o -lm -o both");
    let output = attempt(folder, "qemu-aarch64", "-cpu cortex-a72 -L /usr/aarch64-linux-gnu both");
    let mut report = String::from_utf8_lossy(&output.stdout).into_owned();
    if !output.status.success() {
        report += &format!(" {}", output.status);
    }
    assert!(!output.status.success() || report.lines().count() == functions.len() + 1);
    let differences = report.lines().filter_map(|line| line.split_once(' '));
    differences
        .map(|(index, how)| format!("{how}\n{}", index.parse().map_or("", |index: usize| &functions[index])))
        .collect()
}

#[test]
fn random_functions_agree_with_llvm() {
    let seeds = std::env::var("LEMMAC_SEEDS").unwrap_or("1..4".into());
    let (first, end) = seeds.split_once("..").expect("LEMMAC_SEEDS is FIRST..END");
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    std::fs::write(folder.join("driver.c"), include_str!("driver.c")).unwrap();
    run(folder, "clang-22", "--target=aarch64-linux-gnu -O1 -c driver.c");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let functions = generate(seed);
        write_module(folder, "tested", &functions);
        write_module(folder, "oracle", &functions);
        run(folder, "llc-22", "-O1 -expand-fp-convert-bits=128 -relocation-model=pic -filetype=obj oracle.ll");
        for command in ["llc -O0 -filetype=obj", "llc -O2 -filetype=obj", "compile -O2"] {
            let failures = compare(folder, &functions, command);
            if !failures.is_empty() {
                let (count, shown) = (failures.len(), failures[..failures.len().min(5)].join("\n"));
                panic!("{count} failures of `{command}` with seed {seed}, in {}:\n{shown}", temporary.keep().display());
            }
        }
    }
}
