//! Ranks rows by their distance from a query, as trustworthiness needs, by counting the rows that are nearer.
//!
//! As in the neighbour search, a matrix product gives bounds on each distance. The direct distance is computed
//! only where the bounds do not decide a comparison.

use rayon::prelude::*;

use super::DistanceIndex;
use crate::linalg::{Matrix, MatrixView, multiply, vectorised};
use crate::umap::Metric;
use crate::umap::neighbors::distance_kernel::DistanceKernel;
use crate::util::error::Result;
use crate::util::ranges::range_chunks;

const REFERENCES_PER_BLOCK: usize = if cfg!(test) { 90 } else { 2048 };
const QUERIES_PER_BLOCK: usize = 64;
/// After this many queries have met a block of references, the count can be cancelled and other work gets a core.
const QUERIES_PER_BATCH: usize = if cfg!(test) { 128 } else { 4096 };

/// Some rows, in both of the forms that the count needs.
struct PointBlock<'a> {
    rows: &'a [u32],
    /// The transformed rows, for direct distances.
    points: Matrix,
    /// The points less the centre, for dot products.
    centred: Matrix,
    shrunk_norms: Vec<f32>,
}

impl DistanceIndex {
    /// For each target, counts the `references` that are strictly nearer to its query than it is, not counting the
    /// query itself. All three are matrix rows, and `targets` holds the same number for each query, in turn.
    pub fn count_nearer(
        &self,
        queries: &[u32],
        targets: &[u32],
        references: &[u32],
        progress: &dyn Fn(f32) -> Result<()>,
    ) -> Result<Vec<u32>> {
        let k = targets.len() / queries.len();
        let mut counts = vec![0; targets.len()];
        for batch in range_chunks(0..queries.len(), QUERIES_PER_BATCH) {
            let batch_queries = &queries[batch.clone()];
            let batch_targets = &targets[batch.start * k..batch.end * k];
            let batch_counts = &mut counts[batch.start * k..batch.end * k];
            let target_distances = self.reduced_distances(batch_targets.len(), |index| {
                [batch_queries[index / k], batch_targets[index]]
            });
            let query_blocks: Vec<PointBlock> =
                batch_queries.par_chunks(QUERIES_PER_BLOCK).map(|rows| self.point_block(rows)).collect();
            for span in range_chunks(0..references.len(), REFERENCES_PER_BLOCK) {
                let done =
                    batch.start as f32 + batch.len() as f32 * span.start as f32 / references.len() as f32;
                progress(done / queries.len() as f32)?;
                let reference_block = self.point_block(&references[span]);
                batch_counts
                    .par_chunks_mut(QUERIES_PER_BLOCK * k)
                    .zip(target_distances.par_chunks(QUERIES_PER_BLOCK * k))
                    .zip(&query_blocks)
                    .for_each(|((counts, target_distances), query_block)| {
                        self.count_in_block(query_block, &reference_block, target_distances, counts);
                    });
            }
        }
        Ok(counts)
    }

    fn point_block<'a>(&self, rows: &'a [u32]) -> PointBlock<'a> {
        let points = self.transformed_rows(rows);
        let mut centred = points.clone();
        let centre_and_norm = |point: &mut [f32]| {
            vectorised(
                #[inline(always)]
                || {
                    let norm = self.space.shrunk_norm(point);
                    self.space.subtract_centre(point);
                    norm
                },
            )
        };
        let shrunk_norms = centred
            .values_mut()
            .par_chunks_mut(points.columns())
            .with_min_len(256)
            .map(centre_and_norm)
            .collect();
        PointBlock { rows, points, centred, shrunk_norms }
    }

    /// The reduced distance, by the direct kernel, between a point of each block.
    #[inline(always)]
    fn direct_distance(
        &self,
        queries: &PointBlock,
        query: usize,
        references: &PointBlock,
        reference: usize,
    ) -> f32 {
        match self.space.metric {
            Metric::Precomputed => {
                self.precomputed_distance([queries.rows[query], references.rows[reference]])
            }
            _ => {
                self.space.kernel.direct_distance(queries.points.row(query), references.points.row(reference))
            }
        }
    }

    /// Adds to each of `counts` the references that are nearer to its query than the matching target distance.
    fn count_in_block(
        &self,
        queries: &PointBlock,
        references: &PointBlock,
        target_distances: &[f32],
        counts: &mut [u32],
    ) {
        let k = target_distances.len() / queries.rows.len();
        let reference_count = references.rows.len();
        let uses_dot_products = self.space.kernel == DistanceKernel::SquaredDifference;
        let mut products = vec![0.0; queries.rows.len() * reference_count];
        // The references that may be nearer than one query's farthest target.
        let mut near = vec![0u32; reference_count + 1];
        if uses_dot_products {
            let [left, right] = [queries, references]
                .map(|block| MatrixView::new(block.centred.values(), self.space.columns));
            multiply(left, right.transposed(), &mut products);
        }
        // The gap between a distance's lower and upper bound, as a fraction of the sum of the two norms.
        let slack = if uses_dot_products { 3.0 * self.space.rounding_error() as f32 } else { 0.0 };
        vectorised(
            #[inline(always)]
            || {
                for (query, lower_bounds) in products.chunks_mut(reference_count).enumerate() {
                    let target_distances = &target_distances[query * k..][..k];
                    let counts = &mut counts[query * k..][..k];
                    let query_norm = queries.shrunk_norms[query];
                    if uses_dot_products {
                        for (lower, reference_norm) in lower_bounds.iter_mut().zip(&references.shrunk_norms) {
                            *lower = query_norm + reference_norm - 2.0 * *lower;
                        }
                    } else {
                        for (reference, lower) in lower_bounds.iter_mut().enumerate() {
                            *lower = self.direct_distance(queries, query, references, reference);
                        }
                    }
                    let farthest = target_distances.iter().copied().fold(0.0, f32::max);
                    let mut near_count = 0;
                    for (reference, &lower) in (0..).zip(&*lower_bounds) {
                        near[near_count] = reference;
                        near_count += usize::from(lower < farthest);
                    }
                    for reference in near[..near_count].iter().map(|&reference| reference as usize) {
                        let lower = lower_bounds[reference];
                        let mut upper = lower + slack * (query_norm + references.shrunk_norms[reference]);
                        let mut is_uncertain = false;
                        for &target in target_distances {
                            is_uncertain |= (lower < target) & (target <= upper);
                        }
                        if is_uncertain {
                            upper = self.direct_distance(queries, query, references, reference);
                        }
                        let is_other_row = references.rows[reference] != queries.rows[query];
                        for (count, &target) in counts.iter_mut().zip(target_distances) {
                            *count += u32::from((upper < target) & is_other_row);
                        }
                    }
                }
            },
        )
    }
}
