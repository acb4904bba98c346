//! Atomic operations on integers only. Updates that a target cannot be expected to have become `cmpxchg` loops.

use super::build::{Build, split_before};
use crate::Atomics;
use lemmac_ir::{Access, Builder, Function, Inst, IntPredicate, Op, Ordering, RmwOp, Type, Value};

/// Lowers an atomic load or store of `ty`.
pub(super) fn lower_access(function: &mut Function, value: Value, ty: Type) {
    let (mut inst, bits_type) = (function[value], Type::int(ty.total_width()));
    let is_wide = bits_type.width() > 64;
    if ty == bits_type && !is_wide {
        return;
    }
    let operands = function.operand_list(value);
    let mut builder = function.before(value);
    if inst.op == Op::Load {
        inst.ty = bits_type;
        let bits = if is_wide {
            let zero = builder.zero(bits_type);
            builder.build(compare_exchange(inst, bits_type), &[operands[0], zero, zero])
        } else {
            builder.build(inst, &operands)
        };
        let loaded = builder.cast(Op::BitCast, bits, ty);
        return function.replace(value, loaded);
    }
    let bits = builder.cast(Op::BitCast, operands[0], bits_type);
    if is_wide {
        exchange_in_loop(function, value, operands[1], bits_type, |_, _| bits);
        function.remove(value);
    } else {
        function.set_operand(value, 0, bits);
    }
}

fn has_width(atomics: Atomics, ty: Type) -> bool {
    atomics == Atomics::OfAnyWidth || atomics == Atomics::OfWords && ty.width() >= 32
}

pub(super) fn lower_exchange(function: &mut Function, value: Value, atomics: Atomics) {
    let [address, expected, new] = [0, 1, 2].map(|index| function.operand(value, index));
    let (ty, result_type) = (function.ty(expected), function.ty(value));
    if has_width(atomics, ty) {
        return;
    }
    let old = modify(function, value, address, ty, atomics, |builder, old| {
        let matches = builder.icmp(IntPredicate::Eq, old, expected);
        builder.select(matches, new, old)
    });
    let (mut builder, mut result) = (function.before(value), old);
    if result_type.is_aggregate() {
        let members = [old, builder.icmp(IntPredicate::Eq, old, expected)];
        result = (0..).zip(members).fold(builder.poison(result_type), |whole, (index, member)| {
            builder.build(Inst::new(Op::InsertValue, result_type).with_extra(index), &[whole, member])
        });
    }
    function.replace(value, result);
}

/// Stores `new(old)` as atomically as the memory needs, and returns the old bits.
fn modify(
    function: &mut Function,
    value: Value,
    address: Value,
    ty: Type,
    atomics: Atomics,
    new: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let inst = function[value];
    if has_width(atomics, ty) {
        return exchange_in_loop(function, value, address, ty, new);
    }
    let mut builder = function.before(value);
    if atomics == Atomics::Needless {
        let access = Access::PLAIN.with_volatile(inst.access().is_volatile()).with_scope(inst.access().scope());
        let plain = |op, ty| Inst::new(op, ty).with_align(inst.align()).with_access(access);
        let old = builder.build(plain(Op::Load, ty), &[address]);
        let new = new(&mut builder, old);
        builder.build(plain(Op::Store, Type::VOID), &[new, address]);
        return old;
    }
    let (word_address, low) = (builder.binary_with(Op::And, address, -4), builder.cast(Op::Trunc, address, Type::I32));
    let byte = builder.binary_with(Op::And, low, 3);
    let shift = builder.binary_with(Op::Shl, byte, 3);
    let part_of = |builder: &mut Builder, word| {
        let shifted = builder.binary(Op::LShr, word, shift);
        builder.cast(Op::Trunc, shifted, ty)
    };
    function[value] = inst.with_align(4);
    let old_word = exchange_in_loop(function, value, word_address, Type::I32, |builder, word| {
        let old = part_of(builder, word);
        let new = new(builder, old);
        let change = builder.binary(Op::Xor, old, new);
        let change = builder.cast(Op::ZExt, change, Type::I32);
        let change = builder.binary(Op::Shl, change, shift);
        builder.binary(Op::Xor, word, change)
    });
    part_of(&mut function.before(value), old_word)
}

pub(super) fn lower_update(function: &mut Function, value: Value, atomics: Atomics) {
    let (ty, op) = (function.ty(value), function[value].access().rmw_op());
    let is_native = has_width(atomics, ty) && (op != RmwOp::Nand || atomics == Atomics::OfAnyWidth);
    if ty.is_scalar_int() && ty.width() <= 64 && op <= RmwOp::UMin && is_native {
        return;
    }
    let (address, operand) = (function.operand(value, 0), function.operand(value, 1));
    let bits_type = Type::int(ty.total_width());
    let old = modify(function, value, address, bits_type, atomics, |builder, old| {
        let old = builder.cast(Op::BitCast, old, ty);
        let new = update(builder, op, old, operand);
        builder.cast(Op::BitCast, new, bits_type)
    });
    let old = function.before(value).cast(Op::BitCast, old, ty);
    function.replace(value, old);
}

/// A `cmpxchg` whose value is the old integer, at least as strongly ordered as `model`.
fn compare_exchange(model: Inst, ty: Type) -> Inst {
    let success = model.access().ordering().max(Ordering::Monotonic);
    let failure = match success {
        Ordering::Release => Ordering::Monotonic,
        Ordering::AcqRel => Ordering::Acquire,
        _ => success,
    };
    let access = Access::PLAIN.with_ordering(success).with_failure_ordering(failure).with_scope(model.access().scope());
    Inst::new(Op::CmpXchg, ty).with_align(model.align()).with_access(access)
}

/// Builds a loop before `value` that stores `new(old)`, and returns the old bits.
fn exchange_in_loop(
    function: &mut Function,
    value: Value,
    address: Value,
    ty: Type,
    new: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let inst = function[value];
    let (head, tail) = split_before(function, value);
    let body = function.add_block();
    let mut builder = function.at_end(head, inst.loc);
    // Only a guess, so it may tear.
    let access = Access::PLAIN.with_volatile(true).with_scope(inst.access().scope());
    let guess = builder.build(Inst::new(Op::Load, ty).with_align(inst.align()).with_access(access), &[address]);
    builder.jump(body);
    let expected = function.add_phi(body, ty, &[guess]);
    let mut builder = function.at_end(body, inst.loc);
    let new = new(&mut builder, expected);
    let old = builder.build(compare_exchange(inst, ty), &[address, expected, new]);
    let succeeded = builder.icmp(IntPredicate::Eq, old, expected);
    builder.branch(succeeded, tail, body);
    function.push_phi_operand(expected, old);
    old
}

fn update(builder: &mut Builder, op: RmwOp, old: Value, operand: Value) -> Value {
    let binary = match op {
        RmwOp::Xchg => return operand,
        RmwOp::Nand => {
            let both = builder.binary(Op::And, old, operand);
            return builder.not(both);
        }
        RmwOp::UIncWrap => {
            let (wraps, next) = (builder.icmp(IntPredicate::Uge, old, operand), builder.binary_with(Op::Add, old, 1));
            let zero = builder.function.zero(builder.function.ty(old));
            return builder.select(wraps, zero, next);
        }
        RmwOp::UDecWrap => {
            let next = builder.binary_with(Op::Add, old, -1);
            return builder.binary(Op::UMin, next, operand);
        }
        RmwOp::USubCond => {
            let (fits, next) = (builder.icmp(IntPredicate::Uge, old, operand), builder.binary(Op::Sub, old, operand));
            return builder.select(fits, next, old);
        }
        RmwOp::Add => Op::Add,
        RmwOp::Sub => Op::Sub,
        RmwOp::And => Op::And,
        RmwOp::Or => Op::Or,
        RmwOp::Xor => Op::Xor,
        RmwOp::Max => Op::SMax,
        RmwOp::Min => Op::SMin,
        RmwOp::UMax => Op::UMax,
        RmwOp::UMin => Op::UMin,
        RmwOp::USubSat => Op::USubSat,
        RmwOp::FAdd => Op::FAdd,
        RmwOp::FSub => Op::FSub,
        RmwOp::FMax => Op::MaxNum,
        RmwOp::FMin => Op::MinNum,
        RmwOp::FMaximum => Op::Maximum,
        RmwOp::FMinimum => Op::Minimum,
    };
    builder.binary(binary, old, operand)
}
