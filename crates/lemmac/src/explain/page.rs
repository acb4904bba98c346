//! The page's HTML. Everything that comes from the input is escaped, and none of it reaches the script.

use super::{Entry, Stage};
use lemmac_ir::{Line, Loc};
use lemmac_rules::Event;
use std::collections::HashSet;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn origin(loc: Loc) -> String {
    if loc == Loc::UNKNOWN { String::new() } else { format!(" data-origin=\"{}\"", loc.0) }
}

fn event(event: &Event, rules: &[Entry]) -> String {
    let entry = |rule: &Entry| {
        format!("<pre>{}</pre><p>{}: {}</p>", escaped(&rule.text), escaped(&rule.file), escaped(&rule.verdict))
    };
    let entries: String = rules.iter().filter(|rule| rule.is_of(event)).map(entry).collect();
    let (class, outcome) = if event.is_vetoed { ("rule vetoed", " was vetoed") } else { ("rule", "") };
    let (origin, name) = (origin(event.loc), escaped(&event.rule));
    format!("<details class=\"{class}\"{origin}><summary>{name}{outcome}</summary>{entries}</details>\n")
}

fn section(stage: &Stage, before: &[Line], rules: &[Entry]) -> String {
    if stage.lines == before && !stage.events.iter().any(|event| event.is_vetoed) {
        return format!("<section class=\"same\"><h2>{}: no change</h2></section>\n", stage.pass);
    }
    let old: HashSet<&str> = before.iter().map(|line| &*line.text).collect();
    let line = |line: &Line| {
        let class = if before.is_empty() || old.contains(&*line.text) { "line" } else { "line new" };
        format!("<div class=\"{class}\"{}>{}</div>\n", origin(line.loc), escaped(&line.text))
    };
    let lines: String = stage.lines.iter().map(line).collect();
    let lines = if lines.is_empty() { "<p>The function has no code of its own.</p>".into() } else { lines };
    let events: String = stage.events.iter().map(|found| event(found, rules)).collect();
    format!("<section><h2>{}</h2>\n<div class=\"code\">\n{lines}</div>\n{events}</section>\n", stage.pass)
}

pub fn write(function: &str, stages: &[Stage], rules: &[Entry]) -> String {
    let befores = [&[][..]].into_iter().chain(stages.iter().map(|stage| &stage.lines[..]));
    let sections: String = stages.iter().zip(befores).map(|(stage, before)| section(stage, before, rules)).collect();
    let name = escaped(function);
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>@{name} in lemmac</title>\n\
         <style>\n{STYLE}</style>\n<header><h1>@{name}</h1>\n\
         <p>Click a value to follow it through the stages, and a rule to read it. \
         A bar marks a line that its stage changed.</p></header>\n\
         <main>\n{sections}</main>\n<script>\n{SCRIPT}</script>\n"
    )
}
