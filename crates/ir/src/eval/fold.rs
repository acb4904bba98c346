//! Constant folding: evaluation on a function's constants.
//!
//! Operations that only move members about are folded on the constants themselves, so addresses and `undef` pass
//! through them. Anywhere else `undef` is read as zero, which is one of the values that it may have.

use super::{Datum, NoResult, evaluate, evaluate_word};
use crate::{ApInt, Function, Inst, Op, Type, Types, Value, sign_extend};
use smallvec::SmallVec;

/// Larger structs and arrays are not taken apart.
const MAX_MEMBERS: u64 = 256;

/// The constant that `inst` gives on these operands, if they are constants and the result is one too.
/// Undefined behaviour gives poison. Pointers may have been given integer types.
#[inline]
pub fn fold(function: &mut Function, types: &Types, inst: Inst, operands: &[Value]) -> Option<Value> {
    if !inst.op.is_pure() || !operands.iter().all(|&operand| function.is_constant(operand)) {
        return None;
    }
    fold_constants(function, types, &inst, operands)
}

fn fold_constants(function: &mut Function, types: &Types, inst: &Inst, operands: &[Value]) -> Option<Value> {
    if let [left] | [left, _] = *operands
        && inst.ty.is_int()
        && inst.ty.width() <= 64
        && let (Some(left_bits), Some(right_bits)) = (function.as_u64(left), function.as_u64(*operands.last()?))
    {
        match evaluate_word(inst, function.ty(left).width(), left_bits, right_bits) {
            Ok(Some(bits)) => return Some(function.int(inst.ty, bits)),
            Ok(None) | Err(NoResult::UndefinedBehaviour) => return Some(function.poison(inst.ty)),
            Err(NoResult::Unknown) => {}
        }
    }
    if let Some(value) = fold_address(function, inst, operands).or_else(|| rearrange(function, types, inst, operands)) {
        return Some(value);
    }
    let operand_types: SmallVec<[Type; 3]> = operands.iter().map(|&operand| function.ty(operand)).collect();
    let data: Option<SmallVec<[Datum; 3]>> =
        operands.iter().map(|&operand| datum_of(function, types, operand)).collect();
    match evaluate(types, inst, &operand_types, &data?) {
        Ok(datum) => constant_of(function, types, inst.ty, &datum),
        Err(NoResult::UndefinedBehaviour) => Some(function.poison(inst.ty)),
        Err(NoResult::Unknown) => None,
    }
}

/// Arithmetic on the address of a global.
fn fold_address(function: &mut Function, inst: &Inst, operands: &[Value]) -> Option<Value> {
    let (base, other) = match *operands {
        [left, right] if function.op(left) == Op::Global => (left, right),
        [left, right] if function.op(right) == Op::Global && inst.op == Op::Add => (right, left),
        _ => return None,
    };
    let (global, offset) = function.global_of(base);
    if function.op(other) == Op::Global {
        let (other_global, other_offset) = function.global_of(other);
        return match inst.op {
            _ if other_global != global => None,
            Op::Sub => Some(function.signed_int(inst.ty, offset.wrapping_sub(other_offset))),
            Op::ICmp if inst.int_predicate().is_equality() => {
                Some(function.int(inst.ty, inst.int_predicate().holds(offset.cmp(&other_offset)).into()))
            }
            _ => None,
        };
    }
    let stride = match inst.op {
        Op::PtrAdd => inst.extra().into(),
        Op::Add => 1,
        Op::Sub => -1,
        _ => return None,
    };
    let sum = offset.wrapping_add(function.as_i64(other)?.wrapping_mul(stride));
    let sum = sign_extend(sum as u64, function.ty(other).width());
    Some(function.global(inst.ty, global, sum))
}

fn members_of(function: &mut Function, types: &Types, value: Value) -> Option<Vec<Value>> {
    let ty = function.ty(value);
    let count = Some(types.member_count(ty)).filter(|&count| count <= MAX_MEMBERS || ty.is_vector())?;
    (0..count).map(|index| function.constant_member(types, value, index)).collect()
}

fn rearrange(function: &mut Function, types: &Types, inst: &Inst, operands: &[Value]) -> Option<Value> {
    let source = *operands.first()?;
    let lanes = u64::from(function.ty(source).lanes());
    let members = match inst.op {
        Op::Expect => return Some(source),
        Op::Freeze if matches!(function.op(source), Op::Global | Op::BlockAddress | Op::Symbol) => return Some(source),
        Op::Freeze if matches!(function.op(source), Op::Undef | Op::Poison) => return Some(function.zero(inst.ty)),
        Op::BitCast if function.op(source) == Op::Undef => return Some(function.undef(inst.ty)),
        Op::Select => return Some(operands[2 - function.as_u64(source)? as usize]),
        Op::ExtractValue => return function.constant_member(types, source, inst.extra().into()),
        Op::ExtractElement => {
            let lane = function.as_u64(operands[1]).filter(|&lane| lane < lanes)?;
            return function.constant_member(types, source, lane);
        }
        Op::Splat => vec![source; inst.ty.lanes() as usize],
        Op::InsertValue | Op::InsertElement => {
            let index = operands.get(2).map_or(Some(inst.extra().into()), |&lane| function.as_u64(lane))?;
            let mut members = members_of(function, types, source)?;
            *members.get_mut(usize::try_from(index).ok()?)? = operands[1];
            members
        }
        Op::ShuffleVector => {
            let both = [members_of(function, types, source)?, members_of(function, types, operands[1])?].concat();
            let (mask, poison) = (members_of(function, types, operands[2])?, function.poison(inst.ty.scalar()));
            let pick = |&index: &Value| function.as_u64(index).and_then(|index| both.get(index as usize).copied());
            mask.iter().map(|index| pick(index).unwrap_or(poison)).collect()
        }
        _ => return None,
    };
    Some(function.aggregate(inst.ty, &members))
}

/// The value of a constant that holds no address, with `undef` as zero. The readers bound how deep types nest.
pub fn datum_of(function: &mut Function, types: &Types, value: Value) -> Option<Datum> {
    let ty = function.ty(value);
    match function.op(value) {
        Op::Poison => Some(Datum::Poison),
        _ if ty.is_vector() || ty.is_aggregate() => {
            let members = members_of(function, types, value)?;
            members.iter().map(|&member| datum_of(function, types, member)).collect::<Option<_>>().map(Datum::Members)
        }
        Op::Int | Op::Float => Some(Datum::Bits(function.bits_of(value))),
        Op::Zero | Op::Undef if ty.is_int() || ty.is_float() || ty.is_ptr() => {
            Some(Datum::Bits(ApInt::new(types.bits_of(ty), 0)))
        }
        Op::Expr if function[value].expression_op() == Op::IntToPtr => {
            let address = function.operand(value, 0);
            (function.op(address) == Op::Int)
                .then(|| Datum::Bits(function.bits_of(address).zext_or_trunc(types.bits_of(ty))))
        }
        _ => None,
    }
}

/// The constant with this value. The only pointer that has one is null.
pub fn constant_of(function: &mut Function, types: &Types, ty: Type, datum: &Datum) -> Option<Value> {
    match datum {
        Datum::Poison => Some(function.poison(ty)),
        Datum::Bits(bits) if ty.is_ptr() => bits.is_zero().then(|| function.zero(ty)),
        Datum::Bits(bits) => Some(function.number(ty, bits)),
        Datum::Members(members) => {
            let member = |(index, member)| constant_of(function, types, types.member(ty, index)?, member);
            let members: Vec<Value> = (0..).zip(members).map(member).collect::<Option<_>>()?;
            Some(function.aggregate(ty, &members))
        }
    }
}
