//! The common integer operations on machine words. A test holds them to the general semantics.

use super::NoResult;
use crate::{Flags, Inst, Op, low_mask, sign_extend};

/// One lane of `inst`, with `None` for poison. The first operand has `width` bits, and neither it nor the result has
/// more than 64. The operands are zero-extended and not poison; `right` is ignored if there is only one.
/// [`NoResult::Unknown`] means that only [`evaluate`](super::evaluate) knows the operation.
#[inline]
pub fn evaluate_word(inst: &Inst, width: u32, left: u64, right: u64) -> Result<Option<u64>, NoResult> {
    let (flags, result_width) = (inst.flags, inst.ty.width());
    let mask = low_mask(result_width);
    let (signed_left, signed_right) = (sign_extend(left, width), sign_extend(right, width));
    let wrap = |unsigned: u128, signed: i128| {
        let bits = unsigned as u64 & mask;
        let breaks_unsigned = flags.has(Flags::NUW) && unsigned != bits.into();
        let breaks_signed = flags.has(Flags::NSW) && signed != sign_extend(bits, result_width).into();
        (!breaks_unsigned && !breaks_signed).then_some(bits)
    };
    let (wide, signed_wide) = (u128::from(left), i128::from(signed_left));
    let exactly = |remainder: u64, quotient: u64| (!flags.has(Flags::EXACT) || remainder == 0).then_some(quotient);
    let result = match inst.op {
        Op::Add => wrap(wide + u128::from(right), signed_wide + i128::from(signed_right)),
        Op::Sub => wrap(wide.wrapping_sub(right.into()), signed_wide - i128::from(signed_right)),
        Op::Mul => wrap(wide * u128::from(right), signed_wide * i128::from(signed_right)),
        Op::Trunc => wrap(wide, signed_wide),
        Op::Shl | Op::LShr | Op::AShr if right >= width.into() => None,
        Op::Shl => wrap(wide << right, signed_wide << right),
        Op::LShr => exactly(left & low_mask(right as u32), left >> right),
        Op::AShr => exactly(left & low_mask(right as u32), (signed_left >> right) as u64),
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem if right == 0 => return Err(NoResult::UndefinedBehaviour),
        Op::SDiv | Op::SRem if signed_right == -1 && left == 1 << (width - 1) => {
            return Err(NoResult::UndefinedBehaviour);
        }
        Op::UDiv => exactly(left % right, left / right),
        Op::SDiv => exactly((signed_left % signed_right) as u64, (signed_left / signed_right) as u64),
        Op::URem => Some(left % right),
        Op::SRem => Some((signed_left % signed_right) as u64),
        Op::And => Some(left & right),
        Op::Or => (!flags.has(Flags::DISJOINT) || left & right == 0).then_some(left | right),
        Op::Xor => Some(left ^ right),
        Op::ICmp => {
            let predicate = inst.int_predicate();
            let order = if predicate.is_signed() { signed_left.cmp(&signed_right) } else { left.cmp(&right) };
            (!flags.has(Flags::SAMESIGN) || signed_left ^ signed_right >= 0).then_some(predicate.holds(order).into())
        }
        Op::ZExt => (!flags.has(Flags::NNEG) || signed_left >= 0).then_some(left),
        Op::SExt => Some(signed_left as u64),
        Op::UMin => Some(left.min(right)),
        Op::UMax => Some(left.max(right)),
        Op::SMin => Some(signed_left.min(signed_right) as u64),
        Op::SMax => Some(signed_left.max(signed_right) as u64),
        Op::UMulHigh => Some(((wide * u128::from(right)) >> width) as u64),
        Op::SMulHigh => Some(((signed_wide * i128::from(signed_right)) >> width) as u64),
        _ => return Err(NoResult::Unknown),
    };
    Ok(result.map(|bits| bits & mask))
}
