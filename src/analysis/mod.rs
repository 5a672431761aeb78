//! Questions about a map, as plain functions.

mod lasso;
mod selection;

pub use self::lasso::Lasso;
pub use self::selection::{Combine, Selection};
