use super::*;
use crate::{Function, GlobalId, IntPredicate, low_mask};

fn bits(width: u32, value: u128) -> Datum {
    Datum::Bits(ApInt::new(width, value))
}

fn run(inst: Inst, source: Type, operands: &[Datum]) -> Evaluation {
    evaluate(&Types::default(), &inst, &vec![source; operands.len()], operands)
}

#[test]
fn words_agree_with_the_general_semantics() {
    let mut compared = 0;
    for width in [1, 3, 32, 64] {
        let (ty, top) = (Type::int(width), 1u64 << (width - 1));
        let samples = [0, 1, 2, 3, top - 1, top, top + 1, u64::MAX - 1, u64::MAX].map(|bits| bits & low_mask(width));
        let mut insts = vec![Inst::new(Op::Trunc, Type::int(width.div_ceil(2)))];
        insts.extend([Op::ZExt, Op::SExt].map(|op| Inst::new(op, Type::I64)));
        insts.extend(IntPredicate::ALL.iter().map(|&test| Inst::new(Op::ICmp, Type::I1).with_aux(test as u8)));
        insts.extend(Op::ALL.iter().filter(|op| !op.is_cast() && **op != Op::ICmp).map(|&op| Inst::new(op, ty)));
        let others = Flags::EXACT | Flags::DISJOINT | Flags::NNEG | Flags::SAMESIGN;
        for inst in
            insts.iter().flat_map(|inst| [Flags::NONE, Flags::NUW, Flags::NSW, others].map(|set| inst.with_flags(set)))
        {
            for (left, right) in samples.iter().flat_map(|&left| samples.map(|right| (left, right))) {
                let word = evaluate_word(&inst, width, left, right);
                if word != Err(NoResult::Unknown) {
                    let word = word.map(|word| word.map(|word| ApInt::new(inst.ty.width(), word.into())).into());
                    let general = run(inst, ty, &[bits(width, left.into()), bits(width, right.into())]);
                    assert_eq!(word, general, "{inst:?} on {left}, {right}");
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 30_000);
}

#[test]
fn intrinsics_agree_with_the_host() {
    let samples = [0u8, 1, 7, 9, 0x7f, 0x80, 0xb4, 0xff];
    for (left, right) in samples.iter().flat_map(|&left| samples.map(|right| (left, right))) {
        let joined = u16::from_be_bytes([left, right]);
        let expectations = [
            (Op::SAddSat, (left as i8).saturating_add(right as i8) as u8),
            (Op::UAddSat, left.saturating_add(right)),
            (Op::SSubSat, (left as i8).saturating_sub(right as i8) as u8),
            (Op::USubSat, left.saturating_sub(right)),
            (Op::UCmp, left.cmp(&right) as u8),
            (Op::CtPop, left.count_ones() as u8),
            (Op::BitReverse, left.reverse_bits()),
            (Op::FShl, (joined << (right % 8) >> 8) as u8),
            (Op::FShr, (joined >> (right % 8)) as u8),
        ];
        for (op, expected) in expectations {
            let operands = [left, right, right].map(|operand| bits(8, operand.into()));
            let result = run(Inst::new(op, Type::I8), Type::I8, &operands[..op.arity().unwrap()]);
            assert_eq!(result, Ok(bits(8, expected.into())), "{op:?} on {left}, {right}");
        }
    }
}

#[test]
fn floats_agree_with_the_host() {
    let double = |number: f64| bits(64, number.to_bits().into());
    for number in [0.0, -0.0, 0.1, 2.0, 2.5, 3.5, -2.5, 1e-320, 1e300, 4294967295.5, 123456.789, f64::INFINITY] {
        let unary = |op, ty, operand| run(Inst::new(op, ty), Type::DOUBLE, &[double(operand)]).unwrap();
        assert_eq!(unary(Op::Sqrt, Type::DOUBLE, number.abs()), double(number.abs().sqrt()));
        assert_eq!(unary(Op::Round, Type::DOUBLE, number), double(number.round()));
        assert_eq!(unary(Op::Floor, Type::DOUBLE, number), double(number.floor()));
        assert_eq!(unary(Op::FPTrunc, Type::FLOAT, number), bits(32, (number as f32).to_bits().into()));
        assert_eq!(unary(Op::FPToSISat, Type::I32, number), bits(32, number as i32 as u128));
        let fits = number > -1.0 && number < 4294967296.0;
        assert_eq!(unary(Op::FPToUI, Type::I32, number), if fits { bits(32, number as u128) } else { Datum::Poison });
    }
    for integer in [0, 1, -1, (1 << 53) + 1, (1 << 53) + 3, (1 << 100) + (1 << 47) + 1, i128::MIN, i128::MAX] {
        let result = run(Inst::new(Op::SIToFP, Type::DOUBLE), Type::I128, &[bits(128, integer as u128)]);
        assert_eq!(result, Ok(double(integer as f64)));
    }
    let sum = Inst::new(Op::FAdd, Type::DOUBLE).with_flags(Flags::NINF);
    assert_eq!(run(sum, Type::DOUBLE, &[double(f64::MAX), double(f64::MAX)]), Ok(Datum::Poison));
}

#[test]
fn poison_stays_in_its_lane_and_a_trap_does_not() {
    let (bytes, halves) = (Type::I8.with_lanes(4), Type::I16.with_lanes(2));
    let vector = Datum::Members(vec![bits(8, 1), bits(8, 2), Datum::Poison, bits(8, 4)]);
    let expected = Datum::Members(vec![bits(16, 0x201), Datum::Poison]);
    assert_eq!(run(Inst::new(Op::BitCast, halves), bytes, std::slice::from_ref(&vector)), Ok(expected));
    assert_eq!(run(Inst::new(Op::UDiv, bytes), bytes, &[vector.clone(), vector]), Err(NoResult::UndefinedBehaviour));
    let by_minus_one = run(Inst::new(Op::SDiv, Type::I8), Type::I8, &[Datum::Poison, bits(8, 255)]);
    assert_eq!(by_minus_one, Err(NoResult::UndefinedBehaviour));
}

#[test]
fn folding_keeps_masked_undef_and_moves_addresses() {
    let (mut function, types) = (Function::default(), Types::default());
    let (undef, three) = (function.undef(Type::I64), function.int(Type::I64, 3));
    assert_eq!(fold(&mut function, &types, Inst::new(Op::Or, Type::I64), &[undef, three]), Some(three));
    for ty in [Type::PTR, Type::I64] {
        let [start, end] = [4, 28].map(|offset| function.global(ty, GlobalId(0), offset));
        assert_eq!(fold(&mut function, &types, Inst::new(Op::PtrAdd, ty).with_extra(8), &[start, three]), Some(end));
    }
}
