//! Exact nearest neighbours, without ever holding an n x n matrix.
//!
//! Distances are computed in tiles and selected in the same pass. The fast form
//! |x|² + |y|² - 2xy loses close neighbours far from the origin, so it only makes a shortlist with
//! a few spare places, ranked by a lower bound of each distance. The shortlist is then ranked by
//! direct differences, and a row whose bound leaves its list in doubt is searched again directly.
//! The result is therefore the top k by direct distance, whatever the shortlist's width: a wide
//! search cut short equals a narrow one.
//!
//! Ties go to the lower id, and ids are a fixed shuffle of the rows: ties broken by file order
//! would draw false groups in sorted data.

mod cpu;
mod gpu;
mod shortlist;
mod space;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

pub use self::gpu::compile;
use self::shortlist::{Candidate, Form, Shortlister};
use self::space::{Points, Space};
use crate::choice::choice;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::progress::{Monitor, Stage};
use crate::random;

/// How the distance between two rows is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// Straight-line distance.
    Euclidean,
    /// One minus the cosine of the angle. All-zero rows are at 0 from each other, and at 1 from the rest.
    Cosine,
    /// Cosine distance after each row's mean is taken off it.
    Correlation,
    /// The sum of absolute differences.
    Manhattan,
}
choice!(Metric { Euclidean => "euclidean", Cosine => "cosine", Correlation => "correlation", Manhattan => "manhattan" });

impl Metric {
    /// Whether adding a constant to a column leaves every distance as it was.
    pub(crate) fn ignores_shifts(self) -> bool {
        matches!(self, Self::Euclidean | Self::Manhattan)
    }
}

/// Fills the end of the list of a row with fewer than `k` neighbours.
pub const NO_NEIGHBOR: u32 = u32::MAX;

/// Each query's `k` nearest rows, nearest first.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbors {
    pub k: usize,
    pub indices: Vec<u32>,
    /// Infinite where the index is `NO_NEIGHBOR`.
    pub distances: Vec<f32>,
}

impl Neighbors {
    /// Each row's neighbours among the rows of its own matrix, the row itself first.
    pub fn among(
        data: &Matrix,
        metric: Metric,
        k: usize,
        gpu: Option<&Gpu>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let mut found = Self::search(data, data, metric, k, gpu, monitor)?;
        // Copies of a row tie with it, and may come before it or crowd it out. All are at distance 0.
        found.indices.par_chunks_mut(k).enumerate().for_each(|(row, list)| {
            let place = list.iter().position(|&index| index as usize == row).unwrap_or(k - 1);
            list[..=place].rotate_right(1);
            list[0] = row as u32;
        });
        Ok(found)
    }

    /// Each query's neighbours among `references`. Both must be finite, and have the same columns.
    pub fn search(
        queries: &Matrix,
        references: &Matrix,
        metric: Metric,
        k: usize,
        gpu: Option<&Gpu>,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        monitor.progress(Stage::Neighbors, 0.0)?;
        let (query_rows, reference_rows) =
            (random::shuffled(queries.rows()), random::shuffled(references.rows()));
        let space = Space::new(metric, queries, references, &reference_rows);
        let references = Points { space: &space, matrix: references, rows: &reference_rows };
        let queries = Points { space: &space, matrix: queries, rows: &query_rows };
        let width = k.min(references.len());
        let nearest = match gpu {
            Some(gpu) => exact(
                &gpu::Search::new(gpu, references, monitor)?,
                queries,
                references.len(),
                width,
                monitor,
            )?,
            None => exact(&cpu::Search { references }, queries, references.len(), width, monitor)?,
        };

        let ids = random::inverse(&query_rows);
        let mut found = Self {
            k,
            indices: vec![NO_NEIGHBOR; ids.len() * k],
            distances: vec![f32::INFINITY; ids.len() * k],
        };
        let lists = found.indices.par_chunks_mut(k).zip(found.distances.par_chunks_mut(k));
        lists.zip(ids).for_each(|((indices, distances), id)| {
            for (place, candidate) in nearest[id as usize * width..][..width].iter().enumerate() {
                indices[place] = reference_rows[candidate.id as usize];
                distances[place] = space.distance_from(candidate.distance());
            }
        });
        Ok(found)
    }

    pub fn rows(&self) -> usize {
        self.indices.len() / self.k
    }

    /// The first `k` of each list.
    pub fn narrowed(&self, k: usize) -> Self {
        fn heads<T: Copy>(lists: &[T], width: usize, k: usize) -> Vec<T> {
            let mut heads = Vec::with_capacity(lists.len() / width * k);
            lists.chunks(width).for_each(|list| heads.extend_from_slice(&list[..k]));
            heads
        }
        Self { k, indices: heads(&self.indices, self.k, k), distances: heads(&self.distances, self.k, k) }
    }

    /// For each row of a search `among` one matrix, the row that stands for all its copies.
    pub fn representatives(&self) -> Vec<u32> {
        let mut representatives: Vec<u32> = (0..self.rows() as u32).collect();
        let mut seen = vec![false; self.rows()];
        // Ties are in id order, so a copy's nearest other row is the first of its kind by id.
        for row in random::shuffled(self.rows()).into_iter().map(|row| row as usize) {
            let nearest = row * self.k + 1;
            if self.distances[nearest] == 0.0 && seen[self.indices[nearest] as usize] {
                representatives[row] = representatives[self.indices[nearest] as usize];
            }
            seen[row] = true;
        }
        representatives
    }
}

/// The `k` nearest references of each query, by direct distance.
fn exact(
    search: &dyn Shortlister,
    queries: Points<'_>,
    references: usize,
    k: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<Candidate>> {
    let mut nearest = vec![Candidate::NONE; queries.len() * k];
    let form = queries.space.first_form();
    let width = if form == Form::DotProduct { (k + (k / 8).max(8)).min(references) } else { k };
    let mut doubtful = Vec::new();
    search.shortlist(
        queries,
        form,
        width,
        &|done| monitor.progress(Stage::Neighbors, 0.95 * done),
        &mut |first, lists| {
            let certain = lists.settle(k, &mut nearest[first * k..]);
            if k < width && width < references {
                doubtful
                    .extend((first..).zip(certain).filter(|(_, certain)| !certain).map(|(query, _)| query));
            }
        },
    )?;

    if !doubtful.is_empty() {
        let rows: Vec<u32> = doubtful.iter().map(|&query| queries.rows[query]).collect();
        let progress = |done| monitor.progress(Stage::Neighbors, 0.95 + 0.05 * done);
        search.shortlist(
            Points { rows: &rows, ..queries },
            Form::SquaredDifference,
            k,
            &progress,
            &mut |first, lists| {
                for (&query, list) in doubtful[first..].iter().zip(lists.candidates.chunks(k)) {
                    nearest[query * k..][..k].copy_from_slice(list);
                }
            },
        )?;
    }
    Ok(nearest)
}
