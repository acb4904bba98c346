//! Expressions that only compare two or three variables and choose among them: nests of minimum, maximum, select and
//! compare, and the many spellings of a three-way compare.
//!
//! Such an expression depends only on the signs of the variables and on the order of them and their complements. As
//! many numbers of each sign as there are variables show all those cases, so a small table decides what is equal.

use super::is_extreme;
use super::sketch::{Sketch, Step, saving};
use crate::combine::Walk;
use lemmac_ir::{Function, Inst, IntPredicate, Op, Type, Value, evaluate_word, low_mask};
use smallvec::SmallVec;

const MAX_VARIABLES: usize = 3;
const EXTREMES: [Op; 4] = [Op::SMin, Op::SMax, Op::UMin, Op::UMax];

/// What a node is in one case.
#[derive(Clone, Copy, PartialEq)]
enum Cell {
    /// The variable or the complement that this small number stands for.
    Rank(i8),
    Number(u64),
    Other(Value),
}

fn apply(inst: &Inst, source: Type, operands: &[Cell]) -> Option<Cell> {
    use Op::*;
    Some(match (inst.op, operands) {
        (Select, &[Cell::Number(taken), if_true, if_false]) => [if_false, if_true][taken as usize],
        (Xor, &[Cell::Rank(rank), Cell::Number(mask)]) if mask == low_mask(source.width()) => Cell::Rank(!rank),
        (op, &[Cell::Rank(left), Cell::Rank(right)]) => {
            let signed = matches!(op, SMin | SMax | SCmp) || op == ICmp && inst.int_predicate().is_signed();
            let order = if signed { left.cmp(&right) } else { (left as u8).cmp(&(right as u8)) };
            match op {
                ICmp => Cell::Number(inst.int_predicate().holds(order).into()),
                SCmp | UCmp if inst.ty.width() <= 64 => Cell::Number(order as u64 & low_mask(inst.ty.width())),
                _ if is_extreme(op) => {
                    Cell::Rank(if order.is_lt() == matches!(op, SMin | UMin) { left } else { right })
                }
                _ => return None,
            }
        }
        (_, &[Cell::Number(left)] | &[Cell::Number(left), Cell::Number(_)]) if inst.ty.width() <= 64 => {
            let Cell::Number(right) = *operands.last()? else { return None };
            Cell::Number(evaluate_word(inst, source.width(), left, right).ok()??)
        }
        _ => return None,
    })
}

struct Tree<'a> {
    function: &'a Function,
    /// Of the variables.
    ty: Type,
    variables: SmallVec<[Value; 4]>,
    /// Each after its operands.
    operations: SmallVec<[Value; 12]>,
    /// How often the operations look at a variable or its complement, counting a shared operation each time.
    comparisons: usize,
}

impl<'a> Tree<'a> {
    fn of(function: &'a Function, root: Value, ty: Type, depth: u32) -> Self {
        let mut tree = Self { function, ty, variables: SmallVec::new(), operations: SmallVec::new(), comparisons: 0 };
        tree.gather(root, depth, false);
        tree
    }

    fn is_operation(&self, value: Value) -> bool {
        let (function, inst) = (self.function, &self.function[value]);
        let first = || function.operand(value, 0);
        let has_variables = || function.ty(first()) == self.ty && !function.is_constant(function.operand(value, 1));
        let is_case = |operand| {
            matches!(function.op(operand), Op::Int | Op::Select | Op::SCmp | Op::UCmp | Op::ICmp)
                || matches!(function.op(operand), Op::ZExt | Op::SExt)
                    && function.op(function.operand(operand, 0)) == Op::ICmp
        };
        match inst.op {
            Op::Select => matches!(function.op(first()), Op::ICmp | Op::Select | Op::And | Op::Or | Op::Xor),
            Op::Xor if inst.ty == self.ty && function.as_i64(function.operand(value, 1)) == Some(-1) => true,
            op if (is_extreme(op) || matches!(op, Op::ICmp | Op::SCmp | Op::UCmp)) && has_variables() => true,
            Op::ICmp | Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor | Op::ZExt | Op::SExt | Op::Trunc => {
                function.operands(value).all(is_case)
            }
            _ => false,
        }
    }

    fn gather(&mut self, value: Value, depth: u32, is_compared: bool) {
        let op = self.function.op(value);
        if self.variables.contains(&value) || self.operations.contains(&value) || op.is_constant() {
            return;
        }
        if depth != 0 && self.is_operation(value) {
            let compares = (is_extreme(op) || matches!(op, Op::ICmp | Op::SCmp | Op::UCmp))
                && !self.function.is_constant(self.function.operand(value, 1));
            self.comparisons += usize::from(compares);
            for operand in self.function.operands(value) {
                self.gather(operand, depth - 1, is_compared || compares);
            }
            self.operations.push(value);
        } else if is_compared && self.function.ty(value) == self.ty {
            self.variables.push(value);
        }
    }

    fn leaf(&self, value: Value, ranks: &[i8]) -> Cell {
        match self.variables.iter().position(|&variable| variable == value) {
            Some(index) => Cell::Rank(ranks[index]),
            None => self.function.as_u64(value).map_or(Cell::Other(value), Cell::Number),
        }
    }

    /// Flags are left out, which only makes less poison.
    fn evaluate(&self, ranks: &[i8]) -> Cell {
        let mut cells = SmallVec::<[Cell; 12]>::new();
        for &value in &self.operations {
            let cell = |operand| match self.operations[..cells.len()].iter().position(|&other| other == operand) {
                Some(index) => cells[index],
                None => self.leaf(operand, ranks),
            };
            let operands: SmallVec<[Cell; 3]> = self.function.operands(value).map(cell).collect();
            let (inst, source) = (&self.function[value], self.function.ty(self.function.operand(value, 0)));
            let plain = Inst::new(inst.op, inst.ty).with_aux(inst.aux);
            cells.push(apply(&plain, source, &operands).unwrap_or(Cell::Other(value)));
        }
        cells[cells.len() - 1]
    }

    fn evaluate_sketch(&self, sketch: &Sketch, ranks: &[i8]) -> Option<Cell> {
        sketch.evaluate(|step, ty, operands, source| match step {
            Step::Existing(value) => Some(self.leaf(value, ranks)),
            Step::Number(bits) => Some(Cell::Number(bits)),
            Step::Operation(op, aux) => apply(&Inst::new(op, ty).with_aux(aux), source, operands),
        })
    }

    fn cases(&self) -> impl Iterator<Item = [i8; MAX_VARIABLES]> + use<> {
        let count = self.variables.len() as i32;
        let digit = move |case: i32, place: u32| (case / (2 * count).pow(place) % (2 * count) - count) as i8;
        (0..(2 * count).pow(count as u32)).map(move |case| [0, 1, 2].map(|place| digit(case, place)))
    }
}

/// The first shape of this cost that `accepts` takes. `results` are what the expression is in its cases.
fn find_shape(
    cost: usize,
    ty: Type,
    variables: &[Sketch],
    results: &[Sketch],
    mut accepts: impl FnMut(&Sketch) -> bool,
) -> Option<Sketch> {
    let pairs = || {
        (0..variables.len())
            .flat_map(|left| (left + 1..variables.len()).map(move |right| (left, right)))
            .map(|(left, right)| (&variables[left], &variables[right]))
    };
    let compares =
        || pairs().flat_map(|(left, right)| IntPredicate::ALL.iter().map(move |&order| left.compare(order, right)));
    let extremes = || pairs().flat_map(|(left, right)| EXTREMES.map(|op| left.binary(op, right)));
    let with_third = |inner: Sketch| variables.iter().map(move |third| (inner.clone(), third));
    let nests =
        || extremes().flat_map(with_third).flat_map(|(inner, third)| EXTREMES.map(|op| inner.binary(op, third)));
    let three_way = |(left, right): (&Sketch, &Sketch)| {
        [Op::SCmp, Op::UCmp].map(|op| [left.three_way(op, right, ty), right.three_way(op, left, ty)])
    };
    let choices = |test: Sketch| {
        results
            .iter()
            .flat_map(|if_true| results.iter().map(move |if_false| (if_true, if_false)))
            .map(move |(if_true, if_false)| test.select(if_true, if_false))
    };
    let mut first =
        |shapes: &mut dyn Iterator<Item = Sketch>| shapes.filter(|shape| shape.ty() == ty).find(&mut accepts);
    let is_wide = ty.is_int() && ty.width() > 1;
    match cost {
        0 => first(&mut results.iter().cloned()),
        1 if is_wide => first(&mut extremes().chain(pairs().flat_map(three_way).flatten())),
        1 => first(&mut compares()),
        2 => first(&mut nests().chain(extremes().map(|extreme| extreme.not())))
            .or_else(|| {
                let extended = |test: Sketch| [Op::ZExt, Op::SExt].map(|extension| test.resize(extension, ty));
                is_wide.then(|| first(&mut compares().flat_map(extended)))?
            })
            .or_else(|| first(&mut compares().flat_map(choices))),
        _ => first(&mut nests().map(|nest| nest.not())),
    }
}

/// The type that the first compare in an expression looks at.
fn compared_type(function: &Function, mut value: Value) -> Option<Type> {
    for _ in 0..4 {
        let op = Some(function.op(value)).filter(|op| op.is_lanewise())?;
        let first = function.operand(value, 0);
        if (is_extreme(op) || matches!(op, Op::ICmp | Op::SCmp | Op::UCmp))
            && !function.is_constant(function.operand(value, 1))
        {
            return Some(function.ty(first)).filter(|ty| ty.is_int() && ty.width() > 1);
        }
        value = first;
    }
    None
}

impl Walk<'_> {
    pub(super) fn minimize_orders(&mut self, root: Value) -> Option<Value> {
        let ty = compared_type(self.function, root).filter(|ty| ty.lanes() == self.function.ty(root).lanes())?;
        let best = {
            let function = &*self.function;
            let [shallow, deep] = [2, 5].map(|depth| Tree::of(function, root, ty, depth));
            let is_deeper = deep.operations != shallow.operations;
            self.cheapest_order(root, &shallow).or_else(|| is_deeper.then(|| self.cheapest_order(root, &deep))?)?
        };
        self.build_sketch(root, &best)
    }

    fn cheapest_order(&self, root: Value, tree: &Tree) -> Option<Sketch> {
        let function = tree.function;
        let has_complement = || tree.operations.iter().any(|&operation| function.op(operation) == Op::Xor);
        // Fewer comparisons than variables say nothing twice.
        let repeats = tree.comparisons >= tree.variables.len()
            || tree.operations.len() > tree.variables.len() && (tree.variables.len() == 2 || has_complement())
            || function.op(root) == Op::ICmp && tree.variables.len() == 2 && tree.operations.len() == 2;
        if !(2..=MAX_VARIABLES).contains(&tree.variables.len()) || !repeats || tree.operations.last() != Some(&root) {
            return None;
        }
        let row =
            |ranks: [i8; MAX_VARIABLES]| Some((ranks, tree.evaluate(&ranks))).filter(|row| row.1 != Cell::Other(root));
        let table: Vec<_> = tree.cases().map(row).collect::<Option<_>>()?;
        let is_strict = |&&variable: &&Value| super::poison_spreads(function, variable, root);
        let variables: Vec<_> =
            tree.variables.iter().filter(is_strict).map(|&used| Sketch::of(function, used)).collect();
        let (mut seen, mut results) = (SmallVec::<[Cell; 4]>::new(), Vec::new());
        for &(_, cell) in &table {
            let cell = if let Cell::Rank(_) = cell { Cell::Rank(0) } else { cell };
            match cell {
                _ if seen.contains(&cell) => continue,
                Cell::Other(value) => results.push(Sketch::of(function, value)),
                Cell::Number(bits) => results.push(Sketch::number(function.ty(root), bits)),
                Cell::Rank(_) => results.extend_from_slice(&variables),
            }
            seen.push(cell);
        }
        // A compare is better made on the variables themselves, even if nothing dies.
        let is_compare =
            function.op(root) == Op::ICmp && !function.operands(root).all(|used| tree.variables.contains(&used));
        let accepts = |shape: &Sketch| {
            table.iter().all(|(ranks, cell)| tree.evaluate_sketch(shape, ranks) == Some(*cell))
                && (is_compare && shape.cost() == 1 || self.is_cheaper(shape, root))
        };
        let limit = saving(function, root, &tree.variables).clamp(1 + usize::from(is_compare), 4);
        (0..limit).find_map(|cost| find_shape(cost, function.ty(root), &variables, &results, accepts))
    }
}
