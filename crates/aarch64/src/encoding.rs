//! The functions that the instruction table's fields use. `None` means that a value cannot be encoded.

use lemmac_ir::low_mask;

#[inline]
pub fn opcode(bits: u32) -> u32 {
    bits
}

#[inline]
pub fn field(value: i64, width: u32, shift: u32) -> Option<u32> {
    (value as u64 <= low_mask(width)).then_some((value as u32) << shift)
}

#[inline]
pub fn require(truth: i64) -> Option<()> {
    (truth != 0).then_some(())
}

macro_rules! operators {
    ($($name:ident |$left:ident, $right:ident| $body:expr;)*) => {$(
        #[inline]
        pub fn $name($left: i64, $right: i64) -> Option<i64> {
            $body
        }
    )*};
}

operators! {
    sum |left, right| left.checked_add(right);
    difference |left, right| left.checked_sub(right);
    exact_quotient |left, right| (left % right == 0).then_some(left / right);
    modulo |left, right| Some(left.rem_euclid(right));
    shifted_right |left, right| Some(left >> right);
    masked |left, right| Some(left & right);
    less |left, right| Some((left < right).into());
    at_most |left, right| Some((left <= right).into());
}

/// Two's complement in `width` bits.
#[inline]
pub fn signed(value: i64, width: i64) -> Option<i64> {
    matches!(value >> (width - 1), 0 | -1).then_some(value & low_mask(width as u32) as i64)
}

/// Twelve bits, and above them whether they are shifted by twelve.
#[inline]
pub fn arithmetic(value: i64) -> Option<i64> {
    if value & !0xfff == 0 { Some(value) } else { (value & !0xfff000 == 0).then_some(1 << 12 | value >> 12) }
}

/// A logical immediate: a rotated run of ones, repeated in elements of 2 to 64 bits.
pub fn bitmask(value: i64, width: i64) -> Option<i64> {
    let bits = if width == 32 { u64::from(u32::try_from(value).ok()?) * 0x1_0000_0001 } else { value as u64 };
    if bits == 0 || bits == u64::MAX {
        return None;
    }
    // Rotate a run to the bottom, with a zero above the top bit.
    let rotation = (bits & bits.wrapping_add(1)).trailing_zeros() % 64;
    let aligned = bits.rotate_right(rotation);
    let (ones, element) = (aligned.trailing_ones(), aligned.trailing_ones() + aligned.leading_zeros());
    if bits.rotate_right(element) != bits {
        return None;
    }
    let size_and_run = (element * 2).wrapping_neg() & 0x3f | (ones - 1);
    Some(((element >> 6) << 12 | (rotation.wrapping_neg() & (element - 1)) << 6 | size_and_run).into())
}

#[inline]
pub fn is_scaled(offset: i64, log_size: i64) -> Option<i64> {
    Some((offset & !(0xfff << log_size) == 0).into())
}

#[inline]
pub fn access_offset(offset: i64, log_size: i64) -> Option<i64> {
    if is_scaled(offset, log_size)? == 1 { Some(offset >> log_size) } else { Some(signed(offset, 9)? << 2) }
}

/// An index is shifted by the access's size or not at all. For a byte, assemblers read `#0` as the former.
#[inline]
pub fn scales(amount: i64, log_size: i64) -> Option<i64> {
    (amount == 0 || amount == log_size).then_some((amount == log_size).into())
}

/// A lane's index above a one that marks its size.
pub fn lane(index: i64, log_size: i64) -> Option<i64> {
    (0..16).contains(&index).then(|| (index * 2 + 1) << log_size)
}

/// A float with a three-bit exponent and a four-bit fraction.
pub fn short_float(bits: i64, width: i64) -> Option<i64> {
    let (repeated, zeros) = if width == 32 { (5, 19) } else { (8, 48) };
    let (sign, rest) = (bits as u64 >> (width - 1), bits as u64 >> zeros & 0x7f);
    let exponent_top = if rest & 0x40 != 0 { low_mask(repeated) } else { 1 << repeated };
    let expanded = sign << (width - 1) | (exponent_top << 6 | rest & 0x3f) << zeros;
    (sign <= 1 && expanded == bits as u64).then_some((sign << 7 | rest) as i64)
}

/// A small number, if `allowed` has its bit.
pub fn one_of(value: i64, allowed: i64) -> Option<i64> {
    ((0..8).contains(&value) && allowed >> value & 1 == 1).then_some(value)
}

/// The Q bit. No instruction works on a narrow vector of one lane, so that gets the wide form.
pub fn is_wide(wide: i64, log_size: i64) -> Option<i64> {
    Some(wide | i64::from(log_size == 3))
}

/// A vector shift's amount below a one that marks the lane's size.
pub fn left_shift(log_size: i64, amount: i64) -> Option<i64> {
    (0..8 << log_size).contains(&amount).then(|| (8 << log_size) + amount)
}

pub fn right_shift(log_size: i64, amount: i64) -> Option<i64> {
    (1..=8 << log_size).contains(&amount).then(|| (16 << log_size) - amount)
}

/// A bit for each byte, if each is all ones or all zeros.
pub fn byte_mask(bits: i64) -> Option<i64> {
    let mut bytes = bits.to_be_bytes().into_iter();
    bytes.try_fold(0, |mask, byte| matches!(byte, 0 | 0xff).then_some(mask << 1 | i64::from(byte & 1)))
}
