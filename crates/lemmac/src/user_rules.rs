//! `--rules` and `-stats`: a user's rules, which are checked before they run, and the report of what fired.

use crate::arguments::Common;
use crate::failure::{Failure, report};
use crate::files::Input;
use lemmac_rules::{
    Additions, Effort, Phase, Rule, RuleError, RuleKind, Source, Statistics, Table, check_vetoes, parse_rules, try_rule,
};

fn sources(files: &[(&str, &str)]) -> Vec<Source> {
    files.iter().map(|&(name, text)| Source { name: name.into(), text: text.into() }).collect()
}

fn failure(RuleError { place, message }: RuleError) -> Failure {
    Failure::in_file(&format!("{}:{}:{}", place.file, place.line, place.column), message)
}

/// `None` for a run that asks for neither. The rest lives as long as the process.
pub fn additions(options: &Common) -> Result<Option<&'static Additions>, Failure> {
    if options.rules.is_empty() && !options.stats {
        return Ok(None);
    }
    let read = |path: &std::path::PathBuf| {
        Input::read(path).map(|input| Source { text: String::from_utf8_lossy(&input.bytes).into(), name: input.name })
    };
    let files = options.rules.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let mut rules = Vec::new();
    if !files.is_empty() {
        let table = Table::parse(&sources(lemmac_aarch64::TABLE_SOURCES)).map_err(failure)?;
        rules = parse_rules(&files, &table).map_err(failure)?;
        check_keeps(&rules, &table).map_err(failure)?;
        for rule in rules.iter().filter(|rule| matches!(rule.kind, RuleKind::Combine | RuleKind::Lower)) {
            try_rule(rule, Effort::default())
                .map_err(|message| failure(RuleError { place: rule.place.clone(), message }))?;
        }
    }
    Ok(Some(Box::leak(Box::new(Additions::new(&rules, options.stats)))))
}

fn check_keeps(rules: &[Rule], table: &Table) -> Result<(), RuleError> {
    if rules.iter().all(|rule| rule.kind != RuleKind::Keep) {
        return Ok(());
    }
    let mut vetoable = rules.to_vec();
    for file in
        sources(&[lemmac_opt::RULE_SOURCES, lemmac_codegen::RULE_SOURCES, lemmac_aarch64::RULE_SOURCES].concat())
    {
        vetoable.extend(parse_rules(&[file], table)?);
    }
    vetoable.retain(|rule| rule.kind == RuleKind::Combine);
    check_vetoes(rules, &vetoable)
}

/// In each phase, the rule that fired most often comes first.
pub fn report_statistics(statistics: &mut Statistics) {
    let mut text = format!("{:>9}  {:<9}  rule\n", "fired", "phase");
    for (phase, rules) in &statistics.rules {
        let phase = ["optimizer", "dag", "selection"][*phase as usize];
        let mut rules: Vec<_> = rules.iter().collect();
        rules.sort_by_key(|(_, firings)| std::cmp::Reverse(firings.times));
        text.extend(rules.iter().map(|(name, firings)| format!("{:9}  {phase:<9}  {name}\n", firings.times)));
    }
    if let Some(rules) = statistics.rules.get(&Phase::Selection) {
        let by_rules: u64 = rules.values().map(|firings| firings.instructions).sum();
        let share = 100.0 * by_rules as f64 / statistics.selected.max(1) as f64;
        text += &format!("{by_rules} of {} ({share:.1}%) jumps {}\n", statistics.selected, statistics.jumps);
    }
    report(text);
}
