//! Gives the operands of one instruction their registers.

use super::Allocator;
use super::moves::{Move, Place};
use super::values::{Extent, NEVER};
use crate::machine::{Constraint, Operand, Reg, Role};
use lemmac_ir::Result;

#[inline]
fn is_use(operand: &Operand) -> bool {
    operand.role == Role::Use && operand.vreg.is_some()
}

#[inline]
fn is_definition(operand: &Operand) -> bool {
    operand.role != Role::Use && operand.vreg.is_some()
}

impl Allocator {
    /// `first` is the index of the first operand in the function's pool.
    #[inline]
    pub(super) fn assign_plain(&mut self, operands: &mut [Operand], first: usize) -> Result<()> {
        let (time, mut all_are_held) = (self.walk.time, true);
        for (index, operand) in operands.iter_mut().enumerate().filter(|(_, operand)| operand.vreg.is_some()) {
            let value = &mut self.values[operand.vreg];
            value.next_use = self.walk.next_uses[first + index];
            operand.reg = value.reg;
            if operand.role == Role::Use {
                match value.reg {
                    Reg::NONE => all_are_held = false,
                    reg => self.walk[reg].locked = time,
                }
            }
        }
        if !all_are_held {
            self.fetch_free_uses(operands)?;
        }
        self.release_dead_uses(operands);
        self.assign_results(operands)
    }

    pub(super) fn assign_constrained(&mut self, operands: &mut [Operand], first: usize) -> Result<()> {
        let time = self.walk.time;
        let tied = operands.iter().position(|operand| operand.constraint == Constraint::Tied);
        for (index, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.vreg.is_some()) {
            self.values[operand.vreg].next_use = self.walk.next_uses[first + index];
            if operand.constraint == Constraint::Fixed {
                self.claim(operand);
            }
        }
        if let Some(tied) = tied
            && operands[0].constraint == Constraint::Fixed
        {
            self.tie(operands, tied);
        }
        for operand in operands.iter_mut().filter(|operand| is_use(operand) && operand.constraint == Constraint::Any) {
            let reg = self.values[operand.vreg].reg;
            operand.reg = Reg::NONE;
            if reg != Reg::NONE && (self.walk[reg].claimed != time || self.walk[reg].claimant == operand.vreg) {
                operand.reg = reg;
                self.walk[reg].locked = time;
            }
        }
        self.fetch_free_uses(operands)?;
        if let Some(tied) = tied
            && operands[0].constraint != Constraint::Fixed
        {
            operands[0].reg = self.choose_tied(operands, tied)?;
            self.claim(&operands[0]);
            self.tie(operands, tied);
        }
        for operand in operands.iter_mut().skip(usize::from(tied.is_some())) {
            if operand.role == Role::EarlyDef && operand.constraint == Constraint::Any {
                operand.reg = self.choose(operand.vreg, |this, reg| this.walk.is_untouched(reg))?;
                self.claim(operand);
            }
        }
        self.shuffle(operands);
        self.release_dead_uses(operands);
        for (index, operand) in operands.iter_mut().enumerate().filter(|(_, operand)| is_definition(operand)) {
            let is_chosen = operand.constraint == Constraint::Fixed
                || operand.role == Role::EarlyDef
                || index == 0 && tied.is_some();
            if is_chosen { self.define(operand) } else { operand.reg = Reg::NONE }
        }
        self.assign_results(operands)
    }

    /// Keeps other values out of an operand's register.
    fn claim(&mut self, operand: &Operand) {
        let time = self.walk.time;
        self.registers[operand.reg].written = true;
        let state = &mut self.walk[operand.reg];
        if operand.role != Role::Use {
            state.defined = time;
        }
        if operand.role != Role::Def {
            (state.locked, state.claimed, state.claimant) = (time, time, operand.vreg);
        }
    }

    fn tie(&mut self, operands: &mut [Operand], tied: usize) {
        let reg = operands[0].reg;
        operands[tied].reg = reg;
        if operands[tied].vreg.is_some() {
            self.claim(&operands[tied]);
        }
        if operands[0].role == Role::EarlyDef {
            // No other operand may read the value from here.
            self.walk[reg].claimant = operands[0].vreg;
        }
    }

    fn choose_tied(&mut self, operands: &[Operand], tied: usize) -> Result<Reg> {
        let (result, source) = (operands[0], &self.values[operands[tied].vreg]);
        if source.reg != Reg::NONE && source.next_use == NEVER {
            let (state, time) = (self.walk[source.reg], self.walk.time);
            let is_read_elsewhere = result.role == Role::EarlyDef && state.locked == time;
            if state.claimed != time && state.defined != time && !is_read_elsewhere {
                return Ok(source.reg);
            }
        }
        self.choose(result.vreg, |this, reg| this.walk.is_untouched(reg))
    }

    /// Finds registers for the unconstrained uses that have none.
    fn fetch_free_uses(&mut self, operands: &mut [Operand]) -> Result<()> {
        let time = self.walk.time;
        for operand in operands {
            if !is_use(operand) || operand.constraint != Constraint::Any || operand.reg != Reg::NONE {
                continue;
            }
            operand.reg = self.values[operand.vreg].reg;
            if operand.reg == Reg::NONE || self.walk[operand.reg].claimed == time {
                operand.reg = self.choose(operand.vreg, |this, reg| this.walk[reg].locked != time)?;
                self.fetch(operand.vreg, operand.reg);
            }
            self.walk[operand.reg].locked = time;
        }
        Ok(())
    }

    /// In one parallel copy, loads the fixed and tied uses and takes live values out of harm's way.
    fn shuffle(&mut self, operands: &[Operand]) {
        for operand in operands.iter().filter(|operand| is_use(operand) && operand.constraint != Constraint::Any) {
            let from = self.place_of(operand.vreg);
            self.moves.add(Move::new(operand.vreg, from, Place::Reg(operand.reg)));
        }
        // Without clobbers, only the operands' registers are at risk.
        let is_taken =
            |operand: &Operand| operand.vreg.is_some() && operand.reg != Reg::NONE && self.is_in_harms_way(operand.reg);
        let at_risk =
            if self.walk.clobbers != 0 || operands.iter().any(is_taken) { self.walk.occupied.len() } else { 0 };
        // Releasing a register changes the list only from its position on.
        for position in (0..at_risk).rev() {
            let reg = self.walk.occupied[position];
            if !self.is_in_harms_way(reg) {
                continue;
            }
            let (state, value) = (self.walk[reg], self.values[self.walk[reg].holder]);
            match self.find_refuge(state.holder) {
                Reg::NONE => self.evict(reg),
                refuge => {
                    self.moves.add(Move::new(state.holder, Place::Reg(reg), Place::Reg(refuge)));
                    self.release(reg);
                    self.hold(state.holder, refuge, value.dirty);
                }
            }
        }
        self.flush_moves();
    }

    /// Whether it holds a value that is still needed, and that the current instruction would destroy.
    #[inline]
    fn is_in_harms_way(&self, reg: Reg) -> bool {
        let (state, time) = (self.walk[reg], self.walk.time);
        let Some(value) = self.values.all.get(state.holder.index()) else { return false };
        let is_safe = state.defined != time
            && (state.claimed != time || state.claimant == state.holder)
            && self.registers.survives(self.walk.clobbers, value.class, reg);
        !is_safe && value.next_use != NEVER
    }

    #[inline]
    fn release_dead_uses(&mut self, operands: &[Operand]) {
        for operand in operands.iter().filter(|operand| is_use(operand)) {
            let value = &self.values[operand.vreg];
            if value.next_use == NEVER {
                if value.reg != Reg::NONE {
                    self.release(value.reg);
                }
                self.slots.free_if_pooled(operand.vreg);
            }
        }
    }

    /// Finds registers for the definitions that have none, and then frees those of the unused ones.
    #[inline]
    fn assign_results(&mut self, operands: &mut [Operand]) -> Result<()> {
        let (time, mut has_unused) = (self.walk.time, false);
        for operand in operands.iter_mut().take_while(|operand| operand.role != Role::Use) {
            if operand.vreg.is_none() {
                continue;
            }
            if operand.reg == Reg::NONE {
                operand.reg = self.choose(operand.vreg, |this, reg| this.walk[reg].defined != time)?;
                self.define(operand);
            }
            has_unused |= self.values[operand.vreg].next_use == NEVER;
        }
        if has_unused {
            for operand in operands.iter().filter(|operand| is_definition(operand)) {
                if self.values[operand.vreg].next_use == NEVER {
                    self.release(operand.reg);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn define(&mut self, operand: &Operand) {
        self.walk[operand.reg].defined = self.walk.time;
        let is_stored = self.values[operand.vreg].extent == Extent::Unknown;
        self.values[operand.vreg].stored_at_definition = is_stored;
        self.hold(operand.vreg, operand.reg, !is_stored);
    }
}
