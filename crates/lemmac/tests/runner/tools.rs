//! Running lemmac and the tools that judge it.

use crate::Outcome;
use std::path::Path;
use std::process::{Command, Stdio};

pub const LEMMAC: &str = env!("CARGO_BIN_EXE_lemmac");
pub const TRIPLE: &str = "aarch64-unknown-linux-gnu";

/// Only there to end a hang, so it is generous.
const SECONDS: &str = "120";
const MOST_LINES_SHOWN: usize = 20;

pub fn tool(program: &str) -> Command {
    let mut command = Command::new("timeout");
    command.args([SECONDS, program]).stdin(Stdio::null());
    command
}

pub fn clang(program: &str) -> Command {
    let mut command = tool(program);
    command.arg(format!("--target={TRIPLE}")).arg("-w");
    command
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> Outcome<String> {
    let output = command.output()?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        return Ok(stdout.into_owned());
    }
    let words: Vec<_> = command.get_args().skip(1).map(|word| word.to_string_lossy()).collect();
    let stderr = String::from_utf8_lossy(&output.stderr);
    let said: Vec<&str> = stderr.lines().chain(stdout.lines()).take(MOST_LINES_SHOWN).collect();
    Err(format!("{}\n{}\n{}", output.status, words.join(" "), said.join("\n")).into())
}

/// Runs a test in a new folder, which stays if the test fails.
pub fn in_scratch(test: impl FnOnce(&Path) -> Outcome) -> Outcome {
    let scratch = tempfile::Builder::new().prefix("lemmac-test-").tempdir()?;
    test(scratch.path()).map_err(|failure| {
        format!("{}\nThe files are in {}", failure.message().unwrap_or_default(), scratch.keep().display()).into()
    })
}

/// Shows where two texts part.
pub fn same_text(actual: &str, expected: &str) -> Outcome {
    if actual == expected {
        return Ok(());
    }
    let equal = actual.lines().zip(expected.lines()).take_while(|(left, right)| left == right).count();
    let show =
        |text: &str| text.lines().skip(equal).take(4).map(|line| format!("\n    {line:.200}")).collect::<String>();
    Err(format!("from line {}, expected:{}\nbut got:{}", equal + 1, show(expected), show(actual)).into())
}
