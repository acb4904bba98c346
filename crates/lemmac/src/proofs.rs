//! Where rules and their verdicts come from: the binary, a user's files, and the user's cache.

use crate::failure::Failure;
use crate::files::Input;
use lemmac_prove::rules::{Machine, RECORD_HEADER, Record};
use lemmac_rules::{Rule, RuleError, Source, parse_rules};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The verdicts of the built-in rules, which `scripts/prove` refreshes.
pub const BUILT_IN_RECORD: &str = include_str!("../proofs.txt");

fn sources(files: &[(&str, &str)]) -> Vec<Source> {
    files.iter().map(|&(name, text)| Source { name: name.into(), text: text.into() }).collect()
}

fn mistake_in(source: &Source, error: &RuleError) -> Failure {
    let line_start: usize = source.text.split_inclusive('\n').take(error.place.line - 1).map(str::len).sum();
    let before: usize = source.text[line_start..].chars().take(error.place.column - 1).map(char::len_utf8).sum();
    let placed = lemmac_ir::Error::at(u32::try_from(line_start + before).ok(), &error.message);
    Failure::in_source(&source.name, source.text.as_bytes(), &placed)
}

pub fn machine() -> Machine {
    Machine::parse(&sources(lemmac_aarch64::TABLE_SOURCES)).expect("the build and a test have read the tables")
}

pub fn gpu_machine() -> Machine {
    Machine::parse(&sources(lemmac_amdgpu::TABLE_SOURCES)).expect("the build and a test have read the tables")
}

/// The rules that name the rows of [`gpu_machine`].
pub fn gpu_sources() -> Vec<Source> {
    sources(lemmac_amdgpu::RULE_SOURCES)
}

/// All the others, in the order in which code meets them.
pub fn built_in_sources() -> Vec<Source> {
    sources(&[lemmac_opt::RULE_SOURCES, lemmac_codegen::RULE_SOURCES, lemmac_aarch64::RULE_SOURCES].concat())
}

/// A target's instructions, and every rule that runs on the way to them.
pub fn for_target(is_gpu: bool) -> (Machine, Vec<Source>) {
    let own = if is_gpu { lemmac_amdgpu::RULE_SOURCES } else { lemmac_aarch64::RULE_SOURCES };
    let rules = sources(&[lemmac_opt::RULE_SOURCES, lemmac_codegen::RULE_SOURCES, own].concat());
    (if is_gpu { gpu_machine() } else { machine() }, rules)
}

pub fn read_source(path: &Path) -> Result<Source, Failure> {
    let Input { name, bytes } = Input::read(path)?;
    let text = String::from_utf8(bytes).map_err(|_| Failure::in_file(&name, "expected rules, as UTF-8 text"))?;
    Ok(Source { name, text })
}

pub fn parse(source: &Source, machine: &Machine) -> Result<Vec<Rule>, Failure> {
    parse_rules(std::slice::from_ref(source), &machine.table).map_err(|error| mistake_in(source, &error))
}

/// A file that cannot be read holds nothing.
pub fn read_record(path: &Path) -> Record {
    Record::read(&String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()))
}

/// Its name has the format's version, so that two versions of lemmac can share the folder.
pub fn cache_path() -> Option<PathBuf> {
    let folder = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")));
    let own = folder("LEMMAC_CACHE_DIR").or_else(|| Some(shared()?.join("lemmac")))?;
    Some(own.join(RECORD_HEADER.trim().replace(' ', "-")))
}

/// One write for each line, so that several processes can add to the file at once.
pub fn add_to_cache(path: &Path, line: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = std::fs::File::options().append(true).create(true).open(path)?;
    let header = if file.metadata()?.len() == 0 { RECORD_HEADER } else { "" };
    file.write_all([header, line].concat().as_bytes())
}
