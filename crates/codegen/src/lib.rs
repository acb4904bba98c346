//! Legalization, selection, register allocation and object writing.
//!
//! This crate is internal to lemmac and has no stable interface.

pub mod frequencies;
mod legality;
pub mod legalize;
pub mod machine;
pub mod output;
pub mod prepare;
pub mod regalloc;

pub use legality::Legality;
pub use legalize::{OriginalTypes, TypeLegalizer, legal_parts};
pub use prepare::{Prepared, Preparer};
