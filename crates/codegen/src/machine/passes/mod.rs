//! Passes over machine code that know no target.

mod dominators;
mod layout;
mod motion;
#[cfg(test)]
mod tests;

pub use layout::*;
pub use motion::*;
