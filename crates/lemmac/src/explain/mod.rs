//! `lemmac explain`: one function after each stage, with the rules that fired in it, as one page.
//!
//! Every instruction keeps the place in the input text that it came from, and that is what ties the stages together. So
//! bitcode, which has no places, is printed first.

mod page;

use crate::arguments::Invocation;
use crate::command::start_threads;
use crate::failure::Failure;
use crate::files::{Input, write_output};
use crate::manual::{text_of, verdict_of};
use crate::proofs;
use crate::stages::{Job, Product, translate};
use crate::user_rules::UserRules;
use lemmac_ir::{Function, GlobalId, Line, Loc, Module, Observer};
use lemmac_prove::rules::Record;
use lemmac_rules::{Event, Phase, RuleKind};
use std::path::PathBuf;
use std::sync::Mutex;

struct Stage {
    pass: &'static str,
    lines: Vec<Line>,
    events: Vec<Event>,
}

/// A rule, as the page shows it.
struct Entry {
    name: String,
    against: Option<String>,
    /// Whether it makes machine instructions. Such a rule may have the name of another kind's.
    selects: bool,
    file: String,
    text: String,
    verdict: String,
}

impl Entry {
    fn is_of(&self, event: &Event) -> bool {
        let is_veto = event.is_vetoed && self.against.as_ref() == Some(&event.rule);
        is_veto || self.name == event.rule && self.selects == (event.phase == Phase::Selection)
    }
}

struct Recorder<'a> {
    function: GlobalId,
    events: &'a Mutex<Vec<Event>>,
    stages: Mutex<Vec<Stage>>,
}

impl Recorder<'_> {
    fn record(&self, pass: &'static str, function: &Function, lines: impl FnOnce() -> Vec<Line>) {
        let mut events = std::mem::take(&mut *self.events.lock().expect("there is one thread"));
        if function.id == self.function {
            events.retain(|event| event.function == self.function);
            events.dedup();
            self.stages.lock().expect("there is one thread").push(Stage { pass, lines: lines(), events });
        }
    }
}

impl Observer for Recorder<'_> {
    fn is_active(&self) -> bool {
        true
    }

    fn after_pass(&self, pass: &'static str, module: &Module, function: &Function) -> lemmac_ir::Result<()> {
        self.record(pass, function, || lemmac_llvm::print_lines(module, function));
        Ok(())
    }

    fn after_machine_pass(&self, pass: &'static str, function: &Function, listing: &dyn Fn() -> Vec<Line>) {
        self.record(pass, function, listing);
    }
}

/// The function's id, and its text.
fn find(input: &Input, name: &str) -> lemmac_ir::Result<(GlobalId, Vec<Line>)> {
    let (module, bodies) =
        lemmac_llvm::read(&input.bytes, &lemmac_llvm::ReadOptions { keep_names: true, ..Default::default() })?;
    let defined = module.global_ids().filter(|&id| module[id].has_body());
    let likeness = |id: GlobalId| strsim::normalized_levenshtein(name, &module[id].display_name());
    match defined.max_by(|&left, &right| likeness(left).total_cmp(&likeness(right))) {
        Some(id) if module[id].display_name() == name => {
            Ok((id, lemmac_llvm::print_lines(&module, &bodies.take(&module, id)?)))
        }
        nearest => {
            let hint =
                nearest.map(|id| format!("; the nearest is '{}'", module[id].display_name())).unwrap_or_default();
            Err(lemmac_ir::Error::new(format!("it defines no function '{name}'{hint}")))
        }
    }
}

/// The lines from the function's label to its end. It has none if it was inlined everywhere.
fn assembly_of(listing: &[u8], name: &str) -> Vec<Line> {
    let is_label =
        |line: &&str| line.strip_suffix(':').is_some_and(|label| label.trim_matches('"').replace("\\\"", "\"") == name);
    let listing = String::from_utf8_lossy(listing);
    let own =
        listing.lines().skip_while(|line| !is_label(line)).take_while(|line| !line.trim_start().starts_with(".size"));
    own.filter(|line| !line.contains(".cfi_")).map(|line| Line { text: line.into(), loc: Loc::UNKNOWN }).collect()
}

fn rules(is_for_gpu: bool, own_files: &[PathBuf]) -> Result<Vec<Entry>, Failure> {
    let ((machine, built_in), mut entries) = (proofs::for_target(is_for_gpu), Vec::new());
    let own = own_files.iter().map(|path| proofs::read_source(path)).collect::<Result<Vec<_>, _>>()?;
    let cache = proofs::cache_path().map_or_else(Record::default, |path| proofs::read_record(&path));
    for (sources, record, is_own) in [(built_in, Record::read(proofs::BUILT_IN_RECORD), false), (own, cache, true)] {
        for source in &sources {
            for family in proofs::parse(source, &machine)?.chunk_by(|left, right| left.place == right.place) {
                let rule = &family[0];
                entries.push(Entry {
                    name: if is_own { format!("{} ({})", rule.name, source.name) } else { rule.name.clone() },
                    against: rule.against.clone(),
                    selects: matches!(rule.kind, RuleKind::Select | RuleKind::Condition),
                    file: source.name.clone(),
                    text: text_of(source, rule),
                    verdict: verdict_of(family, &machine, &record),
                });
            }
        }
    }
    Ok(entries)
}

#[cold]
pub fn run(Invocation { job, common, output }: Invocation, name: &str) -> Result<(), Failure> {
    let (mut input, name) = (Input::read(&common.input)?, name.strip_prefix('@').unwrap_or(name));
    let user_rules = UserRules::load(&common, true)?.expect("events are wanted");
    let in_source = |input: &Input, error| Failure::in_source(&input.name, &input.bytes, &error);
    start_threads(1)?;
    if input.is_bitcode() {
        let printing = Job { product: Product::Text, strips_debug_info: true, ..Job::default() };
        input.bytes = translate(&printing, &input, &()).map_err(|error| in_source(&input, error))?.bytes;
        input.name += " (as text)";
    }
    let (function, lines) = find(&input, name).map_err(|error| in_source(&input, error))?;
    let (additions, first) = (user_rules.additions, Stage { pass: "input", lines, events: Vec::new() });
    let recorder = Recorder {
        function,
        events: additions.events.as_ref().expect("they were asked for"),
        stages: vec![first].into(),
    };
    let job = Job {
        additions: Some(additions),
        adds_selection: user_rules.selects,
        keeps_names: true,
        strips_debug_info: true,
        ..job
    };
    let translation = translate(&job, &input, &recorder).map_err(|error| in_source(&input, error))?;

    let mut stages = recorder.stages.into_inner().expect("there is one thread");
    stages.push(Stage { pass: "assembly", lines: assembly_of(&translation.bytes, name), events: Vec::new() });
    let rules = rules(translation.kernels.is_some(), &common.rules)?;
    write_output(&output, page::write(name, &stages, &rules).as_bytes())
}
