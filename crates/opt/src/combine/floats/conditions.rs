//! Spells a condition on one float in the shortest way: a constant, one compare, or one test of classes.
//!
//! A compare of a function that never decreases, such as a conversion, becomes one of its argument. The thresholds are
//! found by bisection with the evaluator, so they are exact however the function rounds.

use crate::combine::Walk;
use crate::floats::{FloatCondition, Key, Outcomes, Readings, bits_at, key_of, possible_orders};
use lemmac_ir::{ApInt, Datum, Flags, FloatClasses, FloatFormat, Inst, IntPredicate, Op, Type, Value, evaluate};
use smallvec::SmallVec;

/// Every value of a wider integer is no [`Key`].
const MAX_INTEGER_WIDTH: u32 = 126;

/// The least key from `low` to `high` that satisfies `holds`, which never changes back, or else the one after `high`.
fn first_key(mut low: Key, high: Key, holds: impl Fn(Key) -> bool) -> Key {
    let mut end = high + 1;
    while low < end {
        let middle = (low & end) + ((low ^ end) >> 1);
        if holds(middle) { end = middle } else { low = middle + 1 }
    }
    low
}

impl Walk<'_> {
    #[inline]
    pub(super) fn simplify_float_condition(&mut self, root: Value) -> Option<Value> {
        let condition = self.state.is_thorough.then(|| FloatCondition::of(self.function, root))??;
        self.respell(root, &condition)
    }

    fn respell(&mut self, root: Value, condition: &FloatCondition) -> Option<Value> {
        let (FloatCondition { subject, outcomes, excluded }, inst) = (condition, self.function[root]);
        let possible = self.float_classes(*subject) & !*excluded;
        let readings = self.state.floats.mode(self.function.ty(*subject)).readings;
        if let Some(outcome) = outcomes.as_constant(possible, readings) {
            return Some(self.function.int(inst.ty, outcome.into()));
        }
        if let Some(simpler) = self.test_converted_integer(root, condition) {
            return Some(simpler);
        }
        let is_direct = self.function.operand(root, 0) == *subject;
        let is_private = |operand| self.function.is_constant(operand) || self.function[operand].uses() == 1;
        let frees_operands = self.function.operands(root).all(is_private);
        let classes = outcomes.as_classes(possible, readings);
        let compare = |of_size| outcomes.as_compare(possible, readings, of_size);
        match inst.op {
            Op::FCmp => {
                let compare = (!is_direct).then(|| compare(false)).flatten();
                let simpler = compare.map(|compare| self.build_float_compare(root, *subject, compare, inst.flags));
                simpler
                    .or_else(|| self.test_argument(root, condition))
                    .or_else(|| self.test_chosen_float(root, condition))
            }
            // A test of the sign stays, since selects are matched against it.
            Op::ICmp if !frees_operands || classes.is_none() || outcomes.cuts().eq([0]) => None,
            Op::Xor if !frees_operands && self.function.is_constant(self.function.operand(root, 1)) => None,
            _ if let Some(compare) = compare(false) => {
                Some(self.build_float_compare(root, *subject, compare, Flags::NONE))
            }
            Op::IsFpClass => {
                let classes =
                    classes.filter(|&classes| !is_direct || classes != outcomes.classes_where(true, readings));
                Some(self.build_class_test(root, *subject, classes?))
            }
            _ if !frees_operands => None,
            _ => {
                let is_canonical = |compare: &(u8, u128)| classes.is_none() || compare.1 == outcomes.format.infinity();
                let is_single = inst.op == Op::ICmp
                    || self.function.is_constant(self.function.operand(root, 1)) && inst.op == Op::Xor;
                let Some(compare) = compare(true).filter(|compare| !is_single && is_canonical(compare)) else {
                    return Some(self.build_class_test(root, *subject, classes?));
                };
                let size = self.build(root, Inst::new(Op::FAbs, self.function.ty(*subject)), &[*subject]);
                Some(self.build_float_compare(root, size, compare, Flags::NONE))
            }
        }
    }

    fn build_float_compare(
        &mut self,
        root: Value,
        subject: Value,
        (predicate, bits): (u8, u128),
        flags: Flags,
    ) -> Value {
        let constant = self.float_constant(self.function.ty(subject), bits);
        let is_infinite = self.float_classes(constant).meets(FloatClasses::INFINITIES);
        let flags = if is_infinite { flags.without(Flags::NINF) } else { flags };
        let inst = Inst::new(Op::FCmp, self.function.ty(root)).with_aux(predicate).with_flags(flags);
        self.build(root, inst, &[subject, constant])
    }

    fn build_class_test(&mut self, root: Value, subject: Value, classes: FloatClasses) -> Value {
        let mask = self.function.int(Type::I32, classes.0.into());
        self.build(root, Inst::new(Op::IsFpClass, self.function.ty(root)), &[subject, mask])
    }

    /// The key of what an operation of one operand makes of these bits.
    fn key_after(&self, operation: Value, format: FloatFormat, bits: ApInt) -> Key {
        let (inst, source) = (self.function[operation], self.function.ty(self.function.operand(operation, 0)));
        let inst = Inst::new(inst.op, inst.ty.scalar());
        let result = evaluate(&self.module.types, &inst, &[source.scalar()], &[Datum::Bits(bits)]);
        let bits = result.ok().and_then(|result| result.bits()?.to_u128());
        key_of(format, bits.expect("without flags, it has a value for each operand"))
    }

    /// For each change of outcome among the numbers, the first argument from `low` to `high` that reaches it.
    fn thresholds(outcomes: &Outcomes, low: Key, high: Key, image: impl Fn(Key) -> Key) -> SmallVec<[Key; 6]> {
        let reached = image(low) + 1..=image(high);
        let cuts = outcomes.cuts().filter(|cut| reached.contains(cut));
        cuts.map(|cut| first_key(low, high, |key| image(key) >= cut)).collect()
    }

    fn test_argument(&mut self, root: Value, condition: &FloatCondition) -> Option<Value> {
        let (FloatCondition { subject, outcomes, .. }, op) = (condition, self.function.op(condition.subject));
        let is_private = self.function[*subject].uses() == 1;
        if op != Op::FPExt && !(is_private && (matches!(op, Op::FPTrunc | Op::Sqrt) || op.rounds_to_integer())) {
            return None;
        }
        let argument = self.function.operand(*subject, 0);
        let format = FloatFormat::of(self.function.ty(argument))?;
        if !self.keeps_subnormals(*subject) || !self.keeps_subnormals(argument) {
            return None;
        }
        let image = |key| self.key_after(*subject, outcomes.format, ApInt::new(format.width(), bits_at(format, key)));
        let high = format.infinity() as Key;
        let cuts = Self::thresholds(outcomes, if op == Op::Sqrt { 0 } else { !high }, high, image);
        let before = Outcomes::new(format, cuts.into_iter(), |key| outcomes.at(image(key)));
        let flags = self.function[root].flags;
        let possible = self.float_classes(argument);
        if let Some(compare) = before.as_compare(possible, Readings::KEPT, false) {
            return Some(self.build_float_compare(root, argument, compare, flags));
        }
        let tested = self.function.operand(root, 0);
        let frees_two = tested != *subject && is_private && self.function[tested].uses() == 1;
        let compare = before.as_compare(possible, Readings::KEPT, true).filter(|_| frees_two)?;
        let size = self.build(root, Inst::new(Op::FAbs, self.function.ty(argument)), &[argument]);
        Some(self.build_float_compare(root, size, compare, flags))
    }

    /// A compare of a choice between a float and a constant, which a condition on that float makes.
    fn test_chosen_float(&mut self, root: Value, condition: &FloatCondition) -> Option<Value> {
        let (FloatCondition { subject: select, outcomes, .. }, function) = (condition, &*self.function);
        let choice = (function.op(*select) == Op::Select)
            .then(|| FloatCondition::of(function, function.operand(*select, 0)))??;
        let arms = [1, 2].map(|index| function.operand(*select, index));
        let constant = *arms.iter().find(|&&arm| function.op(arm) == Op::Float)?;
        let position = arms.iter().position(|&arm| arm == choice.subject)?;
        let outcome = outcomes.at(key_of(outcomes.format, function.bits_of(constant).to_u128()?));
        let fixed = Outcomes::new(outcomes.format, std::iter::empty(), |_| outcome);
        let whole = if position == 0 {
            choice.outcomes.choose(outcomes, &fixed)
        } else {
            choice.outcomes.choose(&fixed, outcomes)
        };
        let possible = self.float_classes(choice.subject) & !choice.excluded;
        let readings = self.state.floats.mode(function.ty(*select)).readings;
        if let Some(outcome) = whole.as_constant(possible, readings) {
            return Some(self.function.int(self.function.ty(root), outcome.into()));
        }
        let compare = whole.as_compare(possible, readings, false)?;
        Some(self.build_float_compare(root, choice.subject, compare, Flags::NONE))
    }

    fn test_converted_integer(&mut self, root: Value, condition: &FloatCondition) -> Option<Value> {
        let FloatCondition { subject, outcomes, .. } = condition;
        let (integer, is_signed) = self.converted_integer(*subject)?;
        let (ty, readings) = (self.function.ty(integer), self.state.floats.mode(self.function.ty(*subject)).readings);
        if ty.width() > MAX_INTEGER_WIDTH || readings == Readings::BOTH && outcomes.at(0).0.count_ones() == 1 {
            return None;
        }
        let low: Key = if is_signed { -1 << (ty.width() - 1) } else { 0 };
        let image = |key| self.key_after(*subject, outcomes.format, ApInt::from_signed(ty.width(), key));
        let holds = |key| outcomes.at(image(key)).has(readings);
        let mut cuts = Self::thresholds(outcomes, low, low + ((1 << ty.width()) - 1), image);
        cuts.dedup();
        cuts.retain(|cut| holds(*cut - 1) != holds(*cut));
        use IntPredicate::*;
        let (predicate, bound) = match (&cuts[..], holds(low)) {
            ([], outcome) => return Some(self.function.int(self.function.ty(root), outcome.into())),
            (&[cut], true) => (if is_signed { Slt } else { Ult }, cut),
            (&[cut], false) => (if is_signed { Sgt } else { Ugt }, cut - 1),
            (&[only, next], is_excepted) if next == only + 1 => (if is_excepted { Ne } else { Eq }, only),
            _ => return None,
        };
        let bound = self.function.number(ty, &ApInt::from_signed(ty.width(), bound));
        Some(self.build(root, Inst::new(Op::ICmp, self.function.ty(root)).with_aux(predicate as u8), &[integer, bound]))
    }

    /// Decides a compare of two values by their classes.
    pub(in crate::combine) fn decide_float_compare(&mut self, compare: Value) -> Option<Value> {
        let inst = self.function[compare];
        let [left, right] = [0, 1].map(|side| self.float_classes(self.function.operand(compare, side)));
        let possible = possible_orders(inst.flags, left, right);
        let holds = possible & inst.aux;
        (holds == 0 || holds == possible).then(|| self.function.int(inst.ty, (holds != 0).into()))
    }
}
