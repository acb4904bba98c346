//! Operations that read all lanes at once: reductions, and compares of a vector's bits.

use super::draft::Draft;
use crate::combine::Walk;
use lemmac_ir::{ApInt, Flags, Inst, IntPredicate, Op, Type, Value};

impl Walk<'_> {
    /// Builds the scalar that fills a vector, before `root`.
    fn splat_element(&mut self, root: Value, vector: Value) -> Option<Value> {
        let element = self.function.ty(vector).scalar();
        (self.function.op(vector) == Op::ShuffleVector).then_some(())?;
        self.draft_for(root, |gatherer| {
            let lane = gatherer.splat_lane(vector)?;
            Some(gatherer.gather(element, &[lane]))
        })
    }

    /// The vector whose lanes a shuffle holds, each once.
    fn permuted_source(&self, shuffle: Value) -> Option<Value> {
        (self.function.op(shuffle) == Op::ShuffleVector).then_some(())?;
        let (source, mut mask) = (self.function.operand(shuffle, 0), self.function.shuffle_mask(shuffle));
        mask.sort_unstable();
        mask.into_iter().eq((0..self.function.ty(source).lanes()).map(Some)).then_some(source)
    }

    pub(in crate::combine) fn simplify_reduction(&mut self, value: Value) -> Option<Value> {
        let (inst, mut operands) = (self.function[value], self.function.operand_list(value));
        let (last, vector) = (operands.len() - 1, *operands.last()?);
        let is_ordered = last == 1 && !inst.flags.has(Flags::REASSOC);
        if let Some(source) = self.permuted_source(vector).filter(|_| !is_ordered) {
            operands[last] = source;
            return Some(self.build(value, inst, &operands));
        }
        let lanes = self.function.ty(vector).lanes();
        if lanes == 1 && inst.ty.is_int() {
            let first = self.function.int(Type::I64, 0);
            return Some(self.build(value, Inst::new(Op::ExtractElement, inst.ty), &[vector, first]));
        }
        let factor = match inst.op {
            Op::ReduceAdd => lanes,
            Op::ReduceXor => lanes % 2,
            Op::ReduceMul => return None,
            _ => inst.ty.is_int().then_some(1)?,
        };
        let operands = [self.splat_element(value, vector)?, self.function.int(inst.ty, factor.into())];
        Some(self.build(value, Inst::new(Op::Mul, inst.ty), &operands))
    }

    /// A call of `llvm.vector.reverse` is a shuffle.
    pub(in crate::combine) fn reverse_lanes(&mut self, call: Value) -> Option<Value> {
        let ([_, vector], ty) = (*self.function.raw_operands(call).as_array()?, self.function.ty(call));
        (ty.is_vector() && self.function.ty(vector) == ty).then_some(())?;
        self.draft_for(call, |gatherer| {
            let picks: Vec<_> = (0..ty.lanes()).rev().map(Some).collect();
            Some(gatherer.drafts.shuffle(Draft::Existing(vector), None, &picks))
        })
    }

    /// Calls of `llvm.vector.extract` and `llvm.vector.insert` are shuffles.
    pub(in crate::combine) fn move_subvector(&mut self, call: Value) -> Option<Value> {
        let (ty, operands) = (self.function.ty(call), self.function.operand_list(call));
        let (&start, vectors) = operands[1..].split_last()?;
        let start = u32::try_from(self.function.as_u64(start)?).ok()?;
        let is_fitting = |own: Type| own.is_vector() && own.scalar() == ty.scalar();
        (ty.is_vector() && vectors.iter().all(|&vector| is_fitting(self.function.ty(vector)))).then_some(())?;
        self.draft_for(call, |gatherer| {
            let mut lanes = gatherer.drafts.lanes_of(*vectors.first()?)?;
            let place = start as usize;
            let wanted = match *vectors {
                [_] => lanes.get(place..place + ty.lanes() as usize)?,
                [_, part] if lanes.len() == ty.lanes() as usize => {
                    let part = gatherer.drafts.lanes_of(part)?;
                    lanes.get_mut(place..place + part.len())?.copy_from_slice(&part);
                    &lanes[..]
                }
                _ => return None,
            };
            Some(gatherer.gather(ty, wanted))
        })
    }

    /// The bytes or the bits of a vector in the opposite order, cast to an integer.
    pub(super) fn reverse_pieces(&mut self, cast: Value) -> Option<Value> {
        let (ty, shuffle) = (self.function.ty(cast), self.function.operand(cast, 0));
        let vector = self.function.ty(shuffle);
        let op = match self.function.op(shuffle) {
            Op::ShuffleVector if !ty.is_scalar_int() || !vector.is_int() || self.function[shuffle].uses() != 1 => None,
            Op::ShuffleVector if vector.width() == 8 && matches!(ty.width(), 16 | 32 | 64) => Some(Op::BSwap),
            Op::ShuffleVector if vector.width() == 1 => Some(Op::BitReverse),
            _ => None,
        }?;
        let (source, mask) = (self.function.operand(shuffle, 0), self.function.shuffle_mask(shuffle));
        (self.function.ty(source) == vector && mask.into_iter().eq((0..vector.lanes()).rev().map(Some)))
            .then_some(())?;
        let whole = self.build(cast, Inst::new(Op::BitCast, ty), &[source]);
        Some(self.build(cast, Inst::new(op, ty), &[whole]))
    }

    /// A compare of a constant with a vector's bits, as one integer.
    #[inline]
    pub(in crate::combine) fn compare_packed_lanes(&mut self, compare: Value) -> Option<Value> {
        let (packed, constant) = (self.function.operand(compare, 0), self.function.operand(compare, 1));
        if self.function.op(packed) != Op::BitCast || self.function.op(constant) != Op::Int {
            return None;
        }
        let vector = self.function.operand(packed, 0);
        let (inst, ty, bits) = (self.function[compare], self.function.ty(vector), self.function.bits_of(constant));
        if !ty.is_vector() || !ty.is_int() || inst.ty.is_vector() {
            return None;
        }
        let part = bits.zext_or_trunc(ty.width());
        if (1..ty.lanes()).all(|lane| bits.lshr(lane * ty.width()).zext_or_trunc(ty.width()) == part)
            && let Some(element) = self.splat_element(compare, vector)
        {
            let part = self.function.number(ty.scalar(), &part);
            return Some(self.build(compare, inst.with_flags(Flags::NONE), &[element, part]));
        }
        let (op, mut predicate) = (self.function.op(vector), inst.int_predicate());
        if op == Op::ZExt && predicate == IntPredicate::Sgt && bits.is_zero() {
            predicate = IntPredicate::Ne;
        }
        let is_all_ones = bits == ApInt::all_ones(bits.width());
        let wanted = match op {
            _ if !predicate.is_equality() || self.function[packed].uses() != 1 => return None,
            Op::ZExt | Op::SExt if bits.is_zero() => ApInt::new(1, 0),
            Op::SExt if is_all_ones => bits,
            Op::Xor if self.function.as_i64(self.function.operand(vector, 1)) == Some(-1) => {
                bits.xor(&ApInt::all_ones(bits.width()))
            }
            _ => return None,
        };
        let source = self.function.operand(vector, 0);
        let narrow = Type::int(self.function.ty(source).total_width());
        let packed = self.build(compare, Inst::new(Op::BitCast, narrow), &[source]);
        let wanted = self.function.number(narrow, &wanted.zext_or_trunc(narrow.width()));
        Some(self.build(compare, Inst::new(Op::ICmp, inst.ty).with_aux(predicate as u8), &[packed, wanted]))
    }
}
