//! Jump tables. A table of branches in the code takes four instructions to go through, and one of distances in the
//! read-only data six. The first is for short tables, and for those in a loop that add little to their function.

use super::Emitter;
use crate::registers::{COPY_SCRATCH, SCRATCH};
use crate::rows;
use lemmac_codegen::machine::{MBlock, Reg};
use lemmac_codegen::output::Symbol;
use object::elf::{R_AARCH64_ADD_ABS_LO12_NC, R_AARCH64_ADR_PREL_PG_HI21};

const SHORT_TABLE: usize = 6;
/// How many times longer than its table a function must be.
const SMALL_SHARE: usize = 32;

/// An entry of a table of distances, which is filled in once all blocks have their places.
pub(super) struct Distance {
    place: usize,
    origin: u32,
    target: MBlock,
}

impl Emitter<'_> {
    pub(super) fn dispatch(&mut self, block: MBlock, index: Reg, table: usize) {
        let (machine, entries) = (self.input.machine, &self.input.function.jump_tables[table]);
        let targets = entries.iter().map(|&position| machine[block].successors[position as usize]);
        let (assembler, is_small_share) = (&mut self.assembler, entries.len() * SMALL_SHARE <= machine.insts.len());
        let origin = assembler.new_label();
        if entries.len() <= SHORT_TABLE || is_small_share && machine[block].loop_depth > 0 {
            assembler.put_branch(rows::ADR, SCRATCH, [0; 3], origin);
            assembler.put(rows::ADD_LSL_X, &[SCRATCH, SCRATCH, index], [2, 0, 0]);
            assembler.put(rows::BR, &[SCRATCH], [0; 3]);
            assembler.bind(origin);
            return targets.for_each(|target| assembler.jump(target.0));
        }
        let start = assembler.output.read_only.len().next_multiple_of(4);
        assembler.output.read_only.resize(start + 4 * entries.len(), 0);
        let places = (start..).step_by(4);
        self.distances.extend(places.zip(targets).map(|(place, target)| Distance { place, origin, target }));
        let symbol = (Symbol::ReadOnly, start as i64);
        assembler.put_symbol(rows::ADRP, &[SCRATCH], R_AARCH64_ADR_PREL_PG_HI21, symbol);
        assembler.put_symbol(rows::ADD_LOW, &[SCRATCH; 2], R_AARCH64_ADD_ABS_LO12_NC, symbol);
        assembler.put(rows::LDR_LSL_SW_X, &[COPY_SCRATCH, SCRATCH, index], [2, 0, 0]);
        assembler.bind(origin);
        assembler.put_branch(rows::ADR, SCRATCH, [0; 3], origin);
        assembler.put(rows::ADD_X, &[SCRATCH, SCRATCH, COPY_SCRATCH], [0; 3]);
        assembler.put(rows::BR, &[SCRATCH], [0; 3]);
    }

    pub(super) fn fill_in_distances(&mut self) {
        for &Distance { place, origin, target } in &self.distances {
            let distance = self.assembler.offset_of(target.0).wrapping_sub(self.assembler.offset_of(origin));
            self.assembler.output.read_only[place..][..4].copy_from_slice(&distance.to_le_bytes());
        }
    }
}
