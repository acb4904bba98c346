//! Where the way into a small block decides its branch, gives that way a copy of the block without the branch.
//!
//! For each edge into a join, the tested value is bounded by an interval: from the constant that a phi takes, or from
//! the branches that the edge lies under. All copies are planned on the unchanged graph and then made together.

use crate::duplicate::{Duplicator, cost_of_copy};
use crate::graph::Graph;
use crate::interval::Interval;
use crate::queries::successor_for;
use lemmac_ir::{Attr, Block, Dominators, Edge, Function, Linkage, Module, Op, Type, Value, evaluate_word};
use smallvec::SmallVec;

/// The largest block that is copied, its test included.
const MAX_COPY_COST: u32 = 4;
/// How many dominators are searched for a branch on a value.
const MAX_DOMINATORS: usize = 8;
/// How many operations may lie between a known value and the branch.
const MAX_DEPTH: u32 = 3;

#[derive(Clone, Copy)]
struct Thread {
    block: Block,
    /// `None` where the copy keeps the branch, and gains by having the compare beside it.
    taken: Option<usize>,
    source: Edge,
}

#[derive(Default)]
pub struct Threader {
    threads: Vec<Thread>,
}

impl Threader {
    pub fn run(
        &mut self,
        duplicator: &mut Duplicator,
        module: &Module,
        function: &mut Function,
        graph: &mut Graph,
    ) -> bool {
        if module.attributes(function.id).function.has(Attr::MinSize) {
            return false;
        }
        let dominators = graph.dominators(function);
        self.threads.clear();
        // Later blocks first, so that the copy of an earlier one inherits the edges that are already threaded.
        for &block in dominators.reverse_postorder().iter().rev() {
            if function.predecessors(block).len() > 1
                && matches!(function.op(function.last(block)), Op::CondBr | Op::Switch)
            {
                self.plan(module, function, dominators, block);
            }
        }
        if self.threads.is_empty() {
            return false;
        }
        duplicator.demote(module, function, self.threads.iter().map(|thread| thread.block));
        for group in self
            .threads
            .chunk_by(|left, right| left.block == right.block && left.taken == right.taken && left.taken.is_some())
        {
            let sources: SmallVec<[Edge; 4]> = group.iter().map(|thread| thread.source).collect();
            duplicator.copy(module, function, group[0].block, &sources, group[0].taken);
        }
        duplicator.finish(function, graph);
        true
    }

    fn plan(&mut self, module: &Module, function: &Function, dominators: &Dominators, block: Block) {
        // A copy of a loop's header would give the loop a second entry.
        let is_back_edge = |edge: &Edge| dominators.position(edge.block) >= dominators.position(block);
        if function.predecessors(block).iter().any(is_back_edge) {
            return;
        }
        let Some(cost) = cost_of_copy(module, function, block).filter(|&cost| cost <= MAX_COPY_COST) else { return };
        let (terminator, first) = (function.last(block), self.threads.len());
        let tested = function.operand(terminator, 0);
        let tests_flag = cost == 0 && function.op(terminator) == Op::CondBr && function[tested].block() == block;
        for (position, &source) in function.predecessors(block).iter().enumerate() {
            let leaving = function.op(function.last(source.block));
            if leaving == Op::IndirectBr {
                continue;
            }
            let arrival = Arrival { module, function, dominators, block, position };
            if let Some(number) = arrival.bounds(tested, MAX_DEPTH).and_then(Interval::as_point) {
                self.threads.push(Thread { block, taken: Some(successor_for(function, terminator, number)), source });
            } else if tests_flag && leaving == Op::Br && function.op(tested) == Op::Phi {
                self.threads.push(Thread { block, taken: None, source });
            }
        }
        self.threads[first..].sort_by_key(|thread| thread.taken);
    }
}

/// What is known in `block` when control came from its predecessor `position`.
struct Arrival<'a> {
    module: &'a Module,
    function: &'a Function,
    dominators: &'a Dominators,
    block: Block,
    position: usize,
}

impl Arrival<'_> {
    fn bounds(&self, mut value: Value, depth: u32) -> Option<Interval> {
        let function = self.function;
        if function.op(value) == Op::Phi && function[value].block() == self.block {
            value = function.operand(value, self.position);
        }
        let inst = &function[value];
        let non_null = Interval::point(64, 0).complement();
        match inst.op {
            Op::Alloca if inst.ty.address_space() == 0 => return Some(non_null),
            Op::Global if inst.ty == Type::PTR => {
                let (global, offset) = function.global_of(value);
                return (offset == 0 && self.module[global].linkage != Linkage::ExternWeak).then_some(non_null);
            }
            op if op.is_constant() => return Interval::of_constant(function, value),
            _ => {}
        }
        let from_branches = if inst.block() == self.block { None } else { self.bounds_from_branches(value) };
        from_branches.or_else(|| self.bounds_from_operands(value, depth.checked_sub(1)?))
    }

    fn bounds_from_operands(&self, value: Value, depth: u32) -> Option<Interval> {
        let (function, inst) = (self.function, &self.function[value]);
        if let Some((tested, accepted)) = Interval::of_compare(function, value) {
            return Some(Interval::point(1, accepted.decides(self.bounds(tested, depth)?)?.into()));
        }
        let is_word = |ty: Type| ty.is_scalar_int() && ty.width() <= 64;
        if inst.block() != self.block
            || !inst.op.is_pure()
            || !matches!(inst.op.arity(), Some(1 | 2))
            || !is_word(inst.ty)
        {
            return None;
        }
        let (left, right) = (function.operand(value, 0), function.operands(value).next_back()?);
        let number = |operand| self.bounds(operand, depth).filter(|_| is_word(function.ty(operand)))?.as_point();
        let left_number = number(left)?;
        let right_number = if left == right { left_number } else { number(right)? };
        let result = evaluate_word(inst, function.ty(left).width(), left_number, right_number).ok()??;
        Some(Interval::point(inst.ty.width(), result))
    }

    fn bounds_from_branches(&self, value: Value) -> Option<Interval> {
        let (function, home) = (self.function, self.function[value].block());
        let source = function.predecessors(self.block)[self.position];
        let mut block = source.block;
        let mut found = self.bounds_along(source, value);
        for _ in 0..MAX_DOMINATORS {
            if found.is_some() || block == home || block == Block::ENTRY {
                break;
            }
            if let [only] = *function.predecessors(block) {
                found = self.bounds_along(only, value);
            }
            block = self.dominators.parent(block);
        }
        found
    }

    /// What taking successor `source.index` of `source.block` says of a value.
    #[inline]
    fn bounds_along(&self, source: Edge, value: Value) -> Option<Interval> {
        let (function, terminator) = (self.function, self.function.last(source.block));
        match function.op(terminator) {
            Op::CondBr => {
                let condition = function.operand(terminator, 0);
                if condition == value {
                    return Some(Interval::point(1, (source.index == 0).into()));
                }
                if function.op(condition) != Op::ICmp || function.operand(condition, 0) != value {
                    return None;
                }
                Some(Interval::of_compare(function, condition)?.1.complement_unless(source.index == 0))
            }
            Op::Switch if source.index != 0 && function.operand(terminator, 0) == value => {
                Interval::of_constant(function, function.operand(terminator, source.index as usize))
            }
            _ => None,
        }
    }
}
