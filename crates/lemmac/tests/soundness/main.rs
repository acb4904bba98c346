//! Runs InstCombine on seeded random functions, and has `lemmac check` compare each with its result. None may be
//! refuted, and none may reach the budget of rewrites, which a debug build asserts.
//!
//! `LEMMAC_FUNCTIONS=20000` tries more, and `LEMMAC_FIRST_SEED` starts elsewhere.

mod generator;
mod lanes;
mod pieces;

use lemmac_rules::Random;
use rayon::prelude::*;
use std::path::Path;
use std::process::{Command, Output};

const FUNCTIONS_PER_SEED: u64 = 250;
/// Enough for most. One that takes longer is still tried on edge and random arguments.
const SOLVER_SECONDS: &str = "0.2";

fn lemmac(arguments: &str, folder: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_lemmac")).args(arguments.split(' ')).current_dir(folder).output().unwrap()
}

fn combine(functions: &[String], folder: &Path) -> Result<(), String> {
    std::fs::write(folder.join("a.ll"), functions.concat()).unwrap();
    let output = lemmac("opt -passes=instcombine -verify-each -j1 -S a.ll -o b.ll", folder);
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

/// How many were proved, and the faults.
fn try_seed(seed: u64, rules: &pieces::Rules) -> (usize, Vec<String>) {
    let (mut random, folder) = (Random::from_seed(seed), tempfile::tempdir().unwrap());
    let pieces = rules.pieces(FUNCTIONS_PER_SEED as usize, &mut random);
    let write = |index| {
        let name = format!("f{seed}.{index}");
        if index % 5 == 0 {
            lanes::function(&name, &mut random)
        } else {
            generator::function(&name, &pieces, &mut random)
        }
    };
    let (mut functions, mut faults): (Vec<String>, _) = ((0..FUNCTIONS_PER_SEED).map(write).collect(), Vec::new());
    if combine(&functions, folder.path()).is_err() {
        functions.retain(|function| {
            let outcome = combine(std::slice::from_ref(function), folder.path());
            outcome.map_err(|message| faults.push(format!("{function}{message}"))).is_ok()
        });
        combine(&functions, folder.path()).unwrap();
    }
    let output = lemmac(&format!("check -timeout {SOLVER_SECONDS} a.ll b.ll"), folder.path());
    assert!(matches!(output.status.code(), Some(0 | 1 | 3)), "{}", String::from_utf8_lossy(&output.stderr));
    let (verdicts, results) =
        (String::from_utf8(output.stdout).unwrap(), std::fs::read_to_string(folder.path().join("b.ll")).unwrap());
    let results = results.split("define ").skip(1);
    for ((function, result), verdict) in functions.iter().zip(results).zip(verdicts.split("\n@")) {
        faults.extend(verdict.contains(": refuted").then(|| format!("{function}define {result}{verdict}\n")));
    }
    (verdicts.matches(": proved").count(), faults)
}

#[test]
fn instcombine_is_never_refuted() {
    let setting = |name, default| std::env::var(name).map_or(default, |text: String| text.parse::<u64>().unwrap());
    let (first, count, rules) =
        (setting("LEMMAC_FIRST_SEED", 0), setting("LEMMAC_FUNCTIONS", 1000), pieces::Rules::read());
    let seeds = first..first + count.div_ceil(FUNCTIONS_PER_SEED);
    let (proved, faults): (Vec<usize>, Vec<_>) = seeds.into_par_iter().map(|seed| try_seed(seed, &rules)).unzip();
    let (proved, faults) = (proved.iter().sum::<usize>() as u64, faults.concat());
    println!("{proved} of {count} proved, {} faults", faults.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(proved > count * 3 / 4, "only {proved} were proved");
}
