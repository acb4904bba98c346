//! Runs z3 as a subprocess, which answers one question after another.
//!
//! A time limit counts the process's CPU time where the system reports it, so a busy machine changes no verdict. At the
//! limit the process is killed, and the next question starts another. `LEMMAC_Z3` names another executable.

use super::print::Script;
use super::{Sort, Term};
use num_bigint::BigInt;
use rustc_hash::FxHashSet;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

const END: &str = "end-of-answer";
const MEMORY_LIMIT: &str = "-memory:2048";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SolverError(pub String);

impl std::fmt::Display for SolverError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

/// A value for each variable of a formula.
#[derive(Clone, Debug, Default)]
pub struct Model(Vec<(Term, Term)>);

impl Model {
    pub fn new(assignments: Vec<(Term, Term)>) -> Self {
        Self(assignments)
    }

    /// Replaces the variables of `term`; those that the formula did not mention are zero. The result is a constant
    /// unless it computes with floats or integers.
    pub fn evaluate(&self, term: Term) -> Term {
        let unmentioned = term.variables().into_iter().map(|variable| (variable, constant(variable.sort(), 0.into())));
        term.substitute(&unmentioned.chain(self.0.iter().copied()).collect::<Vec<_>>())
    }

    pub fn assignments(&self) -> &[(Term, Term)] {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub enum Answer {
    Unsatisfiable,
    Satisfiable(Model),
    /// It ran out of time or memory, or gave up.
    Unknown,
}

struct Process {
    child: Child,
    input: Sender<String>,
    output: Receiver<String>,
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Process {
    fn start() -> Result<Self, SolverError> {
        let program = std::env::var_os("LEMMAC_Z3").unwrap_or_else(|| "z3".into());
        let mut command = Command::new(&program);
        command.args(["-in", "-smt2", MEMORY_LIMIT]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| {
            let program = program.display();
            SolverError(match error.kind() {
                ErrorKind::NotFound => format!(
                    "proofs need the solver z3, and '{program}' was not found. Install it with 'apt install z3', \
                     'brew install z3' or 'pip install z3-solver', or set LEMMAC_Z3 to its path"
                ),
                _ => format!("cannot run '{program}': {error}"),
            })
        })?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((input, scripts), (lines, output)) = (channel::<String>(), channel());
        std::thread::spawn(move || scripts.iter().try_for_each(|script| stdin.write_all(script.as_bytes())));
        std::thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| lines.send(line))
        });
        Ok(Self { child, input, output })
    }

    fn cpu_time(&self) -> Option<Duration> {
        let status = std::fs::read_to_string(format!("/proc/{}/stat", self.child.id())).ok()?;
        let ticks = status.rsplit(')').next()?.split_whitespace().skip(11).take(2).map(str::parse::<u64>);
        Some(Duration::from_millis(ticks.sum::<Result<u64, _>>().ok()? * 10))
    }

    /// What it prints for these commands, or `None` at the limit.
    fn run(&mut self, commands: &str, limit: Duration) -> Result<Option<String>, SolverError> {
        let (start, used_before) = (Instant::now(), self.cpu_time());
        // If the process has ended, reading says so.
        let _ = self.input.send(format!("{commands}\n(echo \"{END}\")\n"));
        let mut answer = String::new();
        loop {
            match self.output.recv_timeout(Duration::from_millis(20)) {
                Ok(line) if line.contains("out of memory") || line.contains("max. memory") => return Ok(None),
                Ok(line) if line.contains("(error") => return Err(SolverError(format!("z3 failed: {line}"))),
                Ok(line) if line.trim_matches('"') == END => return Ok(Some(answer)),
                Ok(line) => answer += &(line + "\n"),
                Err(RecvTimeoutError::Disconnected) => {
                    const OUT_OF_MEMORY: i32 = 101;
                    return match self.child.wait() {
                        Ok(status) if status.code() == Some(OUT_OF_MEMORY) => Ok(None),
                        Ok(status) => Err(SolverError(format!("z3 ended without an answer ({status})"))),
                        Err(error) => Err(SolverError(format!("z3 ended without an answer: {error}"))),
                    };
                }
                Err(RecvTimeoutError::Timeout) => {
                    let used = self.cpu_time().zip(used_before).map(|(now, before)| now.saturating_sub(before));
                    // A process that hangs uses no CPU time.
                    if used.unwrap_or(start.elapsed()) > limit || start.elapsed() > limit * 50 {
                        return Ok(None);
                    }
                }
            }
        }
    }
}

fn constant(sort: Sort, value: BigInt) -> Term {
    match sort {
        Sort::Bool => Term::truth(value != 0.into()),
        Sort::Bits(width) => Term::bits(width, value),
        Sort::Int => Term::integer(value),
        Sort::Real => Term::real(value),
        Sort::Float(format) => Term::bits(format.width(), value).as_float(format),
    }
}

/// Reads `((v0 #x0f) (v1 true) (v2 (- 3)))`.
fn read_model(text: &str, variables: &[Term]) -> Option<Model> {
    let mut words =
        text.split(|letter: char| letter.is_whitespace() || "()".contains(letter)).filter(|word| !word.is_empty());
    let read = |&variable: &Term| {
        let value = match words.nth(1)? {
            "true" => 1.into(),
            "false" => 0.into(),
            "-" => -words.next()?.parse::<BigInt>().ok()?,
            word if let Some(digits) = word.strip_prefix("#x") => BigInt::parse_bytes(digits.as_bytes(), 16)?,
            word if let Some(digits) = word.strip_prefix("#b") => BigInt::parse_bytes(digits.as_bytes(), 2)?,
            word => word.parse().ok()?,
        };
        Some((variable, constant(variable.sort(), value)))
    };
    variables.iter().map(read).collect::<Option<_>>().map(Model)
}

/// The process starts with the first question that needs it.
#[derive(Default)]
pub struct Solver {
    process: Option<Process>,
    /// Hashes of the formulas that nothing satisfies. Members of a family often differ in nothing that matters.
    refuted: FxHashSet<u128>,
}

impl Solver {
    /// Whether some values of its variables, none of which is a float, make `formula` true. A formula in real
    /// numbers gets an empty model.
    pub fn solve(&mut self, formula: Term, limit: Duration) -> Result<Answer, SolverError> {
        match formula.as_truth() {
            Some(false) => return Ok(Answer::Unsatisfiable),
            Some(true) => return Ok(Answer::Satisfiable(Model::default())),
            None => {}
        }
        let script = Script::asserting(formula);
        let hash = xxhash_rust::xxh3::xxh3_128(script.text.as_bytes());
        if self.refuted.contains(&hash) {
            return Ok(Answer::Unsatisfiable);
        }
        let check = match script {
            Script { has_reals: true, .. } => "(check-sat-using qfnra-nlsat)",
            Script { has_integers: true, .. } | Script { has_quantifiers: true, .. } => "(check-sat)",
            Script { has_floats: true, .. } => "(check-sat-using qffp)",
            _ => "(check-sat-using qfbv)",
        };
        let mut process = self.process.take().map_or_else(Process::start, Ok)?;
        let Some(said) = process.run(&format!("(push)\n{}{check}", script.text), limit)? else {
            return Ok(Answer::Unknown);
        };
        let answer = match said.trim() {
            "unsat" => {
                self.refuted.insert(hash);
                Answer::Unsatisfiable
            }
            "unknown" => Answer::Unknown,
            "sat" if script.variables.is_empty() || script.has_reals => Answer::Satisfiable(Model::default()),
            "sat" => {
                let names: String = (0..script.variables.len()).map(|index| format!(" v{index}")).collect();
                let Some(values) = process.run(&format!("(get-value ({names}))"), limit)? else {
                    return Ok(Answer::Unknown);
                };
                let unreadable = || SolverError(format!("cannot read z3's model: {values}"));
                Answer::Satisfiable(read_model(&values, &script.variables).ok_or_else(unreadable)?)
            }
            other => return Err(SolverError(format!("z3 gave no verdict: {other}"))),
        };
        let _ = process.input.send("(pop)\n".into());
        self.process = Some(process);
        Ok(answer)
    }
}
