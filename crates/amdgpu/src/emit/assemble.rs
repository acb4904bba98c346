//! Turns the blocks into bytes and text, with their branches and relocations.
//!
//! A branch reaches 128 KiB. Those that fall short become jumps through `vcc`, and the function is assembled again.

use super::graph::Graph;
use super::instruction::{Instruction, Span};
use crate::object::relocation::{GOTPCREL32_LO, REL32_LO};
use crate::registers::{LITERAL, VCC};
use crate::rows;
use lemmac_codegen::machine::{MBlock, Opcode, Reg};
use lemmac_codegen::output::{CompiledFunction, Relocation, Symbol, Text};
use lemmac_ir::GlobalId;

const FAR_JUMP_WORDS: i64 = 5;
const ADDITIONS: [Opcode; 2] = [rows::S_ADD_CARRY_OUT, rows::S_ADD_CARRY_IN];

struct Assembler {
    output: CompiledFunction,
    wants_listing: bool,
}

/// Where a distance is still to be filled in.
struct Fixup {
    /// Of the instruction that the distance counts from the end of.
    offset: usize,
    target: MBlock,
    /// The piece of text that spells it, if the jump is far.
    text: usize,
}

fn opposite(branch: Opcode) -> Opcode {
    const PAIRS: [[Opcode; 2]; 2] =
        [[rows::BRANCH_CLEAR, rows::BRANCH_SET], [rows::BRANCH_NO_LANES, rows::BRANCH_ANY_LANE]];
    PAIRS.iter().find(|pair| pair.contains(&branch)).map_or(branch, |pair| pair[usize::from(pair[0] == branch)])
}

/// Adds a source to one half of a pair of registers.
fn addition(pair: Reg, half: usize, source: Reg, literal: i64) -> Instruction {
    let register = Span::from(Reg(pair.0 + half as u16));
    Instruction::new(ADDITIONS[half], &[register], &[register, source.into()], [0, 0, literal])
}

fn line(instruction: &Instruction) -> Text {
    Text::Plain(format!("\t{}\n", instruction.text().trim_end()))
}

impl Assembler {
    fn push(&mut self, instruction: &Instruction) {
        instruction.encode(&mut self.output.code);
        if self.wants_listing {
            self.output.text.push(line(instruction));
        }
    }

    /// What follows the `s_getpc_b64` of an address. Both halves count from the end of that instruction.
    fn add_symbol(&mut self, pair: Reg, [global, is_in_table, offset]: [i64; 3]) {
        let (kind, name) = if is_in_table == 1 { (GOTPCREL32_LO, "gotpcrel32") } else { (REL32_LO, "rel32") };
        let (symbol, origin) = (Symbol::Global(GlobalId(global as u32)), self.output.code.len());
        for (half, suffix) in ["lo", "hi"].into_iter().enumerate() {
            let (instruction, output) = (addition(pair, half, LITERAL, 0), &mut self.output);
            instruction.encode(&mut output.code);
            let place = output.code.len() - 4;
            let addend = offset.wrapping_add((place - origin) as i64);
            output.relocations.push(Relocation { offset: place as u32, kind: kind + half as u32, symbol, addend });
            if self.wants_listing {
                let start = Text::Plain(format!("\t{}", instruction.text().trim_end_matches("0x0")));
                output.text.extend([start, Text::Symbol(symbol), Text::Plain(format!("@{name}@{suffix}{addend:+}\n"))]);
            }
        }
    }

    fn near_branch(&mut self, opcode: Opcode, words: i64, target: impl FnOnce() -> Text) {
        let instruction = Instruction::new(opcode, &[], &[], [words, 0, 0]);
        instruction.encode(&mut self.output.code);
        if self.wants_listing {
            self.output.text.extend([
                Text::Plain(format!("\t{}", instruction.text())),
                target(),
                Text::Plain("\n".into()),
            ]);
        }
    }

    fn branch(&mut self, opcode: Opcode, target: MBlock, is_far: bool, is_backward: bool) -> Fixup {
        if !is_far {
            self.near_branch(opcode, 0, || Text::Label(target.0));
            return Fixup { offset: self.output.code.len() - 4, target, text: 0 };
        }
        if opcode != rows::BRANCH {
            self.near_branch(opposite(opcode), FAR_JUMP_WORDS, || Text::Plain(FAR_JUMP_WORDS.to_string()));
        }
        let (pair, offset) = (Span { first: VCC, units: 2 }, self.output.code.len());
        let sign = crate::encoding::inline_constant(if is_backward { u32::MAX.into() } else { 0 }, 32);
        self.push(&Instruction::new(rows::ADDRESS, &[pair], &[], [0; 3]));
        let text = self.output.text.len();
        self.push(&addition(VCC, 0, LITERAL, 0));
        self.push(&addition(VCC, 1, Reg(sign.expect("0 and -1 are inline")), 0));
        self.push(&Instruction::new(rows::RETURN, &[], &[pair], [0; 3]));
        Fixup { offset, target, text }
    }

    /// Returns whether all branches reach. If not, it marks those that do not.
    fn run(&mut self, graph: &Graph, is_far: &mut [bool]) -> bool {
        let (mut starts, mut fixups) = (Vec::with_capacity(graph.blocks.len()), Vec::new());
        for (index, block) in graph.blocks.iter().enumerate() {
            starts.push(self.output.code.len());
            if self.wants_listing && (index > 0 || graph.blocks.len() > 1 || block.next.is_some()) {
                self.output.text.extend([Text::Label(index as u32), Text::Plain(":\n".into())]);
            }
            for instruction in &block.body {
                self.push(instruction);
                if instruction.opcode == rows::ADDRESS {
                    self.add_symbol(instruction.results[0].first, instruction.immediates);
                }
            }
            let following = MBlock::new(index + 1);
            let (branch, next) = match block.branch {
                Some((opcode, target)) if target == following => (Some((opposite(opcode), block.next)), target),
                branch => (branch, block.next),
            };
            let jump = (next.is_some() && next != following).then_some((rows::BRANCH, next));
            for (opcode, target) in branch.into_iter().chain(jump) {
                fixups.push(self.branch(opcode, target, is_far[fixups.len()], target.index() <= index));
            }
        }
        let mut all_reach = true;
        for (Fixup { offset, target, text }, is_far) in fixups.into_iter().zip(is_far) {
            let distance = starts[target.index()] as i64 - offset as i64 - 4;
            if *is_far {
                self.output.code[offset + 8..][..4].copy_from_slice(&(distance as u32).to_le_bytes());
                if self.wants_listing {
                    self.output.text[text] = line(&addition(VCC, 0, LITERAL, (distance as u32).into()));
                }
            } else if let Ok(words) = i16::try_from(distance / 4) {
                self.output.code[offset..][..2].copy_from_slice(&words.to_le_bytes());
            } else {
                (*is_far, all_reach) = (true, false);
            }
        }
        all_reach
    }
}

pub fn assemble(graph: &Graph, wants_listing: bool) -> CompiledFunction {
    let mut is_far = vec![false; 2 * graph.blocks.len()];
    loop {
        let mut assembler = Assembler { output: CompiledFunction::default(), wants_listing };
        if assembler.run(graph, &mut is_far) {
            return assembler.output;
        }
    }
}
