//! What holds whatever the types are: the links of blocks and edges, use counts, and dominance.

use super::fault;
use crate::{Block, Dominators, Edge, Error, Function, Op, Result, Value};

/// The checks that still hold once a function is legalized.
pub fn verify_structure(function: &Function) -> Result<()> {
    if function.blocks().next() != Some(Block::ENTRY) {
        return Err(Error::new("a function must start with its entry block"));
    }
    // By value: its position in the whole function, from one, or zero if it is in no block.
    let mut positions = vec![0u32; function.value_count()];
    // By block: whether the layout has it.
    let mut listed = vec![false; function.block_count()];
    let mut count = 0;
    for block in function.blocks() {
        if std::mem::replace(&mut listed[block.index()], true) {
            return Err(Error::new("a block is in the layout twice"));
        }
        check_instructions(function, block, &mut positions, &mut count)?;
        check_edges(function, block)?;
    }
    if (0..listed.len()).any(|index| !listed[index] && function.is_block_live(Block::new(index))) {
        return Err(Error::new("a live block is not in the layout"));
    }
    check_uses(function, &positions)?;
    check_repeated_edges(function)?;
    check_dominance(function, &positions)
}

fn check_instructions(function: &Function, block: Block, positions: &mut [u32], count: &mut u32) -> Result<()> {
    let mut previous = Value::NONE;
    for value in function.instructions(block) {
        let op = function.op(value);
        *count += 1;
        let is_repeated = std::mem::replace(&mut positions[value.index()], *count) != 0;
        if is_repeated || function[value].block() != block || function.previous(value) != previous {
            return fault(function, value, format!("the links of this '{}' to its block are broken", op.name()));
        }
        if op <= Op::Argument || op.is_constant() {
            return fault(function, value, format!("a block holds '{}', which is no instruction", op.name()));
        }
        if previous.is_some() && function.op(previous).is_terminator() {
            return fault(function, previous, "a terminator must be the last instruction of its block");
        }
        if op == Op::Phi && previous.is_some() && function.op(previous) != Op::Phi {
            return fault(function, value, "a phi must come before all other instructions of its block");
        }
        if op == Op::Phi && function.operand_count(value) != function.predecessors(block).len() {
            return fault(function, value, "a phi must have one entry for each predecessor of its block");
        }
        previous = value;
    }
    if previous.is_none() {
        return Err(Error::new("a block is empty"));
    }
    if previous != function.last(block) || !function.op(previous).is_terminator() {
        return fault(function, previous, "a block does not end in a terminator");
    }
    Ok(())
}

fn check_edges(function: &Function, block: Block) -> Result<()> {
    let (terminator, successors) = (function.last(block), function.successors(block));
    let has_right_count = match function.op(terminator) {
        Op::Br => successors.len() == 1,
        Op::CondBr | Op::Invoke => successors.len() == 2,
        Op::Switch => successors.len() == function.operand_count(terminator) && !successors.is_empty(),
        Op::IndirectBr => true,
        Op::JumpTable => {
            let table = function.jump_tables.get(function[terminator].extra() as usize);
            table.is_some_and(|table| table.iter().all(|&position| (position as usize) < successors.len()))
        }
        _ => successors.is_empty(),
    };
    if !has_right_count {
        let name = function.op(terminator).name();
        return fault(function, terminator, format!("this '{name}' cannot have {} successors", successors.len()));
    }
    let are_mirrored = |edges: &[Edge], opposite: fn(&Function, Block) -> &[Edge]| {
        edges.iter().zip(0..).all(|(edge, index)| {
            function.is_block_live(edge.block)
                && opposite(function, edge.block).get(edge.index as usize) == Some(&Edge { block, index })
        })
    };
    if !are_mirrored(successors, Function::predecessors)
        || !are_mirrored(function.predecessors(block), Function::successors)
    {
        return fault(function, terminator, "the two ends of an edge of this block do not match");
    }
    if successors.iter().any(|edge| edge.block == Block::ENTRY) {
        return fault(function, terminator, "the entry block cannot have predecessors");
    }
    Ok(())
}

fn check_uses(function: &Function, positions: &[u32]) -> Result<()> {
    let live = || (0..function.value_count()).map(Value::new).filter(|&value| function.is_live(value));
    let mut counts = vec![0u32; function.value_count()];
    for value in live() {
        let is_placed = positions[value.index()] != 0;
        if function[value].block().is_some() != is_placed {
            return fault(function, value, format!("this '{}' is not in its block's list", function.op(value).name()));
        }
        for operand in function.operands(value) {
            counts[operand.index()] += 1;
            let op = function.op(operand);
            if is_placed && positions[operand.index()] == 0 && op != Op::Argument && !op.is_constant() {
                let (user, used) = (function.op(value).name(), op.name());
                return fault(function, value, format!("an operand of this '{user}' is in no block: '{used}'"));
            }
        }
    }
    let Some(value) = live().find(|&value| function[value].uses() != counts[value.index()]) else { return Ok(()) };
    let (name, stored, actual) = (function.op(value).name(), function[value].uses(), counts[value.index()]);
    fault(function, value, format!("this '{name}' counts {stored} uses, but has {actual}"))
}

fn check_repeated_edges(function: &Function) -> Result<()> {
    // By block: the last block that it was seen to lead to, and the first edge there.
    let mut seen = Vec::new();
    for block in function.blocks().filter(|&block| function.has_phis(block)) {
        seen.resize(function.block_count(), (Block::NONE, 0));
        for (index, edge) in function.predecessors(block).iter().enumerate() {
            let (target, first) = seen[edge.block.index()];
            let differs = |&phi: &Value| function.operand(phi, first) != function.operand(phi, index);
            if target != block {
                seen[edge.block.index()] = (block, index);
            } else if let Some(phi) = function.phis(block).find(differs) {
                return fault(function, phi, "a phi has different values for the same predecessor");
            }
        }
    }
    Ok(())
}

/// Whether every way into a reachable block first comes by this edge.
fn is_only_way_in(function: &Function, dominators: &Dominators, edge: Edge) -> bool {
    function.predecessors(edge.block).iter().zip(0..).all(|(other, index)| {
        index == edge.index || !dominators.is_reachable(other.block) || dominators.dominates(edge.block, other.block)
    })
}

/// As in LLVM, unreachable code may use anything.
fn check_dominance(function: &Function, positions: &[u32]) -> Result<()> {
    let dominators = Dominators::of(function);
    // By block: whether it ends in an invoke whose result is there throughout its normal successor.
    let mut result_arrives = vec![false; function.block_count()];
    for &block in dominators.reverse_postorder() {
        result_arrives[block.index()] = function.op(function.last(block)) == Op::Invoke
            && is_only_way_in(function, &dominators, function.successors(block)[0]);
    }
    let is_available = |operand: Value, block: Block, position: u32| {
        let home = function[operand].block();
        if home.is_none() {
            true
        } else if function.op(operand) == Op::Invoke {
            result_arrives[home.index()] && dominators.dominates(function.successors(home)[0].block, block)
        } else if home == block {
            positions[operand.index()] < position
        } else {
            dominators.is_reachable(home) && dominators.dominates(home, block)
        }
    };
    for &block in dominators.reverse_postorder() {
        for value in function.instructions(block) {
            let mut operands = function.operands(value);
            let is_dominated = match function.op(value) {
                Op::Phi => operands.zip(function.predecessors(block)).all(|(operand, edge)| {
                    !dominators.is_reachable(edge.block)
                        || operand == function.last(edge.block) && edge.index == 0
                        || is_available(operand, edge.block, u32::MAX)
                }),
                _ => operands.all(|operand| is_available(operand, block, positions[value.index()])),
            };
            if !is_dominated {
                let name = function.op(value).name();
                return fault(function, value, format!("an operand's definition does not dominate this '{name}'"));
            }
        }
    }
    Ok(())
}
