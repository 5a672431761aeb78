//! The numbering that the stages work in.
//!
//! The search chooses it, and the later stages take it over. It never follows the file's order, which
//! would draw false groups in sorted data. After an approximate search, near rows have near
//! vertices, which spares the caches.

use crate::util::random;

pub struct Permutation {
    /// Each vertex's matrix row.
    pub rows: Vec<u32>,
    /// Each matrix row's vertex.
    pub vertices: Vec<u32>,
}

impl Permutation {
    pub fn new(rows: Vec<u32>) -> Self {
        Self { vertices: random::inverse(&rows), rows }
    }
}
