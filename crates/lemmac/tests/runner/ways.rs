//! A way from a test file to IR or an object: a chain of lemmac's and LLVM's commands.

use crate::Outcome;
use crate::case::Case;
use crate::objects::same_object;
use crate::tools::{LEMMAC, TRIPLE, clang, output_of, tool};
use std::path::{Path, PathBuf};
use std::process::Command;

const FRONT_END: &str = "clang-22 -O2 -Xclang -disable-llvm-passes";

pub enum Product {
    Ir(PathBuf),
    /// With its listing, if lemmac made it.
    Object(PathBuf, Option<PathBuf>),
}

/// Follows a whole way. `define` is a flag for clang.
pub fn follow(case: &Case, way: &str, define: Option<&str>) -> Outcome<Product> {
    let (input, last) = lead_up(case, way, define)?;
    run_stage(case, last, &input, define)
}

/// Follows all but the last stage, and gives that stage with its input.
pub fn lead_up<'a>(case: &Case, way: &'a str, define: Option<&str>) -> Outcome<(PathBuf, &'a str)> {
    let mut stages: Vec<&str> = way.split('|').map(str::trim).collect();
    if !case.is_ir() && !way.starts_with("clang") {
        stages.insert(0, FRONT_END);
    }
    let last = stages.pop().expect("splitting gives at least one part");
    let mut input = case.file_name();
    for stage in stages {
        let Product::Ir(next) = run_stage(case, stage, &input, define)? else {
            return Err(format!("nothing can follow `{stage}`").into());
        };
        input = next;
    }
    Ok((input, last))
}

pub fn run_stage(case: &Case, stage: &str, input: &Path, define: Option<&str>) -> Outcome<Product> {
    let write = |extension: &str, flags: &[&str]| -> Outcome<PathBuf> {
        let output = case.new_file(extension);
        output_of(command(case, stage, input, define).args(flags).arg("-o").arg(&output))?;
        Ok(output)
    };
    let program = stage.split(' ').next().unwrap_or_default();
    match program.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
        "clang-" if stage.contains(" -S") => write("ll", &["-emit-llvm"]).map(Product::Ir),
        "clang-" => write("bc", &["-emit-llvm", "-c"]).map(Product::Ir),
        "llvm-as-" => write("bc", &[]).map(Product::Ir),
        "opt" | "opt-" => write("ll", &["-S"]).map(Product::Ir),
        "llc-" => {
            let flags = ["-filetype=obj", "-relocation-model=pic", "-mtriple", TRIPLE];
            Ok(Product::Object(write("o", &flags)?, None))
        }
        "llc" | "compile" => {
            let (object, listing) = (write("o", &["-filetype=obj"])?, write("s", &["-filetype=asm"])?);
            let assembled = listing.with_extension("s.o");
            let [processor, triple] = match std::fs::read_to_string(&listing)?.contains(".amdgcn_target") {
                true => ["-mcpu=gfx1100", "amdgcn-amd-amdhsa"],
                false => ["-mattr=+all", TRIPLE],
            };
            let flags = ["-filetype=obj", processor, "-triple", triple];
            output_of(tool("llvm-mc-22").args(flags).arg(&listing).arg("-o").arg(&assembled))?;
            crate::context("the listing does not assemble to the object", same_object(&object, &assembled))?;
            Ok(Product::Object(object, Some(listing)))
        }
        _ => Err(format!("`{program}` is not a stage").into()),
    }
}

/// A stage's command, without its output.
pub fn command(case: &Case, stage: &str, input: &Path, define: Option<&str>) -> Command {
    let mut words = stage.split_whitespace();
    let program = words.next().unwrap_or_default();
    let is_ours = matches!(program, "opt" | "llc" | "compile");
    let is_clang = program.starts_with("clang");
    let mut command = if is_clang { clang(program) } else { tool(if is_ours { LEMMAC } else { program }) };
    if is_ours {
        command.args([program, "-verify-each"]);
    }
    if is_clang {
        command.args(case.directives("clang").flat_map(str::split_whitespace)).args(define);
    }
    command.args(words).arg(input).current_dir(case.folder());
    command
}
