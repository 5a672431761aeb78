//! Dense matrices, their products, PCA and eigenvectors.

pub mod eigen;
mod matrix;
pub mod pca;
mod product;
mod tall;

pub use self::matrix::Matrix;
pub use self::product::{View, multiply};
pub use self::tall::inner_products;
