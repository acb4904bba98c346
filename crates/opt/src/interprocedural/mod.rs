//! The passes that see the whole program.

pub mod bottom_up;
pub mod constant_arguments;
pub mod constant_globals;
pub mod effects;
pub mod liveness;
pub mod size_attributes;
pub mod switch_tables;
