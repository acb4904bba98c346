//! Compiles rules to one table of words.
//!
//! Each rule, in each order of its commutative operands, becomes a straight program of checks and then actions. A
//! sieve on opcodes, types and predicates leads to the few programs that can match, in the rules' order.
//!
//! Most programs fail early, and a short run pays for each page that it touches. So the results, the conditions and
//! the patterns each lie together, and programs that end alike share their ends.

pub(crate) mod code;
mod program;
mod sieve;
mod variants;

pub(crate) use variants::variants;

use crate::{Rule, RuleKind};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// Compiled rules. The first word is where the sieve starts.
#[derive(Clone, Debug)]
pub struct RuleSet {
    pub(crate) code: Cow<'static, [u32]>,
    pub(crate) names: Cow<'static, [Cow<'static, str>]>,
}

impl RuleSet {
    /// For the code that [`crate::build_script`] writes.
    pub const fn from_static(code: &'static [u32], names: &'static [Cow<'static, str>]) -> Self {
        Self { code: Cow::Borrowed(code), names: Cow::Borrowed(names) }
    }
}

/// Compiles the rules of the given kinds, which must be run in the same way: `Combine` and `Lower`, or one other kind.
pub fn compile(rules: &[Rule], kinds: &[RuleKind]) -> RuleSet {
    let (mut code, mut names, mut programs) = (vec![0], Vec::<Cow<str>>::new(), Vec::new());
    for rule in rules.iter().filter(|rule| kinds.contains(&rule.kind)) {
        let name = rule.against.as_ref().unwrap_or(&rule.name);
        if names.last().is_none_or(|last| last != name) {
            names.push(name.clone().into());
        }
        for variant in variants(rule) {
            programs.push((program::parts(rule, &variant, names.len() - 1), rule, variant));
        }
    }
    let mut starts = vec![None; programs.len()];
    for part in (0..3).rev() {
        let mut written = FxHashMap::default();
        for ((parts, ..), start) in programs.iter().zip(&mut starts).filter(|entry| !entry.0.0[part].is_empty()) {
            let (words, rest) = (&parts[part], *start);
            *start = Some(*written.entry((words, rest)).or_insert_with(|| {
                let place = code.len() as u32;
                code.extend(words);
                code.extend(rest.iter().flat_map(|&rest| [code::step::JUMP.into(), rest]));
                place
            }));
        }
    }
    let starts = starts.into_iter().map(|start| start.expect("every program has a result"));
    let candidates: Vec<_> = programs
        .iter()
        .zip(starts)
        .map(|((_, rule, variant), start)| sieve::Candidate::new(rule, variant, start))
        .collect();
    code[0] = sieve::write(&candidates, &mut code);
    RuleSet { code: code.into(), names: names.into() }
}
