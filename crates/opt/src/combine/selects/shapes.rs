//! Finds the cheapest spelling of an expression of one variable.
//!
//! The expression's [`Graph`] suggests lines and constants, and where each of them is right suggests bounds. They are
//! put into the usual shapes, and the cheapest shape that refines the graph wins, so a bad guess costs only time.

use super::pieces::{self, Course, Graph, Run};
use super::sketch::{Sketch, saving};
use crate::combine::Walk;
use lemmac_ir::{Function, IntPredicate, Op, Type, Value, low_mask, sign_extend};
use smallvec::SmallVec;

/// More different lines and values than this fit no shape.
const MAX_TERMS: usize = 6;

/// What an expression is in some of its pieces.
#[derive(Clone, Copy, PartialEq)]
enum Term {
    Constant(u64),
    Other(Value),
    /// The variable, resized with `extension`, added to `offset` or subtracted from it.
    Line {
        extension: Op,
        falls: bool,
        offset: u64,
    },
}

struct Search<'a> {
    function: &'a Function,
    graph: &'a Graph<'a>,
    variable: Sketch,
    ty: Type,
    /// Only what costs less is of interest.
    limit: usize,
    best: Option<Sketch>,
}

impl Search<'_> {
    fn offer(&mut self, sketch: Sketch) {
        if sketch.cost() < self.limit && self.graph.is_refined_by(&sketch) {
            self.limit = sketch.cost();
            self.best = Some(sketch);
        }
    }

    fn mask(&self) -> u64 {
        low_mask(self.variable.ty().width())
    }

    fn sign(&self) -> u64 {
        self.mask() / 2 + 1
    }

    fn terms(&self) -> SmallVec<[Term; MAX_TERMS]> {
        let (mut terms, width) = (SmallVec::<[Term; MAX_TERMS]>::new(), self.variable.ty().width());
        let mut add = |term| {
            if !terms.contains(&term) && terms.len() < MAX_TERMS {
                terms.push(term);
            }
        };
        for &(run, course) in &self.graph.pieces {
            match course {
                Course::Other(value) => add(Term::Other(value)),
                Course::Line { start, slope: 0 } => add(Term::Constant(start)),
                Course::Line { start, slope: slope @ (1 | -1) } => {
                    let readings = [(Op::ZExt, run.first), (Op::SExt, sign_extend(run.first, width) as u64)];
                    for &(extension, number) in &readings[..1 + usize::from(self.ty.width() > width)] {
                        let offset = start.wrapping_sub(number.wrapping_mul(slope as u64)) & low_mask(self.ty.width());
                        add(Term::Line { extension, falls: slope < 0, offset });
                    }
                    if run.first == run.last {
                        add(Term::Constant(start));
                    }
                }
                _ => {}
            }
        }
        terms
    }

    /// The term, with `input` for the variable.
    fn spell(&self, term: Term, input: &Sketch) -> Sketch {
        match term {
            Term::Constant(bits) => Sketch::number(self.ty, bits),
            Term::Other(value) => Sketch::of(self.function, value),
            Term::Line { extension, falls, offset } => {
                let resized = input.resize(extension, self.ty);
                match (falls, offset) {
                    (false, 0) => resized,
                    (false, _) => resized.with_number(Op::Add, offset),
                    (true, _) => Sketch::number(self.ty, offset).binary(Op::Sub, &resized),
                }
            }
        }
    }

    fn compare(&self, predicate: IntPredicate, bound: u64) -> Sketch {
        self.variable.compare(predicate, &Sketch::number(self.variable.ty(), bound))
    }

    /// Whether the variable is in the run.
    fn test(&self, Run { first, last }: Run) -> Sketch {
        use IntPredicate::*;
        let (before, past) = (first.wrapping_sub(1) & self.mask(), last.wrapping_add(1) & self.mask());
        match () {
            _ if first == last => self.compare(Eq, first),
            _ if before == past => self.compare(Ne, past),
            _ if first == self.sign() => self.compare(Slt, past),
            _ if past == self.sign() => self.compare(Sgt, before),
            _ if first == 0 => self.compare(Ult, past),
            _ if past == 0 => self.compare(Ugt, before),
            _ => {
                let count = Sketch::number(self.variable.ty(), past.wrapping_sub(first));
                self.variable.with_number(Op::Add, first.wrapping_neg()).compare(Ult, &count)
            }
        }
    }

    /// Offers an expression in the variable's type.
    fn offer_resized(&mut self, sketch: &Sketch) {
        self.offer(sketch.resize(Op::ZExt, self.ty));
        if self.ty.width() > sketch.ty().width() {
            self.offer(sketch.resize(Op::SExt, self.ty));
        }
    }

    /// The single operations that follow a line in part of their range.
    fn offer_bends(&mut self, falls: bool, offset: u64) {
        let (variable, sign) = (self.variable.clone(), self.sign());
        let number = Sketch::number(variable.ty(), offset);
        let bends = if falls {
            [number.binary(Op::USubSat, &variable), number.binary(Op::SSubSat, &variable), variable.abs(true)]
        } else {
            let saturating = [(Op::UAddSat, offset), (Op::USubSat, offset.wrapping_neg()), (Op::SAddSat, offset)];
            saturating.map(|(op, constant)| variable.with_number(op, constant))
        };
        bends.iter().for_each(|bend| self.offer_resized(bend));
        if offset == 0 && falls {
            self.offer_resized(&variable.abs(false));
            self.offer_resized(&Sketch::number(variable.ty(), 0).binary(Op::Sub, &variable.abs(false)));
        } else if offset == 0 {
            self.offer_resized(&variable.with_number(Op::Or, sign));
            self.offer_resized(&variable.with_number(Op::And, !sign));
        }
    }

    fn offer_clamps(&mut self, line: Term, run: Run) {
        for (minimum, maximum) in [(Op::SMin, Op::SMax), (Op::UMin, Op::UMax)] {
            let raised = self.variable.with_number(maximum, run.first);
            self.offer(self.spell(line, &raised));
            self.offer(self.spell(line, &self.variable.with_number(minimum, run.last)));
            self.offer(self.spell(line, &raised.with_number(minimum, run.last)));
        }
    }

    /// The shapes that are `inside` in the run, and other terms outside it.
    fn offer_selects(&mut self, inside: &Sketch, run: Run, outside: &[Sketch]) {
        let test = self.test(run);
        if self.ty.is_int() && self.ty.lanes() == test.ty().lanes() {
            self.offer(test.resize(Op::ZExt, self.ty));
            self.offer(test.resize(Op::SExt, self.ty));
            if run.first == self.sign() && self.ty == self.variable.ty() {
                self.offer(self.variable.with_number(Op::And, run.first));
                self.offer(self.variable.with_number(Op::Or, !run.first));
            }
            if run.first == run.last && self.ty.width() > 1 {
                let middle = Sketch::number(self.variable.ty(), run.first);
                for op in [Op::SCmp, Op::UCmp] {
                    self.offer(self.variable.three_way(op, &middle, self.ty));
                    self.offer(middle.three_way(op, &self.variable, self.ty));
                }
            }
        }
        for below in outside {
            self.offer(test.select(inside, below));
            for above in outside {
                for less in [IntPredicate::Slt, IntPredicate::Ult] {
                    if self.limit > 4 {
                        let rest = self.compare(less, run.first).select(below, inside);
                        self.offer(self.compare(less.swapped(), run.last).select(above, &rest));
                    }
                }
            }
        }
    }

    fn run(&mut self) {
        let terms = self.terms();
        let plain: SmallVec<[Sketch; 3]> = terms.iter().map(|&term| self.spell(term, &self.variable)).collect();
        plain.iter().for_each(|sketch| self.offer(sketch.clone()));
        // Choosing an unrelated value takes a compare and a select.
        let least = if terms.iter().any(|term| matches!(term, Term::Other(_))) { 2 } else { 1 };
        for (&term, inside) in terms.iter().zip(&plain) {
            if self.limit <= least {
                return;
            }
            for run in self.graph.agreement(inside) {
                if let Term::Line { .. } = term {
                    self.offer_clamps(term, run);
                }
                self.offer_selects(inside, run, &plain);
            }
            if let Term::Line { falls, offset, .. } = term {
                self.offer_bends(falls, offset & self.mask());
            }
        }
    }
}

/// The values that `root` might be an expression of: those that its first test looks at, nearest first. Each makes
/// `root` poison if it is.
fn variables(function: &Function, root: Value) -> impl Iterator<Item = Value> {
    let below = |&(value, is_tested): &(Value, bool)| {
        let op = function.op(value);
        let is_tested = is_tested || op == Op::ICmp || op != Op::Select && super::is_choice(op);
        let strict = function.operands(value).take(if op == Op::Select { 1 } else { 2 });
        let candidates = strict.filter(|&operand| !function.is_constant(operand));
        let misses_test = |&operand: &Value| !is_tested && !super::has_cases(function, operand);
        Some((pieces::is_understood(op).then(|| candidates.min_by_key(misses_test))??, is_tested))
    };
    let fits = |ty: Type| ty.is_int() && (2..=64).contains(&ty.width());
    let spine = std::iter::successors(Some((root, false)), below).take(pieces::MAX_DEPTH as usize + 1);
    spine.filter(move |&(value, is_tested)| is_tested && fits(function.ty(value))).map(|(value, _)| value)
}

impl Walk<'_> {
    pub(super) fn minimize_pieces(&mut self, root: Value) -> Option<Value> {
        let (function, ty) = (&*self.function, self.function.ty(root));
        let cheapest = |variable: Value| {
            let is_operand = function.operands(root).any(|operand| operand == variable);
            // A compare is better made on the variable itself, even if nothing dies.
            let limit =
                saving(function, root, &[variable]).max(1 + usize::from(is_compare(function, root) && !is_operand));
            let graph = Graph::of(function, root, variable).filter(|_| function.ty(variable).lanes() == ty.lanes())?;
            let variable = Sketch::of(function, variable);
            let mut search = Search { function, graph: &graph, variable, ty, limit, best: None };
            search.run();
            search.best.filter(|best| is_compare(function, root) && best.cost() == 1 || self.is_cheaper(best, root))
        };
        let best = variables(function, root).find_map(cheapest)?;
        self.build_sketch(root, &best)
    }
}

fn is_compare(function: &Function, value: Value) -> bool {
    function.op(value) == Op::ICmp
}
