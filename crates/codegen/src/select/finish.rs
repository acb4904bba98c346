//! Puts the selected instructions in order, and replaces each alias by the register that it stands for.

use super::Scratch;
use crate::Target;
use crate::machine::{MachineFunction, VReg};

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

/// A phi is as wide as its widest input. This starts from nothing, so that it sees through cycles.
fn find_widths_of_phis(machine: &MachineFunction, scratch: &mut Scratch) {
    let Scratch { aliases, widths, .. } = scratch;
    machine.phis.iter().for_each(|phi| widths[phi.result.index()] = 0);
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        for block in machine.block_ids() {
            for phi in machine.phis_of(block) {
                let inputs = &machine.phi_inputs[phi.first_input as usize..][..machine[block].predecessors.len()];
                let known = widths[phi.result.index()];
                if known < 64 {
                    let width =
                        |&input: &VReg| if input.is_some() { widths[resolve(aliases, input).index()] } else { 64 };
                    let widest = inputs.iter().map(width).fold(known, u8::max);
                    changed |= std::mem::replace(&mut widths[phi.result.index()], widest) != widest;
                }
            }
        }
        if !changed {
            return;
        }
    }
    machine.phis.iter().for_each(|phi| widths[phi.result.index()] = 64);
}

pub(super) fn finish<T: Target>(machine: &mut MachineFunction, scratch: &mut Scratch) {
    find_widths_of_phis(machine, scratch);
    let Scratch { aliases, widths, reversed, .. } = scratch;
    let MachineFunction { blocks, insts, operands, phi_inputs, .. } = machine;
    insts.reserve(reversed.len());
    for block in blocks {
        let start = insts.len() as u32;
        for inst in reversed[block.insts.start as usize..block.insts.end as usize].iter().rev() {
            let operands = &mut operands[inst.operand_range()];
            for operand in operands.iter_mut() {
                operand.vreg = resolve(aliases, operand.vreg);
            }
            if let Some(kept) = T::kept_width(inst)
                && widths.get(operands[1].vreg.index()).is_some_and(|&width| width <= kept)
            {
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
