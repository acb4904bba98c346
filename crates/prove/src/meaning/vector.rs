//! Pure operations that do not simply work lane by lane: those on vectors, on aggregates and on bits.

use super::{Execution, Lane, Operator, Symbolic, scalar_types};
use crate::smt::{Sort, Term};
use lemmac_ir::{Flags, FloatPredicate, Inst, IntPredicate, Op, Type, overflow_check, reduction_step};
use num_traits::ToPrimitive;

/// Whether `index` is `position`, which may be too large for its type.
fn is_at(index: Lane, position: usize) -> Term {
    let width = index.bits.width().max(32);
    index.bits.zext_or_trunc(width).equals(Term::bits(width, position))
}

fn pick(lanes: &[Lane], index: Lane) -> Lane {
    let outside = lanes[0].poisoned_if(Term::truth(true));
    let chosen = (0..).zip(lanes).fold(outside, |other, (at, &lane)| Lane::choose(is_at(index, at), lane, other));
    chosen.poisoned_if(index.poison)
}

/// The compare behind one of the DAG's masks.
fn mask_compare(op: Op) -> Option<(Op, u8)> {
    Some(match op {
        Op::MaskEq => (Op::ICmp, IntPredicate::Eq as u8),
        Op::MaskSgt => (Op::ICmp, IntPredicate::Sgt as u8),
        Op::MaskSge => (Op::ICmp, IntPredicate::Sge as u8),
        Op::MaskUgt => (Op::ICmp, IntPredicate::Ugt as u8),
        Op::MaskUge => (Op::ICmp, IntPredicate::Uge as u8),
        Op::MaskOeq => (Op::FCmp, FloatPredicate::Oeq as u8),
        Op::MaskOgt => (Op::FCmp, FloatPredicate::Ogt as u8),
        Op::MaskOge => (Op::FCmp, FloatPredicate::Oge as u8),
        _ => return None,
    })
}

impl Execution<'_> {
    pub(super) fn across_lanes(
        &mut self,
        operator: &Operator,
        types: &[Type],
        operands: &[Symbolic],
    ) -> Option<Symbolic> {
        let (first, source, ty) = (operands.first()?, types[0], operator.ty);
        let each = |make: &dyn Fn(&[Term]) -> Term| {
            let lane = |index| {
                let lanes = operands.iter().map(|operand| operand.lane(index));
                let bits = make(&lanes.clone().map(|lane| lane.bits).collect::<Vec<_>>());
                Lane { bits, poison: Term::any(lanes.map(|lane| lane.poison)) }
            };
            (0..first.0.len()).map(lane).collect()
        };
        Some(Symbolic(match operator.op {
            Op::Expect => first.0.clone(),
            Op::IsConstant => vec![Lane::defined(self.choice(Sort::Bool).to_bit())],
            Op::BitCast => self.reinterpret(first, ty),
            Op::Splat => vec![first.0[0]; ty.lanes() as usize],
            Op::ExtractValue | Op::InsertValue => {
                let size = |index| Some(scalar_types(self.types, self.types.member(source, index)?).len());
                let index = operator.extra.value()?.to_u64()?;
                let start = (0..index).map(size).sum::<Option<usize>>()?;
                let (before, after) = (first.0.get(..start)?, first.0.get(start + size(index)?..)?);
                match operands.get(1) {
                    Some(member) => [before, &member.0, after].concat(),
                    None => first.0[start..first.0.len() - after.len()].to_vec(),
                }
            }
            Op::ExtractElement => vec![pick(&first.0, operands[1].0[0])],
            Op::InsertElement => {
                let index = operands[2].0[0];
                let is_lost = index.poison.or(Term::any((0..first.0.len()).map(|at| is_at(index, at))).negated());
                let lane = |(at, &old)| Lane::choose(is_at(index, at), operands[1].0[0], old).poisoned_if(is_lost);
                (0..).zip(&first.0).map(lane).collect()
            }
            Op::ShuffleVector => {
                let both = [&first.0[..], &operands[1].0].concat();
                operands[2].0.iter().map(|&index| pick(&both, index)).collect()
            }
            Op::BitSelect => {
                let blend = |(index, mask): (usize, Lane)| {
                    let [ones, zeros] = [1, 2].map(|operand| operands[operand].0[index]);
                    let bits = mask.bits.bit_and(ones.bits).bit_or(mask.bits.complement().bit_and(zeros.bits));
                    Lane { bits, poison: Term::any([mask.poison, ones.poison, zeros.poison]) }
                };
                self.reinterpret(first, ty).into_iter().enumerate().map(blend).collect()
            }
            op @ (Op::LowHalf | Op::HighHalf) => {
                let halves = self.reinterpret(first, ty.with_lanes(2 * ty.lanes().max(1)));
                halves.chunks(halves.len() / 2).nth(usize::from(op == Op::HighHalf))?.to_vec()
            }
            op @ (Op::UAddPairs | Op::SAddPairs) => {
                let widen = |lane: Lane| lane.bits.resize(ty.width(), op == Op::SAddPairs);
                let sum = |pair: &[Lane]| Lane {
                    bits: widen(pair[0]).plus(widen(pair[1])),
                    poison: pair[0].poison.or(pair[1].poison),
                };
                first.0.chunks_exact(2).map(sum).collect()
            }
            op @ (Op::UMulLong | Op::SMulLong) => {
                let widen = |bits: Term| bits.resize(ty.width(), op == Op::SMulLong);
                each(&|bits| widen(bits[0]).times(widen(bits[1])))
            }
            op if let Some((compare, predicate)) = mask_compare(op) => {
                let compare = Inst::new(compare, source.with_element(Type::I1)).with_aux(predicate);
                let holds = self.run(&(&compare).into(), types, operands)?;
                holds.0.iter().map(|lane| Lane { bits: lane.bits.sext_or_trunc(ty.width()), ..*lane }).collect()
            }
            op if let Some((plain, flag)) = overflow_check(op) => {
                let mut run = |flags| self.run(&(&Inst::new(plain, source).with_flags(flags)).into(), types, operands);
                let (wrapped, checked) = (run(Flags::NONE)?.0, run(flag)?.0);
                let overflow = |(wrapped, checked): (&Lane, Lane)| Lane { bits: checked.poison.to_bit(), ..*wrapped };
                wrapped.iter().copied().chain(wrapped.iter().zip(checked).map(overflow)).collect()
            }
            op => {
                let step = Operator { op: reduction_step(op)?, ..*operator };
                let mut lanes = operands.iter().flat_map(|operand| operand.0.iter().copied());
                let start = lanes.next()?;
                vec![lanes.try_fold(start, |total, lane| self.scalar(&step, ty, &[total, lane]))?]
            }
        }))
    }

    /// A lane of the result is poison if any of its bits comes from a poison lane.
    fn reinterpret(&self, value: &Symbolic, to: Type) -> Vec<Lane> {
        let in_memory_order = |mut lanes: Vec<Lane>| {
            if self.types.layout().big_endian {
                lanes.reverse();
            }
            lanes
        };
        let pieces = in_memory_order(value.0.clone());
        let (from_width, to_width) = (pieces[0].bits.width(), self.types.bits_of(to.scalar()));
        let lane = |index: u32| {
            let start = index * to_width;
            let pieces = &pieces[(start / from_width) as usize..=((start + to_width - 1) / from_width) as usize];
            let joined = pieces[1..].iter().fold(pieces[0].bits, |low, piece| piece.bits.concat(low));
            Lane {
                bits: joined.extract(start % from_width, to_width),
                poison: Term::any(pieces.iter().map(|piece| piece.poison)),
            }
        };
        in_memory_order((0..to.lanes().max(1)).map(lane).collect())
    }
}
