//! Hints, which change only the speed, and so are found within each block.
//!
//! `s_clause` keeps a run of loads together. `s_delay_alu` names the earlier instruction that the next one depends on,
//! so that other waves can run meanwhile; a second field does the same for one of the five after that.

use super::graph::weave;
use super::instruction::Instruction;
use crate::encoding::{Format, Unit};
use crate::rows;

const MAX_CLAUSE: usize = 32;
const MAX_SKIP: usize = 5;
/// What lies further back than this has finished.
const WINDOW: usize = 10;

/// Each kind of dependence has a run of codes, from the nearest instruction back: its name, first code and length.
const VECTOR: (&str, i64, i64) = ("VALU_DEP", 1, 4);
const TRANSCENDENTAL: (&str, i64, i64) = ("TRANS32_DEP", 5, 3);
const SCALAR: (&str, i64, i64) = ("SALU_CYCLE", 9, 1);
const SKIP_SHIFT: u32 = 4;
const SECOND_SHIFT: u32 = 7;

fn clause_of(instruction: &Instruction) -> Option<Format> {
    let format = instruction.format();
    let is_load = matches!(format, Format::Smem | Format::Global | Format::Scratch | Format::Flat);
    (is_load && instruction.is_load()).then_some(format)
}

/// The code for the nearest of the `earlier` instructions that `reader` depends on, and that one's index.
fn dependence(earlier: &[Instruction], reader: &Instruction) -> Option<(i64, usize)> {
    let (mut vectors, mut transcendentals) = (0, 0);
    for (distance, (index, writer)) in (0..).zip(earlier.iter().enumerate().rev().take(WINDOW)) {
        let ((_, first, length), between) = match writer.unit() {
            Unit::Memory => return None,
            Unit::Other => continue,
            Unit::Scalar => (SCALAR, &mut { distance }),
            Unit::Vector => (VECTOR, &mut vectors),
            Unit::Transcendental | Unit::Matrix => (TRANSCENDENTAL, &mut transcendentals),
        };
        let is_read = writer.results.iter().any(|&result| reader.inputs.iter().any(|input| input.overlaps(result)));
        if is_read && *between < length {
            return Some((first + *between, index));
        }
        *between += 1;
    }
    None
}

pub fn insert(body: &mut Vec<Instruction>) {
    let mut hints = Vec::new();
    let hint = |opcode, bits| Instruction::new(opcode, &[], &[], [bits, 0, 0]);
    // The last delay among the hints, if its second field is free, and the first instruction that may not have finished.
    let (mut open_delay, mut unfinished, mut clause_end) = (None::<usize>, 0, 0);
    for (index, instruction) in body.iter().enumerate() {
        if let Some(format) = clause_of(instruction).filter(|_| index >= clause_end) {
            let length =
                body[index..].iter().take(MAX_CLAUSE).take_while(|next| clause_of(next) == Some(format)).count();
            hints.extend((length > 1).then(|| (index, hint(rows::CLAUSE, length as i64 - 1))));
            clause_end = index + length;
        }
        if instruction.opcode == rows::WAIT_ALU || instruction.opcode == rows::ADDRESS {
            (open_delay, unfinished) = (None, index);
        } else if !matches!(instruction.unit(), Unit::Memory | Unit::Other)
            && let Some((code, writer)) = dependence(&body[unfinished..index], instruction)
        {
            unfinished += if code < TRANSCENDENTAL.1 { writer + 1 } else { 0 };
            match open_delay.take().map(|delay| (delay, index - hints[delay].0 + hints.len() - delay - 1)) {
                Some((delay, skip @ ..=MAX_SKIP)) => {
                    hints[delay].1.immediates[0] |= (skip as i64) << SKIP_SHIFT | code << SECOND_SHIFT;
                }
                _ => {
                    open_delay = Some(hints.len());
                    hints.push((index, hint(rows::DELAY, code)));
                }
            }
        }
    }
    weave(body, hints);
}

/// The operand of `s_delay_alu`.
pub fn delay_text(bits: i64) -> String {
    let name = |code: i64| {
        let kind = [SCALAR, TRANSCENDENTAL, VECTOR].into_iter().find(|kind| code >= kind.1);
        kind.map_or("NO_DEP".into(), |(name, first, _)| format!("{name}_{}", code - first + 1))
    };
    let first = format!("instid0({})", name(bits & 15));
    match (bits >> SKIP_SHIFT & 7, name(bits >> SECOND_SHIFT)) {
        (0, _) => first,
        (1, second) => format!("{first} | instskip(NEXT) | instid1({second})"),
        (skip, second) => format!("{first} | instskip(SKIP_{}) | instid1({second})", skip - 1),
    }
}
