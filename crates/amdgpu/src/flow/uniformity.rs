//! Which values differ between the lanes of a wave, and which live in vector registers.
//!
//! A value is divergent if an operand is, if it is a phi at a block where lanes may arrive by different edges, or if
//! it was made in a loop that lanes leave at different times. A uniform value is still a vector one if no scalar
//! instruction computes it, or if an operand is a vector one.

use super::order::Order;
use super::plan::{Node, Plan};
use crate::frame::Frame;
use crate::{registers, select};
use lemmac_codegen::TargetRules;
use lemmac_ir::{Block, Function, IntPredicate, KnownBits, Loops, Module, Op, Type, Value};
use lemmac_rules::{Facts, Selection, SelectionFacts};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum State {
    Scalar,
    /// Uniform, but computed by vector instructions. An `i1` is then a mask that is right only in active lanes.
    Vector,
    Divergent,
}

#[derive(Default, Debug)]
pub struct Uniformity(Vec<State>);

impl Uniformity {
    fn state(&self, value: Value) -> State {
        self.0.get(value.index()).copied().unwrap_or(State::Scalar)
    }

    /// For a branch, whether it is divergent.
    pub fn is_vector(&self, value: Value) -> bool {
        self.state(value) > State::Scalar
    }

    pub fn is_divergent(&self, value: Value) -> bool {
        self.state(value) == State::Divergent
    }
}

/// Asks the scalar rules whether they have anything for a node by itself.
struct Probe<'a>(&'a mut Function);

impl Facts for Probe<'_> {
    fn function(&self) -> &Function {
        self.0
    }

    fn function_mut(&mut self) -> &mut Function {
        self.0
    }

    fn known_bits(&mut self, _: Value) -> KnownBits {
        KnownBits::UNKNOWN
    }

    fn sign_bits(&mut self, _: Value) -> u32 {
        1
    }

    fn is_never_poison(&mut self, _: Value) -> bool {
        false
    }

    fn can_absorb(&self, _: Value) -> bool {
        false
    }
}

impl SelectionFacts for Probe<'_> {
    fn fits(&self, row: u16, immediates: &[i64; 3]) -> bool {
        crate::rows::ROWS[row as usize].fits(immediates)
    }
}

struct Analysis<'a> {
    order: &'a Order,
    loops: &'a Loops,
    result: Uniformity,
    /// The values whose state does not follow from their operands'.
    is_fixed: Vec<bool>,
    plan: Plan,
    /// By loop.
    is_left_unevenly: Vec<bool>,
    has_uneven_exit: bool,
}

pub(super) fn analyse(
    module: &Module,
    function: &mut Function,
    order: &Order,
    loops: &Loops,
    frame: &Frame,
    rules: &TargetRules,
) -> Uniformity {
    let (result, plan) = (Uniformity::default(), Plan::new(&[]));
    let mut analysis = Analysis {
        order,
        loops,
        result,
        is_fixed: Vec::new(),
        plan,
        is_left_unevenly: vec![false; loops.all().len()],
        has_uneven_exit: false,
    };
    analysis.seed(module, function, frame, rules, &[]);
    analysis.solve(function);
    let mut carriers = analysis.widen_masked_booleans(function);
    carriers.extend(analysis.carry_out_of_loops(function));
    if !carriers.is_empty() {
        analysis.seed(module, function, frame, rules, &carriers);
        analysis.solve(function);
    }
    analysis.result
}

impl Analysis<'_> {
    fn seed(
        &mut self,
        module: &Module,
        function: &mut Function,
        frame: &Frame,
        rules: &TargetRules,
        divergent: &[Value],
    ) {
        let (count, mut selection) = (function.value_count(), Selection::default());
        (self.result.0, self.is_fixed) = (vec![State::Scalar; count], vec![false; count]);
        for value in (0..count).map(Value::new) {
            let inst = function[value];
            // This spares most of the questions to the rules. A scalar instruction can read a uniform mask, though.
            let inherited = |operand| match self.result.state(operand) {
                State::Vector if function.ty(operand) == Type::I1 => State::Scalar,
                state => state,
            };
            if inst.op.is_pure()
                && inst.block().is_some()
                && let Some(state @ (State::Vector | State::Divergent)) = function.operands(value).map(inherited).max()
            {
                self.result.0[value.index()] = state;
                continue;
            }
            let mut is_selected = || {
                rules
                    .uniform_selection
                    .iter()
                    .any(|scalar| scalar.select(&mut Probe(function), value, &mut selection).is_some())
            };
            self.result.0[value.index()] = match inst.op {
                Op::Argument
                    if frame.inputs.get(inst.extra() as usize).is_some_and(|&reg| !registers::is_vector(reg)) =>
                {
                    State::Scalar
                }
                Op::Argument => State::Divergent,
                _ if inst.block().is_none() || inst.op == Op::Phi || inst.op.is_terminator() => State::Scalar,
                _ if inst.op.is_pure() => {
                    if is_selected() {
                        State::Scalar
                    } else {
                        State::Vector
                    }
                }
                _ => match select::effect_kind(module, function, value) {
                    select::EffectKind::AlwaysScalar => {
                        self.is_fixed[value.index()] = true;
                        State::Scalar
                    }
                    select::EffectKind::Scalar => State::Scalar,
                    select::EffectKind::Vector => State::Vector,
                    select::EffectKind::Divergent => State::Divergent,
                },
            };
        }
        divergent.iter().for_each(|value| self.result.0[value.index()] = State::Divergent);
    }

    fn solve(&mut self, function: &Function) {
        let order = self.order;
        loop {
            self.make_plan(function);
            let mut changed = false;
            for (position, &block) in order.blocks.iter().enumerate() {
                for value in function.instructions(block) {
                    if self.result.is_divergent(value) || self.is_fixed[value.index()] {
                        continue;
                    }
                    let state = self.state_from_operands(function, value, self.plan.is_masked[position]);
                    if state > self.result.state(value) {
                        (self.result.0[value.index()], changed) = (state, true);
                    }
                }
            }
            if !changed {
                return;
            }
        }
    }

    fn make_plan(&mut self, function: &Function) {
        let (order, loops) = (self.order, self.loops);
        let position = |block| order.position(block).expect("every block is reachable");
        let node = |&block: &Block| Node {
            successors: function.successors(block).iter().map(|edge| position(edge.block)).collect(),
            is_divergent: function.op(function.last(block)) == Op::CondBr
                && self.result.is_divergent(function.last(block)),
        };
        self.plan = Plan::new(&order.blocks.iter().map(node).collect::<Vec<_>>());
        for (&block, edge) in
            order.blocks.iter().flat_map(|block| function.successors(*block).iter().map(move |edge| (block, edge)))
        {
            let mut id = loops.innermost(block);
            while id.is_some() && !loops.contains(id, edge.block) {
                self.is_left_unevenly[id.index()] |=
                    self.plan.waiting[position(loops[id].header) as usize].contains(&position(edge.block));
                id = loops[id].parent;
            }
        }
        self.has_uneven_exit = self.is_left_unevenly.contains(&true);
    }

    /// Whether an operand comes out of a loop that lanes leave at different times. A phi reads in its predecessor.
    fn crosses_exit(&self, function: &Function, user: Value, index: usize) -> bool {
        let block = function[user].block();
        let reader = if function.op(user) == Op::Phi { function.predecessors(block)[index].block } else { block };
        let mut id = self.loops.innermost(function[function.operand(user, index)].block());
        while id.is_some() && !self.loops.contains(id, reader) {
            if self.is_left_unevenly[id.index()] {
                return true;
            }
            id = self.loops[id].parent;
        }
        false
    }

    fn state_from_operands(&self, function: &Function, value: Value, is_masked: bool) -> State {
        let op = function.op(value);
        if op == Op::Phi && is_masked {
            return State::Divergent;
        }
        let of_operand = |(index, operand): (usize, Value)| match self.result.state(operand) {
            _ if self.has_uneven_exit && self.crosses_exit(function, value, index) => State::Divergent,
            // Scalar instructions can test a uniform mask.
            State::Vector
                if function.ty(operand) == Type::I1
                    && (op == Op::CondBr || op == Op::Select && function.ty(value) != Type::I1) =>
            {
                State::Scalar
            }
            state => state,
        };
        function.operands(value).enumerate().map(of_operand).max().unwrap_or(State::Scalar)
    }

    /// A mask is one register for all lanes, so those that arrive by different edges bring their `i1` as a word.
    fn widen_masked_booleans(&self, function: &mut Function) -> Vec<Value> {
        let masked = self.order.blocks.iter().zip(&self.plan.is_masked).filter(|(_, is_masked)| **is_masked);
        let phis: Vec<Value> =
            masked.flat_map(|(&block, _)| function.phis(block)).filter(|&phi| function.ty(phi) == Type::I1).collect();
        let widen = |phi: Value| {
            let (block, count) = (function[phi].block(), function.operand_count(phi));
            let word = |index| match function.as_u64(function.operand(phi, index)) {
                Some(bit) => function.int(Type::I32, bit),
                None => {
                    let (input, end) =
                        (function.operand(phi, index), function.last(function.predecessors(block)[index].block));
                    function.before(end).cast(Op::ZExt, input, Type::I32)
                }
            };
            let words: Vec<Value> = (0..count).map(word).collect();
            let wide = function.add_phi(block, Type::I32, &words);
            let narrow = is_nonzero(function, function.first_insertion_point(block), wide);
            function.replace(phi, narrow);
            wide
        };
        phis.into_iter().map(widen).collect()
    }

    /// Gives each value that leaves such a loop a copy in a vector register, which stops changing in a lane that has
    /// left. The copy is a `freeze`, which no pattern looks through.
    fn carry_out_of_loops(&self, function: &mut Function) -> Vec<Value> {
        if !self.has_uneven_exit {
            return Vec::new();
        }
        let users = self.order.blocks.iter().flat_map(|&block| function.instructions(block));
        let uses = users.flat_map(|user| (0..function.operand_count(user)).map(move |index| (user, index)));
        let uses: Vec<(Value, usize)> =
            uses.filter(|&(user, index)| self.crosses_exit(function, user, index)).collect();
        let (mut copies, mut made) = (FxHashMap::default(), Vec::new());
        for (user, index) in uses {
            let value = function.operand(user, index);
            let is_boolean = function.ty(value) == Type::I1;
            let mut carried = *copies.entry(value).or_insert_with(|| {
                let mut place = function.next(value);
                while matches!(function.op(place), Op::Phi | Op::Part) {
                    place = function.next(place);
                }
                let builder = &mut function.before(place);
                let word = if is_boolean { builder.cast(Op::ZExt, value, Type::I32) } else { value };
                *made.push_mut(builder.node(Op::Freeze, builder.ty(word), &[word]))
            });
            if is_boolean {
                let block = function[user].block();
                let place = if function.op(user) == Op::Phi {
                    function.last(function.predecessors(block)[index].block)
                } else {
                    user
                };
                carried = is_nonzero(function, place, carried);
            }
            function.set_operand(user, index, carried);
        }
        made
    }
}

fn is_nonzero(function: &mut Function, place: Value, word: Value) -> Value {
    let zero = function.int(Type::I32, 0);
    function.before(place).icmp(IntPredicate::Ne, word, zero)
}
