//! The meaning of every pure operation on concrete values, with poison and undefined behaviour.
//!
//! [`evaluate`] splits vectors into lanes and hands each to the integer or the float semantics. Where LLVM allows
//! several results (`freeze` of poison, a NaN's payload, `fmuladd`), it gives one of them. [`evaluate_word`] is a
//! quicker copy for the common integer operations, and [`fold`] applies both to a function's constants.

mod float;
mod fold;
mod integer;
#[cfg(test)]
mod tests;
mod word;

pub use fold::*;
pub use word::*;

use crate::{ApInt, Flags, Inst, Op, Type, Types};
use smallvec::SmallVec;

/// A concrete value. A pointer is its address, and a float its bits.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Datum {
    /// Of any type: every lane or member is poison.
    Poison,
    Bits(ApInt),
    /// The lanes of a vector, or the members of a struct or an array.
    Members(Vec<Datum>),
}

/// Why an operation has no result.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NoResult {
    UndefinedBehaviour,
    /// The operation is not pure, or its result depends on the target.
    Unknown,
}

pub type Evaluation = Result<Datum, NoResult>;

impl Datum {
    /// A lane or a member. A scalar stands for itself in every lane.
    pub fn member(&self, index: usize) -> &Datum {
        match self {
            Datum::Members(members) => &members[index],
            whole => whole,
        }
    }

    pub fn bits(&self) -> Option<&ApInt> {
        match self {
            Datum::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    fn members(&self, count: u64) -> Vec<Datum> {
        (0..count as usize).map(|index| self.member(index).clone()).collect()
    }

    /// As an index below `limit`.
    fn position(&self, limit: u32) -> Option<usize> {
        self.bits()?.to_u128().filter(|&index| index < limit.into()).map(|index| index as usize)
    }
}

impl From<Option<ApInt>> for Datum {
    fn from(bits: Option<ApInt>) -> Self {
        bits.map_or(Datum::Poison, Datum::Bits)
    }
}

fn boolean(value: bool) -> ApInt {
    ApInt::new(1, value.into())
}

/// Runs `inst` on operands of these types.
pub fn evaluate(types: &Types, inst: &Inst, operand_types: &[Type], operands: &[Datum]) -> Evaluation {
    if !inst.op.is_pure() || inst.op == Op::Gep {
        return Err(NoResult::Unknown);
    }
    let source = operand_types[0];
    let lane_count = u64::from(inst.ty.lanes());
    Ok(match inst.op {
        Op::Freeze => frozen(types, inst.ty, &operands[0]),
        Op::Expect => operands[0].clone(),
        Op::IsConstant => Datum::Bits(boolean(true)),
        Op::ThreadLocalAddress => return Err(NoResult::Unknown),
        Op::BitCast => reinterpret(types, source, inst.ty, &operands[0]),
        Op::Splat => Datum::Members(operands[0].members(lane_count)),
        Op::ExtractValue => operands[0].member(inst.extra() as usize).clone(),
        Op::InsertValue => {
            let mut members = operands[0].members(types.member_count(inst.ty));
            members[inst.extra() as usize] = operands[1].clone();
            Datum::Members(members)
        }
        Op::ExtractElement => {
            operands[1].position(source.lanes()).map_or(Datum::Poison, |lane| operands[0].member(lane).clone())
        }
        Op::InsertElement => operands[2].position(source.lanes()).map_or(Datum::Poison, |lane| {
            let mut lanes = operands[0].members(lane_count);
            lanes[lane] = operands[1].clone();
            Datum::Members(lanes)
        }),
        Op::ShuffleVector => {
            let count = source.lanes() as usize;
            let pick = |lane| match operands[2].member(lane).position(2 * source.lanes()) {
                Some(from) => operands[from / count].member(from % count).clone(),
                None => Datum::Poison,
            };
            Datum::Members((0..lane_count as usize).map(pick).collect())
        }
        op if overflow_check(op).is_some() => with_overflow(types, op, source, operands)?,
        op if reduction_step(op).is_some() => reduce(types, inst, operand_types, operands)?,
        _ => lane_by_lane(types, inst, source, operands)?,
    })
}

fn lane_by_lane(types: &Types, inst: &Inst, source: Type, operands: &[Datum]) -> Evaluation {
    let lane = |index| {
        let operands: SmallVec<[&Datum; 3]> = operands.iter().map(|operand| operand.member(index)).collect();
        scalar(types, inst, source.scalar(), &operands)
    };
    match inst.ty.lanes() {
        0 => scalar(types, inst, source, &operands.iter().collect::<SmallVec<[&Datum; 3]>>()),
        lanes => (0..lanes as usize).map(lane).collect::<Result<_, _>>().map(Datum::Members),
    }
}

/// One lane of `inst`, whose first operand has the scalar type `source`.
fn scalar(types: &Types, inst: &Inst, source: Type, operands: &[&Datum]) -> Evaluation {
    let result = inst.ty.scalar();
    if inst.op == Op::Select {
        let chosen = operands[0].bits().map_or(&Datum::Poison, |condition| operands[1 + condition.is_zero() as usize]);
        let excluded = result.is_float() && chosen.bits().is_some_and(|bits| float::excludes(inst.flags, result, bits));
        return Ok(if excluded { Datum::Poison } else { chosen.clone() });
    }
    if inst.op.may_trap() && integer::traps(inst.op, operands[0].bits(), operands[1].bits()) {
        return Err(NoResult::UndefinedBehaviour);
    }
    let Some(bits) = operands.iter().map(|operand| operand.bits()).collect::<Option<SmallVec<[&ApInt; 3]>>>() else {
        return Ok(Datum::Poison);
    };
    if source.is_float() || result.is_float() {
        float::evaluate(inst, source, &bits)
    } else {
        integer::evaluate(inst, types.bits_of(result), &bits)
    }
}

fn frozen(types: &Types, ty: Type, datum: &Datum) -> Datum {
    if !ty.is_vector() && !ty.is_aggregate() {
        return Datum::Bits(datum.bits().cloned().unwrap_or_else(|| ApInt::new(types.bits_of(ty), 0)));
    }
    let member = |index| frozen(types, types.member(ty, index).unwrap_or_default(), datum.member(index as usize));
    Datum::Members((0..types.member_count(ty)).map(member).collect())
}

/// A lane of the result is poison if any of its bits comes from a poison lane.
fn reinterpret(types: &Types, from: Type, to: Type, datum: &Datum) -> Datum {
    let (from_width, to_width) = (types.bits_of(from.scalar()), types.bits_of(to.scalar()));
    let place = |ty: Type, lane: u32| if types.layout().big_endian { ty.lanes().max(1) - 1 - lane } else { lane };
    let lane = |index: u32| {
        let start = place(to, index) * to_width;
        let mut bits = ApInt::new(to_width, 0);
        for piece in start / from_width..=(start + to_width - 1) / from_width {
            let part = datum.member(place(from, piece) as usize).bits()?;
            let aligned = part.lshr(start.saturating_sub(piece * from_width)).zext_or_trunc(to_width);
            bits = bits.or(&aligned.shl((piece * from_width).saturating_sub(start)));
        }
        Some(bits)
    };
    if to.is_vector() {
        Datum::Members((0..to.lanes()).map(|index| lane(index).into()).collect())
    } else {
        lane(0).into()
    }
}

/// The plain operation behind a `with.overflow` intrinsic, and the flag that its overflow would break.
pub fn overflow_check(op: Op) -> Option<(Op, Flags)> {
    Some(match op {
        Op::SAddOverflow => (Op::Add, Flags::NSW),
        Op::UAddOverflow => (Op::Add, Flags::NUW),
        Op::SSubOverflow => (Op::Sub, Flags::NSW),
        Op::USubOverflow => (Op::Sub, Flags::NUW),
        Op::SMulOverflow => (Op::Mul, Flags::NSW),
        Op::UMulOverflow => (Op::Mul, Flags::NUW),
        _ => return None,
    })
}

fn with_overflow(types: &Types, op: Op, ty: Type, operands: &[Datum]) -> Evaluation {
    let (op, flag) = overflow_check(op).ok_or(NoResult::Unknown)?;
    let wrapped = lane_by_lane(types, &Inst::new(op, ty), ty, operands)?;
    let checked = lane_by_lane(types, &Inst::new(op, ty).with_flags(flag), ty, operands)?;
    let overflows = |lane| wrapped.member(lane).bits().map(|_| boolean(checked.member(lane).bits().is_none())).into();
    let overflow = match ty.lanes() {
        0 => overflows(0),
        lanes => Datum::Members((0..lanes as usize).map(overflows).collect()),
    };
    Ok(Datum::Members(vec![wrapped, overflow]))
}

/// The operation that a vector reduction repeats.
pub fn reduction_step(op: Op) -> Option<Op> {
    Some(match op {
        Op::ReduceAdd => Op::Add,
        Op::ReduceMul => Op::Mul,
        Op::ReduceAnd => Op::And,
        Op::ReduceOr => Op::Or,
        Op::ReduceXor => Op::Xor,
        Op::ReduceSMin => Op::SMin,
        Op::ReduceSMax => Op::SMax,
        Op::ReduceUMin => Op::UMin,
        Op::ReduceUMax => Op::UMax,
        Op::ReduceFAdd => Op::FAdd,
        Op::ReduceFMul => Op::FMul,
        Op::ReduceFMin => Op::MinNum,
        Op::ReduceFMax => Op::MaxNum,
        _ => return None,
    })
}

fn reduce(types: &Types, inst: &Inst, operand_types: &[Type], operands: &[Datum]) -> Evaluation {
    let step = Inst::new(reduction_step(inst.op).ok_or(NoResult::Unknown)?, inst.ty).with_flags(inst.flags);
    let vector = operands.len() - 1;
    // With a start value there are two operands; otherwise the first lane starts.
    (1 - vector..operand_types[vector].lanes() as usize).try_fold(operands[0].member(0).clone(), |total, lane| {
        scalar(types, &step, inst.ty, &[&total, operands[vector].member(lane)])
    })
}
