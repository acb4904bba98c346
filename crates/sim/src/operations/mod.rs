//! What each arithmetic instruction computes for one lane. `s0`, `s1` and `s2` are its sources, as in AMD's manual.
//!
//! Integers are computed exactly in `i128` and floats in `f64`. The operands' kinds then say how a result wraps,
//! saturates or rounds, so one formula serves every width, and a conversion is the identity.

pub mod atomic;
mod division;
mod float;
mod integer;
pub mod scalar;
pub mod vector;

use crate::bits::low_mask;
use crate::number::{Kind, Mode, narrow_fma, quiet};

type IntegerFunction = fn(i128, i128, i128) -> i128;
type Row = (&'static str, Kind, &'static [Kind], Function);
type RealFunction = fn(f64, f64, f64) -> f64;

#[derive(Clone, Copy)]
pub enum Function {
    /// The flag is the carry out.
    Integer(IntegerFunction),
    /// Its third operand is the lane's bit of a mask.
    Masked(IntegerFunction),
    /// Its third operand is the lane's number.
    Numbered(IntegerFunction),
    Real(RealFunction),
    /// A transcendental function, which flushes `f32` denormals in every mode.
    Approximate(fn(f64) -> f64),
    /// The outcomes that set the flag: 1 less, 2 equal, 4 greater, 8 unordered.
    Compare(u32),
    Class,
    DivideScale,
    DivideFma,
    DivideFixup,
    FloatDot,
    IntegerDot {
        width: u32,
        signed: [bool; 2],
    },
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub name: &'static str,
    pub result: Kind,
    pub sources: &'static [Kind],
    pub function: Function,
}

#[derive(Clone, Copy, Default)]
pub struct Modifiers {
    pub clamp: bool,
    /// The field OMOD: none, times 2, times 4, or a half.
    pub scale: u32,
}

impl Operation {
    /// The sources come with their own kinds, which an encoding may change. The last input is a mask's bit or the
    /// lane's number.
    pub fn evaluate(&self, kinds: [Kind; 3], modifiers: Modifiers, mode: Mode, inputs: [u64; 4]) -> (u64, bool) {
        let integer = |index: usize| kinds[index].integer(inputs[index]);
        let always_flushes = matches!(self.function, Function::Approximate(_)) && self.result == Kind::F32;
        let real = |index: usize| {
            let kind = kinds[index];
            let flushes = kind.is_float() && (always_flushes || mode.flushes_inputs(kind));
            let real = kind.real(if flushes { kind.flush(inputs[index]) } else { inputs[index] });
            if mode.is_ieee() { real } else { quiet(real) }
        };
        let wrap = |exact: i128| {
            let (kind, width) = (self.result, self.result.width());
            let kept = if modifiers.clamp { kind.saturate(exact) } else { exact };
            (kept as u64 & low_mask(width), exact >> width & 1 != 0)
        };
        let round = |real: f64| self.round(real, modifiers, mode, always_flushes);
        match self.function {
            Function::Integer(function) => wrap(function(integer(0), integer(1), integer(2))),
            Function::Masked(function) | Function::Numbered(function) => {
                wrap(function(integer(0), integer(1), inputs[3].into()))
            }
            Function::Real(function) => (round(function(real(0), real(1), real(2))), false),
            Function::Approximate(function) => (round(function(real(0))), false),
            Function::Compare(outcomes) => {
                let order =
                    if kinds[0].is_float() { real(0).partial_cmp(&real(1)) } else { Some(integer(0).cmp(&integer(1))) };
                (0, outcomes >> order.map_or(3, |order| order as i32 + 1) & 1 != 0)
            }
            Function::Class => (0, inputs[1] >> float::class(kinds[0], inputs[0]) & 1 != 0),
            Function::DivideScale => {
                let (scaled, flag) = division::prescale(self.result, real(0), real(1), real(2));
                (round(scaled), flag)
            }
            Function::DivideFma => {
                (round(division::last_step(self.result, real(0), real(1), real(2), inputs[3] != 0)), false)
            }
            Function::DivideFixup => (round(division::fix_up(self.result, real(0), real(1), real(2))), false),
            Function::FloatDot => {
                let kind = if kinds[0] == Kind::F16x2 { Kind::F16 } else { Kind::BF16 };
                let step = |sum: f64, start: u32| {
                    let half = |index: usize| kind.real(inputs[index] >> start & 0xffff);
                    f64::from(narrow_fma(half(0), half(1), sum) as f32)
                };
                (round([0, 16].into_iter().fold(real(2), step)), false)
            }
            Function::IntegerDot { width, signed } => {
                let sum = integer_dot([inputs[0], inputs[1]], width, signed);
                wrap(integer(2) + sum)
            }
        }
    }

    fn round(&self, mut real: f64, modifiers: Modifiers, mode: Mode, always_flushes: bool) -> u64 {
        let kind = self.result;
        if !kind.is_float() {
            return kind.round(real);
        }
        // The hardware ignores OMOD in other modes.
        if modifiers.scale != 0 && mode.flushes_results(kind) && !mode.is_ieee() {
            real = kind.real(kind.round(real)) * [1.0, 2.0, 4.0, 0.5][modifiers.scale as usize] + 0.0;
        }
        if modifiers.clamp && (!real.is_nan() || mode.clamps_nan_to_zero()) {
            real = if real > 0.0 { real.min(1.0) } else { 0.0 };
        }
        let bits = kind.round(real);
        if always_flushes || mode.flushes_results(kind) { kind.flush(bits) } else { bits }
    }
}

/// The sum of the products of two words' fields.
pub fn integer_dot(words: [u64; 2], width: u32, signed: [bool; 2]) -> i128 {
    let field = |index: usize, start: u32| {
        let rest = i128::from(words[index] >> start);
        if signed[index] { integer::signed_field(rest, width.into()) } else { rest & integer::ones(width.into()) }
    };
    (0..32).step_by(width as usize).map(|start| field(0, start) * field(1, start)).sum()
}
