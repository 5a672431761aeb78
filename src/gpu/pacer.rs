//! Sizes slices of work by how long the last one took.

use std::ops::Range;
use std::time::Instant;

use crate::util::error::Result;

/// Windows resets a GPU that is busy for 2 s, the window shares the chip, and a cancel waits for a slice.
const SLICE_SECONDS: f64 = 0.025;

/// Only for work whose result does not depend on where it is cut.
pub struct Pacer {
    units: usize,
    most_units: usize,
}

impl Pacer {
    pub fn new(most_units: usize) -> Self {
        Self { units: 1, most_units: most_units.max(1) }
    }

    /// Runs `work` on slices of `0..units` until all are done.
    pub fn all(&mut self, units: usize, mut work: impl FnMut(Range<usize>) -> Result<()>) -> Result<()> {
        let mut done = 0;
        while done < units {
            done = self.slice(done..units, &mut work)?;
        }
        Ok(())
    }

    /// Runs `work` on a leading slice of `remaining`, and returns where the slice ended.
    pub fn slice(
        &mut self,
        remaining: Range<usize>,
        work: impl FnOnce(Range<usize>) -> Result<()>,
    ) -> Result<usize> {
        let units = self.units.min(remaining.len());
        let started = Instant::now();
        work(remaining.start..remaining.start + units)?;
        let affordable = units as f64 * SLICE_SECONDS / started.elapsed().as_secs_f64();
        self.units = (affordable as usize).clamp(1, self.most_units.min(4 * self.units));
        Ok(remaining.start + units)
    }
}
