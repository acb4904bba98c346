//! What dominating branches and `assume` calls say at the walk's current place.
//!
//! The facts are a stack that follows the dominator tree, and those about one value are linked, newest first.

use crate::ranges::{Bounds, Connective, Test, has_bounds, operand_facts};
use lemmac_ir::{Block, Dominators, Function, IntPredicate, KnownBits, Op, Value};

/// How many facts about one value a question looks at.
const MAX_FACTS: usize = 12;
/// How deep a condition is split at `and` and `or`.
const MAX_DEPTH: u32 = 4;
/// How many operations below a condition something is learnt.
const MAX_STEPS: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Claim {
    /// The subject is this constant.
    Is(Value),
    /// The subject stands in this relation to that value.
    Compares(IntPredicate, Value),
    /// What follows from a test of a value that is computed from the subject.
    Within(Bounds, KnownBits),
    /// At most one bit of the subject is set.
    SingleBitOrZero,
}

struct Fact {
    subject: Value,
    claim: Claim,
    /// It holds in the blocks that this one dominates.
    scope: Block,
    /// One more than the index of the subject's previous fact.
    previous: u32,
}

#[derive(Default)]
pub(super) struct Conditions {
    facts: Vec<Fact>,
    /// By value, one more than the index of its newest fact.
    newest: Vec<u32>,
    /// How many of the facts are [`Claim::Is`].
    constants: usize,
}

impl Conditions {
    pub(super) fn reset(&mut self) {
        while !self.facts.is_empty() {
            self.pop();
        }
    }

    fn pop(&mut self) {
        if let Some(fact) = self.facts.pop() {
            self.newest[fact.subject.index()] = fact.previous;
            self.constants -= usize::from(matches!(fact.claim, Claim::Is(_)));
        }
    }

    fn push(&mut self, function: &Function, subject: Value, claim: Claim, scope: Block) {
        if function.is_constant(subject) {
            return;
        }
        if subject.index() >= self.newest.len() {
            self.newest.resize(function.value_count(), 0);
        }
        let previous = std::mem::replace(&mut self.newest[subject.index()], self.facts.len() as u32 + 1);
        self.facts.push(Fact { subject, claim, scope, previous });
        self.constants += usize::from(matches!(claim, Claim::Is(_)));
    }

    /// Moves on to the next block in the tree's preorder, and learns from the edge into it if there is only one.
    pub(super) fn enter(&mut self, function: &mut Function, dominators: &Dominators, block: Block) {
        while self.facts.last().is_some_and(|fact| !dominators.dominates(fact.scope, block)) {
            self.pop();
        }
        let [edge] = *function.predecessors(block) else { return };
        let branch = function.last(edge.block);
        match function.op(branch) {
            Op::CondBr => self.learn(function, function.operand(branch, 0), edge.index == 0, block, 0),
            Op::Switch if edge.index != 0 => {
                let case = function.operand(branch, edge.index as usize);
                self.push(function, function.operand(branch, 0), Claim::Is(case), block);
            }
            _ => {}
        }
    }

    pub(super) fn assume(&mut self, function: &mut Function, condition: Value, block: Block) {
        self.learn(function, condition, true, block, 0);
    }

    /// Takes an outcome for granted until [`Self::withdraw`] is given the mark that this returns.
    pub(super) fn suppose(&mut self, function: &mut Function, condition: Value, outcome: bool) -> usize {
        let mark = self.facts.len();
        self.learn(function, condition, outcome, Block::ENTRY, 0);
        mark
    }

    pub(super) fn withdraw(&mut self, mark: usize) {
        while self.facts.len() > mark {
            self.pop();
        }
    }

    fn learn(&mut self, function: &mut Function, condition: Value, outcome: bool, scope: Block, depth: u32) {
        if function[condition].uses() > 1 {
            let constant = function.int(function.ty(condition), outcome.into());
            self.push(function, condition, Claim::Is(constant), scope);
        }
        match function.op(condition) {
            Op::ICmp => {
                let predicate = function[condition].int_predicate();
                let predicate = if outcome { predicate } else { predicate.inverse() };
                let (left, right) = (function.operand(condition, 0), function.operand(condition, 1));
                if function.op(right) == Op::Int && has_bounds(function.op(left)) {
                    self.learn_below(function, condition, outcome, scope);
                }
                // Equal pointers need not be interchangeable, unless they are null.
                if predicate == IntPredicate::Eq && matches!(function.op(right), Op::Int | Op::Zero) {
                    return self.push(function, left, Claim::Is(right), scope);
                }
                self.push(function, left, Claim::Compares(predicate, right), scope);
                self.push(function, right, Claim::Compares(predicate.swapped(), left), scope);
            }
            Op::Trunc => self.learn_below(function, condition, outcome, scope),
            // A product that overflows has no factor of zero.
            Op::ExtractValue if outcome && function[condition].extra() == 1 => {
                let pair = function.operand(condition, 0);
                let is_product = matches!(function.op(pair), Op::UMulOverflow | Op::SMulOverflow);
                for index in (0..2).filter(|_| is_product) {
                    let factor = function.operand(pair, index);
                    let zero = function.zero(function.ty(factor));
                    self.push(function, factor, Claim::Compares(IntPredicate::Ne, zero), scope);
                }
            }
            _ if depth == MAX_DEPTH => {}
            _ => match Connective::of(function, condition) {
                Some((Connective { op: Op::Xor, .. }, [negated, other])) if function.as_u64(other) == Some(1) => {
                    self.learn(function, negated, !outcome, scope, depth + 1)
                }
                Some((Connective { op, .. }, parts)) if op == if outcome { Op::And } else { Op::Or } => {
                    parts.into_iter().for_each(|part| self.learn(function, part, outcome, scope, depth + 1))
                }
                _ => {}
            },
        }
    }

    /// Learns of the values from which the tested one is computed.
    fn learn_below(&mut self, function: &Function, condition: Value, outcome: bool, scope: Block) {
        let tests = std::iter::successors(Some(Test::of(condition, outcome)), |test| test.deeper(function));
        let compared = usize::from(function.op(condition) == Op::ICmp);
        let mut deepest = None;
        for (step, test) in tests.skip(1).take(compared + MAX_STEPS).enumerate() {
            let found = test.consequences();
            if step >= compared {
                self.learn_within(function, test.subject, found, scope);
            }
            deepest = Some((test.subject, found));
        }
        if let Some((result, found)) = deepest.filter(|deepest| has_bounds(function.op(deepest.0))) {
            self.learn_of_operands(function, result, found, scope);
        }
    }

    fn learn_within(
        &mut self,
        function: &Function,
        subject: Value,
        (bounds, known): (Bounds, KnownBits),
        scope: Block,
    ) {
        let is_news = bounds != Bounds::full(bounds.width) || known != KnownBits::UNKNOWN;
        if is_news && function[subject].uses() > 1 && self.constant(subject).is_none() {
            self.push(function, subject, Claim::Within(bounds, known), scope);
        }
    }

    /// For an operation that no test passes through.
    fn learn_of_operands(&mut self, function: &Function, result: Value, found: (Bounds, KnownBits), scope: Block) {
        let inst = &function[result];
        for (position, operand) in function.operands(result).enumerate() {
            if let Some(facts) = operand_facts(inst, position, found.0, found.1) {
                self.learn_within(function, operand, facts, scope);
            }
        }
        let first = function.operand(result, 0);
        match inst.op {
            Op::CtPop if found.0.range(false).1 <= 1 && self.constant(first).is_none() => {
                self.push(function, first, Claim::SingleBitOrZero, scope)
            }
            Op::Sub | Op::Xor if !found.0.contains(0) => {
                let second = function.operand(result, 1);
                for (subject, other) in [(first, second), (second, first)] {
                    if self.constant(subject).is_none() {
                        self.push(function, subject, Claim::Compares(IntPredicate::Ne, other), scope);
                    }
                }
            }
            _ => {}
        }
    }

    /// Newest first.
    pub(super) fn claims(&self, subject: Value) -> impl Iterator<Item = Claim> {
        let fact = |link: u32| link.checked_sub(1).map(|index| &self.facts[index as usize]);
        let newest = self.newest.get(subject.index()).and_then(|&link| fact(link));
        std::iter::successors(newest, move |newer| fact(newer.previous)).map(|fact| fact.claim).take(MAX_FACTS)
    }

    #[inline]
    pub(super) fn knows_constants(&self) -> bool {
        self.constants != 0
    }

    #[inline]
    pub(super) fn knows(&self, value: Value) -> bool {
        self.newest.get(value.index()).is_some_and(|&link| link != 0)
    }

    /// The constant that a value is here.
    #[inline]
    pub(super) fn constant(&self, value: Value) -> Option<Value> {
        match self.claims(value).next()? {
            Claim::Is(constant) => Some(constant),
            _ => None,
        }
    }
}
