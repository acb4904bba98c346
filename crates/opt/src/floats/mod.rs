//! Facts about floats: the classes that a value may have, and the values for which a condition holds.
//!
//! Classes follow from the operands (`transfer`), from attributes, and from the conditions that dominate the walk's
//! current place. Nothing is cached: questions are rare, and each has a budget.

mod condition;
mod math;
mod outcomes;
#[cfg(test)]
mod tests;
mod transfer;

pub use condition::FloatCondition;
pub use math::{Math, MathCall};
pub use outcomes::{Key, Outcomes, Readings, bits_at, key_of};
pub use transfer::{excluded_by, possible_orders};

use lemmac_ir::{
    Attr, AttrSet, Block, Dominators, Flags, FloatClasses, FloatFormat, Function, Kind, Module, Op, Type, Value,
};

/// How many values one question looks at.
const BUDGET: u32 = 32;
const QUICK_BUDGET: u32 = 2;
const MAX_DEPTH: u32 = 6;
/// How deep a condition is split at `and` and `or`.
const MAX_CONDITION_DEPTH: u32 = 3;
/// How many of the newest dominating conditions a question looks at.
const MAX_LEARNT: usize = 16;

/// What `denormal-fp-math` says.
#[derive(Clone, Copy, Default)]
pub struct SubnormalMode {
    /// How an operand may be read.
    pub readings: Readings,
    /// Whether operands and results both follow IEEE.
    pub is_kept: bool,
}

impl SubnormalMode {
    fn parse(text: Option<&[u8]>) -> Self {
        let text = text.unwrap_or(b"ieee");
        let readings = match text.rsplit(|&letter| letter == b',').next() {
            Some(b"ieee") => Readings::KEPT,
            Some(b"preserve-sign" | b"positive-zero") => Readings::FLUSHED,
            _ => Readings::BOTH,
        };
        Self { readings, is_kept: matches!(text, b"ieee" | b"ieee,ieee") }
    }

    /// Adds the zeros for which subnormals may stand.
    fn loosen(self, classes: FloatClasses) -> FloatClasses {
        classes | FloatClasses::ZEROS.when(!self.is_kept && classes.meets(FloatClasses::SUBNORMALS))
    }
}

struct Learnt {
    subject: Value,
    classes: FloatClasses,
    /// It holds in the blocks that this one dominates.
    scope: Block,
}

#[derive(Default)]
pub struct FloatFacts {
    /// For `float`, and for the other types.
    modes: [SubnormalMode; 2],
    /// The function may see exception flags and the rounding mode, so no arithmetic or compare may be added.
    pub is_strict: bool,
    is_quick: bool,
    learnt: Vec<Learnt>,
}

impl FloatFacts {
    /// Starts on a function with these attributes.
    pub fn reset(&mut self, attributes: &AttrSet, is_thorough: bool) {
        self.is_quick = !is_thorough;
        let general = attributes.string("denormal-fp-math");
        self.modes = [attributes.string("denormal-fp-math-f32").or(general), general].map(SubnormalMode::parse);
        self.is_strict = attributes.has(Attr::StrictFp);
        self.learnt.clear();
    }

    pub fn mode(&self, ty: Type) -> SubnormalMode {
        self.modes[usize::from(ty.kind() != Kind::Float)]
    }

    /// Moves on to the next block in the tree's preorder, and learns from the edge into it if there is only one.
    pub fn enter(&mut self, function: &Function, dominators: &Dominators, block: Block) {
        while self.learnt.pop_if(|fact| !dominators.dominates(fact.scope, block)).is_some() {}
        if let [edge] = *function.predecessors(block)
            && let branch = function.last(edge.block)
            && function.op(branch) == Op::CondBr
        {
            self.learn(function, function.operand(branch, 0), edge.index == 0, block, 0);
        }
    }

    pub fn assume(&mut self, function: &Function, condition: Value, block: Block) {
        self.learn(function, condition, true, block, 0);
    }

    fn learn(&mut self, function: &Function, condition: Value, outcome: bool, scope: Block, depth: u32) {
        let operand = |index| function.operand(condition, index);
        let other_half = match function.op(condition) {
            Op::And if outcome => Some(1),
            Op::Or if !outcome => Some(1),
            Op::Select if function.as_u64(operand(1 + usize::from(outcome))) == Some((!outcome).into()) => {
                Some(2 - usize::from(outcome))
            }
            _ => None,
        };
        if let Some(other) = other_half.filter(|_| depth < MAX_CONDITION_DEPTH) {
            self.learn(function, operand(0), outcome, scope, depth + 1);
            self.learn(function, operand(other), outcome, scope, depth + 1);
        } else if let Some(test) = FloatCondition::of(function, condition) {
            let classes = test.outcomes.classes_where(outcome, self.mode(function.ty(test.subject)).readings);
            self.learnt.push(Learnt { subject: test.subject, classes, scope });
        } else if function.op(condition) == Op::FCmp && (function[condition].aux & transfer::UNORDERED == 0) == outcome
        {
            self.learnt.extend([0, 1].map(|side| Learnt {
                subject: operand(side),
                classes: !FloatClasses::NANS,
                scope,
            }));
        }
    }

    /// The classes that a value may have at the current place, in any lane that is not poison. Where arithmetic may
    /// take a subnormal for a zero, the zeros are among them.
    pub fn classes(&self, module: &Module, function: &Function, value: Value) -> FloatClasses {
        let budget = if self.is_quick { QUICK_BUDGET } else { BUDGET };
        Question { facts: self, module, function, budget }.classes(value, 0, true)
    }
}

struct Question<'a> {
    facts: &'a FloatFacts,
    module: &'a Module,
    function: &'a Function,
    budget: u32,
}

/// The classes that `nofpclass` leaves.
pub fn allowed_by(attributes: &AttrSet) -> FloatClasses {
    !attributes.text("nofpclass").and_then(FloatClasses::from_words).unwrap_or(FloatClasses::NONE)
}

impl Question<'_> {
    /// Behind a phi a value may be that of an earlier turn of a loop, of which the current place says nothing.
    fn classes(&mut self, value: Value, depth: u32, is_current: bool) -> FloatClasses {
        let inst = &self.function[value];
        if !inst.ty.is_float() {
            return FloatClasses::ALL;
        }
        let flags = if inst.op.has_access() { Flags::NONE } else { inst.flags };
        let mut classes = transfer::with_flags(flags, self.own_classes(value, depth, is_current));
        for fact in self.facts.learnt.iter().rev().take(MAX_LEARNT) {
            classes = classes & !(!fact.classes).when(is_current && fact.subject == value);
        }
        self.facts.mode(inst.ty).loosen(classes)
    }

    fn own_classes(&mut self, value: Value, depth: u32, is_current: bool) -> FloatClasses {
        let (function, inst) = (self.function, &self.function[value]);
        let format = FloatFormat::of(inst.ty);
        match inst.op {
            Op::Float => {
                let known = format.zip(function.bits_of(value).to_u128());
                return known.map_or(FloatClasses::ALL, |(format, bits)| format.classify(bits));
            }
            Op::Poison => return FloatClasses::NONE,
            Op::Argument => return allowed_by(self.module.attributes(function.id).parameter(inst.extra() as usize)),
            Op::Call => return self.classes_of_call(value, depth, is_current),
            _ if depth == MAX_DEPTH || self.budget == 0 => return FloatClasses::ALL,
            _ => self.budget -= 1,
        }
        let operand = |index| function.operand(value, index);
        let mut any_of = |values: &mut dyn Iterator<Item = Value>, is_current| {
            let mut classes = FloatClasses::NONE;
            while let Some(next) = values.next().filter(|_| classes != FloatClasses::ALL) {
                classes = classes | self.classes(next, depth + 1, is_current);
            }
            classes
        };
        match inst.op {
            Op::Aggregate | Op::Phi => any_of(&mut function.operands(value).filter(|&other| other != value), false),
            Op::ExtractElement => any_of(&mut function.operands(value).take(1), is_current),
            Op::InsertElement | Op::ShuffleVector => any_of(&mut function.operands(value).take(2), is_current),
            Op::Select => {
                let (test, readings) = (FloatCondition::of(function, operand(0)), self.facts.mode(inst.ty).readings);
                let [then, otherwise] = [(operand(1), true), (operand(2), false)].map(|(arm, outcome)| {
                    let test = test.as_ref().filter(|test| test.subject == arm);
                    let allowed = test.map_or(FloatClasses::ALL, |test| test.outcomes.classes_where(outcome, readings));
                    self.classes(arm, depth + 1, is_current) & allowed
                });
                then | otherwise
            }
            Op::UIToFP | Op::SIToFP => transfer::of_integer(inst, function.ty(operand(0)).width(), format),
            op if format.is_some() && transfer::is_understood(op) => {
                let mut operands = [FloatClasses::NONE; 3];
                let is_square = function.operand_count(value) > 1 && operand(0) == operand(1);
                for index in 0..function.operand_count(value) {
                    let is_repeated = index == 1 && is_square;
                    operands[index] =
                        if is_repeated { operands[0] } else { self.classes(operand(index), depth + 1, is_current) };
                }
                let operands = operands.map(|classes| transfer::with_flags(inst.flags, classes));
                let is_poison = operands[..function.operand_count(value)].contains(&FloatClasses::NONE);
                transfer::classes(op, operands, is_square).when(!is_poison)
            }
            _ => FloatClasses::ALL,
        }
    }

    fn classes_of_call(&mut self, call: Value, depth: u32, is_current: bool) -> FloatClasses {
        let [site, callee] = self.module.call_attributes(self.function, call).map(|list| allowed_by(&list.result));
        let math = MathCall::of(self.module, self.function, call).filter(|_| depth < MAX_DEPTH && self.budget != 0);
        let Some(MathCall { kind, first, last }) = math else { return site & callee };
        self.budget -= 1;
        let (flags, is_even) =
            (self.function[call].flags, self.function.as_u64(last).is_some_and(|power| power % 2 == 0));
        let mut classes_of = |argument| transfer::with_flags(flags, self.classes(argument, depth + 1, is_current));
        let classes =
            kind.classes(classes_of(first), if kind == Math::Power { classes_of(last) } else { FloatClasses::ALL });
        site & callee & classes & !FloatClasses::NEGATIVES.when(kind == Math::WholePower && is_even)
    }
}
