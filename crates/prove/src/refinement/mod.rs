//! Decides whether one function refines another: wherever the source is defined, the target must be defined too, and
//! give a result that the source allows.
//!
//! Each function is flattened to a straight list of pure steps (`program`). Edge and random arguments are tried first
//! (`concrete`), and then the solver is asked about all of them (`symbolic`). An argument may be poison, but is never
//! `undef`.

mod concrete;
mod program;
mod promises;
mod symbolic;

pub use concrete::Outcome;

use crate::meaning::{Symbolic, scalar_types};
use crate::smt::{Answer, Model, Solver, SolverError, Term, with_fresh_terms};
use lemmac_ir::{Attr, Datum, Flags, Function, Module, Type};
use lemmac_rules::Random;
use program::Program;
use std::time::Duration;

const RANDOM_TRIALS: usize = 64;
const GLANCE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
}

#[derive(Debug)]
pub enum Refinement {
    Holds,
    Fails(Counterexample),
    /// With the cause.
    Unknown(String),
}

#[derive(Debug)]
pub struct Counterexample {
    pub arguments: Vec<Datum>,
    /// One of the outcomes that each side may have.
    pub source: Outcome,
    pub target: Outcome,
    /// Whether evaluation shows it too. It cannot if the source may choose, as `freeze` does.
    pub is_confirmed: bool,
}

/// Why there is no verdict yet.
enum Stop {
    Unknown(String),
    Solver(SolverError),
}

impl From<String> for Stop {
    fn from(cause: String) -> Self {
        Self::Unknown(cause)
    }
}

impl Side<'_> {
    /// The result's type, and then the parameters'.
    fn types(&self) -> Vec<Type> {
        let signature = self.module.signature(self.function.id);
        std::iter::once(signature.result)
            .chain(self.function.arguments.iter().map(|&at| self.function.ty(at)))
            .collect()
    }

    /// Whether the two have the same type, as [`check_refinement`] requires.
    pub fn has_type_of(&self, other: &Self) -> bool {
        let (mine, theirs) = (self.types(), other.types());
        let are_alike = |(&left, &right)| program::are_alike(&self.module.types, left, &other.module.types, right);
        mine.len() == theirs.len() && mine.iter().zip(&theirs).all(are_alike)
    }

    fn is_speculatable(&self) -> bool {
        self.module.attributes(self.function.id).function.has(Attr::Speculatable)
    }

    /// How its callers pass each value.
    fn passing(&self) -> Vec<[bool; 3]> {
        let attributes = self.module.attributes(self.function.id);
        let parameters = (0..self.function.arguments.len()).map(|index| attributes.parameter(index));
        let passing = |set: &lemmac_ir::AttrSet| [Attr::SignExt, Attr::ZeroExt, Attr::InReg].map(|attr| set.has(attr));
        parameters.chain([&attributes.result]).map(passing).collect()
    }
}

/// `limit` is the CPU time for each question to the solver.
pub fn check_refinement(
    source: Side,
    target: Side,
    solver: &mut Solver,
    limit: Duration,
) -> Result<Refinement, SolverError> {
    match with_fresh_terms(|| decide(source, target, solver, limit)) {
        Ok(None) => Ok(Refinement::Holds),
        Ok(Some(counterexample)) => Ok(Refinement::Fails(counterexample)),
        Err(Stop::Unknown(cause)) => Ok(Refinement::Unknown(cause)),
        Err(Stop::Solver(error)) => Err(error),
    }
}

fn decide(source: Side, target: Side, solver: &mut Solver, limit: Duration) -> Result<Option<Counterexample>, Stop> {
    let first = Program::of(source, None).map_err(|what| format!("the source has {what}"))?;
    let second = Program::of(target, Some(&first)).map_err(|what| format!("the target has {what}"))?;
    let pair = Pair { source: first, target: second };
    if let Some(found) = pair.try_values().map_or_else(|| pair.solve(solver, limit), |found| Ok(Some(found)))? {
        let names_globals = found.arguments.len() > source.function.arguments.len();
        let cause = "the verdict may rest on where a global is, and memory is not modelled";
        return if names_globals { Err(Stop::Unknown(cause.into())) } else { Ok(Some(found)) };
    }
    let cause = if source.passing() != target.passing() {
        "the two differ in 'signext', 'zeroext' or 'inreg'"
    } else if target.is_speculatable() && !source.is_speculatable() {
        "the target adds 'speculatable'"
    } else if !pair.source.approximations.has(pair.target.approximations) {
        "the target adds a flag that lets it approximate ('reassoc', 'arcp', 'contract' or 'afn')"
    } else {
        return Ok(None);
    };
    Err(Stop::Unknown(cause.into()))
}

/// The target's parameters include the source's.
struct Pair<'a> {
    source: Program<'a>,
    target: Program<'a>,
}

impl Pair<'_> {
    /// What evaluation says of these arguments, and whether it is sure that they are no counterexample.
    fn evaluate(&self, arguments: Vec<Datum>) -> Option<(Counterexample, bool)> {
        let (source, target) = (concrete::run(&self.source, &arguments)?, concrete::run(&self.target, &arguments)?);
        let is_allowed = source.outcome.allows(&target.outcome);
        let is_confirmed = !is_allowed && source.is_only;
        let is_innocent = is_allowed && target.is_only;
        Some((Counterexample { arguments, source: source.outcome, target: target.outcome, is_confirmed }, is_innocent))
    }

    fn try_values(&self) -> Option<Counterexample> {
        let mut random = Random::default();
        let trial = |_| {
            let draw = |&ty: &Type| random.datum(self.target.types, ty, &self.source.hints);
            Some(self.evaluate(self.target.parameters.iter().map(draw).collect())?.0).filter(|found| found.is_confirmed)
        };
        // One without poison is easier to read.
        let found = (0..RANDOM_TRIALS).filter_map(trial);
        found.min_by_key(|found| found.arguments.iter().any(concrete::has_poison))
    }

    fn solve(&self, solver: &mut Solver, limit: Duration) -> Result<Option<Counterexample>, Stop> {
        let arguments: Vec<_> =
            self.target.parameters.iter().map(|&ty| Symbolic::variable(self.target.types, ty)).collect();
        let (source, target) = (symbolic::run(&self.source, &arguments)?, symbolic::run(&self.target, &arguments)?);
        // Two looks at a result tell `undef` from a value that was chosen once.
        let looks = if target.results[0] == target.results[1] { 1 } else { 2 };
        let lanes = (0..looks).flat_map(|look| source.results[look].0.iter().zip(&target.results[look].0));
        let mut faults = vec![target.undefined];
        faults.extend(lanes.map(|(source, &target)| source.is_refined_by(target).negated()));
        let defined = source.undefined.negated();
        let whole = defined.and(Term::any(faults.iter().copied()));
        // No counterexample would count, so it is not worth a long search.
        let is_loose = source.doubt.as_truth() == Some(true);
        let search = if is_loose { GLANCE.min(limit) } else { limit };
        let mut ask = |formula| match solve(solver, formula, limit, search) {
            Ok(Answer::Unsatisfiable) => Ok(None),
            Ok(Answer::Satisfiable(model)) => Ok(Some(model)),
            Ok(Answer::Unknown) if is_loose => Err(self.doubted()),
            Ok(Answer::Unknown) => {
                Err(Stop::Unknown(format!("the solver found no answer in {} s", limit.as_secs_f64())))
            }
            Err(error) => Err(Stop::Solver(error)),
        };
        let used = whole.variables();
        let questions = if source.choices.iter().any(|choice| used.contains(choice)) {
            // Most often it is enough for the source to choose as the target does, which needs no quantifier.
            if matches!(ask(whole.substitute(&imitation(&source.choices, &target.choices))), Ok(None)) {
                return Ok(None);
            }
            vec![whole]
        } else {
            faults.into_iter().map(|fault| defined.and(fault)).collect()
        };
        let mut is_doubted = false;
        for question in questions {
            let Some(mut model) = ask(question.for_all(&source.choices))? else { continue };
            if source.doubt.as_truth() != Some(false) {
                let Some(surer) = ask(question.and(source.doubt.negated()).for_all(&source.choices))? else {
                    is_doubted = true;
                    continue;
                };
                model = surer;
            }
            return self.explain(&model, &arguments, &target).map(Some);
        }
        if is_doubted { Err(self.doubted()) } else { Ok(None) }
    }

    fn doubted(&self) -> Stop {
        let has = |(bit, _): &(usize, _)| self.source.approximations.has(Flags(1 << bit));
        let names: Vec<_> = Flags::NAMES.iter().enumerate().filter(has).map(|(_, name)| format!("'{name}'")).collect();
        Stop::Unknown(if names.is_empty() {
            "the results differ only where the source may keep a signaling NaN or pick a zero".into()
        } else {
            format!("the results differ only where the source may approximate, by {}", names.join(", "))
        })
    }

    fn explain(&self, model: &Model, arguments: &[Symbolic], target: &symbolic::Run) -> Result<Counterexample, Stop> {
        let read = |(argument, &ty): (&Symbolic, _)| argument.datum(self.target.types, ty, model);
        let values = arguments.iter().zip(&self.target.parameters).map(read).collect::<Option<_>>();
        let Some((mut found, false)) = values.and_then(|values| self.evaluate(values)) else {
            return Err(Stop::Unknown("evaluation does not confirm the solver's counterexample".into()));
        };
        if !found.is_confirmed {
            // The target's choices matter, so take the solver's.
            let result = || target.results[0].datum(self.target.types, self.target.result_type, model);
            if model.evaluate(target.undefined).as_truth() == Some(true) {
                found.target = Outcome::Undefined;
            } else if let Some(result) =
                result().filter(|_| !scalar_types(self.target.types, self.target.result_type).is_empty())
            {
                found.target = Outcome::Returns(result);
            }
        }
        Ok(found)
    }
}

/// Most questions take no time. Of the others, weaker forms prove many that have products or float
/// arithmetic. `search` is the time for such arithmetic itself.
fn solve(solver: &mut Solver, formula: Term, limit: Duration, search: Duration) -> Result<Answer, SolverError> {
    if formula.has_products() {
        match solver.solve(formula, GLANCE.min(limit))? {
            Answer::Unknown => {}
            answer => return Ok(answer),
        }
        let weaker = [formula.without_products(), formula.in_integers()];
        for time in [GLANCE * 4, limit / 4] {
            for &weaker in weaker.iter().flatten() {
                if let Answer::Unsatisfiable = solver.solve(weaker, time.min(limit))? {
                    return Ok(Answer::Unsatisfiable);
                }
            }
        }
    }
    match formula.without_float_arithmetic() {
        Some(weaker) if matches!(solver.solve(weaker, limit)?, Answer::Unsatisfiable) => Ok(Answer::Unsatisfiable),
        Some(_) => solver.solve(formula, search),
        None => solver.solve(formula, limit),
    }
}

/// Pairs each of the source's choices with the target's next one of its sort, while there is one. The rest are zero.
fn imitation(source: &[Term], target: &[Term]) -> Vec<(Term, Term)> {
    let mut unused = target.to_vec();
    let imitate = |&choice: &Term| {
        let position = unused.iter().position(|other| other.sort() == choice.sort());
        (choice, position.map_or_else(|| Model::default().evaluate(choice), |position| unused.remove(position)))
    };
    source.iter().map(imitate).collect()
}
