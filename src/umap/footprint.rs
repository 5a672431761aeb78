//! The host memory that a fit needs beside its matrix.

use super::Params;
use super::init::block_width;
use crate::util::capacity;
use crate::util::error::Result;
use crate::util::text::grouped;

/// A vertex has about this many edges for each of its neighbours, since not all are mutual.
const EDGES_PER_NEIGHBOR: f64 = 1.6;
/// A candidate, an arc and an edge are each an index and a float.
const PAIR_BYTES: f64 = 8.0;
/// A vertex's place in the order, its scale and where its edges start.
const VERTEX_BYTES: f64 = 24.0;

/// The peak, for lists of `width` neighbours.
fn peak_bytes(rows: usize, width: usize, params: &Params) -> f64 {
    let arcs = PAIR_BYTES * params.n_neighbors as f64;
    let graph = EDGES_PER_NEIGHBOR * arcs;
    // Arcs both ways; a scaled copy of the graph with four blocks of vectors; four sets of positions.
    let stages = [
        2.0 * arcs,
        graph + 16.0 * block_width(params.n_components) as f64,
        16.0 * params.n_components as f64,
    ];
    rows as f64 * (VERTEX_BYTES + PAIR_BYTES * width as f64 + graph + stages.into_iter().fold(0.0, f64::max))
}

/// The bytes that a fit needs beyond what it holds, or a refusal if they are not free. `held_pairs` are the
/// candidates and edges that an earlier fit has left, and this one reuses or replaces.
pub fn check(rows: usize, width: usize, params: &Params, held_pairs: usize) -> Result<f64> {
    let bytes = (peak_bytes(rows, width, params) - PAIR_BYTES * held_pairs as f64).max(0.0);
    capacity::check(bytes, || {
        format!(
            "a map of {} rows with n_neighbors {} and n_components {}",
            grouped(rows),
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
    fn ten_million_rows_of_256_neighbours_are_sized_beyond_32_bits() {
        let params = Params { n_neighbors: 256, ..Params::default() };
        assert_eq!(capacity::size(peak_bytes(10_000_000, 256, &params)), "94.4 GB");
        let refusal = check(capacity::MAX_ROWS, 256, &params, 0).unwrap_err().to_string();
        assert!(
            refusal
                .contains("2,000,000,000 rows with n_neighbors 256 and n_components 2 needs about 18900 GB"),
            "{refusal}"
        );
    }
}
