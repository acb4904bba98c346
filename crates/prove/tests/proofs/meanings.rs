//! The formulas of operations must allow what the evaluator computes, and be poison or undefined exactly when it is.

use lemmac_ir::{ApInt, Datum, Flags, Inst, NoResult, Op, Type, Types, evaluate, reduction_step};
use lemmac_prove::meaning::{Execution, Symbolic};
use lemmac_prove::smt::{Answer, Solver, Term, with_fresh_terms};
use lemmac_rules::{Random, is_well_typed};
use std::time::Duration;

/// That the formula agrees with the evaluator, if both know the operation.
fn agreement(inst: &Inst, operand_types: &[Type], random: &mut Random) -> Option<Term> {
    let types = Types::default();
    let operands: Vec<Datum> = operand_types.iter().map(|&ty| random.datum(&types, ty, &[])).collect();
    let inputs: Vec<_> =
        operand_types.iter().zip(&operands).map(|(&ty, datum)| Symbolic::constant(&types, ty, datum)).collect();
    let mut execution = Execution::new(&types);
    let stated = execution.run(&inst.into(), operand_types, &inputs)?;
    match evaluate(&types, inst, operand_types, &operands) {
        Ok(datum) => {
            let computed = Symbolic::constant(&types, inst.ty, &datum);
            let same_poison = stated.0.iter().zip(&computed.0).map(|(left, right)| left.poison.equals(right.poison));
            Some(Term::all(same_poison).and(stated.is_refined_by(&computed)).and(execution.undefined.negated()))
        }
        Err(NoResult::UndefinedBehaviour) => Some(execution.undefined),
        Err(NoResult::Unknown) => None,
    }
}

fn operand_types(op: Op, source: Type) -> Vec<Type> {
    match op {
        Op::Abs | Op::Ctlz | Op::Cttz => vec![source, Type::I1],
        Op::IsFpClass => vec![source, Type::I32],
        Op::Select => vec![Type::I1, source, source],
        Op::ExtractElement => vec![source, Type::int(2)],
        Op::InsertElement => vec![source, source.scalar(), Type::int(2)],
        Op::ReduceFAdd | Op::ReduceFMul => vec![source.scalar(), source],
        _ => vec![source; op.arity().unwrap_or(0)],
    }
}

/// Whether an operation takes a float, and whether it gives one.
fn floats(op: Op) -> (bool, bool) {
    use Op::*;
    let step = reduction_step(op).unwrap_or(op);
    let is_arithmetic =
        (FNeg..=FRem).contains(&step) || (FAbs..=RoundEven).contains(&step) || matches!(op, FPTrunc | FPExt);
    let reads = matches!(op, FCmp | FPToUI | FPToSI | FPToSISat | FPToUISat | IsFpClass);
    (is_arithmetic || reads, is_arithmetic || matches!(op, UIToFP | SIToFP))
}

#[test]
fn formulas_agree_with_the_evaluator() {
    let (mut solver, mut random, mut checked) = (Solver::default(), Random::default(), 0);
    let integers = [1, 3, 16, 65].map(Type::int).into_iter().chain([Type::I8.with_lanes(2)]);
    let all: Vec<Type> = integers.chain([Type::HALF, Type::DOUBLE, Type::FLOAT.with_lanes(2)]).collect();
    let is_plain = |op: &&Op| {
        op.is_lanewise()
            || reduction_step(**op).is_some()
            || matches!(op, Op::BitCast | Op::ExtractElement | Op::InsertElement)
    };
    for &op in Op::ALL.iter().filter(is_plain) {
        for (&source, &other) in all.iter().flat_map(|source| all.iter().map(move |other| (source, other))) {
            let (operands, is_free) = (operand_types(op, source), matches!(op, Op::Select | Op::Freeze | Op::BitCast));
            let is_across = !op.is_lanewise() && op != Op::BitCast;
            let result = if is_across && op != Op::InsertElement { other.scalar() } else { other };
            let result = if op == Op::IsFpClass { result.with_element(Type::I1) } else { result };
            let suits = is_free || floats(op) == (source.is_float(), result.is_float());
            if !suits || is_across && source != other || !is_well_typed(&Types::default(), op, result, &operands) {
                continue;
            }
            let count = if source.is_float() || result.is_float() { 24 } else { 200 };
            let holds = with_fresh_terms(|| {
                let case = |_| {
                    let allowed = if floats(op) == (false, false) { 0x3f } else { (Flags::NNAN | Flags::NINF).0 };
                    let flags =
                        Flags((random.word() & random.word()) as u16 & if op == Op::Select { 0 } else { allowed });
                    let flags =
                        if floats(op) == (false, true) { Flags::NNEG & Flags(random.word() as u16) } else { flags };
                    let flags = if op == Op::SIToFP { Flags::NONE } else { flags };
                    let predicate = random.below(if op == Op::FCmp { 16 } else { 10 }) as u8;
                    agreement(&Inst::new(op, result).with_flags(flags).with_aux(predicate), &operands, &mut random)
                };
                let cases: Vec<Term> = (0..count).filter_map(case).collect();
                checked += cases.len();
                matches!(solver.solve(Term::all(cases), Duration::from_secs(20)).unwrap(), Answer::Satisfiable(_))
            });
            assert!(holds, "{} from {source} to {result}", op.name());
        }
    }
    assert!(checked > 30_000, "only {checked} cases were compared");
}

#[test]
fn terms_compute_constants_as_the_solver_does() {
    let operations =
        [Term::udiv, Term::urem, Term::sdiv, Term::srem, Term::shift_left, Term::lshr, Term::ashr, Term::times];
    let mut differences = Vec::new();
    for (operation, case) in operations.into_iter().flat_map(|operation| (0..64).map(move |case| (operation, case))) {
        let [left, right] = [case >> 3, case].map(|bits| Term::from_apint(&ApInt::new(3, bits)));
        let unknown = Term::variable(left.sort());
        differences.push(unknown.equals(left).and(operation(unknown, right).differs(operation(left, right))));
    }
    let answer = Solver::default().solve(Term::any(differences), Duration::from_secs(20)).unwrap();
    assert!(matches!(answer, Answer::Unsatisfiable));
}
