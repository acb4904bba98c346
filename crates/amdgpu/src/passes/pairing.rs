//! Steers the allocator towards the registers that let `emit::dual` pair instructions.

use crate::registers::VCC;
use crate::rows;
use lemmac_codegen::machine::{Constraint, MachineFunction, Operand, Role, Traits, VReg};

fn count_uses(machine: &MachineFunction) -> Vec<u32> {
    let mut uses = vec![0; machine.classes.len()];
    let operands = machine.insts.iter().flat_map(|inst| machine.operands_of(inst));
    let read = operands.filter(|operand| operand.role == Role::Use).map(|operand| operand.vreg);
    read.chain(machine.phi_inputs.iter().copied())
        .filter(|vreg| vreg.is_some())
        .for_each(|vreg| uses[vreg.index()] += 1);
    uses
}

/// A paired `fma` adds to its result's register. That costs no copy if the addend was made nearby for it alone.
pub fn tie_accumulators(machine: &mut MachineFunction) {
    if machine.insts.iter().all(|inst| inst.opcode != rows::V_FMA_F32) {
        return;
    }
    let (uses, mut homes) = (count_uses(machine), vec![None; machine.classes.len()]);
    for block in machine.block_ids() {
        machine.phis_of(block).iter().for_each(|phi| homes[phi.result.index()] = Some(block));
        for index in machine[block].insts.clone() {
            let inst = machine.insts[index as usize];
            let operands = &mut machine.operands[inst.operand_range()];
            if let (rows::V_FMA_F32, 0, [_, _, _, addend]) = (inst.opcode, inst.immediates[1], &mut *operands)
                && homes.get(addend.vreg.index()) == Some(&Some(block))
                && uses[addend.vreg.index()] == 1
                && machine.classes[addend.vreg.index()] == crate::registers::VECTOR
            {
                addend.constraint = Constraint::Tied;
            }
            if let [result, next, ..] = operands
                && (result.role, result.constraint, next.role) == (Role::Def, Constraint::Any, Role::Use)
                && result.vreg.is_some()
            {
                homes[result.vreg.index()] = Some(block);
            }
        }
    }
}

/// Paired selections, and the last step of a division, read their mask from VCC. It goes to the masks that these
/// read and that stay within a block, first come, first served.
pub fn assign_vcc(machine: &mut MachineFunction) {
    let is_division = |opcode| matches!(opcode, rows::V_DIV_UNSCALE_F32 | rows::V_DIV_UNSCALE_F64);
    let reads_vcc = |opcode| opcode == rows::V_SELECT || is_division(opcode);
    if !machine.insts.iter().any(|inst| reads_vcc(inst.opcode)) {
        return;
    }
    let uses = count_uses(machine);
    let (mut is_chosen, mut seen) = (vec![false; uses.len()], vec![Seen::default(); uses.len()]);
    for block in machine.block_ids() {
        // The last instruction that needs VCC for itself.
        let mut busy_until = 0;
        for (time, inst) in (machine[block].insts.start + 1..).zip(machine.insts_of(block)) {
            let operands = machine.operands_of(inst);
            for (position, operand) in operands.iter().enumerate().filter(|entry| entry.1.vreg.is_some()) {
                let follower = operands.get(position + 1).filter(|next| next.constraint == Constraint::Follows);
                let (vreg, is_alone) =
                    (operand.vreg.index(), operand.constraint == Constraint::Any && follower.is_none());
                if operand.role != Role::Use {
                    seen[vreg] = Seen { defined_at: if is_alone { time } else { 0 }, ..Seen::default() };
                    continue;
                }
                let seen = &mut seen[vreg];
                seen.uses += u32::from(is_alone && !inst.traits.any(Traits::TERMINATOR | Traits::CALL));
                seen.wants_vcc |= position == operands.len() - 1 && reads_vcc(inst.opcode);
                let is_local = seen.defined_at > machine[block].insts.start && seen.uses == uses[vreg];
                let is_displaced = is_division(inst.opcode) && position != operands.len() - 1;
                if seen.wants_vcc && is_local && seen.defined_at >= busy_until && !is_displaced {
                    (is_chosen[vreg], busy_until) = (true, time);
                }
            }
            if inst.traits.any(Traits::CALL) || is_division(inst.opcode) {
                busy_until = time + 1;
            }
        }
    }
    let is_chosen = |vreg: VReg| is_chosen.get(vreg.index()) == Some(&true);
    for inst in &mut machine.insts {
        for operand in machine.operands[inst.operand_range()].iter_mut().filter(|operand| is_chosen(operand.vreg)) {
            *operand = Operand::reserved(operand.role, VCC);
            inst.traits.0 &= !Traits::REMATERIALIZABLE.0;
        }
    }
}

/// What a walk has found of one virtual register so far.
#[derive(Clone, Copy, Default)]
struct Seen {
    /// Counts instructions from one. Zero if it cannot be in VCC.
    defined_at: u32,
    uses: u32,
    wants_vcc: bool,
}
