//! Questions about a map, as plain functions.

mod alignment;
pub mod chart;
mod clusters;
pub mod explain;
mod ground;
mod lasso;
#[cfg(feature = "gui")]
mod point_index;
mod query;
pub mod reliability;
pub mod rows;
mod selection;

pub use self::alignment::aligned;
pub use self::clusters::leiden;
pub use self::ground::Ground;
pub use self::lasso::Lasso;
#[cfg(feature = "gui")]
pub use self::point_index::PointIndex;
pub use self::query::{Condition, Filter, Query};
pub use self::selection::{Combine, Selection};
