//! Turns allocas that are only loaded and stored, whole and with one type, into SSA values.
//!
//! One walk forwards stores to the loads of their own block, and leaves for each variable the last value that each
//! block gives it and the loads that need a value from outside. Most variables then have one store that dominates
//! all loads. For the others, the iterated dominance frontier of the stores says where a phi may be needed, and a
//! phi is made only once a load's search up the dominator tree arrives there, so none is dead.

use crate::graph::Graph;
use crate::queries::all_values;
use lemmac_ir::{Block, Dominators, Function, Op, Type, Value};

const END: u32 = u32::MAX;
/// Frontiers can be quadratic. Past this many entries for each block, every join may get a phi.
const FRONTIER_BUDGET: usize = 64;

/// With no more sites than this, testing each is quicker than climbing the dominator tree.
const FEW_SITES: usize = 8;

/// Many linked lists in one array.
#[derive(Default)]
struct Lists<T>(Vec<(T, u32)>);

impl<T: Copy> Lists<T> {
    fn push(&mut self, head: &mut u32, item: T) {
        self.0.push((item, *head));
        *head = self.0.len() as u32 - 1;
    }

    fn items(&self, mut link: u32) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || {
            let (item, next) = *self.0.get(link as usize)?;
            link = next;
            Some(item)
        })
    }
}

#[derive(Clone, Copy)]
struct Variable {
    alloca: Value,
    /// `void` until an access is seen.
    ty: Type,
    simple_uses: u32,
    definitions: u32,
    reads: u32,
}

/// What is known in a block. A stamp says for which variable.
#[derive(Clone, Copy, Default)]
struct BlockState {
    exit_stamp: u32,
    at_exit: Value,
    entry_stamp: u32,
    at_entry: Value,
    join_stamp: u32,
}

#[derive(Default)]
pub struct Promoter {
    /// By value.
    variable_of: Vec<u32>,
    variables: Vec<Variable>,
    definitions: Lists<(Block, Value)>,
    reads: Lists<Value>,
    frontiers: Lists<Block>,
    /// By block, and empty until a variable needs them.
    frontier_heads: Vec<u32>,
    every_join: bool,
    states: Vec<BlockState>,
    blocks: Vec<Block>,
    /// The blocks where the current variable is stored or may need a phi.
    sites: Vec<Block>,
    empty_phis: Vec<Value>,
}

impl Promoter {
    /// Returns whether it promoted anything.
    pub fn run(&mut self, function: &mut Function, graph: &mut Graph) -> bool {
        if !self.find_variables(function) {
            return false;
        }
        let dominators = graph.dominators(function);
        self.definitions.0.clear();
        self.reads.0.clear();
        self.frontier_heads.clear();
        for &block in dominators.reverse_postorder() {
            self.forward_within(function, block);
        }
        for index in 0..self.variables.len() {
            if self.variables[index].reads != END {
                self.connect_reads(function, dominators, self.variables[index], index as u32 + 1);
            }
        }
        for &((_, value), _) in &self.definitions.0 {
            function.release(value);
        }
        true
    }

    fn find_variables(&mut self, function: &mut Function) -> bool {
        self.variables.clear();
        for alloca in function.instructions(Block::ENTRY).filter(|&value| function.op(value) == Op::Alloca) {
            self.variables.push(Variable { alloca, ty: Type::VOID, simple_uses: 0, definitions: END, reads: END });
        }
        if self.variables.is_empty() {
            return false;
        }
        self.variable_of.clear();
        self.variable_of.resize(function.value_count(), END);
        for (index, variable) in self.variables.iter().enumerate() {
            self.variable_of[variable.alloca.index()] = index as u32;
        }
        for value in all_values(function) {
            let Some(variable) = self.variables.get_mut(accessed(&self.variable_of, function, value)) else { continue };
            let inst = &function[value];
            if inst.op.has_access() {
                let ty = if inst.op == Op::Load { inst.ty } else { function.ty(function.operand(value, 0)) };
                if inst.access().is_volatile() || (variable.ty != ty && variable.ty != Type::VOID) {
                    continue;
                }
                variable.ty = ty;
            }
            variable.simple_uses += 1;
        }
        let mut found = false;
        for variable in &self.variables {
            if variable.simple_uses != function[variable.alloca].uses() {
                self.variable_of[variable.alloca.index()] = END;
            } else if !function.remove_if_unused(variable.alloca) {
                found = true;
            }
        }
        found
    }

    fn forward_within(&mut self, function: &mut Function, block: Block) {
        let mut value = function.first(block);
        while value.is_some() {
            if let Some(variable) = self.variables.get_mut(accessed(&self.variable_of, function, value)) {
                let newest = self.definitions.0.get_mut(variable.definitions as usize);
                let current = newest.filter(|entry| entry.0.0 == block).map(|entry| &mut entry.0.1);
                match (function.op(value), current) {
                    (Op::Load, _) if function[value].uses() == 0 => function.remove(value),
                    (Op::Load, Some(current)) => function.replace(value, *current),
                    (Op::Load, None) => self.reads.push(&mut variable.reads, value),
                    (op, _) if op == Op::LifetimeEnd || variable.ty == Type::VOID => function.remove(value),
                    (op, current) => {
                        // The start of a lifetime ends the old value, which then needs no phi around a loop.
                        let stored =
                            if op == Op::Store { function.operand(value, 0) } else { function.undef(variable.ty) };
                        function.retain(stored);
                        function.remove(value);
                        match current {
                            Some(current) => function.release(std::mem::replace(current, stored)),
                            None => self.definitions.push(&mut variable.definitions, (block, stored)),
                        }
                    }
                }
            }
            value = function.next(value);
        }
    }

    fn connect_reads(&mut self, function: &mut Function, dominators: &Dominators, variable: Variable, stamp: u32) {
        let only =
            self.definitions.0.get(variable.definitions as usize).filter(|entry| entry.1 == END).map(|entry| entry.0);
        let mut has_joins = false;
        let mut link = variable.reads;
        while let Some(&(load, next)) = self.reads.0.get(link as usize) {
            link = next;
            if !function.is_live(load) {
                continue;
            }
            let block = function[load].block();
            let value = match only {
                Some((home, value)) if home != block && dominators.dominates(home, block) => value,
                _ => {
                    if !std::mem::replace(&mut has_joins, true) {
                        self.mark_joins(function, dominators, variable, stamp);
                    }
                    self.value_at_entry(function, dominators, variable, stamp, block)
                }
            };
            function.replace(load, value);
        }
        while let Some(phi) = self.empty_phis.pop() {
            let block = function[phi].block();
            for index in 0..function.predecessors(block).len() {
                let from = function.predecessors(block)[index].block;
                let state = self.states[from.index()];
                let operand = match state.exit_stamp == stamp {
                    true => state.at_exit,
                    false => self.value_at_entry(function, dominators, variable, stamp, from),
                };
                function.push_phi_operand(phi, operand);
            }
        }
    }

    fn mark_joins(&mut self, function: &Function, dominators: &Dominators, variable: Variable, stamp: u32) {
        if self.frontier_heads.is_empty() {
            self.every_join = !self.compute_frontiers(function, dominators);
            self.states.clear();
            self.states.resize(function.block_count(), BlockState::default());
        }
        self.sites.clear();
        for (block, value) in self.definitions.items(variable.definitions) {
            let state = &mut self.states[block.index()];
            (state.exit_stamp, state.at_exit) = (stamp, value);
            self.sites.push(block);
        }
        let mut next = 0;
        while let Some(&block) = self.sites.get(next).filter(|_| !self.every_join) {
            next += 1;
            for join in self.frontiers.items(self.frontier_heads[block.index()]) {
                let state = &mut self.states[join.index()];
                if std::mem::replace(&mut state.join_stamp, stamp) != stamp && state.exit_stamp != stamp {
                    self.sites.push(join);
                }
            }
        }
    }

    /// Returns whether they fit the budget.
    fn compute_frontiers(&mut self, function: &Function, dominators: &Dominators) -> bool {
        self.frontiers.0.clear();
        self.frontier_heads.resize(function.block_count(), END);
        for &join in dominators.reverse_postorder().iter().filter(|&&block| function.predecessors(block).len() > 1) {
            let top = dominators.parent(join);
            for edge in function.predecessors(join) {
                let mut block = edge.block;
                while block != top && self.frontiers.items(self.frontier_heads[block.index()]).next() != Some(join) {
                    self.frontiers.push(&mut self.frontier_heads[block.index()], join);
                    block = dominators.parent(block);
                }
            }
            if !lemmac_ir::Budget::Frontiers.allows(self.frontiers.0.len() <= FRONTIER_BUDGET * function.block_count())
            {
                return false;
            }
        }
        true
    }

    fn value_at_entry(
        &mut self,
        function: &mut Function,
        dominators: &Dominators,
        variable: Variable,
        stamp: u32,
        mut block: Block,
    ) -> Value {
        let value = loop {
            let state = self.states[block.index()];
            if state.entry_stamp == stamp {
                break state.at_entry;
            }
            self.blocks.push(block);
            if state.join_stamp == stamp || (self.every_join && function.predecessors(block).len() > 1) {
                let phi = function.add_phi(block, variable.ty, &[]);
                if let Some(name) = function.names.values.get(&variable.alloca) {
                    function.names.values.insert(phi, name.clone());
                }
                self.empty_phis.push(phi);
                break phi;
            }
            block = if self.sites.len() <= FEW_SITES && !self.every_join {
                let above =
                    self.sites.iter().copied().filter(|&site| site != block && dominators.dominates(site, block));
                above.max_by_key(|&site| dominators.position(site)).unwrap_or(Block::NONE)
            } else {
                dominators.parent(block)
            };
            match self.states.get(block.index()) {
                None => break function.undef(variable.ty),
                Some(above) if above.exit_stamp == stamp => break above.at_exit,
                Some(_) => {}
            }
        };
        for block in self.blocks.drain(..) {
            let state = &mut self.states[block.index()];
            (state.entry_stamp, state.at_entry) = (stamp, value);
        }
        value
    }
}

/// The index of the variable that a load, a store or a lifetime marker addresses, or one that is out of range.
#[inline]
fn accessed(variable_of: &[u32], function: &Function, value: Value) -> usize {
    let address = match function.op(value) {
        Op::Load | Op::LifetimeStart | Op::LifetimeEnd => function.operand(value, 0),
        Op::Store => function.operand(value, 1),
        _ => return END as usize,
    };
    variable_of.get(address.index()).copied().unwrap_or(END) as usize
}
