//! `run:` links a program, runs it on an emulated Armv8.0 core, and compares what it prints with LLVM's own build.

use crate::case::Case;
use crate::tools::{clang, output_of, same_text, tool};
use crate::ways::{self, Product};
use crate::{Outcome, all, context};
use std::path::PathBuf;

/// What `run: all` stands for. The last of each tells a fault of the optimizer from one of the back end.
const WAYS_FOR_IR: &[&str] = &["compile -O0", "compile -O2", "llc -O2", "opt -O2"];
const WAYS_FOR_C: &[&str] = &["clang-22 -O0 -S | compile -O0", "compile -O2", "opt-22 -O2 | llc -O2", "opt -O2"];
const LLVM_BACK_END: &str = "llc-22 -O0";
/// Where Debian keeps AArch64's C library.
const SYSROOT: &str = "/usr/aarch64-linux-gnu";

pub fn run(case: &Case) -> Outcome {
    let usual = if case.is_ir() { WAYS_FOR_IR } else { WAYS_FOR_C };
    let expand = |way| if way == "all" { usual.to_vec() } else { vec![way] };
    let ways: Vec<&str> = case.directives("run").flat_map(expand).collect();
    if ways.is_empty() {
        return Ok(());
    }
    let mut links: Vec<&str> = case.directives("link").flat_map(|list| list.split(',')).map(str::trim).collect();
    if links.is_empty() {
        links.push("lld pie");
    }
    let units = match case.directives("halves").next() {
        Some(name) => vec![Some(format!("-D{name}=1")), Some(format!("-D{name}=2"))],
        None => vec![None],
    };
    let oracle =
        |define: &Option<String>| object(case, if case.is_ir() { LLVM_BACK_END } else { "clang-22 -O0" }, define);
    let by_llvm = context("LLVM's build", units.iter().map(oracle).collect::<Outcome<Vec<_>>>())?;
    let expected = context("LLVM's build", link_and_run(case, &by_llvm, links[0]))?;

    let run_unit = |way: &str, unit: usize| {
        let mut objects = by_llvm.clone();
        objects[unit] = object(case, way, &units[unit])?;
        let run_linked = |link| same_text(&link_and_run(case, &objects, link)?, &expected);
        all(links.iter().map(|link| context(link, run_linked(link))))
    };
    let describe = |way: &str, unit: usize| units[unit].iter().fold(way.to_owned(), |way, define| way + ", " + define);
    let pairs = ways.iter().flat_map(|way| (0..units.len()).map(move |unit| (way, unit)));
    all(pairs.map(|(way, unit)| context(&describe(way, unit), run_unit(way, unit))))
}

fn object(case: &Case, way: &str, define: &Option<String>) -> Outcome<PathBuf> {
    let mut product = ways::follow(case, way, define.as_deref())?;
    loop {
        match product {
            Product::Object(path, _) => return Ok(path),
            Product::Ir(path) => product = ways::run_stage(case, LLVM_BACK_END, &path, None)?,
        }
    }
}

/// With `shared`, the last object becomes a library.
fn link_and_run(case: &Case, objects: &[PathBuf], link: &str) -> Outcome<String> {
    let (linker, kind) = match link.split_once(' ') {
        Some(("lld", kind @ ("pie" | "static" | "shared"))) => ("-fuse-ld=lld", kind),
        Some(("gnu", kind @ ("pie" | "static" | "shared"))) => ("-fuse-ld=bfd", kind),
        _ => return Err("a link is lld or gnu, then pie, static or shared".into()),
    };
    let link = |inputs: &[PathBuf], kind: &str, extension: &str| -> Outcome<PathBuf> {
        let output = case.new_file(extension);
        let mut command = clang("clang-22");
        command.args(case.has_extension("cpp").then_some("--driver-mode=g++"));
        command.args([linker, kind, "-Wl,--fatal-warnings,-z,text,--gc-sections"]).args(inputs);
        output_of(command.args(["-lm", "-o"]).arg(&output))?;
        Ok(output)
    };
    let mut inputs = objects.to_vec();
    if kind == "shared" {
        let library = inputs.split_off(inputs.len() - 1);
        inputs.push(link(&library, "-shared", "so")?);
    }
    let program = link(&inputs, if kind == "static" { "-static" } else { "-pie" }, "out")?;
    let processor = case.directives("cpu").next().unwrap_or("cortex-a72");
    output_of(tool("qemu-aarch64").args(["-cpu", processor, "-L", SYSROOT]).arg(program))
}
