//! Every transfer function against evaluation, on all operands and all knowledge of them at small widths.

use super::transfer;
use lemmac_ir::{ApInt, Datum, Flags, Inst, IntPredicate, KnownBits, Op, Type, Types, evaluate, low_mask, sign_extend};

/// Each form of each operation on operands of this width.
fn forms(width: u32, wanted: fn(Op) -> bool) -> Vec<Inst> {
    let mut insts = Vec::new();
    for &op in Op::ALL.iter().filter(|&&op| wanted(op)) {
        let plain = Inst::new(op, Type::int(width));
        match op {
            Op::BSwap => {}
            Op::ICmp => {
                insts.extend(IntPredicate::ALL.iter().map(|&test| Inst::new(op, Type::I1).with_aux(test as u8)))
            }
            Op::Trunc => insts.extend((1..width).map(|narrow| Inst::new(op, Type::int(narrow)))),
            Op::ZExt | Op::SExt => {
                let wide = Inst::new(op, Type::int(width + 2));
                insts.extend([wide, wide.with_flags(Flags::NNEG), Inst::new(op, Type::I64)]);
            }
            Op::Add | Op::Sub | Op::Mul | Op::Shl => {
                insts.extend([Flags::NONE, Flags::NUW, Flags::NSW].map(|flags| plain.with_flags(flags)));
            }
            _ => insts.push(plain),
        }
    }
    insts
}

/// The operands for which the result is defined, with that result.
fn table(inst: &Inst, width: u32) -> Vec<(u64, u64, u64)> {
    let (types, arity) = (Types::default(), inst.op.arity().unwrap());
    let pairs = (0..1 << width).flat_map(|left| (0..1 << width).map(move |right| (left, right)));
    let row = |(left, right): (u64, u64)| {
        let operands = [left, right].map(|bits| Datum::Bits(ApInt::new(width, bits.into())));
        let result = evaluate(&types, inst, &[Type::int(width); 2][..arity], &operands[..arity]).ok()?;
        Some((left, right, result.bits()?.low_u64()))
    };
    pairs.filter_map(row).collect()
}

fn allows(known: KnownBits, bits: u64) -> bool {
    known.zero & bits == 0 && known.one & !bits == 0
}

#[test]
fn known_bits_are_sound() {
    for width in 1..=4 {
        let masks = || 0..1u64 << width;
        let all: Vec<KnownBits> = masks()
            .flat_map(|zero| masks().filter(move |one| one & zero == 0).map(move |one| KnownBits { zero, one }))
            .collect();
        for inst in forms(width, transfer::is_understood) {
            let table = table(&inst, width);
            for &left in &all {
                let rows: Vec<_> = table.iter().filter(|row| allows(left, row.0)).collect();
                for &right in &all {
                    let known = transfer::known_bits(&inst, width, left, right);
                    assert_eq!((known.zero | known.one) & !low_mask(inst.ty.width()), 0, "{inst:?}");
                    let wrong = rows.iter().find(|row| allows(right, row.1) && !allows(known, row.2));
                    assert_eq!(wrong, None, "{inst:?} on {left:?} and {right:?} gives {known:?}");
                }
            }
        }
    }
}

#[test]
fn known_bits_of_related_operands_and_funnel_shifts_are_sound() {
    for width in 1..=5 {
        let all = low_mask(width);
        for (bits, mask) in (0..=all).flat_map(|bits| (0..=all).map(move |mask| (bits, mask))) {
            let known = KnownBits { zero: !bits & mask, one: bits & mask };
            let logic = |other: u64| [(Op::And, bits & other), (Op::Or, bits | other), (Op::Xor, bits ^ other)];
            for step in [-1, 1] {
                for (op, result) in logic(bits.wrapping_add_signed(step) & all) {
                    assert!(allows(transfer::with_neighbour(op, known, step, width), result), "{op:?} {bits} {step}");
                }
            }
            for (op, result) in logic(bits.wrapping_neg() & all) {
                assert!(allows(transfer::with_negation(op, known, width), result), "{op:?} {bits}");
            }
            for amount in 0..width {
                let result = (bits << width | mask) << amount >> width & all;
                assert!(allows(transfer::funnel(known, KnownBits::constant(mask, width), amount, width), result));
            }
        }
    }
}

#[test]
fn a_byte_swap_moves_known_bits() {
    let (inst, known) = (Inst::new(Op::BSwap, Type::I16), KnownBits { zero: 0xff00, one: 1 });
    assert_eq!(transfer::known_bits(&inst, 16, known, known), KnownBits { zero: 0xff, one: 0x100 });
}

#[test]
fn sign_bits_are_sound() {
    let count = |bits: u64, width: u32| {
        let signed = sign_extend(bits, width);
        (signed ^ signed >> 63).leading_zeros() - (64 - width)
    };
    for width in 1..=5 {
        for inst in forms(width, transfer::keeps_sign_bits) {
            for (left, right, result) in table(&inst, width) {
                for (left_count, right_count) in
                    (1..=count(left, width)).flat_map(|left| (1..=count(right, width)).map(move |right| (left, right)))
                {
                    for constant in [None, Some(right)] {
                        let claimed = transfer::sign_bits(&inst, width, left_count, right_count, constant);
                        assert!(claimed <= count(result, inst.ty.width()), "{inst:?} on {left}, {right}: {claimed}");
                    }
                }
            }
        }
    }
}
