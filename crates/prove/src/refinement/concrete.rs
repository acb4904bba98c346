//! Runs a program on concrete arguments, with the IR's own evaluator.

use super::program::{Program, Step, may_approximate, zero};
use lemmac_ir::{ApInt, Datum, Flags, FloatPredicate, Inst, NoResult, Op, Type, Types, evaluate};

#[derive(Clone, Debug)]
pub enum Outcome {
    Undefined,
    Returns(Datum),
}

pub(super) struct Run {
    pub outcome: Outcome,
    /// Whether the program allows no other outcome.
    pub is_only: bool,
}

fn any_scalar(datum: &Datum, holds: &impl Fn(Option<&ApInt>) -> bool) -> bool {
    match datum {
        Datum::Members(members) => members.iter().any(|member| any_scalar(member, holds)),
        scalar => holds(scalar.bits()),
    }
}

pub(super) fn has_poison(datum: &Datum) -> bool {
    any_scalar(datum, &|bits| bits.is_none())
}

fn allows(source: &Datum, target: &Datum) -> bool {
    match (source, target) {
        (Datum::Poison, _) => true,
        (Datum::Members(members), _) | (_, Datum::Members(members)) => {
            (0..members.len()).all(|index| allows(source.member(index), target.member(index)))
        }
        _ => source == target,
    }
}

impl Outcome {
    /// Whether `target` may stand for it.
    pub fn allows(&self, target: &Self) -> bool {
        match (self, target) {
            (Self::Returns(source), Self::Returns(target)) => allows(source, target),
            _ => matches!(self, Self::Undefined),
        }
    }
}

/// Whether the operation may have given another result.
fn had_choice(types: &Types, inst: &Inst, operand_types: &[Type], operands: &[Datum], result: &Datum) -> bool {
    let compares = |predicate: FloatPredicate, ty: Type, value: &Datum| {
        let inst = || Inst::new(Op::FCmp, ty.with_element(Type::I1)).with_aux(predicate as u8);
        let is_true = |holds: Datum| any_scalar(&holds, &|bit| bit.is_some_and(|bit| !bit.is_zero()));
        ty.is_float() && evaluate(types, &inst(), &[ty; 2], &[value.clone(), zero(types, ty)]).map_or(true, is_true)
    };
    let any_operand = |predicate| operand_types.iter().zip(operands).any(|(&ty, value)| compares(predicate, ty, value));
    let has_zero = || any_operand(FloatPredicate::Oeq) || compares(FloatPredicate::Oeq, inst.ty, result);
    may_approximate(inst)
        || inst.flags.has(Flags::NSZ) && has_zero()
        || match inst.op {
            Op::Freeze => has_poison(&operands[0]),
            Op::FMulAdd | Op::IsConstant => true,
            Op::MinNum | Op::MaxNum | Op::ReduceFMin | Op::ReduceFMax => any_operand(FloatPredicate::Ueq),
            op => super::symbolic::computes_floats(op) && compares(FloatPredicate::Uno, inst.ty, result),
        }
}

/// `None` if some operation cannot be evaluated.
pub(super) fn run(program: &Program, arguments: &[Datum]) -> Option<Run> {
    let (mut data, mut is_only) = (Vec::<Datum>::new(), true);
    for (step, ty) in &program.steps {
        let holds = |step: usize| data[step].bits().is_some_and(|bit| !bit.is_zero());
        let undefined = Some(Run { outcome: Outcome::Undefined, is_only });
        data.push(match step {
            Step::Argument(index) => arguments[*index].clone(),
            Step::Constant(datum) => datum.clone(),
            Step::Undef => {
                is_only = false;
                zero(program.types, *ty)
            }
            Step::Members(members) => Datum::Members(members.iter().map(|&member| data[member].clone()).collect()),
            Step::Defined { value, reached } if holds(*reached) && has_poison(&data[*value]) => return undefined,
            Step::Defined { value, .. } => data[*value].clone(),
            Step::Operation { inst, operands, reached } => {
                let types: Vec<Type> = operands.iter().map(|&operand| program.steps[operand].1).collect();
                let operands: Vec<Datum> = operands.iter().map(|&operand| data[operand].clone()).collect();
                let result = match evaluate(program.types, inst, &types, &operands) {
                    Ok(result) => result,
                    Err(NoResult::UndefinedBehaviour) if holds(*reached) => return undefined,
                    Err(NoResult::UndefinedBehaviour) => Datum::Poison,
                    Err(NoResult::Unknown) => return None,
                };
                is_only &= !holds(*reached) || !had_choice(program.types, inst, &types, &operands, &result);
                result
            }
        });
    }
    Some(Run { outcome: Outcome::Returns(data.swap_remove(program.result)), is_only })
}
