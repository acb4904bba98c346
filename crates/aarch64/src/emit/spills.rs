//! Runs of spills and of reloads. Those of neighbouring slots become pairs, and a zero is stored from the zero register.

use super::Emitter;
use crate::registers::{COPY_SCRATCH, ZERO};
use crate::rows;
use lemmac_codegen::machine::{MInst, Opcode, Reg};
use smallvec::SmallVec;

const MAX_RUN: usize = 12;

/// By register class: the spill, the reload, and the same for pairs.
const ROWS_BY_CLASS: [([Opcode; 2], [Opcode; 2], i64); 3] = [
    ([rows::STR_X, rows::LDR_X], [rows::STP_X, rows::LDP_X], 8),
    ([rows::STR_D, rows::LDR_D], [rows::STP_D, rows::LDP_D], 8),
    ([rows::STR_Q, rows::LDR_Q], [rows::STP_Q, rows::LDP_Q], 16),
];

#[derive(Clone, Copy)]
struct Transfer {
    is_reload: bool,
    reg: Reg,
    slot: i64,
    class: usize,
}

impl Emitter<'_> {
    /// The transfer that the instructions start with, and how many of them it stands for.
    #[inline]
    fn first_transfer(&self, insts: &[MInst]) -> Option<(Transfer, usize)> {
        let transfer = |inst: &MInst, reg| {
            let [slot, class, _] = inst.immediates;
            Transfer { is_reload: inst.opcode == Opcode::RELOAD, reg, slot, class: class as usize }
        };
        let reg = |inst| self.registers(inst)[0];
        match insts {
            [inst, ..] if matches!(inst.opcode, Opcode::SPILL | Opcode::RELOAD) => Some((transfer(inst, reg(inst)), 1)),
            [zero, spill, ..]
                if (zero.opcode, spill.opcode, zero.immediates[0]) == (rows::CONSTANT_W, Opcode::SPILL, 0)
                    && [reg(zero), reg(spill)] == [COPY_SCRATCH; 2] =>
            {
                Some((transfer(spill, ZERO), 2))
            }
            _ => None,
        }
    }

    /// Puts the transfers that the instructions start with, as far as their order is free. Returns how many it took.
    #[inline]
    pub(super) fn transfers(&mut self, insts: &[MInst]) -> usize {
        let (mut run, mut taken) = (SmallVec::<[Transfer; MAX_RUN]>::new(), 0);
        while let Some((new, count)) = self.first_transfer(&insts[taken..])
            && run.len() < MAX_RUN
            && run.iter().all(|old| {
                old.is_reload == new.is_reload && if new.is_reload { old.reg != new.reg } else { old.slot != new.slot }
            })
        {
            run.push(new);
            taken += count;
        }
        run.sort_by_key(|transfer| std::cmp::Reverse(self.frame.locate(transfer.slot).1));
        while let Some(low) = run.pop() {
            let ((singles, pairs, size), kind) = (ROWS_BY_CLASS[low.class], usize::from(low.is_reload));
            let (base, offset) = self.frame.locate(low.slot);
            let is_paired = run.last().is_some_and(|high| {
                (high.class, self.frame.locate(high.slot).1) == (low.class, offset + size)
                    && self.assembler.try_put(pairs[kind], &[low.reg, high.reg, base], [offset, 0, 0])
            });
            if is_paired {
                run.pop();
            } else {
                self.frame_access(singles[kind], [low.reg; 4], [0, 0, low.slot]);
            }
        }
        taken
    }
}
