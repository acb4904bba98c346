//! Analyses, passes and rules of the optimizer.
//!
//! This crate is internal to lemmac and has no stable interface.
