//! A spectral start for a graph in several pieces: each is laid out alone, in a ball whose size
//! follows its share of the rows, and the balls are placed by PCA of the pieces' centroids.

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
        Ok(modes.or_else(|| (index > 0).then(|| pca::project(&rows_of(data, piece), dimensions))))
    };
    let large = pieces.partition_point(|piece| piece.len() >= GPU_VERTICES).max(1);
    let mut shapes = Vec::new();
    for index in 0..large {
        let Some(shape) =
            solve(index, gpu, &|done| monitor.progress(Stage::Init, (index as f32 + done) / large as f32))?
        else {
            return Ok(None);
        };
        shapes.push(shape);
    }
    let small = (large..pieces.len())
        .into_par_iter()
        .map(|index| solve(index, None, &|_| monitor.progress(Stage::Init, 1.0)));
    shapes.extend(small.collect::<Result<Vec<_>>>()?.into_iter().flatten());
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
    const UNSEEN: u32 = u32::MAX;
    let mut labels = vec![UNSEEN; graph.vertices()];
    let mut pieces: Vec<Vec<u32>> = Vec::new();
    let mut frontier = Vec::new();
    for seed in 0..graph.vertices() {
        if labels[seed] == UNSEEN {
            labels[seed] = pieces.len() as u32;
            pieces.push(Vec::new());
            frontier.push(seed);
            while let Some(vertex) = frontier.pop() {
                for next in graph.edges_of(vertex).iter().map(|edge| edge.to as usize) {
                    if labels[next] == UNSEEN {
                        labels[next] = labels[seed];
                        frontier.push(next);
                    }
                }
            }
        }
        pieces[labels[seed] as usize].push(seed as u32);
    }
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
    pieces
}

fn rows_of(data: &Matrix, rows: &[u32]) -> Matrix {
    Matrix::from_values(
        data.columns(),
        rows.iter().flat_map(|&row| data.row(row as usize)).copied().collect(),
    )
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
