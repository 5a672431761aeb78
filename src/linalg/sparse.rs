//! A sparse matrix in compressed rows, and its truncated singular value decomposition.

use rayon::prelude::*;

use super::eigen::{RitzPairs, orthonormal};
use super::{Matrix, vectorised};
use crate::util::error::{Error, Result};

/// Iterating more vectors than are wanted speeds convergence.
const EXTRA_COMPONENTS: usize = 16;
const ITERATIONS: usize = 4;

/// A nonzero value, with its column.
pub type SparseEntry = (u32, f32);

pub struct SparseMatrix {
    columns: usize,
    /// Where each row begins in `entries`, and where the last one ends.
    starts: Vec<usize>,
    entries: Vec<SparseEntry>,
}

pub struct TruncatedSvd {
    /// The largest first.
    pub values: Vec<f32>,
    /// A column for each of `values`.
    pub vectors: Matrix,
}

impl SparseMatrix {
    pub fn from_rows(columns: usize, rows: impl IntoIterator<Item = Vec<SparseEntry>>) -> Self {
        let mut matrix = Self { columns, starts: vec![0], entries: Vec::new() };
        for row in rows {
            matrix.entries.extend(row);
            matrix.starts.push(matrix.entries.len());
        }
        matrix
    }

    fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    fn row(&self, row: usize) -> &[SparseEntry] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    fn transposed(&self) -> Self {
        let mut columns = vec![Vec::new(); self.columns];
        for row in 0..self.rows() {
            for &(column, value) in self.row(row) {
                columns[column as usize].push((row as u32, value));
            }
        }
        Self::from_rows(self.rows(), columns)
    }

    fn times(&self, dense: &Matrix) -> Matrix {
        let mut product = Matrix::zeros(self.rows(), dense.columns());
        let rows = product.values_mut().par_chunks_mut(dense.columns()).enumerate();
        rows.for_each(|(row, out)| add_row_product(self.row(row), dense, out));
        product
    }

    /// The first `count` singular values and right singular vectors, by subspace iteration from a fixed start. Those
    /// beyond the matrix's rank are zero. `progress` gets the fraction that is done, and can cancel.
    pub fn truncated_svd(&self, count: usize, progress: &dyn Fn(f32) -> Result<()>) -> Result<TruncatedSvd> {
        let transposed = self.transposed();
        let not_finite = || Error::Internal("a singular value decomposition did not converge".into());
        let mut block = Matrix::noise(self.columns, count + EXTRA_COMPONENTS, 0);
        for iteration in 0..ITERATIONS {
            progress(iteration as f32 / (ITERATIONS + 1) as f32)?;
            block = orthonormal(&transposed.times(&self.times(&block))).ok_or_else(not_finite)?;
        }
        let images = transposed.times(&self.times(&block));
        let RitzPairs { values, vectors, .. } = RitzPairs::new(block, images).ok_or_else(not_finite)?;
        Ok(TruncatedSvd {
            values: values[..count].iter().map(|square| square.max(0.0).sqrt() as f32).collect(),
            vectors: vectors.leading_columns(count),
        })
    }
}

/// Adds the product of a sparse row and `dense` to `out`.
pub fn add_row_product(row: &[SparseEntry], dense: &Matrix, out: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for &(column, weight) in row {
                for (sum, value) in out.iter_mut().zip(dense.row(column as usize)) {
                    *sum += weight * value;
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_singular_vectors_are_those_of_the_dense_decomposition() {
        let noise = Matrix::noise(120, 60, 1);
        let value = |row: usize, column: usize| {
            if (row + column).is_multiple_of(3) {
                noise.row(row)[column] * 0.85f32.powi(column as i32)
            } else {
                0.0
            }
        };
        let row = |row| {
            (0..60).map(|column| (column as u32, value(row, column))).filter(|entry| entry.1 != 0.0).collect()
        };
        let found = SparseMatrix::from_rows(60, (0..120).map(row)).truncated_svd(5, &|_| Ok(())).unwrap();
        let expected = nalgebra::DMatrix::from_fn(120, 60, value).svd(false, true);
        let expected_vectors = expected.v_t.unwrap();
        for axis in 0..5 {
            let cosine: f32 =
                found.vectors.column(axis).zip(expected_vectors.row(axis).iter()).map(|(a, b)| a * b).sum();
            assert!((cosine.abs() - 1.0).abs() < 1e-3, "axis {axis}: {cosine}");
            assert!((found.values[axis] / expected.singular_values[axis] - 1.0).abs() < 1e-3, "axis {axis}");
        }
    }
}
