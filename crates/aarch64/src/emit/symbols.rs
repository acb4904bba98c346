//! Instructions that name a global, a block or a constant in memory, and their relocations.

use super::Emitter;
use super::assembler::{Assembler, encode};
use crate::registers::{SCRATCH, x};
use crate::rows;
use lemmac_codegen::MAX_SYMBOL_OFFSET;
use lemmac_codegen::machine::{Opcode, Reg};
use lemmac_codegen::output::{Relocation, Symbol, Text};
use lemmac_ir::{Function, Op, Value};
use object::elf::*;

/// The relocation for the low bits of a load's or a store's address, which depends on its size.
fn low_bits_relocation(opcode: Opcode) -> u32 {
    const BY_SIZE: [u32; 4] = [
        R_AARCH64_LDST8_ABS_LO12_NC,
        R_AARCH64_LDST16_ABS_LO12_NC,
        R_AARCH64_LDST32_ABS_LO12_NC,
        R_AARCH64_LDST64_ABS_LO12_NC,
    ];
    match opcode {
        rows::LDR_LOW_Q | rows::STR_LOW_Q => R_AARCH64_LDST128_ABS_LO12_NC,
        _ => BY_SIZE[(encode(opcode, &[], &[0; 3]).unwrap_or_default() >> 30) as usize],
    }
}

/// Appends a float's or a vector's bytes.
fn write_literal(function: &Function, constant: Value, out: &mut Vec<u8>) {
    let ty = function.ty(constant);
    match function.op(constant) {
        Op::Aggregate => function.operands(constant).for_each(|lane| write_literal(function, lane, out)),
        Op::Int | Op::Float => (0..ty.lanes().max(1)).for_each(|_| out.extend(function.bits_of(constant).to_bytes())),
        _ => out.resize(out.len() + ty.total_width() as usize / 8, 0),
    }
}

impl Assembler {
    /// Expands `ADDRESS`. A symbol that is not local is found through the GOT.
    pub(super) fn put_address(&mut self, result: Reg, (symbol, offset): (Symbol, i64), is_local: bool) {
        let addend = if is_local && (0..MAX_SYMBOL_OFFSET).contains(&offset) { offset } else { 0 };
        let steps = if is_local {
            [(rows::ADRP, R_AARCH64_ADR_PREL_PG_HI21), (rows::ADD_LOW, R_AARCH64_ADD_ABS_LO12_NC)]
        } else {
            [(rows::ADRP_GOT, R_AARCH64_ADR_GOT_PAGE), (rows::LDR_GOT, R_AARCH64_LD64_GOT_LO12_NC)]
        };
        for (opcode, kind) in steps {
            self.put_symbol(opcode, &[result, result], kind, (symbol, addend));
        }
        self.add_offset(result, result, offset - addend);
    }

    /// Expands `LITERAL.d` or `LITERAL.q`, whose constant is at this offset in the read-only data.
    pub(super) fn load_literal(&mut self, opcode: Opcode, result: Reg, offset: i64) {
        let load = if opcode == rows::LITERAL_D { rows::LDR_LOW_D } else { rows::LDR_LOW_Q };
        self.put_symbol(rows::ADRP, &[SCRATCH], R_AARCH64_ADR_PREL_PG_HI21, (Symbol::ReadOnly, offset));
        self.put_symbol(load, &[result, SCRATCH], low_bits_relocation(load), (Symbol::ReadOnly, offset));
    }
}

impl Emitter<'_> {
    fn symbol_of(&self, constant: Value) -> (Symbol, i64) {
        let function = self.input.function;
        match function.op(constant) {
            Op::Symbol => (Symbol::Runtime(function.symbol_of(constant)), 0),
            Op::BlockAddress => {
                let (owner, block) = function.block_address_of(constant);
                (Symbol::Block(owner, block), 0)
            }
            _ => {
                let (id, offset) = function.global_of(constant);
                (Symbol::Global(id), offset)
            }
        }
    }

    pub(super) fn symbolic(&mut self, opcode: Opcode, registers: [Reg; 4], constant: Value) {
        match opcode {
            rows::LITERAL_D => return self.literal(opcode, registers[0], constant, 8),
            rows::LITERAL_Q => return self.literal(opcode, registers[0], constant, 16),
            _ => {}
        }
        let target = self.symbol_of(constant);
        let kind = match opcode {
            rows::ADDRESS => return self.address(registers[0], target),
            rows::THREAD_LOCAL | rows::THREAD_INITIAL | rows::THREAD_DYNAMIC => {
                return self.thread_local(opcode, registers[0], target);
            }
            rows::BL => R_AARCH64_CALL26,
            rows::TAIL => R_AARCH64_JUMP26,
            rows::ADRP => R_AARCH64_ADR_PREL_PG_HI21,
            _ => low_bits_relocation(opcode),
        };
        self.assembler.put_symbol(opcode, &registers, kind, target);
    }

    fn literal(&mut self, opcode: Opcode, result: Reg, constant: Value, size: usize) {
        let data = &mut self.assembler.output.read_only;
        let offset = *self.literals.entry(constant).or_insert_with(|| {
            let start = data.len().next_multiple_of(size);
            data.resize(start, 0);
            write_literal(self.input.function, constant, data);
            data.resize(start + size, 0);
            start as i64
        });
        self.assembler.load_literal(opcode, result, offset);
    }

    fn address(&mut self, result: Reg, (symbol, offset): (Symbol, i64)) {
        let is_local = match symbol {
            Symbol::Global(id) => self.input.module[id].binds_locally(),
            Symbol::Runtime(_) => false,
            Symbol::ReadOnly | Symbol::Block(..) => true,
        };
        self.assembler.put_address(result, (symbol, offset), is_local);
    }

    /// Linkers relax these sequences, so each is exactly as the ABI gives it.
    fn thread_local(&mut self, model: Opcode, result: Reg, (symbol, offset): (Symbol, i64)) {
        let (assembler, target, both) = (&mut self.assembler, (symbol, 0), [result, result]);
        if model == rows::THREAD_LOCAL {
            assembler.put(rows::THREAD_POINTER, &[result], [0; 3]);
            assembler.put_symbol(rows::ADD_TLS_HIGH, &both, R_AARCH64_TLSLE_ADD_TPREL_HI12, target);
            assembler.put_symbol(rows::ADD_TLS_LOW, &both, R_AARCH64_TLSLE_ADD_TPREL_LO12_NC, target);
            return assembler.add_offset(result, result, offset);
        }
        if model == rows::THREAD_INITIAL {
            assembler.put_symbol(rows::ADRP_TLS_OFFSET, &both, R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, target);
            assembler.put_symbol(rows::LDR_TLS_OFFSET, &both, R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC, target);
        } else {
            assembler.put_symbol(rows::ADRP_TLS_DESCRIPTOR, &both, R_AARCH64_TLSDESC_ADR_PAGE21, target);
            assembler.put_symbol(rows::LDR_TLS_DESCRIPTOR, &[x(1), result], R_AARCH64_TLSDESC_LD64_LO12, target);
            assembler.put_symbol(rows::ADD_TLS_DESCRIPTOR, &both, R_AARCH64_TLSDESC_ADD_LO12, target);
            assembler.output.relocations.push(Relocation {
                offset: assembler.offset(),
                kind: R_AARCH64_TLSDESC_CALL,
                symbol,
                addend: 0,
            });
            assembler
                .write_text(|| [Text::Plain("\t.tlsdesccall ".into()), Text::Symbol(symbol), Text::Plain("\n".into())]);
            assembler.put(rows::BLR, &[x(1)], [0; 3]);
        }
        assembler.put(rows::THREAD_POINTER, &[SCRATCH], [0; 3]);
        assembler.put(rows::ADD_X, &[result, SCRATCH, result], [0; 3]);
        assembler.add_offset(result, result, offset);
    }
}
