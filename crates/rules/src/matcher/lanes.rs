//! Fires rules on vectors whose constants differ from lane to lane.
//!
//! A rule is proved for one value of each constant. If its pattern and its result work lane by lane, a lane of either
//! side depends only on that lane of the operands, and a fact about a vector holds in each of its lanes. So the rule
//! is matched once for each lane, with every constant seen as a splat of that lane's element. If all lanes plan the
//! same instructions, those are built once, with the flags that all lanes allow and with constants that gather each
//! lane's own.
//!
//! A lane in which a poison element reaches the root may become anything. It is not matched, and copies another
//! lane's constants, provided that the result cannot trap.

use super::rewrite::{Plan, Rewriter};
use super::{Attempt, MAX_NODES};
use crate::RuleSet;
use lemmac_ir::{Function, Inst, Op, Value};
use smallvec::SmallVec;

/// Longer vectors match only as splats. A mask of lanes is a `u64`.
const MAX_LANES: usize = 64;
/// How many lanes may fail, as poison ones do, before one must match.
const MAX_FIRST_LANES: usize = 4;

/// What a rule does in one lane.
#[derive(Clone)]
struct LaneMatch {
    nodes: [Value; MAX_NODES],
    plan: Plan,
    commit: usize,
}

/// What matching has seen of the pattern so far.
#[derive(Default)]
struct Survey {
    has_varying_constant: bool,
    mixes_lanes: bool,
    /// The lanes in which the root is poison.
    poison_lanes: u64,
}

fn is_varying(function: &Function, value: Value) -> bool {
    function.op(value) == Op::Aggregate && function.ty(value).is_vector()
}

fn is_number(function: &Function, value: Value) -> bool {
    matches!(function.op(value), Op::Int | Op::Float)
}

fn keeps_lanes(inst: &Inst, lanes: usize) -> bool {
    inst.op.is_lanewise() || inst.op == Op::BitCast && inst.ty.lanes() as usize == lanes
}

/// A lane of a vector constant.
fn element(function: &mut Function, constant: Value, lane: usize) -> Option<Value> {
    let ty = function.ty(constant).scalar();
    match function.op(constant) {
        Op::Aggregate => Some(function.operand(constant, lane)),
        Op::Int | Op::Float => Some(function.number(ty, &function.bits_of(constant))),
        _ => None,
    }
}

impl RuleSet {
    /// Like [`Self::rewrite`], for a vector whose pattern holds a constant that is no splat.
    #[cold]
    pub fn rewrite_lane_by_lane(&self, host: &mut impl Rewriter, root: Value) -> Option<Value> {
        let function = host.function();
        let lanes = function.ty(root).lanes() as usize;
        if !(1..=MAX_LANES).contains(&lanes) || !keeps_lanes(&function[root], lanes) {
            return None;
        }
        let candidates = self.candidates_seeing(function, root, |value| {
            let elements = is_varying(function, value).then(|| function.operands(value));
            elements.and_then(|mut all| all.find(|&lane| is_number(function, lane))).unwrap_or(value)
        });
        let mut attempt = Attempt::new(self, host, root);
        for start in candidates {
            if let Some(found) = attempt.match_all_lanes(start, lanes)
                && attempt.host.allows(self.name_at(found.commit), root)
            {
                attempt.nodes = found.nodes;
                return Some(attempt.build(found.commit + 1, found.plan));
            }
        }
        None
    }
}

impl<F: Rewriter> Attempt<'_, F> {
    fn match_all_lanes(&mut self, start: usize, lanes: usize) -> Option<LaneMatch> {
        let mut survey = Survey::default();
        let mut first = None;
        for lane in 0..lanes.min(MAX_FIRST_LANES) {
            first = self.match_lane(start, lane, &mut survey);
            if !survey.has_varying_constant || survey.mixes_lanes {
                return None;
            }
            if first.is_some() {
                break;
            }
        }
        let first = first.filter(|first| first.plan.iter().all(|(inst, _)| keeps_lanes(inst, lanes)))?;
        let may_trap = first.plan.iter().any(|(inst, _)| inst.op.may_trap());
        let skipped = if may_trap { 0 } else { survey.poison_lanes };
        let matches = (0..lanes).map(|lane| match skipped >> lane & 1 {
            0 => self.match_lane(start, lane, &mut survey),
            _ => Some(first.clone()),
        });
        let matches: Vec<LaneMatch> = matches.collect::<Option<_>>()?;
        merge(self.host.function_mut(), &matches)
    }

    fn match_lane(&mut self, start: usize, lane: usize, survey: &mut Survey) -> Option<LaneMatch> {
        let root = self.nodes[0];
        self.nodes = [root; MAX_NODES];
        // The instructions whose poison reaches the root.
        let mut strict: SmallVec<[Value; 8]> = SmallVec::from_slice(&[root]);
        let at = self.check_seeing(start, |host, user, position| {
            let function = host.function_mut();
            let (operand, op) = (function.fixed_operand(user, position), function.op(user));
            let lanes = function.ty(root).lanes();
            survey.mixes_lanes |= !op.is_lanewise() && (op != Op::BitCast || function.ty(operand).lanes() != lanes);
            let is_strict = strict.contains(&user) && op != Op::Freeze && (op != Op::Select || position == 0);
            if survey.mixes_lanes || !is_varying(function, operand) {
                strict.extend(is_strict.then_some(operand));
                return operand;
            }
            survey.has_varying_constant = true;
            for (index, element) in function.operands(operand).enumerate() {
                survey.poison_lanes |= u64::from(is_strict && function.op(element) == Op::Poison) << index;
            }
            let element = function.operand(operand, lane);
            if is_number(function, element) {
                function.number(function.ty(operand), &function.bits_of(element))
            } else {
                operand
            }
        })?;
        let mut plan = Plan::new();
        let commit = self.plan(at, &mut plan)?;
        Some(LaneMatch { nodes: self.nodes, plan, commit })
    }
}

/// One match that does in each lane what that lane's own does.
fn merge(function: &mut Function, matches: &[LaneMatch]) -> Option<LaneMatch> {
    let mut merged = matches[0].clone();
    let shape = |inst: &Inst| (inst.ty, inst.aux, inst.extra());
    for other in matches {
        for ((inst, _), (own, _)) in merged.plan.iter_mut().zip(&other.plan) {
            if shape(inst) != shape(own) {
                return None;
            }
            inst.flags = inst.flags & own.flags;
        }
    }
    for (slot, node) in merged.nodes.iter_mut().enumerate() {
        if matches.iter().all(|other| other.nodes[slot] == *node) {
            continue;
        }
        let ty = function.ty(*node);
        if !ty.is_vector() || matches.iter().any(|other| function.ty(other.nodes[slot]) != ty) {
            return None;
        }
        let elements = matches.iter().enumerate().map(|(lane, own)| element(function, own.nodes[slot], lane));
        let elements: SmallVec<[Value; 16]> = elements.collect::<Option<_>>()?;
        *node = function.aggregate(ty, &elements);
    }
    Some(merged)
}
