//! Turns every metric into a plain distance between scaled rows.
//!
//! Cosine and correlation distance are half the squared distance between unit vectors. Unlike
//! 1 - dot, that keeps its precision for near-parallel rows.

use rayon::prelude::*;

use super::Metric;
use super::shortlist::Form;
use crate::error::{Error, Result};
use crate::linalg::{Matrix, prefetch, vectorised};

/// The largest value is scaled to about 2^50: sums of squares stay finite, and differences 1e34
/// times smaller still have a square. `shaders/common/halves.wgsl` relies on it.
const SCALED_EXPONENT: i32 = 50;
/// Up to here, re-ranking costs more than the dot-product form saves.
const DIRECT_COLUMNS: usize = 16;

/// How a direct form's sum becomes a distance.
#[derive(Clone, Copy)]
pub struct Measure {
    pub takes_root: bool,
    /// A length of 1, in the data's units.
    pub unit: f64,
}

impl Measure {
    /// The distance as a multiple of `unit`, which suits an f32 whatever the data's units are.
    #[inline(always)]
    pub fn length(self, sum: f32) -> f32 {
        if self.takes_root { sum.sqrt() } else { sum }
    }

    pub fn distance(self, sum: f32) -> f32 {
        ((f64::from(self.length(sum)) * self.unit) as f32).min(f32::MAX)
    }
}

pub struct Space {
    metric: Metric,
    /// A power of two, so that scaling rounds nothing.
    scale: f64,
    /// Their product is `scale`, which may not fit an f32.
    scale_factors: [f32; 2],
    /// One more than the data has if a row has no direction: such rows point along the extra axis.
    pub columns: usize,
    /// Subtracted before dot products. A median, which outliers do not drag away from the data.
    pub centre: Vec<f32>,
}

impl Space {
    /// How many of the first shuffled rows the centre is taken from.
    pub const CENTRE_SAMPLE: usize = 63;

    pub fn new(metric: Metric, queries: &Matrix, references: &Matrix, shuffled_rows: &[u32]) -> Result<Self> {
        let matrices =
            if std::ptr::eq(queries, references) { &[references][..] } else { &[queries, references] };
        let mut largest = f32::MIN_POSITIVE;
        for matrix in matrices {
            largest = largest.max(largest_finite(matrix)?);
        }
        let lacks_direction = |row: &[f32]| is_flat(row) && (metric == Metric::Correlation || row[0] == 0.0);
        let (largest, extra_axis) = if metric.ignores_shifts() {
            (largest, false)
        } else {
            (
                1.0,
                matrices
                    .iter()
                    .any(|matrix| matrix.values().par_chunks(matrix.columns()).any(lacks_direction)),
            )
        };
        let exponent = SCALED_EXPONENT - largest.log2().ceil() as i32;
        let (scale, scale_factors) =
            (2f64.powi(exponent), [exponent / 2, exponent - exponent / 2].map(|half| 2f32.powi(half)));
        let mut space = Self {
            metric,
            scale,
            scale_factors,
            columns: references.columns() + usize::from(extra_axis),
            centre: Vec::new(),
        };

        let sampled = Points {
            space: &space,
            matrix: references,
            rows: &shuffled_rows[..shuffled_rows.len().min(Self::CENTRE_SAMPLE)],
        };
        let mut sample = Matrix::zeros(sampled.len(), space.columns);
        (0..sampled.len()).for_each(|id| sampled.write(id, sample.row_mut(id)));
        space.centre = (0..space.columns)
            .map(|column| {
                *sample
                    .column(column)
                    .collect::<Vec<_>>()
                    .select_nth_unstable_by(sample.rows() / 2, f32::total_cmp)
                    .1
            })
            .collect();
        Ok(space)
    }

    pub fn first_form(&self) -> Form {
        match self.metric {
            Metric::Manhattan => Form::AbsoluteDifference,
            _ if self.columns <= DIRECT_COLUMNS => Form::SquaredDifference,
            _ => Form::DotProduct,
        }
    }

    pub fn measure(&self) -> Measure {
        match self.metric {
            Metric::Euclidean => Measure { takes_root: true, unit: self.scale.recip() },
            Metric::Manhattan => Measure { takes_root: false, unit: self.scale.recip() },
            Metric::Cosine | Metric::Correlation => {
                Measure { takes_root: false, unit: 0.5 / (self.scale * self.scale) }
            }
        }
    }

    /// The worst of the dot product, the centring and the direct form together, as a share of |x|² + |y|².
    #[inline(always)]
    pub fn rounding_error(&self) -> f64 {
        (3 * self.columns + 16) as f64 * f64::from(f32::EPSILON) / 2.0
    }

    /// A point's squared distance from the centre, shrunk by that error. With these for |x|² and |y|², the
    /// fast form never exceeds the direct one.
    #[inline(always)]
    pub fn shrunk_norm(&self, point: &[f32]) -> f32 {
        let error = self.rounding_error();
        let ((groups, rest), (centres, centre_rest)) =
            (point[..self.columns].as_chunks::<8>(), self.centre.as_chunks::<8>());
        let (square, mut lanes) = (|value: f32, centre: f32| f64::from(value - centre).powi(2), [0.0; 8]);
        for (group, centres) in groups.iter().zip(centres) {
            for lane in 0..8 {
                lanes[lane] += square(group[lane], centres[lane]);
            }
        }
        let rest: f64 = rest.iter().zip(centre_rest).map(|(&value, &centre)| square(value, centre)).sum();
        ((lanes.iter().sum::<f64>() + rest) * (1.0 - error).max(0.0)) as f32
    }

    #[inline(always)]
    pub fn subtract_centre(&self, point: &mut [f32]) {
        point.iter_mut().zip(&self.centre).for_each(|(value, centre)| *value -= centre);
    }

    #[inline(always)]
    pub fn place(&self, row: &[f32], point: &mut [f32]) {
        let mean = match self.metric {
            Metric::Euclidean | Metric::Manhattan => {
                let [first, second] = self.scale_factors;
                for (out, value) in point.iter_mut().zip(row) {
                    *out = value * first * second;
                }
                return;
            }
            Metric::Cosine => 0.0,
            Metric::Correlation if is_flat(row) => f64::from(row[0]),
            Metric::Correlation => sum_in_lanes(row, f64::from) / row.len() as f64,
        };
        let length = sum_in_lanes(row, |value| (f64::from(value) - mean).powi(2)).sqrt();
        let scale = if length > 0.0 { self.scale / length } else { 0.0 };
        for (out, &value) in point.iter_mut().zip(row) {
            *out = ((f64::from(value) - mean) * scale) as f32;
        }
        if let Some(extra_axis) = point.get_mut(row.len()) {
            *extra_axis = if length > 0.0 { 0.0 } else { self.scale as f32 };
        }
    }
}

fn largest_finite(matrix: &Matrix) -> Result<f32> {
    Some(matrix.largest_magnitude()).filter(|largest| largest.is_finite()).ok_or_else(|| {
        let index = matrix.values().iter().take_while(|value| value.is_finite()).count();
        let (row, column) = (index / matrix.columns(), index % matrix.columns());
        Error::Data(format!(
            "the matrix holds {} at row {row}, column {column}; every value must be finite",
            matrix.values()[index]
        ))
    })
}

/// Independent sums, which the compiler turns into SIMD.
#[inline(always)]
fn sum_in_lanes(values: &[f32], term: impl Fn(f32) -> f64) -> f64 {
    let ((groups, rest), mut lanes) = (values.as_chunks::<8>(), [0.0; 8]);
    for group in groups {
        for lane in 0..8 {
            lanes[lane] += term(group[lane]);
        }
    }
    lanes.iter().sum::<f64>() + rest.iter().map(|&value| term(value)).sum::<f64>()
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
        std::ptr::eq(self.matrix, other.matrix)
            && (std::ptr::eq(self.rows, other.rows) || self.rows == other.rows)
    }

    /// Writes a point to the front of `out`.
    #[inline(always)]
    pub fn write(&self, id: usize, out: &mut [f32]) {
        self.space.place(self.matrix.row(self.rows[id] as usize), &mut out[..self.space.columns]);
    }

    /// Fills `out` with the points from `first` on, `stride` apart, and returns their shrunk norms.
    pub fn write_all(&self, first: usize, out: &mut [f32], stride: usize) -> Vec<f32> {
        let mut norms = Vec::with_capacity(out.len() / stride);
        vectorised(
            #[inline(always)]
            || {
                // All the scattered reads come first, so that their cache misses overlap.
                for (id, point) in (first..).zip(out.chunks_mut(stride)) {
                    self.write(id, point);
                }
                for point in out.chunks(stride) {
                    norms.push(self.space.shrunk_norm(point));
                }
            },
        );
        norms
    }

    /// Calls the start of a point's row into the cache.
    #[inline(always)]
    pub fn prefetch(&self, id: usize) {
        let row = self.matrix.row(self.rows[id] as usize);
        (0..row.len().min(128)).step_by(16).for_each(|index| prefetch(row, index));
    }

    /// Writes a matrix row that lies at the mean of some points. With none, `row` is left as it is.
    pub fn write_mean(&self, ids: &[u32], row: &mut [f32]) {
        let (mut point, mut sums) = (vec![0.0; self.space.columns], vec![0.0; row.len()]);
        for &id in ids {
            self.write(id as usize, &mut point);
            sums.iter_mut().zip(&point).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        if !ids.is_empty() {
            row.iter_mut()
                .zip(sums)
                .for_each(|(out, sum)| *out = (sum / (ids.len() as f64 * self.space.scale)) as f32);
        }
    }
}
