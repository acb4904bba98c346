//! Turns the graph that each lane sees into the one that the wave runs, and writes the instructions that set `exec`.
//!
//! Vector registers are assigned by now. A block that all the lanes of an earlier block reach gets its mask by saving
//! that block's `exec`. Any other waiting block collects its mask edge by edge; those masks are carried along the new
//! graph as values in SSA form. No block runs without lanes, but for a few short ones that then do nothing.

use super::Shape;
use super::plan::{Node, Plan, Waiting, joined};
use crate::encoding::{Encoding, Format};
use crate::registers::{EXEC, SCALAR};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{
    MBlock, MBlockData, MInst, MachineFunction, Opcode, Operand, Phi, Reg, Role, Traits, VReg,
};
use lemmac_ir::{Error, Loc, Result};
use smallvec::SmallVec;

/// A block of at most this many vector instructions is cheaper to run with no lanes than to branch around.
const MAX_UNSKIPPED: usize = 8;
/// Each block on an edge that waits holds a mask, so where more edges meet, their blocks run at once.
const MAX_WAITING_EDGES: usize = 4;
const ZERO: Reg = Reg(128);

/// The mask so far of each waiting block that collects one. A missing one is empty.
type Masks = SmallVec<[(u32, VReg); 4]>;

/// An edge of the new graph whose target is not written yet.
struct Arrival {
    from: MBlock,
    /// Its position among that block's successors.
    slot: usize,
    masks: Masks,
    /// The position of the old block whose edge it is.
    source: u32,
}

struct Linearizer<'a> {
    machine: &'a mut MachineFunction,
    old: MachineFunction,
    order: Vec<MBlock>,
    /// By old block.
    positions: Vec<u32>,
    nodes: Vec<Node>,
    plan: Plan,
    /// The rest are by position.
    anchors: Vec<Option<u32>>,
    /// The `exec` of a block that is an anchor.
    saved: Vec<VReg>,
    /// The block before it has set `exec` for it.
    is_entered: Vec<bool>,
    arrivals: Vec<Vec<Arrival>>,
    /// A loop's first new block, and the waiting block of each of its phis of masks.
    headers: Vec<Option<(MBlock, Waiting)>>,
    zero: VReg,
}

/// Puts each block that the allocator made for an edge just before its target, or after its source if that is a latch.
fn full_order(machine: &MachineFunction, shape: &Shape) -> Vec<MBlock> {
    let mut keys = vec![0; machine.blocks.len()];
    shape.order.iter().enumerate().for_each(|(position, block)| keys[block.index()] = 3 * position + 1);
    for block in machine.block_ids().skip(shape.order.len()) {
        let (source, target) = (machine[block].predecessors[0], machine[block].successors[0]);
        let (from, to) = (keys[source.index()], keys[target.index()]);
        let is_one_of_many = machine[target].predecessors.len() > MAX_WAITING_EDGES
            && machine.terminator(source).opcode == rows::BRANCH_LANES
            && machine[source].loop_header == machine[target].loop_header;
        keys[block.index()] = if to <= from || is_one_of_many { from + 1 } else { to - 1 };
    }
    let mut order: Vec<MBlock> = machine.block_ids().collect();
    order.sort_by_key(|block| keys[block.index()]);
    order
}

pub fn linearize(machine: &mut MachineFunction, shape: &Shape) -> Result<()> {
    let order = full_order(machine, shape);
    let mut positions = vec![0; order.len()];
    (0u32..).zip(&order).for_each(|(position, block)| positions[block.index()] = position);
    let node = |&block: &MBlock| Node {
        successors: machine[block].successors.iter().map(|successor| positions[successor.index()]).collect(),
        is_divergent: machine.terminator(block).opcode == rows::BRANCH_LANES,
    };
    let nodes: Vec<Node> = order.iter().map(node).collect();
    let (plan, count) = (Plan::new(&nodes), order.len());
    let anchor = |(position, block): (usize, &MBlock)| {
        shape
            .anchors
            .get(block.index())
            .filter(|anchor| anchor.is_some() && plan.is_masked[position])
            .map(|anchor| positions[anchor.index()])
    };
    let anchors: Vec<Option<u32>> = order.iter().enumerate().map(anchor).collect();
    let mut saved = vec![VReg::NONE; count];
    anchors.iter().flatten().for_each(|&anchor| saved[anchor as usize] = machine.new_vreg(SCALAR));
    let old = MachineFunction {
        blocks: std::mem::take(&mut machine.blocks),
        insts: std::mem::take(&mut machine.insts),
        phis: std::mem::take(&mut machine.phis),
        phi_inputs: std::mem::take(&mut machine.phi_inputs),
        ..MachineFunction::default()
    };
    let (zero, arrivals) = (machine.new_vreg(SCALAR), (0..count).map(|_| Vec::new()).collect());
    let mut linearizer = Linearizer {
        machine,
        old,
        order,
        positions,
        nodes,
        plan,
        anchors,
        saved,
        is_entered: vec![false; count],
        arrivals,
        headers: vec![None; count],
        zero,
    };
    (0..count as u32).try_for_each(|position| linearizer.block(position))
}

fn reading(vreg: VReg) -> Operand {
    Operand::new(Role::Use, vreg)
}

const READ_EXEC: Operand = Operand::reserved(Role::Use, EXEC);
const WRITE_EXEC: Operand = Operand::reserved(Role::Def, EXEC);

impl Linearizer<'_> {
    fn current(&self) -> MBlock {
        MBlock::new(self.machine.blocks.len() - 1)
    }

    fn open_block(&mut self, position: u32) {
        let (old, start, phis) =
            (&self.old[self.order[position as usize]], self.machine.insts.len() as u32, self.machine.phis.len() as u32);
        let header = self.positions.get(old.loop_header.index()).and_then(|&at| self.headers[at as usize].as_ref());
        let loop_header = header.map_or(MBlock::NONE, |header| header.0);
        self.machine.blocks.push(MBlockData {
            insts: start..start,
            phis: phis..phis,
            loop_header,
            loop_depth: old.loop_depth,
            frequency: old.frequency,
            ..MBlockData::default()
        });
    }

    fn push(&mut self, inst: MInst) {
        let block = self.current();
        self.machine.insts.push(inst);
        self.machine[block].insts.end += 1;
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        let traits =
            if opcode == Opcode::JUMP { Traits::TERMINATOR } else { ROWS[opcode.row()].traits | Traits::ORDERED };
        let inst = self.machine.new_inst(opcode, traits, operands, [0; 3], Loc::UNKNOWN);
        self.push(inst);
    }

    fn compute(&mut self, opcode: Opcode, inputs: &[Operand]) -> VReg {
        let result = self.machine.new_vreg(SCALAR);
        self.emit(opcode, &[&[Operand::new(Role::Def, result)], inputs].concat());
        result
    }

    /// Gives the current block one more successor: the old block at `target`.
    fn edge(&mut self, source: u32, target: u32, masks: &Masks) {
        let from = self.current();
        let arrival = Arrival { from, slot: self.machine[from].successors.len(), masks: masks.clone(), source };
        self.machine[from].successors.push(MBlock::NONE);
        match self.headers[target as usize].clone() {
            Some((header, carried)) if target <= source => self.connect(&arrival, header, target, &carried),
            _ => self.arrivals[target as usize].push(arrival),
        }
    }

    /// Joins an edge to a block, and fills in its phis: first the old block's own, then those of `merged` masks.
    fn connect(&mut self, arrival: &Arrival, block: MBlock, position: u32, merged: &[u32]) {
        let (old_block, column) = (self.order[position as usize], self.machine[block].predecessors.len());
        self.machine[arrival.from].successors[arrival.slot] = block;
        self.machine[block].predecessors.push(arrival.from);
        let old_column =
            self.old[old_block].predecessors.iter().position(|&from| from == self.order[arrival.source as usize]);
        let own = self
            .old
            .phis_of(old_block)
            .iter()
            .map(|phi| old_column.map_or(VReg::NONE, |at| self.old.phi_inputs[phi.first_input as usize + at]));
        let masks = merged
            .iter()
            .map(|target| arrival.masks.iter().find(|entry| entry.0 == *target).map_or(self.zero, |entry| entry.1));
        for (phi, input) in self.machine[block].phis.clone().zip(own.chain(masks)) {
            let first_input = self.machine.phis[phi as usize].first_input as usize;
            self.machine.phi_inputs[first_input + column] = input;
        }
    }

    /// Opens the first new block for an old one, and returns the masks there.
    fn enter(&mut self, position: u32) -> Result<Masks> {
        let (at, arrivals) = (position as usize, std::mem::take(&mut self.arrivals[position as usize]));
        let old_block = self.order[at];
        let is_header = self.old[old_block].predecessors.iter().any(|from| self.positions[from.index()] >= position);
        if self.plan.is_masked[at] && !self.old.phis_of(old_block).is_empty() || arrivals.is_empty() && position > 0 {
            return Err(Error::new("a bug in lemmac: the two plans of a function's masks disagree"));
        }
        let (mut masks, mut merged) = (Masks::new(), Waiting::new());
        for &target in
            self.plan.waiting[at].iter().chain([&position]).filter(|&&target| self.anchors[target as usize].is_none())
        {
            let mut arriving = arrivals.iter().map(|arrival| arrival.masks.iter().find(|entry| entry.0 == target));
            let first = arriving.next().flatten();
            if is_header && target != position || arriving.any(|other| other != first) {
                merged.push(target);
            } else {
                masks.extend(first.copied());
            }
        }
        self.headers[at] = is_header.then(|| (MBlock::new(self.machine.blocks.len()), merged.clone()));
        self.open_block(position);
        let (block, first_merged) = (self.current(), masks.len());
        masks.extend(merged.iter().map(|&target| (target, self.machine.new_vreg(SCALAR))));
        let results = self
            .old
            .phis_of(old_block)
            .iter()
            .map(|phi| phi.result)
            .chain(masks[first_merged..].iter().map(|entry| entry.1));
        for result in results {
            let first_input = self.machine.phi_inputs.len();
            self.machine.phis.push(Phi { result, first_input: first_input as u32 });
            self.machine.phi_inputs.resize(first_input + arrivals.len() + usize::from(is_header), VReg::NONE);
            self.machine[block].phis.end += 1;
        }
        arrivals.iter().for_each(|arrival| self.connect(arrival, block, position, &merged));
        Ok(masks)
    }

    /// Whether running a block with no lanes changes nothing, costs little, and ends where skipping it would.
    fn is_harmless(&self, position: u32, next: u32) -> bool {
        let insts = self.old.insts_of(self.order[position as usize]);
        let is_quiet = |inst: &MInst| match inst.opcode {
            Opcode::JUMP | Opcode::COPY => true,
            opcode if opcode.0 < Opcode::FIRST_ROW => false,
            opcode => match Encoding::of(opcode).map(|encoding| encoding.format) {
                Some(Format::Sop1 | Format::Sop2 | Format::Sopc) => !inst.traits.any(Traits::ORDERED),
                Some(format) => format.is_valu() && !inst.traits.any(Traits::ORDERED),
                None => false,
            },
        };
        insts.len() <= MAX_UNSKIPPED + 1
            && insts.iter().all(is_quiet)
            && self.nodes[position as usize].successors[0] >= next
    }

    fn block(&mut self, position: u32) -> Result<()> {
        let (at, mut masks) = (position as usize, self.enter(position)?);
        let waiting = self.plan.waiting[at].clone();
        if let Some(anchor) = self.anchors[at] {
            self.emit(rows::S_MOV, &[WRITE_EXEC, reading(self.saved[anchor as usize])]);
        } else if self.plan.is_masked[at] {
            let own =
                masks.iter().position(|entry| entry.0 == position).map_or(self.zero, |found| masks.remove(found).1);
            if !self.is_entered[at] {
                self.emit(rows::S_MOV, &[WRITE_EXEC, reading(own)]);
            }
            if let Some(&next) = waiting.first().filter(|&&next| !self.is_harmless(position, next)) {
                self.emit(rows::BRANCH_NO_LANES, &[]);
                self.edge(position, next, &masks);
                self.fall_into_new_block(position);
            }
        }
        let range = self.old[self.order[at]].insts.clone();
        for index in range.start..range.end - 1 {
            self.push(self.old.insts[index as usize]);
            if self.old.insts[index as usize].opcode == Opcode::ENTRY {
                let operands = [Operand::new(Role::Def, self.zero), Operand::reserved(Role::Use, ZERO)];
                let inst =
                    self.machine.new_inst(rows::S_MOV, Traits::REMATERIALIZABLE, &operands, [0; 3], Loc::UNKNOWN);
                self.push(inst);
            }
        }
        let terminator = self.old.insts[range.end as usize - 1];
        if self.nodes[at].is_divergent {
            self.divergent_branch(position, self.machine.operands_of(&terminator)[0], &waiting, masks);
        } else {
            self.uniform_branch(position, terminator, &waiting, &masks);
        }
        Ok(())
    }

    fn fall_into_new_block(&mut self, position: u32) {
        let from = self.current();
        self.open_block(position);
        self.link(from, self.machine[from].successors.len());
    }

    /// Makes the current block successor `slot` of another.
    fn link(&mut self, from: MBlock, slot: usize) {
        let block = self.current();
        let successors = &mut self.machine[from].successors;
        successors.resize(successors.len().max(slot + 1), MBlock::NONE);
        successors[slot] = block;
        self.machine[block].predecessors.push(from);
    }

    fn save_exec(&mut self, position: u32) {
        if self.saved[position as usize].is_some() {
            self.emit(rows::S_MOV, &[Operand::new(Role::Def, self.saved[position as usize]), READ_EXEC]);
        }
    }

    fn collects(&self, target: u32) -> bool {
        self.plan.is_masked[target as usize] && self.anchors[target as usize].is_none()
    }

    /// Adds `exec`, or the lanes of it that `filter` picks, to a block's mask.
    fn add_lanes(&mut self, masks: &mut Masks, target: u32, filter: Option<(Opcode, Operand)>) {
        let known = masks.iter().position(|entry| entry.0 == target).map(|found| masks.remove(found).1);
        let lanes = filter.map(|(opcode, condition)| self.compute(opcode, &[READ_EXEC, condition]));
        let mask = match (known, lanes) {
            (None, Some(lanes)) => lanes,
            (None, None) => self.compute(rows::S_MOV, &[READ_EXEC]),
            (Some(known), lanes) => self.compute(rows::S_OR, &[reading(known), lanes.map_or(READ_EXEC, reading)]),
        };
        masks.push((target, mask));
    }

    /// Ends the current block with an edge that all its lanes take.
    fn jump(&mut self, position: u32, target: u32, waiting: &[u32], mut masks: Masks) {
        if target > position && self.collects(target) {
            self.add_lanes(&mut masks, target, None);
        }
        self.emit(Opcode::JUMP, &[]);
        self.edge(position, if target > position { joined(waiting, [target])[0] } else { target }, &masks);
    }

    fn uniform_branch(&mut self, position: u32, terminator: MInst, waiting: &[u32], masks: &Masks) {
        self.save_exec(position);
        let successors = self.nodes[position as usize].successors.clone();
        if let [only] = successors[..] {
            return self.jump(position, only, waiting, masks.clone());
        }
        self.push(terminator);
        // Two edges may go on at the same block, and then one needs a block of its own.
        let next = |target: u32| if target > position { joined(waiting, [target])[0] } else { target };
        let (from, mut indirect) = (self.current(), SmallVec::<[(usize, u32); 2]>::new());
        for (slot, &target) in successors.iter().enumerate() {
            if target > position && self.collects(target) || slot == 1 && next(target) == next(successors[0]) {
                self.machine[from].successors.push(MBlock::NONE);
                indirect.push((slot, target));
            } else {
                self.edge(position, next(target), masks);
            }
        }
        for (slot, target) in indirect {
            self.open_block(position);
            self.link(from, slot);
            self.jump(position, target, waiting, masks.clone());
        }
    }

    fn divergent_branch(&mut self, position: u32, condition: Operand, waiting: &[u32], mut masks: Masks) {
        let successors = self.nodes[position as usize].successors.clone();
        let next = joined(waiting, successors.iter().copied().filter(|&target| target > position))[0];
        // The successor that runs at once needs no mask of its own.
        let is_direct = |&target: &u32| {
            target <= position
                || target == next
                    && self.old[self.order[target as usize]].predecessors.len() == 1
                    && self.collects(target)
        };
        let direct = successors.iter().copied().filter(is_direct).min();
        let filters = [rows::S_AND, rows::S_AND_NOT];
        for (&target, filter) in successors.iter().zip(filters) {
            if Some(target) != direct && self.collects(target) {
                self.add_lanes(&mut masks, target, Some((filter, condition)));
            }
        }
        let saved = self.saved[position as usize];
        match direct.map(|target| usize::from(target == successors[1])) {
            Some(slot) if saved.is_some() => self
                .emit([rows::ENTER_LANES, rows::ENTER_OTHER_LANES][slot], &[Operand::new(Role::Def, saved), condition]),
            Some(slot) => self.emit(filters[slot], &[WRITE_EXEC, READ_EXEC, condition]),
            None => self.save_exec(position),
        }
        match direct {
            Some(header) if header <= position => {
                self.emit(rows::BRANCH_ANY_LANE, &[]);
                self.edge(position, header, &masks);
            }
            _ => {
                direct.into_iter().for_each(|target| self.is_entered[target as usize] = true);
                self.emit(Opcode::JUMP, &[]);
            }
        }
        self.edge(position, next, &masks);
    }
}
