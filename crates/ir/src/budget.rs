//! The work budgets that keep huge functions linear. Past one, the code stays right and may be slower.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Budget {
    Rewrites,
    Inlining,
    Frontiers,
    Liveness,
    Coalescing,
    LoopPlans,
}

const NAMES: [&str; 6] = [
    "rewrites of one instruction",
    "growth by inlining",
    "dominance frontiers",
    "liveness",
    "coalescing",
    "register plans for loops",
];

/// For the whole process, since only `-stats` reads them. No output depends on them.
static TIMES_REACHED: [AtomicU64; NAMES.len()] = [const { AtomicU64::new(0) }; NAMES.len()];

impl Budget {
    /// Passes on whether some of the budget is left, and counts the times when none is.
    #[inline]
    pub fn allows(self, is_left: bool) -> bool {
        if !is_left {
            TIMES_REACHED[self as usize].fetch_add(1, Relaxed);
        }
        is_left
    }

    /// The name of each budget that turned work away, and how often it did.
    pub fn reached() -> impl Iterator<Item = (&'static str, u64)> {
        NAMES.into_iter().zip(TIMES_REACHED.iter().map(|times| times.load(Relaxed))).filter(|&(_, times)| times > 0)
    }
}
