//! Puts any number in a register, in the fewest instructions among the usual ways.
//!
//! A way starts with zeros, ones or a logical immediate, and then replaces the 16-bit chunks that are wrong. A number
//! that takes three or four such steps may instead be its low half twice, or two logical immediates.

use super::Assembler;
use crate::encoding::bitmask;
use crate::registers::ZERO;
use crate::rows;
use lemmac_codegen::machine::{Opcode, Reg};

const EVERY_CHUNK: u64 = 0x0001_0001_0001_0001;

fn chunk(value: u64, index: i64) -> u64 {
    value >> (16 * index) & 0xffff
}

fn differing_chunks(left: u64, right: u64) -> impl Iterator<Item = i64> {
    (0..4).filter(move |&index| chunk(left ^ right, index) != 0)
}

fn is_logical(value: u64) -> bool {
    bitmask(value as i64, 64).is_some()
}

/// The logical immediate that shares the most chunks with the value, among those made from its own chunks.
fn nearest_logical(value: u64) -> Option<u64> {
    let fillings = [0, u64::MAX, value.rotate_left(32)];
    let replaced = (1..16u64).filter(|set| set.count_ones() <= 2).flat_map(|set| {
        let mask = (0..4).fold(0, |mask, index| mask | ((set >> index & 1) * 0xffff) << (16 * index));
        fillings.map(|filling| value & !mask | filling & mask)
    });
    let repeated = (0..4).map(|index| chunk(value, index) * EVERY_CHUNK);
    replaced.chain(repeated).filter(|&near| is_logical(near)).min_by_key(|&near| differing_chunks(near, value).count())
}

/// The largest logical immediate that has the run of ones around `bit`, and no bit that the value lacks.
fn widest_part(value: u64, bit: u32) -> u64 {
    let turned = value.rotate_right(bit);
    let run = ((turned ^ turned.wrapping_add(1)) >> 1 | !(u64::MAX >> turned.leading_ones())).rotate_left(bit);
    [32, 16, 8, 4, 2]
        .into_iter()
        .try_fold(run, |part, period| {
            let doubled = part | part.rotate_left(period);
            if doubled & !value == 0 { Ok(doubled) } else { Err(part) }
        })
        .unwrap_or_else(|part| part)
}

/// Two logical immediates and the row that joins them into the value, which is neither all zeros nor all ones.
fn logical_pair(value: u64) -> Option<(u64, Opcode, u64)> {
    let union = |value: u64| {
        let first = widest_part(value, value.trailing_zeros());
        let second = widest_part(value, (value & !first).trailing_zeros() % 64);
        (first | second == value).then_some((first, second))
    };
    // One that repeats, flipped by a longer one: the first is then some byte or chunk of the value, or its complement.
    let repeats = (0..8).map(|index| (value >> (8 * index) & 0xff) * (u64::MAX / 0xff));
    let flipped = repeats.chain((0..4).map(|index| chunk(value, index) * EVERY_CHUNK));
    let pairs = union(value).map(|(first, second)| (first, rows::ORR_IMM_X, second)).into_iter();
    pairs
        .chain(union(!value).map(|(first, second)| (!first, rows::AND_IMM_X, !second)))
        .chain(flipped.map(|first| (first, rows::EOR_IMM_X, first ^ value)))
        .find(|&(first, _, second)| is_logical(first) && is_logical(second))
}

impl Assembler {
    pub fn constant(&mut self, destination: Reg, value: u64) {
        let is_short = value >> 32 == 0;
        let (ones, [zeroing, inverting, keeping, or]) = if is_short {
            (u32::MAX.into(), [rows::MOVZ_W, rows::MOVN_W, rows::MOVK_W, rows::ORR_IMM_W])
        } else {
            (u64::MAX, [rows::MOVZ_X, rows::MOVN_X, rows::MOVK_X, rows::ORR_IMM_X])
        };
        let steps_from = |start| differing_chunks(start, value).count();
        let filler = if steps_from(ones) < steps_from(0) { ones } else { 0 };
        let steps = steps_from(filler);
        if steps > 1 && self.try_put(or, &[destination, ZERO], [value as i64, 0, 0]) {
            return;
        }
        let near = (steps > 2).then(|| nearest_logical(value)).flatten().filter(|&near| steps_from(near) + 1 < steps);
        if steps > 2
            && near.is_none_or(|near| steps_from(near) > 1)
            && let Some((first, join, second)) = logical_pair(value)
        {
            self.put(or, &[destination, ZERO], [first as i64, 0, 0]);
            return self.put(join, &[destination; 2], [second as i64, 0, 0]);
        }
        if steps == 4 && near.is_none() && value == value.rotate_left(32) {
            self.constant(destination, value >> 32);
            return self.put(rows::ORR_LSL_X, &[destination; 3], [32, 0, 0]);
        }
        let mut wrong = differing_chunks(near.unwrap_or(filler), value);
        if let Some(near) = near {
            self.put(or, &[destination, ZERO], [near as i64, 0, 0]);
        } else {
            let first = wrong.next().unwrap_or(0);
            let immediates = [chunk(value ^ filler, first) as i64, 16 * first, 0];
            self.put(if filler == 0 { zeroing } else { inverting }, &[destination], immediates);
        }
        wrong.for_each(|index| self.put(keeping, &[destination], [chunk(value, index) as i64, 16 * index, 0]));
    }
}
