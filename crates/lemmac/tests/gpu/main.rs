//! Tests that run code for AMDGPU on the simulator.

mod arithmetic;
mod folder;
mod lanes;
mod output;
mod random;
