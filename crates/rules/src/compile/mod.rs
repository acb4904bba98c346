//! Compiles rules to one table of words.
//!
//! Each rule, in each order of its commutative operands, becomes a straight program of checks and then actions. A
//! decision tree on opcodes, types and predicates leads to the few programs that can match, in the rules' order.

pub(crate) mod code;
mod program;
mod tree;
mod variants;

pub(crate) use variants::variants;

use crate::{Rule, RuleKind};
use std::borrow::Cow;

/// Compiled rules. The first word is where the tree starts.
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
    let (mut code, mut names, mut candidates) = (vec![0], Vec::<Cow<str>>::new(), Vec::new());
    for rule in rules.iter().filter(|rule| kinds.contains(&rule.kind)) {
        let name = rule.against.as_ref().unwrap_or(&rule.name);
        if names.last().is_none_or(|last| last != name) {
            names.push(name.clone().into());
        }
        for variant in variants(rule) {
            candidates.push(tree::Candidate::new(rule, &variant, code.len() as u32));
            program::write(rule, &variant, names.len() - 1, &mut code);
        }
    }
    code[0] = tree::write(&candidates, &mut code);
    RuleSet { code: code.into(), names: names.into() }
}
