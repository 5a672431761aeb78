//! Puts a graph's pieces together, in the frame of the data's principal components.

use rayon::prelude::*;

use crate::linalg::eigen::orthonormal;
use crate::linalg::{Matrix, best_turn, combine, inner_products};
use crate::util::random;

/// Only the largest balls are pushed apart, since that costs the square of their number.
const SEPARATED_BALLS: usize = 400;
/// Each piece gets a ball to itself, by its share of the rows. This is the radius for all of them,
/// where the scores reach about 1. Larger balls jostle each other out of place.
const RADIUS: f32 = 0.2;
const SEPARATION_ROUNDS: usize = 50;
/// A wave's kurtosis is 1.5, and that of a mode which singles out a share p of the rows about 1 / p.
const MAX_KURTOSIS: f64 = 5.0;

/// What a piece's own graph says of its shape.
pub enum Shape {
    /// Its slowest modes, which are only turned.
    Modes(Matrix),
    /// Orthonormal slow modes, which are mixed.
    Basis(Matrix),
    Unknown,
}

impl Shape {
    /// From a block of slow modes.
    pub fn new(block: &Matrix, dimensions: usize) -> Self {
        // Judged on the first two modes: later ones may well single out groups.
        let is_spread_out = |axis| {
            let moment = |power| block.column(axis).map(|value| f64::from(value).powi(power)).sum::<f64>();
            block.rows() as f64 * moment(4) <= MAX_KURTOSIS * moment(2).powi(2)
        };
        if (0..dimensions.min(2)).all(is_spread_out) {
            Self::Modes(block.leading_columns(dimensions))
        } else {
            orthonormal(block).map_or(Self::Unknown, Self::Basis)
        }
    }

    /// As near to the piece's centred `scores` as it can be, in any unit.
    fn fitted_to(&self, scores: Matrix) -> Matrix {
        match self {
            Self::Modes(modes) => {
                best_turn(modes, &scores).map_or_else(|| modes.clone(), |turn| combine(modes, &turn))
            }
            Self::Basis(basis) => combine(basis, &inner_products(basis, &scores)),
            Self::Unknown => scores,
        }
    }
}

/// `scores` are each vertex's principal components.
pub fn assemble(scores: &Matrix, pieces: &[Vec<u32>], shapes: &[Shape], key: u32) -> Matrix {
    let (dimensions, vertices, reach) = (scores.columns(), scores.rows(), reach_of(scores));
    let radius = |piece: &Vec<u32>| {
        RADIUS * (piece.len() as f32 / vertices as f32).powf(1.0 / dimensions.min(3) as f32)
    };
    let radii: Vec<f32> = pieces.iter().map(radius).collect();
    let fit = |((piece, shape), radius): ((&Vec<u32>, &Shape), &f32)| {
        let mut own = scores.select_rows(piece);
        let centre = own.centre();
        // One group keeps to its ball, clear of the others. Several spread as they do in the data.
        let size = match shape {
            Shape::Modes(_) => *radius,
            _ => radius.max((reach_of(&own) / reach).min(1.0)),
        };
        let mut offsets = shape.fitted_to(own);
        let unit = reach_of(&offsets);
        offsets.values_mut().iter_mut().for_each(|offset| *offset = size * tamed(*offset / unit));
        (centre, offsets)
    };
    let (centres, offsets): (Vec<_>, Vec<_>) = pieces.par_iter().zip(shapes).zip(&radii).map(fit).unzip();

    let mut centres = Matrix::from_values(dimensions, centres.concat());
    // The noise gives pieces with one centre, such as nested rings, a direction to part in.
    for (index, value) in centres.values_mut().iter_mut().enumerate() {
        *value = tamed(*value / reach) + 1e-3 * random::signed_unit(key, index);
    }
    separate(&mut centres, &radii[..radii.len().min(SEPARATED_BALLS)]);

    let mut positions = Matrix::zeros(vertices, dimensions);
    for ((piece, offsets), centre) in pieces.iter().zip(offsets).zip(centres.values().chunks(dimensions)) {
        for (&vertex, offsets) in piece.iter().zip(offsets.values().chunks(dimensions)) {
            let outs = positions.row_mut(vertex as usize).iter_mut().zip(centre).zip(offsets);
            outs.for_each(|((out, centre), offset)| *out = centre + offset);
        }
    }
    positions
}

/// A magnitude that all but a few strays stay within.
fn reach_of(scores: &Matrix) -> f32 {
    let rows = (0..scores.rows()).step_by(scores.rows().div_ceil(1 << 13));
    let mut sample: Vec<f32> = rows.flat_map(|row| scores.row(row)).map(|score| score.abs()).collect();
    let place = sample.len() * 99 / 100;
    sample.select_nth_unstable_by(place, f32::total_cmp).1.max(f32::MIN_POSITIVE)
}

/// Draws a stray in, so that it does not squeeze the rest when the start is scaled to its box.
fn tamed(value: f32) -> f32 {
    if value.abs() > 1.0 { value.signum() * (1.5 - 0.5 / value.abs().powi(2)) } else { value }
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
