//! Finds which of a block's edges are sampled in an epoch, for the CPU back end.
//!
//! An edge of relative weight w is sampled in epoch e when floor((e + 1) w) > floor(e w). Deciding that for a chunk of
//! edges at once, a bit each, avoids a branch that would be mispredicted at every other edge.

use std::ops::Range;

use super::MAX_WALK_EDGES;
use crate::linalg::prefetch;
use crate::umap::graph::Graph;
use crate::umap::layout::{LayoutProblem, is_sampled};
use crate::util::random;

/// The number of edges in a chunk: one for each bit of a `u32`.
const CHUNK_EDGES: usize = 32;

/// The edges of one block of vertices that are sampled in one epoch. The buffers are reused from block to block.
#[derive(Default)]
pub struct SampledEdges {
    /// The far ends of the sampled edges, in order. Then at least one more vertex, for idle SIMD lanes to read.
    pub targets: Vec<u32>,
    /// The weight of each sampled edge, after `load_weights`.
    pub weights: Vec<f32>,
    chunks: Vec<ChunkMask>,
    /// The index in the graph of the block's first edge.
    first_edge: usize,
}

/// Which edges of a chunk are sampled.
#[derive(Clone, Copy)]
struct ChunkMask {
    /// How many edges are sampled in the block's earlier chunks.
    sampled_before: u32,
    bits: u32,
}

/// The order in which a vertex visits its sampled edges, as indices into `SampledEdges::targets`.
#[derive(Clone, Copy, Default)]
pub struct Walk {
    pub first: u32,
    pub length: u32,
    /// The vertex's sampled edges are `start..end`. At `end`, the walk wraps round to `start`.
    pub start: u32,
    pub end: u32,
}

impl SampledEdges {
    /// Finds the sampled edges of `vertices`, and prefetches the positions of their targets.
    #[inline(always)]
    pub fn find(
        &mut self,
        problem: &LayoutProblem<'_>,
        epoch: usize,
        vertices: Range<usize>,
        positions: &[f32],
        dimensions: usize,
    ) {
        let edges = problem.graph.edges_in(&vertices);
        let epoch = epoch as f32;
        let weight_scale = problem.weight_scale;
        self.first_edge = problem.graph.starts[vertices.start];
        self.targets.resize(self.targets.len().max(edges.len() + 1), 0);
        self.chunks.clear();
        let (whole_chunks, remainder) = edges.as_chunks::<CHUNK_EDGES>();
        // The padding has weight 0, and so is never sampled.
        let mut last_chunk = [bytemuck::Zeroable::zeroed(); CHUNK_EDGES];
        last_chunk[..remainder.len()].copy_from_slice(remainder);
        let targets = &mut self.targets[..];
        let mut sampled = 0;
        for index in 0..=whole_chunks.len() {
            let chunk = whole_chunks.get(index).unwrap_or(&last_chunk);
            let mut bits = 0u32;
            // The weights are copied out first, or the compiler leaves the last few to a scalar loop.
            let mut weights = [0.0; CHUNK_EDGES];
            for (weight, edge) in weights.iter_mut().zip(chunk) {
                *weight = edge.weight;
            }
            (0..4).for_each(|cache_line| prefetch(edges, (index + 4) * CHUNK_EDGES + 8 * cache_line));
            for (bit, weight) in weights.iter().enumerate() {
                bits |= u32::from(is_sampled(weight * weight_scale, epoch)) << bit;
            }
            self.chunks.push(ChunkMask { sampled_before: sampled as u32, bits });
            while bits != 0 {
                targets[sampled] = chunk[bits.trailing_zeros() as usize].to;
                prefetch(positions, targets[sampled] as usize * dimensions);
                sampled += 1;
                bits &= bits - 1;
            }
        }
    }

    /// Fills `weights`, which only densMAP needs.
    pub fn load_weights(&mut self, graph: &Graph) {
        self.weights.clear();
        for (first_edge, chunk) in (self.first_edge..).step_by(CHUNK_EDGES).zip(&self.chunks) {
            let mut bits = chunk.bits;
            while bits != 0 {
                self.weights.push(graph.edges[first_edge + bits.trailing_zeros() as usize].weight);
                bits &= bits - 1;
            }
        }
    }

    /// The walk of `vertex`, which starts at a random one of its edges and passes at most `MAX_WALK_EDGES` of them.
    #[inline(always)]
    pub fn walk(&self, graph: &Graph, vertex: usize, random_key: u32) -> Walk {
        let (start, end) = (graph.starts[vertex], graph.starts[vertex + 1]);
        let first_edge = start + random::below(random_key, (end - start) as u32) as usize;
        let sampled = self.sampled_before(start)..self.sampled_before(end);
        let first = self.sampled_before(first_edge);
        let walk_end = first_edge + MAX_WALK_EDGES;
        let length = if end - start <= MAX_WALK_EDGES {
            sampled.end - sampled.start
        } else if walk_end <= end {
            self.sampled_before(walk_end) - first
        } else {
            (sampled.end - first) + (self.sampled_before(start + walk_end - end) - sampled.start)
        };
        Walk { first, length, start: sampled.start, end: sampled.end }
    }

    /// How many of the block's edges before the graph's edge number `edge` are sampled.
    #[inline(always)]
    fn sampled_before(&self, edge: usize) -> u32 {
        let edge = edge - self.first_edge;
        let chunk = self.chunks[edge / CHUNK_EDGES];
        chunk.sampled_before + (chunk.bits & ((1 << (edge % CHUNK_EDGES)) - 1)).count_ones()
    }
}
