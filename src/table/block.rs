//! Dense storage for numbers that a file holds as a matrix: a bare matrix, or a vector column.

use std::sync::Arc;

use rayon::prelude::*;

use super::summary::Extent;
use crate::linalg::{Matrix, prefetch, transposed};
use crate::util::capacity;
use crate::util::error::{Error, Result};
use crate::util::text::format_count;

/// A row-major matrix of f32 or f64. NaN marks a missing value. Clones share their values.
#[derive(Clone)]
pub enum NumericBlock {
    /// UMAP uses this matrix without a copy when the recipe leaves the values unchanged.
    F32(Arc<Matrix>),
    /// For sources that f32 would round: the recipe removes large offsets before it casts.
    F64 { width: usize, values: Arc<Vec<f64>> },
}

/// Collects the values of a `NumericBlock`.
pub enum NumericBlockBuilder {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

impl NumericBlockBuilder {
    /// Reserves memory for `rows` x `width` values. If they do not fit, the error gives their size.
    pub fn with_capacity(rows: usize, width: usize, is_f64: bool) -> Result<Self> {
        capacity::check_table(rows, width, if is_f64 { 8 } else { 4 })?;
        Ok(if is_f64 {
            Self::F64(reserve_matrix(rows, width)?)
        } else {
            Self::F32(reserve_matrix(rows, width)?)
        })
    }

    pub fn extend(&mut self, more: impl IntoIterator<Item = f64>) {
        match self {
            Self::F32(values) => values.extend(more.into_iter().map(|value| value as f32)),
            Self::F64(values) => values.extend(more),
        }
    }

    /// Finishes a block whose values were added in row-major order.
    pub fn into_block(self, width: usize) -> NumericBlock {
        match self {
            Self::F32(values) => NumericBlock::F32(Arc::new(Matrix::from_values(width, values))),
            Self::F64(values) => NumericBlock::F64 { width, values: Arc::new(values) },
        }
    }

    /// Finishes a block whose values were added in column-major order.
    pub fn into_transposed_block(self, width: usize) -> NumericBlock {
        match self {
            Self::F32(values) => Self::F32(transposed(&values, width)),
            Self::F64(values) => Self::F64(transposed(&values, width)),
        }
        .into_block(width)
    }
}

/// An empty vector with capacity for `rows` x `width` values. Fails, rather than aborts, if memory is short.
pub fn reserve_matrix<T>(rows: usize, width: usize) -> Result<Vec<T>> {
    let description = || format!("a matrix of {} x {}", format_count(rows), format_count(width));
    let bytes = rows as f64 * width as f64 * size_of::<T>() as f64;
    capacity::check_memory(bytes, description)?;
    let mut values = Vec::new();
    if rows.checked_mul(width).is_none_or(|count| values.try_reserve_exact(count).is_err()) {
        return Err(Error::Data(format!(
            "{} needs {} of memory, which the system refused",
            description(),
            capacity::format_bytes(bytes)
        )));
    }
    crate::util::huge_pages::prefer_huge(&mut values);
    Ok(values)
}

impl NumericBlock {
    pub fn width(&self) -> usize {
        match self {
            Self::F32(matrix) => matrix.columns(),
            Self::F64 { width, .. } => *width,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::F32(matrix) => matrix.rows(),
            Self::F64 { width, values } => values.len() / width,
        }
    }

    #[inline]
    pub fn get(&self, row: usize, component: usize) -> f64 {
        match self {
            Self::F32(matrix) => matrix.values()[row * matrix.columns() + component].into(),
            Self::F64 { width, values } => values[row * width + component],
        }
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> + '_ {
        (0..self.width()).map(move |component| self.get(row, component))
    }

    /// A new block of the same precision, which holds `value(row, component)`.
    pub fn rearranged(&self, rows: usize, width: usize, value: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let mut values = NumericBlockBuilder::with_capacity(rows, width, matches!(self, Self::F64 { .. }))?;
        for row in 0..rows {
            values.extend((0..width).map(|component| value(row, component)));
        }
        Ok(values.into_block(width))
    }

    /// A copy of one column of the matrix.
    pub fn component(&self, component: usize) -> Vec<f64> {
        fn strided<T: Copy + Into<f64>>(values: &[T], width: usize, component: usize) -> Vec<f64> {
            let mut out = crate::util::huge_pages::zeroed(values.len() / width);
            for (out, index) in out.iter_mut().zip((component..).step_by(width)) {
                // The hardware prefetcher does not follow strides this long.
                prefetch(values, index + 24 * width);
                *out = values[index].into();
            }
            out
        }
        match self {
            Self::F32(matrix) => strided(matrix.values(), matrix.columns(), component),
            Self::F64 { width, values } => strided(values, *width, component),
        }
    }

    /// Every component's extent, in one pass over the rows.
    pub fn extents(&self) -> Vec<Extent> {
        fn in_chunks<T: Copy + Into<f64> + Sync>(values: &[T], width: usize) -> Vec<Extent> {
            let merge =
                |a: Vec<Extent>, b: Vec<Extent>| a.into_iter().zip(b).map(|(a, b)| a.merged(b)).collect();
            values
                .par_chunks(1024 * width)
                .map(|chunk| Extent::of_columns(chunk, width))
                .reduce(|| vec![Extent::EMPTY; width], merge)
        }
        match self {
            Self::F32(matrix) => in_chunks(matrix.values(), matrix.columns()),
            Self::F64 { width, values } => in_chunks(values, *width),
        }
    }
}
