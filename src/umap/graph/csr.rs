//! A weighted graph, stored as compressed sparse rows (CSR).

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::umap::Permutation;
use crate::umap::neighbors::NO_NEIGHBOR;

/// A weighted edge to the vertex `to`. Must match `Edge` in `shaders/graph/edge.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Edge {
    pub to: u32,
    pub weight: f32,
}

impl Edge {
    /// Merges two lists that are sorted by `to`. Yields each vertex that is in either, with its weight in the
    /// first list and in the second. A missing weight is 0.
    pub fn merged<'a>(
        mut first: &'a [Self],
        mut second: &'a [Self],
    ) -> impl Iterator<Item = (u32, [f32; 2])> {
        std::iter::from_fn(move || {
            let head =
                |edges: &[Self]| edges.first().copied().unwrap_or(Self { to: NO_NEIGHBOR, weight: 0.0 });
            let to = head(first).to.min(head(second).to);
            if to == NO_NEIGHBOR {
                return None;
            }
            let weights = [&mut first, &mut second].map(|edges| {
                let edge = head(edges);
                *edges = &edges[usize::from(edge.to == to)..];
                if edge.to == to { edge.weight } else { 0.0 }
            });
            Some((to, weights))
        })
    }
}

/// An adjacency list in CSR form. Each vertex's edges are sorted by `to`, and have positive weights. A
/// symmetric graph stores each edge at both of its ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    /// Where each vertex's edges begin, then where the last one's end.
    pub starts: Vec<usize>,
    pub edges: Vec<Edge>,
}

impl Graph {
    /// A graph whose vertex `v` has the edges that `edges_of(v)` yields. `edges_of` is called twice for each
    /// vertex: to count the edges, and to store them.
    pub fn collect<I: Iterator<Item = Edge>>(vertices: usize, edges_of: impl Fn(usize) -> I + Sync) -> Self {
        let degrees: Vec<usize> =
            (0..vertices).into_par_iter().with_min_len(1024).map(|vertex| edges_of(vertex).count()).collect();
        let starts = starts_from_degrees(degrees);
        let mut graph = Self { edges: crate::util::huge_pages::zeroed(starts[vertices]), starts };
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

    /// The vertex that `edges[index]` starts from.
    pub fn source_of(&self, index: usize) -> usize {
        self.starts.partition_point(|&start| start <= index) - 1
    }

    /// The edges of a range of vertices.
    pub fn edges_in(&self, vertices: &std::ops::Range<usize>) -> &[Edge] {
        &self.edges[self.starts[vertices.start]..self.starts[vertices.end]]
    }

    /// Calls `change` with each vertex and its edges, in parallel.
    pub fn update(&mut self, change: impl Fn(usize, &mut [Edge]) + Sync) {
        const BLOCK_VERTICES: usize = 1024;
        let vertices = self.vertices();
        let starts = &self.starts;
        let mut rest = &mut self.edges[..];
        let mut blocks = Vec::new();
        for first in (0..vertices).step_by(BLOCK_VERTICES) {
            let end = vertices.min(first + BLOCK_VERTICES);
            let (block, tail) = rest.split_at_mut(starts[end] - starts[first]);
            blocks.push((first..end, block));
            rest = tail;
        }
        blocks.into_par_iter().for_each(|(vertices, block)| {
            let base = starts[vertices.start];
            for vertex in vertices {
                change(vertex, &mut block[starts[vertex] - base..starts[vertex + 1] - base]);
            }
        });
    }

    /// The same graph, numbered by matrix row.
    pub fn by_row(&self, order: &Permutation) -> Self {
        let renumber = |edge: &Edge| Edge { to: order.rows[edge.to as usize], ..*edge };
        let mut graph = Self::collect(self.vertices(), |row| {
            self.edges_of(order.vertices[row] as usize).iter().map(renumber)
        });
        graph.update(|_, edges| edges.sort_unstable_by_key(|edge| edge.to));
        graph
    }
}

/// The running total of `degrees`, starting with 0: a graph's `starts`.
pub(super) fn starts_from_degrees(degrees: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut end = 0;
    let ends = degrees.into_iter().map(|degree| {
        end += degree;
        end
    });
    std::iter::once(0).chain(ends).collect()
}
