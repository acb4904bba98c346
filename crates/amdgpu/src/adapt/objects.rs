//! Gives LDS variables and `alloca`s their offsets.

use super::inputs::{Input, Inputs};
use super::{LOCAL_ADDRESS_SPACE, PRIVATE_POINTER, across_lanes, all_values, is_placed, refuse};
use crate::frame::{Frame, STACK_ALIGN};
use crate::program::Program;
use lemmac_codegen::prepare::build::split_before;
use lemmac_ir::{
    Block, Builder, Function, GlobalId, GlobalKind, Inst, IntPredicate, Module, Op, Result, Type, Value, round_up,
};
use rustc_hash::FxHashMap;

const MAX_LDS_SIZE: u64 = 1 << 16;
const MAX_PRIVATE_SIZE: u64 = 1 << 18;

/// Computes constant expressions at the start of the function, since they may cast between address spaces.
pub(super) fn expand_constant_expressions(function: &mut Function) {
    if !all_values(function).any(|value| function.op(value) == Op::Expr) {
        return;
    }
    let (start, mut computed) = (function.first(Block::ENTRY), FxHashMap::default());
    for user in all_values(function) {
        for index in 0..if is_placed(function, user) { function.operand_count(user) } else { 0 } {
            if function.op(function.operand(user, index)) == Op::Expr {
                let value = compute(function, function.operand(user, index), start, &mut computed);
                function.set_operand(user, index, value);
            }
        }
    }
}

/// The readers bound how deep constants nest.
fn compute(function: &mut Function, constant: Value, start: Value, computed: &mut FxHashMap<Value, Value>) -> Value {
    let inst = function[constant];
    if inst.op != Op::Expr || computed.contains_key(&constant) {
        return *computed.get(&constant).unwrap_or(&constant);
    }
    let operands: Vec<Value> = function
        .operand_list(constant)
        .into_iter()
        .map(|operand| compute(function, operand, start, computed))
        .collect();
    let plain = Inst::new(inst.expression_op(), inst.ty).with_flags(inst.flags);
    let is_compare = matches!(plain.op, Op::ICmp | Op::FCmp);
    let value = function.insert_before(
        start,
        if is_compare { plain.with_aux(inst.extra() as u8) } else { plain.with_extra(inst.extra()) },
        &operands,
    );
    computed.insert(constant, value);
    value
}

/// Makes each `alloca` that may run more than once, or has no constant size, move the stack pointer.
pub(super) fn lower_dynamic_allocas(module: &Module, function: &mut Function, frame: &mut Frame) {
    let is_dynamic = |&value: &Value| {
        function.op(value) == Op::Alloca
            && (function[value].block() != Block::ENTRY || function.as_u64(function.operand(value, 0)).is_none())
    };
    for alloca in all_values(function).filter(is_dynamic).collect::<Vec<_>>() {
        let (inst, count, builder) = (function[alloca], function.operand(alloca, 0), &mut function.before(alloca));
        let words = builder.resize(Op::ZExt, count, Type::I32);
        let mut size = builder.binary_with(Op::Mul, words, module.types.size_of(inst.extra_type()) as i64);
        if !function.is_constant(count) {
            size = greatest_in_wave(function, alloca, size);
        }
        let builder = &mut function.before(alloca);
        let top = builder.node(Op::StackSave, PRIVATE_POINTER, &[]);
        let mut start = builder.cast(Op::PtrToInt, top, Type::I32);
        if inst.align() > STACK_ALIGN {
            start = aligned(builder, start, inst.align());
        }
        let end = builder.binary(Op::Add, start, size);
        let end = aligned(builder, end, STACK_ALIGN);
        let [start, end] = [start, end].map(|offset| builder.cast(Op::IntToPtr, offset, PRIVATE_POINTER));
        builder.node(Op::StackRestore, Type::VOID, &[end]);
        let address = builder.cast(Op::AddrSpaceCast, start, inst.ty);
        function.replace(alloca, address);
        frame.has_dynamic_stack = true;
    }
}

fn aligned(builder: &mut Builder, offset: Value, align: u64) -> Value {
    let beyond = builder.binary_with(Op::Add, offset, align as i64 - 1);
    builder.binary_with(Op::And, beyond, -(align as i64))
}

/// A wave has one stack pointer. A loop takes the number of any lane that has a greater one, until none has.
fn greatest_in_wave(function: &mut Function, anchor: Value, own: Value) -> Value {
    let (loc, (head, tail)) = (function[anchor].loc, split_before(function, anchor));
    let ([header, latch], zero) = ([(); 2].map(|()| function.add_block()), function.int(Type::I32, 0));
    function.at_end(head, loc).jump(header);
    let (greatest, builder) = (function.add_phi(header, Type::I32, &[zero]), &mut function.at_end(header, loc));
    let is_greater = builder.icmp(IntPredicate::Ugt, own, greatest);
    let lanes = across_lanes(builder, "llvm.amdgcn.ballot", Type::I32, &[is_greater]);
    let is_found = builder.icmp(IntPredicate::Eq, lanes, zero);
    builder.branch(is_found, tail, latch);
    let (is_nonzero, builder) = (function.bool(true), &mut function.at_end(latch, loc));
    let lane = builder.binary(Op::Cttz, lanes, is_nonzero);
    let greater = across_lanes(builder, "llvm.amdgcn.readlane", Type::I32, &[own, lane]);
    builder.jump(header);
    function.push_phi_operand(greatest, greater);
    greatest
}

/// `first` is the `alloca` that must start the frame, or `NONE`.
pub(super) fn place_allocas(
    module: &Module,
    function: &mut Function,
    frame: &mut Frame,
    inputs: &mut Inputs,
    first: Value,
) -> Result<()> {
    let mut allocas: Vec<Value> = all_values(function).filter(|&value| function.op(value) == Op::Alloca).collect();
    allocas.sort_by_key(|&alloca| alloca != first);
    for alloca in allocas {
        let (inst, count) = (function[alloca], function.as_u64(function.operand(alloca, 0)).unwrap_or(0));
        // Only a kernel knows where its frame starts. Another function leaves room to align the address.
        let known_align = if frame.is_kernel { inst.align() } else { inst.align().min(STACK_ALIGN) };
        let offset = round_up(frame.private_size.into(), known_align);
        let size = module.types.size_of(inst.extra_type()).saturating_mul(count);
        let end = size.saturating_add(offset + inst.align() - known_align);
        if end > MAX_PRIVATE_SIZE {
            return Err(refuse(module, function, alloca, "a frame of more than 256 KiB"));
        }
        frame.private_size = round_up(end, 4) as u32;
        let mut address = function.int(Type::I32, offset);
        if !frame.is_kernel {
            let (base, builder) = (inputs.get(function, Input::FrameBase), &mut function.before(alloca));
            address = builder.binary(Op::Add, base, address);
            if inst.align() > known_align {
                address = aligned(builder, address, inst.align());
            }
        }
        function.replace(alloca, address);
        if alloca == first {
            function.release(address);
        }
    }
    Ok(())
}

/// Each kernel lays out the variables that it uses, the most aligned first. Those with no size stand for the LDS that
/// a launch adds, and share the end.
pub(super) fn place_variables(
    module: &Module,
    program: &Program,
    function: &mut Function,
    frame: &mut Frame,
) -> Result<()> {
    frame.lds_size = program.needs(function.id).lds_size;
    let is_local = |&value: &Value| {
        function.op(value) == Op::Global
            && function[value].uses() > 0
            && module[function.global_of(value).0].address_space == LOCAL_ADDRESS_SPACE
    };
    let addresses: Vec<Value> = all_values(function).filter(is_local).collect();
    let mut variables: Vec<GlobalId> = addresses.iter().map(|&address| function.global_of(address).0).collect();
    let size = |id: GlobalId| module.types.size_of(module[id].value_type);
    let align = |id: GlobalId| module[id].align.unwrap_or(module.types.align_of(module[id].value_type));
    variables.sort_by_key(|&id| (size(id) == 0, std::cmp::Reverse(align(id)), id));
    variables.dedup();
    let mut offsets = FxHashMap::default();
    for id in variables {
        let is_uninitialized = |initializer: Value| {
            initializer.is_none() || matches!(module.constants.op(initializer), Op::Undef | Op::Poison)
        };
        let offset = program.lds_offset(id).map_or(round_up(frame.lds_size.into(), align(id)), u64::from);
        let end = offset.saturating_add(size(id)).max(frame.lds_size.into());
        frame.lds_size = end as u32;
        let problem = match module[id].kind {
            _ if !frame.is_kernel && size(id) == 0 => "an LDS variable of no size, in a function that is no kernel",
            _ if end > MAX_LDS_SIZE => "more than 64 KiB of LDS",
            GlobalKind::Variable { initializer, .. } if is_uninitialized(initializer) => {
                offsets.insert(id, offset as i64);
                continue;
            }
            _ => "an LDS variable with an initial value",
        };
        return Err(refuse(module, function, Value::NONE, format_args!("{problem} (@{})", module[id].display_name())));
    }
    for address in addresses {
        let (id, offset) = function.global_of(address);
        let number = function.signed_int(Type::I32, offsets[&id].wrapping_add(offset));
        function.replace(address, number);
    }
    Ok(())
}
