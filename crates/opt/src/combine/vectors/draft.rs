//! Instructions that might replace a root, and what they would cost.
//!
//! The root's *cone* is the root and the instructions of its block that die with it. A draft costs its new
//! instructions plus those of the cone that it keeps alive, so it pays if it costs less than the cone's size.

use crate::combine::Walk;
use lemmac_ir::{Function, Inst, Op, Type, Types, Value, fold};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A set of the cone's instructions is a `u64`.
const MAX_CONE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Draft {
    Existing(Value),
    /// An index of [`Drafts::nodes`].
    New(usize),
}

pub(super) type Operands = SmallVec<[Draft; 3]>;
/// New instructions, each after its operands, with their indices.
pub(super) type Program = Vec<(usize, Inst, Operands)>;

pub(super) struct Drafts<'a> {
    pub function: &'a mut Function,
    pub types: &'a Types,
    pub root: Value,
    nodes: Vec<(Inst, Operands)>,
    numbers: FxHashMap<(Op, u8, u16, Type, u32, Operands), usize>,
    /// Users come first. Each has the set that it keeps alive, itself included.
    cone: Vec<(Value, u64)>,
}

fn cone_of(function: &Function, root: Value) -> Vec<(Value, u64)> {
    let (mut cone, mut uses_seen) = (vec![(root, 0)], FxHashMap::<Value, u32>::default());
    let mut next = 0;
    while let Some(&(user, _)) = cone.get(next) {
        for operand in function.operands(user) {
            let inst = &function[operand];
            if inst.op.is_pure() && inst.block() == function[root].block() && cone.len() < MAX_CONE {
                let seen = uses_seen.entry(operand).or_default();
                *seen += 1;
                cone.extend((*seen == inst.uses()).then_some((operand, 0)));
            }
        }
        next += 1;
    }
    for position in (0..cone.len()).rev() {
        let below = function.operands(cone[position].0).fold(0, |set, operand| set | kept_by(&cone, operand));
        cone[position].1 = below | 1 << position;
    }
    cone
}

fn kept_by(cone: &[(Value, u64)], value: Value) -> u64 {
    cone.iter().find(|member| member.0 == value).map_or(0, |member| member.1)
}

impl<'a> Drafts<'a> {
    pub fn new(function: &'a mut Function, types: &'a Types, root: Value) -> Self {
        let cone = cone_of(function, root);
        Self { function, types, root, nodes: Vec::new(), numbers: FxHashMap::default(), cone }
    }

    pub fn is_in_cone(&self, value: Value) -> bool {
        kept_by(&self.cone, value) != 0
    }

    pub fn ty(&self, draft: Draft) -> Type {
        match draft {
            Draft::Existing(value) => self.function.ty(value),
            Draft::New(index) => self.nodes[index].0.ty,
        }
    }

    pub fn as_constant(&self, draft: Draft) -> Option<Value> {
        match draft {
            Draft::Existing(value) if self.function.is_constant(value) => Some(value),
            _ => None,
        }
    }

    /// Constants fold, and equal nodes are one.
    pub fn node(&mut self, inst: Inst, operands: &[Draft]) -> Draft {
        let constants: Option<SmallVec<[Value; 3]>> = operands.iter().map(|&used| self.as_constant(used)).collect();
        if let Some(folded) = constants.and_then(|constants| fold(self.function, self.types, inst, &constants)) {
            return Draft::Existing(folded);
        }
        let stride = if inst.op == Op::PtrAdd { inst.extra() } else { 0 };
        let key = (inst.op, inst.aux, inst.flags.0, inst.ty, stride, operands.into());
        Draft::New(*self.numbers.entry(key).or_insert_with(|| {
            self.nodes.push((inst, operands.into()));
            self.nodes.len() - 1
        }))
    }

    /// The same bits at another type. Skipping a cast on the way can only make fewer lanes poison.
    pub fn cast(&mut self, draft: Draft, ty: Type) -> Draft {
        match draft {
            _ if self.ty(draft) == ty => draft,
            Draft::Existing(value) if self.function.op(value) == Op::BitCast => {
                let source = Draft::Existing(self.function.operand(value, 0));
                if self.ty(source) == ty { source } else { self.node(Inst::new(Op::BitCast, ty), &[source]) }
            }
            Draft::New(index) if self.nodes[index].0.op == Op::BitCast => self.cast(self.nodes[index].1[0], ty),
            _ => self.node(Inst::new(Op::BitCast, ty), &[draft]),
        }
    }

    pub fn poison(&mut self, ty: Type) -> Draft {
        Draft::Existing(self.function.poison(ty))
    }

    pub fn index(&mut self, lane: u32) -> Draft {
        Draft::Existing(self.function.int(Type::I64, lane.into()))
    }

    pub fn shuffle(&mut self, first: Draft, second: Option<Draft>, picks: &[Option<u32>]) -> Draft {
        let (source, lanes) = (self.ty(first), picks.len() as u32);
        let second = second.unwrap_or_else(|| self.poison(source));
        let pick = |pick: &Option<u32>| match *pick {
            Some(lane) => self.function.int(Type::I32, lane.into()),
            None => self.function.poison(Type::I32),
        };
        let mask: SmallVec<[Value; 16]> = picks.iter().map(pick).collect();
        let mask = Draft::Existing(self.function.aggregate(Type::I32.with_lanes(lanes), &mask));
        self.node(Inst::new(Op::ShuffleVector, source.with_lanes(lanes)), &[first, second, mask])
    }

    /// The new nodes that a draft needs, and the part of the cone that they keep.
    fn needs(&self, draft: Draft) -> (SmallVec<[usize; 16]>, u64) {
        let (mut nodes, mut kept, mut pending) = (SmallVec::new(), 0, SmallVec::<[Draft; 16]>::from_slice(&[draft]));
        while let Some(draft) = pending.pop() {
            match draft {
                Draft::Existing(value) => kept |= kept_by(&self.cone, value),
                Draft::New(index) if nodes.contains(&index) => {}
                Draft::New(index) => {
                    nodes.push(index);
                    pending.extend_from_slice(&self.nodes[index].1);
                }
            }
        }
        (nodes, kept)
    }

    fn cost(&self, draft: Draft) -> usize {
        let (nodes, kept) = self.needs(draft);
        nodes.len() + kept.count_ones() as usize
    }

    /// `best`, unless `other` costs less.
    pub fn cheaper(&self, best: Draft, other: Option<Draft>) -> Draft {
        other.filter(|&other| other != best && self.cost(other) < self.cost(best)).unwrap_or(best)
    }

    pub fn program(&self, draft: Draft) -> Program {
        let mut indices = self.needs(draft).0;
        indices.sort_unstable();
        indices.into_iter().map(|index| (index, self.nodes[index].0, self.nodes[index].1.clone())).collect()
    }
}

impl Walk<'_> {
    /// Builds a draft before the root, unless it is the root or would use up the root's budget.
    pub(super) fn build_draft(&mut self, root: Value, draft: Draft, program: &Program) -> Option<Value> {
        if draft == Draft::Existing(root) || 2 * program.len() > self.budget as usize {
            return None;
        }
        let mut built: SmallVec<[Value; 8]> = SmallVec::new();
        let value_of = |function: &Function, built: &[Value], draft| {
            function.resolve(match draft {
                Draft::Existing(value) => value,
                Draft::New(index) => built[program.partition_point(|node| node.0 < index)],
            })
        };
        for (_, inst, operands) in program {
            let operands: SmallVec<[Value; 3]> =
                operands.iter().map(|&operand| value_of(self.function, &built, operand)).collect();
            built.push(self.build(root, *inst, &operands));
        }
        Some(value_of(self.function, &built, draft))
    }
}
