//! The verifier.

mod signatures;

pub use signatures::*;
