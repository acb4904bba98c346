//! Random machine functions and an interpreter for them, to test the passes that know no target.

mod generate;
mod interpret;

pub use generate::*;
pub use interpret::*;
