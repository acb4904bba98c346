//! Values that know which of their bits were never written.
//!
//! Correct code computes with such bits all the time: the upper half of a 16-bit value, the inactive lanes of a mask.
//! So a result's bit is unknown only if it is seen to change when the operation is tried again with other values in
//! the unknown bits. That needs no second meaning for any instruction, and is exact for bitwise ones.

use crate::Result;

pub const LANES: usize = 32;
pub type Lanes = [Bits; LANES];

/// What a register holds before it is written. As a float it is a NaN at every width, and so spoils any result.
const GARBAGE: u64 = 0x7ff7_7dad_7ff7_7dad;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Bits {
    pub value: u64,
    pub unknown: u64,
}

pub fn low_mask(width: u32) -> u64 {
    1_u64.checked_shl(width).unwrap_or(0).wrapping_sub(1)
}

/// The lanes whose bit is set in a mask.
pub fn lanes_of(mask: u32) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 != 0)
}

impl Bits {
    pub fn known(value: u64) -> Self {
        Self { value, unknown: 0 }
    }

    pub fn unwritten(width: u32) -> Self {
        Self { value: GARBAGE, unknown: u64::MAX }.field(0, width)
    }

    pub fn field(self, start: u32, width: u32) -> Self {
        let mask = low_mask(width);
        Self { value: self.value >> start & mask, unknown: self.unknown >> start & mask }
    }

    pub fn with_field(self, start: u32, width: u32, field: Self) -> Self {
        let mask = low_mask(width) << start;
        let merge = |old: u64, new: u64| old & !mask | new << start & mask;
        Self { value: merge(self.value, field.value), unknown: merge(self.unknown, field.unknown) }
    }

    pub fn sign_extend(self, width: u32) -> Self {
        let extend = |bits: u64| ((bits << (64 - width)) as i64 >> (64 - width)) as u64;
        Self { value: extend(self.value), unknown: extend(self.unknown) }
    }

    /// The value, where it is about to decide something such as "an address".
    pub fn deciding(self, what: &str) -> Result<u64> {
        if self.unknown != 0 {
            fail!("{what} depends on a register or on memory that was never written");
        }
        Ok(self.value)
    }
}

/// Applies an operation that gives a value and a flag, and finds which of their bits are unknown.
pub fn propagate(inputs: [Bits; 4], operation: impl Fn([u64; 4]) -> (u64, bool)) -> (Bits, Bits) {
    let values = [inputs[0].value, inputs[1].value, inputs[2].value, inputs[3].value];
    let (value, flag) = operation(values);
    let (mut result, mut flag_result) = (Bits::known(value), Bits::known(flag.into()));
    if inputs[0].unknown | inputs[1].unknown | inputs[2].unknown | inputs[3].unknown != 0 {
        let extremes = (0..16).map(|choice| std::array::from_fn(|index| 0_u64.wrapping_sub(choice >> index & 1)));
        let mixed = [[0x5555_5555_5555_5555; 4], [0xaaaa_aaaa_aaaa_aaaa; 4], [0x3f80_3c01_3f80_3c01; 4]];
        // The last filling makes the two sides of a comparison equal, if they can be.
        for filling in extremes.chain(mixed).chain([[values[0], values[0], 0, 0], [values[1], values[1], 0, 0]]) {
            let fill = |index: usize| values[index] & !inputs[index].unknown | filling[index] & inputs[index].unknown;
            let (other_value, other_flag) = operation(std::array::from_fn(fill));
            result.unknown |= other_value ^ value;
            flag_result.unknown |= u64::from(other_flag != flag);
        }
    }
    (result, flag_result)
}
