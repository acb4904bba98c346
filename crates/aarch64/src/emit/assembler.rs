//! Collects encoded instructions, with their labels, relocations, unwind rules and, on request, their text.

use crate::encoding::arithmetic;
use crate::registers::{SCRATCH, ZERO};
use crate::rows::{self, ROWS};
use crate::text::{self, Reference};
use lemmac_codegen::machine::{Opcode, Reg};
use lemmac_codegen::output::{CompiledFunction, Relocation, Symbol, Text, Unwind};

struct Fixup {
    offset: u32,
    opcode: Opcode,
    register: Reg,
    immediates: [i64; 3],
    label: u32,
}

pub struct Assembler {
    pub output: CompiledFunction,
    wants_listing: bool,
    labels: Vec<u32>,
    fixups: Vec<Fixup>,
}

#[inline]
pub fn encode(opcode: Opcode, registers: &[Reg], immediates: &[i64; 3]) -> Option<u32> {
    let mut numbers = [0; 4];
    numbers.iter_mut().zip(registers).for_each(|(number, reg)| *number = (reg.0 % 32).into());
    ROWS[opcode.row()].encode?(&numbers, immediates)
}

impl Assembler {
    /// The first `labels` labels are the caller's to number.
    pub fn new(labels: usize, instructions: usize, wants_listing: bool) -> Self {
        let output = CompiledFunction { code: Vec::with_capacity(4 * instructions), ..CompiledFunction::default() };
        Self { output, wants_listing, labels: vec![0; labels], fixups: Vec::with_capacity(labels) }
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        self.output.code.len() as u32
    }

    /// Returns whether the immediates fit.
    #[inline]
    fn try_put_with(&mut self, opcode: Opcode, registers: &[Reg], immediates: [i64; 3], reference: Reference) -> bool {
        let Some(word) = encode(opcode, registers, &immediates) else { return false };
        self.output.code.extend_from_slice(&word.to_le_bytes());
        if self.wants_listing {
            text::write(&mut self.output.text, &ROWS[opcode.row()], registers, &immediates, reference);
        }
        true
    }

    pub fn try_put(&mut self, opcode: Opcode, registers: &[Reg], immediates: [i64; 3]) -> bool {
        self.try_put_with(opcode, registers, immediates, Reference::None)
    }

    pub fn put(&mut self, opcode: Opcode, registers: &[Reg], immediates: [i64; 3]) {
        assert!(
            self.try_put(opcode, registers, immediates),
            "{} cannot encode {immediates:?}",
            ROWS[opcode.row()].name
        );
    }

    /// A row whose only immediate is a symbol, with the type of its relocation.
    pub fn put_symbol(&mut self, opcode: Opcode, registers: &[Reg], kind: u32, (symbol, addend): (Symbol, i64)) {
        self.output.relocations.push(Relocation { offset: self.offset(), kind, symbol, addend });
        self.try_put_with(opcode, registers, [0; 3], Reference::Symbol(symbol, addend));
    }

    /// A row whose last immediate is a label, and which has at most one register.
    pub fn put_branch(&mut self, opcode: Opcode, register: Reg, immediates: [i64; 3], label: u32) {
        self.fixups.push(Fixup { offset: self.offset(), opcode, register, immediates, label });
        self.try_put_with(opcode, &[register], immediates, Reference::Label(label));
    }

    pub fn jump(&mut self, label: u32) {
        self.put_branch(rows::B, Reg(0), [0; 3], label);
    }

    /// Requires a label that is bound.
    pub fn offset_of(&self, label: u32) -> u32 {
        self.labels[label as usize]
    }

    pub fn new_label(&mut self) -> u32 {
        self.labels.push(0);
        self.labels.len() as u32 - 1
    }

    #[inline]
    pub fn bind(&mut self, label: u32) {
        self.labels[label as usize] = self.offset();
        self.write_text(|| [Text::Label(label), Text::Plain(":\n".into())]);
    }

    #[inline]
    pub fn write_text<const N: usize>(&mut self, pieces: impl FnOnce() -> [Text; N]) {
        if self.wants_listing {
            self.output.text.extend(pieces());
        }
    }

    pub fn unwind(&mut self, rule: Unwind) {
        self.output.unwind.push((self.offset(), rule));
        self.write_text(|| [Text::Unwind(rule)]);
    }

    /// Fills in the branches, and returns the offsets of those that cannot reach.
    pub fn resolve_branches(&mut self) -> Vec<u32> {
        let mut too_far = Vec::new();
        for fixup in &mut self.fixups {
            let position = ROWS[fixup.opcode.row()].immediates.len() - 1;
            fixup.immediates[position] = i64::from(self.labels[fixup.label as usize]) - i64::from(fixup.offset);
            match encode(fixup.opcode, &[fixup.register], &fixup.immediates) {
                Some(word) => self.output.code[fixup.offset as usize..][..4].copy_from_slice(&word.to_le_bytes()),
                None => too_far.push(fixup.offset),
            }
        }
        too_far
    }

    /// Expands `CHOOSE.q`.
    pub fn choose(&mut self, destination: Reg, otherwise: Reg, condition: i64) {
        let done = self.new_label();
        self.put_branch(rows::B_IF, Reg(0), [condition, 0, 0], done);
        self.put(rows::MOV_Q, &[destination, otherwise], [0; 3]);
        self.bind(done);
    }

    /// Expands `ADD.carry`, `SUB.carry` or `CMP.wide`.
    pub fn put_with_carry(&mut self, opcode: Opcode, registers: &[Reg], condition: i64) {
        const CARRY: i64 = 2;
        const BORROW: i64 = 3;
        match (opcode, condition) {
            (rows::CMP_WIDE, _) => {
                self.put(rows::CMP_X, registers, [0; 3]);
                self.put(rows::SBCS, &[ZERO, registers[2], registers[3]], [0; 3]);
            }
            (rows::ADD_CARRY, CARRY) => self.put(rows::ADC, registers, [0; 3]),
            (rows::SUB_CARRY, BORROW) => self.put(rows::SBC, registers, [0; 3]),
            _ => {
                self.put(rows::CSINC_X, &[SCRATCH, registers[2], registers[2]], [condition ^ 1, 0, 0]);
                let sum = if opcode == rows::ADD_CARRY { rows::ADD_X } else { rows::SUB_X };
                self.put(sum, &[registers[0], registers[1], SCRATCH], [0; 3]);
            }
        }
    }

    /// Expands `CONSTANT.w` or `CONSTANT.x`.
    #[inline]
    pub fn put_constant(&mut self, opcode: Opcode, destination: Reg, value: i64) {
        self.constant(destination, if opcode == rows::CONSTANT_W { (value as u32).into() } else { value as u64 });
    }

    /// Either register may be the stack pointer. A distance of 2^24 or more takes the scratch register.
    pub fn add_offset(&mut self, destination: Reg, mut source: Reg, distance: i64) {
        let (small, large) =
            if distance < 0 { (rows::SUB_IMM_X, rows::SUB_STACK) } else { (rows::ADD_IMM_X, rows::ADD_STACK) };
        let (high, low) = ((distance.unsigned_abs() & !0xfff) as i64, (distance.unsigned_abs() & 0xfff) as i64);
        if arithmetic(high).is_none() {
            self.constant(SCRATCH, distance.unsigned_abs());
            return self.put(large, &[destination, source, SCRATCH], [0; 3]);
        }
        if high != 0 {
            self.put(small, &[destination, std::mem::replace(&mut source, destination)], [high, 0, 0]);
        }
        if low != 0 || destination != source {
            self.put(small, &[destination, source], [low, 0, 0]);
        }
    }
}
