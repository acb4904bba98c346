//! One operation, with a number that decides whatever LLVM leaves open.

use lemmac_ir::{ApInt, Datum, Evaluation, Inst, NoResult, Op, Type, Types, evaluate, evaluate_word};

fn thaw(types: &Types, ty: Type, datum: &Datum, choice: u64) -> Datum {
    if ty.is_vector() {
        let lane = |lane| thaw(types, ty.scalar(), datum.member(lane), choice);
        return Datum::Members((0..ty.lanes() as usize).map(lane).collect());
    }
    Datum::Bits(datum.bits().cloned().unwrap_or_else(|| ApInt::new(types.bits_of(ty), choice.into())))
}

pub(super) fn apply(types: &Types, inst: &Inst, operand_types: &[Type], operands: &[Datum], choice: u64) -> Evaluation {
    let is_word = |ty: Type| ty.is_scalar_int() && ty.width() <= 64;
    if inst.op == Op::Freeze && !inst.ty.is_aggregate() {
        return Ok(thaw(types, inst.ty, &operands[0], choice));
    }
    let binary = |op, left: &Datum, right: &Datum| {
        evaluate(types, &Inst::new(op, inst.ty).with_flags(inst.flags), &[inst.ty; 2], &[left.clone(), right.clone()])
    };
    match (inst.op, operands) {
        (Op::FMulAdd, [left, right, addend]) if choice & 1 == 1 => {
            return binary(Op::FAdd, &binary(Op::FMul, left, right)?, addend);
        }
        // A signalling NaN may count as a quiet one, which is what it gives with itself.
        (op @ (Op::MinNum | Op::MaxNum), [left, right]) if choice & 1 == 1 => {
            return binary(op, &binary(op, left, left)?, &binary(op, right, right)?);
        }
        _ => {}
    }
    if let ([Datum::Bits(left)] | [Datum::Bits(left), _], Some(Datum::Bits(right))) = (operands, operands.last())
        && is_word(inst.ty)
        && is_word(operand_types[0])
    {
        match evaluate_word(inst, left.width(), left.low_u64(), right.low_u64()) {
            Err(NoResult::Unknown) => {}
            word => return word.map(|word| word.map(|bits| ApInt::new(inst.ty.width(), bits.into())).into()),
        }
    }
    evaluate(types, inst, operand_types, operands)
}
