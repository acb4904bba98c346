//! Orders a block so that vector loads run ahead of their uses, in batches that take few registers.
//!
//! Loads wait, with what only they need and what only names their results, until some instruction needs one. Then it
//! goes, and with it those that will be needed next, up to a budget. All else keeps its order.

use super::{EFFECTS, format, only_result, rewrite_blocks};
use crate::encoding::Format;
use crate::registers::units_of;
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{MInst, MachineFunction, Role, Traits, VReg};
use smallvec::{SmallVec, smallvec};

/// The registers that one batch may fill. A wave keeps its full occupancy up to 96.
const BATCH_REGISTERS: u32 = 24;
/// How far down the queue a batch looks, and how many instructions it may pull up for one address.
const WINDOW: usize = 48;
const MAX_PULLED: usize = 16;

#[derive(Clone, Copy, Default)]
struct Node {
    is_load: bool,
    /// It waits until it is needed.
    is_lazy: bool,
    /// It may run earlier than it stands.
    is_movable: bool,
    is_done: bool,
    /// The first instruction that is not lazy and needs it.
    needed_at: usize,
    /// A load of memory that may change must stay after this instruction.
    fence: Option<usize>,
}

struct Scheduler<'a> {
    machine: &'a mut MachineFunction,
    insts: &'a [MInst],
    /// By virtual register: the instruction of this block that defines it.
    definitions: &'a [Option<usize>],
    nodes: Vec<Node>,
    /// The loads that have not gone, with the first to be needed last.
    queue: Vec<usize>,
}

fn uses<'a>(machine: &'a MachineFunction, inst: &MInst) -> impl DoubleEndedIterator<Item = VReg> + use<'a> {
    machine
        .operands_of(inst)
        .iter()
        .filter(|operand| operand.role == Role::Use && operand.vreg.is_some())
        .map(|operand| operand.vreg)
}

fn is_fence(inst: &MInst) -> bool {
    inst.traits.any(Traits::STORES | Traits::ORDERED)
}

pub fn schedule(machine: &mut MachineFunction) {
    let mut definitions = vec![None; machine.classes.len()];
    rewrite_blocks(machine, |machine, insts| {
        let results: Vec<_> = insts
            .iter()
            .enumerate()
            .flat_map(|(index, inst)| {
                machine
                    .operands_of(inst)
                    .iter()
                    .filter(|operand| operand.role != Role::Use && operand.vreg.is_some())
                    .map(move |operand| (operand.vreg, index))
            })
            .collect();
        results.iter().for_each(|&(vreg, index)| definitions[vreg.index()] = Some(index));
        let mut scheduler =
            Scheduler { machine, insts, definitions: &definitions, nodes: Vec::new(), queue: Vec::new() };
        scheduler.classify();
        scheduler.run();
        results.iter().for_each(|&(vreg, _)| definitions[vreg.index()] = None);
    });
}

impl Scheduler<'_> {
    fn inputs(&self, index: usize) -> impl DoubleEndedIterator<Item = usize> {
        uses(self.machine, &self.insts[index]).filter_map(|vreg| self.definitions[vreg.index()])
    }

    fn classify(&mut self) {
        let mut fence = None;
        for (index, inst) in self.insts.iter().enumerate() {
            let has_result = only_result(self.machine, inst).is_some();
            let is_memory = matches!(format(inst), Some(Format::Global | Format::Flat | Format::Scratch | Format::Ds));
            let is_load =
                has_result && is_memory && !is_fence(inst) && ROWS[inst.opcode.row()].traits.any(Traits::LOADS);
            let is_movable = has_result && !is_memory && !inst.traits.any(EFFECTS);
            let fence_above = fence.filter(|_| inst.traits.any(Traits::LOADS));
            self.nodes.push(Node {
                is_load,
                is_lazy: is_load || is_movable,
                is_movable,
                is_done: false,
                needed_at: self.insts.len(),
                fence: fence_above,
            });
            fence = if is_fence(inst) { Some(index) } else { fence };
        }
        // Arithmetic is lazy only if all its users in the block are lazy and it leads to an address.
        let (mut leads_to_load, mut has_eager_user) = (vec![false; self.insts.len()], vec![false; self.insts.len()]);
        for index in (0..self.insts.len()).rev() {
            let is_naming = matches!(
                self.insts[index].opcode,
                rows::SLICE | rows::LOW | rows::HIGH | rows::PAIR | rows::GROUP | rows::FLIP | rows::CLEAR
            );
            let node = &mut self.nodes[index];
            node.is_lazy &= node.is_load
                || is_naming
                || leads_to_load[index]
                    && !has_eager_user[index]
                    && !self.insts[index].traits.any(Traits::WRITES_FLAGS);
            let (node, inputs) = (*node, self.inputs(index).collect::<SmallVec<[_; 8]>>());
            for input in inputs {
                leads_to_load[input] |= node.is_load || leads_to_load[index];
                has_eager_user[input] |= !node.is_lazy;
                self.nodes[input].needed_at =
                    self.nodes[input].needed_at.min(if node.is_lazy { node.needed_at } else { index });
            }
        }
        self.queue = (0..self.insts.len()).filter(|&index| self.nodes[index].is_load).collect();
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
                let must_go = |&earlier: &usize| is_end || self.insts[earlier].traits.any(Traits::LOADS);
                let earlier: Vec<usize> = (if is_end { 0 } else { unfenced }..index).filter(must_go).collect();
                earlier.into_iter().for_each(|earlier| self.issue(earlier, false));
                unfenced = index;
            }
            if sets_flags_for_next.is_some() {
                self.inputs(index + 1).collect::<Vec<_>>().into_iter().for_each(|input| self.issue(input, false));
            }
            if !self.nodes[index].is_lazy {
                self.issue(index, true);
            }
        }
    }

    /// Emits an instruction after whatever it still needs.
    fn issue(&mut self, root: usize, starts_batches: bool) {
        let mut pending: SmallVec<[usize; 16]> = smallvec![root];
        while let Some(&index) = pending.last() {
            if self.nodes[index].is_done {
                pending.pop();
                continue;
            }
            let count = pending.len();
            pending.extend(self.inputs(index).rev().filter(|&input| !self.nodes[input].is_done));
            if pending.len() > count {
                continue;
            }
            if self.nodes[index].is_load && starts_batches {
                self.batch(index);
            } else {
                self.nodes[index].is_done = true;
                self.machine.insts.push(self.insts[index]);
            }
        }
    }

    /// Whether a load could go now, waiting for no other load.
    fn is_ready(&self, load: usize) -> bool {
        let mut pending: Vec<usize> = self.inputs(load).collect();
        for _ in 0..MAX_PULLED {
            pending.retain(|&index| !self.nodes[index].is_done);
            let Some(index) = pending.pop() else {
                return self.nodes[load].fence.is_none_or(|fence| self.nodes[fence].is_done);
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
        let (mut loads, mut filled) = (vec![first], size(first));
        for &load in self.queue.iter().rev().take(WINDOW).filter(|&&load| load != first && !self.nodes[load].is_done) {
            // An address that is not there yet takes two registers until its load has gone.
            let cost = size(load) + 2 * u32::from(self.inputs(load).any(|input| !self.nodes[input].is_done));
            if filled + cost <= BATCH_REGISTERS && self.is_ready(load) {
                filled += cost;
                loads.push(load);
            }
        }
        let addresses: Vec<usize> = loads.iter().flat_map(|&load| self.inputs(load)).collect();
        addresses.into_iter().chain(loads).for_each(|index| self.issue(index, false));
    }
}
