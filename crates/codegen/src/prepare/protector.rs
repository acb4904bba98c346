//! Stack protectors: a secret word lies between a function's buffers and the return addresses above them, and is
//! checked wherever the function leaves.
//!
//! The target puts the guard above all other objects of the frame. Dynamic `alloca`s lie below the frame's own return
//! address, so they get a second guard, which is the first of them.

use super::build::{Build, Values, split_before};
use lemmac_ir::{
    Access, Attr, AttrSet, Block, Builder, Function, Inst, IntPredicate, Kind, Module, Op, TailKind, Type, Types, Value,
};

const DEFAULT_BUFFER_SIZE: u64 = 8;

/// Returns the `alloca` of the guard, or `NONE` if the function's attributes ask for none.
pub fn protect_stack(module: &Module, function: &mut Function) -> Value {
    let attributes = &module.attributes(function.id).function;
    if !attributes.has(Attr::StackProtect)
        && !attributes.has(Attr::StackProtectStrong)
        && !attributes.has(Attr::StackProtectRequired)
    {
        return Value::NONE;
    }
    let all: Vec<Value> = function.blocks().flat_map(|block| function.instructions(block)).collect();
    let has_dynamic = all.iter().any(|&value| is_dynamic_alloca(function, value));
    if !has_dynamic && !is_at_risk(module, function, attributes, &all) {
        return Value::NONE;
    }
    let exits: Vec<Value> = all.iter().filter_map(|&value| exit_at(module, function, value)).collect();

    let first = function.first(Block::ENTRY);
    let mut guards = Values::from_slice(&[set_guard(&mut function.before(first))]);
    if has_dynamic {
        // The first instruction may be a static `alloca`, which has to stay behind.
        let (loc, marker) = (function[first].loc, function.before(first).node(Op::Trap, Type::VOID, &[]));
        let (entry, body) = split_before(function, marker);
        function.at_end(entry, loc).jump(body);
        guards.push(set_guard(&mut function.before(marker)));
        function.remove(marker);
    }
    if let Some(&exit) = exits.first() {
        let failure = function.add_block();
        let mut builder = function.at_end(failure, function[exit].loc);
        builder.call_library("__stack_chk_fail", Type::VOID, &[]);
        builder.node(Op::Unreachable, Type::VOID, &[]);
        for &exit in &exits {
            guards.iter().for_each(|&guard| check_guard(function, guard, exit, failure));
        }
    }
    guards[0]
}

fn is_dynamic_alloca(function: &Function, value: Value) -> bool {
    function.op(value) == Op::Alloca
        && (function[value].block() != Block::ENTRY || !function.is_constant(function.operand(value, 0)))
}

/// Whether a type holds an array of at least this many bytes. The readers bound how deep types nest.
fn has_buffer(types: &Types, ty: Type, bytes: u64) -> bool {
    match ty.kind() {
        Kind::Array => types.size_of(ty) >= bytes,
        Kind::Struct => (0..types.member_count(ty))
            .filter_map(|index| types.member(ty, index))
            .any(|member| types.size_of(member) >= bytes && has_buffer(types, member, bytes)),
        _ => false,
    }
}

fn is_at_risk(module: &Module, function: &Function, attributes: &AttrSet, all: &[Value]) -> bool {
    let is_strong = attributes.has(Attr::StackProtectStrong);
    let asked = attributes.string("stack-protector-buffer-size").and_then(|text| str::from_utf8(text).ok());
    let bytes = if is_strong { 1 } else { asked.and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_BUFFER_SIZE) };
    let is_buffer = |value: Value| {
        function.op(value) == Op::Alloca
            && (function.as_u64(function.operand(value, 0)) != Some(1)
                || has_buffer(&module.types, function[value].extra_type(), bytes))
    };
    let takes_address = |value: Value| match function.op(value) {
        Op::Load | Op::LifetimeStart | Op::LifetimeEnd => false,
        Op::Store => function.op(function.operand(value, 0)) == Op::Alloca,
        _ => function.operands(value).any(|operand| function.op(operand) == Op::Alloca),
    };
    attributes.has(Attr::StackProtectRequired)
        || all.iter().any(|&value| is_buffer(value) || is_strong && takes_address(value))
}

/// Where to check for an instruction that leaves the function: a return, or a call that can only throw.
fn exit_at(module: &Module, function: &Function, value: Value) -> Option<Value> {
    let has = |attr| module.call_has(function, value, attr);
    let previous = function.previous(value);
    let follows_tail_call = previous.is_some()
        && function.op(previous) == Op::Call
        && matches!(function.call_site(previous).tail, TailKind::Tail | TailKind::MustTail);
    match function.op(value) {
        Op::Ret => Some(if follows_tail_call { previous } else { value }),
        Op::Call if has(Attr::NoReturn) && !has(Attr::NoUnwind) => Some(value),
        _ => None,
    }
}

/// Volatile, so that the secret is never kept in a place that an overflow could reach.
fn read(builder: &mut Builder, address: Value) -> Value {
    builder
        .build(Inst::new(Op::Load, Type::I64).with_align(8).with_access(Access::PLAIN.with_volatile(true)), &[address])
}

fn read_secret(builder: &mut Builder) -> Value {
    let address = builder.symbol(Type::I64, "__stack_chk_guard");
    read(builder, address)
}

fn set_guard(builder: &mut Builder) -> Value {
    let count = builder.int(Type::I64, 1);
    let guard = builder.build(Inst::new(Op::Alloca, Type::PTR).with_extra(Type::I64.0).with_align(8), &[count]);
    let secret = read_secret(builder);
    let store = Inst::new(Op::Store, Type::VOID).with_align(8).with_access(Access::PLAIN.with_volatile(true));
    builder.build(store, &[secret, guard]);
    guard
}

fn check_guard(function: &mut Function, guard: Value, exit: Value, failure: Block) {
    let (head, tail) = split_before(function, exit);
    let mut builder = function.at_end(head, function[exit].loc);
    let (secret, found) = (read_secret(&mut builder), read(&mut builder, guard));
    let is_intact = builder.icmp(IntPredicate::Eq, secret, found);
    builder.branch(is_intact, tail, failure);
}
