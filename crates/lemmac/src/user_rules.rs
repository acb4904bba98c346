//! `--rules` and `-stats`: a user's rules, which are checked before they run, and the report of what fired.

use crate::arguments::Common;
use crate::failure::{Failure, report};
use crate::proofs;
use lemmac_prove::rules::{Key, Machine, Prover, Record, Verdict, families};
use lemmac_rules::{Additions, Phase, Place, Rule, RuleKind, Statistics, check_vetoes};
use std::collections::HashSet;
use std::time::Duration;

/// The solver's CPU time for one question, where values alone cannot check a rule.
const SCREENING_LIMIT: Duration = Duration::from_secs(1);

/// What a run needs if it has either option.
pub struct UserRules {
    /// It lives as long as the process.
    pub additions: &'static Additions,
    /// Whether some of them name AArch64's instructions.
    pub selects: bool,
    /// The names of the user's rules that have a proof.
    proved: HashSet<String>,
}

fn at(place: &Place) -> String {
    format!("{}:{}:{}", place.file, place.line, place.column)
}

fn selects(rule: &Rule) -> bool {
    matches!(rule.kind, RuleKind::Select | RuleKind::Condition)
}

fn is_proved(record: &Record, key: Key) -> bool {
    matches!(record.find(key, Duration::ZERO), Some((Verdict::Proved(_), _)))
}

fn built_in_rules(machine: &Machine) -> Result<Vec<Rule>, Failure> {
    let files = proofs::built_in_sources().into_iter().map(|source| proofs::parse(&source, machine));
    Ok(files.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Each rule gets its file in its name, so that one may be named like a built-in rule. A `keep` against that name
/// means the user's.
fn read_rules(options: &Common, machine: &Machine) -> Result<Vec<Rule>, Failure> {
    let mut rules = Vec::new();
    for path in &options.rules {
        rules.extend(proofs::parse(&proofs::read_source(path)?, machine)?);
    }
    let full_name = |rule: &Rule| format!("{} ({})", rule.name, rule.place.file);
    for index in 0..rules.len() {
        let is_vetoed =
            |rule: &&Rule| rule.kind == RuleKind::Combine && rules[index].against.as_ref() == Some(&rule.name);
        if let Some(vetoed) = rules.iter().find(is_vetoed).map(full_name) {
            rules[index].against = Some(vetoed);
        }
    }
    rules.iter_mut().for_each(|rule| rule.name = full_name(rule));
    if rules.iter().any(|rule| rule.kind == RuleKind::Keep) {
        let mut vetoable = [built_in_rules(machine)?, rules.clone()].concat();
        vetoable.retain(|rule| rule.kind == RuleKind::Combine);
        check_vetoes(&rules, &vetoable).map_err(|error| Failure::in_file(&at(&error.place), error.message))?;
    }
    Ok(rules)
}

/// Stops at a rule that is refuted, and warns of each that has no proof. Returns the names of those that have one.
fn check(rules: &[Rule], machine: &Machine) -> Result<HashSet<String>, Failure> {
    let cache = proofs::cache_path().map_or_else(Record::default, |path| proofs::read_record(&path));
    let records = [cache, Record::read(proofs::BUILT_IN_RECORD)];
    let (mut prover, mut proved) = (Prover::new(machine, SCREENING_LIMIT), HashSet::new());
    for family in families(rules) {
        let (Rule { name, place, .. }, key) = (&family[0], Key::of(family, machine));
        if records.iter().any(|record| is_proved(record, key)) {
            proved.insert(name.clone());
            continue;
        }
        let (name, place, file) = (name.split(' ').next().unwrap_or_default(), at(place), &place.file);
        let fault = match prover.screen(family) {
            Ok(None) => {
                let advice = match records[0].find(key, Duration::ZERO) {
                    Some((verdict, _)) => format!("it is {verdict}"),
                    None => format!("run 'lemmac prove {file}'"),
                };
                report(format!("{place}: warning: '{name}' has no proof; {advice}\n"));
                continue;
            }
            Ok(Some(Verdict::Unknown(cause))) => format!("cannot be checked: {cause}"),
            Ok(Some(verdict)) => format!("is {verdict}"),
            Err(error) => format!("cannot be checked: {error}"),
        };
        return Err(Failure::in_file(&place, format!("'{name}' {fault}")));
    }
    Ok(proved)
}

impl UserRules {
    pub fn load(options: &Common, notes_events: bool) -> Result<Option<Self>, Failure> {
        if options.rules.is_empty() && !options.stats && !notes_events {
            return Ok(None);
        }
        let machine = proofs::machine();
        let rules = read_rules(options, &machine)?;
        let proved = check(&rules, &machine)?;
        let mut additions = Additions::new(&rules, options.stats);
        additions.events = notes_events.then(Default::default);
        Ok(Some(Self { additions: Box::leak(Box::new(additions)), selects: rules.iter().any(selects), proved }))
    }

    /// In each phase, the rule that fired most often comes first.
    pub fn report_statistics(&self, is_for_gpu: bool) -> Result<(), Failure> {
        let Some(statistics) = self.additions.with_statistics(|statistics| statistics.clone()) else { return Ok(()) };
        let mut text = format!("{:>9}  {:<9}  rule\n", "fired", "phase");
        for (&phase, rules) in &statistics.rules {
            let phase = ["optimizer", "dag", "selection"][phase as usize];
            let mut rules: Vec<_> = rules.iter().collect();
            rules.sort_by_key(|(_, firings)| std::cmp::Reverse(firings.times));
            text.extend(rules.iter().map(|(name, firings)| format!("{:9}  {phase:<9}  {name}\n", firings.times)));
        }
        if statistics.selected > 0 {
            text += &self.describe_selection(&statistics, is_for_gpu)?;
        }
        text.extend(
            lemmac_ir::Budget::reached()
                .map(|(name, times)| format!("{times:9}  times, the budget was reached for {name}\n")),
        );
        report(text);
        Ok(())
    }

    fn describe_selection(&self, statistics: &Statistics, is_for_gpu: bool) -> Result<String, Failure> {
        let (machine, sources) = proofs::for_target(is_for_gpu);
        let files = sources.iter().map(|source| proofs::parse(source, &machine));
        let (built_in, record) =
            (files.collect::<Result<Vec<_>, _>>()?.concat(), Record::read(proofs::BUILT_IN_RECORD));
        let mut proved: HashSet<&str> = self.proved.iter().map(String::as_str).collect();
        let has_proof = |family: &&[Rule]| selects(&family[0]) && is_proved(&record, Key::of(family, &machine));
        proved.extend(families(&built_in).filter(has_proof).map(|family| &*family[0].name));
        let line = |needs_proof: bool, what: &str| {
            let rules = statistics.rules.get(&Phase::Selection).into_iter().flatten();
            let counted = rules.filter(|(name, _)| !needs_proof || proved.contains(name.as_str()));
            let count: u64 = counted.map(|(_, firings)| firings.instructions).sum();
            format!("{count:9}  {what} ({:.1}%)\n", 100.0 * count as f64 / statistics.selected as f64)
        };
        let total =
            format!("\n{:9}  instructions selected, not counting calls, copies and frames\n", statistics.selected);
        Ok(total + &line(false, "from rules") + &line(true, "from proved rules"))
    }
}
