//! Removes what computed only halves that nothing reads.

use lemmac_codegen::machine::{MachineFunction, Operand, Role, Traits};

pub(super) fn remove_unused(machine: &mut MachineFunction) {
    const KEPT: Traits = Traits::TERMINATOR.with(Traits::STORES).with(Traits::ORDERED);
    let mut uses = vec![0u32; machine.classes.len()];
    let read = machine.operands.iter().filter(|operand| operand.role == Role::Use).map(|operand| operand.vreg);
    read.chain(machine.phi_inputs.iter().copied())
        .filter(|vreg| vreg.is_some())
        .for_each(|vreg| uses[vreg.index()] += 1);
    let (mut is_kept, mut are_flags_read) = (vec![true; machine.insts.len()], false);
    for (inst, is_kept) in machine.insts.iter().zip(&mut is_kept).rev() {
        let operands = machine.operands_of(inst);
        let is_read = |operand: &Operand| operand.role != Role::Use && uses.get(operand.vreg.index()) != Some(&0);
        *is_kept = inst.traits.any(KEPT)
            || operands.iter().any(is_read)
            || are_flags_read && inst.traits.any(Traits::WRITES_FLAGS);
        if *is_kept {
            are_flags_read =
                inst.traits.any(Traits::READS_FLAGS) || are_flags_read && !inst.traits.any(Traits::WRITES_FLAGS);
        } else {
            operands
                .iter()
                .filter(|operand| operand.role == Role::Use && operand.vreg.is_some())
                .for_each(|operand| uses[operand.vreg.index()] -= 1);
        }
    }
    let mut end = 0;
    for block in &mut machine.blocks {
        let start = end;
        for index in block.insts.clone().filter(|&index| is_kept[index as usize]) {
            machine.insts[end as usize] = machine.insts[index as usize];
            end += 1;
        }
        block.insts = start..end;
    }
    machine.insts.truncate(end as usize);
}
