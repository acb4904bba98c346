//! Addresses that move by a constant in each iteration of a loop of one block.
//!
//! An address is written as a sum: multiples of values that the loop does not change or of its counters' first values,
//! an offset, and a stride for each iteration. That holds modulo 2^64 through any sum or scaling, and through an
//! extension only where flags or the loop's own test show that nothing beneath it wraps.

use crate::queries::constant_step;
use lemmac_ir::{Block, Flags, Function, Op, Type, Value};
use smallvec::SmallVec;

/// How many operations may lie between a counter and an address.
const MAX_DEPTH: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reading {
    Whole,
    Signed,
    Unsigned,
}

/// A phi to which each iteration adds a constant.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    pub step: i64,
    /// Whether the loop's test keeps it from wrapping in this reading.
    pub bounded_as: Reading,
}

impl Counter {
    /// `around` is the position of the back edge among the phi's two operands.
    pub fn of(function: &Function, phi: Value, around: usize) -> Option<Self> {
        let (start, next, ty) = (function.operand(phi, 1 - around), function.operand(phi, around), function.ty(phi));
        let step = match function.op(next) {
            Op::Add if ty.is_scalar_int() && ty.width() <= 64 => function.as_i64(function.operand(next, 1))?,
            Op::PtrAdd if ty == Type::PTR => constant_step(function, next)?,
            _ => return None,
        };
        (function.operand(next, 0) == phi && step != 0).then_some(Self {
            phi,
            start,
            next,
            step,
            bounded_as: Reading::Whole,
        })
    }

    fn is_linear(&self, function: &Function, reading: Reading) -> bool {
        let flags = function[self.next].flags;
        let rises_from_zero = self.step > 0 && function.as_i64(self.start).is_some_and(|start| start >= 0);
        let never_wraps_signed = flags.has(Flags::NSW) || self.bounded_as == Reading::Signed;
        match reading {
            Reading::Whole => true,
            Reading::Signed => never_wraps_signed,
            Reading::Unsigned => {
                self.step > 0 && flags.has(Flags::NUW)
                    || self.bounded_as == Reading::Unsigned
                    || never_wraps_signed && rises_from_zero
            }
        }
    }
}

#[derive(Clone, Default, Debug)]
pub struct Stream {
    /// Each value with how it is read and its factor.
    terms: SmallVec<[(Value, Reading, i64); 3]>,
    pub offset: i64,
    pub stride: i64,
}

impl Stream {
    pub fn of(function: &Function, block: Block, counters: &[Counter], address: Value) -> Option<Self> {
        let mut sum = Sum { function, block, counters, stream: Self::default() };
        sum.add(address, Reading::Whole, 1, MAX_DEPTH)?;
        sum.stream.terms.sort_by_key(|term| term.0);
        Some(sum.stream)
    }

    /// Whether the two addresses are a constant apart.
    pub fn runs_beside(&self, other: &Self) -> bool {
        self.terms == other.terms && self.stride == other.stride
    }
}

struct Sum<'a> {
    function: &'a Function,
    block: Block,
    counters: &'a [Counter],
    stream: Stream,
}

impl Sum<'_> {
    fn add(&mut self, value: Value, reading: Reading, factor: i64, depth: u32) -> Option<()> {
        let (function, inst) = (self.function, &self.function[value]);
        let number = |value| match reading {
            Reading::Unsigned => function.as_u64(value).map(|number| number as i64),
            _ => function.as_i64(value),
        };
        if inst.ty.is_vector() || reading == Reading::Whole && inst.ty.is_int() && inst.ty.width() != 64 {
            return None;
        } else if let Some(number) = number(value) {
            self.stream.offset = self.stream.offset.wrapping_add(number.wrapping_mul(factor));
            return Some(());
        } else if inst.block() != self.block {
            self.stream.terms.push((value, reading, factor));
            return Some(());
        } else if inst.op == Op::Phi {
            let counter = self.counters.iter().find(|it| it.phi == value && it.is_linear(function, reading))?;
            self.stream.terms.push((value, reading, factor));
            self.stream.stride = self.stream.stride.wrapping_add(counter.step.wrapping_mul(factor));
            return Some(());
        }
        let (depth, operand) = (depth.checked_sub(1)?, |index| function.operand(value, index));
        let is_exact = match reading {
            Reading::Whole => true,
            Reading::Signed => inst.flags.has(Flags::NSW),
            Reading::Unsigned => inst.flags.has(Flags::NUW),
        };
        let (left_factor, right_factor) = match inst.op {
            Op::SExt if reading != Reading::Unsigned => return self.add(operand(0), Reading::Signed, factor, depth),
            Op::ZExt => {
                let before = self.stream.clone();
                return self.add(operand(0), Reading::Unsigned, factor, depth).or_else(|| {
                    self.stream = before;
                    inst.flags.has(Flags::NNEG).then(|| self.add(operand(0), Reading::Signed, factor, depth))?
                });
            }
            Op::PtrAdd => (1, Some(inst.extra().into())),
            Op::Or if inst.flags.has(Flags::DISJOINT) => (1, Some(1)),
            Op::Add if is_exact => (1, Some(1)),
            Op::Sub if is_exact => (1, Some(-1)),
            Op::Mul if is_exact => (number(operand(1))?, None),
            Op::Shl if is_exact => (1 << function.as_u64(operand(1)).filter(|&shift| shift < 31)?, None),
            _ => return None,
        };
        self.add(operand(0), reading, factor.wrapping_mul(left_factor), depth)?;
        right_factor.map_or(Some(()), |right| self.add(operand(1), reading, factor.wrapping_mul(right), depth))
    }
}
