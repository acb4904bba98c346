//! LLVM's calling convention for functions that are no kernels. Afterwards arguments and results are single words,
//! each with its register, and whatever goes through the stack is plain loads and stores.
//!
//! Arguments take v0 to v30, and then the stack, upwards from the caller's stack pointer. Results take v0 to v31; a
//! larger one is stored through a pointer that goes before the arguments.

use super::inputs::IMPLICIT_INPUTS;
use super::{PRIVATE_POINTER, across_lanes, all_values, refuse, words};
use crate::frame::Frame;
use crate::program::inputs_allowed_by;
use crate::registers::{s, v};
use lemmac_codegen::machine::Reg;
use lemmac_codegen::prepare::build::split_before;
use lemmac_ir::{
    Attr, AttrList, AttrSet, Block, Builder, Convention, Function, GlobalKind, Inst, IntPredicate, Module, Op, Result,
    TailKind, Type, Types, Value, round_up,
};

/// v31 holds the work-item's ids.
const ARGUMENT_REGISTERS: u16 = 31;
const RESULT_REGISTERS: u64 = 32;
const SCALAR_ARGUMENT_REGISTERS: u16 = 30;
const MAX_WORDS: u64 = 1 << 12;
/// LLVM's code finds its kernel's LDS through this register, unless it has the attribute.
const LDS_KERNEL_ID: (Reg, &str) = (s(15), "amdgpu-no-lds-kernel-id");

pub(super) fn is_supported(convention: Convention) -> bool {
    matches!(convention, Convention::C | Convention::FAST | Convention::COLD)
}

#[derive(Clone, Copy)]
enum Place {
    Register(Reg),
    Stack(u64),
}

/// Hands out the places of one function's arguments, in order.
struct Places<'a> {
    /// Those of the call and of its callee.
    attributes: [&'a AttrList; 2],
    /// What is left for `inreg` arguments, with the next one last.
    scalars: Vec<Reg>,
    vectors: u16,
    stack_size: u64,
}

fn extension(sets: [&AttrSet; 2]) -> Option<Op> {
    let asked = |&(attribute, _): &(Attr, Op)| sets.iter().any(|set| set.has(attribute));
    [(Attr::SignExt, Op::SExt), (Attr::ZeroExt, Op::ZExt)].into_iter().find(asked).map(|found| found.1)
}

impl<'a> Places<'a> {
    fn new(attributes: [&'a AttrList; 2]) -> Self {
        let allowed = inputs_allowed_by(&attributes[1].function);
        let is_free = |&reg: &Reg| {
            let mut inputs = IMPLICIT_INPUTS.iter().enumerate().filter(|(bit, _)| allowed >> bit & 1 == 1);
            !inputs.any(|(_, input)| (input.register.0..input.register.0 + input.words).contains(&reg.0))
                && (reg != LDS_KERNEL_ID.0 || attributes[1].function.string(LDS_KERNEL_ID.1).is_some())
        };
        let scalars = (0..SCALAR_ARGUMENT_REGISTERS).rev().map(s).filter(is_free).collect();
        Self { attributes, scalars, vectors: 0, stack_size: 0 }
    }

    /// The pointer to a result has no position.
    fn sets(&self, position: Option<usize>) -> [&'a AttrSet; 2] {
        self.attributes.map(|list| list.parameter(position.unwrap_or(usize::MAX)))
    }

    fn word(&mut self, position: Option<usize>) -> Place {
        if self.sets(position).iter().any(|set| set.has_word("inreg"))
            && let Some(reg) = self.scalars.pop()
        {
            return Place::Register(reg);
        }
        if self.vectors == ARGUMENT_REGISTERS {
            return Place::Stack(self.reserve(4, 4));
        }
        self.vectors += 1;
        Place::Register(v(self.vectors - 1))
    }

    fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = round_up(self.stack_size, align.max(4));
        self.stack_size = offset.saturating_add(size).min(u32::MAX.into());
        offset
    }

    /// The offset and the size of a `byval` argument's copy.
    fn copy(&mut self, types: &Types, position: Option<usize>) -> Option<(u64, u64)> {
        let (set, ty) = self.sets(position).into_iter().find_map(|set| Some((set, set.ty("byval")?)))?;
        let size = types.size_of(ty);
        Some((self.reserve(size, set.int("align").unwrap_or(types.align_of(ty))), size))
    }
}

fn new_alloca(function: &mut Function, size: u64, align: u64) -> Value {
    let count = function.int(Type::I32, size);
    let alloca =
        function.create(Inst::new(Op::Alloca, PRIVATE_POINTER).with_extra(Type::I8.0).with_align(align), &[count]);
    function.place_at_start(alloca, Block::ENTRY);
    alloca
}

fn offset_from(builder: &mut Builder, base: Value, offset: u64) -> Value {
    let offset = builder.int(Type::I32, offset);
    builder.build(Inst::new(Op::PtrAdd, PRIVATE_POINTER).with_extra(1), &[base, offset])
}

fn check(module: &Module, function: &Function, place: Value, function_type: Type) -> Result<()> {
    let signature = module.types.signature(function_type);
    let types = signature.parameters.iter().chain([&signature.result]);
    if signature.variadic {
        Err(refuse(module, function, place, "a variadic function"))
    } else if types.map(|&ty| words::count(&module.types, ty)).fold(0, u64::saturating_add) > MAX_WORDS {
        Err(refuse(module, function, place, format_args!("passing more than {} bytes as values", 4 * MAX_WORDS)))
    } else {
        Ok(())
    }
}

/// Returns the `alloca` that stands for the arguments on the stack, which must start the frame, or `NONE`.
pub(super) fn lower_own_signature(module: &Module, function: &mut Function, frame: &mut Frame) -> Result<Value> {
    check(module, function, Value::NONE, module[function.id].value_type)?;
    let (types, attributes) = (&module.types, module.attributes(function.id));
    let (mut places, result) = (Places::new([attributes; 2]), module.signature(function.id).result);
    let (start, stack) = (function.first(Block::ENTRY), new_alloca(function, 0, 4));
    function.retain(stack);
    let declared = std::mem::take(&mut function.arguments);
    let mut receive = |function: &mut Function, ty: Type, position: Option<usize>| {
        let builder = &mut function.before(start);
        if let Some((offset, _)) = places.copy(types, position) {
            let address = offset_from(builder, stack, offset);
            return builder.cast(Op::AddrSpaceCast, address, ty);
        }
        let word = |_| match places.word(position) {
            Place::Register(reg) => {
                frame.inputs.push(reg);
                builder.add_argument(Type::I32)
            }
            Place::Stack(offset) => {
                let address = offset_from(builder, stack, offset);
                builder.load(Type::I32, address, 4)
            }
        };
        let received: Vec<Value> = (0..words::count(types, ty)).map(word).collect();
        words::join(builder, types, ty, &mut received.into_iter())
    };
    let room = (words::count(types, result) > RESULT_REGISTERS).then(|| receive(function, PRIVATE_POINTER, None));
    let received: Vec<Value> =
        declared.iter().enumerate().map(|(at, &old)| receive(function, function.ty(old), Some(at))).collect();
    declared.into_iter().zip(received).for_each(|(old, new)| function.replace(old, new));
    for exit in function.blocks().map(|block| function.last(block)).collect::<Vec<_>>() {
        if function.op(exit) == Op::Ret && result != Type::VOID {
            let (returned, builder, mut out) = (function.operand(exit, 0), &mut function.before(exit), Vec::new());
            match room {
                Some(room) => _ = builder.store(returned, room, 4),
                None => words::split(builder, types, returned, extension([&attributes.result; 2]), &mut out),
            }
            function.rewrite(exit, function[exit], &out);
        }
    }
    if places.stack_size == 0 {
        function.release(stack);
        return Ok(Value::NONE);
    }
    let size = function.int(Type::I32, places.stack_size);
    function.set_operand(stack, 0, size);
    Ok(stack)
}

pub(super) fn lower_calls(module: &Module, function: &mut Function, frame: &mut Frame) -> Result<()> {
    for call in all_values(function) {
        if function.op(call) != Op::Call || function.op(function.operand(call, 0)) == Op::Symbol {
            continue;
        }
        let (callee, site) = (module.direct_callee(function, call), *function.call_site(call));
        if function.op(function.operand(call, 0)) == Op::Asm {
            remove_empty_assembly(module, function, call)?;
        } else if callee.is_none_or(|id| !module[id].name.starts_with(b"llvm.")) {
            let convention = match callee.map(|id| &module[id].kind) {
                Some(&GlobalKind::Function { convention, .. }) if !is_supported(convention) => convention,
                _ => site.convention,
            };
            if !is_supported(convention) {
                return Err(refuse(module, function, call, format_args!("a call with convention {}", convention.0)));
            }
            if site.tail == TailKind::MustTail {
                return Err(refuse(module, function, call, "'musttail'"));
            }
            check(module, function, call, site.function_type)?;
            lower_call(module, function, frame, call);
        }
    }
    Ok(())
}

/// Libraries hide a value from the optimizer with an empty template. The optimizer has run by now.
fn remove_empty_assembly(module: &Module, function: &mut Function, call: Value) -> Result<()> {
    let (operands, ty) = (function.operand_list(call), function.ty(call));
    let assembly = function.asm_of(operands[0]);
    let is_passed_on = matches!(operands[..], [_, only] if function.ty(only) == ty)
        && assembly.constraints.split(|&byte| byte == b',').nth(1) == Some(b"0");
    if !assembly.template.trim_ascii().is_empty() || ty != Type::VOID && !is_passed_on {
        return Err(refuse(module, function, call, "inline assembly that is not empty"));
    }
    if ty == Type::VOID {
        function.remove(call)
    } else {
        function.replace(call, operands[1])
    }
    Ok(())
}

fn lower_call(module: &Module, function: &mut Function, frame: &mut Frame, call: Value) {
    let (types, result, operands) = (&module.types, function.ty(call), function.operand_list(call));
    let (mut places, mut result_words) =
        (Places::new(module.call_attributes(function, call)), words::count(types, result));
    let room = (result_words > RESULT_REGISTERS).then(|| {
        result_words = 0;
        new_alloca(function, types.size_of(result), types.align_of(result).clamp(4, 16))
    });
    let arguments = operands[1..].iter().enumerate().map(|(position, &argument)| (argument, Some(position)));
    let (builder, mut passed, mut registers) = (&mut function.before(call), vec![operands[0]], Vec::new());
    let stack = builder.node(Op::StackSave, PRIVATE_POINTER, &[]);
    for (argument, position) in room.map(|room| (room, None)).into_iter().chain(arguments) {
        if let Some((offset, size)) = places.copy(types, position) {
            let operands = [offset_from(builder, stack, offset), argument, builder.int(Type::I64, size)];
            builder.build(Inst::new(Op::MemCpy, Type::VOID).with_transfer_aligns(4, 1), &operands);
            continue;
        }
        let mut split = Vec::new();
        words::split(builder, types, argument, extension(places.sets(position)), &mut split);
        for word in split {
            match places.word(position) {
                Place::Register(reg) => {
                    passed.push(word);
                    registers.push(reg);
                }
                Place::Stack(offset) => {
                    let address = offset_from(builder, stack, offset);
                    builder.store(word, address, 4);
                }
            }
        }
    }
    if function[stack].uses() == 0 {
        function.remove(stack);
    }
    let mut site = *function.call_site(call);
    site.tail = TailKind::None;
    let inst = function.call_inst(Op::Call, Type::VOID, site);
    let make_call = |builder: &mut Builder, operands: &[Value]| {
        let new = builder.build(inst, operands);
        frame.calls.insert(new, registers);
        let part = |index| builder.build(Inst::new(Op::Part, Type::I32).with_extra(index), &[new]);
        (0..result_words as u32).map(part).collect()
    };
    let parts = match function.op(passed[0]) {
        Op::Global => make_call(&mut function.before(call), &passed),
        _ => for_each_target(function, call, passed, make_call),
    };
    if result == Type::VOID {
        return function.remove(call);
    }
    let builder = &mut function.before(call);
    let returned = match room {
        Some(room) => builder.load(result, room, 4),
        None => words::join(builder, types, result, &mut parts.into_iter()),
    };
    function.replace(call, returned);
}

/// Lanes may hold different pointers. Each round of a loop calls the first lane's, for all the lanes that share it.
fn for_each_target(
    function: &mut Function,
    anchor: Value,
    mut operands: Vec<Value>,
    make_call: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let (loc, (head, tail)) = (function[anchor].loc, split_before(function, anchor));
    let [header, body, latch] = [(); 3].map(|()| function.add_block());
    let builder = &mut function.at_end(head, loc);
    let own = builder.cast(Op::PtrToInt, operands[0], Type::I64);
    builder.jump(header);
    let builder = &mut function.at_end(header, loc);
    let first = across_lanes(builder, "llvm.amdgcn.readfirstlane", Type::I64, &[own]);
    let is_served = builder.icmp(IntPredicate::Eq, first, own);
    builder.branch(is_served, body, latch);
    let builder = &mut function.at_end(body, loc);
    operands[0] = first;
    let parts = make_call(builder, &operands);
    builder.jump(latch);
    let unserved = function.poison(Type::I32);
    let results = parts.into_iter().map(|part| function.add_phi(latch, Type::I32, &[unserved, part])).collect();
    function.at_end(latch, loc).branch(is_served, tail, header);
    results
}
