//! Analyses, passes and rules of the optimizer.
//!
//! This crate is internal to lemmac and has no stable interface.

pub mod alias;
pub mod combine;
pub mod facts;
mod pipeline;

pub use pipeline::{Pipeline, pass_names};

use lemmac_ir::{Bodies, Module, Observer, Result};

/// Runs a pipeline on a module, and returns the bodies of the functions that are left.
pub fn optimize<'a>(
    _module: &mut Module,
    bodies: Box<dyn Bodies + 'a>,
    pipeline: &Pipeline,
    _observer: &dyn Observer,
) -> Result<Box<dyn Bodies + 'a>> {
    debug_assert!(pipeline.passes.is_empty());
    Ok(bodies)
}
