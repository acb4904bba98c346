//! Switches as compare trees, range checks, bit tests and jump tables.
//!
//! Adjacent cases with one target merge into ranges. From the left, the longest dense run of ranges becomes a cluster
//! with a table, and any other range is a cluster by itself. A balanced tree of compares picks a cluster, and tracks
//! the bounds that it has established, so that no check is made twice.

use super::build::Build;
use lemmac_ir::{Block, Builder, Function, Inst, IntPredicate, Loc, Op, Type, Value};
use std::ops::Range;

/// A table takes about as many instructions as a tree of this many ranges.
const MIN_TABLE_RANGES: usize = 7;
const MAX_TABLE_ENTRIES_PER_RANGE: i128 = 12;
const MAX_CHAINED_CLUSTERS: usize = 3;
const MAX_BIT_TESTS: usize = 3;

/// Both ends are included. They hold the signed reading of a value.
#[derive(Clone, Copy, PartialEq)]
struct Bounds {
    low: i128,
    high: i128,
}

#[derive(Clone, Copy)]
struct Case {
    bounds: Bounds,
    target: Block,
}

#[derive(Clone, Copy, Default)]
struct TargetState {
    /// The switch that the next two fields belong to.
    switch: Value,
    first_phi_operand: u32,
    is_reached: bool,
    /// The block with the latest table that leads here, and the position among its successors.
    table_block: Block,
    position: u32,
}

#[derive(Default)]
pub(super) struct Switches {
    pub makes_tables: bool,
    cases: Vec<Case>,
    clusters: Vec<Range<usize>>,
    suffix_minima: Vec<i128>,
    /// By block. All are in their default state between switches.
    states: Vec<TargetState>,
    targets: Vec<Block>,
    phi_operands: Vec<Value>,
    switch: Value,
    loc: Loc,
    tested: Value,
    /// `NONE` if some case always holds.
    default: Block,
}

impl Switches {
    /// Returns whether a target is no longer reached from here.
    pub fn lower(&mut self, function: &mut Function, switch: Value) -> bool {
        let block = function[switch].block();
        let original = function.retain(function.operand(switch, 0));
        (self.switch, self.loc, self.tested) = (switch, function[switch].loc, original);
        self.default = function.successors(block)[0].block;
        if function.ty(original).width() > 64 {
            let targets = function.successors(block).iter().map(|edge| edge.block);
            let cases: Vec<_> = function.operands(switch).zip(targets).skip(1).collect();
            self.detach(function, block);
            self.chain_wide(function, block, &cases);
        } else {
            let bounds = self.collect_cases(function, block);
            self.detach(function, block);
            self.find_clusters();
            self.search(function, block, 0..self.clusters.len(), bounds);
        }
        function.remove_if_unused(self.tested);
        function.release(original);
        self.phi_operands.drain(..).for_each(|operand| function.release(operand));
        let states = self.targets.drain(..).map(|target| std::mem::take(&mut self.states[target.index()]));
        states.filter(|state| !state.is_reached).count() != 0
    }

    /// Widens the tested value to 32 or 64 bits, once, and returns its bounds.
    fn collect_cases(&mut self, function: &mut Function, block: Block) -> Bounds {
        let width = function.ty(self.tested).width();
        let is_widened = width != 32 && width != 64;
        self.cases.clear();
        for (constant, edge) in function.operands(self.switch).zip(function.successors(block)).skip(1) {
            let value = if is_widened {
                function.as_u64(constant).map(i128::from)
            } else {
                function.as_i64(constant).map(i128::from)
            };
            let value = value.expect("cases are integers");
            if edge.block != self.default {
                self.cases.push(Case { bounds: Bounds { low: value, high: value }, target: edge.block });
            }
        }
        self.cases.sort_unstable_by_key(|case| case.bounds.low);
        if !self.cases.is_empty() && function.op(function.first(self.default)) == Op::Unreachable {
            self.default = Block::NONE;
        }
        let has_gaps = self.default.is_some();
        self.cases.dedup_by(|next, last| {
            let merges = next.target == last.target && (!has_gaps || next.bounds.low == last.bounds.high + 1);
            if merges {
                last.bounds.high = next.bounds.high;
            }
            merges
        });
        let wide = if width <= 32 { Type::I32 } else { Type::I64 };
        self.tested = function.before(self.switch).cast(Op::ZExt, self.tested, wide);
        let low = if is_widened { 0 } else { -1 << (width - 1) };
        Bounds { low, high: low + (1 << width) - 1 }
    }

    /// Removes the switch and its edges, and keeps what they gave to phis.
    fn detach(&mut self, function: &mut Function, block: Block) {
        self.states.resize(self.states.len().max(function.block_count()), TargetState::default());
        for index in (0..function.successors(block).len()).rev() {
            let edge = function.successors(block)[index];
            let (state, start) = (&mut self.states[edge.block.index()], self.phi_operands.len());
            if state.switch != self.switch {
                (state.switch, state.first_phi_operand) = (self.switch, start as u32);
                self.targets.push(edge.block);
                // Each phi is held beside its operand, lest it go while its edges are away.
                for phi in function.phis(edge.block) {
                    self.phi_operands.extend([phi, function.operand(phi, edge.index as usize)]);
                }
                for held in &mut self.phi_operands[start..] {
                    *held = function.retain(*held);
                }
            }
        }
        for index in (0..function.successors(block).len()).rev() {
            function.remove_edge(block, index);
        }
        function.remove(self.switch);
    }

    fn find_clusters(&mut self) {
        // Ranges i to j are dense if slack(high, j) < slack(low, i - 1). The minima find the last such j.
        let slack = |value: i128, index: usize| value - MAX_TABLE_ENTRIES_PER_RANGE * index as i128;
        self.suffix_minima.clear();
        self.suffix_minima.extend(self.cases.iter().enumerate().map(|(index, case)| slack(case.bounds.high, index)));
        for index in (1..self.cases.len()).rev() {
            self.suffix_minima[index - 1] = self.suffix_minima[index - 1].min(self.suffix_minima[index]);
        }
        self.clusters.clear();
        let mut start = 0;
        while start < self.cases.len() {
            let limit = slack(self.cases[start].bounds.low, start) + MAX_TABLE_ENTRIES_PER_RANGE;
            let dense = self.suffix_minima[start..].partition_point(|&least| least < limit);
            let end = start + if dense >= MIN_TABLE_RANGES && self.makes_tables { dense } else { 1 };
            self.clusters.push(start..end);
            start = end;
        }
    }

    /// Adds an edge to a new block or to one of the switch's targets.
    fn connect(&mut self, function: &mut Function, from: Block, to: Block) {
        function.add_edge(from, to);
        if let Some(state) = self.states.get_mut(to.index()).filter(|state| state.switch == self.switch) {
            state.is_reached = true;
            let mut held = state.first_phi_operand as usize;
            while self.phi_operands.get(held).is_some_and(|&phi| function[phi].block() == to) {
                function.push_phi_operand(self.phi_operands[held], self.phi_operands[held + 1]);
                held += 2;
            }
        }
    }

    fn jump(&mut self, function: &mut Function, from: Block, to: Block) {
        function.at_end(from, self.loc).node(Op::Br, Type::VOID, &[]);
        self.connect(function, from, to);
    }

    fn branch(&mut self, function: &mut Function, from: Block, condition: Value, targets: [Block; 2]) {
        if targets[0] == targets[1] {
            self.jump(function, from, targets[0]);
            function.remove_if_unused(condition);
            return;
        }
        function.at_end(from, self.loc).node(Op::CondBr, Type::VOID, &[condition]);
        targets.into_iter().for_each(|to| self.connect(function, from, to));
    }

    fn chain_wide(&mut self, function: &mut Function, mut block: Block, cases: &[(Value, Block)]) {
        for &(constant, target) in cases {
            let next = function.add_block();
            let matches = function.at_end(block, self.loc).icmp(IntPredicate::Eq, self.tested, constant);
            self.branch(function, block, matches, [target, next]);
            block = next;
        }
        self.jump(function, block, self.default);
    }

    fn span(&self, cases: &Range<usize>) -> Bounds {
        Bounds { low: self.cases[cases.start].bounds.low, high: self.cases[cases.end - 1].bounds.high }
    }

    /// The one block that these clusters lead to within `known`, if it takes no test to tell.
    fn sole_target(&self, clusters: &Range<usize>, known: Bounds) -> Option<Block> {
        match &self.clusters[clusters.clone()] {
            [] => Some(self.default),
            [cases] if cases.len() == 1 && (self.default.is_none() || self.span(cases) == known) => {
                Some(self.cases[cases.start].target)
            }
            _ => None,
        }
    }

    /// Ends `block` with the choice among some clusters. It recurses to the logarithm of their number.
    fn search(&mut self, function: &mut Function, block: Block, clusters: Range<usize>, known: Bounds) {
        if let Some(target) = self.sole_target(&clusters, known) {
            return self.jump(function, block, target);
        }
        let all = self.clusters[clusters.start].start..self.clusters[clusters.end - 1].end;
        if self.suits_bit_tests(&all) {
            return self.test_bits(function, block, all, known, self.default);
        }
        if clusters.len() > MAX_CHAINED_CLUSTERS {
            let middle = clusters.start + clusters.len() / 2;
            let pivot = self.span(&self.clusters[middle]).low;
            let halves = [
                (clusters.start..middle, Bounds { high: pivot - 1, ..known }),
                (middle..clusters.end, Bounds { low: pivot, ..known }),
            ];
            let below = function.at_end(block, self.loc).compare_with(IntPredicate::Slt, self.tested, pivot as i64);
            let blocks = [function.add_block(), function.add_block()];
            self.branch(function, block, below, blocks);
            for (block, (clusters, known)) in blocks.into_iter().zip(halves) {
                self.search(function, block, clusters, known);
            }
            return;
        }
        // The last cluster goes first if it is the larger, as it is more likely to hold.
        let (first, last) = (clusters.start, clusters.end - 1);
        let (cases, rest) = if self.clusters[last].len() > self.clusters[first].len() {
            (self.clusters[last].clone(), first..last)
        } else {
            (self.clusters[first].clone(), first + 1..last + 1)
        };
        let span = self.span(&cases);
        let remaining = Bounds {
            low: if span.low == known.low { span.high + 1 } else { known.low },
            high: if span.high == known.high { span.low - 1 } else { known.high },
        };
        let direct = self.sole_target(&rest, remaining);
        let otherwise = direct.unwrap_or_else(|| function.add_block());
        if cases.len() == 1 {
            let matches = self.is_within(&mut function.at_end(block, self.loc), span, known);
            self.branch(function, block, matches, [self.cases[cases.start].target, otherwise]);
        } else if self.suits_bit_tests(&cases) {
            self.test_bits(function, block, cases, known, otherwise);
        } else {
            self.jump_through_table(function, block, cases, known, otherwise);
        }
        if direct.is_none() {
            self.search(function, otherwise, rest, remaining);
        }
    }

    fn distance_from(&self, builder: &mut Builder, low: i128) -> Value {
        if low == 0 { self.tested } else { builder.binary_with(Op::Add, self.tested, -low as i64) }
    }

    fn is_within(&self, builder: &mut Builder, span: Bounds, known: Bounds) -> Value {
        let (predicate, left, right) = if span.low == span.high {
            (IntPredicate::Eq, self.tested, span.low)
        } else if span.low == known.low {
            (IntPredicate::Slt, self.tested, span.high + 1)
        } else if span.high == known.high {
            (IntPredicate::Sgt, self.tested, span.low - 1)
        } else {
            (IntPredicate::Ult, self.distance_from(builder, span.low), span.high - span.low + 1)
        };
        builder.compare_with(predicate, left, right as i64)
    }

    /// Leaves for `otherwise`, if there is one, outside `span`. Returns the block that goes on, and there the 64-bit
    /// distance from the span's start.
    fn enter(
        &mut self,
        function: &mut Function,
        block: Block,
        span: Bounds,
        known: Bounds,
        otherwise: Block,
    ) -> (Block, Value) {
        let mut builder = function.at_end(block, self.loc);
        let distance = self.distance_from(&mut builder, span.low);
        let mut inside = block;
        if otherwise.is_some() && (known.low < span.low || known.high > span.high) {
            let within = builder.compare_with(IntPredicate::Ult, distance, (span.high - span.low + 1) as i64);
            inside = function.add_block();
            self.branch(function, block, within, [inside, otherwise]);
        }
        (inside, function.at_end(inside, self.loc).cast(Op::ZExt, distance, Type::I64))
    }

    fn suits_bit_tests(&self, cases: &Range<usize>) -> bool {
        let span = self.span(cases);
        if span.high - span.low >= 64 {
            return false;
        }
        let cases = &self.cases[cases.clone()];
        let is_new = |index: &usize| cases[..*index].iter().all(|case| case.target != cases[*index].target);
        let targets = (0..cases.len()).filter(is_new).count();
        targets <= MAX_BIT_TESTS && cases.len() > 2 * targets
    }

    fn test_bits(
        &mut self,
        function: &mut Function,
        block: Block,
        cases: Range<usize>,
        known: Bounds,
        otherwise: Block,
    ) {
        let mut span = self.span(&cases);
        // Starting at zero saves the subtraction, if no other cluster needs those values.
        if cases.start == 0 && span.low > 0 && span.high < 64 {
            span.low = 0;
        }
        let mut masks: smallvec::SmallVec<[(Block, u64); MAX_BIT_TESTS]> = smallvec::SmallVec::new();
        for &Case { bounds, target } in &self.cases[cases] {
            let bits = lemmac_ir::low_mask((bounds.high - bounds.low + 1) as u32) << (bounds.low - span.low);
            match masks.iter_mut().find(|mask| mask.0 == target) {
                Some(mask) => mask.1 |= bits,
                None => masks.push((target, bits)),
            }
        }
        masks.sort_by_key(|mask| mask.1.count_zeros());
        let covered: u32 = masks.iter().map(|mask| mask.1.count_ones()).sum();
        let has_holes = self.default.is_some() && i128::from(covered) <= span.high - span.low;
        let last = if has_holes { self.default } else { masks.pop().expect("there are cases").0 };
        let (mut block, distance) = self.enter(function, block, span, known, otherwise);
        for (position, &(target, mask)) in masks.iter().enumerate() {
            let next = if position + 1 == masks.len() { last } else { function.add_block() };
            let mut builder = function.at_end(block, self.loc);
            let mask = builder.int(Type::I64, mask);
            let shifted = builder.binary(Op::LShr, mask, distance);
            let bit = builder.binary_with(Op::And, shifted, 1);
            let is_set = builder.compare_with(IntPredicate::Ne, bit, 0);
            self.branch(function, block, is_set, [target, next]);
            block = next;
        }
    }

    fn jump_through_table(
        &mut self,
        function: &mut Function,
        block: Block,
        cases: Range<usize>,
        known: Bounds,
        otherwise: Block,
    ) {
        let mut span = self.span(&cases);
        // A few more entries save the subtraction, if no other cluster needs those values.
        if cases.start == 0 && (1..4).contains(&span.low) {
            span.low = 0;
        }
        let (block, distance) = self.enter(function, block, span, known, otherwise);
        let jump = Inst::new(Op::JumpTable, Type::VOID).with_extra(function.jump_tables.len() as u32);
        function.at_end(block, self.loc).build(jump, &[distance]);
        let mut table = Vec::with_capacity((span.high - span.low + 1) as usize);
        for index in cases {
            let Case { bounds, target } = self.cases[index];
            let start = (bounds.low - span.low) as usize;
            if table.len() < start && self.default.is_some() {
                table.resize(start, self.position(function, block, self.default));
            }
            table.resize((bounds.high - span.low + 1) as usize, self.position(function, block, target));
        }
        function.jump_tables.push(table);
    }

    /// The position of `target` among the successors of a block with a table, which it joins if need be.
    fn position(&mut self, function: &mut Function, block: Block, target: Block) -> u32 {
        let state = &mut self.states[target.index()];
        if state.table_block != block {
            (state.table_block, state.position) = (block, function.successors(block).len() as u32);
            self.connect(function, block, target);
        }
        self.states[target.index()].position
    }
}

pub(super) fn remove_repeated_successors(function: &mut Function, block: Block) {
    let mut seen = rustc_hash::FxHashSet::default();
    for index in (0..function.successors(block).len()).rev() {
        if !seen.insert(function.successors(block)[index].block) {
            function.remove_edge(block, index);
        }
    }
}
