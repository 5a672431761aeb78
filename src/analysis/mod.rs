//! Analyses of a table and its map, as plain functions: selections and filters, what sets a selection
//! apart, Leiden clusters, and checks of how faithful the map is to the data.

#[cfg(feature = "gui")]
mod alignment;
#[cfg(feature = "gui")]
mod clusters;
#[cfg(feature = "gui")]
pub mod distribution;
#[cfg(feature = "gui")]
pub mod explain;
#[cfg(feature = "gui")]
mod lasso;
mod neighbor_graph;
#[cfg(feature = "gui")]
mod point_index;
mod query;
pub mod reliability;
mod selection;
#[cfg(feature = "gui")]
pub mod sort_order;

#[cfg(feature = "gui")]
pub use self::alignment::align_to;
#[cfg(feature = "gui")]
pub use self::clusters::leiden;
#[cfg(feature = "gui")]
pub use self::lasso::Lasso;
pub use self::neighbor_graph::NeighborGraph;
#[cfg(feature = "gui")]
pub use self::point_index::PointIndex;
pub use self::query::{Condition, Filter, Query};
pub use self::selection::Selection;
#[cfg(feature = "gui")]
pub use self::selection::SetOperation;
