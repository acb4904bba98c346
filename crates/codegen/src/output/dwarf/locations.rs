//! Location expressions. One that LLVM's metadata spells with more than offsets and dereferences gives no location.

use crate::debug::{Node, Place};
use gimli::Register;
use gimli::write::{Address, Expression};
use lemmac_ir::MdField;

type Operations<'a> = &'a [(&'static str, MdField)];

fn is(field: &MdField, operation: &str) -> bool {
    matches!(field, MdField::Word(word) if **word == *operation)
}

/// The value of a variable that is only a number.
pub fn constant(expression: Node) -> Option<i128> {
    match expression.fields {
        [(_, first), (_, MdField::Int(number)), (_, last)]
            if is(first, "DW_OP_constu") && is(last, "DW_OP_stack_value") =>
        {
            Some(*number)
        }
        _ => None,
    }
}

fn followed_by(mut address: Expression, mut operations: Operations) -> Option<Expression> {
    loop {
        operations = match operations {
            [] => return Some(address),
            [(_, first), rest @ ..] if is(first, "DW_OP_deref") => {
                address.op_deref();
                rest
            }
            [(_, first), (_, MdField::Int(offset)), rest @ ..] if is(first, "DW_OP_plus_uconst") => {
                address.op_plus_uconst(*offset as u64);
                rest
            }
            _ => return None,
        };
    }
}

pub fn of_global(address: Address, expression: Node) -> Option<Expression> {
    let mut location = Expression::new();
    location.op_addr(address);
    followed_by(location, expression.fields)
}

/// `place` has the address that `expression` starts from, or else what was stored at that address.
pub fn of_local(place: Place, is_address: bool, expression: Node) -> Option<Expression> {
    let operations = match expression.fields {
        all if is_address => Some(all),
        [] => None,
        [(_, first), rest @ ..] if is(first, "DW_OP_deref") => Some(rest),
        _ => return None,
    };
    let mut location = Expression::new();
    match place {
        Place::Register(number) if operations.is_none() => location.op_reg(Register(number)),
        Place::Register(number) => location.op_breg(Register(number), 0),
        Place::Slot(offset) | Place::FrameAddress(offset) => location.op_fbreg(offset),
        Place::Number(bits) => location.op_constu(bits),
    }
    match (place, operations) {
        (Place::Slot(_), Some(_)) => location.op_deref(),
        (Place::FrameAddress(_) | Place::Number(_), None) => location.op(gimli::DW_OP_stack_value),
        _ => {}
    }
    followed_by(location, operations.unwrap_or_default())
}
