//! Legalization, selection, register allocation and object writing.
//!
//! This crate is internal to lemmac and has no stable interface.

pub mod dag;
pub mod debug;
pub mod frequencies;
mod legality;
pub mod legalize;
pub mod machine;
pub mod output;
mod pipeline;
pub mod prepare;
pub mod regalloc;
mod select;
mod target;

pub use legality::{Atomics, Legality};
pub use legalize::{OriginalTypes, TypeLegalizer, legal_parts};
pub use pipeline::{Options, Worker, pass_names};
pub use prepare::{Prepared, Preparer};
pub use select::{MAX_SYMBOL_OFFSET, Selector};
pub use target::{Allocated, Target, TargetRules};

/// The name and the text of each of this crate's rule files.
pub static RULE_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_sources.rs"));
