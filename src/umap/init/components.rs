//! Spectral initialisation of a graph that may be disconnected. Each connected component is embedded alone,
//! and then placed where PCA of the data puts it.
//!
//! If a small cluster is attached by only a few edges, a leading eigenvector merely singles it out, and does
//! not say where it belongs. Such a component takes the linear combination of its eigenvectors that is
//! nearest to the PCA scores.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::assembly::{self, ComponentShape};
use super::{InitInput, spectral};
use crate::gpu::Gpu;
use crate::linalg::Matrix;
use crate::umap::graph::{Edge, Graph};
use crate::util::error::Result;
use crate::util::progress::{Monitor, Stage};
use crate::util::random;

/// A smaller component is solved on the CPU, which is quicker than setting up the GPU for it. The largest
/// component may always use the GPU.
const MIN_GPU_VERTICES: usize = 16_384;

/// Each vertex's position, at an arbitrary scale. `None` if the largest component's eigenvectors do not
/// converge.
pub fn spectral_layout(
    input: InitInput<'_>,
    dimensions: usize,
    key: u32,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<Option<Matrix>> {
    let InitInput { graph, min_weight: least_weight, .. } = input;
    let components = connected_components(graph, least_weight);
    // Each vertex's index within its component.
    let mut local_indices = vec![0; graph.vertices()];
    for component in &components {
        for (local_index, &vertex) in (0..).zip(component) {
            local_indices[vertex as usize] = local_index;
        }
    }

    let solve = |index: usize, gpu: Option<&Gpu>, progress: &dyn Fn(f32) -> Result<()>| {
        let component = &components[index];
        let key = random::draw(key, index as u32);
        if component.len() <= spectral::block_width(dimensions) + 1 {
            return Ok(Some(ComponentShape::Unknown));
        }
        let renumbered = |edge: &Edge| Edge { to: local_indices[edge.to as usize], ..*edge };
        let graph = Graph::collect(component.len(), |local_index| {
            graph
                .edges_of(component[local_index] as usize)
                .iter()
                .filter(|edge| edge.weight >= least_weight)
                .map(renumbered)
        });
        let block = spectral::eigenvectors(graph, dimensions, key, gpu, progress)?;
        Ok(match block {
            Some(block) => Some(ComponentShape::new(&block, dimensions)),
            // Only the largest component has to converge.
            None if index == 0 => None,
            None => Some(ComponentShape::Unknown),
        })
    };
    // The progress shown is the largest component's. The others repeat it, to learn of a cancellation.
    let reported_progress = AtomicU32::new(0);
    let shape = |index| {
        let progress = |done: f32| {
            if index == 0 {
                reported_progress.store(done.to_bits(), Relaxed);
            }
            monitor.progress(Stage::Init, f32::from_bits(reported_progress.load(Relaxed)))
        };
        solve(index, gpu.filter(|_| index == 0 || components[index].len() >= MIN_GPU_VERTICES), &progress)
    };
    // A component spends most of its time waiting for the GPU or for one core, so all are solved
    // in parallel if they fit in GPU memory.
    let bytes =
        size_of_val(&graph.edges[..]) + graph.vertices() * (2 * spectral::block_width(dimensions) + 1) * 4;
    let shapes: Result<Option<Vec<_>>> = if gpu.is_none_or(|gpu| gpu.can_keep(bytes)) {
        (0..components.len()).into_par_iter().with_max_len(1).map(shape).collect()
    } else {
        (0..components.len()).map(shape).collect()
    };
    Ok(shapes?.map(|shapes| match &shapes[..] {
        [ComponentShape::Eigenvectors(eigenvectors)] => eigenvectors.clone(),
        _ => assembly::assemble(&input.scores(dimensions), &components, &shapes, key),
    }))
}

/// Each component's vertices in rising order, largest component first.
fn connected_components(graph: &Graph, least_weight: f32) -> Vec<Vec<u32>> {
    // Union-find on all cores. A root is only ever linked to a lower one, so each component ends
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
                let (root, other_root) = (root_of(vertex), root_of(edge.to));
                let (low, high) = (root.min(other_root), root.max(other_root));
                if low == high || parents[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok()
                {
                    break;
                }
            }
        }
    });
    let mut components: Vec<Vec<u32>> = Vec::new();
    let mut component_of_root = vec![0; graph.vertices()];
    for vertex in 0..graph.vertices() as u32 {
        let root = root_of(vertex);
        if root == vertex {
            component_of_root[root as usize] = components.len();
            components.push(Vec::new());
        }
        components[component_of_root[root as usize]].push(vertex);
    }
    components.sort_by_key(|component| std::cmp::Reverse(component.len()));
    components
}
