//! Builds the decision tree that finds the programs worth trying on an instruction.
//!
//! Each switch tests the feature that most of the remaining programs care about. A program that does not care goes
//! down every branch, so the rules keep their order; equal subtrees are shared.

use super::code::{TYPE_BUCKETS, literal_classes, tree, type_bucket, word};
use super::program::required_opcode;
use super::variants::Variant;
use crate::{Allowed, Expr, NodeId, Rule, Shape};
use lemmac_ir::{Op, Type};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

const MAX_PATH: u32 = 2;
const MAX_SWITCHES: usize = 6;
const MAX_SPARSE: usize = 8;

/// A path from the root, and what to read there. A path holds one more than each operand's position in two bits,
/// with the first step lowest.
type Feature = (u32, u8);

pub(super) struct Candidate {
    program: u32,
    /// The keys that it accepts, for each feature that it cares about.
    keys: BTreeMap<Feature, Vec<u8>>,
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
        candidate.collect(rule, variant, rule.root, 0, 0);
        candidate
    }

    fn collect(&mut self, rule: &Rule, variant: &Variant, node: NodeId, path: u32, depth: u32) {
        let ty = rule.nodes[node].ty;
        let is_compare = rule.operation(rule.root).is_some_and(|root| root.op == Op::ICmp);
        if path == 0 && !is_compare || path == 1 && (is_compare || ty != rule.nodes[rule.root].ty) {
            self.keys.extend(buckets(rule, &rule.types[ty].allowed).map(|keys| ((path, tree::TYPE_BUCKET), keys)));
        }
        self.keys.extend(required_opcode(rule, node).map(|op| ((path, tree::OPCODE), vec![op as u8])));
        if let Shape::Literal(Expr::Number(number)) = rule.nodes[node].shape {
            self.keys.insert((path, tree::LITERAL_CLASS), literal_classes(number));
        }
        let Some(operation) = rule.operation(node) else { return };
        self.keys.extend(variant.predicate(node, operation).map(|key| ((path, tree::PREDICATE), vec![key])));
        for (position, operand) in
            variant.operands(node, operation).into_iter().enumerate().filter(|_| depth < MAX_PATH)
        {
            self.collect(rule, variant, operand, path | (position as u32 + 1) << (2 * depth), depth + 1);
        }
    }
}

struct Builder<'a> {
    code: &'a mut Vec<u32>,
    /// Nodes by their words, so that equal subtrees are written once.
    written: FxHashMap<Vec<u32>, u32>,
}

pub(super) fn write(candidates: &[Candidate], code: &mut Vec<u32>) -> u32 {
    Builder { code, written: FxHashMap::default() }.node(&candidates.iter().collect::<Vec<_>>(), &mut Vec::new())
}

/// The path of the instruction that has this one as an operand.
fn parent(path: u32) -> u32 {
    path & ((1 << (path.ilog2() & !1)) - 1)
}

fn best_feature(candidates: &[&Candidate], tested: &[Feature]) -> Option<Feature> {
    if tested.is_empty() {
        return Some((0, tree::OPCODE));
    }
    let mut counts = BTreeMap::<Feature, usize>::new();
    for &feature in candidates.iter().flat_map(|candidate| candidate.keys.keys()) {
        // An operand exists only once its user's opcode is known.
        if !tested.contains(&feature) && (feature.0 == 0 || tested.contains(&(parent(feature.0), tree::OPCODE))) {
            *counts.entry(feature).or_default() += 1;
        }
    }
    let (feature, count) = counts.into_iter().rev().max_by_key(|entry| entry.1)?;
    (tested.len() < MAX_SWITCHES && (count > 1 || tested.len() < 5)).then_some(feature)
}

impl Builder<'_> {
    fn node(&mut self, candidates: &[&Candidate], tested: &mut Vec<Feature>) -> u32 {
        let words = match best_feature(candidates, tested) {
            Some(feature) => self.switch(feature, candidates, tested),
            None => {
                let header = u32::from(tree::LEAF) | (candidates.len() as u32) << 8;
                std::iter::once(header).chain(candidates.iter().map(|candidate| candidate.program)).collect()
            }
        };
        let Self { code, written } = self;
        *written.entry(words).or_insert_with_key(|words| {
            code.extend(words);
            (code.len() - words.len()) as u32
        })
    }

    fn switch(&mut self, feature: Feature, candidates: &[&Candidate], tested: &mut Vec<Feature>) -> Vec<u32> {
        let keys: BTreeSet<u8> =
            candidates.iter().filter_map(|candidate| candidate.keys.get(&feature)).flatten().copied().collect();
        tested.push(feature);
        let mut known = FxHashMap::<Vec<u32>, u32>::default();
        let mut branch = |key: Option<u8>| {
            let accepts = |candidate: &&Candidate| {
                candidate.keys.get(&feature).is_none_or(|keys| key.is_some_and(|key| keys.contains(&key)))
            };
            let remaining: Vec<_> = candidates.iter().copied().filter(accepts).collect();
            *known
                .entry(remaining.iter().map(|candidate| candidate.program).collect())
                .or_insert_with(|| self.node(&remaining, tested))
        };
        let default = branch(None);
        let branches: BTreeMap<u8, u32> = keys.iter().map(|&key| (key, branch(Some(key)))).collect();
        tested.pop();
        let dense_length = keys.last().map_or(0, |&last| usize::from(last) + 1);
        if branches.len() <= MAX_SPARSE && feature.1 == tree::OPCODE && feature.0 != 0 {
            let header = [word(tree::SPARSE, feature.1.into(), branches.len(), 0), feature.0, default];
            return header.into_iter().chain(branches.into_iter().flat_map(|(key, node)| [key.into(), node])).collect();
        }
        let header = [word(tree::DENSE, feature.1.into(), dense_length, 0), feature.0, default];
        header.into_iter().chain((0..dense_length).map(|key| *branches.get(&(key as u8)).unwrap_or(&default))).collect()
    }
}
