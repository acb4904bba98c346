//! The values on which rules are tried.

use lemmac_ir::{ApInt, Datum, Kind, Type, Types};

/// SplitMix64.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    pub fn from_seed(seed: u64) -> Self {
        Self(Self(seed).word())
    }

    pub fn pick<'a, T>(&mut self, options: &'a [T]) -> &'a T {
        &options[self.below(options.len() as u64) as usize]
    }

    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.word() % limit
    }

    fn bits(&mut self, width: u32) -> ApInt {
        let bytes: Vec<u8> = (0..width.div_ceil(64)).flat_map(|_| self.word().to_le_bytes()).collect();
        ApInt::from_bytes(width, &bytes)
    }

    /// An integer or a float that is likely to be at some edge, or near one of `hints`.
    pub fn number(&mut self, ty: Type, width: u32, hints: &[i128]) -> ApInt {
        if width <= 4 {
            return ApInt::new(width, self.word().into());
        }
        if ty.is_float() {
            if hints.is_empty() || self.below(4) != 0 {
                return self.float(ty);
            }
            let hint = ApInt::from_signed(width, hints[self.below(hints.len() as u64) as usize]);
            return if self.below(2) == 0 { hint } else { hint.xor(&ApInt::signed_min(width)) };
        }
        let (one, position) = (ApInt::new(width, 1), self.below(width.into()) as u32);
        let value = match self.below(10) {
            0 => ApInt::from_signed(width, i128::from(self.below(7)) - 3),
            1 | 2 => ApInt::new(width, (position + self.below(2) as u32).into()),
            3 => one.shl(position),
            4 => one.shl(position).sub(&one),
            5 => ApInt::all_ones(width).lshr(self.below(width.into()) as u32).shl(position),
            6 => ApInt::signed_min(width).sub(&ApInt::new(width, self.below(2).into())),
            7 | 8 if !hints.is_empty() => {
                let hint = hints[self.below(hints.len() as u64) as usize];
                ApInt::from_signed(width, hint.wrapping_add([0, 0, 1, -1][self.below(4) as usize]))
            }
            _ => self.bits(width).lshr(if self.below(2) == 0 { position } else { 0 }),
        };
        if self.below(8) == 0 { value.xor(&ApInt::all_ones(width)) } else { value }
    }

    fn float(&mut self, ty: Type) -> ApInt {
        let exponent_bits = match ty.kind() {
            Kind::Half => 5,
            Kind::BFloat | Kind::Float => 8,
            Kind::Double => 11,
            _ => 15,
        };
        let (width, top) = (ty.width(), (1 << exponent_bits) - 1);
        let near_one = |random: &mut Self, spread: u64| (top / 2 + random.below(spread)).saturating_sub(2) & top;
        let exponent = [0, top, 1, top - 1, top / 2, near_one(self, 5), near_one(self, 70), self.below(top)];
        let head = self.below(2) << exponent_bits | exponent[self.below(8) as usize];
        let fraction = match self.below(4) {
            0 | 1 => ApInt::new(width, 0),
            2 => ApInt::new(width, self.below(8).into()).shl(width - 3),
            _ => self.bits(width),
        };
        ApInt::new(width, head.into()).shl(width - exponent_bits - 1).or(&fraction.lshr(exponent_bits + 1))
    }

    pub fn datum(&mut self, types: &Types, ty: Type, hints: &[i128]) -> Datum {
        if ty.is_vector() || ty.is_aggregate() {
            let member = |index| self.datum(types, types.member(ty, index).unwrap_or_default(), hints);
            return Datum::Members((0..types.member_count(ty)).map(member).collect());
        }
        if self.below(12) == 0 { Datum::Poison } else { Datum::Bits(self.number(ty, types.bits_of(ty), hints)) }
    }
}

/// The number of bit patterns of a scalar, if they are few enough to list.
pub(super) fn pattern_count(types: &Types, ty: Type) -> Option<u64> {
    (!ty.is_vector() && !ty.is_aggregate() && types.bits_of(ty) <= 8).then(|| 1 << types.bits_of(ty))
}

/// A value as a counterexample shows it.
pub fn show(datum: &Datum) -> String {
    match datum {
        Datum::Poison => "poison".into(),
        Datum::Bits(bits) if bits.width() > 16 => format!("{:#x}", bits.to_unsigned()),
        Datum::Bits(bits) => bits.to_unsigned().to_string(),
        Datum::Members(members) => format!("<{}>", members.iter().map(show).collect::<Vec<_>>().join(", ")),
    }
}
