//! Tests that run code for AMDGPU on the simulator.

mod folder;
mod lanes;
mod output;
mod random;
