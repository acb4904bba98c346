//! Improvements to selected code, each within one block, where `exec` does not change. All but `pairing` run
//! before operands are split, while a value of several registers is still one virtual register.

mod merge;
mod number;
mod pairing;
mod schedule;

pub use merge::merge_accesses;
pub use number::number;
pub use pairing::{assign_vcc, tie_accumulators};
pub use schedule::schedule;

use crate::encoding::{Encoding, Format};
use lemmac_codegen::machine::{MInst, MachineFunction, Role, Traits, VReg};

const EFFECTS: Traits =
    Traits::TERMINATOR.with(Traits::LOADS).with(Traits::STORES).with(Traits::ORDERED).with(Traits::READS_FLAGS);

fn format(inst: &MInst) -> Option<Format> {
    Encoding::of(inst.opcode).map(|encoding| encoding.format)
}

/// The value that an instruction defines, if that is all that it writes.
fn only_result(machine: &MachineFunction, inst: &MInst) -> Option<VReg> {
    match machine.operands_of(inst) {
        [first, rest @ ..]
            if first.role != Role::Use && first.vreg.is_some() && rest.iter().all(|other| other.role == Role::Use) =>
        {
            Some(first.vreg)
        }
        _ => None,
    }
}

/// Replaces each block's instructions by what `rewrite` makes of them.
fn rewrite_blocks(machine: &mut MachineFunction, mut rewrite: impl FnMut(&mut MachineFunction, &[MInst])) {
    let old = std::mem::take(&mut machine.insts);
    machine.insts.reserve(old.len() * 9 / 8);
    for block in machine.block_ids() {
        let (start, range) = (machine.insts.len() as u32, machine[block].insts.clone());
        rewrite(machine, &old[range.start as usize..range.end as usize]);
        machine[block].insts = start..machine.insts.len() as u32;
    }
}
