//! Encodes a function whose registers are assigned, with the waits that the hardware leaves to the compiler.

mod assemble;
mod dual;
mod expand;
mod frame;
mod graph;
mod hazards;
mod hints;
mod instruction;
#[cfg(test)]
mod tests;
mod waits;

pub use waits::counter;

use crate::AmdGpu;
use crate::object::Usage;
use expand::Expander;
use graph::Graph;
use lemmac_codegen::Allocated;
use lemmac_codegen::output::CompiledFunction;
use lemmac_ir::Result;

const KERNEL_ALIGN: u64 = 256;

pub fn function(input: &Allocated<AmdGpu>, is_cu_mode: bool) -> Result<(CompiledFunction, Usage)> {
    let (mut expander, is_kernel) = (Expander::new(input.machine, input.frame, is_cu_mode), input.frame.is_kernel);
    let mut blocks = input.machine.block_ids().map(|block| expander.block(block)).collect::<Result<Vec<_>>>()?;
    expander.layout.enclose(&mut blocks)?;
    blocks.iter_mut().for_each(|block| dual::pair(&mut block.body));
    let mut graph = Graph::new(blocks, input.order);
    waits::insert(&mut graph, is_kernel);
    hazards::avoid(&mut graph);
    graph.blocks.iter_mut().for_each(|block| hints::insert(&mut block.body));
    let code = assemble::assemble(&graph, input.wants_listing);
    let usage = Usage { code_size: code.code.len() as u32, ..expander.layout.usage() };
    Ok((CompiledFunction { id: input.function.id, align: if is_kernel { KERNEL_ALIGN } else { 0 }, ..code }, usage))
}
