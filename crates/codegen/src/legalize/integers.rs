//! Integers of more than 64 bits as words, the least significant first. The bits of the last word that lie past the
//! width hold anything.

use super::pass::{Outcome, Pass};
use super::{is_wide, simplify};
use crate::prepare::build::{Build, Place, Values};
use lemmac_ir::{IntPredicate, Op, Result, Type, Value};
use std::cmp::Ordering;

fn word_count(ty: Type) -> usize {
    ty.width().div_ceil(64) as usize
}

/// The bits of the last word past the width.
fn padding(ty: Type) -> u32 {
    ty.width().wrapping_neg() % 64
}

/// The offset in bytes and the type in memory of each word.
fn words_in_memory(ty: Type) -> impl Iterator<Item = (u64, Type)> {
    (0..ty.width()).step_by(64).map(move |start| (u64::from(start / 8), Type::int(64.min(ty.width() - start))))
}

/// A product's code grows with the square of its width.
const MAX_PRODUCT_WIDTH: u32 = 8192;

impl Pass<'_> {
    pub(super) fn constant_words(&mut self, constant: Value) -> Values {
        let count = word_count(self.ty(constant));
        if self.function.op(constant) != Op::Int {
            return Values::from_elem(self.word(0), count);
        }
        let bits = self.function.bits_of(constant);
        (0..count as u32).map(|index| self.word(bits.lshr(64 * index).low_u64())).collect()
    }

    fn word(&mut self, bits: u64) -> Value {
        self.function.int(Type::I64, bits)
    }

    pub(super) fn expand_integer(&mut self, value: Value) -> Result<Outcome> {
        let (op, ty, operands) = (self.function.op(value), self.ty(value), self.function.operand_list(value));
        let source = self.ty(operands[0]);
        Ok(Outcome::Parts(match op {
            Op::Select | Op::Freeze => return Ok(self.for_each_part(value)),
            Op::Load => {
                let place = Place::of(self.function, value);
                let load = |(offset, piece)| {
                    let loaded = self.builder().load_from(piece, place.plus(offset));
                    self.cast(Op::ZExt, loaded, Type::I64)
                };
                words_in_memory(ty).map(load).collect()
            }
            Op::Store => {
                let place = Place::of(self.function, value);
                for ((offset, piece), word) in words_in_memory(source).zip(self.parts(operands[0])) {
                    let stored = self.cast(Op::Trunc, word, piece);
                    self.builder().store_to(stored, place.plus(offset));
                }
                Values::new()
            }
            Op::Trunc => {
                let mut words = self.parts(operands[0]);
                words.truncate(word_count(ty));
                if !is_wide(ty) {
                    words[0] = self.cast(Op::Trunc, words[0], ty);
                }
                words
            }
            Op::ZExt | Op::SExt => {
                let mut words = self.extended(operands[0], op);
                let fill = self.fill(&words, op);
                words.resize(word_count(ty), fill);
                words
            }
            Op::And | Op::Or | Op::Xor => {
                let pairs = self.parts(operands[0]).into_iter().zip(self.parts(operands[1]));
                pairs.map(|(left, right)| self.binary(op, left, right)).collect()
            }
            Op::Mul if ty.width() > MAX_PRODUCT_WIDTH => {
                return Err(self.refuse(value, format_args!("a product of more than {MAX_PRODUCT_WIDTH} bits")));
            }
            Op::Add | Op::Sub | Op::Mul => {
                let (left, right) = (self.parts(operands[0]), self.parts(operands[1]));
                if op == Op::Mul { self.multiply(&left, &right) } else { self.add_words(op, &left, &right) }
            }
            Op::Shl | Op::LShr | Op::AShr => {
                let words = match op {
                    Op::Shl => self.parts(operands[0]),
                    _ => self.extended(operands[0], if op == Op::AShr { Op::SExt } else { Op::ZExt }),
                };
                let amount = self.parts(operands[1])[0];
                match self.function.as_u64(amount) {
                    Some(constant) => self.shift_by_constant(op, &words, constant.min(ty.width().into()) as usize),
                    None => self.shift_by_variable(op, words, amount),
                }
            }
            Op::FShl | Op::FShr if ty == Type::I128 && !self.function.is_constant(operands[2]) => {
                self.funnel_of_pairs(op, &operands)
            }
            Op::ICmp => return Ok(Outcome::one(self.compare(self.function[value].int_predicate(), &operands))),
            Op::CtPop | Op::Ctlz | Op::Cttz => {
                let mut words = Values::from_elem(self.word(0), word_count(ty));
                words[0] = self.count_bits(op, operands[0]);
                words
            }
            Op::BSwap | Op::BitReverse => {
                let reversed: Values =
                    self.parts(operands[0]).iter().rev().map(|&word| self.node(op, Type::I64, &[word])).collect();
                self.shift_by_constant(Op::LShr, &reversed, padding(ty) as usize)
            }
            Op::BitCast if ty.width() == 128 => self.bitcast_quad(operands[0], ty),
            Op::Alloca => {
                let count = self.parts(operands[0])[0];
                self.function.set_operand(value, 0, count);
                return Ok(Outcome::Unchanged);
            }
            Op::CmpXchg if ty == Type::I128 => {
                let (name, arguments) =
                    (self.legality.wide_compare_exchange(), [operands[1], operands[2], operands[0]]);
                return Ok(Outcome::Simpler(self.builder().call_library(name, ty, &arguments)));
            }
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
                return Ok(Outcome::Simpler(simplify::division(
                    self.function,
                    value,
                    self.legality.has_run_time_library(),
                )));
            }
            _ => {
                let simpler = simplify::intrinsic(self.function, value).map(Outcome::Simpler);
                return simpler.ok_or_else(|| self.refuse_operation(value, if is_wide(ty) { ty } else { source }));
            }
        }))
    }

    /// The words of an integer of any width, with the last one extended to 64 bits.
    fn extended(&mut self, value: Value, extension: Op) -> Values {
        let (ty, mut words) = (self.ty(value), self.parts(value));
        let last = words.last_mut().expect("an integer has a word");
        if is_wide(ty) {
            *last = self.cast(Op::Trunc, *last, Type::int(64 - padding(ty)));
        }
        *last = self.cast(extension, *last, Type::I64);
        words
    }

    /// The word that continues an extended integer.
    fn fill(&mut self, words: &[Value], extension: Op) -> Value {
        if extension == Op::SExt { self.binary_with(Op::AShr, words[words.len() - 1], 63) } else { self.word(0) }
    }

    /// Adds or subtracts.
    fn add_words(&mut self, op: Op, left: &[Value], right: &[Value]) -> Values {
        let mut carry = self.word(0);
        let count = left.len();
        let column = |(index, (&left, &right)): (usize, (&Value, &Value))| {
            if op == Op::Sub && index + 1 == count {
                // Adding a carry is cheaper than subtracting one.
                let right = self.binary(Op::Add, right, carry);
                return self.binary(op, left, right);
            }
            let (partial, first) = self.add_with_carry(op, left, right);
            let (sum, second) = self.add_with_carry(op, partial, carry);
            carry = self.binary(Op::Or, first, second);
            sum
        };
        left.iter().zip(right).enumerate().map(column).collect()
    }

    fn add_with_carry(&mut self, op: Op, left: Value, right: Value) -> (Value, Value) {
        let result = self.binary(op, left, right);
        if self.function.is_zero(right) || (op == Op::Add && self.function.is_zero(left)) {
            return (result, self.word(0));
        }
        let (less, greater) = if op == Op::Add { (result, left) } else { (left, right) };
        let carries = self.icmp(IntPredicate::Ult, less, greater);
        (result, self.cast(Op::ZExt, carries, Type::I64))
    }

    fn multiply(&mut self, left: &[Value], right: &[Value]) -> Values {
        if self.is_signed_word(left) && self.is_signed_word(right) {
            return [Op::Mul, Op::SMulHigh].into_iter().map(|op| self.binary(op, left[0], right[0])).collect();
        }
        let mut product = Values::from_elem(self.word(0), left.len());
        for (index, &factor) in right.iter().enumerate() {
            for (op, start) in [(Op::UMulHigh, index + 1), (Op::Mul, index)] {
                let row: Values =
                    left[..left.len() - start].iter().map(|&word| self.binary(op, word, factor)).collect();
                let sum = self.add_words(Op::Add, &product[start..], &row);
                product[start..].copy_from_slice(&sum);
            }
        }
        product
    }

    /// Whether they are one word and its sign.
    fn is_signed_word(&self, words: &[Value]) -> bool {
        let (function, &[low, high]) = (&*self.function, words) else { return false };
        match (function.as_i64(low), function.as_i64(high)) {
            (Some(low), Some(high)) => low >> 63 == high,
            _ => {
                function.op(high) == Op::AShr
                    && function.operand(high, 0) == low
                    && function.as_u64(function.operand(high, 1)) == Some(63)
            }
        }
    }

    fn shift_by_constant(&mut self, op: Op, words: &[Value], amount: usize) -> Values {
        let fill = self.fill(words, if op == Op::AShr { Op::SExt } else { Op::ZExt });
        let word_at = |index: isize| words.get(index as usize).copied().unwrap_or(fill);
        let distance = if op == Op::Shl { -(amount as isize) } else { amount as isize };
        let (skipped, bits) = (distance.div_euclid(64), distance.rem_euclid(64) as i64);
        let funnel = |index| {
            let (low, high) = (word_at(index + skipped), word_at(index + skipped + 1));
            if bits == 0 || (low == fill && high == fill) {
                low
            } else if self.function.is_zero(high) {
                self.binary_with(Op::LShr, low, bits)
            } else if self.function.is_zero(low) {
                self.binary_with(Op::Shl, high, 64 - bits)
            } else if index + skipped + 1 == words.len() as isize {
                self.binary_with(Op::AShr, low, bits)
            } else {
                let bits = self.word(bits as u64);
                self.node(Op::FShr, Type::I64, &[high, low, bits])
            }
        };
        (0..words.len() as isize).map(funnel).collect()
    }

    /// Shifts by the amount's low six bits, and then by whole words for each of its higher bits.
    fn shift_by_variable(&mut self, op: Op, mut words: Values, amount: Value) -> Values {
        let fill = self.fill(&words, if op == Op::AShr { Op::SExt } else { Op::ZExt });
        // From here on, bits move towards the first word.
        let (forwards, backwards) = if op == Op::Shl { (Op::Shl, Op::LShr) } else { (Op::LShr, Op::Shl) };
        if op == Op::Shl {
            words.reverse();
        }
        let (bits, inverted) = (self.binary_with(Op::And, amount, 63), self.binary_with(Op::Xor, amount, -1));
        let rest = self.binary_with(Op::And, inverted, 63);
        for index in 0..words.len() {
            words[index] = if let Some(&next) = words.get(index + 1) {
                let (kept, stepped) = (self.binary(forwards, words[index], bits), self.binary_with(backwards, next, 1));
                let entering = self.binary(backwards, stepped, rest);
                self.binary(Op::Or, kept, entering)
            } else {
                self.binary(op, words[index], bits)
            };
        }
        for step in (0..words.len().next_power_of_two().ilog2()).map(|power| 1 << power) {
            let (bit, zero) = (self.binary_with(Op::And, amount, 64 * step as i64), self.word(0));
            let moves = self.icmp(IntPredicate::Ne, bit, zero);
            for index in 0..words.len() {
                words[index] = self.select(moves, words.get(index + step).copied().unwrap_or(fill), words[index]);
            }
        }
        if op == Op::Shl {
            words.reverse();
        }
        words
    }

    /// Picks the three neighbouring words that the result comes from, and shifts within those.
    fn funnel_of_pairs(&mut self, op: Op, operands: &[Value]) -> Values {
        let (words, amount) = ([self.parts(operands[1]), self.parts(operands[0])].concat(), self.parts(operands[2])[0]);
        let (bit, zero) = (self.binary_with(Op::And, amount, 64), self.word(0));
        let is_upper = self.icmp(if op == Op::FShl { IntPredicate::Eq } else { IntPredicate::Ne }, bit, zero);
        let picked: Values = words.windows(2).map(|pair| self.select(is_upper, pair[1], pair[0])).collect();
        picked.windows(2).map(|pair| self.node(op, Type::I64, &[pair[1], pair[0], amount])).collect()
    }

    fn compare(&mut self, predicate: IntPredicate, operands: &[Value]) -> Value {
        use IntPredicate::*;
        let extension = if predicate.is_signed() { Op::SExt } else { Op::ZExt };
        let (left, right) = (self.extended(operands[0], extension), self.extended(operands[1], extension));
        if predicate.is_equality() {
            let zero = self.word(0);
            let differences = left.into_iter().zip(right).fold(zero, |differences, (left, right)| {
                let difference = self.binary(Op::Xor, left, right);
                self.binary(Op::Or, differences, difference)
            });
            return self.icmp(predicate, differences, zero);
        }
        let unsigned = if predicate.is_signed() { IntPredicate::ALL[predicate as usize - 4] } else { predicate };
        // Low words that nothing is below, or nothing is above, cannot decide.
        let (neutral, last) = (if matches!(unsigned, Ult | Uge) { 0 } else { -1 }, left.len() - 1);
        let first = (0..last).find(|&index| self.function.as_i64(right[index]) != Some(neutral)).unwrap_or(last);
        (first..=last).fold(Value::NONE, |below, index| {
            let (predicate, left, right) =
                (if index == last { predicate } else { unsigned }, left[index], right[index]);
            if index == first {
                return self.icmp(predicate, left, right);
            }
            // This shape suits conditional compares.
            let strict = if predicate.holds(Ordering::Equal) { predicate.swapped().inverse() } else { predicate };
            let is_tie = self.icmp(Eq, left, right);
            let inherited = self.binary(Op::And, below, is_tie);
            let decided = self.icmp(strict, left, right);
            self.binary(Op::Or, inherited, decided)
        })
    }

    fn count_bits(&mut self, op: Op, value: Value) -> Value {
        let (ty, mut words, zero) = (self.ty(value), self.extended(value, Op::ZExt), self.word(0));
        if op == Op::CtPop {
            return words.into_iter().fold(zero, |sum, word| {
                let count = self.node(op, Type::I64, &[word]);
                self.binary(Op::Add, sum, count)
            });
        }
        let mut skipped = 0;
        if op == Op::Ctlz {
            words.reverse();
            skipped = -i64::from(padding(ty));
        }
        let defined = self.function.bool(false);
        words.into_iter().enumerate().rev().fold(self.word(ty.width().into()), |further, (index, word)| {
            let count = self.node(op, Type::I64, &[word, defined]);
            let count = self.binary_with(Op::Add, count, 64 * index as i64 + skipped);
            if index + 1 == word_count(ty) && padding(ty) == 0 {
                return count;
            }
            let is_empty = self.icmp(IntPredicate::Eq, word, zero);
            self.select(is_empty, further, count)
        })
    }

    /// Between `i128` and `fp128`, by way of a vector, which shares the float's registers.
    fn bitcast_quad(&mut self, operand: Value, to: Type) -> Values {
        let (pair, words) = (Type::I64.with_lanes(2), self.parts(operand));
        let mut builder = self.builder();
        if to.is_int() && words.len() == 2 {
            return words;
        }
        if to.is_int() {
            let vector = builder.cast(Op::BitCast, operand, pair);
            return (0..2).map(|lane| builder.extract_lane(vector, lane)).collect();
        }
        let vector =
            (0..).zip(words).fold(builder.undef(pair), |vector, (lane, word)| builder.insert_lane(vector, word, lane));
        Values::from_slice(&[builder.cast(Op::BitCast, vector, to)])
    }
}
