//! What preparation leaves of `invoke` and `landingpad`.

use super::Selector;
use crate::registers::x;
use lemmac_codegen::machine::{INVOKE, Opcode, Operand, Role, Traits};
use lemmac_ir::{Op, Result, Value};

pub(super) fn invoke(selector: &mut Selector, invoke: Value) -> Result<()> {
    let function = &*selector.function;
    let actions = function.as_i64(function.operand(invoke, 0)).filter(|_| selector.frame.handlers.is_some());
    let actions = actions.ok_or_else(|| selector.refuse("an 'invoke' with no personality"))?;
    selector.machine.has_invokes = true;
    selector.push(Opcode::JUMP, INVOKE, &[], [0, actions, 0]);
    Ok(())
}

/// The exception arrives in x0, and the number of its type in x1.
pub(super) fn landing_pad(selector: &mut Selector, pad: Value) {
    let (mut operands, mut part) = (Vec::new(), selector.function.next(pad));
    while selector.function.op(part) == Op::Part {
        if selector.is_wanted(part) {
            operands.push(Operand::fixed(Role::Def, selector.result(part), x(selector.function[part].extra() as u16)));
        }
        part = selector.function.next(part);
    }
    selector.push(Opcode::ENTRY, Traits::ORDERED, &operands, [0; 3]);
}
