//! The files of `--save-neighbors` and `--save-graph`. Both are indexed by table row, like the export: a dropped
//! row has no edges, and a list of -1 at infinite distance.

use std::path::Path;

use super::FinishedRun;
use crate::table::Table;
use crate::table::write::numpy::ArchiveWriter;
use crate::umap::neighbors::NO_NEIGHBOR;
use crate::util::error::Result;
use crate::util::files::atomic;

/// Writes each row's neighbours, in the form of umap-learn's `precomputed_knn`.
pub fn write_neighbors(path: &Path, table: &Table, run: &FinishedRun) -> Result<()> {
    let rows = &run.features.rows;
    let fit = &run.outcome.fit;
    let neighbors = fit.search.neighbors.by_row(fit.params.n_neighbors);
    let k = neighbors.k;
    let slots = || {
        (0..table.rows)
            .map(|row| rows.matrix_row(row))
            .flat_map(|row| (0..k).map(move |rank| row.map(|row| row * k + rank)))
    };
    let index = |slot: Option<usize>| match slot.map_or(NO_NEIGHBOR, |slot| neighbors.indices[slot]) {
        NO_NEIGHBOR => -1,
        index => rows.table_row(index as usize) as i32,
    };
    atomic::replace(path, &table.sources, |out| {
        let mut archive = ArchiveWriter::new(out);
        archive.add_array("indices", &[table.rows, k], slots().map(index))?;
        archive.add_array(
            "distances",
            &[table.rows, k],
            slots().map(|slot| slot.map_or(f32::INFINITY, |slot| neighbors.distances[slot])),
        )?;
        archive.finish()
    })
}

/// Writes the graph that was laid out, as `scipy.sparse.save_npz` would.
pub fn write_graph(path: &Path, table: &Table, run: &FinishedRun) -> Result<()> {
    let rows = &run.features.rows;
    let fit = &run.outcome.fit;
    let graph = fit.layout_graph.graph.by_row(&fit.search.neighbors.order);
    let ends = (0..table.rows).scan(0, |end, row| {
        *end = rows.matrix_row(row).map_or(*end, |vertex| graph.starts[vertex + 1] as i64);
        Some(*end)
    });
    atomic::replace(path, &table.sources, |out| {
        let mut archive = ArchiveWriter::new(out);
        archive.add_byte_string("format", "csr")?;
        archive.add_array("shape", &[2], [table.rows as i64; 2])?;
        archive.add_array("indptr", &[table.rows + 1], std::iter::once(0).chain(ends))?;
        archive.add_array(
            "indices",
            &[graph.edges.len()],
            graph.edges.iter().map(|edge| rows.table_row(edge.to as usize) as i32),
        )?;
        archive.add_array("data", &[graph.edges.len()], graph.edges.iter().map(|edge| edge.weight))?;
        archive.finish()
    })
}
