//! Encodes a function whose registers are assigned.

mod expand;
mod instruction;

use crate::object::Usage;
use crate::registers::NULL;
use crate::{AmdGpu, rows};
use expand::{Block, Expander};
use instruction::Instruction;
use lemmac_codegen::Allocated;
use lemmac_codegen::machine::{MBlock, Opcode, Traits};
use lemmac_codegen::output::{CompiledFunction, Text};
use lemmac_ir::{Error, Result};

const KERNEL_ALIGN: u64 = 256;

pub fn function(input: &Allocated<AmdGpu>, _is_cu_mode: bool) -> Result<(CompiledFunction, Usage)> {
    let mut expander = Expander::new(input.machine, input.frame.private_size.next_multiple_of(4).into());
    let mut blocks = input.machine.block_ids().map(|block| expander.block(block)).collect::<Result<Vec<_>>>()?;
    blocks.iter_mut().for_each(wait_after_accesses);
    let mut output = CompiledFunction { id: input.function.id, ..CompiledFunction::default() };
    encode(&blocks, input.order, input.wants_listing, &mut output)?;
    output.align = if input.frame.is_kernel { KERNEL_ALIGN } else { 0 };
    let usage = Usage { code_size: output.code.len() as u32, ..expander.usage() };
    Ok((output, usage))
}

fn wait_after_accesses(block: &mut Block) {
    for instruction in std::mem::take(&mut block.body) {
        let accesses = rows::ROWS[instruction.opcode.row()].traits.any(Traits::LOADS | Traits::STORES);
        block.body.push(instruction);
        if accesses {
            block.body.push(Instruction::new(rows::WAIT, &[], &[], [7, 0, 0]));
            block.body.push(Instruction::new(rows::WAIT_STORES, &[], &[NULL.into()], [0; 3]));
        }
    }
}

fn opposite(branch: Opcode) -> Opcode {
    const PAIRS: [[Opcode; 2]; 2] =
        [[rows::BRANCH_CLEAR, rows::BRANCH_SET], [rows::BRANCH_NO_LANES, rows::BRANCH_ANY_LANE]];
    PAIRS.iter().find(|pair| pair.contains(&branch)).map_or(branch, |pair| pair[usize::from(pair[0] == branch)])
}

fn encode(blocks: &[Block], order: &[MBlock], wants_listing: bool, output: &mut CompiledFunction) -> Result<()> {
    let (mut starts, mut fixups) = (vec![0; blocks.len()], Vec::new());
    for (position, &id) in order.iter().enumerate() {
        let (block, following) = (&blocks[id.index()], order.get(position + 1).copied().unwrap_or_default());
        starts[id.index()] = output.code.len();
        let (branch, next) = match block.branch {
            Some((opcode, target)) if target == following => (Some((opposite(opcode), block.next)), target),
            branch => (branch, block.next),
        };
        let branches = branch
            .filter(|branch| branch.1 != next)
            .into_iter()
            .chain((next.is_some() && next != following).then_some((rows::BRANCH, next)));
        block.body.iter().for_each(|instruction| instruction.encode(&mut output.code));
        if wants_listing {
            output.text.extend([Text::Label(id.0), Text::Plain(":\n".into())]);
            output.text.extend(
                block.body.iter().map(|instruction| Text::Plain(format!("\t{}\n", instruction.text().trim_end()))),
            );
        }
        for (opcode, target) in branches {
            let instruction = Instruction::new(opcode, &[], &[], [0; 3]);
            fixups.push((output.code.len(), target));
            instruction.encode(&mut output.code);
            if wants_listing {
                output.text.extend([
                    Text::Plain(format!("\t{}", instruction.text())),
                    Text::Label(target.0),
                    Text::Plain("\n".into()),
                ]);
            }
        }
    }
    for (offset, target) in fixups {
        let words = i16::try_from((starts[target.index()] as i64 - offset as i64 - 4) / 4);
        let words =
            words.map_or_else(|_| Err(Error::new("a branch over more than 128 KiB is not supported on AMDGPU")), Ok)?;
        output.code[offset..offset + 2].copy_from_slice(&words.to_le_bytes());
    }
    Ok(())
}
