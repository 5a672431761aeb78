//! Estimates the host memory that a fit needs in addition to its matrix.

use super::Params;
use super::init::block_width;
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::text::format_count;

/// A vertex has about this many edges for each of its neighbours, since not all are mutual.
const EDGES_PER_NEIGHBOR: f64 = 1.6;
/// The size of an entry in a neighbour list or in a graph: an index and a float.
const ENTRY_BYTES: f64 = 8.0;
/// The size of a vertex's entries in the permutation, its rho and sigma, and the index of its first edge.
const VERTEX_BYTES: f64 = 24.0;

/// The most bytes that a fit holds at once, with neighbour lists of this `width`.
fn peak_bytes(rows: usize, width: usize, params: &Params) -> f64 {
    // All of these are bytes for one row.
    let directed_edges = ENTRY_BYTES * params.n_neighbors as f64;
    let graph = EDGES_PER_NEIGHBOR * directed_edges;
    // The graph stage holds the directed edges both ways.
    let graph_scratch = 2.0 * directed_edges;
    // The spectral initialisation holds a scaled copy of the graph, and four blocks of vectors.
    let init_scratch = graph + 16.0 * block_width(params.n_components) as f64;
    // The layout holds four sets of positions.
    let layout_scratch = 16.0 * params.n_components as f64;
    let scratch = graph_scratch.max(init_scratch).max(layout_scratch);
    rows as f64 * (VERTEX_BYTES + ENTRY_BYTES * width as f64 + graph + scratch)
}

/// The bytes that a fit must still allocate, or an error if so many are not free. `cached_entries` counts the
/// neighbours and edges that an earlier fit has left, and that this one reuses or replaces.
pub fn check(rows: usize, width: usize, params: &Params, cached_entries: usize) -> Result<f64> {
    let bytes = (peak_bytes(rows, width, params) - ENTRY_BYTES * cached_entries as f64).max(0.0);
    capacity::check_memory(bytes, || {
        format!(
            "a map of {} rows with n_neighbors {} and n_components {}",
            format_count(rows),
            params.n_neighbors,
            params.n_components
        )
    })?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn estimates_of_more_than_four_gigabytes_do_not_overflow() {
        let params = Params { n_neighbors: 256, ..Params::default() };
        assert_eq!(capacity::format_bytes(peak_bytes(10_000_000, 256, &params)), "94.4 GB");
        let message = check(capacity::MAX_ROWS, 256, &params, 0).unwrap_err().to_string();
        assert!(
            message
                .contains("2,000,000,000 rows with n_neighbors 256 and n_components 2 needs about 18900 GB"),
            "{message}"
        );
    }
}
