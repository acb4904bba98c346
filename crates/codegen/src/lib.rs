//! Legalization, selection, register allocation and object writing.
//!
//! This crate is internal to lemmac and has no stable interface.

pub mod frequencies;
pub mod machine;
pub mod output;
pub mod regalloc;
