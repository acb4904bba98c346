//! How hard the pipelines work, and how their caller watches them.

use crate::{Function, Loc, Module, Result};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Level {
    O0,
    O1,
    #[default]
    O2,
    O3,
}

/// Of a listing, with the location of its instruction.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Line {
    pub text: String,
    pub loc: Loc,
}

/// Hears of each pass on each function, from any thread. `()` hears nothing.
pub trait Observer: Sync {
    /// Whether to call the other methods at all.
    fn is_active(&self) -> bool {
        false
    }

    fn record_time(&self, _pass: &'static str, _time: Duration) {}

    /// An error, from verifying the function, ends the compilation.
    fn after_pass(&self, _pass: &'static str, _module: &Module, _function: &Function) -> Result<()> {
        Ok(())
    }

    fn before_code_generation(&self, _module: &Module) {}

    /// Like [`Self::after_pass`] for machine code. `listing` makes its text.
    fn after_machine_pass(&self, _pass: &'static str, _function: &Function, _listing: &dyn Fn() -> Vec<Line>) {}
}

impl Observer for () {}

impl dyn Observer + '_ {
    /// Runs `work`, and times it if anyone is listening.
    #[inline]
    pub fn time<T>(&self, pass: &'static str, work: impl FnOnce() -> T) -> T {
        let start = self.is_active().then(Instant::now);
        let result = work();
        if let Some(start) = start {
            self.record_time(pass, start.elapsed());
        }
        result
    }
}
