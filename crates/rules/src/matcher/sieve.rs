//! Runs the sieve, which `compile::code` describes.

use crate::RuleSet;
use crate::compile::code::sieve::{BLOCK, MAX_TESTS, SHAPE, TEST_WORDS};
use crate::compile::code::{shape_of, type_bucket};
use lemmac_ir::{Function, Value};

const BLOCK_WORDS: usize = BLOCK / 32;

/// Where the programs start that may match at a root.
#[derive(Default)]
pub(super) struct Candidates<'a> {
    code: &'a [u32],
    /// Where the programs of the current block are listed, and which of them are left.
    programs: usize,
    members: u128,
    later_blocks: usize,
    /// The places of the current block in the sets that the tests gave.
    sets: [u32; MAX_TESTS],
    set_count: usize,
}

#[inline(always)]
fn block(code: &[u32], place: u32) -> u128 {
    code[place as usize..][..BLOCK_WORDS].iter().rev().fold(0, |high, &low| high << 32 | u128::from(low))
}

impl Iterator for Candidates<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.members == 0 {
            self.later_blocks = self.later_blocks.checked_sub(1)?;
            self.read_next_block();
        }
        let index = self.members.trailing_zeros() as usize;
        self.members &= self.members - 1;
        Some(self.code[self.programs + index] as usize)
    }
}

impl Candidates<'_> {
    #[inline(never)]
    fn read_next_block(&mut self) {
        (self.programs, self.members) = (self.programs + BLOCK, u128::MAX);
        for set in &mut self.sets[..self.set_count] {
            *set += BLOCK_WORDS as u32;
            self.members &= block(self.code, *set);
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.members == 0 && self.later_blocks == 0
    }
}

impl RuleSet {
    #[inline(always)]
    pub(super) fn candidates(&self, function: &Function, root: Value) -> Candidates<'_> {
        self.candidates_seeing(function, root, |value| value)
    }

    /// The same, if each operand has the shape of its `view`.
    #[inline(always)]
    pub(super) fn candidates_seeing(
        &self,
        function: &Function,
        root: Value,
        view: impl Fn(Value) -> Value,
    ) -> Candidates<'_> {
        let code = &*self.code;
        let mut found = Candidates { code, ..Candidates::default() };
        let group = code[code[0] as usize + usize::from(shape_of(function, root))] as usize;
        if group != 0 {
            run_tests(&mut found, group, function, root, view);
        }
        found
    }
}

#[inline(never)]
fn run_tests(found: &mut Candidates, group: usize, function: &Function, root: Value, view: impl Fn(Value) -> Value) {
    let code = found.code;
    let (blocks, programs) = (code[group + 1], group + 2 + TEST_WORDS * code[group] as usize);
    let mut tests = code[group + 2..programs].as_chunks::<TEST_WORDS>().0;
    let (mut members, mut set_count, mut operand) = (u128::MAX, 0, root);
    while let Some(&[test, numbers, sets]) = tests.split_off_first() {
        let [kind, depth, position, below] = test.to_le_bytes();
        let position = usize::from(position);
        let value = match depth {
            0 => root,
            1 => {
                operand = function.fixed_operand(root, position);
                operand
            }
            _ if function.op(operand).arity() > Some(position) => function.fixed_operand(operand, position),
            // Only the programs that want another opcode look there.
            _ => continue,
        };
        let key = if kind == SHAPE { shape_of(function, view(value)) } else { type_bucket(function.ty(value)) };
        let number = (code[numbers as usize + usize::from(key / 4)] >> (8 * (key % 4))) & 0xff;
        let set = sets + number * BLOCK_WORDS as u32 * blocks;
        members &= block(code, set);
        if blocks > 1 {
            found.sets[set_count] = set;
            set_count += 1;
        } else if members == 0 {
            return;
        }
        tests = &tests[if number == 0 { below.into() } else { 0 }..];
    }
    (found.programs, found.members, found.set_count) = (programs, members, set_count);
    found.later_blocks = blocks as usize - 1;
}
