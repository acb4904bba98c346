//! What dominating branches and `assume` calls say at the walk's current place.
//!
//! The facts are a stack that follows the dominator tree, and those about one value are linked, newest first.

use lemmac_ir::{Block, Dominators, Function, IntPredicate, KnownBits, Op, Value, low_mask};

/// How many facts about one value a question looks at.
const MAX_FACTS: usize = 12;
/// How deep a condition is split at `and` and `or`.
const MAX_DEPTH: u32 = 4;

#[derive(Clone, Copy)]
enum Claim {
    /// The subject is this constant.
    Is(Value),
    /// The subject stands in this relation to that value.
    Compares(IntPredicate, Value),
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

/// The orders of two values that a predicate accepts: equal, then each pair of an unsigned and a signed order.
fn orders(predicate: IntPredicate) -> u8 {
    const EQUAL: u8 = 1;
    const BELOW: u8 = 0b00110;
    const ABOVE: u8 = 0b11000;
    const LESS: u8 = 0b01010;
    const GREATER: u8 = 0b10100;
    let all = [
        EQUAL,
        ABOVE | BELOW,
        ABOVE,
        ABOVE | EQUAL,
        BELOW,
        BELOW | EQUAL,
        GREATER,
        GREATER | EQUAL,
        LESS,
        LESS | EQUAL,
    ];
    all[predicate as usize]
}

/// Inclusive bounds of a value's unsigned reading, and of its signed one with the sign bit flipped, which orders it
/// in the same way.
#[derive(Clone, Copy)]
struct Bounds {
    ranges: [(u64, u64); 2],
    sign: u64,
}

impl Bounds {
    fn new(known: KnownBits, width: u32) -> Self {
        let (sign, (low, high)) = (1 << (width - 1), known.signed_range(width));
        let flipped = |bound: i64| (bound as u64 ^ sign) & low_mask(width);
        Self { ranges: [known.unsigned_range(width), (flipped(low), flipped(high))], sign }
    }

    fn restrict(&mut self, predicate: IntPredicate, constant: u64) {
        use IntPredicate::*;
        for (signed, (low, high)) in [false, true].into_iter().zip(&mut self.ranges) {
            let bound = if signed { constant ^ self.sign } else { constant };
            match predicate {
                Ne if *low == bound => *low = bound.saturating_add(1),
                Ne if *high == bound => *high = bound.saturating_sub(1),
                _ if predicate.is_signed() != signed => {}
                Ugt | Sgt => *low = (*low).max(bound.saturating_add(1)),
                Uge | Sge => *low = (*low).max(bound),
                Ult | Slt => *high = (*high).min(bound.saturating_sub(1)),
                Ule | Sle => *high = (*high).min(bound),
                Eq | Ne => {}
            }
        }
        // A range within one half of the values is a range in the other reading too.
        for (from, to) in [(0, 1), (1, 0)] {
            let (low, high) = self.ranges[from];
            if (low ^ high) & self.sign == 0 {
                self.ranges[to] = (self.ranges[to].0.max(low ^ self.sign), self.ranges[to].1.min(high ^ self.sign));
            }
        }
    }

    fn decide(&self, predicate: IntPredicate, constant: u64) -> Option<bool> {
        let bounds = [constant, constant ^ self.sign];
        if predicate.is_equality() {
            let excluded = self.ranges.iter().zip(bounds).any(|(&(low, high), bound)| bound < low || bound > high);
            return (excluded || self.ranges[0] == (constant, constant))
                .then_some(excluded == (predicate == IntPredicate::Ne));
        }
        let reading = usize::from(predicate.is_signed());
        let (low, high) = self.ranges[reading];
        let at_low = predicate.holds(low.cmp(&bounds[reading]));
        (at_low == predicate.holds(high.cmp(&bounds[reading]))).then_some(at_low)
    }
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

    fn learn(&mut self, function: &mut Function, condition: Value, outcome: bool, scope: Block, depth: u32) {
        if function[condition].uses() > 1 {
            let constant = function.bool(outcome);
            self.push(function, condition, Claim::Is(constant), scope);
        }
        let operand = |index| function.operand(condition, index);
        let is = |index, value: bool| function.as_u64(operand(index)) == Some(value.into());
        let parts = match function.op(condition) {
            Op::ICmp => {
                let predicate = function[condition].int_predicate();
                let predicate = if outcome { predicate } else { predicate.inverse() };
                let (left, right) = (operand(0), operand(1));
                // Equal pointers need not be interchangeable, unless they are null.
                if predicate == IntPredicate::Eq && matches!(function.op(right), Op::Int | Op::Zero) {
                    return self.push(function, left, Claim::Is(right), scope);
                }
                self.push(function, left, Claim::Compares(predicate, right), scope);
                return self.push(function, right, Claim::Compares(predicate.swapped(), left), scope);
            }
            _ if depth == MAX_DEPTH => return,
            Op::Xor if is(1, true) => return self.learn(function, operand(0), !outcome, scope, depth + 1),
            Op::And if outcome => [operand(0), operand(1)],
            Op::Or if !outcome => [operand(0), operand(1)],
            Op::Select if outcome && is(2, false) => [operand(0), operand(1)],
            Op::Select if !outcome && is(1, true) => [operand(0), operand(2)],
            _ => return,
        };
        for part in parts {
            self.learn(function, part, outcome, scope, depth + 1);
        }
    }

    fn claims(&self, subject: Value) -> impl Iterator<Item = Claim> {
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
            Claim::Compares(..) => None,
        }
    }

    fn bounds(&self, function: &Function, value: Value, known: KnownBits) -> Bounds {
        let mut bounds = Bounds::new(known, function.ty(value).width());
        for claim in self.claims(value) {
            if let Claim::Compares(predicate, other) = claim
                && let Some(constant) = function.as_u64(other)
            {
                bounds.restrict(predicate, constant);
            }
        }
        bounds
    }

    /// Adds to what is `known` of an integer of at most 64 bits everywhere.
    pub(super) fn known_bits(&self, function: &Function, value: Value, known: KnownBits) -> KnownBits {
        let (low, high) = self.bounds(function, value, known).ranges[0];
        if low <= high { known.both(KnownBits::in_range(low, high, function.ty(value).width())) } else { known }
    }

    /// The outcome here of a comparison, given what is `known` of its left operand everywhere.
    pub(super) fn decide(&self, function: &Function, compare: Value, known: KnownBits) -> Option<bool> {
        let (left, right) = (function.operand(compare, 0), function.operand(compare, 1));
        let predicate = function[compare].int_predicate();
        let possible = self.claims(left).fold(0b11111, |possible, claim| match claim {
            Claim::Compares(held, other) if other == right => possible & orders(held),
            _ => possible,
        });
        match possible & orders(predicate) {
            0 => Some(false),
            accepted if accepted == possible => Some(true),
            _ => {
                let constant = function.as_u64(right)?;
                self.bounds(function, left, known).decide(predicate, constant)
            }
        }
    }
}
