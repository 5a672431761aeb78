//! The result of a search, by matrix row.

use rayon::prelude::*;

use super::shortlist::Candidate;
use super::space::Points;
use crate::random;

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
    /// From ids to rows, and from sums to the metric's distances. `queries` must be all of a matrix's rows.
    pub(super) fn from_candidates(
        nearest: &[Candidate],
        queries: Points<'_>,
        references: Points<'_>,
        k: usize,
    ) -> Self {
        let (ids, width) = (random::inverse(queries.rows), nearest.len() / queries.len());
        let mut found = Self { k, indices: vec![0; ids.len() * k], distances: vec![0.0; ids.len() * k] };
        let lists = found.indices.par_chunks_mut(k).zip(found.distances.par_chunks_mut(k));
        lists.zip(ids).for_each(|((indices, distances), id)| {
            let list = &nearest[id as usize * width..][..width];
            for place in 0..k {
                (indices[place], distances[place]) = match list.get(place).filter(|found| found.is_some()) {
                    Some(found) => {
                        (references.rows[found.id as usize], queries.space.distance_from(found.distance()))
                    }
                    None => (NO_NEIGHBOR, f32::INFINITY),
                };
            }
        });
        found
    }

    /// Copies of a row tie with it at distance 0, and may come before it or crowd it out.
    pub(super) fn put_own_rows_first(&mut self) {
        let k = self.k;
        self.indices.par_chunks_mut(k).enumerate().for_each(|(row, list)| {
            let place = list.iter().position(|&index| index as usize == row).unwrap_or(k - 1);
            list[..=place].rotate_right(1);
            list[0] = row as u32;
        });
    }

    pub fn rows(&self) -> usize {
        self.indices.len() / self.k
    }

    /// The first `k` of each list.
    pub fn narrowed(&self, k: usize) -> Self {
        fn heads<T: Copy + Default + Send + Sync>(lists: &[T], width: usize, k: usize) -> Vec<T> {
            let mut heads = vec![T::default(); lists.len() / width * k];
            heads
                .par_chunks_mut(k)
                .zip(lists.par_chunks(width))
                .for_each(|(head, list)| head.copy_from_slice(&list[..k]));
            heads
        }
        Self { k, indices: heads(&self.indices, self.k, k), distances: heads(&self.distances, self.k, k) }
    }

    /// Each row that is a copy of another, with the row that stands for all of its kind.
    pub fn copies(&self) -> Vec<(u32, u32)> {
        let twin_of = |row: u32| {
            Some(row as usize * self.k + 1)
                .filter(|&nearest| self.distances[nearest] == 0.0)
                .map(|nearest| self.indices[nearest])
        };
        // Ties are in id order, so all copies list the first of their kind, which lists the second.
        let leader_of = |row: u32| {
            let twin = twin_of(row)?;
            let leader = twin.min(twin_of(twin)?);
            // Sameness can fail to be mutual only where squares underflow.
            (leader != row && twin_of(leader)? > leader && twin_of(twin_of(leader)?) == Some(leader))
                .then_some((row, leader))
        };
        (0..self.rows() as u32).into_par_iter().filter_map(leader_of).collect()
    }
}
