//! The two places where gfx11, in wave32, would read a register before an earlier instruction has written it.
//!
//! One follows a transcendental instruction, and the other lies between two matrix instructions. Its other hazards
//! concern wave64, `v_cmpx` or graphics, or are avoided by early results in the instruction table.

use super::graph::{Graph, Tracker};
use super::instruction::{Instruction, Span};
use crate::encoding::Unit;
use crate::rows;

/// A transcendental result is safe once more than this many vector instructions, or transcendental ones, follow it.
const DISTANCES: [u8; 2] = [5, 1];
/// Waits until no vector instruction has a result outstanding.
const VECTOR_RESULTS: i64 = 0x0fff;

#[derive(Clone, Default)]
struct Recent {
    /// With how many instructions have followed, as in `DISTANCES`.
    transcendental: Vec<(Span, [u8; 2])>,
    matrices: Vec<Span>,
}

pub fn avoid(graph: &mut Graph) {
    let mut instructions = graph.blocks.iter().flat_map(|block| &block.body);
    if instructions.any(|instruction| matches!(instruction.unit(), Unit::Transcendental | Unit::Matrix)) {
        graph.rewrite(Recent::default());
    }
}

fn unite<T: Copy + PartialEq>(known: &mut Vec<T>, other: &[T]) -> bool {
    let count = known.len();
    for entry in other {
        if !known.contains(entry) {
            known.push(*entry);
        }
    }
    known.len() > count
}

impl Tracker for Recent {
    fn join(&mut self, other: &Self) -> bool {
        unite(&mut self.transcendental, &other.transcendental) | unite(&mut self.matrices, &other.matrices)
    }

    fn step(&mut self, instruction: &Instruction, out: &mut Vec<Instruction>) {
        let (Instruction { results, inputs, .. }, unit) = (instruction, instruction.unit());
        match unit {
            // The code on the other side knows nothing of these.
            Unit::Scalar if matches!(instruction.opcode, rows::CALL | rows::RETURN) => {
                let Self { transcendental, matrices } = std::mem::take(self);
                out.extend(matrices.first().map(|_| Instruction::new(rows::V_NOP, &[], &[], [0; 3])));
                out.extend(
                    transcendental.first().map(|_| Instruction::new(rows::WAIT_ALU, &[], &[], [VECTOR_RESULTS, 0, 0])),
                );
            }
            Unit::Scalar | Unit::Other => {}
            Unit::Memory => self.transcendental.clear(),
            Unit::Vector if self.transcendental.is_empty() => self.matrices.clear(),
            Unit::Vector | Unit::Transcendental | Unit::Matrix => {
                let is_factor = |&result: &Span| inputs[..2].iter().any(|factor| factor.overlaps(result));
                if unit == Unit::Matrix && self.matrices.iter().any(is_factor) {
                    out.push(Instruction::new(rows::V_NOP, &[], &[], [0; 3]));
                }
                let kept = results.iter().filter(|_| instruction.opcode == rows::WRITE_LANE);
                let is_fresh = |input: &Span| self.transcendental.iter().any(|(result, _)| input.overlaps(*result));
                if inputs.iter().chain(kept).any(is_fresh) {
                    self.transcendental.clear();
                    out.push(Instruction::new(rows::WAIT_ALU, &[], &[], [VECTOR_RESULTS, 0, 0]));
                }
                self.transcendental.retain_mut(|(_, since)| {
                    *since = [since[0] + 1, since[1] + u8::from(unit == Unit::Transcendental)];
                    since[0] <= DISTANCES[0] && since[1] <= DISTANCES[1]
                });
                self.transcendental.extend((unit == Unit::Transcendental).then(|| (results[0], [0; 2])));
                self.matrices.clear();
                self.matrices.extend((unit == Unit::Matrix).then(|| results[0]));
            }
        }
    }
}
