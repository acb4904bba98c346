//! `memcpy`, `memmove`, `memset` and `va_copy`: loads and stores if they are short, else calls.

use super::Context;
use super::build::{Build, Place, Values};
use lemmac_ir::{Access, Builder, Level, Op, Type, Value};
use smallvec::SmallVec;

/// The offsets and sizes of accesses of up to `widest` bytes that cover `length` bytes.
fn cover(length: u64, widest: u64, may_overlap: bool) -> SmallVec<[(u64, u64); 16]> {
    let (mut chunks, mut offset) = (SmallVec::new(), 0);
    while offset < length {
        let rest = length - offset;
        let overlapping = rest.next_power_of_two();
        let size = if may_overlap && offset != 0 && overlapping <= widest {
            overlapping
        } else {
            widest.min(1 << rest.ilog2())
        };
        offset = offset.min(length - size);
        chunks.push((offset, size));
        offset += size;
    }
    chunks
}

fn chunk_type(size: u64) -> Type {
    if size > 8 { Type::I8.with_lanes(size as u32) } else { Type::int(8 * size as u32) }
}

impl Context<'_> {
    pub(super) fn lower_transfer(&mut self, value: Value) {
        let is_sparing = self.function.op(value) == Op::MemMove || self.level == Level::O0;
        self.lower_transfer_within(value, if is_sparing { 6 } else { 16 });
    }

    pub(super) fn lower_transfer_within(&mut self, value: Value, most_chunks: u64) {
        let (inst, operands) = (self.function[value], self.function.operand_list(value));
        let widest = u64::from(self.legality.vector_widths()[1] / 8);
        let mut builder = self.function.before(value);
        if inst.op == Op::VaCopy {
            let [to, from] = [0, 1].map(|index| Place::new(operands[index], 8, Access::PLAIN));
            copy(&mut builder, to, from, &cover(self.legality.va_list_size(), widest, true), 2);
            return self.function.remove(value);
        }
        let length = builder.as_u64(operands[2]);
        let (to_align, from_align) = inst.transfer_aligns();
        let to = Place::new(operands[0], to_align, inst.access());
        // A vector's pattern costs an instruction, and a second one if the byte is not constant.
        let fills_words = inst.op == Op::MemSet && (builder.op(operands[1]) != Op::Int || length <= Some(widest));
        let widest = if fills_words { 8 } else { widest };
        if let Some(length) = length.filter(|&length| length <= most_chunks * widest) {
            let chunks = cover(length, widest, inst.access().is_plain());
            let from = Place::new(operands[1], from_align, inst.access());
            match inst.op {
                Op::MemSet => fill(&mut builder, to, operands[1], &chunks),
                // Two at a time, so that they can be paired.
                Op::MemCpy => copy(&mut builder, to, from, &chunks, 2),
                _ => copy(&mut builder, to, from, &chunks, usize::MAX),
            }
        } else {
            let (name, source) = match inst.op {
                Op::MemSet => ("memset", widen(&mut builder, operands[1], Type::I32)),
                Op::MemCpy => ("memcpy", operands[1]),
                _ => ("memmove", operands[1]),
            };
            let length = widen(&mut builder, operands[2], Type::I64);
            builder.call_library(name, Type::VOID, &[operands[0], source, length]);
        }
        self.function.remove(value);
    }
}

fn widen(builder: &mut Builder, value: Value, ty: Type) -> Value {
    match builder.as_u64(value) {
        Some(constant) => builder.int(ty, constant),
        None => builder.resize(Op::ZExt, value, ty),
    }
}

/// Loads `batch` chunks before it stores them.
fn copy(builder: &mut Builder, to: Place, from: Place, chunks: &[(u64, u64)], batch: usize) {
    for chunks in chunks.chunks(batch) {
        let load = |&(offset, size): &(u64, u64)| builder.load_from(chunk_type(size), from.plus(offset));
        let loaded: Values = chunks.iter().map(load).collect();
        for (&(offset, _), value) in chunks.iter().zip(loaded) {
            builder.store_to(value, to.plus(offset));
        }
    }
}

fn fill(builder: &mut Builder, to: Place, byte: Value, chunks: &[(u64, u64)]) {
    const EVERY_BYTE: u64 = u64::MAX / 0xff;
    let mut pattern = Value::NONE;
    for &(offset, size) in chunks {
        let ty = chunk_type(size);
        let value = if let Some(byte) = builder.as_u64(byte) {
            builder.int(ty, byte * EVERY_BYTE)
        } else if size == 1 {
            byte
        } else {
            if pattern.is_none() {
                let word = builder.cast(Op::ZExt, byte, Type::I64);
                pattern = builder.binary_with(Op::Mul, word, EVERY_BYTE as i64);
            }
            builder.cast(Op::Trunc, pattern, ty)
        };
        builder.store_to(value, to.plus(offset));
    }
}

#[cfg(test)]
mod tests {
    use super::cover;

    #[test]
    fn chunks_cover_exactly_the_length() {
        for (length, may_overlap) in (0..=100).flat_map(|length| [(length, false), (length, true)]) {
            let mut writes = vec![0; length];
            for (offset, size) in cover(length as u64, 16, may_overlap) {
                assert!(size.is_power_of_two() && size <= 16);
                writes[offset as usize..][..size as usize].iter_mut().for_each(|count| *count += 1);
            }
            assert!(writes.iter().all(|&count| count == 1 || (may_overlap && count == 2)), "{length}");
        }
        assert_eq!(cover(31, 16, true)[..], [(0, 16), (15, 16)]);
    }
}
