//! Where the bits of a lane come from.
//!
//! Seen at some width, any value is a row of *pieces* in the order of memory, which a `bitcast` does not change. A
//! piece is poison if any of its bits is. Tracing a piece gives one of an operand that refines it.

use super::draft::Drafts;
use lemmac_ir::{Inst, Op, Type, Value, fold};
use smallvec::SmallVec;

/// No value is cut into more pieces.
pub(super) const MAX_PIECES: u32 = 64;
/// How many inserts and shuffles are searched for a constant.
const MAX_MOVES: usize = 16;
/// How deep a tree of shifts and `or` is searched for a field.
const MAX_FIELD_DEPTH: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct Piece {
    pub value: Value,
    pub index: u32,
}

/// `None` is poison, or a lane that nobody reads.
pub(super) type Lane = Option<Piece>;
pub(super) type Lanes = SmallVec<[Lane; 8]>;

/// The right operand with which an integer operation gives its left one.
pub(in crate::combine) fn right_identity(op: Op) -> Option<i64> {
    match op {
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => Some(0),
        Op::Mul | Op::UDiv | Op::SDiv => Some(1),
        Op::And => Some(-1),
        _ => None,
    }
}

impl Drafts<'_> {
    pub fn lane_width(&self, ty: Type) -> u32 {
        self.types.bits_of(ty.scalar())
    }

    /// How many pieces a value has, if it can be cut at this width.
    pub fn piece_count(&self, value: Value, width: u32) -> Option<u32> {
        let total = self.types.bits_of(self.function.ty(value));
        Some(total / width).filter(|&count| count * width == total && count <= MAX_PIECES)
    }

    /// A piece of a constant is a scalar of its own. Fails if the value cannot be cut.
    pub fn piece(&mut self, value: Value, index: u32, width: u32) -> Option<Lane> {
        let (ty, count) = (self.function.ty(value), self.piece_count(value, width)?);
        let mut piece = Piece { value, index };
        if self.function.is_constant(value) && (ty.is_vector() || count > 1) {
            let view = match self.lane_width(ty) == width {
                true => Some(value),
                false => {
                    let cast = Inst::new(Op::BitCast, Type::int(width).with_lanes(count));
                    fold(self.function, self.types, cast, &[value])
                }
            };
            let member = view.and_then(|view| self.function.constant_member(self.types, view, index.into()));
            piece = member.map_or(piece, |value| Piece { value, index: 0 });
        }
        Some((self.function.op(piece.value) != Op::Poison).then_some(piece))
    }

    pub fn lanes_of(&mut self, value: Value) -> Option<Lanes> {
        let ty = self.function.ty(value);
        (0..ty.lanes().max(1)).map(|lane| self.piece(value, lane, self.lane_width(ty))).collect()
    }

    /// Whether the piece is all of a scalar.
    pub fn is_scalar(&self, piece: Piece, width: u32) -> bool {
        let ty = self.function.ty(piece.value);
        !ty.is_vector() && self.lane_width(ty) == width
    }

    pub fn is_constant(&self, piece: Piece, width: u32) -> bool {
        self.function.is_constant(piece.value) && self.is_scalar(piece, width)
    }

    /// One of the `ratio` parts of a lane, each of this width.
    pub fn split(&mut self, lane: Lane, part: u32, ratio: u32, width: u32) -> Option<Lane> {
        lane.map_or(Some(None), |piece| self.piece(piece.value, piece.index * ratio + part, width))
    }

    /// The piece of this width that holds all of `parts` in their places.
    pub fn join(&mut self, parts: &[Lane], width: u32) -> Option<Lane> {
        let Some(first) = parts.iter().flatten().next() else { return Some(None) };
        let (ratio, value) = (parts.len() as u32, first.value);
        let index = first.index / ratio;
        let is_in_place =
            |(part, lane): (u32, &Lane)| lane.is_none_or(|piece| piece == Piece { value, index: index * ratio + part });
        (0..).zip(parts).all(is_in_place).then(|| self.piece(value, index, width))?
    }

    /// Converts between a piece's index and its rank from the least significant.
    pub fn significance(&self, index: u32, count: u32) -> u32 {
        if self.types.layout().big_endian { count - 1 - index } else { index }
    }

    /// The same piece, one instruction earlier.
    pub fn trace(&mut self, Piece { value, index }: Piece, width: u32) -> Option<Lane> {
        let inst = self.function[value];
        let own = self.lane_width(inst.ty);
        match inst.op {
            _ if !inst.op.is_pure() => None,
            Op::BitCast => self.piece(self.function.operand(value, 0), index, width),
            Op::ExtractElement => {
                let vector = self.function.operand(value, 0);
                let lanes = self.function.ty(vector).lanes();
                let lane = self.function.as_u64(self.function.operand(value, 1)).filter(|&lane| lane < lanes.into())?;
                self.piece(vector, lane as u32 * (own / width) + index, width)
            }
            _ if !inst.ty.is_vector() => {
                let rank = self.significance(index, own / width);
                self.field(value, rank, width, MAX_FIELD_DEPTH).filter(|&found| found != Some(Piece { value, index }))
            }
            Op::Trunc
                if own == width
                    && matches!(
                        self.function.op(self.function.operand(value, 0)),
                        Op::ShuffleVector | Op::InsertElement
                    ) =>
            {
                let source = self.function.operand(value, 0);
                let wide =
                    Some(self.function.ty(source).width()).filter(|wide| wide.is_multiple_of(width) && width >= 8)?;
                self.piece(source, index * (wide / width) + self.significance(0, wide / width), width)
            }
            Op::ZExt | Op::SExt if width < own && own.is_multiple_of(width) => {
                let (source, ratio) = (self.function.operand(value, 0), own / width);
                let is_source = self.lane_width(self.function.ty(source)) == width;
                (is_source && self.significance(index % ratio, ratio) == 0)
                    .then(|| self.piece(source, index / ratio, width))?
            }
            _ if own.is_multiple_of(width) => {
                let lane = self.trace_lane(value, index / (own / width))?;
                self.split(lane, index % (own / width), own / width, width)
            }
            _ if width.is_multiple_of(own) => {
                let lanes = index * (width / own)..(index + 1) * (width / own);
                let parts: Lanes = lanes.map(|lane| self.trace_lane(value, lane)).collect::<Option<_>>()?;
                if parts.contains(&None) { Some(None) } else { self.join(&parts, width) }
            }
            _ => None,
        }
    }

    /// The piece of this rank in a scalar, past the casts and the shifts that only move it.
    fn field(&mut self, value: Value, rank: u32, width: u32, depth: u32) -> Option<Lane> {
        let count = self.piece_count(value, width)?;
        let zero = self.function.zero(Type::int(width));
        let zero = Some(Piece { value: zero, index: 0 });
        if rank >= count {
            return Some(zero);
        }
        let op = self.function.op(value);
        let mut operand = |index, rank| {
            let operand = self.function.operand(value, index);
            self.field(operand, rank, width, depth - 1)
        };
        let traced = match op {
            _ if depth == 0 => None,
            Op::Trunc | Op::ZExt => operand(0, rank),
            Op::SExt if rank == 0 => operand(0, rank),
            Op::Or => match (operand(0, rank), operand(1, rank)) {
                (Some(left), right) if left == zero => right,
                (left, right) => left.filter(|_| right == Some(zero)),
            },
            Op::Shl | Op::LShr => {
                let (source, amount) = (self.function.operand(value, 0), self.function.operand(value, 1));
                let is_number = self.function.op(amount) == Op::Int;
                let amount = is_number.then(|| self.function.bits_of(amount).to_u128()).flatten();
                let amount = amount.filter(|&amount| amount < (count * width).into()).map(|amount| amount as u32);
                amount.filter(|amount| amount.is_multiple_of(width)).and_then(|amount| {
                    let rank =
                        if op == Op::Shl { rank.checked_sub(amount / width) } else { Some(rank + amount / width) };
                    rank.map_or(Some(zero), |rank| self.field(source, rank, width, depth - 1))
                })
            }
            _ => None,
        };
        traced.or_else(|| self.piece(value, self.significance(rank, count), width))
    }

    /// Traces a lane through an insert or a shuffle.
    pub fn trace_move(&mut self, vector: Value, lane: u32) -> Option<Lane> {
        let (op, width) = (self.function.op(vector), self.lane_width(self.function.ty(vector)));
        if !matches!(op, Op::InsertElement | Op::ShuffleVector) {
            return None;
        }
        let [first, second, selector] = [0, 1, 2].map(|index| self.function.operand(vector, index));
        let lanes = self.function.ty(first).lanes();
        if op == Op::InsertElement {
            let place = self.function.as_u64(selector).filter(|&place| place < lanes.into())?;
            return if place == lane.into() { self.piece(second, 0, width) } else { self.piece(first, lane, width) };
        }
        let pick = self.function.constant_member(self.types, selector, lane.into())?;
        let Some(pick) = self.function.as_u64(pick).map(|pick| pick as u32) else { return Some(None) };
        self.piece(if pick < lanes { first } else { second }, pick % lanes, width)
    }

    fn constant_in_lane(&mut self, value: Value, lane: u32) -> Option<Value> {
        let ty = self.function.ty(value);
        let width = self.lane_width(ty);
        let mut found = self.piece(value, if ty.is_vector() { lane } else { 0 }, width)?;
        for _ in 0..MAX_MOVES {
            match found {
                None => return Some(self.function.poison(ty.scalar())),
                Some(piece) if self.is_constant(piece, width) => return Some(piece.value),
                Some(piece) if self.function.op(piece.value) == Op::And && self.function.ty(piece.value) == ty => {
                    let mask = self.piece(self.function.operand(piece.value, 1), piece.index, width)??;
                    return self
                        .function
                        .is_zero(mask.value)
                        .then_some(mask.value)
                        .filter(|_| self.is_scalar(mask, width));
                }
                Some(piece) => found = self.trace_move(piece.value, piece.index)?,
            }
        }
        None
    }

    /// Also traces it through an operation whose constants decide that lane.
    fn trace_lane(&mut self, vector: Value, lane: u32) -> Option<Lane> {
        let (inst, operands) = (self.function[vector], self.function.operand_list(vector));
        if !inst.op.is_lanewise() || inst.op == Op::Freeze {
            return self.trace_move(vector, lane);
        }
        let (element, width) = (inst.ty.scalar(), self.lane_width(inst.ty));
        let known: SmallVec<[_; 3]> = operands.iter().map(|&operand| self.constant_in_lane(operand, lane)).collect();
        let strict = if inst.op == Op::Select { &known[..1] } else { &known[..] };
        if strict.iter().flatten().any(|&constant| self.function.op(constant) == Op::Poison) {
            return Some(None);
        }
        if inst.op == Op::Select {
            return self.piece(operands[2 - self.function.as_u64(known[0]?)? as usize], lane, width);
        }
        if let Some(constants) = known.iter().copied().collect::<Option<SmallVec<[Value; 3]>>>() {
            let mut scalar = inst;
            scalar.ty = element;
            let folded = fold(self.function, self.types, scalar, &constants)?;
            return self.piece(folded, 0, width);
        }
        let identity = right_identity(inst.op)?;
        let identity = self.function.signed_int(element, identity);
        let side = if known[1].is_none() && inst.op.is_commutative() { 0 } else { 1 };
        let constant = known[side]?;
        let absorbs = match inst.op {
            Op::And | Op::Mul => self.function.is_zero(constant),
            op => op == Op::Or && self.function.as_i64(constant) == Some(-1),
        };
        if absorbs {
            return self.piece(constant, 0, width);
        }
        (constant == identity).then(|| self.piece(operands[1 - side], lane, width))?
    }
}
