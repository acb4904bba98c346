//! The size that a callee would have at one call, where some arguments are constants or point into the caller's frame.
//!
//! It runs through the callee in reverse postorder with those arguments, leaves out what folds and the blocks that no
//! edge reaches, and stops at the limit.

use crate::queries::{base_of, size_of, successor_for};
use lemmac_ir::{Block, Function, Op, Value, evaluate_word};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Nothing,
    /// An integer of at most 64 bits, or null.
    Number(u64),
    /// A global's address, or some other constant.
    Constant,
    /// An address in one of the caller's allocas, which will likely be promoted.
    Stack,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    NotReached,
    Any,
    Only(u32),
}

#[derive(Default)]
pub struct Estimator {
    /// By the callee's value.
    known: Vec<Known>,
    /// By the callee's block.
    exits: Vec<Exit>,
}

fn of_constant(function: &Function, value: Value) -> Known {
    match function.op(value) {
        _ if function.ty(value).is_vector() => Known::Nothing,
        Op::Zero if function.ty(value).is_ptr() => Known::Number(0),
        _ => function.as_u64(value).map_or(Known::Constant, Known::Number),
    }
}

fn of_argument(caller: &Function, value: Value) -> Known {
    match caller.op(base_of(caller, value)) {
        Op::Alloca => Known::Stack,
        _ if caller.is_constant(value) => of_constant(caller, value),
        _ => Known::Nothing,
    }
}

impl Estimator {
    /// Whether the callee would be no larger than `limit`. Its blocks must be numbered in reverse postorder.
    pub fn fits(&mut self, caller: &Function, call: Value, callee: &Function, limit: u32) -> bool {
        let arguments = caller.operands(call).skip(1).map(|argument| of_argument(caller, argument));
        if arguments.clone().all(|known| known == Known::Nothing) {
            return false;
        }
        self.known.clear();
        self.known.resize(callee.value_count(), Known::Nothing);
        callee.arguments.iter().zip(arguments).for_each(|(argument, known)| self.known[argument.index()] = known);
        self.exits.clear();
        self.exits.resize(callee.block_count(), Exit::NotReached);
        let mut size = 0;
        for block in callee.blocks() {
            if block != Block::ENTRY && self.open_edges(callee, block).all(|(_, from)| from >= block) {
                continue;
            }
            self.exits[block.index()] = Exit::Any;
            for value in callee.instructions(block) {
                if !self.folds(callee, value) {
                    size += size_of(callee, value);
                }
                if size > limit {
                    return false;
                }
            }
        }
        true
    }

    /// The position and the source of each edge into a block that may be taken. Those from later blocks all may.
    fn open_edges(&self, callee: &Function, block: Block) -> impl Iterator<Item = (usize, Block)> {
        let edges = callee.predecessors(block).iter().enumerate();
        let open = edges.filter(move |(_, edge)| {
            edge.block >= block || [Exit::Any, Exit::Only(edge.index)].contains(&self.exits[edge.block.index()])
        });
        open.map(|(position, edge)| (position, edge.block))
    }

    fn operand(&self, callee: &Function, value: Value, index: usize) -> Known {
        let operand = callee.operand(value, index);
        if callee.is_constant(operand) { of_constant(callee, operand) } else { self.known[operand.index()] }
    }

    fn folds(&mut self, callee: &Function, value: Value) -> bool {
        let inst = &callee[value];
        let operand = |index| self.operand(callee, value, index);
        let result = match inst.op {
            Op::Load => return operand(0) == Known::Stack,
            Op::Store => return operand(1) == Known::Stack,
            Op::CondBr | Op::Switch => {
                let Known::Number(number) = operand(0) else { return false };
                self.exits[inst.block().index()] = Exit::Only(successor_for(callee, value, number) as u32);
                return true;
            }
            Op::Phi => {
                let incoming = self.open_edges(callee, inst.block()).map(|(position, _)| operand(position));
                incoming
                    .reduce(|left, right| if left == right { left } else { Known::Nothing })
                    .unwrap_or(Known::Nothing)
            }
            Op::Select => match operand(0) {
                Known::Number(condition) => {
                    self.known[value.index()] = operand(2 - condition as usize);
                    return true;
                }
                _ => Known::Nothing,
            },
            op if op.is_pure() && matches!(op.arity(), Some(1 | 2)) => {
                let ty = callee.ty(callee.operand(value, 0));
                match (op, operand(0), operand(callee.operand_count(value) - 1)) {
                    (Op::PtrAdd, base @ (Known::Stack | Known::Constant), Known::Number(_)) => base,
                    (Op::ICmp, Known::Stack | Known::Constant, Known::Number(0)) if ty.is_ptr() => {
                        Known::Number(inst.int_predicate().holds(std::cmp::Ordering::Greater).into())
                    }
                    (Op::And | Op::Mul, Known::Number(0), _) | (Op::And | Op::Mul, _, Known::Number(0)) => {
                        Known::Number(0)
                    }
                    (_, Known::Number(left), Known::Number(right))
                        if inst.ty.is_scalar_int() && inst.ty.width() <= 64 =>
                    {
                        let width = if ty.is_ptr() { 64 } else { ty.width() };
                        evaluate_word(inst, width, left, right).ok().flatten().map_or(Known::Constant, Known::Number)
                    }
                    _ => Known::Nothing,
                }
            }
            _ => Known::Nothing,
        };
        self.known[value.index()] = result;
        result != Known::Nothing
    }
}
