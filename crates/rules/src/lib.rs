//! The language of rules and instruction tables, its compiler and its matcher.
//!
//! This crate is internal to lemmac and has no stable interface.
