//! Turns the constant expressions that LLVM 22 no longer reads, such as `icmp` and `zext`, into instructions.
//!
//! None of them can trap, so they all go to the start of the entry block.

use lemmac_ir::{Block, Function, Inst, Op, Type, Value};
use std::borrow::Cow;

fn is_obsolete(inst: &Inst) -> bool {
    use Op::*;
    inst.op == Expr
        && !matches!(
            inst.expression_op(),
            Add | Sub
                | Xor
                | Trunc
                | PtrToInt
                | PtrToAddr
                | IntToPtr
                | AddrSpaceCast
                | BitCast
                | Gep
                | ExtractElement
                | InsertElement
                | ShuffleVector
        )
}

pub fn modernize(original: &Function) -> Cow<'_, Function> {
    let values = || (0..original.value_count()).map(Value::new);
    if !values().any(|value| is_obsolete(&original[value])) || original.first(Block::ENTRY).is_none() {
        return Cow::Borrowed(original);
    }
    let (mut function, anchor) = (original.clone(), original.first(Block::ENTRY));
    // A constant comes after its operands, so they have been replaced by the time that it is reached.
    for value in values().filter(|&value| matches!(original.op(value), Op::Expr | Op::Aggregate)) {
        let (inst, operands) = (function[value], function.operand_list(value));
        if !is_obsolete(&inst) && operands.iter().all(|&operand| function.is_constant(operand)) {
            continue;
        }
        let mut builder = function.before(anchor);
        let replacement = if inst.op == Op::Expr {
            let plain = Inst::new(inst.expression_op(), inst.ty).with_flags(inst.flags);
            let is_compare = matches!(plain.op, Op::ICmp | Op::FCmp);
            builder.build(
                if is_compare { plain.with_aux(inst.extra() as u8) } else { plain.with_extra(inst.extra()) },
                &operands,
            )
        } else {
            operands.iter().zip(0..).fold(builder.poison(inst.ty), |whole, (&member, index)| {
                if !inst.ty.is_vector() {
                    return builder.build(Inst::new(Op::InsertValue, inst.ty).with_extra(index), &[whole, member]);
                }
                let lane = builder.int(Type::I64, index.into());
                builder.node(Op::InsertElement, inst.ty, &[whole, member, lane])
            })
        };
        function.replace(value, replacement);
    }
    Cow::Owned(function)
}
