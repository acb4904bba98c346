//! Each file in `kernels` gives the same bits on the simulator as on the host. `prelude.h` has the conventions.
//! If `GPU_COMPILER` is the path of a `lemmac`, that compiles clang's IR.

use crate::tools::{bytes_of, checked_launch, compile, link, random_numbers, run, tool};
use lemmac_sim::Argument;
use std::collections::BTreeMap;

const ITEMS: usize = 256;
const RESULTS: usize = 256;
const SEMANTICS: &str = "-ffp-contract=off -fno-strict-aliasing -fwrapv -Xclang -ffloat16-excess-precision=none";
const UNIFORM: &str = "-DUNIFORM";
const WHOLE_REGISTERS: &str = "-Xclang -target-feature -Xclang -real-true16";
/// The only way that is also linked.
const VERSION_5: &str = "-mcode-object-version=5 -mcumode -mcpu=gfx1102";

/// Integers' edges, and in the top bits those of each width of float.
fn operands() -> Vec<u64> {
    let tops = [0, 1, 0x3c00, 0x3f80, 0x3ff0, 0x4004, 0x7bff, 0x7c00, 0x7f7f, 0x7f80, 0x7ff0, 0x0080, 0x0010, 0x0400];
    let mut random = random_numbers();
    let operand = |_| match random() % 8 {
        0 => (1_u64 << [0, 7, 8, 15, 16, 31, 32, 63][random() as usize % 8]).wrapping_sub(random() % 3),
        1 => tops[random() as usize % tops.len()] << 48 | random() & 1 << 63,
        2 => (random() as i64 >> (random() % 64)) as u64,
        3 | 4 => random() & !(0x7c << 56) | [0x3c, 0x40][random() as usize % 2] << 56,
        _ => random(),
    };
    (0..3 * ITEMS).map(operand).collect()
}

fn compare(name: &str, ways: &[&str]) {
    let operands = operands();
    let input: Vec<u8> = operands.iter().flat_map(|operand| operand.to_le_bytes()).collect();
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("host").display().to_string();
    tool(&format!("clang-22 -w {SEMANTICS} -x c {name} host.c -lm -pthread -o {program}"), &[]);
    let wanted = tool(&program, &input);
    let (wanted, wanted_common) = wanted.split_at(8 * ITEMS * RESULTS);
    let source = format!("\n#include \"{name}\"");
    for &way in ways {
        let object = match std::env::var("GPU_COMPILER") {
            Ok(lemmac) => tool(
                &format!("{lemmac} compile -verify-each - -o -"),
                &compile(&source, &format!("-c -emit-llvm -I. {SEMANTICS} {way}")),
            ),
            Err(_) => compile(&source, &format!("-c -I. {SEMANTICS} {way}")),
        };
        let object = if way == VERSION_5 { link(&object) } else { object };
        let mut arguments = [vec![0; wanted.len()], input.clone(), vec![0; wanted_common.len()]].map(Argument::Buffer);
        let launch = checked_launch(ITEMS as u32, if way == UNIFORM { 1 } else { 64 });
        run(&object, &launch, &mut arguments).unwrap_or_else(|error| panic!("{name} {way}: {error}"));
        let pairs = bytes_of(&arguments[0]).chunks(8).zip(wanted.chunks(8)).enumerate();
        let wrong = pairs.filter(|(_, (got, wanted))| got != wanted);
        let lines: BTreeMap<_, _> = wrong
            .map(|(index, _)| (index % RESULTS, format!("{:x?}", &operands[index / RESULTS * 3..][..3])))
            .collect();
        assert!(lines.is_empty(), "{name} {way}: these lines differ, with these operands: {lines:#?}");
        assert!(bytes_of(&arguments[2]) == wanted_common, "{name} {way}: the common buffer differs");
    }
}

#[test]
fn integers() {
    compare("integers.cl", &["", UNIFORM, WHOLE_REGISTERS]);
}

#[test]
fn floats() {
    compare("floats.cl", &["", WHOLE_REGISTERS]);
}

#[test]
fn division_and_square_roots() {
    compare("division.cl", &[""]);
}

#[test]
fn control_flow_scratch_and_calls() {
    compare("control.cl", &["", UNIFORM, "-O0", VERSION_5]);
}

#[test]
fn memory_and_atomics() {
    compare("memory.cl", &["", "-O0", WHOLE_REGISTERS, VERSION_5]);
}

#[test]
fn builtins() {
    compare("builtins.cl", &[""]);
}
