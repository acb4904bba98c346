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
    /// Set once a branch is decided, which may leave blocks unreachable. Other steps keep the order valid.
    is_order_stale: bool,
    /// By block.
    is_visited: Vec<bool>,
    is_loop_header: Vec<bool>,
}

impl SimplifyCfg {
    /// Selects hide conditions from jump threading, so the early rows of a pipeline make none.
    pub fn run(&mut self, module: &Module, function: &mut Function, graph: &mut Graph, makes_selects: bool) -> bool {
        let mut changed = false;
        self.is_order_stale = true;
        for _ in 0..MAX_ROUNDS {
            if std::mem::take(&mut self.is_order_stale) {
                graph.reverse_postorder(function, &mut self.order);
                self.find_loop_headers(function);
            }
            changed |= self.forwards(module, function);
            let has_more = self.backwards(function, makes_selects);
            changed |= has_more;
            if changed {
                graph.invalidate();
            }
            if !has_more {
                break;
            }
        }
        if self.is_order_stale {
            graph.reverse_postorder(function, &mut self.order);
        }
        changed
    }

    fn find_loop_headers(&mut self, function: &Function) {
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
    }

    fn forwards(&mut self, module: &Module, function: &mut Function) -> bool {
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
                if terminators::simplify(module, function, block) {
                    (changed, self.is_order_stale) = (true, true);
                }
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
            let is_conditional = function.successors(block).len() > 1;
            if !self.is_loop_header[block.index()] && bypass::bypass(function, block) {
                changed = true;
                self.is_order_stale |= is_conditional;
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
