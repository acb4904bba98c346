//! Follows the values of variables through registers and spill slots.
//!
//! A forward data flow knows what each place holds. A definition puts a value in its register and makes all older
//! copies stale, moves copy what their source holds, and a join keeps what all its edges agree on.

use super::{Code, Home, Place};
use crate::machine::{MBlock, MInst, Opcode, Reg, Role, Traits, VReg};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;

/// Beyond this many places, the oldest is forgotten. It bounds the time for each instruction, and the rounds.
const MAX_KNOWN: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Slot(usize),
    Register(Reg),
}

type Known = Vec<(Holder, VReg)>;
type Ranges = FxHashMap<VReg, Vec<(Range<u32>, Place)>>;

/// For each virtual register that is a variable's home, where its value is.
pub fn track(code: Code) -> Ranges {
    let Code { machine, order, placement, .. } = code;
    let homes = machine.variable_homes.iter();
    let mut ranges: Ranges = homes
        .filter_map(|home| if let Home::Register(vreg) = *home { Some((vreg, Vec::new())) } else { None })
        .collect();
    if ranges.is_empty() {
        return ranges;
    }
    let mut entries = known_at_entries(code, &ranges);
    let (mut ends, mut start, mut before) = (placement.ends.iter(), 0, Known::new());
    for &block in order {
        let mut known = entries[block.index()].take().unwrap_or_default();
        for (inst, &end) in machine.insts_of(block).iter().zip(&mut ends) {
            before.clone_from(&known);
            step(code, &ranges, &mut known, inst);
            // A slot outlasts most registers. An epilogue destroys both.
            before.sort_by_key(|entry| matches!(entry.0, Holder::Register(_)));
            for entry in before.iter().filter(|_| !inst.traits.any(Traits::RETURN) && start < end) {
                // A debugger looks for a caller's variables just before the return address.
                let end = match inst.traits.any(Traits::CALL) && !known.contains(entry) {
                    false => end,
                    true if inst.traits.any(Traits::TERMINATOR) || known.iter().any(|other| other.1 == entry.1) => {
                        continue;
                    }
                    true => end - 1,
                };
                let place = match entry.0 {
                    Holder::Slot(object) => Place::Slot(placement.frame_offsets[object]),
                    Holder::Register(reg) => Place::Register((placement.dwarf_number)(reg)),
                };
                let list = ranges.entry(entry.1).or_default();
                match list.last_mut() {
                    Some((last, _)) if last.end > start => {}
                    Some((last, same)) if last.end == start && *same == place => last.end = end,
                    _ => list.push((start..end, place)),
                }
            }
            start = end;
        }
    }
    ranges
}

/// By block. What is known there only shrinks once it is reached.
fn known_at_entries(code: Code, tracked: &Ranges) -> Vec<Option<Known>> {
    let mut entries = vec![None; code.machine.blocks.len()];
    entries[0] = Some(Known::new());
    let mut pending = BTreeSet::from([MBlock(0)]);
    while let Some(block) = pending.pop_first() {
        let mut known = entries[block.index()].clone().unwrap_or_default();
        code.machine.insts_of(block).iter().for_each(|inst| step(code, tracked, &mut known, inst));
        for &next in &code.machine[block].successors {
            let count = entries[next.index()].as_ref().map(Vec::len);
            let entry = entries[next.index()].get_or_insert_with(|| known.clone());
            entry.retain(|fact| known.contains(fact));
            if count != Some(entry.len()) {
                pending.insert(next);
            }
        }
    }
    entries
}

fn step(Code { machine, registers, .. }: Code, tracked: &Ranges, known: &mut Known, inst: &MInst) {
    let operands = machine.operands_of(inst);
    let (register, slot) =
        (|index: usize| Holder::Register(operands[index].reg), Holder::Slot(inst.immediates[0] as usize));
    let moved = match inst.opcode {
        Opcode::COPY => Some((register(0), register(1))),
        Opcode::SPILL => Some((slot, register(0))),
        Opcode::RELOAD => Some((register(0), slot)),
        _ => None,
    };
    let hold = |known: &mut Known, holder: Holder, value: Option<VReg>| {
        known.retain(|entry| entry.0 != holder);
        known.extend(value.map(|value| (holder, value)));
        if known.len() > MAX_KNOWN {
            known.remove(0);
        }
    };
    if let Some((to, from)) = moved {
        let value = known.iter().find(|entry| entry.0 == from).map(|entry| entry.1);
        return hold(known, to, value);
    }
    // Only the allocator's own stores are understood, and an instruction's expansion may use the scratch registers.
    let is_slot = |object: i64| machine.frame_objects.get(object as usize).is_some_and(|object| object.is_spill_slot);
    let writes_slots =
        inst.traits.any(Traits::STORES) && inst.traits.any(Traits::USES_FRAME) && is_slot(inst.immediates[2]);
    known.retain(|&(holder, value)| match holder {
        Holder::Slot(_) => !writes_slots,
        Holder::Register(reg) if inst.clobbers == 0 => registers.banks.iter().all(|bank| bank.scratch != reg),
        Holder::Register(reg) => {
            registers.clobbers[inst.clobbers as usize][machine.classes[value.index()].0 as usize].contains(&reg)
        }
    });
    for operand in operands.iter().filter(|operand| operand.role != Role::Use) {
        known.retain(|entry| entry.1 != operand.vreg);
        hold(known, Holder::Register(operand.reg), tracked.contains_key(&operand.vreg).then_some(operand.vreg));
    }
}
