//! Divides 64-bit integers as words when both fit one, which most do, in a fifth of the instructions.

use lemmac_codegen::prepare::build::{Build, split_before};
use lemmac_ir::{Builder, Function, IntPredicate, Op, Type, Value};
use lemmac_opt::facts::BitFacts;
use rustc_hash::FxHashMap;

pub(super) fn add_short_paths(function: &mut Function) {
    let mut facts = BitFacts::default();
    facts.reset(function);
    let mut is_long = |&value: &Value| {
        let op = function.op(value);
        if !matches!(op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem) || function.ty(value) != Type::I64 {
            return false;
        }
        // Rules do better with a constant divisor, and with an unsigned dividend that is known to be short.
        let is_short = facts.known_bits(function, function.operand(value, 0)).leading_zeros(64) >= 32;
        function[value].uses() > 0
            && !function.is_constant(function.operand(value, 1))
            && !(is_short && matches!(op, Op::UDiv | Op::URem))
    };
    let blocks: Vec<Vec<Value>> =
        function.blocks().map(|block| function.instructions(block).filter(&mut is_long).collect()).collect();
    for divisions in blocks {
        let mut quotients = FxHashMap::default();
        for value in divisions {
            let op = if matches!(function.op(value), Op::UDiv | Op::URem) { Op::UDiv } else { Op::SDiv };
            let (is_remainder, operands) =
                (function.op(value) != op, [0, 1].map(|index| function.operand(value, index)));
            let quotient = *quotients.entry((op, operands)).or_insert_with(|| divide(function, value, op, operands));
            let builder = &mut function.before(value);
            let product = is_remainder.then(|| builder.binary(Op::Mul, quotient, operands[1]));
            let result = product.map_or(quotient, |product| builder.binary(Op::Sub, operands[0], product));
            function.replace(value, result);
        }
    }
}

fn divide(function: &mut Function, anchor: Value, op: Op, operands: [Value; 2]) -> Value {
    let (loc, (head, tail)) = (function[anchor].loc, split_before(function, anchor));
    let [short, long] = [(); 2].map(|()| function.add_block());
    let word = |builder: &mut Builder, value| builder.cast(Op::Trunc, value, Type::I32);
    let builder = &mut function.at_end(head, loc);
    let both = builder.binary(Op::Or, operands[0], operands[1]);
    let high = builder.binary_with(Op::LShr, both, 32);
    let high = word(builder, high);
    let fits = builder.compare_with(IntPredicate::Eq, high, 0);
    builder.branch(fits, short, long);
    let builder = &mut function.at_end(short, loc);
    let words = operands.map(|operand| word(builder, operand));
    let of_words = builder.binary(Op::UDiv, words[0], words[1]);
    let of_words = builder.cast(Op::ZExt, of_words, Type::I64);
    builder.jump(tail);
    let builder = &mut function.at_end(long, loc);
    let of_pairs = builder.binary(op, operands[0], operands[1]);
    builder.jump(tail);
    function.add_phi(tail, Type::I64, &[of_words, of_pairs])
}
