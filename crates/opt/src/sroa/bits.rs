//! Reads and writes some bytes of a value as memory would, for accesses that disagree about types and bounds.

use lemmac_ir::{ApInt, Builder, Op, Type, Types, Value};

/// The widest integer that stands for mixed accesses, in bytes.
pub const MAX_MIXED_BYTES: u64 = 16;

/// The bytes from `start` up to `end`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl Span {
    pub fn size(self) -> u64 {
        self.end - self.start
    }

    pub fn overlap(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    pub fn integer(self) -> Type {
        Type::int(8 * self.size() as u32)
    }
}

/// Whether a value of the type can go to the integer of its bytes and back.
pub fn is_convertible(types: &Types, ty: Type) -> bool {
    if ty.is_ptr() {
        return !ty.is_vector() && !types.layout().non_integral_address_spaces.contains(&ty.address_space());
    }
    ty.is_scalar_int() || ((ty.is_int() || ty.is_float()) && ty.width().is_multiple_of(8))
}

pub struct Bits<'a, 'b> {
    pub builder: &'a mut Builder<'b>,
    pub types: &'a Types,
}

impl Bits<'_, '_> {
    /// Reads a value's bytes as another type of the same size.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        let from = self.builder.ty(value);
        if from == to {
            return value;
        }
        if !from.is_ptr() && !to.is_ptr() && from.total_width() == to.total_width() {
            return self.builder.cast(Op::BitCast, value, to);
        }
        let (source, target) = (Type::int(self.types.bits_of(from)), Type::int(self.types.bits_of(to)));
        let number = self.builder.cast(if from.is_ptr() { Op::PtrToInt } else { Op::BitCast }, value, source);
        let number = self.builder.resize(Op::ZExt, number, target);
        self.builder.cast(if to.is_ptr() { Op::IntToPtr } else { Op::BitCast }, number, to)
    }

    /// The bytes `part` of a value that holds the bytes `whole`, as a `ty`.
    pub fn extract(&mut self, value: Value, whole: Span, part: Span, ty: Type) -> Value {
        if whole == part {
            return self.convert(value, ty);
        }
        if let Some((lane, element)) = self.lane_of(value, whole, part) {
            let element = self.builder.node(Op::ExtractElement, element, &[value, lane]);
            return self.convert(element, ty);
        }
        let number = self.convert(value, whole.integer());
        let number = self.shift(Op::LShr, number, self.position(whole, part));
        let number = self.builder.cast(Op::Trunc, number, part.integer());
        self.convert(number, ty)
    }

    /// `old`, which holds the bytes `whole`, with `value` in place of the bytes `part`.
    pub fn insert(&mut self, old: Value, whole: Span, part: Span, value: Value) -> Value {
        let ty = self.builder.ty(old);
        if let Some((lane, element)) = self.lane_of(old, whole, part) {
            let element = self.convert(value, element);
            return self.builder.node(Op::InsertElement, ty, &[old, element, lane]);
        }
        let (integer, position) = (whole.integer(), self.position(whole, part));
        let kept = !(u128::MAX >> (128 - 8 * part.size()) << position);
        let kept = self.builder.number(integer, &ApInt::new(integer.width(), kept));
        let old = self.convert(old, integer);
        let old = self.builder.binary(Op::And, old, kept);
        let new = self.place(value, whole, part);
        let merged = self.builder.binary(Op::Or, old, new);
        self.convert(merged, ty)
    }

    /// An integer for the bytes `whole` that is zero but for `value` in the bytes `part`.
    pub fn place(&mut self, value: Value, whole: Span, part: Span) -> Value {
        let number = self.convert(value, part.integer());
        let number = self.builder.cast(Op::ZExt, number, whole.integer());
        self.shift(Op::Shl, number, self.position(whole, part))
    }

    /// A `ty` of the size of `span` that has `byte` in every byte.
    pub fn repeat(&mut self, byte: Value, span: Span, ty: Type) -> Value {
        if self.builder.is_zero(byte) {
            return self.builder.zero(ty);
        }
        let integer = span.integer();
        let ones = self.builder.number(integer, &ApInt::new(integer.width(), u128::MAX / 255));
        let number = self.builder.cast(Op::ZExt, byte, integer);
        let number = self.builder.binary(Op::Mul, number, ones);
        self.convert(number, ty)
    }

    fn lane_of(&mut self, value: Value, whole: Span, part: Span) -> Option<(Value, Type)> {
        let (ty, offset) = (self.builder.ty(value), part.start - whole.start);
        let is_lane = ty.is_vector() && u64::from(ty.width()) == 8 * part.size() && offset.is_multiple_of(part.size());
        is_lane.then(|| (self.builder.int(Type::I64, offset / part.size()), ty.scalar()))
    }

    fn position(&self, whole: Span, part: Span) -> u64 {
        8 * if self.types.layout().big_endian { whole.end - part.end } else { part.start - whole.start }
    }

    fn shift(&mut self, op: Op, value: Value, bits: u64) -> Value {
        if bits == 0 { value } else { self.builder.binary_with(op, value, bits as i64) }
    }
}
