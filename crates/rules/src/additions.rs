//! What one run adds to the built-in rules: a user's own, and counts of how often each rule fires. A run that wants
//! neither has no [`Additions`], and pays one test for that wherever rules are tried.

use crate::{Facts, Rule, RuleKind, RuleSet, compile};
use lemmac_ir::{Function, GlobalId, Loc, Value};
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Phase {
    Optimizer,
    Dag,
    Selection,
}

#[derive(Clone, Copy, Default, Debug)]
pub struct Firings {
    pub times: u64,
    /// The machine instructions that they made.
    pub instructions: u64,
}

#[derive(Clone, Default, Debug)]
pub struct Statistics {
    pub rules: BTreeMap<Phase, BTreeMap<String, Firings>>,
    /// By rules or not, but for calls, returns, copies and addresses in the frame.
    pub selected: u64,
}

/// A rule that matched at an instruction.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Event {
    pub function: GlobalId,
    pub loc: Loc,
    pub phase: Phase,
    pub rule: String,
    pub is_vetoed: bool,
}

/// Each set is tried before the built-in one of its kind.
#[derive(Debug)]
pub struct Additions {
    /// Those without operations that only the DAG has.
    pub combines: RuleSet,
    pub dag_combines: RuleSet,
    pub lowering: RuleSet,
    pub vetoes: RuleSet,
    pub selection: RuleSet,
    pub conditions: RuleSet,
    statistics: Option<Mutex<Statistics>>,
    /// Set it to have the events noted.
    pub events: Option<Mutex<Vec<Event>>>,
}

impl Additions {
    pub fn new(rules: &[Rule], counts: bool) -> Self {
        let is_for_dag = |rule: &&Rule| {
            (0..rule.nodes.len()).filter_map(|node| rule.operation(node)).any(|found| found.op.is_dag_only())
        };
        let portable: Vec<Rule> = rules.iter().filter(|rule| !is_for_dag(rule)).cloned().collect();
        Self {
            combines: compile(&portable, &[RuleKind::Combine]),
            dag_combines: compile(rules, &[RuleKind::Combine]),
            lowering: compile(rules, &[RuleKind::Lower]),
            vetoes: compile(rules, &[RuleKind::Keep]),
            selection: compile(rules, &[RuleKind::Select]),
            conditions: compile(rules, &[RuleKind::Condition]),
            statistics: counts.then(Mutex::default),
            events: None,
        }
    }

    /// Runs `work` on the statistics, if they are wanted.
    pub fn with_statistics<T>(&self, work: impl FnOnce(&mut Statistics) -> T) -> Option<T> {
        Some(work(&mut self.statistics.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Whether no `keep` of the user's stops a rewrite that has matched, which then counts as fired.
    #[cold]
    pub fn allows(&self, phase: Phase, host: &mut impl Facts, rule: &str, root: Value) -> bool {
        let is_allowed = !self.vetoes.vetoes(host, root, rule);
        if is_allowed {
            self.count(phase, rule, 0);
        }
        self.note(phase, host.function(), rule, root, !is_allowed);
        is_allowed
    }

    #[cold]
    pub fn note(&self, phase: Phase, function: &Function, rule: &str, root: Value, is_vetoed: bool) {
        if let Some(events) = &self.events {
            let event = Event { function: function.id, loc: function[root].loc, phase, rule: rule.into(), is_vetoed };
            events.lock().unwrap_or_else(PoisonError::into_inner).push(event);
        }
    }

    #[cold]
    pub fn count(&self, phase: Phase, rule: &str, instructions: usize) {
        self.with_statistics(|statistics| {
            let firings = statistics.rules.entry(phase).or_default().entry(rule.into()).or_default();
            firings.times += 1;
            firings.instructions += instructions as u64;
        });
    }
}
