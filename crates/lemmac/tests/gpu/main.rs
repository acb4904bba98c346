//! Tests that run code for AMDGPU on the simulator.

mod arithmetic;
mod calls;
mod folder;
mod lanes;
mod mathematics;
mod meanings;
mod memory_model;
mod output;
mod random;
mod shapes;
