//! Formulas in SMT-LIB, and the solver that decides them.

mod bits;
mod float_laws;
mod floats;
mod integers;
mod print;
mod products;
mod readings;
mod reals;
mod term;
mod z3;

pub use floats::{CHOICE_DEPTH, Format, Rounding};
pub use term::{Sort, Term, with_fresh_terms};
pub use z3::{Answer, Model, Solver, SolverError};
