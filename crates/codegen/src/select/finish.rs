//! Puts the selected instructions in order, and replaces each alias by the register that it stands for.

use super::Scratch;
use crate::machine::{MachineFunction, Opcode, VReg};

/// More rounds than loops usually nest. If they are not enough, no phi counts as zero-extended.
const MAX_ROUNDS: usize = 8;

#[inline]
fn resolve(aliases: &mut [VReg], vreg: VReg) -> VReg {
    let mut found = vreg;
    while let Some(&next) = aliases.get(found.index()).filter(|next| next.is_some()) {
        found = next;
    }
    if found != vreg {
        aliases[vreg.index()] = found;
    }
    found
}

/// A phi's upper half is zero if that of every input is. This starts from yes, so that it sees through cycles.
fn find_clear_phis(machine: &MachineFunction, scratch: &mut Scratch) {
    let Scratch { aliases, clear_above, .. } = scratch;
    machine.phis.iter().for_each(|phi| clear_above[phi.result.index()] = true);
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        for block in machine.block_ids() {
            for phi in machine.phis_of(block) {
                let inputs = &machine.phi_inputs[phi.first_input as usize..][..machine[block].predecessors.len()];
                if clear_above[phi.result.index()]
                    && !inputs.iter().all(|&input| input.is_some() && clear_above[resolve(aliases, input).index()])
                {
                    (clear_above[phi.result.index()], changed) = (false, true);
                }
            }
        }
        if !changed {
            return;
        }
    }
    machine.phis.iter().for_each(|phi| clear_above[phi.result.index()] = false);
}

pub(super) fn finish(machine: &mut MachineFunction, scratch: &mut Scratch, zero_extend: Opcode) {
    find_clear_phis(machine, scratch);
    let Scratch { aliases, clear_above, reversed, .. } = scratch;
    let MachineFunction { blocks, insts, operands, phi_inputs, .. } = machine;
    insts.reserve(reversed.len());
    for block in blocks {
        let start = insts.len() as u32;
        for inst in reversed[block.insts.start as usize..block.insts.end as usize].iter().rev() {
            let operands = &mut operands[inst.operand_range()];
            for operand in operands.iter_mut() {
                operand.vreg = resolve(aliases, operand.vreg);
            }
            if inst.opcode == zero_extend && clear_above.get(operands[1].vreg.index()) == Some(&true) {
                aliases[operands[0].vreg.index()] = operands[1].vreg;
            } else {
                insts.push(*inst);
            }
        }
        block.insts = start..insts.len() as u32;
    }
    for input in phi_inputs {
        *input = resolve(aliases, *input);
    }
}
