//! A symmetric graph in compressed sparse rows.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

/// `Edge` in `shaders/common/edge.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Edge {
    pub to: u32,
    pub weight: f32,
}

/// Each vertex's edges are sorted by `to`, and have positive weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    /// Where each vertex's edges begin, then where the last one's end.
    pub starts: Vec<usize>,
    pub edges: Vec<Edge>,
}

impl Graph {
    /// A graph whose vertex `v` has the edges that `edges_of(v)` yields. That is called twice.
    pub fn collect<I: Iterator<Item = Edge>>(vertices: usize, edges_of: impl Fn(usize) -> I + Sync) -> Self {
        let degrees: Vec<usize> =
            (0..vertices).into_par_iter().with_min_len(1024).map(|vertex| edges_of(vertex).count()).collect();
        let starts = starts_from(degrees);
        let mut graph = Self { edges: bytemuck::zeroed_vec(starts[vertices]), starts };
        graph.update(|vertex, edges| {
            edges.iter_mut().zip(edges_of(vertex)).for_each(|(slot, edge)| *slot = edge)
        });
        graph
    }

    pub fn vertices(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn edges_of(&self, vertex: usize) -> &[Edge] {
        &self.edges[self.starts[vertex]..self.starts[vertex + 1]]
    }

    /// Changes every vertex's edges, in parallel.
    pub fn update(&mut self, change: impl Fn(usize, &mut [Edge]) + Sync) {
        const BLOCK: usize = 1024;
        let (starts, vertices, mut rest) = (&self.starts, self.vertices(), &mut self.edges[..]);
        let mut blocks = Vec::new();
        for first in (0..vertices).step_by(BLOCK) {
            let end = vertices.min(first + BLOCK);
            let (block, tail) = rest.split_at_mut(starts[end] - starts[first]);
            blocks.push((first..end, block));
            rest = tail;
        }
        blocks.into_par_iter().for_each(|(vertices, block)| {
            let base = starts[vertices.start];
            vertices.for_each(|vertex| {
                change(vertex, &mut block[starts[vertex] - base..starts[vertex + 1] - base])
            });
        });
    }

    /// Weights relative to the largest, without the edges too weak to fire once in `epochs`.
    pub fn pruned(&self, epochs: usize) -> Self {
        let largest = self.edges.par_iter().map(|edge| edge.weight).reduce(|| 0.0, f32::max);
        let least = 1.0 / epochs as f32;
        Self::collect(self.vertices(), |vertex| {
            self.edges_of(vertex)
                .iter()
                .map(move |edge| Edge { weight: edge.weight / largest, ..*edge })
                .filter(move |edge| edge.weight >= least)
        })
    }

    /// Where the edges of `vertices` begin and end, counted from the first of them, for a kernel.
    pub fn local_starts(&self, vertices: std::ops::Range<usize>) -> Vec<u32> {
        self.starts[vertices.start..=vertices.end]
            .iter()
            .map(|start| (start - self.starts[vertices.start]) as u32)
            .collect()
    }
}

pub(super) fn starts_from(degrees: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut end = 0;
    let ends = degrees.into_iter().map(|degree| {
        end += degree;
        end
    });
    std::iter::once(0).chain(ends).collect()
}
