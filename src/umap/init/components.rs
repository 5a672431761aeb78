//! A spectral start for a graph in several pieces: each is laid out alone, in a ball whose size
//! follows its share of the rows, and the balls are placed by PCA of the pieces' centroids.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::spectral;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::linalg::{Matrix, pca};
use crate::progress::{Monitor, Stage};
use crate::random;
use crate::umap::graph::{Edge, Graph};

/// Below this, a piece other than the largest is solved before the GPU would have been set up for it.
const GPU_VERTICES: usize = 4096;
/// Only the largest balls are pushed apart, since that costs the square of their number.
const SEPARATED_BALLS: usize = 400;
const SEPARATION_ROUNDS: usize = 50;
const CENTROID_SAMPLE: usize = 2000;

/// `None` if the largest piece's modes do not settle.
pub fn lay_out(
    data: &Matrix,
    graph: &Graph,
    dimensions: usize,
    key: u32,
    gpu: Option<&Gpu>,
    monitor: &dyn Monitor,
) -> Result<Option<Matrix>> {
    let pieces = connected_components(graph);
    let mut places = vec![0; graph.vertices()];
    pieces
        .iter()
        .for_each(|piece| (0..).zip(piece).for_each(|(place, &vertex)| places[vertex as usize] = place));

    let solve = |index: usize, gpu: Option<&Gpu>, progress: &dyn Fn(f32) -> Result<()>| {
        let (piece, key) = (&pieces[index], random::draw(key, index as u32));
        let noise = || Matrix::noise(piece.len(), dimensions, key);
        if piece.len() <= spectral::block_width(dimensions) + 1 {
            return Ok(Some(noise()));
        }
        let renumbered = |edge: &Edge| Edge { to: places[edge.to as usize], ..*edge };
        let graph =
            Graph::collect(piece.len(), |place| graph.edges_of(piece[place] as usize).iter().map(renumbered));
        let modes = spectral::modes(graph, dimensions, key, gpu, progress)?;
        Ok(modes.or_else(|| (index > 0).then(|| pca::project(&data.select_rows(piece), dimensions))))
    };
    // All at once: a piece spends most of its time waiting for the GPU or for one core.
    let reported = AtomicU32::new(0);
    let shapes = (0..pieces.len()).into_par_iter().with_max_len(1).map(|index| {
        let progress = |done: f32| {
            if index == 0 {
                reported.store(done.to_bits(), Relaxed);
            }
            monitor.progress(Stage::Init, f32::from_bits(reported.load(Relaxed)))
        };
        solve(index, gpu.filter(|_| index == 0 || pieces[index].len() >= GPU_VERTICES), &progress)
    });
    let Some(mut shapes) = shapes.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
    if pieces.len() == 1 {
        return Ok(shapes.pop());
    }

    let radii: Vec<f32> = pieces
        .iter()
        .map(|piece| {
            0.5 * (piece.len() as f32 / graph.vertices() as f32).powf(1.0 / dimensions.min(3) as f32)
        })
        .collect();
    let centres = centres(data, &pieces, &radii, dimensions, key);
    let mut positions = Matrix::zeros(graph.vertices(), dimensions);
    for (index, (piece, shape)) in pieces.iter().zip(&shapes).enumerate() {
        let scale = radii[index] / shape.largest_magnitude().max(f32::MIN_POSITIVE);
        for (place, &vertex) in piece.iter().enumerate() {
            let offsets = centres.row(index).iter().zip(shape.row(place));
            positions
                .row_mut(vertex as usize)
                .iter_mut()
                .zip(offsets)
                .for_each(|(out, (centre, offset))| *out = centre + scale * offset);
        }
    }
    Ok(Some(positions))
}

/// Each component's vertices in rising order, largest component first.
fn connected_components(graph: &Graph) -> Vec<Vec<u32>> {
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
        for edge in graph.edges_of(vertex as usize).iter().take_while(|edge| edge.to < vertex) {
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

fn centres(data: &Matrix, pieces: &[Vec<u32>], radii: &[f32], dimensions: usize, key: u32) -> Matrix {
    let centroid = |piece: &Vec<u32>| {
        let sample = piece.iter().step_by(piece.len().div_ceil(CENTROID_SAMPLE));
        let share = 1.0 / sample.len() as f64;
        let mut mean = vec![0.0; data.columns()];
        sample.for_each(|&row| {
            mean.iter_mut()
                .zip(data.row(row as usize))
                .for_each(|(mean, &value)| *mean += share * f64::from(value))
        });
        mean.into_iter().map(|mean| mean as f32)
    };
    let mut centres = pca::project(
        &Matrix::from_values(data.columns(), pieces.par_iter().flat_map_iter(centroid).collect()),
        dimensions,
    );
    let reach = centres.largest_magnitude().max(f32::MIN_POSITIVE);
    // The noise gives pieces with one centroid, such as nested rings, a direction to part in.
    for (index, value) in centres.values_mut().iter_mut().enumerate() {
        *value = *value / reach + 1e-3 * random::signed_unit(key, index);
    }
    separate(&mut centres, &radii[..radii.len().min(SEPARATED_BALLS)]);
    centres
}

/// Pushes overlapping balls apart; the smaller of a pair gives way more.
fn separate(centres: &mut Matrix, radii: &[f32]) {
    for _ in 0..SEPARATION_ROUNDS {
        let mut settled = true;
        for (a, b) in (0..radii.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let distance =
                centres.row(a).iter().zip(centres.row(b)).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt();
            let contact = radii[a] + radii[b];
            if distance < 0.99 * contact && distance > 0.0 {
                settled = false;
                for axis in 0..centres.columns() {
                    let push =
                        (centres.row(a)[axis] - centres.row(b)[axis]) / distance * (1.0 - distance / contact);
                    centres.row_mut(a)[axis] += push * radii[b];
                    centres.row_mut(b)[axis] -= push * radii[a];
                }
            }
        }
        if settled {
            break;
        }
    }
}
