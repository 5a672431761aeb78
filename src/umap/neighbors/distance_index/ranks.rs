//! How many rows lie nearer to a row than some others do. As in the search, a matrix product bounds each
//! distance, and only a comparison that the bounds leave in doubt takes the direct sum.

use rayon::prelude::*;

use super::DistanceIndex;
use crate::linalg::{Matrix, MatrixView, multiply, vectorised};
use crate::umap::Metric;
use crate::umap::neighbors::distance_kernel::DistanceKernel;
use crate::util::error::Result;
use crate::util::ranges::spans;

const BLOCK_REFERENCES: usize = if cfg!(test) { 90 } else { 2048 };
const BLOCK_QUERIES: usize = 64;
/// Between these, the work can be cancelled, and other work gets a core.
const ROUND_QUERIES: usize = if cfg!(test) { 128 } else { 4096 };

struct Block<'a> {
    rows: &'a [u32],
    placed: Matrix,
    centred: Matrix,
    shrunk_norms: Vec<f32>,
}

impl DistanceIndex {
    /// `targets` has as many rows for each query. For each of those, how many of `references`, other
    /// than the query, are strictly nearer to it.
    pub fn count_nearer(
        &self,
        queries: &[u32],
        targets: &[u32],
        references: &[u32],
        progress: &dyn Fn(f32) -> Result<()>,
    ) -> Result<Vec<u32>> {
        let (k, mut counts) = (targets.len() / queries.len(), vec![0; targets.len()]);
        for round in spans(0..queries.len(), ROUND_QUERIES) {
            let (own, slots) = (&queries[round.clone()], round.start * k..round.end * k);
            let limits = self.sums(slots.len(), |slot| [own[slot / k], targets[slots.start + slot]]);
            let blocks: Vec<Block> = own.par_chunks(BLOCK_QUERIES).map(|rows| self.block(rows)).collect();
            for part in spans(0..references.len(), BLOCK_REFERENCES) {
                let done =
                    round.start as f32 + round.len() as f32 * part.start as f32 / references.len() as f32;
                progress(done / queries.len() as f32)?;
                let others = self.block(&references[part]);
                let shares = counts[slots.clone()]
                    .par_chunks_mut(BLOCK_QUERIES * k)
                    .zip(limits.par_chunks(BLOCK_QUERIES * k));
                shares
                    .zip(&blocks)
                    .for_each(|((counts, limits), own)| self.count_in(own, &others, limits, counts));
            }
        }
        Ok(counts)
    }

    fn block<'a>(&self, rows: &'a [u32]) -> Block<'a> {
        let placed = self.placed(rows);
        let mut centred = placed.clone();
        let centre = |point: &mut [f32]| {
            vectorised(
                #[inline(always)]
                || {
                    let norm = self.space.shrunk_norm(point);
                    self.space.subtract_centre(point);
                    norm
                },
            )
        };
        let shrunk_norms =
            centred.values_mut().par_chunks_mut(placed.columns()).with_min_len(256).map(centre).collect();
        Block { rows, placed, centred, shrunk_norms }
    }

    #[inline(always)]
    fn sum_between(&self, (own, query): (&Block, usize), (others, other): (&Block, usize)) -> f32 {
        match self.space.metric {
            Metric::Precomputed => self.look_up([own.rows[query], others.rows[other]]),
            _ => self.space.form.direct(own.placed.row(query), others.placed.row(other)),
        }
    }

    fn count_in(&self, own: &Block, others: &Block, limits: &[f32], counts: &mut [u32]) {
        let (k, width, has_bounds) = (
            limits.len() / own.rows.len(),
            others.rows.len(),
            self.space.form == DistanceKernel::SquaredDifference,
        );
        let (mut products, mut near) = (vec![0.0; own.rows.len() * width], vec![0u32; width + 1]);
        if has_bounds {
            let [left, right] =
                [own, others].map(|block| MatrixView::new(block.centred.values(), self.space.columns));
            multiply(left, right.transposed(), &mut products);
        }
        // From the lower bound to above the direct sum, as a share of the two norms.
        let slack = if has_bounds { 3.0 * self.space.rounding_error() as f32 } else { 0.0 };
        vectorised(
            #[inline(always)]
            || {
                for (query, lows) in products.chunks_mut(width).enumerate() {
                    let (limits, counts, norm) =
                        (&limits[query * k..][..k], &mut counts[query * k..][..k], own.shrunk_norms[query]);
                    if has_bounds {
                        for (low, other_norm) in lows.iter_mut().zip(&others.shrunk_norms) {
                            *low = norm + other_norm - 2.0 * *low;
                        }
                    } else {
                        for (other, low) in lows.iter_mut().enumerate() {
                            *low = self.sum_between((own, query), (others, other));
                        }
                    }
                    let (farthest, mut found) = (limits.iter().copied().fold(0.0, f32::max), 0);
                    for (other, &low) in (0..).zip(&*lows) {
                        near[found] = other;
                        found += usize::from(low < farthest);
                    }
                    for other in near[..found].iter().map(|&other| other as usize) {
                        let (low, mut is_in_doubt) = (lows[other], false);
                        let mut high = low + slack * (norm + others.shrunk_norms[other]);
                        for &limit in limits {
                            is_in_doubt |= (low < limit) & (limit <= high);
                        }
                        if is_in_doubt {
                            high = self.sum_between((own, query), (others, other));
                        }
                        let is_other = others.rows[other] != own.rows[query];
                        for (count, &limit) in counts.iter_mut().zip(limits) {
                            *count += u32::from((high < limit) & is_other);
                        }
                    }
                }
            },
        )
    }
}
