//! Analyses of a table and its map, as plain functions: selections and filters, what sets a selection
//! apart, Leiden clusters, and checks of how faithful the map is to the data.

mod alignment;
mod clusters;
pub mod distribution;
pub mod explain;
mod lasso;
mod neighbor_graph;
#[cfg(feature = "gui")]
mod point_index;
mod query;
pub mod reliability;
mod selection;
pub mod sort_order;

pub use self::alignment::align_to;
pub use self::clusters::leiden;
pub use self::lasso::Lasso;
pub use self::neighbor_graph::NeighborGraph;
#[cfg(feature = "gui")]
pub use self::point_index::PointIndex;
pub use self::query::{Condition, Filter, Query};
pub use self::selection::{Selection, SetOperation};
