//! One run, from the input's bytes to the output's: read, verify, optimize, then print or generate code.

use crate::arguments::{FileType, Job, Product};
use crate::failure::{Failure, report};
use crate::files::{Input, is_standard_stream, write_output};
use crate::target;
use crate::user_rules::UserRules;
use crate::watcher::Watcher;
use lemmac_aarch64::{AArch64, OBJECT_FORMAT};
use lemmac_codegen::output::{ObjectFormat, write_assembly, write_object};
use lemmac_codegen::{Options, Worker};
use lemmac_ir::{Error, Function, Global, GlobalId, Linkage, Module, Observer, Result, StoredBodies};
use lemmac_llvm::ReadOptions;
use std::io::IsTerminal;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Below this much input, starting a thread costs more than it saves.
const BYTES_PER_THREAD: usize = 32 << 10;
const MAX_THREADS: usize = 256;
/// The main thread's usual size, so that what works with one thread works with many.
const STACK_SIZE: usize = 8 << 20;

pub fn run(job: &Job) -> std::result::Result<(), Failure> {
    let is_object = matches!(job.product, Product::Code(FileType::Obj | FileType::Shared, _));
    if is_object && is_standard_stream(&job.output) && std::io::stdout().is_terminal() {
        return Err(Failure::Usage("an object is not for a terminal; use -o FILE or -filetype=asm".into()));
    }
    // The process is about to end, which frees memory faster than dropping it does.
    let mut input = ManuallyDrop::new(Input::read(&job.common.input)?);
    if let Some(name) = &job.common.input_name {
        input.name = name.display().to_string();
    }
    let user_rules = UserRules::load(&job.common)?;
    let watcher = Watcher::new(&job.common);
    // One thread keeps what is printed in order.
    start_threads(if watcher.prints() { 1 } else { thread_count(job, &input) })?;
    let output = translate(job, &input, user_rules.as_ref(), &watcher)
        .map_err(|error| Failure::in_source(&input.name, &input.bytes, &error))?;
    if let Some(output) = output {
        write_output(&job.output, output.leak())?;
    }
    user_rules.iter().try_for_each(UserRules::report_statistics)?;
    watcher.report_times();
    Ok(())
}

fn thread_count(job: &Job, input: &Input) -> usize {
    match (job.common.jobs, input.bytes.len() / BYTES_PER_THREAD) {
        (Some(jobs), _) => jobs.get().min(MAX_THREADS),
        (None, 0 | 1) => 1,
        (None, useful) => std::thread::available_parallelism().map_or(1, |cores| cores.get().min(useful)),
    }
}

/// The calling thread is one of them, so a count of one starts none.
pub fn start_threads(count: usize) -> std::result::Result<(), Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_SIZE).use_current_thread();
    pool.build_global().map_err(|error| Failure::in_file("lemmac", format!("cannot start {count} threads: {error}")))
}

fn translate(job: &Job, input: &Input, user_rules: Option<&UserRules>, watcher: &Watcher) -> Result<Option<Vec<u8>>> {
    let observer: &dyn Observer = watcher;
    let makes_code = matches!(job.product, Product::Code(..));
    let options = ReadOptions {
        keep_names: !makes_code || watcher.prints(),
        keep_debug_info: !makes_code,
        keep_annotated_intrinsics: false,
        default_layout: if makes_code { target::layout_for_code } else { target::layout_for_opt },
        triple: job.common.mtriple.clone(),
    };
    let (module, mut bodies) = observer.time("read", || lemmac_llvm::read(&input.bytes, &options))?;
    let mut module = ManuallyDrop::new(module);
    // The text reader verifies all that it reads.
    if input.is_bitcode() {
        observer.time("verify", || lemmac_ir::verify_module(&module))?;
    }
    let gpu = if makes_code { target::check_module(&module, input, job)? } else { None };
    if makes_code && gpu.is_none() {
        target::complete_functions(&mut module, &job.common.mattr);
    }
    // Bitcode comes from a tool that has verified it, and is worth decoding only as it is needed.
    if input.is_bitcode() && (!makes_code || job.common.verify_each) {
        let verified = gather(&module, |id| {
            let function = observer.time("read", || bodies.take(&module, id))?;
            observer.time("verify", || lemmac_ir::verify_function(&module, &function))?;
            Ok(function)
        })?;
        bodies = Box::new(StoredBodies::new(verified));
    }
    let additions = user_rules.map(|rules| rules.additions(gpu.is_some())).transpose()?;
    let inlining = gpu.is_some().then(|| {
        lemmac_amdgpu::prepare_module(&mut module);
        lemmac_opt::Pipeline::for_level(lemmac_ir::Level::O0)
    });
    if let Some(pipeline) = job.pipeline.as_ref().or(inlining.as_ref()) {
        bodies = lemmac_opt::optimize(&mut module, bodies, pipeline, additions, observer)?;
    }
    let bodies = &**Box::leak(Box::new(bodies));

    match job.product {
        Product::Nothing => gather(&module, |id| bodies.take(&module, id)).map(|_| None),
        Product::Ir => {
            let functions = gather(&module, |id| bodies.take(&module, id))?.leak();
            Ok(Some(observer.time("print", || lemmac_llvm::print_module(&module, functions))))
        }
        Product::Code(filetype, level) => {
            watcher.learn_names(&module);
            let options = Options {
                level,
                listing: filetype == FileType::Asm,
                check_allocation: job.common.verify_each,
                additions,
            };
            let is_wanted = |global: &Global| global.has_body() && global.linkage != Linkage::AvailableExternally;
            let take = |id| observer.time("read", || bodies.take(&module, id));
            let (compiled, format) = if let Some(settings) = &gpu {
                let compiled = for_each_body(&module, is_wanted, |worker: &mut lemmac_amdgpu::Worker, id| {
                    worker.compile(&module, take(id)?, &options, settings, observer)
                })?;
                let (functions, kernels): (_, Vec<_>) =
                    compiled.into_iter().map(|one| (one.function, one.kernel)).unzip();
                let kernels: Vec<_> = kernels.into_iter().flatten().collect();
                if job.common.stats {
                    kernels.iter().for_each(|kernel| report(kernel.statistics(&module, settings)));
                }
                (functions, lemmac_amdgpu::object_format(&module, &kernels, settings))
            } else {
                let compile =
                    |worker: &mut Worker, id| worker.compile(&AArch64, &module, take(id)?, &options, observer);
                (
                    for_each_body(&module, is_wanted, compile)?,
                    ObjectFormat { own_sections: job.own_sections, ..OBJECT_FORMAT },
                )
            };
            let compiled = compiled.leak();
            let output = observer.time("write", || match filetype {
                FileType::Obj => write_object(&module, compiled, &format),
                FileType::Asm => write_assembly(&module, compiled, &format),
                FileType::Shared => lemmac_amdgpu::link_shared(&write_object(&module, compiled, &format)?),
            })?;
            if module.had_debug_info {
                report(format!("{}: warning: debug information is not supported, and was dropped\n", input.name));
            }
            Ok(Some(output))
        }
    }
}

/// All the bodies, indexed by global.
fn gather(module: &Module, take: impl Fn(GlobalId) -> Result<Function> + Sync) -> Result<Vec<Option<Function>>> {
    let mut functions = for_each_body(module, Global::has_body, |(): &mut (), id| take(id))?.into_iter();
    Ok(module.globals.iter().map(|global| global.has_body().then(|| functions.next()).flatten()).collect())
}

/// Runs `work` on the functions that are wanted, with one `State` for each thread. Gives the results, or the first
/// error, in the module's order: the threads draw functions in that order, so all before a failed one are finished.
fn for_each_body<State: Default, T: Send>(
    module: &Module,
    is_wanted: fn(&Global) -> bool,
    work: impl Fn(&mut State, GlobalId) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let ids: Vec<GlobalId> = module.global_ids().filter(|&id| is_wanted(&module[id])).collect();
    let next = AtomicUsize::new(0);
    let shares = rayon::broadcast(|_| {
        let (mut state, mut results) = (ManuallyDrop::new(State::default()), Vec::new());
        while let Some(&id) = ids.get(next.fetch_add(1, Relaxed)) {
            let _note = NoteOnPanic(module, id);
            let result = work(&mut state, id).map_err(|error| place_in_function(error, module, id));
            if result.is_err() {
                next.store(ids.len(), Relaxed);
            }
            results.push((id, result));
        }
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
