//! The Rayleigh-Ritz step of subspace iteration, which PCA and the spectral initialisation share.
//!
//! A block is a tall matrix whose few columns are the vectors being iterated.

use nalgebra::{DMatrix, SymmetricEigen};

use super::Matrix;
use super::tall_skinny::{combine_columns, combine_columns_in_place, inner_products, sum_over_rows};

/// The best approximations to a symmetric operator's eigenpairs within a block's span, largest first.
pub struct RitzPairs {
    /// The approximate eigenvalues.
    pub values: Vec<f64>,
    /// The approximate eigenvectors, as orthonormal columns. Columns beyond the block's rank are zero.
    pub vectors: Matrix,
    /// The operator applied to `vectors`.
    pub images: Matrix,
}

impl RitzPairs {
    /// `images` is the operator applied to `block`. `None` if either holds a value that is not finite.
    pub fn new(mut block: Matrix, mut images: Matrix) -> Option<Self> {
        let whiten = whitening(inner_products(&block, &block))?;
        let projected = whiten.transpose() * inner_products(&block, &images) * &whiten;
        let (values, rotation) = sorted_eigenpairs((&projected + projected.transpose()) / 2.0)?;
        let coefficients = whiten * rotation;
        combine_columns_in_place(&mut block, &coefficients);
        combine_columns_in_place(&mut images, &coefficients);
        Some(Self { values, vectors: block, images })
    }

    /// How far pair `index` is from being an eigenpair: the length of `A v - value v`.
    pub fn residual(&self, index: usize) -> f64 {
        let error = |row| {
            f64::from(self.images.row(row)[index])
                - self.values[index] * f64::from(self.vectors.row(row)[index])
        };
        sum_over_rows(self.vectors.rows(), |row| error(row).powi(2)).sqrt()
    }
}

/// Orthonormal columns with the same span as `block`. Columns beyond its rank are zero. `None` if it holds a
/// value that is not finite.
pub fn orthonormal(block: &Matrix) -> Option<Matrix> {
    Some(combine_columns(block, &whitening(inner_products(block, block))?))
}

/// The matrix W that makes `block * W` orthonormal, for a block with the Gram matrix `gram`.
fn whitening(gram: DMatrix<f64>) -> Option<DMatrix<f64>> {
    // Columns of very unequal length would otherwise look dependent.
    let normalise = DMatrix::from_diagonal(
        &gram.diagonal().map(|square| if square > 0.0 { square.sqrt().recip() } else { 0.0 }),
    );
    let (values, mut vectors) = sorted_eigenpairs(&normalise * gram * &normalise)?;
    for (mut vector, value) in vectors.column_iter_mut().zip(values) {
        vector *= if value > 1e-12 { value.sqrt().recip() } else { 0.0 };
    }
    Some(normalise * vectors)
}

/// The eigenvalues, largest first, and their eigenvectors as columns.
fn sorted_eigenpairs(symmetric: DMatrix<f64>) -> Option<(Vec<f64>, DMatrix<f64>)> {
    if !symmetric.iter().all(|value| value.is_finite()) {
        return None;
    }
    let eigen = SymmetricEigen::try_new(symmetric, f64::EPSILON, 10_000)?;
    let mut order: Vec<usize> = (0..eigen.eigenvalues.len()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let values = order.iter().map(|&index| eigen.eigenvalues[index]).collect();
    Some((values, eigen.eigenvectors.select_columns(&order)))
}
