//! LLVM's tools, and buffers of words.

use lemmac_sim::{Argument, CodeObject, Counts, Launch};
use std::io::{Seek, Write};
use std::process::{Command, Output};

pub const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernels");

pub fn try_tool(words: &str, input: &[u8]) -> Output {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input).and_then(|()| stdin.rewind()).unwrap();
    let words: Vec<_> = words.split_whitespace().collect();
    let output = Command::new(words[0]).args(&words[1..]).current_dir(KERNELS).stdin(stdin).output();
    output.unwrap_or_else(|error| panic!("cannot run {}: {error}", words[0]))
}

pub fn tool(words: &str, input: &[u8]) -> Vec<u8> {
    let output = try_tool(words, input);
    assert!(output.status.success(), "{words}\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Compiles OpenCL C. The flags have to include `-c` or `-S`.
pub fn compile(source: &str, flags: &str) -> Vec<u8> {
    let language = "-x cl -cl-std=CL2.0 -cl-no-stdinc -nogpulib -cl-fp32-correctly-rounded-divide-sqrt -w";
    let source = format!(
        "typedef unsigned char uchar; typedef unsigned short ushort; typedef unsigned uint; typedef unsigned long ulong; {source}"
    );
    tool(&format!("clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx1100 -O2 {language} {flags} - -o -"), source.as_bytes())
}

pub fn link(object: &[u8]) -> Vec<u8> {
    tool("ld.lld-22 -shared /dev/stdin -o -", object)
}

pub fn run(object: &[u8], launch: &Launch, arguments: &mut [Argument]) -> lemmac_sim::Result<Counts> {
    let object = CodeObject::load(object)?;
    object.run(object.kernel("test")?, launch, arguments)
}

pub fn checked_launch(items: u32, group_size: u32) -> Launch {
    Launch { check_ordering: true, ..Launch::new([items, 1, 1], [group_size, 1, 1]) }
}

pub fn bytes_of(argument: &Argument) -> &[u8] {
    let Argument::Buffer(bytes) = argument else { panic!("not a buffer") };
    bytes
}

pub fn words_of(argument: &Argument) -> Vec<u32> {
    bytes_of(argument).as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// A seeded generator: SplitMix64.
pub fn random_numbers() -> impl FnMut() -> u64 {
    let mut state = 0_u64;
    move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}
