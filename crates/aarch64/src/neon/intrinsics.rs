//! Lowers calls of `llvm.aarch64.neon.*`: to generic operations where there are some, so that rules can combine them,
//! and else to the row of the same name. Those on register tuples stay calls. So does one whose types do not fit its
//! name, for selection to refuse.

use super::{log_size, machine_node};
use crate::AArch64;
use crate::rows::ROWS;
use lemmac_codegen::machine::Opcode;
use lemmac_codegen::prepare::build::{Build, Place};
use lemmac_codegen::{Legality, Target};
use lemmac_ir::{Access, Builder, Inst, Op, Type, Types, Value};
use smallvec::SmallVec;

/// `full_name` is without its `llvm.aarch64.`.
pub fn lower_intrinsic(
    builder: &mut Builder,
    types: &Types,
    full_name: &str,
    result: Type,
    arguments: &[Value],
) -> Option<Value> {
    let rest = ["neon.scalar.", "neon.", "sisd."].iter().find_map(|prefix| full_name.strip_prefix(prefix))?;
    let (name, form) = rest.split_once('.').unwrap_or((rest, ""));
    if name.starts_with("ld") || name.starts_with("st") {
        return access(builder, types, name, result, arguments);
    }
    let is_legal = |ty: Type| AArch64.is_legal_vector(ty) || AArch64.is_lane_type(ty);
    if !is_legal(result) || !arguments.iter().all(|&argument| is_legal(builder.ty(argument))) {
        return None;
    }
    let first = *arguments.first()?;
    if builder.ty(first).is_float() != (name.starts_with('f') || name.starts_with("vcvtfp")) {
        return None;
    }
    if form.starts_with("lane") {
        return by_lane(builder, name, result, arguments);
    }
    if builder.ty(first).is_vector() && !result.is_vector() {
        return reduction(builder, name, result, first).filter(|_| arguments.len() == 1);
    }
    let row = match name {
        "sqdmulls" => "sqdmull",
        "vcvtfp2hf" => "fcvtn",
        "vcvthf2fp" => "fcvtl",
        _ => name,
    };
    generic(builder, name, result, arguments).or_else(|| by_row(builder, row, result, arguments))
}

/// The second operand is one lane of a vector.
fn by_lane(builder: &mut Builder, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
    let &[first, vector, lane] = arguments else { return None };
    let (ty, lane) = (builder.ty(vector), builder.as_u64(lane)?);
    (result.is_vector() && ty.scalar() == result.scalar() && lane < ty.lanes().into()).then_some(())?;
    let scalar = builder.extract_lane(vector, lane as u32);
    let second = builder.cast(Op::Splat, scalar, result);
    by_row(builder, name, result, &[first, second])
}

fn generic(builder: &mut Builder, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
    let source = builder.ty(arguments[0]);
    let is_binary = matches!(*arguments, [_, second] if builder.ty(second) == source);
    let is_long = result.is_int() && result.is_vector() && result.width() == 2 * source.width();
    let op = match name {
        "umull" | "smull" if is_binary && is_long && result.lanes() == source.lanes() => {
            if name == "umull" {
                Op::UMulLong
            } else {
                Op::SMulLong
            }
        }
        "uaddlp" | "saddlp" if arguments.len() == 1 && is_long && result.total_width() == source.total_width() => {
            if name == "uaddlp" {
                Op::UAddPairs
            } else {
                Op::SAddPairs
            }
        }
        _ if let Some(mode) = name.strip_prefix("fcvt") => {
            (arguments.len() == 1 && result.is_int() && result.lanes() == source.lanes()).then_some(())?;
            return convert(builder, mode, result, arguments[0]);
        }
        _ if !is_binary || result != source => return None,
        "umax" => Op::UMax,
        "umin" => Op::UMin,
        "smax" => Op::SMax,
        "smin" => Op::SMin,
        "uqadd" => Op::UAddSat,
        "uqsub" => Op::USubSat,
        "sqadd" => Op::SAddSat,
        "sqsub" => Op::SSubSat,
        _ => return None,
    };
    Some(builder.node(op, result, arguments))
}

/// `mode` is a letter for the rounding and one for the signedness.
fn convert(builder: &mut Builder, mode: &str, result: Type, value: Value) -> Option<Value> {
    let (rounding, conversion) = match *mode.as_bytes() {
        [rounding, b's'] => (rounding, Op::FPToSISat),
        [rounding, b'u'] => (rounding, Op::FPToUISat),
        _ => return None,
    };
    let rounding = match rounding {
        b'z' => return Some(builder.node(conversion, result, &[value])),
        b'n' => Op::RoundEven,
        b'a' => Op::Round,
        b'm' => Op::Floor,
        b'p' => Op::Ceil,
        _ => return None,
    };
    let rounded = builder.node(rounding, builder.ty(value), &[value]);
    Some(builder.node(conversion, result, &[rounded]))
}

fn reduction(builder: &mut Builder, name: &str, result: Type, mut vector: Value) -> Option<Value> {
    let (mut ty, is_signed) = (builder.ty(vector), name.starts_with('s'));
    if ty.is_float() {
        let pairwise = name.strip_suffix('v').filter(|_| result == ty.scalar())?.to_owned() + "p";
        for _ in 0..ty.lanes().ilog2() {
            vector = by_row(builder, &pairwise, ty, &[vector, vector])?;
        }
        return Some(builder.extract_lane(vector, 0));
    }
    let op = match name {
        _ if !result.is_int() => return None,
        "uaddlv" | "saddlv" if ty.width() < 64 => {
            ty = Type::int(2 * ty.width()).with_lanes(ty.lanes() / 2);
            vector = builder.node(if is_signed { Op::SAddPairs } else { Op::UAddPairs }, ty, &[vector]);
            Op::ReduceAdd
        }
        "uaddv" | "saddv" => Op::ReduceAdd,
        "umaxv" => Op::ReduceUMax,
        "uminv" => Op::ReduceUMin,
        "smaxv" => Op::ReduceSMax,
        "sminv" => Op::ReduceSMin,
        _ => return None,
    };
    let reduced = builder.node(op, ty.scalar(), &[vector]);
    Some(builder.resize(if is_signed { Op::SExt } else { Op::ZExt }, reduced, result))
}

/// A scalar goes through lane zero of a vector.
fn by_row(builder: &mut Builder, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
    let source = builder.ty(arguments[0]);
    let narrower = if source.width() < result.width() { source } else { result };
    let lanes = if result.is_vector() { result.lanes() } else { 64 / narrower.width() };
    let suffix = if narrower.width() * lanes == 64 { ".vd" } else { ".vq" };
    let index = ROWS
        .iter()
        .position(|row| row.name.strip_suffix(suffix).is_some_and(|stem| stem.eq_ignore_ascii_case(name)))?;
    let (row, whole) = (&ROWS[index], result.with_lanes(lanes));
    let (inputs, constants) = arguments.split_at_checked(row.registers.len().checked_sub(1)?)?;
    let size = (!row.immediates.is_empty()).then(|| Some(log_size(narrower)));
    let immediates: SmallVec<[i64; 3]> =
        size.into_iter().chain(constants.iter().map(|&constant| builder.as_i64(constant))).collect::<Option<_>>()?;
    let as_vector = |ty: Type| if ty.is_vector() { ty } else { ty.with_lanes(lanes) };
    let operand_types = [whole].into_iter().chain(inputs.iter().map(|&input| as_vector(builder.ty(input))));
    let fits = row.has_result
        && immediates.len() == row.immediates.len()
        && operand_types
            .zip(row.registers)
            .all(|(ty, kind)| AArch64.is_legal_vector(ty) && AArch64::class_of(ty) == kind.class)
        && row.fits(&std::array::from_fn(|index| immediates.get(index).copied().unwrap_or(0)));
    fits.then_some(())?;
    let spread = |&input: &Value| builder.cast(Op::Splat, input, as_vector(builder.ty(input)));
    let inputs: SmallVec<[Value; 3]> = inputs.iter().map(spread).collect();
    let vector = machine_node(builder, Opcode::of_row(index as u16), whole, &inputs, &immediates);
    Some(if result.is_vector() { vector } else { builder.extract_lane(vector, 0) })
}

/// The loads and stores of several vectors that interleave nothing: whole vectors in a row, or a lane of each.
fn access(builder: &mut Builder, types: &Types, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
    let (is_load, (&address, others)) = (name.starts_with("ld"), arguments.split_last()?);
    let (count, form) = match name.as_bytes()[2..] {
        [b'1', b'x', count @ b'2'..=b'4'] => (count - b'0', "whole"),
        [count @ b'2'..=b'4', ..] => (count - b'0', &name[3..]),
        _ => return None,
    };
    let (vectors, lane) = match (form, others) {
        ("lane", [vectors @ .., lane]) => (vectors, builder.as_u64(*lane)?),
        _ => (others, 0),
    };
    let ty = if is_load { types.member(result, 0)? } else { builder.ty(*vectors.first()?) };
    let ty = if ty.is_ptr() { ty.with_element(Type::I64) } else { ty };
    let is_whole = form == "whole" || (form.is_empty() && ty.lanes() == 1);
    let is_each_member_alike = (0..count).all(|index| types.member(result, index.into()) == types.member(result, 0));
    let fits = AArch64.is_legal_vector(ty)
        && builder.ty(address) == Type::I64
        && lane < ty.lanes().into()
        && (is_whole || form == "lane" || (form == "r" && is_load))
        && vectors.len() == if is_load && form != "lane" { 0 } else { count.into() }
        && vectors.iter().all(|&vector| builder.ty(vector) == ty)
        && if is_load {
            types.member_count(result) == count.into() && is_each_member_alike
        } else {
            result == Type::VOID
        };
    fits.then_some(())?;
    let moved = if is_whole { ty } else { ty.scalar() };
    let mut members = if is_load { builder.poison(result) } else { Value::NONE };
    for index in 0..u32::from(count) {
        let place = Place::new(address, 1, Access::PLAIN).plus((index * moved.total_width() / 8).into());
        if !is_load {
            let stored = if is_whole {
                vectors[index as usize]
            } else {
                builder.extract_lane(vectors[index as usize], lane as u32)
            };
            builder.store_to(stored, place);
            continue;
        }
        let loaded = builder.load_from(moved, place);
        let member = match form {
            "lane" => builder.insert_lane(vectors[index as usize], loaded, lane as u32),
            _ => builder.cast(Op::Splat, loaded, ty),
        };
        members = builder.build(Inst::new(Op::InsertValue, result).with_extra(index), &[members, member]);
    }
    Some(members)
}
