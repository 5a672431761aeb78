//! The result of a neighbour search: indexed by vertex for the graph stage, or by matrix row for users.

use std::ops::Range;

use rayon::prelude::*;

use super::DistanceConversion;
use super::shortlist::CandidateLists;
use crate::gpu::{Buffer, Gpu};
use crate::umap::Permutation;

/// Pads the list of a row that has fewer than `k` neighbours.
pub const NO_NEIGHBOR: u32 = u32::MAX;

/// Each row's nearest rows in the same matrix. Both are numbered by vertex.
pub struct Neighbors {
    /// Maps vertices to matrix rows and back.
    pub order: Permutation,
    /// Converts the reduced distances that the lists hold.
    pub conversion: DistanceConversion,
    pub(super) lists: CandidateLists,
}

/// Each query's `k` nearest matrix rows, nearest first, in the data's row order and units. These are
/// umap-learn's `knn_indices` and `knn_dists`.
#[derive(Clone, Debug, PartialEq)]
pub struct RowLists {
    pub k: usize,
    pub indices: Vec<u32>,
    /// A distance is infinite where the index is `NO_NEIGHBOR`.
    pub distances: Vec<f32>,
}

impl Neighbors {
    /// The number of vertices.
    pub fn vertices(&self) -> usize {
        self.order.rows.len()
    }

    /// The length of each list, which is the largest k that can be read from it.
    pub fn width(&self) -> usize {
        self.lists.width
    }

    /// Up to `k - 1` nearest neighbours of `vertex` other than itself, with their distances as multiples of
    /// `conversion.unit`.
    ///
    /// Duplicates of a row tie with it at distance 0, and may come before it in its list or push it out. The
    /// list's first entry is then returned at the vertex's own position, or last.
    /// `shaders/graph/memberships.wgsl` reads the lists by the same rule.
    #[inline(always)]
    pub fn others(&self, vertex: usize, k: usize) -> impl Iterator<Item = (u32, f32)> {
        let list = &self.lists.list(vertex)[..k];
        let self_index = list.iter().position(|entry| entry.id as usize == vertex).unwrap_or(k - 1);
        (1..k).take_while(|&index| list[index].is_some()).map(move |index| {
            let id = list[if index == self_index { 0 } else { index }].id;
            (id, self.conversion.scaled_distance(list[index].distance()))
        })
    }

    /// The lists on the GPU, one buffer for each range of vertices. A buffer that the search left there is
    /// reused, and the others are uploaded.
    pub fn gpu_chunks<'a>(&'a self, gpu: &'a Gpu) -> impl Iterator<Item = (Range<usize>, Buffer)> {
        self.lists.gpu_chunks(gpu)
    }

    /// The first `k` neighbours by matrix row. Each row comes first in its own list, as in umap-learn.
    pub fn by_row(&self, k: usize) -> RowLists {
        let mut lists =
            RowLists::new(&self.lists, &self.order.vertices, &self.order.rows, self.conversion, k);
        lists.indices.par_chunks_mut(k).enumerate().for_each(|(row, list)| {
            let self_index = list.iter().position(|&other| other as usize == row).unwrap_or(k - 1);
            list[..=self_index].rotate_right(1);
            list[0] = row as u32;
        });
        lists
    }

    /// A `(duplicate, representative)` pair for each vertex that is at distance 0 from a lower vertex. The
    /// representative is the lowest vertex of its group.
    pub fn duplicates(&self) -> Vec<(u32, u32)> {
        // Ties are in id order, so the list of every duplicate begins with the representative.
        let first_neighbor = |vertex: u32| self.lists.list(vertex as usize)[0].id;
        let with_representative = |vertex: u32| {
            let representative = first_neighbor(vertex);
            // The second test fails only where squares underflow, so that distance 0 is not transitive.
            let is_duplicate = representative != vertex && first_neighbor(representative) == representative;
            is_duplicate.then_some((vertex, representative))
        };
        (0..self.vertices() as u32).into_par_iter().filter_map(with_representative).collect()
    }

    /// The first `width` entries of each list in turn, as a vertex or `NO_NEIGHBOR`, and a reduced distance.
    pub fn entries(&self, width: usize) -> impl Iterator<Item = (u32, f32)> {
        let lists = self.lists.candidates.chunks(self.width());
        lists.flat_map(move |list| &list[..width]).map(|entry| (entry.id, entry.distance()))
    }

    /// Rebuilds lists from their `entries`, and from each vertex's matrix row. Returns `None` unless they could
    /// have come from a search.
    #[cfg(feature = "gui")]
    pub fn from_entries(
        rows: Vec<u32>,
        vertices: &[u32],
        distances: &[f32],
        conversion: DistanceConversion,
    ) -> Option<Self> {
        use super::shortlist::Candidate;

        let count = rows.len();
        let width = vertices.len().checked_div(count).filter(|&width| width > 0)?;
        let mut sorted_rows = rows.clone();
        sorted_rows.par_sort_unstable();
        let is_permutation = sorted_rows.into_iter().eq(0..count as u32);
        if !is_permutation || vertices.len() != count * width || distances.len() != vertices.len() {
            return None;
        }
        let entry = |(&vertex, &distance)| Candidate::new(vertex, distance);
        let candidates: Vec<Candidate> = vertices.par_iter().zip(distances).map(entry).collect();
        let is_valid = |ids: &mut Vec<u32>, list: &[Candidate]| {
            ids.clear();
            ids.extend(list.iter().take_while(|entry| entry.is_some()).map(|entry| entry.id));
            ids.sort_unstable();
            let (found, padding) = list.split_at(ids.len());
            ids.last().is_some_and(|&last| (last as usize) < count)
                && ids.is_sorted_by(|a, b| a < b)
                && found.is_sorted_by_key(|entry| entry.distance())
                && !padding.iter().any(|entry| entry.is_some())
        };
        let are_all_valid = candidates.par_chunks(width).map_init(Vec::new, is_valid).all(|valid| valid);
        let lists = CandidateLists { width, candidates, gpu_batches: Vec::new() };
        are_all_valid.then(|| Self { order: Permutation::new(rows), conversion, lists })
    }

    /// Keeps only the first `length` entries of a vertex's list.
    #[cfg(test)]
    pub fn truncate(&mut self, vertex: usize, length: usize) {
        let width = self.width();
        self.lists.candidates[vertex * width..][length..width].fill(super::shortlist::Candidate::NONE);
    }
}

impl RowLists {
    /// Renumbers `lists` by matrix row. `query_ids` has each query row's id, and `reference_rows` has each
    /// reference id's row.
    pub(super) fn new(
        lists: &CandidateLists,
        query_ids: &[u32],
        reference_rows: &[u32],
        conversion: DistanceConversion,
        k: usize,
    ) -> Self {
        let mut indices = vec![NO_NEIGHBOR; query_ids.len() * k];
        let mut distances = vec![f32::INFINITY; query_ids.len() * k];
        let rows = indices.par_chunks_mut(k).zip(distances.par_chunks_mut(k));
        rows.zip(query_ids).for_each(|((indices, distances), &query)| {
            let list = lists.list(query as usize).iter().take(k).filter(|entry| entry.is_some());
            for (index, entry) in list.enumerate() {
                indices[index] = reference_rows[entry.id as usize];
                distances[index] = conversion.distance(entry.distance());
            }
        });
        Self { k, indices, distances }
    }
}
