//! Decides which vertices are processed side by side: by neighbouring GPU threads, or in neighbouring SIMD lanes.
//!
//! Each vertex has a slot, and `GROUP_SIZE` consecutive slots form a sampling group. For each negative sample, a group
//! draws one random vertex, and its members take that vertex and the following ones. Each member still meets
//! independent, uniform negative samples, but a group reads one run of memory and not sixteen scattered positions.
//!
//! Slots are sorted by degree, so that a group's members finish together. They are sorted only within a block of
//! `BLOCK_SIZE` consecutive vertices, so that the neighbours of a group's members stay close in memory.

use rayon::prelude::*;

use crate::umap::graph::Graph;

/// The number of slots in a sampling group.
pub const GROUP_SIZE: usize = 16;
/// The number of slots in a block.
pub const BLOCK_SIZE: usize = 256;

/// The vertex in each slot.
pub fn assign(graph: &Graph) -> Vec<u32> {
    let mut slots = vec![0; graph.vertices()];
    slots.par_chunks_mut(BLOCK_SIZE).enumerate().with_min_len(16).for_each(|(block, slots)| {
        let first_vertex = block * BLOCK_SIZE;
        // The sort key holds the degree above the vertex's offset in the block.
        for (offset, slot) in slots.iter_mut().enumerate() {
            let degree = graph.edges_of(first_vertex + offset).len().min(usize::from(u16::MAX));
            *slot = (degree * BLOCK_SIZE + offset) as u32;
        }
        slots.sort_unstable();
        for slot in slots {
            *slot = first_vertex as u32 + *slot % BLOCK_SIZE as u32;
        }
    });
    slots
}
