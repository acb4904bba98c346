//! Analyses, passes and rules of the optimizer.
//!
//! This crate is internal to lemmac and has no stable interface.

pub mod alias;
pub mod combine;
mod dead_code;
mod duplicate;
pub mod facts;
mod floats;
mod graph;
mod inline;
mod interprocedural;
mod interval;
mod joined_loads;
mod jump_threading;
mod loops;
mod merge_stores;
mod pipeline;
mod program;
mod queries;
mod ranges;
mod simplify_cfg;
mod sroa;
mod tail_calls;
mod worker;

pub use pipeline::{Pipeline, Size, optimize, pass_names, suggest_pass};

/// The name and the text of each of this crate's rule files.
pub static RULE_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_sources.rs"));
