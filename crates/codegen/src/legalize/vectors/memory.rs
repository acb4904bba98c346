//! Loads and stores of vectors. They touch no byte of padding.

use super::layout;
use crate::Legality;
use crate::legalize::pass::{Outcome, Pass};
use crate::prepare::build::{Build, Place, Values};
use lemmac_ir::{Op, Type, Value};
use smallvec::SmallVec;

/// The offset of each lane that moves the first `bytes` bytes of a part, and the part's type in such lanes. They are
/// floats where they can be, as those share the vectors' registers.
fn pieces(legality: &dyn Legality, part: Type, bytes: u32) -> SmallVec<[(u32, Type); 4]> {
    let (mut pieces, mut start) = (SmallVec::new(), 0);
    for lane in
        [Type::DOUBLE, Type::FLOAT, Type::HALF, Type::I8].into_iter().filter(|&lane| legality.is_lane_type(lane))
    {
        while start + lane.width() / 8 <= bytes {
            pieces.push((start, lane.with_lanes(part.total_width() / lane.width())));
            start += lane.width() / 8;
        }
    }
    pieces
}

/// The same for fewer than 8 bytes, where words are no lanes.
fn integer_pieces(bytes: u32) -> impl Iterator<Item = (u32, Type)> {
    [4, 2, 1]
        .into_iter()
        .filter(move |size| bytes & size != 0)
        .map(move |size| (bytes & !(2 * size - 1), Type::int(8 * size)))
}

impl Pass<'_> {
    /// For each part, its offset and how many of its bytes are not padding.
    fn extents(&self, ty: Type) -> impl Iterator<Item = (u64, u32)> + use<> {
        let (part, count) = layout(self.legality, ty);
        let size = part.total_width() / 8;
        (0..count).map(move |index| (u64::from(index * size), size.min(ty.total_width() / 8 - index * size)))
    }

    pub(super) fn load_vector(&mut self, load: Value) -> Outcome {
        let (ty, place) = (self.ty(load), Place::of(self.function, load));
        if !self.is_split(ty) {
            return Outcome::Unchanged;
        }
        if !ty.width().is_multiple_of(8) {
            let bits = self.builder().load_from(Type::int(ty.total_width()), place);
            return Outcome::Simpler(self.builder().cast(Op::BitCast, bits, ty));
        }
        let (part, extents) = (layout(self.legality, ty).0, self.extents(ty));
        let load_part = |(offset, bytes)| {
            if 8 * bytes == part.total_width() {
                return self.builder().load_from(part, place.plus(offset));
            }
            if !self.legality.is_lane_type(Type::FLOAT) {
                let whole = Type::int(part.total_width());
                let bits = integer_pieces(bytes).fold(Value::NONE, |below, (start, ty)| {
                    let piece = self.builder().load_from(ty, place.plus(offset + u64::from(start)));
                    let piece = self.cast(Op::ZExt, piece, whole);
                    if start == 0 {
                        return piece;
                    }
                    let raised = self.binary_with(Op::Shl, piece, (8 * start).into());
                    self.binary(Op::Or, below, raised)
                });
                return self.cast(Op::BitCast, bits, part);
            }
            let filled = pieces(self.legality, part, bytes).into_iter().fold(
                self.function.undef(part),
                |filled, (start, lanes)| {
                    let piece = self.builder().load_from(lanes.scalar(), place.plus(offset + u64::from(start)));
                    let filled = self.bitcast_part(filled, lanes);
                    self.builder().insert_lane(filled, piece, 8 * start / lanes.width())
                },
            );
            self.bitcast_part(filled, part)
        };
        Outcome::Parts(extents.map(load_part).collect())
    }

    pub(super) fn store_vector(&mut self, store: Value) -> Outcome {
        let (vector, place) = (self.function.operand(store, 0), Place::of(self.function, store));
        let ty = self.ty(vector);
        if !self.is_split(ty) {
            return Outcome::Unchanged;
        }
        if !ty.width().is_multiple_of(8) {
            let bits = self.builder().cast(Op::BitCast, vector, Type::int(ty.total_width()));
            self.builder().store_to(bits, place);
            return Outcome::Simpler(Value::NONE);
        }
        for ((offset, bytes), part) in self.extents(ty).zip(self.parts(vector)) {
            if 8 * bytes == self.ty(part).total_width() {
                self.builder().store_to(part, place.plus(offset));
                continue;
            }
            if !self.legality.is_lane_type(Type::FLOAT) {
                let bits = self.cast(Op::BitCast, part, Type::int(self.ty(part).total_width()));
                for (start, ty) in integer_pieces(bytes) {
                    let lowered = if start == 0 { bits } else { self.binary_with(Op::LShr, bits, (8 * start).into()) };
                    let piece = self.cast(Op::Trunc, lowered, ty);
                    self.builder().store_to(piece, place.plus(offset + u64::from(start)));
                }
                continue;
            }
            for (start, lanes) in pieces(self.legality, self.ty(part), bytes) {
                let regrouped = self.bitcast_part(part, lanes);
                let piece = self.stored_lane(&[regrouped], 8 * start / lanes.width());
                self.builder().store_to(piece, place.plus(offset + u64::from(start)));
            }
        }
        Outcome::Parts(Values::new())
    }
}
