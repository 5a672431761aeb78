//! The index of the approximate search: which cells of references each query is compared with.
//!
//! The references are sorted by k-means cell, so that a cell is a range of reference ids. To probe a cell is
//! to compare a query with every reference in it.

use std::ops::Range;

use rayon::prelude::*;

use crate::util::buckets::into_buckets;

/// The cells that each query probes.
#[derive(Clone, Copy)]
pub struct Probes<'a> {
    /// Where each cell's references begin, then where the last cell's references end.
    pub cell_starts: &'a [usize],
    /// How many cells a query probes.
    pub per_query: usize,
    /// `per_query` cells for each query, nearest first.
    pub cells: &'a [u32],
}

impl<'a> Probes<'a> {
    /// Other probes into the same cells: `cells` has the same number for each of `query_count` queries.
    pub fn with_cells(self, cells: &'a [u32], query_count: usize) -> Self {
        Self { cells, per_query: cells.len() / query_count, ..self }
    }

    pub fn cell_count(&self) -> usize {
        self.cell_starts.len() - 1
    }

    pub fn references_in(&self, cell: usize) -> Range<usize> {
        self.cell_starts[cell]..self.cell_starts[cell + 1]
    }

    pub fn cells_of(&self, query: usize) -> &[u32] {
        &self.cells[query * self.per_query..][..self.per_query]
    }

    pub fn has_probed(&self, query: usize, cell: u32) -> bool {
        self.cells_of(query).contains(&cell)
    }

    /// The cells that `queries` probe, indexed by block of queries, then by round, then by query. One round can then
    /// be read without passing over all the others.
    pub fn cells_by_round(&self, queries: Range<usize>) -> Vec<Vec<Vec<u32>>> {
        let cells = &self.cells[queries.start * self.per_query..queries.end * self.per_query];
        let rounds_of = |block: &[u32]| {
            (0..self.per_query)
                .map(|round| block[round..].iter().step_by(self.per_query).copied().collect())
                .collect()
        };
        cells.par_chunks(4096 * self.per_query).map(rounds_of).collect()
    }

    /// Groups `queries` by the cells that they probe in `rounds`. Round 0 probes a query's nearest cell,
    /// round 1 its second nearest, and so on.
    pub fn queries_by_cell(&self, queries: Range<usize>, rounds: Range<usize>) -> CellMembers {
        let probes_of = |query| self.cells_of(query)[rounds.clone()].iter().map(move |&cell| (query, cell));
        CellMembers::new(self.cell_count(), queries.flat_map(probes_of))
    }
}

/// Point ids, grouped by cell.
pub struct CellMembers {
    /// Where each cell's ids begin, then where the last cell's ids end.
    pub starts: Vec<usize>,
    pub ids: Vec<u32>,
}

impl CellMembers {
    /// Groups `(id, cell)` pairs. Within a cell, ids keep their order.
    pub fn new(cell_count: usize, pairs: impl Iterator<Item = (usize, u32)> + Clone) -> Self {
        let (starts, ids) = into_buckets(cell_count, pairs.map(|(id, cell)| (cell, id as u32)));
        Self { starts, ids }
    }

    pub fn in_cell(&self, cell: usize) -> &[u32] {
        &self.ids[self.starts[cell]..self.starts[cell + 1]]
    }
}
