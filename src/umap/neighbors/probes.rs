//! Which cells of the references each query is compared with.

use std::ops::Range;

pub struct Probes<'a> {
    /// Where each cell's references begin, then where the last one's end.
    pub cell_starts: &'a [usize],
    pub per_query: usize,
    /// Each query's cells, nearest first.
    pub cells: Vec<u32>,
}

/// Ids, sorted into cells.
pub struct Members {
    /// Where each cell's ids begin, then where the last one's end.
    pub starts: Vec<usize>,
    pub ids: Vec<u32>,
}

impl Members {
    /// From pairs of an id and a cell that it belongs to. Within a cell, ids keep their order.
    pub fn new(cells: usize, pairs: impl Iterator<Item = (usize, u32)> + Clone) -> Self {
        let (starts, ids) =
            crate::util::buckets::into_buckets(cells, pairs.map(|(id, cell)| (cell, id as u32)));
        Self { starts, ids }
    }

    pub fn of(&self, cell: usize) -> &[u32] {
        &self.ids[self.starts[cell]..self.starts[cell + 1]]
    }
}

impl Probes<'_> {
    pub fn cell_count(&self) -> usize {
        self.cell_starts.len() - 1
    }

    pub fn references_in(&self, cell: usize) -> Range<usize> {
        self.cell_starts[cell]..self.cell_starts[cell + 1]
    }

    pub fn of(&self, query: usize) -> &[u32] {
        &self.cells[query * self.per_query..][..self.per_query]
    }

    /// For each cell, those of `queries` that have it at one of the places in `rounds`.
    pub fn visitors(&self, queries: Range<usize>, rounds: Range<usize>) -> Members {
        let visits = |query| self.of(query)[rounds.clone()].iter().map(move |&cell| (query, cell));
        Members::new(self.cell_count(), queries.flat_map(visits))
    }
}
