//! WMMA: a 16 by 16 matrix product across the wave.
//!
//! Lane n holds row n of the left factor and column n of the right one, and lane n + 16 a copy. Element (row, column)
//! of the addend and the result is in register row / 2, in lane column + 16 * (row % 2).

use crate::Result;
use crate::bits::{Bits, LANES, Lanes, low_mask};
use crate::decode::VECTORS;
use crate::decode::vector::{Matrix, Operand};
use crate::operations::integer_dot;
use crate::wave::Wave;

fn read_factor(wave: &mut Wave, code: u32, words: u32) -> Result<Vec<Lanes>> {
    let read = |register: u32| {
        let lanes = *wave.vector(register, None)?;
        if lanes[..16] != lanes[16..] {
            fail!("lanes 16 to 31 of v{register} do not repeat lanes 0 to 15");
        }
        Ok(lanes)
    };
    (code - VECTORS..code - VECTORS + words).map(read).collect()
}

pub fn multiply(matrix: &Matrix, wave: &mut Wave) -> Result<()> {
    if wave.exec() != u32::MAX {
        fail!("runs with some lanes inactive");
    }
    let left = read_factor(wave, matrix.factors[0], matrix.width / 2)?;
    let right = read_factor(wave, matrix.factors[1], matrix.width / 2)?;
    let nth =
        |first: Operand, index| Operand { code: first.code + if first.code >= VECTORS { index } else { 0 }, ..first };
    let mut results = [[Bits::default(); LANES]; 8];
    for (index, lanes) in results.iter_mut().enumerate() {
        *lanes = wave.read(nth(matrix.addend, index as u32))?;
        for (lane, bits) in lanes.iter_mut().enumerate() {
            let pairs = left.iter().zip(&right).map(|(row, column)| [row[2 * index + lane / 16], column[lane]]);
            *bits = element(matrix, *bits, pairs);
        }
    }
    (0..).zip(&results).try_for_each(|(index, lanes)| wave.write(nth(matrix.destination, index), u32::MAX, lanes))
}

/// AMD gives no order for the sum, so floats are summed as `f64` and rounded once.
fn element(matrix: &Matrix, addend: Bits, pairs: impl Iterator<Item = [Bits; 2]> + Clone) -> Bits {
    let result = matrix.destination.kind;
    let is_unknown = addend.unknown != 0 || pairs.clone().flatten().any(|word| word.unknown != 0);
    let pairs = pairs.map(|pair| pair.map(|word| word.value));
    let value = if let Some(kind) = matrix.float {
        let product = |[left, right]: [u64; 2]| kind.real(left & 0xffff) * kind.real(right & 0xffff);
        let products = pairs.map(|pair| product(pair) + product(pair.map(|word| word >> 16)));
        result.round(result.real(addend.value) + products.sum::<f64>())
    } else {
        let sum = pairs.map(|pair| integer_dot(pair, matrix.width, matrix.signed)).sum::<i128>();
        let sum = sum + result.integer(addend.value);
        (if matrix.clamp { result.saturate(sum) } else { sum }) as u64
    };
    Bits { value, unknown: if is_unknown { low_mask(result.width()) } else { 0 } }
}
