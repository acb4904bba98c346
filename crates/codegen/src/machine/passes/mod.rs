//! Passes over machine code that know no target.

mod dominators;
mod layout;
mod motion;
mod shrink_wrap;
mod tails;
#[cfg(test)]
mod tests;

pub use layout::*;
pub use motion::*;
pub use shrink_wrap::*;
