//! The least and the greatest value of each sign. That is all that an unsigned and a signed range say together.

use super::Orders;
use lemmac_ir::{KnownBits, low_mask, sign_extend};

/// Both ends are included. It is empty if they are out of order.
pub(super) type Span = (u64, u64);

const EMPTY: Span = (u64::MAX, 0);

/// Holds unless the value is poison, and of a vector in every lane.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Bounds {
    /// The bits of the values that are not negative, and of those that are.
    halves: [Span; 2],
    pub width: u32,
}

/// The number that these bits spell.
#[inline]
pub(super) fn read(bits: u64, width: u32, signed: bool) -> i128 {
    if signed { sign_extend(bits, width).into() } else { bits.into() }
}

/// The least and the greatest number of a width.
#[inline]
pub(super) fn limits(width: u32, signed: bool) -> (i128, i128) {
    let least = if signed { -(1 << (width - 1)) } else { 0 };
    (least, least + i128::from(low_mask(width)))
}

impl Bounds {
    pub fn empty(width: u32) -> Self {
        Self { halves: [EMPTY; 2], width }
    }

    #[inline]
    pub fn full(width: u32) -> Self {
        Self::of_bits(KnownBits::UNKNOWN, width)
    }

    #[inline]
    pub fn constant(bits: u64, width: u32) -> Self {
        Self::of_bits(KnownBits::constant(bits, width), width)
    }

    pub fn non_zero(width: u32) -> Self {
        Self::between(1, low_mask(width).into(), width)
    }

    #[inline]
    pub fn of_bits(known: KnownBits, width: u32) -> Self {
        let sign = 1 << (width - 1);
        let (low, high) = (known.one & (sign - 1), !known.zero & (sign - 1));
        let natural = if known.one & sign == 0 { (low, high) } else { EMPTY };
        let negative = if known.zero & sign == 0 { (low | sign, high | sign) } else { EMPTY };
        Self { halves: [natural, negative], width }
    }

    /// The low bits of each number from `low` to `high`.
    pub fn between(low: i128, high: i128, width: u32) -> Self {
        let mask = low_mask(width);
        if low > high {
            return Self::empty(width);
        }
        if high.saturating_sub(low) >= mask.into() {
            return Self::full(width);
        }
        let span = |span: Span| Self { halves: [span; 2], width }.both(Self::full(width));
        let (first, last) = (low as u64 & mask, high as u64 & mask);
        if first <= last { span((first, last)) } else { span((first, mask)).either(span((0, last))) }
    }

    /// What holds of a value of which both hold.
    #[inline]
    pub fn both(self, other: Self) -> Self {
        let common = |sign: usize| {
            let (mine, theirs) = (self.halves[sign], other.halves[sign]);
            let (low, high) = (mine.0.max(theirs.0), mine.1.min(theirs.1));
            if low <= high { (low, high) } else { EMPTY }
        };
        Self { halves: [common(0), common(1)], ..self }
    }

    /// What holds of a value that is one or the other.
    #[inline]
    pub fn either(self, other: Self) -> Self {
        let hull = |sign: usize| {
            (self.halves[sign].0.min(other.halves[sign].0), self.halves[sign].1.max(other.halves[sign].1))
        };
        Self { halves: [hull(0), hull(1)], ..self }
    }

    #[inline]
    pub(super) fn spans(self) -> impl Iterator<Item = Span> {
        self.halves.into_iter().filter(|span| span.0 <= span.1)
    }

    #[inline]
    pub fn contains(self, bits: u64) -> bool {
        self.halves.iter().any(|span| (span.0..=span.1).contains(&bits))
    }

    /// The least and the greatest reading. With no values, they are the type's.
    pub fn range(self, signed: bool) -> (i128, i128) {
        let (first, last) = (self.halves[usize::from(signed)], self.halves[usize::from(!signed)]);
        if first == EMPTY && last == EMPTY {
            return limits(self.width, signed);
        }
        let (low, high) = (if first == EMPTY { last.0 } else { first.0 }, if last == EMPTY { first.1 } else { last.1 });
        (read(low, self.width, signed), read(high, self.width, signed))
    }

    pub fn known_bits(self) -> KnownBits {
        let common = self.spans().map(|(low, high)| KnownBits::in_range(low, high, self.width));
        common.reduce(KnownBits::either).unwrap_or_default()
    }

    /// How a value of these bounds can stand to one of the other.
    pub fn orders(self, other: Self) -> Orders {
        let mut possible = Orders::NONE;
        let mut allow = |orders: Orders, can_be: bool| possible = possible | if can_be { orders } else { Orders::NONE };
        for sign in 0..2 {
            let (mine, alike, unlike) = (self.halves[sign], other.halves[sign], other.halves[1 - sign]);
            if mine != EMPTY && alike != EMPTY {
                allow(Orders::EQUAL, mine.0 <= alike.1 && alike.0 <= mine.1);
                allow(Orders::BELOW & Orders::LESS, mine.0 < alike.1);
                allow(Orders::ABOVE & Orders::GREATER, mine.1 > alike.0);
            }
            let across = if sign == 0 { Orders::BELOW & Orders::GREATER } else { Orders::ABOVE & Orders::LESS };
            allow(across, mine != EMPTY && unlike != EMPTY);
        }
        possible
    }

    /// Those values that stand in one of the orders to some value of `other`.
    pub fn standing(self, orders: Orders, other: Self) -> Self {
        let allows = |case: Orders| orders & case != Orders::NONE;
        let kept = |sign: usize| {
            let (mine, alike) = (self.halves[sign], other.halves[sign]);
            let across = if sign == 0 { Orders::BELOW & Orders::GREATER } else { Orders::ABOVE & Orders::LESS };
            if allows(across) && other.halves[1 - sign] != EMPTY {
                return mine;
            }
            let cases = [
                allows(Orders::EQUAL).then_some(alike),
                alike.1.checked_sub(1).filter(|_| allows(Orders::BELOW & Orders::LESS)).map(|high| (0, high)),
                alike.0.checked_add(1).filter(|_| allows(Orders::ABOVE & Orders::GREATER)).map(|low| (low, u64::MAX)),
            ];
            let parts = cases.into_iter().flatten().map(|(low, high)| (low.max(mine.0), high.min(mine.1)));
            parts.filter(|part| part.0 <= part.1).fold(EMPTY, |hull, part| (hull.0.min(part.0), hull.1.max(part.1)))
        };
        Self { halves: [kept(0), kept(1)], ..self }
    }
}
