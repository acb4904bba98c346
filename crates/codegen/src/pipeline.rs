//! The way of one function from optimized IR to encoded machine code.

use crate::dag::{DagWalker, Stage, duplicate_for_tail_calls};
use crate::frequencies::Frequencies;
use crate::machine::MachineFunction;
use crate::machine::passes::{Layout, Motion, ShrinkWrap, bypass_jumps, merge_tails};
use crate::output::CompiledFunction;
use crate::regalloc::{Allocator, check_allocation};
use crate::select::{Analyses, Scratch, count_jumps, select};
use crate::{Allocated, OriginalTypes, Preparer, Target, TypeLegalizer, debug};
use lemmac_ir::{Attr, Dominators, Function, Level, Loops, Module, Observer, Result};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub level: Level,
    /// Also make the assembly text.
    pub listing: bool,
    pub check_allocation: bool,
    pub additions: Option<&'static lemmac_rules::Additions>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
enum Pass {
    Prepare,
    Combine,
    LegalizeTypes,
    LegalizeOperations,
    Select,
    Motion,
    MergeAccesses,
    Allocate,
    BypassJumps,
    ShrinkWrap,
    LayOut,
    DuplicateTails,
}

/// Each pass, its name, and the lowest level that runs it. Encoding follows.
const PIPELINE: [(Pass, &str, Level); 12] = [
    (Pass::Prepare, "prepare", Level::O0),
    (Pass::Combine, "dagcombine", Level::O1),
    (Pass::LegalizeTypes, "legalize-types", Level::O0),
    (Pass::LegalizeOperations, "legalize", Level::O0),
    (Pass::Select, "isel", Level::O0),
    (Pass::Motion, "machine-motion", Level::O1),
    (Pass::MergeAccesses, "ldst-opt", Level::O1),
    (Pass::Allocate, "regalloc", Level::O0),
    (Pass::BypassJumps, "branch-folder", Level::O1),
    (Pass::ShrinkWrap, "shrink-wrap", Level::O1),
    (Pass::LayOut, "block-placement", Level::O0),
    (Pass::DuplicateTails, "tailduplication", Level::O2),
];

/// The names that `-print-after` takes.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PIPELINE.iter().map(|row| row.1)
}

/// The buffers of one thread.
#[derive(Default)]
pub struct Worker {
    preparer: Preparer,
    walker: DagWalker,
    type_legalizer: TypeLegalizer,
    original_types: OriginalTypes,
    dominators: Dominators,
    loops: Loops,
    frequencies: Frequencies,
    selection: Scratch,
    machine: MachineFunction,
    motion: Motion,
    allocator: Allocator,
    shrink_wrap: ShrinkWrap,
    layout: Layout,
}

/// One function on its way.
struct Job<'a, T: Target> {
    target: &'a T,
    module: &'a Module,
    function: Function,
    options: Options,
    needs_type_legalization: bool,
    frame: T::Frame,
}

impl Worker {
    pub fn compile<T: Target>(
        &mut self,
        target: &T,
        module: &Module,
        function: Function,
        options: &Options,
        observer: &dyn Observer,
    ) -> Result<CompiledFunction> {
        let job = self.run_passes(target, module, function, options, observer, |_| true)?;
        let (machine, order) = (&self.machine, self.layout.blocks());
        if let Some(additions) = options.additions {
            count_jumps(machine, order, additions);
        }
        let allocated = Allocated::<T> {
            module,
            function: &job.function,
            machine,
            frame: &job.frame,
            order,
            wants_listing: options.listing,
            wants_placement: debug::subprogram_of(module, job.function.id).is_some(),
        };
        let mut compiled = observer.time("encode", || T::emit(&allocated))?;
        if let Some(placement) = &compiled.placement.take() {
            let code = debug::Code { machine, order, registers: T::REGISTERS, placement };
            compiled.description =
                observer.time("describe", || debug::describe(module, &job.function, code)).map(Box::new);
        }
        Ok(compiled)
    }

    /// Stops after selection, for a target whose machine passes are its own.
    pub fn select<T: Target>(
        &mut self,
        target: &T,
        module: &Module,
        function: Function,
        options: &Options,
        observer: &dyn Observer,
    ) -> Result<(Function, T::Frame, &mut MachineFunction)> {
        let job = self.run_passes(target, module, function, options, observer, |pass| pass <= Pass::Select)?;
        Ok((job.function, job.frame, &mut self.machine))
    }

    fn run_passes<'a, T: Target>(
        &mut self,
        target: &'a T,
        module: &'a Module,
        function: Function,
        options: &Options,
        observer: &dyn Observer,
        is_wanted: fn(Pass) -> bool,
    ) -> Result<Job<'a, T>> {
        let is_left_alone = module.attributes(function.id).function.has(Attr::OptNone);
        let options = Options { level: if is_left_alone { Level::O0 } else { options.level }, ..*options };
        (self.walker.additions, self.selection.additions) = (options.additions, options.additions);
        let mut job =
            Job { target, module, function, options, needs_type_legalization: false, frame: T::Frame::default() };
        let mut is_selected = false;
        for &(pass, name, _) in PIPELINE.iter().filter(|row| row.2 <= options.level && is_wanted(row.0)) {
            observer.time(name, || self.run(pass, &mut job))?;
            is_selected |= pass == Pass::Select;
            if observer.is_active() && is_selected {
                observer.after_machine_pass(name, &job.function, &|| self.machine.listing(T::rows()));
            } else if observer.is_active() {
                observer.after_pass(name, module, &job.function)?;
            }
        }
        Ok(job)
    }

    fn run<T: Target>(&mut self, pass: Pass, job: &mut Job<T>) -> Result<()> {
        let Job { target, module, options: Options { level, .. }, .. } = *job;
        let (function, rules, optimizes) = (&mut job.function, target.rules(), level > Level::O0);
        match pass {
            Pass::Prepare => {
                target.adapt(module, function, &mut job.frame, level)?;
                job.needs_type_legalization =
                    self.preparer.run(module, function, target, level)?.needs_type_legalization;
                if optimizes {
                    duplicate_for_tail_calls(function);
                }
                self.dominators.compute(function);
                self.original_types.clear();
            }
            Pass::Combine => self.walker.run(module, function, &self.dominators, rules, Stage::Combine),
            Pass::LegalizeTypes if job.needs_type_legalization => {
                self.type_legalizer.run(module, function, target, &mut self.original_types)?;
                self.dominators.compute(function);
            }
            Pass::LegalizeTypes => {}
            Pass::LegalizeOperations => {
                let stage = if optimizes { Stage::LowerAndCombine } else { Stage::Lower };
                self.walker.run(module, function, &self.dominators, rules, stage);
                target.shape(module, function, &mut self.dominators, &mut job.frame)?;
            }
            Pass::Select => {
                let Self { dominators, loops, original_types, .. } = self;
                let frequencies = if optimizes {
                    loops.compute(function, dominators);
                    self.frequencies.compute(module, function, dominators, loops)
                } else {
                    loops.clear();
                    &[]
                };
                let analyses = Analyses { module, original_types, dominators, loops, frequencies, rules, level };
                let (frame, facts) = (std::mem::take(&mut job.frame), &mut self.walker.facts);
                job.frame = select::<T>(analyses, function, frame, &mut self.machine, facts, &mut self.selection)?;
            }
            Pass::Motion => self.motion.run(&mut self.machine),
            Pass::MergeAccesses => T::merge_accesses(&mut self.machine),
            Pass::Allocate => {
                let before = job.options.check_allocation.then(|| self.machine.clone());
                self.allocator.run(&mut self.machine, T::REGISTERS, level)?;
                if let Some(before) = before {
                    check_allocation(&before, &self.machine, T::REGISTERS)?;
                }
            }
            Pass::BypassJumps => {
                bypass_jumps(&mut self.machine);
                if merge_tails(&mut self.machine, module.is_kept_small(function.id)) {
                    bypass_jumps(&mut self.machine);
                }
            }
            Pass::ShrinkWrap | Pass::DuplicateTails if module.is_kept_small(function.id) => {}
            Pass::ShrinkWrap => self.shrink_wrap.run(&mut self.machine),
            Pass::LayOut => _ = self.layout.order(&self.machine, level),
            Pass::DuplicateTails => self.layout.duplicate_tails(&mut self.machine),
        }
        Ok(())
    }
}
