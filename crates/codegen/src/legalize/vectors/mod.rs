//! Vectors of any length and element as the target's vectors.
//!
//! A vector of one of the target's lane types is one narrow vector if it fits, and else a row of wide ones. Lanes
//! past its length are padding and hold anything. A vector of `i1` is a *mask*: a vector of integers that are all
//! ones or all zeros, as wide as the lanes that it came from until a user needs another width. Any other vector is
//! its scalars. An operation that the target lacks becomes simpler operations, or in the end one scalar for each lane.

mod casts;
mod division;
mod lanes;
mod memory;
mod reductions;
mod shuffles;

use super::pass::{Outcome, Pass};
use super::simplify;
use crate::Legality;
use crate::prepare::build::{Build, Values};
use lemmac_ir::{
    ApInt, FloatPredicate, Inst, IntPredicate, MAX_INT_WIDTH, MAX_LANES, Op, Result, Type, Value, reduction_step,
};
use smallvec::SmallVec;

pub(super) fn is_mask(ty: Type) -> bool {
    ty.is_vector() && ty.scalar() == Type::I1
}

/// The type and the number of a vector's parts. For a mask these are what phis and calls use.
pub(super) fn layout(legality: &(impl Legality + ?Sized), ty: Type) -> (Type, u32) {
    let ([narrow, wide], lanes) = (legality.vector_widths(), ty.lanes());
    let element = if is_mask(ty) && legality.has_vector_masks() {
        Type::int((narrow / lanes.next_power_of_two()).clamp(8, 64))
    } else {
        ty.scalar()
    };
    if !legality.is_lane_type(element) {
        return (element, lanes);
    }
    let per_part = (if element.width() * lanes <= narrow { narrow } else { wide }) / element.width();
    (element.with_lanes(per_part), lanes.div_ceil(per_part))
}

fn as_integers(ty: Type) -> Type {
    ty.with_element(Type::int(ty.width()))
}

impl Pass<'_> {
    pub(super) fn legalize_vector(&mut self, value: Value) -> Result<Outcome> {
        let (inst, operands) = (self.function[value], self.function.operand_list(value));
        let source = self.ty(operands[0]);
        // Memory and bitcasts reach the bits of an unpacked vector through one integer.
        let is_huge = |ty: Type| ty.is_vector() && !self.is_packed(ty) && ty.total_width() > MAX_INT_WIDTH;
        if let Some(ty) = [inst.ty, source].into_iter().find(|&ty| is_huge(ty)) {
            return Err(self.refuse_operation(value, ty));
        }
        Ok(match inst.op {
            Op::Load => self.load_vector(value),
            Op::Store => self.store_vector(value),
            Op::BitCast => self.bitcast_vector(value),
            Op::ExtractElement => self.extract_element(operands[0], operands[1]),
            Op::InsertElement => self.insert_element(operands[0], operands[1], operands[2]),
            Op::ShuffleVector => Outcome::Parts(self.shuffle_vectors(value)),
            Op::Splat => {
                Outcome::Parts(self.vector_of(inst.ty, &Values::from_elem(operands[0], inst.ty.lanes() as usize)))
            }
            op if reduction_step(op).is_some() => Outcome::one(self.reduce(value)),
            op if op.is_lanewise() => {
                let whole = match op {
                    Op::ICmp | Op::FCmp => self.compare_vectors(inst, &operands).map(Outcome::Parts),
                    Op::Select => self.select_vectors(&operands).map(Outcome::Parts),
                    _ if op.is_cast() => self.cast_vector(op, operands[0], inst.ty).map(Outcome::Parts),
                    _ => self.on_parts(value, inst, &operands),
                };
                whole.unwrap_or_else(|| Outcome::Parts(self.by_lanes(inst, &operands)))
            }
            // The target made it, from legal vectors.
            op if op.is_dag_only() && !self.is_split(inst.ty) => Outcome::Unchanged,
            _ => return Err(self.refuse_operation(value, source)),
        })
    }

    fn has(&self, op: Op, ty: Type) -> bool {
        ty.is_vector() && self.legality.is_selectable(op, ty, ty)
    }

    /// The parts of each operand. Masks among them get lanes of one width.
    fn matching_parts(&mut self, operands: &[Value]) -> SmallVec<[Values; 3]> {
        let is_computed_mask = |&&value: &&Value| is_mask(self.ty(value)) && !self.function.is_constant(value);
        let masks: Values = operands.iter().filter(is_computed_mask).copied().collect();
        let widths = masks.into_iter().map(|mask| {
            let part = self.parts(mask)[0];
            self.ty(part).width()
        });
        let width = widths.min();
        let parts = |&operand: &Value| match width {
            Some(width) if is_mask(self.ty(operand)) => self.mask_parts(operand, width),
            _ => self.parts(operand),
        };
        operands.iter().map(parts).collect()
    }

    /// An operation other than a cast, a compare or a select, unless it takes one scalar for each lane.
    fn on_parts(&mut self, value: Value, inst: Inst, operands: &[Value]) -> Option<Outcome> {
        let (op, source) = (inst.op, self.ty(operands[0]));
        if is_mask(source) && !matches!(op, Op::And | Op::Or | Op::Xor | Op::Freeze) {
            return None;
        }
        let parts = self.matching_parts(operands);
        let ty = self.ty(parts[0][0]);
        if op == Op::Mul
            && let Some(products) =
                parts[0].iter().zip(&parts[1]).map(|(&left, &right)| self.long_product(left, right)).collect()
        {
            return Some(Outcome::Parts(products));
        }
        if op == Op::Freeze && is_mask(source) && self.has(Op::AShr, ty) {
            // A lane that a shuffle left undefined holds any bits.
            let settle = |&part: &Value| {
                let frozen = self.node(op, ty, &[part]);
                self.binary_with(Op::AShr, frozen, i64::from(ty.width()) - 1)
            };
            return Some(Outcome::Parts(parts[0].iter().map(settle).collect()));
        }
        if inst.ty == source && self.has(op, ty) {
            let part = |index: usize| {
                // A scalar operand is a flag, as of `abs`.
                let operands: Values = parts.iter().map(|parts| parts[index.min(parts.len() - 1)]).collect();
                self.builder().node(op, ty, &operands)
            };
            return Some(Outcome::Parts((0..parts[0].len()).map(part).collect()));
        }
        // Scalars do better at double-width products of words.
        if !self.has(Op::Xor, as_integers(ty)) || (matches!(op, Op::UMulHigh | Op::SMulHigh) && ty.width() == 64) {
            return None;
        }
        let simpler = match op {
            Op::BSwap => self.swap_bytes(operands[0]),
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => self.divide_by_constants(op, operands, ty)?,
            Op::CopySign => self.copy_sign(operands[0], operands[1]),
            _ => simplify::intrinsic(self.function, value)?,
        };
        Some(Outcome::Simpler(simpler))
    }

    /// The product of two parts whose lanes need only half their width.
    fn long_product(&mut self, left: Value, right: Value) -> Option<Value> {
        let ty = Some(self.ty(left)).filter(|ty| ty.is_vector() && ty.width() > 8)?;
        let half = ty.with_element(Type::int(ty.width() / 2));
        let narrow = |(op, extension)| {
            self.legality.is_selectable(op, ty, half).then_some(())?;
            Some((op, [self.narrowed(left, extension, half)?, self.narrowed(right, extension, half)?]))
        };
        let (op, factors) = [(Op::UMulLong, Op::ZExt), (Op::SMulLong, Op::SExt)].into_iter().find_map(narrow)?;
        Some(self.builder().node(op, ty, &factors))
    }

    /// The vector whose extension a part is, if that is plain to see.
    fn narrowed(&mut self, part: Value, extension: Op, half: Type) -> Option<Value> {
        let (ty, op) = (self.ty(part), self.function.op(part));
        if op == extension {
            return Some(self.function.operand(part, 0)).filter(|&source| self.ty(source) == half);
        }
        if let Some(bits) = self.function.as_u64(part) {
            let constant = self.function.int(half, bits);
            return (self.cast(extension, constant, ty) == part).then_some(constant);
        }
        let constant =
            matches!(op, Op::And | Op::LShr).then(|| self.function.as_u64(self.function.operand(part, 1)))??;
        let fits = if op == Op::And { constant >> half.width() == 0 } else { constant >= half.width().into() };
        // A truncation pays only if the whole product would take scalars.
        (fits && extension == Op::ZExt && !self.has(Op::Mul, ty)).then(|| self.cast(Op::Trunc, part, half))
    }

    fn swap_bytes(&mut self, value: Value) -> Value {
        let (ty, mut builder) = (self.ty(value), self.builder());
        let (size, count) = (ty.width() / 8, ty.total_width() / 8);
        if count > MAX_LANES {
            let current = self.current;
            return self.builder().scalarize(current);
        }
        let bytes = builder.cast(Op::BitCast, value, Type::I8.with_lanes(count));
        let picks: Values = (0..count).map(|index| builder.int(Type::I32, (index ^ (size - 1)).into())).collect();
        let picks = builder.aggregate(Type::I32.with_lanes(count), &picks);
        let swapped = builder.node(Op::ShuffleVector, builder.ty(bytes), &[bytes, bytes, picks]);
        builder.cast(Op::BitCast, swapped, ty)
    }

    fn copy_sign(&mut self, magnitude: Value, model: Value) -> Value {
        let (ty, mut builder) = (self.ty(magnitude), self.builder());
        let [magnitude, model] = [magnitude, model].map(|value| builder.cast(Op::BitCast, value, as_integers(ty)));
        let sign = builder.number(as_integers(ty), &ApInt::signed_min(ty.width()));
        let differences = builder.binary(Op::Xor, magnitude, model);
        let flip = builder.binary(Op::And, differences, sign);
        let bits = builder.binary(Op::Xor, magnitude, flip);
        builder.cast(Op::BitCast, bits, ty)
    }

    fn compare_vectors(&mut self, inst: Inst, operands: &[Value]) -> Option<Values> {
        let parts = self.matching_parts(operands);
        let ty = self.ty(parts[0][0]);
        let equality = if inst.op == Op::ICmp { Op::MaskEq } else { Op::MaskOeq };
        if !ty.is_vector() || !self.legality.is_selectable(equality, as_integers(ty), ty) {
            return None;
        }
        let compare = |(&left, &right): (&Value, &Value)| match inst.op {
            Op::ICmp => self.integer_mask(inst.int_predicate(), left, right),
            _ => self.float_mask(inst.float_predicate(), left, right),
        };
        Some(parts[0].iter().zip(&parts[1]).map(compare).collect())
    }

    fn integer_mask(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        use IntPredicate::*;
        let op = match predicate {
            Ne => {
                let equal = self.integer_mask(Eq, left, right);
                return self.builder().not(equal);
            }
            Ult | Ule | Slt | Sle => return self.integer_mask(predicate.swapped(), right, left),
            Eq => Op::MaskEq,
            Ugt => Op::MaskUgt,
            Uge => Op::MaskUge,
            Sgt => Op::MaskSgt,
            Sge => Op::MaskSge,
        };
        self.builder().binary(op, left, right)
    }

    fn float_mask(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        use FloatPredicate::*;
        let ty = as_integers(self.ty(left));
        let op = match predicate {
            False => return self.function.zero(ty),
            Oeq => Op::MaskOeq,
            Ogt => Op::MaskOgt,
            Oge => Op::MaskOge,
            Olt | Ole => return self.float_mask(predicate.swapped(), right, left),
            One | Ord => {
                let [below, rest] =
                    [Olt, if predicate == One { Ogt } else { Oge }].map(|half| self.float_mask(half, left, right));
                return self.binary(Op::Or, below, rest);
            }
            _ => {
                let ordered = self.float_mask(predicate.inverse(), left, right);
                return self.binary_with(Op::Xor, ordered, -1);
            }
        };
        self.builder().node(op, ty, &[left, right])
    }

    fn select_vectors(&mut self, operands: &[Value]) -> Option<Values> {
        let (condition, arms) = (operands[0], self.matching_parts(&operands[1..]));
        let ty = self.ty(arms[0][0]);
        if !self.has(Op::BitSelect, ty) {
            let is_whole = ty.is_vector() && !self.ty(condition).is_vector() && ty.total_width() <= 64;
            let choose = |(&left, &right): (&Value, &Value)| self.select_as_integers(condition, left, right);
            return is_whole.then_some(arms[0].iter().zip(&arms[1]).map(choose)).map(Iterator::collect);
        }
        let masks = if self.ty(condition).is_vector() {
            self.mask_parts(condition, ty.width())
        } else {
            let lane = self.cast(Op::SExt, condition, Type::int(ty.width()));
            Values::from_elem(
                self.part_of(as_integers(ty), &Values::from_elem(lane, ty.lanes() as usize)),
                arms[0].len(),
            )
        };
        Some((0..masks.len()).map(|index| self.blend(masks[index], arms[0][index], arms[1][index])).collect())
    }

    fn blend(&mut self, mask: Value, if_set: Value, if_clear: Value) -> Value {
        let ty = self.ty(if_set);
        if ty.is_int() && self.function.is_zero(if_clear) {
            self.binary(Op::And, if_set, mask)
        } else if ty.is_int() && self.function.is_zero(if_set) {
            let inverted = self.binary_with(Op::Xor, mask, -1);
            self.binary(Op::And, if_clear, inverted)
        } else if self.function.as_i64(if_set) == Some(-1) {
            self.binary(Op::Or, if_clear, mask)
        } else if self.function.op(mask) == Op::Xor && self.function.as_i64(self.function.operand(mask, 1)) == Some(-1)
        {
            let opposite = self.function.operand(mask, 0);
            self.builder().node(Op::BitSelect, ty, &[opposite, if_clear, if_set])
        } else {
            self.builder().node(Op::BitSelect, ty, &[mask, if_set, if_clear])
        }
    }
}
