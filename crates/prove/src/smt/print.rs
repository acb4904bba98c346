//! Writes terms as SMT-LIB. Each compound term is named once, so the text is as large as the graph.

use super::floats::FLOAT_BITS;
use super::term::Head;
use super::{Sort, Term};
use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;

fn sort_text(sort: Sort) -> String {
    match sort {
        Sort::Bool => "Bool".into(),
        Sort::Int => "Int".into(),
        Sort::Real => "Real".into(),
        Sort::Bits(width) => format!("(_ BitVec {width})"),
        Sort::Float(format) => format!("(_ FloatingPoint {} {})", format.exponent, format.precision),
    }
}

/// A formula as commands. Names count from zero, so formulas that were built alike have the same text.
pub(super) struct Script {
    pub text: String,
    /// In the order of their names: `v0`, `v1` and so on.
    pub variables: Vec<Term>,
    pub has_integers: bool,
    pub has_reals: bool,
    pub has_floats: bool,
    pub has_quantifiers: bool,
}

impl Script {
    pub fn asserting(formula: Term) -> Self {
        let parts = Term::parts(&[formula]);
        let variables = formula.variables();
        let mut names = FxHashMap::default();
        let mut text = String::new();
        for (index, &variable) in variables.iter().enumerate() {
            text += &format!("(declare-const v{index} {})\n", sort_text(variable.sort()));
            names.insert(variable, format!("v{index}"));
        }
        text += &format!("(assert {})\n", expression(formula, &mut names));
        Self {
            text,
            variables,
            has_integers: parts.iter().any(|part| part.sort() == Sort::Int),
            has_reals: parts.iter().any(|part| part.sort() == Sort::Real),
            has_floats: parts.iter().any(|part| matches!(part.sort(), Sort::Float(_))),
            has_quantifiers: parts.iter().any(|part| part.arguments_of("forall").is_some()),
        }
    }
}

/// Nested `let`s. A quantifier's body binds all its own parts again, under the quantified names.
fn expression(root: Term, names: &mut FxHashMap<Term, String>) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for part in Term::parts(&[root]) {
        let node = part.node();
        let name = match (&node.head, node.sort) {
            (Head::Variable(_), _) => continue,
            (Head::Constant(value), Sort::Bool) => (!value.is_zero()).to_string(),
            (Head::Constant(value), Sort::Bits(width)) => format!("(_ bv{value} {width})"),
            (Head::Constant(value), _) if value.is_negative() => format!("(- {})", -value),
            (Head::Constant(value), _) => value.to_string(),
            (Head::Function(function, _), _) if node.arguments.is_empty() => (*function).into(),
            (Head::Function(function, indices), _) => {
                let arguments: Vec<&str> = node.arguments.iter().map(|argument| names[argument].as_str()).collect();
                let call = match *function {
                    "forall" => {
                        let declare = |bound: &Term| format!("({} {})", names[bound], sort_text(bound.sort()));
                        let bound: String = node.arguments[1..].iter().map(declare).collect();
                        format!("(forall ({bound}) {})", expression(node.arguments[0], &mut names.clone()))
                    }
                    FLOAT_BITS => format!("(ite (fp.isNaN {0}) {1} (fp.to_ieee_bv {0}))", arguments[0], arguments[1]),
                    _ if indices.is_empty() => format!("({function} {})", arguments.join(" ")),
                    _ => {
                        let indices: Vec<String> = indices.iter().map(u32::to_string).collect();
                        format!("((_ {function} {}) {})", indices.join(" "), arguments.join(" "))
                    }
                };
                text += &format!("(let ((t{depth} {call}))\n");
                depth += 1;
                format!("t{}", depth - 1)
            }
        };
        names.insert(part, name);
    }
    text + &names[&root] + &")".repeat(depth)
}
