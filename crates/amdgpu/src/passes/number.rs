//! Removes the instructions that repeat an earlier one of their block, as addresses and constants often do.

use super::{EFFECTS, only_result, rewrite_blocks};
use lemmac_codegen::machine::{MachineFunction, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub fn number(machine: &mut MachineFunction) {
    let mut names: Vec<VReg> = (0..machine.classes.len()).map(VReg::new).collect();
    let mut known = FxHashMap::default();
    rewrite_blocks(machine, |machine, insts| {
        known.clear();
        known.reserve(insts.len());
        for inst in insts {
            for operand in &mut machine.operands[inst.operand_range()] {
                operand.vreg = names.get(operand.vreg.index()).copied().unwrap_or_default();
            }
            if let Some(result) = only_result(machine, inst).filter(|_| !inst.traits.any(EFFECTS)) {
                let inputs: SmallVec<[_; 4]> =
                    machine.operands_of(inst)[1..].iter().map(|input| (input.vreg, input.reg)).collect();
                names[result.index()] = *known
                    .entry((inst.opcode, machine.classes[result.index()], inputs, inst.immediates))
                    .or_insert(result);
                if names[result.index()] != result {
                    continue;
                }
            }
            machine.insts.push(*inst);
        }
    });
    machine.phi_inputs.iter_mut().filter(|input| input.is_some()).for_each(|input| *input = names[input.index()]);
}
