//! Orders a block so that vector loads run ahead of their uses, in batches that take few registers.
//!
//! Loads wait, with what only they need and what only names their results, until some instruction needs one. Then it
//! goes, and with it those that will be needed next, up to a budget. All else keeps its order.

use super::{EFFECTS, format, only_result, rewrite_blocks};
use crate::encoding::Format;
use crate::registers::units_of;
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{MInst, MachineFunction, Role, Traits};
use smallvec::SmallVec;
use std::ops::Range;

/// The registers that one batch may fill. A wave keeps its full occupancy up to 96.
const BATCH_REGISTERS: u32 = 24;
/// How far down the queue a batch looks, and how many instructions it may pull up for one address.
const WINDOW: usize = 48;
const MAX_PULLED: usize = 16;

/// Stands for an instruction of another block.
const ELSEWHERE: u32 = u32::MAX;

struct Node {
    is_load: bool,
    /// It waits until it is needed.
    is_lazy: bool,
    /// It may run earlier than it stands.
    is_movable: bool,
    is_done: bool,
    leads_to_load: bool,
    has_eager_user: bool,
    /// The first instruction that is not lazy and needs it.
    needed_at: u32,
    /// A load of memory that may change must stay after this instruction.
    fence: u32,
    /// In `Scheduler::inputs`.
    inputs: Range<u32>,
}

struct Scheduler<'a> {
    machine: &'a mut MachineFunction,
    insts: &'a [MInst],
    nodes: Vec<Node>,
    /// The instructions of this block that define each node's operands.
    inputs: Vec<u32>,
    /// The loads that have not gone, with the first to be needed last.
    queue: Vec<usize>,
    /// The stack of `issue`.
    pending: Vec<usize>,
}

fn is_fence(inst: &MInst) -> bool {
    inst.traits.any(Traits::STORES | Traits::ORDERED)
}

fn is_memory(inst: &MInst) -> bool {
    matches!(format(inst), Some(Format::Global | Format::Flat | Format::Scratch | Format::Ds))
}

fn is_load(inst: &MInst) -> bool {
    is_memory(inst) && !is_fence(inst) && ROWS[inst.opcode.row()].traits.any(Traits::LOADS)
}

pub fn schedule(machine: &mut MachineFunction) {
    // By virtual register: the instruction that defines it, counted through all blocks that have loads.
    let (mut definitions, mut count) = (vec![ELSEWHERE; machine.classes.len()], 0);
    rewrite_blocks(machine, |machine, insts| {
        if !insts.iter().any(is_load) {
            return machine.insts.extend(insts);
        }
        let (nodes, inputs) = (Vec::with_capacity(insts.len()), Vec::with_capacity(2 * insts.len()));
        let mut scheduler = Scheduler { machine, insts, nodes, inputs, queue: Vec::new(), pending: Vec::new() };
        scheduler.add_nodes(&mut definitions, count);
        scheduler.classify();
        scheduler.run();
        count += insts.len() as u32;
    });
}

impl Scheduler<'_> {
    fn input_places(&self, index: usize) -> Range<usize> {
        let Range { start, end } = self.nodes[index].inputs;
        start as usize..end as usize
    }

    fn inputs(&self, index: usize) -> impl Iterator<Item = usize> {
        self.inputs[self.input_places(index)].iter().map(|&input| input as usize)
    }

    /// `first` is the number that this block's first instruction has in `definitions`.
    fn add_nodes(&mut self, definitions: &mut [u32], first: u32) {
        let mut fence = ELSEWHERE;
        for (index, inst) in (0..).zip(self.insts) {
            let start = self.inputs.len() as u32;
            for operand in self.machine.operands_of(inst) {
                match definitions.get_mut(operand.vreg.index()) {
                    Some(definition) if operand.role != Role::Use => *definition = first + index,
                    Some(&mut known) if (first..ELSEWHERE).contains(&known) => self.inputs.push(known - first),
                    _ => {}
                }
            }
            let has_result = only_result(self.machine, inst).is_some();
            let is_load = has_result && is_load(inst);
            let is_movable = has_result && !inst.traits.any(EFFECTS) && !is_memory(inst);
            self.nodes.push(Node {
                is_load,
                is_lazy: is_load || is_movable,
                is_movable,
                is_done: false,
                leads_to_load: false,
                has_eager_user: false,
                needed_at: self.insts.len() as u32,
                fence: if inst.traits.any(Traits::LOADS) { fence } else { ELSEWHERE },
                inputs: start..self.inputs.len() as u32,
            });
            fence = if is_fence(inst) { index } else { fence };
        }
    }

    /// Arithmetic is lazy only if all its users in the block are lazy and it leads to an address.
    fn classify(&mut self) {
        for (index, inst) in self.insts.iter().enumerate().rev() {
            let is_naming = matches!(
                inst.opcode,
                rows::SLICE | rows::LOW | rows::HIGH | rows::PAIR | rows::GROUP | rows::FLIP | rows::CLEAR
            );
            let node = &mut self.nodes[index];
            node.is_lazy &= node.is_load
                || is_naming
                || node.leads_to_load && !node.has_eager_user && !inst.traits.any(Traits::WRITES_FLAGS);
            let Node { is_load, is_lazy, leads_to_load, needed_at, .. } = *node;
            for &input in &self.inputs[self.input_places(index)] {
                let input = &mut self.nodes[input as usize];
                input.leads_to_load |= is_load || leads_to_load;
                input.has_eager_user |= !is_lazy;
                input.needed_at = input.needed_at.min(if is_lazy { needed_at } else { index as u32 });
            }
            if is_load {
                self.queue.push(index);
            }
        }
        self.queue.sort_by_key(|&load| std::cmp::Reverse((self.nodes[load].needed_at, load)));
    }

    fn run(&mut self) {
        let mut unfenced = 0;
        for (index, inst) in self.insts.iter().enumerate() {
            // Nothing may come between an instruction that sets SCC and the one that reads it.
            let sets_flags_for_next = self.insts.get(index + 1).filter(|next| next.traits.any(Traits::READS_FLAGS));
            let is_end = inst.traits.any(Traits::TERMINATOR)
                || sets_flags_for_next.is_some_and(|next| next.traits.any(Traits::TERMINATOR));
            if is_end || is_fence(inst) {
                for earlier in if is_end { 0 } else { unfenced }..index {
                    if !self.nodes[earlier].is_done && (is_end || self.insts[earlier].traits.any(Traits::LOADS)) {
                        self.issue(earlier, false);
                    }
                }
                unfenced = index;
            }
            if sets_flags_for_next.is_some() {
                self.issue_inputs(index + 1);
            }
            if !self.nodes[index].is_lazy {
                self.issue(index, true);
            }
        }
    }

    fn issue_inputs(&mut self, index: usize) {
        self.input_places(index).for_each(|place| self.issue(self.inputs[place] as usize, false));
    }

    /// Emits an instruction after whatever it still needs.
    fn issue(&mut self, root: usize, starts_batches: bool) {
        let (bottom, mut index) = (self.pending.len(), root);
        loop {
            if !self.nodes[index].is_done {
                let missing = self.inputs(index).find(|&input| !self.nodes[input].is_done);
                if let Some(input) = missing {
                    self.pending.push(std::mem::replace(&mut index, input));
                    continue;
                }
                if self.nodes[index].is_load && starts_batches {
                    self.batch(index);
                } else {
                    self.nodes[index].is_done = true;
                    self.machine.insts.push(self.insts[index]);
                }
            }
            let has_user = self.pending.len() > bottom;
            let Some(user) = self.pending.pop_if(|_| has_user) else { return };
            index = user;
        }
    }

    /// Whether a load could go now, waiting for no other load.
    fn is_ready(&self, load: usize) -> bool {
        let mut pending: SmallVec<[usize; 8]> = self.inputs(load).collect();
        for _ in 0..MAX_PULLED {
            pending.retain(|&mut index| !self.nodes[index].is_done);
            let Some(index) = pending.pop() else {
                return self.nodes.get(self.nodes[load].fence as usize).is_none_or(|fence| fence.is_done);
            };
            if !self.nodes[index].is_movable {
                return false;
            }
            pending.extend(self.inputs(index));
        }
        false
    }

    /// Emits the addresses of a batch, and then its loads together.
    fn batch(&mut self, first: usize) {
        while self.queue.pop_if(|load| self.nodes[*load].is_done).is_some() {}
        let size = |load: usize| {
            only_result(self.machine, &self.insts[load]).map_or(1, |vreg| units_of(self.machine.classes[vreg.index()]))
        };
        let (mut loads, mut filled) =
            (SmallVec::<[usize; BATCH_REGISTERS as usize]>::from_slice(&[first]), size(first));
        for &load in self.queue.iter().rev().take(WINDOW).filter(|&&load| load != first && !self.nodes[load].is_done) {
            // An address that is not there yet takes two registers until its load has gone.
            let cost = size(load) + 2 * u32::from(self.inputs(load).any(|input| !self.nodes[input].is_done));
            if filled + cost <= BATCH_REGISTERS && self.is_ready(load) {
                filled += cost;
                loads.push(load);
            }
        }
        loads.iter().for_each(|&load| self.issue_inputs(load));
        loads.iter().for_each(|&load| self.issue(load, false));
    }
}
