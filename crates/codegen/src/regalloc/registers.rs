//! The target's registers as tables, and which of them the function has touched.

use super::refill;
use crate::machine::{MachineFunction, Reg, RegClass, RegisterInfo};

#[derive(Clone, Copy, Default)]
pub struct Register {
    pub allocatable: bool,
    pub scratch: bool,
    pub callee_saved: bool,
    /// Some operand of the function is fixed to it.
    pub demanded: bool,
    /// The plan has made it a home.
    pub planned: bool,
    pub written: bool,
}

#[derive(Default)]
pub struct Registers {
    /// Only its slices, which are static.
    info: Option<RegisterInfo>,
    pub all: Vec<Register>,
    /// By bank, in order of preference.
    ranked: Vec<Vec<Reg>>,
    /// By kind of call, class and register.
    survivors: Vec<bool>,
    /// The function's most destructive kind of call, which the plan takes every call to be.
    pub worst_call: u8,
}

impl std::ops::Index<Reg> for Registers {
    type Output = Register;
    #[inline]
    fn index(&self, reg: Reg) -> &Register {
        &self.all[reg.0 as usize]
    }
}

impl std::ops::IndexMut<Reg> for Registers {
    #[inline]
    fn index_mut(&mut self, reg: Reg) -> &mut Register {
        &mut self.all[reg.0 as usize]
    }
}

impl Registers {
    pub fn describe(&mut self, function: &MachineFunction, info: &RegisterInfo) {
        let count = info.register_count as usize;
        let is_known = self.all.len() == count
            && self.info.as_ref().is_some_and(|known| {
                std::ptr::eq(known.clobbers, info.clobbers) && std::ptr::eq(known.classes, info.classes)
            });
        if !is_known {
            refill(&mut self.survivors, info.clobbers.len().max(1) * info.classes.len() * count, false);
            self.survivors[..info.classes.len() * count].fill(true);
            for (kind, classes) in info.clobbers.iter().enumerate().skip(1) {
                for (class, survivors) in classes.iter().enumerate() {
                    let row = (kind * info.classes.len() + class) * count;
                    survivors.iter().for_each(|reg| self.survivors[row + reg.0 as usize] = true);
                }
            }
        }
        self.info = Some(RegisterInfo { ..*info });
        self.worst_call = 0;
        refill(&mut self.all, count, Register::default());
        for bank in info.banks {
            bank.allocatable.iter().for_each(|&reg| self[reg].allocatable = true);
            self[bank.scratch].scratch = true;
        }
        function.reserved.iter().for_each(|&reg| self[reg].allocatable = false);
        info.callee_saved.iter().for_each(|&reg| self[reg].callee_saved = true);
    }

    #[inline]
    fn info(&self) -> &RegisterInfo {
        self.info.as_ref().expect("`describe` comes first")
    }

    #[inline]
    pub fn note_call(&mut self, kind: u8) {
        if kind == self.worst_call {
            return;
        }
        let survivors = |kind: u8| self.info().clobbers[kind as usize].iter().map(|regs| regs.len()).sum::<usize>();
        if self.worst_call == 0 || survivors(kind) < survivors(self.worst_call) {
            self.worst_call = kind;
        }
    }

    /// Puts first the registers that no operand demands, and last those that the prologue would have to save.
    pub fn rank(&mut self) {
        let RegisterInfo { banks, callee_saved, .. } = *self.info();
        let has_demands = self.all.iter().any(|register| register.demanded);
        self.ranked.resize_with(banks.len(), Vec::new);
        for (ranked, bank) in self.ranked.iter_mut().zip(banks) {
            let all = &self.all;
            let matching = |test: fn(&Register) -> bool| {
                bank.allocatable.iter().filter(move |reg| all[reg.0 as usize].allocatable && test(&all[reg.0 as usize]))
            };
            ranked.clear();
            ranked.reserve(bank.allocatable.len());
            ranked.extend(matching(|reg| !reg.callee_saved && !reg.demanded));
            if has_demands {
                ranked.extend(matching(|reg| !reg.callee_saved && reg.demanded).rev());
            }
            if !callee_saved.is_empty() {
                ranked.extend(matching(|reg| reg.callee_saved));
            }
        }
    }

    #[inline]
    pub fn candidates(&self, class: RegClass) -> &[Reg] {
        &self.ranked[self.bank(class)]
    }

    #[inline]
    pub fn bank(&self, class: RegClass) -> usize {
        self.info().classes[class.0 as usize].bank as usize
    }

    pub fn scratch(&self, class: RegClass) -> Reg {
        self.info().banks[self.bank(class)].scratch
    }

    pub fn spill_size(&self, class: RegClass) -> u8 {
        self.info().classes[class.0 as usize].spill_size
    }

    /// Whether a value in `reg` outlasts an instruction with these `clobbers`.
    #[inline]
    pub fn survives(&self, clobbers: u8, class: RegClass, reg: Reg) -> bool {
        let row = clobbers as usize * self.info().classes.len() + class.0 as usize;
        self.survivors[row * self.all.len() + reg.0 as usize]
    }

    #[inline]
    pub fn survives_calls(&self, class: RegClass, reg: Reg) -> bool {
        self.survives(self.worst_call, class, reg)
    }

    /// Whether using it would add a save to the prologue.
    #[inline]
    pub fn costs_save(&self, reg: Reg) -> bool {
        self[reg].callee_saved && !self[reg].planned && !self[reg].written
    }
}
