//! The approximate search of data that probes alone serve badly.
//!
//! In sentence embeddings and other data of many dimensions, the last tenth of a row's neighbours is spread over
//! hundreds of cells. So this search makes only a few probes, and then gets at the rest by cheaper means:
//!
//! 1. A round of `descent` tries the neighbours of each row's neighbours.
//! 2. A few probes go to a second set of cells, which cuts across the first: see `k_means`.
//! 3. More rounds follow for as long as they pay. When they do not, the probes are doubled.
//!
//! The search ends after the first step at which the sample has the target recall.

use std::ops::RangeInclusive;

use super::approximate::{tuning_k, tuning_range};
use super::cells::CellSearcher;
use super::descent::Descent;
use super::k_means::Centroids;
use super::probes::Probes;
use super::recall::{ProbeRecalls, RecallSample};
use super::shortlist::{Candidate, NumberedLists, SearchProgress, Searcher, progress_within};
use super::space::PointSet;
use crate::gpu::Gpu;
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::text::format_count;

const FIRST_PROBES: usize = 32;
/// The probes into the second set of cells.
const CROSS_PROBES: usize = 6;
/// The share of the sample's true neighbours that may be missing. It is under the promised 5% by about twice the
/// sampling error.
const MAX_MISSING: f32 = 0.04;
/// The farthest neighbours cost the most to find, so a search for a k up to this one ignores them.
const SMALL_K: usize = 16;
/// A round pays if it finds this share of the neighbours that were missing.
const MIN_ROUND_GAIN: f32 = 0.25;
/// At best, doubling the probes leaves this share of the missing neighbours missing.
const BEST_DOUBLING_RATIO: f32 = 0.5;
/// The rounds cost a row about this many comparisons, times the square of the share that its first probes miss. Both the
/// number of rounds and the pairs in each grow with that share, and a pair costs about 60 times as much as in a probe.
const ROUNDS_COST: f32 = 600_000.0;
/// What a probe takes while it is being planned: its cell with a distance, and the cell alone.
const BYTES_PER_PROBE: usize = 12;

/// What a refined search is asked for.
pub struct RefinedSearch<'a> {
    /// The rows to search among themselves, in shuffled order.
    pub references: PointSet<'a>,
    pub centroids: &'a Centroids,
    pub sample: &'a RecallSample,
    /// How many neighbours are needed. The lists have `tuning_k` of it, since another width would find others.
    pub k: usize,
    pub max_probes: usize,
    /// Whether to return nothing, rather than lists that fall short of the target recall.
    pub may_give_up: bool,
    pub gpu: Option<&'a Gpu>,
}

/// A way to improve the lists.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Round,
    CrossProbes,
    MoreProbes,
}

/// The largest share of the sample's true neighbours that is missing, over two ranges of k.
#[derive(Clone, Copy)]
struct Missing {
    up_to_small_k: f32,
    at_any_k: f32,
}

impl RefinedSearch<'_> {
    /// A refined search takes about as long as a plain search with this many probes.
    pub const COST_IN_PROBES: usize = 2 * FIRST_PROBES;

    /// Roughly what the search will cost for each row, as a number of rows compared in a probe.
    pub fn expected_comparisons(recalls: &ProbeRecalls, rows_per_cell: usize) -> usize {
        FIRST_PROBES * rows_per_cell + (ROUNDS_COST * recalls.missing_after(FIRST_PROBES).powi(2)) as usize
    }

    /// Finds each reference's nearest references, unless it gives up. Also returns every k for which the outcome
    /// would have been the same. `searcher` must be that of `references`.
    pub fn run(
        &self,
        searcher: Box<dyn Searcher + '_>,
        progress: SearchProgress<'_>,
    ) -> Result<(Option<NumberedLists>, RangeInclusive<usize>)> {
        let width = tuning_k(self.k);
        let phase = |from, to| progress_within(progress, from, to);
        let first_probes = FIRST_PROBES.min(self.max_probes);
        self.check_memory(3, first_probes)?;
        let sorted = CellSearcher::new(&*searcher, self.centroids)?.sort(
            self.references,
            first_probes,
            &phase(0.0, 0.15),
        )?;
        let searcher = sorted.searcher(searcher, self.references, self.gpu, &phase(0.15, 0.15))?;
        let first = sorted.probes_into(&sorted);
        let mut descent =
            Descent::new(searcher.nearest_among_references(width, &first, &phase(0.15, 0.6))?);
        // The cells that each row has probed, once they are more than in `first`.
        let mut more_cells: Option<Vec<u32>> = None;

        let mut missing = self.missing(descent.found());
        let mut step = Step::Round;
        let mut has_crossed = false;
        let mut could_small_k_stop_sooner = false;
        let mut done = 0.6;
        while self.own_share(missing) > MAX_MISSING {
            could_small_k_stop_sooner |= missing.up_to_small_k <= MAX_MISSING;
            // The number of steps is not known in advance, so each takes half of the remaining progress.
            let progress = &phase(done, (done + 1.0) / 2.0);
            done = (done + 1.0) / 2.0;
            let probed =
                more_cells.as_ref().map_or(first, |cells| first.with_cells(cells, sorted.rows.len()));
            match step {
                Step::Round => descent.run_round(&*searcher, &probed, progress)?,
                Step::CrossProbes => descent.merge(self.probe_across(&*searcher, progress)?),
                Step::MoreProbes => {
                    let doublings_left = (self.max_probes as f32 / probed.per_query as f32).log2();
                    if self.may_give_up
                        && self.own_share(missing) * BEST_DOUBLING_RATIO.powf(doublings_left) > MAX_MISSING
                    {
                        return Ok((None, self.own_range()));
                    }
                    if probed.per_query == self.max_probes {
                        return Ok((Some(descent.finish()), self.own_range()));
                    }
                    let (found, cells) = self.probe_more(&*searcher, &probed, progress)?;
                    descent.merge(found);
                    more_cells = Some(cells);
                }
            }
            // The next step must not depend on k, or searches for different k could not end alike.
            let before = std::mem::replace(&mut missing, self.missing(descent.found()));
            has_crossed |= step == Step::CrossProbes;
            step = match step {
                Step::Round if !has_crossed => Step::CrossProbes,
                Step::Round if missing.at_any_k > (1.0 - MIN_ROUND_GAIN) * before.at_any_k => {
                    Step::MoreProbes
                }
                _ => Step::Round,
            };
        }
        // Once the probes have been doubled, a search for the other range of k might have given up.
        let ends_alike =
            missing.at_any_k <= MAX_MISSING && !could_small_k_stop_sooner && more_cells.is_none();
        Ok((Some(descent.finish()), if ends_alike { tuning_range(self.k) } else { self.own_range() }))
    }

    /// Searches the references of `searcher` in a second set of cells.
    fn probe_across(&self, searcher: &dyn Searcher, progress: SearchProgress<'_>) -> Result<NumberedLists> {
        let phase = |from, to| progress_within(progress, from, to);
        let centroids = self.centroids.train_across(self.references, self.gpu, &phase(0.0, 0.2))?;
        let points = searcher.references();
        let sorted = CellSearcher::new(searcher, &centroids)?.sort(points, CROSS_PROBES, &phase(0.2, 0.5))?;
        let searcher = sorted.searcher(searcher, points, self.gpu, &phase(0.5, 0.5))?;
        searcher.nearest_among_references(tuning_k(self.k), &sorted.probes_into(&sorted), &phase(0.5, 1.0))
    }

    /// Probes as many further cells as were `probed`, within `max_probes`. Returns what they hold, and each row's
    /// cells so far.
    fn probe_more(
        &self,
        searcher: &dyn Searcher,
        probed: &Probes<'_>,
        progress: SearchProgress<'_>,
    ) -> Result<(NumberedLists, Vec<u32>)> {
        let points = searcher.references();
        let count = (2 * probed.per_query).min(self.max_probes);
        self.check_memory(1, count)?;
        let new_cells = CellSearcher::new(searcher, self.centroids)?
            .roughly_nearest(points, count, &progress_within(progress, 0.0, 0.2))?
            .beyond(probed);
        let new = probed.with_cells(&new_cells, points.len());
        let found = searcher.nearest_among_references(
            tuning_k(self.k),
            &new,
            &progress_within(progress, 0.2, 1.0),
        )?;
        let mut cells = Vec::with_capacity(points.len() * count);
        for row in 0..points.len() {
            cells.extend_from_slice(probed.cells_of(row));
            cells.extend_from_slice(new.cells_of(row));
        }
        Ok((found, cells))
    }

    /// Refuses a step that has no room for this many more sets of lists and this many probes. A run's own estimate
    /// leaves these out, since most data does not need them. A round's links take as much room as two sets of lists.
    fn check_memory(&self, list_sets: usize, probes: usize) -> Result<()> {
        let rows = self.references.len();
        let row_bytes = list_sets * tuning_k(self.k) * size_of::<Candidate>() + probes * BYTES_PER_PROBE;
        capacity::check_memory(rows as f64 * row_bytes as f64, || {
            format!("the neighbour search of {} rows", format_count(rows))
        })
    }

    fn missing(&self, found: &NumberedLists) -> Missing {
        let recalls = self.sample.recalls(found);
        let up_to = |k: usize| recalls[1..k].iter().map(|recall| 1.0 - recall).fold(0.0, f32::max);
        Missing { up_to_small_k: up_to(SMALL_K), at_any_k: up_to(recalls.len()) }
    }

    /// The share that decides when this search ends.
    fn own_share(&self, missing: Missing) -> f32 {
        if self.k <= SMALL_K { missing.up_to_small_k } else { missing.at_any_k }
    }

    /// Every k whose search is decided by the same share.
    fn own_range(&self) -> RangeInclusive<usize> {
        let range = tuning_range(self.k);
        if self.k <= SMALL_K { 1..=SMALL_K } else { (SMALL_K + 1).max(*range.start())..=*range.end() }
    }
}
