//! One run of `compile`, `opt` or `llc`: its files, its threads and what it reports.

use crate::arguments::Invocation;
use crate::failure::{Failure, report};
use crate::files::{Input, is_standard_stream, write_output};
use crate::stages::{FileType, Job, MAX_THREADS, Product, STACK_SIZE, translate};
use crate::user_rules::UserRules;
use crate::watcher::Watcher;
use std::io::IsTerminal;
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;

/// Below this much input, starting a thread costs more than it saves.
const BYTES_PER_THREAD: usize = 32 << 10;

pub fn run(Invocation { job, common, output }: Invocation) -> Result<(), Failure> {
    let is_object = matches!(job.product, Product::Code(FileType::Obj | FileType::Shared, _));
    if is_object && is_standard_stream(&output) && std::io::stdout().is_terminal() {
        return Err(Failure::Usage("an object is not for a terminal; use -o FILE or -filetype=asm".into()));
    }
    let mut input = ManuallyDrop::new(Input::read(&common.input)?);
    if let Some(name) = &common.input_name {
        input.name = name.display().to_string();
    }
    let (user_rules, watcher) = (UserRules::load(&common, false)?, Watcher::new(&common));
    let job = Job {
        additions: user_rules.as_ref().map(|rules| rules.additions),
        adds_selection: user_rules.as_ref().is_some_and(|rules| rules.selects),
        keeps_names: watcher.prints(),
        ends_process: true,
        ..job
    };
    // One thread keeps what is printed in order.
    start_threads(if watcher.prints() { 1 } else { thread_count(common.jobs, &input) })?;
    let translation =
        translate(&job, &input, &watcher).map_err(|error| Failure::in_source(&input.name, &input.bytes, &error))?;
    translation.warnings.iter().for_each(|warning| report(format!("{}: warning: {warning}\n", input.name)));
    if job.product != Product::Nothing {
        write_output(&output, translation.bytes.leak())?;
    }
    translation.kernels.iter().flatten().filter(|_| common.stats).for_each(report);
    user_rules.iter().try_for_each(|rules| rules.report_statistics(translation.kernels.is_some()))?;
    watcher.report_times();
    Ok(())
}

fn thread_count(jobs: Option<NonZeroUsize>, input: &Input) -> usize {
    match (jobs, input.bytes.len() / BYTES_PER_THREAD) {
        (Some(jobs), _) => jobs.get().min(MAX_THREADS),
        (None, 0 | 1) => 1,
        (None, useful) => std::thread::available_parallelism().map_or(1, |cores| cores.get().min(useful)),
    }
}

/// The calling thread is one of them, so a count of one starts none.
pub fn start_threads(count: usize) -> Result<(), Failure> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_SIZE).use_current_thread();
    pool.build_global().map_err(|error| Failure::in_file("lemmac", format!("cannot start {count} threads: {error}")))
}
