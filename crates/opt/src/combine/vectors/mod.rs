//! Vectors: what depends on the positions of lanes, which rules cannot name.
//!
//! Inserts, extracts, shuffles and bitcasts only move bits. For an instruction that holds or follows such moves,
//! `gather` searches for another way to its lanes, and the walk takes it if it needs fewer instructions.

mod assemble;
mod constants;
mod distribute;
mod draft;
mod gather;
mod pieces;
mod whole;

use super::Walk;
use draft::{Draft, Drafts};
use gather::Gatherer;
use lemmac_ir::{Function, Inst, Op, Type, Value};
pub(super) use pieces::right_identity;
use smallvec::SmallVec;

/// Whether the search could find anything. It must be quick to say no for scalars.
#[inline]
fn moves_lanes(function: &Function, value: Value) -> bool {
    let (inst, first) = (&function[value], function.operand(value, 0));
    let comes_from_vector = |value| match function.op(value) {
        Op::BitCast => function.ty(function.operand(value, 0)).is_vector(),
        op => op == Op::ExtractElement,
    };
    let masks_lanes = |value| function.op(value) == Op::And && function.op(function.operand(value, 1)) == Op::Aggregate;
    match inst.op {
        Op::InsertElement | Op::ExtractElement | Op::ShuffleVector => true,
        Op::BitCast => inst.ty.is_vector() || function.ty(first).is_vector() || comes_from_vector(first),
        Op::Or if inst.ty.is_vector() && function.operands(value).all(masks_lanes) => true,
        _ if inst.ty.is_vector() => function.operands(value).any(|operand| {
            matches!(function.op(operand), Op::InsertElement | Op::ShuffleVector | Op::BitCast | Op::Aggregate)
        }),
        Op::Trunc => comes_from_vector(if function.op(first) == Op::LShr { function.operand(first, 0) } else { first }),
        _ => false,
    }
}

impl Walk<'_> {
    #[inline]
    pub(super) fn rearrange_lanes(&mut self, root: Value) -> Option<Value> {
        // A chain of inserts would be searched again at each of them.
        let is_affordable = self.state.is_thorough || self.function.op(root) != Op::InsertElement;
        (is_affordable && moves_lanes(self.function, root)).then(|| self.search_lanes(root))?
    }

    #[cold]
    fn search_lanes(&mut self, root: Value) -> Option<Value> {
        let (inst, operands) = (self.function[root], self.function.operand_list(root));
        match inst.op {
            Op::InsertElement | Op::ExtractElement if let Some(simpler) = self.simplify_index(root) => {
                return Some(simpler);
            }
            // There is nothing to trace the lane through.
            Op::ExtractElement
                if matches!(self.function.op(operands[0]), Op::Load | Op::Phi | Op::Call | Op::Argument)
                    && self.function.is_constant(operands[1]) =>
            {
                return None;
            }
            Op::BitCast if let Some(simpler) = self.reverse_pieces(root) => return Some(simpler),
            Op::ShuffleVector => self.canonicalize_shuffle(root),
            _ => {}
        }
        self.draft_for(root, |gatherer| {
            if inst.op == Op::ExtractElement && !gatherer.drafts.function.is_constant(operands[1]) {
                let extracted = gatherer.extract_at(operands[0], operands[1], 0);
                return Some(gatherer.drafts.cheaper(Draft::Existing(root), Some(extracted)));
            }
            let lanes = gatherer.drafts.lanes_of(root)?;
            Some(gatherer.gather(inst.ty, &lanes))
        })
    }

    /// Builds what `search` finds to replace `root`.
    fn draft_for(&mut self, root: Value, search: impl FnOnce(&mut Gatherer) -> Option<Draft>) -> Option<Value> {
        let mut gatherer = Gatherer::new(Drafts::new(self.function, &self.module.types, root));
        let draft = search(&mut gatherer)?;
        let program = gatherer.drafts.program(draft);
        self.build_draft(root, draft, &program)
    }

    /// A constant index of an insert or an extract is an `i64`. Other indices are traced no further than here.
    fn simplify_index(&mut self, value: Value) -> Option<Value> {
        let (inst, operands) = (self.function[value], self.function.operand_list(value));
        let (vector, position) = (operands[0], operands.len() - 1);
        let (index, lanes) = (operands[position], u64::from(self.function.ty(vector).lanes()));
        let least = match self.function.op(index) {
            Op::Poison | Op::Undef => u64::MAX,
            Op::Int => self.function.bits_of(index).to_u128().and_then(|bits| bits.try_into().ok()).unwrap_or(u64::MAX),
            _ => self.known_bits(index).one,
        };
        if least >= lanes {
            return Some(self.function.poison(inst.ty));
        }
        if self.function.op(index) == Op::Int || lanes == 1 {
            let canonical = self.function.int(Type::I64, least);
            self.function.set_operand(value, position, canonical);
        }
        let function = &*self.function;
        let (scalar, index) = (operands[1], function.operand(value, position));
        match (inst.op, function.op(scalar)) {
            (Op::ExtractElement, _) => self.extract_before_cast(value),
            (_, Op::Poison) => Some(vector),
            (_, Op::ExtractElement) if function.operands(scalar).eq([vector, index]) => Some(vector),
            _ if function.op(vector) == Op::InsertElement && function.operand(vector, 2) == index => {
                Some(self.build(value, inst, &[function.operand(vector, 0), scalar, index]))
            }
            _ => self.insert_before_cast(value),
        }
    }

    /// Inserts one cast into another by casting last.
    fn insert_before_cast(&mut self, insert: Value) -> Option<Value> {
        let function = &*self.function;
        let [vector, scalar, index] = [0, 1, 2].map(|position| function.operand(insert, position));
        let (cast, other) = (function[vector], function[scalar]);
        // At a constant index, the search sees through bitcasts.
        let is_retyped = other.op == Op::BitCast && !function.is_constant(index);
        if !matches!(other.op, Op::ZExt | Op::SExt | Op::FPExt) && !is_retyped {
            return None;
        }
        let scalar = function.operand(scalar, 0);
        let element = Some(function.ty(scalar)).filter(|element| !element.is_vector())?;
        let narrow = element.with_lanes(cast.ty.lanes());
        let vector = match cast.op {
            Op::Poison if is_retyped && other.uses() == 1 => self.function.poison(narrow),
            Op::Undef if is_retyped && other.uses() == 1 => self.function.undef(narrow),
            op if op == other.op && cast.uses() == 1 && function.ty(function.operand(vector, 0)) == narrow => {
                function.operand(vector, 0)
            }
            _ => return None,
        };
        let cast = Inst::new(other.op, cast.ty).with_flags(cast.flags & other.flags);
        let inserted = self.build(insert, Inst::new(Op::InsertElement, narrow), &[vector, scalar, index]);
        Some(self.build(insert, cast, &[inserted]))
    }

    /// Extracts from a bitcast at a variable index by casting last.
    fn extract_before_cast(&mut self, extract: Value) -> Option<Value> {
        let function = &*self.function;
        let [vector, index] = [0, 1].map(|position| function.operand(extract, position));
        if function.op(vector) != Op::BitCast || function[vector].uses() != 1 || function.is_constant(index) {
            return None;
        }
        let (source, ty) = (function.operand(vector, 0), function.ty(extract));
        let own =
            Some(function.ty(source)).filter(|own| own.is_vector() && own.lanes() == function.ty(vector).lanes())?;
        let lane = self.build(extract, Inst::new(Op::ExtractElement, own.scalar()), &[source, index]);
        Some(self.build(extract, Inst::new(Op::BitCast, ty), &[lane]))
    }

    /// The first lane that is not poison comes from the first operand, unless that is a constant. An operand that
    /// gives no lane, or that repeats the first, is poison.
    fn canonicalize_shuffle(&mut self, shuffle: Value) {
        let function = &mut *self.function;
        let sources = [0, 1].map(|position| function.operand(shuffle, position));
        let (ty, mask) = (function.ty(sources[0]), function.shuffle_mask(shuffle));
        let source_of = |pick: u32| sources[usize::from(pick >= ty.lanes())];
        let picked = mask.iter().flatten().map(|&pick| source_of(pick));
        let mut used = picked.filter(|&source| function.op(source) != Op::Poison);
        let Some(first) = used.clone().find(|&source| !function.is_constant(source)) else { return };
        let second = used.find(|&source| source != first).unwrap_or_else(|| function.poison(ty));
        let picks = mask.iter().map(|pick| match pick.filter(|&pick| function.op(source_of(pick)) != Op::Poison) {
            Some(pick) => {
                let offset = if source_of(pick) == first { 0 } else { ty.lanes() };
                function.int(Type::I32, (offset + pick % ty.lanes()).into())
            }
            None => function.poison(Type::I32),
        });
        let picks: SmallVec<[Value; 16]> = picks.collect();
        let mask = function.aggregate(function.ty(function.operand(shuffle, 2)), &picks);
        function.rewrite(shuffle, function[shuffle], &[first, second, mask]);
    }
}
