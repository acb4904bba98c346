//! Readers and the printer for LLVM's text and bitcode.
//!
//! This crate is internal to lemmac and has no stable interface.
