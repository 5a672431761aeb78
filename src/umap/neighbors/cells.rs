//! Assigns rows to the cells of their nearest centroids, and sorts them by cell.

use std::ops::Deref;

use rayon::prelude::*;

use super::k_means::Centroids;
use super::probes::{CellMembers, Probes};
use super::searchers::{reordered_searcher, searcher_beside};
use super::shortlist::{CandidateLists, SearchProgress, Searcher};
use super::space::PointSet;
use crate::gpu::Gpu;
use crate::util::error::Result;
use crate::util::huge_pages;

/// Finds the nearest centroids of rows.
pub struct CellSearcher<'a>(Box<dyn Searcher + 'a>);

/// Each query's nearest cells, nearest first.
pub struct NearestCells {
    /// The candidates' ids are cells.
    lists: CandidateLists,
    cell_count: usize,
}

impl<'a> CellSearcher<'a> {
    /// The references of `rows` can be queries without being uploaded again.
    pub fn new(rows: &'a dyn Searcher, centroids: &'a Centroids) -> Result<Self> {
        Ok(Self(searcher_beside(rows, centroids.points(rows.references().space))?))
    }

    /// Each query's `count` nearest cells, by `Searcher::roughly_nearest`.
    pub fn roughly_nearest(
        &self,
        queries: PointSet<'_>,
        count: usize,
        progress: SearchProgress<'_>,
    ) -> Result<NearestCells> {
        Ok(self.by_cell(self.0.roughly_nearest(queries, count, progress)?))
    }

    /// Sorts `queries` by cell, and finds the `count` nearest cells of each by `roughly_nearest`.
    pub fn sort(
        &self,
        queries: PointSet<'_>,
        count: usize,
        progress: SearchProgress<'_>,
    ) -> Result<RowsByCell> {
        Ok(RowsByCell::new(queries.rows, self.roughly_nearest(queries, count, progress)?))
    }

    /// Each query's `count` nearest cells, by direct distance.
    pub fn nearest(
        &self,
        queries: PointSet<'_>,
        count: usize,
        progress: SearchProgress<'_>,
    ) -> Result<NearestCells> {
        Ok(self.by_cell(self.0.nearest(queries, count, None, progress)?))
    }

    fn by_cell(&self, mut lists: CandidateLists) -> NearestCells {
        let cells = self.0.references().rows;
        lists
            .candidates
            .par_iter_mut()
            .with_min_len(1 << 14)
            .for_each(|entry| entry.id = cells[entry.id as usize]);
        lists.gpu_batches.clear();
        NearestCells { lists, cell_count: cells.len() }
    }
}

impl NearestCells {
    pub fn of(&self, query: usize) -> impl Iterator<Item = u32> {
        self.lists.list(query).iter().map(|entry| entry.id)
    }

    /// Each query's nearest cells that are not among its `earlier` probes. Together they are as many as are listed here.
    pub fn beyond(&self, earlier: &Probes<'_>) -> Vec<u32> {
        let per_query = self.lists.width - earlier.per_query;
        let mut cells: Vec<u32> = huge_pages::zeroed(self.lists.query_count() * per_query);
        cells.par_chunks_mut(per_query).enumerate().for_each(|(query, cells)| {
            // Rounding may have ranked the cells differently before, so the new ones are not simply the last.
            let new_cells = self.of(query).filter(|&cell| !earlier.has_probed(query, cell));
            cells.iter_mut().zip(new_cells).for_each(|(out, cell)| *out = cell);
        });
        cells
    }
}

/// Some rows of a matrix, sorted by their nearest cell.
pub struct RowsByCell {
    pub rows: Vec<u32>,
    /// Each sorted row's index before the sort.
    source_ids: Vec<u32>,
    /// Where each cell's rows begin, then where the last cell's rows end.
    cell_starts: Vec<usize>,
    /// Each sorted row's nearest cells, one row after another. Every row has equally many.
    nearest_cells: Vec<u32>,
}

impl RowsByCell {
    /// `nearest` is in the order of `rows`.
    pub fn new(rows: &[u32], nearest: NearestCells) -> Self {
        let width = nearest.lists.width;
        let own_cells: Vec<u32> =
            nearest.lists.candidates.par_iter().step_by(width).map(|cell| cell.id).collect();
        let members = CellMembers::new(nearest.cell_count, own_cells.iter().copied().enumerate());
        let mut nearest_cells: Vec<u32> = huge_pages::zeroed(rows.len() * width);
        nearest_cells.par_chunks_mut(width).zip(&members.ids).for_each(|(cells, &index)| {
            cells.iter_mut().zip(nearest.of(index as usize)).for_each(|(out, cell)| *out = cell);
        });
        let rows = members.ids.par_iter().map(|&index| rows[index as usize]).collect();
        Self { rows, source_ids: members.ids, cell_starts: members.starts, nearest_cells }
    }

    /// The sorted rows as points. `unsorted` gives the matrix and the metric.
    pub fn points<'a>(&'a self, unsorted: PointSet<'a>) -> PointSet<'a> {
        PointSet { rows: &self.rows, ..unsorted }
    }

    /// A searcher of the sorted rows. `source` is the searcher of the same rows before the sort, and `unsorted`
    /// gives their matrix and metric.
    pub fn searcher<'a, 'source>(
        &'a self,
        source: impl Deref<Target = dyn Searcher + 'source>,
        unsorted: PointSet<'a>,
        gpu: Option<&'a Gpu>,
        progress: SearchProgress<'_>,
    ) -> Result<Box<dyn Searcher + 'a>> {
        reordered_searcher(source, self.points(unsorted), &self.source_ids, gpu, progress)
    }

    /// The probes of these rows into the cells of `references`.
    pub fn probes_into<'a>(&'a self, references: &'a Self) -> Probes<'a> {
        let per_query = self.nearest_cells.len() / self.rows.len().max(1);
        Probes { cell_starts: &references.cell_starts, per_query, cells: &self.nearest_cells }
    }
}
