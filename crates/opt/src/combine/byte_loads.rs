//! An integer that is put together from neighbouring bytes is one load, swapped if the order is not the target's.

use super::Walk;
use crate::alias::split_offset;
use lemmac_ir::{Inst, Op, Type, Value};

/// Enough for eight bytes in a chain, each with its shift and its extension.
const MAX_DEPTH: u32 = 11;

/// Where a byte of the value comes from.
#[derive(Clone, Copy)]
struct Source {
    load: Value,
    /// From the base that all share.
    offset: i64,
}

#[derive(Default)]
struct Bytes {
    base: Value,
    /// From the least significant. The others are zero.
    sources: [Option<Source>; 8],
}

impl Walk<'_> {
    pub(super) fn merge_loads(&mut self, root: Value) -> Option<Value> {
        let ty = self.function.ty(root);
        if !ty.is_scalar_int() || !(16..=64).contains(&ty.width()) || self.module.types.layout().big_endian {
            return None;
        }
        let mut bytes = Bytes::default();
        self.trace_bytes(root, root, 0..ty.width() as usize / 8, &mut bytes, 0)?;
        let start = bytes.sources.iter().position(Option::is_some)?;
        let count = bytes.sources.iter().flatten().count();
        let (first, last) = (bytes.sources[start]?, bytes.sources[start + count - 1]?);
        let (lowest, step) = if first.offset < last.offset { (first, 1) } else { (last, -1) };
        let is_in_place = |(distance, source): (i64, &Option<Source>)| {
            source.is_some_and(|source| source.offset == first.offset.wrapping_add(step * distance))
        };
        if !matches!(count, 2 | 4 | 8) || !(0..).zip(&bytes.sources[start..start + count]).all(is_in_place) {
            return None;
        }
        let (narrow, address) = (Type::int(8 * count as u32), self.function.operand(lowest.load, 0));
        let mut value =
            self.build(root, Inst::new(Op::Load, narrow).with_aux(self.function[lowest.load].aux), &[address]);
        if step < 0 {
            value = self.build(root, Inst::new(Op::BSwap, narrow), &[value]);
        }
        if narrow != ty {
            value = self.build(root, Inst::new(Op::ZExt, ty), &[value]);
        }
        let shift = self.function.int(ty, 8 * start as u64);
        Some(self.build(root, Inst::new(Op::Shl, ty), &[value, shift]))
    }

    /// Notes the bytes of `value`, whose lowest is at the start of `room`. Fails if one would be cut off past its end.
    fn trace_bytes(
        &mut self,
        root: Value,
        value: Value,
        room: std::ops::Range<usize>,
        bytes: &mut Bytes,
        depth: u32,
    ) -> Option<()> {
        let inst = self.function[value];
        if depth > MAX_DEPTH || depth != 0 && inst.uses() != 1 {
            return None;
        }
        let size = inst.ty.width() as usize / 8;
        let room = room.start..room.end.min(room.start + size);
        let operand = |index| self.function.operand(value, index);
        let load = match inst.op {
            Op::Or => {
                let [left, right] = [0, 1].map(operand);
                self.trace_bytes(root, right, room.clone(), bytes, depth + 1)?;
                return self.trace_bytes(root, left, room, bytes, depth + 1);
            }
            Op::Shl => {
                let amount = self.function.as_u64(operand(1)).filter(|&amount| amount % 8 == 0 && amount < 64)?;
                return self.trace_bytes(
                    root,
                    operand(0),
                    room.start + amount as usize / 8..room.end,
                    bytes,
                    depth + 1,
                );
            }
            Op::ZExt => return self.trace_bytes(root, operand(0), room, bytes, depth + 1),
            Op::BSwap => operand(0),
            _ => value,
        };
        let record = self.function[load];
        if record.op != Op::Load || record.uses() != 1 || 8 * room.len() != record.ty.width() as usize {
            return None;
        }
        let (base, offset) = split_offset(self.function, self.function.operand(load, 0));
        if bytes.base.is_some() && bytes.base != base || !self.can_repeat_load(load, root) {
            return None;
        }
        bytes.base = base;
        for (index, slot) in bytes.sources[room].iter_mut().enumerate() {
            let index = if inst.op == Op::BSwap { size - 1 - index } else { index };
            if slot.replace(Source { load, offset: offset.wrapping_add(index as i64) }).is_some() {
                return None;
            }
        }
        Some(())
    }
}
