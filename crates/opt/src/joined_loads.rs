//! Removes a load after a join where each way there has already loaded or stored the same place.
//!
//! A bounded search goes backwards from the load until every path ends at such an access. Those then also put their
//! value in a stack slot, which the promoter turns into phis. If just one edge into the load's own block lacks the
//! value, the load moves to that edge.

use crate::alias::{Aliases, Location, is_writer, split_offset};
use crate::graph::Graph;
use crate::queries::{add_stack_slot, always_continues};
use crate::sroa::Promoter;
use lemmac_ir::{Block, Dominators, Edge, Function, MdKind, Module, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many instructions and edges one search may pass.
const BUDGET: u32 = 120;
const MAX_PREDECESSORS: usize = 8;

#[derive(Default)]
pub struct JoinedLoads {
    aliases: Aliases,
    /// By block: the last search that entered it from its end.
    visits: Vec<u32>,
    search: u32,
    /// By block: how many more instructions may follow it before no search would get back to a join.
    reaches: Vec<u32>,
    pending: Vec<Block>,
    /// The accesses that the paths end at.
    sources: Vec<Value>,
    /// Loads of one place share a slot, or each would get its own copy of the same phis.
    slots: FxHashMap<((Value, i64), Type), Value>,
    /// How many blocks the dominators know. The later ones split edges that lead forwards.
    blocks: usize,
}

/// What a load reads.
struct Wanted {
    ty: Type,
    place: (Value, i64),
    location: Location,
}

enum Found {
    Source(Value),
    Obstacle,
    Nothing,
}

fn address_of(function: &Function, access: Value) -> Option<Value> {
    let inst = &function[access];
    (matches!(inst.op, Op::Load | Op::Store) && inst.access().is_plain())
        .then(|| function.operand(access, (inst.op == Op::Store).into()))
}

fn accessed_value(function: &Function, access: Value) -> Value {
    if function.op(access) == Op::Store { function.operand(access, 0) } else { access }
}

impl JoinedLoads {
    pub fn run(
        &mut self,
        promoter: &mut Promoter,
        module: &Module,
        function: &mut Function,
        graph: &mut Graph,
    ) -> bool {
        let dominators = graph.dominators(function);
        self.aliases.reset();
        self.visits.clear();
        self.visits.resize(function.block_count(), 0);
        self.reaches.clear();
        self.reaches.resize(function.block_count(), 0);
        self.search = 0;
        self.slots.clear();
        self.blocks = function.block_count();
        let mut changed = false;
        for &block in dominators.reverse_postorder() {
            let mut reach = match function.predecessors(block) {
                [only] => self.reaches[only.block.index()],
                edges if (2..=MAX_PREDECESSORS).contains(&edges.len()) => BUDGET + 1,
                _ => continue,
            };
            let (mut value, mut is_sure) = (function.first(block), true);
            // What follows a call has seldom survived it.
            while value.is_some() && reach > 0 && !(function.op(value).is_call() && is_writer(module, function, value))
            {
                let next = function.next(value);
                is_sure &= always_continues(module, function, value);
                if function.op(value) == Op::Load && function[value].access().is_plain() {
                    changed |= self.replace(module, function, dominators, value, is_sure).is_some();
                }
                (value, reach) = (next, reach - 1);
            }
            self.reaches[block.index()] = if value.is_none() { reach } else { 0 };
        }
        if function.block_count() > self.blocks {
            graph.invalidate();
        }
        if changed {
            promoter.run(function, graph);
        }
        changed
    }

    /// Looks back from `start` to the beginning of its block.
    fn scan(
        &mut self,
        module: &Module,
        function: &Function,
        wanted: &Wanted,
        mut start: Value,
        budget: &mut u32,
    ) -> Found {
        while start.is_some() {
            if *budget == 0 || start == wanted.place.0 {
                return Found::Obstacle;
            }
            *budget -= 1;
            if address_of(function, start).is_some_and(|address| split_offset(function, address) == wanted.place)
                && function.ty(accessed_value(function, start)) == wanted.ty
            {
                return Found::Source(start);
            }
            if !function.op(start).is_pure() && self.aliases.may_write(module, function, start, &wanted.location) {
                return Found::Obstacle;
            }
            start = function.previous(start);
        }
        Found::Nothing
    }

    /// Whether every path to the end of a block has the value. If so, it adds their accesses to the sources.
    fn is_available(&mut self, module: &Module, function: &Function, wanted: &Wanted, end: Block) -> bool {
        let (known, mut budget) = (self.sources.len(), BUDGET);
        self.search += 1;
        self.visits.resize(function.block_count(), 0);
        self.pending.clear();
        self.pending.push(end);
        while let Some(block) = self.pending.pop() {
            if std::mem::replace(&mut self.visits[block.index()], self.search) == self.search {
                continue;
            }
            let edges = function.predecessors(block);
            match self.scan(module, function, wanted, function.last(block), &mut budget) {
                Found::Source(source) => self.sources.push(source),
                Found::Nothing if (1..=MAX_PREDECESSORS).contains(&edges.len()) => {
                    self.pending.extend(edges.iter().map(|edge| edge.block));
                }
                _ => {
                    self.sources.truncate(known);
                    return false;
                }
            }
        }
        true
    }

    /// `is_sure` says that the load runs whenever its block is entered.
    fn replace(
        &mut self,
        module: &Module,
        function: &mut Function,
        dominators: &Dominators,
        load: Value,
        is_sure: bool,
    ) -> Option<()> {
        let (inst, address) = (function[load], function.operand(load, 0));
        let (block, place) = (inst.block(), split_offset(function, address));
        if function[place.0].block() == block || inst.ty.is_aggregate() || function[place.0].uses() < 2 {
            return None;
        }
        let wanted = Wanted { ty: inst.ty, place, location: Location::of(module, function, load) };
        let Found::Nothing = self.scan(module, function, &wanted, function.previous(load), &mut { BUDGET }) else {
            return None;
        };
        self.sources.clear();
        let edges: SmallVec<[Edge; MAX_PREDECESSORS]> = function.predecessors(block).into();
        let mut lacking = None;
        for &edge in &edges {
            if !self.is_available(module, function, &wanted, edge.block) {
                let is_plain = matches!(function.op(function.last(edge.block)), Op::Br | Op::CondBr);
                let is_forwards =
                    edge.block.index() >= self.blocks || dominators.position(edge.block) < dominators.position(block);
                if lacking.replace(edge).is_some() || !is_sure || !is_plain || !is_forwards || edges.len() == 1 {
                    return None;
                }
            }
        }
        if let Some(edge) = lacking {
            let is_critical = function.successors(edge.block).len() > 1;
            let home = if is_critical { function.split_edge(edge.block, edge.index as usize) } else { edge.block };
            let anchor = function.last(home);
            let address = rebuild_address(function, address, anchor);
            let twin = function.duplicate_instruction(load, &[address]);
            function.place_before(twin, anchor);
            self.sources.push(twin);
        }
        self.sources.sort_unstable();
        self.sources.dedup();
        let slot = *self.slots.entry((place, inst.ty)).or_insert_with(|| add_stack_slot(module, function, inst.ty, 1));
        for &source in &self.sources {
            // A promise that this load lacks could make its value poison.
            function.retain_attachments(source, |_, kind, _| matches!(kind, MdKind::TBAA | MdKind::NOUNDEF));
            let (value, next) = (accessed_value(function, source), function.next(source));
            function.before(next).store(value, slot, 1);
        }
        let carried = function.before(load).load(inst.ty, slot, 1);
        function.replace(load, carried);
        Some(())
    }
}

/// Copies the constant offsets that lead from the base to an address, which may be computed later than `anchor`.
fn rebuild_address(function: &mut Function, address: Value, anchor: Value) -> Value {
    let base = split_offset(function, address).0;
    let steps = std::iter::successors(Some(address), |&step| (step != base).then(|| function.operand(step, 0)));
    let steps: SmallVec<[Value; 2]> = steps.take_while(|&step| step != base).collect();
    steps.into_iter().rev().fold(base, |address, step| {
        let twin = function.duplicate_instruction(step, &[address, function.operand(step, 1)]);
        function.place_before(twin, anchor);
        twin
    })
}
