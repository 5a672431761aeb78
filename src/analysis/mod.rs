//! Questions about a map, as plain functions.

pub mod explain;
mod lasso;
mod point_index;
mod selection;

pub use self::lasso::Lasso;
pub use self::point_index::PointIndex;
pub use self::selection::{Combine, Selection};
