//! What happens between passes: `-time-passes`, `-print-after` and `-verify-each`.

use crate::arguments::Common;
use crate::failure::report;
use lemmac_ir::{Error, Function, GlobalId, Line, Module, Observer, Result};
use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

pub struct Watcher<'a> {
    options: &'a Common,
    /// For each pass, its total time and its number of runs.
    times: Mutex<BTreeMap<&'static str, (Duration, u64)>>,
    /// Machine passes know a function only by its id.
    names: OnceLock<Vec<String>>,
}

impl<'a> Watcher<'a> {
    pub fn new(options: &'a Common) -> Self {
        Self { options, times: Mutex::default(), names: OnceLock::new() }
    }

    pub fn prints(&self) -> bool {
        self.options.print_after_all || !self.options.print_after.is_empty()
    }

    fn print(&self, pass: &str, name: &str, text: impl FnOnce() -> Vec<u8>) {
        let Common { print_after, print_after_all, filter_print_funcs, .. } = self.options;
        if (*print_after_all || print_after.iter().any(|wanted| wanted == pass))
            && (filter_print_funcs.is_empty() || filter_print_funcs.iter().any(|wanted| wanted == name))
        {
            report(format!("; *** IR Dump After {pass} on {name} ***\n"));
            report(text());
        }
    }

    fn name_of(&self, function: GlobalId) -> Option<&str> {
        Some(self.names.get()?.get(function.index())?)
    }

    /// The slowest pass comes first. The threads' times are added up.
    pub fn report_times(&self) {
        if !self.options.time_passes {
            return;
        }
        let mut rows: Vec<_> = self.times.lock().unwrap_or_else(PoisonError::into_inner).clone().into_iter().collect();
        rows.sort_by_key(|&(_, (time, _))| std::cmp::Reverse(time));
        let total: Duration = rows.iter().map(|(_, (time, _))| time).sum();
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        report(format!("{:>10} {:>6} {:>8}  pass\n", "ms", "share", "runs"));
        for (pass, (time, runs)) in rows {
            let share = 100.0 * time.div_duration_f64(total);
            report(format!("{:10.2} {share:5.1}% {runs:8}  {pass}\n", milliseconds(time)));
        }
        report(format!("{:10.2} {:15}  total\n", milliseconds(total), ""));
    }
}

impl Observer for Watcher<'_> {
    fn is_active(&self) -> bool {
        self.options.time_passes || self.options.verify_each || self.prints()
    }

    fn record_time(&self, pass: &'static str, time: Duration) {
        if self.options.time_passes {
            let mut times = self.times.lock().unwrap_or_else(PoisonError::into_inner);
            let (total, runs) = times.entry(pass).or_default();
            *total += time;
            *runs += 1;
        }
    }

    fn after_pass(&self, pass: &'static str, module: &Module, function: &Function) -> Result<()> {
        if self.prints() {
            self.print(pass, &module[function.id].display_name(), || lemmac_llvm::print_function(module, function));
        }
        if !self.options.verify_each {
            return Ok(());
        }
        // In the selection DAG, pointers are integers and calls no longer fit their signatures.
        let is_dag = lemmac_codegen::pass_names().any(|name| name == pass);
        (if is_dag { lemmac_ir::verify_structure(function) } else { lemmac_ir::verify_function(module, function) })
            .map_err(|error| Error::at(error.offset, format!("a bug in lemmac left invalid IR after {pass}: {error}")))
    }

    fn before_code_generation(&self, module: &Module) {
        if self.prints() {
            self.names.get_or_init(|| module.globals.iter().map(|global| global.display_name().into()).collect());
        }
    }

    fn after_machine_pass(&self, pass: &'static str, function: &Function, listing: &dyn Fn() -> Vec<Line>) {
        if let Some(name) = self.name_of(function.id) {
            self.print(pass, name, || listing().into_iter().flat_map(|line| (line.text + "\n").into_bytes()).collect());
        }
    }
}
