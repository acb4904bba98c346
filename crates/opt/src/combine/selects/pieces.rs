//! Expressions of one variable that are straight lines between a few break points: clamps, absolute values, saturating
//! sums, compares with constants, and any mixture of them.
//!
//! An expression is evaluated at one number, giving each node a value and a slope, and every compare or wrap on the way
//! limits how far those stay true. The next evaluation starts just past there, so a few cover all numbers exactly.

use super::is_choice;
use super::sketch::{Sketch, Step};
use lemmac_ir::{Flags, Function, Inst, Op, Value, evaluate_word, low_mask, sign_extend};
use smallvec::SmallVec;
use std::cmp::Ordering;

pub(super) const MAX_DEPTH: u32 = 6;
/// An expression with more pieces is left alone.
const MAX_PIECES: usize = 24;

/// What a node is, from the current number on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Course {
    /// Modulo the size of the node's type.
    Line {
        start: u64,
        slope: i64,
    },
    /// Whatever this value is.
    Other(Value),
    Poison,
}

impl Course {
    fn flat(start: u64) -> Self {
        Self::Line { start, slope: 0 }
    }

    pub(super) fn advanced(self, distance: u64, width: u32) -> Self {
        let Self::Line { start, slope } = self else { return self };
        Self::Line { start: start.wrapping_add(distance.wrapping_mul(slope as u64)) & low_mask(width), slope }
    }

    fn starts_as(self, other: Self) -> bool {
        match (self, other) {
            (Self::Line { start: left, .. }, Self::Line { start: right, .. }) => left == right,
            _ => self == other,
        }
    }
}

/// A line in unbounded integers: its start and its slope.
type Exact = (i128, i128);

fn limits(width: u32, signed: bool) -> (i128, i128) {
    if signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) }
}

fn wrapped((start, slope): Exact, width: u32) -> Course {
    Course::Line { start: start as u64 & low_mask(width), slope: slope as i64 }
}

pub(super) fn is_understood(op: Op) -> bool {
    use Op::*;
    is_choice(op) || matches!(op, Add | Sub | Mul | And | Or | Xor | LShr | AShr | ICmp | Trunc | ZExt | SExt)
}

/// An evaluation with the variable at `number`. Its results hold for the next `reach` numbers too.
struct Probe<'a> {
    function: &'a Function,
    variable: Value,
    number: u64,
    reach: u64,
}

impl Probe<'_> {
    fn limit(&mut self, reach: i128) {
        self.reach = reach.min(self.reach.into()) as u64;
    }

    fn stay_within(&mut self, (start, slope): Exact, (low, high): (i128, i128)) {
        match slope.cmp(&0) {
            Ordering::Greater => self.limit((high - start) / slope),
            Ordering::Less => self.limit((start - low) / -slope),
            Ordering::Equal => {}
        }
    }

    fn order(&mut self, left: Exact, right: Exact) -> Ordering {
        let gap = (left.0 - right.0, left.1 - right.1);
        if gap.1 != 0 && gap.0.signum() != gap.1.signum() {
            self.limit((gap.0.abs() - 1).max(0) / gap.1.abs());
        }
        gap.0.cmp(&0)
    }

    /// The end of the type's range that `line` has passed.
    fn overflow(&mut self, line: Exact, width: u32, signed: bool) -> Option<i128> {
        let (low, high) = limits(width, signed);
        if self.order(line, (low - 1, 0)).is_le() {
            return Some(low);
        }
        self.order(line, (high + 1, 0)).is_ge().then_some(high)
    }

    fn read(&mut self, course: Course, width: u32, signed: bool) -> Option<Exact> {
        let Course::Line { start, slope } = course else { return None };
        let line = (if signed { sign_extend(start, width).into() } else { start.into() }, slope.into());
        self.stay_within(line, limits(width, signed));
        Some(line)
    }

    fn value(&mut self, value: Value, depth: u32) -> Course {
        if value == self.variable {
            return Course::Line { start: self.number, slope: 1 };
        }
        let reach = self.reach;
        self.operation(value, depth).unwrap_or_else(|| {
            self.reach = reach;
            Course::Other(value)
        })
    }

    fn operation(&mut self, value: Value, depth: u32) -> Option<Course> {
        let (function, inst) = (self.function, &self.function[value]);
        if let Some(bits) = function.as_u64(value) {
            return Some(Course::flat(bits));
        }
        if depth == MAX_DEPTH || !is_understood(inst.op) {
            return None;
        }
        let source = function.ty(function.operand(value, 0));
        let first = self.value(function.operand(value, 0), depth + 1);
        match (inst.op, first) {
            (_, Course::Other(_)) => None,
            (_, Course::Poison) => Some(Course::Poison),
            (Op::Select, _) => {
                let taken = self.is_true(first)?;
                Some(self.value(function.operand(value, if taken { 1 } else { 2 }), depth + 1))
            }
            _ if inst.op.arity() == Some(1) => self.apply(inst, source.width(), first, first),
            _ => {
                let second = self.value(function.operand(value, 1), depth + 1);
                self.apply(inst, source.width(), first, second)
            }
        }
    }

    fn is_true(&mut self, flag: Course) -> Option<bool> {
        let line = self.read(flag, 1, false)?;
        Some(self.order(line, (0, 0)).is_ne())
    }

    /// Flags that are not looked at only make less poison.
    fn apply(&mut self, inst: &Inst, width: u32, left: Course, right: Course) -> Option<Course> {
        use Op::*;
        if left == Course::Poison || right == Course::Poison {
            return Some(Course::Poison);
        }
        let result_width = Some(inst.ty.width()).filter(|&width| width <= 64)?;
        let signed = match inst.op {
            Add | Sub | Mul | Trunc => return self.arithmetic(inst, width, left, right),
            And | Or | Xor => return self.bitwise(inst.op, width, left, right),
            ICmp => inst.int_predicate().is_signed(),
            op => matches!(op, SMin | SMax | SCmp | SAddSat | SSubSat | Abs | AShr | SExt),
        };
        let (first, second) = (self.read(left, width, signed)?, self.read(right, width, signed)?);
        let exact = match inst.op {
            ZExt | SExt => first,
            ICmp => (inst.int_predicate().holds(self.order(first, second)).into(), 0),
            SCmp | UCmp => (self.order(first, second) as i128, 0),
            SMin | UMin | SMax | UMax => {
                let is_first = self.order(first, second).is_lt() == matches!(inst.op, SMin | UMin);
                if is_first { first } else { second }
            }
            Abs if second.0 != 0 && self.order(first, (limits(width, true).0, 0)).is_eq() => {
                return Some(Course::Poison);
            }
            Abs if self.order(first, (0, 0)).is_lt() => (-first.0, -first.1),
            Abs => first,
            LShr | AShr if second.1 == 0 && (0..width.into()).contains(&second.0) => {
                let block = first.0 >> second.0;
                self.stay_within(first, (block << second.0, ((block + 1) << second.0) - 1));
                (block, 0)
            }
            UAddSat | SAddSat | USubSat | SSubSat => {
                let sign = if matches!(inst.op, UAddSat | SAddSat) { 1 } else { -1 };
                let sum = (first.0 + sign * second.0, first.1 + sign * second.1);
                self.overflow(sum, width, signed).map_or(sum, |end| (end, 0))
            }
            _ => return None,
        };
        Some(wrapped(exact, result_width))
    }

    fn arithmetic(&mut self, inst: &Inst, width: u32, left: Course, right: Course) -> Option<Course> {
        let is_unit = |(start, slope): Exact| slope == 0 && start.abs() <= 1;
        let compute = |first: Exact, second: Exact| match inst.op {
            Op::Add => Some((first.0 + second.0, first.1 + second.1)),
            Op::Sub => Some((first.0 - second.0, first.1 - second.1)),
            Op::Mul if is_unit(first) => Some((first.0 * second.0, first.0 * second.1)),
            Op::Mul => is_unit(second).then(|| (first.0 * second.0, first.1 * second.0)),
            _ => Some(first),
        };
        for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
            if inst.flags.has(flag)
                && let Some(exact) = compute(self.read(left, width, signed)?, self.read(right, width, signed)?)
                && self.overflow(exact, inst.ty.width(), signed).is_some()
            {
                return Some(Course::Poison);
            }
        }
        let modular = |course| match course {
            Course::Line { start, slope } => Some((sign_extend(start, width).into(), slope.into())),
            _ => None,
        };
        Some(wrapped(compute(modular(left)?, modular(right)?)?, inst.ty.width()))
    }

    /// A line stays one while only those bits change in which the constant is all zeros or all ones.
    fn bitwise(&mut self, op: Op, width: u32, left: Course, right: Course) -> Option<Course> {
        let (Course::Line { start, slope }, mask) = (match (left, right) {
            (line, Course::Line { start, slope: 0 }) | (Course::Line { start, slope: 0 }, line) => (line, start),
            _ => return None,
        }) else {
            return None;
        };
        let is_ones = mask & 1 != 0;
        let uniform = if is_ones { mask.trailing_ones() } else { mask.trailing_zeros() };
        if uniform < width {
            let (first, last) = (start & !low_mask(uniform), start | low_mask(uniform));
            self.stay_within((start.into(), slope.into()), (first.into(), last.into()));
        }
        let slope = match (op, is_ones) {
            (Op::And, false) | (Op::Or, true) => 0,
            (Op::Xor, true) => -slope,
            _ => slope,
        };
        let inst = Inst::new(op, lemmac_ir::Type::int(width));
        Some(Course::Line { start: evaluate_word(&inst, width, start, mask).ok()??, slope })
    }

    fn sketch(&mut self, sketch: &Sketch) -> Option<Course> {
        sketch.evaluate(|step, ty, operands: &[Course], source| match step {
            Step::Existing(value) if value == self.variable => Some(self.value(value, 0)),
            Step::Existing(value) => Some(Course::Other(value)),
            Step::Number(bits) => Some(Course::flat(bits)),
            Step::Operation(Op::Select, _) => Some(operands[if self.is_true(operands[0])? { 1 } else { 2 }]),
            Step::Operation(op, aux) => {
                self.apply(&Inst::new(op, ty).with_aux(aux), source.width(), operands[0], *operands.last()?)
            }
        })
    }
}

/// The numbers from `first` to `last`, which may wrap round.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub first: u64,
    pub last: u64,
}

/// An expression at every number that its variable can be.
pub(super) struct Graph<'a> {
    function: &'a Function,
    variable: Value,
    /// Of the expression, if it is an integer.
    width: u32,
    pub pieces: SmallVec<[(Run, Course); 8]>,
}

impl<'a> Graph<'a> {
    pub(super) fn of(function: &'a Function, root: Value, variable: Value) -> Option<Self> {
        let (mut pieces, mut next, end) = (SmallVec::new(), Some(0), low_mask(function.ty(variable).width()));
        while let Some(first) = next {
            let mut probe = Probe { function, variable, number: first, reach: end - first };
            let course = probe.operation(root, 0).filter(|_| pieces.len() < MAX_PIECES)?;
            let last = first + probe.reach;
            pieces.push((Run { first, last }, course));
            next = (last < end).then(|| last + 1);
        }
        let ty = function.ty(root);
        Some(Self { function, variable, width: if ty.is_int() { ty.width().min(64) } else { 1 }, pieces })
    }

    /// Tells `visit` of each stretch what the expression and `sketch` are there, until it returns false.
    fn beside(&self, sketch: &Sketch, mut visit: impl FnMut(Run, Course, Course) -> bool) -> Option<()> {
        let mut budget = 2 * MAX_PIECES;
        for &(run, course) in &self.pieces {
            let mut next = Some(run.first);
            while let Some(first) = next {
                let (function, variable) = (self.function, self.variable);
                let mut probe = Probe { function, variable, number: first, reach: run.last - first };
                let found = probe.sketch(sketch)?;
                let last = first + probe.reach;
                budget = budget.checked_sub(1)?;
                visit(Run { first, last }, course.advanced(first - run.first, self.width), found).then_some(())?;
                next = (last < run.last).then(|| last + 1);
            }
        }
        Some(())
    }

    pub(super) fn is_refined_by(&self, sketch: &Sketch) -> bool {
        let refines = |run: Run, wanted: Course, found| {
            wanted == Course::Poison || wanted == found || run.first == run.last && wanted.starts_as(found)
        };
        self.beside(sketch, refines).is_some()
    }

    /// The runs in which `sketch` refines the expression. Single numbers inside a piece are missed.
    pub(super) fn agreement(&self, sketch: &Sketch) -> SmallVec<[Run; 4]> {
        let mut runs = SmallVec::<[Run; 4]>::new();
        let mut add = |first: u64, last: u64| match runs.last_mut() {
            Some(previous) if previous.last >= first.saturating_sub(1) => previous.last = last,
            _ => runs.push(Run { first, last }),
        };
        self.beside(sketch, |Run { first, last }, wanted, found| {
            if wanted == Course::Poison || wanted == found {
                add(first, last);
            } else if wanted.starts_as(found) {
                add(first, first);
            } else if wanted.advanced(last - first, self.width).starts_as(found.advanced(last - first, self.width)) {
                add(last, last);
            }
            true
        });
        if let [Run { first: 0, .. }, .., Run { first, last }] = runs[..]
            && last == low_mask(self.function.ty(self.variable).width())
        {
            runs[0].first = first;
            runs.pop();
        }
        runs
    }
}
