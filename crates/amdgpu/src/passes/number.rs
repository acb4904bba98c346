//! Removes the instructions that repeat an earlier one of their block, as addresses and constants often do.

use super::{EFFECTS, only_result};
use lemmac_codegen::machine::{MInst, MachineFunction, VReg};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::Hasher;

fn hash(machine: &MachineFunction, inst: &MInst) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u16(inst.opcode.0);
    inst.immediates.iter().for_each(|&immediate| hasher.write_i64(immediate));
    for input in &machine.operands_of(inst)[1..] {
        hasher.write_u64(u64::from(input.vreg.0) << 16 | u64::from(input.reg.0));
    }
    hasher.finish()
}

/// Requires two instructions with one result each.
fn are_equal(machine: &MachineFunction, left: &MInst, right: &MInst) -> bool {
    let class = |inst| machine.classes[machine.operands_of(inst)[0].vreg.index()];
    let inputs = |inst| machine.operands_of(inst)[1..].iter().map(|input| (input.vreg, input.reg));
    (left.opcode, left.immediates, class(left)) == (right.opcode, right.immediates, class(right))
        && inputs(left).eq(inputs(right))
}

pub fn number(machine: &mut MachineFunction) {
    let mut names: Vec<VReg> = (0..machine.classes.len()).map(VReg::new).collect();
    // By hash, the index of an instruction that stays.
    let (mut known, mut end) = (FxHashMap::<u64, u32>::default(), 0);
    for block in machine.block_ids() {
        let (start, range) = (end, machine[block].insts.clone());
        debug_assert!(start <= range.start, "the blocks' instructions are in order");
        known.clear();
        known.reserve(range.len() / 2);
        for index in range {
            let inst = machine.insts[index as usize];
            for operand in &mut machine.operands[inst.operand_range()] {
                operand.vreg = names.get(operand.vreg.index()).copied().unwrap_or_default();
            }
            if let Some(result) = only_result(machine, &inst).filter(|_| !inst.traits.any(EFFECTS)) {
                let key = hash(machine, &inst) ^ u64::from(machine.classes[result.index()].0);
                let first = *known.entry(key).or_insert(end);
                let earlier = &machine.insts[first as usize];
                if first != end && are_equal(machine, earlier, &inst) {
                    names[result.index()] = machine.operands_of(earlier)[0].vreg;
                    continue;
                }
            }
            machine.insts[end as usize] = inst;
            end += 1;
        }
        machine[block].insts = start..end;
    }
    machine.insts.truncate(end as usize);
    machine.phi_inputs.iter_mut().filter(|input| input.is_some()).for_each(|input| *input = names[input.index()]);
}
