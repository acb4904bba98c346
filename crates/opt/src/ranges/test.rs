//! A boolean as a condition on one of the values that it is computed from.

use super::bounds::{Span, limits};
use super::cube::Cube;
use super::monotone::{Monotone, defined};
use super::runs::{Form, Outcome, Runs};
use super::{Bounds, Orders};
use lemmac_ir::{
    Flags, Function, Inst, IntPredicate, KnownBits, Op, Type, Value, evaluate_word, low_mask, sign_extend,
};

/// A condition with more runs is given up.
const MAX_RUNS: usize = 10;

/// Wherever the boolean is not poison, it equals both the runs and the cube. It is poison if the subject is.
#[derive(Clone, Debug)]
pub struct Test {
    pub subject: Value,
    pub width: u32,
    runs: Option<Runs>,
    cube: Option<Cube>,
    /// Whether it comes from a signed compare.
    signed: bool,
}

/// How two booleans are joined.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Connective {
    /// `and`, `or` or `xor`.
    pub op: Op,
    /// It is a `select`, which hides poison in the second where the first decides.
    pub is_logical: bool,
}

impl Connective {
    /// With its two operands.
    #[inline]
    pub fn of(function: &Function, value: Value) -> Option<(Self, [Value; 2])> {
        let (inst, operand) = (&function[value], |index| function.operand(value, index));
        let (op, second) = match inst.op {
            _ if inst.ty.scalar() != Type::I1 => return None,
            Op::And | Op::Or | Op::Xor => (inst.op, 1),
            Op::Select if function.ty(operand(0)) != inst.ty => return None,
            Op::Select if function.as_u64(operand(2)) == Some(0) => (Op::And, 1),
            Op::Select if function.as_u64(operand(1)) == Some(1) => (Op::Or, 2),
            _ => return None,
        };
        Some((Self { op, is_logical: inst.op == Op::Select }, [operand(0), operand(second)]))
    }
}

/// An instruction with one operand that is not a constant.
struct Step<'a> {
    inst: &'a Inst,
    position: usize,
    constant: u64,
    /// Of that operand.
    width: u32,
    bounds: Bounds,
}

impl Test {
    /// That a boolean has this outcome.
    pub fn of(subject: Value, outcome: bool) -> Self {
        let runs = Runs::interval(1, 1, Some(outcome), Some(!outcome), 1);
        Self { subject, width: 1, runs: Some(runs), cube: Some(Cube::new(1, outcome.into(), true)), signed: false }
    }

    /// The operand of `value` to which a test might pass.
    #[inline]
    pub fn source(function: &Function, value: Value) -> Option<(usize, u64)> {
        let op = function.op(value);
        if !super::has_bounds(op) && !matches!(op, Op::ICmp | Op::FShl | Op::FShr) {
            return None;
        }
        let constant = |index| function.as_u64(function.operand(value, index));
        let (position, constant) = match function.operand_count(value) {
            1 => (0, 0),
            2 => constant(1)
                .map(|bits| (0, bits))
                .or_else(|| Some((1, constant(0).filter(|_| !op.is_commutative())?)))?,
            _ => (0, constant(2).filter(|_| function.operand(value, 0) == function.operand(value, 1))?),
        };
        let ty = function.ty(function.operand(value, position));
        (ty.is_int() && ty.width() <= 64).then_some((position, constant))
    }

    /// The same boolean, as a condition on the subject's one variable operand.
    pub fn deeper(&self, function: &Function) -> Option<Self> {
        self.deeper_within(function, None)
    }

    /// An operation that wraps often may still be passed if its operand has these bounds.
    pub fn deeper_within(&self, function: &Function, bounds: Option<Bounds>) -> Option<Self> {
        let (position, constant) = Self::source(function, self.subject)?;
        let subject = function.operand(self.subject, position);
        let width = function.ty(subject).width();
        let bounds = bounds.unwrap_or(Bounds::full(width));
        let step = Step { inst: &function[self.subject], position, constant, width, bounds };
        self.pull_back(subject, &step)
    }

    fn pull_back(&self, subject: Value, step: &Step) -> Option<Self> {
        let (inst, width) = (step.inst, step.width);
        let (mut runs, mut cube, mut signed) = (None, None, self.signed);
        match (inst.op, step.position) {
            (Op::ICmp, 0) => {
                signed = inst.int_predicate().is_signed();
                runs = Some(self.through_compare(step));
            }
            (Op::Shl | Op::LShr | Op::AShr, 1) => runs = self.through_amount(step),
            (Op::CtPop, 0) => runs = self.through_population(width),
            (Op::Cttz, 0) => cube = self.through_trailing_zeros(step),
            _ => {
                cube = self.cube.and_then(|cube| cube.pull_back(inst, step.position, step.constant, width));
                runs = cube.and_then(|cube| cube.as_runs(KnownBits::UNKNOWN, width));
                // The one solution of a wrapping product may be one that its flags rule out.
                let never_matches = |runs: &Runs| matches!(runs.form(signed), Some(Form::Constant(_)));
                if runs.is_none() || inst.op == Op::Mul && inst.flags != Flags::NONE {
                    runs = self.through_monotone(step).filter(|found| runs.is_none() || never_matches(found)).or(runs);
                }
            }
        }
        cube = cube.or_else(|| runs.as_ref()?.as_cube());
        runs = runs.or_else(|| cube?.as_runs(KnownBits::UNKNOWN, width));
        (runs.is_some() || cube.is_some()).then_some(Self { subject, width, runs, cube, signed })
    }

    fn outcome(&self, bits: u64) -> Outcome {
        self.runs.as_ref().map_or_else(|| self.cube.map(|cube| cube.outcome(bits)), |runs| runs.locate(bits).1)
    }

    fn through_compare(&self, &Step { inst, constant, width, .. }: &Step) -> Runs {
        use IntPredicate::*;
        let (mask, predicate) = (low_mask(width), inst.int_predicate());
        let least = if predicate.is_signed() { 1 << (width - 1) } else { 0 };
        let greatest = least ^ mask;
        let (first, last, holds) = match predicate {
            Eq | Ne => (constant, constant, predicate == Eq),
            Ule | Sle | Ugt | Sgt => (least, constant, matches!(predicate, Ule | Sle)),
            Uge | Sge | Ult | Slt => (constant, greatest, matches!(predicate, Uge | Sge)),
        };
        let runs = Runs::interval(first, last, self.outcome(holds.into()), self.outcome((!holds).into()), width);
        if inst.flags.has(Flags::SAMESIGN) {
            return runs.restricted(
                Bounds::full(width).standing(Orders::SAME_SIGN, Bounds::constant(constant, width)),
                1,
                false,
            );
        }
        runs
    }

    /// A shifted constant has few values, so each is tried.
    fn through_amount(&self, &Step { inst, constant, width, .. }: &Step) -> Option<Runs> {
        let mut runs = Runs::uniform(None, width);
        for amount in 0..width.into() {
            let outcome = evaluate_word(inst, width, constant, amount).ok()?.and_then(|bits| self.outcome(bits));
            runs.set_span(amount, amount, outcome, None);
        }
        (runs.count() <= MAX_RUNS).then_some(runs)
    }

    /// One count, or all counts from one on, is a test of low bits.
    fn through_trailing_zeros(&self, &Step { constant: is_strict, width, .. }: &Step) -> Option<Cube> {
        let counts = 0..u64::from(width) + 1 - is_strict;
        [true, false].into_iter().find_map(|outcome| {
            let having = |outcome| counts.clone().filter(move |&count| self.outcome(count) == Some(outcome));
            let (first, last) = (having(outcome).next()?, having(outcome).next_back()?);
            if having(!outcome).all(|other| other < first) {
                return Some(Cube::new(low_mask(first as u32), 0, outcome));
            }
            (first == last).then(|| Cube::new(low_mask(first as u32 + 1), 1 << first, outcome))
        })
    }

    /// Only no bits and all bits are single values.
    fn through_population(&self, width: u32) -> Option<Runs> {
        let mut outcomes = (1..width.into()).filter_map(|count| self.outcome(count));
        let between = outcomes.next();
        let mut runs = Runs::interval(0, 0, self.outcome(0), between, width);
        runs.set_from(low_mask(width), self.outcome(width.into()));
        outcomes.all(|outcome| Some(outcome) == between).then_some(runs)
    }

    fn through_monotone(&self, step: &Step) -> Option<Runs> {
        let (inst, width, outer) = (step.inst, step.width, self.runs.as_ref()?);
        let has_option = matches!(inst.op, Op::Abs | Op::Ctlz);
        if !has_option && !defined(inst, 1 - step.position, false, width).contains(step.constant) {
            return None;
        }
        let domain = defined(inst, step.position, step.constant != 0, width).both(step.bounds);
        let operations = Monotone::readings(inst, width).chain(Monotone::bitwise(inst.op, step.constant, width));
        let each = operations.filter_map(|operation| preimage(outer, operation, step, domain));
        let runs = each.reduce(|one, other| one.combine(&other, |one, other| other.and(one)))?;
        let stride = match inst.op {
            _ if !inst.flags.has(Flags::EXACT) || step.position != 0 => return Some(runs),
            Op::LShr | Op::AShr => 1 << step.constant,
            Op::UDiv => step.constant,
            _ => sign_extend(step.constant, width).unsigned_abs(),
        };
        Some(runs.restricted(domain, stride, inst.op == Op::SDiv))
    }

    /// Makes use of what is known of the subject.
    pub fn restrict(&mut self, bounds: Bounds, known: KnownBits) {
        if known == KnownBits::UNKNOWN && bounds == Bounds::full(self.width) {
            return;
        }
        let stride = 1 << known.trailing_zeros().min(self.width - 1);
        let from_cube = || self.cube?.as_runs(known, self.width);
        self.runs = self.runs.take().or_else(from_cube).map(|runs| runs.restricted(bounds, stride, false));
        self.cube = self.cube.or_else(|| self.runs.as_ref()?.as_cube());
        self.cube = self
            .cube
            .map(|cube| Some(cube.given(known)).filter(|open| open.form(self.width).cost() == 0).unwrap_or(cube));
    }

    /// What holds of the subject where the boolean is true.
    pub fn consequences(&self) -> (Bounds, KnownBits) {
        let bounds = self.runs.as_ref().map_or(Bounds::full(self.width), |runs| runs.bounds(true));
        (bounds, self.cube.map_or(KnownBits::UNKNOWN, Cube::known_bits))
    }

    /// The cheapest instructions that compute it from the subject.
    pub fn form(&self) -> Option<Form> {
        let from_runs = self.runs.as_ref().and_then(|runs| runs.form(self.signed));
        // Of two that cost the same, a mask is better than a sum.
        let rank = |form: &Form| (form.cost(), matches!(form, Form::Compare { offset: 1.., .. }));
        from_runs.into_iter().chain(self.cube.map(|cube| cube.form(self.width))).min_by_key(rank)
    }

    pub fn negated(&self) -> Self {
        let runs = self.runs.as_ref().map(|runs| runs.combine(runs, |outcome, _| Some(!outcome?)));
        Self { runs, cube: self.cube.map(Cube::negated), ..*self }
    }

    /// The cube as runs, which are right only where `other` leaves the outcome of `op` open.
    fn runs_beside(&self, other: &Runs, op: Op) -> Option<Runs> {
        let (cube, passes) = (self.cube.filter(|_| op != Op::Xor)?, op == Op::And);
        let mut result = Runs::uniform(Some(!passes), self.width);
        for (first, last) in other.spans_but(!passes) {
            let part = cube.as_runs(KnownBits::in_range(first, last, self.width), self.width)?;
            let part = part.restricted(Bounds::between(first.into(), last.into(), self.width), 1, false);
            result = part.combine(&result, Option::or);
        }
        Some(result)
    }

    /// Both must have one subject.
    pub fn join(&self, other: &Self, Connective { op, is_logical }: Connective) -> Self {
        let apply = |first: Outcome, second: Outcome| match op {
            Op::Xor => Some(first? != second?),
            _ if first? == (op == Op::Or) => first.filter(|_| is_logical || second.is_some()),
            _ => second,
        };
        let runs = match (&self.runs, &other.runs) {
            (Some(first), Some(second)) => Some(first.combine(second, apply)),
            (Some(first), None) => other.runs_beside(first, op).map(|second| first.combine(&second, apply)),
            (None, Some(second)) => self.runs_beside(second, op).map(|first| first.combine(second, apply)),
            (None, None) => None,
        };
        let cube = self.cube.zip(other.cube).and_then(|(first, second)| match op {
            Op::And => first.and(second),
            Op::Or => first.or(second),
            _ => first.xor(second),
        });
        let cube = cube.or_else(|| runs.as_ref()?.as_cube());
        Self { runs, cube, signed: self.signed || other.signed, ..*self }
    }
}

/// The last value of a span for which `key` is what it is at the first. Those values must be neighbours.
fn end_of_run<K: PartialEq>((mut low, mut high): Span, key: impl Fn(u64) -> K) -> u64 {
    let wanted = key(low);
    if key(high) == wanted {
        return high;
    }
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        if key(middle) == wanted { low = middle } else { high = middle }
    }
    low
}

fn preimage(outer: &Runs, operation: Monotone, step: &Step, domain: Bounds) -> Option<Runs> {
    let (mask, least) = (low_mask(outer.width), limits(outer.width, operation.signed).0);
    // How often the result wraps in its own reading and unsigned, and the run that it then falls in.
    let key = |bits: u64| {
        let (left, right) = if step.position == 0 { (bits, step.constant) } else { (step.constant, bits) };
        let result = operation.apply(left, right);
        match result.saturating_sub(least) >> outer.width {
            laps if operation.must_fit && laps != 0 => (laps.signum(), (usize::MAX, None)),
            _ => (result >> outer.width, outer.locate(result as u64 & mask)),
        }
    };
    let (mut runs, mut searches) = (Runs::uniform(None, step.width), 0);
    for (mut first, high) in domain.spans() {
        if (key(first).0 - key(high).0).abs() > 2 {
            return None;
        }
        loop {
            let last = end_of_run((first, high), key);
            runs.set_span(first, last, key(first).1.1, None);
            searches += 1;
            if searches > 2 * MAX_RUNS || runs.count() > MAX_RUNS {
                return None;
            }
            if last == high {
                break;
            }
            first = last + 1;
        }
    }
    Some(runs)
}
