//! `lemmac prove`: a verdict for each rule, in the order of the files.

use crate::check::parse_seconds;
use crate::failure::{Failure, report};
use crate::files::write_output;
use crate::{command, proofs};
use clap::{Args, ValueEnum};
use lemmac_prove::rules::{Key, Prover, RECORD_HEADER, Record, Verdict, families};
use lemmac_rules::{Rule, Source};
use rayon::prelude::*;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

pub const HELP: &str = "\
The solver z3 must be installed. Verdicts are cached in $LEMMAC_CACHE_DIR, or else in lemmac under the user's cache.

Examples:
  lemmac prove mine.rules
  lemmac prove --only udiv_of_shl,ubfx --no-cache

Exit status:
  0   no rule is refuted or unknown
  1   one is refuted
  2   bad input, a rule that can never fire, or no solver
  3   none is refuted, but one is unknown";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Args)]
pub struct ProveArguments {
    /// Rule files [default: the built-in rules]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Prove only the rules with these names
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
    /// Keep the verdicts in this file, not in the cache, and drop those of other rules from it
    #[arg(long, value_name = "FILE", conflicts_with = "only")]
    record: Option<PathBuf>,
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    /// The solver's CPU time for each question
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = parse_seconds)]
    timeout: Duration,
    /// The number of solvers that run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

struct Finding<'a> {
    family: &'a [Rule],
    key: Key,
    verdict: Verdict,
    /// The time limit under which the verdict was reached.
    limit: Duration,
    /// `None` if the verdict was kept from before.
    elapsed: Option<Duration>,
}

impl Finding<'_> {
    fn record_line(&self) -> Option<String> {
        self.key.line(&self.family[0].name, &self.verdict, self.limit)
    }

    fn json(&self) -> serde_json::Value {
        let Rule { name, place, .. } = &self.family[0];
        let mut object = serde_json::json!({
            "name": name, "file": place.file, "line": place.line, "members": self.family.len(),
            "verdict": self.verdict.name(), "text": self.verdict.to_string(), "cached": self.elapsed.is_none(),
            "milliseconds": self.elapsed.unwrap_or_default().as_millis() as u64,
        });
        match &self.verdict {
            Verdict::Proved(extent) => object["extent"] = extent.name().into(),
            Verdict::Bounded { proved, timed_out } => {
                (object["proved"], object["timed_out"]) = (proved.clone().into(), timed_out.clone().into());
            }
            Verdict::Refuted(text) => object["counterexample"] = text.clone().into(),
            Verdict::Unknown(text) | Verdict::NeverFires(text) => object["reason"] = text.clone().into(),
        }
        object
    }
}

/// Prints each verdict once all before it are known, above a progress bar on a terminal.
struct Display {
    lines: Vec<Option<String>>,
    printed: usize,
    has_bar: bool,
}

impl Display {
    fn show(&mut self, index: usize, line: String) -> Result<(), Failure> {
        const BAR: usize = 40;
        self.lines[index] = Some(line);
        self.clear_bar();
        while let Some(Some(line)) = self.lines.get(self.printed) {
            write_output(Path::new("-"), line.as_bytes())?;
            self.printed += 1;
        }
        if self.has_bar {
            let (done, total) = (self.lines.iter().flatten().count(), self.lines.len());
            report(format!("[{:<BAR$}] {done}/{total}", "#".repeat(done * BAR / total)));
        }
        Ok(())
    }

    fn clear_bar(&self) {
        if self.has_bar {
            report("\r\x1b[K");
        }
    }
}

fn summarize(findings: &[Finding], format: Format) -> String {
    let count = |name| findings.iter().filter(|finding| finding.verdict.name() == name).count();
    let counts = ["proved", "bounded", "refuted", "unknown", "error"].map(|name| (name, count(name)));
    if format == Format::Json {
        let rules: Vec<_> = findings.iter().map(Finding::json).collect();
        let summary: serde_json::Value = counts.into_iter().collect();
        return format!("{:#}\n", serde_json::json!({ "version": 1, "rules": rules, "summary": summary }));
    }
    let parts: Vec<_> =
        counts.iter().filter(|part| part.1 > 0).map(|(name, count)| format!("{count} {name}")).collect();
    let kept = match findings.iter().filter(|finding| finding.elapsed.is_none()).count() {
        0 => String::new(),
        kept => format!(" ({kept} from earlier runs)"),
    };
    format!("{}{kept}\n", parts.join(", ").replace(" error", " in error"))
}

/// Returns the exit status.
#[cold]
pub fn run(arguments: &ProveArguments) -> Result<u8, Failure> {
    let machines = [proofs::machine(), proofs::gpu_machine()];
    let sources: Vec<Source> = match &arguments.files[..] {
        [] => proofs::built_in_sources(),
        files => files.iter().map(|file| proofs::read_source(file)).collect::<Result<_, _>>()?,
    };
    let gpu_sources = if arguments.files.is_empty() { proofs::gpu_sources() } else { Vec::new() };
    let files = sources.iter().map(|source| (source, 0)).chain(gpu_sources.iter().map(|source| (source, 1)));
    let parse = |(source, machine): (_, usize)| Ok((proofs::parse(source, &machines[machine])?, machine));
    let files = files.map(parse).collect::<Result<Vec<_>, Failure>>()?;
    // Each with the position of its machine.
    let mut families: Vec<(&[Rule], usize)> =
        files.iter().flat_map(|(rules, machine)| families(rules).map(|family| (family, *machine))).collect();
    if let Some(name) = arguments.only.iter().find(|&name| families.iter().all(|(family, _)| family[0].name != *name)) {
        return Err(Failure::Usage(format!("there is no rule named '{name}' to prove")));
    }
    families.retain(|(family, _)| arguments.only.is_empty() || arguments.only.contains(&family[0].name));
    if families.is_empty() {
        return Err(Failure::in_file(&sources[0].name, "expected a rule to prove"));
    }

    let cache = proofs::cache_path().filter(|_| !arguments.no_cache && arguments.record.is_none());
    let earlier = arguments.record.as_ref().or(cache.as_ref()).filter(|_| !arguments.no_cache);
    let earlier = earlier.map_or_else(Record::default, |path| proofs::read_record(path));
    let display =
        Mutex::new(Display { lines: vec![None; families.len()], printed: 0, has_bar: std::io::stderr().is_terminal() });
    let (limit, warning) = (arguments.timeout, Once::new());
    let settle = |provers: &mut [Prover; 2], (index, &(family, machine)): (usize, &(_, usize))| {
        let (key, start) = (Key::of(family, &machines[machine]), Instant::now());
        let finding = match earlier.find(key, if arguments.record.is_some() { Duration::ZERO } else { limit }).cloned()
        {
            Some((verdict, limit)) => Finding { family, key, verdict, limit, elapsed: None },
            None => {
                let verdict = provers[machine].prove(family).map_err(|error| Failure::Usage(error.0))?;
                Finding { family, key, verdict, limit, elapsed: Some(start.elapsed()) }
            }
        };
        if let Some((path, line)) = cache.as_ref().zip(finding.record_line()).filter(|_| finding.elapsed.is_some())
            && let Err(error) = proofs::add_to_cache(path, &line)
        {
            warning.call_once(|| report(format!("{}: warning: cannot write the cache: {error}\n", path.display())));
        }
        let Rule { name, place, .. } = &family[0];
        let line = format!("{}:{}: {name}: {}\n", place.file, place.line, finding.verdict);
        let line = if arguments.format == Format::Text { line } else { String::new() };
        display.lock().expect("no holder panics").show(index, line).map(|()| finding)
    };
    let cores = arguments.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    command::start_threads(cores.min(families.len()))?;
    let queue = families.iter().enumerate().par_bridge();
    let findings: Result<Vec<Finding>, Failure> =
        queue.map_init(|| machines.each_ref().map(|machine| Prover::new(machine, limit)), settle).collect();
    display.lock().expect("no holder panics").clear_bar();
    let mut findings = findings?;
    findings.sort_by_cached_key(|finding| families.iter().position(|family| std::ptr::eq(family.0, finding.family)));

    if let Some(path) = &arguments.record {
        let lines: String = findings.iter().filter_map(Finding::record_line).collect();
        write_output(path, [RECORD_HEADER, &lines].concat().as_bytes())?;
    }
    write_output(Path::new("-"), summarize(&findings, arguments.format).as_bytes())?;
    let has = |name: &str| findings.iter().any(|finding| finding.verdict.name() == name);
    Ok([("refuted", 1), ("error", 2), ("unknown", 3)]
        .into_iter()
        .find(|(name, _)| has(name))
        .map_or(0, |found| found.1))
}
