//! Searches for the cheapest way to make a list of lanes.
//!
//! The lanes are traced back one instruction at a time. At each step they can be moved into place as they are, or in
//! the element type that they came in, or be computed by the operation that they share from lanes of its operands.
//! Whatever does not feed a wanted lane is left behind, so this is also the analysis of demanded elements.

use super::draft::{Draft, Drafts};
use super::pieces::{Lane, Lanes, MAX_PIECES, Piece};
use lemmac_ir::{Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many lists of lanes are searched for one root. It also bounds the recursion.
const SEARCH_BUDGET: u32 = 48;
/// How many instructions one list is traced through.
const MAX_STEPS: usize = 48;

pub(super) struct Gatherer<'a> {
    pub drafts: Drafts<'a>,
    budget: u32,
    found: FxHashMap<(Type, Lanes), Draft>,
}

/// The value of which `lanes` are pieces in their places.
pub(super) fn source_in_place(lanes: &[Lane]) -> Option<Value> {
    let value = lanes.iter().flatten().next()?.value;
    (0..).zip(lanes).all(|(index, lane)| lane.is_none_or(|piece| piece == Piece { value, index })).then_some(value)
}

impl<'a> Gatherer<'a> {
    pub fn new(drafts: Drafts<'a>) -> Self {
        Self { drafts, budget: SEARCH_BUDGET, found: FxHashMap::default() }
    }

    /// A value of type `ty` that has these lanes. A scalar has one.
    pub fn gather(&mut self, ty: Type, lanes: &[Lane]) -> Draft {
        let is_settled = |&value: &Value| {
            self.drafts.function.ty(value) == ty && value != self.drafts.root && !lanes.contains(&None)
        };
        if let Some(whole) = source_in_place(lanes).filter(is_settled) {
            return Draft::Existing(whole);
        }
        let key = (ty, Lanes::from_slice(lanes));
        if let Some(&known) = self.found.get(&key) {
            return known;
        }
        let plain = self.assemble(ty, lanes);
        let best = if self.budget == 0 { plain } else { self.search(ty, lanes.into(), plain) };
        self.found.insert(key, best);
        best
    }

    fn search(&mut self, ty: Type, mut lanes: Lanes, mut best: Draft) -> Draft {
        self.budget -= 1;
        let (width, mut tried) = (self.drafts.lane_width(ty), SmallVec::<[Value; 16]>::new());
        let mut is_new = true;
        loop {
            let next = self.next_source(&lanes, &tried).filter(|_| tried.len() < MAX_STEPS);
            // The middle of a chain of inserts is no better than its ends.
            let is_in_chain =
                |source| self.drafts.function.op(source) == Op::InsertElement && self.drafts.is_in_cone(source);
            if is_new && (tried.is_empty() || !next.is_some_and(is_in_chain)) {
                let (own, other) = (self.arrange(ty, &lanes), self.regroup(ty, &lanes));
                best = self.drafts.cheaper(self.drafts.cheaper(best, Some(own)), other);
                is_new = false;
            }
            let Some(source) = next else { return best };
            tried.push(source);
            for lane in &mut lanes {
                if let Some(piece) = lane.filter(|piece| piece.value == source)
                    && let Some(traced) = self.drafts.trace(piece, width)
                {
                    (*lane, is_new) = (traced, true);
                }
            }
        }
    }

    /// Those that would die come first, vectors before scalars, and users before their operands.
    fn next_source(&self, lanes: &[Lane], tried: &[Value]) -> Option<Value> {
        let function = &*self.drafts.function;
        let sources = lanes.iter().flatten().map(|piece| piece.value);
        sources
            .filter(|source| function.op(*source).is_pure() && !tried.contains(source))
            .max_by_key(|&source| (self.drafts.is_in_cone(source), function.ty(source).is_vector(), source))
    }

    fn arrange(&mut self, ty: Type, lanes: &[Lane]) -> Draft {
        let mut best = self.assemble(ty, lanes);
        let mut templates: SmallVec<[Value; 4]> = SmallVec::new();
        for piece in lanes.iter().flatten() {
            if templates.len() < 2 && !templates.contains(&piece.value) && self.is_template(piece.value) {
                templates.push(piece.value);
                let distributed = self.distribute(ty, lanes, piece.value);
                best = self.drafts.cheaper(best, distributed);
            }
        }
        best
    }

    /// Arranges the lanes in the element type of their first source, and casts the result.
    fn regroup(&mut self, ty: Type, lanes: &[Lane]) -> Option<Draft> {
        let drafts = &mut self.drafts;
        let first = lanes.iter().flatten().find(|piece| !drafts.function.is_constant(piece.value))?;
        let element = Some(drafts.function.ty(first.value).scalar()).filter(|&element| element != ty.scalar())?;
        let (from, to, count) = (drafts.lane_width(ty), drafts.lane_width(element), lanes.len() as u32);
        let regrouped: Option<Lanes> = if from.is_multiple_of(to) && count * (from / to) <= MAX_PIECES {
            let ratio = from / to;
            (0..count * ratio)
                .map(|part| drafts.split(lanes[(part / ratio) as usize], part % ratio, ratio, to))
                .collect()
        } else if to.is_multiple_of(from) && count.is_multiple_of(to / from) {
            // Joining the lanes of a narrower source would spread their poison.
            let is_wide = |piece: &Piece| drafts.lane_width(drafts.function.ty(piece.value)).is_multiple_of(to);
            lanes.iter().flatten().all(is_wide).then_some(())?;
            lanes.chunks((to / from) as usize).map(|parts| drafts.join(parts, to)).collect()
        } else {
            None
        };
        let regrouped = regrouped?;
        let other = if regrouped.len() == 1 { element } else { element.with_lanes(regrouped.len() as u32) };
        let arranged = self.arrange(other, &regrouped);
        Some(self.drafts.cast(arranged, ty))
    }
}
