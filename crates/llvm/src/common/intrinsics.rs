//! Turns calls of the intrinsics that the opcode table knows into those opcodes.

use lemmac_ir::{
    Access, AttrList, DebugRecordKind, Error, Flags, Function, Inst, Op, Result, Type, Types, Value, fits_signature,
};
use smallvec::SmallVec;

/// What a `call` of a function becomes. An `invoke` always stays one.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Callee {
    Plain,
    /// See [`intrinsic_call`]. Operand bundles on [`Op::Assume`] are only hints, and are dropped.
    Opcode(Op),
    /// The arguments are the value, the variable and the expression, or only the label. `llvm.dbg.assign` counts
    /// as a value, and its further arguments are dropped.
    Debug(DebugRecordKind),
}

/// Intrinsics that only begin like an opcode's name.
const LOOKALIKES: [&str; 6] =
    ["memcpy.inline", "memcpy.element", "memmove.element", "memset.inline", "memset.element", "memset.pattern"];

impl Callee {
    /// From a function's name. It searches a table, so keep the answer for each global.
    pub fn classify(whole: &[u8]) -> Self {
        let Some(name) = whole.strip_prefix(b"llvm.") else { return Self::Plain };
        let is = |stem: &str| name.strip_prefix(stem.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]));
        match name {
            b"dbg.value" | b"dbg.assign" => Self::Debug(DebugRecordKind::Value),
            b"dbg.declare" | b"dbg.addr" => Self::Debug(DebugRecordKind::Declare),
            b"dbg.declare_value" => Self::Debug(DebugRecordKind::DeclareValue),
            b"dbg.label" => Self::Debug(DebugRecordKind::Label),
            _ if LOOKALIKES.into_iter().any(is) => Self::Plain,
            _ => Op::of_intrinsic(whole).map_or(Self::Plain, Self::Opcode),
        }
    }

    /// Whether the call says something about values that its opcode has no room for.
    pub fn is_annotated(self, attributes: &AttrList, has_bundle: bool) -> bool {
        let says_more = !attributes.result.all().is_empty() || !attributes.parameters.is_empty();
        matches!(self, Self::Opcode(op) if op.is_pure() && says_more || op == Op::Assume && has_bundle)
    }
}

/// The record and the operands for a call of `op`'s intrinsic, which may have an older form. `attributes` are the
/// call's own, and `flags` its fast-math flags. It checks the types.
pub fn intrinsic_call<'a>(
    function: &Function,
    types: &Types,
    op: Op,
    result: Type,
    flags: Flags,
    attributes: &AttrList,
    arguments: &'a [Value],
) -> Result<(Inst, &'a [Value])> {
    let invalid = || {
        let name = op.intrinsic().map_or(op.name(), |intrinsic| intrinsic.name);
        Error::new(format!("invalid arguments or result for the intrinsic 'llvm.{name}'"))
    };
    let mut inst = Inst::new(op, result).with_flags(if op.has_access() { Flags::NONE } else { flags });
    let operands = match (op, arguments) {
        (Op::LifetimeStart | Op::LifetimeEnd, [_size, _]) => &arguments[1..],
        (Op::Expect, [_, _, _probability]) => &arguments[..2],
        (Op::MemCpy | Op::MemMove | Op::MemSet, &[_, _, _, volatile]) => {
            let volatile = function.as_u64(volatile).ok_or_else(invalid)? != 0;
            let align = |index| attributes.parameter(index).int("align").unwrap_or(1);
            inst = inst.with_access(Access::PLAIN.with_volatile(volatile)).with_transfer_aligns(align(0), align(1));
            &arguments[..3]
        }
        (Op::MemCpy | Op::MemMove | Op::MemSet, _) => return Err(invalid()),
        _ => arguments,
    };
    let operand_types: SmallVec<[Type; 3]> = operands.iter().map(|&operand| function.ty(operand)).collect();
    if !fits_signature(types, op, result, &operand_types)
        || matches!(op, Op::Abs | Op::Ctlz | Op::Cttz | Op::IsFpClass) && function.as_u64(operands[1]).is_none()
    {
        return Err(invalid());
    }
    Ok((inst, operands))
}
