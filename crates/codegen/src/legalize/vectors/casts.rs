//! Casts of vectors. Lanes change width by a factor of two at a time.

use super::{as_integers, is_mask, layout};
use crate::legalize::pass::{Outcome, Pass};
use crate::prepare::build::{Build, Values};
use lemmac_ir::{IntPredicate, Op, Type, Value};

impl Pass<'_> {
    /// The parts of a mask with lanes of this width.
    pub(in crate::legalize) fn mask_parts(&mut self, mask: Value, width: u32) -> Values {
        let ty = self.ty(mask).with_element(Type::int(width));
        if self.function.is_constant(mask) {
            return self.constant_in_lanes(mask, ty.scalar());
        }
        let parts = self.parts(mask);
        self.resize_lanes(Op::SExt, parts, ty).unwrap_or_else(|| {
            let lanes = self.lanes(mask);
            self.vector_of(ty, &lanes)
        })
    }

    /// A cast other than `bitcast`, unless it takes one scalar for each lane.
    pub(super) fn cast_vector(&mut self, op: Op, operand: Value, to: Type) -> Option<Values> {
        let (from, mut parts) = (self.ty(operand), self.parts(operand));
        let (part, result) = (self.ty(parts[0]), layout(self.legality, to).0);
        if !result.is_vector() || !self.has(Op::Xor, as_integers(part)) {
            return None;
        }
        match op {
            Op::Trunc if is_mask(to) => {
                let top = i64::from(part.width()) - 1;
                let spread = |part| {
                    let raised = self.binary_with(Op::Shl, part, top);
                    self.binary_with(Op::AShr, raised, top)
                };
                Some(parts.into_iter().map(spread).collect())
            }
            Op::ZExt if is_mask(from) => {
                let parts = self.resize_lanes(Op::SExt, parts, to)?;
                Some(parts.into_iter().map(|part| self.binary_with(Op::And, part, 1)).collect())
            }
            Op::Trunc | Op::ZExt | Op::SExt | Op::FPExt => self.resize_lanes(op, parts, to),
            // Two steps would round twice.
            Op::FPTrunc if from.width() == 2 * to.width() => self.resize_lanes(op, parts, to),
            Op::SIToFP | Op::UIToFP if from.width() <= to.width() && !is_mask(from) => {
                parts =
                    self.resize_lanes(if op == Op::SIToFP { Op::SExt } else { Op::ZExt }, parts, as_integers(to))?;
                self.convert_parts(op, &parts, result)
            }
            Op::FPToSI | Op::FPToUI if from.width() > to.width() && !is_mask(to) => {
                parts = self.convert_parts(op, &parts, as_integers(part))?;
                self.resize_lanes(Op::Trunc, parts, to)
            }
            Op::FPToSI | Op::FPToUI | Op::FPToSISat | Op::FPToUISat if from.width() <= to.width() => {
                parts = self.resize_lanes(Op::FPExt, parts, to.with_element(float_of_width(to.width())))?;
                self.convert_parts(op, &parts, result)
            }
            _ => None,
        }
    }

    fn convert_parts(&mut self, op: Op, parts: &[Value], to: Type) -> Option<Values> {
        let is_selectable = self.legality.is_selectable(op, to, self.ty(parts[0]));
        is_selectable.then(|| parts.iter().map(|&part| self.cast(op, part, to)).collect())
    }

    /// Extends the lanes with `extension`, or truncates them, to make the parts of `to`.
    fn resize_lanes(&mut self, extension: Op, mut parts: Values, to: Type) -> Option<Values> {
        let [narrow, wide] = self.legality.vector_widths();
        loop {
            let part = self.ty(parts[0]);
            if part.width() == to.width() {
                return Some(parts);
            }
            let grows = part.width() < to.width();
            let width = if grows { 2 * part.width() } else { part.width() / 2 };
            let element = if part.is_int() { Type::int(width) } else { float_of_width(width) };
            let (result, count) = layout(self.legality, to.with_element(element));
            let lanes = if grows { narrow } else { wide } / part.width();
            let (before, after) = (part.with_lanes(lanes), element.with_lanes(lanes));
            let op = if grows {
                extension
            } else if part.is_int() {
                Op::Trunc
            } else {
                Op::FPTrunc
            };
            if !self.legality.is_selectable(op, after, before) {
                return None;
            }
            let step = |index: u32| {
                if grows {
                    let half = self.run_of_lanes(&parts, index * lanes, before);
                    let extended = self.cast(op, half, after);
                    return self.run_of_lanes(&[extended], 0, result);
                }
                let pair = &parts[2 * index as usize..parts.len().min(2 * index as usize + 2)];
                if part.is_int() && !(part == before && result == after) {
                    // The low half of each lane is every other lane of the same bits.
                    let halves = element.with_lanes(2 * part.lanes());
                    let pair: Values = pair.iter().map(|&part| self.bitcast_part(part, halves)).collect();
                    let pick = |lane: u32| (2 * lane < pair.len() as u32 * halves.lanes()).then_some(2 * lane);
                    return self.shuffle_parts(&pair, &(0..result.lanes()).map(pick).collect::<Vec<_>>(), result);
                }
                let truncate = |&part: &Value| {
                    let whole = self.run_of_lanes(&[part], 0, before);
                    self.cast(op, whole, after)
                };
                let pair: Values = pair.iter().map(truncate).collect();
                self.run_of_lanes(&pair, 0, result)
            };
            parts = (0..count).map(step).collect();
        }
    }

    pub(super) fn bitcast_part(&mut self, mut part: Value, to: Type) -> Value {
        if self.function.op(part) == Op::BitCast && self.ty(self.function.operand(part, 0)).is_vector() {
            part = self.function.operand(part, 0);
        }
        if self.function.op(part) == Op::Undef { self.function.undef(to) } else { self.cast(Op::BitCast, part, to) }
    }

    /// Whether its parts hold its lanes as memory would.
    pub(super) fn is_packed(&self, ty: Type) -> bool {
        ty.is_vector() && self.legality.is_lane_type(ty.scalar())
    }

    pub(super) fn bitcast_vector(&mut self, value: Value) -> Outcome {
        let (to, operand) = (self.ty(value), self.function.operand(value, 0));
        let from = self.ty(operand);
        if self.function.op(operand) == Op::BitCast && !self.is_packed(from) && !self.is_split(to) {
            let source = self.function.operand(operand, 0);
            if self.ty(source) == to {
                return Outcome::one(source);
            }
        }
        let fills_part = |vector: Type, scalar: Type| {
            self.legality.is_legal_vector(vector) && !scalar.is_vector() && (scalar.is_float() || scalar.width() <= 64)
        };
        if fills_part(from, to) || fills_part(to, from) {
            return Outcome::Unchanged;
        }
        if self.is_packed(from) && self.is_packed(to) {
            let part = layout(self.legality, to).0;
            return Outcome::Parts(self.parts(operand).into_iter().map(|old| self.bitcast_part(old, part)).collect());
        }
        let bits_type = Type::int(to.total_width());
        if from != bits_type && to != bits_type {
            let bits = self.builder().cast(Op::BitCast, operand, bits_type);
            return Outcome::Simpler(self.builder().cast(Op::BitCast, bits, to));
        }
        let vector = if to == bits_type { from } else { to };
        if is_mask(vector) && (3..=64).contains(&vector.lanes()) && self.has(Op::And, layout(self.legality, vector).0) {
            return Outcome::Simpler(self.bitcast_mask(operand, to));
        }
        if to == bits_type {
            Outcome::one(self.gather_bits(operand, to))
        } else {
            Outcome::Parts(self.scatter_bits(operand, to))
        }
    }

    /// Between a mask and an integer, by way of a vector whose lane `i` is 2^i.
    fn bitcast_mask(&mut self, operand: Value, to: Type) -> Value {
        let count = to.total_width();
        let mut width = count.next_power_of_two().max(8);
        if !to.is_vector() {
            let part = self.parts(operand)[0];
            width = width.max(self.ty(part).width());
        }
        let (ty, mut builder) = (Type::int(width).with_lanes(count), self.builder());
        let weights: Values = (0..count).map(|lane| builder.int(ty.scalar(), 1 << lane)).collect();
        let weights = builder.aggregate(ty, &weights);
        if to.is_vector() {
            let bits = builder.cast(Op::ZExt, operand, ty.scalar());
            let everywhere = builder.node(Op::Splat, ty, &[bits]);
            let own = builder.binary(Op::And, everywhere, weights);
            return builder.compare_with(IntPredicate::Ne, own, 0);
        }
        let extended = builder.cast(Op::SExt, operand, ty);
        let own = builder.binary(Op::And, extended, weights);
        let sum = builder.node(Op::ReduceAdd, ty.scalar(), &[own]);
        builder.cast(Op::Trunc, sum, to)
    }

    /// The lanes in which a vector's bits go to or from an integer: words if it is packed, and else its own.
    fn carrier(&self, ty: Type) -> Type {
        let word = ty.total_width().next_power_of_two().min(64);
        if self.is_packed(ty) { Type::int(word).with_lanes(ty.total_width().div_ceil(word)) } else { ty }
    }

    fn gather_bits(&mut self, vector: Value, to: Type) -> Value {
        let carrier = self.carrier(self.ty(vector));
        let lanes = if self.is_packed(self.ty(vector)) {
            let part = layout(self.legality, carrier).0;
            let parts: Values = self.parts(vector).into_iter().map(|old| self.bitcast_part(old, part)).collect();
            // Where words are no lane type, each part is one.
            if part.is_vector() {
                (0..carrier.lanes()).map(|lane| self.stored_lane(&parts, lane)).collect()
            } else {
                parts
            }
        } else {
            self.lanes(vector)
        };
        (0..).zip(lanes).fold(self.function.zero(to), |bits, (index, lane): (i64, _)| {
            let lane = self.cast(Op::BitCast, lane, Type::int(carrier.width()));
            let lane = self.resize(Op::ZExt, lane, to);
            let placed =
                if index == 0 { lane } else { self.binary_with(Op::Shl, lane, index * i64::from(carrier.width())) };
            if index == 0 { placed } else { self.binary(Op::Or, bits, placed) }
        })
    }

    fn scatter_bits(&mut self, bits: Value, to: Type) -> Values {
        let carrier = self.carrier(to);
        let lane = |index: u32| {
            let shifted =
                if index == 0 { bits } else { self.binary_with(Op::LShr, bits, (index * carrier.width()).into()) };
            let lane = self.resize(Op::ZExt, shifted, Type::int(carrier.width()));
            self.cast(Op::BitCast, lane, carrier.scalar())
        };
        let lanes: Values = (0..carrier.lanes()).map(lane).collect();
        let (parts, part) = (self.vector_of(carrier, &lanes), layout(self.legality, to).0);
        if self.is_packed(to) { parts.into_iter().map(|old| self.bitcast_part(old, part)).collect() } else { parts }
    }
}

fn float_of_width(width: u32) -> Type {
    match width {
        16 => Type::HALF,
        32 => Type::FLOAT,
        _ => Type::DOUBLE,
    }
}
