//! Turns what is particular to GPU programs into plain integers and accesses, before the shared preparation.

use crate::frame::{Frame, Scope, Space, with_domain};
use crate::registers::{s, v};
use lemmac_ir::{Access, Convention, Function, GlobalKind, Inst, Level, Module, Op, Result, Type, Value, round_up};

const KERNEL: Convention = Convention(91);

pub fn run(module: &Module, function: &mut Function, frame: &mut Frame, _: Level) -> Result<()> {
    frame.is_kernel = matches!(module[function.id].kind, GlobalKind::Function { convention: KERNEL, .. });
    for value in (0..function.value_count()).map(Value::new) {
        let inst = function[value];
        if inst.op.has_access() {
            function[value] = inst.with_access(with_domain(inst.access(), Space::Global, Scope::System));
        }
    }
    if !frame.is_kernel {
        return Ok(());
    }
    let parameters = std::mem::take(&mut function.arguments);
    let (segment, lanes) = (function.add_argument(Type::I64), function.add_argument(Type::I32));
    frame.inputs = vec![s(0), v(0)];
    let (first, mut offset) = (function.first(lemmac_ir::Block::ENTRY), 0);
    for parameter in parameters {
        let (ty, builder) = (function.ty(parameter), &mut function.before(first));
        offset = round_up(offset, module.types.align_of(ty));
        let address = builder.binary_with(Op::Add, segment, offset as i64);
        let access = with_domain(Access::PLAIN, Space::Constant, Scope::System);
        let loaded = builder.build(Inst::new(Op::Load, ty).with_align(16 | offset).with_access(access), &[address]);
        function.replace(parameter, loaded);
        offset += module.types.size_of(ty);
    }
    for value in (0..function.value_count()).map(Value::new) {
        if function.op(value) == Op::Call
            && module.direct_callee(function, value).is_some_and(|id| &*module[id].name == b"llvm.amdgcn.workitem.id.x")
        {
            let id = function.before(value).binary_with(Op::And, lanes, 1023);
            function.replace(value, id);
        }
    }
    Ok(())
}
