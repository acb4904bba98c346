//! Atomic updates: one instruction where the function may use LSE, and else a loop of exclusive accesses.

use super::{Selector, extend, operand, using};
use crate::registers::ZERO;
use crate::rows;
use lemmac_codegen::machine::{Operand, Role, VReg};
use lemmac_ir::{AttrSet, Op, Result, RmwOp, Value};

/// The last word on LSE counts. Every version after Armv8.0 has it.
fn has_lse(attributes: &AttrSet) -> bool {
    let features = attributes.string("target-features").unwrap_or_default().rsplit(|&byte| byte == b',');
    let mut answers = features.filter_map(|feature| match feature {
        b"-lse" => Some(false),
        b"+lse" | [b'+', b'v', b'8', b'.', b'1'..=b'9', b'a'] | [b'+', b'v', b'9', .., b'a'] => Some(true),
        _ => None,
    });
    answers.next().unwrap_or(false)
}

pub(super) fn select(selector: &mut Selector, value: Value) -> Result<()> {
    let inst = selector.function[value];
    let is_exchange = inst.op == Op::CmpXchg;
    let attributes = &selector.analyses.module.attributes(selector.function.id).function;
    if has_lse(attributes) && (is_exchange || inst.access().rmw_op() != RmwOp::Nand) {
        return single_instruction(selector, value);
    }
    let (address, mut second) = (operand(selector, value, 0)?, operand(selector, value, 1)?);
    let immediates = [(inst.ty.width() / 8).into(), inst.flags.0.into(), 0];
    // The loops compare whole registers.
    if is_exchange || inst.access().rmw_op() >= RmwOp::Max {
        let signed = !is_exchange && inst.access().rmw_op() <= RmwOp::Min;
        second = using(extend(selector, second.vreg, inst.ty, signed));
    }
    let result = selector.result(value);
    if is_exchange {
        let new = operand(selector, value, 2)?;
        selector.emit(rows::EXCHANGE, result, &[address, second, new], immediates);
    } else {
        selector.emit(rows::UPDATE, result, &[address, second], immediates);
    }
    Ok(())
}

fn single_instruction(selector: &mut Selector, value: Value) -> Result<()> {
    let inst = selector.function[value];
    let (access, is_exchange) = (inst.access(), inst.op == Op::CmpXchg);
    let (address, second) = (operand(selector, value, 0)?, operand(selector, value, 1)?);
    let mut after_zero =
        |row| using(selector.emit(row, VReg::NONE, &[Operand::reserved(Role::Use, ZERO), second], [0; 3]));
    let (stem, inputs) = match (!is_exchange).then(|| access.rmw_op()) {
        None => ("CAS", vec![second, operand(selector, value, 2)?, address]),
        Some(RmwOp::Sub) => ("LDADD", vec![after_zero(rows::SUB_X), address]),
        Some(RmwOp::And) => ("LDCLR", vec![after_zero(rows::ORN_X), address]),
        Some(op) => {
            let stem = match op {
                RmwOp::Xchg => "SWP",
                RmwOp::Add => "LDADD",
                RmwOp::Or => "LDSET",
                RmwOp::Xor => "LDEOR",
                RmwOp::Max => "LDSMAX",
                RmwOp::Min => "LDSMIN",
                RmwOp::UMax => "LDUMAX",
                _ => "LDUMIN",
            };
            (stem, vec![second, address])
        }
    };
    let acquires = access.ordering().acquires() || is_exchange && access.failure_ordering().acquires();
    let order =
        [["relaxed", "release"], ["acquire", "both"]][usize::from(acquires)][usize::from(access.ordering().releases())];
    let size = ["b", "h", "w", "x"][(inst.ty.width() / 8).ilog2() as usize];
    let row = rows::named(&format!("{stem}.{order}.{size}")).expect("the table has every order and size");
    let result = selector.result(value);
    selector.emit(row, result, &inputs, [0; 3]);
    Ok(())
}
