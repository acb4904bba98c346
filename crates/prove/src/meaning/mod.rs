//! The meaning of every pure operation as a formula in bit-vectors and floats: its value, when that is poison, and when
//! running it is undefined behaviour. A test holds it to [`lemmac_ir::evaluate`].
//!
//! Where LLVM allows several results (`freeze` of poison, a NaN's payload, `nsz`, `fmuladd`), a new variable chooses.
//! `reassoc`, `arcp`, `contract` and `afn` allow nothing here, and a `ptradd`'s flags are the caller's concern.

mod float;
mod integer;
mod vector;

pub use float::{float_compare, float_to_integer, is_in_class};
pub use integer::int_compare;

use crate::smt::{CHOICE_DEPTH, Format, Model, Sort, Term};
use lemmac_ir::{ApInt, Datum, Flags, Inst, Op, Type, Types};

/// A scalar. A pointer is its address, and a float its bits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Lane {
    pub bits: Term,
    pub poison: Term,
}

impl Lane {
    pub fn defined(bits: Term) -> Self {
        Self { bits, poison: Term::truth(false) }
    }

    pub fn poisoned_if(self, condition: Term) -> Self {
        Self { bits: self.bits, poison: self.poison.or(condition) }
    }

    pub fn choose(condition: Term, then: Self, otherwise: Self) -> Self {
        let bits = condition.choose(then.bits, otherwise.bits);
        Self { bits, poison: condition.choose(then.poison, otherwise.poison) }
    }

    /// Whether `target` may stand for it. Any NaN may stand for one that arithmetic made, but `fabs` fixes its sign.
    pub fn is_refined_by(self, target: Self) -> Term {
        let is_same = |source: Term| match source.computed_float() {
            Some((float, nan)) => {
                let sign = nan.is_negative();
                let has_sign = || {
                    let read = |bits: Term| bits.computed_float().map_or(bits, |(_, nan)| nan).is_negative();
                    float.is_nan().implies(target.bits.on_each_side(CHOICE_DEPTH, &read).equals(sign))
                };
                let is_equal = float.equals(target.bits.as_float(float.format()));
                if sign.value().is_some() { is_equal.and(has_sign()) } else { is_equal }
            }
            None => source.equals(target.bits),
        };
        let is_same =
            if self.bits == target.bits { Term::truth(true) } else { self.bits.on_each_side(CHOICE_DEPTH, &is_same) };
        self.poison.or(target.poison.negated().and(is_same))
    }
}

/// A value of any type: its scalars in order, with vectors, structs and arrays flattened.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Symbolic(pub Vec<Lane>);

/// The type of each scalar in a type.
pub fn scalar_types(types: &Types, ty: Type) -> Vec<Type> {
    if !ty.is_vector() && !ty.is_aggregate() {
        return vec![ty];
    }
    (0..types.member_count(ty))
        .flat_map(|index| scalar_types(types, types.member(ty, index).unwrap_or_default()))
        .collect()
}

impl From<Lane> for Symbolic {
    fn from(lane: Lane) -> Self {
        Self(vec![lane])
    }
}

impl Symbolic {
    /// Any value, poison included.
    pub fn variable(types: &Types, ty: Type) -> Self {
        let lane =
            |ty| Lane { bits: Term::variable(Sort::Bits(types.bits_of(ty))), poison: Term::variable(Sort::Bool) };
        Self(scalar_types(types, ty).into_iter().map(lane).collect())
    }

    pub fn constant(types: &Types, ty: Type, datum: &Datum) -> Self {
        if ty.is_vector() || ty.is_aggregate() {
            let member = |index| {
                Self::constant(types, types.member(ty, index).unwrap_or_default(), datum.member(index as usize)).0
            };
            return Self((0..types.member_count(ty)).flat_map(member).collect());
        }
        let bits = datum.bits().map_or_else(|| Term::bits(types.bits_of(ty), 0), Term::from_apint);
        Lane { bits, poison: Term::truth(datum.bits().is_none()) }.into()
    }

    /// Its value in a model, unless it computes with floats.
    pub fn datum(&self, types: &Types, ty: Type, model: &Model) -> Option<Datum> {
        fn read(types: &Types, ty: Type, model: &Model, lanes: &mut std::slice::Iter<'_, Lane>) -> Option<Datum> {
            if ty.is_vector() || ty.is_aggregate() {
                let member = |index| read(types, types.member(ty, index)?, model, lanes);
                return (0..types.member_count(ty)).map(member).collect::<Option<_>>().map(Datum::Members);
            }
            let lane = lanes.next()?;
            if model.evaluate(lane.poison).as_truth()? {
                return Some(Datum::Poison);
            }
            Some(Datum::Bits(ApInt::from_bigint(lane.bits.width(), &model.evaluate(lane.bits).value()?)))
        }
        read(types, ty, model, &mut self.0.iter())
    }

    /// A scalar stands for itself in every lane.
    pub fn lane(&self, index: usize) -> Lane {
        self.0[if self.0.len() == 1 { 0 } else { index }]
    }

    pub fn choose(condition: Term, then: &Self, otherwise: &Self) -> Self {
        Self(
            then.0
                .iter()
                .zip(&otherwise.0)
                .map(|(&then, &otherwise)| Lane::choose(condition, then, otherwise))
                .collect(),
        )
    }

    pub fn has_poison(&self) -> Term {
        Term::any(self.0.iter().map(|lane| lane.poison))
    }

    pub fn is_refined_by(&self, target: &Self) -> Term {
        Term::all(self.0.iter().zip(&target.0).map(|(source, &target)| source.is_refined_by(target)))
    }
}

/// An instruction whose flags and predicate may be unknown.
#[derive(Clone, Copy, Debug)]
pub struct Operator {
    pub op: Op,
    pub ty: Type,
    /// A boolean for each bit of [`Flags`].
    pub flags: [Term; Flags::NAMES.len()],
    /// Four bits.
    pub predicate: Term,
    /// 32 bits, which are constant for an aggregate's index.
    pub extra: Term,
}

impl From<&Inst> for Operator {
    fn from(inst: &Inst) -> Self {
        let has_extra = matches!(inst.op, Op::PtrAdd | Op::ExtractValue | Op::InsertValue);
        Self {
            op: inst.op,
            ty: inst.ty,
            flags: std::array::from_fn(|bit| Term::truth(inst.flags.has(Flags(1 << bit)))),
            predicate: Term::bits(4, inst.aux),
            extra: Term::bits(32, if has_extra { inst.extra() } else { 0 }),
        }
    }
}

impl Operator {
    pub fn has(&self, flag: Flags) -> Term {
        self.flags[flag.0.trailing_zeros() as usize]
    }
}

/// Runs operations, and gathers what they do besides giving a value.
pub struct Execution<'a> {
    pub types: &'a Types,
    /// Whether any of them was undefined behaviour.
    pub undefined: Term,
    /// The variables that choose among allowed results. A target must refine its source for some choice of the
    /// source's and every choice of its own.
    pub choices: Vec<Term>,
}

impl<'a> Execution<'a> {
    pub fn new(types: &'a Types) -> Self {
        Self { types, undefined: Term::truth(false), choices: Vec::new() }
    }

    pub fn choice(&mut self, sort: Sort) -> Term {
        self.choices.push(Term::variable(sort));
        self.choices[self.choices.len() - 1]
    }

    /// `None` if the operation is not pure or has no meaning here, as `frem` and those on `x86_fp80` have none.
    pub fn run(&mut self, operator: &Operator, operand_types: &[Type], operands: &[Symbolic]) -> Option<Symbolic> {
        if !operator.op.is_lanewise() && !matches!(operator.op, Op::PtrAdd) {
            return self.across_lanes(operator, operand_types, operands);
        }
        let scalars = scalar_types(self.types, operator.ty);
        let lane = |(index, ty)| {
            let lanes: Vec<Lane> = operands.iter().map(|operand| operand.lane(index)).collect();
            self.scalar(&Operator { ty, ..*operator }, operand_types[0].scalar(), &lanes)
        };
        scalars.into_iter().enumerate().map(lane).collect::<Option<_>>().map(Symbolic)
    }

    /// One lane of an operation that works lane by lane, whose first operand has the scalar type `source`.
    pub fn scalar(&mut self, operator: &Operator, source: Type, operands: &[Lane]) -> Option<Lane> {
        let (first, result) = (operands[0], operator.ty.scalar());
        match operator.op {
            Op::Freeze if first.poison.as_truth() == Some(false) => return Some(first),
            Op::Freeze => return Some(Lane::defined(first.poison.choose(self.choice(first.bits.sort()), first.bits))),
            Op::Select => {
                let chosen = Lane::choose(first.bits.bit(0), operands[1], operands[2]).poisoned_if(first.poison);
                let Some(format) = Format::of(result) else { return Some(chosen) };
                return Some(self.finish_float(operator, format, chosen.bits).poisoned_if(chosen.poison));
            }
            op if op.may_trap() => self.undefined = self.undefined.or(integer::traps(op, first, operands[1])),
            _ => {}
        }
        let bits: Vec<Term> = operands.iter().map(|operand| operand.bits).collect();
        let lane = if source.is_float() || result.is_float() {
            self.float(operator, source, &bits)?
        } else {
            integer::run(operator, self.types.bits_of(result), &bits)?
        };
        Some(lane.poisoned_if(Term::any(operands.iter().map(|operand| operand.poison))))
    }
}
