//! For build scripts: compiles a crate's rule files and instruction tables into Rust statics.

use crate::{Rule, RuleError, RuleKind, Source, Table, compile, parse_rules};
use std::path::Path;

/// The files of a folder with this extension, by name. Cargo watches the folder.
pub fn sources(folder: impl AsRef<Path>, extension: &str) -> Vec<Source> {
    let folder = folder.as_ref();
    println!("cargo::rerun-if-changed={}", folder.display());
    let entries = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    let read =
        |path: &Path| std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    paths.iter().map(|path| Source { name: path.display().to_string(), text: read(path) }).collect()
}

/// Ends the build with the error, if there is one.
pub fn or_fail<T>(result: Result<T, RuleError>) -> T {
    result.unwrap_or_else(|error| {
        println!("cargo::error={error}");
        std::process::exit(0)
    })
}

/// The rules in a folder's `.rules` files.
pub fn rules(folder: impl AsRef<Path>, table: &Table) -> Vec<Rule> {
    or_fail(parse_rules(&sources(folder, "rules"), table))
}

/// Writes a file for `include!(concat!(env!("OUT_DIR"), "/NAME"))`.
pub fn write(name: &str, rust: &str) {
    let folder = std::env::var_os("OUT_DIR").expect("Cargo runs build scripts with OUT_DIR");
    std::fs::write(Path::new(&folder).join(name), rust).expect("OUT_DIR is writable");
}

/// Writes the rules of these kinds as an expression that initializes a static `RuleSet`.
pub fn write_rule_set(name: &str, rules: &[Rule], kinds: &[RuleKind]) {
    let set = compile(rules, kinds);
    let names: Vec<_> = set.names.iter().map(|name| format!("std::borrow::Cow::Borrowed({name:?})")).collect();
    let names = format!("static NAMES: [std::borrow::Cow<'static, str>; {}] = [{}];", names.len(), names.join(", "));
    write(name, &format!("{{ {names} lemmac_rules::RuleSet::from_static(&{:?}, &NAMES) }}", set.code));
}

/// Writes the text of the files in these folders as an expression of type `&[(&str, &str)]`. Each file is named by its
/// path from the folder that holds the crate.
pub fn write_sources(name: &str, folders: &[&str], extension: &str) {
    let owner = std::env::var("CARGO_PKG_NAME").expect("Cargo runs build scripts with CARGO_PKG_NAME");
    let files = folders.iter().flat_map(|folder| sources(folder, extension));
    let named = |file: Source| (format!("{}/{}", owner.trim_start_matches("lemmac-"), file.name), file.text);
    write(name, &format!("&{:?}", files.map(named).collect::<Vec<_>>()));
}
