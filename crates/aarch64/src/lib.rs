//! The AArch64 target.
//!
//! This crate is internal to lemmac and has no stable interface.

mod legality;

/// Armv8.0 on Linux.
#[derive(Clone, Copy, Debug, Default)]
pub struct AArch64;
