//! A value as the 32-bit words in which LLVM's calling convention passes it.
//!
//! Each member of an aggregate and each element of a vector starts a word, but elements of 16 bits go two to a word.
//! The readers bound how deep types nest.

use lemmac_codegen::prepare::build::Build;
use lemmac_ir::{Builder, Inst, Kind, Op, Type, Types, Value};

fn is_paired(types: &Types, ty: Type) -> bool {
    ty.lanes() > 1 && types.bits_of(ty.scalar()) == 16
}

fn members(types: &Types, ty: Type) -> impl Iterator<Item = (u32, Type)> {
    (0..types.member_count(ty)).filter_map(move |index| Some((index as u32, types.member(ty, index)?)))
}

pub(super) fn count(types: &Types, ty: Type) -> u64 {
    match ty.kind() {
        _ if ty == Type::VOID => 0,
        Kind::Array => {
            types.member(ty, 0).map_or(0, |first| count(types, first).saturating_mul(types.member_count(ty)))
        }
        _ if ty.is_aggregate() => members(types, ty).map(|member| count(types, member.1)).fold(0, u64::saturating_add),
        _ if is_paired(types, ty) => ty.lanes().div_ceil(2).into(),
        _ => u64::from(ty.lanes().max(1)) * u64::from(types.bits_of(ty.scalar()).div_ceil(32)),
    }
}

/// The first lanes of a vector, or all of them and the last again.
pub(super) fn with_length(builder: &mut Builder, vector: Value, lanes: u32) -> Value {
    let ty = builder.ty(vector);
    if lanes == ty.lanes() {
        return vector;
    }
    let unused = builder.poison(Type::I32);
    let pick = |lane: u32| if lane < ty.lanes() { builder.int(Type::I32, lane.into()) } else { unused };
    let picks: Vec<Value> = (0..lanes).map(pick).collect();
    let picks = builder.aggregate(Type::I32.with_lanes(lanes), &picks);
    builder.node(Op::ShuffleVector, ty.with_lanes(lanes), &[vector, vector, picks])
}

/// Appends a value's words, which are integers of 2 to 32 bits. `extension` fills a scalar's last word.
pub(super) fn split(builder: &mut Builder, types: &Types, value: Value, extension: Option<Op>, out: &mut Vec<Value>) {
    let ty = builder.ty(value);
    if ty.is_aggregate() {
        for (index, member) in members(types, ty).filter(|member| count(types, member.1) > 0) {
            let member = builder.build(Inst::new(Op::ExtractValue, member).with_extra(index), &[value]);
            split(builder, types, member, None, out);
        }
    } else if is_paired(types, ty) {
        let words = ty.lanes().div_ceil(2);
        let even = with_length(builder, value, 2 * words);
        let packed = builder.cast(Op::BitCast, even, if words > 1 { Type::I32.with_lanes(words) } else { Type::I32 });
        split(builder, types, packed, None, out);
    } else if ty.is_vector() {
        for lane in 0..ty.lanes() {
            let element = builder.extract_lane(value, lane);
            split(builder, types, element, None, out);
        }
    } else {
        let width = types.bits_of(ty);
        let mut bits = builder.cast(if ty.is_ptr() { Op::PtrToInt } else { Op::BitCast }, value, Type::int(width));
        if let Some(extension) = extension.or((width % 32 == 1).then_some(Op::ZExt)) {
            bits = builder.cast(extension, bits, Type::int(width.next_multiple_of(32)));
        }
        for start in (0..width).step_by(32) {
            let shifted = if start == 0 { bits } else { builder.binary_with(Op::LShr, bits, start.into()) };
            out.push(builder.cast(Op::Trunc, shifted, Type::int(builder.ty(bits).width().min(32))));
        }
    }
}

/// Builds a value from the next of some words of type `i32`.
pub(super) fn join(builder: &mut Builder, types: &Types, ty: Type, words: &mut dyn Iterator<Item = Value>) -> Value {
    if ty.is_aggregate() {
        let filled = members(types, ty).filter(|member| count(types, member.1) > 0);
        return filled.fold(builder.undef(ty), |whole, (index, member)| {
            let member = join(builder, types, member, words);
            builder.build(Inst::new(Op::InsertValue, ty).with_extra(index), &[whole, member])
        });
    }
    if is_paired(types, ty) {
        let count = ty.lanes().div_ceil(2);
        let packed = join(builder, types, if count > 1 { Type::I32.with_lanes(count) } else { Type::I32 }, words);
        let even = builder.cast(Op::BitCast, packed, ty.with_lanes(2 * count));
        return with_length(builder, even, ty.lanes());
    }
    if ty.is_vector() {
        return (0..ty.lanes()).fold(builder.poison(ty), |vector, lane| {
            let element = join(builder, types, ty.scalar(), words);
            builder.insert_lane(vector, element, lane)
        });
    }
    let width = types.bits_of(ty);
    let wide = Type::int(width.next_multiple_of(32));
    let bits = (0..width).step_by(32).zip(words).fold(Value::NONE, |below, (start, word)| {
        let word = builder.cast(Op::ZExt, word, wide);
        if start == 0 {
            return word;
        }
        let shifted = builder.binary_with(Op::Shl, word, start.into());
        builder.binary(Op::Or, below, shifted)
    });
    let bits = builder.cast(Op::Trunc, bits, Type::int(width));
    builder.cast(if ty.is_ptr() { Op::IntToPtr } else { Op::BitCast }, bits, ty)
}
