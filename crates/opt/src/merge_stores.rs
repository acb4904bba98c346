//! Joins neighbouring stores of constants, or of the pieces of one integer, into wider ones.
//!
//! A run of stores through one base, with only arithmetic between them and no two overlapping, may happen in any
//! order. Equal neighbours in it are paired until none are left, and a pair is stored where the run's last store was.

use crate::alias::split_offset;
use lemmac_ir::{Function, Module, Op, Type, Value};
use smallvec::SmallVec;

const MAX_RUN: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Number(u64),
    /// The bits of `source` from `shift` up, with their bytes in this order or reversed.
    Bits {
        source: Value,
        shift: u32,
        is_reversed: bool,
    },
}

#[derive(Clone)]
struct Piece {
    offset: i64,
    width: u32,
    content: Content,
    /// The first has the lowest address.
    stores: SmallVec<[Value; 8]>,
}

fn content_of(function: &Function, mut source: Value) -> Content {
    if matches!(function.op(source), Op::Int | Op::Float) {
        return Content::Number(function.bits_of(source).low_u64());
    }
    let (width, mut shift) = (function.ty(source).width(), 0);
    if function.op(source) == Op::Trunc {
        source = function.operand(source, 0);
        if matches!(function.op(source), Op::LShr | Op::AShr)
            && let Some(amount) = function.as_u64(function.operand(source, 1))
            && amount <= (function.ty(source).width() - width).into()
        {
            (source, shift) = (function.operand(source, 0), amount as u32);
        }
    }
    Content::Bits { source, shift, is_reversed: false }
}

/// What one store of twice the width would hold, if that is no harder to make.
fn joined(low: &Piece, high: &Piece) -> Option<Content> {
    let width = Some(low.width).filter(|&width| width == high.width && width < 64)?;
    match (low.content, high.content) {
        _ if high.offset.checked_sub(low.offset) != Some((width / 8).into()) => None,
        (Content::Number(low), Content::Number(high)) => Some(Content::Number(low | high << width)),
        (
            Content::Bits { source, shift, is_reversed },
            Content::Bits { source: other, shift: next, is_reversed: too },
        ) if source == other && is_reversed == too => {
            if !is_reversed && next == shift + width {
                Some(low.content)
            } else {
                ((is_reversed || width == 8) && shift == next + width).then_some(Content::Bits {
                    source,
                    shift: next,
                    is_reversed: true,
                })
            }
        }
        _ => None,
    }
}

pub fn merge(module: &Module, function: &mut Function) -> bool {
    if module.types.layout().big_endian || module.triple.starts_with("amdgcn") {
        return false;
    }
    let (mut run, mut base, mut changed) = (Vec::new(), Value::NONE, false);
    for block in function.blocks().collect::<Vec<_>>() {
        let (mut value, mut last) = (function.first(block), Value::NONE);
        while value.is_some() {
            if !function.op(value).is_pure() {
                let found = piece_of(function, value);
                let is_apart = |new: &Piece, old: &Piece| {
                    new.offset.abs_diff(old.offset)
                        >= u64::from(if new.offset < old.offset { new.width } else { old.width } / 8)
                };
                let continues = found.as_ref().is_some_and(|(own, new)| {
                    *own == base && run.len() < MAX_RUN && run.iter().all(|old| is_apart(new, old))
                });
                if !continues {
                    changed |= run.len() > 1 && finish(function, &mut run, last);
                    run.clear();
                }
                if let Some((own, piece)) = found {
                    (base, last) = (own, value);
                    run.push(piece);
                }
            }
            value = function.next(value);
        }
    }
    changed
}

fn piece_of(function: &Function, store: Value) -> Option<(Value, Piece)> {
    if function.op(store) != Op::Store || !function[store].access().is_plain() {
        return None;
    }
    let (stored, (base, offset)) = (function.operand(store, 0), split_offset(function, function.operand(store, 1)));
    let width = match function.ty(stored) {
        ty @ (Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::HALF | Type::FLOAT) => ty.width(),
        _ => return None,
    };
    Some((base, Piece { offset, width, content: content_of(function, stored), stores: SmallVec::from_elem(store, 1) }))
}

fn finish(function: &mut Function, run: &mut Vec<Piece>, last: Value) -> bool {
    let count = run.len();
    run.sort_by_key(|piece| piece.offset);
    for width in [8, 16, 32] {
        run.dedup_by(|high, low| {
            let Some(content) = joined(low, high).filter(|_| low.width == width) else { return false };
            (low.content, low.width) = (content, 2 * width);
            low.stores.append(&mut high.stores);
            true
        });
    }
    let merged = || run.iter().filter(|piece| piece.stores.len() > 1);
    for piece in merged() {
        let (ty, first, mut builder) = (Type::int(piece.width), piece.stores[0], function.before(last));
        let stored = match piece.content {
            Content::Number(number) => builder.int(ty, number),
            Content::Bits { source, shift, is_reversed } => {
                let shifted = if shift == 0 { source } else { builder.binary_with(Op::LShr, source, shift.into()) };
                let bits = builder.cast(Op::Trunc, shifted, ty);
                if is_reversed { builder.node(Op::BSwap, ty, &[bits]) } else { bits }
            }
        };
        let (address, align) = (builder.operand(first, 1), builder[first].align());
        builder.store(stored, address, align);
    }
    merged().flat_map(|piece| &piece.stores).for_each(|&store| function.remove(store));
    run.len() < count
}
