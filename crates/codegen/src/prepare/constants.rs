//! Constants without pointers or expressions. What no relocation can express is computed where it is used.

use super::build::{Build, Values, without_pointers};
use lemmac_ir::{Builder, Function, Inst, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

/// Replaces a constant by its form with integers for pointers, and returns that. The readers bound how deep constants
/// nest.
pub(crate) fn lower_constant(module: &Module, function: &mut Function, value: Value) -> Value {
    let value = function.resolve(value);
    let (op, ty) = (function.op(value), without_pointers(function.ty(value)));
    let lowered = match op {
        Op::Aggregate | Op::Expr => {
            let mut operands = function.operand_list(value);
            for operand in &mut operands {
                // An expression's id is above its operands', so the sweep has been there already.
                if function.op(*operand) != Op::Expr || *operand > value {
                    *operand = lower_constant(module, function, *operand);
                }
            }
            match op {
                Op::Aggregate if ty != function.ty(value) => function.aggregate(ty, &operands),
                Op::Aggregate => value,
                _ => fold_expression(module, function, value, ty).unwrap_or(value),
            }
        }
        _ if ty == function.ty(value) => value,
        Op::Zero => function.zero(ty),
        Op::Undef => function.undef(ty),
        Op::Poison => function.poison(ty),
        // An address only changes its type, which saves hashing. A twin that folding makes later does no harm.
        _ => value,
    };
    if lowered == value {
        function[value].ty = ty;
    } else {
        function.replace(value, lowered);
    }
    lowered
}

fn fold_expression(module: &Module, function: &mut Function, value: Value, ty: Type) -> Option<Value> {
    let operands = function.operand_list(value);
    let base = operands[0];
    let distance = match function[value].expression_op() {
        Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr | Op::AddrSpaceCast | Op::BitCast if function.ty(base) == ty => {
            return Some(base);
        }
        Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => return function.as_u64(base).map(|bits| function.int(ty, bits)),
        Op::Gep => function.constant_offset(&module.types, function[value].extra_type(), &operands[1..])?,
        Op::Add => function.as_i64(operands[1])?,
        _ => return None,
    };
    match function.op(base) {
        Op::Global if ty == Type::I64 => {
            let (global, offset) = function.global_of(base);
            Some(function.global(ty, global, offset.wrapping_add(distance)))
        }
        _ => function.as_u64(base).map(|bits| function.int(ty, bits.wrapping_add(distance as u64))),
    }
}

#[inline]
pub(super) fn is_thread_local(module: &Module, function: &Function, value: Value) -> bool {
    function.op(value) == Op::Global && module[function.global_of(value).0].thread_local.is_some()
}

/// The DAG has no such constants, since a function's literals have no relocations.
pub(crate) fn is_vector_of_addresses(function: &Function, constant: Value) -> bool {
    let is_address = |lane| matches!(function.op(lane), Op::Global | Op::BlockAddress | Op::Symbol);
    function.op(constant) == Op::Aggregate
        && function.ty(constant).is_vector()
        && function.operands(constant).any(is_address)
}

/// Whether a lowered constant takes instructions.
pub(super) fn is_computed(module: &Module, function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Expr => true,
        Op::Aggregate if is_vector_of_addresses(function, value) => true,
        Op::Aggregate => function.operands(value).any(|member| is_computed(module, function, member)),
        _ => is_thread_local(module, function, value),
    }
}

/// Gives each of the instructions with these ids its own copy of the computed constants that it uses.
pub(super) fn compute_at_uses(module: &Module, function: &mut Function, ids: std::ops::Range<usize>) {
    let mut computed = FxHashMap::default();
    for user in ids.map(Value::new) {
        let (op, block) = (function.op(user), function[user].block());
        if block.is_none() || op == Op::LandingPad {
            continue;
        }
        for index in 0..function.operand_count(user) {
            let operand = function.operand(user, index);
            let is_final = op == Op::ThreadLocalAddress
                && function.op(operand) == Op::Global
                && function.global_of(operand).1 == 0;
            if !is_final && is_computed(module, function, operand) {
                let anchor =
                    if op == Op::Phi { function.last(function.predecessors(block)[index].block) } else { user };
                computed.clear();
                let result = compute(module, &mut function.before(anchor), operand, &mut computed);
                function.set_operand(user, index, result);
            }
        }
    }
}

fn compute(module: &Module, builder: &mut Builder, value: Value, computed: &mut FxHashMap<Value, Value>) -> Value {
    if !is_computed(module, builder, value) {
        return value;
    }
    if let Some(&known) = computed.get(&value) {
        return known;
    }
    let inst = builder[value];
    let operands: Values =
        builder.operand_list(value).into_iter().map(|operand| compute(module, builder, operand, computed)).collect();
    let result = match inst.op {
        Op::Global => {
            let (global, offset) = builder.global_of(value);
            let variable = builder.global(Type::I64, global, 0);
            let address = builder.node(Op::ThreadLocalAddress, Type::I64, &[variable]);
            builder.offset(address, offset as u64)
        }
        Op::Expr => {
            let operation = Inst::new(inst.expression_op(), inst.ty);
            let operation = match operation.op {
                Op::ICmp | Op::FCmp => operation.with_aux(inst.extra() as u8),
                _ => operation.with_extra(inst.extra()),
            };
            builder.build(operation, &operands)
        }
        _ => (0..).zip(operands).fold(builder.poison(inst.ty), |whole, (index, member)| {
            if inst.ty.is_vector() {
                builder.insert_lane(whole, member, index)
            } else {
                builder.build(Inst::new(Op::InsertValue, inst.ty).with_extra(index), &[whole, member])
            }
        }),
    };
    computed.insert(value, result);
    result
}
