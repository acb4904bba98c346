//! Runs the generated functions. `None` stands for poison in a value or a byte, and for undefined behaviour in a run.

use crate::generate::{ARGUMENT_WIDTHS, Random};
use lemmac_ir::{ApInt, Block, Datum, Function, Module, Op, Type, Value, evaluate};

/// The pointer arguments reach the bytes before this, and the one alloca is here.
const LOCAL: usize = 16;

#[derive(Debug)]
pub struct Input {
    arguments: Vec<Option<u64>>,
    memory: Vec<u8>,
}

#[derive(Debug)]
pub struct Outcome {
    result: Option<u64>,
    memory: Vec<Option<u8>>,
}

impl Input {
    pub fn random(random: &mut Random) -> Self {
        let mut arguments = ARGUMENT_WIDTHS.map(|width| (random.below(40) != 0).then(|| random.number(width))).to_vec();
        arguments.extend([Some(4), Some([4, 4, 3, 8][random.below(4) as usize])]);
        Self { arguments, memory: (0..LOCAL + 8).map(|_| random.number(8) as u8).collect() }
    }
}

impl Outcome {
    pub fn refines(&self, source: &Self) -> bool {
        let mut bytes = source.memory.iter().zip(&self.memory).take(LOCAL);
        (source.result.is_none() || source.result == self.result) && bytes.all(|(old, new)| old.is_none() || old == new)
    }
}

pub fn run(module: &Module, function: &Function, input: &Input) -> Option<Outcome> {
    let types = &module.types;
    let mut values: Vec<Option<u64>> =
        (0..function.value_count()).map(|index| function.as_u64(Value::new(index))).collect();
    function.arguments.iter().zip(&input.arguments).for_each(|(argument, &bits)| values[argument.index()] = bits);
    let mut memory: Vec<Option<u8>> = input.memory.iter().copied().map(Some).collect();
    let mut block = Block::ENTRY;
    loop {
        let mut taken = 0;
        for value in function.instructions(block) {
            let (inst, operand) = (&function[value], |index| values[function.operand(value, index).index()]);
            values[value.index()] = match inst.op {
                Op::Phi | Op::Br => continue,
                Op::Ret => return Some(Outcome { result: operand(0), memory }),
                Op::CondBr => {
                    taken = usize::from(operand(0)? == 0);
                    continue;
                }
                Op::Alloca => Some(LOCAL as u64),
                Op::Load => {
                    let bytes = &memory[operand(0)? as usize..][..types.store_size(inst.ty) as usize];
                    bytes.iter().rev().try_fold(0, |high, &byte| Some(high << 8 | u64::from(byte?)))
                }
                Op::Store => {
                    for index in 0..types.store_size(function.ty(function.operand(value, 0))) {
                        memory[(operand(1)? + index) as usize] = operand(0).map(|bits| (bits >> (8 * index)) as u8);
                    }
                    continue;
                }
                _ => {
                    let operand_types: Vec<Type> = function.operands(value).map(|used| function.ty(used)).collect();
                    let datum =
                        |(index, &ty)| operand(index).map(|bits| ApInt::new(types.bits_of(ty), bits.into())).into();
                    let data: Vec<Datum> = operand_types.iter().enumerate().map(datum).collect();
                    evaluate(types, inst, &operand_types, &data).ok()?.bits().map(ApInt::low_u64)
                }
            };
        }
        let edge = function.successors(block)[taken];
        let incoming = |phi| (phi, values[function.operand(phi, edge.index as usize).index()]);
        for (phi, bits) in function.phis(edge.block).map(incoming).collect::<Vec<_>>() {
            values[phi.index()] = bits;
        }
        block = edge.block;
    }
}
