//! Proofs that one piece of code refines another. `docs/proofs.md` says what is proved and what is trusted.
//!
//! [`smt`] builds formulas and asks z3 about them, and [`meaning`] states each pure operation as a formula.
//! [`rules`] proves rules with them, and [`refinement`] whole functions.
//!
//! This crate is internal to lemmac and has no stable interface.

pub mod meaning;
pub mod refinement;
pub mod rules;
pub mod smt;
