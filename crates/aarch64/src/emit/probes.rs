//! Stack probes: each page is read before the stack pointer passes it, so that a large frame cannot step over the
//! guard page below the stack.

use super::Assembler;
use crate::registers::{COPY_SCRATCH, SCRATCH, SP, ZERO};
use crate::rows;
use lemmac_codegen::machine::Reg;
use lemmac_ir::AttrSet;

/// The ABI lets a function leave this much of its frame untouched when it calls.
const MAX_UNPROBED: i64 = 1024;
const PAGE_SIZE: i64 = 4096;
const HIGHER: i64 = 8;

/// The distance between two probes, if the function asks for them.
pub fn probe_step(attributes: &AttrSet) -> Option<i64> {
    attributes.string("probe-stack")?;
    let asked = attributes.string("stack-probe-size").and_then(|text| str::from_utf8(text).ok()?.parse::<i64>().ok());
    Some(asked.unwrap_or(PAGE_SIZE).clamp(16, PAGE_SIZE) & -16)
}

impl Assembler {
    /// Comes before the stack pointer moves down by `size`.
    pub fn probe_frame(&mut self, size: i64, step: i64) {
        if size > MAX_UNPROBED {
            self.add_offset(COPY_SCRATCH, SP, -size);
            self.probe_down_to(COPY_SCRATCH, step);
        }
    }

    /// Changes the flags.
    pub fn probe_down_to(&mut self, bottom: Reg, step: i64) {
        let again = self.new_label();
        self.put(rows::SUB_IMM_X, &[SCRATCH, SP], [16, 0, 0]);
        self.bind(again);
        self.put(rows::LDR_X, &[ZERO, SCRATCH], [0; 3]);
        self.put(rows::SUB_IMM_X, &[SCRATCH, SCRATCH], [step, 0, 0]);
        self.put(rows::CMP_X, &[SCRATCH, bottom], [0; 3]);
        self.put_branch(rows::B_IF, ZERO, [HIGHER, 0, 0], again);
        self.put(rows::LDR_X, &[ZERO, bottom], [0; 3]);
    }
}
