//! Merges loads, and stores, of neighbouring words into wider ones.
//!
//! Accesses with the same address registers form a bundle, which stays open until something that might touch the same
//! memory comes between. A merged load stands where the first of its parts stood, and a store where the last did.

use super::{format, rewrite_blocks};
use crate::encoding::{Encoding, Format};
use crate::registers::{Bank, bank_of, shape};
use crate::rows;
use lemmac_codegen::machine::{MInst, MachineFunction, Opcode, Operand, Reg, Role, Traits, VReg};
use smallvec::{SmallVec, smallvec};

/// More bundles than this are not kept open, which keeps the time linear.
const MAX_OPEN: usize = 64;

/// The rows that move one word. Those for more words follow each in the table.
const FIRST_ROWS: [Opcode; 7] = [
    rows::S_LOAD_B32,
    rows::GLOBAL_LOAD_B32,
    rows::SCRATCH_LOAD_B32,
    rows::DS_LOAD_B32,
    rows::GLOBAL_STORE_B32,
    rows::SCRATCH_STORE_B32,
    rows::DS_STORE_B32,
];

/// The indices of the instructions that go, with what takes their place. One may come several times.
type Replacements = Vec<(usize, Option<MInst>)>;

#[derive(Clone, Copy)]
struct Part {
    index: usize,
    offset: i64,
    words: i64,
    /// The value that it loads or stores.
    data: VReg,
}

struct Bundle {
    first_row: Opcode,
    format: Format,
    traits: Traits,
    address: SmallVec<[(VReg, Reg); 2]>,
    parts: SmallVec<[Part; 1]>,
}

impl Bundle {
    /// A bundle of one instruction, if that can be merged.
    fn of(machine: &MachineFunction, inst: &MInst, index: usize) -> Option<Self> {
        let rows = |first: Opcode| first.0..first.0 + if first == rows::S_LOAD_B32 { 5 } else { 4 };
        let first_row = FIRST_ROWS.into_iter().find(|&first| rows(first).contains(&inst.opcode.0))?;
        let (step, operands) = (inst.opcode.0 - first_row.0, machine.operands_of(inst));
        let words = if first_row == rows::S_LOAD_B32 { 1 << step } else { i64::from(step) + 1 };
        let position = usize::from(inst.traits.any(Traits::STORES));
        let address = operands
            .iter()
            .enumerate()
            .filter(|entry| entry.0 != position)
            .map(|(_, operand)| (operand.vreg, operand.reg))
            .collect();
        let parts = smallvec![Part { index, offset: inst.immediates[0], words, data: operands[position].vreg }];
        let is_plain = !inst.traits.any(Traits::ORDERED) && inst.immediates[1] == 0;
        is_plain.then_some(Self { first_row, format: format(inst)?, traits: inst.traits, address, parts })
    }

    /// Whether the bundle's accesses must not move past this instruction.
    fn is_stopped_by(&self, inst: &MInst, other: Option<&Bundle>) -> bool {
        let conflicts = if self.traits.any(Traits::STORES) { Traits::LOADS | Traits::STORES } else { Traits::STORES };
        if !self.traits.any(Traits::LOADS | Traits::STORES) || !inst.traits.any(conflicts | Traits::ORDERED) {
            return false;
        }
        match (other, format(inst)) {
            _ if inst.traits.any(Traits::ORDERED) => true,
            (_, Some(space @ (Format::Ds | Format::Scratch | Format::Global))) if space != self.format => false,
            (Some(other), _) if other.address == self.address => {
                // A load that joins later would move up past a store, wherever that is.
                let (new, is_store) = (other.parts[0], self.traits.any(Traits::STORES));
                !is_store
                    || self.parts.iter().any(|part| {
                        part.offset < new.offset + 4 * new.words && new.offset < part.offset + 4 * part.words
                    })
            }
            _ => true,
        }
    }

    /// The row that moves this many words from an address with this alignment.
    fn row_for(&self, words: i64, align: i64) -> Option<Opcode> {
        let step = match self.format {
            Format::Smem => (words <= 16 && words.count_ones() == 1).then(|| words.ilog2().into())?,
            Format::Ds if align < 4 * (words as u64).next_power_of_two() as i64 => return None,
            _ => (words <= 4).then_some(words - 1)?,
        };
        Some(Opcode(self.first_row.0 + step as u16))
    }

    fn close(mut self, machine: &mut MachineFunction, insts: &[MInst], replacements: &mut Replacements) {
        self.parts.sort_by_key(|part| part.offset);
        for mut run in self.parts.chunk_by(|low, high| low.offset + 4 * low.words == high.offset) {
            while run.len() > 1 {
                let align = insts[run[0].index].immediates[2];
                let row = |count: usize| {
                    self.row_for(run[..count].iter().map(|part| part.words).sum(), align).map(|row| (row, count))
                };
                let found = (2..=run.len().min(16)).rev().find_map(row);
                if let Some((opcode, count)) = found {
                    merge(machine, opcode, &run[..count], insts[run[0].index], replacements);
                }
                run = &run[found.map_or(1, |found| found.1)..];
            }
        }
    }
}

fn merge(
    machine: &mut MachineFunction,
    opcode: Opcode,
    parts: &[Part],
    lowest: MInst,
    replacements: &mut Replacements,
) {
    let is_store = lowest.traits.any(Traits::STORES);
    let bank = if is_store { Bank::Vector } else { bank_of(machine.classes[parts[0].data.index()]) };
    let whole = machine.new_vreg(shape(bank, parts.iter().map(|part| part.words as u32).sum()));
    let mut operands = machine.operands_of(&lowest).to_vec();
    operands[usize::from(is_store)].vreg = whole;
    let access = machine.new_inst(opcode, lowest.traits, &operands, lowest.immediates, lowest.loc);
    replacements.extend(parts.iter().map(|part| (part.index, None)));
    let indices = parts.iter().map(|part| part.index);
    if is_store {
        let pieces = parts.iter().map(|part| Operand::new(Role::Use, part.data));
        let operands: Vec<_> = std::iter::once(Operand::new(Role::Def, whole)).chain(pieces).collect();
        let group = machine.new_inst(rows::GROUP, Traits::NONE, &operands, [0; 3], lowest.loc);
        let last = indices.max().unwrap_or(0);
        replacements.extend([(last, Some(group)), (last, Some(access))]);
        return;
    }
    let slices = parts.iter().map(|part| {
        let operands = [Operand::new(Role::Def, part.data), Operand::new(Role::Use, whole)];
        machine.new_inst(rows::SLICE, Traits::NONE, &operands, [(part.offset - parts[0].offset) / 4, 0, 0], lowest.loc)
    });
    let first = indices.min().unwrap_or(0);
    replacements.extend(std::iter::once(access).chain(slices).map(|inst| (first, Some(inst))));
}

pub fn merge_accesses(machine: &mut MachineFunction) {
    rewrite_blocks(machine, |machine, insts| {
        let is_access = |inst: &MInst| {
            inst.traits.any(Traits::LOADS | Traits::STORES | Traits::ORDERED)
                || Encoding::of(inst.opcode).is_some_and(|encoding| encoding.is_load)
        };
        let (mut open, mut replacements) = (Vec::<Bundle>::new(), Vec::new());
        for (index, inst) in insts.iter().enumerate().filter(|entry| is_access(entry.1)) {
            let new = Bundle::of(machine, inst, index);
            let is_full = open.len() == MAX_OPEN && new.is_some();
            for bundle in open.extract_if(.., |bundle| is_full || bundle.is_stopped_by(inst, new.as_ref())) {
                bundle.close(machine, insts, &mut replacements);
            }
            let Some(new) = new else { continue };
            let is_alike = |bundle: &&mut Bundle| {
                (bundle.first_row, bundle.traits, &bundle.address) == (new.first_row, new.traits, &new.address)
            };
            match open.iter_mut().find(is_alike) {
                Some(bundle) => bundle.parts.extend(new.parts),
                None => open.push(new),
            }
        }
        open.into_iter().for_each(|bundle| bundle.close(machine, insts, &mut replacements));
        replacements.sort_by_key(|replacement| replacement.0);
        let mut copied = 0;
        for (index, replacement) in replacements {
            machine.insts.extend(&insts[copied.min(index)..index]);
            machine.insts.extend(replacement);
            copied = index + 1;
        }
        machine.insts.extend(&insts[copied..]);
    });
}
