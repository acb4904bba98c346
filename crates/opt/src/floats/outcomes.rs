//! The outcome of a condition for each value of a float.
//!
//! Keys put all bit patterns in a row: negative NaNs, the numbers in order with -0 before +0, and positive NaNs. A
//! compare with a constant, a test of classes and any logic of those change their outcome at only a few keys.

use super::transfer::{EQUAL, GREATER, LESS, UNORDERED};
use lemmac_ir::{FloatClasses, FloatFormat};
use smallvec::SmallVec;

pub type Key = i128;

/// A set of the ways in which arithmetic may read a subnormal.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Readings(pub u8);

impl Readings {
    pub const NONE: Self = Self(0);
    pub const KEPT: Self = Self(1);
    /// As a zero.
    pub const FLUSHED: Self = Self(2);
    pub const BOTH: Self = Self(3);

    pub fn both_if(holds: bool) -> Self {
        if holds { Self::BOTH } else { Self::NONE }
    }

    pub fn has(self, reading: Self) -> bool {
        self.0 & reading.0 != 0
    }

    fn members(self) -> impl Iterator<Item = Self> {
        [Self::KEPT, Self::FLUSHED].into_iter().filter(move |&reading| self.has(reading))
    }
}

pub fn key_of(format: FloatFormat, bits: u128) -> Key {
    let size = (bits & (format.sign_bit() - 1)) as Key;
    if bits & format.sign_bit() == 0 { size } else { !size }
}

pub fn bits_at(format: FloatFormat, key: Key) -> u128 {
    if key < 0 { format.sign_bit() | !key as u128 } else { key as u128 }
}

/// The key of the absolute value.
fn size_at(key: Key) -> Key {
    key.max(!key)
}

/// Where the floats of this size start, and where the smaller negative ones do.
fn cuts_at_size(size: u128) -> [Key; 2] {
    [size as Key, (size as Key).wrapping_neg()]
}

fn class_cuts(format: FloatFormat) -> impl Iterator<Item = Key> {
    let sizes = [1, format.least_normal(), format.infinity(), format.infinity() + 1, format.quiet_nan()];
    sizes.into_iter().flat_map(cuts_at_size).chain([0, key_of(format, u128::MAX)])
}

fn compare_cuts(constant: Key) -> impl Iterator<Item = Key> {
    let size = size_at(constant) as u128;
    [size, size + 1].into_iter().flat_map(cuts_at_size)
}

/// The bit of a predicate that a compare finds.
fn order(format: FloatFormat, left: Key, right: Key, reading: Readings) -> u8 {
    if size_at(left).max(size_at(right)) > format.infinity() as Key {
        return UNORDERED;
    }
    let least = if reading == Readings::FLUSHED { format.least_normal() as Key } else { 1 };
    let [left, right] = [left, right].map(|key| if size_at(key) < least { 0 } else { key });
    [LESS, EQUAL, GREATER][(left.cmp(&right) as isize + 1) as usize]
}

#[derive(Clone, Debug)]
pub struct Outcomes {
    pub format: FloatFormat,
    /// Where each run of keys starts, and the readings under which the condition holds in it.
    runs: SmallVec<[(Key, Readings); 6]>,
}

impl Outcomes {
    /// `holds` may change only at these cuts and between classes.
    pub fn new(format: FloatFormat, cuts: impl Iterator<Item = Key>, mut holds: impl FnMut(Key) -> Readings) -> Self {
        let is_key = |&key: &Key| (size_at(key) as u128) < format.sign_bit();
        let mut cuts: SmallVec<[Key; 32]> = class_cuts(format).chain(cuts.filter(is_key)).collect();
        cuts.sort_unstable();
        let mut runs = SmallVec::<[(Key, Readings); 6]>::new();
        for key in cuts {
            let outcome = holds(key);
            if runs.last().is_none_or(|last| last.1 != outcome) {
                runs.push((key, outcome));
            }
        }
        Self { format, runs }
    }

    pub fn of_compare(format: FloatFormat, predicate: u8, constant: u128) -> Self {
        let constant = key_of(format, constant);
        Self::new(format, compare_cuts(constant), |key| {
            let holding =
                Readings::BOTH.members().filter(|&reading| predicate & order(format, key, constant, reading) != 0);
            Readings(holding.map(|reading| reading.0).sum())
        })
    }

    pub fn of_classes(format: FloatFormat, classes: FloatClasses) -> Self {
        Self::new(format, std::iter::empty(), |key| {
            Readings::both_if(classes.meets(format.classify(bits_at(format, key))))
        })
    }

    /// Of an integer compare of the bits under `mask` with `constant`. Apart from the sign, the mask must have the
    /// highest bits.
    pub fn of_bits(format: FloatFormat, mask: u128, constant: u128, holds: impl Fn(u128) -> bool) -> Option<Self> {
        let step = 1 << (mask | format.sign_bit()).trailing_zeros();
        let size = constant & (format.sign_bit() - step);
        let cuts = [size, size + step].into_iter().flat_map(cuts_at_size);
        (mask & (format.sign_bit() - 1) == format.sign_bit() - step)
            .then(|| Self::new(format, cuts, |key| Readings::both_if(holds(bits_at(format, key) & mask))))
    }

    pub fn at(&self, key: Key) -> Readings {
        self.runs[self.runs.partition_point(|run| run.0 <= key) - 1].1
    }

    /// The keys at which the outcome changes.
    pub fn cuts(&self) -> impl Iterator<Item = Key> {
        self.runs[1..].iter().map(|run| run.0)
    }

    fn mirrored_cuts(&self) -> impl Iterator<Item = Key> {
        self.cuts().flat_map(|key| [key, -key])
    }

    /// If these are for the negation of a value, those for the value.
    pub fn before_negation(&self) -> Self {
        Self::new(self.format, self.mirrored_cuts(), |key| self.at(!key))
    }

    pub fn before_absolute_value(&self) -> Self {
        Self::new(self.format, self.mirrored_cuts(), |key| self.at(size_at(key)))
    }

    pub fn ignores_sign(&self) -> bool {
        self.runs == self.before_negation().runs
    }

    /// Of a condition that is `then` where this one holds, and `otherwise` elsewhere.
    pub fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        Self::new(self.format, self.cuts().chain(then.cuts()).chain(otherwise.cuts()), |key| {
            Readings(self.at(key).0 & then.at(key).0 | !self.at(key).0 & otherwise.at(key).0)
        })
    }

    pub fn inverted(&self) -> Self {
        let runs = self.runs.iter().map(|&(key, holds)| (key, Readings(holds.0 ^ Readings::BOTH.0))).collect();
        Self { format: self.format, runs }
    }

    /// `part` sorts the floats into parts, each with one bit, and may change only at these cuts and between classes.
    /// Returns the parts in which the condition may fail, and those in which it may hold.
    fn survey(
        &self,
        possible: FloatClasses,
        readings: Readings,
        cuts: impl Iterator<Item = Key>,
        part: impl Fn(Key, Readings) -> u16,
    ) -> [u16; 2] {
        let (format, mut parts) = (self.format, [0; 2]);
        for key in class_cuts(format).chain(self.cuts()).chain(cuts) {
            if possible.meets(format.classify(bits_at(format, key))) {
                let holds = self.at(key);
                readings.members().for_each(|reading| parts[usize::from(holds.has(reading))] |= part(key, reading));
            }
        }
        parts
    }

    fn by_class(&self, readings: Readings) -> [FloatClasses; 2] {
        let class = |key, _| self.format.classify(bits_at(self.format, key)).0;
        self.survey(FloatClasses::ALL, readings, std::iter::empty(), class).map(FloatClasses)
    }

    /// The classes in which it may have this outcome.
    pub fn classes_where(&self, outcome: bool, readings: Readings) -> FloatClasses {
        self.by_class(readings)[usize::from(outcome)]
    }

    /// The outcome that it has for all values of the possible classes.
    pub fn as_constant(&self, possible: FloatClasses, readings: Readings) -> Option<bool> {
        let [fails, holds] = self.by_class(readings).map(|classes| classes.meets(possible));
        (!fails || !holds).then_some(holds)
    }

    /// The test of classes that agrees with it on the possible ones.
    pub fn as_classes(&self, possible: FloatClasses, readings: Readings) -> Option<FloatClasses> {
        let [fails, holds] = self.by_class(readings);
        (!(fails & holds).meets(possible)).then_some(holds & possible)
    }

    /// The predicate and the constant of a compare that agrees with it on the possible classes: of the value, or else
    /// of its absolute value. The constant is the roundest that serves.
    pub fn as_compare(&self, possible: FloatClasses, readings: Readings, of_size: bool) -> Option<(u8, u128)> {
        let format = self.format;
        let (infinity, is_number) = (format.infinity() as Key, |key: &Key| size_at(*key) <= format.infinity() as Key);
        let mut constants: SmallVec<[Key; 16]> = self.cuts().flat_map(|cut| [cut, cut - 1]).filter(is_number).collect();
        constants.sort_by_key(|&key| std::cmp::Reverse(size_at(key).trailing_zeros()));
        [0, infinity, !infinity].into_iter().chain(constants).find_map(|constant| {
            let part = |key, reading| order(format, if of_size { size_at(key) } else { key }, constant, reading).into();
            let [fails, holds] = self.survey(possible, readings, compare_cuts(constant), part);
            (fails & holds == 0).then(|| (holds as u8, bits_at(format, constant)))
        })
    }
}
