//! Moving between vectors and their lanes.

use super::{is_mask, layout};
use crate::legalize::pass::{Outcome, Pass};
use crate::prepare::build::{Build, Place, Values};
use lemmac_ir::{Access, Inst, IntPredicate, Op, Type, Value};

/// A longer vector of scalar `i1`s is indexed as an integer.
const MAX_SELECTED_BITS: u32 = 8;

impl Pass<'_> {
    pub(in crate::legalize) fn constant_vector(&mut self, constant: Value) -> Values {
        let part = layout(self.legality, self.ty(constant)).0;
        self.constant_in_lanes(constant, part.scalar())
    }

    /// Poison becomes `undef`, which does not spread when lanes are regrouped. In a mask both become zero.
    pub(super) fn constant_in_lanes(&mut self, constant: Value, element: Type) -> Values {
        let ty = self.ty(constant);
        let lane = |index: u32| {
            let lane = self.function.constant_member(&self.module.types, constant, index.into());
            let lane = self.function.resolve(lane.expect("no expression is left"));
            match self.function.op(lane) {
                _ if is_mask(ty) => self.function.signed_int(element, self.function.as_i64(lane).unwrap_or(0)),
                Op::Poison => self.function.undef(element),
                _ => lane,
            }
        };
        let lanes: Values = (0..ty.lanes()).map(lane).collect();
        self.vector_of(ty.with_element(element), &lanes)
    }

    /// The scalar in a lane of a part, if it is there without extracting it.
    pub(super) fn known_lane(&mut self, mut part: Value, lane: u32) -> Option<Value> {
        // A longer chain writes some lane twice.
        for _ in 0..=self.ty(part).lanes() {
            match self.function.op(part) {
                // An index that is not constant may name any lane.
                Op::InsertElement => match self.function.as_u64(self.function.operand(part, 2))? {
                    index if index == lane.into() => return Some(self.function.operand(part, 1)),
                    _ => part = self.function.operand(part, 0),
                },
                Op::Splat => return Some(self.function.operand(part, 0)),
                op if op.is_constant() => return self.function.constant_member(&self.module.types, part, lane.into()),
                _ => break,
            }
        }
        None
    }

    /// A lane as its part holds it.
    pub(super) fn stored_lane(&mut self, parts: &[Value], lane: u32) -> Value {
        let per_part = self.ty(parts[0]).lanes();
        if per_part == 0 {
            return parts[lane as usize];
        }
        let (part, lane) = (parts[(lane / per_part) as usize], lane % per_part);
        self.known_lane(part, lane).unwrap_or_else(|| self.builder().extract_lane(part, lane))
    }

    /// Undoes the extension of a mask's lane to `element`.
    pub(super) fn narrow_lane(&mut self, stored: Value, element: Type) -> Value {
        if self.ty(stored) != element
            && self.function.op(stored) == Op::SExt
            && self.ty(self.function.operand(stored, 0)) == element
        {
            return self.function.operand(stored, 0);
        }
        self.cast(Op::Trunc, stored, element)
    }

    pub(super) fn lanes(&mut self, vector: Value) -> Values {
        let (ty, parts) = (self.ty(vector), self.parts(vector));
        let lane = |lane| {
            let stored = self.stored_lane(&parts, lane);
            self.narrow_lane(stored, ty.scalar())
        };
        (0..ty.lanes()).map(lane).collect()
    }

    /// The parts of a vector with these lanes.
    pub(super) fn vector_of(&mut self, ty: Type, lanes: &[Value]) -> Values {
        let part = layout(self.legality, ty).0;
        if !part.is_vector() {
            return lanes.into();
        }
        let (mut stored, mut parts) = (Values::new(), Values::new());
        for (index, &lane) in lanes.iter().enumerate() {
            let is_repeat = index != 0 && lanes[index - 1] == lane;
            stored.push(if is_repeat { stored[index - 1] } else { self.widen_lane(lane, part.scalar()) });
        }
        for (index, chunk) in stored.chunks(part.lanes() as usize).enumerate() {
            let is_repeat = index != 0 && stored.starts_with(chunk);
            parts.push(if is_repeat { parts[0] } else { self.part_of(part, chunk) });
        }
        parts
    }

    /// A lane as a part with this element holds it.
    fn widen_lane(&mut self, lane: Value, element: Type) -> Value {
        let is_undefined = matches!(self.function.op(lane), Op::Undef | Op::Poison);
        if is_undefined && self.ty(lane) != element {
            self.function.zero(element)
        } else {
            self.cast(Op::SExt, lane, element)
        }
    }

    /// A legal vector that starts with these lanes.
    pub(super) fn part_of(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let undefined = self.function.undef(ty.scalar());
        let mut defined =
            lanes.iter().copied().filter(|&lane| !matches!(self.function.op(lane), Op::Undef | Op::Poison));
        let Some(first) = defined.next() else { return self.function.undef(ty) };
        let (is_repeated, is_uniform) = (defined.clone().next().is_some(), defined.all(|lane| lane == first));
        let is_number = |pass: &Self, lane| matches!(pass.function.op(lane), Op::Int | Op::Float);
        if is_uniform && is_number(self, first) {
            return self.function.number(ty, &self.function.bits_of(first));
        }
        if is_uniform && is_repeated && self.legality.is_selectable(Op::Splat, ty, ty.scalar()) {
            return self.builder().node(Op::Splat, ty, &[first]);
        }
        let mut numbers: Values =
            lanes.iter().map(|&lane| if is_number(self, lane) { lane } else { undefined }).collect();
        numbers.resize(ty.lanes() as usize, undefined);
        let mut part = self.function.aggregate(ty, &numbers);
        for (index, &lane) in (0..).zip(lanes) {
            if !matches!(self.function.op(lane), Op::Int | Op::Float | Op::Undef | Op::Poison) {
                part = self.builder().insert_lane(part, lane, index);
            }
        }
        part
    }

    /// A lane-wise instruction as one scalar instruction for each lane.
    pub(super) fn by_lanes(&mut self, mut inst: Inst, operands: &[Value]) -> Values {
        let ty = inst.ty;
        inst.ty = ty.scalar();
        let sources: Vec<(Type, Values)> = operands.iter().map(|&it| (self.ty(it), self.parts(it))).collect();
        // Each lane is extracted just before its use, so that few are alive at once.
        let scalar = |lane: usize| {
            let pick = |((ty, parts), &operand): (&(Type, Values), &Value)| {
                if !ty.is_vector() {
                    return operand;
                }
                let stored = self.stored_lane(parts, lane as u32);
                self.narrow_lane(stored, ty.scalar())
            };
            let scalars: Values = sources.iter().zip(operands).map(pick).collect();
            self.build(inst, &scalars)
        };
        let lanes: Values = (0..ty.lanes() as usize).map(scalar).collect();
        self.vector_of(ty, &lanes)
    }

    /// An index out of range gives poison, so any lane will do then.
    fn constant_index(&self, index: Value, ty: Type) -> Option<u32> {
        let bits = (self.function.op(index) == Op::Int).then(|| self.function.bits_of(index).low_u64());
        bits.map(|bits| bits.min(u64::from(ty.lanes()) - 1) as u32)
    }

    /// Chooses between two whole vectors of at most 64 bits.
    pub(super) fn select_as_integers(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let (ty, mut builder) = (self.ty(if_true), self.builder());
        let [left, right] =
            [if_true, if_false].map(|vector| builder.cast(Op::BitCast, vector, Type::int(ty.total_width())));
        let chosen = builder.select(condition, left, right);
        builder.cast(Op::BitCast, chosen, ty)
    }

    pub(super) fn extract_element(&mut self, vector: Value, index: Value) -> Outcome {
        let (ty, parts) = (self.ty(vector), self.parts(vector));
        let part = self.ty(parts[0]);
        if part == Type::I1 && ty.lanes() > MAX_SELECTED_BITS && self.constant_index(index, ty).is_none() {
            let mut builder = self.builder();
            let bits = builder.cast(Op::BitCast, vector, Type::int(ty.lanes()));
            let index = builder.resize(Op::ZExt, index, Type::int(ty.lanes()));
            let shifted = builder.binary(Op::LShr, bits, index);
            return Outcome::Simpler(builder.cast(Op::Trunc, shifted, Type::I1));
        }
        let stored = if let Some(lane) = self.constant_index(index, ty) {
            self.stored_lane(&parts, lane)
        } else if part.is_vector() && self.legality.is_selectable(Op::ExtractElement, part.scalar(), part) {
            let index = self.resize(Op::ZExt, index, Type::I32);
            let within = self.binary_with(Op::And, index, i64::from(part.lanes()) - 1);
            let chosen = (1..).zip(&parts[1..]).fold(parts[0], |earlier, (position, &later)| {
                let is_later =
                    self.builder().compare_with(IntPredicate::Uge, index, position * i64::from(part.lanes()));
                self.select_as_integers(is_later, later, earlier)
            });
            self.builder().node(Op::ExtractElement, part.scalar(), &[chosen, within])
        } else if part.is_vector() {
            let size = u64::from(part.total_width() / 8);
            let slot = self.builder().stack_slot(size * parts.len() as u64, size);
            for (position, &part) in (0..).zip(&parts) {
                self.builder().store_to(part, Place::new(slot, size, Access::PLAIN).plus(position * size));
            }
            let index = self.resize(Op::ZExt, index, Type::I64);
            let clamp = if ty.lanes().is_power_of_two() { Op::And } else { Op::UMin };
            let index = self.binary_with(clamp, index, i64::from(ty.lanes()) - 1);
            let offset = self.binary_with(Op::Shl, index, (part.width() / 8).ilog2().into());
            let address = self.binary(Op::Add, slot, offset);
            self.builder().load(part.scalar(), address, (part.width() / 8).into())
        } else {
            let index = self.resize(Op::ZExt, index, Type::I32);
            (1..).zip(&parts[1..]).fold(parts[0], |others, (lane, &part)| {
                let is_here = self.builder().compare_with(IntPredicate::Eq, index, lane);
                self.select(is_here, part, others)
            })
        };
        Outcome::one(self.narrow_lane(stored, ty.scalar()))
    }

    fn insert_bit(&mut self, vector: Value, bit: Value, index: Value) -> Value {
        let (ty, mut builder) = (self.ty(vector), self.builder());
        let whole = Type::int(ty.lanes());
        let (bits, index) = (builder.cast(Op::BitCast, vector, whole), builder.resize(Op::ZExt, index, whole));
        let (one, everywhere) = (builder.int(whole, 1), builder.cast(Op::SExt, bit, whole));
        let (place, differences) = (builder.binary(Op::Shl, one, index), builder.binary(Op::Xor, bits, everywhere));
        let change = builder.binary(Op::And, differences, place);
        let bits = builder.binary(Op::Xor, bits, change);
        builder.cast(Op::BitCast, bits, ty)
    }

    pub(super) fn insert_element(&mut self, vector: Value, scalar: Value, index: Value) -> Outcome {
        let (ty, mut parts) = (self.ty(vector), self.parts(vector));
        let part = self.ty(parts[0]);
        let Some(lane) = self.constant_index(index, ty) else {
            if part == ty && self.legality.is_selectable(Op::InsertElement, ty, ty) {
                return Outcome::one(self.builder().node(Op::InsertElement, ty, &[parts[0], scalar, index]));
            }
            if part == Type::I1 && ty.lanes() > MAX_SELECTED_BITS {
                return Outcome::Simpler(self.insert_bit(vector, scalar, index));
            }
            let numbering = ty.with_element(Type::int(part.width().clamp(if ty.lanes() > 256 { 16 } else { 8 }, 64)));
            let mut builder = self.builder();
            let numbers: Values = (0..ty.lanes()).map(|lane| builder.int(numbering.scalar(), lane.into())).collect();
            let (numbers, index) =
                (builder.aggregate(numbering, &numbers), builder.resize(Op::ZExt, index, numbering.scalar()));
            let (index, scalar) =
                (builder.node(Op::Splat, numbering, &[index]), builder.node(Op::Splat, ty, &[scalar]));
            let is_here = builder.icmp(IntPredicate::Eq, numbers, index);
            return Outcome::Simpler(builder.select(is_here, scalar, vector));
        };
        if part.is_vector() {
            let (position, stored) = ((lane / part.lanes()) as usize, self.widen_lane(scalar, part.scalar()));
            parts[position] = self.builder().insert_lane(parts[position], stored, lane % part.lanes());
        } else {
            parts[lane as usize] = scalar;
        }
        Outcome::Parts(parts)
    }
}
