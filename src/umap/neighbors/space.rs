//! Transforms rows into points between which every metric is one of a few `DistanceKernel`s.
//!
//! Most metrics only need the rows scaled. The cosine and correlation distances are half the squared distance
//! between unit vectors, which, unlike 1 - dot, keeps its precision for nearly parallel rows. The Hellinger and
//! haversine distances also follow from distances between unit vectors. The Dice distance is the Bray-Curtis
//! distance between rows of zeros and ones, and the Jaccard distance is an increasing function of it.

use rayon::prelude::*;

use super::conversion::{ConversionFunction, DistanceConversion};
use super::distance_kernel::DistanceKernel;
use super::{Metric, MetricSpec};
use crate::linalg::{Matrix, prefetch, vectorised};
use crate::umap::external::NeighborLists;
use crate::util::error::{Error, Result};
use crate::util::text::counted;

/// The largest value is scaled to about 2^50: sums of squares stay finite, and the square of a difference 1e34
/// times smaller does not underflow. `shaders/neighbors/f16.wgsl` relies on this value.
const SCALED_EXPONENT: i32 = 50;
/// With up to this many columns, re-ranking costs more than the dot-product kernel saves.
const MAX_DIRECT_COLUMNS: usize = 16;
/// Values in new rows may be 2^4 times as large as the references' largest, and are clamped beyond that. The new
/// rows do not affect the scale, or one new row's neighbours would depend on the other new rows.
const HEADROOM_EXPONENT: i32 = 4;

/// The transformation from matrix rows to the points that the search compares, for one metric and data set.
pub struct MetricSpace {
    pub metric: Metric,
    /// The direct kernel between two points.
    pub kernel: DistanceKernel,
    /// What values, or unit vectors, are multiplied by. It is a power of two, so that scaling rounds nothing.
    scale: f64,
    /// Two factors whose product is `scale`, which itself may not fit an f32.
    scale_factors: [f32; 2],
    /// The largest magnitude that a point's coordinate may have.
    max_coordinate: f32,
    /// The length of a point. It exceeds a row's by one under the haversine metric, and where a row may have no
    /// direction: such a row points along the extra axis.
    pub columns: usize,
    /// The point that is subtracted before dot products. It is a median, so outliers do not drag it off the data.
    pub centre: Vec<f32>,
}

impl MetricSpace {
    /// How many of the first shuffled rows the centre is computed from.
    pub const CENTRE_SAMPLE_SIZE: usize = 63;

    /// Fits the scale and the centre to `references`, whose rows `shuffled_rows` lists in random order. `queries`
    /// is the same matrix, or else holds new rows. Fails if the metric cannot take either matrix.
    pub fn new(
        spec: MetricSpec,
        queries: &Matrix,
        references: &Matrix,
        shuffled_rows: &[u32],
    ) -> Result<Self> {
        let metric = spec.metric;
        let has_new_rows = !std::ptr::eq(queries, references);
        let largest = check_values(metric, references)?.max(f32::MIN_POSITIVE);
        if has_new_rows {
            check_values(metric, queries)?;
        }
        let lacks_direction =
            |row: &[f32]| is_constant(row) && (metric == Metric::Correlation || row[0] == 0.0);
        let (data_exponent, has_extra_axis) = match metric {
            Metric::Cosine | Metric::Correlation | Metric::Hellinger => {
                (0, has_new_rows || references.values().par_chunks(references.columns()).any(lacks_direction))
            }
            Metric::Haversine => (0, true),
            Metric::Jaccard | Metric::Dice => (0, false),
            _ => (largest.log2().ceil() as i32 + HEADROOM_EXPONENT * i32::from(has_new_rows), false),
        };
        // A large Minkowski p needs smaller coordinates, for their p-th powers to stay finite.
        let max_exponent = SCALED_EXPONENT.min((96.0 / spec.power.max(1.0)) as i32);
        let exponent = max_exponent - data_exponent;
        let mut space = Self {
            metric,
            kernel: DistanceKernel::for_metric(spec),
            scale: 2f64.powi(exponent),
            scale_factors: [exponent / 2, exponent - exponent / 2].map(|half| 2f32.powi(half)),
            max_coordinate: 2f32.powi(max_exponent),
            columns: references.columns() + usize::from(has_extra_axis),
            centre: Vec::new(),
        };
        let sample = &shuffled_rows[..shuffled_rows.len().min(Self::CENTRE_SAMPLE_SIZE)];
        space.centre = PointSet { space: &space, matrix: references, rows: sample }.median();
        Ok(space)
    }

    /// The kernel for the first pass of a search: dot products where they are quicker, or else the direct kernel.
    pub fn fastest_kernel(&self) -> DistanceKernel {
        if self.kernel == DistanceKernel::SquaredDifference && self.columns > MAX_DIRECT_COLUMNS {
            DistanceKernel::DotProduct
        } else {
            self.kernel
        }
    }

    /// How the kernel's reduced distances become distances under the metric. The unit undoes the scaling of the rows.
    pub fn conversion(&self) -> DistanceConversion {
        let (function, unit) = match (self.metric, self.kernel) {
            (Metric::Euclidean, _) => (ConversionFunction::SquareRoot, self.scale.recip()),
            (_, DistanceKernel::PoweredDifference(power)) => {
                (ConversionFunction::PthRoot(power), self.scale.recip())
            }
            (Metric::Manhattan | Metric::Chebyshev, _) => (ConversionFunction::Identity, self.scale.recip()),
            (Metric::Cosine | Metric::Correlation, _) => {
                (ConversionFunction::Identity, 0.5 / (self.scale * self.scale))
            }
            (Metric::Hellinger, _) => {
                (ConversionFunction::SquareRoot, std::f64::consts::FRAC_1_SQRT_2 / self.scale)
            }
            (Metric::Haversine, _) => (ConversionFunction::ChordToAngle(2.0 * self.scale as f32), 1.0),
            (Metric::Hamming, _) => (ConversionFunction::Identity, (self.columns as f64).recip()),
            (Metric::Jaccard, _) => (ConversionFunction::DiceToJaccard, 1.0),
            // These distances do not depend on the scale. Minkowski's kernel is always matched above.
            (
                Metric::Canberra
                | Metric::BrayCurtis
                | Metric::Dice
                | Metric::Precomputed
                | Metric::Minkowski,
                _,
            ) => (ConversionFunction::Identity, 1.0),
        };
        DistanceConversion { function, unit }
    }

    /// The largest combined rounding error of the dot product, the centring and the direct kernel, as a
    /// fraction of |x|² + |y|².
    #[inline(always)]
    pub fn rounding_error(&self) -> f64 {
        (3 * self.columns + 16) as f64 * f64::from(f32::EPSILON) / 2.0
    }

    /// A point's squared distance from the centre, shrunk by `rounding_error`. With these for |x|² and |y|²,
    /// |x|² + |y|² - 2xy never exceeds the direct distance.
    #[inline(always)]
    pub fn shrunk_norm(&self, point: &[f32]) -> f32 {
        let error = self.rounding_error();
        let norm = sum_in_lanes(&point[..self.columns], &self.centre, |value, centre| {
            f64::from(value - centre).powi(2)
        });
        (norm * (1.0 - error).max(0.0)) as f32
    }

    #[inline(always)]
    pub fn subtract_centre(&self, point: &mut [f32]) {
        point.iter_mut().zip(&self.centre).for_each(|(value, centre)| *value -= centre);
    }

    /// Writes the point that stands for a matrix row.
    #[inline(always)]
    pub fn transform(&self, row: &[f32], point: &mut [f32]) {
        match self.metric {
            Metric::Cosine => self.write_direction(row, point, f64::from),
            Metric::Correlation => {
                let mean = if is_constant(row) {
                    f64::from(row[0])
                } else {
                    sum_in_lanes(row, row, |value, _| f64::from(value)) / row.len() as f64
                };
                self.write_direction(row, point, |value| f64::from(value) - mean)
            }
            Metric::Hellinger => self.write_direction(row, point, |value| f64::from(value).sqrt()),
            Metric::Haversine => {
                let (sin_latitude, cos_latitude) = f64::from(row[0]).sin_cos();
                let (sin_longitude, cos_longitude) = f64::from(row[1]).sin_cos();
                let on_sphere = [cos_latitude * cos_longitude, cos_latitude * sin_longitude, sin_latitude];
                point.copy_from_slice(&on_sphere.map(|coordinate| (coordinate * self.scale) as f32));
            }
            Metric::Jaccard | Metric::Dice => {
                for (out, &value) in point.iter_mut().zip(row) {
                    *out = f32::from(value != 0.0);
                }
            }
            _ => {
                let [first, second] = self.scale_factors;
                let limit = self.max_coordinate;
                for (out, value) in point.iter_mut().zip(row) {
                    *out = (value * first * second).clamp(-limit, limit);
                }
            }
        }
    }

    /// Maps each value of `row` by `component`, and writes the result normalised to the length `scale`.
    #[inline(always)]
    fn write_direction(&self, row: &[f32], point: &mut [f32], component: impl Fn(f32) -> f64) {
        let length = sum_in_lanes(row, row, |value, _| component(value).powi(2)).sqrt();
        let scale = if length > 0.0 { self.scale / length } else { 0.0 };
        for (out, &value) in point.iter_mut().zip(row) {
            *out = (component(value) * scale) as f32;
        }
        if let Some(extra_axis) = point.get_mut(row.len()) {
            *extra_axis = if length > 0.0 { 0.0 } else { self.scale as f32 };
        }
    }
}

/// Checks that `metric` can take `matrix`, and returns the largest magnitude in it.
pub fn check_values(metric: Metric, matrix: &Matrix) -> Result<f32> {
    let reject_any = |is_bad: fn(&f32) -> bool, rule: &str| {
        let Some(index) = matrix.values().par_iter().with_min_len(1 << 14).position_first(is_bad) else {
            return Ok(());
        };
        let value = matrix.values()[index];
        let (row, column) = (index / matrix.columns(), index % matrix.columns());
        Err(Error::Data(format!("the matrix holds {value} at row {row}, column {column}; {rule}")))
    };
    let largest = matrix.largest_magnitude();
    let no_negative = format!("the {metric} metric takes no negative value");
    if !largest.is_finite() {
        reject_any(|value| !value.is_finite(), "every value must be finite")?;
    }
    match metric {
        Metric::Hellinger => reject_any(|&value| value < 0.0, &no_negative)?,
        Metric::Precomputed => {
            reject_any(|&value| f64::from(value) < -NeighborLists::NEGATIVE_DISTANCE_TOLERANCE, &no_negative)?
        }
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

/// Sums `term` over the values of two equally long rows, in independent partial sums that the compiler turns
/// into SIMD.
#[inline(always)]
fn sum_in_lanes(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f64) -> f64 {
    let (a_groups, a_rest) = a.as_chunks::<32>();
    let (b_groups, b_rest) = b.as_chunks::<32>();
    let mut lanes = [0.0; 32];
    for (a, b) in a_groups.iter().zip(b_groups) {
        for lane in 0..32 {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let mut lanes: [f64; 8] =
        std::array::from_fn(|lane| (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 16] + lanes[lane + 24]));
    let (a_groups, a_rest) = a_rest.as_chunks::<8>();
    let (b_groups, b_rest) = b_rest.as_chunks::<8>();
    for (a, b) in a_groups.iter().zip(b_groups) {
        for lane in 0..8 {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    lanes.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum::<f64>()
}

fn is_constant(row: &[f32]) -> bool {
    row.iter().all(|&value| value == row[0])
}

/// Some rows of a matrix, which are transformed into points as they are read. A point's id is its index in `rows`.
#[derive(Clone, Copy)]
pub struct PointSet<'a> {
    pub space: &'a MetricSpace,
    pub matrix: &'a Matrix,
    pub rows: &'a [u32],
}

impl PointSet<'_> {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether both sets are the same rows of the same matrix, in the same order.
    pub fn same_as(&self, other: &PointSet<'_>) -> bool {
        std::ptr::eq(self.matrix, other.matrix)
            && (std::ptr::eq(self.rows, other.rows) || self.rows == other.rows)
    }

    /// Writes a point to the front of `out`.
    #[inline(always)]
    pub fn write(&self, id: usize, out: &mut [f32]) {
        self.space.transform(self.matrix.row(self.rows[id] as usize), &mut out[..self.space.columns]);
    }

    /// Fills `out` with the points from `first_id` on, `stride` apart, and returns their shrunk norms.
    pub fn write_with_norms(&self, first_id: usize, out: &mut [f32], stride: usize) -> Vec<f32> {
        let mut norms = Vec::with_capacity(out.len() / stride);
        vectorised(
            #[inline(always)]
            || {
                // All the scattered reads come first, so that their cache misses overlap.
                for (id, point) in (first_id..).zip(out.chunks_mut(stride)) {
                    self.write(id, point);
                }
                for point in out.chunks(stride) {
                    norms.push(self.space.shrunk_norm(point));
                }
            },
        );
        norms
    }

    /// Prefetches the start of a point's row into the cache.
    #[inline(always)]
    pub fn prefetch(&self, id: usize) {
        let row = self.matrix.row(self.rows[id] as usize);
        (0..row.len().min(512)).step_by(16).for_each(|index| prefetch(row, index));
    }

    /// The median of each coordinate.
    fn median(&self) -> Vec<f32> {
        let mut points = Matrix::zeros(self.len(), self.space.columns);
        for id in 0..self.len() {
            self.write(id, points.row_mut(id));
        }
        let median_of = |column| {
            let mut values: Vec<f32> = points.column(column).collect();
            let (_, median, _) = values.select_nth_unstable_by(points.rows() / 2, f32::total_cmp);
            *median
        };
        (0..self.space.columns).map(median_of).collect()
    }

    /// Writes the matrix row that stands for the mean of the points `ids`. `row` is left as it is if `ids` is
    /// empty, or if the metric asks only whether values are equal or zero.
    pub fn write_mean(&self, ids: &[u32], row: &mut [f32]) {
        let space = self.space;
        if ids.is_empty() || matches!(space.metric, Metric::Hamming | Metric::Jaccard | Metric::Dice) {
            return;
        }
        let mut point = vec![0.0; space.columns];
        let mut sums = vec![0.0; space.columns];
        for &id in ids {
            self.write(id as usize, &mut point);
            for (sum, &value) in sums.iter_mut().zip(&point) {
                *sum += f64::from(value);
            }
        }
        if let (Metric::Haversine, &[x, y, z]) = (space.metric, &sums[..]) {
            let latitude = z.atan2(x.hypot(y));
            let longitude = y.atan2(x);
            row.copy_from_slice(&[latitude as f32, longitude as f32]);
            return;
        }
        for (out, sum) in row.iter_mut().zip(sums) {
            let mean = sum / (ids.len() as f64 * space.scale);
            *out = if space.metric == Metric::Hellinger { mean * mean } else { mean } as f32;
        }
    }
}
