//! The passes that see the whole program.

pub mod bottom_up;
pub mod liveness;
