//! `lemmac rules`: the built-in rules with their verdicts, by topic. The manual in `docs/rules.md` is its Markdown.

use crate::failure::Failure;
use crate::files::write_output;
use crate::proofs;
use clap::{Args, ValueEnum};
use lemmac_prove::rules::{Key, Machine, Record};
use lemmac_rules::{Rule, RuleKind, Source};
use std::path::{Path, PathBuf};
use std::time::Duration;

const PREFACE: &str = "\
# The manual of rules

`scripts/prove` generates this page from the rule files and the record of proofs. [The rule language](rule-language.md)
says how to read a rule, and [Proofs](proofs.md) what a verdict means. `lemmac rules WORD` searches the same text.
";

const TESTED: (&str, &str) = (
    "AMDGPU's tested expansions",
    "These build on approximate instructions. Each runs on the simulator against exact arithmetic, on edge and random operands.",
);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Markdown,
}

impl Format {
    fn section(self, name: &str, topic: &str, body: &str) -> String {
        match self {
            Self::Text => format!("# {name}: {topic}\n\n{body}"),
            Self::Markdown => format!("## {name}\n\n{topic}\n\n```\n{body}```\n"),
        }
    }
}

#[derive(Args)]
pub struct RulesArguments {
    /// Show only the rules that have this in their text or in their file's name
    #[arg(value_name = "WORD")]
    word: Option<String>,
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    /// Take the verdicts from this file of 'lemmac prove --record', not from the built-in record
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

/// The first paragraph of a file's opening comment.
fn topic(source: &Source) -> String {
    source.text.lines().map_while(|line| line.strip_prefix("# ")).collect::<Vec<_>>().join(" ")
}

/// The comment just above a rule, and the rule.
pub fn text_of(source: &Source, rule: &Rule) -> String {
    let before: Vec<&str> = source.text.lines().take(rule.place.line - 1).collect();
    let start = before.iter().rposition(|line| !line.starts_with('#')).map_or(before.len(), |last| last + 1);
    [&before[start..], &[rule.text.trim_end()]].concat().join("\n")
}

pub fn verdict_of(family: &[Rule], machine: &Machine, record: &Record) -> String {
    match record.find(Key::of(family, machine), Duration::ZERO) {
        _ if family[0].kind == RuleKind::Keep => "needs no proof: it only stops another rule".into(),
        found => found.map_or("no verdict is recorded".into(), |(verdict, _)| verdict.to_string()),
    }
}

fn expansion_text(expansion: &lemmac_amdgpu::Expansion) -> String {
    let types: Vec<String> = expansion.types.iter().map(ToString::to_string).collect();
    let error = expansion.error.map_or("exact".into(), |error| format!("within {error}"));
    let (method, operations) = (expansion.method, expansion.operations.join(", "));
    format!("# {method}\n{operations} for {}\n  # tested: {error}\n", types.join(", "))
}

/// The `list` and `define` items of a file that these rules use, directly or not.
fn definitions(source: &Source, mut users: String) -> String {
    let mut items: Vec<String> = Vec::new();
    for line in source.text.lines() {
        match items.last_mut() {
            Some(item) if line.starts_with(' ') => *item += &format!("{line}\n"),
            _ => items.push(format!("{line}\n")),
        }
    }
    let words = |text: &str| {
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(String::from).collect::<Vec<_>>()
    };
    let mut used = String::new();
    for item in items.iter().rev().filter(|item| item.starts_with("list ") || item.starts_with("define ")) {
        if words(&users).contains(&words(item)[1]) {
            users += &format!(" {item}");
            used.insert_str(0, item);
        }
    }
    used
}

/// Returns the exit status, which is 1 if no rule has the word.
#[cold]
pub fn run(arguments: &RulesArguments) -> Result<u8, Failure> {
    let (machine, word) = (proofs::machine(), arguments.word.clone().unwrap_or_default().to_lowercase());
    let record = match &arguments.record {
        Some(path) => Record::read(&proofs::read_source(path)?.text),
        None => Record::read(proofs::BUILT_IN_RECORD),
    };
    let mut sections = Vec::new();
    let gpu = proofs::gpu_machine();
    let for_gpu = proofs::gpu_sources().into_iter().map(|source| (source, &gpu));
    for (source, machine) in proofs::built_in_sources().into_iter().map(|source| (source, &machine)).chain(for_gpu) {
        let (rules, mut entries) = (proofs::parse(&source, machine)?, Vec::new());
        for family in rules.chunk_by(|left, right| left.place == right.place) {
            let text = text_of(&source, &family[0]);
            if text.to_lowercase().contains(&word) || source.name.trim_end_matches(".rules").contains(&word) {
                entries.push((text, verdict_of(family, machine, &record)));
            }
        }
        if entries.is_empty() {
            continue;
        }
        let shared = definitions(&source, entries.iter().map(|(text, _)| format!("{text}\n")).collect());
        let entries = entries.iter().map(|(text, verdict)| format!("{text}\n  # {verdict}\n"));
        let body =
            Some(shared).filter(|shared| !shared.is_empty()).into_iter().chain(entries).collect::<Vec<_>>().join("\n");
        sections.push(arguments.format.section(&source.name, &topic(&source), &body));
    }
    let tested = lemmac_amdgpu::TESTED_EXPANSIONS.iter().map(expansion_text);
    let tested: Vec<String> = tested.filter(|text| text.to_lowercase().contains(&word)).collect();
    sections.extend((!tested.is_empty()).then(|| arguments.format.section(TESTED.0, TESTED.1, &tested.join("\n"))));
    if sections.is_empty() {
        crate::failure::report(format!("no rule mentions '{word}'\n"));
        return Ok(1);
    }
    if arguments.format == Format::Markdown {
        sections.insert(0, PREFACE.into());
    }
    write_output(Path::new("-"), sections.join("\n").as_bytes()).map(|()| 0)
}
