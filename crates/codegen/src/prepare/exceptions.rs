//! Spells out exception handling, so that the later passes meet only plain calls.
//!
//! An `invoke` becomes a call in a block of its own, on the normal edge. What stays of the `invoke` only branches, and
//! names its landing pad's actions. So the inputs of the pad's phis are made before the call, and the call's result
//! cannot reach the pad. After selection, `machine::exceptions` makes the call the branch again.

use super::build::{Build, refuse};
use crate::output::{Clause, Handlers};
use lemmac_ir::{Attr, Block, Function, GlobalId, GlobalKind, Inst, Kind, Module, Op, Result, TailKind, Type, Value};
use rustc_hash::FxHashMap;

/// Requires pointers that still have their types. Gives nothing for a function with no `invoke` left.
pub fn lower_exceptions(module: &Module, function: &mut Function) -> Result<Option<Handlers>> {
    let GlobalKind::Function { personality, .. } = module[function.id].kind else { return Ok(None) };
    if personality.is_none() {
        return Ok(None);
    }
    let (mut handlers, mut actions, mut invokes) = (Handlers::default(), FxHashMap::default(), Vec::new());
    for value in (0..function.value_count()).map(Value::new) {
        match function.op(value) {
            _ if function[value].block().is_none() => {}
            Op::Invoke => invokes.push(value),
            Op::LandingPad => {
                let clauses = clauses_of(module, function, value)?;
                actions.insert(function[value].block(), handlers.add_actions(&clauses, function[value].extra() != 0));
                lower_landing_pad(module, function, value)?;
            }
            Op::Resume => lower_resume(module, function, value)?,
            Op::Call if callee_name(module, function, value).starts_with(b"llvm.eh.typeid.for") => {
                lower_type_number(module, function, value, &mut handlers)?;
            }
            _ => {}
        }
    }
    let mut unwinds = false;
    for invoke in invokes {
        unwinds |= lower_invoke(module, function, invoke, &actions)?;
    }
    if !unwinds {
        return Ok(None);
    }
    handlers.personality = named_global(&module.constants, module.constants.resolve(personality))
        .ok_or_else(|| refuse(module, function, function.last(Block::ENTRY), "a personality that is no global"))?;
    Ok(Some(handlers))
}

fn named_global(function: &Function, value: Value) -> Option<GlobalId> {
    (function.op(value) == Op::Global && function.global_of(value).1 == 0).then(|| function.global_of(value).0)
}

fn callee_name<'a>(module: &'a Module, function: &Function, call: Value) -> &'a [u8] {
    named_global(function, function.operand(call, 0)).map_or(&[], |callee| &module[callee].name)
}

/// Null, which stands for every type, gives `NONE`.
fn exception_type(module: &Module, function: &Function, user: Value, constant: Value) -> Result<GlobalId> {
    let found = if function.is_zero(constant) { Some(GlobalId::NONE) } else { named_global(function, constant) };
    found.ok_or_else(|| refuse(module, function, user, "a type of exception that is neither a global nor null"))
}

fn clauses_of(module: &Module, function: &Function, pad: Value) -> Result<Vec<Clause>> {
    let clause = |operand: Value| match (function.ty(operand).kind(), function.op(operand)) {
        (Kind::Array, Op::Aggregate) => {
            let types = function.operands(operand).map(|member| exception_type(module, function, pad, member));
            types.collect::<Result<_>>().map(Clause::Filter)
        }
        (Kind::Array, _) => {
            let count = module.types.member_count(function.ty(operand)).min(1);
            Ok(Clause::Filter(vec![GlobalId::NONE; count as usize]))
        }
        _ => exception_type(module, function, pad, operand).map(Clause::Catch),
    };
    function.operands(pad).map(clause).collect()
}

/// What every personality hands to a landing pad: the exception, and the number of the type that it was caught as.
fn check_exception(module: &Module, function: &Function, user: Value, ty: Type) -> Result<()> {
    let is_usual = ty.kind() == Kind::Struct
        && [0, 1, 2].map(|index| module.types.member(ty, index)) == [Some(Type::PTR), Some(Type::I32), None];
    if is_usual { Ok(()) } else { Err(refuse(module, function, user, "an exception that is not { ptr, i32 }")) }
}

fn lower_landing_pad(module: &Module, function: &mut Function, pad: Value) -> Result<()> {
    let ty = function.ty(pad);
    check_exception(module, function, pad, ty)?;
    let mut builder = function.before(pad);
    let landing = builder.node(Op::LandingPad, Type::VOID, &[]);
    let parts = [(0, Type::PTR), (1, Type::I32)]
        .map(|(index, part)| builder.build(Inst::new(Op::Part, part).with_extra(index), &[landing]));
    let exception = (0..).zip(parts).fold(builder.poison(ty), |whole, (index, part)| {
        builder.build(Inst::new(Op::InsertValue, ty).with_extra(index), &[whole, part])
    });
    function.replace(pad, exception);
    Ok(())
}

fn lower_resume(module: &Module, function: &mut Function, resume: Value) -> Result<()> {
    let pair = function.operand(resume, 0);
    check_exception(module, function, resume, function.ty(pair))?;
    let mut builder = function.before(resume);
    let exception = builder.build(Inst::new(Op::ExtractValue, Type::PTR).with_extra(0), &[pair]);
    builder.call_library("_Unwind_Resume", Type::VOID, &[exception]);
    function.rewrite(resume, Inst::new(Op::Unreachable, Type::VOID), &[]);
    Ok(())
}

/// A call whose types do not fit its name is left for selection to refuse.
fn lower_type_number(module: &Module, function: &mut Function, call: Value, handlers: &mut Handlers) -> Result<()> {
    if function.operand_count(call) == 2 && function.ty(call) == Type::I32 {
        let number = handlers.number_of(exception_type(module, function, call, function.operand(call, 1))?);
        let number = function.int(Type::I32, number.into());
        function.replace(call, number);
    }
    Ok(())
}

/// Returns whether the call can unwind.
fn lower_invoke(
    module: &Module,
    function: &mut Function,
    invoke: Value,
    actions: &FxHashMap<Block, u32>,
) -> Result<bool> {
    let (inst, callee) = (function[invoke], function.operand(invoke, 0));
    let is_assembly = function.op(callee) == Op::Asm;
    if is_assembly && function.asm_of(callee).unwinds {
        return Err(refuse(module, function, invoke, "inline assembly that unwinds"));
    }
    let (block, pad) = (inst.block(), function.successors(inst.block())[1].block);
    let own_block = function.split_edge(block, 0);
    function.unlink(invoke);
    function.place_at_start(invoke, own_block);
    function[invoke].op = Op::Call;
    function.call_site_mut(invoke).tail = TailKind::None;

    let action = function.int(Type::I32, actions.get(&pad).copied().unwrap_or(0).into());
    function.append(block, Inst::new(Op::Invoke, Type::VOID).with_extra(inst.extra()).with_loc(inst.loc), &[action]);
    let unwinds = !is_assembly
        && !module.call_has(function, invoke, Attr::NoUnwind)
        && !callee_name(module, function, invoke).starts_with(b"llvm.");
    if !unwinds {
        function.fold_branch(block, 0);
    }
    Ok(unwinds)
}
