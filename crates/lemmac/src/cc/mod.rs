//! `lemmac cc` and `lemmac c++`: clang's front end, and then lemmac in place of LLVM.
//!
//! Build systems pass hundreds of flags, and clang's driver already knows them all. So it is asked which commands it
//! would run. Each of those that generates code is stopped at unoptimized bitcode, which lemmac compiles; the others,
//! such as the assembler and the linker, run as they are, once any bitcode that they take is compiled.

mod link;
mod plan;

use crate::failure::{Failure, report};
use link::Link;
use plan::Compilation;
use std::env::consts::ARCH;
use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

pub const HELP: &str = "\
It takes clang's options, and compiles for aarch64-linux-gnu unless --target says otherwise.
LEMMAC_CLANG names the clang to use. 'lemmac links' makes lemmac-cc and lemmac-c++.";

/// The newest first. They are the versions whose bitcode lemmac reads.
const CLANGS: [&str; 9] =
    ["clang-22", "clang-21", "clang-20", "clang-19", "clang-18", "clang-17", "clang-16", "clang-15", "clang"];
const NAMES: [(&str, Language); 2] = [("cc", Language::C), ("c++", Language::Cxx)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// The language and clang's arguments, if the program's name or its first argument asks for a C compiler.
pub fn recognize(words: &[OsString]) -> Option<(Language, &[OsString])> {
    let language = |name: &str| NAMES.iter().find(|known| known.0 == name).map(|known| known.1);
    let program = Path::new(words.first()?).file_name()?.to_str();
    match program.and_then(|name| name.strip_prefix("lemmac-")).and_then(language) {
        Some(language) => Some((language, &words[1..])),
        None => Some((language(words.get(1)?.to_str()?)?, &words[2..])),
    }
}

/// Makes `lemmac-cc` and `lemmac-c++` in a folder, which is by default lemmac's own.
pub fn make_links(folder: Option<&Path>) -> Result<(), Failure> {
    let program = own_path()?;
    for (name, _) in NAMES {
        let name = format!("lemmac-{name}");
        let link = folder.map_or_else(|| program.with_file_name(&name), |folder| folder.join(&name));
        if link.is_symlink() {
            std::fs::remove_file(&link).map_err(|error| cannot("replace", &link, &error))?;
        }
        std::os::unix::fs::symlink(&program, &link).map_err(|error| cannot("make", &link, &error))?;
    }
    Ok(())
}

fn cannot(verb: &str, path: impl AsRef<Path>, error: &std::io::Error) -> Failure {
    Failure::in_file("lemmac", format!("cannot {verb} {}: {error}", path.as_ref().display()))
}

fn own_path() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(|error| cannot("find", "lemmac", &error))
}

fn is_on_path(name: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(name).is_file())
}

fn cannot_run(program: &OsStr, error: &std::io::Error) -> Failure {
    if error.kind() == ErrorKind::NotFound && program == find_clang() {
        let advice = "lemmac needs clang 15 to 22 to read C and C++. Install it, on Debian with \
            'apt install clang-22 lld-22', or name it in LEMMAC_CLANG";
        return Failure::in_file("lemmac", format!("cannot find {}. {advice}", program.display()));
    }
    cannot("run", program, error)
}

fn find_clang() -> OsString {
    let named = std::env::var_os("LEMMAC_CLANG").filter(|name| !name.is_empty());
    named.unwrap_or_else(|| CLANGS.into_iter().find(|name| is_on_path(name)).unwrap_or("clang").into())
}

/// clang's driver, with lemmac's defaults before the user's arguments.
fn driver(language: Language, arguments: &[OsString]) -> Command {
    let mut command = Command::new(find_clang());
    command.args((language == Language::Cxx).then_some("--driver-mode=g++"));
    command.args(["--target=aarch64-linux-gnu", "--start-no-unused-arguments"]);
    command.args((ARCH != "aarch64" && !is_on_path("aarch64-linux-gnu-ld")).then_some("-fuse-ld=lld"));
    command.args(std::io::stderr().is_terminal().then_some("-fcolor-diagnostics"));
    let (options, files) =
        arguments.split_at(arguments.iter().position(|word| word == "--").unwrap_or(arguments.len()));
    command.arg("--end-no-unused-arguments").args(options);
    // With link-time optimization, the code would be LLVM's. A last option that lacks its value must not take this.
    if options.iter().any(|word| matches!(word.as_encoded_bytes(), [b'-', b'f', b'l', b't', b'o', ..] | [b'@', ..])) {
        command.args(["--start-no-unused-arguments", "-fno-lto", "--end-no-unused-arguments"]);
    }
    command.args(files);
    command
}

pub fn run(language: Language, arguments: &[OsString]) -> Result<ExitCode, Failure> {
    let has = |wanted: &str| arguments.iter().any(|word| word == wanted);
    let leave_to_clang = || {
        let mut command = driver(language, arguments);
        let error = command.exec();
        Err(cannot_run(command.get_program(), &error))
    };
    if has("--version") {
        let _ = writeln!(std::io::stdout(), "lemmac {}, with this front end:", env!("CARGO_PKG_VERSION"));
    }
    if has("-###") || has("--version") {
        return leave_to_clang();
    }

    // The driver names its temporary files in this folder, and the commands make them.
    let scratch = tempfile::Builder::new()
        .prefix("lemmac")
        .tempdir()
        .map_err(|error| cannot("make", "a temporary folder", &error))?;
    let with_question: Vec<OsString> = ["-###".into()].into_iter().chain(arguments.iter().cloned()).collect();
    let mut question = driver(language, &with_question);
    let answer = question.env("TMPDIR", scratch.path()).stdin(Stdio::null()).output();
    let answer = answer.map_err(|error| cannot_run(question.get_program(), &error))?;
    let plan = plan::read(&answer.stderr, has("-v"));
    let compilations = plan.commands.iter().map(|words| Compilation::of(words)).collect::<Result<Vec<_>, _>>();
    let compilations = compilations.map_err(|cause| Failure::in_file("lemmac", cause))?;
    let takes_bitcode = || answer.status.success() && plan.commands.iter().any(|words| Link::of(words).is_some());
    if !answer.status.success() && compilations.iter().any(Option::is_some) {
        report(plan.messages);
        return Ok(exit_code(answer.status));
    } else if compilations.iter().all(Option::is_none) && !takes_bitcode() {
        drop(scratch);
        return leave_to_clang();
    }

    report(plan.messages);
    for (words, compilation) in plan.commands.iter().zip(compilations) {
        let status = match compilation {
            Some(compilation) => compile(&compilation, &scratch.path().join("front-end.bc"))?,
            None => match Link::of(words).map_or_else(|| Ok(Ok(words.clone())), |link| link.compile(scratch.path()))? {
                Ok(words) => finish(Command::new(&words[0]).args(&words[1..]))?,
                Err(status) => status,
            },
        };
        if !status.success() {
            return Ok(exit_code(status));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn exit_code(status: ExitStatus) -> ExitCode {
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

fn finish(command: &mut Command) -> Result<ExitStatus, Failure> {
    let status = command.status().map_err(|error| cannot_run(command.get_program(), &error))?;
    if status.code().is_none() {
        report(format!("lemmac: error: {} ended with {status}\n", command.get_program().display()));
    }
    Ok(status)
}

fn compile(compilation: &Compilation, bitcode: &Path) -> Result<ExitStatus, Failure> {
    let Compilation { front_end, options } = compilation;
    let status = finish(Command::new(&front_end[0]).args(&front_end[1..]).arg("-o").arg(bitcode))?;
    if !status.success() {
        return Ok(status);
    }
    compile_bitcode(options, bitcode)
}

/// lemmac gets a process of its own, since it never frees its memory, and one thread, since builds run many at once.
fn compile_bitcode(options: &[OsString], bitcode: &Path) -> Result<ExitStatus, Failure> {
    finish(Command::new(own_path()?).arg0("lemmac").args(["compile", "-j1"]).args(options).arg("--").arg(bitcode))
}
