//! Splits selection's values into single registers, and gives each instruction operands that it can encode.
//!
//! Selection does not care where a value is: it names halves and builds pairs with pseudo-instructions, and treats
//! constants and negations as values. This pass follows each value down to 32-bit pieces, so that those cost nothing,
//! and copies a piece to another bank only where an operand's kind or the constant bus demands it.

mod placing;
mod shortcuts;
mod unused;

use crate::encoding::{Format, format_of, modifier};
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

type Pieces = SmallVec<[Piece; 2]>;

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
    /// By old virtual register.
    values: Vec<Pieces>,
    /// The copies made in this block.
    copies: FxHashMap<(Piece, bool), VReg>,
    pairs: FxHashMap<u64, [VReg; 2]>,
    /// For the registers of this block that only move bytes, where those come from.
    origins: FxHashMap<VReg, shortcuts::Bytes>,
    loc: Loc,
}

pub fn split(machine: &mut MachineFunction) -> Result<()> {
    let old = std::mem::take(machine);
    (machine.blocks, machine.reserved) = (old.blocks.clone(), old.reserved.clone());
    let mut splitter = Splitter {
        machine,
        old: &old,
        values: vec![Pieces::new(); old.classes.len()],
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
    fn define(&mut self, value: VReg, bank: Bank) -> SmallVec<[VReg; 2]> {
        let parts: SmallVec<[VReg; 2]> =
            (0..units_of(self.old.classes[value.index()])).map(|_| self.machine.new_vreg(class_in(bank))).collect();
        self.values[value.index()] = parts.iter().map(|&part| Source::Register(part).into()).collect();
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
            for (index, piece) in self.values.get(input.index()).cloned().unwrap_or_default().into_iter().enumerate() {
                let place = self.machine.phis[next + index].first_input as usize + column;
                self.machine.phi_inputs[place] = match bank_of(class) {
                    Bank::Vector if parts_lanes && !self.is_in_vector(&piece) => self.own_copy(piece),
                    bank => self.register_for(piece, bank),
                };
            }
            next += units_of(class) as usize;
        }
    }

    fn pieces(&self, operand: &Operand) -> Pieces {
        self.values
            .get(operand.vreg.index())
            .cloned()
            .unwrap_or_else(|| Pieces::from_elem(Source::Reserved(operand.reg).into(), 1))
    }

    fn instruction(&mut self, inst: &MInst) -> Result<()> {
        let (operands, number) = (self.old.operands_of(inst), inst.immediates[0]);
        let input = |index: usize| self.pieces(&operands[index]);
        let units = || units_of(self.old.classes[operands[0].vreg.index()]) as usize;
        let pieces: Pieces = match inst.opcode {
            rows::CONSTANT | rows::CONSTANT2 => {
                (0..units()).map(|index| Source::Constant((number >> (32 * index)) as u32).into()).collect()
            }
            rows::ALL_LANES | rows::NO_LANES => {
                Pieces::from_elem(Source::Constant(if inst.opcode == rows::ALL_LANES { u32::MAX } else { 0 }).into(), 1)
            }
            rows::LOW => input(1)[..1].into(),
            rows::HIGH => input(1)[1..].into(),
            rows::SLICE => input(1)[number as usize..][..units()].into(),
            rows::PAIR | rows::GROUP => (1..operands.len()).flat_map(input).collect(),
            rows::FLIP | rows::CLEAR => {
                let (Piece { source, cleared, flipped }, bit) = (input(1)[0], 1 << number);
                let piece = if inst.opcode == rows::FLIP {
                    Piece { source, cleared, flipped: flipped ^ bit }
                } else {
                    Piece { source, cleared: cleared | bit, flipped: flipped & !bit }
                };
                Pieces::from_elem(
                    if let Source::Constant(bits) = source {
                        Source::Constant(bits & !piece.cleared ^ piece.flipped).into()
                    } else {
                        piece
                    },
                    1,
                )
            }
            rows::KEEP | rows::KEEP2 => input(1)
                .into_iter()
                .map(|piece| Source::Register(self.register_for(piece, Bank::Vector)).into())
                .collect(),
            rows::V_ADD64 | rows::V_SUB64 | rows::S_ADD64 | rows::S_SUB64 => {
                self.carry_chain(inst.opcode, input(1), input(2))
            }
            rows::FRAME => {
                return Err(Error::new("an operation that needs a temporary in memory is not supported on AMDGPU"));
            }
            rows::V_PERM => Pieces::from_elem(self.permute([input(2)[0], input(1)[0]], number as u32), 1),
            _ if let Some(piece) = self.known_result(inst) => Pieces::from_elem(piece, 1),
            _ => {
                self.real_instruction(inst);
                self.note_shift(inst);
                return Ok(());
            }
        };
        self.values[operands[0].vreg.index()] = pieces;
        Ok(())
    }

    fn carry_chain(&mut self, opcode: Opcode, left: Pieces, right: Pieces) -> Pieces {
        let (bank, [first, second]) = match opcode {
            rows::V_ADD64 => (Bank::Vector, [rows::V_ADD_CARRY_OUT, rows::V_ADD_CARRY_IN]),
            rows::V_SUB64 => (Bank::Vector, [rows::V_SUB_CARRY_OUT, rows::V_SUB_CARRY_IN]),
            rows::S_ADD64 => (Bank::Scalar, [rows::S_ADD_CARRY_OUT, rows::S_ADD_CARRY_IN]),
            _ => (Bank::Scalar, [rows::S_SUB_CARRY_OUT, rows::S_SUB_CARRY_IN]),
        };
        // Nothing that writes SCC may come between the halves.
        let (left_high, right_high) = (self.unmodified(left[1]), self.unmodified(right[1]));
        let [low, high] = [(); 2].map(|()| self.machine.new_vreg(class_in(bank)));
        let mut results = [vec![Operand::new(Role::Def, low)], vec![Operand::new(Role::Def, high)]];
        let mut inputs = [vec![left[0], right[0]], vec![left_high, right_high]];
        if bank == Bank::Vector {
            let carry = self.machine.new_vreg(SCALAR);
            results[0].push(Operand::new(Role::Def, carry));
            inputs[1].push(Source::Register(carry).into());
        }
        for ((opcode, results), inputs) in [first, second].into_iter().zip(results).zip(inputs) {
            let inputs: Vec<_> =
                inputs.into_iter().map(|piece| (Pieces::from_elem(piece, 1), Constraint::Any, Reg::NONE)).collect();
            self.emit(opcode, ROWS[opcode.row()].traits, &results, &inputs, [0; 3]);
        }
        [low, high].into_iter().map(|part| Source::Register(part).into()).collect()
    }

    fn real_instruction(&mut self, inst: &MInst) {
        let (mut results, mut inputs) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        for (position, operand) in self.old.operands_of(inst).iter().enumerate() {
            if operand.role == Role::Use {
                inputs.push((self.pieces(operand), operand.constraint, operand.reg));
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
                let parts = self.define(operand.vreg, bank_of(class));
                results.extend(
                    (0..)
                        .zip(parts)
                        .map(|(index, part)| member(operand.role, part, index, operand.constraint, operand.reg)),
                );
            }
        }
        self.emit(inst.opcode, Traits(inst.traits.0 & !Traits::REMATERIALIZABLE.0), &results, &inputs, inst.immediates);
    }

    fn emit(
        &mut self,
        opcode: Opcode,
        mut traits: Traits,
        results: &[Operand],
        inputs: &[(Pieces, Constraint, Reg)],
        mut immediates: [i64; 3],
    ) {
        let row = (opcode.0 >= Opcode::FIRST_ROW).then(|| &ROWS[opcode.row()]);
        let kinds = row.map_or(&[][..], |row| &row.registers[row.has_result.into()..]);
        let is_valu = row.and_then(format_of).is_some_and(|(format, _)| Format::is_valu(format));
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
        let style_at = |position: usize| {
            kinds.get(position).map_or(if is_valu { style::SOURCE } else { style::VECTOR }, |kind| kind.style)
        };
        let mut placed = SmallVec::<[SmallVec<[Operand; 2]>; 4]>::new();
        placed.resize_with(inputs.len(), SmallVec::new);
        // Operands that can only be scalar get the bus first.
        for wants_scalar in [true, false] {
            for (position, (pieces, constraint, reg)) in inputs.iter().enumerate() {
                let style = match constraint {
                    Constraint::Fixed if !crate::registers::is_vector(*reg) => style::SCALAR_REGISTER,
                    Constraint::Fixed | Constraint::Tied => style::VECTOR,
                    // A choice changes signs as float arithmetic does, but leaves the other bits alone.
                    _ if opcode == rows::V_SELECT && position < 2 => style::FLOAT,
                    _ => style_at(position),
                };
                if matches!(style, style::MASK | style::SCALAR | style::SCALAR_REGISTER) == wants_scalar {
                    let mut pieces = pieces.clone();
                    immediates[1] |= take_modifiers(&mut pieces, style) << position;
                    placed[position] = self.place(&pieces, style, &mut budget, *constraint, *reg);
                }
            }
        }
        immediates[2] = budget.literal.map_or(immediates[2], i64::from);
        let mut operands = SmallVec::<[Operand; 8]>::from_slice(results);
        placed.iter().for_each(|input| operands.extend_from_slice(input));
        if matches!(opcode, rows::S_MOV | rows::V_MOV)
            && operands[1].vreg.is_none()
            && operands[1].reg > crate::registers::EXEC
        {
            traits = traits | Traits::REMATERIALIZABLE;
        }
        let inst = self.machine.new_inst(opcode, traits, &operands, immediates, self.loc);
        self.machine.insts.push(MInst { clobbers: if opcode == rows::CALL { CALL_CLOBBERS } else { 0 }, ..inst });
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

/// Moves a change of a float's sign from its last piece to the instruction.
fn take_modifiers(pieces: &mut [Piece], style: u8) -> i64 {
    let (sign, Some(last)) = (if style == style::HALF { 1 << 15 } else { 1 << 31 }, pieces.last_mut()) else {
        return 0;
    };
    if !matches!(style, style::FLOAT | style::HALF) || (last.cleared | last.flipped) & !sign != 0 {
        return 0;
    }
    let bits = i64::from(last.flipped != 0) * modifier::NEGATE + i64::from(last.cleared != 0) * modifier::ABSOLUTE;
    *last = last.source.into();
    bits
}
