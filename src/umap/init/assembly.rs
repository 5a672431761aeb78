//! Assembles the layouts of a graph's connected components into one, in the frame of the data's PCA scores.
//! Each component gets a ball around its mean score, and overlapping balls are pushed apart.

use rayon::prelude::*;

use crate::linalg::eigen::orthonormal;
use crate::linalg::{Matrix, combine_columns, inner_products, procrustes_rotation, sum_over_rows};
use crate::util::random;

/// Only the largest balls are pushed apart, since that costs the square of their number.
const SEPARATED_BALLS: usize = 400;
/// The radius of a ball that holds all rows, where the scores extend to about 1. A component's ball is
/// smaller, by its share of the rows. Larger balls would push each other out of place.
const RADIUS: f32 = 0.2;
const SEPARATION_ROUNDS: usize = 50;
/// An eigenvector with a higher kurtosis singles out a cluster. A sine wave's kurtosis is 1.5, and that of a
/// vector which singles out a share p of the rows is about 1 / p.
const MAX_KURTOSIS: f64 = 5.0;

/// What a component's own graph says about its shape.
pub enum ComponentShape {
    /// The leading eigenvectors, which are a good layout as they are. They are only rotated.
    Eigenvectors(Matrix),
    /// An orthonormal basis of the leading eigenvectors, on to which the PCA scores are projected.
    Basis(Matrix),
    /// The component is too small, or its eigenvectors did not converge. Its PCA scores are used.
    Unknown,
}

impl ComponentShape {
    /// Chooses how to use a block of leading eigenvectors.
    pub fn new(block: &Matrix, dimensions: usize) -> Self {
        // Only the first two eigenvectors are tested: later ones often single out a cluster.
        let is_spread_out = |axis| {
            let square = |row| f64::from(block.row(row)[axis]).powi(2);
            let fourth_moment = sum_over_rows(block.rows(), |row| square(row).powi(2));
            block.rows() as f64 * fourth_moment <= MAX_KURTOSIS * sum_over_rows(block.rows(), square).powi(2)
        };
        if (0..dimensions.min(2)).all(is_spread_out) {
            Self::Eigenvectors(block.leading_columns(dimensions))
        } else {
            orthonormal(block).map_or(Self::Unknown, Self::Basis)
        }
    }

    /// The layout of this shape that is nearest to the component's centred PCA `scores`, at an arbitrary
    /// scale.
    fn fitted_to(&self, scores: Matrix) -> Matrix {
        match self {
            Self::Eigenvectors(eigenvectors) => procrustes_rotation(eigenvectors, &scores)
                .map_or_else(|| eigenvectors.clone(), |rotation| combine_columns(eigenvectors, &rotation)),
            Self::Basis(basis) => combine_columns(basis, &inner_products(basis, &scores)),
            Self::Unknown => scores,
        }
    }
}

/// Each vertex's position. `scores` holds each vertex's PCA scores, and `components` each component's
/// vertices, largest component first.
pub fn assemble(scores: &Matrix, components: &[Vec<u32>], shapes: &[ComponentShape], key: u32) -> Matrix {
    let dimensions = scores.columns();
    let vertices = scores.rows();
    let extent = robust_extent(scores);
    let radius = |component: &Vec<u32>| {
        RADIUS * (component.len() as f32 / vertices as f32).powf(1.0 / dimensions.min(3) as f32)
    };
    let radii: Vec<f32> = components.iter().map(radius).collect();
    let fit = |((component, shape), radius): ((&Vec<u32>, &ComponentShape), &f32)| {
        let mut component_scores = scores.select_rows(component);
        let centre = component_scores.centre();
        // A component that is one cluster stays inside its ball. Any other spreads as far as it does in the data.
        let size = match shape {
            ComponentShape::Eigenvectors(_) => *radius,
            _ => radius.max((robust_extent(&component_scores) / extent).min(1.0)),
        };
        let mut offsets = shape.fitted_to(component_scores);
        let offset_extent = robust_extent(&offsets);
        for offset in offsets.values_mut() {
            *offset = size * squash_outlier(*offset / offset_extent);
        }
        (centre, offsets)
    };
    let (centres, offsets): (Vec<_>, Vec<_>) = components.par_iter().zip(shapes).zip(&radii).map(fit).unzip();

    let mut centres = Matrix::from_values(dimensions, centres.concat());
    // The noise gives components with the same centre, such as nested rings, a direction to separate in.
    for (index, value) in centres.values_mut().iter_mut().enumerate() {
        *value = squash_outlier(*value / extent) + 1e-3 * random::signed_unit(key, index);
    }
    separate(&mut centres, &radii[..radii.len().min(SEPARATED_BALLS)]);

    let mut positions = Matrix::zeros(vertices, dimensions);
    for ((component, offsets), centre) in
        components.iter().zip(offsets).zip(centres.values().chunks(dimensions))
    {
        for (&vertex, offsets) in component.iter().zip(offsets.values().chunks(dimensions)) {
            let outs = positions.row_mut(vertex as usize).iter_mut().zip(centre).zip(offsets);
            for ((out, centre), offset) in outs {
                *out = centre + offset;
            }
        }
    }
    positions
}

/// The 99th percentile of the absolute values, from a sample of the rows. It is never 0.
fn robust_extent(scores: &Matrix) -> f32 {
    let rows = (0..scores.rows()).step_by(scores.rows().div_ceil(1 << 13));
    let mut sample: Vec<f32> = rows.flat_map(|row| scores.row(row)).map(|score| score.abs()).collect();
    let rank = sample.len() * 99 / 100;
    let (_, percentile, _) = sample.select_nth_unstable_by(rank, f32::total_cmp);
    percentile.max(f32::MIN_POSITIVE)
}

/// Compresses values beyond ±1 to within ±1.5, so that an outlier does not squeeze the other points when the
/// positions are scaled to 0..10.
fn squash_outlier(value: f32) -> f32 {
    if value.abs() > 1.0 { value.signum() * (1.5 - 0.5 / value.abs().powi(2)) } else { value }
}

/// Pushes overlapping balls apart; the smaller of a pair gives way more.
fn separate(centres: &mut Matrix, radii: &[f32]) {
    for _ in 0..SEPARATION_ROUNDS {
        let mut is_separated = true;
        for (a, b) in (0..radii.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let distance =
                centres.row(a).iter().zip(centres.row(b)).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt();
            let contact = radii[a] + radii[b];
            if distance < 0.99 * contact && distance > 0.0 {
                is_separated = false;
                for axis in 0..centres.columns() {
                    let push =
                        (centres.row(a)[axis] - centres.row(b)[axis]) / distance * (1.0 - distance / contact);
                    centres.row_mut(a)[axis] += push * radii[b];
                    centres.row_mut(b)[axis] -= push * radii[a];
                }
            }
        }
        if is_separated {
            break;
        }
    }
}
