//! Random functions over odd widths, vectors, floats, aggregates and any control flow, compiled by lemmac for both
//! targets and compared with LLVM's code. `LEMMAC_SEEDS=FIRST..END` runs other seeds.

mod generator;
mod judge;
mod operations;
mod programs;
mod statements;

use generator::{Generator, Target};
use judge::{Fault, Judge, WAYS};
use programs::{MAX_PARTS, Program};
use std::ops::Range;

const STATEMENTS_PER_SEED: usize = 250;
const PROGRAMS_PER_SEED: u64 = 20;

fn seeds() -> Range<u64> {
    let seeds = std::env::var("LEMMAC_SEEDS").unwrap_or("1..3".into());
    let (first, end) = seeds.split_once("..").expect("LEMMAC_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn single_statements_agree_with_llvm() {
    let judge = Judge::new(Target::AArch64);
    for seed in seeds() {
        let mut generator = Generator::new(seed);
        let function = |index| {
            generator.statement();
            generator.finish(index)
        };
        let functions: Vec<_> = (0..STATEMENTS_PER_SEED).map(function).collect();
        assert!(judge.prepare(&functions), "LLVM cannot compile seed {seed}");
        for way in &WAYS[..3] {
            if let Some(Fault { function, message }) = judge.first_fault(way, functions.len()) {
                let (text, folder) = (function.map_or("", |index| &functions[index]), judge.folder.keep());
                panic!("`{way}` with seed {seed}, in {}: {message}\n{text}", folder.display());
            }
        }
    }
}

fn prepare(judge: &Judge, programs: &[Program]) -> bool {
    let mut generator = Generator::new(0);
    generator.target = judge.target;
    let function = |(index, program): (usize, &Program)| {
        program.write(&mut generator);
        generator.finish(index)
    };
    judge.prepare(&programs.iter().enumerate().map(function).collect::<Vec<_>>())
}

/// Leaves out ever shorter runs of parts, as long as the function still fails.
fn reduce(mut program: Program, fails: impl Fn(&Program) -> bool) -> Program {
    for length in [32, 8, 2, 1] {
        for start in (0..MAX_PARTS).step_by(length) {
            let mut smaller = program.clone();
            smaller.left_out.extend(start..start + length);
            if smaller.left_out.len() > program.left_out.len() && fails(&smaller) {
                program = smaller;
            }
        }
    }
    program
}

fn assert_programs_agree(target: Target) {
    let (judge, mut judged) = (Judge::new(target), 0);
    for seed in seeds() {
        let numbers = seed * PROGRAMS_PER_SEED..(seed + 1) * PROGRAMS_PER_SEED;
        let programs: Vec<_> = numbers.map(|seed| Program { seed, left_out: Default::default() }).collect();
        if !prepare(&judge, &programs) {
            eprintln!("LLVM cannot compile seed {seed}");
            continue;
        }
        judged += 1;
        for way in WAYS {
            let Some(fault) = judge.first_fault(way, programs.len()) else { continue };
            let alone = |program: &Program| {
                prepare(&judge, std::slice::from_ref(program)).then(|| judge.first_fault(way, 1))?
            };
            let culprit = fault.function.or_else(|| programs.iter().position(|program| alone(program).is_some()));
            let reduced = culprit.map(|index| reduce(programs[index].clone(), |program| alone(program).is_some()));
            let message = reduced.as_ref().and_then(alone).unwrap_or(fault).message;
            panic!("`{way}` with seed {seed}, reduced in {}: {message}", judge.folder.keep().display());
        }
    }
    assert!(judged > 0);
}

#[test]
fn aarch64_programs_agree_with_llvm() {
    assert_programs_agree(Target::AArch64);
}

#[test]
fn amdgpu_programs_agree_with_llvm() {
    assert_programs_agree(Target::Amdgpu);
}
