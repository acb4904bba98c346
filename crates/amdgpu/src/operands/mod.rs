//! Splits selection's values into single registers, and gives each instruction operands that it can encode.
//!
//! Selection does not care where a value is: it names halves and builds pairs with pseudo-instructions, and treats
//! constants and negations as values. This pass follows each value down to 32-bit pieces, so that those cost nothing,
//! and copies a piece to another bank only where an operand's kind or the constant bus demands it.

mod placing;
mod shortcuts;
mod unused;

use crate::encoding::{Encoding, modifier};
use crate::registers::{Bank, CALL_CLOBBERS, SCALAR, VECTOR, bank_of, style, units_of};
use crate::rows::{self, ROWS};
use lemmac_codegen::machine::{
    Constraint, MBlock, MInst, MachineFunction, Opcode, Operand, Phi, Reg, RegClass, Role, Traits, VReg,
};
use lemmac_ir::{Error, Loc, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Source {
    Register(VReg),
    /// A special register, such as `exec`.
    Reserved(Reg),
    Constant(u32),
}

/// 32 bits of a value: the source with the bits in `cleared` cleared, and then those in `flipped` flipped.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct Piece {
    source: Source,
    cleared: u32,
    flipped: u32,
}

impl From<Source> for Piece {
    fn from(source: Source) -> Self {
        Self { source, cleared: 0, flipped: 0 }
    }
}

/// A run of `Splitter::pool`.
#[derive(Clone, Copy, Default)]
struct Pieces {
    start: u32,
    count: u32,
}

impl Pieces {
    fn indices(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.count) as usize
    }

    fn part(self, skipped: u32, count: u32) -> Self {
        assert!(skipped + count <= self.count, "a part lies within its value");
        Self { start: self.start + skipped, count }
    }
}

#[derive(Clone, Copy)]
struct Input {
    pieces: Pieces,
    constraint: Constraint,
    reg: Reg,
}

/// What one instruction's operands have used up.
#[derive(Default)]
struct Budget {
    /// How many more scalar registers or literals it may read.
    bus: usize,
    scalars: SmallVec<[VReg; 3]>,
    literal: Option<u32>,
}

struct Splitter<'a> {
    machine: &'a mut MachineFunction,
    old: &'a MachineFunction,
    pool: Vec<Piece>,
    /// By old virtual register.
    values: Vec<Pieces>,
    /// The copies made in this block.
    copies: FxHashMap<(Piece, bool), VReg>,
    pairs: FxHashMap<u64, [VReg; 2]>,
    /// For the registers of this block that only move bytes, where those come from.
    origins: FxHashMap<VReg, shortcuts::Bytes>,
    /// A stack of the operands of the instructions under way, since placing one may emit a copy.
    placed: Vec<Option<Operand>>,
    loc: Loc,
}

pub fn split(machine: &mut MachineFunction) -> Result<()> {
    let old = std::mem::take(machine);
    (machine.blocks, machine.reserved) = (old.blocks.clone(), old.reserved.clone());
    machine.insts.reserve(old.insts.len());
    machine.operands.reserve(old.operands.len());
    machine.classes.reserve(old.classes.len());
    let mut splitter = Splitter {
        machine,
        old: &old,
        pool: Vec::with_capacity(old.classes.len() * 3 / 2),
        values: vec![Pieces::default(); old.classes.len()],
        placed: Vec::new(),
        copies: FxHashMap::default(),
        pairs: FxHashMap::default(),
        origins: FxHashMap::default(),
        loc: Loc::UNKNOWN,
    };
    old.block_ids().for_each(|block| splitter.split_phis(block));
    old.block_ids().try_for_each(|block| splitter.block(block))?;
    unused::remove_unused(machine);
    Ok(())
}

fn class_in(bank: Bank) -> RegClass {
    if bank == Bank::Vector { VECTOR } else { SCALAR }
}

impl Splitter<'_> {
    fn store(&mut self, pieces: impl IntoIterator<Item = Piece>) -> Pieces {
        let start = self.pool.len() as u32;
        self.pool.extend(pieces);
        Pieces { start, count: self.pool.len() as u32 - start }
    }

    fn free_input(&mut self, piece: Piece) -> Input {
        Input { pieces: self.store([piece]), constraint: Constraint::Any, reg: Reg::NONE }
    }

    /// Gives an old value its new registers.
    fn define(&mut self, value: VReg, bank: Bank) -> impl Iterator<Item = VReg> + use<> {
        let (first, units) = (self.machine.classes.len(), units_of(self.old.classes[value.index()]) as usize);
        (0..units).for_each(|_| _ = self.machine.new_vreg(class_in(bank)));
        let parts = (first..first + units).map(VReg::new);
        self.values[value.index()] = self.store(parts.clone().map(|part| Source::Register(part).into()));
        parts
    }

    fn split_phis(&mut self, block: MBlock) {
        let (old, start) = (self.old, self.machine.phis.len() as u32);
        for phi in old.phis_of(block) {
            for result in self.define(phi.result, bank_of(old.classes[phi.result.index()])) {
                let first_input = self.machine.phi_inputs.len();
                self.machine.phis.push(Phi { result, first_input: first_input as u32 });
                self.machine.phi_inputs.resize(first_input + old[block].predecessors.len(), VReg::NONE);
            }
        }
        self.machine[block].phis = start..self.machine.phis.len() as u32;
    }

    fn block(&mut self, block: MBlock) -> Result<()> {
        let (old, start) = (self.old, self.machine.insts.len() as u32);
        self.copies.clear();
        self.pairs.clear();
        self.origins.clear();
        for inst in old.insts_of(block) {
            self.loc = inst.loc;
            if inst.traits.any(Traits::TERMINATOR) {
                old[block].successors.iter().for_each(|&successor| self.fill_phis(block, successor));
            }
            self.instruction(inst)?;
        }
        self.machine[block].insts = start..self.machine.insts.len() as u32;
        Ok(())
    }

    fn fill_phis(&mut self, from: MBlock, to: MBlock) {
        let old = self.old;
        let column = old[to].predecessors.iter().position(|&block| block == from).expect("edges have two ends");
        let mut next = self.machine[to].phis.start as usize;
        // On an edge, a move would need a mask of its own. Before the branch, the other arm's lanes just overwrite it.
        let parts_lanes =
            old.terminator(from).opcode == rows::BRANCH_LANES && old[to].loop_depth == old[from].loop_depth;
        for phi in old.phis_of(to) {
            let (class, input) = (old.classes[phi.result.index()], old.phi_inputs[phi.first_input as usize + column]);
            for (index, at) in self.values.get(input.index()).copied().unwrap_or_default().indices().enumerate() {
                let piece = self.pool[at];
                let place = self.machine.phis[next + index].first_input as usize + column;
                self.machine.phi_inputs[place] = match bank_of(class) {
                    Bank::Vector if parts_lanes && !self.is_in_vector(&piece) => self.own_copy(piece),
                    bank => self.register_for(piece, bank),
                };
            }
            next += units_of(class) as usize;
        }
    }

    fn pieces(&mut self, operand: &Operand) -> Pieces {
        match self.values.get(operand.vreg.index()) {
            Some(&pieces) => pieces,
            None => self.store([Source::Reserved(operand.reg).into()]),
        }
    }

    fn piece(&self, operand: &Operand, index: usize) -> Piece {
        let pieces = self.values.get(operand.vreg.index());
        pieces.map_or(Source::Reserved(operand.reg).into(), |pieces| self.pool[pieces.indices()][index])
    }

    fn instruction(&mut self, inst: &MInst) -> Result<()> {
        let (old, number) = (self.old, inst.immediates[0]);
        let operands = old.operands_of(inst);
        let units = || units_of(old.classes[operands[0].vreg.index()]);
        let pieces = match inst.opcode {
            rows::CONSTANT | rows::CONSTANT2 => {
                self.store((0..units()).map(|index| Source::Constant((number >> (32 * index)) as u32).into()))
            }
            rows::ALL_LANES => self.store([Source::Constant(u32::MAX).into()]),
            rows::NO_LANES => self.store([Source::Constant(0).into()]),
            rows::LOW => self.pieces(&operands[1]).part(0, 1),
            rows::HIGH => {
                let whole = self.pieces(&operands[1]);
                whole.part(1, whole.count - 1)
            }
            rows::SLICE => self.pieces(&operands[1]).part(number as u32, units()),
            rows::PAIR | rows::GROUP => {
                let members: SmallVec<[Pieces; 4]> = operands[1..].iter().map(|input| self.pieces(input)).collect();
                let start = self.pool.len() as u32;
                members.iter().for_each(|member| self.pool.extend_from_within(member.indices()));
                Pieces { start, count: self.pool.len() as u32 - start }
            }
            rows::FLIP | rows::CLEAR => {
                let (Piece { source, cleared, flipped }, bit) = (self.piece(&operands[1], 0), 1 << number);
                let piece = if inst.opcode == rows::FLIP {
                    Piece { source, cleared, flipped: flipped ^ bit }
                } else {
                    Piece { source, cleared: cleared | bit, flipped: flipped & !bit }
                };
                self.store([match source {
                    Source::Constant(bits) => Source::Constant(bits & !piece.cleared ^ piece.flipped).into(),
                    _ => piece,
                }])
            }
            rows::KEEP | rows::KEEP2 => {
                let sources = self.pieces(&operands[1]).indices();
                let kept: Vec<_> = sources.map(|at| self.register_for(self.pool[at], Bank::Vector)).collect();
                self.store(kept.into_iter().map(|part| Source::Register(part).into()))
            }
            rows::V_ADD64 | rows::V_SUB64 | rows::S_ADD64 | rows::S_SUB64 => {
                let halves = |position| [0, 1].map(|half| self.piece(&operands[position], half));
                self.carry_chain(inst.opcode, halves(1), halves(2))
            }
            rows::FRAME => {
                return Err(Error::new("an operation that needs a temporary in memory is not supported on AMDGPU"));
            }
            rows::V_PERM => {
                let piece = self.permute([2, 1].map(|position| self.piece(&operands[position], 0)), number as u32);
                self.store([piece])
            }
            _ if let Some(piece) = self.known_result(inst) => self.store([piece]),
            _ => {
                self.real_instruction(inst);
                self.note_shift(inst);
                return Ok(());
            }
        };
        self.values[operands[0].vreg.index()] = pieces;
        Ok(())
    }

    fn carry_chain(&mut self, opcode: Opcode, left: [Piece; 2], right: [Piece; 2]) -> Pieces {
        let (bank, [first, second]) = match opcode {
            rows::V_ADD64 => (Bank::Vector, [rows::V_ADD_CARRY_OUT, rows::V_ADD_CARRY_IN]),
            rows::V_SUB64 => (Bank::Vector, [rows::V_SUB_CARRY_OUT, rows::V_SUB_CARRY_IN]),
            rows::S_ADD64 => (Bank::Scalar, [rows::S_ADD_CARRY_OUT, rows::S_ADD_CARRY_IN]),
            _ => (Bank::Scalar, [rows::S_SUB_CARRY_OUT, rows::S_SUB_CARRY_IN]),
        };
        // Nothing that writes SCC may come between the halves.
        let (left_high, right_high) = (self.unmodified(left[1]), self.unmodified(right[1]));
        let [low, high] = [(); 2].map(|()| self.machine.new_vreg(class_in(bank)));
        let carry = (bank == Bank::Vector).then(|| self.machine.new_vreg(SCALAR));
        let (results, carries) = ([low, carry.unwrap_or_default()], usize::from(carry.is_some()));
        let inputs = [left[0], right[0]].map(|piece| self.free_input(piece));
        self.emit_row(first, &results.map(|vreg| Operand::new(Role::Def, vreg))[..1 + carries], &inputs);
        let inputs = [left_high, right_high, Source::Register(results[1]).into()].map(|piece| self.free_input(piece));
        self.emit_row(second, &[Operand::new(Role::Def, high)], &inputs[..2 + carries]);
        self.store([low, high].map(|part| Source::Register(part).into()))
    }

    fn real_instruction(&mut self, inst: &MInst) {
        let (mut results, mut inputs) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        for (position, operand) in self.old.operands_of(inst).iter().enumerate() {
            if operand.role == Role::Use {
                inputs.push(Input { pieces: self.pieces(operand), constraint: operand.constraint, reg: operand.reg });
            } else if operand.vreg.is_none() {
                results.push(*operand);
            } else {
                let class = match operand.constraint {
                    Constraint::Fixed => {
                        if crate::registers::is_vector(operand.reg) {
                            VECTOR
                        } else {
                            SCALAR
                        }
                    }
                    _ if position == 0 => ROWS[inst.opcode.row()].registers[0].class,
                    _ => SCALAR,
                };
                for (index, part) in (0..).zip(self.define(operand.vreg, bank_of(class))) {
                    results.push(member(operand.role, part, index, operand.constraint, operand.reg));
                }
            }
        }
        self.emit(inst.opcode, Traits(inst.traits.0 & !Traits::REMATERIALIZABLE.0), &results, &inputs, inst.immediates);
    }

    fn emit_row(&mut self, opcode: Opcode, results: &[Operand], inputs: &[Input]) {
        self.emit(opcode, ROWS[opcode.row()].traits, results, inputs, [0; 3]);
    }

    fn emit(
        &mut self,
        opcode: Opcode,
        mut traits: Traits,
        results: &[Operand],
        inputs: &[Input],
        mut immediates: [i64; 3],
    ) {
        let row = (opcode.0 >= Opcode::FIRST_ROW).then(|| &ROWS[opcode.row()]);
        let kinds = row.map_or(&[][..], |row| &row.registers[row.has_result.into()..]);
        let is_valu = Encoding::of(opcode).is_some_and(|encoding| encoding.format.is_valu());
        let is_long_shift = matches!(opcode, rows::V_SHL64 | rows::V_LSHR64 | rows::V_ASHR64);
        let mut budget = Budget {
            bus: if !is_valu {
                usize::MAX
            } else if is_long_shift {
                1
            } else {
                2
            },
            ..Budget::default()
        };
        let style_of = |position: usize, input: &Input| match input.constraint {
            Constraint::Fixed if !crate::registers::is_vector(input.reg) => style::SCALAR_REGISTER,
            Constraint::Fixed | Constraint::Tied => style::VECTOR,
            // A choice changes signs as float arithmetic does, but leaves the other bits alone.
            _ if opcode == rows::V_SELECT && position < 2 => style::FLOAT,
            _ => kinds.get(position).map_or(if is_valu { style::SOURCE } else { style::VECTOR }, |kind| kind.style),
        };
        let room = |input: &Input| input.pieces.count.max(1) as usize;
        let bottom = self.placed.len();
        self.placed.resize(bottom + inputs.iter().map(room).sum::<usize>(), None);
        // Operands that can only be scalar get the bus first.
        for wants_scalar in [true, false] {
            let mut slot = bottom;
            for (position, input) in inputs.iter().enumerate() {
                let style = style_of(position, input);
                if matches!(style, style::MASK | style::SCALAR | style::SCALAR_REGISTER) == wants_scalar {
                    let (pieces, modifiers) = self.take_modifiers(input.pieces, style);
                    immediates[1] |= modifiers << position;
                    self.place(Input { pieces, ..*input }, style, &mut budget, slot);
                }
                slot += room(input);
            }
        }
        immediates[2] = budget.literal.map_or(immediates[2], i64::from);
        let (first_operand, operands) = (self.machine.operands.len(), &mut self.machine.operands);
        operands.extend(results);
        operands.extend(self.placed.drain(bottom..).flatten());
        let operands = &operands[first_operand..];
        if matches!(opcode, rows::S_MOV | rows::V_MOV)
            && operands[1].vreg.is_none()
            && operands[1].reg > crate::registers::EXEC
        {
            traits = traits | Traits::REMATERIALIZABLE;
        }
        let (first_operand, operand_count) = (first_operand as u32, operands.len() as u16);
        let (clobbers, loc) = (if opcode == rows::CALL { CALL_CLOBBERS } else { 0 }, self.loc);
        self.machine.insts.push(MInst { opcode, traits, clobbers, operand_count, first_operand, loc, immediates });
    }

    /// Parts a change of a float's sign from its last piece, as the instruction's modifiers.
    fn take_modifiers(&mut self, pieces: Pieces, style: u8) -> (Pieces, i64) {
        let sign = match style {
            style::HALF => 1 << 15,
            style::FLOAT => 1 << 31,
            _ => return (pieces, 0),
        };
        let Some(&last) = self.pool[pieces.indices()].last().filter(|last| last.cleared | last.flipped == sign) else {
            return (pieces, 0);
        };
        let plain = Pieces { start: self.pool.len() as u32, ..pieces };
        self.pool.extend_from_within(pieces.part(0, pieces.count - 1).indices());
        self.pool.push(last.source.into());
        (plain, i64::from(last.flipped != 0) * modifier::NEGATE + i64::from(last.cleared != 0) * modifier::ABSOLUTE)
    }
}

/// Operand `index` of a value that takes consecutive registers.
fn member(role: Role, vreg: VReg, index: u16, constraint: Constraint, first: Reg) -> Operand {
    match constraint {
        Constraint::Fixed => Operand::fixed(role, vreg, Reg(first.0 + index)),
        _ => Operand {
            constraint: if index == 0 { constraint } else { Constraint::Follows },
            ..Operand::new(role, vreg)
        },
    }
}
