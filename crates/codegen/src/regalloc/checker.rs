//! Verifies an allocation symbolically, sharing nothing with the allocator.
//!
//! First the two functions are matched instruction by instruction, and each operand against its constraint. Then every
//! use becomes a demand that a location hold a value. Demands flow backwards, following moves to their sources and
//! phis to their inputs, until the value's definition writes that location. Anything else that writes it on the way is
//! an error, as is reaching the entry or passing the definition.

use crate::machine::{
    Constraint, MBlock, MInst, MachineFunction, Opcode, Operand, Reg, RegClass, RegisterInfo, Role, Traits, VReg,
};
use lemmac_ir::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeSet;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Location {
    Reg(Reg),
    Slot(i64),
}

type Demand = (Location, VReg);

/// Checks that `after`, which the allocator made from `before`, computes the same.
pub fn check_allocation(before: &MachineFunction, after: &MachineFunction, info: &RegisterInfo) -> Result<()> {
    let mut checker = Checker {
        before,
        after,
        info,
        originals: (0..before.classes.len()).map(VReg::new).collect(),
        constants: FxHashMap::default(),
        phis: FxHashMap::default(),
        edges: FxHashMap::default(),
    };
    checker.read_definitions();
    let result = checker.check_graph().and_then(|()| checker.check_demands());
    result.map_err(|fault| Error::new(format!("internal error: wrong register allocation: {fault}")))
}

type Verdict = std::result::Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}

struct Checker<'a> {
    before: &'a MachineFunction,
    after: &'a MachineFunction,
    info: &'a RegisterInfo,
    /// By value, the one that it is a plain copy of, or itself.
    originals: Vec<VReg>,
    constants: FxHashMap<VReg, &'a MInst>,
    /// Each phi's block and first input.
    phis: FxHashMap<VReg, (MBlock, usize)>,
    /// By edge of `after` where phis act: their block, and the old source's position among its predecessors.
    edges: FxHashMap<(MBlock, MBlock), (MBlock, usize)>,
}

impl Checker<'_> {
    fn is_plain_copy(&self, inst: &MInst) -> bool {
        let class = |operand: &Operand| self.before.classes[operand.vreg.index()];
        let operands = self.before.operands_of(inst);
        inst.opcode == Opcode::COPY
            && operands.iter().all(|operand| operand.constraint == Constraint::Any)
            && class(&operands[0]) == class(&operands[1])
    }

    fn is_inserted(&self, inst: &MInst) -> bool {
        inst.operand_count > 0 && inst.first_operand as usize >= self.before.operands.len()
    }

    fn read_definitions(&mut self) {
        let before = self.before;
        for block in before.block_ids() {
            self.phis.extend(before.phis_of(block).iter().map(|phi| (phi.result, (block, phi.first_input as usize))));
            for inst in before.insts_of(block) {
                let operands = before.operands_of(inst);
                if self.is_plain_copy(inst) {
                    self.originals[operands[0].vreg.index()] = self.originals[operands[1].vreg.index()];
                } else if inst.traits.any(Traits::REMATERIALIZABLE) {
                    self.constants.insert(operands[0].vreg, inst);
                }
            }
        }
    }

    fn check_graph(&mut self) -> Verdict {
        let (before, after) = (self.before, self.after);
        let (mut positions, mut listed) = (FxHashMap::default(), FxHashSet::default());
        for block in before.block_ids() {
            positions
                .extend(before[block].predecessors.iter().enumerate().map(|(index, &from)| ((from, block), index)));
        }
        for block in after.block_ids() {
            listed.extend(after[block].predecessors.iter().map(|&from| (from, block)));
        }
        for block in after.block_ids() {
            require!(after[block].phis.is_empty(), "{block:?} still has phis");
            for &to in &after[block].successors {
                require!(listed.remove(&(block, to)), "{to:?} does not list {block:?} as a predecessor");
            }
            self.check_instructions(block)?;
            let Some(old) = before.blocks.get(block.index()) else { continue };
            self.check_arrivals(block)?;
            require!(old.successors.len() == after[block].successors.len(), "{block:?} has other successors");
            for (&target, &next) in old.successors.iter().zip(&after[block].successors) {
                let is_split = next.index() >= before.blocks.len() && after[next].successors[..] == [target];
                require!(next == target || is_split, "{block:?} no longer leads to {target:?}");
                let is_indirect = before.terminator(block).traits.any(Traits::INDIRECT);
                require!(!is_indirect || after[next].label == before[target].label, "{next:?} lacks its label");
                // A new block that several edges share cannot tell which was taken, so there the phis act before it.
                let edge = if is_split && after[next].predecessors.len() == 1 { (next, target) } else { (block, next) };
                self.edges.insert(edge, (target, positions[&(block, target)]));
            }
        }
        require!(listed.is_empty(), "a block lists a predecessor that does not lead to it");
        Ok(())
    }

    /// Nothing may write the registers of an `ENTRY` between the call that fills them and the `ENTRY` itself.
    fn check_arrivals(&self, block: MBlock) -> Verdict {
        let (before, after) = (self.before, self.after);
        let insts = after.insts_of(block);
        let Some(position) = insts.iter().position(|inst| inst.opcode == Opcode::ENTRY) else { return Ok(()) };
        let follows_call = |source: &MBlock| before.terminator(*source).traits.any(Traits::CALL);
        require!(before[block].predecessors.iter().all(follows_call), "{block:?} has an entry after no call");
        let splits = after[block].predecessors.iter().filter(|source| source.index() >= before.blocks.len());
        for inst in splits.flat_map(|&split| after.insts_of(split)).chain(&insts[..position]) {
            let arrives = |reg: Reg| after.operands_of(&insts[position]).iter().any(|operand| operand.reg == reg);
            let is_harmless =
                after.operands_of(inst).iter().all(|operand| operand.role == Role::Use || !arrives(operand.reg));
            require!(is_harmless && inst.clobbers == 0, "{inst:?} destroys what arrives in {block:?}");
        }
        Ok(())
    }

    fn check_instructions(&self, block: MBlock) -> Verdict {
        let (before, after) = (self.before, self.after);
        let is_old = block.index() < before.blocks.len();
        let may_vanish = |inst: &MInst| inst.traits.any(Traits::REMATERIALIZABLE) || self.is_plain_copy(inst);
        let mut expected = if is_old { before.insts_of(block) } else { &[] }.iter();
        require!(after.terminator(block).traits.any(Traits::TERMINATOR), "{block:?} has no terminator");
        for inst in after.insts_of(block) {
            if self.is_inserted(inst) {
                let is_move = matches!(inst.opcode, Opcode::COPY | Opcode::SPILL | Opcode::RELOAD);
                require!(is_move || inst.traits.any(Traits::REMATERIALIZABLE), "{block:?} has a stray {inst:?}");
                self.check_registers(inst, after.operands_of(inst), true)?;
            } else if is_old {
                let is_same = |old: &MInst| {
                    (old.opcode, old.traits, old.clobbers, old.immediates, old.operand_range())
                        == (inst.opcode, inst.traits, inst.clobbers, inst.immediates, inst.operand_range())
                };
                let old = expected.find(|old| is_same(old) || !may_vanish(old));
                require!(old.is_some_and(is_same), "{block:?} has {inst:?} in place of {old:?}");
                self.check_constraints(inst)?;
                self.check_registers(inst, before.operands_of(inst), false)?;
            } else {
                require!(inst.opcode == Opcode::JUMP, "the new {block:?} has {inst:?}");
            }
        }
        require!(expected.next().is_none(), "{block:?} has lost its end");
        Ok(())
    }

    fn check_constraints(&self, inst: &MInst) -> Verdict {
        let (wanted, given) = (self.before.operands_of(inst), self.after.operands_of(inst));
        for (index, (operand, reg)) in wanted.iter().zip(given.iter().map(|operand| operand.reg)).enumerate() {
            let is_met = match operand.constraint {
                Constraint::Follows => reg.0 == given[index - 1].reg.0 + 1,
                Constraint::Any => true,
                Constraint::Fixed => reg == operand.reg,
                Constraint::Tied => reg == given[0].reg,
            };
            require!(is_met, "{operand:?} of {inst:?} is in {reg:?}");
            if operand.role == Role::Use || operand.vreg.is_none() {
                continue;
            }
            for (other_index, other) in wanted.iter().enumerate().filter(|&(other_index, _)| other_index != index) {
                let may_share =
                    other.role == Role::Use && (operand.role == Role::Def || other.constraint == Constraint::Tied);
                require!(may_share || given[other_index].reg != reg, "{inst:?} writes {reg:?} over {other:?}");
            }
        }
        Ok(())
    }

    fn check_registers(&self, inst: &MInst, wanted: &[Operand], may_use_scratch: bool) -> Verdict {
        for (operand, given) in wanted.iter().zip(self.after.operands_of(inst)) {
            if operand.vreg.is_none() {
                continue;
            }
            let (reg, class) = (given.reg, self.before.classes[operand.vreg.index()]);
            let bank = &self.info.banks[self.info.classes[class.0 as usize].bank as usize];
            let is_allocatable = bank.allocatable.contains(&reg) && !self.before.reserved.contains(&reg);
            let is_demanded = || {
                let is_fixed_there = |operand: &Operand| operand.vreg.is_some() && operand.reg == reg;
                operand.constraint != Constraint::Any
                    || may_use_scratch && self.before.operands.iter().any(is_fixed_there)
            };
            require!(is_allocatable || may_use_scratch && reg == bank.scratch || is_demanded(), "{inst:?} has {reg:?}");
            let is_saved = !self.info.callee_saved.contains(&reg) || self.after.used_callee_saved.contains(&reg);
            require!(operand.role == Role::Use || is_saved, "{inst:?} writes {reg:?}, which is not saved");
        }
        Ok(())
    }

    fn check_demands(&self) -> Verdict {
        let count = self.after.blocks.len();
        // By block: the demands at its end that have not been followed yet, and those at its start that have.
        let mut fresh: Vec<Vec<Demand>> = vec![Vec::new(); count];
        let mut seen: Vec<FxHashSet<Demand>> = vec![FxHashSet::default(); count];
        let mut is_visited = vec![false; count];
        let mut pending: BTreeSet<MBlock> = self.after.block_ids().collect();
        let mut cursor = MBlock::NONE;
        while let Some(&block) = pending.range(..cursor).next_back().or(pending.last()) {
            pending.remove(&block);
            cursor = block;
            let mut demands = Demands::default();
            fresh[block.index()].drain(..).for_each(|(location, value)| demands.add(location, value));
            let is_first_visit = !std::mem::replace(&mut is_visited[block.index()], true);
            for inst in self.after.insts_of(block).iter().rev() {
                let result = if self.is_inserted(inst) {
                    self.step_inserted(inst, &mut demands)
                } else if block.index() < self.before.blocks.len() {
                    self.step_original(inst, &mut demands, is_first_visit)
                } else {
                    Ok(())
                };
                result.map_err(|fault| format!("in {block:?}, {inst:?} {fault}"))?;
            }
            for (location, value) in demands.iter().filter(|&demand| seen[block.index()].insert(demand)) {
                require!(block != MBlock(0), "nothing puts {value:?} in {location:?}");
                for &source in &self.after[block].predecessors {
                    let value = self.across_edge(source, block, value);
                    if value.is_some() {
                        fresh[source.index()].push((location, value));
                        pending.insert(source);
                    }
                }
            }
        }
        Ok(())
    }

    /// What a value is called at the end of `source`, or `NONE` if anything will do.
    fn across_edge(&self, source: MBlock, block: MBlock, value: VReg) -> VReg {
        if let Some(&(phi_block, first_input)) = self.phis.get(&value)
            && let Some(&(target, position)) = self.edges.get(&(source, block))
            && target == phi_block
        {
            let input = self.before.phi_inputs[first_input + position];
            return if input.is_some() { self.originals[input.index()] } else { input };
        }
        value
    }

    fn step_inserted(&self, inst: &MInst, demands: &mut Demands) -> Verdict {
        let operands = self.after.operands_of(inst);
        let (first, slot) = (Location::Reg(operands[0].reg), Location::Slot(inst.immediates[0]));
        let (to, from) = match inst.opcode {
            Opcode::COPY => (first, Location::Reg(operands[1].reg)),
            Opcode::SPILL => (slot, first),
            Opcode::RELOAD => (first, slot),
            _ => {
                for value in demands.take(first) {
                    let is_same = self.constants.get(&value).is_some_and(|old| {
                        (old.opcode, old.immediates) == (inst.opcode, inst.immediates)
                            && self.before.operands_of(old)[1..] == operands[1..]
                    });
                    require!(is_same, "does not make {value:?}");
                }
                return Ok(());
            }
        };
        let width = |class: RegClass| self.info.classes[class.0 as usize].spill_size;
        let moved = width(RegClass(inst.immediates[1] as u8));
        if inst.opcode != Opcode::COPY {
            let object = self.after.frame_objects.get(inst.immediates[0] as usize);
            require!(object.is_some_and(|slot| slot.is_spill_slot && slot.size >= moved.into()), "has no fit slot");
        }
        for value in demands.take(to) {
            require!(moved >= width(self.before.classes[value.index()]), "moves only part of {value:?}");
            demands.add(from, value);
        }
        Ok(())
    }

    fn step_original(&self, inst: &MInst, demands: &mut Demands, add_uses: bool) -> Verdict {
        let operands = || {
            let regs = self.after.operands_of(inst).iter().map(|operand| Location::Reg(operand.reg));
            self.before.operands_of(inst).iter().zip(regs).filter(|(operand, _)| operand.vreg.is_some())
        };
        for (operand, location) in operands().filter(|(operand, _)| operand.role != Role::Use) {
            let defined = self.originals[operand.vreg.index()];
            for value in demands.take(location) {
                require!(value == defined, "overwrites {value:?} in {location:?}");
            }
            require!(!demands.wants(operand.vreg), "leaves an old {defined:?} in use elsewhere");
        }
        if inst.clobbers != 0 {
            for (&reg, values) in &demands.registers {
                for value in values {
                    let class = self.before.classes[value.index()];
                    let survivors = self.info.clobbers[inst.clobbers as usize][class.0 as usize];
                    require!(survivors.contains(&reg), "destroys {value:?} in {reg:?}");
                }
            }
        }
        for (operand, location) in operands().filter(|(operand, _)| add_uses && operand.role == Role::Use) {
            demands.add(location, self.originals[operand.vreg.index()]);
        }
        Ok(())
    }
}

type ValueSet = SmallVec<[VReg; 2]>;

/// What must be where at one point.
#[derive(Default)]
struct Demands {
    registers: FxHashMap<Reg, ValueSet>,
    slots: FxHashMap<i64, ValueSet>,
    /// In how many locations each value is wanted.
    counts: FxHashMap<VReg, u32>,
}

impl Demands {
    fn add(&mut self, location: Location, value: VReg) {
        let values = match location {
            Location::Reg(reg) => self.registers.entry(reg).or_default(),
            Location::Slot(slot) => self.slots.entry(slot).or_default(),
        };
        if !values.contains(&value) {
            values.push(value);
            *self.counts.entry(value).or_default() += 1;
        }
    }

    fn take(&mut self, location: Location) -> ValueSet {
        let values = match location {
            Location::Reg(reg) => self.registers.remove(&reg),
            Location::Slot(slot) => self.slots.remove(&slot),
        };
        values.iter().flatten().for_each(|value| *self.counts.entry(*value).or_default() -= 1);
        values.unwrap_or_default()
    }

    fn wants(&self, value: VReg) -> bool {
        self.counts.get(&value).is_some_and(|&count| count > 0)
    }

    fn iter(&self) -> impl Iterator<Item = Demand> {
        let registers = self.registers.iter().map(|(&reg, values)| (Location::Reg(reg), values));
        let slots = self.slots.iter().map(|(&slot, values)| (Location::Slot(slot), values));
        registers.chain(slots).flat_map(|(location, values)| values.iter().map(move |&value| (location, value)))
    }
}
