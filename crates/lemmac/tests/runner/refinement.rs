//! The checks that run `lemmac check`: `refines:` and `verdict:`.

use crate::case::{Case, directive};
use crate::texts::defined_name;
use crate::tools::{LEMMAC, tool};
use crate::ways::{self, Product};
use crate::{Outcome, all, context};
use std::path::Path;

/// Generous, since a time-out fails the test.
const SOLVER_SECONDS: &str = "60";

/// What it prints, and its exit status.
fn check(files: &[&Path]) -> Outcome<(String, Option<i32>)> {
    let output = tool(LEMMAC).args(["check", "-timeout", SOLVER_SECONDS]).args(files).output()?;
    Ok((String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(), output.status.code()))
}

fn require_verdict(printed: &str, function: &str, verdict: &str) -> Outcome {
    let start = format!("@{function}: {verdict}");
    if printed.lines().any(|line| line.starts_with(&start)) {
        Ok(())
    } else {
        Err(format!("expected {start}\n{printed}").into())
    }
}

pub fn check_output(case: &Case) -> Outcome {
    let prove = |way| {
        let Product::Ir(output) = ways::follow(case, way, None)? else { return Err("the way must end in IR".into()) };
        let (printed, _) = check(&[&case.path, &output])?;
        let mut functions = case.text.lines().filter_map(defined_name).filter(|&name| name != "main");
        functions.try_for_each(|function| require_verdict(&printed, function, "proved"))
    };
    all(case.directives("refines").map(|way| context(way, prove(way))))
}

pub fn check_verdicts(case: &Case) -> Outcome {
    let has = |word| case.directives("verdict").any(|verdict| verdict.starts_with(word));
    if !has("") {
        return Ok(());
    }
    let (printed, status) = check(&[&case.path])?;
    let mut function = "";
    for line in case.text.lines().rev() {
        function = defined_name(line).unwrap_or(function);
        if let Some(("verdict", verdict)) = directive(line) {
            require_verdict(&printed, function, verdict)?;
        }
    }
    let expected = if has("refuted") { 1 } else { 3 * i32::from(has("unknown")) };
    if status == Some(expected) {
        Ok(())
    } else {
        Err(format!("expected exit status {expected}, not {status:?}").into())
    }
}
