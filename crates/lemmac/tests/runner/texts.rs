//! The checks that read what lemmac wrote: `expect:`, `error:` and `check:`.

use crate::case::{Case, directive};
use crate::tools::{output_of, same_text, tool};
use crate::ways::{self, Product};
use crate::{Outcome, all, context};
use regex_lite::Regex;
use std::fs;

pub fn compare_with_expected(case: &Case) -> Outcome {
    let mut actual = Vec::new();
    for (name, way) in case.text.lines().filter_map(directive) {
        let text = match name {
            "expect" => output_text(case, way),
            "error" => error_text(case, way),
            _ => continue,
        };
        actual.push(format!("$ {way}\n{}", context(way, text)?));
    }
    if actual.is_empty() {
        return Ok(());
    }
    let (actual, path) = (actual.join("\n"), case.path.with_extension("expected"));
    if std::env::var_os("UPDATE_EXPECT").is_some() {
        return Ok(fs::write(path, actual)?);
    }
    let expected = fs::read_to_string(&path).unwrap_or_default();
    context("if this change is right, run again with UPDATE_EXPECT=1", same_text(&actual, &expected))
}

fn read(path: &std::path::Path) -> Outcome<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).into_owned())
}

fn output_text(case: &Case, way: &str) -> Outcome<String> {
    match ways::follow(case, way, None)? {
        Product::Ir(path) => {
            output_of(tool("llvm-as-22").arg("-disable-output").arg(&path))?;
            read(&path)
        }
        Product::Object(_, listing) => read(&listing.ok_or("the way must end with lemmac")?),
    }
}

fn error_text(case: &Case, way: &str) -> Outcome<String> {
    let (input, last) = ways::lead_up(case, way, None)?;
    let unwanted = case.new_file("out");
    let output = ways::command(case, last, &input, None).arg("-o").arg(&unwanted).output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    if output.status.code() != Some(1) || unwanted.exists() {
        return Err(format!("expected exit status 1 and no output, but got {}\n{message}", output.status).into());
    }
    Ok(message.replace(&*input.to_string_lossy(), &input.file_name().unwrap_or_default().to_string_lossy()))
}

struct Want<'a> {
    function: &'a str,
    /// Empty, `no`, or the most instructions.
    limit: &'a str,
    pattern: &'a str,
}

pub fn defined_name(line: &str) -> Option<&str> {
    Some(line.strip_prefix("define ")?.split_once('@')?.1.split_once('(')?.0)
}

/// The function that a line of C starts to define.
fn name_in_c(line: &str) -> Option<&str> {
    let head =
        line.split_once(") {").filter(|_| line.starts_with(|first: char| first.is_alphabetic() || first == '_'))?;
    head.0.rsplit_once('(')?.0.rsplit([' ', '*']).next()
}

fn wants(case: &Case) -> Outcome<Vec<Want<'_>>> {
    let (mut wants, mut function) = (Vec::new(), None);
    for line in case.text.lines().rev() {
        function = defined_name(line).or_else(|| name_in_c(line)).or(function);
        if let Some((name, pattern)) = directive(line)
            && let Some(limit) = name.strip_prefix("want").filter(|limit| limit.is_empty() || limit.starts_with(' '))
        {
            wants.push(Want {
                function: function.ok_or("no `define` follows a `want`")?,
                limit: limit.trim(),
                pattern,
            });
        }
    }
    wants.reverse();
    Ok(wants)
}

pub fn check_wants(case: &Case) -> Outcome {
    let wants = wants(case)?;
    if wants.is_empty() != case.directives("check").next().is_none() {
        return Err("`check:` and `want` lines need each other".into());
    }
    all(case.directives("check").map(|way| {
        let functions = context(way, ways::follow(case, way, None).and_then(functions_of))?;
        all(wants.iter().map(|want| context(way, check_want(want, &functions))))
    }))
}

/// Returns, and a GPU's hints and padding.
const UNCOUNTED: [&str; 5] = ["ret", "s_setpc_b64", "s_delay_alu", "s_nop", "s_code_end"];

fn check_want(&Want { function, limit, pattern }: &Want, functions: &[(String, Vec<String>)]) -> Outcome {
    let (_, lines) = functions.iter().find(|(name, _)| name == function).ok_or(format!("@{function} is gone"))?;
    let regex = Regex::new(pattern)?;
    let matches = lines.iter().any(|line| regex.is_match(line));
    let is_counted = |line: &&String| {
        let mnemonic = line.split(' ').next().unwrap_or_default();
        !(UNCOUNTED.contains(&mnemonic) || mnemonic.starts_with("s_waitcnt") || line.ends_with(':'))
    };
    let holds = match limit {
        "" => matches,
        "no" => !matches,
        most => matches && lines.iter().filter(is_counted).count() <= most.parse()?,
    };
    if holds {
        Ok(())
    } else {
        Err(format!("@{function}: want {limit}: {pattern}\n    {}", lines.join("\n    ")).into())
    }
}

/// Each function's name and lines, without comments and with single spaces.
fn functions_of(product: Product) -> Outcome<Vec<(String, Vec<String>)>> {
    let (text, comment) = match product {
        Product::Ir(path) => (read(&path)?, "; "),
        Product::Object(path, _) => {
            let flags = ["-d", "--no-show-raw-insn", "--no-leading-addr", "--no-print-imm-hex"];
            (output_of(tool("llvm-objdump-22").args(flags).arg(path))?, "//")
        }
    };
    let mut functions: Vec<(String, Vec<String>)> = Vec::new();
    for line in text.lines() {
        let code = line.split(comment).next().unwrap_or_default();
        if let Some(name) = defined_name(line).or_else(|| line.strip_prefix('<')?.strip_suffix(">:")) {
            functions.push((name.into(), Vec::new()));
        } else if let Some((_, lines)) = functions.last_mut()
            && (code.starts_with([' ', '\t']) || code.trim_end().ends_with(':'))
        {
            lines.push(code.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
    Ok(functions)
}
