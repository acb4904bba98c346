//! A select's arm matters only where the condition chooses it, so it is simplified by what the condition then says:
//! which values are equal, and which other conditions hold. If one arm then turns out to be the other, the select goes.

use super::{is_boolean, keeps_lanes_apart, poison_spreads};
use crate::combine::Walk;
use crate::facts::can_make_poison;
use lemmac_ir::{Flags, FloatPredicate, Function, Inst, IntPredicate, Op, Value};
use smallvec::SmallVec;

/// How far into an arm, or into a condition, anything is looked for.
pub(super) const MAX_DEPTH: u32 = 3;

/// That a condition has an outcome.
#[derive(Clone)]
pub(super) struct Assumption {
    condition: Value,
    outcome: bool,
    /// The second can stand for the first. Neither is poison.
    equals: SmallVec<[(Value, Value); 4]>,
    /// The integers whose ranges or bits it may say something of.
    tested: SmallVec<[Value; 4]>,
}

impl Assumption {
    /// It replaces values only by constants.
    pub(super) fn new(function: &mut Function, condition: Value, outcome: bool) -> Self {
        let mut assumption = Self { condition, outcome, equals: SmallVec::new(), tested: SmallVec::new() };
        let constant = function.int(function.ty(condition), outcome.into());
        assumption.learn(function, condition, constant, 0);
        assumption
    }

    fn learn(&mut self, function: &mut Function, value: Value, constant: Value, depth: u32) {
        self.equals.push((value, constant));
        let (inst, bits) = (function[value], function.as_i64(constant));
        if depth == MAX_DEPTH || !inst.op.is_lanewise() {
            return;
        }
        let operands = function.operand_list(value);
        if matches!(inst.op, Op::ICmp | Op::Trunc) {
            for &operand in operands.iter().filter(|&&operand| !function.is_constant(operand)) {
                let is_step = function.op(operand).is_lanewise()
                    && function.operands(operand).skip(1).all(|other| function.is_constant(other));
                self.tested.push(operand);
                self.tested.extend(is_step.then(|| function.operand(operand, 0)));
            }
        }
        let mut learn = |function: &mut Function, index: usize, constant| {
            if !function.is_constant(operands[index]) {
                self.learn(function, operands[index], constant, depth + 1);
            }
        };
        match (inst.op, bits) {
            (Op::ICmp | Op::FCmp, Some(bits))
                if equates(function, value, bits != 0) && function.is_constant(operands[1]) =>
            {
                learn(function, 0, operands[1]);
            }
            (Op::And | Op::UMin, Some(-1)) | (Op::Or | Op::UMax, Some(0)) => {
                learn(function, 0, constant);
                learn(function, 1, constant);
            }
            (Op::Select, Some(bits)) if inst.ty == function.ty(operands[0]) => {
                // The arm that is the other constant was not chosen.
                if let Some(chosen) = [1, 2].into_iter().find(|arm| function.as_i64(operands[3 - arm]) == Some(!bits)) {
                    let taken = function.int(inst.ty, (chosen == 1).into());
                    learn(function, 0, taken);
                    learn(function, chosen, constant);
                }
            }
            (Op::Xor, Some(bits)) if let Some(mask) = function.as_i64(operands[1]) => {
                let flipped = function.signed_int(inst.ty, bits ^ mask);
                learn(function, 0, flipped);
            }
            (Op::Trunc, Some(bits)) if inst.flags != Flags::NONE && inst.ty.width() == 1 => {
                let wide = if inst.flags.has(Flags::NUW) { bits & 1 } else { bits };
                let wide = function.signed_int(function.ty(operands[0]), wide);
                learn(function, 0, wide);
            }
            _ => {}
        }
    }

    /// Itself, with each choice of direction where the condition makes two variables equal.
    fn variants(self, function: &Function) -> SmallVec<[Self; 2]> {
        let pair = |&(value, constant): &(Value, Value)| {
            let is_zero = function.as_u64(constant)? == 0;
            let is_equal = match function.op(value) {
                Op::ICmp => equates(function, value, !is_zero),
                op => is_zero && matches!(op, Op::Xor | Op::Sub),
            };
            let pair = is_equal.then(|| (function.operand(value, 0), function.operand(value, 1)))?;
            (!function.is_constant(pair.0) && !function.is_constant(pair.1)).then_some(pair)
        };
        let mut variants: SmallVec<[Self; 2]> = smallvec::smallvec![self.clone()];
        for (left, right) in self.equals.iter().filter_map(pair).take(2) {
            let both = |variant: Self| {
                [(left, right), (right, left)].map(|pair| {
                    let mut variant = variant.clone();
                    variant.equals.push(pair);
                    variant
                })
            };
            variants = variants.into_iter().flat_map(both).collect();
        }
        variants
    }

    fn tests_any(&self, values: &[Value]) -> bool {
        values.iter().any(|value| self.tested.contains(value))
    }

    fn replacement(&self, value: Value) -> Option<Value> {
        self.equals.iter().find(|pair| pair.0 == value).map(|pair| pair.1)
    }
}

/// Whether this outcome of a compare lets one operand stand for the other.
fn equates(function: &Function, compare: Value, outcome: bool) -> bool {
    let (inst, right) = (&function[compare], function.operand(compare, 1));
    let is_exact = |lane| matches!(function.op(lane), Op::Int | Op::Poison);
    if inst.op == Op::FCmp {
        // Both zeros are equal, and so may subnormal numbers be. This many high bits are in every type's exponent.
        let is_normal = || function.bits_of(right).shl(1).leading_zeros() < 5;
        let wanted = if outcome { FloatPredicate::Oeq } else { FloatPredicate::Une };
        return inst.float_predicate() == wanted && function.op(right) == Op::Float && is_normal();
    }
    inst.int_predicate() == if outcome { IntPredicate::Eq } else { IntPredicate::Ne }
        && match function.op(right) {
            Op::Int | Op::Zero | Op::Data => true,
            Op::Aggregate => function.operands(right).all(is_exact),
            // Equal pointers need not be interchangeable, unless they are null.
            op => !op.is_constant() && function.ty(right).is_int(),
        }
}

/// Whether an instruction can be reasoned about lane by lane. One lane's zero divisor spoils the others.
pub(super) fn is_transparent(inst: &Inst) -> bool {
    inst.op.is_lanewise() && inst.op != Op::Freeze && !(inst.op.may_trap() && inst.ty.is_vector())
}

/// An attempt to show that a value can stand for a select where the other arm is chosen.
struct Absorption<'a> {
    select: Value,
    assumption: &'a Assumption,
    /// If one of them is poison, anything goes.
    guards: &'a [Value],
    /// The instructions that must lose their ways of making poison.
    loosened: SmallVec<[Value; 4]>,
}

impl Walk<'_> {
    /// Whether `value` is poison only if one of the guards is.
    pub(super) fn is_guarded(&mut self, value: Value, guards: &[Value]) -> bool {
        self.is_guarded_at(value, guards, 0)
    }

    fn is_guarded_at(&mut self, value: Value, guards: &[Value], depth: u32) -> bool {
        self.state.facts.is_never_poison(self.function, value)
            || guards.iter().any(|&guard| poison_spreads(self.function, value, guard))
            || depth < MAX_DEPTH
                && keeps_lanes_apart(self.function, value)
                && !can_make_poison(self.function, value)
                && self.function.operand_list(value).iter().all(|&used| self.is_guarded_at(used, guards, depth + 1))
    }

    /// The constant that a boolean is under the assumption, unless it is poison.
    fn implied_value(&mut self, value: Value, assumption: &Assumption) -> Option<Value> {
        let outcome = is_boolean(self.function, value)
            .then(|| self.implied(assumption.condition, assumption.outcome, value))??;
        Some(self.function.int(self.function.ty(value), outcome.into()))
    }

    /// A trial in which the facts include the assumption.
    pub(super) fn try_supposing(
        &mut self,
        anchor: Value,
        assumption: &Assumption,
        inst: Inst,
        operands: &[Value],
        similar: &[Value],
    ) -> Option<Value> {
        // A vector condition says nothing of other lanes.
        let moves_lanes = |&used: &Value| self.function.op(used).is_pure() && !self.function.op(used).is_lanewise();
        if !assumption.tests_any(operands) || inst.ty.is_vector() && operands.iter().any(moves_lanes) {
            return self.try_simplify_to(anchor, inst, operands, similar);
        }
        let mark = self.state.conditions.suppose(self.function, assumption.condition, assumption.outcome);
        let found = self.try_simplify_to(anchor, inst, operands, similar);
        self.state.conditions.withdraw(mark);
        found
    }

    /// What refines `value` under the assumption. With `rebuilds`, instructions with one use may be built again.
    pub(super) fn given(
        &mut self,
        anchor: Value,
        value: Value,
        assumption: &Assumption,
        depth: u32,
        rebuilds: bool,
    ) -> Option<Value> {
        let inst = self.function[value];
        if let Some(equal) = assumption.replacement(value) {
            return Some(equal);
        }
        if !is_transparent(&inst) {
            return None;
        }
        if let Some(implied) = self.implied_value(value, assumption) {
            return Some(implied);
        }
        let rebuilds = rebuilds && inst.uses() == 1 && !inst.op.may_trap() && self.is_beside(value, anchor);
        let (depth, original) = (depth.checked_sub(1)?, self.function.operand_list(value));
        let mut operands = original.clone();
        for operand in &mut operands {
            *operand = self.given(anchor, *operand, assumption, depth, rebuilds).unwrap_or(*operand);
        }
        let is_changed = operands != original;
        let is_tested = assumption.tests_any(&operands);
        let found = is_tested || is_changed && !rebuilds;
        let found = found.then(|| self.try_supposing(anchor, assumption, inst, &operands, &[])).flatten();
        found.or_else(|| (is_changed && rebuilds).then(|| self.build(anchor, inst, &operands)))
    }

    /// Building it again then moves no work into a loop.
    pub(super) fn is_beside(&self, value: Value, anchor: Value) -> bool {
        self.function[value].block() == self.function[anchor].block()
    }

    /// What `value`, once loosened, is exactly under the assumption. It is not poison unless a guard is.
    fn exactly(&mut self, absorption: &mut Absorption, value: Value, depth: u32) -> Option<Value> {
        if let Some(equal) = absorption.assumption.replacement(value) {
            return Some(equal);
        }
        let count = absorption.loosened.len();
        self.recomputed(absorption, value, depth).or_else(|| {
            absorption.loosened.truncate(count);
            let is_equated = absorption.assumption.equals.iter().any(|pair| pair.1 == value);
            let is_guarded = is_equated || self.is_guarded(value, absorption.guards);
            is_guarded.then(|| self.implied_value(value, absorption.assumption).unwrap_or(value))
        })
    }

    fn recomputed(&mut self, absorption: &mut Absorption, value: Value, depth: u32) -> Option<Value> {
        let inst = Some(self.function[value]).filter(is_transparent)?.with_flags(Flags::NONE);
        let (depth, original) = (depth.checked_sub(1)?, self.function.operand_list(value));
        let mut operands = original.clone();
        for operand in &mut operands {
            *operand = self.exactly(absorption, *operand, depth)?;
            if inst.op == Op::Select
                && let Some(taken) = self.function.as_u64(*operand)
                && self.function[value].flags == Flags::NONE
            {
                return self.exactly(absorption, original[2 - taken as usize], depth);
            }
            if inst.op == Op::Select {
                return None;
            }
        }
        if operands == original && !absorption.assumption.tests_any(&operands) {
            return None;
        }
        if has_poison_switch(inst.op) {
            operands[1] = self.function.bool(false);
        }
        let loose = self.function.insert_before(absorption.select, inst, &operands);
        let is_defined = !can_make_poison(self.function, loose);
        self.function.remove(loose);
        absorption.loosened.push(value);
        is_defined
            .then(|| self.try_supposing(absorption.select, absorption.assumption, inst, &operands, absorption.guards))?
    }

    /// Whether `value` is this operation on these operands, whatever its flags.
    pub(super) fn is_instance(&self, value: Value, inst: &Inst, operands: &[Value]) -> bool {
        let (own, used) = (&self.function[value], self.function.operands(value));
        (own.op, own.aux, own.ty) == (inst.op, inst.aux, inst.ty)
            && (used.clone().eq(operands.iter().copied())
                || inst.op.is_commutative() && used.rev().eq(operands.iter().copied()))
    }

    /// Whether `kept` equals `other` under the assumption. If so it is changed to be no more poisonous there.
    fn absorbs(&mut self, select: Value, kept: Value, other: Value, assumption: &Assumption, guards: &[Value]) -> bool {
        if assumption.equals.len() == 1 && assumption.tested.is_empty() {
            return false;
        }
        let mut absorption = Absorption { select, assumption, guards, loosened: SmallVec::new() };
        let Some(found) = self.exactly(&mut absorption, kept, MAX_DEPTH + 1) else { return false };
        if found != other && Some(found) != self.given(select, other, assumption, MAX_DEPTH, false) {
            return false;
        }
        for value in absorption.loosened {
            self.function[value].flags = Flags::NONE;
            if has_poison_switch(self.function.op(value)) {
                let off = self.function.bool(false);
                self.function.set_operand(value, 1, off);
            }
            self.state.facts.forget_all();
        }
        true
    }

    /// What can stand for `arm` under the assumption, and is simpler.
    fn simpler_arm(&mut self, root: Value, arm: Value, assumption: &Assumption, may_build: bool) -> Option<Value> {
        let only_constants = assumption.equals.last().is_some_and(|pair| self.function.is_constant(pair.1));
        let found = self.given(root, arm, assumption, MAX_DEPTH, may_build && only_constants)?;
        // Going back and forth between two equal variables would not end.
        let dies = self.function[arm].uses() == 1 && assumption.replacement(arm).is_none();
        (found != arm && (only_constants || dies || self.function.is_constant(found))).then_some(found)
    }

    pub(super) fn simplify_arms(&mut self, select: Value) -> Option<Value> {
        let (inst, mut operands) = (self.function[select], self.function.operand_list(select));
        // `undef` may become any value, but not poison.
        if let Some(position) = operands.iter().position(|&operand| self.function.op(operand) == Op::Undef) {
            let other = operands[if position == 2 { 1 } else { 2 }];
            return (position == 0 || self.is_guarded(other, &operands[..1])).then_some(other);
        }
        let cases = [(true, 1), (false, 2)].map(|(outcome, position)| {
            (position, Assumption::new(self.function, operands[0], outcome).variants(self.function))
        });
        for (position, assumptions) in &cases {
            let (chosen, other) = (operands[*position], operands[3 - position]);
            if assumptions
                .iter()
                .any(|assumption| self.absorbs(select, other, chosen, assumption, &[operands[0], chosen]))
            {
                return Some(other);
            }
        }
        for (position, assumptions) in &cases {
            let arm = operands[*position];
            if let Some(simpler) =
                assumptions.iter().find_map(|assumption| self.simpler_arm(select, arm, assumption, true))
            {
                operands[*position] = simpler;
                return Some(self.build(select, inst, &operands));
            }
        }
        None
    }

    /// Where a `cmpxchg` succeeds, it has read the integer that it expected.
    pub(super) fn select_on_exchange(&self, select: Value) -> Option<Value> {
        let function = &*self.function;
        let [condition, if_true, if_false] = [0, 1, 2].map(|index| function.operand(select, index));
        let whole = |member: Value, index| {
            (function.op(member) == Op::ExtractValue && function[member].extra() == index)
                .then(|| function.operand(member, 0))
        };
        let exchange = whole(condition, 1).filter(|&pair| function.op(pair) == Op::CmpXchg)?;
        let is_expected = |arm: Value| arm == function.operand(exchange, 1) || whole(arm, 0) == Some(exchange);
        (function.ty(select).is_int() && is_expected(if_true) && is_expected(if_false)).then_some(if_false)
    }

    /// A select that stands for `and` or `or` is needless if it hides no poison.
    pub(super) fn make_bitwise(&mut self, select: Value) -> Option<Value> {
        let ([condition, if_true, if_false], ty) =
            ([0, 1, 2].map(|index| self.function.operand(select, index)), self.function.ty(select));
        let (op, other) = match [if_true, if_false].map(|arm| self.function.as_u64(arm)) {
            _ if self.function.ty(condition) != ty => return None,
            [_, Some(0)] => (Op::And, if_true),
            [Some(1), _] => (Op::Or, if_false),
            _ => return None,
        };
        self.is_guarded(other, &[condition]).then(|| self.build(select, Inst::new(op, ty), &[condition, other]))
    }

    /// The same for `and` and `or` of `i1`, in which each operand matters only if the other does not decide.
    pub(super) fn simplify_conjuncts(&mut self, root: Value) -> Option<Value> {
        let (inst, operands) = (self.function[root], self.function.operand_list(root));
        let passes = inst.op == Op::And;
        let decided = self.function.int(inst.ty, (!passes).into());
        for (condition, other) in [(operands[0], operands[1]), (operands[1], operands[0])] {
            let deciding = Assumption::new(self.function, condition, !passes).variants(self.function);
            if deciding.iter().any(|assumption| self.given(root, other, assumption, MAX_DEPTH, false) == Some(decided))
            {
                return Some(other);
            }
            let passing = Assumption::new(self.function, condition, passes).variants(self.function);
            if let Some(simpler) =
                passing.iter().find_map(|assumption| self.simpler_arm(root, other, assumption, false))
            {
                if self.is_guarded(simpler, &operands) {
                    return Some(self.build(root, Inst::new(inst.op, inst.ty), &[condition, simpler]));
                }
                let operands = if passes { [condition, simpler, decided] } else { [condition, decided, simpler] };
                return Some(self.build(root, Inst::new(Op::Select, inst.ty), &operands));
            }
        }
        None
    }
}

/// Whether its second operand says if one input gives poison.
fn has_poison_switch(op: Op) -> bool {
    matches!(op, Op::Abs | Op::Ctlz | Op::Cttz)
}
