//! Tests that run code for AMDGPU on the simulator.

mod arithmetic;
mod folder;
mod lanes;
mod meanings;
mod memory_model;
mod output;
mod random;
