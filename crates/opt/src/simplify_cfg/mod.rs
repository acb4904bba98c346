//! Simplifies the control-flow graph by local steps that copy no code.
//!
//! A round goes forwards, folding terminators and trivial phis and merging blocks, and then backwards, sending edges
//! past blocks that do nothing and flattening small conditionals. In these orders an instruction or an edge moves
//! only once in a round. Edges from an `indirectbr` or into a landing pad are never redirected.

mod bypass;
mod conditions;
mod terminators;

use crate::graph::Graph;
use lemmac_ir::{Block, Function, Module, Op, Value};

const MAX_ROUNDS: usize = 8;

#[derive(Default)]
pub struct SimplifyCfg {
    order: Vec<Block>,
    /// By block.
    is_visited: Vec<bool>,
    is_loop_header: Vec<bool>,
}

impl SimplifyCfg {
    /// Selects hide conditions from jump threading, so the early rows of a pipeline make none.
    pub fn run(&mut self, module: &Module, function: &mut Function, graph: &mut Graph, makes_selects: bool) -> bool {
        let mut changed = false;
        for round in 0..=MAX_ROUNDS {
            function.reverse_postorder(&mut self.order);
            changed |= function.remove_unreachable_blocks(&self.order);
            if round == MAX_ROUNDS || !(self.forwards(module, function) | self.backwards(function, makes_selects)) {
                break;
            }
            changed = true;
        }
        if changed {
            graph.invalidate();
        }
        changed
    }

    fn forwards(&mut self, module: &Module, function: &mut Function) -> bool {
        for table in [&mut self.is_visited, &mut self.is_loop_header] {
            table.clear();
            table.resize(function.block_count(), false);
        }
        for &block in &self.order {
            self.is_visited[block.index()] = true;
            for edge in function.successors(block) {
                self.is_loop_header[edge.block.index()] |= self.is_visited[edge.block.index()];
            }
        }
        let mut changed = false;
        for &block in &self.order {
            if !function.is_block_live(block) {
                continue;
            }
            if is_orphan(function, block) {
                terminators::make_unreachable(function, block);
                continue;
            }
            changed |= remove_trivial_phis(function, block);
            loop {
                changed |= terminators::simplify(module, function, block);
                if !absorb_successor(function, block) {
                    break;
                }
                changed = true;
            }
        }
        changed
    }

    fn backwards(&mut self, function: &mut Function, makes_selects: bool) -> bool {
        let mut changed = false;
        for &block in self.order.iter().rev() {
            if !function.is_block_live(block) || is_orphan(function, block) {
                continue;
            }
            if function.op(function.last(block)) == Op::CondBr {
                changed |= conditions::merge_range_checks(function, block);
                if makes_selects && conditions::convert_to_selects(function, block) {
                    absorb_successor(function, block);
                    changed = true;
                }
            }
            // Going past a loop's header would give the loop a second entry, or merge it with another.
            if !self.is_loop_header[block.index()] {
                changed |= bypass::bypass(function, block);
            }
        }
        changed
    }
}

fn is_orphan(function: &Function, block: Block) -> bool {
    block != Block::ENTRY && function.predecessors(block).is_empty()
}

fn remove_trivial_phis(function: &mut Function, block: Block) -> bool {
    let mut changed = false;
    let mut phi = function.first(block);
    while function.op(phi) == Op::Phi {
        if let Some(only) = only_operand(function, phi) {
            function.replace(phi, only);
            changed = true;
        }
        phi = function.next(phi);
    }
    changed
}

fn only_operand(function: &Function, phi: Value) -> Option<Value> {
    let mut others = function.operands(phi).filter(|&operand| operand != phi);
    let first = others.next()?;
    others.all(|operand| operand == first).then_some(first)
}

/// Appends to a block the successor that only it leads to.
fn absorb_successor(function: &mut Function, block: Block) -> bool {
    let branch = function.last(block);
    if function.op(branch) != Op::Br {
        return false;
    }
    let next = function.successors(block)[0].block;
    if next == block || function.predecessors(next).len() != 1 {
        return false;
    }
    remove_trivial_phis(function, next);
    // A phi that is its own operand is left in a cycle that nothing leads to any more.
    if function.has_phis(next) {
        return false;
    }
    function.remove_edge(block, 0);
    function.remove(branch);
    function.move_tail(function.first(next), block);
    function.move_successors(next, block);
    function.remove_block(next);
    true
}
