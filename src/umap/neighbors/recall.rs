//! Measures the recall of an approximate search, on a sample of rows that is searched exactly.

use rayon::prelude::*;

use super::cells::CellSearcher;
use super::shortlist::{CandidateLists, NumberedLists, SearchProgress, Searcher};
use super::space::PointSet;
use crate::util::error::Result;

/// The recall that users are promised wherever it is affordable.
pub const PROMISED_RECALL: f32 = 0.95;
/// The recall to reach on the sample: above the promised recall by about twice the sampling error.
const TARGET_RECALL: f32 = 0.965;
pub const MIN_PROBES: usize = 3;

/// Some references, with their true nearest references.
pub struct RecallSample {
    /// The sampled rows of the matrix, in ascending order.
    rows: Vec<u32>,
    true_neighbors: CandidateLists,
}

/// The sample's recall with one probe, two probes and so on. Each is the lowest at any k up to the sample's width.
pub struct ProbeRecalls(Vec<f32>);

impl ProbeRecalls {
    /// The fewest probes that reach the target recall, if any that were tried do.
    pub fn probes_needed(&self) -> Option<usize> {
        self.0.iter().position(|&recall| recall >= TARGET_RECALL).map(|index| MIN_PROBES.max(index + 1))
    }

    /// The share of the true neighbours that this many probes miss, or the most that were tried.
    pub fn missing_after(&self, probes: usize) -> f32 {
        1.0 - self.0[probes.min(self.0.len()) - 1]
    }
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

    /// The recall that each number of probes up to `max_probes` gives the sample. `references` are those that it
    /// was searched among.
    pub fn try_probes(
        &self,
        references: PointSet<'_>,
        cell_searcher: &CellSearcher<'_>,
        max_probes: usize,
        progress: SearchProgress<'_>,
    ) -> Result<ProbeRecalls> {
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
        let mut lowest_recalls = vec![1f32; max_probes];
        for rank in 1..width {
            for query in 0..self.rows.len() {
                let cell = neighbor_cells.of(query * width + rank).next();
                let probe = probed.of(query).position(|probed_cell| Some(probed_cell) == cell);
                found_by_probe[probe.unwrap_or(max_probes)] += 1;
            }
            let mut total = 0;
            for (lowest, count) in lowest_recalls.iter_mut().zip(&found_by_probe) {
                total += count;
                *lowest = lowest.min(total as f32 / (self.rows.len() * rank) as f32);
            }
        }
        Ok(ProbeRecalls(lowest_recalls))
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
