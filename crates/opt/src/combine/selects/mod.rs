//! The mechanisms for selects and for what stands for one: minimum, maximum, absolute value, saturating arithmetic and
//! three-way compares. They run after the rules have found nothing.

mod arms;
mod booleans;
mod hoisting;
mod masks;
mod orders;
mod pieces;
mod places;
mod shapes;
mod sketch;
mod threading;
pub(super) mod trial;

use super::Walk;
use lemmac_ir::{Function, Op, Value, overflow_check};

fn is_extreme(op: Op) -> bool {
    matches!(op, Op::SMin | Op::SMax | Op::UMin | Op::UMax)
}

/// The maximum for a minimum, and the other way round.
fn opposite(op: Op) -> Option<Op> {
    match op {
        Op::SMin => Some(Op::SMax),
        Op::SMax => Some(Op::SMin),
        Op::UMin => Some(Op::UMax),
        Op::UMax => Some(Op::UMin),
        _ => None,
    }
}

/// Whether the operation has several cases.
fn is_choice(op: Op) -> bool {
    use Op::*;
    is_extreme(op) || matches!(op, Select | Abs | SCmp | UCmp | UAddSat | USubSat | SAddSat | SSubSat)
}

#[inline]
fn has_cases(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::ZExt | Op::SExt => function.op(function.operand(value, 0)) == Op::ICmp,
        op => is_choice(op),
    }
}

fn is_boolean(function: &Function, value: Value) -> bool {
    function.ty(value).is_int() && function.ty(value).width() == 1
}

fn is_masked_merge(function: &Function, value: Value) -> bool {
    matches!(function.op(value), Op::Or | Op::Xor) && function.operands(value).all(|part| function.op(part) == Op::And)
}

/// Whether each lane depends only on that lane of the operands. Checked arithmetic and its members count too.
fn keeps_lanes_apart(function: &Function, value: Value) -> bool {
    let source = if function.op(value) == Op::ExtractValue { function.operand(value, 0) } else { value };
    function.op(value).is_lanewise() || overflow_check(function.op(source)).is_some()
}

/// Whether `user` is poison wherever `value` is.
fn poison_spreads(function: &Function, value: Value, user: Value) -> bool {
    fn within(function: &Function, value: Value, user: Value, depth: u32) -> bool {
        let spreads = |operand| within(function, value, operand, depth - 1);
        match function.op(user) {
            _ if value == user => true,
            op if depth == 0 || !keeps_lanes_apart(function, user) || op == Op::Freeze => false,
            Op::Select => spreads(function.operand(user, 0)) || function.operands(user).skip(1).all(spreads),
            _ => function.operands(user).any(spreads),
        }
    }
    within(function, value, user, 5)
}

impl Walk<'_> {
    #[inline]
    pub(super) fn simplify_choices(&mut self, value: Value) -> Option<Value> {
        let (function, op) = (&*self.function, self.function.op(value));
        let is_logic = matches!(op, Op::And | Op::Or | Op::Xor | Op::Select) && is_boolean(function, value);
        let is_candidate = is_logic
            || is_choice(op)
            || function.raw_operands(value).iter().any(|&operand| has_cases(function, operand))
            || is_masked_merge(function, value);
        // A trial asks only the rules, and changes nothing that exists.
        (is_candidate && !self.state.trial.is_running()).then(|| self.simplify_cases(value, is_logic))?
    }

    /// An operand that is `undef` can be what makes the result a constant.
    fn choose_for_undef(&mut self, value: Value) -> Option<Value> {
        let inst = self.function[value];
        let has_undef = self.function.operands(value).any(|operand| self.function.op(operand) == Op::Undef);
        let result = match inst.op {
            _ if !has_undef => return None,
            Op::UMin | Op::USubSat | Op::SSubSat | Op::SCmp | Op::UCmp | Op::Abs => 0,
            Op::UMax | Op::UAddSat | Op::SAddSat => -1,
            Op::SMin if inst.ty.width() <= 64 => i64::MIN >> (64 - inst.ty.width()),
            Op::SMax if inst.ty.width() <= 64 => i64::MAX >> (64 - inst.ty.width()),
            _ => return None,
        };
        Some(self.function.signed_int(inst.ty, result))
    }

    fn simplify_cases(&mut self, value: Value, is_logic: bool) -> Option<Value> {
        if let Some(simpler) = self.ignore_exchange(value).or_else(|| self.choose_for_undef(value)) {
            return Some(simpler);
        }
        if !is_logic && is_masked_merge(self.function, value) {
            return self.select_from_masks(value);
        }
        if !self.function.op(value).is_lanewise() {
            return None;
        }
        self.minimize_pieces(value)
            .or_else(|| self.minimize_orders(value))
            .or_else(|| is_logic.then(|| self.minimize_booleans(value))?)
            .or_else(|| match self.function.op(value) {
                Op::Select => (self.make_bitwise(value).or_else(|| self.simplify_arms(value)))
                    .or_else(|| self.hoist_compared_casts(value))
                    .or_else(|| self.hoist_from_arms(value))
                    .or_else(|| self.hoist_from_bounded_arm(value))
                    .or_else(|| self.select_on_exchange(value))
                    .or_else(|| self.select_to_phi(value)),
                Op::And | Op::Or if is_logic => self.simplify_conjuncts(value),
                Op::ICmp => self.compare_extreme(value),
                Op::Sub => self.subtract_complements(value),
                _ => None,
            })
            .or_else(|| self.thread_over_select(value))
    }
}
