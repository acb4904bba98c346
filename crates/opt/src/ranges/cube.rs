//! A condition on one integer that says whether some of its bits have given values.

use super::runs::{Form, Runs};
use lemmac_ir::{Flags, Inst, IntPredicate, KnownBits, Op, low_mask};

/// Its outcome is `on_match` exactly where `value & mask == bits`. With no mask it is a constant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Cube {
    mask: u64,
    bits: u64,
    on_match: bool,
}

/// The number whose product with an odd one is 1, by Newton's method.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}

impl Cube {
    /// A test of one bit is always stated as a match.
    pub fn new(mask: u64, bits: u64, on_match: bool) -> Self {
        match () {
            () if bits & !mask != 0 => Self::constant(!on_match),
            () if mask.is_power_of_two() && !on_match => Self { mask, bits: bits ^ mask, on_match: true },
            () => Self { mask, bits, on_match },
        }
    }

    pub fn constant(outcome: bool) -> Self {
        Self { mask: 0, bits: 0, on_match: outcome }
    }

    pub fn outcome(self, value: u64) -> bool {
        (value & self.mask == self.bits) == self.on_match
    }

    pub fn negated(self) -> Self {
        Self::new(self.mask, self.bits, !self.on_match)
    }

    /// What a true outcome says of the value.
    pub fn known_bits(self) -> KnownBits {
        if self.on_match { KnownBits { zero: self.mask & !self.bits, one: self.bits } } else { KnownBits::UNKNOWN }
    }

    /// Without the bits that are known anyway.
    pub fn given(self, known: KnownBits) -> Self {
        if self.bits & known.zero | self.mask & !self.bits & known.one != 0 {
            return Self::constant(!self.on_match);
        }
        let open = !(known.zero | known.one);
        Self::new(self.mask & open, self.bits & open, self.on_match)
    }

    /// The same condition as runs, if it tests only the highest of the bits that are not known.
    pub fn as_runs(self, known: KnownBits, width: u32) -> Option<Runs> {
        let (fixed, open) = (known.zero | known.one, self.given(known));
        if open.mask == 0 {
            return Some(Runs::uniform(Some(open.on_match), width));
        }
        let free = low_mask(64 - (low_mask(width) & !(open.mask | fixed)).leading_zeros());
        let (first, last) = (open.bits | known.one, open.bits | known.one | free & !known.zero);
        (free & open.mask == 0).then(|| Runs::interval(first, last, Some(open.on_match), Some(!open.on_match), width))
    }

    pub fn form(self, width: u32) -> Form {
        if self.mask == 0 {
            return Form::Constant(self.on_match);
        }
        let against_zero = self.mask.is_power_of_two() && self.bits != 0;
        let predicate = if self.on_match != against_zero { IntPredicate::Eq } else { IntPredicate::Ne };
        let mask = Some(self.mask).filter(|&mask| mask != low_mask(width));
        Form::Compare { mask, offset: 0, predicate, constant: if against_zero { 0 } else { self.bits } }
    }

    fn conflicts(self, other: Self) -> bool {
        (self.bits ^ other.bits) & self.mask & other.mask != 0
    }

    /// Whether each value that matches this one matches the other.
    fn is_inside(self, other: Self) -> bool {
        other.mask & !self.mask == 0 && !self.conflicts(other)
    }

    pub fn and(self, other: Self) -> Option<Self> {
        let extra = other.mask & !self.mask;
        Some(match (self.on_match, other.on_match) {
            (true, true) if self.conflicts(other) => Self::constant(false),
            (true, true) => Self::new(self.mask | other.mask, self.bits | other.bits, true),
            (true, false) if self.conflicts(other) => self,
            (true, false) if extra == 0 => Self::constant(false),
            (true, false) if extra.is_power_of_two() => {
                Self::new(self.mask | extra, self.bits | extra & !other.bits, true)
            }
            (true, false) if self.mask == 0 => other,
            (true, false) => return None,
            (false, true) => return other.and(self),
            (false, false) if self.is_inside(other) => other,
            (false, false) if other.is_inside(self) => self,
            (false, false) if self.mask == other.mask && (self.bits ^ other.bits).is_power_of_two() => {
                Self::new(self.mask & !(self.bits ^ other.bits), self.bits & other.bits, false)
            }
            (false, false) => return None,
        })
    }

    pub fn or(self, other: Self) -> Option<Self> {
        self.negated().and(other.negated()).map(Self::negated)
    }

    pub fn xor(self, other: Self) -> Option<Self> {
        self.and(other.negated())?.or(other.and(self.negated())?)
    }

    /// The condition on the operand at `position`, of width `source`, if the other is `constant`.
    pub fn pull_back(self, inst: &Inst, position: usize, constant: u64, source: u32) -> Option<Self> {
        let Self { mask, bits, on_match } = self;
        let (width, all) = (inst.ty.width(), low_mask(source));
        let (new, never) = (|mask, bits| Self::new(mask, bits, on_match), Self::constant(!on_match));
        let permuted = |apply: &dyn Fn(u64) -> u64| new(apply(mask), apply(bits));
        let up_to_top = low_mask(64 - mask.leading_zeros());
        // No carry comes from a bit that is not tested.
        let spans_carries = mask | low_mask(constant.trailing_zeros()) & up_to_top == up_to_top;
        // The bits from `sign` up are copies of one bit.
        let extended = |sign: u32| {
            let (copies, low) = (mask & !low_mask(sign), low_mask(sign));
            let (bit, wanted) = (u64::from(copies != 0) << sign, bits & copies);
            (wanted == 0 || wanted == copies)
                .then_some((mask & low | bit, bits & low | if wanted == 0 { 0 } else { bit }))
        };
        let amount = (position == 0 && constant < width.into()).then_some(constant as u32);
        Some(match inst.op {
            Op::And => new(mask & constant, bits),
            Op::Or => self.given(KnownBits { zero: 0, one: constant }),
            Op::Xor => new(mask, bits ^ constant & mask),
            Op::Trunc => self,
            Op::ZExt => new(mask & all, bits),
            Op::SExt => extended(source - 1).map_or(never, |(mask, bits)| new(mask, bits)),
            Op::Shl if bits & low_mask(amount?) != 0 => never,
            Op::Shl => permuted(&|bits| bits >> constant),
            Op::LShr | Op::AShr => {
                let kept = all >> amount?;
                let moved = if inst.op == Op::AShr { extended(width - 1 - amount?) } else { Some((mask & kept, bits)) };
                let Some((mask, bits)) = moved.filter(|moved| moved.1 & !kept == 0) else { return Some(never) };
                let shifted_out = if inst.flags.has(Flags::EXACT) && mask == kept { low_mask(amount?) } else { 0 };
                new(mask << constant | shifted_out, bits << constant)
            }
            Op::Add if spans_carries => new(mask, bits.wrapping_sub(constant) & mask),
            Op::Sub if position == 1 && mask == up_to_top => new(mask, constant.wrapping_sub(bits) & mask),
            Op::Mul if constant != 0 && spans_carries => {
                let zeros = constant.trailing_zeros();
                let solution = (bits >> zeros).wrapping_mul(inverse(constant >> zeros));
                if bits & low_mask(zeros) == 0 { new(mask >> zeros, solution & mask >> zeros) } else { never }
            }
            Op::BSwap => permuted(&|bits| bits.swap_bytes() >> (64 - width)),
            Op::BitReverse => permuted(&|bits| bits.reverse_bits() >> (64 - width)),
            Op::FShl | Op::FShr => {
                let turn = (constant % u64::from(width)) as u32;
                let right = if inst.op == Op::FShl { turn } else { width - turn };
                permuted(&|bits| ((u128::from(bits) << width | u128::from(bits)) >> right) as u64 & all)
            }
            _ => return None,
        })
    }
}
