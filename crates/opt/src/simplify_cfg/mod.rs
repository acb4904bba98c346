//! Simplifies the control-flow graph by local steps that copy no code.
//!
//! A round goes forwards, folding terminators and trivial phis and merging blocks, and then backwards, sending edges
//! past blocks that do nothing and flattening small conditionals. In these orders an instruction or an edge moves
//! only once in a round, and later rounds look only near the changes of the one before. Edges from an `indirectbr` or into a landing pad are never redirected.

mod bypass;
mod conditions;
mod terminators;

use crate::graph::Graph;
use lemmac_ir::{Block, Function, Module, Op, Value};

const MAX_ROUNDS: u8 = 8;

#[derive(Default)]
pub struct SimplifyCfg {
    order: Vec<Block>,
    /// Set once a branch is decided, which may leave blocks unreachable. Other steps keep the order valid.
    is_order_stale: bool,
    round: u8,
    changed: bool,
    /// By block: the last round that has reason to look at it and at its predecessors.
    due_until: Vec<u8>,
    is_visited: Vec<bool>,
    is_loop_header: Vec<bool>,
}

impl SimplifyCfg {
    /// Selects hide conditions from jump threading, so the early rows of a pipeline make none.
    pub fn run(&mut self, module: &Module, function: &mut Function, graph: &mut Graph, makes_selects: bool) -> bool {
        self.due_until.clear();
        self.due_until.resize(function.block_count(), 0);
        (self.changed, self.is_order_stale) = (false, true);
        for round in 0..MAX_ROUNDS {
            self.round = round;
            if std::mem::take(&mut self.is_order_stale) {
                graph.reverse_postorder(function, &mut self.order);
                self.find_loop_headers(function);
            }
            self.forwards(module, function);
            let has_more = self.backwards(function, makes_selects);
            if self.changed {
                graph.invalidate();
            }
            if !has_more {
                break;
            }
        }
        if self.is_order_stale {
            graph.reverse_postorder(function, &mut self.order);
        }
        self.changed
    }

    #[inline]
    fn is_due(&self, function: &Function, block: Block) -> bool {
        let is_marked = |block: Block| self.due_until[block.index()] >= self.round;
        function.is_block_live(block)
            && (is_marked(block) || function.successors(block).iter().any(|edge| is_marked(edge.block)))
    }

    /// Records a change to a block or to its edges.
    fn touch(&mut self, function: &Function, block: Block) {
        self.changed = true;
        self.due_until[block.index()] = self.round + 1;
        function.successors(block).iter().for_each(|edge| self.due_until[edge.block.index()] = self.round + 1);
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

    fn forwards(&mut self, module: &Module, function: &mut Function) {
        for position in 0..self.order.len() {
            let block = self.order[position];
            if !self.is_due(function, block) {
                continue;
            }
            if is_orphan(function, block) {
                self.touch(function, block);
                terminators::make_unreachable(function, block);
                continue;
            }
            let mut changed = remove_trivial_phis(function, block);
            loop {
                if let Some(step) = terminators::find_step(module, function, block) {
                    self.touch(function, block);
                    self.is_order_stale = true;
                    terminators::take_step(function, block, step);
                }
                if !absorb_successor(function, block) {
                    break;
                }
                changed = true;
            }
            // The backward half of this round is all that these changes need.
            self.changed |= changed;
            if changed {
                self.due_until[block.index()] = self.due_until[block.index()].max(self.round);
            }
        }
    }

    /// Returns whether it changed anything.
    fn backwards(&mut self, function: &mut Function, makes_selects: bool) -> bool {
        let mut changed = false;
        for position in (0..self.order.len()).rev() {
            let block = self.order[position];
            if !self.is_due(function, block) || is_orphan(function, block) {
                continue;
            }
            if function.op(function.last(block)) == Op::CondBr
                && (conditions::merge_range_checks(function, block)
                    || (makes_selects
                        && (conditions::convert_to_selects(function, block)
                            || conditions::return_a_select(function, block))))
            {
                absorb_successor(function, block);
                self.touch(function, block);
                changed = true;
            }
            // Going past a loop's header would give the loop a second entry, or merge it with another.
            if !self.is_loop_header[block.index()] && bypass::bypass(function, block) {
                self.touch(function, block);
                self.is_order_stale |= function.successors(block).len() > 1;
                changed = true;
                if is_orphan(function, block) {
                    function.remove_block(block);
                }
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
