//! Integer functions that are too long for a row of a table.

pub fn ones(width: i128) -> i128 {
    (1 << width.min(64)) - 1
}

pub fn signed_field(bits: i128, width: i128) -> i128 {
    if width == 0 { 0 } else { bits << (128 - width) >> (128 - width) }
}

pub fn trailing_zeros(bits: i128) -> i128 {
    if bits == 0 { -1 } else { bits.trailing_zeros().into() }
}

/// For a signed number, counts the copies of the sign bit, itself included. It is -1 if all bits are alike.
pub fn leading(bits: i128, width: u32) -> i128 {
    let bits = if bits < 0 { !bits } else { bits };
    if bits == 0 { -1 } else { (bits.leading_zeros() + width - 128).into() }
}

pub fn median(s0: i128, s1: i128, s2: i128) -> i128 {
    s0.min(s1).max(s0.max(s1).min(s2))
}

fn byte(bits: i128, index: i128) -> i128 {
    bits >> (8 * index) & 0xff
}

pub fn permute_bytes(high: i128, low: i128, selectors: i128) -> i128 {
    let pool = high << 32 | low;
    let choose = |selector| match selector {
        0..8 => byte(pool, selector),
        8..12 => (byte(pool, 2 * (selector - 8) + 1) >> 7) * 0xff,
        12 => 0,
        _ => 0xff,
    };
    (0..4).map(|index| choose(byte(selectors, index)) << (8 * index)).sum()
}

pub fn average_bytes(s0: i128, s1: i128, rounding: i128) -> i128 {
    (0..4).map(|index| (byte(s0, index) + byte(s1, index) + (byte(rounding, index) & 1)) >> 1 << (8 * index)).sum()
}

/// The sum of the absolute differences of two words' fields.
pub fn differences(s0: i128, s1: i128, width: i128) -> i128 {
    (0..32).step_by(width as usize).map(|start| ((s0 >> start & ones(width)) - (s1 >> start & ones(width))).abs()).sum()
}

/// Leaves out the bytes that are zero in the reference.
pub fn masked_differences(s0: i128, reference: i128, sum: i128) -> i128 {
    let counted = (0..4).filter(|&index| byte(reference, index) != 0);
    sum + counted.map(|index| (byte(s0, index) - byte(reference, index)).abs()).sum::<i128>()
}

pub fn saturate_to_bytes(halves: i128) -> i128 {
    signed_field(halves, 16).clamp(0, 255) | signed_field(halves >> 16, 16).clamp(0, 255) << 8
}

/// Sets `to` bits for each group of `from` bits that is not zero.
pub fn regroup(bits: i128, from: i128, to: i128) -> i128 {
    let groups = (0..64 / from.max(to)).filter(|group| bits >> (group * from) & ones(from) != 0);
    groups.map(|group| ones(to) << (group * to)).sum()
}
