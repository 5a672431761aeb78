//! Numbers that come as a matrix: a bare array, or a column of vectors.

use std::sync::Arc;

use rayon::prelude::*;

use super::summary::Extent;
use crate::linalg::{Matrix, prefetch, transposed};
use crate::util::capacity;
use crate::util::error::{Error, Result};
use crate::util::text::grouped;

/// Row after row; NaN marks a missing value.
#[derive(Clone)]
pub enum Block {
    /// Shared with the pipeline as it is, when the recipe changes nothing.
    Single(Arc<Matrix>),
    /// For sources that f32 would round: the recipe removes large offsets before it casts.
    Double { width: usize, values: Arc<Vec<f64>> },
}

/// A block being filled.
pub enum BlockValues {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl BlockValues {
    /// Room for `rows` x `width` values, or an error that gives the size.
    pub fn with_room(rows: usize, width: usize, double: bool) -> Result<Self> {
        capacity::check_table(rows, width, if double { 8 } else { 4 })?;
        Ok(if double { Self::Double(room(rows, width)?) } else { Self::Single(room(rows, width)?) })
    }

    pub fn extend(&mut self, more: impl IntoIterator<Item = f64>) {
        match self {
            Self::Single(values) => values.extend(more.into_iter().map(|value| value as f32)),
            Self::Double(values) => values.extend(more),
        }
    }

    pub fn into_block(self, width: usize) -> Block {
        match self {
            Self::Single(values) => Block::Single(Arc::new(Matrix::from_values(width, values))),
            Self::Double(values) => Block::Double { width, values: Arc::new(values) },
        }
    }

    /// As `into_block`, for values that came column after column.
    pub fn into_transposed_block(self, width: usize) -> Block {
        match self {
            Self::Single(values) => Self::Single(transposed(&values, width)),
            Self::Double(values) => Self::Double(transposed(&values, width)),
        }
        .into_block(width)
    }
}

/// An empty vector with room for `rows` x `width` values.
pub fn room<T>(rows: usize, width: usize) -> Result<Vec<T>> {
    let (what, mut values) = (|| format!("a matrix of {} x {}", grouped(rows), grouped(width)), Vec::new());
    let bytes = rows as f64 * width as f64 * size_of::<T>() as f64;
    capacity::check(bytes, what)?;
    if rows.checked_mul(width).is_none_or(|count| values.try_reserve_exact(count).is_err()) {
        return Err(Error::Data(format!(
            "{} needs {} of memory, which the system refused",
            what(),
            capacity::size(bytes)
        )));
    }
    crate::util::huge_pages::prefer_huge(&mut values);
    Ok(values)
}

impl Block {
    pub fn width(&self) -> usize {
        match self {
            Self::Single(matrix) => matrix.columns(),
            Self::Double { width, .. } => *width,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Single(matrix) => matrix.rows(),
            Self::Double { width, values } => values.len() / width,
        }
    }

    #[inline]
    pub fn get(&self, row: usize, component: usize) -> f64 {
        match self {
            Self::Single(matrix) => matrix.values()[row * matrix.columns() + component].into(),
            Self::Double { width, values } => values[row * width + component],
        }
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> + '_ {
        (0..self.width()).map(move |component| self.get(row, component))
    }

    pub fn component(&self, component: usize) -> Vec<f64> {
        fn strided<T: Copy + Into<f64>>(values: &[T], width: usize, component: usize) -> Vec<f64> {
            let mut out = crate::util::huge_pages::zeroed(values.len() / width);
            for (out, index) in out.iter_mut().zip((component..).step_by(width)) {
                // A processor does not foresee strides this long.
                prefetch(values, index + 24 * width);
                *out = values[index].into();
            }
            out
        }
        match self {
            Self::Single(matrix) => strided(matrix.values(), matrix.columns(), component),
            Self::Double { width, values } => strided(values, *width, component),
        }
    }

    /// Every component's extent, in one pass over the rows.
    pub fn extents(&self) -> Vec<Extent> {
        fn in_bands<T: Copy + Into<f64> + Sync>(values: &[T], width: usize) -> Vec<Extent> {
            let merge =
                |a: Vec<Extent>, b: Vec<Extent>| a.into_iter().zip(b).map(|(a, b)| a.merged(b)).collect();
            values
                .par_chunks(1024 * width)
                .map(|band| Extent::of_columns(band, width))
                .reduce(|| vec![Extent::EMPTY; width], merge)
        }
        match self {
            Self::Single(matrix) => in_bands(matrix.values(), matrix.columns()),
            Self::Double { width, values } => in_bands(values, *width),
        }
    }
}
