//! Small questions about instructions that several passes ask.

use lemmac_ir::{Attr, Block, Function, Inst, Module, Op, Type, Value};

/// How far [`base_of`] follows an address.
const MAX_ADDRESS_STEPS: usize = 16;

/// Every id that exists now, dead or alive. Walking them is faster than following the blocks' lists.
pub fn all_values(function: &Function) -> impl DoubleEndedIterator<Item = Value> + use<> {
    (0..function.value_count()).map(Value::new)
}

/// The pointer that an address is an offset from.
pub fn base_of(function: &Function, mut address: Value) -> Value {
    for _ in 0..MAX_ADDRESS_STEPS {
        if function.op(address) != Op::PtrAdd {
            break;
        }
        address = function.operand(address, 0);
    }
    address
}

/// The distance that an [`Op::PtrAdd`] adds, if it is constant.
pub fn constant_step(function: &Function, step: Value) -> Option<i64> {
    let index = function.as_i64(function.operand(step, 1)).filter(|_| !function.ty(step).is_vector())?;
    index.checked_mul(function[step].extra().into())
}

/// The bytes of an alloca that is made once, on entry.
pub fn static_size(module: &Module, function: &Function, alloca: Value) -> Option<u64> {
    let inst = &function[alloca];
    if inst.op != Op::Alloca || inst.block() != Block::ENTRY {
        return None;
    }
    function.as_u64(function.operand(alloca, 0))?.checked_mul(module.types.size_of(inst.extra_type()))
}

/// A new static alloca of one `ty`.
pub fn add_stack_slot(module: &Module, function: &mut Function, ty: Type, align: u64) -> Value {
    let pointer = Type::ptr(module.types.layout().alloca_address_space);
    let one = function.int(Type::I32, 1);
    let slot = function.create(Inst::new(Op::Alloca, pointer).with_extra(ty.0).with_align(align), &[one]);
    function.place_at_start(slot, Block::ENTRY);
    slot
}

/// Whether it may run where it did not before.
#[inline]
pub fn is_speculatable(function: &Function, value: Value) -> bool {
    let op = function.op(value);
    let is_safe_divisor = || function.as_i64(function.operand(value, 1)).is_some_and(|divisor| divisor > 0);
    op.is_pure() && (!op.may_trap() || is_safe_divisor())
}

/// Whether a function may hold a second copy of it.
pub fn is_duplicable(module: &Module, function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Alloca | Op::LandingPad | Op::Invoke | Op::IndirectBr => false,
        Op::Call => {
            let has = |attr| module.call_has(function, value, attr);
            function.ty(value) != Type::TOKEN
                && !has(Attr::NoDuplicate)
                && !has(Attr::Convergent)
                && !has(Attr::ReturnsTwice)
        }
        _ => true,
    }
}

/// Whether control surely goes on to the next instruction.
pub fn always_continues(module: &Module, function: &Function, value: Value) -> bool {
    let inst = &function[value];
    match inst.op {
        Op::Call | Op::Invoke => {
            module.call_has(function, value, Attr::WillReturn) && module.call_has(function, value, Attr::NoUnwind)
        }
        Op::Trap => false,
        op => !op.has_access() || !inst.access().is_volatile(),
    }
}

pub fn calls_returns_twice(module: &Module, function: &Function) -> bool {
    all_values(function)
        .any(|value| function.op(value).is_call() && module.call_has(function, value, Attr::ReturnsTwice))
}

/// Roughly the machine instructions that it becomes.
#[inline]
pub fn size_of(function: &Function, value: Value) -> u32 {
    match function.op(value) {
        Op::Phi | Op::Br | Op::Ret | Op::Unreachable | Op::Alloca | Op::LifetimeStart | Op::LifetimeEnd => 0,
        Op::Trunc | Op::BitCast | Op::PtrToInt | Op::IntToPtr | Op::Freeze | Op::Assume | Op::Expect => 0,
        Op::ExtractValue | Op::InsertValue | Op::IsConstant => 0,
        Op::PtrAdd => (!function.is_constant(function.operand(value, 1))).into(),
        Op::ZExt | Op::SExt => (function.op(function.operand(value, 0)) != Op::Load).into(),
        Op::Call | Op::Invoke => function.operand_count(value) as u32 + 2,
        Op::Switch => (2 * function.operand_count(value) as u32).min(function.operand_count(value) as u32 + 4),
        Op::MemCpy | Op::MemMove | Op::MemSet => 3,
        _ => 1,
    }
}

/// The successor that a conditional branch or a switch takes for a constant.
pub fn taken_successor(function: &Function, terminator: Value, tested: Value) -> Option<usize> {
    match (function.op(terminator), function.op(tested)) {
        (Op::CondBr, Op::Int) => Some(function.is_zero(tested).into()),
        (Op::Switch, Op::Int) => {
            Some(function.operands(terminator).skip(1).position(|case| case == tested).map_or(0, |at| at + 1))
        }
        _ => None,
    }
}

/// [`taken_successor`] for a number of at most 64 bits.
pub fn successor_for(function: &Function, terminator: Value, number: u64) -> usize {
    if function.op(terminator) == Op::CondBr {
        return (number == 0).into();
    }
    function.operands(terminator).skip(1).position(|case| function.as_u64(case) == Some(number)).map_or(0, |at| at + 1)
}
