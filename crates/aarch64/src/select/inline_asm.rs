//! Inline assembly with no instructions, which C uses to hide a value from the optimizer or to fence memory.

use super::calls::results;
use super::{Selector, operand};
use crate::{AArch64, rows};
use lemmac_codegen::Target;
use lemmac_codegen::machine::VReg;
use lemmac_ir::{Result, Value};

pub(super) fn select(selector: &mut Selector, call: Value) -> Result<()> {
    let asm = selector.function.asm_of(selector.function.operand(call, 0));
    if !asm.template.trim_ascii().is_empty() {
        return Err(selector.refuse("inline assembly with instructions"));
    }
    let constraints = String::from_utf8_lossy(&asm.constraints).into_owned();
    // Indirect outputs are addresses, so they take an argument as inputs do.
    let (outputs, inputs): (Vec<_>, Vec<_>) = constraints
        .split(',')
        .filter(|constraint| !constraint.is_empty() && !constraint.starts_with('~'))
        .partition(|constraint| constraint.starts_with('=') && !constraint.contains('*'));
    let (parts, values) = results(selector, call);
    if let Some(fixed) = outputs.iter().chain(&inputs).find(|constraint| constraint.contains('{')) {
        return Err(selector.refuse(format_args!("the inline assembly constraint '{fixed}'")));
    }
    if parts.len() != outputs.len() || inputs.len() + 1 != selector.function.operand_count(call) {
        return Err(selector.refuse("an inline assembly operand that takes more than one register"));
    }
    for (index, &value) in values.iter().enumerate().filter(|(_, value)| value.is_some()) {
        let source = match inputs.iter().position(|constraint| constraint.parse() == Ok(index)) {
            Some(tied) => operand(selector, call, tied + 1)?.vreg,
            None => {
                let unwritten = selector.function.zero(parts[index]);
                selector.register(unwritten)?
            }
        };
        if selector.machine.classes[source.index()] != AArch64::class_of(parts[index]) {
            return Err(selector.refuse("an inline assembly input that is tied to an output of another type"));
        }
        let result = selector.result(value);
        selector.alias(result, source);
    }
    selector.emit(rows::BARRIER, VReg::NONE, &[], [0; 3]);
    Ok(())
}
