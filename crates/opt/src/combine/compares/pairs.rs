//! The `and`, `or` and `xor` of two conditions, in bitwise and in `select` form, side by side or one operation apart.

use super::{MAX_STEPS, dying, form_cost};
use crate::combine::Walk;
use crate::ranges::{Connective, Form, Orders, Test};
use lemmac_ir::{Flags, Function, Inst, IntPredicate, Op, Value, overflow_check};
use smallvec::SmallVec;

/// How deep two conditions are searched for a common value.
const MAX_DEPTH: u32 = 4;

type Values = SmallVec<[Value; 16]>;

/// The value, and some of those whose poison would make it poison.
fn gather_sources(function: &Function, value: Value, depth: u32, sources: &mut Values) {
    if function.is_constant(value) || sources.contains(&value) {
        return;
    }
    sources.push(value);
    let op = function.op(value);
    if depth < MAX_DEPTH && (op.is_lanewise() && op != Op::Freeze || is_checked(function, value)) {
        let strict = if op == Op::Select { 1 } else { function.operand_count(value) };
        function.operands(value).take(strict).for_each(|operand| gather_sources(function, operand, depth + 1, sources));
    }
}

/// An operation that reports its overflow, or one of its members. Those are poison together.
fn is_checked(function: &Function, value: Value) -> bool {
    let pair = if function.op(value) == Op::ExtractValue { function.operand(value, 0) } else { value };
    overflow_check(function.op(pair)).is_some()
}

fn sources(function: &Function, value: Value) -> Values {
    let mut sources = Values::new();
    gather_sources(function, value, 0, &mut sources);
    sources
}

fn have_common_source(function: &Function, first: Value, second: Value) -> bool {
    let first = sources(function, first);
    sources(function, second).iter().any(|source| first.contains(source))
}

/// The two values that a compare orders, and the orders that it accepts.
fn compared(function: &Function, compare: Value) -> Option<([Value; 2], Orders)> {
    let operands = |value| [function.operand(value, 0), function.operand(value, 1)];
    let [left, right] = (function.op(compare) == Op::ICmp).then(|| operands(compare))?;
    let predicate = function[compare].int_predicate();
    let tests_difference =
        predicate.is_equality() && function.is_zero(right) && matches!(function.op(left), Op::Sub | Op::Xor);
    Some((if tests_difference { operands(left) } else { [left, right] }, Orders::of(predicate)))
}

/// Three conditions under one connective, of which two are to be joined.
struct Triple {
    connective: Connective,
    parts: [Value; 3],
    joined: (usize, usize),
}

impl Triple {
    fn bystander(&self) -> Value {
        self.parts[3 - self.joined.0 - self.joined.1]
    }
}

impl Walk<'_> {
    /// Runs before the rules.
    pub(in crate::combine) fn join_conditions(&mut self, root: Value) -> Option<Value> {
        let (connective, [first, second]) = Connective::of(self.function, root)?;
        if self.function.is_constant(second) || !have_common_source(self.function, first, second) {
            return None;
        }
        self.join_pair(root, connective, [first, second], None)
    }

    /// Runs after the rules, which are written for two operands of a bitwise operation, to find them in other forms.
    pub(in crate::combine) fn regroup_conditions(&mut self, root: Value) -> Option<Value> {
        let (outer, parts) = Connective::of(self.function, root)?;
        if self.function.is_constant(parts[1]) {
            return None;
        }
        if outer.is_logical
            && have_common_source(self.function, parts[0], parts[1])
            && let Some(found) = self.if_cheaper(root, |walk| walk.join_by_rules(root, outer, parts))
        {
            return Some(found);
        }
        for side in 0..2 {
            let Some((inner, [first, second])) = Connective::of(self.function, parts[side]) else { continue };
            if inner.op != outer.op || self.function[parts[side]].uses() != 1 || self.function.is_constant(second) {
                continue;
            }
            let connective = Connective { is_logical: inner.is_logical || outer.is_logical, ..outer };
            let parts = if side == 0 { [first, second, parts[1]] } else { [parts[0], first, second] };
            for joined in [if side == 0 { (1, 2) } else { (0, 1) }, (0, 2)] {
                if have_common_source(self.function, parts[joined.0], parts[joined.1])
                    && let Some(found) =
                        self.if_cheaper(root, |walk| walk.join_two(root, Triple { connective, parts, joined }))
                {
                    return Some(found);
                }
            }
        }
        None
    }

    /// The joined condition takes the place of the earlier one, which hid the later one's poison.
    fn join_two(&mut self, root: Value, triple: Triple) -> Option<Value> {
        let (connective, bystander) = (triple.connective, triple.bystander());
        let pair = [triple.parts[triple.joined.0], triple.parts[triple.joined.1]];
        let joined = self
            .join_pair(root, connective, pair, Some(bystander))
            .or_else(|| self.join_by_rules(root, connective, pair))?;
        let [first, second] = if triple.joined.0 == 0 { [joined, bystander] } else { [bystander, joined] };
        let ty = self.function.ty(root);
        let decided = self.function.int(ty, (connective.op == Op::Or).into());
        Some(match connective {
            Connective { is_logical: false, op } => self.build(root, Inst::new(op, ty), &[first, second]),
            Connective { op: Op::And, .. } => self.build(root, Inst::new(Op::Select, ty), &[first, second, decided]),
            _ => self.build(root, Inst::new(Op::Select, ty), &[first, decided, second]),
        })
    }

    /// `kept` is another condition below `root`, which stays.
    fn join_pair(
        &mut self,
        root: Value,
        connective: Connective,
        pair: [Value; 2],
        kept: Option<Value>,
    ) -> Option<Value> {
        self.absorb(connective, pair[0], pair[1])
            .or_else(|| self.join_orders(root, connective.op, pair))
            .or_else(|| self.join_tests(root, connective, pair, kept))
    }

    /// Two compares of the same two values.
    fn join_orders(&mut self, root: Value, op: Op, pair: [Value; 2]) -> Option<Value> {
        let ((operands, first), (others, second)) =
            (compared(self.function, pair[0])?, compared(self.function, pair[1])?);
        let second =
            if operands == others { second } else { (operands == [others[1], others[0]]).then(|| second.swapped())? };
        let accepted = match op {
            Op::And => first & second,
            Op::Or => first | second,
            _ => (first | second) & (first & second).complement(),
        };
        let (possible, ty) = (self.orders(operands[0], operands[1]), self.function.ty(root));
        if possible & accepted == Orders::NONE || possible.is_within(accepted) {
            return Some(self.function.int(ty, possible.is_within(accepted).into()));
        }
        let &predicate =
            IntPredicate::ALL.iter().find(|&&predicate| possible & Orders::of(predicate) == possible & accepted)?;
        Some(self.build_compare(root, predicate, operands))
    }

    /// One condition, or a constant, where one implies the other.
    fn absorb(&mut self, Connective { op, is_logical }: Connective, first: Value, second: Value) -> Option<Value> {
        if op == Op::Xor {
            return None;
        }
        let (passes, ty) = (op == Op::And, self.function.ty(first));
        for (premise, other) in [(first, second), (second, first)] {
            match self.implied(premise, passes, other) {
                Some(outcome) if outcome != passes => return Some(self.function.int(ty, outcome.into())),
                Some(_) if premise == first || !is_logical => return Some(premise),
                _ => {}
            }
        }
        None
    }

    pub(super) fn test_one_value(&self, first: Value, second: Value) -> bool {
        let function = &*self.function;
        let below = |&value: &Value| Test::source(function, value).map(|source| function.operand(value, source.0));
        let subjects = |boolean| std::iter::successors(Some(boolean), below).take(MAX_STEPS + 1);
        subjects(first).any(|subject| subjects(second).any(|other| other == subject))
    }

    fn join_tests(
        &mut self,
        root: Value,
        connective: Connective,
        pair: [Value; 2],
        kept: Option<Value>,
    ) -> Option<Value> {
        if !self.test_one_value(pair[0], pair[1]) {
            return None;
        }
        let ([first, second], mut best) = (pair.map(|boolean| self.tests(boolean)), None::<(i32, Value, Form)>);
        for test in &first {
            let Some(other) = second.iter().find(|other| other.subject == test.subject) else { continue };
            let Some(form) = test.join(other, connective).form() else { continue };
            let freed = dying(self.function, root, &[test.subject, kept.unwrap_or(test.subject)]);
            let saved = freed as i32 - i32::from(kept.is_some()) - form_cost(test, form);
            if best.map_or(saved >= 0, |(most, ..)| saved > most) {
                best = Some((saved, test.subject, form));
            }
        }
        let (_, subject, form) = best?;
        Some(self.build_form(root, subject, form))
    }

    /// What the bitwise operation simplifies to. For a `select`, the second operand is first made harmless.
    fn join_by_rules(&mut self, root: Value, connective: Connective, pair: [Value; 2]) -> Option<Value> {
        let [first, mut second] = pair;
        if connective.is_logical {
            let mut harmless = sources(self.function, first).into_iter().map(|source| (source, source)).collect();
            second = self.without_poison(root, second, &mut harmless, 0);
        }
        // It is neither simplified nor numbered, so that it leaves no trace if it is not used.
        let bitwise =
            self.function.insert_before(root, Inst::new(connective.op, self.function.ty(root)), &[first, second]);
        self.state.held.push(self.function.retain(bitwise));
        // The uses that go with `root` must not count against "used once".
        let shared = &pair[..if second == pair[1] { 2 } else { 1 }];
        shared.iter().for_each(|&operand| self.function.release(operand));
        let plain = Connective { is_logical: false, ..connective };
        let absorbed = connective.is_logical.then(|| self.absorb(plain, first, second)).flatten();
        let found = absorbed.or_else(|| self.apply_rules(bitwise));
        for &operand in shared {
            self.function.retain(operand);
        }
        found
    }

    /// A copy that is poison only if one of the `harmless` values is. It lists what stands for each value so far.
    fn without_poison(
        &mut self,
        root: Value,
        value: Value,
        harmless: &mut SmallVec<[(Value, Value); 16]>,
        depth: u32,
    ) -> Value {
        if let Some(&(_, known)) = harmless.iter().find(|known| known.0 == value) {
            return known;
        }
        if self.state.facts.is_never_poison(self.function, value) {
            return value;
        }
        let (inst, mut operands) = (self.function[value], self.function.operand_list(value));
        let is_total = match inst.op {
            Op::Shl | Op::LShr | Op::AShr => {
                self.function.as_u64(operands[1]).is_some_and(|bits| bits < inst.ty.width().into())
            }
            Op::ICmp | Op::FCmp | Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::CtPop => true,
            Op::Trunc | Op::ZExt | Op::SExt | Op::FAbs | Op::FNeg => true,
            _ => is_checked(self.function, value),
        };
        let is_linked =
            || sources(self.function, value).iter().any(|source| harmless.iter().any(|known| known.0 == *source));
        let copy = if is_total && depth < MAX_DEPTH && is_linked() {
            operands.iter_mut().for_each(|operand| *operand = self.without_poison(root, *operand, harmless, depth + 1));
            let is_same = inst.flags == Flags::NONE && self.function.operands(value).eq(operands.iter().copied());
            if is_same { value } else { self.function.insert_before(root, inst.with_flags(Flags::NONE), &operands) }
        } else {
            self.function.insert_before(root, Inst::new(Op::Freeze, inst.ty), &[value])
        };
        harmless.push((value, copy));
        copy
    }

    /// Keeps what `attempt` builds only if that is fewer instructions than go with `root`.
    pub(in crate::combine) fn if_cheaper(
        &mut self,
        root: Value,
        attempt: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let (first_new, mark) = (self.function.value_count(), self.state.held.len());
        let result = attempt(self).map(|result| self.function.retain(result));
        while self.state.held.len() > mark
            && let Some(built) = self.state.held.pop()
        {
            self.function.release(built);
        }
        let (result, function) = (result?, &*self.function);
        let is_built = |&value: &Value| function.is_live(value) && function[value].block().is_some();
        let built = (first_new..function.value_count()).map(Value::new).filter(is_built).count();
        if result != root && built < dying(function, root, &[]) as usize {
            self.state.held.push(result);
            return Some(result);
        }
        self.function.release(result);
        None
    }
}
