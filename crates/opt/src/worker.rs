//! One thread's buffers for all function passes, and the loop that runs a list of them on a function.

use crate::combine::Combiner;
use crate::dead_code::DeadCode;
use crate::duplicate::Duplicator;
use crate::graph::Graph;
use crate::inline::{Callees, Inliner};
use crate::joined_loads::JoinedLoads;
use crate::jump_threading::Threader;
use crate::loops::{self, Hoister};
use crate::pipeline::{FunctionPass, Pass, Row};
use crate::simplify_cfg::SimplifyCfg;
use crate::sroa::{self, Promoter, Splitter};
use crate::tail_calls;
use lemmac_ir::{Attr, Function, Module, Observer, Result, Value};

#[derive(Default)]
pub struct Worker {
    graph: Graph,
    hoister: Hoister,
    joined_loads: JoinedLoads,
    combiner: Combiner,
    promoter: Promoter,
    splitter: Splitter,
    simplify_cfg: SimplifyCfg,
    duplicator: Duplicator,
    threader: Threader,
    dead_code: DeadCode,
    inliner: Inliner,
    numbers: Vec<Value>,
}

impl Worker {
    pub fn new(additions: Option<&'static lemmac_rules::Additions>) -> Self {
        Self { combiner: Combiner::new(additions), ..Self::default() }
    }

    /// Returns whether the function may have changed. `callees` must be there if the rows include the inliner.
    /// `is_settled` says that another combine walk would find next to nothing, and is kept up to date.
    pub fn run(
        &mut self,
        module: &Module,
        function: &mut Function,
        is_settled: &mut bool,
        callees: Option<Callees>,
        rows: &[Row],
        observer: &dyn Observer,
    ) -> Result<bool> {
        let attributes = &module.attributes(function.id).function;
        if attributes.has(Attr::Naked) {
            return Ok(false);
        }
        self.graph.invalidate();
        let block_count = function.block_count();
        let (mut is_optimized, mut has_inlined, mut needs_clean_up) = (false, false, false);
        for row in rows {
            let changed = match (row.pass, callees) {
                _ if row.is_clean_up && !needs_clean_up => continue,
                (Pass::Function(FunctionPass::CombineAgain), _) if *is_settled => continue,
                (Pass::Inline(_), Some(callees)) => {
                    has_inlined =
                        observer.time(row.name, || self.inliner.run(callees, module, function, &mut self.graph));
                    has_inlined
                }
                (Pass::Function(pass), _) if !attributes.has(Attr::OptNone) => {
                    is_optimized = true;
                    observer.time(row.name, || self.run_pass(pass, module, function))
                }
                _ => continue,
            };
            *is_settled = match row.pass {
                Pass::Function(FunctionPass::Combine { .. }) => {
                    !self.combiner.has_loose_ends() && !Graph::may_have_loops(function)
                }
                _ => *is_settled && !changed,
            };
            needs_clean_up = changed || row.is_clean_up;
            if observer.is_active() {
                observer.after_pass(row.name, module, function)?;
            }
        }
        // New blocks are at the end, and the inliner's estimates need a callee in reverse postorder.
        if function.block_count() > block_count || (is_optimized && callees.is_some()) {
            let mut order = Vec::new();
            self.graph.reverse_postorder(function, &mut order);
            function.set_layout(order);
        }
        if is_optimized {
            observer.time("compact", || function.compact(&mut self.numbers));
        }
        Ok(is_optimized || has_inlined)
    }

    fn run_pass(&mut self, pass: FunctionPass, module: &Module, function: &mut Function) -> bool {
        let Self { graph, promoter, duplicator, .. } = self;
        match pass {
            FunctionPass::Promote => promoter.run(function, graph),
            FunctionPass::Sroa => sroa::run(promoter, &mut self.splitter, module, function, graph),
            FunctionPass::SimplifyCfg { makes_selects } => {
                self.simplify_cfg.run(module, function, graph, makes_selects)
            }
            FunctionPass::JumpThreading => self.threader.run(duplicator, module, function, graph),
            FunctionPass::CombineKeepingBlocks => {
                self.combiner.run_keeping_blocks(module, function);
                true
            }
            FunctionPass::Combine { is_thorough } => {
                let dominators = graph.dominators(function);
                if self.combiner.run(module, function, dominators, is_thorough) {
                    graph.invalidate();
                }
                true
            }
            FunctionPass::CombineAgain => self.run_pass(FunctionPass::Combine { is_thorough: false }, module, function),
            FunctionPass::Rotate | FunctionPass::Unroll | FunctionPass::UnrollStreams | FunctionPass::Hoist
                if !Graph::may_have_loops(function) =>
            {
                false
            }
            FunctionPass::Rotate => loops::rotate(duplicator, module, function, graph),
            FunctionPass::Unroll => loops::unroll(duplicator, module, function, graph),
            FunctionPass::Hoist => self.hoister.run(promoter, module, function, graph),
            FunctionPass::UnrollStreams => loops::unroll_streams(module, function, graph),
            FunctionPass::JoinedLoads => self.joined_loads.run(promoter, module, function, graph),
            FunctionPass::MergeStores => crate::merge_stores::merge(module, function),
            FunctionPass::TailCalls => tail_calls::mark(module, function, graph),
            FunctionPass::DeadCode => self.dead_code.run(module, function),
        }
    }
}
