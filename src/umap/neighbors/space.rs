//! Turns every metric into one of a few forms, between rows that are scaled or otherwise placed.
//!
//! Cosine and correlation distance are half the squared distance between unit vectors. Unlike
//! 1 - dot, that keeps its precision for near-parallel rows. Hellinger's and the haversine are
//! distances between unit vectors too. Dice's is Bray and Curtis's on zeros and ones, and Jaccard's
//! rises with it.

use rayon::prelude::*;

use super::distance_kernel::DistanceKernel;
use super::measure::{Curve, Measure};
use super::{Metric, MetricSpec};
use crate::linalg::{Matrix, prefetch, vectorised};
use crate::umap::external::NeighborLists;
use crate::util::error::{Error, Result};
use crate::util::text::counted;

/// The largest value is scaled to about 2^50: sums of squares stay finite, and differences 1e34
/// times smaller still have a square. `shaders/neighbors/f16.wgsl` relies on it.
const SCALED_EXPONENT: i32 = 50;
/// Up to here, re-ranking costs more than the dot-product form saves.
const DIRECT_COLUMNS: usize = 16;

/// New rows may be 2^4 times as large as the references, and are clamped beyond. Their own size
/// plays no part, or a row's neighbours would depend on the rows beside it.
const HEADROOM_EXPONENT: i32 = 4;

pub struct Space {
    pub metric: Metric,
    pub form: DistanceKernel,
    /// A power of two, so that scaling rounds nothing.
    scale: f64,
    /// Their product is `scale`, which may not fit an f32.
    scale_factors: [f32; 2],
    /// The largest magnitude that a point may have.
    reach: f32,
    /// One more than the data has if a row may have no direction: such rows point along the extra axis.
    pub columns: usize,
    /// Subtracted before dot products. A median, which outliers do not drag away from the data.
    pub centre: Vec<f32>,
}

impl Space {
    /// How many of the first shuffled rows the centre is taken from.
    pub const CENTRE_SAMPLE: usize = 63;

    pub fn new(
        gauge: MetricSpec,
        queries: &Matrix,
        references: &Matrix,
        shuffled_rows: &[u32],
    ) -> Result<Self> {
        let (metric, has_new_rows) = (gauge.metric, !std::ptr::eq(queries, references));
        let largest = check(metric, references)?.max(f32::MIN_POSITIVE);
        if has_new_rows {
            check(metric, queries)?;
        }
        let lacks_direction = |row: &[f32]| is_flat(row) && (metric == Metric::Correlation || row[0] == 0.0);
        let (largest, extra_axis) = match metric {
            Metric::Cosine | Metric::Correlation | Metric::Hellinger => {
                (0, has_new_rows || references.values().par_chunks(references.columns()).any(lacks_direction))
            }
            Metric::Haversine => (0, true),
            Metric::Jaccard | Metric::Dice => (0, false),
            _ => (largest.log2().ceil() as i32 + HEADROOM_EXPONENT * i32::from(has_new_rows), false),
        };
        let reach = SCALED_EXPONENT.min((96.0 / gauge.power.max(1.0)) as i32);
        let exponent = reach - largest;
        let mut space = Self {
            metric,
            form: DistanceKernel::of(gauge),
            scale: 2f64.powi(exponent),
            scale_factors: [exponent / 2, exponent - exponent / 2].map(|half| 2f32.powi(half)),
            reach: 2f32.powi(reach),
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

    pub fn first_form(&self) -> DistanceKernel {
        if self.form == DistanceKernel::SquaredDifference && self.columns > DIRECT_COLUMNS {
            DistanceKernel::DotProduct
        } else {
            self.form
        }
    }

    pub fn measure(&self) -> Measure {
        let (curve, unit) = match (self.metric, self.form) {
            (Metric::Euclidean, _) => (Curve::Root, self.scale.recip()),
            (_, DistanceKernel::PoweredDifference(power)) => (Curve::Power(power), self.scale.recip()),
            (Metric::Manhattan | Metric::Chebyshev, _) => (Curve::Straight, self.scale.recip()),
            (Metric::Cosine | Metric::Correlation, _) => (Curve::Straight, 0.5 / (self.scale * self.scale)),
            (Metric::Hellinger, _) => (Curve::Root, std::f64::consts::FRAC_1_SQRT_2 / self.scale),
            (Metric::Haversine, _) => (Curve::Arc(2.0 * self.scale as f32), 1.0),
            (Metric::Hamming, _) => (Curve::Straight, (self.columns as f64).recip()),
            (Metric::Jaccard, _) => (Curve::Jaccard, 1.0),
            _ => (Curve::Straight, 1.0),
        };
        Measure { curve, unit }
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
        match self.metric {
            Metric::Cosine => self.place_direction(row, point, f64::from),
            Metric::Correlation => {
                let mean = if is_flat(row) {
                    f64::from(row[0])
                } else {
                    sum_in_lanes(row, f64::from) / row.len() as f64
                };
                self.place_direction(row, point, |value| f64::from(value) - mean)
            }
            Metric::Hellinger => self.place_direction(row, point, |value| f64::from(value).sqrt()),
            Metric::Haversine => {
                let [(north, level), (east, front)] =
                    [row[0], row[1]].map(|angle| f64::from(angle).sin_cos());
                point.copy_from_slice(
                    &[level * front, level * east, north].map(|axis| (axis * self.scale) as f32),
                );
            }
            Metric::Jaccard | Metric::Dice => {
                for (out, &value) in point.iter_mut().zip(row) {
                    *out = f32::from(value != 0.0);
                }
            }
            _ => {
                let ([first, second], reach) = (self.scale_factors, self.reach);
                for (out, value) in point.iter_mut().zip(row) {
                    *out = (value * first * second).clamp(-reach, reach);
                }
            }
        }
    }

    #[inline(always)]
    fn place_direction(&self, row: &[f32], point: &mut [f32], component: impl Fn(f32) -> f64) {
        let length = sum_in_lanes(row, |value| component(value).powi(2)).sqrt();
        let scale = if length > 0.0 { self.scale / length } else { 0.0 };
        for (out, &value) in point.iter_mut().zip(row) {
            *out = (component(value) * scale) as f32;
        }
        if let Some(extra_axis) = point.get_mut(row.len()) {
            *extra_axis = if length > 0.0 { 0.0 } else { self.scale as f32 };
        }
    }
}

/// Returns the largest magnitude, if the metric can measure the matrix.
pub fn check(metric: Metric, matrix: &Matrix) -> Result<f32> {
    let refuse = |is_bad: fn(&f32) -> bool, rule: &str| {
        let Some(index) = matrix.values().par_iter().with_min_len(1 << 14).position_first(is_bad) else {
            return Ok(());
        };
        let (value, row, column) =
            (matrix.values()[index], index / matrix.columns(), index % matrix.columns());
        Err(Error::Data(format!("the matrix holds {value} at row {row}, column {column}; {rule}")))
    };
    let (largest, no_negative) =
        (matrix.largest_magnitude(), format!("the {metric} metric takes no negative value"));
    if !largest.is_finite() {
        refuse(|value| !value.is_finite(), "every value must be finite")?;
    }
    match metric {
        Metric::Hellinger => refuse(|&value| value < 0.0, &no_negative)?,
        Metric::Precomputed => refuse(|&value| f64::from(value) < -NeighborLists::ROUNDING, &no_negative)?,
        Metric::Haversine if matrix.columns() != 2 => {
            return Err(Error::Data(format!(
                "the haversine metric takes latitude and longitude alone, not {}",
                counted(matrix.columns(), "feature")
            )));
        }
        _ => {}
    }
    Ok(largest)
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

    /// Writes a matrix row that lies at the mean of some points. With none, or under a metric that asks
    /// only whether values are equal or zero, `row` is left as it is.
    pub fn write_mean(&self, ids: &[u32], row: &mut [f32]) {
        let (space, mut point) = (self.space, vec![0.0; self.space.columns]);
        if ids.is_empty() || matches!(space.metric, Metric::Hamming | Metric::Jaccard | Metric::Dice) {
            return;
        }
        let mut sums = vec![0.0; space.columns];
        for &id in ids {
            self.write(id as usize, &mut point);
            sums.iter_mut().zip(&point).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        if let (Metric::Haversine, &[front, east, north]) = (space.metric, &sums[..]) {
            return row.copy_from_slice(&[north.atan2(front.hypot(east)) as f32, east.atan2(front) as f32]);
        }
        for (out, sum) in row.iter_mut().zip(sums) {
            let mean = sum / (ids.len() as f64 * space.scale);
            *out = if space.metric == Metric::Hellinger { mean * mean } else { mean } as f32;
        }
    }
}
