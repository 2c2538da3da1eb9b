//! A bound on work, so that no method takes more than linear time.

use cilplan_format::allocations::Reason;
use cilplan_model::limits;

/// A small method can apply large summaries, so it counts as this many bytes longer.
const ALLOWANCE: usize = 512;

/// The most edges or names that one stage keeps. Time alone would allow a large method gigabytes.
const MOST_KEPT: usize = 1 << 19;

/// The steps that one stage of the analysis may still take.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn for_code(bytes: usize) -> Self {
        Self((bytes + ALLOWANCE) * limits::PROOF_STEPS_PER_BYTE)
    }

    #[inline]
    pub(super) fn charge(&mut self, steps: usize) {
        self.0 = self.0.saturating_sub(steps);
    }

    /// Uses up the budget if a stage keeps too many items in memory.
    #[inline]
    pub(super) fn keep(&mut self, items: usize) {
        if items > MOST_KEPT {
            self.0 = 0;
        }
    }

    #[inline]
    pub(super) fn check(self) -> Result<(), Reason> {
        if self.0 > 0 { Ok(()) } else { Err(Reason::PastLimit) }
    }

    #[inline]
    pub(super) fn spend(&mut self, steps: usize) -> Result<(), Reason> {
        self.charge(steps);
        self.check()
    }
}
