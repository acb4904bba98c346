//! Shuffles of any length as shuffles of two legal vectors.

use super::layout;
use crate::legalize::pass::Pass;
use crate::prepare::build::Values;
use lemmac_ir::{Op, Type, Value};
use smallvec::SmallVec;

/// For each lane of the result, its number among the lanes of all sources, unless it does not matter.
type Picks = SmallVec<[Option<u32>; 16]>;

impl Pass<'_> {
    pub(super) fn shuffle_vectors(&mut self, shuffle: Value) -> Values {
        let operands = self.function.operand_list(shuffle);
        let (length, halves) = (self.ty(operands[0]).lanes(), self.matching_parts(&operands[..2]));
        let (sources, part) = (halves.concat(), self.ty(halves[0][0]));
        let padded = halves[0].len() as u32 * part.lanes().max(1);
        let skip_padding = |pick: u32| if pick < length { pick } else { pick - length + padded };
        let picks: Picks = self.function.shuffle_mask(shuffle).into_iter().map(|pick| pick.map(skip_padding)).collect();
        if !part.is_vector() {
            let undefined = self.function.undef(part);
            return picks.iter().map(|pick| pick.map_or(undefined, |pick| sources[pick as usize])).collect();
        }
        let result = layout(self.legality, self.ty(shuffle).with_element(part.scalar())).0;
        picks.chunks(result.lanes() as usize).map(|picks| self.shuffle_parts(&sources, picks, result)).collect()
    }

    /// The lanes of some parts from `start` on.
    pub(super) fn run_of_lanes(&mut self, parts: &[Value], start: u32, result: Type) -> Value {
        let end = (start + result.lanes()).min(parts.len() as u32 * self.ty(parts[0]).lanes());
        self.shuffle_parts(parts, &(start..end).map(Some).collect::<Picks>(), result)
    }

    /// A legal vector that starts with the picked lanes of some parts.
    pub(super) fn shuffle_parts(&mut self, parts: &[Value], picks: &[Option<u32>], result: Type) -> Value {
        let source_type = self.ty(parts[0]);
        let per_part = source_type.lanes();
        let locate = |pick: u32| (parts[(pick / per_part) as usize], pick % per_part);
        let is_defined = |&(part, _): &(Value, u32)| self.function.op(part) != Op::Undef;
        let mut origins: SmallVec<[_; 16]> = picks.iter().map(|pick| pick.map(locate).filter(is_defined)).collect();
        origins.resize(result.lanes() as usize, None);
        let mut sources = Values::new();
        for &(part, _) in origins.iter().flatten() {
            if !sources.contains(&part) {
                sources.push(part);
            }
        }
        let is_in_place = (0..).zip(&origins).all(|(index, origin)| origin.is_none_or(|(_, lane)| lane == index));
        if sources.len() == 1 && is_in_place && result == source_type {
            return sources[0];
        }
        let undefined = self.function.undef(result.scalar());
        let known: Option<Values> = origins
            .iter()
            .map(|origin| origin.map_or(Some(undefined), |(part, lane)| self.known_lane(part, lane)))
            .collect();
        if let Some(known) = known {
            return self.part_of(result, &known);
        }
        // Beyond two sources, the result so far is the first source of the next step.
        let mut left = sources[0];
        for step in 1..sources.len().max(2) {
            let right = sources[step.min(sources.len() - 1)];
            let pick = |(index, origin): (u32, &Option<(Value, u32)>)| match (*origin)? {
                (part, lane) if step == 1 && part == left => Some(lane),
                (part, lane) if part == right => Some(per_part + lane),
                (part, _) => sources[..step].contains(&part).then_some(index),
            };
            let ty = if step + 1 >= sources.len() { result } else { source_type };
            let mut picks: Picks = (0..).zip(&origins).map(pick).collect();
            picks.resize(ty.lanes() as usize, None);
            let legality = self.legality;
            left = legality.shuffle(&mut self.builder(), ty, [left, right], &picks);
        }
        left
    }
}
