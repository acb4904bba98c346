//! Runs one instruction on one wave.

mod cross_lane;
mod matrix;
mod memory;
mod scalar;
mod vector;

use crate::Result;
use crate::decode::{Body, Instruction};
use crate::memory::{Global, Local};
use crate::wave::Wave;

pub fn execute(instruction: &Instruction, wave: &mut Wave, global: &mut Global, shared: &mut Local) -> Result<()> {
    wave.next += instruction.size as u64;
    wave.literal = instruction.literal;
    match &instruction.body {
        Body::Scalar(arithmetic) => scalar::arithmetic(arithmetic, wave),
        Body::Control(control) => scalar::control(*control, wave),
        Body::Vector(parts) => vector::arithmetic(parts, wave),
        Body::CrossLane(cross_lane) => cross_lane::execute(cross_lane, wave),
        Body::Matrix(matrix) => matrix::multiply(matrix, wave),
        Body::ScalarLoad(load) => memory::scalar_load(load, wave, global),
        Body::Memory(transfer) => memory::transfer(transfer, wave, global, shared),
    }
}
