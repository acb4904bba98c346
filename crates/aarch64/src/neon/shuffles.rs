//! Finds the instruction that makes a shuffle.
//!
//! The shuffle is restated on the bytes of two registers, so that it matches at any lane size and whatever the widths
//! of its sources. Each permuting instruction is tried with each choice of operands. The rest take a table lookup.

use super::{for_type, machine_node};
use crate::rows::*;
use lemmac_codegen::machine::Opcode;
use lemmac_ir::{Builder, Op, Type, Value};
use smallvec::SmallVec;

/// From a lane of the result and the number of lanes, to a lane of both operands in a row.
type Permutation = fn(u32, u32) -> u32;

const PERMUTATIONS: [([Opcode; 2], Permutation); 6] = [
    ([ZIP1_VD, ZIP1_VQ], |lane, count| lane / 2 + lane % 2 * count),
    ([ZIP2_VD, ZIP2_VQ], |lane, count| count / 2 + lane / 2 + lane % 2 * count),
    ([UZP1_VD, UZP1_VQ], |lane, _| 2 * lane),
    ([UZP2_VD, UZP2_VQ], |lane, _| 2 * lane + 1),
    ([TRN1_VD, TRN1_VQ], |lane, count| lane - lane % 2 + lane % 2 * count),
    ([TRN2_VD, TRN2_VQ], |lane, count| lane - lane % 2 + 1 + lane % 2 * count),
];

/// With the bytes within which they reverse the lanes.
const REVERSALS: [([Opcode; 2], u32); 3] =
    [([REV16_VD, REV16_VQ], 2), ([REV32_VD, REV32_VQ], 4), ([REV64_VD, REV64_VQ], 8)];

/// Byte `to` of the result is byte `from` of `source`.
#[derive(Clone, Copy)]
struct Move {
    to: u32,
    source: Value,
    from: u32,
}

struct Shuffle {
    sources: [Value; 2],
    moves: SmallVec<[Move; 16]>,
}

pub fn shuffle(builder: &mut Builder, result: Type, sources: [Value; 2], picks: &[Option<u32>]) -> Value {
    let (size, source_type) = (result.width() / 8, builder.ty(sources[0]));
    let mut moves = SmallVec::new();
    for (lane, pick) in (0..).zip(picks).filter_map(|(lane, &pick)| Some((lane, pick?))) {
        let (source, start) = (sources[(pick / source_type.lanes()) as usize], pick % source_type.lanes() * size);
        moves.extend((0..size).map(|byte| Move { to: lane * size + byte, source, from: start + byte }));
    }
    let shuffle = Shuffle { sources, moves };
    let (first, is_narrow) = (shuffle.moves[0], result.total_width() == 64);
    if is_narrow && source_type != result {
        for (op, start) in [(Op::LowHalf, 0), (Op::HighHalf, 8)] {
            if shuffle.moves.iter().all(|step| step.source == first.source && step.from == step.to + start) {
                return builder.node(op, result, &[first.source]);
            }
        }
    }
    if let Some(value) = shuffle.in_one_instruction(builder, result) {
        return value;
    }
    if is_narrow && let Some(wide) = shuffle.in_one_instruction(builder, result.with_lanes(2 * result.lanes())) {
        return builder.node(Op::LowHalf, result, &[wide]);
    }
    shuffle.look_up(builder, result)
}

impl Shuffle {
    /// Operands with which `pick` gives the shuffle, on vectors of `bytes` bytes in lanes of `size` bytes.
    fn operands_for(&self, bytes: u32, size: u32, pick: impl Fn(u32) -> u32) -> Option<[Value; 2]> {
        let mut operands = [None; 2];
        for step in &self.moves {
            let byte = pick(step.to / size) * size + step.to % size;
            if byte % bytes != step.from || *operands[(byte / bytes) as usize].get_or_insert(step.source) != step.source
            {
                return None;
            }
        }
        Some(operands.map(|operand| operand.unwrap_or(self.moves[0].source)))
    }

    fn in_one_instruction(&self, builder: &mut Builder, ty: Type) -> Option<Value> {
        let (bytes, first) = (ty.total_width() / 8, self.moves[0]);
        let mut node = |rows, registers: &[Value], immediates: &[i64]| {
            Some(machine_node(builder, for_type(rows, ty), ty, registers, immediates))
        };
        for log_size in (0..bytes.ilog2()).rev() {
            let (size, log_size) = (1 << log_size, i64::from(log_size));
            let index = first.from / size;
            if self.operands_for(16, size, |_| index).is_some() {
                return node([DUP_LANE_VD, DUP_LANE_VQ], &[first.source], &[log_size, index.into()]);
            }
            for (rows, permutation) in PERMUTATIONS {
                if let Some(operands) = self.operands_for(bytes, size, |lane| permutation(lane, bytes / size)) {
                    return node(rows, &operands, &[log_size]);
                }
            }
            for (rows, group) in REVERSALS.into_iter().filter(|&(_, group)| group > size) {
                if self.operands_for(bytes, size, |lane| lane ^ (group / size - 1)).is_some() {
                    return node(rows, &[first.source], &[log_size]);
                }
            }
        }
        let start = first.from.wrapping_sub(first.to) % bytes;
        if let Some(operands) = self.operands_for(bytes, 1, |byte| byte + start) {
            return node([EXT_VD, EXT_VQ], &operands, &[start.into()]);
        }
        self.sources.into_iter().find_map(|base| self.replace_one_lane(builder, ty, base))
    }

    fn replace_one_lane(&self, builder: &mut Builder, ty: Type, base: Value) -> Option<Value> {
        let odd = self
            .moves
            .iter()
            .find(|step| step.source != base || step.from != step.to)
            .filter(|_| builder.ty(base) == ty)?;
        let log_size = (0..4).find(|log_size| {
            let (to, from) = (odd.to >> log_size, odd.from >> log_size);
            self.moves.iter().all(|step| match step.to >> log_size == to {
                true => step.source == odd.source && step.from == (from << log_size) + step.to % (1 << log_size),
                false => step.source == base && step.from == step.to,
            })
        })?;
        let immediates = [log_size, odd.to >> log_size, odd.from >> log_size].map(i64::from);
        Some(machine_node(builder, for_type([INS_LANE_VD, INS_LANE_VQ], ty), ty, &[base, odd.source], &immediates))
    }

    /// Two wide sources take two lookups, which costs less than moving them into adjacent registers.
    fn look_up(&self, builder: &mut Builder, ty: Type) -> Value {
        let [left, right] = self.sources;
        let indices = |builder: &mut Builder, index: &dyn Fn(&Move) -> Option<u32>| {
            let mut lanes =
                SmallVec::<[Value; 16]>::from_elem(builder.int(Type::I8, 0xff), ty.total_width() as usize / 8);
            for (step, index) in self.moves.iter().filter_map(|step| Some((step, index(step)?))) {
                lanes[step.to as usize] = builder.int(Type::I8, index.into());
            }
            builder.aggregate(Type::I8.with_lanes(lanes.len() as u32), &lanes)
        };
        let first_lookup = for_type([TBL1_VD, TBL1_VQ], ty);
        if left != right && self.moves.iter().all(|step| step.from < 8) {
            let table = machine_node(builder, ZIP1_VQ, Type::I8.with_lanes(16), &self.sources, &[3]);
            let indices = indices(builder, &|step| Some(step.from + 8 * u32::from(step.source == right)));
            return machine_node(builder, first_lookup, ty, &[table, indices], &[]);
        }
        let from_left = indices(builder, &|step| (step.source == left).then_some(step.from));
        let partial = machine_node(builder, first_lookup, ty, &[left, from_left], &[]);
        if left == right {
            return partial;
        }
        let from_right = indices(builder, &|step| (step.source == right).then_some(step.from));
        machine_node(builder, for_type([TBX1_VD, TBX1_VQ], ty), ty, &[partial, right, from_right], &[])
    }
}
