//! Splits long GPU work into short submissions. Each slice is sized by how long the previous one took.

use std::ops::Range;
use std::time::Instant;

use crate::util::error::Result;

/// The time that a slice should take. It is short because Windows resets a GPU that is busy for 2 s, the
/// window draws on the same GPU, and cancelling waits for the current slice.
const SLICE_SECONDS: f64 = 0.025;

/// Chooses how many units of work, such as epochs, go into each slice. The slices depend on timing, so use it
/// only for work whose result does not depend on where it is split.
#[derive(Clone)]
pub struct Pacer {
    /// The size of the next slice.
    units: usize,
    max_units: usize,
}

impl Pacer {
    /// The first slice has one unit, and no slice has more than `max_units`.
    pub fn new(max_units: usize) -> Self {
        Self { units: 1, max_units: max_units.max(1) }
    }

    /// Runs `work` on slices of `0..units` until all are done.
    pub fn run_all(&mut self, units: usize, mut work: impl FnMut(Range<usize>) -> Result<()>) -> Result<()> {
        let mut done = 0;
        while done < units {
            done = self.run_slice(done..units, &mut work)?;
        }
        Ok(())
    }

    /// Runs `work` on a leading slice of `remaining`, and returns where the slice ended.
    pub fn run_slice(
        &mut self,
        remaining: Range<usize>,
        work: impl FnOnce(Range<usize>) -> Result<()>,
    ) -> Result<usize> {
        let units = self.units.min(remaining.len());
        let started = Instant::now();
        work(remaining.start..remaining.start + units)?;
        let affordable = units as f64 * SLICE_SECONDS / started.elapsed().as_secs_f64();
        self.units = (affordable as usize).clamp(1, self.max_units.min(4 * self.units));
        Ok(remaining.start + units)
    }
}
