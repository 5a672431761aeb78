//! The mapping between the matrix's rows and the graph's vertices.
//!
//! The neighbour search chooses how to number the vertices, and the later stages keep that numbering. It never follows
//! the file's order, which would draw false groups in sorted data. After an approximate search, rows that are close in
//! the data have close vertex numbers, which makes good use of the processor's caches.

use crate::util::random;

/// A numbering of the rows as vertices, with its inverse.
pub struct Permutation {
    /// Each vertex's matrix row.
    pub rows: Vec<u32>,
    /// Each matrix row's vertex.
    pub vertices: Vec<u32>,
}

impl Permutation {
    /// From each vertex's matrix row.
    pub fn new(rows: Vec<u32>) -> Self {
        Self { vertices: random::inverse_permutation(&rows), rows }
    }
}
