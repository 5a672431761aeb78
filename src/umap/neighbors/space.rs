//! Turns every metric into a plain distance between scaled rows.
//!
//! Cosine and correlation distance are half the squared distance between unit vectors. Unlike
//! 1 - dot, that keeps its precision for near-parallel rows.

use std::ops::Range;

use rayon::prelude::*;

use super::Metric;
use super::shortlist::Form;
use crate::linalg::Matrix;

/// The largest value is scaled to about 2^50: sums of squares stay finite, and differences 1e34
/// times smaller still have a square.
const SCALED_EXPONENT: i32 = 50;
/// Up to here, re-ranking costs more than the dot-product form saves.
const DIRECT_COLUMNS: usize = 16;
const CENTRE_SAMPLE: usize = 63;

pub struct Space {
    metric: Metric,
    /// A power of two, so that scaling rounds nothing.
    scale: f64,
    /// One more than the data has if a row has no direction: such rows point along the extra axis.
    pub columns: usize,
    /// Subtracted before dot products. A median, which outliers do not drag away from the data.
    pub centre: Vec<f32>,
}

impl Space {
    pub fn new(metric: Metric, queries: &Matrix, references: &Matrix, shuffled_rows: &[u32]) -> Self {
        let matrices =
            if std::ptr::eq(queries, references) { &[references][..] } else { &[queries, references] };
        let (largest, extra_axis) = if metric.ignores_shifts() {
            (
                matrices.iter().map(|matrix| matrix.largest_magnitude()).fold(f32::MIN_POSITIVE, f32::max),
                false,
            )
        } else {
            let lacks_direction =
                |row: &[f32]| is_flat(row) && (metric == Metric::Correlation || row[0] == 0.0);
            (
                1.0,
                matrices
                    .iter()
                    .any(|matrix| matrix.values().par_chunks(matrix.columns()).any(lacks_direction)),
            )
        };
        let scale = 2f64.powi(SCALED_EXPONENT - largest.log2().ceil() as i32);
        let mut space = Self {
            metric,
            scale,
            columns: references.columns() + usize::from(extra_axis),
            centre: Vec::new(),
        };

        let sampled = Points {
            space: &space,
            matrix: references,
            rows: &shuffled_rows[..shuffled_rows.len().min(CENTRE_SAMPLE)],
        };
        let sample = Matrix::from_values(space.columns, sampled.gather(0..sampled.len()));
        space.centre = (0..space.columns)
            .map(|column| {
                *sample
                    .column(column)
                    .collect::<Vec<_>>()
                    .select_nth_unstable_by(sample.rows() / 2, f32::total_cmp)
                    .1
            })
            .collect();
        space
    }

    pub fn first_form(&self) -> Form {
        match self.metric {
            Metric::Manhattan => Form::AbsoluteDifference,
            _ if self.columns <= DIRECT_COLUMNS => Form::SquaredDifference,
            _ => Form::DotProduct,
        }
    }

    /// The metric's distance, in the data's units, from a direct form's sum.
    pub fn distance_from(&self, sum: f32) -> f32 {
        let distance = match self.metric {
            Metric::Euclidean => f64::from(sum).sqrt() / self.scale,
            Metric::Manhattan => f64::from(sum) / self.scale,
            Metric::Cosine | Metric::Correlation => f64::from(sum) / (2.0 * self.scale * self.scale),
        };
        (distance as f32).min(f32::MAX)
    }

    /// A point's squared distance from the centre, shrunk by the worst rounding error of the dot
    /// product, the centring and the direct form together. With these for |x|² and |y|², the fast
    /// form never exceeds the direct one.
    pub fn shrunk_norm(&self, point: &[f32]) -> f32 {
        let error = (3 * self.columns + 16) as f64 * f64::from(f32::EPSILON) / 2.0;
        let centred = point.iter().zip(&self.centre).map(|(value, centre)| f64::from(value - centre));
        (centred.map(|value| value * value).sum::<f64>() * (1.0 - error).max(0.0)) as f32
    }

    fn place(&self, row: &[f32], point: &mut [f32]) {
        let mean = match self.metric {
            Metric::Euclidean | Metric::Manhattan => {
                return point
                    .iter_mut()
                    .zip(row)
                    .for_each(|(out, &value)| *out = (f64::from(value) * self.scale) as f32);
            }
            Metric::Cosine => 0.0,
            Metric::Correlation if is_flat(row) => f64::from(row[0]),
            Metric::Correlation => row.iter().copied().map(f64::from).sum::<f64>() / row.len() as f64,
        };
        let length = row.iter().map(|&value| (f64::from(value) - mean).powi(2)).sum::<f64>().sqrt();
        point.fill(0.0);
        if length > 0.0 {
            let scale = self.scale / length;
            point
                .iter_mut()
                .zip(row)
                .for_each(|(out, &value)| *out = ((f64::from(value) - mean) * scale) as f32);
        } else {
            point[row.len()] = self.scale as f32;
        }
    }
}

fn is_flat(row: &[f32]) -> bool {
    row.iter().all(|&value| value == row[0])
}

/// Some rows of a matrix, seen in a space. A point's id is its index in `rows`.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub space: &'a Space,
    pub matrix: &'a Matrix,
    pub rows: &'a [u32],
}

impl Points<'_> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn same_as(&self, other: &Points<'_>) -> bool {
        std::ptr::eq(self.matrix, other.matrix) && self.rows == other.rows
    }

    /// Writes a point to the front of `out`.
    pub fn write(&self, id: usize, out: &mut [f32]) {
        self.space.place(self.matrix.row(self.rows[id] as usize), &mut out[..self.space.columns]);
    }

    pub fn gather(&self, ids: Range<usize>) -> Vec<f32> {
        let mut points = vec![0.0; ids.len() * self.space.columns];
        points
            .par_chunks_mut(self.space.columns)
            .zip(ids)
            .with_min_len(256)
            .for_each(|(out, id)| self.write(id, out));
        points
    }
}
