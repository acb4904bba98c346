//! Spells out `memcpy`, `memmove` and `memset`, whose two ends may be in different spaces, as loads and stores.

use super::all_values;
use lemmac_codegen::prepare::build::split_before;
use lemmac_ir::{Builder, Function, Inst, IntPredicate, Op, Type, Value};

const MAX_UNROLLED_BYTES: u64 = 128;

struct Transfer {
    inst: Inst,
    destination: Value,
    /// An address, or the byte of a `memset`.
    source: Value,
}

pub(super) fn expand(function: &mut Function) {
    for value in all_values(function) {
        if !matches!(function.op(value), Op::MemCpy | Op::MemMove | Op::MemSet) {
            continue;
        }
        let transfer = Transfer {
            inst: function[value],
            destination: function.operand(value, 0),
            source: function.operand(value, 1),
        };
        match function.as_u64(function.operand(value, 2)) {
            Some(length @ ..=MAX_UNROLLED_BYTES) => transfer.unrolled(&mut function.before(value), length),
            length => {
                transfer.in_loop(function, value, if length.is_some_and(|length| length % 4 == 0) { 4 } else { 1 })
            }
        }
        function.remove(value);
    }
}

impl Transfer {
    fn access(&self, op: Op, ty: Type, offset: u64) -> Inst {
        let (destination, source) = self.inst.transfer_aligns();
        Inst::new(op, ty)
            .with_align(offset | if op == Op::Load { source } else { destination })
            .with_access(self.inst.access())
    }

    /// `multiple` is something that the offset is a multiple of.
    fn read(&self, builder: &mut Builder, offset: Value, bytes: u64, multiple: u64) -> Value {
        let ty = Type::int(8 * bytes as u32);
        if self.inst.op == Op::MemSet {
            let byte = builder.cast(Op::ZExt, self.source, ty);
            return builder.binary_with(Op::Mul, byte, 0x0101_0101);
        }
        let address = step(builder, self.source, offset);
        builder.build(self.access(Op::Load, ty, multiple), &[address])
    }

    fn write(&self, builder: &mut Builder, data: Value, offset: Value, multiple: u64) {
        let address = step(builder, self.destination, offset);
        builder.build(self.access(Op::Store, Type::VOID, multiple), &[data, address]);
    }

    /// All is read before anything is written, which also serves `memmove`.
    fn unrolled(&self, builder: &mut Builder, length: u64) {
        let (mut pieces, mut done) = (Vec::new(), 0);
        while done < length {
            let (bytes, offset) = (1 << (length - done).min(4).ilog2(), builder.int(Type::I64, done));
            pieces.push((self.read(builder, offset, bytes, done), offset, done));
            done += bytes;
        }
        pieces.into_iter().for_each(|(data, offset, done)| self.write(builder, data, offset, done));
    }

    fn in_loop(&self, function: &mut Function, transfer: Value, bytes: u64) {
        let ((head, after), body) = (split_before(function, transfer), function.add_block());
        let (zero, builder) = (function.int(Type::I64, 0), &mut function.at_end(head, self.inst.loc));
        let length = builder.resize(Op::ZExt, builder.operand(transfer, 2), Type::I64);
        let goes_down = (self.inst.op == Op::MemMove).then(|| {
            let [to, from] =
                [self.destination, self.source].map(|pointer| builder.cast(Op::AddrSpaceCast, pointer, Type::PTR));
            builder.icmp(IntPredicate::Ugt, to, from)
        });
        let is_empty = builder.icmp(IntPredicate::Eq, length, zero);
        builder.branch(is_empty, after, body);
        let (done, builder) = (function.add_phi(body, Type::I64, &[zero]), &mut function.at_end(body, self.inst.loc));
        let next = builder.binary_with(Op::Add, done, bytes as i64);
        let offset = goes_down.map_or(done, |goes_down| {
            let from_end = builder.binary(Op::Sub, length, next);
            builder.select(goes_down, from_end, done)
        });
        let data = self.read(builder, offset, bytes, bytes);
        self.write(builder, data, offset, bytes);
        let has_more = builder.icmp(IntPredicate::Ult, next, length);
        builder.branch(has_more, body, after);
        function.push_phi_operand(done, next);
    }
}

fn step(builder: &mut Builder, base: Value, offset: Value) -> Value {
    builder.build(Inst::new(Op::PtrAdd, builder.ty(base)).with_extra(1), &[base, offset])
}
