//! The one test runner. Each `.ll`, `.c` or `.cpp` file under `tests/cases` is a test, and comment lines in it say
//! what to do. `docs/testing.md` has examples.
//!
//! A WAY is commands joined by `|`, without their files: `opt -passes=sroa`, `opt-22 -O2 | llc -O2`,
//! `clang-19 -O0 | compile`. `opt`, `llc` and `compile` are lemmac's, and always get `-verify-each`. C goes through
//! clang's front end unless the way starts with a clang of its own.
//!
//!     ; expect: WAY      the IR or the listing must equal NAME.expected, and LLVM must accept it
//!     ; error: WAY       it must fail, with the message in NAME.expected
//!     ; check: WAY       the IR or the disassembly must satisfy the `want` lines, each about the next function:
//!     ; want: REGEX          some line matches
//!     ; want 3: REGEX        and there are at most 3 instructions, not counting returns
//!     ; want no: REGEX       no line matches
//!     ; run: WAY         the program must exit with 0, and print what LLVM's build of it prints. IR goes on to
//!                        llc-22. lemmac's listing must assemble to its object. `all` stands for the usual ways.
//!     ; refines: WAY     `lemmac check` must prove each function of the resulting IR, but for `main`
//!     ; verdict: TEXT    what `lemmac check` says of the next function, a source, must start so
//!     ; link: gnu shared, lld static     how to link: lld or gnu; pie, static or shared [default: lld pie]
//!     // clang: FLAGS    more flags for clang
//!     // halves: MACRO   compile it with MACRO as 1 and as 2, one half by lemmac and the other by clang, both ways
//!     // cpu: max        the core that QEMU emulates [default: cortex-a72, which is Armv8.0]
//!
//! `cargo test -p lemmac -- WORD` runs the tests whose path holds WORD. `UPDATE_EXPECT=1` rewrites NAME.expected.

mod case;
mod command_line;
mod objects;
mod programs;
mod refinement;
mod texts;
mod toolchains;
mod tools;
mod user_commands;
mod ways;

use case::Case;
use libtest_mimic::{Arguments, Trial};
use std::path::{Path, PathBuf};

type Outcome<T = ()> = Result<T, libtest_mimic::Failed>;

fn main() -> std::process::ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut trials = command_line::trials();
    for path in sources(&root) {
        let name = path.strip_prefix(&root).expect("it was found there").display().to_string();
        trials.push(Trial::test(name, move || tools::in_scratch(|scratch| test(&Case::read(&path, scratch)?))));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn sources(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else {
        let is_source =
            path.extension().is_some_and(|extension| ["ll", "c", "cpp"].iter().any(|known| extension == *known));
        return Vec::from_iter(is_source.then(|| path.to_owned()));
    };
    let mut paths: Vec<PathBuf> = entries.flatten().flat_map(|entry| sources(&entry.path())).collect();
    paths.sort();
    paths
}

fn test(case: &Case) -> Outcome {
    if ["expect", "error", "check", "run", "refines", "verdict"]
        .iter()
        .all(|name| case.directives(name).next().is_none())
    {
        return Err("the file has no `expect:`, `error:`, `check:`, `run:`, `refines:` or `verdict:` line".into());
    }
    all([
        texts::compare_with_expected(case),
        texts::check_wants(case),
        programs::run(case),
        refinement::check_output(case),
        refinement::check_verdicts(case),
    ])
}

/// Reports every failure, not only the first.
fn all(outcomes: impl IntoIterator<Item = Outcome>) -> Outcome {
    let failures = outcomes.into_iter().filter_map(Result::err);
    let messages: Vec<String> = failures.map(|failure| failure.message().unwrap_or_default().to_owned()).collect();
    if messages.is_empty() { Ok(()) } else { Err(messages.join("\n").into()) }
}

/// Says what was being done when it failed.
fn context<T>(doing: &str, outcome: Outcome<T>) -> Outcome<T> {
    outcome.map_err(|failure| format!("[{doing}] {}", failure.message().unwrap_or_default()).into())
}
