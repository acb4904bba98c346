//! The AArch64 target.
//!
//! This crate is internal to lemmac and has no stable interface.
