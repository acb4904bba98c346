//! Encodes a function whose registers are assigned and whose blocks are in order.
//!
//! Conditional branches start out short. If one cannot reach, the function is encoded again with that one turned into
//! a short branch around a long one.

mod assembler;
mod atomics;
mod constants;
mod dispatch;
#[cfg(test)]
mod meaning_tests;
mod probes;
mod spills;
mod symbols;
#[cfg(test)]
mod tests;

pub use assembler::Assembler;
pub use probes::probe_step;

use crate::AArch64;
use crate::frame::Frame;
use crate::registers::{COPY_SCRATCH, SCRATCH, SP, ZERO, dwarf_number};
use crate::rows::{self, ROWS};
use lemmac_codegen::debug::Placement;
use lemmac_codegen::machine::{FrameState, Immediate, MBlock, MInst, Opcode, Reg, Role, Traits};
use lemmac_codegen::output::{CallRange, CompiledFunction, Symbol, Text};
use lemmac_codegen::{Allocated, Target};
use lemmac_ir::{Error, Result, Value};
use rustc_hash::FxHashMap;

/// After this many rounds every conditional branch becomes long, which bounds the time.
const MAX_RELAXATIONS: usize = 4;

/// By register class.
const COPIES: [Opcode; 3] = [rows::MOV_X, rows::FMOV_D, rows::MOV_Q];

struct Emitter<'a> {
    input: &'a Allocated<'a, AArch64>,
    frame: &'a Frame,
    assembler: Assembler,
    /// Where each constant is in the read-only data.
    literals: FxHashMap<Value, i64>,
    distances: Vec<dispatch::Distance>,
    /// The offset of each short conditional branch, in order, with its block.
    short_branches: Vec<(u32, MBlock)>,
    /// By block, or empty if all are short.
    needs_long_branch: &'a [bool],
    /// If the function has landing pads, all its calls. A pad is a label so far, or zero for none.
    calls: Vec<CallRange>,
    /// Where each instruction ends, if that is wanted.
    ends: Vec<u32>,
    /// The first inline assembly that could not be assembled.
    refusal: Option<Error>,
}

pub fn function(input: &Allocated<AArch64>) -> Result<CompiledFunction> {
    let (frame, machine) = (Frame::lay_out(input)?, input.machine);
    let mut needs_long_branch = Vec::new();
    for round in 0..=MAX_RELAXATIONS {
        let assembler = Assembler::new(machine.blocks.len(), machine.insts.len() + 8, input.wants_listing);
        let mut emitter = Emitter {
            input,
            frame: &frame,
            assembler,
            literals: FxHashMap::default(),
            distances: Vec::new(),
            short_branches: Vec::new(),
            needs_long_branch: &needs_long_branch,
            calls: Vec::new(),
            ends: Vec::new(),
            refusal: None,
        };
        emitter.blocks();
        emitter.fill_in_distances();
        let Emitter { mut assembler, short_branches, mut calls, ends, refusal, .. } = emitter;
        refusal.map_or(Ok(()), Err)?;
        let too_far = assembler.resolve_branches();
        if too_far.is_empty() {
            calls.iter_mut().for_each(|call| call.landing_pad = assembler.offset_of(call.landing_pad));
            let handlers = input.frame.handlers.as_ref().filter(|_| machine.has_invokes);
            let exceptions = handlers.map(|handlers| handlers.table(&calls).into());
            let placement =
                input.wants_placement.then(|| Placement { ends, frame_offsets: frame.offsets(), dwarf_number }.into());
            return Ok(CompiledFunction { id: input.function.id, exceptions, placement, ..assembler.output });
        }
        needs_long_branch.resize(machine.blocks.len(), false);
        for (offset, block) in short_branches {
            needs_long_branch[block.index()] |= too_far.binary_search(&offset).is_ok();
        }
        if round + 1 == MAX_RELAXATIONS {
            needs_long_branch.fill(true);
        }
    }
    let global = &input.module[input.function.id];
    Err(Error::at(
        global.offset,
        format!("function '{}' is larger than a branch can span (128 MiB)", global.display_name()),
    ))
}

fn inverted(opcode: Opcode, mut immediates: [i64; 3]) -> (Opcode, [i64; 3]) {
    const OPPOSITES: [[Opcode; 2]; 3] =
        [[rows::CBZ_W, rows::CBNZ_W], [rows::CBZ_X, rows::CBNZ_X], [rows::TBZ, rows::TBNZ]];
    if let Some(pair) = OPPOSITES.iter().find(|pair| pair.contains(&opcode)) {
        return (pair[usize::from(pair[0] == opcode)], immediates);
    }
    immediates[0] = AArch64::invert_condition(immediates[0]);
    (opcode, immediates)
}

impl Emitter<'_> {
    fn blocks(&mut self) {
        let (machine, order) = (self.input.machine, self.input.order);
        let mut is_described = false;
        for (position, &block) in order.iter().enumerate() {
            self.assembler.bind(block.0);
            let (label, id) = (machine[block].label, self.input.function.id);
            if label.is_some() {
                self.assembler.output.labels.push((label, self.assembler.offset()));
                self.assembler.write_text(|| [Text::Symbol(Symbol::Block(id, label)), Text::Plain(":\n".into())]);
            }
            let frame = match machine[block].frame {
                FrameState::Inside if position == 0 => FrameState::Builds,
                frame => frame,
            };
            match (is_described, frame == FrameState::Inside) {
                (false, true) => self.frame.describe(&mut self.assembler),
                (true, false) => self.frame.forget(&mut self.assembler),
                _ => {}
            }
            if frame == FrameState::Builds {
                self.frame.prologue(&mut self.assembler);
            }
            let (terminator, mut body) = machine.insts_of(block).split_last().expect("a block has a terminator");
            while let Some(inst) = body.first() {
                let taken = self.transfers(body);
                body = &body[taken.max(1)..];
                if taken > 0 {
                    (0..taken).for_each(|_| self.note_end());
                    continue;
                }
                self.instruction(inst);
                if machine.has_invokes && inst.traits.any(Traits::CALL) {
                    self.note_call(MBlock(0), 0);
                }
                self.note_end();
            }
            self.terminator(block, terminator, order.get(position + 1).copied().unwrap_or_default());
            self.note_end();
            is_described = frame != FrameState::Outside && !terminator.traits.any(Traits::RETURN);
        }
        if self.assembler.offset() == 0 {
            self.assembler.put(rows::BRK, &[], [1, 0, 0]);
        }
    }

    #[inline]
    fn registers(&self, inst: &MInst) -> [Reg; 4] {
        let mut registers = [ZERO; 4];
        registers.iter_mut().zip(self.input.machine.operands_of(inst)).for_each(|(reg, operand)| *reg = operand.reg);
        registers
    }

    fn jump(&mut self, target: MBlock, next: MBlock) {
        if target != next {
            self.assembler.jump(target.0);
        }
    }

    #[inline]
    fn note_end(&mut self) {
        if self.input.wants_placement {
            self.ends.push(self.assembler.offset());
        }
    }

    /// For the call that was just put. The entry, whose offset is zero, stands for no landing pad.
    fn note_call(&mut self, pad: MBlock, actions: u32) {
        let end = self.assembler.offset();
        self.calls.push(CallRange { start: end - 4, end, landing_pad: pad.0, actions });
    }

    fn inline_assembly(&mut self, inst: &MInst) {
        let Allocated { module, function, machine, frame, .. } = self.input;
        let statement = &frame.statements[inst.immediates[0] as usize];
        if let Err(what) = crate::assembly::assemble(&mut self.assembler, statement, machine.operands_of(inst)) {
            let name = module[function.id].display_name();
            let message = format!("{what} in inline assembly is not supported (in function '{name}')");
            self.refusal.get_or_insert(Error::at(statement.offset, message));
        }
    }

    fn terminator(&mut self, block: MBlock, inst: &MInst, next: MBlock) {
        let (successors, register) = (&self.input.machine[block].successors, self.registers(inst)[0]);
        match inst.opcode {
            Opcode::JUMP => self.jump(successors[0], next),
            rows::UNREACHABLE => {}
            rows::DISPATCH => self.dispatch(block, register, inst.immediates[0] as usize),
            _ if inst.traits.any(Traits::CALL) => {
                self.instruction(inst);
                self.note_call(successors[1], inst.immediates[1] as u32);
                self.jump(successors[0], next);
            }
            _ if inst.traits.any(Traits::CONDITIONAL) => self.conditional_branch(block, inst, next),
            _ if inst.traits.any(Traits::RETURN) => {
                if self.input.machine[block].frame != FrameState::Outside {
                    self.frame.epilogue(&mut self.assembler);
                }
                let machine = self.input.machine;
                let only_returns = |block: MBlock| {
                    machine[block].frame == FrameState::Outside && machine.insts_of(block)[0].opcode == rows::RET
                };
                if !(inst.opcode == rows::RET && next.is_some() && only_returns(next)) {
                    self.instruction(inst);
                }
            }
            _ => self.instruction(inst),
        }
    }

    fn conditional_branch(&mut self, block: MBlock, inst: &MInst, next: MBlock) {
        let (machine, register) = (self.input.machine, self.registers(inst)[0]);
        let (mut taken, mut other) = (machine[block].successors[0], machine[block].successors[1]);
        let (mut opcode, mut immediates) = (inst.opcode, inst.immediates);
        if taken == next || other != next && machine[other].frequency > machine[taken].frequency {
            (taken, other, (opcode, immediates)) = (other, taken, inverted(opcode, immediates));
        }
        if taken == other {
            return self.jump(other, next);
        }
        if self.needs_long_branch.get(block.index()) == Some(&true) {
            let (skip, (opcode, immediates)) = (self.assembler.new_label(), inverted(opcode, immediates));
            self.assembler.put_branch(opcode, register, immediates, skip);
            self.assembler.jump(taken.0);
            self.assembler.bind(skip);
        } else {
            self.short_branches.push((self.assembler.offset(), block));
            self.assembler.put_branch(opcode, register, immediates, taken.0);
        }
        self.jump(other, next);
    }

    #[inline]
    fn instruction(&mut self, inst: &MInst) {
        let (registers, [first, second, _]) = (self.registers(inst), inst.immediates);
        match inst.opcode {
            Opcode::ENTRY => {}
            rows::ASSEMBLY => self.inline_assembly(inst),
            Opcode::COPY if registers[0] == registers[1] => {}
            Opcode::COPY => self.assembler.put(COPIES[second as usize], &registers, [0; 3]),
            rows::CONSTANT_W | rows::CONSTANT_X => self.assembler.put_constant(inst.opcode, registers[0], first),
            rows::UPDATE => atomics::update(&mut self.assembler, registers, inst.immediates),
            rows::EXCHANGE => atomics::exchange(&mut self.assembler, registers, inst.immediates),
            rows::ALLOCATE => self.allocate(registers[0], registers[1], first),
            rows::ADD_CARRY | rows::SUB_CARRY | rows::CMP_WIDE => {
                self.assembler.put_with_carry(inst.opcode, &registers, first)
            }
            rows::CHOOSE_Q => self.assembler.choose(registers[0], registers[2], first),
            // Its results come before its address.
            rows::LD_TUPLE_VD | rows::LD_TUPLE_VQ => {
                let address = self.input.machine.operands_of(inst)[second as usize].reg;
                self.assembler.put(inst.opcode, &[address], inst.immediates);
            }
            rows::BLR => {
                let target = self.input.machine.operands_of(inst).iter().find(|operand| operand.role == Role::Use);
                self.assembler.put(rows::BLR, &[target.expect("an indirect call has a target").reg], [0; 3]);
            }
            opcode => match &ROWS[opcode.row()] {
                row if row.immediates.first() == Some(&Immediate::Symbol) => {
                    self.symbolic(opcode, registers, Value(first as u32))
                }
                row if inst.traits.any(Traits::USES_FRAME) && row.registers.last().is_some_and(|kind| kind.is_base) => {
                    self.frame_access(opcode, registers, inst.immediates);
                }
                _ => self.assembler.put(opcode, &registers, inst.immediates),
            },
        }
    }

    /// An instruction whose last register stands for the frame object in immediate 2.
    fn frame_access(&mut self, opcode: Opcode, mut registers: [Reg; 4], [offset, _, object]: [i64; 3]) {
        let (base, start) = self.frame.locate(object);
        match opcode {
            rows::ADD_IMM_X | rows::ADD_IMM_W => return self.assembler.add_offset(registers[0], base, start + offset),
            rows::SUB_IMM_X | rows::SUB_IMM_W => return self.assembler.add_offset(registers[0], base, start - offset),
            _ => {}
        }
        let (position, offset) = (ROWS[opcode.row()].registers.len() - 1, start + offset);
        registers[position] = base;
        if self.assembler.try_put(opcode, &registers, [offset, 0, 0]) {
            return;
        }
        let near = if ROWS[opcode.row()].fits(&[offset & 0xfff, 0, 0]) { offset & 0xfff } else { 0 };
        self.assembler.add_offset(SCRATCH, base, offset - near);
        registers[position] = SCRATCH;
        self.assembler.put(opcode, &registers, [near, 0, 0]);
    }

    /// The room starts where the outgoing arguments end, and they move down with the stack pointer.
    fn allocate(&mut self, result: Reg, size: Reg, align: i64) {
        let outgoing_size = self.frame.outgoing_size;
        self.assembler.put(rows::SUB_STACK, &[result, SP, size], [0; 3]);
        self.assembler.add_offset(result, result, outgoing_size);
        self.assembler.put(rows::AND_IMM_X, &[result, result], [-align, 0, 0]);
        if let Some(step) = self.frame.probe_step {
            self.assembler.add_offset(COPY_SCRATCH, result, -outgoing_size);
            self.assembler.probe_down_to(COPY_SCRATCH, step);
        }
        self.assembler.add_offset(SP, result, -outgoing_size);
    }
}
