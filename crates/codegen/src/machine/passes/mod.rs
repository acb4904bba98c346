//! Passes over machine code that know no target.

mod layout;

pub use layout::*;
