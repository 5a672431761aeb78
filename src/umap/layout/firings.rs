//! Which of a window's edges fire in an epoch, for the CPU.
//!
//! An edge of relative weight w fires when floor((e + 1) w) > floor(e w). Deciding that for a run of
//! edges at once, a bit each, avoids a branch that would be mispredicted at every other edge.

use std::ops::Range;

use super::{Layout, MAX_WALK, fires};
use crate::linalg::prefetch;
use crate::umap::graph::Graph;
use crate::util::random;

const STRETCH: usize = 32;

#[derive(Default)]
pub struct Firings {
    /// The far ends of the edges that fire, in order. Then at least one more vertex, for idle lanes to read.
    pub targets: Vec<u32>,
    /// For each stretch of edges: how many fired before it, and which of its own do.
    stretches: Vec<(u32, u32)>,
    /// One for each target, after `weigh`.
    pub weights: Vec<f32>,
    first_edge: usize,
}

/// A vertex's way over `Firings::targets`.
#[derive(Clone, Copy, Default)]
pub struct Walk {
    pub first: u32,
    pub length: u32,
    /// At `end`, the walk goes on from `start`.
    pub start: u32,
    pub end: u32,
}

impl Firings {
    /// Also calls the targets' positions into the cache.
    #[inline(always)]
    pub fn find(
        &mut self,
        layout: &Layout<'_>,
        epoch: usize,
        vertices: Range<usize>,
        positions: &[f32],
        dimensions: usize,
    ) {
        let (edges, epoch, scale) = (layout.graph.edges_in(&vertices), epoch as f32, layout.weight_scale);
        self.first_edge = layout.graph.starts[vertices.start];
        self.targets.resize(self.targets.len().max(edges.len() + 1), 0);
        self.stretches.clear();
        let ((whole, rest), mut last) =
            (edges.as_chunks::<STRETCH>(), [bytemuck::Zeroable::zeroed(); STRETCH]);
        last[..rest.len()].copy_from_slice(rest);
        let (targets, mut fired) = (&mut self.targets[..], 0);
        for index in 0..=whole.len() {
            let (stretch, mut bits) = (whole.get(index).unwrap_or(&last), 0u32);
            // Taken out first, or the compiler leaves the last few to a scalar loop.
            let mut weights = [0.0; STRETCH];
            for (weight, edge) in weights.iter_mut().zip(stretch) {
                *weight = edge.weight;
            }
            (0..4).for_each(|line| prefetch(edges, (index + 4) * STRETCH + 8 * line));
            for (bit, weight) in weights.iter().enumerate() {
                bits |= u32::from(fires(weight * scale, epoch)) << bit;
            }
            self.stretches.push((fired as u32, bits));
            while bits != 0 {
                targets[fired] = stretch[bits.trailing_zeros() as usize].to;
                prefetch(positions, targets[fired] as usize * dimensions);
                (fired, bits) = (fired + 1, bits & (bits - 1));
            }
        }
    }

    pub fn weigh(&mut self, graph: &Graph) {
        self.weights.clear();
        for (first, &(_, mut bits)) in (self.first_edge..).step_by(STRETCH).zip(&self.stretches) {
            while bits != 0 {
                self.weights.push(graph.edges[first + bits.trailing_zeros() as usize].weight);
                bits &= bits - 1;
            }
        }
    }

    #[inline(always)]
    pub fn walk(&self, graph: &Graph, vertex: usize, key: u32) -> Walk {
        let (start, end) = (graph.starts[vertex], graph.starts[vertex + 1]);
        let first_edge = start + random::below(key, (end - start) as u32) as usize;
        let (within, first) = (self.before(start)..self.before(end), self.before(first_edge));
        let length = match first_edge + MAX_WALK {
            _ if end - start <= MAX_WALK => within.end - within.start,
            last if last <= end => self.before(last) - first,
            last => (within.end - first) + (self.before(start + last - end) - within.start),
        };
        Walk { first, length, start: within.start, end: within.end }
    }

    /// How many of the window's edges before this one fire.
    #[inline(always)]
    fn before(&self, edge: usize) -> u32 {
        let edge = edge - self.first_edge;
        let (earlier, bits) = self.stretches[edge / STRETCH];
        earlier + (bits & ((1 << (edge % STRETCH)) - 1)).count_ones()
    }
}
