//! Bounds, orders and tests against evaluation, on all values at small widths.

use super::*;
use lemmac_ir::{
    ApInt, Datum, Flags, Function, Inst, IntPredicate, KnownBits, Op, Type, Types, Value, evaluate, low_mask,
    sign_extend,
};

const WIDTH: u32 = 3;
const VALUES: std::ops::Range<u64> = 0..1 << WIDTH;

/// Each form of each operation on operands of the width.
fn forms() -> Vec<Inst> {
    let mut insts = Vec::new();
    for &op in Op::ALL.iter().filter(|&&op| has_bounds(op) && op != Op::BSwap) {
        let (width, flags) = match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => (WIDTH, &[Flags::NUW, Flags::NSW, Flags::NUW | Flags::NSW][..]),
            Op::Trunc => (WIDTH - 1, &[Flags::NUW, Flags::NSW, Flags::NUW | Flags::NSW][..]),
            Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => (WIDTH, &[Flags::EXACT][..]),
            Op::ZExt => (WIDTH + 1, &[Flags::NNEG][..]),
            Op::SExt => (WIDTH + 1, &[][..]),
            _ => (WIDTH, &[][..]),
        };
        insts.extend([Flags::NONE].iter().chain(flags).map(|&flags| Inst::new(op, Type::int(width)).with_flags(flags)));
    }
    insts
}

fn right_width(inst: &Inst) -> u32 {
    if matches!(inst.op, Op::Abs | Op::Ctlz | Op::Cttz) { 1 } else { WIDTH }
}

fn result(inst: &Inst, left: u64, right: u64) -> Option<u64> {
    let (widths, arity) = ([WIDTH, right_width(inst)], inst.op.arity()?);
    let operands = [0, 1].map(|index| Datum::Bits(ApInt::new(widths[index], [left, right][index].into())));
    Some(evaluate(&Types::default(), inst, &widths.map(Type::int)[..arity], &operands[..arity]).ok()?.bits()?.low_u64())
}

fn all_bounds(width: u32) -> Vec<Bounds> {
    let size = 1 << (width - 1);
    let half = |first: i128| {
        let spans = (0..size).flat_map(move |low| (low..size).map(move |high| (first + low, first + high)));
        spans.map(move |(low, high)| Bounds::between(low, high, width)).chain([Bounds::empty(width)])
    };
    half(0).flat_map(|natural| half(size).map(move |negative| natural.either(negative))).collect()
}

fn members(bounds: Bounds) -> impl Iterator<Item = u64> {
    VALUES.filter(move |&bits| bounds.contains(bits))
}

fn holds(predicate: IntPredicate, left: u64, right: u64, width: u32) -> bool {
    let read = |bits| if predicate.is_signed() { sign_extend(bits, width) } else { bits as i64 };
    predicate.holds(read(left).cmp(&read(right)))
}

fn order(left: u64, right: u64) -> Orders {
    let true_ones = IntPredicate::ALL.iter().filter(|&&predicate| holds(predicate, left, right, WIDTH));
    true_ones.fold(Orders::ALL, |orders, &predicate| orders & Orders::of(predicate))
}

#[test]
fn bounds_hold_every_result() {
    let lefts = all_bounds(WIDTH);
    for inst in forms() {
        let rights = all_bounds(right_width(&inst));
        let table: Vec<Vec<_>> = VALUES.map(|left| VALUES.map(|right| result(&inst, left, right)).collect()).collect();
        for (&left, &right) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))).step_by(5) {
            let bounds = bounds_of(&inst, left, right);
            for (first, second) in members(left).flat_map(|first| members(right).map(move |second| (first, second))) {
                let found = table[first as usize][second as usize];
                assert!(found.is_none_or(|bits| bounds.contains(bits)), "{inst:?} of {first}, {second}: {bounds:?}");
            }
        }
    }
}

#[test]
fn orders_agree_with_values() {
    let all = all_bounds(WIDTH);
    for (&left, &right) in all.iter().flat_map(|left| all.iter().map(move |right| (left, right))).step_by(3) {
        let pairs = || members(left).flat_map(|first| members(right).map(move |second| (first, second)));
        assert_eq!(left.orders(right), pairs().fold(Orders::NONE, |all, (first, second)| all | order(first, second)));
        for &predicate in IntPredicate::ALL {
            let kept = left.standing(Orders::of(predicate), right);
            assert!(pairs().all(|(first, second)| !holds(predicate, first, second, WIDTH) || kept.contains(first)));
        }
    }
    for [first, second, third] in (0..1 << (3 * WIDTH)).map(|all| [0, 1, 2].map(|at| all >> (WIDTH * at) & 7)) {
        assert_eq!(order(first, second).swapped(), order(second, first));
        for (&one, &next) in
            IntPredicate::ALL.iter().flat_map(|one| IntPredicate::ALL.iter().map(move |next| (one, next)))
        {
            let applies = holds(one, first, second, WIDTH) && holds(next, second, third, WIDTH);
            assert!(!applies || order(first, third).is_within(Orders::of(one).then(Orders::of(next))));
        }
    }
}

fn computed(form: Form, value: u64) -> bool {
    match form {
        Form::Constant(outcome) => outcome,
        Form::Compare { mask, offset, predicate, constant } => {
            holds(predicate, ((value & mask.unwrap_or(!0)) + offset) & low_mask(WIDTH), constant, WIDTH)
        }
    }
}

/// A test of the argument, and its outcome for each value.
type Sample = (Test, Vec<Option<bool>>);

/// Every compare with a constant of `inst`, which has a constant as its other operand.
fn samples(inst: Inst, position: usize, constant: u64) -> Vec<Sample> {
    let mut function = Function::default();
    let argument = function.add_argument(Type::int(WIDTH));
    let mut operands: [Value; 2] = [function.int(Type::int(right_width(&inst)), constant); 2];
    operands[position] = argument;
    let value = function.create(inst, &operands[..inst.op.arity().unwrap()]);
    let results =
        VALUES.map(|bits| if position == 0 { result(&inst, bits, constant) } else { result(&inst, constant, bits) });
    let (results, width): (Vec<_>, _) = (results.collect(), inst.ty.width());
    let sample = |(predicate, bound): (IntPredicate, u64)| {
        let operands = [value, function.int(inst.ty, bound)];
        let compare = function.create(Inst::new(Op::ICmp, Type::I1).with_aux(predicate as u8), &operands);
        let test = Test::of(compare, true).deeper(&function)?.deeper(&function)?;
        Some((test, results.iter().map(|&bits| Some(holds(predicate, bits?, bound, width))).collect()))
    };
    IntPredicate::ALL
        .iter()
        .flat_map(|&predicate| (0..1 << width).map(move |bound| (predicate, bound)))
        .filter_map(sample)
        .collect()
}

fn assert_computes(test: &Test, outcome: impl Fn(u64) -> Option<bool>) {
    let (form, (bounds, known)) = (test.form(), test.consequences());
    for (value, outcome) in VALUES.filter_map(|value| Some((value, outcome(value)?))) {
        assert!(form.is_none_or(|form| computed(form, value) == outcome), "{test:?} as {form:?} at {value}");
        let is_allowed = bounds.contains(value) && known.zero & value == 0 && known.one & !value == 0;
        assert!(!outcome || is_allowed, "{test:?} leaves out {value}");
    }
}

#[test]
fn tests_keep_their_outcomes() {
    let mut all = Vec::new();
    for inst in forms() {
        let positions = if inst.op.arity() == Some(2) && right_width(&inst) == WIDTH { 2 } else { 1 };
        for (position, constant) in
            (0..positions).flat_map(|at| (0..1 << right_width(&inst)).map(move |bits| (at, bits)))
        {
            all.extend(samples(inst, position, constant));
        }
    }
    assert!(all.len() > 20_000);
    let bounds = all_bounds(WIDTH);
    for (index, (test, outcomes)) in all.iter().enumerate() {
        assert_computes(test, |value| outcomes[value as usize]);

        let (mut restricted, bounds) = (test.clone(), bounds[index % bounds.len()]);
        let (fixed, bits) = (index as u64 / 3 % 8, index as u64 / 29 % 8);
        restricted.restrict(bounds, KnownBits { zero: fixed & !bits, one: fixed & bits });
        let can_be = |value| bounds.contains(value) && (value ^ bits) & fixed == 0;
        assert_computes(&restricted, |value| outcomes[value as usize].filter(|_| can_be(value)));

        let (other, others) = &all[index * 7919 % all.len()];
        let (op, is_logical) =
            [(Op::And, false), (Op::Or, false), (Op::Xor, false), (Op::And, true), (Op::Or, true)][index % 5];
        assert_computes(&test.join(other, Connective { op, is_logical }), |value| {
            match (op, outcomes[value as usize]?, others[value as usize]) {
                (Op::Xor, first, second) => Some(first != second?),
                (_, first, second) if first == (op == Op::Or) => (is_logical || second.is_some()).then_some(first),
                (_, _, second) => second,
            }
        });
    }
}

#[test]
fn facts_of_a_result_hold_of_its_operands() {
    for inst in forms().iter().filter(|inst| inst.ty.width() == WIDTH) {
        for (left, right) in VALUES.flat_map(|left| (0..1 << right_width(inst)).map(move |right| (left, right))) {
            let Some(bits) = result(inst, left, right) else { continue };
            let cases = all_bounds(WIDTH).into_iter().filter(|bounds| bounds.contains(bits)).zip(VALUES.cycle());
            for ((bounds, mask), position) in
                cases.flat_map(|case| (0..inst.op.arity().unwrap_or(0)).map(move |at| (case, at)))
            {
                let known = KnownBits { zero: !bits & mask, one: bits & mask };
                let Some((within, known)) = operand_facts(inst, position, bounds, known) else { continue };
                let operand = [left, right][position];
                let agrees = within.contains(operand) && operand & known.zero == 0 && !operand & known.one == 0;
                assert!(agrees, "{inst:?} of {left} and {right}, operand {position}");
            }
        }
    }
}
