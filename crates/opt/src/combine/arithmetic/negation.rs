//! Values that are free to negate.
//!
//! A tree whose instructions are used once can often give its negation with as many instructions. That pays under a
//! `neg`, and under a sum, a difference or a product if some `neg` in the tree then loses a use.

use crate::combine::Walk;
use lemmac_ir::{Block, Flags, Function, Inst, Op, Value};
use smallvec::SmallVec;

const MAX_DEPTH: u32 = 4;

/// How one instruction gives its negation.
#[derive(Clone, Copy)]
enum Way {
    Constant,
    /// It is the `neg` of its second operand.
    Strip,
    /// The same operation, with the operands in this mask negated.
    Pass(u8),
    /// The same operation, with its last two operands swapped.
    Swap,
    /// Another operation of the same operands.
    Become(Op),
    /// A sum becomes the negation of this operand minus the other.
    Subtract(usize),
    /// A complement becomes an increment.
    Increment,
    /// A shift by a constant becomes a product.
    Multiply,
    /// The zero-extension of a sign bit becomes the sign-extension of its negation.
    ExtendSign,
    /// One extracted bit is spread by two shifts.
    SpreadBit,
    /// A phi of constants and of `neg`s.
    Incoming,
}

fn negated_operand(function: &Function, value: Value) -> Option<Value> {
    (function.op(value) == Op::Sub && function.is_zero(function.operand(value, 0))).then(|| function.operand(value, 1))
}

fn is_number(function: &Function, value: Value) -> bool {
    let is_plain = |value| matches!(function.op(value), Op::Int | Op::Poison);
    is_plain(value) || function.op(value) == Op::Aggregate && function.operands(value).all(is_plain)
}

fn moves_sign_down(function: &Function, shift: Value) -> bool {
    function.as_u64(function.operand(shift, 1)) == Some(u64::from(function.ty(shift).width()) - 1)
}

/// The way to negate a value for free, and how many uses of a `neg` then go. Only instructions of `block` are
/// rebuilt, so that none moves into a loop.
fn plan(function: &Function, value: Value, block: Block, depth: u32) -> Option<(Way, u32)> {
    let inst = &function[value];
    if inst.op.is_constant() {
        return is_number(function, value).then_some((Way::Constant, 0));
    }
    if negated_operand(function, value).is_some() {
        return Some((Way::Strip, 1));
    }
    if inst.uses() != 1 || depth == MAX_DEPTH || inst.block() != block {
        return None;
    }
    let operand = |index| function.operand(value, index);
    let saved = |index| plan(function, operand(index), block, depth + 1).map(|found| found.1);
    let better = || (0..2).filter_map(|index| Some((index, saved(index)?))).max_by_key(|found| found.1);
    let is_boolean = || function.ty(operand(0)).width() == 1;
    let is_private = |op| function.op(operand(0)) == op && function[operand(0)].uses() == 1;
    let is_negation_of = |arm, other| {
        negated_operand(function, operand(arm)) == Some(operand(other)) && function[operand(arm)].flags == Flags::NONE
    };
    Some(match inst.op {
        Op::Sub | Op::SCmp | Op::UCmp => (Way::Swap, 0),
        Op::Or if !inst.flags.has(Flags::DISJOINT) => return None,
        Op::Add | Op::Or => better().map(|(index, saved)| (Way::Subtract(index), saved))?,
        Op::Mul => better().map(|(index, saved)| (Way::Pass(1 << index), saved))?,
        Op::Xor if function.as_i64(operand(1))? == -1 => (Way::Increment, 0),
        Op::ZExt if is_boolean() => (Way::Become(Op::SExt), 0),
        Op::SExt if is_boolean() => (Way::Become(Op::ZExt), 0),
        Op::ZExt if is_private(Op::LShr) && moves_sign_down(function, operand(0)) => (Way::ExtendSign, saved(0)?),
        Op::LShr if moves_sign_down(function, value) => (Way::Become(Op::AShr), 0),
        Op::AShr if moves_sign_down(function, value) => (Way::Become(Op::LShr), 0),
        Op::And if is_private(Op::LShr) && function.as_u64(operand(1))? == 1 => {
            is_number(function, function.operand(operand(0), 1)).then_some((Way::SpreadBit, 0))?
        }
        Op::Shl => match saved(0) {
            Some(saved) => (Way::Pass(1), saved),
            None => is_number(function, operand(1)).then_some((Way::Multiply, 0))?,
        },
        // A divisor of one would become minus one, which can trap, and the least number is its own negation.
        Op::SDiv => {
            let least = i64::MIN >> (64 - inst.ty.width().min(64));
            let is_safe = |lane| function.as_i64(lane).is_some_and(|divisor| divisor != 1 && divisor != least);
            let are_safe = function.op(operand(1)) == Op::Aggregate && function.operands(operand(1)).all(is_safe);
            (is_safe(operand(1)) || are_safe).then_some((Way::Pass(2), 0))?
        }
        Op::Trunc | Op::Freeze | Op::ExtractElement => (Way::Pass(1), saved(0)?),
        Op::InsertElement | Op::ShuffleVector => (Way::Pass(3), saved(0)? + saved(1)?),
        Op::Select if is_negation_of(1, 2) || is_negation_of(2, 1) => (Way::Swap, 0),
        Op::Select => (Way::Pass(6), saved(1)? + saved(2)?),
        Op::Phi if function.operand_count(value) <= 8 => {
            let saved = |incoming| match plan(function, incoming, block, MAX_DEPTH)? {
                _ if negated_operand(function, incoming) == Some(value) => None,
                (_, saved) => Some(saved),
            };
            (Way::Incoming, function.operands(value).map(saved).sum::<Option<u32>>()?)
        }
        _ => return None,
    })
}

/// A planned negation, in which operands come before their users.
type Steps = SmallVec<[(Value, Way); 8]>;

/// Lists the steps before anything is built, since building changes the counts of uses.
fn list_steps(function: &Function, value: Value, block: Block, depth: u32, steps: &mut Steps) {
    let Some((way, _)) = plan(function, value, block, depth) else { return };
    for index in (0..function.operand_count(value)).filter(|&index| negates_operand(way, index)) {
        list_steps(function, function.operand(value, index), block, depth + 1, steps);
    }
    steps.push((value, way));
}

fn negates_operand(way: Way, index: usize) -> bool {
    match way {
        Way::Pass(mask) => mask >> index & 1 == 1,
        Way::Subtract(negated) => negated == index,
        Way::ExtendSign | Way::Incoming => true,
        _ => false,
    }
}

impl Walk<'_> {
    pub(super) fn sink_negation(&mut self, root: Value) -> Option<Value> {
        let function = &*self.function;
        let (operands, block) = ([0, 1].map(|index| function.operand(root, index)), function[root].block());
        let saved = |index: usize| plan(function, operands[index], block, 0).map(|found| found.1);
        let (op, negated) = match function.op(root) {
            Op::Sub if saved(1)? > 0 || function.is_zero(operands[0]) => (Op::Add, 1..2),
            Op::Mul if saved(1)? + saved(0)? > 0 => (Op::Mul, 0..2),
            // The terms of a sum below it were tried when that was visited.
            Op::Add => {
                let mut terms = (0..2).filter(|&index| !matches!(function.op(operands[index]), Op::Add | Op::Or));
                terms.find(|&index| saved(index) > Some(0)).map(|index| (Op::Sub, index..index + 1))?
            }
            _ => return None,
        };
        let mut steps = Steps::new();
        negated.clone().for_each(|index| list_steps(function, operands[index], block, 0, &mut steps));
        if 3 * steps.len() > self.budget as usize {
            return None;
        }
        let mut built: SmallVec<[Value; 8]> = SmallVec::new();
        if negated.len() == 1 {
            built.push(operands[1 - negated.start]);
        }
        for (value, way) in steps {
            let mut operands = self.function.operand_list(value);
            for index in (0..operands.len()).rev().filter(|&index| negates_operand(way, index)) {
                operands[index] = self.function.resolve(built.pop()?);
            }
            built.push(self.build_negation(root, value, way, &mut operands));
        }
        Some(self.build_plain(root, op, built[0], built[1]))
    }

    /// Those of `operands` that the way negates are negated already.
    fn build_negation(&mut self, root: Value, value: Value, way: Way, operands: &mut [Value]) -> Value {
        let (old, ty) = (self.function[value], self.function.ty(value));
        let [zero, one, minus_one] = [0, 1, -1].map(|number| self.function.signed_int(ty, number));
        match way {
            Way::Constant => self.build_plain(root, Op::Sub, zero, value),
            Way::Strip => operands[1],
            Way::Pass(_) => self.build(root, Inst::new(old.op, ty).with_flags(old.flags & Flags::EXACT), operands),
            Way::Swap => {
                operands.swap(operands.len() - 2, operands.len() - 1);
                self.build(root, Inst::new(old.op, ty), operands)
            }
            Way::Become(op) => self.build(root, Inst::new(op, ty), operands),
            Way::ExtendSign => self.build(root, Inst::new(Op::SExt, ty), operands),
            Way::Subtract(index) => self.build_plain(root, Op::Sub, operands[index], operands[1 - index]),
            Way::Increment => self.build_plain(root, Op::Add, operands[0], one),
            Way::Multiply => {
                let factor = self.build_plain(root, Op::Shl, minus_one, operands[1]);
                self.build_plain(root, Op::Mul, operands[0], factor)
            }
            Way::SpreadBit => {
                let [source, bit] = [0, 1].map(|index| self.function.operand(operands[0], index));
                let top = self.function.int(ty, (ty.width() - 1).into());
                let distance = self.build_plain(root, Op::Sub, top, bit);
                let raised = self.build_plain(root, Op::Shl, source, distance);
                self.build_plain(root, Op::AShr, raised, top)
            }
            Way::Incoming => {
                let phi = self.function.add_phi(old.block(), ty, operands);
                self.function[phi].loc = old.loc;
                self.simplify_new(phi)
            }
        }
    }
}
