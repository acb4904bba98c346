//! Validates the simulator on LLVM's code alone, so that it cannot share a misreading with lemmac's back end.

mod against_host;
mod decoding;
mod faults;
mod launching;
mod tools;
