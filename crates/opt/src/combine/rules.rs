//! Runs the rules of `rules/` inside the walk.

use super::{Walk, inversion};
use lemmac_ir::{FloatClasses, Function, Inst, KnownBits, Op, Value};
use lemmac_rules::{Additions, Facts, Phase, Relation, Rewriter, RuleSet};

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

    fn is_power_of_two(&mut self, value: Value, or_zero: bool) -> bool {
        self.walk.is_single_bit(value, or_zero)
    }

    fn nots_saved_by_inverting(&self, value: Value) -> Option<u32> {
        inversion::nots_saved(self.walk.function, value)
    }

    fn range(&mut self, value: Value, signed: bool) -> Option<(i128, i128)> {
        Some(self.walk.bounds(value)?.range(signed))
    }

    fn is_non_zero(&mut self, value: Value) -> bool {
        self.walk.is_non_zero(value)
    }

    fn is_mask(&mut self, value: Value, is_low: bool) -> bool {
        self.walk.is_mask(value, is_low)
    }

    fn relates(&mut self, relation: Relation, left: Value, right: Value) -> bool {
        self.walk.relates(relation, left, right)
    }

    fn classes(&mut self, value: Value) -> FloatClasses {
        self.walk.float_classes(value)
    }

    fn keeps_subnormals(&self, value: Value) -> bool {
        self.walk.keeps_subnormals(value)
    }

    fn is_never_poison(&mut self, value: Value) -> bool {
        self.walk.state.facts.is_never_poison(self.walk.function, value)
    }
}

impl Rewriter for Host<'_, '_> {
    fn build(&mut self, inst: Inst, operands: &[Value]) -> Value {
        // Once the `not` stood, its operand would have a second use, and no longer be free to invert.
        if inst.op == Op::Xor && inversion::is_all_ones(self.walk.function, operands[1]) {
            return self.walk.invert(self.root, operands[0]);
        }
        self.walk.build(self.root, inst, operands)
    }

    #[inline]
    fn allows(&mut self, rule: &str, root: Value) -> bool {
        self.walk.state.additions.is_none_or(|additions| additions.allows(Phase::Optimizer, self, rule, root))
    }
}

impl Walk<'_> {
    #[inline]
    pub(super) fn apply_rules(&mut self, root: Value) -> Option<Value> {
        if let Some(additions) = self.state.additions
            && let Some(simpler) = self.apply_added_rules(additions, root)
        {
            return Some(simpler);
        }
        let (is_vector, mut host) = (self.function.ty(root).is_vector(), Host { walk: self, root });
        RULES.rewrite(&mut host, root).or_else(|| is_vector.then(|| RULES.rewrite_lane_by_lane(&mut host, root))?)
    }

    #[cold]
    fn apply_added_rules(&mut self, additions: &Additions, root: Value) -> Option<Value> {
        additions.combines.rewrite(&mut Host { walk: self, root }, root)
    }
}
