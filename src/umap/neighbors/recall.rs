//! Measures the recall of an approximate search, on a sample of rows that is searched exactly.

use rayon::prelude::*;

use super::cells::CellSearcher;
use super::shortlist::{CandidateLists, NumberedLists, SearchProgress, Searcher};
use super::space::PointSet;
use crate::util::error::Result;

/// The recall that users are promised wherever it is affordable.
pub const PROMISED_RECALL: f32 = 0.95;
/// The recall to reach on the sample: above the promised recall by about twice the sampling error.
pub const TARGET_RECALL: f32 = 0.965;
pub const MIN_PROBES: usize = 3;

/// Some references, with their true nearest references.
pub struct RecallSample {
    /// The sampled rows of the matrix, in ascending order.
    rows: Vec<u32>,
    true_neighbors: CandidateLists,
}

impl RecallSample {
    /// Finds the `width` nearest of `size` references of `searcher`, which must be in shuffled order.
    pub fn new(
        searcher: &dyn Searcher,
        size: usize,
        width: usize,
        progress: SearchProgress<'_>,
    ) -> Result<Self> {
        let references = searcher.references();
        // The sample comes from the end of the shuffle, whose start trained the centroids.
        let mut rows = references.rows[references.len() - size..].to_vec();
        rows.sort_unstable();
        let true_neighbors =
            searcher.nearest(PointSet { rows: &rows, ..references }, width, None, progress)?;
        Ok(Self { rows, true_neighbors })
    }

    /// The fewest probes with which the sample reaches `TARGET_RECALL` at every k up to its width. `None` if
    /// `max_probes` do not reach it. `references` are those that the sample was searched among.
    pub fn probes_needed(
        &self,
        references: PointSet<'_>,
        cell_searcher: &CellSearcher<'_>,
        max_probes: usize,
        progress: SearchProgress<'_>,
    ) -> Result<Option<usize>> {
        let width = self.true_neighbors.width;
        let probed = cell_searcher.roughly_nearest(
            PointSet { rows: &self.rows, ..references },
            max_probes,
            progress,
        )?;
        let neighbor_rows = Vec::from_iter(
            self.true_neighbors.candidates.iter().map(|entry| references.rows[entry.id as usize]),
        );
        let neighbor_cells =
            cell_searcher.roughly_nearest(PointSet { rows: &neighbor_rows, ..references }, 1, progress)?;

        // How many true neighbours, up to the current rank, each probe finds. The last element counts the rest.
        let mut found_by_probe = vec![0; max_probes + 1];
        let mut needed = MIN_PROBES;
        for rank in 1..width {
            for query in 0..self.rows.len() {
                let cell = neighbor_cells.of(query * width + rank).next();
                let probe = probed.of(query).position(|probed_cell| Some(probed_cell) == cell);
                found_by_probe[probe.unwrap_or(max_probes)] += 1;
            }
            let target = TARGET_RECALL * (self.rows.len() * rank) as f32;
            let mut total = 0;
            let reaches_target = |&count: &usize| {
                total += count;
                total as f32 >= target
            };
            let Some(last_probe) = found_by_probe[..max_probes].iter().position(reaches_target) else {
                return Ok(None);
            };
            needed = needed.max(last_probe + 1);
        }
        Ok(Some(needed))
    }

    /// The share of the sample's true neighbours that are in `found`, for each k from 1 to the width of its lists.
    /// The queries of `found` are its references.
    pub fn recalls(&self, found: &NumberedLists) -> Vec<f32> {
        let sampled: Vec<_> = (found.reference_rows.par_iter().enumerate())
            .filter_map(|(id, row)| {
                Some((found.lists.list(id), self.true_neighbors.list(self.rows.binary_search(row).ok()?)))
            })
            .collect();
        let recall_at = |k: usize| {
            // Hits are counted by distance, so that either of two tied rows counts.
            let hits = sampled.iter().map(|(list, truth)| {
                list[1..k].iter().filter(|entry| entry.distance() <= truth[k - 1].distance()).count()
            });
            hits.sum::<usize>() as f32 / (sampled.len() * (k - 1)).max(1) as f32
        };
        (1..=found.lists.width).into_par_iter().map(recall_at).collect()
    }
}
