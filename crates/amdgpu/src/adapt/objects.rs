//! Gives LDS variables and `alloca`s their offsets.

use super::inputs::{Input, Inputs};
use super::{all_values, is_placed, place_of_use, refuse};
use crate::frame::Frame;
use lemmac_ir::{Block, Function, GlobalId, GlobalKind, Inst, Module, Op, Result, Type, Value, round_up};
use rustc_hash::FxHashMap;

const LOCAL_ADDRESS_SPACE: u32 = 3;
const MAX_LDS_SIZE: u64 = 1 << 16;
const MAX_PRIVATE_SIZE: u64 = 1 << 18;

/// Computes constant expressions at the start of the function, since they may cast between address spaces.
pub(super) fn expand_constant_expressions(function: &mut Function) {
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

pub(super) fn place(module: &Module, function: &mut Function, frame: &mut Frame, inputs: &mut Inputs) -> Result<()> {
    place_variables(module, function, frame)?;
    for alloca in all_values(function).filter(|&value| function.op(value) == Op::Alloca).collect::<Vec<_>>() {
        let inst = function[alloca];
        let Some(count) = function.as_u64(function.operand(alloca, 0)).filter(|_| inst.block() == Block::ENTRY) else {
            return Err(refuse(module, function, alloca, "a dynamic 'alloca'"));
        };
        let offset = round_up(frame.private_size.into(), inst.align());
        let end = round_up(offset.saturating_add(module.types.size_of(inst.extra_type()).saturating_mul(count)), 4);
        frame.private_size = end as u32;
        if end > MAX_PRIVATE_SIZE || !frame.is_kernel && inst.align() > 16 {
            return Err(refuse(module, function, alloca, "an 'alloca' this large or this aligned"));
        }
        let mut address = function.int(Type::I32, offset);
        if !frame.is_kernel {
            let stack = inputs.get(function, Input::StackPointer);
            address = function.before(place_of_use(function, alloca, 0)).binary(Op::Add, stack, address);
        }
        function.replace(alloca, address);
    }
    Ok(())
}

/// Each kernel lays out the variables that it uses, the most aligned first. Those with no size stand for the LDS that
/// a launch adds, and share the end.
fn place_variables(module: &Module, function: &mut Function, frame: &mut Frame) -> Result<()> {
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
        let offset = round_up(frame.lds_size.into(), align(id));
        let end = offset.saturating_add(size(id));
        frame.lds_size = end as u32;
        let problem = match module[id].kind {
            _ if !frame.is_kernel => "an LDS variable in a function that is no kernel",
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
