//! A compare of numbers that are made from two booleans and constants is a table of four outcomes.

use super::dying;
use crate::combine::Walk;
use lemmac_ir::{Function, Inst, Op, Type, Value, evaluate_word};
use smallvec::SmallVec;

const MAX_DEPTH: u32 = 4;

/// What a value is for each choice of the booleans, of which the first is the low bit. `None` is poison.
type Column = [Option<u64>; 4];

fn column(function: &Function, value: Value, booleans: &mut SmallVec<[Value; 2]>, depth: u32) -> Option<Column> {
    if let Some(bits) = function.as_u64(value) {
        return Some([Some(bits); 4]);
    }
    let inst = &function[value];
    if !inst.ty.is_int() || inst.ty.width() > 64 {
        return None;
    }
    if inst.ty.width() == 1 && depth != 0 {
        let index = booleans.iter().position(|&known| known == value).unwrap_or(booleans.len());
        if index == booleans.len() {
            booleans.push(value);
        }
        return (index < 2).then(|| [0, 1, 2, 3].map(|row| Some(row >> index & 1)));
    }
    let is_arithmetic = (Op::Add..=Op::ICmp).contains(&inst.op) && !inst.op.may_trap();
    if depth == MAX_DEPTH || !is_arithmetic && !matches!(inst.op, Op::ZExt | Op::SExt | Op::Select) {
        return None;
    }
    let operands = function.operands(value).map(|operand| column(function, operand, booleans, depth + 1));
    let operands: SmallVec<[Column; 3]> = operands.collect::<Option<_>>()?;
    if inst.op == Op::Select {
        // A boolean in an arm could be poison unseen.
        let has_constant_arms = function.operands(value).skip(1).all(|arm| function.is_constant(arm));
        return has_constant_arms.then(|| [0, 1, 2, 3].map(|row| operands[2 - operands[0][row]? as usize][row]));
    }
    let (width, mut result) = (function.ty(function.operand(value, 0)).width(), [None; 4]);
    for (row, cell) in result.iter_mut().enumerate() {
        if let Some((left, right)) = operands[0][row].zip(operands[operands.len() - 1][row]) {
            *cell = evaluate_word(inst, width, left, right).ok()?;
        }
    }
    Some(result)
}

/// An operation on the two booleans, each of which, and then the result, may be negated.
#[derive(Clone, Copy)]
struct Formula {
    op: Op,
    negated: [bool; 3],
}

impl Formula {
    /// Cheapest first.
    fn all() -> impl Iterator<Item = Self> {
        let negations = [[false; 3], [true, false, false], [false, true, false], [false, false, true]];
        negations.into_iter().flat_map(|negated| [Op::And, Op::Or, Op::Xor].map(|op| Self { op, negated }))
    }

    fn outcome(self, row: usize) -> bool {
        let (first, second) = ((row & 1 != 0) != self.negated[0], (row & 2 != 0) != self.negated[1]);
        let result = match self.op {
            Op::And => first && second,
            Op::Or => first || second,
            _ => first != second,
        };
        result != self.negated[2]
    }
}

impl Walk<'_> {
    pub(super) fn compare_of_booleans(&mut self, compare: Value) -> Option<Value> {
        let (mut booleans, ty) = (SmallVec::new(), self.function.ty(compare));
        let table = column(self.function, compare, &mut booleans, 0)?;
        if booleans.iter().any(|&boolean| self.function.ty(boolean) != ty) {
            return None;
        }
        let agrees =
            |outcome: &dyn Fn(usize) -> bool| (0..4).all(|row| table[row].is_none_or(|bit| (bit != 0) == outcome(row)));
        if let Some(constant) = [false, true].into_iter().find(|&constant| agrees(&|_| constant)) {
            return Some(self.function.int(ty, constant.into()));
        }
        for (index, &boolean) in booleans.iter().enumerate() {
            if let Some(negated) =
                [false, true].into_iter().find(|&negated| agrees(&|row| (row >> index & 1 != 0) != negated))
            {
                return Some(self.negated_if(compare, negated, boolean));
            }
        }
        let Formula { op, negated } = Formula::all().find(|formula| agrees(&|row| formula.outcome(row)))?;
        if negated.contains(&true) && dying(self.function, compare, &booleans) < 2 {
            return None;
        }
        let operands = [0, 1].map(|index| self.negated_if(compare, negated[index], booleans[index]));
        let result = self.build(compare, Inst::new(op, ty), &operands);
        Some(self.negated_if(compare, negated[2], result))
    }

    pub(super) fn negated_if(&mut self, anchor: Value, negated: bool, boolean: Value) -> Value {
        let ty = self.function.ty(boolean).with_element(Type::I1);
        let ones = self.function.int(ty, 1);
        if negated { self.build(anchor, Inst::new(Op::Xor, ty), &[boolean, ones]) } else { boolean }
    }
}
