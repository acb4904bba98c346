//! Recognizes conditions that depend on one float: compares with constants, tests of classes or of its bits, and logic
//! of those. Operations on the sign are looked through.

use super::outcomes::Outcomes;
use super::transfer::excluded_by;
use lemmac_ir::{ApInt, Flags, FloatClasses, FloatFormat, Function, Op, Value};

/// How many levels of logic are looked through, and how many operations on the sign.
const MAX_DEPTH: u32 = 3;

pub struct FloatCondition {
    pub subject: Value,
    pub outcomes: Outcomes,
    /// The classes of the subject for which the condition is poison.
    pub excluded: FloatClasses,
}

impl FloatCondition {
    /// Requires an `i1`, or a vector of them.
    #[inline]
    pub fn of(function: &Function, condition: Value) -> Option<Self> {
        Self::at_depth(function, condition, 0)
    }

    fn at_depth(function: &Function, condition: Value, depth: u32) -> Option<Self> {
        let (inst, operand) = (&function[condition], |index| function.operand(condition, index));
        let format = || FloatFormat::of(function.ty(operand(0)));
        let (subject, outcomes) = match inst.op {
            Op::FCmp if function.op(operand(1)) == Op::Float => {
                (operand(0), Outcomes::of_compare(format()?, inst.aux, function.bits_of(operand(1)).to_u128()?))
            }
            Op::IsFpClass => {
                (operand(0), Outcomes::of_classes(format()?, FloatClasses(function.as_u64(operand(1))? as u16)))
            }
            Op::ICmp => Self::of_bits(function, condition)?,
            Op::And | Op::Or | Op::Xor | Op::Select if depth < MAX_DEPTH && function.ty(operand(0)) == inst.ty => {
                return Self::of_logic(function, condition, depth + 1);
            }
            _ => return None,
        };
        let excluded = excluded_by(inst.flags).when(inst.op == Op::FCmp);
        Some(Self { subject, outcomes, excluded }.without_signs(function))
    }

    #[inline]
    fn of_bits(function: &Function, compare: Value) -> Option<(Value, Outcomes)> {
        let (mut bits, mut mask) = (function.operand(compare, 0), None);
        if function.op(bits) == Op::And {
            (bits, mask) = (function.operand(bits, 0), Some(function.operand(bits, 1)));
        }
        let subject = (function.op(bits) == Op::BitCast).then(|| function.operand(bits, 0))?;
        let format = FloatFormat::of(function.ty(subject))?;
        if function.ty(subject).lanes() != function.ty(bits).lanes() {
            return None;
        }
        let number = |value| (function.op(value) == Op::Int).then(|| function.bits_of(value));
        let (constant, predicate) = (number(function.operand(compare, 1))?, function[compare].int_predicate());
        let mask = mask.map_or(Some(ApInt::all_ones(format.width())), number)?;
        let holds = |bits| {
            let bits = ApInt::new(format.width(), bits);
            predicate.holds(if predicate.is_signed() {
                bits.compare_signed(&constant)
            } else {
                bits.compare_unsigned(&constant)
            })
        };
        Some((subject, Outcomes::of_bits(format, mask.to_u128()?, constant.to_u128()?, holds)?))
    }

    fn of_logic(function: &Function, logic: Value, depth: u32) -> Option<Self> {
        let first = Self::at_depth(function, function.operand(logic, 0), depth)?;
        let (op, mut excluded) = (function.op(logic), first.excluded);
        let always = |holds| Outcomes::of_classes(first.outcomes.format, FloatClasses::ALL.when(holds));
        let mut side = |index| {
            let operand = function.operand(logic, index);
            if let Some(bit) = function.as_u64(operand) {
                return Some(always(bit == 1));
            }
            let found = Self::at_depth(function, operand, depth).filter(|found| found.subject == first.subject)?;
            excluded = excluded | found.excluded.when(op != Op::Select);
            Some(found.outcomes)
        };
        let second = side(1)?;
        let (then, otherwise) = match op {
            Op::And => (second, always(false)),
            Op::Or => (always(true), second),
            Op::Xor => (second.inverted(), second),
            _ => (second, side(2)?),
        };
        Some(Self { subject: first.subject, outcomes: first.outcomes.choose(&then, &otherwise), excluded })
    }

    fn without_signs(mut self, function: &Function) -> Self {
        for _ in 0..MAX_DEPTH {
            let inst = &function[self.subject];
            self.outcomes = match inst.op {
                // Its other users may have seen the other zero.
                _ if inst.flags.has(Flags::NSZ) && self.outcomes.at(0) != self.outcomes.at(-1) => break,
                Op::FNeg => self.outcomes.before_negation(),
                Op::FAbs => self.outcomes.before_absolute_value(),
                Op::CopySign if self.outcomes.ignores_sign() => self.outcomes,
                _ => break,
            };
            self.excluded = self.excluded | excluded_by(inst.flags);
            self.subject = function.operand(self.subject, 0);
        }
        self
    }
}
