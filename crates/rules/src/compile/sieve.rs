//! Builds the sieve that finds the programs worth trying on an instruction.
//!
//! The root's shape selects a group of programs. Each of the group's tests reads the shape or the type of one node near
//! the root, and gives the set of programs that accept it. Those in all the sets are tried, in the rules' order. A
//! decision tree would have to repeat each program that does not care in every branch, and be several times as large.

use super::code::{TYPE_BUCKETS, shapes_of, sieve, type_bucket, word};
use super::program::required_opcode;
use super::variants::Variant;
use crate::{Allowed, Expr, NodeId, Rule, Shape};
use lemmac_ir::{Op, Type};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// The positions of the operands that lead to a node, and what to read there. In this order, a test of a shape is
/// followed by those of the node's operands.
type Test = (Vec<usize>, u8);

pub(super) struct Candidate {
    program: u32,
    /// The keys that it accepts, for each test that it cares about.
    keys: BTreeMap<Test, Vec<u8>>,
}

fn buckets(rule: &Rule, allowed: &Allowed) -> Option<Vec<u8>> {
    let Allowed::Listed(ranges) = allowed else {
        return (*allowed == Allowed::Scalars).then(|| (0..TYPE_BUCKETS / 2).collect());
    };
    let samples = |&(low, high): &(Type, Type)| (low.0..=high.0).take(66).map(Type);
    let mut buckets: BTreeSet<u8> = ranges.iter().flat_map(samples).map(type_bucket).collect();
    if rule.lifts_to_vectors {
        buckets.extend(ranges.iter().flat_map(samples).map(|ty| type_bucket(ty.with_lanes(2))));
    }
    Some(buckets.into_iter().collect())
}

impl Candidate {
    pub fn new(rule: &Rule, variant: &Variant, program: u32) -> Self {
        let mut candidate = Self { program, keys: BTreeMap::new() };
        candidate.collect(rule, variant, rule.root, Vec::new());
        candidate
    }

    fn collect(&mut self, rule: &Rule, variant: &Variant, node: NodeId, path: Vec<usize>) {
        let (ty, operation) = (rule.nodes[node].ty, rule.operation(node));
        let is_compare = rule.operation(rule.root).is_some_and(|root| root.op == Op::ICmp);
        if path.is_empty() && !is_compare || path == [0] && (is_compare || ty != rule.nodes[rule.root].ty) {
            self.keys.extend(buckets(rule, &rule.types[ty].allowed).map(|keys| ((path.clone(), sieve::TYPE), keys)));
        }
        let predicate = operation.and_then(|operation| variant.predicate(node, operation));
        let number =
            if let Shape::Literal(Expr::Number(number)) = rule.nodes[node].shape { Some(number) } else { None };
        let shapes = required_opcode(rule, node).map(|op| shapes_of(op, predicate, number));
        self.keys.extend(shapes.map(|keys| ((path.clone(), sieve::SHAPE), keys)));
        let Some(operation) = operation.filter(|_| path.len() < sieve::MAX_DEPTH) else { return };
        for (position, operand) in variant.operands(node, operation).into_iter().enumerate() {
            self.collect(rule, variant, operand, [&path[..], &[position]].concat());
        }
    }

    /// `None` stands for any key that no program names.
    fn accepts(&self, test: &Test, key: Option<u8>) -> bool {
        self.keys.get(test).is_none_or(|keys| key.is_some_and(|key| keys.contains(&key)))
    }
}

/// Returns where the table of groups starts.
pub(super) fn write(candidates: &[Candidate], code: &mut Vec<u32>) -> u32 {
    let (root, mut groups) = ((Vec::new(), sieve::SHAPE), FxHashMap::default());
    let mut writer = Writer { code, written: FxHashMap::default() };
    let group = |shape| {
        let members: Vec<_> = candidates.iter().filter(|candidate| candidate.accepts(&root, Some(shape))).collect();
        let programs: Vec<u32> = members.iter().map(|member| member.program).collect();
        if members.is_empty() {
            0
        } else {
            *groups.entry(programs).or_insert_with(|| write_group(&members, &mut writer))
        }
    };
    let groups: Vec<u32> = (0..sieve::SHAPES).map(group).collect();
    writer.place(groups)
}

struct Writer<'a> {
    code: &'a mut Vec<u32>,
    written: FxHashMap<Vec<u32>, u32>,
}

impl Writer<'_> {
    /// Equal tables are written once.
    fn place(&mut self, words: Vec<u32>) -> u32 {
        *self.written.entry(words).or_insert_with_key(|words| {
            self.code.extend(words);
            (self.code.len() - words.len()) as u32
        })
    }
}

fn write_group(members: &[&Candidate], writer: &mut Writer) -> u32 {
    let is_tested = |test: &&Test| !test.0.is_empty() || test.1 == sieve::TYPE;
    let mut tests: BTreeSet<&Test> = members.iter().flat_map(|member| member.keys.keys()).filter(is_tested).collect();
    // Only a set says where the programs end.
    let root_type = (Vec::new(), sieve::TYPE);
    tests.extend(tests.is_empty().then_some(&root_type));
    let tests = Vec::from_iter(tests);
    let mut words = vec![tests.len() as u32, members.len().div_ceil(sieve::BLOCK) as u32];
    for (index, &test) in tests.iter().enumerate() {
        let (path, kind) = test;
        let is_below = |later: &&&Test| *kind == sieve::SHAPE && later.0.starts_with(path);
        let below = tests[index + 1..].iter().take_while(is_below).count();
        words.push(word(*kind, path.len(), path.last().copied().unwrap_or(0), below));
        words.extend(write_sets(members, test, writer));
    }
    words.extend(members.iter().map(|member| member.program));
    writer.place(words)
}

/// Returns a test's last two words.
fn write_sets(members: &[&Candidate], test: &Test, writer: &mut Writer) -> [u32; 2] {
    let set_for = |key| {
        let mut set = vec![0; members.len().next_multiple_of(sieve::BLOCK) / 32];
        for (index, member) in members.iter().enumerate() {
            set[index / 32] |= u32::from(member.accepts(test, key)) << (index % 32);
        }
        set
    };
    let keys: BTreeSet<u8> = members.iter().filter_map(|member| member.keys.get(test)).flatten().copied().collect();
    let count = if test.1 == sieve::TYPE { TYPE_BUCKETS } else { sieve::SHAPES };
    let (mut sets, mut numbers) = (vec![set_for(None)], vec![0; usize::from(count).next_multiple_of(4)]);
    for key in keys {
        let set = set_for(Some(key));
        let number = sets.iter().position(|known| *known == set).unwrap_or(sets.len());
        sets.extend((number == sets.len()).then_some(set));
        numbers[usize::from(key)] = number as u8;
    }
    let numbers = numbers.as_chunks().0.iter().map(|&four| u32::from_le_bytes(four));
    [writer.place(numbers.collect()), writer.place(sets.concat())]
}
