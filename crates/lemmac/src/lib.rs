//! An optimizing compiler for LLVM IR, with no LLVM inside.
//!
//! [`compile`] turns IR, as text or bitcode, into an object, assembly text or optimized IR. It touches no file, and any
//! number of threads may call it at once. [`main`] is the `lemmac` command.
//!
//! ```
//! let mut options = lemmac::Options::default();
//! options.format = lemmac::Format::Assembly;
//! let output = lemmac::compile(b"define i32 @twice(i32 %x) {\n  %sum = add i32 %x, %x\n  ret i32 %sum\n}", &options)?;
//! assert!(String::from_utf8_lossy(&output.bytes).contains("twice:"));
//!
//! let error = lemmac::compile(b"define i32 @none() {\n  ret i32 %x\n}", &options).unwrap_err();
//! assert_eq!((error.message(), error.place()), ("use of undefined value '%x'", Some((2, 11))));
//! # Ok::<(), lemmac::Diagnostic>(())
//! ```

mod arguments;
mod cc;
mod check;
mod command;
mod explain;
mod failure;
mod files;
mod library;
mod manual;
mod proofs;
mod prove;
mod run;
mod stages;
mod target;
mod user_rules;
mod watcher;

pub use library::{Diagnostic, Format, Level, Options, Output, compile};

use arguments::Task;
use failure::{Failure, INTERNAL_ERROR, report};
use std::backtrace::{Backtrace, BacktraceStatus};
use std::process::ExitCode;

/// Runs the `lemmac` command on the process's arguments.
///
/// It takes the process over: it sets the panic hook and the global thread pool, and leaves its memory for the
/// system to free. Call it once, from `main`.
pub fn main() -> ExitCode {
    std::panic::set_hook(Box::new(report_panic));
    std::panic::catch_unwind(run).unwrap_or(ExitCode::from(INTERNAL_ERROR))
}

fn run() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    if let Some((language, arguments)) = cc::recognize(&words) {
        return cc::run(language, arguments).unwrap_or_else(Failure::exit);
    }
    let finish = |result: Result<(), Failure>| result.map_or_else(Failure::exit, |()| ExitCode::SUCCESS);
    let judge = |result: Result<u8, Failure>| result.map_or_else(Failure::exit_without_verdict, ExitCode::from);
    match arguments::parse(words.into_iter()) {
        Ok(Task::Translate(invocation)) => finish(command::run(*invocation)),
        Ok(Task::Explain(invocation, name)) => finish(explain::run(*invocation, &name)),
        Ok(Task::Run(arguments)) => finish(run::run(&arguments)),
        Ok(Task::Links(folder)) => finish(cc::make_links(folder.as_deref())),
        Ok(Task::Print(text)) => finish(files::write_output("-".as_ref(), &text)),
        Ok(Task::Check(arguments)) => judge(check::run(&arguments)),
        Ok(Task::Prove(arguments)) => judge(prove::run(&arguments)),
        Ok(Task::Rules(arguments)) => judge(manual::run(&arguments)),
        Err(failure) => failure.exit(),
    }
}

fn report_panic(panic: &std::panic::PanicHookInfo<'_>) {
    let cause = panic.payload_as_str().unwrap_or("no message");
    let place = panic.location().map(|place| format!(" ({place})")).unwrap_or_default();
    report(format!("lemmac: internal error: {cause}{place}\n"));
    report("This is a bug in lemmac. Please report it, with the input and the command.\n");
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        report(backtrace.to_string());
    }
}
