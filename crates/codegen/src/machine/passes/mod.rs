//! Passes over machine code that know no target.

mod dominators;
mod layout;
mod merge_tails;
mod motion;
mod shrink_wrap;
mod tails;
#[cfg(test)]
mod tests;

pub use layout::*;
pub use merge_tails::*;
pub use motion::*;
pub use shrink_wrap::*;
