//! From the input's bytes to the output's: read, verify, optimize, then write IR or generate code. The commands and the
//! library share this. It works on rayon's current pool, and touches no file.

use crate::failure::report;
use crate::files::Input;
use crate::target;
use lemmac_aarch64::{AArch64, OBJECT_FORMAT};
use lemmac_codegen::output::{ObjectFormat, OwnSections, write_assembly, write_object};
use lemmac_codegen::{Options, Worker};
use lemmac_ir::{Bodies, Error, Function, Global, GlobalId, Linkage, Module, Observer, Result, StoredBodies};
use lemmac_llvm::ReadOptions;
use lemmac_opt::{Pipeline, Size};
use lemmac_rules::Additions;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const MAX_THREADS: usize = 256;
/// The main thread's usual size, so that what works with one thread works with many.
pub const STACK_SIZE: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileType {
    Obj,
    Asm,
    Shared,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Product {
    #[default]
    Nothing,
    Text,
    Bitcode,
    Code(FileType, lemmac_ir::Level),
}

#[derive(Default)]
pub struct Job {
    pub pipeline: Option<Pipeline>,
    pub product: Product,
    /// For code that is made with no pipeline.
    pub size: Size,
    pub triple: Option<String>,
    pub processor: Option<String>,
    pub features: Vec<String>,
    pub own_sections: OwnSections,
    pub additions: Option<&'static Additions>,
    /// Whether some of the additions name AArch64's instructions.
    pub adds_selection: bool,
    pub verify_each: bool,
    /// Even if it makes code.
    pub keeps_names: bool,
    pub strips_debug_info: bool,
    /// The process is about to end, which frees memory faster than dropping it does.
    pub ends_process: bool,
}

#[derive(Default)]
pub struct Translation {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
    /// For AMDGPU, a line about each kernel.
    pub kernels: Option<Vec<String>>,
}

impl Job {
    /// Refuses a target that lemmac has no code for, if code is wanted.
    pub fn check_target(&self) -> std::result::Result<(), String> {
        if !matches!(self.product, Product::Code(..)) {
            return Ok(());
        }
        self.triple.iter().try_for_each(|triple| target::check_triple(triple))?;
        self.processor.iter().try_for_each(|name| target::check_processor(name))?;
        self.features.iter().try_for_each(|features| target::check_features(features))
    }

    fn discard<T>(&self, value: T) {
        if self.ends_process {
            std::mem::forget(value);
        }
    }
}

pub fn translate(job: &Job, input: &Input, observer: &dyn Observer) -> Result<Translation> {
    let makes_code = matches!(job.product, Product::Code(..));
    let options = ReadOptions {
        keep_names: !makes_code || job.keeps_names,
        keep_debug_info: !job.strips_debug_info,
        keep_annotated_intrinsics: false,
        default_layout: if makes_code { target::layout_for_code } else { target::layout_for_opt },
        triple: job.triple.clone(),
    };
    let (mut module, mut bodies) = observer.time("read", || lemmac_llvm::read(&input.bytes, &options))?;
    // The text reader verifies all that it reads.
    if input.is_bitcode() {
        observer.time("verify", || lemmac_ir::verify_module(&module))?;
    }
    let gpu = if makes_code { target::check_module(&module, input, job)? } else { None };
    if makes_code && gpu.is_none() {
        target::complete_functions(&mut module, &job.features);
    }
    // Bitcode comes from a tool that has verified it, and is worth decoding only as it is needed.
    if input.is_bitcode() && (!makes_code || job.verify_each) {
        let verified = gather(job, &module, |id| {
            let function = observer.time("read", || bodies.take(&module, id))?;
            observer.time("verify", || lemmac_ir::verify_function(&module, &function))?;
            Ok(function)
        })?;
        bodies = Box::new(StoredBodies::new(verified));
    }
    if makes_code && module.had_debug_info {
        bodies = Box::new(lemmac_codegen::debug::WithVariables(bodies));
    }
    if gpu.is_some() && job.adds_selection {
        return Err(Error::new("'select' and 'condition' rules can be added only for AArch64"));
    }
    let additions = job.additions;
    let inlining = gpu.is_some().then(|| {
        lemmac_amdgpu::prepare_module(&mut module);
        lemmac_opt::Pipeline::for_level(lemmac_ir::Level::O0)
    });
    let clean_up = matches!(job.product, Product::Code(_, level) if level > lemmac_ir::Level::O0)
        .then(|| lemmac_opt::Pipeline::before_code_generation().with_size(job.size));
    if let Some(pipeline) = job.pipeline.as_ref().or(inlining.as_ref()).or(clean_up.as_ref()) {
        bodies = lemmac_opt::optimize(&mut module, bodies, pipeline, additions, observer)?;
    }

    let mut translation = Translation::default();
    match job.product {
        Product::Nothing => job.discard(gather(job, &module, |id| bodies.take(&module, id))?),
        Product::Text | Product::Bitcode => {
            let functions = gather(job, &module, |id| bodies.take(&module, id))?;
            translation.bytes = match job.product {
                Product::Text => observer.time("print", || lemmac_llvm::print_module(&module, &functions)),
                _ => observer.time("write", || lemmac_llvm::write_bitcode(&module, &functions))?,
            };
            job.discard(functions);
        }
        Product::Code(filetype, level) => {
            observer.before_code_generation(&module);
            let options =
                Options { level, listing: filetype == FileType::Asm, check_allocation: job.verify_each, additions };
            let is_wanted = |global: &Global| global.has_body() && global.linkage != Linkage::AvailableExternally;
            let take = |id| observer.time("read", || bodies.take(&module, id));
            let (compiled, format) = if let Some(settings) = &gpu {
                let functions = gather(job, &module, take)?;
                let target = lemmac_amdgpu::AmdGpu::new(&module, &functions)?;
                let bodies = StoredBodies::new(functions);
                let compiled = for_each_body(job, &module, is_wanted, |worker: &mut lemmac_amdgpu::Worker, id| {
                    worker.compile(&target, &module, bodies.take(&module, id)?, &options, settings, observer)
                })?;
                let (functions, kernels) = lemmac_amdgpu::complete(&module, &target, settings, compiled)?;
                translation.kernels = Some(kernels.iter().map(|kernel| kernel.statistics(&module, settings)).collect());
                (functions, lemmac_amdgpu::object_format(&module, &kernels, settings, options.listing))
            } else {
                let compile =
                    |worker: &mut Worker, id| worker.compile(&AArch64, &module, take(id)?, &options, observer);
                (
                    for_each_body(job, &module, is_wanted, compile)?,
                    ObjectFormat { own_sections: job.own_sections, ..OBJECT_FORMAT },
                )
            };
            translation.bytes = observer.time("write", || match filetype {
                FileType::Obj => write_object(&module, &compiled, &format),
                FileType::Asm => write_assembly(&module, &compiled, &format),
                FileType::Shared => lemmac_amdgpu::link_shared(&write_object(&module, &compiled, &format)?),
            })?;
            if module.had_debug_info && gpu.is_some() && !job.strips_debug_info {
                translation.warnings.push("debug information is not supported for AMDGPU, and was dropped".into());
            }
            job.discard(compiled);
        }
    }
    job.discard((module, bodies));
    Ok(translation)
}

/// All the bodies, indexed by global.
fn gather(
    job: &Job,
    module: &Module,
    take: impl Fn(GlobalId) -> Result<Function> + Sync,
) -> Result<Vec<Option<Function>>> {
    let mut functions = for_each_body(job, module, Global::has_body, |(): &mut (), id| take(id))?.into_iter();
    Ok(module.globals.iter().map(|global| global.has_body().then(|| functions.next()).flatten()).collect())
}

/// Runs `work` on the functions that are wanted, with one `State` for each thread. Gives the results, or the first
/// error, in the module's order: the threads draw functions in that order, so all before a failed one are finished.
fn for_each_body<State: Default, T: Send>(
    job: &Job,
    module: &Module,
    is_wanted: fn(&Global) -> bool,
    work: impl Fn(&mut State, GlobalId) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let ids: Vec<GlobalId> = module.global_ids().filter(|&id| is_wanted(&module[id])).collect();
    let next = AtomicUsize::new(0);
    let shares = rayon::broadcast(|_| {
        let (mut state, mut results) = (State::default(), Vec::new());
        while let Some(&id) = ids.get(next.fetch_add(1, Relaxed)) {
            let _note = job.ends_process.then(|| NoteOnPanic(module, id));
            let result = work(&mut state, id).map_err(|error| place_in_function(error, module, id));
            if result.is_err() {
                next.store(ids.len(), Relaxed);
            }
            results.push((id, result));
        }
        job.discard(state);
        results
    });
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_cached_key(|&(id, _)| id);
    results.into_iter().map(|(_, result)| result).collect()
}

/// An error with no place gets its function's. In bitcode, which has no lines, that is the function's name.
fn place_in_function(error: Error, module: &Module, function: GlobalId) -> Error {
    let mut error = error.or_at(module[function].offset);
    let place = format!("in function '{}'", module[function].display_name());
    if error.offset.is_none() && !error.message.contains(&place) {
        error.message = format!("{place}: {}", error.message);
    }
    error
}

struct NoteOnPanic<'a>(&'a Module, GlobalId);

impl Drop for NoteOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            report(format!("It happened in the function @{}.\n", self.0[self.1].display_name()));
        }
    }
}
