//! The walks that rewrite the selection DAG with rules: one before type legalization and one after it.
//!
//! A walk visits operands before their users, and each node that a rule builds as it is built, so it needs no
//! worklist. The second walk also lowers what the target cannot select.

mod loads;
mod returns;

pub(crate) use returns::duplicate_for_tail_calls;

use crate::TargetRules;
use crate::prepare::is_vector_of_addresses;
use lemmac_ir::{Dominators, Function, Inst, KnownBits, Module, Op, Type, Value, fold};
use lemmac_opt::facts::BitFacts;
use lemmac_rules::{Additions, Facts, Phase, Rewriter, RuleSet};
use rustc_hash::FxHashMap;

pub static EARLY_COMBINES: RuleSet = include!(concat!(env!("OUT_DIR"), "/early.rs"));
pub static LATE_COMBINES: RuleSet = include!(concat!(env!("OUT_DIR"), "/late.rs"));

/// How many combines one instruction of the input may set off. Lowering is not counted, since it only descends.
const BUDGET: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Combine,
    LowerAndCombine,
    Lower,
}

#[derive(Default)]
pub struct DagWalker {
    pub facts: BitFacts,
    pub additions: Option<&'static Additions>,
    numbered: FxHashMap<(Op, Type, Value, Value), Value>,
}

struct Walk<'a> {
    module: &'a Module,
    function: &'a mut Function,
    dominators: &'a Dominators,
    rules: &'a TargetRules,
    state: &'a mut DagWalker,
    stage: Stage,
    /// New nodes go before this one.
    root: Value,
    budget: u32,
}

impl DagWalker {
    pub fn run(
        &mut self,
        module: &Module,
        function: &mut Function,
        dominators: &Dominators,
        rules: &TargetRules,
        stage: Stage,
    ) {
        self.facts.reset(function);
        self.numbered.clear();
        let mut walk = Walk { module, function, dominators, rules, state: self, stage, root: Value::NONE, budget: 0 };
        for &block in dominators.preorder() {
            let mut value = walk.function.first(block);
            while value.is_some() {
                if !walk.function.remove_if_unused(value) && walk.function.op(value).is_pure() {
                    walk.visit(value);
                }
                value = walk.function.next(value);
            }
        }
    }
}

impl Walk<'_> {
    fn visit(&mut self, mut value: Value) {
        let first_new = self.function.value_count();
        self.budget = BUDGET;
        while let Some(simpler) = self.simplify(value) {
            self.function.replace(value, simpler);
            // The old nodes have let go of their operands only now, so a new one gets a second try at `once` patterns.
            value = self.function.resolve(simpler);
            let is_new_node = value.index() >= first_new && !self.function.is_constant(value);
            if self.stage != Stage::Combine || !is_new_node || !self.function.op(value).is_pure() {
                break;
            }
        }
    }

    /// What should stand for a pure node, if not itself.
    fn simplify(&mut self, value: Value) -> Option<Value> {
        let function = &mut *self.function;
        let inst = function[value];
        if function.is_constant(function.operand(value, 0)) {
            let operands = function.operand_list(value);
            if !spreads_poison(function, value)
                && let Some(constant) = fold(function, &self.module.types, inst, &operands)
                && !is_vector_of_addresses(function, constant)
            {
                return Some(constant);
            }
            put_constant_on_the_right(function, value);
        }
        let outer = std::mem::replace(&mut self.root, value);
        let simpler = self.apply_rules(value, inst.ty);
        self.root = outer;
        simpler
    }

    fn apply_rules(&mut self, value: Value, ty: Type) -> Option<Value> {
        let rules = self.rules;
        if let Some(additions) = self.state.additions
            && let Some(simpler) = self.apply_added_rules(additions, value)
        {
            return Some(simpler);
        }
        debug_assert!(self.budget > 0 || self.state.additions.is_some(), "the combines do not end");
        match self.stage {
            _ if self.budget == 0 && self.stage == Stage::Combine => None,
            Stage::Combine => EARLY_COMBINES.rewrite(self, value).or_else(|| {
                let is_quotient = matches!(self.function.op(value), Op::UDiv | Op::SDiv);
                (is_quotient && ty.is_vector()).then(|| self.equal_earlier_node(value))?
            }),
            Stage::LowerAndCombine if self.budget > 0 => {
                // A generic combine knows nothing of which vector operations are legal.
                let is_scalar = !ty.is_vector();
                (is_scalar.then(|| LATE_COMBINES.rewrite(self, value)).flatten())
                    .or_else(|| rules.lowering_and_combines.rewrite(self, value))
                    .or_else(|| loads::extend_in_load(self.function, &mut self.state.facts, value))
                    .or_else(|| self.equal_earlier_node(value))
            }
            _ => rules.lowering.rewrite(self, value),
        }
    }

    /// A user's lowering need not descend, so it is counted too.
    #[cold]
    fn apply_added_rules(&mut self, additions: &Additions, value: Value) -> Option<Value> {
        let rules = if self.stage == Stage::Combine { &additions.dag_combines } else { &additions.lowering };
        if lemmac_ir::Budget::Rewrites.allows(self.budget > 0) { rules.rewrite(self, value) } else { None }
    }

    /// Numbers the kinds of node that preparation and lowering make twice.
    fn equal_earlier_node(&mut self, value: Value) -> Option<Value> {
        use Op::*;
        let inst = self.function[value];
        let right = match inst.op {
            ZExt | SExt => Value::NONE,
            Shl | LShr | AShr | Mul | UDiv | SDiv | UMulHigh | SMulHigh => self.function.operand(value, 1),
            _ => return None,
        };
        let known =
            self.state.numbered.entry((inst.op, inst.ty, self.function.operand(value, 0), right)).or_insert(value);
        let earlier = self.function[*known];
        if *known != value
            && earlier.op == inst.op
            && inst.flags.has(earlier.flags)
            && self.dominators.dominates(earlier.block(), inst.block())
        {
            return Some(*known);
        }
        *known = value;
        None
    }
}

/// Calls and legalization regroup lanes with bitcasts, and then a poison lane must not take its neighbours with it.
fn spreads_poison(function: &Function, value: Value) -> bool {
    let source = function.operand(value, 0);
    function.op(value) == Op::BitCast
        && function.op(source) == Op::Aggregate
        && function.operands(source).any(|lane| function.op(lane) == Op::Poison)
}

fn put_constant_on_the_right(function: &mut Function, value: Value) {
    let inst = function[value];
    let is_number = |operand| matches!(function.op(function.operand(value, operand)), Op::Int | Op::Float);
    if (inst.op.is_commutative() || matches!(inst.op, Op::ICmp | Op::FCmp)) && is_number(0) && !is_number(1) {
        function.swap_operands(value);
        match inst.op {
            Op::ICmp => function[value].aux = inst.int_predicate().swapped() as u8,
            Op::FCmp => function[value].aux = inst.float_predicate().swapped() as u8,
            _ => {}
        }
    }
}

impl Facts for Walk<'_> {
    #[inline]
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn known_bits(&mut self, value: Value) -> KnownBits {
        self.state.facts.known_bits(self.function, value)
    }

    fn sign_bits(&mut self, value: Value) -> u32 {
        self.state.facts.sign_bits(self.function, value)
    }

    fn is_never_poison(&mut self, value: Value) -> bool {
        self.state.facts.is_never_poison(self.function, value)
    }
}

impl Rewriter for Walk<'_> {
    fn build(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let value = self.function.insert_before(self.root, inst, operands);
        let Some(simpler) = self.simplify(value) else { return value };
        self.function.replace(value, simpler);
        simpler
    }

    fn allows(&mut self, rule: &str, root: Value) -> bool {
        self.budget = self.budget.saturating_sub((self.stage != Stage::Lower).into());
        let rules = self.rules;
        if self.stage != Stage::Lower && rules.vetoes.vetoes(self, root, rule) {
            self.state.additions.inspect(|additions| additions.note(Phase::Dag, self.function, rule, root, true));
            return false;
        }
        self.state.additions.is_none_or(|additions| {
            self.budget = self.budget.saturating_sub((self.stage == Stage::Lower).into());
            additions.allows(Phase::Dag, self, rule, root)
        })
    }
}
