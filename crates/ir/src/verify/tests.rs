//! Faults that only a pass can make, since no text can say them.

use super::verify_structure;
use crate::{Block, Function, GlobalId, Inst, Loc, Op, Type, Value};

/// A branch around one block, and a phi that is returned. Also gives the sum in the skipped block.
fn triangle() -> (Function, Value) {
    let mut function = Function::new(GlobalId(0), &[Type::I1]);
    let (condition, [entry, middle, exit]) = (function.arguments[0], [(); 3].map(|()| function.add_block()));
    function.at_end(entry, Loc::UNKNOWN).branch(condition, middle, exit);
    let sum = function.at_end(middle, Loc::UNKNOWN).binary(Op::Add, condition, condition);
    function.at_end(middle, Loc::UNKNOWN).jump(exit);
    let phi = function.add_phi(exit, Type::I1, &[condition, sum]);
    function.append(exit, Inst::new(Op::Ret, Type::VOID), &[phi]);
    (function, sum)
}

#[track_caller]
fn assert_found(damage: impl FnOnce(&mut Function, Value), message: &str) {
    let (mut function, sum) = triangle();
    assert_eq!(verify_structure(&function), Ok(()));
    damage(&mut function, sum);
    assert_eq!(verify_structure(&function).map_err(|error| error.message), Err(message.to_owned()));
}

#[test]
fn wrong_uses_are_found() {
    assert_found(|function, sum| _ = function.retain(sum), "this 'add' counts 2 uses, but has 1");
    assert_found(Function::remove, "an operand of this 'phi' is in no block: 'dead'");
    assert_found(Function::unlink, "an operand of this 'phi' is in no block: 'add'");
    assert_found(
        |function, _| function.swap_operands(function.first(Block(2))),
        "an operand's definition does not dominate this 'phi'",
    );
}

#[test]
fn wrong_edges_are_found() {
    assert_found(|function, _| function.remove_edge(Block::ENTRY, 1), "this 'condbr' cannot have 1 successors");
    assert_found(
        |function, _| function.redirect_edge(Block::ENTRY, 0, Block(2), &[]),
        "a phi must have one entry for each predecessor of its block",
    );
    assert_found(
        |function, sum| function.redirect_edge(Block::ENTRY, 0, Block(2), &[sum]),
        "a phi has different values for the same predecessor",
    );
}

#[test]
fn wrong_blocks_are_found() {
    assert_found(|function, _| _ = function.add_block(), "a block is empty");
    assert_found(|function, _| function.set_layout(vec![Block(0), Block(2)]), "a live block is not in the layout");
    assert_found(|function, _| function.remove(function.last(Block(1))), "a block does not end in a terminator");
}
