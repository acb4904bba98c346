//! Why a run failed, how that is shown, and the exit status that goes with it.

use std::io::Write;
use std::process::ExitCode;

const BAD_INPUT: u8 = 1;
const BAD_COMMAND_LINE: u8 = 2;
pub const INTERNAL_ERROR: u8 = 70;

/// The most bytes of a source line to show on each side of an error's place.
const CONTEXT: usize = 100;

pub enum Failure {
    /// From the parser of the command line, which also stops this way for `--help` and `--version`.
    Arguments(clap::Error),
    Usage(String),
    /// The whole text about an input or an output.
    File(String),
}

impl Failure {
    pub fn in_file(name: &str, cause: impl std::fmt::Display) -> Self {
        Self::File(format!("{name}: error: {cause}\n"))
    }

    /// Shows `file:line:column`, the cause, and the line with a caret under the place.
    pub fn in_source(name: &str, source: &[u8], error: &lemmac_ir::Error) -> Self {
        let Some(offset) = error.offset else { return Self::in_file(name, error) };
        let (before, after) = source.split_at(source.len().min(offset as usize));
        let ((line, column), before) = (place_after(before), last_line(before));
        let after = after.split(ends_line).next().unwrap_or_default();

        let ellipsis = |side: &[u8]| if side.len() > CONTEXT { "..." } else { "" };
        let left = ellipsis(before).to_owned() + &printable(&before[before.len().saturating_sub(CONTEXT)..]);
        let right = printable(&after[..after.len().min(CONTEXT)]) + ellipsis(after);
        let indent: String = left.chars().map(|shown| if shown == '\t' { '\t' } else { ' ' }).collect();
        Self::File(format!("{name}:{line}:{column}: error: {error}\n{left}{right}\n{indent}^\n"))
    }

    /// For a command whose status 1 is a verdict.
    pub fn exit_without_verdict(self) -> ExitCode {
        self.exit();
        ExitCode::from(BAD_COMMAND_LINE)
    }

    pub fn exit(self) -> ExitCode {
        ExitCode::from(match self {
            Self::Arguments(error) => {
                // As in `report`, there is nowhere to say that this failed.
                let _ = error.print();
                if error.use_stderr() { BAD_COMMAND_LINE } else { 0 }
            }
            Self::Usage(cause) => {
                report(format!("error: {cause}\n"));
                BAD_COMMAND_LINE
            }
            Self::File(text) => {
                report(text);
                BAD_INPUT
            }
        })
    }
}

fn last_line(text: &[u8]) -> &[u8] {
    let line = text.rsplit(ends_line).next().unwrap_or_default();
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

/// The line and the column of what follows this text.
pub fn place_after(text: &[u8]) -> (usize, usize) {
    let breaks =
        text.iter().filter(|byte| ends_line(byte)).count() - text.windows(2).filter(|pair| pair == b"\r\n").count();
    (breaks + 1, String::from_utf8_lossy(last_line(text)).chars().count() + 1)
}

pub fn ends_line(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Keeps a binary input from sending commands to the terminal.
fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(|shown: char| shown.is_control() && shown != '\t', "\u{fffd}")
}

/// Writes to stderr. Unlike `eprint!`, it does not panic when stderr is closed or full.
pub fn report(text: impl AsRef<[u8]>) {
    let _ = std::io::stderr().write_all(text.as_ref());
}
