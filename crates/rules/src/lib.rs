//! The language of rules and instruction tables, its compiler and its matcher. `docs/rule-language.md` is the
//! language's reference.
//!
//! Text is split into items and its families are expanded (`syntax`). Each rule is then checked and typed
//! (`elaborate`), which gives a [`Rule`]. Rules compile to a flat table of words (`compile`) that the matcher
//! interprets, so the same code runs built-in rules and rules that are read at run time.
//!
//! This crate is internal to lemmac and has no stable interface.

mod additions;
pub mod build_script;
mod compile;
mod elaborate;
mod matcher;
mod meaning;
mod overlap;
mod rule;
mod syntax;
mod table;
mod trial;

pub use additions::{Additions, Event, Firings, Phase, Statistics};
pub use compile::{RuleSet, compile};
pub use elaborate::parse_rules;
pub use matcher::{Facts, Input, Rewriter, Selection, SelectionFacts, Step, compute, exact_float_bits};
pub use meaning::{Effect, Meaning, Meanings, datum_in_register, register_holding};
pub use overlap::check_vetoes;
pub use rule::*;
pub use syntax::{Place, RuleError, Source};
pub use table::{OperandKind, Row, RowOperand, Table};
pub use trial::{Coverage, Effort, Random, example, is_well_typed, show, try_rule};
