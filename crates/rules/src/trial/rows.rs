//! What tests need to compare a row's meaning with the instruction itself.

use super::Random;
use crate::{Meaning, NodeId, Shape, datum_in_register, register_holding};
use lemmac_ir::{Datum, FloatPredicate, Inst, Op, Type, Types, evaluate};

impl Random {
    /// Each lane is at some edge, or random, or the same as in the previous operand.
    pub fn register(&mut self, ty: Type, hints: &[i128], previous: Option<u128>) -> u128 {
        let previous = previous.map(|bits| datum_in_register(ty, bits));
        let lane = |index: u32| match &previous {
            Some(previous) if self.below(8) == 0 => previous.member(index as usize).clone(),
            _ => Datum::Bits(self.number(ty.scalar(), ty.width(), hints)),
        };
        register_holding(ty, &Datum::Members((0..ty.lanes().max(1)).map(lane).collect())).expect("no lane is poison")
    }
}

impl Meaning {
    pub fn computes_floats(&self) -> bool {
        use Op::*;
        self.nodes.iter().enumerate().any(|(index, node)| match &node.shape {
            Shape::Operation(operation) => {
                let moves_bits =
                    matches!(operation.op, FNeg | FAbs | Select | BitCast | ExtractElement | InsertElement | Splat);
                self.type_of(index).is_float() && !moves_bits
            }
            _ => false,
        })
    }

    /// The bits of a result, with all ones for each lane that is a computed NaN: the IR leaves its payload open.
    pub fn settled(&self, result: NodeId, bits: u128) -> u128 {
        let ty = self.type_of(result);
        if !ty.is_float() || !self.computes_floats() {
            return bits;
        }
        let is_nan = Inst::new(Op::FCmp, ty.with_element(Type::I1)).with_aux(FloatPredicate::Uno as u8);
        let value = datum_in_register(ty, bits);
        let nans = evaluate(&Types::default(), &is_nan, &[ty; 2], &[value.clone(), value]).expect("floats compare");
        let is_set = |&lane: &u32| nans.member(lane as usize).bits().is_some_and(|bit| !bit.is_zero());
        (0..ty.lanes().max(1))
            .filter(is_set)
            .fold(bits, |bits, lane| bits | u128::MAX >> (128 - ty.width()) << (lane * ty.width()))
    }
}
