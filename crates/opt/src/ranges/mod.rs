//! Sets of integers of at most 64 bits: those that a value can be, and those that a condition accepts.
//!
//! Most operations are monotone in each operand while its sign stays the same. So [`Bounds`] keeps a span for each
//! sign, and passes through an operation by its corners. A [`Test`] passes backwards through the same operations, by a
//! binary search for each place where its outcome changes. Nothing here changes a function.

mod bounds;
mod cube;
mod monotone;
mod orders;
mod runs;
mod test;
#[cfg(test)]
mod tests;
mod transfer;

pub use bounds::Bounds;
pub use orders::Orders;
pub use runs::Form;
pub use test::{Connective, Test};
pub use transfer::{bounds_of, has_bounds, operand_facts};
