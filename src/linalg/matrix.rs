//! The dense f32 matrix that every stage reads or writes.

use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::vectorised;
use crate::util::error::{Error, Result};

/// A dense matrix of `f32`, stored row after row.
#[derive(Clone, PartialEq)]
pub struct Matrix {
    columns: usize,
    values: Vec<f32>,
}

impl Matrix {
    /// Wraps `values`, which holds `rows` rows of `columns` values each.
    ///
    /// # Errors
    /// If there are no columns, or the shape does not match the number of values.
    pub fn new(rows: usize, columns: usize, values: Vec<f32>) -> Result<Self, Error> {
        if columns == 0 {
            return Err(Error::Data("a matrix needs at least one column".into()));
        }
        if rows.checked_mul(columns) != Some(values.len()) {
            return Err(Error::Data(format!(
                "{} values do not make a {rows} x {columns} matrix",
                values.len()
            )));
        }
        Ok(Self { columns, values })
    }

    /// Like `new`, for callers that know the shape to be right. Panics if it is not.
    pub(crate) fn from_values(columns: usize, values: Vec<f32>) -> Self {
        assert!(columns > 0, "a matrix needs at least one column");
        assert!(values.len().is_multiple_of(columns), "values must fill whole rows");
        Self { columns, values }
    }

    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        Self::from_values(columns, crate::util::huge_pages::zeroed(rows * columns))
    }

    /// Uniform noise in -1..1, from the random stream that `key` names.
    pub(crate) fn noise(rows: usize, columns: usize, key: u32) -> Self {
        Self::from_values(
            columns,
            (0..rows * columns)
                .into_par_iter()
                .with_min_len(1 << 14)
                .map(|index| crate::util::random::signed_unit(key, index))
                .collect(),
        )
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row's values.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// All values, row after row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// A copy of the given rows, in the given order.
    pub(crate) fn select_rows(&self, rows: &[u32]) -> Self {
        let mut selected = Self::zeros(rows.len(), self.columns);
        let outs =
            selected.values.par_chunks_mut(self.columns).zip(rows).with_min_len((1 << 14) / self.columns + 1);
        outs.for_each(|(out, &row)| match (out, self.row(row as usize)) {
            // For a point of a 2-D map, calling `memcpy` would cost more than the copy itself.
            ([x, y], &[from_x, from_y]) => (*x, *y) = (from_x, from_y),
            (out, row) => out.copy_from_slice(row),
        });
        selected
    }

    /// A copy with the rows of `more` added at the end.
    pub(crate) fn with_rows_appended(&self, more: &Self) -> Self {
        let mut all = Self::zeros(self.rows() + more.rows(), self.columns);
        let (head, tail) = all.values.split_at_mut(self.values.len());
        head.par_chunks_mut(1 << 16)
            .zip(self.values.par_chunks(1 << 16))
            .for_each(|(out, part)| out.copy_from_slice(part));
        tail.copy_from_slice(&more.values);
        all
    }

    /// A copy of the first `count` columns.
    pub(crate) fn leading_columns(&self, count: usize) -> Self {
        Self::from_values(
            count,
            self.values.chunks(self.columns).flat_map(|row| &row[..count]).copied().collect(),
        )
    }

    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = f32> + '_ {
        self.values.iter().skip(column).step_by(self.columns).copied()
    }

    pub(crate) fn column_mean(&self, column: usize) -> f32 {
        (self.column(column).map(f64::from).sum::<f64>() / self.rows() as f64) as f32
    }

    /// Subtracts each column's mean from it, and returns the means.
    pub(crate) fn centre(&mut self) -> Vec<f32> {
        let means: Vec<f32> = (0..self.columns).map(|column| self.column_mean(column)).collect();
        self.values.iter_mut().zip(means.iter().cycle()).for_each(|(value, mean)| *value -= mean);
        means
    }

    /// A column's least and greatest value.
    pub(crate) fn column_range(&self, column: usize) -> (f32, f32) {
        let empty = (f32::INFINITY, f32::NEG_INFINITY);
        let join =
            |(low, high): (f32, f32), (other_low, other_high)| (low.min(other_low), high.max(other_high));
        let range_in = |rows: &[f32]| {
            rows.chunks_exact(self.columns).map(|row| (row[column], row[column])).fold(empty, join)
        };
        self.values.par_chunks(self.columns << 15).map(range_in).reduce(|| empty, join)
    }

    /// The range of a map's x coordinates, then of its y coordinates. A map of one column gives its range
    /// twice.
    pub(crate) fn extent(&self) -> [(f32, f32); 2] {
        [0, self.columns.min(2) - 1].map(|axis| self.column_range(axis))
    }

    /// Like `extent`, but without the few points that lie far from all others, which would shrink the rest to a dot.
    /// On each axis, those are beyond the outermost 1% by over half the span of the rest.
    pub(crate) fn extent_without_strays(&self) -> [(f32, f32); 2] {
        let whole = self.extent();
        let sample = self.select_rows(&crate::util::random::sample(self.rows(), 4000));
        let axes = [0, self.columns.min(2) - 1];
        let quantiles = axes.map(|axis| {
            let mut values: Vec<f32> = sample.column(axis).collect();
            values.sort_unstable_by(f32::total_cmp);
            let tail = values.len() / 100;
            values.get(tail).map_or((0.0, 0.0), |&low| (low, values[values.len() - 1 - tail]))
        });
        let reach = 0.5 * quantiles.iter().map(|(low, high)| high - low).fold(0.0, f32::max);
        let is_near = |axis: usize, value: f32| {
            (quantiles[axis].0 - reach..=quantiles[axis].1 + reach).contains(&value)
        };
        if reach == 0.0 || (0..2).all(|axis| is_near(axis, whole[axis].0) && is_near(axis, whole[axis].1)) {
            return whole;
        }
        let points = self.values.chunks(self.columns).map(|row| axes.map(|axis| row[axis]));
        points.filter(|point| (0..2).all(|axis| is_near(axis, point[axis]))).fold(
            quantiles,
            |extent, point| {
                [0, 1].map(|axis| (extent[axis].0.min(point[axis]), extent[axis].1.max(point[axis])))
            },
        )
    }

    /// The rows of a map of two columns.
    pub(crate) fn points(&self) -> &[[f32; 2]] {
        self.values.as_chunks().0
    }

    /// A hash of the number of columns and of every value's bits. Projects store it, so it must not change.
    pub(crate) fn content_hash(&self) -> u64 {
        let hash_of = |chunk: &[f32]| xxh3_64(bytemuck::cast_slice(chunk));
        let chunk_hashes: Vec<u64> = self.values.par_chunks(1 << 16).map(hash_of).collect();
        xxh3_64_with_seed(bytemuck::cast_slice(&chunk_hashes), self.columns() as u64)
    }

    /// The largest magnitude; NaN or infinite if any value is.
    pub(crate) fn largest_magnitude(&self) -> f32 {
        // Magnitudes order as their bits do, with NaN above infinity.
        let largest_in = |chunk: &[f32]| {
            vectorised(
                #[inline(always)]
                || chunk.iter().fold(0, |largest: u32, value| largest.max(value.abs().to_bits())),
            )
        };
        f32::from_bits(self.values.par_chunks(1 << 16).map(largest_in).max().unwrap_or(0))
    }
}

/// The squared Euclidean distance between two short vectors, such as points of a map.
#[inline(always)]
pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

impl std::fmt::Debug for Matrix {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Matrix({} x {})", self.rows(), self.columns)
    }
}
