//! Runs the rules of `rules/` inside the walk.

use super::Walk;
use lemmac_ir::{Function, Inst, KnownBits, Value};
use lemmac_rules::{Facts, Rewriter, RuleSet};

static RULES: RuleSet = include!(concat!(env!("OUT_DIR"), "/rules.rs"));

struct Host<'a, 'b> {
    walk: &'a mut Walk<'b>,
    root: Value,
}

impl Facts for Host<'_, '_> {
    fn function(&self) -> &Function {
        self.walk.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.walk.function
    }

    fn known_bits(&mut self, value: Value) -> KnownBits {
        self.walk.known_bits(value)
    }

    fn sign_bits(&mut self, value: Value) -> u32 {
        self.walk.state.facts.sign_bits(self.walk.function, value)
    }

    fn is_never_poison(&mut self, value: Value) -> bool {
        self.walk.state.facts.is_never_poison(self.walk.function, value)
    }
}

impl Rewriter for Host<'_, '_> {
    fn build(&mut self, inst: Inst, operands: &[Value]) -> Value {
        self.walk.build(self.root, inst, operands)
    }
}

impl Walk<'_> {
    #[inline]
    pub(super) fn apply_rules(&mut self, root: Value) -> Option<Value> {
        RULES.rewrite(&mut Host { walk: self, root }, root)
    }
}
