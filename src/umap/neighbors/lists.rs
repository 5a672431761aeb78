//! The result of a search: by vertex as the next stage takes it, or by row as users do.

use std::ops::Range;

use rayon::prelude::*;

use super::Measure;
use super::shortlist::Lists;
use crate::gpu::{Buffer, Gpu};
use crate::umap::Permutation;

/// Fills the end of the list of a row with fewer than `k` neighbours.
pub const NO_NEIGHBOR: u32 = u32::MAX;

/// Each row's nearest rows of the same matrix, by vertex.
pub struct Neighbors {
    pub order: Permutation,
    pub measure: Measure,
    pub(super) lists: Lists,
}

/// Each query's `k` nearest rows, nearest first, in the data's order and units.
#[derive(Clone, Debug, PartialEq)]
pub struct RowLists {
    pub k: usize,
    pub indices: Vec<u32>,
    /// Infinite where the index is `NO_NEIGHBOR`.
    pub distances: Vec<f32>,
}

impl Neighbors {
    pub fn vertices(&self) -> usize {
        self.order.rows.len()
    }

    /// The largest k that the lists serve.
    pub fn width(&self) -> usize {
        self.lists.width
    }

    /// A vertex's `k - 1` nearest others and their distances, in `measure`'s unit. There may be fewer.
    ///
    /// Copies of a row tie with it at distance 0, and may come before it or crowd it out. The first
    /// of the list then takes its place. Twin of `other_at` in `shaders/graph/memberships.wgsl`.
    #[inline(always)]
    pub fn others(&self, vertex: usize, k: usize) -> impl Iterator<Item = (u32, f32)> {
        let list = &self.lists.of(vertex)[..k];
        let own = list.iter().position(|found| found.id as usize == vertex).unwrap_or(k - 1);
        (1..k).take_while(|&place| list[place].is_some()).map(move |place| {
            (list[if place == own { 0 } else { place }].id, self.measure.length(list[place].distance()))
        })
    }

    /// The lists in pieces that fit the GPU: those that the search left there, or fresh ones.
    pub fn pieces<'a>(&'a self, gpu: &'a Gpu) -> impl Iterator<Item = (Range<usize>, Buffer)> {
        self.lists.pieces(gpu)
    }

    /// With each row itself first, as umap-learn has them.
    pub fn by_row(&self, k: usize) -> RowLists {
        let mut found = RowLists::new(&self.lists, &self.order.vertices, &self.order.rows, self.measure, k);
        found.indices.par_chunks_mut(k).enumerate().for_each(|(row, list)| {
            let place = list.iter().position(|&index| index as usize == row).unwrap_or(k - 1);
            list[..=place].rotate_right(1);
            list[0] = row as u32;
        });
        found
    }

    /// Each vertex that is a copy of another, with the vertex that stands for all of its kind.
    pub fn copies(&self) -> Vec<(u32, u32)> {
        // Ties are in id order, so all copies list the first of their kind first.
        let first_of = |vertex: u32| self.lists.of(vertex as usize)[0].id;
        let leader_of = |vertex: u32| {
            // Sameness can fail to be transitive only where squares underflow.
            Some((vertex, first_of(vertex)))
                .filter(|&(_, leader)| leader != vertex && first_of(leader) == leader)
        };
        (0..self.vertices() as u32).into_par_iter().filter_map(leader_of).collect()
    }

    /// Cuts a vertex's list short.
    #[cfg(test)]
    pub fn truncate(&mut self, vertex: usize, length: usize) {
        let width = self.width();
        self.lists.candidates[vertex * width..][length..width].fill(super::shortlist::Candidate::NONE);
    }
}

impl RowLists {
    /// `ids` has each query row's id, and `reference_rows` each reference's row.
    pub(super) fn new(
        lists: &Lists,
        ids: &[u32],
        reference_rows: &[u32],
        measure: Measure,
        k: usize,
    ) -> Self {
        let (mut indices, mut distances) =
            (vec![NO_NEIGHBOR; ids.len() * k], vec![f32::INFINITY; ids.len() * k]);
        let outs = indices.par_chunks_mut(k).zip(distances.par_chunks_mut(k));
        outs.zip(ids).for_each(|((indices, distances), &id)| {
            let list = lists.of(id as usize).iter().take(k).filter(|found| found.is_some());
            for (place, found) in list.enumerate() {
                indices[place] = reference_rows[found.id as usize];
                distances[place] = measure.distance(found.distance());
            }
        });
        Self { k, indices, distances }
    }
}
