//! The operations that are monotone in each operand while the signs of the operands stay the same.

use super::Bounds;
use super::bounds::{limits, read};
use lemmac_ir::{Flags, Inst, Op, low_mask, sign_extend};

#[derive(Clone, Copy)]
pub(super) struct Monotone {
    op: Op,
    /// Of the operands.
    width: u32,
    /// How it reads them.
    pub signed: bool,
    /// A result that does not fit is poison.
    pub must_fit: bool,
}

impl Monotone {
    /// One for each reading of which the flags promise something, or else one in the natural reading.
    pub fn readings(inst: &Inst, width: u32) -> impl Iterator<Item = Self> {
        use Op::*;
        let op = inst.op;
        let reading = |signed, must_fit| Self { op, width, signed, must_fit };
        let (nuw, nsw) = (inst.flags.has(Flags::NUW), inst.flags.has(Flags::NSW));
        let found = match op {
            Add | Sub | Mul | Shl | Trunc if nuw || nsw => {
                [nsw.then(|| reading(true, true)), nuw.then(|| reading(false, true))]
            }
            Add | Sub | Mul | Shl | Trunc | SDiv | AShr | SExt | SMin | SMax | SAddSat | SSubSat | SShlSat | Abs
            | SCmp => [Some(reading(true, false)), None],
            UDiv | LShr | ZExt | UMin | UMax | UAddSat | USubSat | UShlSat | Ctlz | UCmp => {
                [Some(reading(false, false)), None]
            }
            _ => [None; 2],
        };
        found.into_iter().flatten()
    }

    /// A bitwise operation is monotone with a few right operands.
    pub fn bitwise(op: Op, constant: u64, width: u32) -> Option<Self> {
        let (rest, is_low_mask) = (low_mask(width - 1), |bits: u64| bits & bits.wrapping_add(1) == 0);
        let is_monotone = match op {
            Op::And => is_low_mask(!constant & rest),
            Op::Or => is_low_mask(constant & rest),
            Op::Xor => constant & rest == 0 || constant & rest == rest,
            _ => false,
        };
        is_monotone.then_some(Self { op, width, signed: false, must_fit: false })
    }

    /// The result before it wraps. The operands must be [`defined`].
    #[inline]
    pub fn apply(self, left_bits: u64, right_bits: u64) -> i128 {
        use Op::*;
        let (left, right) = (read(left_bits, self.width, self.signed), read(right_bits, self.width, self.signed));
        let (least, greatest) = limits(self.width, self.signed);
        match self.op {
            Add => left + right,
            Sub => left - right,
            Mul => left.saturating_mul(right),
            Shl => left << right_bits,
            LShr | AShr => left >> right_bits,
            UDiv => (left_bits / right_bits).into(),
            SDiv => sign_extend(left_bits, self.width).checked_div(right as i64).map_or(-left, i128::from),
            And => left & right,
            Or => left | right,
            Xor => left ^ right,
            UMin | SMin => left.min(right),
            UMax | SMax => left.max(right),
            UAddSat | SAddSat => (left + right).clamp(least, greatest),
            USubSat | SSubSat => (left - right).clamp(least, greatest),
            UShlSat | SShlSat => (left << right_bits).clamp(least, greatest),
            UCmp | SCmp => left.cmp(&right) as i128,
            Abs => left.abs(),
            Ctlz => (left_bits.leading_zeros() - (64 - self.width)).into(),
            _ => left,
        }
    }
}

/// The values of an operand for which the result can be defined. `is_strict` is the option of `abs`, `ctlz` and `cttz`.
pub(super) fn defined(inst: &Inst, position: usize, is_strict: bool, width: u32) -> Bounds {
    use Op::*;
    let greatest = limits(width, true).1;
    match (inst.op, position) {
        (Shl | LShr | AShr | UShlSat | SShlSat, 1) => Bounds::between(0, (width - 1).into(), width),
        (UDiv | SDiv | URem | SRem, 1) => Bounds::non_zero(width),
        (Ctlz | Cttz, 0) if is_strict => Bounds::non_zero(width),
        (Abs, 0) if is_strict => Bounds::between(-greatest, greatest, width),
        (ZExt, 0) if inst.flags.has(Flags::NNEG) => Bounds::between(0, greatest, width),
        _ => Bounds::full(width),
    }
}
