//! Verdicts that are kept between runs: a user's cache, and the committed record of the built-in rules.
//!
//! The first line is `lemmac-proofs` and the format's version. Each other line has fields between tabs: the rule's
//! name, its key, and the extent of its proof; or `bounded`, the time limit in milliseconds, the types that were
//! proved and those that timed out. A file of another version, and a line that cannot be read, count as nothing.

use super::{Extent, Machine, Verdict};
use lemmac_rules::{Rule, Shape};
use rustc_hash::FxHashMap;
use std::time::Duration;

pub const RECORD_HEADER: &str = "lemmac-proofs 1\n";
/// Raise it when a change to the prover or to a meaning could turn a proof into something else.
const PROVER_VERSION: u32 = 1;

/// Stands for all that the verdict of a family rests on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Key(u128);

/// A member without its names, its place and its `when` clauses, and with its rows replaced by their meanings.
pub(super) fn essence(rule: &Rule, machine: &Machine) -> String {
    let (mut rule, mut text) = (rule.clone(), String::new());
    rule.types.iter_mut().for_each(|info| info.name = None);
    for node in &mut rule.nodes {
        node.name = None;
        if let Shape::Instruction { row, arguments } = &mut node.shape {
            let meaning = machine.meanings.of(std::mem::take(row), arguments);
            text += &format!("{:?}", meaning.map(|found| (&found.nodes, &found.types, &found.domain, found.effect)));
        }
    }
    if rule.condition_code.is_some() {
        text += &format!("{:?}", (0..16).map(|code| machine.meanings.truth_table(code)).collect::<Vec<_>>());
    }
    let Rule { kind, nodes, root, result, condition_code, types, lifts_to_vectors, conditions, .. } = rule;
    text + &format!("{:?}", (kind, nodes, root, result, condition_code, types, lifts_to_vectors, conditions))
}

impl Key {
    pub fn of(family: &[Rule], machine: &Machine) -> Self {
        let text: String = family.iter().map(|member| essence(member, machine)).collect();
        Self(xxhash_rust::xxh3::xxh3_128(format!("{PROVER_VERSION} {text}").as_bytes()))
    }

    /// The line that keeps this verdict, if it is one to keep.
    pub fn line(self, name: &str, verdict: &Verdict, limit: Duration) -> Option<String> {
        let rest = match verdict {
            Verdict::Proved(extent) => extent.name().into(),
            Verdict::Bounded { proved, timed_out } => {
                format!("bounded\t{}\t{}\t{}", limit.as_millis(), proved.join("; "), timed_out.join("; "))
            }
            _ => return None,
        };
        Some(format!("{name}\t{:032x}\t{rest}\n", self.0))
    }
}

#[derive(Default)]
pub struct Record(FxHashMap<Key, (Verdict, Duration)>);

impl Record {
    /// A later line replaces an earlier one.
    pub fn read(text: &str) -> Self {
        let list = |text: &str| text.split("; ").filter(|item| !item.is_empty()).map(String::from).collect();
        let entry = |line: &str| {
            let fields: Vec<&str> = line.strip_suffix('\n')?.split('\t').collect();
            let verdict = match *fields.get(2..)? {
                [extent] => {
                    (Verdict::Proved(Extent::ALL.into_iter().find(|known| known.name() == extent)?), Duration::MAX)
                }
                ["bounded", limit, proved, timed_out] => (
                    Verdict::Bounded { proved: list(proved), timed_out: list(timed_out) },
                    Duration::from_millis(limit.parse().ok()?),
                ),
                _ => return None,
            };
            Some((Key(u128::from_str_radix(fields[1], 16).ok()?), verdict))
        };
        Self(text.strip_prefix(RECORD_HEADER).unwrap_or_default().split_inclusive('\n').filter_map(entry).collect())
    }

    /// A verdict that a run with this time limit would not improve, and the limit under which it was reached.
    pub fn find(&self, key: Key, limit: Duration) -> Option<&(Verdict, Duration)> {
        self.0.get(&key).filter(|(_, tried)| *tried >= limit)
    }
}
