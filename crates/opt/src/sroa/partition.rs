//! Chooses the pieces into which an alloca is cut.
//!
//! The bounds of every access cut it, except inside an access to a float, a pointer or a vector: an integer is cheap
//! to put together from pieces, and these are not. A piece that only `memcpy` and `memset` touch stays in memory if it
//! is large.

use super::bits::{MAX_MIXED_BYTES, Span, is_convertible};
use lemmac_ir::{Type, Types, Value};

/// Bytes that are only copied around become integers up to this size.
const MAX_COPIED_BYTES: u64 = 32;
/// Each `memcpy` and `memset` becomes an access for each piece, so their product is bounded.
const MAX_TRANSFER_PIECES: usize = 256;

#[derive(Clone, Copy)]
pub struct Access {
    pub instruction: Value,
    pub span: Span,
    /// `void` for `memcpy`, `memmove` and `memset`.
    pub ty: Type,
    pub is_read: bool,
}

#[derive(Clone, Copy)]
pub struct Piece {
    pub span: Span,
    /// `void` if it stays in the old alloca.
    pub ty: Type,
    pub is_read: bool,
    /// Whether a load or a store covers exactly this piece, and so chose its type.
    is_exact: bool,
    is_typed: bool,
    pub slot: Value,
}

#[derive(Default)]
pub struct Partition {
    pub pieces: Vec<Piece>,
    cuts: Vec<u64>,
    solid: Vec<Span>,
}

impl Partition {
    /// The indices of the pieces that hold some of these bytes.
    pub fn covering(&self, span: Span) -> std::ops::Range<usize> {
        let first = self.pieces.partition_point(|piece| piece.span.end <= span.start);
        first..first + self.pieces[first..].partition_point(|piece| piece.span.start < span.end)
    }

    /// Returns whether splitting is possible and worth it.
    pub fn compute(&mut self, types: &Types, accesses: &[Access]) -> bool {
        self.cut(accesses);
        let mut transfer_pieces = 0;
        for access in accesses {
            let range = self.covering(access.span);
            if access.ty == Type::VOID {
                transfer_pieces += range.len();
            }
            if transfer_pieces > MAX_TRANSFER_PIECES {
                return false;
            }
            for piece in &mut self.pieces[range] {
                piece.is_read |= access.is_read;
                piece.is_typed |= access.ty != Type::VOID;
                // Of the accesses to the same bytes, an integer is the cheapest to convert.
                let is_better = !piece.is_exact || piece.ty.is_scalar_int();
                if access.ty != Type::VOID && access.span == piece.span && is_better {
                    (piece.ty, piece.is_exact) = (access.ty, true);
                }
            }
        }
        self.choose_remaining_types();
        let is_possible = |access: &Access| {
            self.pieces[self.covering(access.span)].iter().filter(|piece| piece.ty != Type::VOID).all(|piece| {
                let converts = |ty, span: Span| is_convertible(types, ty) && span.size() <= MAX_MIXED_BYTES;
                match access.ty {
                    ty if ty == piece.ty && access.span == piece.span => true,
                    Type::VOID => converts(piece.ty, piece.span),
                    ty => converts(ty, access.span) && converts(piece.ty, piece.span),
                }
            })
        };
        self.pieces.iter().any(|piece| piece.ty != Type::VOID || !piece.is_read) && accesses.iter().all(is_possible)
    }

    fn cut(&mut self, accesses: &[Access]) {
        self.cuts.clear();
        self.cuts.extend(accesses.iter().flat_map(|access| [access.span.start, access.span.end]));
        self.cuts.sort_unstable();
        self.cuts.dedup();
        self.solid.clear();
        let solid = accesses.iter().filter(|access| access.ty != Type::VOID && !access.ty.is_scalar_int());
        self.solid.extend(solid.map(|access| access.span));
        self.solid.sort_unstable();
        let (mut solid, mut covered_to) = (self.solid.iter().peekable(), 0);
        self.cuts.retain(|&cut| {
            while let Some(span) = solid.next_if(|span| span.start < cut) {
                covered_to = covered_to.max(span.end);
            }
            cut >= covered_to
        });
        self.pieces.clear();
        self.pieces.extend(self.cuts.windows(2).map(|ends| Piece {
            span: Span { start: ends[0], end: ends[1] },
            ty: Type::VOID,
            is_read: false,
            is_exact: false,
            is_typed: false,
            slot: Value::NONE,
        }));
    }

    fn choose_remaining_types(&mut self) {
        for index in 0..self.pieces.len() {
            let piece = self.pieces[index];
            let is_spare = piece.ty.is_scalar_int() && !piece.ty.width().is_multiple_of(8);
            if piece.is_typed {
                if !piece.is_exact || is_spare {
                    // A piece too wide for an integer gets one all the same, and then fails the test of its accesses.
                    self.pieces[index].ty = Type::int(8 * piece.span.size().min(2 * MAX_MIXED_BYTES) as u32);
                }
            } else if piece.is_read && piece.span.size() <= MAX_COPIED_BYTES {
                let mut start = piece.span.start;
                while start < piece.span.end {
                    let size = 1 << (piece.span.end - start).ilog2().min(start.trailing_zeros()).min(3);
                    let span = Span { start, end: start + size };
                    let word = Piece { span, ty: span.integer(), ..piece };
                    if start == piece.span.start {
                        self.pieces[index] = word
                    } else {
                        self.pieces.push(word)
                    }
                    start = span.end;
                }
            }
        }
        self.pieces.sort_unstable_by_key(|piece| piece.span.start);
    }
}
