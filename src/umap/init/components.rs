//! The spectral start, piece by piece: each connected component is solved alone, and then put where
//! the data's principal components have it.
//!
//! Where a small group hangs on by a few edges, a slow mode says only that, and not where the group
//! belongs. Such a piece takes the mix of its slow modes that is nearest to those components.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::placing::{self, Shape};
use super::{InitInput, spectral};
use crate::gpu::Gpu;
use crate::linalg::{Matrix, pca};
use crate::umap::graph::{Edge, Graph};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// Below this, a piece other than the largest is solved before the GPU would have been set up for it.
const GPU_VERTICES: usize = 4096;

/// `None` if the largest piece's modes do not settle.
pub fn lay_out(
    ground: InitInput<'_>,
    dimensions: usize,
    key: u32,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<Option<Matrix>> {
    let InitInput { data, rows, graph, least_weight } = ground;
    let pieces = connected_components(graph, least_weight);
    let mut places = vec![0; graph.vertices()];
    pieces
        .iter()
        .for_each(|piece| (0..).zip(piece).for_each(|(place, &vertex)| places[vertex as usize] = place));

    let solve = |index: usize, gpu: Option<&Gpu>, progress: &dyn Fn(f32) -> Result<()>| {
        let (piece, key) = (&pieces[index], random::draw(key, index as u32));
        if piece.len() <= spectral::block_width(dimensions) + 1 {
            return Ok(Some(Shape::Unknown));
        }
        let renumbered = |edge: &Edge| Edge { to: places[edge.to as usize], ..*edge };
        let graph = Graph::collect(piece.len(), |place| {
            graph
                .edges_of(piece[place] as usize)
                .iter()
                .filter(|edge| edge.weight >= least_weight)
                .map(renumbered)
        });
        let block = spectral::modes(graph, dimensions, key, gpu, progress)?;
        Ok(block.map(|block| Shape::new(&block, dimensions)).or((index > 0).then_some(Shape::Unknown)))
    };
    let reported = AtomicU32::new(0);
    let shape = |index| {
        let progress = |done: f32| {
            if index == 0 {
                reported.store(done.to_bits(), Relaxed);
            }
            monitor.progress(Stage::Init, f32::from_bits(reported.load(Relaxed)))
        };
        solve(index, gpu.filter(|_| index == 0 || pieces[index].len() >= GPU_VERTICES), &progress)
    };
    // A piece spends most of its time waiting for the GPU or for one core, so all go at once if they fit.
    let bytes =
        size_of_val(&graph.edges[..]) + graph.vertices() * (2 * spectral::block_width(dimensions) + 1) * 4;
    let shapes = || -> Result<Option<Vec<_>>> {
        if gpu.is_none_or(|gpu| gpu.has_room(bytes)) {
            (0..pieces.len()).into_par_iter().with_max_len(1).map(shape).collect()
        } else {
            (0..pieces.len()).map(shape).collect()
        }
    };
    // Beside a GPU the cores have time to spare, even if the scores are then not needed.
    let scores = || pca::project(data, dimensions).select_rows(rows);
    let (shapes, early_scores) = rayon::join(shapes, || gpu.map(|_| scores()));
    Ok(shapes?.map(|shapes| match &shapes[..] {
        [Shape::Modes(modes)] => modes.clone(),
        _ => placing::assemble(&early_scores.unwrap_or_else(scores), &pieces, &shapes, key),
    }))
}

/// Each component's vertices in rising order, largest component first.
fn connected_components(graph: &Graph, least_weight: f32) -> Vec<Vec<u32>> {
    // Union-find on all cores. A root only ever hangs under a lower one, so each component ends
    // with its lowest vertex as the root, whatever the order of the work.
    let parents: Vec<AtomicU32> = (0..graph.vertices() as u32).map(AtomicU32::new).collect();
    let root_of = |mut vertex: u32| loop {
        let parent = parents[vertex as usize].load(Relaxed);
        let grandparent = parents[parent as usize].load(Relaxed);
        if parent == grandparent {
            return parent;
        }
        parents[vertex as usize].store(grandparent, Relaxed);
        vertex = grandparent;
    };
    (0..graph.vertices() as u32).into_par_iter().with_min_len(1024).for_each(|vertex| {
        let earlier = graph.edges_of(vertex as usize).iter().take_while(|edge| edge.to < vertex);
        for edge in earlier.filter(|edge| edge.weight >= least_weight) {
            loop {
                let (own, theirs) = (root_of(vertex), root_of(edge.to));
                let (low, high) = (own.min(theirs), own.max(theirs));
                if low == high || parents[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok()
                {
                    break;
                }
            }
        }
    });
    let (mut pieces, mut piece_of_root) = (Vec::<Vec<u32>>::new(), vec![0; graph.vertices()]);
    for vertex in 0..graph.vertices() as u32 {
        let root = root_of(vertex);
        if root == vertex {
            piece_of_root[root as usize] = pieces.len();
            pieces.push(Vec::new());
        }
        pieces[piece_of_root[root as usize]].push(vertex);
    }
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    pieces
}
