//! Merges loads and stores with their neighbours, before registers are allocated.
//!
//! Two accesses to adjacent memory become one pair: loads at the place of the first, stores at that of the second. An
//! access and an increment of its base become one that writes the base back.

use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{Constraint, MInst, MachineFunction, Opcode, Operand, Role, Traits, VReg};
use std::ops::Range;

/// How many instructions away a partner is sought.
const WINDOW: usize = 10;

/// Marks an instruction that was merged into another.
const MERGED: Opcode = Opcode(u16::MAX);

/// A row that takes a base and an offset, and the rows that it can merge into.
#[derive(Clone, Copy)]
struct Forms {
    size: i64,
    pair: Option<Opcode>,
    /// The base is increased before the access, or after it.
    before: Opcode,
    after: Opcode,
}

macro_rules! forms {
    ($opcode:expr; $($plain:ident $size:literal $before:ident $after:ident $($pair:ident)?,)*) => {
        match $opcode {
            $(rows::$plain => Some(Forms {
                size: $size,
                pair: [$(rows::$pair)?].first().copied(),
                before: rows::$before,
                after: rows::$after,
            }),)*
            _ => None,
        }
    };
}

#[inline]
fn forms_of(opcode: Opcode) -> Option<Forms> {
    forms!(opcode;
        LDR_B 1 LDR_PRE_B LDR_POST_B,
        LDR_H 2 LDR_PRE_H LDR_POST_H,
        LDR_W 4 LDR_PRE_W LDR_POST_W LDP_W,
        LDR_X 8 LDR_PRE_X LDR_POST_X LDP_X,
        LDR_SB_W 1 LDR_PRE_SB_W LDR_POST_SB_W,
        LDR_SH_W 2 LDR_PRE_SH_W LDR_POST_SH_W,
        LDR_SB_X 1 LDR_PRE_SB_X LDR_POST_SB_X,
        LDR_SH_X 2 LDR_PRE_SH_X LDR_POST_SH_X,
        LDR_SW_X 4 LDR_PRE_SW_X LDR_POST_SW_X LDP_SW,
        LDR_HALF 2 LDR_PRE_HALF LDR_POST_HALF,
        LDR_S 4 LDR_PRE_S LDR_POST_S LDP_S,
        LDR_D 8 LDR_PRE_D LDR_POST_D LDP_D,
        LDR_Q 16 LDR_PRE_Q LDR_POST_Q LDP_Q,
        STR_B 1 STR_PRE_B STR_POST_B,
        STR_H 2 STR_PRE_H STR_POST_H,
        STR_W 4 STR_PRE_W STR_POST_W STP_W,
        STR_X 8 STR_PRE_X STR_POST_X STP_X,
        STR_HALF 2 STR_PRE_HALF STR_POST_HALF,
        STR_S 4 STR_PRE_S STR_POST_S STP_S,
        STR_D 8 STR_PRE_D STR_POST_D STP_D,
        STR_Q 16 STR_PRE_Q STR_POST_Q STP_Q,
    )
}

#[derive(Clone, Copy)]
struct Access {
    base: Operand,
    /// The frame object, if the base stands for one.
    object: i64,
    offset: i64,
    size: i64,
}

impl Access {
    fn of(function: &MachineFunction, inst: &MInst) -> Option<Self> {
        let size = match inst.opcode {
            rows::LDP_W | rows::LDP_SW | rows::STP_W | rows::LDP_S | rows::STP_S => 8,
            rows::LDP_X | rows::STP_X | rows::LDP_D | rows::STP_D => 16,
            rows::LDP_Q | rows::STP_Q => 32,
            opcode => forms_of(opcode)?.size,
        };
        let [offset, _, object] = inst.immediates;
        Some(Self { base: *function.operands_of(inst).last()?, object, offset, size })
    }

    fn has_base_of(self, other: Self) -> bool {
        (self.base.vreg, self.object) == (other.base.vreg, other.object)
    }

    fn is_apart_from(self, other: Self) -> bool {
        if self.has_base_of(other) {
            self.offset.abs_diff(other.offset) >= if self.offset < other.offset { self.size } else { other.size } as u64
        } else {
            self.base.vreg.is_none() && other.base.vreg.is_none()
        }
    }
}

pub fn merge(function: &mut MachineFunction) {
    let mut count = 0;
    // The blocks' instructions follow one another, so they can be compacted in place.
    for block in function.block_ids() {
        let (start, end) = (function[block].insts.start as usize, function[block].insts.end as usize);
        debug_assert!(start >= count);
        for index in start..end {
            let (inst, first) = (&function.insts[index], start.max(index.saturating_sub(WINDOW)));
            if matches!(inst.opcode, rows::ADD_IMM_X | rows::SUB_IMM_X) {
                write_back(function, first..end.min(index + WINDOW), index);
            } else if let Some(pair) = forms_of(inst.opcode).and_then(|forms| forms.pair) {
                make_pair(function, first, index, pair);
            }
        }
        let new_start = count as u32;
        for index in start..end {
            if function.insts[index].opcode != MERGED {
                function.insts[count] = function.insts[index];
                count += 1;
            }
        }
        function[block].insts = new_start..count as u32;
    }
    function.insts.truncate(count);
}

pub fn remove(inst: &mut MInst) {
    (inst.opcode, inst.traits, inst.operand_count) = (MERGED, Traits::NONE, 0);
}

fn make_pair(function: &mut MachineFunction, first: usize, late: usize, opcode: Opcode) -> Option<()> {
    let inst = function.insts[late];
    let access = Access::of(function, &inst)?;
    let (early, partner) = (first..late).rev().find_map(|early| {
        let other = Some(&function.insts[early]).filter(|other| other.opcode == inst.opcode)?;
        let partner = Access::of(function, other)?;
        let is_adjacent = partner.has_base_of(access) && partner.offset.abs_diff(access.offset) == access.size as u64;
        is_adjacent.then_some((early, partner))
    })?;
    let is_load = inst.traits.any(Traits::LOADS);
    let (moved, hazards) = if is_load { (access, Traits::STORES) } else { (partner, Traits::LOADS | Traits::STORES) };
    let is_in_the_way = |other: &MInst| {
        other.traits.any(hazards) && !Access::of(function, other).is_some_and(|other| other.is_apart_from(moved))
    };
    let immediates = [access.offset.min(partner.offset), 0, access.object];
    if function.insts[early..=late].iter().any(|other| other.traits.any(Traits::ORDERED | Traits::CALL))
        || function.insts[early + 1..late].iter().any(is_in_the_way)
        || !ROWS[opcode.row()].fits(&immediates)
    {
        return None;
    }
    let order = if partner.offset < access.offset { [early, late] } else { [late, early] };
    let [low, high] = order.map(|index| function.operands_of(&function.insts[index])[0]);
    let (kept, removed) = if is_load { (early, late) } else { (late, early) };
    function.insts[kept] = function.new_inst(opcode, inst.traits, &[low, high, access.base], immediates, inst.loc);
    remove(&mut function.insts[removed]);
    Some(())
}

fn write_back(function: &mut MachineFunction, window: Range<usize>, increment: usize) -> Option<()> {
    let inst = function.insts[increment];
    let &[result, base] = function.operands_of(&inst) else { return None };
    let step = if inst.opcode == rows::ADD_IMM_X { inst.immediates[0] } else { -inst.immediates[0] };
    // Only the last reader of the old base will do: any other would need a copy of it.
    let names =
        |index: usize, vreg: VReg| function.operands_of(&function.insts[index]).iter().any(|it| it.vreg == vreg);
    let index = window.rev().find(|&index| index != increment && names(index, base.vreg))?;
    if base.vreg.is_none() || (increment + 1..=index).any(|between| names(between, result.vreg)) {
        return None;
    }
    let (access, forms) = (function.insts[index], forms_of(function.insts[index].opcode)?);
    let &[data, address] = function.operands_of(&access) else { return None };
    let opcode = match access.immediates[0] {
        0 => forms.after,
        offset if offset == step => forms.before,
        _ => return None,
    };
    if address.vreg != base.vreg || data.vreg == base.vreg || !ROWS[opcode.row()].fits(&[step, 0, 0]) {
        return None;
    }
    let tied = Operand { constraint: Constraint::Tied, ..Operand::new(Role::Use, base.vreg) };
    function.insts[index] = function.new_inst(opcode, access.traits, &[result, data, tied], [step, 0, 0], access.loc);
    remove(&mut function.insts[increment]);
    Some(())
}
