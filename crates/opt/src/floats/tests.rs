//! The transfer functions and the outcomes of conditions against evaluation, in `half`.

use super::Math;
use super::outcomes::{Outcomes, Readings, key_of};
use super::transfer;
use lemmac_ir::{ApInt, Datum, Flags, FloatClasses, FloatFormat, Inst, Op, Type, Types, evaluate};

const HALF: FloatFormat = FloatFormat { exponent: 5, precision: 11 };

/// The ends of each class, and some numbers between.
fn samples() -> Vec<u128> {
    let sizes = [0, 1, 2, 0x3ff, 0x400, 0x401, 0x3800, 0x3bff, 0x3c00, 0x3e00, 0x7bff, 0x7c00, 0x7c01, 0x7e00];
    sizes.into_iter().flat_map(|size| [size, size | HALF.sign_bit()]).collect()
}

fn run(inst: Inst, source: Type, operands: &[u128]) -> u128 {
    let data: Vec<Datum> = operands.iter().map(|&bits| Datum::Bits(ApInt::new(source.width(), bits))).collect();
    let result = evaluate(&Types::default(), &inst, &[source; 3][..data.len()], &data).unwrap();
    result.bits().unwrap().to_u128().unwrap()
}

fn compare(predicate: u8, left: u128, right: u128) -> bool {
    run(Inst::new(Op::FCmp, Type::I1).with_aux(predicate), Type::HALF, &[left, right]) == 1
}

/// The class itself, and with each other one. A transfer function may not rely on knowing exactly one.
fn guesses(bits: u128) -> impl Iterator<Item = FloatClasses> + Clone {
    (0..10).map(move |bit| HALF.classify(bits) | FloatClasses(1 << bit))
}

#[test]
fn results_have_the_predicted_classes() {
    let samples = samples();
    for op in Op::ALL.iter().copied().filter(|&op| transfer::is_understood(op) && !op.is_cast()) {
        let arity = op.arity().unwrap();
        for case in 0..samples.len().pow(arity as u32) {
            let operands = [0, 1, 2].map(|index| samples[case / samples.len().pow(index) % samples.len()]);
            let found = HALF.classify(run(Inst::new(op, Type::HALF), Type::HALF, &operands[..arity]));
            for (first, second) in guesses(operands[0]).zip(guesses(operands[1]).cycle().skip(case % 10)) {
                let predicted = transfer::classes(op, [first, second, HALF.classify(operands[2])], false);
                assert!(predicted.meets(found), "{op:?} {operands:x?}");
            }
            let exact = operands.map(|bits| HALF.classify(bits));
            assert!(transfer::classes(op, exact, operands[0] == operands[1]).meets(found), "{op:?} {operands:x?}");
        }
    }
}

#[test]
fn conversions_have_the_predicted_classes() {
    let single = FloatFormat::of(Type::FLOAT).unwrap();
    let predicted = |op, classes| transfer::classes(op, [classes; 3], false);
    for bits in samples() {
        let wide = run(Inst::new(Op::FPExt, Type::FLOAT), Type::HALF, &[bits]);
        assert!(predicted(Op::FPExt, HALF.classify(bits)).meets(single.classify(wide)), "{bits:x}");
        for wide in [wide, bits << 16, wide + 1] {
            let narrow = run(Inst::new(Op::FPTrunc, Type::HALF), Type::FLOAT, &[wide]);
            assert!(predicted(Op::FPTrunc, single.classify(wide)).meets(HALF.classify(narrow)), "{wide:x}");
        }
    }
    for (op, width) in [Op::SIToFP, Op::UIToFP].into_iter().flat_map(|op| (1..20).map(move |width| (op, width))) {
        let inst = Inst::new(op, Type::HALF);
        for bits in [0, 1, (1 << width) - 1, 1 << (width - 1), (1 << (width - 1)) - 1] {
            let found = HALF.classify(run(inst, Type::int(width), &[bits]));
            assert!(transfer::of_integer(&inst, width, Some(HALF)).meets(found), "{op:?} i{width} {bits}");
        }
    }
}

#[test]
fn functions_have_the_predicted_classes() {
    type Meaning = fn(f32, f32) -> f32;
    let functions: [(&str, Meaning); 17] = [
        ("exp", |number, _| number.exp()),
        ("exp2", |number, _| number.exp2()),
        ("exp10", |number, _| 10f32.powf(number)),
        ("log", |number, _| number.ln()),
        ("log2", |number, _| number.log2()),
        ("log10", |number, _| number.log10()),
        ("pow", f32::powf),
        ("powi", |base, exponent| base.powi(exponent as i32)),
        ("ldexp", |number, exponent| (f64::from(number) * 2f64.powi((exponent as i32).clamp(-500, 500))) as f32),
        ("sin", |number, _| number.sin()),
        ("tan", |number, _| number.tan()),
        ("sinh", |number, _| number.sinh()),
        ("tanh", |number, _| number.tanh()),
        ("asin", |number, _| number.asin()),
        ("atan", |number, _| number.atan()),
        ("cos", |number, _| number.cos()),
        ("cosh", |number, _| number.cosh()),
    ];
    let sizes = [0.0, 1e-45, f32::MIN_POSITIVE, 0.5, 1.0, 2.0, 3.0, 200.0, f32::MAX, f32::INFINITY, f32::NAN];
    let numbers = || sizes.into_iter().flat_map(|size| [size, -size]);
    let class = |number: f32| FloatFormat::of(Type::FLOAT).unwrap().classify(number.to_bits().into());
    for (name, meaning) in functions {
        for (first, last) in numbers().flat_map(|first| numbers().map(move |last| (first, last))) {
            let predicted = Math::named(name.as_bytes()).unwrap().classes(class(first), class(last));
            assert!(predicted.meets(class(meaning(first, last))), "{name}({first}, {last})");
        }
    }
}

#[test]
fn compares_find_a_possible_order() {
    for (left, right) in samples().into_iter().flat_map(|left| samples().into_iter().map(move |right| (left, right))) {
        let found = [1, 2, 4, 8].into_iter().find(|&order| compare(order, left, right)).unwrap();
        for (first, second) in guesses(left).flat_map(|first| guesses(right).map(move |second| (first, second))) {
            assert!(transfer::possible_orders(Flags::NONE, first, second) & found != 0, "{left:x} {right:x}");
        }
    }
}

#[test]
fn respelled_conditions_agree_with_evaluation() {
    let (samples, mut random) = (samples(), lemmac_rules::Random::default());
    let near = |&bits: &u128| [bits, bits + 1, bits.saturating_sub(1)];
    let inputs: Vec<u128> = samples.iter().flat_map(near).collect();
    let mut spellings = [0; 3];
    for _ in 0..600 {
        let reading = [Readings::KEPT, Readings::FLUSHED][random.below(2) as usize];
        let read = |bits: u128| {
            let is_flushed = reading == Readings::FLUSHED && HALF.classify(bits).meets(FloatClasses::SUBNORMALS);
            if is_flushed { 0 } else { bits }
        };
        let holds = |(predicate, constant): (u8, u128), bits| compare(predicate, read(bits), read(constant));
        let tests = [(); 3].map(|()| (random.below(16) as u8, samples[random.below(samples.len() as u64) as usize]));
        let [first, second, third] = tests.map(|(predicate, constant)| Outcomes::of_compare(HALF, predicate, constant));
        let outcomes = first.choose(&second.before_absolute_value(), &third.before_negation().inverted());
        let possible = FloatClasses((random.word() | random.word()) as u16) & FloatClasses::ALL;
        let [direct, of_size] = [false, true].map(|of_size| outcomes.as_compare(possible, reading, of_size));
        let (classes, constant) = (outcomes.as_classes(possible, reading), outcomes.as_constant(possible, reading));
        for &bits in inputs.iter().filter(|&&bits| possible.meets(HALF.classify(bits))) {
            let size = bits & !HALF.sign_bit();
            let expected =
                if holds(tests[0], bits) { holds(tests[1], size) } else { !holds(tests[2], bits ^ HALF.sign_bit()) };
            let found = [
                Some(outcomes.at(key_of(HALF, bits)).has(reading)),
                direct.map(|compare| holds(compare, bits)),
                of_size.map(|compare| holds(compare, size)),
                classes.map(|classes| classes.meets(HALF.classify(bits))),
                constant,
            ];
            assert!(found.iter().flatten().all(|&found| found == expected), "{tests:x?} at {bits:x}: {found:?}");
        }
        for (count, is_found) in spellings.iter_mut().zip([direct.is_some(), of_size.is_some(), classes.is_some()]) {
            *count += u32::from(is_found && constant.is_none());
        }
    }
    assert!(spellings.iter().all(|&count| count > 10), "{spellings:?}");
}

#[test]
fn tests_of_bits_agree_with_the_bits() {
    for mask in [0xffff, 0x7fff, 0x7c00, 0xfc00, 0x8000] {
        for constant in samples() {
            let outcomes = Outcomes::of_bits(HALF, mask, constant, |bits| bits > constant).unwrap();
            for bits in samples().into_iter().flat_map(|bits| [bits, bits + 1, bits | 0x3ff]) {
                assert_eq!(
                    outcomes.at(key_of(HALF, bits)),
                    Readings::both_if(bits & mask > constant),
                    "{mask:x} {bits:x}"
                );
            }
        }
    }
    assert!(Outcomes::of_bits(HALF, 0x03ff, 0, |bits| bits == 0).is_none());
}
