//! A graph on the GPU, cut at vertices into parts of one piece each.

use std::ops::Range;

use super::{Edge, Graph};
use crate::gpu::{Batch, Buffer, Gpu};
use crate::util::error::Result;

pub struct Part {
    pub(super) vertices: Range<usize>,
    /// Its starts and edges, unless they must be uploaded for each use.
    pub(super) kept: Option<[Buffer; 2]>,
}

impl Part {
    /// All of `graph`, kept as far as there is room.
    pub fn all_of(graph: &Graph, gpu: &Gpu) -> Vec<Self> {
        let part = |vertices: Range<usize>| {
            let mut part = Self { vertices, kept: None };
            if gpu.has_room(size_of_val(graph.edges_in(&part.vertices))) {
                part.kept = gpu.keep(part.buffers(graph, gpu));
            }
            part
        };
        cut(&graph.starts, 0..graph.vertices(), gpu).into_iter().map(part).collect()
    }

    /// Lets `dispatch` add work on each part's vertices, starts and edges to a batch.
    pub fn for_each(
        parts: &[Self],
        graph: &Graph,
        batch: &mut Batch<'_>,
        dispatch: impl Fn(&mut Batch<'_>, &Range<usize>, &[Buffer; 2]),
    ) -> Result<()> {
        for part in parts {
            let buffers = part.buffers(graph, batch.gpu);
            dispatch(batch, &part.vertices, &buffers);
            // A batch holds on to its buffers, so it may have only one streamed part.
            if part.kept.is_none() {
                std::mem::replace(batch, batch.gpu.batch()).finish()?;
            }
        }
        Ok(())
    }

    /// Where each vertex's edges begin and end, counted from the part's first, and the edges.
    fn buffers(&self, graph: &Graph, gpu: &Gpu) -> [Buffer; 2] {
        self.kept.clone().unwrap_or_else(|| {
            [
                gpu.upload(&local_starts(&graph.starts, &self.vertices)),
                gpu.upload(graph.edges_in(&self.vertices)),
            ]
        })
    }
}

/// Ranges whose edges fit one piece, or that hold one vertex.
pub(super) fn cut(starts: &[usize], vertices: Range<usize>, gpu: &Gpu) -> Vec<Range<usize>> {
    let (mut ranges, mut first) = (Vec::new(), vertices.start);
    let (most_edges, most_vertices) =
        (gpu.limits.piece_bytes() / size_of::<Edge>(), gpu.limits.piece_bytes() / 16);
    while first < vertices.end {
        let fitting =
            starts[first + 1..=vertices.end].partition_point(|end| end - starts[first] <= most_edges);
        let end = first + fitting.min(most_vertices).max(1);
        ranges.push(first..end);
        first = end;
    }
    ranges
}

pub(super) fn local_starts(starts: &[usize], vertices: &Range<usize>) -> Vec<u32> {
    starts[vertices.start..=vertices.end]
        .iter()
        .map(|start| (start - starts[vertices.start]) as u32)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_million_vertices_of_256_neighbours_are_cut_into_parts_with_32_bit_starts() {
        const DEGREE: usize = 2 * 255;
        let starts: Vec<usize> = (0..=10_000_000).map(|vertex| vertex * DEGREE).collect();
        assert!(starts[10_000_000] > u32::MAX as usize);
        for gpu in crate::testing::small_and_huge_gpus() {
            let parts = cut(&starts, 0..10_000_000, &gpu);
            assert_eq!(parts.iter().map(Range::len).sum::<usize>(), 10_000_000);
            for part in &parts {
                let edges = local_starts(&starts, part)[part.len()] as usize;
                assert!(
                    edges == part.len() * DEGREE && edges * size_of::<Edge>() <= gpu.limits.piece_bytes()
                );
            }
        }
    }
}
