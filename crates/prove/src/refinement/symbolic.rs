//! States what a program does, for all its arguments, as formulas.
//!
//! A value that depends on `undef` may differ at each use. So it keeps a list of the variables that stand for `undef` in
//! it, and each use after the first gets a copy with new ones.

use super::program::{Program, Step, StepId, may_approximate};
use crate::meaning::{Execution, Lane, Symbolic, scalar_types};
use crate::smt::{Format, Sort, Term};
use lemmac_ir::{Inst, Op, Type};

/// Copies of copies grow quickly.
const MAX_CHOICES: usize = 2000;

pub(super) struct Run {
    pub undefined: Term,
    /// Two uses of the result.
    pub results: [Symbolic; 2],
    pub choices: Vec<Term>,
    /// When the program may give results beyond these.
    pub doubt: Term,
}

#[derive(Clone)]
struct Known {
    value: Symbolic,
    undefs: Vec<Term>,
    is_used: bool,
}

struct Runner<'a> {
    execution: Execution<'a>,
    known: Vec<Known>,
}

/// Whether a NaN that it gives may have any payload.
pub(super) fn computes_floats(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        FAdd | FSub | FMul | FDiv | FRem | FPTrunc | FPExt | Sqrt | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum
    ) || matches!(op, Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven)
        || matches!(op, ReduceFAdd | ReduceFMul | ReduceFMin | ReduceFMax)
}

/// When LLVM, or some version of it, allows a result that the meaning leaves out: an approximation, a signaling NaN
/// that passes unchanged, or either of two zeros.
fn doubt(inst: &Inst, source: Type, operands: &[Symbolic]) -> Term {
    let Some(format) = Format::of(source.scalar()).filter(|_| computes_floats(inst.op)) else {
        return Term::truth(may_approximate(inst));
    };
    let lanes = || operands.iter().flat_map(|operand| &operand.0).map(|lane| lane.bits);
    let signals = |bits: Term| bits.as_float(format).is_nan().and(bits.bit(format.precision - 2).negated());
    let has_zero = |is_negative: bool| {
        Term::any(
            lanes().map(|bits| bits.equals(if is_negative { Term::signed_min(bits.width()) } else { bits.like(0) })),
        )
    };
    let picks_zero = matches!(inst.op, Op::MinNum | Op::MaxNum | Op::ReduceFMin | Op::ReduceFMax);
    Term::any(lanes().filter(|bits| bits.computed_float().is_none()).map(signals))
        .or(Term::truth(may_approximate(inst)))
        .or(Term::all([Term::truth(picks_zero), has_zero(false), has_zero(true)]))
}

impl Runner<'_> {
    /// One use of a step. Its variables for `undef` are added to `undefs`.
    fn read(&mut self, step: StepId, undefs: &mut Vec<Term>) -> Symbolic {
        let known = self.known[step].clone();
        self.known[step].is_used = true;
        if !known.is_used || known.undefs.is_empty() {
            undefs.extend(known.undefs);
            return known.value;
        }
        let renewed: Vec<_> = known.undefs.iter().map(|&old| (old, self.execution.choice(old.sort()))).collect();
        undefs.extend(renewed.iter().map(|pair| pair.1));
        let renew =
            |lane: &Lane| Lane { bits: lane.bits.substitute(&renewed), poison: lane.poison.substitute(&renewed) };
        Symbolic(known.value.0.iter().map(renew).collect())
    }

    fn holds(&self, step: StepId) -> Term {
        self.known[step].value.0[0].bits.bit(0)
    }
}

/// The error says what has no meaning here.
pub(super) fn run(program: &Program, arguments: &[Symbolic]) -> Result<Run, String> {
    let mut runner = Runner { execution: Execution::new(program.types), known: Vec::new() };
    let (mut undefined, mut doubted) = (Term::truth(false), Term::truth(false));
    for (step, ty) in &program.steps {
        let mut undefs = Vec::new();
        let value = match step {
            Step::Argument(index) => arguments[*index].clone(),
            Step::Constant(datum) => Symbolic::constant(program.types, *ty, datum),
            Step::Undef => {
                let sorts =
                    scalar_types(program.types, *ty).into_iter().map(|ty| Sort::Bits(program.types.bits_of(ty)));
                undefs.extend(sorts.map(|sort| runner.execution.choice(sort)));
                Symbolic(undefs.iter().copied().map(Lane::defined).collect())
            }
            Step::Members(members) => {
                Symbolic(members.iter().flat_map(|&member| runner.read(member, &mut undefs).0).collect())
            }
            Step::Defined { value, reached } => {
                let [first, second] = [(); 2].map(|()| runner.read(*value, &mut Vec::new()));
                let varies =
                    Term::any(first.0.iter().zip(&second.0).map(|(first, second)| first.bits.differs(second.bits)));
                undefined = undefined.or(runner.holds(*reached).and(first.has_poison().or(varies)));
                Symbolic(first.0.iter().map(|lane| Lane::defined(lane.bits)).collect())
            }
            Step::Operation { inst, operands, reached } => {
                let types: Vec<Type> = operands.iter().map(|&operand| program.steps[operand].1).collect();
                let operands: Vec<Symbolic> =
                    operands.iter().map(|&operand| runner.read(operand, &mut undefs)).collect();
                let result = runner.execution.run(&inst.into(), &types, &operands);
                let traps = std::mem::replace(&mut runner.execution.undefined, Term::truth(false));
                undefined = undefined.or(runner.holds(*reached).and(traps));
                doubted = doubted.or(runner.holds(*reached).and(doubt(inst, types[0], &operands)));
                if inst.op == Op::Freeze {
                    undefs.clear();
                }
                result.ok_or_else(|| format!("'{}' on {} has no formula", inst.op.name(), types[0]))?
            }
        };
        if !undefs.is_empty() {
            let used: Vec<Term> =
                value.0.iter().flat_map(|lane| [lane.bits, lane.poison]).flat_map(Term::variables).collect();
            undefs.retain(|undef| used.contains(undef));
            if runner.execution.choices.len() > MAX_CHOICES {
                return Err("too many values depend on 'undef'".into());
            }
        }
        runner.known.push(Known { value, undefs, is_used: false });
    }
    let results = [(); 2].map(|()| runner.read(program.result, &mut Vec::new()));
    Ok(Run { undefined, results, choices: runner.execution.choices, doubt: doubted })
}
