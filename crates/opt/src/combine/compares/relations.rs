//! What is known of two values together at the walk's current place: their order, and whether one boolean implies
//! another. It holds in each lane where neither is poison.

use crate::combine::Walk;
use crate::combine::conditions::Claim;
use crate::ranges::{Bounds, Connective, Form, Orders};
use lemmac_ir::{Flags, IntPredicate, Op, Value};
use lemmac_rules::Relation;

/// How many operations may lie between two values that are ordered.
const MAX_DISTANCE: u32 = 2;
/// How deep a boolean is split at `and` and `or`.
const MAX_DEPTH: u32 = 3;

/// The operands to which an operation's result can have an order.
fn ordered_operands(op: Op) -> usize {
    use Op::*;
    match op {
        Add | Mul | And | Or | Xor | URem | UMin | UMax | SMin | SMax | UAddSat | SAddSat => 2,
        Sub | UDiv | Shl | LShr | AShr | USubSat | SSubSat | UShlSat | Abs | CtPop => 1,
        _ => 0,
    }
}

impl Walk<'_> {
    pub(in crate::combine) fn relates(&mut self, relation: Relation, left: Value, right: Value) -> bool {
        let ty = self.function.ty(left);
        if ty != self.function.ty(right) || !ty.is_int() {
            return false;
        }
        match relation {
            Relation::Implies => self.implied(left, true, right) == Some(true),
            Relation::Excludes => self.implied(left, true, right) == Some(false),
            Relation::Covers => self.implied(left, false, right) == Some(true),
            _ => self.orders(left, right).is_within(Orders::of(relation.predicate())),
        }
    }

    /// Of two integers or pointers of one type.
    pub(in crate::combine) fn orders(&mut self, left: Value, right: Value) -> Orders {
        let possible = self.related_orders(left, right);
        let Some((first, second)) = self.bounds(left).zip(self.bounds(right)) else {
            return possible & self.order_to_zero(left, right) & self.order_to_zero(right, left).swapped();
        };
        let (left_bits, right_bits) = (self.known_bits(left), self.known_bits(right));
        let differs = left_bits.zero & right_bits.one | left_bits.one & right_bits.zero != 0;
        possible & first.orders(second) & if differs { Orders::UNEQUAL } else { Orders::ALL }
    }

    /// For pointers and wide integers, which have no bounds. It says nothing unless `other` is zero here.
    fn order_to_zero(&mut self, value: Value, other: Value) -> Orders {
        if !self.function.is_zero(self.state.conditions.constant(other).unwrap_or(other)) {
            return Orders::ALL;
        }
        if self.is_non_zero(value) { Orders::ABOVE } else { Orders::of(IntPredicate::Uge) }
    }

    /// What follows from how the two are computed from each other, or from values that were compared.
    pub(super) fn related_orders(&mut self, left: Value, right: Value) -> Orders {
        let looks_far = self.state.is_thorough && !self.function.is_constant(right);
        self.orders_within(left, right, if looks_far { MAX_DISTANCE } else { 0 })
    }

    fn orders_within(&mut self, left: Value, right: Value, distance: u32) -> Orders {
        if left == right {
            return Orders::EQUAL;
        }
        let mut possible = self.state.conditions.claims(left).fold(Orders::ALL, |possible, claim| match claim {
            Claim::Compares(held, other) if other == right => possible & Orders::of(held),
            Claim::Is(constant) if constant == right => possible & Orders::EQUAL,
            _ => possible,
        });
        for (value, other, is_swapped) in [(left, right, false), (right, left, true)] {
            for position in 0..if distance == 0 { 0 } else { ordered_operands(self.function.op(value)) } {
                let rest = self.orders_within(self.function.operand(value, position), other, distance - 1);
                if rest != Orders::ALL {
                    let found = self.order_to_operand(value, position).then(rest);
                    possible = possible & if is_swapped { found.swapped() } else { found };
                }
            }
        }
        possible
    }

    /// How a result stands to one of its [`ordered_operands`].
    fn order_to_operand(&mut self, value: Value, position: usize) -> Orders {
        use {IntPredicate::*, Op::*};
        let (inst, own) = (self.function[value], self.function.operand(value, position));
        let other = if matches!(inst.op, Abs | CtPop) { own } else { self.function.operand(value, 1 - position) };
        let (own, other) = (self.shallow_bounds(own), self.shallow_bounds(other));
        let against = |bounds: Option<Bounds>, number: u64| {
            bounds.map_or(Orders::ALL, |bounds| bounds.orders(Bounds::constant(number, bounds.width)))
        };
        let only_if = |holds: bool, orders: Orders| if holds { orders } else { Orders::ALL };
        let (own_sign, other_sign) = (against(own, 0), against(other, 0));
        let is = |sign: Orders, predicate| sign.is_within(Orders::of(predicate));
        let (nuw, nsw) = (inst.flags.has(Flags::NUW), inst.flags.has(Flags::NSW));
        let changes = only_if(is(other_sign, Ne), Orders::UNEQUAL);
        let scales = |neutral| only_if(is(own_sign, Ne) && is(against(other, neutral), Ne), Orders::UNEQUAL);
        let by_sign = |sign: Orders, if_natural: IntPredicate| {
            only_if(is(sign, Sge), Orders::of(if_natural)) & only_if(is(sign, Sle), Orders::of(if_natural.swapped()))
        };
        let keeps_sign = |keeps: bool| only_if(keeps, Orders::SAME_SIGN);
        match inst.op {
            Add => changes & only_if(nuw, Orders::of(Uge)) & only_if(nsw, by_sign(other_sign, Sge)),
            Sub => changes & only_if(nuw, Orders::of(Ule)) & only_if(nsw, by_sign(other_sign, Sle)),
            Xor => {
                changes & keeps_sign(is(other_sign, Sge)) & only_if(is(other_sign, Slt), Orders::SAME_SIGN.complement())
            }
            Or => {
                let grows = only_if(inst.flags.has(Flags::DISJOINT), changes);
                Orders::of(Uge) & grows & keeps_sign(is(other_sign, Sge) || is(own_sign, Slt))
            }
            And => Orders::of(Ule) & keeps_sign(is(other_sign, Slt) || is(own_sign, Sge)),
            Mul => only_if(nuw && is(other_sign, Ne), Orders::of(Uge)) & only_if(nuw || nsw, scales(1)),
            Shl => only_if(nuw, Orders::of(Uge)) & only_if(nsw, by_sign(own_sign, Sge)) & scales(0),
            UDiv => Orders::of(Ule) & scales(1),
            LShr => Orders::of(Ule) & scales(0),
            AShr => Orders::SAME_SIGN & by_sign(own_sign, Sle),
            URem => Orders::of(if position == 0 { Ule } else { Ult }),
            UMin | USubSat | CtPop => Orders::of(Ule),
            UMax | UAddSat | UShlSat => Orders::of(Uge),
            SMin => Orders::of(Sle),
            SMax => Orders::of(Sge),
            SAddSat => by_sign(other_sign, Sge),
            SSubSat => by_sign(other_sign, Sle),
            _ => Orders::of(Sge) & Orders::of(Ule),
        }
    }

    /// The value of `other` wherever `condition` has this outcome. Both are booleans of one type.
    pub(in crate::combine) fn implied(&mut self, condition: Value, outcome: bool, other: Value) -> Option<bool> {
        if self.function.ty(condition) != self.function.ty(other) || self.function.ty(other).width() != 1 {
            return None;
        }
        if condition == other {
            return Some(outcome);
        }
        self.implied_by_test(condition, outcome, other).or_else(|| {
            let mark = self.state.conditions.suppose(self.function, condition, outcome);
            let found = self.decide(other, 0);
            self.state.conditions.withdraw(mark);
            found
        })
    }

    /// Two tests of one value say more together than their bounds do.
    fn implied_by_test(&mut self, condition: Value, outcome: bool, other: Value) -> Option<bool> {
        if !self.test_one_value(condition, other) {
            return None;
        }
        let (first, second) = (self.tests(condition), self.tests(other));
        let pairs =
            first.iter().filter_map(|test| Some((test, second.iter().find(|other| other.subject == test.subject)?)));
        for (premise, test) in pairs {
            let premise = if outcome { premise.clone() } else { premise.negated() };
            for (result, against) in [(true, test.negated()), (false, test.clone())] {
                let both = premise.join(&against, Connective { op: Op::And, is_logical: false });
                if both.form() == Some(Form::Constant(false)) {
                    return Some(result);
                }
            }
        }
        None
    }

    fn decide(&mut self, boolean: Value, depth: u32) -> Option<bool> {
        if let Some(bits) = self.function.as_u64(self.state.conditions.constant(boolean).unwrap_or(boolean)) {
            return Some(bits != 0);
        }
        match self.function.op(boolean) {
            Op::ICmp => self.compare_orders(boolean).decide(self.function[boolean].int_predicate()),
            Op::Trunc => {
                let known = self.known_bits(self.function.operand(boolean, 0));
                ((known.zero | known.one) & 1 != 0).then_some(known.one & 1 != 0)
            }
            _ if depth == MAX_DEPTH => None,
            _ => {
                let (Connective { op, .. }, parts) = Connective::of(self.function, boolean)?;
                let [first, second] = parts.map(|part| self.decide(part, depth + 1));
                match op {
                    Op::Xor => Some(first? != second?),
                    _ if [first, second].contains(&Some(op == Op::Or)) => Some(op == Op::Or),
                    _ => first.and(second),
                }
            }
        }
    }
}
