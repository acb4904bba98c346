//! Moves what a loop computes the same way in every iteration to the block before it, inner loops first.
//!
//! A load moves if nothing in the loop may write its place, and it is sure to run or cannot fault. If only stores to
//! that very place write it, its value is carried around the loop instead of being loaded again. What an instruction
//! would absorb for free, such as a constant offset or a compare, moves only for the sake of something else that does.

use super::sink_stores::{Body, Sinking};
use super::{entries, is_exiting, latches};
use crate::alias::{Aliases, is_writer, split_offset};
use crate::graph::Graph;
use crate::queries::{add_stack_slot, always_continues, is_speculatable, size_of, static_size};
use crate::sroa::Promoter;
use lemmac_ir::{
    Block, Dominators, Edge, Function, GlobalKind, Linkage, Loc, LoopId, Loops, MdKind, Module, Op, Value,
};
use smallvec::SmallVec;

/// With more writers than this in a loop, its loads stay.
const MAX_WRITERS: usize = 128;
/// Each loop lists the blocks of the loops inside it too, so deeper ones are left alone.
const MAX_DEPTH: u32 = 16;
/// In a larger loop, what does not run in every iteration is not worth a register.
const MAX_SIZE_FOR_SPECULATION: u32 = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Varies,
    Invariant,
    Needed,
}

#[derive(Default)]
pub struct Hoister {
    aliases: Aliases,
    /// By loop, in reverse postorder.
    blocks: Vec<Vec<Block>>,
    writers: Vec<Value>,
    /// By value.
    marks: Vec<Mark>,
    /// Each with whether it is sure to run.
    invariants: Vec<(Value, bool)>,
    /// The loads from invariant addresses that the loop also writes, with the same.
    rewritten: Vec<(Value, bool)>,
    /// Inner loops first. They wait until no loop is left, since they change the graph.
    sinkings: Vec<Sinking>,
}

/// The loop that is being worked on.
#[derive(Clone, Copy)]
struct Scope<'a> {
    module: &'a Module,
    dominators: &'a Dominators,
    loops: &'a Loops,
    id: LoopId,
    /// The branch that enters the loop.
    anchor: Value,
}

impl Hoister {
    pub fn run(
        &mut self,
        promoter: &mut Promoter,
        module: &Module,
        function: &mut Function,
        graph: &mut Graph,
    ) -> bool {
        let (_, loops) = graph.loops(function);
        if loops.all().is_empty() || loops.all().iter().any(|found| found.depth > MAX_DEPTH) {
            return false;
        }
        if add_preheaders(function, loops) {
            graph.invalidate();
        }
        let (dominators, loops) = graph.loops(function);
        self.blocks.iter_mut().for_each(Vec::clear);
        self.blocks.resize(self.blocks.len().max(loops.all().len()), Vec::new());
        for &block in dominators.reverse_postorder() {
            let mut id = loops.innermost(block);
            while id.is_some() {
                self.blocks[id.index()].push(block);
                id = loops[id].parent;
            }
        }
        self.aliases.reset();
        self.marks.clear();
        let mut made_slots = false;
        for id in (0..loops.all().len()).map(LoopId::new) {
            if let Some(entries) = entries(function, loops, id) {
                let scope = Scope { module, dominators, loops, id, anchor: function.last(entries[0].block) };
                self.find_invariants(scope, function);
                self.move_invariants(scope, function);
                made_slots |= self.carry_loads(scope, function);
            }
        }
        if !self.sinkings.is_empty() {
            self.sinkings.drain(..).rev().for_each(|sinking| sinking.apply(function));
            graph.invalidate();
        }
        if made_slots {
            promoter.run(function, graph);
        }
        true
    }

    fn find_invariants(&mut self, scope: Scope, function: &Function) {
        let Scope { module, dominators, loops, id, .. } = scope;
        let blocks = std::mem::take(&mut self.blocks[id.index()]);
        self.marks.resize(function.value_count(), Mark::Varies);
        self.writers.clear();
        self.rewritten.clear();
        let mut size = 0;
        for value in blocks.iter().flat_map(|&block| function.instructions(block)) {
            size += size_of(function, value);
            if is_writer(module, function, value) {
                self.writers.push(value);
            }
        }
        let lowest_above = |left, right| dominators.common_dominator(left, right);
        let before_repeat = latches(function, loops, id).reduce(lowest_above).unwrap_or(loops[id].header);
        // Holds while the blocks so far are one path from the header that nothing can leave.
        let mut cannot_have_left = true;
        for &block in &blocks {
            let is_own = loops.innermost(block) == id;
            let always_runs = dominators.dominates(block, before_repeat);
            cannot_have_left &= is_own;
            if !is_own || (!always_runs && size > MAX_SIZE_FOR_SPECULATION) {
                cannot_have_left = false;
                continue;
            }
            for value in function.instructions(block) {
                let is_sure = cannot_have_left && always_runs;
                cannot_have_left = cannot_have_left && always_continues(module, function, value);
                let is_outside = |operand: Value| {
                    self.marks[operand.index()] != Mark::Varies || !loops.contains(id, function[operand].block())
                };
                let inst = &function[value];
                let is_load = inst.op == Op::Load && inst.access().is_plain();
                if !(is_load || inst.op.is_pure()) || !function.operands(value).all(is_outside) {
                    continue;
                }
                if is_load && !self.is_unchanged(module, function, value) {
                    self.rewritten.push((value, is_sure));
                } else if is_sure
                    || is_speculatable(function, value)
                    || (is_load && cannot_fault(module, function, value))
                {
                    self.marks[value.index()] = Mark::Invariant;
                    self.invariants.push((value, is_sure));
                }
            }
            cannot_have_left &= !is_exiting(function, loops, id, block);
        }
        self.blocks[id.index()] = blocks;
    }

    fn is_unchanged(&mut self, module: &Module, function: &Function, load: Value) -> bool {
        self.writers.len() <= MAX_WRITERS
            && !self.writers.iter().any(|&writer| self.aliases.may_clobber(module, function, writer, load))
    }

    fn move_invariants(&mut self, scope: Scope, function: &mut Function) {
        for &(value, _) in self.invariants.iter().rev() {
            if self.marks[value.index()] == Mark::Needed
                || (function.op(value) != Op::ICmp && size_of(function, value) > 0)
            {
                self.marks[value.index()] = Mark::Needed;
                for operand in function.operands(value) {
                    if self.marks[operand.index()] == Mark::Invariant {
                        self.marks[operand.index()] = Mark::Needed;
                    }
                }
            }
        }
        for (value, is_sure) in self.invariants.drain(..) {
            if std::mem::replace(&mut self.marks[value.index()], Mark::Varies) == Mark::Needed {
                function.unlink(value);
                function.place_before(value, scope.anchor);
                if !is_sure {
                    function.retain_attachments(value, |_, kind, _| kind == MdKind::TBAA);
                }
            }
        }
    }

    /// Gives each place that the loop loads and stores a stack slot, for the promoter to turn into phis. Returns whether
    /// there were any.
    fn carry_loads(&mut self, scope: Scope, function: &mut Function) -> bool {
        let Scope { module, dominators, loops, id, anchor } = scope;
        let mut made_slot = false;
        for index in 0..if self.writers.len() <= MAX_WRITERS { self.rewritten.len().min(MAX_WRITERS) } else { 0 } {
            let (load, is_sure) = self.rewritten[index];
            if !function.is_live(load) || !(is_sure || cannot_fault(module, function, load)) {
                continue;
            }
            let (ty, place) = (function.ty(load), split_offset(function, function.operand(load, 0)));
            let is_same_store = |function: &Function, store: Value| {
                function.op(store) == Op::Store
                    && function[store].access().is_plain()
                    && function.ty(function.operand(store, 0)) == ty
                    && function.operand(store, 1) == function.operand(load, 0)
            };
            let is_harmless = |&writer: &Value| {
                is_same_store(function, writer) || !self.aliases.may_clobber(module, function, writer, load)
            };
            if loops.contains(id, function[place.0].block()) || !self.writers.iter().all(is_harmless) {
                continue;
            }
            let slot = add_stack_slot(module, function, ty, 1);
            let address = function.operand(load, 0);
            move_out(function, scope, address);
            let first = function.duplicate_instruction(load, &[address]);
            function.retain_attachments(first, |_, kind, _| kind == MdKind::TBAA);
            function.place_before(first, anchor);
            function.before(anchor).store(first, slot, 1);
            let stores: SmallVec<[Value; 2]> =
                self.writers.iter().copied().filter(|&store| is_same_store(function, store)).collect();
            for &store in &stores {
                let stored = function.operand(store, 0);
                function.before(store).store(stored, slot, 1);
            }
            for &(other, _) in &self.rewritten[index..] {
                if function.is_live(other) && function.ty(other) == ty && function.operand(other, 0) == address {
                    let carried = function.before(other).load(ty, slot, 1);
                    function.replace(other, carried);
                }
            }
            let body = Body { loops, id, blocks: &self.blocks[id.index()] };
            self.sinkings.extend(Sinking::plan(module, function, (dominators, &mut self.aliases), body, slot, stores));
            made_slot = true;
        }
        made_slot
    }
}

/// Hoists the constant offsets that lead from an invariant base to an address.
fn move_out(function: &mut Function, scope: Scope, mut address: Value) {
    let mut anchor = scope.anchor;
    while scope.loops.contains(scope.id, function[address].block()) {
        function.unlink(address);
        function.place_before(address, anchor);
        (anchor, address) = (address, function.operand(address, 0));
    }
}

/// Whether a load stays inside an object that is always there.
fn cannot_fault(module: &Module, function: &Function, load: Value) -> bool {
    let (base, offset) = split_offset(function, function.operand(load, 0));
    let object = match function.op(base) {
        Op::Alloca => static_size(module, function, base).map(|size| (size, function[base].align())),
        Op::Argument => {
            let attributes = module.attributes(function.id).parameter(function[base].extra() as usize);
            attributes.int("dereferenceable").zip(attributes.int("align"))
        }
        Op::Global => {
            let global = &module[function.global_of(base).0];
            let is_there = matches!(global.kind, GlobalKind::Variable { .. }) && global.linkage != Linkage::ExternWeak;
            is_there.then(|| (module.types.size_of(global.value_type), global.align.unwrap_or(1)))
        }
        _ => None,
    };
    let end =
        u64::try_from(offset).ok().and_then(|start| start.checked_add(module.types.store_size(function.ty(load))));
    object.zip(end).is_some_and(|((size, align), end)| {
        end <= size && (align | offset as u64).is_multiple_of(function[load].align())
    })
}

/// Leaves each loop that can have one with a single entry, from a block that leads nowhere else.
fn add_preheaders(function: &mut Function, loops: &Loops) -> bool {
    let mut changed = false;
    for id in (0..loops.all().len()).map(LoopId::new) {
        let Some(entries) = entries(function, loops, id) else { continue };
        match *entries {
            [only] if function.op(function.last(only.block)) == Op::Br => continue,
            [only] => _ = function.split_edge(only.block, only.index as usize),
            _ => {
                let (header, preheader) = (loops[id].header, function.add_block());
                function.at_end(preheader, Loc::UNKNOWN).jump(header);
                for phi in function.phis(header).collect::<SmallVec<[Value; 8]>>() {
                    let position = |edge: &Edge| function.successors(edge.block)[edge.index as usize].index;
                    let operands: SmallVec<[Value; 4]> =
                        entries.iter().map(|edge| function.operand(phi, position(edge) as usize)).collect();
                    let is_uniform = operands.iter().all(|&operand| operand == operands[0]);
                    let merged =
                        if is_uniform { operands[0] } else { function.add_phi(preheader, function.ty(phi), &operands) };
                    function.push_phi_operand(phi, merged);
                }
                entries.iter().for_each(|edge| function.redirect_edge(edge.block, edge.index as usize, preheader, &[]));
            }
        }
        changed = true;
    }
    changed
}
