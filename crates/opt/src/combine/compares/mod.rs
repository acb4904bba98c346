//! Integer compares, and the `and`, `or` and `xor` of them, by what [`crate::ranges`] can say of sets of values.
//!
//! A compare with a constant is a [`Test`] of each value on the way down its one variable operand. It is rebuilt at the
//! depth where that saves most, and two tests of one value are joined there.

mod booleans;
mod facts;
mod masks;
mod pairs;
mod pointers;
mod products;
mod relations;

pub(crate) use products::declare_checked_pairs;

use super::Walk;
use crate::ranges::{Form, Orders, Test};
use lemmac_ir::{Flags, Function, Inst, IntPredicate, Op, Type, Value};
use smallvec::SmallVec;

/// How many operations a test passes through.
const MAX_STEPS: usize = 6;
/// How many instructions are counted as dying with one.
const MAX_DYING: usize = 16;

/// How many pure instructions go with `root`, itself included, if those in `kept` stay.
pub(super) fn dying(function: &Function, root: Value, kept: &[Value]) -> u32 {
    let (mut dead, mut lost_uses) = (SmallVec::<[Value; MAX_DYING]>::new(), SmallVec::<[Value; 32]>::new());
    dead.push(root);
    let mut index = 0;
    while index < dead.len().min(MAX_DYING) {
        for operand in function.operands(dead[index]) {
            if function.op(operand).is_pure() && !kept.contains(&operand) {
                lost_uses.push(operand);
                if lost_uses.iter().filter(|&&lost| lost == operand).count() == function[operand].uses() as usize {
                    dead.push(operand);
                }
            }
        }
        index += 1;
    }
    dead.len() as u32
}

impl Walk<'_> {
    /// Runs before the rules.
    pub(super) fn simplify_compare(&mut self, compare: Value) -> Option<Value> {
        let (left, right) = (self.function.operand(compare, 0), self.function.operand(compare, 1));
        let (ty, predicate) = (self.function.ty(compare), self.function[compare].int_predicate());
        if self.function.op(right) == Op::Undef || self.function.op(left) == Op::Undef {
            // It can be taken for the other operand, and an equality can have either outcome.
            let when_equal = predicate.holds(std::cmp::Ordering::Equal);
            return Some(if predicate.is_equality() {
                self.function.undef(ty)
            } else {
                self.function.int(ty, when_equal.into())
            });
        }
        let possible = self.compare_orders(compare);
        if let Some(outcome) = possible.decide(predicate) {
            return Some(self.function.int(ty, outcome.into()));
        }
        if self.function.ty(left).is_ptr() {
            return self.simplify_pointer_compare(compare).or_else(|| self.compare_addresses(compare));
        }
        if !self.function.is_constant(right) && !predicate.is_equality() {
            let accepted = possible & Orders::of(predicate);
            let equality = [IntPredicate::Eq, IntPredicate::Ne]
                .into_iter()
                .find(|&other| possible & Orders::of(other) == accepted);
            if let Some(equality) = equality {
                return Some(self.build_compare(compare, equality, [left, right]));
            }
        }
        self.compare_of_booleans(compare)
            .or_else(|| self.deepen_test(compare))
            .or_else(|| self.compare_before_casts(compare, Op::PtrToInt))
            .or_else(|| self.check_of_product(compare))
    }

    fn build_compare(&mut self, anchor: Value, predicate: IntPredicate, operands: [Value; 2]) -> Value {
        let ty = self.function.ty(operands[0]).with_element(Type::I1);
        self.build(anchor, Inst::new(Op::ICmp, ty).with_aux(predicate as u8), &operands)
    }

    /// The orders that the operands can be in where the compare is not poison.
    fn compare_orders(&mut self, compare: Value) -> Orders {
        let possible = self.orders(self.function.operand(compare, 0), self.function.operand(compare, 1));
        if self.function[compare].flags.has(Flags::SAMESIGN) { possible & Orders::SAME_SIGN } else { possible }
    }

    /// The boolean as a test of itself, and then of each value below it.
    fn tests(&mut self, boolean: Value) -> SmallVec<[Test; 4]> {
        let mut tests = SmallVec::<[Test; 4]>::new();
        tests.push(Test::of(boolean, true));
        while let Some(last) = tests.last().filter(|_| tests.len() <= MAX_STEPS)
            && let Some((position, _)) = Test::source(self.function, last.subject)
            && let Some(bounds) = self.bounds(self.function.operand(last.subject, position))
            && let Some(mut test) = last.deeper_within(self.function, Some(bounds))
        {
            test.restrict(bounds, self.known_bits(test.subject));
            tests.push(test);
        }
        tests
    }

    /// Restates a compare with a constant on a value further down.
    fn deepen_test(&mut self, compare: Value) -> Option<Value> {
        let left = self.function.operand(compare, 0);
        self.function.as_u64(self.function.operand(compare, 1))?;
        Test::source(self.function, left)?;
        let tests = self.tests(compare);
        let (mut best, mut passes_slow, mut only_extensions) = (None::<(i32, Value, Form)>, false, true);
        for pair in tests.windows(2).skip(1) {
            let (passed, test) = (pair[0].subject, &pair[1]);
            let op = self.function.op(passed);
            only_extensions &= matches!(op, Op::ZExt | Op::SExt);
            passes_slow |= matches!(op, Op::UDiv | Op::SDiv | Op::Mul) && self.function[passed].uses() == 1;
            let Some(form) = test.form() else { continue };
            let saved = match form {
                Form::Constant(outcome) => return Some(self.function.int(self.function.ty(compare), outcome.into())),
                _ => dying(self.function, compare, &[test.subject]) as i32 - form_cost(test, form),
            };
            // An operation that stays is passed only if it is an extension, since its operand would live longer.
            let is_better = match best {
                Some((most, ..)) => saved > most || saved == most && only_extensions,
                None => saved > 0 || saved == 0 && (only_extensions || passes_slow),
            };
            if is_better {
                best = Some((saved, test.subject, form));
            }
        }
        let (_, subject, form) = best?;
        Some(self.build_form(compare, subject, form))
    }

    fn build_form(&mut self, anchor: Value, mut subject: Value, form: Form) -> Value {
        let ty = self.function.ty(subject);
        let boolean = ty.with_element(Type::I1);
        let Form::Compare { mask, offset, predicate, constant } = form else {
            return self.function.int(boolean, (form == Form::Constant(true)).into());
        };
        for (op, bits) in [(Op::And, mask), (Op::Add, Some(offset).filter(|&offset| offset != 0))] {
            if let Some(bits) = bits {
                let bits = self.function.int(ty, bits);
                subject = self.build(anchor, Inst::new(op, ty), &[subject, bits]);
            }
        }
        let constant = self.function.int(ty, constant);
        self.build_compare(anchor, predicate, [subject, constant])
    }
}

/// A boolean that is true when it is true needs no instruction.
fn form_cost(test: &Test, form: Form) -> i32 {
    let is_itself = matches!(
        form,
        Form::Compare { predicate: IntPredicate::Ne, constant: 0, .. }
            | Form::Compare { predicate: IntPredicate::Eq, constant: 1, .. }
    );
    if test.width == 1 && is_itself { 0 } else { form.cost() as i32 }
}
