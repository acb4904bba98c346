//! The places where gfx1100 to gfx1103 in wave32 need help from the compiler, checked along the path that a wave runs.
//!
//! The distances are those that LLVM keeps.

use crate::Result;
use crate::decode::scalar::Control;
use crate::decode::vector::{Arithmetic, CrossLane, Matrix, Movement, Operand};
use crate::decode::{Body, EXEC, Instruction, VECTORS};
use crate::operations::Function;
use std::ops::Range;

/// A transcendental result is unsafe to read until more than this many vector instructions have followed it,
const VECTOR_DISTANCE: u32 = 5;
/// or more than this many transcendental ones.
const TRANSCENDENTAL_DISTANCE: u32 = 1;

/// Halves of registers: twice the operand's code, plus one for the high half.
type Span = Range<u32>;

struct FreshResult {
    span: Span,
    vectors_since: u32,
    transcendentals_since: u32,
}

#[derive(Default)]
pub struct Hazards {
    fresh: Vec<FreshResult>,
    /// The last vector instruction but for `v_nop` was a `v_cmpx`.
    follows_cmpx: bool,
    /// The result of the last vector instruction, if that was a WMMA.
    matrix_result: Span,
    follows_nop: bool,
}

fn registers(code: u32, count: u32) -> Span {
    2 * code..2 * (code + count)
}

fn span(operand: Operand) -> Span {
    let start = 2 * operand.code + u32::from(operand.is_high);
    start..start + operand.kind.width().div_ceil(16)
}

fn overlap(left: &Span, right: &Span) -> bool {
    left.start < right.end && right.start < left.end
}

impl Hazards {
    pub fn check(&mut self, instruction: &Instruction) -> Result<()> {
        let followed_nop = std::mem::replace(&mut self.follows_nop, instruction.name == "s_nop");
        match &instruction.body {
            Body::Vector(parts) => self.arithmetic(parts)?,
            Body::Matrix(matrix) => self.matrix(matrix)?,
            Body::Memory(_)
            | Body::CrossLane(CrossLane {
                movement: Movement::Swizzle(_) | Movement::Push(_) | Movement::Pull(_),
                ..
            })
            | Body::Control(Control::Invalidate(_)) => self.fresh.clear(),
            Body::CrossLane(CrossLane { movement, sources, .. }) => {
                if self.follows_cmpx && matches!(movement, Movement::Permute { .. }) {
                    fail!("hazard: it follows v_cmpx, and needs a vector instruction other than v_nop in between");
                }
                self.read(&registers(sources[0], 1))?;
                self.advance(false, false);
            }
            Body::Control(Control::VectorNop) => self.advance(false, self.follows_cmpx),
            // The top four bits are `va_vdst`.
            Body::Control(Control::WaitForAlu(counters)) if counters >> 12 == 0 => self.fresh.clear(),
            // LLVM looks no further than a function's bounds.
            Body::Control(Control::Jump { target: Some(_), .. }) => *self = Self::default(),
            Body::Control(Control::ReleaseVectors) if !followed_nop => {
                fail!("hazard: giving up the vector registers needs an s_nop just before it")
            }
            _ => {}
        }
        Ok(())
    }

    fn read(&self, source: &Span) -> Result<()> {
        if let Some(result) = self.fresh.iter().find(|result| overlap(&result.span, source)) {
            let register = result.span.start / 2 - VECTORS;
            fail!(
                "hazard: it reads v{register} soon after a transcendental instruction wrote it, and needs s_waitcnt_depctr 0xfff"
            );
        }
        Ok(())
    }

    fn advance(&mut self, is_transcendental: bool, follows_cmpx: bool) {
        self.fresh.retain_mut(|result| {
            result.vectors_since += 1;
            result.transcendentals_since += u32::from(is_transcendental);
            result.vectors_since <= VECTOR_DISTANCE && result.transcendentals_since <= TRANSCENDENTAL_DISTANCE
        });
        (self.follows_cmpx, self.matrix_result) = (follows_cmpx, Span::default());
    }

    fn arithmetic(&mut self, parts: &[Arithmetic]) -> Result<()> {
        parts.iter().flat_map(|part| part.sources).try_for_each(|source| self.read(&span(source)))?;
        let Arithmetic { operation, sources, destination, mask_out, .. } = &parts[0];
        let result = destination.map(span).unwrap_or_default();
        let is_wide_multiply = matches!(operation.name, "v_mad_u64_u32" | "v_mad_i64_i32");
        // The addend's high word is left out, as it can be one that nothing has written.
        if is_wide_multiply && sources.iter().any(|source| overlap(&registers(source.code, 1), &result)) {
            fail!("hazard: its result must not share a register with a source");
        }
        let is_transcendental = matches!(operation.function, Function::Approximate(_));
        self.advance(is_transcendental, *mask_out == Some(EXEC) && destination.is_none());
        if is_transcendental {
            self.fresh.push(FreshResult { span: result, vectors_since: 0, transcendentals_since: 0 });
        }
        Ok(())
    }

    fn matrix(&mut self, matrix: &Matrix) -> Result<()> {
        let result = registers(matrix.destination.code, 8);
        for factor in matrix.factors.map(|code| registers(code, matrix.width / 2)) {
            if overlap(&factor, &self.matrix_result) {
                fail!("hazard: a factor is the result of the WMMA before it, and needs a v_nop in between");
            }
            if overlap(&factor, &result) {
                fail!("hazard: its result must not share a register with a factor");
            }
            self.read(&factor)?;
        }
        self.read(&registers(matrix.addend.code, 8))?;
        self.advance(false, false);
        self.matrix_result = result;
        Ok(())
    }
}
