//! Moves lanes into place: shuffles merge the vectors and the constants, and inserts add the scalars.

use super::draft::Draft;
use super::gather::{Gatherer, source_in_place};
use super::pieces::{Lane, Lanes, Piece};
use lemmac_ir::{Inst, Op, Type, Value};
use smallvec::SmallVec;

type Picks = SmallVec<[Option<u32>; 16]>;

/// A vector, and which of its lanes each lane of the result takes.
struct Source {
    vector: Draft,
    picks: Picks,
}

fn in_place(picks: &[Option<u32>]) -> Picks {
    (0..).zip(picks).map(|(lane, pick)| pick.map(|_| lane)).collect()
}

/// The position of `item`, which is added if it is missing.
fn position_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let known = list.iter().position(|other| *other == item);
    known.unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    }) as u32
}

impl Gatherer<'_> {
    pub fn assemble(&mut self, ty: Type, lanes: &[Lane]) -> Draft {
        let width = self.drafts.lane_width(ty);
        let is_whole = |&value: &Value| self.drafts.piece_count(value, width) == Some(lanes.len() as u32);
        if let Some(whole) = source_in_place(lanes).filter(is_whole) {
            return self.drafts.cast(Draft::Existing(whole), ty);
        }
        match *lanes {
            [Some(piece)] if !ty.is_vector() => self.extract(ty, piece),
            _ if !ty.is_vector() => self.drafts.poison(ty),
            _ => self.truncation(ty, lanes).unwrap_or_else(|| self.assemble_vector(ty, lanes)),
        }
    }

    /// The low part of each lane of one vector.
    fn truncation(&mut self, ty: Type, lanes: &[Lane]) -> Option<Draft> {
        let value = lanes.iter().flatten().next()?.value;
        let source = self.drafts.function.ty(value);
        let are_integers = ty.is_int() && source.is_int() && source.is_vector() && source.lanes() == ty.lanes();
        (are_integers && source.width() > ty.width() && source.width().is_multiple_of(ty.width())).then_some(())?;
        let ratio = source.width() / ty.width();
        let low = |lane: u32| Piece { value, index: lane * ratio + self.drafts.significance(0, ratio) };
        let is_low = (0..).zip(lanes).all(|(lane, piece)| piece.is_none_or(|piece| piece == low(lane)));
        is_low.then(|| self.drafts.node(Inst::new(Op::Trunc, ty), &[Draft::Existing(value)]))
    }

    fn extract(&mut self, ty: Type, piece: Piece) -> Draft {
        let (source, width) = (self.drafts.function.ty(piece.value), self.drafts.lane_width(ty));
        if source.is_scalar_int() && ty.is_int() {
            let mut field = Draft::Existing(piece.value);
            let amount = self.drafts.significance(piece.index, source.width() / width) * width;
            if amount != 0 {
                let amount = Draft::Existing(self.drafts.function.int(source, amount.into()));
                field = self.drafts.node(Inst::new(Op::LShr, source), &[field, amount]);
            }
            return self.drafts.node(Inst::new(Op::Trunc, ty), &[field]);
        }
        let operands = [self.trim(ty, piece.value, &[Some(piece.index)]), self.drafts.index(piece.index)];
        self.drafts.node(Inst::new(Op::ExtractElement, ty), &operands)
    }

    /// `value` as a vector of `element`, of which only the picked lanes matter.
    fn trim(&mut self, element: Type, value: Value, picks: &[Option<u32>]) -> Draft {
        let count = self.drafts.types.bits_of(self.drafts.function.ty(value)) / self.drafts.lane_width(element);
        let ty = element.with_lanes(count);
        if !self.drafts.is_in_cone(value) || value == self.drafts.root {
            return self.drafts.cast(Draft::Existing(value), ty);
        }
        let wanted = (0..count).map(|index| picks.contains(&Some(index)).then_some(Piece { value, index }));
        self.gather(ty, &wanted.collect::<Lanes>())
    }

    fn assemble_vector(&mut self, ty: Type, lanes: &[Lane]) -> Draft {
        let (element, width) = (ty.scalar(), self.drafts.lane_width(ty));
        let lanes: Lanes = lanes.iter().map(|&lane| self.inserted_already(ty, lane, lanes).or(lane)).collect();
        let (mut vectors, mut scalars, mut constants) = (Vec::new(), Vec::new(), Vec::new());
        for (lane, &piece) in lanes.iter().enumerate().filter_map(|(lane, piece)| Some((lane, piece.as_ref()?))) {
            if !self.drafts.is_scalar(piece, width) {
                position_in(&mut vectors, piece.value);
                continue;
            }
            let scalar = self.drafts.cast(Draft::Existing(piece.value), element);
            match self.drafts.as_constant(scalar) {
                Some(constant) => constants.push((lane, constant)),
                None => scalars.push((lane, scalar)),
            }
        }
        let mut sources = Vec::new();
        for value in vectors {
            let pick = |lane: &Lane| lane.filter(|piece| piece.value == value).map(|piece| piece.index);
            let picks: Picks = lanes.iter().map(pick).collect();
            sources.push(Source { vector: self.trim(element, value, &picks), picks });
        }
        if let Some(repeated) = self.repeated_scalars(ty, &scalars) {
            sources.push(repeated);
            scalars.clear();
        }
        match (&*sources, &*constants) {
            (_, []) => {}
            ([only], &[(lane, constant)]) if self.is_placed(ty, only) => {
                scalars.push((lane, Draft::Existing(constant)))
            }
            ([only], _) => sources.push(self.constant_source(ty, self.drafts.ty(only.vector), &constants)),
            _ => sources.push(self.constant_source(ty, ty, &constants)),
        }
        let base = match sources.into_iter().reduce(|first, second| self.merge(ty, first, second)) {
            Some(merged) => self.place(ty, merged).vector,
            None => self.drafts.poison(ty),
        };
        scalars.into_iter().fold(base, |vector, (lane, scalar)| self.insert(vector, scalar, lane as u32))
    }

    /// The lane of another source into which this scalar was inserted.
    fn inserted_already(&self, ty: Type, lane: Lane, lanes: &[Lane]) -> Lane {
        let (function, scalar) = (&*self.drafts.function, lane?.value);
        lanes.iter().flatten().copied().find(|other| {
            function.op(other.value) == Op::InsertElement
                && function.operand(other.value, 1) == scalar
                && function.as_u64(function.operand(other.value, 2)) == Some(other.index.into())
                && self.drafts.piece_count(other.value, self.drafts.lane_width(ty))
                    == Some(function.ty(other.value).lanes())
        })
    }

    fn insert(&mut self, vector: Draft, scalar: Draft, lane: u32) -> Draft {
        let operands = [vector, scalar, self.drafts.index(lane)];
        self.drafts.node(Inst::new(Op::InsertElement, self.drafts.ty(vector)), &operands)
    }

    /// Inserts each scalar once, if a shuffle then saves instructions.
    fn repeated_scalars(&mut self, ty: Type, scalars: &[(usize, Draft)]) -> Option<Source> {
        let (mut distinct, mut picks) = (Vec::new(), Picks::from_elem(None, ty.lanes() as usize));
        for &(lane, scalar) in scalars {
            picks[lane] = Some(position_in(&mut distinct, scalar));
        }
        (distinct.len() + 1 < scalars.len()).then(|| {
            let empty = self.drafts.poison(ty);
            let vector = (0..).zip(distinct).fold(empty, |vector, (lane, scalar)| self.insert(vector, scalar, lane));
            Source { vector, picks }
        })
    }

    /// The constants in a vector of their partner's type if they fit, or else in their places.
    fn constant_source(&mut self, ty: Type, partner: Type, constants: &[(usize, Value)]) -> Source {
        let (mut members, mut picks) = (Vec::new(), Picks::from_elem(None, ty.lanes() as usize));
        for &(lane, constant) in constants {
            picks[lane] = Some(position_in(&mut members, constant));
        }
        let own = if members.len() <= partner.lanes() as usize { partner } else { ty };
        // One constant fills the vector, since a splat is the easier to make.
        let filler = if members.len() == 1 { members[0] } else { self.drafts.function.poison(ty.scalar()) };
        if own == ty {
            (members, picks) = (vec![filler; ty.lanes() as usize], in_place(&picks));
            constants.iter().for_each(|&(lane, constant)| members[lane] = constant);
        }
        members.resize(own.lanes() as usize, filler);
        Source { vector: Draft::Existing(self.drafts.function.aggregate(own, &members)), picks }
    }

    fn is_placed(&self, ty: Type, source: &Source) -> bool {
        self.drafts.ty(source.vector) == ty && source.picks == in_place(&source.picks)
    }

    fn place(&mut self, ty: Type, source: Source) -> Source {
        if self.is_placed(ty, &source) {
            return source;
        }
        Source { vector: self.drafts.shuffle(source.vector, None, &source.picks), picks: in_place(&source.picks) }
    }

    fn merge(&mut self, ty: Type, first: Source, second: Source) -> Source {
        let are_alike = self.drafts.ty(first.vector) == self.drafts.ty(second.vector);
        let [first, second] = [first, second].map(|source| {
            if are_alike || self.drafts.ty(source.vector) == ty { source } else { self.place(ty, source) }
        });
        let offset = self.drafts.ty(first.vector).lanes();
        let both = first.picks.iter().zip(&second.picks);
        let picks: Picks = both.map(|(first, second)| first.or(second.map(|lane| offset + lane))).collect();
        Source { vector: self.drafts.shuffle(first.vector, Some(second.vector), &picks), picks: in_place(&picks) }
    }
}
